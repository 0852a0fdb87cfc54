"""What the solver needs of the data: two products, wherever its blocks of rows are kept."""

from typing import Protocol

from spamlogit.base.arrays import Floats, Indices


class Blocks(Protocol):
    @property
    def column_count(self) -> int: ...

    @property
    def block_count(self) -> int: ...

    def times(self, vector: Floats) -> Floats:
        """X·v, from (columns,) to (rows,)."""

    def transposed_times(self, vector: Floats) -> Floats:
        """Xᵀ·v, from (rows,) to (columns,)."""

    def sample(self, step: int) -> "tuple[Blocks, Indices]":
        """Every so many blocks, without a copy, and the numbers of their rows."""
