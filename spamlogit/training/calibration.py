"""Probabilities and a threshold, from the scores of messages that a fit never saw."""

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Reals
from spamlogit.solver.descent import minimise
from spamlogit.solver.newton import newton_rule
from spamlogit.solver.objective import Objective, dot

LOWEST_THRESHOLD = 1e-6  # the least that six decimals can show


class _OneColumn:
    """The solver's `Products` for a single feature."""

    column_count = 1

    def __init__(self, values: Floats) -> None:
        self._values = values  # (rows,)

    def times(self, vector: Floats) -> Reals:
        return np.asarray(self._values * vector[0])

    def transposed_times(self, vector: Reals | Flags, *, squared: bool = False) -> Floats:
        return np.array([dot(self._values**2 if squared else self._values, vector.astype(float))])

    def select(self, rows: Flags) -> "_OneColumn":
        return _OneColumn(self._values[rows])


def fit_platt(margins: Floats, is_spam: Flags) -> tuple[float, float] | None:
    """The slope and intercept that turn margins into log-odds, or None if they would invert."""
    spam, ham = is_spam.sum(), (~is_spam).sum()
    if not (spam and ham and (spread := margins.std()) > 0):
        return None
    # Platt's softened targets keep the slope finite where the classes do not overlap.
    targets = np.where(is_spam, (spam + 1) / (spam + 2), 1 / (ham + 2))
    matrix = _OneColumn(margins / spread)
    objective = Objective(matrix, targets, np.full(len(margins), 1e6))  # all but unpenalised
    step_rule = newton_rule(objective, forcing=1e-3, thins=False)
    slope, intercept = minimise(objective, step_rule, tol=1e-7, max_iter=100).coefficients
    return (float(slope / spread), float(intercept)) if slope > 0 else None


def threshold_for(ham_probabilities: Floats, target_fpr: float) -> float:
    """The lowest threshold that blocks at most that share of this ham."""
    allowed = int(target_fpr * len(ham_probabilities) * (1 + 1e-12))
    highest_passed = np.sort(ham_probabilities)[::-1][min(allowed, len(ham_probabilities) - 1)]
    return max(float(np.nextafter(highest_passed, 1)), LOWEST_THRESHOLD)
