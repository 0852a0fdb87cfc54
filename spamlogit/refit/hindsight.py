"""Judges again the verdicts that a lesson may have bent, now that it has been taken back.

Such a verdict has settled like any other. A refit that believed it would learn the lesson anew.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from spamlogit.journal import lessons, retractions, trainings
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.replay import Replayer, trained_model
from spamlogit.journal.retractions import Basis
from spamlogit.journal.verdicts import Settled
from spamlogit.mail.reading import MailReader
from spamlogit.model.cutoffs import logit
from spamlogit.model.model import Model
from spamlogit.refit.traffic import as_it_was_with
from spamlogit.refit.warming_up import is_let_through
from spamlogit.stats.probabilities import sigmoid

MOST_REPLAYS = 16  # in one refit, but at least one for each training


class Hindsight:
    def __init__(self, journal: Journal, read_mail: MailReader, *, last_resort: Model) -> None:
        """`last_resort` judges where the journal no longer has any model of that time."""
        self._journal, self._replayer, self._last_resort = journal, Replayer(read_mail), last_resort
        self._is_bent: dict[tuple[str, Basis], bool] = {}

    def may_be_bent(self, db: Database, verdict: Settled) -> bool:
        """Whether its model had a lesson that is now undone, or was trained on one."""
        if (source := (verdict.training, verdict.basis)) not in self._is_bent:
            training = trainings.get(db, verdict.training)
            self._is_bent[source] = retractions.has_lost_lessons(db, verdict.basis) or (
                training is not None and trainings.has_lost_lessons(db, training)
            )
        return self._is_bent[source]

    def corrected(self, settled: Sequence[Settled]) -> list[Settled]:
        """Returns the verdicts as they would have been, newest first. Some cannot be known."""
        kept, bent = list[Settled](), defaultdict[str, list[Settled]](list)
        with self._journal.reading() as db:
            for verdict in settled:
                (bent[verdict.training] if self.may_be_bent(db, verdict) else kept).append(verdict)
        for training, verdicts in bent.items():
            kept += self._judged_again(
                training, verdicts, replays=max(MOST_REPLAYS // len(bent), 1)
            )
        return sorted(kept, key=lambda verdict: verdict.seq, reverse=True)

    def _judged_again(
        self, training: str, verdicts: Sequence[Settled], *, replays: int
    ) -> Iterator[Settled]:
        """The very model that would have judged a message has the last word on it.

        One that is only close to that can raise a doubt, and the verdict is then left out.
        """
        trained, is_the_very_training = self._as_it_would_have_been(training)
        by_last_lesson = defaultdict[int, list[Settled]](list)
        for verdict in verdicts:
            by_last_lesson[verdict.basis.last_lesson].append(verdict)
        ends = sorted(by_last_lesson)
        step = math.ceil(len(ends) / replays)
        for start in range(0, len(ends), step):
            with self._journal.reading() as db:
                standing = lessons.standing(db, last=ends[start])
                model = as_it_was_with(db, trained, standing, self._replayer)
            for end in ends[start : start + step]:
                is_exact = is_the_very_training and end == ends[start]
                for was, now in self._with_new_verdicts(model, by_last_lesson[end]):
                    if now.is_spam == was.is_spam or is_exact:
                        yield now if is_exact else was

    def _as_it_would_have_been(self, id: str) -> tuple[Model, bool]:
        """Returns that training without the undone lessons and True, or else an earlier one."""
        with self._journal.reading() as db:
            for steps_back, training in enumerate(trainings.ancestry(db, id)):
                if not trainings.has_lost_lessons(db, training) and (
                    model := trained_model(db, training.id, self._journal.path)
                ):
                    return model, steps_back == 0
        return self._last_resort.with_lessons(None), False

    def _with_new_verdicts(
        self, model: Model, verdicts: Sequence[Settled]
    ) -> Iterator[tuple[Settled, Settled]]:
        texts = self._replayer.read(model, [verdict.message for verdict in verdicts])
        scored = model.scores_of(texts, jobs=1).log_odds
        columns = verdicts, scored.tolist(), sigmoid(scored).tolist()
        for verdict, log_odds, probability in zip(*columns, strict=True):
            is_rounded_off = verdict.probability > 1 - 1e-12
            threshold = (
                logit(min(model.threshold, 1 - 1e-12))
                if is_rounded_off
                else logit(verdict.probability) - verdict.distance
            )
            is_spam = log_odds >= threshold and not is_let_through(model, verdict.message)
            yield (
                verdict,
                verdict._replace(
                    is_spam=is_spam, distance=log_odds - threshold, probability=probability
                ),
            )
