"""Choosing, of all the results in a file, the one that speaks for each mix."""

import numpy as np
import pandas as pd

from ...kb.paths import constants
from ...kb.reading import MIX_COLUMNS, Reading
from ...kb.scales import CLASS_AGE_DAYS
from ...kb.vocabulary import AIR_CO2_PCT, NATURAL_CO2_PCT

_EXPOSURES = ["exposure_days", "freeze_thaw_cycles", "wet_dry_cycles"]


def distinct_mixes(reading: Reading) -> tuple[pd.DataFrame, np.ndarray]:
    """Return each mix once, and each input row's position among them.

    A mix may fill several rows, one for each age or test.
    """
    rows = reading.rows
    number = np.arange(len(rows))
    if rows["mix"].duplicated().any():
        number = rows.groupby(["source", "mix", *MIX_COLUMNS], dropna=False, sort=False).ngroup()
    first = rows[~pd.Series(number).duplicated()]
    columns = ["mix", "source", *MIX_COLUMNS, "declared_w_b", "place"]
    return first[columns].reset_index(drop=True), np.asarray(number)


def distinct_names(mixes: pd.DataFrame) -> pd.Series:
    """Tell mixes of one name apart by their source, or else by their position."""
    names = mixes["mix"].astype(str)
    for extra in (mixes["source"].fillna("no source"), (mixes.index + 1).astype(str)):
        names = names.mask(names.duplicated(keep=False), names + " (" + extra + ")")
    return names


def at_class_age(age_days: pd.Series) -> pd.Series:
    """Say which tests count as 28-day ones. An undated test does."""
    return age_days.astype(float).fillna(28).between(*CLASS_AGE_DAYS)


def nearest_28_days(results: pd.DataFrame, property_name: str) -> pd.DataFrame:
    """Return, by mix, the mean of the unexposed results whose age is nearest to 28 days."""
    own = results[results["property"] == property_name]
    if property_name == "strength":
        own = own[~(own[_EXPOSURES].astype(float) > 0).any(axis=1)]
    ages = own["age_days"].astype(float)
    return _best(own, np.log(ages / 28).abs().fillna(0.1), ["age_days", "method", "specimen"])


def carbonation_test(results: pd.DataFrame) -> pd.DataFrame:
    """Return, by mix, the longest natural carbonation test, or else the longest mild one."""
    own = results[(results["property"] == "carbonation_depth") & (results["exposure_days"] > 0)]
    own = own[own["sheltered"] != 0]  # rain slows carbonation, so such a depth understates the rate
    co2 = own["co2_pct"].astype(float)
    natural = (co2 <= NATURAL_CO2_PCT) | (co2.isna() & (own["method"] == "natural carbonation"))
    mild = co2 <= constants("fib34")["co2_pct"]["doubtful_above"]
    kind = np.select([natural, mild], [0, 1], 2)
    own = own.assign(co2_pct=co2.mask(natural & co2.isna(), AIR_CO2_PCT))
    alike = ["exposure_days", "co2_pct", "method"]
    return _best(own, kind * 1e6 - own["exposure_days"].astype(float), alike)


def _best(results: pd.DataFrame, cost: pd.Series, alike: list[str]) -> pd.DataFrame:
    """Average the replicates of each mix's cheapest test. ``spread`` is their sd."""
    if results.empty:
        numbers = pd.DataFrame(columns=["value", "spread", *alike], dtype=float)
        return numbers.astype({name: object for name in ("method", "specimen") if name in alike})
    groups = results.assign(cost=cost).groupby(["number", *alike], dropna=False, sort=False)
    tests = groups.agg(
        value=("value", "mean"), spread=("value", "std"), sd=("sd", "max"), cost=("cost", "first")
    )
    tests["spread"] = tests[["spread", "sd"]].astype(float).max(axis=1)
    tests = tests.reset_index().sort_values("cost", kind="stable")
    return tests.drop_duplicates("number").set_index("number")
