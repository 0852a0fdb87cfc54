from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from spamlogit.solver.descent import Point
from spamlogit.solver.fitting import solve
from spamlogit.solver.matrix import Matrix, column_lists
from spamlogit.solver.newton import newton_rule, thinned
from spamlogit.solver.objective import Hessian, Objective
from spamlogit.solver.row_block import RowBlock
from spamlogit.training.stores.local import LocalStore

SOLVERS = ["newton", "gd"]
DICE = np.random.default_rng(0)
X = DICE.normal(size=(200, 12)) * (DICE.random((200, 12)) < 0.4)
Y = (X @ DICE.normal(size=12) + DICE.normal(size=200) > 0.5).astype(float)
BETA, VECTOR = DICE.normal(size=(2, 13))


def matrix(x=X, blocks=1, jobs=1, make=RowBlock.of_sparse, budget=10**9):
    parts, store = list(map(sparse.csr_array, np.array_split(x, blocks))), LocalStore(budget)
    columns = column_lists(store.fill(make, parts, jobs))
    return Matrix(store, columns, np.array([p.shape[0] for p in parts]), x.shape[1], jobs=jobs)


def objective(C=2.0, blocks=1, jobs=1, x=X, y=Y):
    return Objective(matrix(x, blocks, jobs), y, np.full(len(y), float(C)))


def value_at(beta):
    return objective().value(beta, objective().margins(beta))


def gradient_at(beta):
    return objective().gradient(beta, objective().margins(beta))


def test_gradient_matches_finite_differences():
    slopes = [(value_at(BETA + step) - value_at(BETA - step)) / 2e-6 for step in 1e-6 * np.eye(13)]
    assert gradient_at(BETA) == pytest.approx(slopes, rel=1e-5)


def test_hessian_product_matches_finite_differences():
    hessian = objective().hessian(objective().margins(BETA))
    change = (gradient_at(BETA + 1e-6 * VECTOR) - gradient_at(BETA - 1e-6 * VECTOR)) / 2e-6
    assert hessian.times(VECTOR) == pytest.approx(change, rel=1e-5)
    assert hessian.diagonal() == pytest.approx([hessian.times(unit) @ unit for unit in np.eye(13)])


def test_one_newton_step_matches_the_dense_formula():
    design = np.c_[X, np.ones(len(X))]
    p, penalty = expit(design @ BETA), np.diag([1.0] * 12 + [0.0])
    gradient = 2 * design.T @ (p - Y) + penalty @ BETA
    hessian = 2 * design.T @ (design * (p * (1 - p))[:, None]) + penalty
    point = Point(BETA, design @ BETA, value_at(BETA), gradient, np.linalg.norm(gradient))
    step = newton_rule(objective(), forcing=1e-12, thins=False).step(point, 0)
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
        assert extreme.hessian(margins).curvature.tolist() == [0, 0, 0, 0]


def test_the_number_of_cores_changes_no_bit():
    one, four = (solve(objective(blocks=20, jobs=jobs), "newton", 1e-8, 50) for jobs in (1, 4))
    assert one.coefficients.tobytes() == four.coefficients.tobytes()


def test_a_thinned_hessian_has_few_rows_and_bends_as_much():
    x = np.tile(X, (100, 1))
    whole = Hessian(matrix(x, blocks=3), np.where(np.arange(len(x)) % 199, 0.2, 5.0))
    thin = thinned(whole)
    assert len(thin.curvature) < len(x) / 4
    assert thin.diagonal() == pytest.approx(whole.diagonal(), rel=0.15)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_start_from_a_sample_ends_at_the_optimum_of_all_the_rows(solver):
    many = solve(
        objective(0.01, 5, x=np.tile(X, (100, 1)), y=np.tile(Y, 100)), solver, 1e-10, 9_999
    )
    few = solve(objective(1), solver, 1e-10, 9_999)
    assert many.coefficients == pytest.approx(few.coefficients, abs=1e-7)


@pytest.mark.parametrize("budget", [0, 2_000, 10**9], ids=["on disk", "some on disk", "in memory"])
def test_scaled_ones_multiply_like_the_dense_matrix(budget):
    def ones(part):
        return RowBlock.of(np.diff(part.indptr), [part.indices], part.shape[1])

    used, rows = np.arange(1, 12, 2), Y > 0
    stored = matrix(blocks=9, make=ones, budget=budget)
    scaled = replace(stored, row_scale=X[:, 1] + 1, used=used, column_scale=BETA[:6])
    dense = (X != 0)[:, used] * (X[:, 1:2] + 1) * BETA[:6]
    assert scaled.times(VECTOR[:6]) == pytest.approx(dense @ VECTOR[:6])
    assert scaled.transposed_times(X[:, 0]) == pytest.approx(dense.T @ X[:, 0])
    assert scaled.transposed_times(Y, squared=True) == pytest.approx(dense.T**2 @ Y)
    assert scaled.select(rows).times(VECTOR[:6]) == pytest.approx(dense[rows] @ VECTOR[:6])
