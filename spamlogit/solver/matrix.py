"""A sparse matrix in blocks of rows, whose products use several cores.

The blocks depend on the data alone and are added in order, so the result is the same to the
last bit on any number of cores.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Codes, Floats, Indices
from spamlogit.base.parallel import ordered_map

BLOCK_ENTRIES = 4_000_000
# Products in float32 take two thirds of the time, and serve a fit down to this tolerance.
SINGLE_PRECISION_TOL = 1e-4


class Matrix:
    """diag(row_scale) · blocks · diag(column_scale), never multiplied out."""

    def __init__(
        self,
        blocks: Sequence[Any],
        row_scale: Floats | float = 1.0,
        column_scale: Floats | float = 1.0,
        jobs: int | None = 1,
        transposed: Sequence[Any] | None = None,
    ) -> None:
        self._blocks = blocks
        self._transposed = transposed or [block.T for block in blocks]
        self._row_scale, self._column_scale, self._jobs = row_scale, column_scale, jobs
        self._row_ends = np.cumsum([block.shape[0] for block in blocks])
        self.column_count: int = blocks[0].shape[1]

    def scaled(
        self,
        row_scale: Floats | float = 1.0,
        column_scale: Floats | float = 1.0,
        jobs: int | None = 1,
    ) -> "Matrix":
        return Matrix(self._blocks, row_scale, column_scale, jobs, self._transposed)

    @property
    def block_count(self) -> int:
        return len(self._blocks)

    def sample(self, step: int) -> tuple["Matrix", Indices]:
        rows = np.concatenate(np.split(np.arange(self._row_ends[-1]), self._row_ends[:-1])[::step])
        row_scale = np.broadcast_to(self._row_scale, self._row_ends[-1])[rows]
        blocks, transposed = self._blocks[::step], self._transposed[::step]
        return Matrix(blocks, row_scale, self._column_scale, self._jobs, transposed), rows

    def times(self, vector: Floats) -> Floats:
        vector = (vector * self._column_scale).astype(self._blocks[0].dtype, copy=False)
        parts = ordered_map(lambda block: block @ vector, self._blocks, self._jobs)
        return np.asarray(np.concatenate(list(parts), dtype=float) * self._row_scale)

    def transposed_times(self, vector: Floats) -> Floats:
        vector = (vector * self._row_scale).astype(self._blocks[0].dtype, copy=False)
        pairs = zip(self._transposed, np.split(vector, self._row_ends[:-1]), strict=True)
        total = np.zeros(self.column_count)
        for part in ordered_map(lambda pair: pair[0] @ pair[1], pairs, self._jobs):
            total += part
        total *= self._column_scale
        return total


class PresenceBuilder:
    """Collects rows of ones. Only their places are stored, in four bytes each.

    Keys become columns as they first appear, which keeps the common ones together in the cache.
    """

    def __init__(self, key_count: int) -> None:
        self._column_of = np.full(key_count, -1, np.int32)
        self._keys: list[Codes] = []
        self._width = 0
        self._blocks: list[tuple[NDArray[np.int32], list[Indices]]] = []
        self._filled = 0

    def add_rows(self, keys: Codes, starts: Indices) -> None:
        if not self._blocks or self._filled + len(keys) > len(self._blocks[-1][0]):
            self._blocks.append((np.empty(max(BLOCK_ENTRIES, len(keys)), np.int32), []))
            self._filled = 0
        store, row_ends = self._blocks[-1]
        columns = store[self._filled : self._filled + len(keys)]
        self._column_of.take(keys, out=columns, mode="wrap")
        if len(unknown := (columns < 0).nonzero()[0]):
            new_keys, order = np.unique(keys[unknown], return_inverse=True)
            columns[unknown] = self._width + order
            self._column_of[new_keys] = self._width + np.arange(len(new_keys))
            self._keys.append(new_keys)
            self._width += len(new_keys)
        row_ends.append(self._filled + starts[1:])
        self._filled += len(keys)

    def finish(self, tol: float) -> tuple[Matrix, Codes]:
        """The matrix, precise enough for a fit to that tolerance, and the key of each column."""
        from scipy.sparse import csc_array, csr_array  # judging a saved model needs no SciPy

        precision = np.float32 if tol >= SINGLE_PRECISION_TOL else np.float64
        ones = np.ones(max(row_ends[-1][-1] for _, row_ends in self._blocks), precision)
        blocks, transposed = [], []
        for store, row_ends in self._blocks:
            starts = np.concatenate([[0], *row_ends], dtype=np.int32)
            blocks.append(csr_array((len(starts) - 1, self._width)))
            transposed.append(csc_array((self._width, len(starts) - 1)))
            # Set directly: the constructors would copy a short view of `ones`.
            for matrix in blocks[-1], transposed[-1]:
                matrix.data, matrix.indices = ones[: starts[-1]], store[: starts[-1]]
                matrix.indptr = starts
        return Matrix(blocks, transposed=transposed), np.concatenate(self._keys)
