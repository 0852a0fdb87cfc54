"""What the solver needs of the data: a few products, wherever its blocks of rows are kept."""

from typing import Protocol

from spamlogit.base.arrays import Flags, Floats, Reals


class Blocks(Protocol):
    @property
    def column_count(self) -> int: ...

    def times(self, vector: Floats) -> Reals:
        """X·v, from (columns,) to (rows,)."""

    def transposed_times(self, vector: Reals | Flags, *, squared: bool = False) -> Floats:
        """Xᵀ·v, from (rows,) to (columns,). `squared` squares each entry of X first."""

    def select(self, rows: Flags) -> "Blocks":
        """A copy of those rows."""
