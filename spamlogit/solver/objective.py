"""The objective that both solvers minimise.

With β = (w; b), margins z = Xw + b, p = 1 / (1 + exp(−z)), targets y in [0, 1] (spam is 1) and a
cost c for each row (C times the row's weight; 0 leaves the row out):

    f(β) = Σ c · [ln(1 + exp(z)) − y·z] + ½‖w‖²
    ∇f   = [X 1]ᵀ c·(p − y) + (w; 0)
    H·v  = [X 1]ᵀ c·p·(1 − p)·([X 1] v) + (v_w; 0)

With offsets o, the margins are z = Xw + o instead, and b stays 0.

Vectors over the rows have the precision of the costs; sums and coefficients have double.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Reals

ROWS_AT_A_TIME = 1 << 16  # so that a formula's temporaries stay in the processor's cache


class Products(Protocol):
    """What the solver needs of the data, wherever its rows are kept."""

    @property
    def column_count(self) -> int: ...

    def times(self, vector: Floats) -> Reals:
        """X·v, from (columns,) to (rows,)."""

    def transposed_times(self, vector: Reals | Flags, *, squared: bool = False) -> Floats:
        """Xᵀ·v, from (rows,) to (columns,). `squared` squares each entry of X first."""

    def select(self, rows: Flags) -> "Products":
        """A copy of those rows."""


def dot(a: Reals, b: Reals) -> float:
    """Not BLAS's, whose rounding changes with its number of threads."""
    return float(np.einsum("i,i", a, b, dtype=float))


def expit(margins: Reals) -> Reals:
    """Not SciPy's, whose import starts a second BLAS."""
    odds = np.exp(-np.abs(margins))
    return np.asarray(np.maximum(odds, margins > 0) / (1 + odds))


def _spread(margins: Reals) -> Reals:
    """p·(1 − p)."""
    odds = np.exp(-np.abs(margins))
    return np.asarray(odds / (1 + odds) ** 2)


def _margins(matrix: Products, beta: Floats) -> Reals:
    margins = matrix.times(beta[:-1])
    margins += float(beta[-1])
    return margins


def _back_project(matrix: Products, by_row: Reals, penalised: Floats, *, has_bias: bool) -> Floats:
    of_bias = by_row.sum(dtype=float) if has_bias else 0.0
    return np.append(matrix.transposed_times(by_row) + penalised[:-1], of_bias)


@dataclass(frozen=True)
class Hessian:
    matrix: Products
    curvature: Reals  # (rows,) c·p·(1 − p)
    has_bias: bool = True

    def times(self, vector: Floats) -> Floats:
        by_row = _margins(self.matrix, vector)
        by_row *= self.curvature
        return _back_project(self.matrix, by_row, vector, has_bias=self.has_bias)

    def diagonal(self) -> Floats:
        of_weights = self.matrix.transposed_times(self.curvature, squared=True) + 1
        return np.append(of_weights, self.curvature.sum(dtype=float))


@dataclass(frozen=True)
class Objective:
    matrix: Products  # (rows, columns)
    targets: Reals | Flags  # (rows,)
    costs: Reals  # (rows,)
    offsets: Reals | None = None  # (rows,) fixed margins, which take the place of the bias

    @property
    def size(self) -> int:
        return self.matrix.column_count + 1

    def sample(self, step: int) -> "Objective":
        """A cheaper likeness, from one in so many rows, at random."""
        rows = np.random.default_rng(0).integers(step, size=len(self.costs), dtype=np.uint8) == 0
        rows &= self.costs > 0
        offsets = None if self.offsets is None else self.offsets[rows]
        costs = self.costs[rows] * step
        return Objective(self.matrix.select(rows), self.targets[rows], costs, offsets)

    def margins_at_zero(self) -> Reals:
        return np.zeros_like(self.costs) if self.offsets is None else self.offsets

    def margins(self, beta: Floats) -> Reals:
        margins = self.margins_along(beta)
        return margins if self.offsets is None else margins + self.offsets

    def margins_along(self, step: Floats) -> Reals:
        """Returns what that step adds to the margins."""
        return _margins(self.matrix, step)

    def value(self, beta: Floats, margins: Reals) -> float:
        total = dot(beta[:-1], beta[:-1]) / 2
        for rows in self._stretches():
            z = margins[rows]
            # In this form nothing overflows, and a confident row's small loss is not rounded away.
            losses = np.log1p(np.exp(-np.abs(z))) + (np.maximum(z, 0) - self.targets[rows] * z)
            total += dot(self.costs[rows], losses)
        return total

    def gradient(self, beta: Floats, margins: Reals) -> Floats:
        by_row = np.empty_like(margins)
        for rows in self._stretches():
            by_row[rows] = self.costs[rows] * (expit(margins[rows]) - self.targets[rows])
        return _back_project(self.matrix, by_row, beta, has_bias=self.offsets is None)

    def hessian(self, margins: Reals) -> Hessian:
        curvature = np.empty_like(margins)
        for rows in self._stretches():
            curvature[rows] = self.costs[rows] * _spread(margins[rows])
        return Hessian(self.matrix, curvature, has_bias=self.offsets is None)

    def slope_and_bend(
        self, beta: Floats, margins: Reals, step: Floats, step_margins: Reals
    ) -> tuple[float, float]:
        """The first two derivatives along a step. They need no product with the matrix."""
        slope, bend = dot(beta[:-1], step[:-1]), dot(step[:-1], step[:-1])
        for rows in self._stretches():
            z, pull = margins[rows], self.costs[rows] * step_margins[rows]
            slope += dot(pull, expit(z) - self.targets[rows])
            bend += dot(pull, _spread(z) * step_margins[rows])
        return slope, bend

    def _stretches(self) -> Iterator[slice]:
        return (slice(at, at + ROWS_AT_A_TIME) for at in range(0, len(self.costs), ROWS_AT_A_TIME))
