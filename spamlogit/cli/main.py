"""The entry point, and the one place that turns an outcome into an exit code."""

import contextlib
import gc
import io
import os
import signal
import sys
import warnings
from functools import lru_cache
from typing import NoReturn

from spamlogit.errors import SpamlogitError, SpamlogitWarning
from spamlogit.report.output import ClosedPipe, tell, writing

FAILED, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main() -> NoReturn:
    _tune_process()
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, lambda *_: os._exit(PIPE_CLOSED))
    sys.stderr = sys.stderr or io.StringIO()
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        code = _run(sys.argv[1:])
    except KeyboardInterrupt:
        code = INTERRUPTED
    # Not sys.exit: that would wait for the threads of an interrupted fit.
    os._exit(code)


def _tune_process() -> None:
    # Nothing here uses BLAS, and starting its threads takes longer than a prediction.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # By default the collector walks a million-message list again and again, and finds nothing.
    gc.set_threshold(50_000)
    # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise every
    # NumPy temporary is fetched from the kernel anew, which takes a quarter of the run.
    bytes(15 << 20)


def _run(arguments: list[str]) -> int:
    warnings.simplefilter("always", SpamlogitWarning)
    warnings.showwarning = lambda message, category, *_, **__: _warn_once(str(message), category)
    try:
        if sys.stdout is None:
            raise SpamlogitError("standard output is closed")
        from spamlogit.cli.app import run_command

        code = run_command(arguments)
        with writing():
            return code
    except ClosedPipe:
        return PIPE_CLOSED
    except Exception as error:
        if os.environ.get("SPAMLOGIT_DEBUG") == "1":
            import traceback

            traceback.print_exc()
        tell(_describe(error), "error")
    if arguments[:1] == ["filter"]:
        from spamlogit.cli.mail_rescue import pass_mail_on

        with contextlib.suppress(Exception):  # the first failure has been reported
            pass_mail_on()
    return FAILED


@lru_cache(maxsize=100)
def _warn_once(message: str, category: type[Warning]) -> None:
    if issubclass(category, SpamlogitWarning) or os.environ.get("SPAMLOGIT_DEBUG") == "1":
        tell(message, "warning")


def _describe(error: Exception) -> str:
    if isinstance(error, SpamlogitError):
        return str(error)
    if isinstance(error, MemoryError) or "can't start new thread" in str(error):
        return "out of memory; use fewer messages, --jobs 1, or a machine with more"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    cause = " ".join(str(error).split())[:300]
    return f"unexpected {type(error).__name__}: {cause}\nSPAMLOGIT_DEBUG=1 shows where"
