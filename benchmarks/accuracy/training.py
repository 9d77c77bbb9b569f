"""The figures in docs/training.md: coverage of the conformal ranges, and the leak test."""

import numpy as np
import pandas as pd

from mixlife.kb import training_records
from mixlife.models.evaluation import evaluate
from mixlife.models.research import Settings

from ..common import print_markdown, scratch

SEEDS = range(3)
#: Every step that learns from the target, on top of each model alone.
PIPELINES = [
    Settings("ridge", features=True, select=True, tune="optuna", label="cluster features, ridge"),
    Settings("xgboost", features=True, label="cluster features, XGBoost"),
    Settings("kelm", tune="sparrow", budget=10, filter="iqr", label="tuned KELM, filtered"),
    Settings("svr", impute="neural", filter="isolation-forest", label="imputed SVR, filtered"),
]


def coverage(property):
    runs = [evaluate(property, "all", seed=seed, baselines=False).scores for seed in SEEDS]
    scores = pd.concat(runs).query("model != 'default'")
    shares = 100 * scores.groupby("model")["coverage"].mean()
    return {
        "property": property,
        "split": scores["split"].iloc[0],
        "models": len(shares),
        "least covered, %": shares.min(),
        "most covered, %": shares.max(),
    }


def leak(property, split):
    records = training_records(property)
    records["value"] = np.random.default_rng(0).permutation(records["value"])
    scores = evaluate(property, ["all", *PIPELINES], split=split, records=records, baselines=False)
    best = scores.scores.loc[scores.scores["r2"].idxmax()]
    return {
        "target shuffled": property,
        "split": split,
        "pipelines": len(scores.scores),
        "highest R²": best["r2"],
        "by": best["model"],
    }


if __name__ == "__main__":
    with scratch():
        print_markdown(
            [coverage(p) for p in ("dnssm", "strength", "carbonation_depth", "bulk_diffusion")]
        )
        print_markdown([leak("dnssm", "study"), leak("dnssm", "row"), leak("strength", "row")])
