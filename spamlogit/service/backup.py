"""Makes a backup of the journal with its model, and goes back to one."""

import contextlib
import os

from spamlogit.base.errors import SpamlogitError
from spamlogit.journal import copies, trainings
from spamlogit.journal.errors import JournalError
from spamlogit.journal.files import HELPER_SUFFIXES
from spamlogit.journal.journal import Database, Journal
from spamlogit.mail.reading import read_mail
from spamlogit.model.file import check_replaceable
from spamlogit.model.model import Model, from_bytes, load
from spamlogit.service.filter import Filter
from spamlogit.service.model_file import ModelFile
from spamlogit.service.reconcile import note_use
from spamlogit.service.replay import Replayer

# A backup holds the model's very file, as a handover that takes the place of no training.
_NO_TRAINING = ""


def back_up(journal_path: str, model_path: str, *, to: str) -> Model | None:
    """Returns the model at that path. With none, the backup has the journal's last model."""
    if not os.path.exists(journal_path):
        raise SpamlogitError(f"{journal_path}: there is no such journal")
    _check_apart(to, journal_path)
    # The model first: the journal may then be ahead of it, but never behind.
    model = load(model_path) if os.path.exists(model_path) else None
    with Journal(journal_path) as journal, copies.writing_backup(journal, to) as copy:
        if model:
            note_use(copy, model, Replayer(read_mail))
            trainings.add_handover(copy, model.to_bytes(), in_place_of=_NO_TRAINING)
    return model


def restore(journal_path: str, model_path: str, *, backup: str) -> Model | None:
    """Returns the model that is now in use, if the backup has one."""
    _check_apart(backup, journal_path)
    file = ModelFile(model_path)
    file.check_can_change()
    check_replaceable(model_path)
    with (
        copies.opened_backup(backup, beside=journal_path) as copy,
        Journal(journal_path) as journal,
        file.turn(),
    ):
        if (model := _take_model(copy, backup)) is None:
            copies.restore(copy, journal)
            return None
        # Should this process be killed between the two files, the next one finishes the work.
        with contextlib.suppress(SpamlogitError):  # there may be no model, or a damaged one
            trainings.add_handover(copy, model.to_bytes(), in_place_of=file.newest().training_id)
        with model.drafting(model_path):  # so that a full disk shows before anything has changed
            copies.restore(copy, journal)
    with (
        contextlib.suppress(JournalError),
        Journal(journal_path) as journal,
        journal.writing() as db,
    ):
        trainings.end_handovers(db)
    with Filter(file, journal_path) as restored:
        return restored.model


def _take_model(copy: Database, path: str) -> Model | None:
    """Returns the backup's model, and leaves the copy with no handover."""
    file = trainings.handover(copy, in_place_of=_NO_TRAINING)
    trainings.end_handovers(copy)
    if file is None:
        return Replayer(read_mail).trained_model(copy, trainings.in_use(copy), path)
    return from_bytes(file, path)


def _check_apart(backup: str, journal_path: str) -> None:
    own_files = [os.path.realpath(journal_path) + suffix for suffix in ("", *HELPER_SUFFIXES)]
    if os.path.realpath(backup) in own_files:
        raise SpamlogitError(f"{backup}: that is the journal itself; name another file")
