"""Notices when someone deletes or replaces a journal's files while they are open.

SQLite does not. It would go on writing to files that nobody will ever read again.
"""

import contextlib
import os
import sqlite3
from enum import Enum, auto
from pathlib import Path

from spamlogit.base.safe_write import Version, version_of

HELPER_SUFFIXES = "-wal", "-shm"


class Loss(Enum):
    HELPER_GONE = auto()  # the WAL, or its index
    FILE_GONE = auto()  # deleted or renamed, and perhaps another is in its place
    OVERWRITTEN = auto()  # in place, as `cp` does


class OpenFiles:
    """Make one while a connection is open: SQLite then leaves all three files where they are."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._inode = _inode_of(path)
        self._helpers = {path + suffix: _inode_of(path + suffix) for suffix in HELPER_SUFFIXES}
        self._last_seen: Version = version_of(path)
        self._writes = _writes_in(path) or 0

    def loss(self) -> Loss | None:
        version = version_of(self._path)
        if version is None or version[0] != self._inode:
            return Loss.FILE_GONE
        if version != self._last_seen:
            # A checkpoint changes the file too, but never to an earlier state.
            known, writes = self._writes, _writes_in(self._path)
            if writes is not None and writes < known:
                return Loss.OVERWRITTEN
            self._last_seen, self._writes = version, writes or known
        if any(_inode_of(path) != inode for path, inode in self._helpers.items()):
            return Loss.HELPER_GONE
        return None

    def remove_helpers(self) -> None:
        """Or else the next process would lay this WAL over another file, and so damage it."""
        for path, inode in self._helpers.items():
            if _inode_of(path) == inode:
                with contextlib.suppress(OSError):
                    os.unlink(path)


def without_its_wal(path: str) -> sqlite3.Connection:
    """Opens the file alone, to read it. That takes no lock, and makes no other file."""
    return sqlite3.connect(f"{Path(path).absolute().as_uri()}?immutable=1", uri=True)


def _inode_of(path: str) -> int | None:
    version = version_of(path)
    return version and version[0]


def _writes_in(path: str) -> int | None:
    """How many transactions the file itself has had. None in the middle of a checkpoint."""
    try:
        with contextlib.closing(without_its_wal(path)) as db:
            found = db.execute("SELECT value FROM facts WHERE name = 'writes'").fetchone()
    except sqlite3.DatabaseError as error:
        is_no_journal = error.sqlite_errorcode in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_NOTADB)
        return 0 if is_no_journal else None
    return found[0] if found else 0
