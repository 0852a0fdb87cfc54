"""Copies a whole journal to a file, and back. Other processes may use the journal meanwhile."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.safe_write import drafting, remove_abandoned_drafts
from spamlogit.journal import lessons, retractions, schema
from spamlogit.journal.errors import Damaged, JournalError, NotAJournal, naming_failures
from spamlogit.journal.files import without_its_wal
from spamlogit.journal.journal import Database, Journal, fact, renew_token, set_fact

# A backup holds the model's very file, as a handover that takes the place of no training.
NO_TRAINING = ""
RULES = "rules_file"  # a fact in a backup: the content of that file
HOME = "backup_of"  # likewise: where the journal was


class Label(NamedTuple):
    """What a file in the journal's format says of itself."""

    journal: str  # its name for itself, which its backups share
    is_backup: bool
    rules: bytes | None


def is_backup(db: Database) -> bool:
    """A journal counts its writes from 1. A backup that has been written to is a journal."""
    return bool(fact(db, "writes") == 0)


def mark_as_backup(db: Database) -> None:
    """This also makes a server notice if `cp` lays the backup over its own journal."""
    set_fact(db, "writes", 0)


def label_of(path: str) -> Label:
    with naming_failures(path), open(path, "rb") as file:
        header = file.read(72)
    if int.from_bytes(header[68:]) != schema.APPLICATION_ID:  # where SQLite's format has it
        raise NotAJournal(
            f"{path}: this file is not a journal, so it is not replaced; "
            "name another, or remove it first"
        )
    with naming_failures(path), contextlib.closing(without_its_wal(path)) as db:
        return Label(fact(db, "name"), is_backup(db), fact(db, RULES))


def is_empty(db: Database) -> bool:
    """Whether it has recorded nothing that a restore could lose."""
    tables = "verdicts", "lessons", "examples", "sent"
    return not any(db.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in tables)


@contextlib.contextmanager
def copying(journal: Journal, *, to_draft: str, for_path: str) -> Iterator[Database]:
    """Yields the copy, to add to. After the block, it is read back from the disk and checked."""
    with _writing_draft(to_draft, for_path) as copy:
        with journal.connection(patience=journal.patience) as db, _naming_a_full_disk(for_path):
            db.backup(copy)
        _without_a_wal(copy)
        _check_whole(copy, journal.path)
        yield copy
        copy.commit()
    with naming_failures(for_path), contextlib.closing(without_its_wal(to_draft)) as written:
        _check_whole(written, for_path)


@contextlib.contextmanager
def opened_backup(path: str, *, beside: str) -> Iterator[Journal]:
    """Yields a scratch copy of a backup, with today's schema. The backup stays as it is."""
    if not os.path.isfile(path):
        raise SpamlogitError(f"{path}: there is no such backup")
    with contextlib.ExitStack() as stack:
        stack.callback(remove_abandoned_drafts, os.path.dirname(os.path.realpath(beside)))
        draft = stack.enter_context(drafting(beside))
        with naming_failures(path):
            has_wal = os.path.exists(f"{os.path.realpath(path)}-wal")
            backup = sqlite3.connect(path) if has_wal else without_its_wal(path)
        with contextlib.closing(backup):
            with naming_failures(path):
                if not schema.version_of(backup, path):
                    raise JournalError(f"{path}: it is empty, so it is not a backup")
                _check_whole(backup, path)
            with _writing_draft(draft.name, beside) as copy:
                backup.backup(copy)
        with Journal(draft.name, shown_as=beside) as scratch:
            yield scratch


def copy_in(scratch: Journal, journal: Journal) -> None:
    """Replaces all that the journal holds, in one transaction."""

    def give_up_if_locked(status: int, *_: int) -> None:
        if status == sqlite3.SQLITE_BUSY:  # Python would try again for ever
            raise JournalError(f"{journal.path}: cannot use the journal: database is locked")

    with (
        scratch.connection(patience=0) as backup,
        journal.connection(patience=journal.patience) as db,
    ):
        db.execute("PRAGMA synchronous = FULL")
        backup.backup(db, progress=give_up_if_locked)


def go_on_counting(backup: Database, *, after: Database) -> None:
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


@contextlib.contextmanager
def _writing_draft(draft: str, for_path: str) -> Iterator[Database]:
    """Opens a file that nobody else knows of, and that is thrown away after any failure."""
    os.chmod(draft, 0o600)
    with (
        naming_failures(for_path),
        _naming_a_full_disk(for_path),
        contextlib.closing(sqlite3.connect(draft)) as db,
    ):
        db.execute("PRAGMA secure_delete = ON")
        _without_a_wal(db)
        yield db


@contextlib.contextmanager
def _naming_a_full_disk(path: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise SpamlogitError(f"{path}: cannot write there: {error}") from error


def _without_a_wal(draft: Database) -> None:
    """A WAL is folded in at closing, where SQLite would not tell of a full disk."""
    draft.execute("PRAGMA journal_mode = MEMORY").fetchone()


def _check_whole(db: Database, path: str) -> None:
    with naming_failures(path):
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise Damaged(f"{path}: it is damaged, so nothing was replaced")
