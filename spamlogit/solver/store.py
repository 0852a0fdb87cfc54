"""Where a matrix keeps its blocks. `training/stores/` has the places."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from spamlogit.solver.row_block import RowBlock

Argument = TypeVar("Argument")
Result = TypeVar("Result")


class BlockStore(Protocol):
    """Work goes to the blocks. It must be a module's own function, so that it can be sent."""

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
