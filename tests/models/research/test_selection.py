import numpy as np
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor

from mixlife.models.research import backward_selection
from mixlife.models.research.tuning import Fold


def test_keeps_the_columns_that_matter_as_scikit_learn_does():
    x = np.random.default_rng(0).normal(size=(90, 5))
    y = x[:, 1] - 2 * x[:, 3]
    model = KNeighborsRegressor(3)
    folds = [Fold(x[a], y[a], x[b], y[b]) for a, b in KFold(3).split(x)]
    reference = SequentialFeatureSelector(
        model, tol=0, direction="backward", scoring="neg_mean_squared_error", cv=KFold(3)
    )
    assert backward_selection(model, folds) == [1, 3]
    assert reference.fit(x, y).get_support(indices=True).tolist() == [1, 3]


def test_one_column_always_stays():
    x, y = np.zeros((8, 3)), np.arange(8.0)
    assert len(backward_selection(KNeighborsRegressor(2), [Fold(x[:6], y[:6], x[6:], y[6:])])) == 1
