"""Figures from labels and probabilities. A figure that is undefined is None.

The tests hold these to scikit-learn's, whose import alone takes longer than training does.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from spamlogit.arrays import Flags, Floats
from spamlogit.intervals import mcc_interval, mean_interval, wilson
from spamlogit.verdicts import is_blocked

Report = dict[str, Any]  # the JSON of `evaluate`


class Predictions(NamedTuple):
    is_spam: Flags
    probabilities: Floats
    threshold: float

    @property
    def blocked(self) -> Flags:
        return is_blocked(self.probabilities, self.threshold)


def report(predictions: Predictions) -> Report:
    return _figures(*predictions, predictions.blocked)


def pooled_report(folds: list[Predictions]) -> Report:
    """Each fold's verdicts come from its own threshold; the report gives their median."""
    pooled = _figures(
        np.concatenate([fold.is_spam for fold in folds]),
        np.concatenate([fold.probabilities for fold in folds]),
        float(np.median([fold.threshold for fold in folds])),
        np.concatenate([fold.blocked for fold in folds]),
    )
    return pooled | {"folds": [report(fold) for fold in folds]}


def _figures(is_spam: Flags, probabilities: Floats, threshold: float, blocked: Flags) -> Report:
    tn, fp, fn, tp = np.bincount(2 * is_spam + blocked, minlength=4).tolist()
    shares = {
        "accuracy": (tp + tn, len(is_spam)),
        "precision": (tp, tp + fp),
        "recall": (tp, tp + fn),
        "fpr": (fp, fp + tn),
    }
    figures = {name: part / whole if whole else None for name, (part, whole) in shares.items()}
    intervals = {name: wilson(figures[name], whole) for name, (_, whole) in shares.items()}

    # F1 = 2J / (1 + J), and J = tp / (tp + fp + fn) is a plain share.
    involved = tp + fp + fn
    figures["f1"] = 2 * tp / (tp + involved) if involved else None
    jaccard = wilson(tp / involved if involved else None, involved)
    intervals["f1"] = jaccard and [2 * end / (1 + end) for end in jaccard]

    spread = math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    figures["mcc"] = (tp * tn - fp * fn) / spread if spread else None
    intervals["mcc"] = mcc_interval(figures["mcc"], tn, fp, fn, tp)
    figures["auc"], intervals["auc"] = auc_with_interval(is_spam, probabilities)

    losses = log_losses(is_spam, probabilities)
    figures["log_loss"], intervals["log_loss"] = float(losses.mean()), mean_interval(losses)
    return {
        "messages": len(is_spam),
        "threshold": threshold,
        "confusion": {"tn": tn, "fp": fp, "fn": fn, "tp": tp},
        **figures,
        "intervals": intervals,
        "folds": [],
        "errors": [],
        "gates": [],
        "against": None,
    }


def log_losses(is_spam: Flags, probabilities: Floats) -> Floats:
    of_truth = np.where(is_spam, probabilities, 1 - probabilities)
    return np.asarray(-np.log(of_truth.clip(np.finfo(float).eps)))


def auc_with_interval(is_spam: Flags, scores: Floats) -> tuple[float | None, list[float] | None]:
    spam, ham = np.sort(scores[is_spam]), np.sort(scores[~is_spam])
    if not (len(spam) and len(ham)):
        return None, None
    beaten_ham, beaten_spam = _share_below(ham, spam), _share_below(spam, ham)
    auc = float(beaten_ham.mean())
    # DeLong's variance, as the size of a sample whose share would vary as much.
    variance = float(beaten_ham.var() / len(spam) + beaten_spam.var() / len(ham))
    size = auc * (1 - auc) / variance if variance > 0 else min(len(spam), len(ham))
    return auc, wilson(auc, size)


def _share_below(ascending: Floats, scores: Floats) -> Floats:
    """Ties count half."""
    ranks = ascending.searchsorted(scores, "left") + ascending.searchsorted(scores, "right")
    return ranks / (2 * len(ascending))
