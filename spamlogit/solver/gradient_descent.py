"""Gradient descent's step, −t·g, with t from the last move (adaptive Barzilai-Borwein)."""

from collections import deque

from spamlogit.base.arrays import Floats
from spamlogit.solver.descent import Point, StepRule
from spamlogit.solver.objective import Objective, dot

# Where the two estimates of t disagree this much, the long one would overshoot.
DISAGREEMENT = 0.8


def gradient_descent_rule(objective: Objective) -> StepRule:
    previous: Point | None = None
    short_lengths: deque[float] = deque(maxlen=5)

    def gradient_step(point: Point, goal: float) -> Floats:
        nonlocal previous
        length = 1 / point.gradient_norm
        if previous is not None:
            move, change = point.beta - previous.beta, point.gradient - previous.gradient
            if (bend := dot(move, change)) > 0:
                long, short = dot(move, move) / bend, bend / dot(change, change)
                short_lengths.append(short)
                length = min(short_lengths) if short < DISAGREEMENT * long else long
        previous = point
        return -length * point.gradient

    return StepRule(gradient_step)
