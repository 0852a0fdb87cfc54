"""Work in other processes: a crash there spares the caller, and Python code gets more cores.

Only commands fork. A program that imports the library may have threads and locks of its own.
"""

import contextlib
import gc
import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Generic, NamedTuple, NoReturn, Self, TypeVar, cast

from spamlogit.base import limits
from spamlogit.base.errors import SpamlogitError

Item = TypeVar("Item")
Result = TypeVar("Result")

PATIENCE_SECONDS = 0.1  # before another fresh child is started, which takes about as long
CRASHED = "the work was killed or crashed, most likely for lack of memory"
_PR_SET_PDEATHSIG = 1


class ChildDied(SpamlogitError):
    """It crashed, was killed, or ran past its deadline."""


@contextlib.contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """In a child process. The kernel ends it, so even native code cannot outstay the time."""
    if not hasattr(os, "fork"):  # there the work is done in the command's own process
        yield
        return
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def in_child_process(work: Callable[[], Result]) -> Result:
    """Returns what `work` returned, or raises what it raised."""
    with Children[None, Result](lambda _: work(), most=1) as children:
        return children(None)


class _Child(NamedTuple):
    process: BaseProcess
    pipe: Connection


class Children(Generic[Item, Result]):
    """Stands in for `work`, from any thread. A child ends with its parent, even a killed one.

    They are all forked at once, so make them before any thread. A process that has threads needs
    `are_fresh`: each is then a new interpreter, which starts when it is needed, or when another has
    died. `work` must then be a function at the top of a module.
    """

    def __init__(
        self, work: Callable[[Item], Result], *, most: int, are_fresh: bool = False
    ) -> None:
        self._work, self._are_fresh, self.most = work, are_fresh, most
        self._all: list[_Child] = []
        self._idle = queue.SimpleQueue[_Child]()
        self._changing = threading.Lock()
        self.start(0 if are_fresh else most)

    def start(self, count: int) -> None:
        while hasattr(os, "fork") and len(self._all) < count:
            self._idle.put(self._new_child())

    def __call__(self, item: Item) -> Result:
        if not hasattr(os, "fork"):
            return self._work(item)
        child = self._idle_child()
        try:
            child.pipe.send(item)
            outcome = child.pipe.recv()
        except (OSError, EOFError) as error:
            raise _ended(child) from error
        finally:
            self._idle.put(child)
        if isinstance(outcome, Exception):
            raise outcome
        return cast(Result, outcome)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._all.copy():
            _ended(child)

    def _idle_child(self) -> _Child:
        while self._are_fresh:
            with contextlib.suppress(queue.Empty):
                child = self._idle.get(timeout=PATIENCE_SECONDS if self._all else 0)
                if child.process.is_alive():
                    return child
                self._all.remove(child)
            with self._changing:
                if len(self._all) < self.most:
                    return self._new_child()
        return self._idle.get()

    def _new_child(self) -> _Child:
        context: Any = multiprocessing.get_context("spawn" if self._are_fresh else "fork")
        try:
            ours, theirs = context.Pipe()
            if self._are_fresh:
                resource_tracker.ensure_running()  # now, since starting it unblocks the signals
            with theirs, _signals_blocked():
                process = context.Process(target=_serve, args=(self._work, theirs, ours))
                process.start()
        except OSError as error:
            raise SpamlogitError(f"cannot start another process: {error.strerror}") from error
        self._all.append(child := _Child(process, ours))
        return child


@contextlib.contextmanager
def _signals_blocked() -> Iterator[None]:
    """A child keeps them so. A terminal signals them all, while the parent has work in flight."""
    before = signal.pthread_sigmask(
        signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
    )
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _ended(child: _Child) -> ChildDied:
    """Returns the error that says why it ended."""
    child.process.kill()
    child.process.join()
    if child.process.exitcode == -signal.SIGALRM:
        return ChildDied(f"the message took longer than the limit of {limits.MAIL_SECONDS:g} s")
    return ChildDied(CRASHED)


def _serve(work: Callable[[Any], object], pipe: Connection, parents_end: Connection) -> NoReturn:
    """A child's whole life. It ends when its pipe closes."""
    try:
        gc.freeze()  # or a collection would walk, and so copy, all that the parent has made
        parents_end.close()
        _end_with_parent()
        while True:
            pipe.send(_outcome_of(work, pipe.recv()))
    finally:
        os._exit(0)


def _outcome_of(work: Callable[[Item], Result], item: Item) -> Result | Exception:
    try:
        return work(item)
    except Exception as error:
        import traceback

        error.add_note(traceback.format_exc())  # a traceback itself cannot be pickled
        return error


def _end_with_parent() -> None:
    """A child that is busy would not notice that its pipe has closed. Only Linux offers this."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
