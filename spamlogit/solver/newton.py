"""Newton's step, H·s = −g, by conjugate gradients: H is never formed."""

import numpy as np

from spamlogit.base.arrays import Floats
from spamlogit.solver.descent import Point, StepRule
from spamlogit.solver.objective import Hessian, Objective, dot

# Far from the optimum an exact step is wasted, so stop at this share of ‖g‖.
FORCING = 0.1
MOST_PRODUCTS = 250
# Of H's diagonal in the preconditioner. All of it does worse than none, as liblinear found.
DIAGONAL_SHARE = 0.01
WORTH_SELECTING = 0.5  # of the rows; copying more costs what it saves


def newton_rule(objective: Objective, forcing: float = FORCING, *, thins: bool = True) -> StepRule:
    def newton_step(point: Point, goal: float) -> Floats:
        hessian = objective.hessian(point.margins)
        hessian = thinned(hessian) if thins else hessian
        enough = max(forcing * point.gradient_norm, goal / 2)
        return _conjugate_gradients(hessian, point.gradient, enough)

    return StepRule(newton_step, seeks_minimum=True)


def thinned(hessian: Hessian) -> Hessian:
    """Most rows are far from the boundary, and bend the loss less than the penalty does.

    Each of those is kept at random, in proportion to its curvature. The gradient has them all.
    """
    curvature = hessian.curvature
    floor = min(1.0, float(curvature.max()) / 4)
    draws = np.random.default_rng(0).random(len(curvature), np.float32)
    draws *= floor
    is_kept = draws < curvature
    if not floor or np.count_nonzero(is_kept) > WORTH_SELECTING * len(curvature):
        return hessian
    return Hessian(hessian.matrix.select(is_kept), curvature[is_kept].clip(floor), hessian.has_bias)


def _conjugate_gradients(hessian: Hessian, gradient: Floats, enough: float) -> Floats:
    scaling = 1 / (1 - DIAGONAL_SHARE + DIAGONAL_SHARE * hessian.diagonal())
    step, residual = np.zeros(len(gradient)), -gradient
    direction = residual * scaling
    alignment = dot(residual, direction)
    for _ in range(MOST_PRODUCTS):
        product = hessian.times(direction)
        bend = dot(direction, product)
        if not bend > 0:  # every row is saturated, and only the bias is left to move
            return step if step.any() else direction
        length = alignment / bend
        step += length * direction
        residual -= length * product
        if dot(residual, residual) <= enough**2:
            break
        scaled = residual * scaling
        previous, alignment = alignment, dot(residual, scaled)
        direction *= alignment / previous
        direction += scaled
    return step
