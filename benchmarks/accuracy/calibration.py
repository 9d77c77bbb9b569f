"""Calibration on some results of an unseen Dnssm study, of which one may be spoiled.

Each study is held out whole. Some of its results are revealed, at random, and its others are
scored, with studies weighted equally. A spoiled result is multiplied by a factor, or in every
second draw divided by it, as a slip would do. Each cell gives the RMSE of ln, and the share of
results in range. The settings for odd results were chosen on the first of the five deals.

| Results known | Studies | All sound | One off by a factor of 3 | One off by a factor of 10 |
|--:|--:|---|---|---|
| 1 | 135 | 0.245, 91 % | 0.641, 70 % | 0.412, 94 % |
| 2 | 97 | 0.225, 91 % | 0.368, 90 % | 0.257, 91 % |
| 3 | 68 | 0.226, 91 % | 0.303, 89 % | 0.247, 90 % |
| 5 | 47 | 0.209, 92 % | 0.248, 91 % | 0.229, 91 % |
| 20 | 3 | 0.212, 87 % | 0.215, 87 % | 0.214, 87 % |

A result that is off by a factor of 3 is named as a conflict in 82 % of cases when it is alone, and
in 95 % or more otherwise. Under 4 % of sound results are named.
"""

import numpy as np
import pandas as pd

from mixlife.models.evaluation import folds
from mixlife.models.predictor.model import fit_model

from ..common import print_markdown, scratch
from ._rivals import SEEDS, forest, records_of

KNOWN, FACTORS, DRAWS = (1, 2, 3, 5, 20), (1, 3, 10), 6


def drawn(studies, random):
    """Copy the studies for each case and draw, each copy as a source of its own."""
    copies = []
    for count in KNOWN:
        enough = studies[studies.groupby("study")["value"].transform("size") > count]
        for draw in range(DRAWS):
            rows = enough.sample(frac=1, random_state=random)
            place = rows.groupby("study").cumcount()
            rows = rows.assign(count=count, known=place < count, first=place == 0)
            for factor in FACTORS:
                source = rows["study"] + f" k{count} d{draw} f{factor}"
                value = rows["value"] * np.where(place == 0, float(factor) ** (-1) ** draw, 1)
                copies.append(rows.assign(factor=factor, source=source, value=value))
    return pd.concat(copies, ignore_index=True)


def errors(records, seed):
    random = np.random.default_rng(seed)
    for train, test in folds(records, "study", 10, seed):
        train, test = records.iloc[train], records.iloc[test]
        rows = drawn(test.assign(forest=forest(train, test)), random)
        model = fit_model("dnssm", train.assign(source=None))
        found = model.predict(rows, rows[rows["known"]])
        scored = pd.DataFrame(
            {
                "square": np.log(found["value"] / rows["value"]) ** 2,
                "forest": np.log(rows["forest"] / rows["value"]) ** 2,
                "inside": rows["value"].between(found["low"], found["high"]),
                "ln_sd": found["ln_sd"],
            }
        )
        scored = scored[~rows["known"]].assign(named=np.nan).reindex(rows.index)
        scored.loc[rows["first"], "named"] = 1.0 * (found["conflict"] != "")
        yield scored.astype(float).join(rows[["study", "count", "factor"]])


if __name__ == "__main__":
    with scratch():
        records = records_of("dnssm")
        scored = pd.concat(part for seed in SEEDS for part in errors(records, seed))
    by_study = scored.groupby(["count", "factor", "study"]).mean().groupby(["count", "factor"])
    means, studies = by_study.mean(), by_study.size()
    print("Studies are weighed equally. The ratio is of the squared error of ln.\n")
    print_markdown(
        [
            {
                "Results known": count,
                "Studies": studies[count, factor],
                "One is off by": factor,
                "RMSE of ln": f"{row['square'] ** 0.5:.4f}",
                "÷ the forest": row["square"] / row["forest"],
                "In the 90 % range, %": 100 * row["inside"],
                "Mean ln_sd": row["ln_sd"],
                "It is named, %": 100 * row["named"],
            }
            for (count, factor), row in means.iterrows()
        ]
    )
