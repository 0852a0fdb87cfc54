"""The models that a journal keeps, and the file that its model is in."""

import os
from collections.abc import Sequence

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.journal import belongings, lessons, trainings
from spamlogit.journal.belongings import Kind
from spamlogit.journal.journal import Database, Journal
from spamlogit.journal.replay import Replayer
from spamlogit.mail.reading import read_mail
from spamlogit.model.model import Model, model_at


def model_in_use(db: Database, journal_path: str) -> Model | None:
    """Returns it as the journal has it, without the journal's lessons."""
    return Replayer(read_mail).trained_model(db, trainings.in_use(db), journal_path)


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
