"""Calls the optional C kernel. The Python code beside each call defines the same result.

`$SPAMLOGIT_KERNEL=numpy` leaves it unused.
"""

import contextlib
import importlib
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Codes, Floats, Indices, Reals

MOST_AT_A_PLACE = 6  # features: one of each family, and the length

compiled: Any = None
if os.environ.get("SPAMLOGIT_KERNEL") != "numpy":
    with contextlib.suppress(ImportError):  # it was installed without a compiler
        compiled = importlib.import_module("spamlogit.kernel._compiled")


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


def sketches(entries: Codes, edges: Indices, *, bins: int) -> NDArray[np.uint8]:
    """Returns (messages, bins)."""
    out = np.empty((len(edges) - 1, bins), np.uint8)
    compiled.sketches(entries, edges, out)
    return out


def sums(table: NDArray[np.complex64], keys: Codes, starts: Indices) -> Floats:
    """Returns (3, groups): the sums of the pairs' two parts, and how many had a weight of 0."""
    out = np.empty((3, len(starts) - 1))
    compiled.sums(table, keys, starts, out)
    return out


def renumber(keys: Codes, *, key_count: int) -> Codes:
    """Returns the distinct keys in order, and replaces each in `keys` by its place among them."""
    bits = np.zeros(key_count // 32 + 1, np.uint32)
    compiled.renumber(keys, bits)
    is_used = np.unpackbits(bits.astype("<u4").view(np.uint8), bitorder="little").view(bool)
    return is_used.nonzero()[0].astype(np.uint32)


def times(starts: NDArray[np.int32], columns: NDArray[np.int32], vector: Reals) -> Reals:
    """Returns (rows,): a matrix of ones times a float32 vector."""
    out = np.empty(len(starts) - 1, np.float32)
    compiled.times(starts, columns, np.ascontiguousarray(vector), out)
    return out


def transposed_times(
    starts: NDArray[np.int32], columns: NDArray[np.int32], vector: Reals, *, width: int
) -> Reals:
    """Returns (width,): the transpose of a matrix of ones times a float32 vector."""
    out = np.zeros(width, np.float32)
    compiled.transposed_times(starts, columns, np.ascontiguousarray(vector), out)
    return out
