"""Scores messages under the default preset.

margin = Σ weight / √(Σ scale²) + bias, both sums over a message's distinct buckets.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Codes, Fingerprints, Flags, Floats
from spamlogit.features.cleaning import CleanedTexts, split_by_size
from spamlogit.features.fingerprints import cleaned_fingerprints
from spamlogit.features.folding import SCRIPTS
from spamlogit.features.hashing import Family, find_families, find_features
from spamlogit.features.scripts import main_scripts, passes_for_latin
from spamlogit.mail.sections import Text, strings
from spamlogit.model.bucket_weights import BucketWeights
from spamlogit.model.score import Calibration, Scores
from spamlogit.model.scorer import Contributions

# A message in an unfamiliar script stays this far below the threshold, in log-odds. It is ham
# for lack of evidence, so it still ranks above ham that the model is sure of.
FOREIGN_LEEWAY = 1.0
HIGHEST_CEILING = -0.1  # whatever the threshold, its script alone never makes it likely spam


class Found(NamedTuple):
    """One text's features."""

    buckets: Codes
    squared_scales: NDArray[np.float32]


@dataclass(frozen=True)
class NgramScorer:
    weights: BucketWeights
    bias: float
    familiar_scripts: Flags  # (SCRIPTS,)
    scored_chars: int
    foreign_ceiling: float = -FOREIGN_LEEWAY
    taught_foreign: Fingerprints | None = None  # these have no ceiling

    @property
    def feature_count(self) -> int:
        return len(self.weights.buckets)

    def score(self, texts: Sequence[Text]) -> Scores:
        return Scores.joined(map(self.score_cleaned, self.cleaned(strings(texts))))

    def cleaned(self, texts: Sequence[str]) -> Iterator[CleanedTexts]:
        return (CleanedTexts(part, most_chars=self.scored_chars) for part in split_by_size(texts))

    def score_cleaned(
        self, cleaned: CleanedTexts, found_by_text: list[Found] | None = None
    ) -> Scores:
        """`found_by_text` gains each text's features, for a caller that has more use for them."""
        buckets, starts = features = find_features(cleaned, in_order=False)
        if found_by_text is not None:
            for start, end in pairwise(starts.tolist()):
                own = np.sort(buckets[start:end])
                found_by_text.append(Found(own, self.weights.look_up(own).imag))
        sums = self.weights.sums(features)
        foreign = ~self.familiar_scripts[main_scripts(cleaned)]
        if np.count_nonzero(foreign):
            foreign &= ~passes_for_latin(cleaned, sums.unseen / np.diff(starts))
            if self.taught_foreign is not None:
                foreign &= ~np.isin(cleaned_fingerprints(cleaned), self.taught_foreign)
        return Scores.of_whole(
            sums.weights / np.sqrt(sums.squared_scales) + self.bias,
            is_blank=cleaned.spans <= 1,
            is_foreign=foreign,
            ceiling=self.foreign_ceiling,
        )

    def terms(self, families: list[Family]) -> tuple[Codes, Floats]:
        """The distinct buckets of one message or window, and the term of w·x that each gives."""
        buckets = np.unique(np.concatenate([family.buckets for family in families]))
        found = self.weights.look_up(buckets).astype(np.complex128)
        return buckets, found.real / np.sqrt(found.imag.sum())

    def contributions(self, text: Text, scores: Scores) -> Contributions:
        from spamlogit.features.attribution import share_among_pieces

        cleaned = CleanedTexts([str(text)], most_chars=self.scored_chars, track=True)
        families = find_families(cleaned)
        buckets, weights = self.terms(families)
        held_down = float(scores.terms.text[0] - self.bias - weights.sum())
        pieces = share_among_pieces(
            str(text), cleaned, families, buckets, weights, unplaced=held_down
        )
        return Contributions(pieces, self.bias)

    def calibrated(self, calibration: Calibration) -> Self:
        cut = min(calibration.threshold, 0.9)
        return replace(
            self,
            weights=self.weights.times(calibration.slope),
            bias=self.bias * calibration.slope + calibration.intercept,
            foreign_ceiling=min(math.log(cut / (1 - cut)) - FOREIGN_LEEWAY, HIGHEST_CEILING),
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
