"""Runs the chosen solver, from a good start where the data is large."""

from collections.abc import Callable

from spamlogit.base.arrays import Floats
from spamlogit.solver.descent import Fit, minimise
from spamlogit.solver.gradient_descent import gradient_descent_rule
from spamlogit.solver.newton import newton_rule
from spamlogit.solver.objective import Objective

STEP_RULES = {"newton": newton_rule, "gd": gradient_descent_rule}
# The first, long steps need no more than a sample of the rows.
SAMPLE_STEP, SAMPLE_FROM_ROWS, SAMPLE_TOL = 8, 20_000, 1e-2


def solve(
    objective: Objective,
    solver: str,
    tol: float,
    max_iter: int,
    start: Floats | None = None,
    report: Callable[[float], None] = lambda share_done: None,
    *,
    may_sample: bool = True,
) -> Fit:
    if start is None and may_sample and len(objective.costs) >= SAMPLE_FROM_ROWS:
        start = _start_from(objective.sample(SAMPLE_STEP), solver, max_iter)
    step_rule = STEP_RULES[solver](objective)
    return minimise(objective, step_rule, tol=tol, max_iter=max_iter, start=start, report=report)


def _start_from(sample: Objective, solver: str, max_iter: int) -> Floats | None:
    targets = sample.targets
    if not len(targets) or targets.min() == targets.max():
        return None
    return solve(sample, solver, SAMPLE_TOL, max_iter).coefficients
