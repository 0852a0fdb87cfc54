"""Figures from labels and probabilities. A figure that is undefined is None.

The tests hold these to scikit-learn's, whose import alone takes longer than training does.
"""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Indices
from spamlogit.stats.intervals import mcc_interval, mean_interval, wilson
from spamlogit.stats.probabilities import is_blocked


class Predictions(NamedTuple):
    is_spam: Flags
    probabilities: Floats
    threshold: float

    @property
    def blocked(self) -> Flags:
        return is_blocked(self.probabilities, self.threshold)


@dataclass(frozen=True)
class Confusion:
    """Spam is the positive class."""

    tn: int
    fp: int
    fn: int
    tp: int


@dataclass(frozen=True, kw_only=True)
class Figures:
    messages: int
    threshold: float
    confusion: Confusion
    accuracy: float | None
    precision: float | None
    recall: float | None
    fpr: float | None
    f1: float | None
    mcc: float | None
    auc: float | None
    log_loss: float | None
    intervals: dict[str, list[float] | None]  # 95%, by figure
    folds: "list[Figures]"

    def to_json(self) -> dict[str, Any]:
        """A fold or a model's validation has the keys of a whole report, some of them empty."""
        return {known.name: getattr(self, known.name) for known in fields(Figures)} | {
            "confusion": asdict(self.confusion),
            "folds": [fold.to_json() for fold in self.folds],
            "errors": [],
            "gates": [],
            "against": None,
        }


def figures_of(predictions: Predictions) -> Figures:
    return _figures(*predictions, predictions.blocked)


def pooled_figures(folds: list[Predictions]) -> Figures:
    return replace(_figures(*_pooled(folds)), folds=list(map(figures_of, folds)))


def figures_among(folds: list[Predictions], subsets: Iterable[Indices]) -> list[Figures]:
    """For each list of places in the folds, laid end to end."""
    is_spam, probabilities, threshold, blocked = _pooled(folds)
    return [_figures(is_spam[at], probabilities[at], threshold, blocked[at]) for at in subsets]


def _pooled(folds: list[Predictions]) -> tuple[Flags, Floats, float, Flags]:
    """Each fold's verdicts come from its own threshold; the result gives their median."""
    return (
        np.concatenate([fold.is_spam for fold in folds]),
        np.concatenate([fold.probabilities for fold in folds]),
        float(np.median([fold.threshold for fold in folds])),
        np.concatenate([fold.blocked for fold in folds]),
    )


def _figures(is_spam: Flags, probabilities: Floats, threshold: float, blocked: Flags) -> Figures:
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
    return Figures(
        messages=len(is_spam),
        threshold=threshold,
        confusion=Confusion(tn, fp, fn, tp),
        intervals=intervals,
        folds=[],
        **figures,
    )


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
