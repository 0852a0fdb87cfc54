"""What a command needs of its machine: memory, an extra's library, or Unix. A lack is named."""

import mmap
import os
from importlib import import_module
from typing import Any

from spamlogit.base.errors import SpamlogitError

# Megabytes of address space, measured with `prlimit --as`.
TYPER = 20  # it loads pydantic, which aborts
NUMPY = 100
SCIPY_OR_MATPLOTLIB = 200  # the first loads an OpenBLAS of its own, and the second starts NumPy's
THREAD = 100  # its stack, and its share of the allocator


def has_room(megabytes: int) -> bool:
    try:
        mmap.mmap(-1, megabytes << 20, access=mmap.ACCESS_COPY).close()  # no page is touched
    except OSError:
        return False
    return True


def require_room(megabytes: int) -> None:
    """Ahead of native code that cannot report the lack of it.

    Short of memory, OpenBLAS exits or retries for ever as it loads, and a new thread can crash.
    """
    if not has_room(megabytes):
        raise MemoryError


def import_extra(module: str, *, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise SpamlogitError(
            f'{purpose} needs spamlogit[{extra}]; in its clone, run: pip install ".[{extra}]"'
        ) from error


def require_unix(purpose: str, lacking: str) -> None:
    if not hasattr(os, "fork"):
        raise SpamlogitError(f"{purpose} needs {lacking}, which Windows lacks; run it under WSL")
