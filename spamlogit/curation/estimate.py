"""How good a model of hand-picked labels is. Validation on hard cases would understate it."""

from collections.abc import Mapping

import numpy as np

from spamlogit.base.errors import counted
from spamlogit.sources.own_csv import AT_RANDOM, BY_DOUBT
from spamlogit.stats.metrics import Figures, figures_among
from spamlogit.training.trainer import Trained


def random_validation(trained: Trained, picked: Mapping[int, str]) -> Figures | None:
    """On the held-out messages that were picked at random."""
    is_random = np.isin(trained.held_out_rows, [row for row in picked if picked[row] == AT_RANDOM])
    return figures_among(trained.held_out, [is_random.nonzero()[0]])[0] if is_random.any() else None


def caveat(picked: Mapping[int, str], estimate: Figures | None) -> str:
    hard = counted(sum(reason == BY_DOUBT for reason in picked.values()), "message")
    cause = f"`label` picked {hard} because they are hard, so validation underestimates the model"
    return f"{cause}; {summary(estimate)}"


def summary(estimate: Figures | None) -> str:
    if estimate is None:
        return "too few were picked at random to estimate its quality"
    low, high = estimate.intervals["accuracy"] or (0, 1)
    return (
        f"on the {estimate.messages:,} picked at random and held out, its accuracy is "
        f"{estimate.accuracy:.0%} (95% interval {low:.0%} to {high:.0%})"
    )
