import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife.kb.training import IMPUTERS, Preparation


def made_up(gaps):
    x = np.linspace(300, 500, 100)
    whole = np.column_stack([x, x / 1000, np.tile([1.0, 2], 50)])
    holed = whole.copy()
    holed[gaps, 1] = np.nan
    return whole, holed


@pytest.mark.parametrize(("name", "value"), [("mean", 4), ("median", 2), ("none", np.nan)])
def test_simple_imputers(name, value):
    filled = Preparation(name, "none").fit_transform([[1], [2], [9], [np.nan]])
    np.testing.assert_allclose(filled[:, 0], [1, 2, 9, value])


@pytest.mark.parametrize("name", ["knn", "regression", "neural", "paper1"])
def test_imputers_that_use_the_other_inputs(name):
    whole, holed = made_up(slice(5, 95, 9))
    np.testing.assert_allclose(Preparation(name, "none").fit_transform(holed), whole, atol=0.01)


def test_paper_1_takes_the_mean_for_few_gaps():
    _, holed = made_up([3, 4])
    filled = Preparation("paper1", "none").fit_transform(holed)
    assert filled[3, 1] == pytest.approx(np.nanmean(holed[:, 1]))


def test_scalers_learn_from_the_training_rows_alone():
    train, new = [[1.0], [3]], [[5.0]]
    assert Preparation(scale="min-max").fit(train).transform(new) == pytest.approx(2)
    assert Preparation(scale="z-score").fit(train).transform(new) == pytest.approx(3)


@given(st.integers(0, 999), st.sampled_from([i for i in IMPUTERS if i not in ("none", "neural")]))
def test_known_cells_are_untouched_and_filled_ones_lie_among_them(seed, name):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(size=(12, 3))
    x[2:][rng.random((10, 3)) < 0.3] = np.nan
    filled = Preparation(name, "none").fit_transform(x)
    assert (filled[~np.isnan(x)] == x[~np.isnan(x)]).all()
    assert ((np.nanmin(x, axis=0) <= filled) & (filled <= np.nanmax(x, axis=0))).all()


def test_a_column_that_a_fold_lacks_carries_nothing():
    fitted = Preparation("knn", "none").fit([[1, np.nan], [2, np.nan]])
    np.testing.assert_array_equal(fitted.transform([[1, 99]]), [[1, 0]])
