"""Runs the chosen solver, from a good start where the data is large."""

from collections.abc import Callable

from spamlogit.base.arrays import Floats
from spamlogit.solver.descent import Fit, minimise
from spamlogit.solver.gradient_descent import gradient_descent_rule
from spamlogit.solver.newton import newton_rule
from spamlogit.solver.objective import Objective

STEP_RULES = {"newton": newton_rule, "gd": gradient_descent_rule}
# The first, long steps need no more than a sample of the rows.
SAMPLE_STEP = 8


def solve(
    objective: Objective,
    solver: str,
    tol: float,
    max_iter: int,
    start: Floats | None = None,
    report: Callable[[float], None] = lambda share_done: None,
) -> Fit:
    if start is None and objective.matrix.block_count >= 2 * SAMPLE_STEP:
        sample = objective.sample(SAMPLE_STEP)
        if 0 < sample.targets.mean() < 1:
            start = solve(sample, solver, max(tol, 1e-3), max_iter).coefficients
    step_rule = STEP_RULES[solver](objective)
    return minimise(objective, step_rule, tol=tol, max_iter=max_iter, start=start, report=report)
