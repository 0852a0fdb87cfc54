"""The ROC curve, and the thresholds worth knowing on it."""

from typing import Any, NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats
from spamlogit.base.errors import SpamlogitError
from spamlogit.stats.metrics import auc_with_interval

OPERATING_RATES = (0.001, 0.005, 0.01, 0.05)


class Curve(NamedTuple):
    thresholds: Floats  # descending, from infinity, which blocks nothing
    fpr: Floats
    tpr: Floats
    auc: float
    auc_interval: list[float]
    ham_count: int

    def point(self, index: int) -> dict[str, Any]:
        threshold = float(self.thresholds[index]) if index else None
        return {
            "threshold": threshold,
            "fpr": float(self.fpr[index]),
            "tpr": float(self.tpr[index]),
        }

    def operating_points(self) -> list[dict[str, Any]]:
        """For each rate, the highest threshold that catches as much spam as the rate allows."""
        best = [self.tpr[self.fpr <= rate].argmax() for rate in OPERATING_RATES]
        pairs = zip(best, OPERATING_RATES, strict=True)
        return [self.point(int(index)) | {"max_fpr": rate} for index, rate in pairs]

    def to_json(self) -> dict[str, Any]:
        return {
            "auc": self.auc,
            "intervals": {"auc": self.auc_interval},
            "points": [self.point(index) for index in range(len(self.fpr))],
            "operating_points": self.operating_points(),
        }


def roc_curve(is_spam: Flags, probabilities: Floats) -> Curve:
    auc, interval = auc_with_interval(is_spam, probabilities)
    if auc is None or interval is None:
        raise SpamlogitError("only one class: a ROC curve needs both spam and ham; add the other")
    levels, level_of = np.unique(-probabilities, return_inverse=True)
    caught = np.append(0, np.bincount(level_of, is_spam).cumsum())
    blocked = np.append(0, np.bincount(level_of, ~is_spam).cumsum())
    thresholds = np.append(np.inf, -levels)
    return Curve(
        thresholds, blocked / blocked[-1], caught / caught[-1], auc, interval, int(blocked[-1])
    )
