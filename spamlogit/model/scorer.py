"""What a model needs of a fitted vectoriser and its weights."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from spamlogit.base.arrays import Flags, Floats, Indices
from spamlogit.mail.sections import Text


class Scores(NamedTuple):
    """All (messages,). A margin is w·x + b."""

    margins: Floats  # of the whole message
    is_blank: Flags  # it has nothing to see, and is ham at any threshold
    is_foreign: Flags  # it is in a script that the model does not know
    ceilings: Floats  # where it is foreign, the most that it scores as a whole
    has_window: Flags  # it is long enough to be searched for a passage of spam
    passages: Floats  # where it has one, the margin of its most spam-like window
    handicaps: Floats  # what that window must give away
    senders: Floats  # what the sender's scorer adds to the log-odds of the text
    reputations: Floats  # what lessons on the same sender add

    @classmethod
    def of_whole(
        cls,
        margins: Floats,
        *,
        is_blank: Flags,
        is_foreign: Flags | None = None,
        ceiling: float = 0.0,
    ) -> "Scores":
        count = len(margins)
        return cls(
            margins,
            is_blank=is_blank,
            is_foreign=np.zeros(count, bool) if is_foreign is None else is_foreign,
            ceilings=np.full(count, ceiling),
            has_window=np.zeros(count, bool),
            passages=np.zeros(count),
            handicaps=np.zeros(count),
            senders=np.zeros(count),
            reputations=np.zeros(count),
        )

    @property
    def whole_log_odds(self) -> Floats:
        log_odds: Floats = np.minimum(
            self.margins, self.ceilings, out=self.margins.copy(), where=self.is_foreign
        )
        log_odds[self.is_blank] = -np.inf
        return log_odds

    @property
    def window_log_odds(self) -> Floats:
        return np.where(self.has_window, self.passages - self.handicaps, -np.inf)

    @property
    def text_log_odds(self) -> Floats:
        return np.maximum(self.whole_log_odds, self.window_log_odds)

    @property
    def log_odds(self) -> Floats:
        return self.text_log_odds + self.senders + self.reputations

    @property
    def is_unfamiliar(self) -> Flags:
        """Its script, and not its words or its sender, gave it its score."""
        return self.is_foreign & (self.log_odds <= self.ceilings)

    def pick(self, rows: Flags | Indices) -> "Scores":
        return Scores._make(values[rows] for values in self)

    def calibrated(self, calibration: "Calibration") -> "Scores":
        """What the calibrated scorer would have given."""
        slope, intercept, handicap, _ = calibration
        return self._replace(
            margins=np.where(self.is_foreign, self.margins, slope * self.margins + intercept),
            passages=slope * self.passages + intercept,
            handicaps=self.handicaps + handicap,
        )

    @staticmethod
    def joined(parts: "Iterable[Scores]") -> "Scores":
        parts = list(parts) or [Scores.of_whole(np.zeros(0), is_blank=np.zeros(0, bool))]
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
    view: str | None = None  # of a mail or a comment, the one that decided


class Scorer(Protocol):
    @property
    def feature_count(self) -> int: ...

    @property
    def bias(self) -> float: ...

    def score(self, texts: Sequence[Text]) -> Scores:
        """Any number of texts, on one core."""

    def contributions(self, text: Text, scores: Scores) -> Contributions: ...

    def calibrated(self, calibration: Calibration) -> Self:
        """The scorer whose margin is slope · margin + intercept, for use at that threshold."""

    def to_plain(self) -> dict[str, Any]: ...
