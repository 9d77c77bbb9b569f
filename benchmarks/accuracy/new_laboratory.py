"""Strength in a laboratory never seen, from the bundled records and the learned priors alone.

The rows carry no source. The rivals are fitted to the logarithms of the other studies of
``en-cube-strength``, in five folds of whole studies. With studies weighted equally, the RMSE of ln
is 0.180 for the default, 0.182 for XGBoost, 0.191 for the forest and 0.211 for GPBoost.

The table shows what happens when the cement's class is not known. A range's factor is its upper end
over its lower end. Without a class, the range has to serve cements from anywhere, and it is then
too wide for European ones.

| Rows | RMSE of ln | Studies weighted equally | Median factor | In range |
|---|--:|--:|--:|--:|
| The EN cubes, with their class withheld | 0.193 | 0.202 | 2.21 | 96.2 % |
| 886 rows of ``phoeuk2023`` at 28 days, with no cement type | 0.288 | 0.283 | 2.38 | 86.9 % |
"""

import numpy as np
import pandas as pd

from ..common import print_markdown
from ..priors.evidence import all_records
from ._rivals import SEEDS, forest, gpboost, on_logarithms, scored, xgboost
from ._unseen import RANGE, installed, unseen_folds

CUBES, CLASS = "en-cube-strength", r" ?\d2\.5 ?[RN]?"


def cases(train, test, learned):
    """Yield a name, the test rows and their predictions."""
    model, cubes = installed(train, learned), test[test["collection"] == CUBES]
    unclassed = cubes.assign(cement_type=cubes["cement_type"].str.replace(CLASS, "", regex=True))
    others = test[(test["collection"] == "phoeuk2023") & (test["age_days"] == 28)]
    yield "EN cubes", cubes, model.predict(cubes)[RANGE]
    yield "EN cubes, class withheld", cubes, model.predict(unclassed)[RANGE]
    yield "phoeuk2023 at 28 d, with no cement type", others, model.predict(others)[RANGE]
    own = train[train["collection"] == CUBES]
    rivals = {"GPBoost": gpboost, "XGBoost": xgboost, "forest": forest}
    for name, rival in rivals.items():
        found = pd.DataFrame({"value": on_logarithms(rival)(own, cubes)}, cubes.index)
        yield f"EN cubes, {name} on ln of the other cubes", cubes, found


def scores(everything, seed):
    parts = {}
    for fold in unseen_folds("strength", everything, seed):
        for name, rows, found in cases(*fold):
            parts.setdefault(name, []).append(found.assign(y=rows["value"], study=rows["study"]))
    for name, found in parts.items():
        found = pd.concat(found).reindex(columns=[*RANGE, "y", "study"])
        score = scored(found["y"], found[RANGE].dropna(axis=1, how="all"))
        squares = np.log(found["value"] / found["y"]) ** 2
        yield {
            "Rows": name,
            "Records": len(found),
            "RMSE of ln": score["rmse_ln"],
            "Studies weighed equally": np.sqrt(squares.groupby(found["study"]).mean().mean()),
            "Median factor of the range": (found["high"] / found["low"]).median(),
            "In range, %": 100 * score["coverage"],
        }


if __name__ == "__main__":
    everything = all_records()
    runs = pd.DataFrame([row for seed in SEEDS for row in scores(everything, seed)])
    print_markdown(runs.groupby("Rows", sort=False, as_index=False).mean())
