"""Copies a whole journal to a file, and back. Other processes may use the journal meanwhile."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator

from spamlogit.base.errors import SpamlogitError, warn
from spamlogit.base.safe_write import drafting, replacing
from spamlogit.journal import lessons, retractions, schema
from spamlogit.journal.errors import Damaged, JournalError, naming_failures
from spamlogit.journal.files import HELPER_SUFFIXES, without_its_wal
from spamlogit.journal.journal import Database, Journal, fact, renew_token, set_fact


@contextlib.contextmanager
def writing_backup(journal: Journal, path: str) -> Iterator[Database]:
    """Yields the copy, to add to. It replaces any earlier backup if the block ends well."""
    _check_replaceable(path)
    with replacing(path, b"") as draft:
        os.chmod(draft, 0o600)
        with naming_failures(path), _private(draft) as copy:
            with journal.connection(patience=journal.patience) as db:
                db.backup(copy)
            _check_whole(copy, journal.path)
            yield copy
            set_fact(copy, "writes", 0)  # so that a server notices if `cp` lays this over its own
            copy.commit()


@contextlib.contextmanager
def opened_backup(path: str, *, beside: str) -> Iterator[Database]:
    """Yields a scratch copy of a backup, with today's schema. The backup stays as it is."""
    if not os.path.isfile(path):
        raise SpamlogitError(f"{path}: there is no such backup")
    has_wal = os.path.exists(f"{os.path.realpath(path)}-wal")
    with drafting(beside) as draft:
        os.chmod(draft.name, 0o600)
        with naming_failures(path), _private(draft.name) as copy:
            opened = sqlite3.connect(path) if has_wal else without_its_wal(path)
            with contextlib.closing(opened) as backup:
                if not schema.version_of(backup, path):
                    raise JournalError(f"{path}: it is empty, so it is not a backup")
                backup.backup(copy)
            _check_whole(copy, path)
            schema.migrate(copy, path)
            yield copy


def restore(backup: Database, journal: Journal) -> None:
    """Replaces all that the journal holds, in one transaction. `backup` is a scratch copy."""
    try:
        _copy_in(backup, journal)
    except Damaged:
        journal.close()
        real_path = os.path.realpath(journal.path)
        for suffix in "", *HELPER_SUFFIXES:
            with contextlib.suppress(FileNotFoundError):
                os.replace(real_path + suffix, f"{real_path}.damaged{suffix}")
        warn(f"{journal.path} was damaged; it is now {journal.path}.damaged")
        with Journal(journal.path) as empty:
            _copy_in(backup, empty)


def _copy_in(backup: Database, journal: Journal) -> None:
    def give_up_if_locked(status: int, *_: int) -> None:
        if status == sqlite3.SQLITE_BUSY:  # Python would try again for ever
            raise JournalError(f"{journal.path}: cannot use the journal: database is locked")

    with journal.writing() as db:  # which also checks that it may be written
        _go_on_counting(backup, after=db)
    with journal.connection(patience=journal.patience) as db:
        backup.backup(db, progress=give_up_if_locked)


def _go_on_counting(backup: Database, *, after: Database) -> None:
    """Makes sure that no id is given out twice: clients, and a running server, still hold some."""
    # A refit that is under way rests on lessons and verdicts that are about to go.
    number = 1 + max(retractions.basis(db).last_retraction for db in (backup, after))
    first_lost = lessons.last_id(backup) + 1, fact(backup, "next_seq")
    backup.execute("INSERT INTO retractions VALUES (?, ?, ?, NULL)", [number, *first_lost])
    for counter in "next_id", "next_seq", "writes":
        set_fact(backup, counter, max(fact(backup, counter), fact(after, counter)))
    last_lesson = max(lessons.last_id(backup), lessons.last_id(after))
    backup.execute("DELETE FROM sqlite_sequence WHERE name = 'lessons'")
    backup.execute("INSERT INTO sqlite_sequence VALUES ('lessons', ?)", [last_lesson])
    for token in "users_revision", "trainings_revision":
        renew_token(backup, token)
    backup.commit()


def _private(path: str) -> "contextlib.closing[Database]":
    """Opens a draft that nobody else knows of, and that is thrown away after any failure."""
    db = sqlite3.connect(path)
    db.execute("PRAGMA secure_delete = ON")
    return contextlib.closing(db)


def _check_whole(db: Database, path: str) -> None:
    if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise Damaged(f"{path}: it is damaged, so nothing was replaced")


def _check_replaceable(path: str) -> None:
    """A backup may take the place of a backup, even a damaged one, or of an empty file."""
    if os.path.exists(f"{os.path.realpath(path)}-wal"):
        raise SpamlogitError(f"{path}: that journal is in use, so it is not replaced; name another")
    if os.path.isfile(path) and os.path.getsize(path):
        with naming_failures(path), open(path, "rb") as file:
            header = file.read(72)
        if int.from_bytes(header[68:]) != schema.APPLICATION_ID:  # where SQLite's format has it
            raise SpamlogitError(
                f"{path}: this file is not a journal, so it is not replaced; "
                "name another, or remove it first"
            )
