"""Lets a fit begin from what another model knows.

A share of that model's weights is a fixed part of the new ones, and the fit learns the rest. The
share fades as the labels show more of the user's own messages.
"""

from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Reals
from spamlogit.model.bucket_weights import BucketWeights
from spamlogit.model.class_means import ClassMeans
from spamlogit.training.presence import Presence
from spamlogit.training.tf_idf import Scaled

HALF_AT, STEEPNESS = 20, 1.5  # the share is a half at that many typical labels
TYPICAL_FOR_A_MISTAKE = 3


def faded(labels: float) -> float:
    """Falls from 1 at no labels towards 0."""
    return float(1 / (1 + (labels / HALF_AT) ** STEEPNESS))


def share_for(is_right: Flags, weights: Floats | Flags) -> float:
    """`is_right` marks the labels that the start agrees with. A weight of 0 leaves one out.

    Labels that are only its mistakes say nothing of ordinary messages. And a start that makes
    hardly any mistakes is worth keeping. So it fades only as both counts grow.
    """
    right, wrong = float(weights[is_right].sum()), float(weights[~is_right].sum())
    return faded(min(right, TYPICAL_FOR_A_MISTAKE * wrong))


class Inherited(NamedTuple):
    """The part of one fit that is fixed."""

    weights: BucketWeights  # in the units of that fit's scales
    bias: float
    offsets: Reals  # (rows,) what the weights add to each margin


def added_to(
    own: BucketWeights, means: ClassMeans, *, inherited: BucketWeights
) -> tuple[BucketWeights, ClassMeans]:
    """Returns weights that stand alone, and the means on their buckets."""
    no_gains = np.zeros_like(own.weights)
    merged = own.plus(no_gains, inherited.buckets, inherited.weights)
    roots = np.zeros((2, len(merged.buckets)), means.roots.dtype)
    roots[:, merged.buckets.searchsorted(own.buckets)] = means.roots
    return merged, ClassMeans(roots)


class Start:
    """One scorer of the start, on the rows of the new data."""

    def __init__(self, weights: BucketWeights, bias: float, presence: Presence) -> None:
        self._weights, self._bias = weights, bias
        found = weights.search(presence.buckets)  # (features,)
        self._sums = presence.matrix.times(found.real.astype(float))  # (rows,)
        norms = np.sqrt(presence.matrix.times(found.imag.astype(float)))
        self.margins: Floats = (self._sums / norms + bias).astype(float)  # (rows,) its own

    def inherited(self, scaled: Scaled, *, share: float) -> Inherited:
        # Scales grow with the number of messages, and a weight is divided by them.
        factor = share * float(scaled.unseen_scale / np.sqrt(self._weights.unseen_squared_scale))
        assert scaled.matrix.row_scale is not None
        offsets = factor * self._sums * scaled.matrix.row_scale
        return Inherited(self._weights.times(factor), share * self._bias, offsets)
