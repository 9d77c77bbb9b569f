"""Which of the given results are held already, under their own key or under another.

A held record keeps its key when it gains a composition, a specimen name or a date, so the key that
its row would get today can differ. Those records are found by their content.
"""

import json
import sqlite3
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..arrays import Integers, each_distinct, group_numbers
from ..messages import counted, notify
from ..store.batches import Change, held_keys
from ..store.columns import AMONG, TABLES, listed, select, with_values
from ..treatments import Treatment, category_of
from ..vocabulary import SPECIMEN_COLUMNS
from . import flags
from .keys import RESULT, content_keys

#: So many equal values in the same cells show the same table, whatever its file is called.
_TELLING = 3
_SPECIMEN = list(SPECIMEN_COLUMNS)
_COMPLETED = "its table was added again"


def held_results(
    connection: sqlite3.Connection,
    results: pd.DataFrame,
    held_mixes: set[str],
    homes: Mapping[str, str],
    *,
    stored_before: bool,
) -> tuple[dict[str, str], list[Change]]:
    """Return the held key of each given key that has one, and what the held records gain.

    `homes` says where the results of a mix are about to move. Results that were `stored_before`,
    as those of an export were, bring their place along, and it must agree.
    """
    known = held_mixes | held_keys(connection, "mix", [*homes, *homes.values()])
    if not known and not stored_before:
        return {}, []
    same = {key: key for key in held_keys(connection, "measurement", results["key"])}
    given = results[~results["key"].isin(same)]
    held = _as_arrived(connection, known if len(given) else set())
    held = held[~held["key"].isin(same)]
    if held.empty:
        return same, []
    content = [*RESULT, "place"] if stored_before else RESULT
    given, held = (_compared(frame, homes, content) for frame in (given, held))

    equal = paired(given, held, ["content", *_SPECIMEN])
    same |= dict(zip(equal["key"], equal["key_held"], strict=True))
    given, held = _unpaired(given, held, equal)
    if not any(frame[_SPECIMEN].notna().any(axis=None) for frame in (given, held)):
        return same, []
    given, held = _with_noted_names(given, held), _with_noted_names(held, given)
    again = _same_table(given, held)
    same |= dict(zip(again["key"], again["key_held"], strict=True))
    _point_out_replicates(*_unpaired(given, held, again))
    return same, _completions(again)


def paired(given: pd.DataFrame, held: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Pair rows that agree in these columns, one to one. The held row's columns end in _held."""
    labels = group_numbers(*(np.concatenate([given[name], held[name]]) for name in names))

    def numbered(frame: pd.DataFrame, label: Integers) -> pd.DataFrame:
        return frame.assign(label=label, turn=pd.Series(label).groupby(label).cumcount().to_numpy())

    left, right = numbered(given, labels[: len(given)]), numbered(held, labels[len(given) :])
    return left.merge(right, on=["label", "turn"], suffixes=("", "_held"))


def other_specimens(pairs: pd.DataFrame) -> pd.Series:
    """Say which pairs differ in a specimen name or a date that both sides give."""
    differ = pd.Series(False, pairs.index)
    for name in _SPECIMEN:
        given, held = pairs[name], pairs[f"{name}_held"]
        differ |= given.notna() & held.notna() & (given != held)
    return differ


def _unpaired(
    given: pd.DataFrame, held: pd.DataFrame, pairs: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    return given[~given["key"].isin(pairs["key"])], held[~held["key"].isin(pairs["key_held"])]


def _as_arrived(connection: sqlite3.Connection, mixes: set[str]) -> pd.DataFrame:
    """Return the results of some mixes with their first values, and all the names and dates."""
    names = [*TABLES["measurement"], "batch"]
    sql = f"SELECT {', '.join(names)} FROM measurement WHERE mix_key {AMONG} ORDER BY id"
    held = select(connection, sql, [listed(mixes)])
    first: dict[str, dict[str, object]] = {}
    for key, field, old in connection.execute(
        f"SELECT key, field, old FROM correction WHERE target = 'measurement' AND key {AMONG}"
        " AND field NOT IN ('mix_key', 'flags') ORDER BY batch DESC, id DESC",
        [listed(held["key"])],
    ):
        if old != "null" or field not in _SPECIMEN:
            first.setdefault(field, {})[key] = json.loads(old)
    for field, values in first.items():
        held = with_values(held, field, values)
    return held


def _compared(results: pd.DataFrame, homes: Mapping[str, str], content: list[str]) -> pd.DataFrame:
    """Version 0.1.0 stored a control such as "témoin" as a treatment."""
    treatment = each_distinct(
        results["treatment"].to_numpy(),
        lambda text: None if category_of(text) is Treatment.CONTROL else text,
    )
    mix_key = each_distinct(results["mix_key"].to_numpy(), lambda key: homes.get(key, key))
    places = [place.partition(", ") for place in results["place"]]
    return results.reindex(columns=["key", "batch", "place", "note", "flags", *_SPECIMEN]).assign(
        content=content_keys("", results.assign(treatment=treatment, mix_key=mix_key), content),
        file=[file for file, _, _ in places],
        cell=[cell for _, _, cell in places],
    )


def _same_table(given: pd.DataFrame, held: pd.DataFrame) -> pd.DataFrame:
    """Pair equal results of which one side lacks a name or date, if both are from one table.

    An equal value alone shows nothing, since next month's cubes may break at the same load. Most of
    the earlier table must be found by name or in the same cell, or all of it in the same file.
    """
    held = held.assign(table=group_numbers(held["batch"], held["file"]))
    sizes, found = held["table"].value_counts(), []
    for by in ("name", "cell", "file"):
        pairs = paired(given.dropna(subset=by), held, ["content", by])
        pairs = pairs[~_told_apart(pairs)]
        given, held = _unpaired(given, held, pairs)
        found.append(pairs.assign(by=by))
    pairs = pd.concat(found, ignore_index=True)

    def count(rows: pd.Series) -> pd.Series:
        return rows.groupby(pairs["table"]).transform("sum")

    size, in_place = pairs["table"].map(sizes), count(pairs["by"] != "file")
    telling = (
        (in_place >= _TELLING) | (pairs["by"] == "name") | (pairs["file"] == pairs["file_held"])
    )
    return pairs[telling & ((in_place > size / 2) | (count(pairs["by"].notna()) == size))]


def _told_apart(pairs: pd.DataFrame) -> pd.Series:
    """A note on the unnamed side alone was the name of a specimen, and perhaps of another."""
    apart = other_specimens(pairs)
    for named, other in (("", "_held"), ("_held", "")):
        name = pairs[f"specimen_name{named}"]
        noted = name.notna() & pairs[f"note{named}"].isna() & pairs[f"note{other}"].notna()
        apart |= noted & (pairs[f"name{other}"] != name)
    return apart


def _with_noted_names(results: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Version 0.1.0 kept a specimen's name in the note."""
    names = set(others["specimen_name"].dropna())
    noted = each_distinct(
        results["note"].to_numpy(),
        lambda note: next((part for part in (note, *note.split("; ")) if part in names), None),
    )
    own = results["specimen_name"]
    return results.assign(name=pd.Series(np.where(own.notna(), own, noted), results.index, object))


def _completions(pairs: pd.DataFrame) -> list[Change]:
    """Give held records their names and dates. One that is now told apart is no repeat."""
    changes = []
    for row in pairs.to_dict("records"):
        gained = [n for n in _SPECIMEN if pd.notna(row[n]) and pd.isna(row[f"{n}_held"])]
        changes += [Change("measurement", row["key_held"], n, row[n], _COMPLETED) for n in gained]
        before = flags.from_column(row["flags_held"])
        kept = [flag for flag in before if flag != flags.Flag.repeating(flag.original or "")]
        if gained and kept != before and flags.DUPLICATE not in row["flags"]:
            text = flags.to_column(kept)
            changes.append(Change("measurement", row["key_held"], "flags", text, _COMPLETED))
    if count := len({change.key for change in changes}):
        notify(f"Specimen names or dates are filled in on {counted(count, 'held record')}.")
    return changes


def _point_out_replicates(given: pd.DataFrame, held: pd.DataFrame) -> None:
    pairs = paired(given, held, ["content"])
    pairs = pairs[~_told_apart(pairs)]
    if len(pairs):
        first = pairs.iloc[0]
        notify(
            f"Stored as replicates: {counted(len(pairs), 'result')} equal to a held one, where "
            f"only one of the two has a specimen name or a date (first: {first['place']}, and "
            f"{first['place_held']}). If they are the same tests, undo one of the two batches."
        )
