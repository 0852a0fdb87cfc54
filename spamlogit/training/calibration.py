"""Probabilities and a threshold, from the scores of messages that a fit never saw."""

import numpy as np

from spamlogit.base.arrays import Flags, Floats
from spamlogit.solver.dense import fit_dense

LOWEST_THRESHOLD = 1e-6  # the least that six decimals can show


def fit_platt(margins: Floats, is_spam: Flags) -> tuple[float, float] | None:
    """The slope and intercept that turn margins into log-odds, or None if they would invert."""
    spam, ham = is_spam.sum(), (~is_spam).sum()
    if not (spam and ham and (spread := margins.std()) > 0):
        return None
    # Platt's softened targets keep the slope finite where the classes do not overlap.
    targets = np.where(is_spam, (spam + 1) / (spam + 2), 1 / (ham + 2))
    costs = np.full(len(margins), 1e6)  # all but unpenalised
    slope, intercept = fit_dense((margins / spread)[:, None], targets, costs=costs)
    return (float(slope / spread), float(intercept)) if slope > 0 else None


def threshold_for(ham_probabilities: Floats, target_fpr: float) -> float:
    """The lowest threshold that blocks at most that share of this ham."""
    allowed = int(target_fpr * len(ham_probabilities) * (1 + 1e-12))
    highest_passed = np.sort(ham_probabilities)[::-1][min(allowed, len(ham_probabilities) - 1)]
    return max(float(np.nextafter(highest_passed, 1)), LOWEST_THRESHOLD)
