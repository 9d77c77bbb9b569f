import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

from mixlife.kb import MixlifeError
from mixlife.models.research.table_statistics import associations, cluster_view


def test_mutual_information_sees_what_pearson_misses():
    line, curve, noise = np.random.default_rng(0).normal(size=(3, 2000))
    table = pd.DataFrame({"line": line, "y": 0.8 * line + 0.6 * noise, "same": 1.0, "text": "a"})
    found = associations(table, "y").set_index("input")
    assert list(found.index) == ["line"]
    assert found.loc["line", "pearson"] == pytest.approx(0.8, abs=0.03)
    # For a bivariate normal the information is −ln(1 − r²) / 2.
    assert found.loc["line", "mutual_information"] == pytest.approx(0.511, abs=0.05)
    bent = associations(pd.DataFrame({"curve": curve, "y": curve**2}), "y").iloc[0]
    assert abs(bent["pearson"]) < 0.15 and bent["mutual_information"] > 1


def test_a_pair_with_few_rows_gets_no_figure():
    table = pd.DataFrame({"rare": [1, 2] + [np.nan] * 18, "y": range(20)})
    row = associations(table, "y").iloc[0]
    assert row["n"] == 2 and np.isnan(row["pearson"])


def test_the_view_separates_planted_clusters():
    x, blob = make_blobs(45, 4, centers=3, cluster_std=0.3, random_state=1)
    view, _ = cluster_view(pd.DataFrame(x).assign(y=blob), "y")
    assert adjusted_rand_score(view["cluster"], blob) == 1
    assert silhouette_score(view[["tsne_1", "tsne_2"]], blob) > 0.7
    with pytest.raises(MixlifeError, match="10 records"):
        cluster_view(pd.DataFrame(x[:5]).assign(y=1.0), "y")
