"""A model's file, which other processes read, teach and replace meanwhile."""

import contextlib
import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.base.safe_write import Version, check_writable, version_of
from spamlogit.model.file import id_of, read
from spamlogit.model.lock import ModelLock
from spamlogit.model.model import STARTER, Model, keep_the_model_at, load

Outcome = TypeVar("Outcome")
Change = Callable[[Model], tuple[Model, Outcome]]
StandIn = Callable[[], Model]


def is_same(one: Model, other: Model) -> bool:
    return one.lessons.is_same_as(other.lessons) and one.training_id == other.training_id


def with_id(model: Model) -> Model:
    """A model that has no file gets the id that its file would have."""
    model.id = model.id or id_of(model.to_bytes())
    return model


class _Replaced(Exception):
    pass


class ModelFile:
    def __init__(
        self, path: str, *, at_first: StandIn | None = None, origin: Model | None = None
    ) -> None:
        """`at_first` gives the model to begin with, or an error, if there has never been a file.

        `origin` stands in for whatever is there, until the first change replaces that.
        """
        self.path, self.lock = path, ModelLock(path)
        self.bring_back: Callable[[], Model | None] = lambda: None  # a journal knows of more
        self._at_first, self._origin = at_first, origin
        self._last_read: tuple[Version, Model] | None = None
        self._last_written: Model | None = None

    @property
    def is_missing(self) -> bool:
        return self.path != STARTER and not os.path.lexists(self.path)

    def newest(self) -> Model:
        """Reads the file again if it has changed, or if the last attempt failed."""
        if self._origin:
            return self._origin
        version = None if self.path == STARTER else version_of(self.path)
        last_read = self._last_read
        if last_read is None or last_read[0] != version:
            last_read = self._last_read = version, self._read()
        return last_read[1]

    def turn(self, patience: float | None = None) -> AbstractContextManager[object]:
        """Holds the lock, so that no other process changes the model meanwhile."""
        return self.lock.held(patience)

    def check_can_change(self) -> None:
        if self.path == STARTER:
            raise SpamlogitError(
                f"'{STARTER}' is the bundled model, and cannot change; begin a file of your own "
                f"with `spamlogit learn {parameter('from', STARTER)} {parameter('model', 'FILE')}`"
            )
        check_writable(self.path)

    def change(self, change: Change[Outcome]) -> tuple[Model, Outcome]:
        """Changes the newest model, and saves it. The caller has the `turn`."""
        while True:
            with contextlib.suppress(_Replaced):
                return self._try_change(change)

    def _read(self) -> Model:
        if not self.is_missing:
            self._at_first = None
            if (written := self._last_written) and id_of(read(self.path)) == written.id:
                return written  # adding up its lessons again would take longer
        elif model := self.bring_back() or (self._at_first and self._at_first()):
            return model
        return load(self.path)

    def _try_change(self, change: Change[Outcome]) -> tuple[Model, Outcome]:
        version, old = version_of(self.path), self.newest()
        new, outcome = change(old)
        if is_same(new, old) and not (self.is_missing or self._origin):
            return old, outcome
        with new.drafting(self.path):
            if version_of(self.path) != version:  # by `mv`, which takes no lock
                raise _Replaced
            if self._origin:
                keep_the_model_at(self.path, unless_it_lives_on_in=new)
        self._at_first = self._origin = self._last_read = None
        self._last_written = new
        return new, outcome


class HeldModel:
    """Takes a `ModelFile`'s place, for a model that is only in memory."""

    path, is_missing = "", False

    def __init__(self, model: Model) -> None:
        self._model, self._lock = with_id(model), threading.Lock()

    def newest(self) -> Model:
        return self._model

    def turn(self, patience: float | None = None) -> AbstractContextManager[object]:
        return self._lock

    def check_can_change(self) -> None:
        pass

    def change(self, change: Change[Outcome]) -> tuple[Model, Outcome]:
        model, outcome = change(self._model)
        self._model = with_id(model)
        return model, outcome
