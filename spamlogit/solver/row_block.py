"""Some rows of a sparse matrix, on only the columns that they use. And where they are kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from spamlogit import kernel
from spamlogit.base.arrays import Codes, Flags, Reals

Integers = NDArray[np.integer[Any]]

KEYS_AT_A_TIME = 1 << 18  # NumPy indexes with a copy that is twice as large


class RowBlock(NamedTuple):
    starts: NDArray[np.int32]  # (rows + 1,) row i has the entries from starts[i] to starts[i + 1]
    columns: NDArray[np.int32]  # (entries,) from 0 to `width`
    width: int
    values: Reals | None = None  # (entries,) or None where all are 1

    @staticmethod
    def of(
        sizes: Integers, keys: Sequence[Integers], key_count: int, values: Reals | None = None
    ) -> "tuple[RowBlock, Codes]":
        """From each row's size, and its entries' keys in pieces. Also gives each column's key."""
        columns = np.concatenate(keys, dtype=np.uint32, casting="unsafe")
        renumber = kernel.renumber if kernel.compiled else _renumber
        used = renumber(columns, key_count=key_count)
        starts = np.append(0, sizes.cumsum()).astype(np.int32)
        return RowBlock(starts, columns.view(np.int32), len(used), values), used

    @staticmethod
    def of_sparse(matrix: Any) -> "tuple[RowBlock, Codes]":
        """From one of SciPy's CSR matrices."""
        return RowBlock.of(np.diff(matrix.indptr), [matrix.indices], matrix.shape[1], matrix.data)

    @property
    def row_count(self) -> int:
        return len(self.starts) - 1

    def times(self, vector: Reals) -> Reals:
        if self._suits_the_kernel(vector):
            return kernel.times(self.starts, self.columns, vector)
        return np.asarray(self._sparse(vector.dtype, transposed=False) @ vector)

    def transposed_times(self, vector: Reals) -> Reals:
        if self._suits_the_kernel(vector):
            return kernel.transposed_times(self.starts, self.columns, vector, width=self.width)
        return np.asarray(self._sparse(vector.dtype, transposed=True) @ vector)

    def squared_transposed_times(self, vector: Reals) -> Reals:
        squared = self if self.values is None else self._replace(values=self.values**2)
        return squared.transposed_times(vector)

    def select(self, rows: Flags) -> "tuple[RowBlock, Codes]":
        """Also gives the columns of this block that the new one uses."""
        sizes = np.diff(self.starts)
        is_taken = rows.repeat(sizes)  # (entries,)
        values = None if self.values is None else self.values[is_taken]
        return RowBlock.of(sizes[rows], [self.columns[is_taken]], self.width, values)

    def _suits_the_kernel(self, vector: Reals) -> bool:
        return bool(kernel.compiled) and self.values is None and vector.dtype == np.float32

    def _sparse(self, precision: np.dtype[Any], *, transposed: bool) -> Any:
        from scipy.sparse import csc_array, csr_array  # slow to import

        shape = self.row_count, self.width
        matrix = csc_array(shape[::-1]) if transposed else csr_array(shape)
        count, values = len(self.columns), self.values
        # Set directly: the constructors would copy a short view of the ones.
        matrix.data = _ones(count.bit_length(), precision)[:count] if values is None else values
        matrix.indices, matrix.indptr = self.columns, self.starts
        return matrix


def _renumber(keys: Codes, *, key_count: int) -> Codes:
    """Returns the distinct keys in order, and replaces each in `keys` by its place among them."""
    pieces = np.array_split(keys, len(keys) // KEYS_AT_A_TIME + 1)
    is_used = np.zeros(key_count, bool)
    for piece in pieces:
        is_used[piece.astype(np.intp)] = True
    used = is_used.nonzero()[0]
    place_of = np.empty(key_count, np.uint32)
    place_of[used] = np.arange(len(used))
    for piece in pieces:
        piece[:] = place_of.take(piece, mode="wrap")
    return used.astype(np.uint32)


@cache
def _ones(bits: int, precision: np.dtype[Any]) -> Reals:
    return np.ones(1 << bits, precision)


Argument = TypeVar("Argument")
Result = TypeVar("Result")


class BlockStore(Protocol):
    """Where a matrix keeps its blocks. `training/stores/` has the places.

    Work goes to the blocks. It must be a module's own function, so that it can be sent.
    """

    def another(self) -> "BlockStore":
        """Returns an empty store in the same place."""

    def fill(
        self,
        make: Callable[[Argument], tuple[RowBlock, Result]],
        arguments: Iterable[Argument],
        jobs: int | None,
    ) -> Iterator[Result]:
        """Keeps each block that is made, and yields what came with it."""

    def map(
        self,
        work: Callable[[RowBlock, Argument], Result],
        arguments: Iterable[Argument],
        jobs: int | None,
    ) -> Iterator[Result]:
        """With an argument for each block, in order."""

    def derive(
        self,
        make: Callable[[RowBlock, Argument], tuple[RowBlock, Result]],
        arguments: Iterable[Argument],
        jobs: int | None,
    ) -> "tuple[BlockStore, Iterator[Result]]":
        """A new store, which is filled from this one's blocks as the results are taken."""
