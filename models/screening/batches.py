"""The dated batches of a production log, whose weighed amounts differ, gathered into mixes.

``screen`` takes the batches of one owner and name as one mix, at their median composition, if they
differ only as batches do. The name must have results that were cast on more than one day. ``add``
still stores each batch as it was weighed.

| Amount | Tolerance |
|---|---|
| w/b | 0.02 (after EN 206, recalled) |
| Binder | 3 % (after EN 206, recalled) |
| Other masses | 6 %, or 5 kg/m³ |
| Shares of the binder, and air | 2 points, or 1 point for silica fume |
| Admixtures | Half the dose |

The batches are sorted by each amount, and split into groups wherever there is a gap wider than the
tolerance. Among fewer than ten batches, three quarters of the tolerance is enough to split them. A
group is one mix if its standard deviations are within three quarters of the tolerance. A batch with
a blank amount joins the others where 80 % of them agree. Among ten or more batches, so does one
with a blank or a zero for an addition that 80 % of them contain.

Batches that differ by more, or in their cement type, stay apart. None of them then gets a better
verdict than all the results under that name taken together: where those fail, it is "cannot tell".
Only a recipe with ten or more results of its own is judged alone.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Integers, Mask, each_distinct, floats, group_numbers, texts
from ...kb.messages import first_few, notify
from ...kb.mix.mixes import BATCH_TESTS
from ...kb.reading import Reading
from ...kb.text import folded
from ...kb.vocabulary import ADDITIONS, MIX_QUANTITIES, MIX_TEXT
from ..production import MANY, cast_dates


class _Tolerance(NamedTuple):
    """The greater of an amount, in a quantity's unit, and a share of its value."""

    amount: float
    share: float = 0

    def at(self, values: Floats) -> Floats:
        return np.maximum(self.amount, self.share * values) + 1e-9


_QUANTITIES = [name for name in MIX_QUANTITIES if name not in (*BATCH_TESTS, "ageing_exponent")]
#: The first two are EN 206's (recalled), and the rest assumed. Plants adjust admixtures freely.
_TOLERANCES = {
    "w_b": _Tolerance(0.02),
    "binder_kg_m3": _Tolerance(0, 0.03),
    "silica_fume_pct": _Tolerance(1),
    "superplasticizer_kg_m3": _Tolerance(1, 0.5),
    "superplasticizer_pct": _Tolerance(0.25, 0.5),
    "air_entrainer_kg_m3": _Tolerance(0.2, 0.5),
    "aggregate_absorption_pct": _Tolerance(0.5),
    "air_entrained": _Tolerance(0.5),
}
_OTHER_MASS, _OTHER_SHARE, _SAME_TEXT = _Tolerance(5, 0.06), _Tolerance(2), _Tolerance(0.5)
#: A standard deviation, and a step between a few batches, may be this share of the tolerance.
_NARROWER = 0.75
#: A blank is taken to be like the other batches if this share of them agree.
_MOST = 0.8


class Namesakes(NamedTuple):
    """The logs whose batches are not one mix, each taken as a `whole` all the same.

    `of_mix` gives each mix's position among those of `whole`, or -1.
    """

    whole: Reading
    of_mix: Integers


def gather_batches(reading: Reading) -> tuple[Reading, Namesakes | None]:
    """Give the batches of one mix their median composition, in a copy of the reading."""
    logs = _logs(reading)
    if not (logs >= 0).any():
        return reading, None
    stated, logged, mixes = _with_blanks(reading.rows, logs), logs >= 0, np.full(len(logs), -1)
    mixes[logged] = _mixes_of(stated[logged], logs[logged])
    mixes[~_several(mixes, reading.numbers)] = -1
    if (mixes >= 0).any():
        names = first_few(reading.rows["mix"][mixes >= 0].unique())
        notify(
            f"Dated batches of {names} that differ only within batching tolerance, or are partly "
            "blank, are judged as one mix, at their median composition."
        )
        reading = replace(reading, rows=_with_medians(reading.rows, stated, mixes))
    return reading, _namesakes(reading, np.where(_several(logs, reading.numbers), logs, -1))


def _several(groups: Integers, values: np.ndarray) -> Mask:
    """Say which entries are in a group that has more than one value. -1 is no group."""
    differs = pd.Series(values).groupby(groups).transform("nunique").to_numpy() > 1
    return differs & (groups >= 0)


def _logs(reading: Reading) -> Integers:
    """Number the rows of each owner and name that has several compositions and days, else -1."""
    rows, results = reading.rows, reading.measurements
    none = np.full(len(rows), -1)
    if results[["cast_date", "test_date"]].isna().all(axis=None) or rows["mix"].is_unique:
        return none
    owners = [each_distinct(texts(rows, name), folded) for name in ("source", "supplier")]
    names = group_numbers(texts(rows, "mix"), *owners)
    varies = _several(names, reading.numbers)
    if not varies.any():
        return none
    of_result = names[results["row"]]
    logged = of_result[_several(of_result, cast_dates(results))]
    return np.where(varies & np.isin(names, logged), names, -1)


def _with_blanks(rows: pd.DataFrame, logs: Integers) -> pd.DataFrame:
    """The reader takes a blank addition as none. In a log it is unknown, as is what follows.

    That is so where a batch has no w/b either, or `_MOST` of `MANY` batches have the addition.
    """
    count, no_w_b = np.bincount(logs + 1)[logs + 1], np.isnan(floats(rows, "w_b"))
    blanks: dict[str, Mask] = {}
    short = np.zeros(len(rows), dtype=bool)
    for name in ADDITIONS:
        amount = np.fmax(floats(rows, f"{name}_kg_m3"), floats(rows, f"{name}_pct"))
        having = np.bincount(logs + 1, amount > 0)[logs + 1]
        usual = (count >= MANY) & (having >= _MOST * count)
        blank = (amount == 0) & (usual | (no_w_b & (having > 0)))
        blanks |= {f"{name}_kg_m3": blank, f"{name}_pct": blank}
        short |= blank
    cement = rows["cement_kg_m3"]
    median = cement.groupby(logs).transform("median").to_numpy()
    weighed = short & (np.abs(floats(rows, "cement_kg_m3") - median) <= _OTHER_MASS.at(median))
    for name in ("w_b", "binder_kg_m3", *(f"{addition}_pct" for addition in ADDITIONS)):
        blanks[name] = weighed | blanks.get(name, False)
    blanks |= {"cement_pct": short, "cement_kg_m3": short & ~weighed}
    return rows.assign(**{name: rows[name].mask(blank) for name, blank in blanks.items()})


def _mixes_of(batches: pd.DataFrame, logs: Integers) -> Integers:
    """Part each log at the gaps in its amounts. A part that still scatters widely gets -1."""
    columns = []
    for name in MIX_TEXT:
        codes = pd.factorize(each_distinct(texts(batches, name), folded))[0]
        columns.append((np.where(batches[name].isna(), np.nan, codes), _SAME_TEXT))
    for name in _QUANTITIES:
        other = _OTHER_MASS if name.endswith("kg_m3") else _OTHER_SHARE
        columns.append((floats(batches, name), _TOLERANCES.get(name, other)))
    columns = [(x, tolerance) for x, tolerance in columns if np.fmin.reduce(x) < np.fmax.reduce(x)]

    mixes, leeway = logs, np.where(np.bincount(logs)[logs] < MANY, _NARROWER, 1)
    for values, tolerance in columns:
        mixes = _parted(mixes, values, leeway * tolerance.at(values))
    wide = np.zeros(len(mixes), dtype=bool)
    for values, tolerance in columns:
        amounts = pd.Series(values).groupby(mixes)
        allowed = _NARROWER * tolerance.at(amounts.transform("mean").to_numpy())
        wide |= amounts.transform("std", ddof=0).to_numpy() > allowed
    return np.where(wide, -1, mixes)


def _parted(groups: Integers, values: Floats, step: Floats) -> Integers:
    """Part groups wherever their sorted values are over a `step` apart."""
    order, blank = np.lexsort((values, groups)), np.isnan(values)
    gap = (np.diff(values[order]) > step[order][1:]) | np.diff(blank[order])
    parts = np.empty_like(groups)
    parts[order] = np.append(0, np.cumsum(gap | (np.diff(groups[order]) != 0)))
    filled = np.bincount(groups, ~blank)
    main = ~blank & (np.bincount(parts)[parts] >= _MOST * filled[groups])
    main_part = np.full(len(filled), -1)
    main_part[groups[main]] = parts[main]
    return np.where(blank & (main_part[groups] >= 0), main_part[groups], parts)


def _with_medians(rows: pd.DataFrame, stated: pd.DataFrame, groups: Integers) -> pd.DataFrame:
    """Return the rows, with the median of what is `stated` in each group. -1 is no group."""
    grouped = groups >= 0
    batches, columns = stated[grouped].groupby(groups[grouped]), {}
    for name in (*MIX_TEXT, *_QUANTITIES, "declared_w_b"):
        if rows[name].notna().any():
            column = rows[name].to_numpy(copy=True)
            usual = batches[name].transform("first" if name in MIX_TEXT else "median")
            column[grouped] = np.where(usual.isna(), column[grouped], usual)
            columns[name] = pd.Series(column, rows.index, column.dtype)
    return rows.assign(**columns)


def _namesakes(reading: Reading, logs: Integers) -> Namesakes | None:
    kept = logs >= 0
    if not kept.any():
        return None
    position = np.where(kept, np.cumsum(kept) - 1, -1)
    results = reading.measurements.assign(row=position[reading.measurements["row"]])
    rows = reading.rows[kept].reset_index(drop=True)
    whole = replace(
        reading,
        rows=_with_medians(rows, rows, logs[kept]),
        measurements=results[results["row"] >= 0].reset_index(drop=True),
        index=None,
    )
    return Namesakes(whole, np.append(whole.numbers, -1)[position[reading.first_rows]])
