"""The threshold of a model in service, where a blocked ham costs five missed spam.

For calibrated log-odds that cost puts it at ln 5. But calibration rests on held-out messages, and
those come from senders that the model has seen. Later ones are often of a new kind, and the more so
the fewer it has met.
"""

import math
from typing import NamedTuple

import numpy as np

from spamlogit.stats.probabilities import sigmoid

HAM_COST = 5
LOWEST, HIGHEST = 0.7, 4.0  # log-odds


class Novelty(NamedTuple):
    """New messages look more like the other class: by this much over √(those met)."""

    of_ham: float
    of_spam: float


# Mail comes from few senders, in bursts. Short messages are more alike from day to day.
OF_MAIL, OF_TEXTS = Novelty(of_ham=25, of_spam=12), Novelty(of_ham=3, of_spam=2)


def in_service(*, spam: int, ham: int, is_mail: bool) -> float:
    """Takes counts of distinct messages. The probability is rounded, so that people can type it."""
    novelty = OF_MAIL if is_mail else OF_TEXTS
    caution = novelty.of_ham / math.sqrt(max(ham, 1)) - novelty.of_spam / math.sqrt(max(spam, 1))
    log_odds = np.clip([math.log(HAM_COST) + caution], LOWEST, HIGHEST)
    return round(float(sigmoid(log_odds)[0]), 4)
