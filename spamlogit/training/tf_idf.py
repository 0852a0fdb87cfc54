"""Scales the features of texts or of senders.

x = presence · scale, normalised to length 1, where scale = emphasis · idf · √(0.2 + |r|) and r is
the naive-Bayes log-ratio of a feature's frequency in spam to that in ham.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spamlogit.base.arrays import Codes, Flags, Floats
from spamlogit.model.bucket_weights import BucketWeights
from spamlogit.model.class_means import ClassMeans
from spamlogit.solver.matrix import Matrix
from spamlogit.training.presence import Presence

NEUTRAL_EVIDENCE = 0.2  # a feature that favours neither class still counts a little
# With this many messages of each class, dropping features seen once costs no accuracy,
# and more than halves the model.
PRUNE_FROM = 200


class Scaled(NamedTuple):
    matrix: Matrix  # (rows, kept)
    is_kept: Flags  # (features,)
    buckets: Codes  # (kept,)
    scales: Floats  # (kept,)
    unseen_scale: float

    def weights(self, coefficients: Floats) -> BucketWeights:
        """`coefficients` are the solver's, with the bias last."""
        return BucketWeights(
            self.buckets,
            weights=(coefficients[:-1] * self.scales).astype(np.float32),
            squared_scales=(self.scales**2).astype(np.float32),
            unseen_squared_scale=float(self.unseen_scale**2),
        )

    def means(self, *, ham: Flags, spam: Flags) -> ClassMeans:
        sums = [self.matrix.transposed_times(rows) / max(rows.sum(), 1) for rows in (ham, spam)]
        return ClassMeans.of(np.array(sums))

    def no_means(self) -> ClassMeans:
        """For a fit that only validates, and takes no lessons."""
        return ClassMeans.of(np.zeros((2, len(self.scales))))


def scaled(
    presence: Presence,
    *,
    ham: Flags,
    spam: Flags,
    emphasis: Floats | float,
    jobs: int | None,
    may_prune: bool = True,
) -> Scaled:
    """Learns the scales from the marked rows alone, and applies them to all."""
    ones = replace(presence.matrix, jobs=jobs)
    in_spam, in_ham = ones.transposed_times(spam), ones.transposed_times(ham)  # (features,)
    frequency = in_spam + in_ham
    is_kept = frequency >= (2 if may_prune and min(spam.sum(), ham.sum()) >= PRUNE_FROM else 1)

    highest_idf = np.log(1 + spam.sum() + ham.sum()) + 1
    unseen_scale = highest_idf * NEUTRAL_EVIDENCE**0.5
    # One imagined occurrence, split between the classes, keeps a rare feature's ratio modest.
    spam_share = in_spam.sum() / frequency.sum() if spam.any() and ham.any() else 0.5
    ratio = np.log((1 + in_spam / spam_share) / (1 + in_ham / (1 - spam_share)))
    scales = (highest_idf - np.log1p(frequency)) * np.sqrt(NEUTRAL_EVIDENCE + np.abs(ratio))
    scales *= emphasis
    scales[~is_kept] = unseen_scale
    row_scale, scales = ones.times(scales**2) ** -0.5, scales[is_kept]
    matrix = replace(ones, row_scale=row_scale, used=is_kept.nonzero()[0], column_scale=scales)
    return Scaled(matrix, is_kept, presence.buckets[is_kept], scales, unseen_scale)
