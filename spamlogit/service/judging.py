"""From messages to verdicts, in five steps.

1. Each message is read as the model needs it.
2. Everyone's model scores it: `model/score.py` has the terms.
3. The lessons of the user whom it is for add their term.
4. The cut-offs give the label, and a rule may overrule that.
5. The journal records the verdict.
"""

import contextlib
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from spamlogit.base import times
from spamlogit.base.messages import Comment
from spamlogit.base.safe_write import PathLike
from spamlogit.mail.sections import Readable
from spamlogit.model.cutoffs import Cutoffs
from spamlogit.model.model import Model
from spamlogit.model.scorer import Scorer
from spamlogit.service.rule_book import RuleBook
from spamlogit.service.stores import InUse
from spamlogit.service.verdicts import Origin, Verdicts
from spamlogit.service.wiring import Wiring
from spamlogit.stats.probabilities import sigmoid

if TYPE_CHECKING:  # with no journal, nothing of it is even imported
    from spamlogit.model.overlay import Overlay
    from spamlogit.service.journal_store import JournalStore
    from spamlogit.service.recorder import Recorder


class Judge:
    def __init__(
        self,
        store: "JournalStore | None",
        rules_path: PathLike | None,
        wiring: Wiring,
        *,
        keep: int | None,
    ) -> None:
        self._store, self._wiring = store, wiring
        self.rule_book = RuleBook(rules_path, store.journal if store else None, wiring)
        self.recorder: Recorder | None = None
        if store and wiring.records != "never":
            from spamlogit.service import recorder

            kind = recorder.Recorder if wiring.records == "at once" else recorder.BackgroundRecorder
            self.recorder = kind(store.journal, store.replayer, wiring, keep=keep)
        self._counting_floods = threading.Lock()

    def flush(self) -> None:
        if self.recorder:
            self.recorder.flush()

    def close(self) -> None:
        if self.recorder:
            self.recorder.close()

    def scorer_of(self, model: Model) -> Scorer:
        return model.scorer if self._store else model.wary_scorer

    def is_quick_for(
        self, messages: Sequence[Readable], origins: Sequence[Origin], model: Model
    ) -> bool:
        """Whether those texts' verdicts will need nothing from the journal's file."""
        if self._store is None or not origins:
            return True
        rules, overlays = self.rule_book.rules, self._store.overlays
        if rules and (rules.flood_copies or rules.trust_after) and _name_anyone(messages, origins):
            return False
        user = origins[0].user
        return not (user and self._wiring.is_per_user) or overlays.is_at_hand(user, model)

    def verdicts(
        self,
        in_use: InUse,
        cutoffs: Cutoffs,
        messages: Sequence[Readable],
        origins: Sequence[Origin],
        *,
        is_trial: bool = False,
    ) -> Verdicts:
        verdicts, personal = self._by_the_model(in_use.model, cutoffs, messages, origins)
        rules = self.rule_book.rules
        # Or else two copies that arrive together would each miss the other.
        counts_floods = rules and rules.flood_copies and _name_anyone(messages, origins)
        with self._counting_floods if counts_floods else contextlib.nullcontext():
            verdicts = self.rule_book.applied_to(
                verdicts, is_starter=in_use.model.is_starter, recorder=self.recorder
            )
            if is_trial or not (self.recorder and messages):
                return verdicts
            from spamlogit.service.recorder import Judged

            ids = self.recorder.record(Judged(verdicts, in_use, [None] * len(messages), personal))
        return replace(verdicts, ids=ids)

    def _by_the_model(
        self,
        model: Model,
        cutoffs: Cutoffs,
        messages: Sequence[Readable],
        origins: Sequence[Origin],
    ) -> tuple[Verdicts, frozenset[int]]:
        """Also returns the rows whose label a user's own lessons have changed."""
        texts = model.format.texts(messages, self._wiring.read_mail)
        if overlays := self._overlays(model, origins):
            from spamlogit.service.users import score_for_users

            authors = [origin.author for origin in origins]
            shared, of_users = score_for_users(
                model, overlays, cutoffs, messages=messages, texts=texts, authors=authors
            )
            scores = shared.for_users(of_users)
            is_changed = cutoffs.codes(sigmoid(shared.log_odds)) != cutoffs.codes(
                sigmoid(scores.log_odds)
            )
            personal = frozenset(is_changed.nonzero()[0].tolist())
        else:
            scores, of_users, personal = self.scorer_of(model).score(texts), {}, frozenset()

        log_odds = scores.log_odds
        probabilities = sigmoid(log_odds)
        verdicts = Verdicts(
            model=model.id,
            threshold=cutoffs.threshold,
            moment=times.now(),
            messages=messages,
            origins=origins,
            texts=texts,
            codes=cutoffs.codes(probabilities),
            probabilities=probabilities,
            log_odds=log_odds,
            is_unfamiliar=scores.is_unfamiliar,
            user_reasons=of_users,
        )
        return verdicts, personal

    def _overlays(self, model: Model, origins: Sequence[Origin]) -> "dict[int, Overlay]":
        """Returns the overlay of each row whose user has lessons."""
        if self._store is None or not self._wiring.is_per_user:
            return {}
        from spamlogit.journal.errors import JournalError

        try:
            of_rows = (
                origin.user and self._store.overlays.of(origin.user, model) for origin in origins
            )
            return {row: overlay for row, overlay in enumerate(of_rows) if overlay}
        except JournalError as error:
            self._wiring.on_trouble(error, 0)
            return {}


def _name_anyone(messages: Sequence[Readable], origins: Sequence[Origin]) -> bool:
    return any(origin.author for origin in origins) or Comment in map(type, messages)
