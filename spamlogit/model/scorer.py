"""What a model needs of a fitted vectoriser and its weights."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from spamlogit.base.arrays import Flags, Floats


class Scores(NamedTuple):
    """All (messages,). A margin is w·x + b."""

    margins: Floats  # of the whole message
    ceilings: Floats  # -inf for a blank message, finite for one in an unfamiliar script
    passages: Floats  # the margin of its most spam-like window, or -inf
    handicaps: Floats  # what that window must give away

    @classmethod
    def of_whole(cls, margins: Floats, ceilings: Floats) -> "Scores":
        return cls(margins, ceilings, np.full(len(margins), -np.inf), np.zeros(len(margins)))

    @property
    def whole_log_odds(self) -> Floats:
        return np.minimum(self.margins, self.ceilings)

    @property
    def log_odds(self) -> Floats:
        return np.maximum(self.whole_log_odds, self.passages - self.handicaps)

    @property
    def is_unfamiliar(self) -> Flags:
        """Its script, and not its words, gave it its score."""
        return np.isfinite(self.ceilings) & (self.passages - self.handicaps <= self.ceilings)

    def calibrated(self, calibration: "Calibration") -> "Scores":
        """What the calibrated scorer would have given."""
        slope, intercept, handicap, _ = calibration
        return self._replace(
            margins=slope * self.margins + intercept,
            passages=slope * self.passages + intercept,
            handicaps=self.handicaps + handicap,
        )

    @staticmethod
    def joined(parts: "Iterable[Scores]") -> "Scores":
        parts = list(parts) or [Scores.of_whole(np.zeros(0), np.zeros(0))]
        return (
            parts[0] if len(parts) == 1 else Scores(*map(np.concatenate, zip(*parts, strict=True)))
        )


class Calibration(NamedTuple):
    slope: float = 1.0
    intercept: float = 0.0
    handicap: float = 0.0  # of a window, in log-odds
    threshold: float = 0.5


class Contributions(NamedTuple):
    pieces: list[tuple[str, float]]  # as typed; the weights add up to the log-odds less the bias
    bias: float
    passage: str | None = None  # where a part of the message, and not the whole, decided


class Scorer(Protocol):
    @property
    def feature_count(self) -> int: ...

    def score(self, texts: Sequence[str]) -> Scores:
        """Any number of texts, on one core."""

    def contributions(self, text: str, scores: Scores) -> Contributions: ...

    def calibrated(self, calibration: Calibration) -> Self:
        """The scorer whose margin is slope · margin + intercept, for use at that threshold."""

    def to_plain(self) -> dict[str, Any]: ...
