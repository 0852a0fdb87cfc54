"""Logistic regression on a few columns that are all in memory."""

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Reals
from spamlogit.solver.descent import minimise
from spamlogit.solver.newton import newton_rule
from spamlogit.solver.objective import Objective


class _Columns:
    """The solver's `Products`."""

    def __init__(self, values: Floats) -> None:
        self._values, self.column_count = values, values.shape[1]  # (rows, columns)

    def times(self, vector: Floats) -> Reals:
        return np.asarray(np.einsum("ij,j", self._values, vector))

    def transposed_times(self, vector: Reals | Flags, *, squared: bool = False) -> Floats:
        values = self._values**2 if squared else self._values
        return np.asarray(np.einsum("ij,i", values, vector.astype(float)))

    def select(self, rows: Flags) -> "_Columns":
        return _Columns(self._values[rows])


def fit_dense(values: Floats, targets: Floats | Flags, *, costs: Floats) -> Floats:
    """Returns a coefficient for each column, and then the bias."""
    objective = Objective(_Columns(values), targets, costs)
    step_rule = newton_rule(objective, forcing=1e-3, thins=False)
    return minimise(objective, step_rule, tol=1e-7, max_iter=100).coefficients
