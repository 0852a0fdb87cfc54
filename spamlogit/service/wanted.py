"""Works out which model a journal wants in the place of the one that a file holds.

The journal says which training and which lessons. A model says by ids what it was made from.

    the journal has                          the wanted model is
    nothing new                              the file's
    other lessons                            the file's, with those replayed
    a refit's model, handed over             that one, with the lessons
    the file's training, since redone        the redone one, with the lessons
    an undone lesson that it was trained on  the file's for now, and `to_redo` names the training
"""

from typing import NamedTuple

from spamlogit.journal import lessons, retractions, trainings
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.replay import Replayer, trained_model, warn_if_behind
from spamlogit.journal.retractions import Basis
from spamlogit.model.model import Model, from_bytes
from spamlogit.service.lesson_rows import take_over_unjournalled


class State(NamedTuple):
    """Of the journal. While it stays the same, so does the model that is wanted."""

    lessons: tuple[str, str]
    trainings: str
    basis: Basis

    @classmethod
    def of(cls, db: Database) -> "State":
        return cls(lessons.revision(db), trainings.revision(db), retractions.basis(db))

    def has_the_training_of(self, other: "State") -> bool:
        is_same_retraction = self.basis.last_retraction == other.basis.last_retraction
        return self.trainings == other.trainings and is_same_retraction


class Wanted(NamedTuple):
    model: Model
    in_file: Model
    state: State | None = None  # None if the journal could not be read
    to_redo: str | None = None  # a training that rests on something that was taken back
    ends_handover: bool = False


def wanted_for(
    in_file: Model, journal: Journal, replayer: Replayer, *, earlier: Wanted | None
) -> Wanted:
    """`earlier` is the last result. Replaying takes long, so it goes on from that where it can."""
    take_over_unjournalled(journal, in_file, replayer)
    with journal.reading() as db:
        state = State.of(db)
        if (
            earlier
            and earlier.state
            and earlier.in_file.id == in_file.id
            and state.has_the_training_of(earlier.state)
        ):
            trained = earlier
        else:
            trained = _with_the_right_training(db, in_file, journal.path)
    return trained._replace(model=replayer.caught_up(journal, trained.model), state=state)


def _with_the_right_training(db: Database, in_file: Model, journal_path: str) -> Wanted:
    handed_over = trainings.handover(db, in_place_of=in_file.training_id)
    model = from_bytes(handed_over, journal_path) if handed_over else in_file
    training = trainings.as_redone(db, model.training_id)
    if training and trainings.is_stale(db, training):
        return Wanted(in_file, in_file, to_redo=training.id)
    if training and training.id != model.training_id:
        model = trained_model(db, training.id, journal_path) or model
    if model is in_file:
        warn_if_behind(db, in_file, journal_path)
    return Wanted(model, in_file, ends_handover=handed_over is not None)
