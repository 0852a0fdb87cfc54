"""A model's file that several processes read and teach at once."""

import contextlib
import copy
import os
from collections.abc import Callable, Iterator
from typing import TypeVar

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.base.safe_write import check_writable
from spamlogit.model.model import STARTER, Model, load

Outcome = TypeVar("Outcome")

# Which file stands at a path, and when it last changed. None where there is none.
Version = tuple[int, int, int, int] | None


class _Replaced(Exception):
    pass


def version_of(path: str) -> Version:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


class SharedFile:
    """For one thread at a time. A model that it has handed out is never changed."""

    def __init__(self, path: str, *, if_missing: str | None = None) -> None:
        self.path, self._if_missing = path, if_missing
        self._model: Model | None = None
        self._version: Version = None

    def current(self) -> Model:
        """Reads the file again only if it has changed."""
        version = version_of(self.path)
        if self._model is None or version != self._version:
            self._model = load(self._if_missing or self.path if version is None else self.path)
            self._version = version
        return self._model

    def change(
        self, teach: Callable[[Model], Outcome], *, start: Model | None = None
    ) -> tuple[Model, Outcome]:
        """Teaches the newest model, or `start`, and saves it before any other process may."""
        self._refuse_starter()
        with self._locked():
            while True:
                with contextlib.suppress(_Replaced):
                    return self._try_change(teach, start)

    def check_can_change(self) -> None:
        self._refuse_starter()
        check_writable(self.path)

    def _refuse_starter(self) -> None:
        if self.path == STARTER:
            raise SpamlogitError(
                f"'{STARTER}' is the bundled model, and cannot change; begin a file of your own "
                f"with `spamlogit learn {parameter('from', STARTER)} {parameter('model', 'FILE')}`"
            )

    def _try_change(
        self, teach: Callable[[Model], Outcome], start: Model | None
    ) -> tuple[Model, Outcome]:
        version = version_of(self.path)
        old = start or self.current()
        new = copy.copy(old)
        outcome = teach(new)
        if new.lessons is old.lessons and version is not None and start is None:
            return old, outcome
        with new.saving(self.path):
            if version_of(self.path) != version:  # by `train` or `mv`, which take no lock
                raise _Replaced
        self._model = None  # `current` reads it back, in case it has been replaced again
        return new, outcome

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """The system frees the lock of a process that is killed."""
        from filelock import FileLock

        folder, name = os.path.split(os.path.realpath(self.path))
        if not os.path.isdir(folder):
            raise SpamlogitError(f"{self.path}: cannot write there: there is no such folder")
        # Open to all, so that one `learn` as root does not lock the mail user out.
        lock = FileLock(os.path.join(folder, f".{name}.lock"), mode=0o666)
        try:
            lock.acquire(poll_interval=0.01)
        except OSError as error:
            raise SpamlogitError(f"{self.path}: cannot write there: {error.strerror}") from error
        try:
            yield
        finally:
            lock.release()
