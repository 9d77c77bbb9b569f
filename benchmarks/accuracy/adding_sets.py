"""What adding a public set to a fresh install does to the error on each other collection.

Every other collection of the property is scored on its unseen studies, with no source. Hule's and
Yeh's are scored on unseen mixes. The table gives the change, in %, on the largest bundled
collection.

| Property | Added | RMSE | RMSE of ln |
|---|---|--:|--:|
| Dnssm | ``kaist`` | −0.5 | −0.5 |
| Carbonation | ``liu2025`` | +0.5, from 1.45 mm | +0.2 |
| Strength | ``kaist`` | 0.0 | +0.1 |
| Strength | ``boxcrete`` | 0.0 | 0.0 |
| Strength | ``phoeuk2023`` | −0.1 | 0.0 |
| Strength | ``en-cube-strength`` | 0.0 | +0.4 |
| Strength | ``freeze-thaw`` | 0.0 | +0.2 |
| Strength | All five | −0.1 | +0.4 |

In two cases another collection fares worse. ``kaist`` changes the errors on fib's typical values by
−10.2 and +3.5 %, and ``phoeuk2023`` raises both errors on Hule's strengths by 0.3 %.

The changes are small partly because a set does not move the priors that it taught. Charge passed
and surface chloride have too few other records to score, and the records of ``florida`` train
nothing.
"""

import pandas as pd

from ..common import print_markdown
from ..priors.evidence import all_records
from ._rivals import scored
from ._unseen import RANGE, installed, unseen_folds

#: The other properties have no public set, or too few other records to fit or score.
PROPERTIES = "dnssm", "carbonation_depth", "strength"
SEEDS = range(3)


def errors(name, everything, seed):
    records = everything[everything["property"] == name]
    public = list(records["collection"][~records["bundled"]].unique())
    choices = {"nothing": [], **{one: [one] for one in public}}
    if len(public) > 1:
        choices["all"] = public
    found = {added: [] for added in choices}
    for train, test, learned in unseen_folds(name, everything, seed):
        for added, sets in choices.items():
            found[added].append(installed(train, learned, sets).predict(test)[RANGE])
    before = pd.concat(found["nothing"]).dropna()  # only rows that had a number can get worse
    for added, parts in found.items():
        after = pd.concat(parts).loc[before.index]
        for collection, own in records.loc[before.index].groupby("collection"):
            if len(own) >= 8 and collection != added:
                score = scored(own["value"], after.loc[own.index])
                yield {"Added": added, "on": collection} | score


if __name__ == "__main__":
    everything = all_records()
    for name in PROPERTIES:
        runs = pd.DataFrame([row for seed in SEEDS for row in errors(name, everything, seed)])
        means = runs.groupby(["Added", "on"], sort=False)[["rmse", "rmse_ln"]].mean()
        change = 100 * (means / means.loc["nothing"] - 1)
        cells = change.apply(lambda c: f"{c.rmse:+.1f} / {c.rmse_ln:+.1f}", axis=1).unstack()
        cells.loc["nothing"] = means.loc["nothing"].apply(
            lambda c: f"{c.rmse:.3g} / {c.rmse_ln:.3f}", axis=1
        )
        print(f"{name}: RMSE / RMSE of ln with nothing added, and their change in %.\n")
        print_markdown(cells.loc[runs["Added"].unique()].fillna("").reset_index())
