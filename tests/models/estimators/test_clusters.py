import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsRegressor

from mixlife.models.estimators.clusters import FEATURES, ClusterFeatures, elbow

CORNERS = [(0, 0), (0, 10), (10, 0), (10, 10)]
X, BLOB = make_blobs(120, centers=CORNERS, cluster_std=0.6, random_state=0)
Y = 10.0 * BLOB + np.random.default_rng(0).normal(size=120)


def test_the_elbow_finds_planted_clusters():
    centres, curve = elbow(X)
    assert sorted(map(tuple, np.round(centres))) == CORNERS
    assert curve.loc[curve["chosen"], "clusters"].tolist() == [4]


def test_new_rows_get_the_statistics_of_their_cluster():
    model = ClusterFeatures().fit(X, Y)
    row = pd.Series(model.transform([[10, 0]])[0], ["a", "b", *FEATURES])
    members = pd.Series(Y[BLOB == 2])
    assert row["cluster_mean"] == pytest.approx(members.mean())
    assert row["cluster_std"] == pytest.approx(members.std(ddof=0))
    assert row["cluster_q95"] == pytest.approx(members.quantile(0.95))
    assert (row["cluster_min"], row["cluster_max"]) == (members.min(), members.max())
    nearby = KNeighborsRegressor(5).fit(X, Y).predict([[10, 0]])[0]
    assert row["cluster_neighbours"] == pytest.approx(nearby)


@pytest.mark.parametrize("groups", [None, np.arange(120) // 8, np.zeros(120)])
def test_a_training_row_never_sees_its_own_or_its_groups_target(groups):
    own = np.arange(120) < (8 if groups is not None and groups.any() else 1)
    before = ClusterFeatures().fit_transform(X, Y, groups)
    after = ClusterFeatures().fit_transform(X, Y + 1000 * own, groups)
    np.testing.assert_array_equal(before[own], after[own])
    assert not np.array_equal(before[~own], after[~own])


def test_identical_rows_make_one_cluster():
    made = ClusterFeatures().fit_transform(np.ones((3, 2)), [1.0, 2.0, 6.0])
    assert made.shape == (3, 2 + len(FEATURES))
    assert made[:, 3].tolist() == [4.0, 3.5, 1.5]
