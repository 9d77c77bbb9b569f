"""Dnssm on unseen studies, with one of their results known, and on KAIST's concretes."""

import numpy as np
import pandas as pd

from mixlife.models.evaluation import folds
from mixlife.models.predict import default_model
from mixlife.models.predictor.model import fit_model

from ..common import print_markdown, scratch
from ._public import add_public
from ._rivals import (
    SEEDS,
    comparison,
    cross_validated,
    default,
    forest,
    on_logarithms,
    records_of,
    scored,
    xgboost,
)

RANGE = ["value", "low", "high"]


def one_result_known(records, seed):
    """Reveal one random result of each held-out study, and score that study's others."""
    found = {name: [] for name in ("default", "forest", "forest, retrained", "forest, scaled")}
    measured = []
    for train, test in folds(records, "study", 10, seed):
        train, test = records.iloc[train], records.iloc[test].sample(frac=1, random_state=seed)
        test = test[test.duplicated("study", keep=False)].assign(source=lambda t: t["study"])
        first = ~test["study"].duplicated().to_numpy()
        known, rest = test[first], test[~first]
        model = fit_model("dnssm", train.assign(source=None))
        plain = forest(train, test)
        factors = pd.Series(known["value"].to_numpy() / plain[first], known["study"])
        found["default"].append(model.predict(rest, known)[RANGE].to_numpy())
        found["forest"].append(plain[~first])
        found["forest, retrained"].append(forest(pd.concat([train, known]), rest))
        found["forest, scaled"].append(plain[~first] * factors[rest["study"]].to_numpy())
        measured.append(rest["value"])
    return {name: scored(np.concatenate(measured), np.concatenate(p)) for name, p in found.items()}


def kaist(model):
    add_public("kaist")
    rows = records_of("dnssm", "kaist", least=1).assign(source="a new laboratory")
    table = []
    for i in [None, *rows.index[rows["age_days"] == 28]]:
        others = rows if i is None else rows.drop(i)
        answers = model.predict(others, None if i is None else rows.loc[[i]])
        score = scored(others["value"], answers[RANGE])
        table.append(
            {
                "Calibrated on": "nothing" if i is None else f"{rows['mix'][i]} at 28 d",
                "Median error, %": score["median_error_pct"],
                "In the 90 % range": f"{score['coverage'] * len(others):.0f} of {len(others)}",
            }
        )
    return table


if __name__ == "__main__":
    with scratch():
        records = records_of("dnssm")
        print(f"Unseen studies: {len(records)} records, ten folds. The ratio is of RMSE of ln.\n")
        rivals = {"default": default, "forest": forest, "XGBoost": xgboost}
        rivals |= {"forest on ln": on_logarithms(forest), "XGBoost on ln": on_logarithms(xgboost)}
        scores = {name: cross_validated(m, records, "study", 10) for name, m in rivals.items()}
        print_markdown(comparison(scores, "rmse_ln"))

        print("One result of the unseen study known. The ratio is of mean squared error.\n")
        runs = [one_result_known(records, seed) for seed in SEEDS]
        means = {name: pd.DataFrame([run[name] for run in runs]).mean() for name in runs[0]}
        print_markdown(comparison(means, "mse"))

        print("KAIST's concretes, cement type unstated, from the bundled records alone.\n")
        print_markdown(kaist(default_model("dnssm")))
