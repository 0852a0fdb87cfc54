"""Scores messages under the default preset, with NumPy alone.

margin = Σ weight / √(Σ scale²) + bias, both sums over a message's distinct buckets.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from spamlogit.base.arrays import Codes, Fingerprints, Flags, Floats
from spamlogit.features.cleaning import Block, split_blocks
from spamlogit.features.fingerprints import block_fingerprints
from spamlogit.features.folding import SCRIPTS
from spamlogit.features.hashing import Family, find_families, find_features
from spamlogit.features.scripts import main_scripts, passes_for_latin
from spamlogit.model.bucket_weights import BucketWeights
from spamlogit.model.scorer import Calibration, Contributions, Scores

# A message in an unfamiliar script stays this far below the threshold, in log-odds. It is ham
# for want of evidence, so it still ranks above ham that the model is sure of.
FOREIGN_LEEWAY = 1.0


@dataclass(frozen=True)
class NgramScorer:
    weights: BucketWeights
    bias: float
    familiar_scripts: Flags  # (SCRIPTS,)
    scored_chars: int
    precision: type = np.complex64  # of the two sums
    foreign_ceiling: float = -FOREIGN_LEEWAY
    taught_foreign: Fingerprints | None = None  # these have no ceiling

    @property
    def feature_count(self) -> int:
        return len(self.weights.buckets)

    def score(self, texts: Sequence[str]) -> Scores:
        return Scores.joined(map(self.score_block, self.blocks(texts)))

    def blocks(self, texts: Sequence[str]) -> Iterator[Block]:
        return (Block(part, most_chars=self.scored_chars) for part in split_blocks(texts))

    def score_block(self, block: Block) -> Scores:
        buckets, starts = find_features(block)
        found = self.weights.look_up(buckets)
        sums = np.add.reduceat(found, starts[:-1], dtype=self.precision).astype(np.complex128)
        ceilings = np.where(block.spans > 1, np.inf, -np.inf)
        foreign = ~self.familiar_scripts[main_scripts(block)]
        if np.count_nonzero(foreign):
            unseen = np.add.reduceat(found.real == 0, starts[:-1], dtype=np.intp)
            foreign &= ~passes_for_latin(block, unseen / np.diff(starts))
            if self.taught_foreign is not None:
                foreign &= ~np.isin(block_fingerprints(block), self.taught_foreign)
            ceilings[foreign] = self.foreign_ceiling
        return Scores.of_whole(sums.real / np.sqrt(sums.imag) + self.bias, ceilings)

    def terms(self, families: list[Family]) -> tuple[Codes, Floats]:
        """The distinct buckets of one message or window, and the term of w·x that each gives."""
        buckets = np.unique(np.concatenate([family.buckets for family in families]))
        found = self.weights.look_up(buckets).astype(np.complex128)
        return buckets, found.real / np.sqrt(found.imag.sum())

    def contributions(self, text: str, scores: Scores) -> Contributions:
        from spamlogit.features.attribution import share_among_pieces

        block = Block([text], most_chars=self.scored_chars, track=True)
        families = find_families(block)
        buckets, weights = self.terms(families)
        held_down = float(scores.log_odds[0] - self.bias - weights.sum())
        pieces = share_among_pieces(text, block, families, buckets, weights, unplaced=held_down)
        return Contributions(pieces, self.bias)

    def calibrated(self, calibration: Calibration) -> Self:
        cut = min(calibration.threshold, 0.5)
        return replace(
            self,
            weights=self.weights.times(calibration.slope),
            bias=self.bias * calibration.slope + calibration.intercept,
            foreign_ceiling=math.log(cut / (1 - cut)) - FOREIGN_LEEWAY,
        )

    def to_plain(self) -> dict[str, Any]:
        return self.weights.to_plain() | {
            "familiar_scripts": self.familiar_scripts.nonzero()[0].tolist(),
            "bias": self.bias,
            "foreign_ceiling": self.foreign_ceiling,
        }

    @classmethod
    def from_plain(
        cls, plain: dict[str, Any], scored_chars: int, precision: type = np.complex64
    ) -> Self:
        familiar = np.zeros(SCRIPTS, bool)
        familiar[plain["familiar_scripts"]] = True
        if not math.isfinite(bias := float(plain["bias"])):
            raise ValueError("its bias is not a number")
        return cls(
            BucketWeights.from_plain(plain),
            bias=bias,
            familiar_scripts=familiar,
            scored_chars=scored_chars,
            precision=precision,
            foreign_ceiling=float(plain["foreign_ceiling"]),
        )
