"""Simple rivals that any model has to beat."""

import numpy as np
import pandas as pd

from ...kb.paths import constants
from ..estimators.pipeline import Array
from ..estimators.splits import Positions
from ..life.life365 import life365_diffusion

BASELINE, LIFE_365 = "baseline", "life-365"


def baseline_predictions(
    property: str, numbers: pd.DataFrame, train: Positions, test: Positions
) -> dict[str, Array]:
    """Predict the test rows of `numeric_columns` by each baseline that applies to any of them."""
    found = {BASELINE: power_law(numbers.iloc[train], property, numbers.iloc[test])}
    if property in ("dnssm", "bulk_diffusion"):
        formula = life365(numbers, property)
        if not np.isnan(formula).all():
            found[LIFE_365] = formula[test]
    return found


def power_law(known: pd.DataFrame, property: str, rows: pd.DataFrame) -> Array:
    """Fit a product of powers of w/b, age and exposure time, by least squares on logarithms."""
    known = known[known[property] > 0]
    if known.empty:
        return np.zeros(len(rows))
    x, new = (
        frame[["ln_age_days", "ln_exposure_days"]].assign(w_b=np.log(frame["w_b"]))
        for frame in (known, rows)
    )
    y, centre = np.log(known[property]), x.mean().where(x.max() > x.min())
    slopes = np.linalg.lstsq((x - centre).fillna(0), y - y.mean())[0]
    return np.exp(y.mean() + (new - centre).fillna(0).to_numpy() @ slopes)


def life365(numbers: pd.DataFrame, property: str) -> Array:
    """Return Life-365's coefficient at the test age, or its mean over a bulk diffusion test.

    It is NaN for a mix that the formula does not cover.
    """
    covered = constants("life365")["range"]
    shares = numbers[["fly_ash_pct", "slag_pct", "silica_fume_pct"]]
    d28, m = life365_diffusion(numbers["w_b"], *shares.to_numpy().T)
    start = numbers["age_days"].fillna(28).to_numpy() / 28
    ageing = start**-m
    if property == "bulk_diffusion":
        span = numbers["exposure_days"].where(numbers["exposure_days"] > 0).to_numpy() / 28
        ageing = ((start + span) ** (1 - m) - start ** (1 - m)) / ((1 - m) * span)
    replaced = shares["fly_ash_pct"] / covered["fly_ash_pct"]
    replaced += shares["slag_pct"] / covered["slag_pct"]
    applies = (
        numbers["w_b"].between(*covered["w_b"])
        & (replaced <= 1)
        & (shares["silica_fume_pct"] <= covered["silica_fume_pct"])
        & (numbers["additions_pct"] - shares.sum(axis=1) < 0.5)
    )
    return np.where(applies, d28 * ageing, np.nan)
