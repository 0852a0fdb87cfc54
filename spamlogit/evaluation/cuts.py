"""Chooses a threshold for a goal, and finds out fairly what it will do.

On the messages that it was chosen on, a threshold always meets its goal. So each part of the
messages is judged at the threshold that the other parts give.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from spamlogit.base.errors import SpamlogitError, parameter, quoted
from spamlogit.evaluation.roc import Counts
from spamlogit.evaluation.scored import Scored
from spamlogit.model.cutoffs import logit
from spamlogit.stats.metrics import Figures, Predictions, pooled, pooled_figures
from spamlogit.training.splits import Groups

PARTS = 5  # where the scores come in no folds
EXTREME = 1e-12  # a threshold stays this far from 0 and from 1


class Goal(NamedTuple):
    name: str
    value: float

    @classmethod
    def parse(cls, typed: str) -> "Goal":
        name, _, number = (piece.strip() for piece in typed.lower().partition("="))
        try:
            value = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        except ValueError:
            value = math.nan
        is_valid = {
            "fpr": 0 <= value < 1,
            "precision": 0 < value <= 1,
            "recall": 0 < value <= 1,
            "cost": 0 < value < math.inf,
        }
        if not is_valid.get(name):
            raise SpamlogitError(
                f"{parameter('at', quoted(typed))}: give fpr=RATE, precision=P or recall=R, each "
                "from 0 to 1, or cost=N above 0"
            )
        return cls(name, value)

    def __str__(self) -> str:
        return f"{self.name}={self.value:g}"

    def best_place(self, counts: Counts) -> int:
        """Returns the index of the best threshold. Of equals, it is the one that blocks least."""
        match self.name:
            case "fpr":
                merits = np.where(counts.fpr <= self.value, counts.caught, -1)
            case "precision":
                merits = np.where(counts.precision >= self.value, counts.caught, -1)
            case "recall":
                merits = (counts.tpr >= self.value).astype(float)
            case _:
                merits = counts.caught - self.value * counts.blocked
        # A blank message has the probability 0, and no threshold blocks it.
        return int(merits[counts.thresholds > 0].argmax())


class Cut(NamedTuple):
    goal: Goal
    threshold: float  # that all the messages give
    figures: Figures  # of each part at the threshold of the others

    @property
    def is_met(self) -> bool | None:
        name, wanted = self.goal
        if name == "cost" or (found := getattr(self.figures, name)) is None:
            return None
        return bool(found <= wanted if name == "fpr" else found >= wanted)

    def to_json(self) -> dict[str, Any]:
        own = {"goal": str(self.goal), "threshold": self.threshold, "met": self.is_met}
        return self.figures.to_json() | own


def cut_for(goal: Goal, scored: Scored, *, seed: int) -> Cut:
    if (threshold := _threshold_for(goal, scored.predictions)) is None:
        raise SpamlogitError(f"{parameter('at', goal)}: no threshold meets that and catches spam")
    parts = [part.predictions for part in scored.parts]
    parts = parts if len(parts) > 1 else _in_parts(parts[0], seed)
    judged = []
    for part in parts:
        others, _ = pooled([other for other in parts if other is not part])
        judged.append(part._replace(threshold=_threshold_for(goal, others) or 1.0))
    return Cut(goal, threshold, pooled_figures(judged))


def _in_parts(predictions: Predictions, seed: int) -> list[Predictions]:
    assert predictions.campaigns is not None
    groups = Groups(predictions.campaigns, predictions.is_spam, seed)
    if (count := min(groups.smaller_class, PARTS)) < 2:
        raise SpamlogitError(
            f"{parameter('at')} needs two distinct messages of each class: one to choose the "
            "threshold on, and one to test it"
        )
    part_of = groups.folds(count)
    return [predictions.pick(part_of == part) for part in range(count)]


def _threshold_for(goal: Goal, predictions: Predictions) -> float | None:
    """It lies halfway to the next lower score, in log-odds. None if it is to block nothing."""
    counts = Counts.of(predictions)
    if (place := goal.best_place(counts)) == 0:
        return None
    lowest_blocked = float(counts.thresholds[place])
    highest_passed = float(counts.thresholds[min(place + 1, len(counts.thresholds) - 1)])
    ends = np.clip([highest_passed or lowest_blocked, lowest_blocked], EXTREME, 1 - EXTREME)
    halfway = 1 / (1 + math.exp(-sum(map(logit, ends.tolist())) / 2))
    return min(halfway, lowest_blocked, 1 - EXTREME)
