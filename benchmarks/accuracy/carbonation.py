"""Carbonation depth on unseen mixes, and in late years from early ones.

The 291 depths are from one study in Chennai (Hule et al. 2024). Unseen mixes are scored in five
folds, and years 6 to 11 are predicted from the earlier years.

- On unseen mixes the best rival is tuned XGBoost. Fitted to depth ÷ √t it has an RMSE of 2.43 mm,
  and the forest has 2.77 mm.
- In the late years the best rival is tuned XGBoost on depth ÷ √t. Fitted to the depth itself it has
  an RMSE of 3.68 mm, and the forest has 3.79 mm.
- If the default does not fit this source alone, its RMSE is 1.19 mm on unseen mixes and 1.33 mm in
  the late years, with 97 and 93 % of results in range.
"""

import numpy as np

from ..common import print_markdown, scratch
from ._rivals import (
    comparison,
    cross_validated,
    default,
    forest,
    pooled_only,
    records_of,
    scored,
    tuned_xgboost,
)

LATE_DAYS = 5.5 * 365


def on_rate(train, test):
    """Tuned XGBoost on depth divided by the root of time."""
    rates = train.assign(value=train["value"] / np.sqrt(train["exposure_days"]))
    return tuned_xgboost(rates, test) * np.sqrt(test["exposure_days"].to_numpy())


if __name__ == "__main__":
    with scratch():
        records = records_of("carbonation_depth", "hule2024")
    rivals = {"default": default, "tuned XGBoost": tuned_xgboost}
    rivals |= {"tuned XGBoost on depth/√t": on_rate, "forest": forest, "pooled only": pooled_only}
    print(f"Unseen mixes: {len(records)} records, five folds. RMSE in mm.\n")
    print_markdown(comparison({n: cross_validated(m, records, "mix") for n, m in rivals.items()}))

    late = records["exposure_days"] > LATE_DAYS
    early, late = records[~late], records[late]
    print(f"Years 6 to 11 ({len(late)} records) from the earlier years ({len(early)}).\n")
    print_markdown(
        comparison({n: scored(late["value"], m(early, late)) for n, m in rivals.items()})
    )
