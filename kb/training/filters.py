"""Outlier filters. Each looks only at the rows that it is given: a table, or a training fold."""

from collections.abc import Mapping, Sequence
from math import inf

import numpy as np
import pandas as pd

from ..arrays import Mask, Objects
from ..checks import check_choice
from ..vocabulary import QUANTITIES, Range
from . import FILTERS

#: The bounds of Hosseinzadeh et al. (2023), in the vocabulary's units.
PAPER2_BOUNDS: dict[str, Range] = {
    "dnssm": (0, 50),
    "water_kg_m3": (50, 250),
    "cement_kg_m3": (0, 510),
    "slag_kg_m3": (0, 400),
    "fly_ash_kg_m3": (0, 400),
    "silica_fume_kg_m3": (0, 40),
    "fine_aggregate_kg_m3": (200, 1500),
    "coarse_aggregate_kg_m3": (200, 1300),
    "superplasticizer_kg_m3": (0, 6),
    "strength": (0, 67),
    "strength_age_days": (0, 175),
    "age_days": (0, 2000),
}
_PLAUSIBLE = {name: quantity.plausible for name, quantity in QUANTITIES.items()}


def outliers(
    numbers: pd.DataFrame, columns: Sequence[str], method: str = "plausible", seed: int = 0
) -> tuple[Mask, Objects]:
    """Return which rows a filter drops, and why; the reason is empty for a row that is kept.

    Parameters
    ----------
    numbers : DataFrame
        Numeric columns, the target's among them. A gap is never an outlier.
    columns : sequence of str
        The inputs and the target, which the statistical filters judge. Fixed bounds apply to
        every column of `numbers`.
    method : {"plausible", "iqr", "robust-z", "isolation-forest", "paper2", "none"}
        The vocabulary's plausible ranges; 1.5 interquartile ranges beyond the quartiles; 3.5
        robust standard deviations from the median (Iglewicz and Hoaglin 1993); the 5 % that are
        easiest to isolate; or the bounds of Hosseinzadeh et al. (2023). ``iqr`` and ``robust-z``
        judge an amount among the rows that have some, and pass over a column that mostly holds
        one value.
    """
    check_choice("filter", method, FILTERS)
    reasons = np.full(len(numbers), "", dtype=object)
    if method == "isolation-forest":
        from sklearn.ensemble import IsolationForest

        forest = IsolationForest(contamination=0.05, random_state=seed)
        judged = numbers[list(columns)]
        filled = judged.fillna(judged.median()).fillna(0).to_numpy()
        reasons[forest.fit_predict(filled) < 0] = "among the 5 % easiest to isolate"
    elif method == "plausible":
        reasons = _beyond(numbers, _PLAUSIBLE, "the plausible range")
    elif method == "paper2":
        reasons = _beyond(numbers, PAPER2_BOUNDS, "the bounds of Hosseinzadeh et al. (2023)")
    elif method != "none":
        # Zero means "none of this": it is no outlier, and would make every real dose look like one.
        judged = numbers[list(columns)].replace(0, np.nan)
        if method == "iqr":
            fence, words = _quartile_fences, "the quartile fences"
        else:
            fence, words = _robust_fences, "a robust z of ±3.5"
        reasons = _beyond(judged, {name: fence(judged[name].dropna()) for name in columns}, words)
    return reasons != "", reasons


def _beyond(numbers: pd.DataFrame, bounds: Mapping[str, Range], words: str) -> Objects:
    reasons = np.full(len(numbers), "", dtype=object)
    for name in numbers.columns.intersection(list(bounds)):
        (low, high), values = bounds[name], numbers[name].to_numpy()
        for row in np.flatnonzero((values < low) | (values > high)):
            reason = f"{name} {values[row]:.5g} is outside {words}, {low:.5g} to {high:.5g}"
            reasons[row] += f"; {reason}" if reasons[row] else reason
    return reasons


def _quartile_fences(values: pd.Series) -> Range:
    low, high = values.quantile([0.25, 0.75])
    return (low - 1.5 * (high - low), high + 1.5 * (high - low)) if high > low else (-inf, inf)


def _robust_fences(values: pd.Series) -> Range:
    reach = 3.5 * (values - values.median()).abs().median() / 0.6745
    return (values.median() - reach, values.median() + reach) if reach > 0 else (-inf, inf)
