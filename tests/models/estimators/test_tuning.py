import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from mixlife.kb.messages import listening
from mixlife.models.estimators.optimisers import METHODS
from mixlife.models.estimators.regressors import KELM
from mixlife.models.estimators.tuning import FoldArrays, backward_selection, tune, value_at

rng = np.random.default_rng(0)
X = rng.integers(0, 4, (60, 3)).astype(float)  # many rows repeat
Y = X[:, 0] + np.sin(X[:, 1]) + rng.normal(0, 0.3, 60)
PENALTY = {"alpha": (1e-3, 1e3, "log")}


def folds(y=Y):
    return [FoldArrays(X[a], y[a], X[b], y[b]) for a, b in KFold(3).split(X)]


def reference(model, y=Y, scoring="neg_mean_squared_error"):
    return cross_val_score(model, X, y, cv=KFold(3), scoring=scoring).mean()


@pytest.mark.parametrize("fixed", [{}, {"fit_intercept": False}, {"positive": True}])
def test_ridge_errors_equal_scikit_learns(fixed):
    search = tune(Ridge(**fixed), PENALTY, folds(), method="random", budget=4)
    expected = [-reference(Ridge(alpha, **fixed)) for alpha in search.history["alpha"]]
    np.testing.assert_allclose(search.history["error"], expected, rtol=1e-9)


def test_kelm_errors_equal_kernel_ridge_regressions():
    space = {"C": (0.01, 1e4, "log"), "gamma": (1e-3, 100.0, "log")}
    history = tune(KELM(), space, folds(), method="random", budget=8).history
    models = [KernelRidge(1 / r.C, kernel="rbf", gamma=r.gamma) for r in history.itertuples()]
    np.testing.assert_allclose(history["error"], [-reference(m) for m in models], rtol=1e-7)


def test_kelm_keeps_its_default_for_what_is_not_searched():
    search = tune(KELM(), {"C": (0.1, 10.0)}, folds(), method="random", budget=1)
    assert search.error == pytest.approx(-reference(KELM(**search.best)))


def test_a_classifiers_error_is_its_share_of_misses():
    labels = (Y > 2).astype(int) * 3
    space = {"n_neighbors": (1, 9), "weights": ["uniform", "distance"]}
    search = tune(KNeighborsClassifier(), space, folds(labels), method="genetic", budget=6)
    accuracy = reference(KNeighborsClassifier(**search.best), labels, "accuracy")
    assert search.error == pytest.approx(1 - accuracy)


@pytest.fixture(scope="module")
def grid():
    return tune(Ridge(), PENALTY, folds(), method="random", budget=500, seed=9)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_comes_near_the_best_of_a_fine_grid(method, grid):
    if method == "optuna":
        pytest.importorskip("optuna")
    search = tune(Ridge(), PENALTY, folds(), method=method, budget=25)
    assert search.error < 1.005 * grid.error
    assert search.history["best_error"].is_monotonic_decreasing
    assert search.history.loc[search.history["error"].idxmin(), "alpha"] == search.best["alpha"]


def test_workers_change_nothing_and_progress_counts_the_budget():
    tree, space = DecisionTreeRegressor(random_state=0), {"max_depth": (1, 6)}
    totals = []
    with listening(print, lambda items, _, total: totals.append(total) or items):
        serial = tune(tree, space, folds(), method="firefly", budget=12, progress=True)
    with joblib.parallel_config("threading"):
        parallel = tune(tree, space, folds(), method="firefly", budget=12, jobs=2)
    assert serial.history.equals(parallel.history)
    assert totals == [12]


@given(st.floats(0, 1))
def test_values_stay_on_their_axis(position):
    assert value_at((2, 5), position) in (2, 3, 4, 5)
    assert isinstance(value_at((1, 100, "log"), position), int)
    assert value_at(["a", None], position) in ("a", None)
    assert value_at((0.01, 100.0, "log"), position) == pytest.approx(10 ** (4 * position - 2))


def test_keeps_the_columns_that_matter_as_scikit_learn_does():
    x = np.random.default_rng(0).normal(size=(90, 5))
    y = x[:, 1] - 2 * x[:, 3]
    model = KNeighborsRegressor(3)
    folds = [FoldArrays(x[a], y[a], x[b], y[b]) for a, b in KFold(3).split(x)]
    reference = SequentialFeatureSelector(
        model, tol=0, direction="backward", scoring="neg_mean_squared_error", cv=KFold(3)
    )
    assert backward_selection(model, folds) == [1, 3]
    assert reference.fit(x, y).get_support(indices=True).tolist() == [1, 3]


def test_one_column_always_stays():
    x, y = np.zeros((8, 3)), np.arange(8.0)
    assert (
        len(backward_selection(KNeighborsRegressor(2), [FoldArrays(x[:6], y[:6], x[6:], y[6:])]))
        == 1
    )
