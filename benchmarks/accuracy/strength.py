"""Strength on the unseen mixes of Yeh's set and of BOxCrete.

The mixes are dealt into five folds. Yeh's compositions that differ only by rounding count as one
mix. On Yeh's set, untuned XGBoost has an RMSE of 5.77 MPa and the forest 6.04. On BOxCrete the
forest has 8.49. If the default does not fit Yeh's set alone, its RMSE rises to 6.02 and only 87 %
of results are in range, which is why a large source is fitted alone.
"""

from functools import partial

from ..common import print_markdown
from ..priors.evidence import all_records
from ._rivals import (
    comparison,
    cross_validated,
    default,
    forest,
    pooled_only,
    tuned_xgboost,
    xgboost,
)


def report(title, records, rivals):
    print(f"{title}: {len(records)} records, five folds by mix. RMSE in MPa.\n")
    print_markdown(comparison({n: cross_validated(m, records, "mix") for n, m in rivals.items()}))


if __name__ == "__main__":
    everything = all_records()
    strengths = everything[everything["property"] == "strength"]
    yeh, box = (strengths[strengths["collection"] == name] for name in ("yeh1998", "boxcrete"))
    rivals = {"default": default, "XGBoost": xgboost, "forest": forest}
    report("Yeh", yeh, rivals | {"tuned XGBoost": tuned_xgboost, "pooled only": pooled_only})
    report(
        "BOxCrete's concretes", box, rivals | {"default": partial(default, everything=everything)}
    )
