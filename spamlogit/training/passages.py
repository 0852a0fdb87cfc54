"""Fits the windows to the data: how wide they are, and what handicap keeps long ham safe."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from spamlogit.base.arrays import Floats
from spamlogit.mail.sections import Text, strings
from spamlogit.model.score import Scores

NARROWEST, WIDEST = 60, 400
LONG_HAM_CHARS, LONG_HAM_COUNT = 1_000, 100  # for each fold
HAM_LOOKED_AT = 4_000  # of each fold, to make those from

LEAST_HANDICAP, UNTESTED_HANDICAP = 1.0, 3.0
# The share of long ham that windows may block: this much, and this many times the usual share.
LONG_HAM_RATE, LONG_HAM_FACTOR = 0.01, 2
REAL_HAM_RATE = 0.0002  # the share of the real ham that they may block besides


def window_width(spam_lengths: NDArray[np.uint16]) -> int:
    """A window should hold about one spam."""
    return int(np.clip(np.median(spam_lengths), NARROWEST, WIDEST))


def long_ham(ham: Sequence[Text]) -> list[str]:
    """Short messages joined at random: most data has too little long ham to test windows on."""
    distinct = set(strings(ham))
    short = sorted(text for text in distinct if 0 < len(text) < LONG_HAM_CHARS / 2)
    if 2 * len(short) < len(distinct) or not short:
        return []
    dice = Random(0)
    count = 2 + LONG_HAM_CHARS * len(short) // sum(map(len, short))
    return [" ".join(dice.choices(short, k=count))[:LONG_HAM_CHARS] for _ in range(LONG_HAM_COUNT)]


def choose_handicap(real_ham: Scores, joined_ham: Scores) -> float:
    """From held-out scores that are calibrated, but have no handicap yet."""
    is_blocked = real_ham.whole_log_odds >= 0
    joined_rate = LONG_HAM_RATE + LONG_HAM_FACTOR * is_blocked.mean()
    return max(
        LEAST_HANDICAP,
        _exceeded_by(joined_ham.window_log_odds, joined_rate),
        _exceeded_by(real_ham.window_log_odds[~is_blocked], REAL_HAM_RATE),
    )


def _exceeded_by(values: Floats, share: float) -> float:
    """The lowest level that no more than that share of the values reach."""
    allowed = math.ceil(share * len(values))  # so one odd ham never decides
    return float(np.sort(values)[-1 - allowed]) + 1e-6 if allowed < len(values) else -np.inf
