"""What each threshold would catch and block: the ROC curve, and precision against recall."""

from typing import Any, NamedTuple

import numpy as np

from spamlogit.base.arrays import Floats
from spamlogit.base.errors import SpamlogitError
from spamlogit.stats.auc import auc_with_interval
from spamlogit.stats.metrics import Predictions

OPERATING_RATES = (0.001, 0.005, 0.01, 0.05)


class Counts(NamedTuple):
    """Each array is (thresholds,)."""

    thresholds: Floats  # descending, from infinity, which blocks nothing
    caught: Floats  # spam
    blocked: Floats  # ham

    @classmethod
    def of(cls, predictions: Predictions) -> "Counts":
        is_spam = predictions.is_spam
        levels, level_of = np.unique(-predictions.probabilities, return_inverse=True)
        caught, blocked = (np.bincount(level_of, of).cumsum() for of in (is_spam, ~is_spam))
        return cls(np.append(np.inf, -levels), np.append(0.0, caught), np.append(0.0, blocked))

    @property
    def tpr(self) -> Floats:
        return np.asarray(self.caught / max(self.caught[-1], 1))

    @property
    def fpr(self) -> Floats:
        return np.asarray(self.blocked / max(self.blocked[-1], 1))

    @property
    def precision(self) -> Floats:
        """It is 1 where nothing is blocked."""
        return np.append(1.0, self.caught[1:] / (self.caught + self.blocked)[1:])


class Curve(NamedTuple):
    thresholds: Floats
    fpr: Floats
    tpr: Floats
    precision: Floats
    auc: float
    auc_interval: list[float]
    ham_count: int

    @property
    def average_precision(self) -> float:
        return float((np.diff(self.tpr) * self.precision[1:]).sum())

    @property
    def spam_share(self) -> float:
        return float(self.precision[-1])

    def point(self, index: int) -> dict[str, Any]:
        return {
            "threshold": float(self.thresholds[index]) if index else None,
            "fpr": float(self.fpr[index]),
            "tpr": float(self.tpr[index]),
            "precision": float(self.precision[index]) if index else None,
        }

    def operating_points(self) -> list[dict[str, Any]]:
        """For each rate, the highest threshold that catches as much spam as the rate allows."""
        best = [self.tpr[self.fpr <= rate].argmax() for rate in OPERATING_RATES]
        pairs = zip(best, OPERATING_RATES, strict=True)
        return [self.point(int(index)) | {"max_fpr": rate} for index, rate in pairs]

    def to_json(self) -> dict[str, Any]:
        return {
            "auc": self.auc,
            "average_precision": self.average_precision,
            "intervals": {"auc": self.auc_interval},
            "points": [self.point(index) for index in range(len(self.fpr))],
            "operating_points": self.operating_points(),
        }


def roc_curve(predictions: Predictions) -> Curve:
    is_spam, probabilities, *_ = predictions
    auc, interval = auc_with_interval(is_spam, probabilities, predictions.groups)
    if auc is None or interval is None:
        raise SpamlogitError("only one class: a ROC curve needs both spam and ham; add the other")
    counts = Counts.of(predictions)
    rates = counts.fpr, counts.tpr, counts.precision
    return Curve(counts.thresholds, *rates, auc, interval, int(counts.blocked[-1]))
