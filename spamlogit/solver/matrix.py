"""A sparse matrix in blocks of rows, whose products use several cores.

The blocks depend on the data alone and are added in order, so the result is the same to the
last bit on any number of cores.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from spamlogit.arrays import Codes, Floats, Indices
from spamlogit.parallel import ordered_map

BLOCK_ENTRIES = 3_000_000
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
        """Every so many blocks, without a copy, and the numbers of their rows."""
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
    """Collects rows of ones. Only their places are stored, in four bytes each."""

    def __init__(self, column_count: int) -> None:
        self._column_count = column_count
        self._blocks: list[tuple[Codes, Indices]] = []
        self._columns: list[Codes] = []
        self._lengths: list[Indices] = []

    def add_rows(self, columns: Codes, starts: Indices) -> None:
        self._columns.append(columns)
        self._lengths.append(np.diff(starts))
        if sum(map(len, self._columns)) >= BLOCK_ENTRIES:
            self._close_block()

    def _close_block(self) -> None:
        starts = np.concatenate([[0], *self._lengths]).cumsum()
        self._blocks.append((np.concatenate(self._columns), starts))
        self._columns, self._lengths = [], []

    def finish(self, tol: float, jobs: int | None) -> tuple[Matrix, Codes]:
        """The matrix without its empty columns, and the former number of each one left."""
        if self._columns:
            self._close_block()
        used = np.zeros(self._column_count, bool)
        list(ordered_map(lambda block: used.put(block[0], True), self._blocks, jobs))
        renumbered = (used.cumsum() - 1).astype(np.uint32)
        width = int(used.sum())
        precision = np.float32 if tol >= SINGLE_PRECISION_TOL else np.float64
        ones = np.ones(max(len(columns) for columns, _ in self._blocks), precision)

        def compact(block: tuple[Codes, Indices]) -> tuple[Any, Any]:
            columns, starts = block
            columns[:] = renumbered.take(columns)
            rows = csr_array((len(starts) - 1, width))
            transposed = csc_array((width, len(starts) - 1))
            # Set directly: the constructors would copy a short view of `ones`.
            for matrix in rows, transposed:
                matrix.data, matrix.indices = ones[: len(columns)], columns.view(np.int32)
                matrix.indptr = starts.astype(np.int32)
            return rows, transposed

        rows, transposed = zip(*ordered_map(compact, self._blocks, jobs), strict=True)
        return Matrix(rows, transposed=transposed), used.nonzero()[0].astype(np.uint32)
