"""From probabilities to labels."""

import numpy as np

from spamlogit.base.arrays import Floats, Indices
from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.model.points import Verdict
from spamlogit.model.scorer import Scores
from spamlogit.stats.probabilities import is_blocked, sigmoid

LABELS = ("ham", "unsure", "spam", "error")


class Judge:
    def __init__(self, threshold: float, review: float | None = None) -> None:
        if review is not None and review > threshold:
            raise SpamlogitError(
                f"{parameter('review', f'{review:g}')} is above the threshold, {threshold:g}; "
                f"lower it, or raise {parameter('threshold')}"
            )
        self._threshold = threshold
        self._review = threshold if review is None else review

    def __call__(self, probabilities: Floats) -> Indices:
        """Indices into LABELS."""
        doubted = is_blocked(probabilities, self._review)
        return np.add(doubted, is_blocked(probabilities, self._threshold), dtype=np.intp)

    def verdicts(self, scores: Scores) -> list[Verdict]:
        log_odds = scores.log_odds
        probabilities = sigmoid(log_odds)
        columns = self(probabilities), probabilities, log_odds, scores.is_unfamiliar
        return [
            Verdict(LABELS[label], probability, odds, self._threshold, is_unfamiliar)
            for label, probability, odds, is_unfamiliar in zip(
                *(column.tolist() for column in columns), strict=True
            )
        ]
