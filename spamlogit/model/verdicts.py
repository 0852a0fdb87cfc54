"""From probabilities to labels."""

import numpy as np

from spamlogit.base.arrays import Floats, Indices
from spamlogit.base.errors import SpamlogitError, parameter
from spamlogit.stats.probabilities import is_blocked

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
