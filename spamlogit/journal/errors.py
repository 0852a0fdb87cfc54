"""What can go wrong with a journal."""

import contextlib
import sqlite3
from collections.abc import Iterator

from spamlogit.base.errors import SpamlogitError


class JournalError(SpamlogitError):
    """It is locked, full, damaged or read-only. Verdicts go on without it, and lessons do not."""


class Unsupported(JournalError):
    """The journal is too new, or SQLite too old. No amount of waiting will fix that."""


class NotAJournal(JournalError):
    pass


class Damaged(JournalError):
    pass


class NoSuchEntry(SpamlogitError):
    pass


@contextlib.contextmanager
def naming_failures(path: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        kind = Damaged if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) else JournalError
        raise kind(f"{path}: cannot use the journal: {error}") from error
    except OSError as error:
        raise JournalError(f"{path}: cannot use the journal: {error.strerror}") from error
