"""SHAP values against the shap package's exact explainer, on the same model, rows and background.

The first call of the package compiles its maskers, as it does in every new process.
"""

import time

import numpy as np
import pandas as pd

from mixlife.models.research import explain
from mixlife.models.research.shapley import shapley_values

from ..common import print_markdown, scratch


def compare(name, model, count, effort):
    about = explain(name, model=model)
    inputs = about.table.drop(columns=name)
    rows, background = inputs.sample(count, random_state=0), inputs.sample(50, random_state=1)

    def values(x):
        return about.response.values(pd.DataFrame(x, columns=inputs.columns))

    def package():
        import shap

        return shap.ExactExplainer(values, background.to_numpy())(rows.to_numpy(), silent=True)

    start = time.perf_counter()
    ours = shapley_values(values, rows, background, effort)
    middle = time.perf_counter()
    theirs = package().values
    end = time.perf_counter()
    return {
        "Model": f"{name}, {model}",
        "Inputs": inputs.shape[1],
        "Mixes": count,
        "mixlife, s": middle - start,
        "shap, s": end - middle,
        "Times faster": (end - middle) / (middle - start),
        "Mean difference, % of mean absolute SHAP": float(
            100 * np.abs(ours.to_numpy() - theirs).mean() / np.abs(theirs).mean()
        ),
    }


if __name__ == "__main__":
    with scratch():
        print_markdown(
            [
                {"shap is": "cold"} | compare("dnssm", "xgboost", 1, 110_000),
                {"shap is": "warm"} | compare("dnssm", "xgboost", 200, 3200),
                {"shap is": "warm"} | compare("strength", "xgboost", 50, 3200),
            ]
        )
