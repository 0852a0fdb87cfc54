"""Log-odds to probabilities, and probabilities to verdicts."""

import numpy as np

from spamlogit.base.arrays import Flags, Floats


def sigmoid(log_odds: Floats) -> Floats:
    """The complex `exp` rounds the same with or without AVX-512."""
    return np.exp(0j - np.logaddexp(0, -log_odds)).real.copy()


def is_blocked(probabilities: Floats, threshold: float) -> Flags:
    """A blank message has probability 0, and is ham even at a threshold of 0."""
    return probabilities >= threshold if threshold > 0 else probabilities > 0
