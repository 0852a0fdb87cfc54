"""The loop that both solvers share: take a direction, backtrack along it, test for the end."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from spamlogit.base.arrays import Floats
from spamlogit.solver.objective import Objective, dot

SUFFICIENT_DECREASE = 1e-4
MOST_HALVINGS = 60
ROUNDING = 1e-14  # below this share of the loss, a change in it is noise

Stop = Literal["converged", "iteration limit", "stalled"]


class Point(NamedTuple):
    beta: Floats
    margins: Floats
    loss: float
    gradient: Floats
    gradient_norm: float


class Iteration(NamedTuple):
    loss: float
    gradient_norm: float


@dataclass(frozen=True)
class Fit:
    coefficients: Floats  # the bias is last
    loss: float
    history: list[Iteration]
    stop: Stop


StepRule = Callable[[Point, float], Floats]  # takes the gradient norm at which the fit may stop


def minimise(
    objective: Objective,
    step_rule: StepRule,
    *,
    tol: float,
    max_iter: int,
    start: Floats | None = None,
    report: Callable[[float], None] = lambda share_done: None,
) -> Fit:
    """Stops when ‖g‖ ≤ tol · ‖g at zero‖."""
    zero, zero_margins = np.zeros(objective.size), np.zeros(len(objective.targets))
    point = _point(objective, zero, zero_margins, objective.value(zero, zero_margins))
    goal = tol * point.gradient_norm
    if start is not None:
        margins = objective.margins(start)
        point = _point(objective, start, margins, objective.value(start, margins))

    history: list[Iteration] = []

    def has_converged() -> bool:
        # A start from fewer rows gets one step regardless, so that the other rows have their say.
        owes_a_step = start is not None and not history and goal > 0
        return point.gradient_norm <= goal and not owes_a_step

    while not has_converged():
        if len(history) == max_iter:
            return Fit(point.beta, point.loss, history, "iteration limit")
        following = _line_search(objective, point, step_rule(point, goal))
        if following is None:
            stop: Stop = "converged" if point.gradient_norm <= goal else "stalled"
            return Fit(point.beta, point.loss, history, stop)
        point = following
        history.append(Iteration(point.loss, point.gradient_norm))
        report(1 - math.log(max(point.gradient_norm / goal, 1)) / -math.log(tol))
    return Fit(point.beta, point.loss, history, "converged")


def _point(objective: Objective, beta: Floats, margins: Floats, loss: float) -> Point:
    gradient = objective.gradient(beta, margins)
    return Point(beta, margins, loss, gradient, math.sqrt(dot(gradient, gradient)))


def _line_search(objective: Objective, point: Point, step: Floats) -> Point | None:
    """Halves the step until the loss falls enough (Armijo's rule)."""
    step_margins = objective.margins(step)  # once, so a trial never touches the matrix
    slope = dot(point.gradient, step)
    for halvings in range(MOST_HALVINGS):
        length = 0.5**halvings
        beta, margins = point.beta + length * step, point.margins + length * step_margins
        loss = objective.value(beta, margins)
        if -length * slope <= ROUNDING * point.loss:
            # The loss can no longer tell, but the gradient can.
            trial = _point(objective, beta, margins, min(loss, point.loss))
            if trial.gradient_norm < point.gradient_norm:
                return trial
        elif loss <= point.loss + SUFFICIENT_DECREASE * length * slope:
            return _point(objective, beta, margins, loss)
    return None
