"""The loop that both solvers share: take a direction, backtrack along it, test for the end."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from spamlogit.base.arrays import Floats, Reals
from spamlogit.solver.objective import Objective, dot

SUFFICIENT_DECREASE = 1e-4
MOST_HALVINGS = 60
LENGTH_CORRECTIONS, SHORTEST, LONGEST = 3, 0.1, 8.0
# Below this share of the loss, a change in it is noise.
ROUNDING = {"float32": 1e-7, "float64": 1e-14}

Stop = Literal["converged", "iteration limit", "stalled"]


class Point(NamedTuple):
    beta: Floats
    margins: Reals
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
    first: Iteration  # before the first step
    is_warm: bool  # or else that is at zero


class StepRule(NamedTuple):
    step: Callable[[Point, float], Floats]  # takes the gradient norm at which the fit may stop
    seeks_minimum: bool = False  # along the step; or else it is first tried as it is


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
    point = _point_at(objective, np.zeros(objective.size), objective.margins_at_zero())
    goal = tol * point.gradient_norm
    if start is not None and goal > 0:  # or else zero is the optimum
        point = _point_at(objective, start, objective.margins(start))

    history: list[Iteration] = []
    beginning = Iteration(point.loss, point.gradient_norm), start is not None and goal > 0

    def has_converged() -> bool:
        # A start from fewer rows gets one step regardless, so that the other rows have their say.
        owes_a_step = start is not None and not history and goal > 0
        return point.gradient_norm <= goal and not owes_a_step

    while not has_converged():
        if len(history) == max_iter:
            return Fit(point.beta, point.loss, history, "iteration limit", *beginning)
        following = _line_search(
            objective, point, step_rule.step(point, goal), step_rule.seeks_minimum
        )
        if following is None:
            stop: Stop = "converged" if point.gradient_norm <= goal else "stalled"
            return Fit(point.beta, point.loss, history, stop, *beginning)
        point = following
        history.append(Iteration(point.loss, point.gradient_norm))
        report(1 - math.log(max(point.gradient_norm / goal, 1)) / -math.log(tol))
    return Fit(point.beta, point.loss, history, "converged", *beginning)


def _point_at(objective: Objective, beta: Floats, margins: Reals) -> Point:
    return _point(objective, beta, margins, objective.value(beta, margins))


def _point(objective: Objective, beta: Floats, margins: Reals, loss: float) -> Point:
    gradient = objective.gradient(beta, margins)
    return Point(beta, margins, loss, gradient, math.sqrt(dot(gradient, gradient)))


def _moved(point: Point, step: Floats, step_margins: Reals, length: float) -> tuple[Floats, Reals]:
    margins = length * step_margins
    margins += point.margins
    return point.beta + length * step, margins


def _best_length(objective: Objective, point: Point, step: Floats, step_margins: Reals) -> float:
    """Where the classes hardly overlap, Newton's step falls far short of the minimum."""
    length = 1.0
    for _ in range(LENGTH_CORRECTIONS):
        slope, bend = objective.slope_and_bend(
            *_moved(point, step, step_margins, length), step, step_margins
        )
        if bend > 0:
            length = min(max(length - slope / bend, SHORTEST), LONGEST)
    return length


def _line_search(
    objective: Objective, point: Point, step: Floats, seeks_minimum: bool
) -> Point | None:
    """Halves the step until the loss falls enough (Armijo's rule)."""
    step_margins = objective.margins_along(step)  # once, so a trial never touches the matrix
    slope = dot(point.gradient, step)
    first = _best_length(objective, point, step, step_margins) if seeks_minimum else 1
    for halvings in range(MOST_HALVINGS):
        length = first * 0.5**halvings
        beta, margins = _moved(point, step, step_margins, length)
        loss = objective.value(beta, margins)
        if -length * slope <= ROUNDING[margins.dtype.name] * point.loss:
            # The loss can no longer tell, but the gradient can.
            trial = _point(objective, beta, margins, min(loss, point.loss))
            if trial.gradient_norm < point.gradient_norm:
                return trial
        elif loss <= point.loss + SUFFICIENT_DECREASE * length * slope:
            return _point(objective, beta, margins, loss)
    return None
