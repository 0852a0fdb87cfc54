"""Opens the journal's file, and runs transactions on it. Any thread or process may."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import Any, Self

from spamlogit.base.names import ip_key, name_key
from spamlogit.base.safe_write import PathLike
from spamlogit.journal import schema
from spamlogit.journal.errors import JournalError, naming_failures
from spamlogit.journal.files import Loss, OpenFiles

Database = sqlite3.Connection

PATIENCE_SECONDS = 10.0
WAL_BYTES = 8_000_000  # that are kept after a large transaction


class _Connection(sqlite3.Connection):
    patience: float


class Journal:
    """The file is made on first use. Each transaction borrows a connection that is idle."""

    def __init__(self, path: PathLike, *, shown_as: str | None = None) -> None:
        """`shown_as` is for errors about a scratch file, whose own name would tell nobody much."""
        schema.check_sqlite()
        self.path = shown_as or os.fspath(path)
        self.patience = PATIENCE_SECONDS
        self.real_path = os.path.realpath(path)
        self.folder = os.path.dirname(self.real_path)
        self._idle: list[_Connection] = []
        self._borrowed = 0
        self._changing = threading.Condition()
        self._files: OpenFiles | None = None
        self._loss: Loss | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextlib.contextmanager
    def reading(self) -> Iterator[Database]:
        """All that is read inside is of one moment. It never waits for a writer."""
        with self.connection(patience=1.0) as db:
            db.execute("BEGIN")
            with db:
                yield db

    @contextlib.contextmanager
    def writing(
        self, *, is_durable: bool = True, patience: float | None = None
    ) -> Iterator[Database]:
        """What is not durable survives a kill, but perhaps not a power cut."""
        with self.connection(patience=self.patience if patience is None else patience) as db:
            if not os.stat(self.real_path).st_mode & 0o222:  # root would need no permission
                raise JournalError(f"{self.path}: cannot use the journal: it is read-only")
            db.execute(f"PRAGMA synchronous = {'FULL' if is_durable else 'NORMAL'}")
            db.execute("BEGIN IMMEDIATE")
            with db:
                changes_before = db.total_changes
                yield db
                if db.total_changes != changes_before:
                    db.execute("UPDATE facts SET value = value + 1 WHERE name = 'writes'")

    def wipe(self, *, rewrites: bool, patience: float) -> bool:
        """Leaves no trace of what was deleted. False if a reader still holds an older state.

        Deleting overwrites a row. But deleting from the middle makes SQLite move other rows, and
        a stale copy of one can stay until it `rewrites` the file.
        """
        with self.connection(patience=patience) as db:
            if rewrites:
                db.execute("VACUUM")
            is_busy, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            return not is_busy

    def close(self) -> None:
        """Folds the WAL into the file. The last process to close also removes the WAL."""
        with self._changing:
            is_quiet = self._changing.wait_for(lambda: not self._borrowed, timeout=2)
            if not self._idle or self._loss is Loss.OVERWRITTEN:  # that file is not ours to touch
                return
            # Two processes that close at the same moment would each leave this to the other.
            with contextlib.suppress(sqlite3.DatabaseError):
                self._idle[-1].execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            while is_quiet and self._idle:
                self._idle.pop().close()
                self._files = None

    @contextlib.contextmanager
    def connection(self, *, patience: float) -> Iterator[Database]:
        """Lends one, with no transaction. `patience` is how long it waits for a lock."""
        with naming_failures(self.path):
            with self._changing:
                self._check_files()
                db = self._idle.pop() if self._idle else None
                self._borrowed += 1
            try:
                db = db or self._connect(patience)
                if db.patience != patience:
                    db.execute(f"PRAGMA busy_timeout = {int(1000 * patience)}")
                    db.patience = patience
                yield db
            finally:
                with self._changing:
                    self._idle += [db] if db else []
                    self._borrowed -= 1
                    self._changing.notify_all()

    def _check_files(self) -> None:
        if self._files and not self._loss and (loss := self._files.loss()):
            self._loss = loss
            if self._idle and loss is not Loss.OVERWRITTEN:  # it still has the old WAL open
                with contextlib.suppress(sqlite3.DatabaseError):
                    self._idle[-1].execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            self._files.remove_helpers()
        if self._loss:
            raise JournalError(
                f"{self.path}: the journal or its WAL was deleted or replaced while in use; start "
                "again, and use `spamlogit backup --restore` to put a backup in its place"
            )

    def _connect(self, patience: float) -> _Connection:
        with contextlib.suppress(FileExistsError):  # SQLite gives its other files the same mode
            os.close(os.open(self.real_path, os.O_CREAT | os.O_EXCL, 0o600))
        found = os.stat(self.real_path)
        if not found.st_size and found.st_mode & 0o077:
            os.chmod(self.real_path, found.st_mode & 0o700)
        db = sqlite3.connect(
            self.real_path,
            timeout=patience,
            isolation_level=None,
            check_same_thread=False,
            factory=_Connection,
        )
        db.patience = patience
        try:
            db.execute("PRAGMA secure_delete = ON")
            is_old = schema.version_of(db, self.path) < schema.VERSION
            if is_old or db.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                self._set_up(db, max(patience, self.patience))
            db.execute(f"PRAGMA journal_size_limit = {WAL_BYTES}")
        except BaseException:
            db.close()
            raise
        with self._changing:
            self._files = self._files or OpenFiles(self.real_path)
        return db

    def _set_up(self, db: Database, patience: float) -> None:
        give_up_at = time.monotonic() + patience
        while True:
            try:
                db.execute("PRAGMA journal_mode = WAL")  # this alone does not wait for a lock
                db.execute("BEGIN IMMEDIATE")
                break
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not is_busy or time.monotonic() > give_up_at:
                    raise
                time.sleep(0.01)
        with db:
            schema.migrate(db, self.path)
        db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()


def fact(db: Database, name: str) -> Any:
    found = db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
    return found and found[0]


def set_fact(db: Database, name: str, value: object) -> None:
    db.execute("REPLACE INTO facts VALUES (?, ?)", [name, value])


def drop_fact(db: Database, name: str) -> None:
    db.execute("DELETE FROM facts WHERE name = ?", [name])


def renew_token(db: Database, name: str) -> None:
    """A token says that something has changed. Unlike a count, a restore cannot repeat one."""
    set_fact(db, name, os.urandom(6).hex())


def take_numbers(db: Database, counter: str, count: int) -> range:
    first = fact(db, counter)
    set_fact(db, counter, first + count)
    return range(first, first + count)


def insert(db: Database, table_and_columns: str, rows: Sequence[Sequence[object]]) -> None:
    """Many rows a statement: after each statement, this thread has to win the interpreter back."""
    if not rows:
        return
    # Python takes several times as long to bind a None as any other value.
    columns = zip(*rows, strict=True)
    is_used = [each[0] is not None or each.count(None) < len(rows) for each in columns]
    row = f"({','.join('?' if used else 'NULL' for used in is_used)})"
    start = 0
    while start < len(rows):
        # A few lengths only, since each is a statement to prepare and to keep.
        count = next(n for n in (256, 64, 16, 4, 1) if n <= len(rows) - start)
        values = list(compress(chain(*rows[start : start + count]), is_used * count))
        db.execute(f"INSERT INTO {table_and_columns} VALUES {','.join([row] * count)}", values)
        start += count


def among(numbers: Iterable[int]) -> str:
    """The right side of an IN. They are numbers, so they are safe to write out."""
    return f"({','.join(str(int(number)) for number in numbers)})"


def conditions(**parts: tuple[str, object]) -> tuple[str, dict[str, object]]:
    """Joins the clauses whose value is given, each of which names it as `:its_keyword`."""
    given = {name: part for name, part in parts.items() if part[1] is not None}
    sql = " AND ".join(f"({clause})" for clause, _ in given.values())
    return sql or "1", {name: value for name, (_, value) in given.items()}


def by_author(name: str | None) -> tuple[str, object]:
    """Returns the condition `author`, for verdicts or lessons.

    A mail's From address counts too, and so do a comment's name, email and IP.
    """
    clause = "author_key = :author OR email_key = :author OR name_key = :author"
    if ip := ip_key(name):  # the key is made of digits and signs, so it is safe to write out
        clause += f" OR ip_key = '{ip}'"
    return clause, name and name_key(name)
