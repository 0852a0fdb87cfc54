"""Scores messages under the default preset, with NumPy alone.

margin = Σ weight / √(Σ scale²) + bias, both sums over a message's distinct buckets.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from spamlogit.base.arrays import Flags
from spamlogit.features.cleaning import Block
from spamlogit.features.folding import SCRIPTS
from spamlogit.features.hashing import find_features
from spamlogit.features.scripts import main_scripts, passes_for_latin
from spamlogit.model.bucket_weights import BucketWeights
from spamlogit.model.scorer import Scores

# A message in an unfamiliar script stays this far below the threshold, in log-odds. It is ham
# for want of evidence, so it still ranks above ham that the model is sure of.
FOREIGN_LEEWAY = 1.0


@dataclass(frozen=True)
class NgramScorer:
    weights: BucketWeights
    bias: float
    familiar_scripts: Flags  # (SCRIPTS,)
    scored_chars: int
    foreign_ceiling: float = -FOREIGN_LEEWAY

    @property
    def feature_count(self) -> int:
        return len(self.weights.buckets)

    def score(self, texts: Sequence[str]) -> Scores:
        block = Block(texts, most_chars=self.scored_chars)
        buckets, starts = find_features(block)
        found = self.weights.look_up(buckets)
        sums = np.add.reduceat(found, starts[:-1], dtype=np.complex128)
        ceilings = np.where(block.spans > 1, np.inf, -np.inf)
        foreign = ~self.familiar_scripts[main_scripts(block)]
        if np.count_nonzero(foreign):
            unseen = np.add.reduceat(found.real == 0, starts[:-1], dtype=np.intp)
            foreign &= ~passes_for_latin(block, unseen / np.diff(starts))
            ceilings[foreign] = self.foreign_ceiling
        return Scores(sums.real / np.sqrt(sums.imag) + self.bias, ceilings)

    def contributions(self, text: str, scores: Scores) -> list[tuple[str, float]]:
        from spamlogit.features.attribution import share_among_pieces

        block = Block([text], most_chars=self.scored_chars, track=True)
        buckets = find_features(block).buckets
        found = self.weights.look_up(buckets).astype(np.complex128)
        held_down = float(scores.log_odds[0] - scores.margins[0])
        weights = found.real / np.sqrt(found.imag.sum())
        return share_among_pieces(text, block, buckets, weights, held_down)

    def calibrated(self, slope: float, intercept: float, threshold: float) -> Self:
        cut = min(threshold, 0.5)
        return replace(
            self,
            weights=self.weights.times(slope),
            bias=self.bias * slope + intercept,
            foreign_ceiling=math.log(cut / (1 - cut)) - FOREIGN_LEEWAY,
        )

    def to_plain(self) -> dict[str, Any]:
        return self.weights.to_plain() | {
            "familiar_scripts": self.familiar_scripts.nonzero()[0].tolist(),
            "bias": self.bias,
            "foreign_ceiling": self.foreign_ceiling,
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any], scored_chars: int) -> Self:
        familiar = np.zeros(SCRIPTS, bool)
        familiar[plain["familiar_scripts"]] = True
        if not math.isfinite(bias := float(plain["bias"])):
            raise ValueError("its bias is not a number")
        return cls(
            BucketWeights.from_plain(plain),
            bias=bias,
            familiar_scripts=familiar,
            scored_chars=scored_chars,
            foreign_ceiling=float(plain["foreign_ceiling"]),
        )
