"""From probabilities to labels."""

import numpy as np

from spamlogit.arrays import Flags, Floats, Indices
from spamlogit.errors import SpamlogitError

LABELS = ("ham", "unsure", "spam", "error")


def is_blocked(probabilities: Floats, threshold: float) -> Flags:
    """A blank message has probability 0, and is ham even at a threshold of 0."""
    return probabilities >= threshold if threshold > 0 else probabilities > 0


class Judge:
    def __init__(self, threshold: float, review: float | None = None) -> None:
        if review is not None and review > threshold:
            raise SpamlogitError(
                f"--review {review:g} is above the threshold, {threshold:g}; "
                "lower it, or raise --threshold"
            )
        self._threshold = threshold
        self._review = threshold if review is None else review

    def __call__(self, probabilities: Floats) -> Indices:
        """Indices into LABELS."""
        doubted = is_blocked(probabilities, self._review)
        return np.add(doubted, is_blocked(probabilities, self._threshold), dtype=np.intp)
