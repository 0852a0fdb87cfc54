"""Figures from labels and probabilities. A figure that is undefined is None.

The tests hold these to scikit-learn's, whose import alone takes longer than training does.
"""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from spamlogit.base.arrays import Fingerprints, Flags, Floats, Indices
from spamlogit.stats.auc import auc_with_interval
from spamlogit.stats.intervals import effective_size, mcc_interval, mean_interval, wilson
from spamlogit.stats.probabilities import is_blocked


class Predictions(NamedTuple):
    is_spam: Flags
    probabilities: Floats
    threshold: float
    campaigns: Fingerprints | None = None  # a number that near copies share

    def pick(self, places: Flags | Indices) -> "Predictions":
        campaigns = None if self.campaigns is None else self.campaigns[places]
        return Predictions(
            self.is_spam[places], self.probabilities[places], self.threshold, campaigns
        )

    @property
    def groups(self) -> Indices:
        """The campaigns, numbered from 0."""
        if self.campaigns is None:
            return np.arange(len(self.is_spam))
        return np.unique(self.campaigns, return_inverse=True)[1]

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
    distinct: int  # near copies count as one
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
            "over_folds": self._over_folds(),
            "errors": [],
            "gates": [],
            "against": None,
        }

    def _over_folds(self) -> dict[str, dict[str, float] | None] | None:
        """Returns each figure's mean and standard deviation, where every fold has that figure."""

        def summary(name: str) -> dict[str, float] | None:
            if None in (values := [getattr(fold, name) for fold in self.folds]):
                return None
            return {"mean": float(np.mean(values)), "sd": float(np.std(values, ddof=1))}

        return {name: summary(name) for name in self.intervals} if len(self.folds) > 1 else None


def figures_of(predictions: Predictions) -> Figures:
    return _figures(predictions, predictions.blocked)


def pooled_figures(folds: list[Predictions]) -> Figures:
    return replace(_figures(*pooled(folds)), folds=list(map(figures_of, folds)))


def figures_among(folds: list[Predictions], subsets: Iterable[Indices]) -> list[Figures]:
    """For each list of places in the folds, laid end to end."""
    predictions, blocked = pooled(folds)
    return [_figures(predictions.pick(at), blocked[at]) for at in subsets]


def pooled(folds: list[Predictions]) -> tuple[Predictions, Flags]:
    """Also each fold's verdicts, by its own threshold. The result has the median threshold."""
    campaigns = [fold.campaigns for fold in folds if fold.campaigns is not None]
    predictions = Predictions(
        np.concatenate([fold.is_spam for fold in folds]),
        np.concatenate([fold.probabilities for fold in folds]),
        float(np.median([fold.threshold for fold in folds])),
        np.concatenate(campaigns) if campaigns else None,
    )
    return predictions, np.concatenate([fold.blocked for fold in folds])


def _figures(predictions: Predictions, blocked: Flags) -> Figures:
    is_spam, probabilities, threshold, _ = predictions
    groups = predictions.groups
    tn, fp, fn, tp = np.bincount(2 * is_spam + blocked, minlength=4).tolist()

    def share_of(part: int, *, among: Flags) -> tuple[float | None, list[float] | None]:
        share = part / int(among.sum()) if among.any() else None
        return share, wilson(share, effective_size(groups[among]))

    shares = {
        "accuracy": share_of(tp + tn, among=np.ones(len(is_spam), bool)),
        "precision": share_of(tp, among=blocked),
        "recall": share_of(tp, among=is_spam),
        "fpr": share_of(fp, among=~is_spam),
    }
    figures = {name: share for name, (share, _) in shares.items()}
    intervals = {name: interval for name, (_, interval) in shares.items()}

    # F1 = 2J / (1 + J), and J = tp / (tp + fp + fn) is a plain share.
    _, jaccard = share_of(tp, among=is_spam | blocked)
    figures["f1"] = 2 * tp / (2 * tp + fp + fn) if jaccard else None
    intervals["f1"] = jaccard and [2 * end / (1 + end) for end in jaccard]

    spread = math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    figures["mcc"] = (tp * tn - fp * fn) / spread if spread else None
    worth = min(effective_size(groups[of]) / max(of.sum(), 1) for of in (~is_spam, is_spam))
    intervals["mcc"] = mcc_interval(figures["mcc"], *(worth * n for n in (tn, fp, fn, tp)))
    figures["auc"], intervals["auc"] = auc_with_interval(is_spam, probabilities, groups)

    losses = log_losses(is_spam, probabilities)
    figures["log_loss"], intervals["log_loss"] = float(losses.mean()), mean_interval(losses, groups)
    return Figures(
        messages=len(is_spam),
        distinct=int(groups.max(initial=-1)) + 1,
        threshold=threshold,
        confusion=Confusion(tn, fp, fn, tp),
        intervals=intervals,
        folds=[],
        **figures,
    )


def log_losses(is_spam: Flags, probabilities: Floats) -> Floats:
    of_truth = np.where(is_spam, probabilities, 1 - probabilities)
    return np.asarray(-np.log(of_truth.clip(np.finfo(float).eps)))
