"""Work in other processes: a crash there spares the caller, and Python code gets more cores.

Only commands fork. A program that imports the library may have threads and locks of its own.
"""

import contextlib
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, Generic, NamedTuple, NoReturn, Self, TypeVar, cast

from spamlogit.base import limits
from spamlogit.base.errors import SpamlogitError

Item = TypeVar("Item")
Result = TypeVar("Result")

PIPE_BYTES = 1 << 20  # so that a batch crosses in one go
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
    with Children[None, Result](lambda _: work()) as children:
        children.start(1)
        return children(None)


class _Child(NamedTuple):
    pid: int
    items: BinaryIO
    outcomes: BinaryIO


class Children(Generic[Item, Result]):
    """Stands in for `work`, from any thread. A child ends with its parent, even a killed one."""

    def __init__(self, work: Callable[[Item], Result]) -> None:
        self._work = work
        self._all: list[_Child] = []
        self._idle: queue.SimpleQueue[_Child] = queue.SimpleQueue()

    def start(self, count: int) -> None:
        """Call this before any thread starts. Until then, the work is done in this process."""
        while hasattr(os, "fork") and len(self._all) < count:
            self._idle.put(self._new_child())

    def __call__(self, item: Item) -> Result:
        if (child := self._idle_child()) is None:
            return self._work(item)
        try:
            # Writing to a dead child must not pass for a closed standard output.
            with _without_sigpipe():
                _send(item, child.items)
            outcome = pickle.load(child.outcomes)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise self._end(child) from error
        finally:
            self._idle.put(child)
        if isinstance(outcome, Exception):
            raise outcome
        return cast(Result, outcome)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for child in self._all.copy():
            self._end(child)

    def _idle_child(self) -> _Child | None:
        return self._idle.get() if self._all else None

    def _new_child(self) -> _Child:
        (items_out, items_in), (outcomes_out, outcomes_in) = _pipe(), _pipe()
        try:
            pid = self._launch(items_out, outcomes_in, own_ends=(items_in, outcomes_out))
        finally:
            os.close(items_out)
            os.close(outcomes_in)
        self._all.append(_Child(pid, os.fdopen(items_in, "wb"), os.fdopen(outcomes_out, "rb")))
        return self._all[-1]

    def _launch(self, items: int, outcomes: int, *, own_ends: tuple[int, int]) -> int:
        """Starts a process on those ends of its pipes, and returns its id."""
        if pid := os.fork():
            return pid
        others = [pipe.fileno() for child in self._all for pipe in (child.items, child.outcomes)]
        for end in *own_ends, *others:
            os.close(end)
        return serve(self._work, items, outcomes)

    def _end(self, child: _Child) -> ChildDied:
        """Returns the error that says why it ended."""
        with contextlib.suppress(OSError):  # an earlier call has seen it die
            if (status := os.waitpid(child.pid, os.WNOHANG)) == (0, 0):
                os.kill(child.pid, signal.SIGKILL)
                status = os.waitpid(child.pid, 0)
            if os.waitstatus_to_exitcode(status[1]) == -signal.SIGALRM:
                return ChildDied(
                    f"the message took longer than the limit of {limits.MAIL_SECONDS:g} s"
                )
        return ChildDied(CRASHED)


class FreshChildren(Children[Item, Result]):
    """For a process with threads, which cannot fork: each child is a new interpreter.

    `work` is a function at the top of a module. Children start as they are needed, up to `most`,
    and another takes the place of one that dies.
    """

    def __init__(self, work: Callable[[Item], Result], *, most: int) -> None:
        super().__init__(work)
        self._most, self._changing = most, threading.Lock()

    def _idle_child(self) -> _Child | None:
        while hasattr(os, "fork"):
            try:
                child = self._idle.get(timeout=PATIENCE_SECONDS if self._all else 0)
            except queue.Empty:
                with self._changing:
                    if len(self._all) < self._most:
                        return self._new_child()
            else:
                if _is_running(child.pid):
                    return child
                with self._changing, contextlib.suppress(OSError), child.items, child.outcomes:
                    self._all.remove(child)
        return None

    def _launch(self, items: int, outcomes: int, *, own_ends: tuple[int, int]) -> int:
        program = (
            f"import sys; sys.path = {sys.path!r}; from {__name__} import serve; "
            f"from {self._work.__module__} import {self._work.__name__} as work; serve(work, 0, 1)"
        )
        streams = [
            (os.POSIX_SPAWN_DUP2, items, 0),
            (os.POSIX_SPAWN_DUP2, outcomes, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        # A terminal or systemd signals them all, while the parent still has work in flight.
        unheard = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
        command = [sys.executable, "-c", program]
        try:
            return os.posix_spawn(
                sys.executable, command, os.environ, file_actions=streams, setsigmask=unheard
            )
        except OSError as error:
            for end in own_ends:
                os.close(end)
            raise SpamlogitError(f"cannot start another process: {error.strerror}") from error


def serve(work: Callable[[Any], object], items: int, outcomes: int) -> NoReturn:
    """A child's whole life. It ends when its pipe closes."""
    try:
        _end_with_parent()
        with open(items, "rb") as incoming, open(outcomes, "wb") as outgoing:
            while True:
                _send(_outcome_of(work, pickle.load(incoming)), outgoing)
    finally:
        os._exit(0)


def _outcome_of(work: Callable[[Item], Result], item: Item) -> Result | Exception:
    try:
        return work(item)
    except Exception as error:
        import traceback

        error.add_note(traceback.format_exc())  # a traceback itself cannot be pickled
        return error


def _is_running(pid: int) -> bool:
    try:
        return os.waitpid(pid, os.WNOHANG) == (0, 0)
    except ChildProcessError:
        return False


def _end_with_parent() -> None:
    """A child that is busy would not notice that its pipe has closed. Only Linux offers this."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


@contextlib.contextmanager
def _without_sigpipe() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
    yield
    signal.pthread_sigmask(signal.SIG_SETMASK, before)  # not after a failure, which left one due


def _send(value: object, pipe: BinaryIO) -> None:
    pickler = pickle.Pickler(pipe, pickle.HIGHEST_PROTOCOL)
    pickler.fast = not isinstance(value, Exception)  # noting each string would double the time
    pickler.dump(value)
    pipe.flush()


def _pipe() -> tuple[int, int]:
    import fcntl

    ends = os.pipe()
    with contextlib.suppress(AttributeError, OSError):  # only Linux can, and only within a quota
        fcntl.fcntl(ends[0], fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return ends
