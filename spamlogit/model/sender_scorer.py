"""Scores who sent a message and how. What it gives is added to the log-odds of the text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from spamlogit.base.arrays import Floats
from spamlogit.features.hashing import Features
from spamlogit.model.bucket_weights import BucketWeights
from spamlogit.model.class_means import ClassMeans
from spamlogit.senders.clues import HASH_BYTES, SENDER_BUCKETS, Clues, buckets_of

# A spammer can copy a ham's header, so even the best sender excuses only this much.
FLOOR = -2.5


@dataclass(frozen=True)
class SenderScorer:
    weights: BucketWeights
    means: ClassMeans
    # A comment gets no bias, so that a stranger's is judged by its text. Every mail has some
    # clues that training has met.
    mail_bias: float

    def margins(self, senders: Sequence[Clues]) -> Floats:
        buckets, starts = features_of(senders)
        sums = np.add.reduceat(self.weights.search(buckets), starts[:-1], dtype=np.complex128)
        is_of_mail = np.array([clues.is_of_mail for clues in senders])
        return np.asarray(sums.real / np.sqrt(sums.imag) + self.mail_bias * is_of_mail)

    def log_odds(self, senders: Sequence[Clues]) -> Floats:
        return np.maximum(self.margins(senders), FLOOR)

    def contributions(self, clues: Clues, term: float) -> list[tuple[str, float]]:
        """Returns a weight for each field. They add up to the term, which a limit may have cut."""
        found = self.weights.search(clues.buckets).astype(np.complex128)
        terms = found.real / np.sqrt(found.imag.sum())  # (buckets,)
        margin = float(self.margins([clues])[0])
        if not terms.any():
            terms += 1
        terms += (margin - terms.sum()) * np.abs(terms) / np.abs(terms).sum()  # the bias
        terms *= term / margin if margin else 1
        by_field = np.bincount(clues.field_numbers(), terms).tolist()
        return [pair for pair in zip(clues.labels, by_field, strict=False) if pair[1]]

    def calibrated(self, *, slope: float, intercept: float) -> Self:
        mail_bias = self.mail_bias * slope + intercept
        return replace(self, weights=self.weights.times(slope), mail_bias=mail_bias)

    def to_plain(self) -> dict[str, Any]:
        return self.weights.to_plain() | {"means": self.means.to_plain(), "bias": self.mail_bias}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        weights, bias = BucketWeights.from_plain(plain), float(plain["bias"])
        if not math.isfinite(bias) or weights.buckets.max() >= SENDER_BUCKETS:
            raise ValueError("its weights for senders are not valid")
        return cls(weights, ClassMeans.from_plain(plain["means"], len(weights.buckets)), bias)


def features_of(senders: Sequence[Clues]) -> Features:
    """Returns each sender's distinct buckets. With the row above the bucket, one sort finds all."""
    hashes = [clues.hashes for clues in senders]
    firsts = np.arange(len(senders) + 1) * SENDER_BUCKETS  # the lowest key of each row
    counts = [len(each) // HASH_BYTES for each in hashes]
    keys = firsts[:-1].repeat(counts) + buckets_of(b"".join(hashes))
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    return Features((keys & (SENDER_BUCKETS - 1)).astype(np.uint32), keys.searchsorted(firsts))
