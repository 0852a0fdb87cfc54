"""Sets up the process: its streams, its signals and its allocator."""

import contextlib
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from typing import NoReturn

from spamlogit.base.errors import spell_parameters
from spamlogit.cli.names import as_flag

PIPE_CLOSED = 141
GRACE_SECONDS = 5  # after a signal, for a mail that is on its way in or out


class Terminated(BaseException):
    """A signal that ends the process. As an exception, it lets temporary files be removed."""

    def __init__(self, number: int) -> None:
        self.number = number

    def finish(self) -> NoReturn:
        """Dies of the signal after all, which is what the sender expects to see."""
        signal.signal(self.number, signal.SIG_DFL)
        signal.raise_signal(self.number)
        os._exit(128 + self.number)  # a container's first process does not die of it


def prepare(command: str | None) -> None:
    _set_up_streams()
    spell_parameters(as_flag)
    for name in "SIGTERM", "SIGHUP":
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _raise_terminated)
    if command == "serve" and hasattr(
        signal, "SIGHUP"
    ):  # it means "reload", even before the server is up
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # Nothing here uses BLAS, and starting its threads takes longer than a prediction.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # By default the collector walks a million-message list again and again, and finds nothing.
    # Starting up makes fewer objects than this, so a short run never collects.
    gc.set_threshold(100_000)
    # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise every
    # NumPy temporary is fetched from the kernel anew, which takes a quarter of the run.
    with contextlib.suppress(MemoryError):
        bytes(31 << 20)


@contextlib.contextmanager
def uninterrupted(*, is_ending: bool = False) -> Iterator[None]:
    """A signal waits for the block to end, but only so long: the other side may never finish."""
    if not hasattr(os, "fork"):
        yield
        return
    received: list[int] = []

    def wait_a_little(number: int, frame: object = None) -> None:
        if not received:
            signal.signal(signal.SIGALRM, lambda *_: Terminated(number).finish())
            signal.alarm(GRACE_SECONDS)
        received.append(number)

    heard = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
    before = {
        n: signal.signal(n, wait_a_little) for n in heard if signal.getsignal(n) != signal.SIG_IGN
    }
    if is_ending:
        wait_a_little(signal.SIGTERM)
    try:
        yield
    finally:
        signal.alarm(0)
        if not received:  # or else a second signal must not cut short what the first leads to
            for number, handler in before.items():
                signal.signal(number, handler)
    if received and not is_ending:
        raise KeyboardInterrupt if received[0] == signal.SIGINT else Terminated(received[0])


def silence_library_logs() -> None:
    """Dask logs a traceback for each failure that we report in a line."""
    import logging

    logging.disable()


def favour_short_requests() -> None:
    """Or else each of a short request's system calls could wait 5 ms behind a large one."""
    sys.setswitchinterval(0.0005)


def _raise_terminated(number: int, frame: object) -> NoReturn:
    signal.signal(number, signal.SIG_IGN)  # `timeout` sends it twice, and there is tidying to do
    raise Terminated(number)


def _set_up_streams() -> None:
    for stream in sys.stdin, sys.stdout:
        # Or else a pause in a pipe would pass for the end of the mail.
        if stream is not None and not stream.isatty():
            with contextlib.suppress(OSError, AttributeError):
                os.set_blocking(stream.fileno(), True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Under PYTHONUNBUFFERED there is no buffer, and only a buffer finishes a short write.
        sys.stdout = io.TextIOWrapper(open(sys.stdout.fileno(), "wb", closefd=False))  # noqa: SIM115
    sys.stderr = sys.stderr or io.StringIO()
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
