import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from scipy.special import eval_gegenbauer
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.estimator_checks import check_estimator

from mixlife.models.estimators.regressors import KELM, XSVR, gegenbauer_kernel, solve_programme


def test_in_one_dimension_the_kernel_sums_gegenbauer_polynomials():
    x = np.linspace(-1, 1, 7)[:, None]
    values = eval_gegenbauer(np.arange(6), 0.7, x)
    expected = np.exp(-0.3 * (x - x.T) ** 2) * (values @ values.T)
    assert gegenbauer_kernel(x, x, 5, 0.7, 0.3) == pytest.approx(expected)


@given(st.integers(0, 999), st.floats(0.1, 100), st.floats(0, 1), st.floats(0, 0.5))
def test_the_solution_is_that_of_the_papers_dual(seed, c, lambda2, epsilon):
    random, m, lambda1 = np.random.default_rng(seed), 12, 0.5
    x, y = random.uniform(-0.5, 0.5, (m, 3)), random.normal(size=m)
    k = gegenbauer_kernel(x, x, 3, 1.0, 2.0)

    # Equations 24 to 27.
    a = np.eye(4 * m)
    a[2 * m :, : 2 * m] = np.block([[-k, k], [k, -k]])
    inverse = np.repeat([1 / lambda1, 1 / lambda1, 1 / c, 1 / c], m)
    b, e, g = (np.repeat(v, m) for v in ([1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, -1]))
    q = a * inverse @ a.T + np.outer(g, g)
    linear = lambda2 * a @ (inverse * b) - epsilon * e - g * np.tile(y, 4)
    root = np.linalg.cholesky(q)
    u = nnls(root.T, np.linalg.solve(root, linear), maxiter=10_000)[0]
    z = inverse * (a.T @ u - lambda2 * b)

    weights, bias = solve_programme(k, y, c, lambda1, lambda2, epsilon)
    assert weights == pytest.approx(z[:m] - z[m : 2 * m], abs=1e-3)
    assert bias == pytest.approx(g @ u, abs=1e-3)


def test_it_learns_a_smooth_function_of_five_inputs():
    x = np.random.default_rng(0).normal(size=(600, 5))
    y = 1000 + np.exp(0.2 * x[:, 0]) + 0.3 * x[:, 1] * x[:, 2] + x[:, 3]
    assert XSVR(C=1e4, sigma=0.2).fit(x[:100], y[:100]).score(x[100:], y[100:]) > 0.999


@pytest.mark.filterwarnings("ignore")
def test_it_is_a_scikit_learn_estimator():
    assert all(check["status"] != "failed" for check in check_estimator(XSVR(), on_fail=None))


@given(st.integers(0, 99), st.floats(0.01, 1e4), st.none() | st.floats(1e-3, 3))
def test_kelm_is_kernel_ridge_regression(seed, c, gamma):
    rng = np.random.default_rng(seed)
    x, y, new = rng.normal(size=(40, 3)), rng.normal(size=40), rng.normal(size=(2100, 3))
    expected = KernelRidge(alpha=1 / c, kernel="rbf", gamma=gamma).fit(x, y).predict(new)
    np.testing.assert_allclose(KELM(c, gamma).fit(x, y).predict(new), expected, atol=1e-6)
