"""What a model needs of a fitted vectoriser and its weights."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

from spamlogit.mail.sections import Text
from spamlogit.model.score import Calibration, Scores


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
