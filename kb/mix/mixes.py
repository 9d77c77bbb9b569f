"""The one type for checked mixes and their results, and what makes two rows the same mix."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import (
    NO_TEXT,
    Integers,
    Objects,
    each_distinct,
    first_of,
    floats,
    group_numbers,
    texts,
)
from ..messages import notify
from ..text import folded
from ..vocabulary import CONDITION_COLUMNS, MIX_COLUMNS, MIX_QUANTITIES, MIX_TEXT, SUPPLY_COLUMNS

#: These are measured on each batch, and differ between batches of one mix.
BATCH_TESTS = ("slump_mm", "spread_mm", "fresh_density_kg_m3", "dry_density_kg_m3")
#: The columns that describe a mix, whatever test is run on it.
DESCRIPTION = ("mix", "source", "supplier", *MIX_COLUMNS, *SUPPLY_COLUMNS, "declared_w_b", "place")


@dataclass
class Mixes:
    """Mixes and their results, checked, in the vocabulary's columns and units.

    Files, DataFrames, dicts and typed mixes all become this, through `mixlife.kb.reading`. In
    it, a gap always means unknown, and every value of `measurements` was measured.

    Attributes
    ----------
    rows : DataFrame
        One row for each accepted row (or mix column) of the input: ``mix``, ``named`` (False if
        the name was made up), ``source``, ``supplier``, ``study``, the mix and condition columns
        of the vocabulary, ``declared_w_b``, ``place``, ``note``, the ``doi`` of its source, and
        the ``file`` that it came from.
    measurements : DataFrame
        One row a result: ``row`` (its position in `rows`), ``property``, ``value`` (in the
        vocabulary's unit), ``qualifier``, ``sd``, ``n``, the condition and specimen columns,
        ``reported_value``, ``reported_unit``, ``place``, ``note``, ``flags``, and the ``key`` and
        ``excluded`` that an export carries.
    index : Index or None
        The caller's label of each of `rows`, if they came from a DataFrame.
    """

    rows: pd.DataFrame
    measurements: pd.DataFrame
    index: pd.Index | None

    @cached_property
    def numbers(self) -> Integers:
        """Each row's position in `distinct`. A row with no name is listed on its own."""
        if self.rows["mix"].is_unique:
            return np.arange(len(self.rows))
        return mix_numbers(self.rows.assign(named=True))

    @cached_property
    def first_rows(self) -> Integers:
        """The position in `rows` at which each of `distinct` first stands."""
        return np.unique(self.numbers, return_index=True)[1]

    @cached_property
    def distinct(self) -> pd.DataFrame:
        """Each mix once, though it may fill a row for each age or test."""
        mixes = self.rows.iloc[self.first_rows][[*DESCRIPTION, "named"]].reset_index(drop=True)
        if len(mixes) < len(self.rows):  # any of its rows may state it; the least is the safest
            mixes["ageing_exponent"] = self.rows["ageing_exponent"].groupby(self.numbers).min()
            mixes = mixes.assign(**self._supply())
        return mixes

    def _supply(self) -> dict[str, pd.Series]:
        """Where the rows of a mix differ, it has their highest price and least protection."""
        rows = self.rows[[*SUPPLY_COLUMNS]]
        if rows.isna().all(axis=None):
            return {}
        groups = rows.groupby(self.numbers)
        first, differs = groups.first(), groups.nunique() > 1
        if (unlike := differs.any(axis=1).to_numpy()).any():
            notify(
                f"The rows of {self.rows['mix'].iloc[self.first_rows[unlike][0]]} differ in price, "
                "bars or inhibitor, so the highest price and the least protection count. To "
                "compare them, give each its own name."
            )
        first["bar"] = first["bar"].mask(differs["bar"], "black")
        return {
            **{
                n: pd.Series(texts(first, n), dtype=object)
                for n in ("currency", "bar", "inhibitor")
            },
            "price_per_m3": groups["price_per_m3"].max().mask(differs["currency"]),
            "inhibitor_l_m3": groups["inhibitor_l_m3"].min().mask(differs["inhibitor"], 0),
        }

    @cached_property
    def results(self) -> pd.DataFrame:
        """The measurements, each with the ``number`` of its mix in `distinct`."""
        return self.measurements.assign(number=self.numbers[self.measurements["row"]])

    def results_of(self, property_name: str) -> pd.DataFrame:
        """Return the results of one property, each with its mix, as stored records have it."""
        results = self.measurements[self.measurements["property"] == property_name]
        mixes = self.rows.drop(columns=results.columns, errors="ignore").iloc[results["row"]]
        return pd.concat([mixes.reset_index(drop=True), results.reset_index(drop=True)], axis=1)

    def rows_to_predict(self, property_name: str) -> pd.DataFrame:
        """Return `rows`. One with a single result of the property takes that test's conditions.

        It never takes the test's age: a 91-day result must not compete with 28-day ones.
        """
        results = self.measurements[self.measurements["property"] == property_name]
        single = results.drop_duplicates("row", keep=False).set_index("row")
        if single.empty:
            return self.rows
        names = [name for name in CONDITION_COLUMNS if name != "age_days"]
        return self.rows.assign(
            **{name: self.rows[name].where(self.rows[name].notna(), single[name]) for name in names}
        )


def mix_numbers(*frames: pd.DataFrame) -> Integers:
    """Number the rows of some frames from 0, so that those of the same mix share a number.

    The same mix has the same owner, name and composition. The owner is the source and the
    supplier; where several files give neither, the reader makes each file the supplier.
    """

    def stacked(column: Callable[[pd.DataFrame, str], np.ndarray], name: str) -> np.ndarray:
        return np.concatenate([column(frame, name) for frame in frames])

    made_up = stacked(floats, "named") == 0
    identity = {"mix": np.where(made_up, NO_TEXT, stacked(texts, "mix"))}
    for name in ("source", "supplier", *MIX_TEXT):
        identity[name] = each_distinct(stacked(texts, name), folded)
    for name in MIX_QUANTITIES:
        if name not in (*BATCH_TESTS, "ageing_exponent"):
            identity[name] = stacked(floats, name).round(4)
    return group_numbers(*identity.values())


def distinct_names(mixes: pd.DataFrame) -> Objects:
    """Tell mixes of one name apart by their owner, or else by their position."""
    names = texts(mixes, "mix").astype(str).astype(object)
    source, supplier = texts(mixes, "source"), texts(mixes, "supplier")
    owners = first_of(supplier, source, np.array("no source", dtype=object))
    for detail in (owners, np.arange(1, len(mixes) + 1)):
        for row in np.flatnonzero(pd.Index(names).duplicated(keep=False)):
            names[row] = f"{names[row]} ({detail[row]})"
    return names
