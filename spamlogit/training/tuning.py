"""Chooses C, the calibration and the threshold from held-out scores, and validates the choice."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Indices
from spamlogit.model.scorer import Scores
from spamlogit.stats.metrics import Figures, Predictions, log_losses, pooled_figures
from spamlogit.stats.probabilities import sigmoid
from spamlogit.training.calibration import fit_platt, threshold_for
from spamlogit.training.options import Settings

# Mistakes as a share of the smaller class. Fewer mean clean labels, which a lower C cannot help.
FEW_MISTAKES = 0.05


class Tuning(NamedTuple):
    C: float
    platt: tuple[float, float] | None = None
    threshold: float = 0.5


@dataclass(frozen=True)
class Tuner:
    scores_at: Callable[[float], Scores]  # of the held-out messages, for a C
    is_spam: Flags
    part_of: Indices
    settings: Settings
    calibrates: bool

    def tune(self, leave_out: int = -1) -> Tuning:
        rows = self.part_of != leave_out
        first, *lower = self.settings.C
        best = self._calibrated(first, rows)
        for C in lower if self.calibrates else ():
            if self._makes_few_mistakes(best, rows):
                break
            trial = self._calibrated(C, rows)
            if self._loss(trial, rows) >= self._loss(best, rows):
                break
            best = trial
        if (rate := self.settings.target_fpr) is None:
            return best
        ham = self._probabilities(best)[rows & ~self.is_spam]
        return best._replace(threshold=threshold_for(ham, rate))

    def validate(self) -> Figures:
        """Each part is judged under the tuning that the other parts give."""
        parts = []
        for part in np.bincount(self.part_of).nonzero()[0].tolist():
            tuning, rows = self.tune(leave_out=part), self.part_of == part
            probabilities = self._probabilities(tuning)[rows]
            parts.append(Predictions(self.is_spam[rows], probabilities, tuning.threshold))
        return pooled_figures(parts)

    def _calibrated(self, C: float, rows: Flags) -> Tuning:
        if not self.calibrates:
            return Tuning(C)
        margins, ceilings = self.scores_at(C)
        scored = rows & (ceilings > -np.inf)  # a blank message's margin is never used
        return Tuning(C, fit_platt(margins[scored], self.is_spam[scored]))

    def _probabilities(self, tuning: Tuning) -> Floats:
        margins, ceilings = self.scores_at(tuning.C)
        slope, intercept = tuning.platt or (1, 0)
        return sigmoid(Scores(slope * margins + intercept, ceilings).log_odds)

    def _loss(self, tuning: Tuning, rows: Flags) -> float:
        return float(log_losses(self.is_spam, self._probabilities(tuning))[rows].mean())

    def _makes_few_mistakes(self, tuning: Tuning, rows: Flags) -> bool:
        is_spam, blocked = self.is_spam[rows], self._probabilities(tuning)[rows] >= 0.5
        return bool(
            (is_spam != blocked).sum() < FEW_MISTAKES * min(is_spam.sum(), (~is_spam).sum())
        )
