"""95% intervals, each as [low, high], or None for a figure that is undefined."""

import math

import numpy as np

from spamlogit.base.arrays import Floats

Z = 1.959963984540054
DRAWS = 4000


def wilson(share: float | None, size: float) -> list[float] | None:
    """Unlike share ± error, it stays honest at 0 and 1, where a good filter's figures lie."""
    if share is None:
        return None
    centre = share + Z**2 / (2 * size)
    reach = Z * math.sqrt(share * (1 - share) / size + (Z / (2 * size)) ** 2)
    low, high = ((centre + side * reach) / (1 + Z**2 / size) for side in (-1, 1))
    return [min(max(low, 0.0), share), max(min(high, 1.0), share)]


def mcc_interval(mcc: float | None, *confusion: int) -> list[float] | None:
    """From confusion matrices drawn under Jeffreys' prior, with a fixed seed."""
    if mcc is None:
        return None
    tn, fp, fn, tp = np.random.RandomState(0).dirichlet(np.add(confusion, 0.5), DRAWS).T
    draws = (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return [min(low, mcc), max(high, mcc)]


def mean_interval(values: Floats) -> list[float] | None:
    """For values that cannot be negative."""
    if len(values) < 2:
        return None
    mean, reach = float(values.mean()), Z * float(values.std(ddof=1)) / math.sqrt(len(values))
    return [max(mean - reach, 0.0), mean + reach]
