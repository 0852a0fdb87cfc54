"""Blocks in memory, and on disk once they outgrow a budget."""

import mmap
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from spamlogit.base.parallel import ordered_map
from spamlogit.base.scratch import ScratchFile
from spamlogit.solver.matrix import Matrix, column_lists
from spamlogit.solver.row_block import Argument, Result, RowBlock

FEATURE_BYTES, DERIVED_BYTES = 400_000_000, 50_000_000
BYTES_OF_A_ROW = 60  # that a fit holds besides, which leaves less for the blocks


class _OnDisk(NamedTuple):
    file: ScratchFile
    span: range  # of `starts` and then `columns`
    row_count: int
    width: int

    def read(self) -> RowBlock:
        """Mapped for one use, so that only the blocks at work count as the process's memory."""
        skip = self.span.start % mmap.ALLOCATIONGRANULARITY
        access: dict[str, int] = {"access": mmap.ACCESS_READ}
        if hasattr(mmap, "MAP_POPULATE"):  # on Linux, which then needs no fault for each page
            access = {"flags": mmap.MAP_SHARED | mmap.MAP_POPULATE, "prot": mmap.PROT_READ}
        length, offset = len(self.span) + skip, self.span.start - skip
        mapped = mmap.mmap(self.file.fileno(), length, offset=offset, **access)
        starts, columns = np.split(
            np.frombuffer(mapped, np.int32, offset=skip), [self.row_count + 1]
        )
        return RowBlock(starts, columns, self.width)


class LocalStore:
    def __init__(self, budget: int = 0) -> None:
        self._room = budget
        self._blocks: list[RowBlock | _OnDisk] = []
        self._file: ScratchFile | None = None

    @classmethod
    def for_rows(cls, count: int) -> "LocalStore":
        return cls(FEATURE_BYTES - BYTES_OF_A_ROW * count)

    def another(self) -> "LocalStore":
        return LocalStore(DERIVED_BYTES)

    def fill(
        self,
        make: Callable[[Argument], tuple[RowBlock, Result]],
        arguments: Iterable[Argument],
        jobs: int | None,
    ) -> Iterator[Result]:
        return self._keep(ordered_map(make, arguments, jobs))

    def map(
        self,
        work: Callable[[RowBlock, Argument], Result],
        arguments: Iterable[Argument],
        jobs: int | None,
    ) -> Iterator[Result]:
        def on_block(pair: tuple[RowBlock | _OnDisk, Argument]) -> Result:
            block, argument = pair
            return work(block.read() if isinstance(block, _OnDisk) else block, argument)

        return ordered_map(on_block, zip(self._blocks, arguments, strict=True), jobs)

    def derive(
        self,
        make: Callable[[RowBlock, Argument], tuple[RowBlock, Result]],
        arguments: Iterable[Argument],
        jobs: int | None,
    ) -> tuple["LocalStore", Iterator[Result]]:
        derived = self.another()
        return derived, derived._keep(self.map(make, arguments, jobs))

    def _keep(self, made: Iterable[tuple[RowBlock, Result]]) -> Iterator[Result]:
        for block, result in made:
            self._room -= block.starts.nbytes + block.columns.nbytes
            # A block with values is a copy of a matrix that is in memory anyway.
            stays = self._room >= 0 or block.values is not None
            self._blocks.append(block if stays else self._written(block))
            yield result

    def _written(self, block: RowBlock) -> _OnDisk:
        self._file = self._file or ScratchFile()
        first, last = self._file.append(block.starts.data), self._file.append(block.columns.data)
        return _OnDisk(self._file, range(first.start, last.stop), block.row_count, block.width)


def matrix_of(sparse: Any) -> Matrix:
    """From one of SciPy's CSR matrices, which is in memory already, as one block."""
    store = LocalStore()
    columns = column_lists(store.fill(RowBlock.of_sparse, [sparse], jobs=1))
    return Matrix(store, columns, np.array([sparse.shape[0]]), stored_columns=sparse.shape[1])
