"""Strength on the unseen mixes of Yeh's set and of BOxCrete."""

from ..common import print_markdown, scratch
from ._public import add_public
from ._rivals import (
    comparison,
    cross_validated,
    default,
    forest,
    records_of,
    tuned_xgboost,
    xgboost,
)


def report(title, records, rivals):
    print(f"{title}: {len(records)} records, five folds by mix. RMSE in MPa.\n")
    print_markdown(comparison({n: cross_validated(m, records, "mix") for n, m in rivals.items()}))


if __name__ == "__main__":
    with scratch():
        rivals = {"default": default, "XGBoost": xgboost, "forest": forest}
        report("Yeh", records_of("strength", "yeh1998"), rivals | {"tuned XGBoost": tuned_xgboost})
        add_public("boxcrete")
        report("BOxCrete", records_of("strength", "boxcrete"), rivals)
