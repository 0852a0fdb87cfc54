"""Calls the optional C kernel. The NumPy code beside each call defines the same result.

`$SPAMLOGIT_KERNEL=numpy` leaves it unused.
"""

import contextlib
import importlib
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Codes, Floats, Indices

MOST_AT_A_PLACE = 6  # features, one of each family

compiled: Any = None
if os.environ.get("SPAMLOGIT_KERNEL") != "numpy":
    with contextlib.suppress(ImportError):  # it was installed without a compiler
        compiled = importlib.import_module("spamlogit.features._kernel")


def name() -> str:
    return "c" if compiled else "numpy"


def clean(
    code_points: Codes, starts: Indices, offsets: Codes, *, most_chars: int
) -> tuple[Codes, Indices]:
    """Returns the entries and the edges. Message i has `code_points[starts[i] : starts[i + 1]]`."""
    entries = np.empty(starts[-1] + len(starts), np.uint32)
    edges = np.empty(len(starts), np.intp)
    compiled.clean(code_points, starts, offsets, most_chars, entries, edges)
    return entries[: edges[-1] + 1], edges


def features(entries: Codes, edges: Indices, length_buckets: Codes) -> tuple[Codes, Indices]:
    """Returns each message's distinct buckets, in no order, and where each message starts."""
    buckets = np.empty(MOST_AT_A_PLACE * len(entries), np.uint32)
    starts = np.empty(len(edges), np.intp)
    compiled.features(entries, edges, length_buckets, buckets, starts)
    return buckets[: starts[-1]], starts


def occurrences(
    entries: Codes, edges: Indices, bounds: Indices, *, cells: int
) -> tuple[Codes, Indices]:
    """Returns the buckets by cell, and where each cell starts. `bounds` are the chunks'."""
    buckets = np.empty(MOST_AT_A_PLACE * len(entries), np.uint32)
    starts = np.empty(cells + 1, np.intp)
    compiled.occurrences(entries, edges, bounds, buckets, starts)
    return buckets[: starts[-1]], starts


def sums(table: NDArray[np.complex64], keys: Codes, starts: Indices) -> Floats:
    """Returns (3, groups): the sums of the pairs' two parts, and how many had a weight of 0."""
    out = np.empty((3, len(starts) - 1))
    compiled.sums(table, keys, starts, out)
    return out
