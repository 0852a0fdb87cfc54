"""The models that a journal keeps, and the file that its model is in."""

import os
from collections.abc import Sequence

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.journal import belongings, lessons, retractions, trainings
from spamlogit.journal.belongings import Belonging, Kind
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.replay import Replayer, trained_model
from spamlogit.journal.trainings import Training
from spamlogit.model.model import STARTER, Model, model_at


def model_in_use(db: Database, journal_path: str) -> Model | None:
    """Returns it as the journal has it, without the journal's lessons."""
    return trained_model(db, trainings.in_use(db), journal_path)


def note_use(db: Database, model: Model, replayer: Replayer) -> None:
    """Keeps the trained model: to bring it back, and for the reasons that its verdicts had."""
    if trainings.get(db, model.training_id) is None:
        last_retraction = retractions.basis(db).last_retraction
        training = Training(model.training_id, times.now(), last_retraction=last_retraction)
        trainings.add(db, training, replayer.with_own_lessons(db, model).to_bytes())
    trainings.note_use(db, model.training_id, times.now())


def note_use_in_file(
    journal: Journal, model: Model, path: str, replayer: Replayer, *, ends_handover: bool
) -> None:
    """Tells the journal which training is in use, in which file, and with which own lessons."""
    has_a_file, file = path not in ("", STARTER), Belonging(Kind.MODEL, path, model.training_id)
    with journal.reading() as db:
        is_known = trainings.in_use(db) == model.training_id and (
            not has_a_file or belongings.is_noted(db, file, folder=journal.folder)
        )
    if ends_handover or not is_known:
        with journal.writing(is_durable=False, patience=None if ends_handover else 1) as db:
            note_use(db, model, replayer)
            if has_a_file:
                belongings.note(db, file, folder=journal.folder)
            if ends_handover:
                trainings.end_handovers(db)
    if model.lessons.own_count:
        note_own_lessons(journal, model, replayer)


def note_own_lessons(journal: Journal, model: Model, replayer: Replayer) -> None:
    """Takes in those that only its file has, so that the journal holds the whole truth."""
    with journal.reading() as db:
        kept = trained_model(db, model.training_id, journal.path)
        own = replayer.with_own_lessons(db, model)
    if kept and not kept.lessons.is_same_as(own.lessons):
        with journal.writing() as db:
            trainings.set_model_file(db, model.training_id, own.to_bytes())


def belongs_to(db: Database, model: Model | None) -> bool:
    """Whether that model has been used with the journal. Any other must not get its lessons."""
    if model is None:
        return False
    if model.lessons.journal:
        return model.lessons.journal == lessons.revision(db)[0]
    return trainings.get(db, model.training_id) is not None


def model_path_of(journal: Journal, *, named: str | None, usual: str) -> str | None:
    """Returns the file of the journal's model, which may be damaged or gone. None if unknown.

    It refuses a `named` file that holds another model.
    """
    with journal.reading() as db:
        known = belongings.paths(db, Kind.MODEL, folder=journal.folder)
        if trainings.in_use(db) is None:
            return named or (usual if os.path.exists(usual) else None)
        if named and is_among(named, known):
            return named
        # Or else it has been moved, or the journal is from before it knew its files.
        is_in_place = bool(known) and os.path.exists(known[0])
        if named and not is_in_place and belongs_to(db, model_at(named)):
            return named
        if named:
            fix = f"its model is {shown(known[0])}" if known else "name that one, or none"
            raise SpamlogitError(
                f"{parameter('model', named)} is not the model of {journal.path}; {fix}"
            )
        if is_in_place:
            return shown(known[0])
        for path in *known, usual:
            model = model_at(path)
            is_the_one = model and (not known or model.training_id == trainings.in_use(db))
            if is_the_one and belongs_to(db, model):
                return shown(path)
    return shown(known[0]) if known and os.path.isdir(os.path.dirname(known[0])) else None


def is_among(path: str, others: Sequence[str]) -> bool:
    return os.path.realpath(path) in map(os.path.realpath, others)


def shown(path: str) -> str:
    """Returns it as people would type it here."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))
