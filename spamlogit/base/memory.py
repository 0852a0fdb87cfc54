"""Checks for room under a memory limit, ahead of native code that cannot report the lack of it.

Short of memory, OpenBLAS exits or retries for ever as it loads, and a new thread can crash.
"""

import mmap

# Megabytes of address space, measured with `prlimit --as`.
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
    if not has_room(megabytes):
        raise MemoryError
