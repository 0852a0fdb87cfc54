"""What a model needs of a fitted vectoriser and its weights."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from spamlogit.base.arrays import Floats


class Scores(NamedTuple):
    """A message's log-odds is its margin w·x + b, held down to its ceiling."""

    margins: Floats
    ceilings: Floats

    @property
    def log_odds(self) -> Floats:
        return np.minimum(self.margins, self.ceilings)

    @staticmethod
    def joined(parts: "Iterable[Scores]") -> "Scores":
        parts = list(parts)
        if len(parts) == 1:
            return parts[0]
        margins, ceilings = zip(Scores(np.zeros(0), np.zeros(0)), *parts, strict=True)
        return Scores(np.concatenate(margins), np.concatenate(ceilings))


class Scorer(Protocol):
    @property
    def bias(self) -> float: ...

    @property
    def feature_count(self) -> int: ...

    def score(self, texts: Sequence[str]) -> Scores:
        """Scores one of `split_blocks`' blocks."""

    def contributions(self, text: str, scores: Scores) -> list[tuple[str, float]]:
        """Pieces of the text as typed, with weights that add up to its log-odds less the bias."""

    def calibrated(self, slope: float, intercept: float, threshold: float) -> Self:
        """The scorer whose margin is slope · margin + intercept, for use at that threshold."""

    def to_plain(self) -> dict[str, Any]: ...
