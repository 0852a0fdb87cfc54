"""A mail's verdict on SpamAssassin's scale, which is what mail software expects."""

import math
from typing import NamedTuple

REQUIRED_POINTS, GTUBE_POINTS = 5.0, 1000.0
GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
MOST_STARS = 50
# A blank mail's log-odds, and those of a threshold of 0 or 1, have no end.
MOST_LOG_ODDS = 50.0


class Verdict(NamedTuple):
    label: str
    probability: float
    log_odds: float
    threshold: float
    is_unfamiliar: bool = False
    is_gtube: bool = False

    def unless_gtube(self, raw: bytes, text: str) -> "Verdict":
        """The standard test string, which lets an administrator see that the filter is in place."""
        if GTUBE in text or GTUBE.encode() in raw:
            return Verdict("spam", 1.0, math.inf, self.threshold, is_gtube=True)
        return self

    @property
    def is_spam(self) -> bool:
        return self.label == "spam"

    @property
    def points(self) -> float:
        """Exim goes by the points alone, so rounding must not carry a mail across the line."""
        if self.is_gtube:
            return GTUBE_POINTS
        distance = distance_from_threshold(self.log_odds, self.threshold)
        points = round(REQUIRED_POINTS + distance, 1) + 0.0  # never -0.0
        return max(points, REQUIRED_POINTS) if self.is_spam else min(points, REQUIRED_POINTS - 0.1)

    @property
    def rule(self) -> str:
        """In the place of SpamAssassin's rule names."""
        return "GTUBE" if self.is_gtube else f"SPAMLOGIT_{self.label.upper()}"

    def headers(self, *, spam_headers: bool) -> list[str]:
        own = f"X-Spamlogit: {self.label}; probability={self.probability:.6f}"
        if not spam_headers:
            return [own]
        scores = f"score={self.points:.1f} required={REQUIRED_POINTS:.1f} tests={self.rule}"
        return [
            own,
            *["X-Spam-Flag: YES"] * self.is_spam,  # spamass-milter can reject even a NO
            f"X-Spam-Level: {'*' * min(int(self.points), MOST_STARS)}",
            f"X-Spam-Status: {'Yes' if self.is_spam else 'No'}, {scores}",
        ]


def distance_from_threshold(log_odds: float, threshold: float) -> float:
    return _finite(log_odds) - _finite(_logit(threshold))


def _logit(share: float) -> float:
    return math.log(share / (1 - share)) if 0 < share < 1 else math.copysign(math.inf, share - 0.5)


def _finite(log_odds: float) -> float:
    return min(max(log_odds, -MOST_LOG_ODDS), MOST_LOG_ODDS)
