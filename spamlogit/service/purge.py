"""Erases messages from the journal permanently, and from the model that has learnt from them."""

import os

from spamlogit.base.errors import SpamlogitError
from spamlogit.journal import erasure, trainings
from spamlogit.journal.erasure import Doomed, Target
from spamlogit.journal.journal import Journal
from spamlogit.model.model import load
from spamlogit.service.journal_store import JournalStore


def would_purge(journal: Journal, target: Target) -> Doomed:
    with journal.reading() as db:
        return erasure.doomed_by(db, target)


def purge(journal: Journal, target: Target, store: JournalStore | None) -> Doomed:
    """With no store, or for another model, the model follows at its next use with the journal."""
    if store and (ids := would_purge(journal, target).lessons):
        store.give_up(ids)
    with journal.writing() as db:
        doomed = erasure.erase(db, target)
    try:
        is_wiped = journal.wipe(rewrites=True, patience=journal.patience)
    finally:
        if store:
            store.follow(waits=True)
    if not (is_wiped or journal.wipe(rewrites=False, patience=journal.patience)):
        raise SpamlogitError(
            f"{journal.path}: they are deleted, but another process is still reading them, so "
            "traces stay in the file; run this again"
        )
    return doomed


def is_of_the_journal(model_path: str, journal: Journal) -> bool:
    """Whether that model has been used with it. Any other must not be given its lessons."""
    if not os.path.exists(model_path):
        return False
    model = load(model_path)
    with journal.reading() as db:
        return bool(model.lessons.journal or trainings.get(db, model.training_id))
