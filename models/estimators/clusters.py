"""The features of Beskopylny et al. (2024): k-means clusters, and statistics of the target in each.

The scaled inputs are put into up to 12 clusters, whose number is chosen by the elbow rule. Each row
gains its cluster's number, nine statistics of the target in that cluster, and the mean target of
the five nearest records. A training row gets these from other studies alone, so that it sees what a
new row would see. Where there are too few studies, it gets them from other mixes or rows.
"""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

from ...kb.arrays import Floats

_QUANTILES = {"min": 0, "q5": 5, "q25": 25, "median": 50, "q75": 75, "q95": 95, "max": 100}
#: The eleven columns of the paper's table 2.
FEATURES = ("cluster", *(f"cluster_{name}" for name in ("mean", "std", *_QUANTILES, "neighbours")))
_MOST_CLUSTERS = 12
_BLOCKS = 10


def elbow(x: Floats, seed: int = 0) -> tuple[Floats, pd.DataFrame]:
    """Choose the number of k-means clusters by the elbow rule.

    The elbow is the point of the curve that lies farthest below the line between its ends.
    Return the centres there, and the curve: ``clusters``, ``mean_distance`` from a row of the
    scaled inputs `x` to its centre, and ``chosen``.
    """
    counts = np.arange(1, min(_MOST_CLUSTERS, len(np.unique(x, axis=0))) + 1)
    centres = [KMeans(k, n_init=1, random_state=seed).fit(x).cluster_centers_ for k in counts]
    distance = np.array([cdist(x, found).min(axis=1).mean() for found in centres])
    bend = int(np.argmax(np.linspace(distance[0], distance[-1], len(counts)) - distance))
    curve = {"clusters": counts, "mean_distance": distance, "chosen": counts == counts[bend]}
    return centres[bend], pd.DataFrame(curve)


class ClusterFeatures(TransformerMixin, BaseEstimator):
    """Append each row's cluster, the target's statistics there, and its neighbours' mean target.

    New rows get statistics of all the training rows. The training rows themselves, through
    `fit_transform`, get statistics of other groups alone. Otherwise a model would learn to trust
    columns that hold the answer during training and never afterwards. The paper gives no number
    of `neighbours`.
    """

    def __init__(self, neighbours: int = 5, seed: int = 0) -> None:
        self.neighbours = neighbours
        self.seed = seed

    def fit(self, x: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Find the clusters of scaled, complete inputs."""
        self.x_, self.y_ = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        self.n_features_in_ = self.x_.shape[1]
        centres, _ = elbow(self.x_, self.seed)
        # Numbered by position, since numbering by mean target would leak the target.
        self.centres_ = centres[np.argsort(centres.sum(axis=1), kind="stable")]
        return self

    def transform(self, x: ArrayLike) -> Floats:
        """Return new rows with the features appended."""
        return self._extend(np.asarray(x, dtype=float), self.x_, self.y_)

    def fit_transform(self, x: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Floats:
        """Fit, and return the training rows with features that never saw their group's targets.

        With a single group, or none, each row is a group.
        """
        self.fit(x, y)
        codes = np.arange(len(self.y_))
        if groups is not None and len(np.unique(groups)) > 1:
            codes = np.unique(groups, return_inverse=True)[1]
        blocks = np.random.default_rng(self.seed).permutation(codes.max() + 1)[codes] % _BLOCKS
        result = np.empty((len(codes), self.n_features_in_ + len(FEATURES)))
        for block in np.unique(blocks):
            own = blocks == block
            result[own] = self._extend(self.x_[own], self.x_[~own], self.y_[~own])
        return result

    def _extend(self, x: Floats, known_x: Floats, known_y: Floats) -> Floats:
        cluster = cdist(x, self.centres_).argmin(axis=1)
        known_cluster = cdist(known_x, self.centres_).argmin(axis=1)
        statistics = []
        for number in range(len(self.centres_)):
            members = known_y[known_cluster == number]
            values = members if len(members) else known_y
            quantiles = np.percentile(values, list(_QUANTILES.values()))
            statistics.append([values.mean(), values.std(), *quantiles])
        index = NearestNeighbors(n_neighbors=min(self.neighbours, len(known_y))).fit(known_x)
        nearby = known_y[index.kneighbors(x, return_distance=False)].mean(axis=1)
        return np.column_stack([x, cluster, np.array(statistics)[cluster], nearby])
