"""Tuning KELM, against a plain cross_val_score loop over the very same candidates.

Both sides scale inside each fold, on one core. mixlife's time includes the optimiser's own.
"""

import numpy as np
import pandas as pd
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from mixlife.kb.paths import SEEDS
from mixlife.models.estimators.catalogue import CATALOGUE
from mixlife.models.estimators.tuning import FoldArrays, tune

from ..common import print_markdown, side_by_side


def tables():
    yeh = pd.read_csv(SEEDS / "collections" / "yeh1998" / "records.csv")
    x = yeh.filter(regex="_kg_m3$|^age_days$").to_numpy()
    groups = yeh["mix"].factorize()[0]
    y = yeh["strength"].to_numpy()
    yield "Yeh, first 200", x[:200], y[:200], groups[:200], 40
    yield f"Yeh, {len(y):,}", x, y, groups, 40
    x = np.random.default_rng(0).random((2500, 8))
    yield "made up, 2,500", x, np.sin(3 * x).sum(axis=1), np.arange(2500) // 10, 12


def compare(method, x, y, groups, budget):
    splits = list(GroupKFold(5).split(x, groups=groups))
    entry = CATALOGUE["kelm"]

    def ours():
        folds = []
        for train, test in splits:
            scale = StandardScaler().fit(x[train]).transform
            folds.append(FoldArrays(scale(x[train]), y[train], scale(x[test]), y[test]))
        return tune(entry.build(), entry.space, folds, method=method, budget=budget)

    candidates = ours().history[list(entry.space)].to_dict("records")

    def loop():
        for params in candidates:
            kelm = KernelRidge(1 / params["C"], kernel="rbf", gamma=params["gamma"])
            model = make_pipeline(StandardScaler(), kelm)
            cross_val_score(model, x, y, cv=splits, scoring="neg_mean_squared_error")

    seconds = side_by_side({"mixlife, s": ours, "Loop, s": loop}, repeats=1 + (len(y) < 500))
    return seconds | {"Times faster": seconds["Loop, s"] / seconds["mixlife, s"]}


if __name__ == "__main__":
    with threadpool_limits(1):
        print_markdown(
            [
                {"Records": title, "Optimiser": method, "Candidates": table[-1]}
                | compare(method, *table)
                for title, *table in tables()
                for method in ("optuna", "genetic")
            ]
        )
