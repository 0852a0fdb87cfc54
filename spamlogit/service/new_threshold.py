"""Stores another threshold in a saved model."""

import os

from spamlogit.base import times
from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.journal import trainings
from spamlogit.journal.journal import Journal
from spamlogit.model.model import Model
from spamlogit.service.filter import Filter
from spamlogit.service.kept_models import belongs_to
from spamlogit.service.model_file import ModelFile

REPLACED_MEANWHILE = "the model was replaced meanwhile, so nothing was stored; run this again"


def journal_for(model: Model, path: str, *, named: str | None) -> str | None:
    """Returns the journal that has to hear of it. Or else it would not know the model any more."""
    if named and os.path.exists(named):
        with Journal(named) as journal, journal.reading() as db:
            if belongs_to(db, model):
                return named
    if model.lessons.journal:
        raise SpamlogitError(
            f"{path}: this model belongs to a journal; name that with {parameter('journal')}"
        )
    return None


def store_threshold(
    file: ModelFile, threshold: float, *, tested: Model, journal: str | None
) -> None:
    if journal is None:
        with file.turn():
            if file.newest().training_id != tested.training_id:
                raise SpamlogitError(REPLACED_MEANWHILE)
            file.change(lambda model: (model.with_threshold(threshold), None))
    else:
        with Filter(file, journal) as spam_filter:
            _hand_over(spam_filter, threshold, tested=tested)


def _hand_over(spam_filter: Filter, threshold: float, *, tested: Model) -> None:
    store, old = spam_filter.require_journal("this"), spam_filter.model
    if old.training_id != tested.training_id:
        raise SpamlogitError(REPLACED_MEANWHILE)
    with store.journal.writing() as db:
        new = store.replayer.with_own_lessons(db, old).with_threshold(threshold)
        training = trainings.get(db, old.training_id) or trainings.Training("")
        trainings.add(db, training._replace(id=new.training_id, time=times.now()), new.to_bytes())
    if not store.hand_over(new, in_place_of=old):
        raise SpamlogitError(REPLACED_MEANWHILE)
