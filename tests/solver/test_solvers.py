import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from spamlogit.solver import matrix as matrix_module
from spamlogit.solver.descent import Point
from spamlogit.solver.fitting import solve
from spamlogit.solver.matrix import Matrix, PresenceBuilder
from spamlogit.solver.newton import newton_rule
from spamlogit.solver.objective import Objective

SOLVERS = ["newton", "gd"]
DICE = np.random.default_rng(0)
X = DICE.normal(size=(200, 12)) * (DICE.random((200, 12)) < 0.4)
Y = (X @ DICE.normal(size=12) + DICE.normal(size=200) > 0.5).astype(float)
BETA, VECTOR = DICE.normal(size=(2, 13))


def objective(C=2.0, blocks=1, jobs=1, x=X, y=Y):
    parts = [sparse.csr_array(part) for part in np.array_split(x, blocks)]
    return Objective(Matrix(parts, jobs=jobs), y, np.full(len(y), C))


def value_at(beta):
    return objective().value(beta, objective().margins(beta))


def gradient_at(beta):
    return objective().gradient(beta, objective().margins(beta))


def test_gradient_matches_finite_differences():
    slopes = [(value_at(BETA + step) - value_at(BETA - step)) / 2e-6 for step in 1e-6 * np.eye(13)]
    assert gradient_at(BETA) == pytest.approx(slopes, rel=1e-5)


def test_hessian_product_matches_finite_differences():
    curvature = objective().curvature(objective().margins(BETA))
    change = (gradient_at(BETA + 1e-6 * VECTOR) - gradient_at(BETA - 1e-6 * VECTOR)) / 2e-6
    assert objective().hessian_times(VECTOR, curvature) == pytest.approx(change, rel=1e-5)


def test_one_newton_step_matches_the_dense_formula():
    design = np.c_[X, np.ones(len(X))]
    p, penalty = expit(design @ BETA), np.diag([1.0] * 12 + [0.0])
    gradient = 2 * design.T @ (p - Y) + penalty @ BETA
    hessian = 2 * design.T @ (design * (p * (1 - p))[:, None]) + penalty
    point = Point(BETA, design @ BETA, value_at(BETA), gradient, np.linalg.norm(gradient))
    step = newton_rule(objective(), forcing=1e-12)(point, 0)
    assert step == pytest.approx(-np.linalg.solve(hessian, gradient), rel=1e-8)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("C", "blocks"), [(0.01, 1), (1, 3), (100, 20)])
def test_coefficients_match_scikit_learn(solver, C, blocks):
    fit = solve(objective(C, blocks), solver, 1e-11, 10_000)
    theirs = LogisticRegression(C=C, tol=1e-12, solver="newton-cholesky").fit(X, Y)
    assert fit.stop == "converged"
    assert fit.coefficients == pytest.approx(np.append(theirs.coef_, theirs.intercept_), abs=1e-6)
    losses = [iteration.loss for iteration in fit.history]
    assert losses == sorted(losses, reverse=True)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_fit_that_stops_early_says_why(solver):
    assert solve(objective(), solver, 1e-9, 2).stop == "iteration limit"
    assert solve(objective(), solver, 1e-300, 100_000).stop == "stalled"


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_zero_gradient_at_the_start_is_convergence(solver):
    fit = solve(objective(x=np.ones((2, 1)), y=np.array([0.0, 1.0])), solver, 1e-6, 10)
    assert (fit.stop, fit.history) == ("converged", [])


def test_no_margin_overflows():
    margins = np.array([-1e300, -800, 800, 1e300])
    extreme = objective(1.0, x=np.ones((4, 1)), y=np.array([0.0, 1.0, 0.0, 1.0]))
    with np.errstate(over="raise", invalid="raise"):
        assert extreme.value(np.zeros(2), margins) == 1600
        assert extreme.gradient(np.zeros(2), margins).tolist() == [0, 0]
        assert extreme.curvature(margins).tolist() == [0, 0, 0, 0]


def test_the_number_of_cores_changes_no_bit():
    one, four = (solve(objective(blocks=20, jobs=jobs), "newton", 1e-8, 50) for jobs in (1, 4))
    assert one.coefficients.tobytes() == four.coefficients.tobytes()


def test_presence_rows_multiply_like_the_dense_matrix(monkeypatch):
    monkeypatch.setattr(matrix_module, "BLOCK_ENTRIES", 300)
    builder = PresenceBuilder(12)
    for part in np.array_split(X != 0, 9):
        rows = sparse.csr_array(part)
        builder.add_rows(rows.indices.astype(np.uint32), rows.indptr)
    matrix, keys = builder.finish(tol=1e-9)
    dense = (X != 0)[:, keys] * Y[:, None] * BETA[:12]
    scaled = matrix.scaled(Y, BETA[:12])
    assert matrix.block_count > 2
    assert scaled.times(VECTOR[:12]) == pytest.approx(dense @ VECTOR[:12])
    assert scaled.transposed_times(X[:, 0]) == pytest.approx(dense.T @ X[:, 0])
