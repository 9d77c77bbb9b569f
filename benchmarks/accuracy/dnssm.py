"""Dnssm on unseen studies, with one of their results known, and on KAIST's concretes."""

import numpy as np
import pandas as pd

from mixlife.kb.mix.conditions import typical
from mixlife.models.evaluation import folds
from mixlife.models.predict import default_model
from mixlife.models.predictor.model import fit_model

from ..common import print_markdown, scratch
from ._public import add_public
from ._rivals import SEEDS, default, forest, gpboost, on_logarithms, records_of, scored, xgboost
from ._unseen import RANGE

RIVALS = {"forest": forest, "XGBoost": xgboost}
RIVALS |= {f"{name} on ln": on_logarithms(rival) for name, rival in RIVALS.items()}
RIVALS["GPBoost on ln"] = on_logarithms(gpboost)


def nothing_known(train, test, seed):
    return test, {
        name: model(train, test) for name, model in {"default": default, **RIVALS}.items()
    }


def one_result_known(train, test, seed):
    """Reveal one random result of each held-out study, and predict that study's others."""
    test = test.sample(frac=1, random_state=seed)
    test = test[test.duplicated("study", keep=False)].assign(source=lambda t: t["study"])
    first = ~test["study"].duplicated().to_numpy()
    known, rest = test[first], test[~first]
    plain, both = forest(train, test), pd.concat([train, known])
    factors = pd.Series(known["value"].to_numpy() / plain[first], known["study"])
    return rest, {
        "default": fit_model("dnssm", train.assign(source=None)).predict(rest, known)[RANGE],
        "forest": plain[~first],
        "forest, scaled": plain[~first] * factors[rest["study"]].to_numpy(),
        **{f"{n}, retrained": RIVALS[n](both, rest) for n in ("forest", "GPBoost on ln")},
    }


def compared(records, predict):
    """Typical values are in every training part, and are never scored."""
    guide, tests, runs = records[typical(records)], records[~typical(records)], []
    for seed in SEEDS:
        rows, found = zip(
            *(
                predict(pd.concat([tests.iloc[train], guide]), tests.iloc[test], seed)
                for train, test in folds(tests, "study", 10, seed)
            ),
            strict=True,
        )
        rows = pd.concat(rows)
        for name in found[0]:
            predicted = np.concatenate([fold[name] for fold in found])
            runs.append({"model": name} | scored(rows["value"], predicted, rows["study"]))
    means = pd.DataFrame(runs).groupby("model", sort=False).mean()
    equal = np.sqrt(means["mse_ln_equal"])
    columns = {
        "RMSE": means["rmse"],
        "RMSE of ln": means["rmse_ln"],
        "Default ÷ this": means["rmse_ln"]["default"] / means["rmse_ln"],
        "Studies weighed equally": equal,
        "Default ÷ this, equally": equal["default"] / equal,
        "The same, squared": (equal["default"] / equal) ** 2,
        "In range, %": 100 * means["coverage"],
    }
    return pd.DataFrame(columns).reset_index()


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
        print("Unseen studies, ten folds.\n")
        print_markdown(compared(records, nothing_known))
        print("One result of the unseen study known.\n")
        print_markdown(compared(records, one_result_known))
        print("KAIST's concretes, cement type unstated, from the bundled records alone.\n")
        print_markdown(kaist(default_model("dnssm")))
