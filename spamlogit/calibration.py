"""Probabilities, a threshold and a report, from the scores of messages that a fit never saw."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from spamlogit.arrays import Flags, Floats, Indices
from spamlogit.features.scorer import Scores, sigmoid
from spamlogit.metrics import Predictions, Report, pooled_report
from spamlogit.solver.descent import minimise
from spamlogit.solver.matrix import Matrix
from spamlogit.solver.newton import newton_rule
from spamlogit.solver.objective import Objective

LOWEST_THRESHOLD = 1e-6  # the least that six decimals can show


class Calibration(NamedTuple):
    platt: tuple[float, float] | None = None
    threshold: float = 0.5


@dataclass(frozen=True)
class HeldOut:
    scores: Scores
    is_spam: Flags
    part_of: Indices
    parts_are_folds: bool  # or else the parts of one hold-out

    def calibrate(
        self, wants_platt: bool, target_fpr: float | None, leave_out: int = -1
    ) -> Calibration:
        rows = self.part_of != leave_out
        scored = rows & (self.scores.ceilings > -np.inf)  # a blank message's margin is not used
        platt = (
            fit_platt(self.scores.margins[scored], self.is_spam[scored]) if wants_platt else None
        )
        if target_fpr is None:
            return Calibration(platt)
        ham = self._probabilities(platt)[rows & ~self.is_spam]
        return Calibration(platt, threshold_for(ham, target_fpr))

    def validate(self, wants_platt: bool, target_fpr: float | None) -> Report:
        """Each part is judged under the calibration and threshold that the others give."""
        parts = []
        for part in np.bincount(self.part_of).nonzero()[0].tolist():
            platt, threshold = self.calibrate(wants_platt, target_fpr, leave_out=part)
            rows = self.part_of == part
            parts.append(
                Predictions(self.is_spam[rows], self._probabilities(platt)[rows], threshold)
            )
        report = pooled_report(parts)
        return report if self.parts_are_folds else report | {"folds": []}

    def _probabilities(self, platt: tuple[float, float] | None) -> Floats:
        slope, intercept = platt or (1, 0)
        return sigmoid(
            Scores(slope * self.scores.margins + intercept, self.scores.ceilings).log_odds
        )


def fit_platt(margins: Floats, is_spam: Flags) -> tuple[float, float] | None:
    """The slope and intercept that turn margins into log-odds, or None if they would invert."""
    spam, ham = is_spam.sum(), (~is_spam).sum()
    if not (spam and ham and (spread := margins.std()) > 0):
        return None
    # Platt's softened targets keep the slope finite where the classes do not overlap.
    targets = np.where(is_spam, (spam + 1) / (spam + 2), 1 / (ham + 2))
    matrix = Matrix([csr_array(margins[:, None] / spread)])
    objective = Objective(matrix, targets, np.full(len(margins), 1e6))  # all but unpenalised
    slope, intercept = minimise(objective, newton_rule(objective, 1e-3), 1e-7, 100).coefficients
    return (float(slope / spread), float(intercept)) if slope > 0 else None


def threshold_for(ham_probabilities: Floats, target_fpr: float) -> float:
    """The lowest threshold that blocks at most that share of this ham."""
    allowed = int(target_fpr * len(ham_probabilities) * (1 + 1e-12))
    highest_passed = np.sort(ham_probabilities)[::-1][min(allowed, len(ham_probabilities) - 1)]
    return max(float(np.nextafter(highest_passed, 1)), LOWEST_THRESHOLD)
