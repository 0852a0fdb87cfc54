"""Scores messages under the default preset, with NumPy alone.

margin = Σ weight / √(Σ scale²) + bias, both sums over a message's distinct buckets.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from spamlogit.arrays import Codes, Flags
from spamlogit.features.cleaning import Block
from spamlogit.features.folding import SCRIPTS
from spamlogit.features.hashing import BUCKETS, find_features
from spamlogit.features.scorer import Scores
from spamlogit.features.scripts import main_scripts, passes_for_latin

# A message in an unfamiliar script stays this far below the threshold, in log-odds. It is ham
# for want of evidence, so it still ranks above ham that the model is sure of.
FOREIGN_LEEWAY = 1.0
# Filling the table of all buckets costs about as much as searching for this many.
TABLE_WORTH_KEYS = 50_000


@dataclass
class NgramScorer:
    buckets: Codes  # those that training kept, ascending
    weights: NDArray[np.float32]
    squared_scales: NDArray[np.float32]
    unseen_squared_scale: float
    familiar_scripts: Flags
    bias: float
    foreign_ceiling: float = -FOREIGN_LEEWAY
    _keys_sought: int = 0

    @property
    def feature_count(self) -> int:
        return len(self.buckets)

    @cached_property
    def _table(self) -> NDArray[np.complex64]:
        table = np.full(BUCKETS, 1j * self.unseen_squared_scale, np.complex64)
        table[self.buckets] = self.weights + 1j * self.squared_scales
        return table

    def look_up(self, buckets: Codes) -> NDArray[np.complex64]:
        """weight + i · scale² of each bucket: as one number, the two take one memory access."""
        self._keys_sought += len(buckets)
        if self._keys_sought >= TABLE_WORTH_KEYS:
            return self._table.take(buckets, mode="wrap")  # in range anyway, and the quickest mode
        places = self.buckets[:-1].searchsorted(buckets)
        found = np.empty(len(buckets), np.complex64)
        found.real, found.imag = self.weights[places], self.squared_scales[places]
        found[self.buckets[places] != buckets] = 1j * self.unseen_squared_scale
        return found

    def score(self, texts: Sequence[str]) -> Scores:
        block = Block(texts)
        buckets, starts = find_features(block)
        found = self.look_up(buckets)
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

        block = Block([text], track=True)
        buckets = find_features(block).buckets
        found = self.look_up(buckets).astype(np.complex128)
        held_down = float(scores.log_odds[0] - scores.margins[0])
        weights = found.real / np.sqrt(found.imag.sum())
        return share_among_pieces(text, block, buckets, weights, held_down)

    def calibrated(self, slope: float, intercept: float, threshold: float) -> Self:
        cut = min(threshold, 0.5)
        return replace(
            self,
            weights=self.weights * np.float32(slope),
            bias=self.bias * slope + intercept,
            foreign_ceiling=math.log(cut / (1 - cut)) - FOREIGN_LEEWAY,
        )

    def to_plain(self) -> dict[str, Any]:
        return {
            "buckets": self.buckets.astype("<u4").tobytes(),
            "weights": self.weights.astype("<f4").tobytes(),
            "squared_scales": self.squared_scales.astype("<f4").tobytes(),
            "unseen_squared_scale": self.unseen_squared_scale,
            "familiar_scripts": self.familiar_scripts.nonzero()[0].tolist(),
            "bias": self.bias,
            "foreign_ceiling": self.foreign_ceiling,
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        buckets = np.frombuffer(plain["buckets"], "<u4")
        weights = np.frombuffer(plain["weights"], "<f4")
        squares = np.frombuffer(plain["squared_scales"], "<f4")
        unseen, bias = float(plain["unseen_squared_scale"]), float(plain["bias"])
        familiar = np.zeros(SCRIPTS, bool)
        familiar[plain["familiar_scripts"]] = True
        if not (
            len(buckets) == len(weights) == len(squares)
            and buckets.max() < BUCKETS
            and squares.min() > 0 < unseen
            and np.isfinite(weights.sum() + bias)
        ):
            raise ValueError("its weights do not fit together")
        return cls(
            buckets, weights, squares, unseen, familiar, bias, float(plain["foreign_ceiling"])
        )
