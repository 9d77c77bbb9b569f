"""What a table shows before any model is fitted: correlations, clusters and the t-SNE view."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.feature_selection import mutual_info_regression
from sklearn.manifold import TSNE

from ...kb.messages import MixlifeError
from ..estimators.clusters import elbow

#: Fewer rows than this give no mutual information and no t-SNE view.
FEWEST_ROWS = 10
#: The t-SNE view draws a sample of this size from a larger table.
MOST_EMBEDDED = 2000


def varying(table: pd.DataFrame) -> pd.DataFrame:
    """Return the numeric columns that take more than one value, as floats."""
    numbers = table.select_dtypes("number").astype(float)
    return numbers.loc[:, numbers.nunique() > 1]


def associations(table: pd.DataFrame, target: str, seed: int = 0) -> pd.DataFrame:
    """Measure how strongly each input goes with the target, over the rows that give both.

    Return ``input``, ``n``, ``pearson`` and ``mutual_information`` (nats, by the estimator of
    Kraskov et al. 2004), the most informative first. ``closest`` is the other input that it
    follows most nearly, and ``closest_pearson`` their r. Text and constant columns are passed over.
    """
    rows, among = [], varying(table.drop(columns=target)).corr(min_periods=FEWEST_ROWS)
    for name in among:
        pair = table[[name, target]].dropna().astype(float)
        pearson = information = np.nan
        if len(pair) >= FEWEST_ROWS and pair.nunique().min() > 1:
            pearson = pair[name].corr(pair[target])
            information = mutual_info_regression(pair[[name]], pair[target], random_state=seed)[0]
        others = among[name].drop(name).dropna()
        closest = others.abs().idxmax() if len(others) else None
        rows.append((name, len(pair), pearson, information, closest, others.get(closest, np.nan)))
    names = ["input", "n", "pearson", "mutual_information", "closest", "closest_pearson"]
    result = pd.DataFrame(rows, columns=names)
    return result.sort_values("mutual_information", ascending=False, ignore_index=True)


def cluster_view(
    table: pd.DataFrame, target: str, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Map the records to a plane by t-SNE, and cluster them by k-means with the elbow rule.

    Both work on the standardised inputs, with a gap at its column's mean, and never see the
    target. The view is for looking at: no model is fitted to it.

    Return the view (``tsne_1``, ``tsne_2``, ``cluster`` from 1, the target) and `elbow`'s curve.
    """
    if len(table) > MOST_EMBEDDED:
        table = table.sample(MOST_EMBEDDED, random_state=seed)
    inputs = varying(table.drop(columns=target))
    if len(table) < FEWEST_ROWS or inputs.shape[1] < 2:
        raise MixlifeError(f"A t-SNE view needs {FEWEST_ROWS} records and two inputs that vary.")
    x = ((inputs - inputs.mean()) / inputs.std(ddof=0)).fillna(0).to_numpy()
    centres, curve = elbow(x, seed)
    plane = TSNE(perplexity=min(30, (len(x) - 1) / 3), max_iter=500, random_state=seed)
    view = pd.DataFrame(plane.fit_transform(x), columns=["tsne_1", "tsne_2"], index=table.index)
    view["cluster"] = cdist(x, centres).argmin(axis=1) + 1
    view[target] = table[target].to_numpy()
    return view, curve
