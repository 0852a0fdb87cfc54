"""A sparse matrix whose blocks of rows lie in a store.

The blocks depend on the data alone and are added in order, so the result is the same to the
last bit on any number of cores or machines.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from spamlogit import kernel
from spamlogit.base.arrays import Codes, Flags, Floats, Indices, Reals
from spamlogit.base.scratch import Spool
from spamlogit.solver.row_block import BlockStore, RowBlock

COLUMN_LIST_BYTES = 20_000_000  # the rest of a matrix's lists wait on disk
# Products in float32 take two thirds of the time, and serve a fit down to this tolerance.
SINGLE_PRECISION_TOL = 1e-4


def column_lists(lists: Iterable[Codes]) -> Spool[Codes]:
    spool: Spool[Codes] = Spool(COLUMN_LIST_BYTES)
    for columns in lists:
        spool.append(columns, columns.nbytes)
    return spool


@dataclass(frozen=True)
class Matrix:
    """diag(row_scale) · blocks · diag(column_scale), never multiplied out."""

    store: BlockStore
    columns: Spool[Codes]  # for each block, the stored columns that it has
    row_counts: Indices  # (blocks,)
    stored_columns: int
    precision: type = np.float64  # of the products, and of every (rows,) vector
    row_scale: Reals | None = None
    used: Indices | slice = field(default_factory=lambda: slice(None))  # of the stored columns
    column_scale: Floats | float = 1.0  # of the used ones
    jobs: int | None = 1

    @property
    def column_count(self) -> int:
        return self.stored_columns if isinstance(self.used, slice) else len(self.used)

    def times(self, vector: Floats) -> Reals:
        scaled: Reals = np.zeros(self.stored_columns, self.precision)
        scaled[self.used] = vector * self.column_scale
        arguments = (scaled.take(columns, mode="wrap") for columns in self.columns)
        product: Reals = np.empty(self.row_counts.sum(), self.precision)
        parts = self.store.map(RowBlock.times, arguments, self.jobs)
        for part, place in zip(parts, np.split(product, self._boundaries), strict=True):
            place[:] = part
        if self.row_scale is not None:
            product *= self.row_scale
        return product

    def transposed_times(self, vector: Reals | Flags, *, squared: bool = False) -> Floats:
        scaled: Reals = vector.astype(self.precision)
        if self.row_scale is not None:
            scaled *= self.row_scale**2 if squared else self.row_scale
        work = RowBlock.squared_transposed_times if squared else RowBlock.transposed_times
        total = np.zeros(self.stored_columns)
        parts = self.store.map(work, np.split(scaled, self._boundaries), self.jobs)
        for part, columns in zip(parts, self.columns, strict=True):
            _add_at(total, columns, part)
        return total[self.used] * (self.column_scale**2 if squared else self.column_scale)

    def select(self, rows: Flags) -> Self:
        by_block = np.split(rows, self._boundaries)
        store, still_used = self.store.derive(RowBlock.select, by_block, self.jobs)
        columns = column_lists(
            old[used] for used, old in zip(still_used, self.columns, strict=True)
        )
        return replace(
            self,
            store=store,
            columns=columns,
            row_counts=np.array(list(map(np.count_nonzero, by_block))),
            row_scale=None if self.row_scale is None else self.row_scale[rows],
        )

    @property
    def _boundaries(self) -> Indices:
        return self.row_counts.cumsum()[:-1]


def _add_at(total: Floats, places: Codes, values: Reals) -> None:
    if kernel.compiled and values.dtype == np.float32:
        kernel.compiled.add_at(total, places, values)
    else:
        np.add.at(total, places.astype(np.intp), values.astype(float))
