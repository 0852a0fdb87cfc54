"""Newton's step, H·s = −g, by conjugate gradients: H is never formed."""

import numpy as np

from spamlogit.base.arrays import Floats
from spamlogit.solver.descent import Point, StepRule
from spamlogit.solver.objective import Objective, dot

# Far from the optimum an exact step is wasted, so stop at this share of ‖g‖.
FORCING = 0.2
MOST_PRODUCTS = 250


def newton_rule(objective: Objective, forcing: float = FORCING) -> StepRule:
    def newton_step(point: Point, goal: float) -> Floats:
        curvature = objective.curvature(point.margins)
        step = np.zeros(objective.size)
        residual = -point.gradient
        direction = residual.copy()
        residual_square = point.gradient_norm**2
        for _ in range(MOST_PRODUCTS):
            product = objective.hessian_times(direction, curvature)
            bend = dot(direction, product)
            if not bend > 0:  # every row is saturated, and only the bias is left to move
                return step if step.any() else direction
            length = residual_square / bend
            step += length * direction
            residual -= length * product
            previous, residual_square = residual_square, dot(residual, residual)
            if residual_square <= max(forcing * point.gradient_norm, goal / 2) ** 2:
                break
            direction *= residual_square / previous
            direction += residual
        return step

    return newton_step
