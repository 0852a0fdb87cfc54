"""95% intervals, each as [low, high], or None for a figure that is undefined.

Near copies are nearly always judged alike, so they are not as much evidence as different messages.
`groups` has a number for each message, which its near copies share.
"""

import math

import numpy as np

from spamlogit.base.arrays import Floats, Indices

Z = 1.959963984540054
DRAWS = 4000


def effective_size(groups: Indices) -> float:
    """Kish's: the number of groups if they are equally large, and less if a few are most of it."""
    return len(groups) ** 2 / float(np.square(np.bincount(groups)).sum()) if len(groups) else 0.0


def variance_of_sum(terms: Floats, groups: Indices) -> float:
    """Each term is one message's share of a figure's error, so they add up to 0."""
    return float(np.square(np.bincount(groups, terms)).sum())


def wilson(share: float | None, size: float) -> list[float] | None:
    """Unlike share ± error, it stays honest at 0 and 1, where a good filter's figures lie."""
    if share is None:
        return None
    centre = share + Z**2 / (2 * size)
    reach = Z * math.sqrt(share * (1 - share) / size + (Z / (2 * size)) ** 2)
    low, high = ((centre + side * reach) / (1 + Z**2 / size) for side in (-1, 1))
    return [min(max(low, 0.0), share), max(min(high, 1.0), share)]


def mcc_interval(mcc: float | None, *confusion: float) -> list[float] | None:
    """From confusion matrices drawn under Jeffreys' prior, with a fixed seed."""
    if mcc is None:
        return None
    tn, fp, fn, tp = np.random.RandomState(0).dirichlet(np.add(confusion, 0.5), DRAWS).T
    draws = (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return [min(low, mcc), max(high, mcc)]


def mean_interval(values: Floats, groups: Indices) -> list[float] | None:
    """For values that cannot be negative."""
    if (size := effective_size(groups)) <= 1:
        return None
    mean = float(values.mean())
    variance = variance_of_sum((values - mean) / len(values), groups) * size / (size - 1)
    return [max(mean - Z * math.sqrt(variance), 0.0), mean + Z * math.sqrt(variance)]
