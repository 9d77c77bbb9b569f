"""Dnssm on unseen studies, with one of their results known, and on KAIST's concretes.

The 883 tests of 224 studies are dealt into ten folds of whole studies. The typical values of fib
Bulletin 34 are in every training part, and are not scored. One study holds a tenth of the records,
so the RMSE of ln is also given with each study weighted equally. In the lower rows, one random
result of each held-out study is revealed, and its other results are scored. Expect a smaller lead
on other collections than on this one.

| Model | RMSE, 10⁻¹² m²/s | RMSE of ln, studies weighted equally |
|---|--:|--:|
| Default | 2.34 | 0.317 |
| XGBoost on ln | 2.61 | 0.341 |
| XGBoost | 2.66 | 0.387 |
| Forest on ln | 2.93 | 0.360 |
| Forest | 2.90 | 0.368 |
| GPBoost | 3.14 | 0.379 |
| One result known: default, calibrated | 2.02 | 0.246 |
| One result known: GPBoost, retrained | 2.59 | 0.283 |
| One result known: forest, scaled by the result | 3.01 | 0.343 |
| One result known: forest, retrained | 2.84 | 0.354 |
| One result known: forest, which ignores it | 2.97 | 0.381 |

With each record weighted equally, the RMSE of ln is 0.363 for XGBoost on ln and 0.401 for the
forest on ln. With one result known, it is 0.367 for the scaled forest and 0.402 for the forest that
ignores the result. The manual's page on accuracy has the others, where the forest is retrained.

KAIST tested four concretes by NT Build 492, at 28 and 90 days. The model sees only the bundled
records, and the cement type is not stated. These results were in view when it was decided that only
EN 197 cements take fib's slope in w/b.
"""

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
