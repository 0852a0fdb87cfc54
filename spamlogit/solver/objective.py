"""The objective that both solvers minimise.

With β = (w; b), margins z = Xw + b, p = 1 / (1 + exp(−z)), targets y in [0, 1] (spam is 1) and a
cost c for each row (C times the row's weight; 0 leaves the row out):

    f(β) = Σ c · [ln(1 + exp(z)) − y·z] + ½‖w‖²
    ∇f   = [X 1]ᵀ c·(p − y) + (w; 0)
    H·v  = [X 1]ᵀ c·p·(1 − p)·([X 1] v) + (v_w; 0)
"""

from dataclasses import dataclass

import numpy as np

from spamlogit.base.arrays import Floats
from spamlogit.solver.blocks import Blocks


def dot(a: Floats, b: Floats) -> float:
    """Not BLAS's, whose rounding changes with its number of threads."""
    return float(np.einsum("i,i", a, b))


def expit(margins: Floats) -> Floats:
    """Not SciPy's, whose import starts a second BLAS. Past the clip, exp would overflow."""
    return np.asarray((margins > -700) / (1 + np.exp(-margins.clip(min=-700))))


@dataclass(frozen=True)
class Objective:
    matrix: Blocks  # (rows, columns)
    targets: Floats  # (rows,)
    costs: Floats  # (rows,)

    @property
    def size(self) -> int:
        return self.matrix.column_count + 1

    def sample(self, step: int) -> "Objective":
        """A cheaper likeness, from every so many blocks of rows."""
        matrix, rows = self.matrix.sample(step)
        return Objective(matrix, self.targets[rows], self.costs[rows] * step)

    def margins(self, beta: Floats) -> Floats:
        return np.asarray(self.matrix.times(beta[:-1]) + beta[-1])

    def value(self, beta: Floats, margins: Floats) -> float:
        # In this form nothing overflows, and a confident row's small loss is not rounded away.
        losses = np.log1p(np.exp(-np.abs(margins))) + ((margins > 0) - self.targets) * margins
        return dot(self.costs, losses) + dot(beta[:-1], beta[:-1]) / 2

    def gradient(self, beta: Floats, margins: Floats) -> Floats:
        return self._back_project(self.costs * (expit(margins) - self.targets), beta)

    def curvature(self, margins: Floats) -> Floats:
        return np.asarray(self.costs * expit(margins) * expit(-margins))

    def hessian_times(self, vector: Floats, curvature: Floats) -> Floats:
        return self._back_project(curvature * self.margins(vector), vector)

    def _back_project(self, by_row: Floats, penalised: Floats) -> Floats:
        return np.append(self.matrix.transposed_times(by_row) + penalised[:-1], by_row.sum())
