"""How the processes that write a model's file take turns."""

import contextlib
import os
import time
from collections.abc import Iterator

from spamlogit.base.errors import SpamlogitError
from spamlogit.base.safe_write import PathLike, Version, version_of

PATIENCE_SECONDS = 30.0
RETRY_SECONDS = 0.01
RECENT_SECONDS = 2.0  # a lock that was last seen held this long ago may have been free since


class Busy(SpamlogitError):
    """Another process holds the lock, and gets nothing done."""


class ModelLock:
    """The system frees it when its holder is killed. Any thread may wait for it."""

    def __init__(self, model_path: PathLike) -> None:
        self.patience = PATIENCE_SECONDS
        self._model_path = model_path
        folder, name = os.path.split(os.path.realpath(model_path))
        self._path = os.path.join(folder, f".{name}.lock")
        self._held_since = self._last_seen_held = -RECENT_SECONDS
        self._model_version: Version = None

    @contextlib.contextmanager
    def held(self, patience: float | None = None) -> Iterator[None]:
        """A queue of writers may take any time: only waiting with no change to the model counts."""
        while True:
            with self._tried() as is_ours:
                if is_ours:
                    yield
                    return
            if (waited := self.seconds_stuck) >= (self.patience if patience is None else patience):
                raise Busy(
                    f"{self._model_path}: another process has held its lock for {waited:.0f} s; "
                    f"try again, or stop the one that has {self._path} open"
                )
            time.sleep(RETRY_SECONDS)

    def look(self) -> None:
        """Brings `seconds_stuck` up to date, without waiting."""
        if os.path.exists(self._path):
            with contextlib.suppress(SpamlogitError), self._tried():
                pass

    @property
    def seconds_stuck(self) -> float:
        is_recent = time.monotonic() - self._last_seen_held < RECENT_SECONDS
        return self._last_seen_held - self._held_since if is_recent else 0.0

    @contextlib.contextmanager
    def _tried(self) -> Iterator[bool]:
        from filelock import FileLock, Timeout

        if not os.path.isdir(os.path.dirname(self._path)):
            raise SpamlogitError(f"{self._model_path}: cannot write there: there is no such folder")
        lock = FileLock(self._path, mode=0o660)
        try:
            lock.acquire(blocking=False)
            self._give_to_the_models_owner()
        except Timeout:
            self._note_held()
        except OSError as error:
            raise SpamlogitError(
                f"{self._model_path}: cannot write there: {error.strerror}"
            ) from error
        else:
            self._held_since = self._last_seen_held = -RECENT_SECONDS
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def _give_to_the_models_owner(self) -> None:
        """Or else one `learn` as root would lock the mail user out."""
        like = self._model_path if os.path.exists(self._model_path) else os.path.dirname(self._path)
        with contextlib.suppress(OSError, AttributeError):  # Windows has no owners to change
            model, lock = os.stat(like), os.lstat(self._path)
            if (model.st_uid, model.st_gid) != (lock.st_uid, lock.st_gid) and lock.st_nlink == 1:
                os.lchown(self._path, -1, model.st_gid)
                os.lchown(self._path, model.st_uid, -1)

    def _note_held(self) -> None:
        now, version = time.monotonic(), version_of(self._model_path)
        if version != self._model_version or now - self._last_seen_held >= RECENT_SECONDS:
            self._held_since, self._model_version = now, version
        self._last_seen_held = now
