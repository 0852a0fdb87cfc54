"""Trains a model again as it would have been without whatever has been taken back since.

A refit is redone on the lessons and verdicts that it had then, and faces the gate again. So
nothing that came later slips in with it, such as lessons that the gate has refused.
"""

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError
from spamlogit.journal import lessons, retractions, trainings
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.replay import Replayer, trained_model
from spamlogit.journal.trainings import Training
from spamlogit.mail.reading import MailReader
from spamlogit.model.model import STARTER, Model, from_bytes, load
from spamlogit.model.word_scorer import WordScorer
from spamlogit.refit.candidates import candidate_for, options_like, start_of, trained_on
from spamlogit.refit.evidence import pieces_of
from spamlogit.refit.traffic import as_it_was_with
from spamlogit.training.vectoriser import Resources

# Each refit has learnt from the verdicts of the one before, so a lesson lives on through all of
# them. Of a longer line, this many are redone: the first, the last, and evenly between.
MOST_REDONE = 3


def redo(journal: Journal, id: str | None, read_mail: MailReader) -> None:
    """Records in the journal what that training comes to now. It installs nothing."""
    with journal.reading() as db:
        line = _stale_line(db, id)
    if len(line) > MOST_REDONE:
        gap = (len(line) - 1) / (MOST_REDONE - 1)
        line = [line[round(gap * place)] for place in range(MOST_REDONE)]
    for stale in line:
        redo(journal, stale.start, read_mail)  # which may be one of the journal's own trainings
        _Redoing(journal, stale, read_mail).run()


def _stale_line(db: Database, id: str | None) -> list[Training]:
    """Returns the trainings to redo, oldest first."""
    ancestry = trainings.ancestry(db, id)
    if not (ancestry and trainings.is_stale(db, ancestry[0])):  # another process was quicker
        return []
    earlier = [training for training in ancestry[1:] if trainings.has_lost_lessons(db, training)]
    return [*reversed(earlier), ancestry[0]]


class _Redoing:
    def __init__(self, journal: Journal, stale: Training, read_mail: MailReader) -> None:
        self._journal, self._stale, self._read_mail = journal, stale, read_mail
        with journal.reading() as db:
            self._last_retraction = retractions.basis(db).last_retraction
            self._examples = trainings.examples(db, stale.data)
            self._like = trained_model(db, stale.id, journal.path) or load(STARTER)

    def run(self) -> None:
        stale = self._stale
        before, old = self._predecessor() or self._of_the_data_alone()
        result = before.id
        if stale.last_lesson or stale.last_verdict or stale.data != before.data:
            with self._journal.reading() as db:
                standing = lessons.standing(db, last=stale.last_lesson)
                old = as_it_was_with(db, old, standing, Replayer(self._read_mail))
            candidate = candidate_for(
                self._journal,
                self._read_mail,
                Resources(),
                old=old,
                before=before,
                plan=stale,
                examples=self._examples,
                has_new_examples=bool(self._examples) and stale.data != before.data,
                like=None if self._like.is_starter else self._like,
            )
            if candidate.model:
                result = self._record(candidate.model, stale._replace(replaced=before.id)).id
        with self._journal.writing() as db:
            trainings.set_redone(db, stale.id, redone_as=result)
            drop_stale_vocabularies(db, self._journal.path)

    def _predecessor(self) -> tuple[Training, Model] | None:
        """Returns the newest earlier training that no undone lesson has reached, and its model."""
        with self._journal.reading() as db:
            for training in trainings.ancestry(db, self._stale.id)[1:]:
                if not trainings.has_lost_lessons(db, training) and (
                    model := trained_model(db, training.id, self._journal.path)
                ):
                    return training, model
        return None

    def _of_the_data_alone(self) -> tuple[Training, Model]:
        """Makes the first of the line anew. With too little data left, that is the starter."""
        model = self._like
        if not model.is_starter:
            with self._journal.reading() as db:
                start = start_of(db, model, self._stale, self._journal.path)
            options = options_like(model, start)
            try:
                pieces = pieces_of(self._examples, self._read_mail)
                model = trained_on(pieces, options, Resources()).model
            except SpamlogitError:
                model = load(STARTER)
        return self._record(
            model, Training("", data=self._stale.data, start=self._stale.start)
        ), model

    def _record(self, model: Model, plan: Training) -> Training:
        training = plan._replace(
            id=model.training_id,
            time=times.now(),
            last_retraction=self._last_retraction,
            redone_as=None,
        )
        with self._journal.writing() as db:
            if start := trainings.as_redone(db, plan.start):
                training = training._replace(start=start.id)
            trainings.add(db, training, model.to_bytes())
        return training


def drop_stale_vocabularies(db: Database, journal_path: str) -> None:
    """A baseline model holds words. One that is still to be trained again is needed for that."""
    in_use = trainings.as_redone(db, trainings.in_use(db))
    for training in trainings.with_model_files(db):
        if training != in_use and trainings.is_stale(db, training):
            model = from_bytes(trainings.model_file(db, training.id) or b"", journal_path)
            if isinstance(model.scorer, WordScorer):
                trainings.set_model_file(db, training.id, None)
