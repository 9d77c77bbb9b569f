"""Which of the given results are held already, or given twice, and what the first one gains.

A held record keeps its key when it gains a composition, an age, a specimen name or a date, so the
key that its row would get today can differ. Those records are found by their content.
"""

import json
import sqlite3
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..arrays import each_distinct, first_of, group_numbers
from ..messages import MixlifeError, counted, notify
from ..reading import Reading
from ..store.batches import Change, Tables, held_keys
from ..store.columns import AMONG, TABLES, listed, select, with_values
from ..text import folded
from . import flags
from .keys import recipes
from .pairing import (
    DETAILS,
    SPECIMEN,
    comparable,
    in_a_file,
    paired,
    same_results,
    told_apart,
    unpaired,
)

#: The reason on the corrections by which a held record gains what its table now says.
COMPLETED = "its table was added again"


def held_results(
    connection: sqlite3.Connection,
    given: Tables,
    homes: Mapping[str, str],
    corrections: Sequence[Change] | None,
) -> tuple[dict[str, str], list[Change]]:
    """Return the held key of each given key that has one, and what the held records gain.

    `homes` says where the results of a mix are about to move. An export comes with `corrections`,
    and its results bring their place along, which must agree unless their specimens do.
    """
    of_sources, sources = f"FROM mix WHERE source {AMONG}", [listed(set(given["mix"]["source"]))]
    if corrections is None and not connection.execute(f"SELECT 1 {of_sources}", sources).fetchone():
        return {}, []
    results = given["measurement"]
    same = {key: key for key in held_keys(connection, "measurement", results["key"])}
    results = results[~results["key"].isin(same)]
    if results.empty:
        return same, []
    mixes = select(connection, f"SELECT {', '.join(TABLES['mix'])} {of_sources}", sources)
    mixes = pd.concat([mixes, given["mix"]]).drop_duplicates("key").set_index("key")
    names = pd.Series(each_distinct(mixes["name"].to_numpy(), folded), mixes.index)
    wanted = names.isin(names[results["mix_key"].unique()]) | names.str.match("mix ", na=False)
    now = select(
        connection,
        f"SELECT {', '.join(TABLES['measurement'])}, batch FROM measurement"
        f" WHERE mix_key {AMONG} ORDER BY id",
        [listed(mixes.index[wanted])],
    )
    now = now[~now["key"].isin(same)]
    if now.empty:
        return same, []

    def compared(frame: pd.DataFrame) -> pd.DataFrame:
        moved = each_distinct(frame["mix_key"].to_numpy(), lambda key: homes.get(key, key))
        return comparable(frame.assign(mix_key=moved), mixes)

    ours, theirs = compared(results), compared(_as_arrived(connection, now))
    place = [] if corrections is None else ["place"]
    equal = paired(ours, theirs, ["content", "mix_key", *DETAILS, *place])
    same |= dict(zip(equal["key"], equal["key_held"], strict=True))
    ours, theirs = unpaired(ours, theirs, equal)
    if ours.empty or theirs.empty:
        return same, []
    if corrections:
        results = _corrected(results, [c for c in corrections if c.reason == COMPLETED])
        ours = compared(results.loc[ours.index])
    theirs = _filled(theirs, compared(now.loc[theirs.index]))
    pairs = same_results(ours, theirs)
    same |= dict(zip(pairs["key"], pairs["key_held"], strict=True))
    _point_out_likenesses(*unpaired(ours, theirs, pairs))
    return same, _completions(pairs, results, mixes)


def each_once(reading: Reading, rows: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Leave out the results that an earlier file of the same call has, as a later call would."""
    if reading.understood["table"].nunique() < 2 and reading.rows["file"].nunique() < 2:
        return results
    if not results[SPECIMEN].notna().any(axis=None):
        return results
    mixes = rows.drop_duplicates("key").set_index("key")
    compared = comparable(results, mixes).assign(batch=0)
    of_row = reading.measurements["row"]
    paths = reading.rows["file"].to_numpy()[of_row[of_row.isin(rows.index)]]
    files = group_numbers(compared["file"], paths)
    results, kept = results.copy(), compared[files == 0]
    for file in range(1, files.max() + 1):
        pairs = same_results(compared[files == file], kept)
        for name, gains in _gains(pairs, mixes).items():
            for frame, values in ((results, results), (kept, compared)):
                if gains.any():
                    later = values.loc[pairs["at"][gains], name].to_numpy()
                    frame.loc[pairs["at_held"][gains].to_numpy(), name] = later
        kept = pd.concat([kept, unpaired(compared[files == file], kept, pairs)[0]])
    if twice := len(results) - len(kept):
        notify(f"Given in more than one file, and taken once: {counted(twice, 'result')}.")
    return results.loc[kept.index.sort_values()].reset_index(drop=True)


def _as_arrived(connection: sqlite3.Connection, held: pd.DataFrame) -> pd.DataFrame:
    """Return held results with their first values, and all the names and dates."""
    first: dict[str, dict[str, object]] = {}
    for key, field, old in connection.execute(
        f"SELECT key, field, old FROM correction WHERE target = 'measurement' AND key {AMONG}"
        " AND field NOT IN ('mix_key', 'flags') ORDER BY batch DESC, id DESC",
        [listed(held["key"])],
    ):
        if old != "null" or field not in SPECIMEN:
            first.setdefault(field, {})[key] = json.loads(old)
    for field, values in first.items():
        held = with_values(held, field, values)
    return held


def _corrected(results: pd.DataFrame, changes: Sequence[Change]) -> pd.DataFrame:
    for field in {change.field for change in changes} & {*DETAILS}:
        results = with_values(results, field, {c.key: c.value for c in changes if c.field == field})
    return results


def _filled(first: pd.DataFrame, now: pd.DataFrame) -> pd.DataFrame:
    both = {name: first_of(first[name].to_numpy(), now[name].to_numpy()) for name in DETAILS}
    return first.assign(**{n: pd.Series(v, first.index, v.dtype) for n, v in both.items()})


def _gains(pairs: pd.DataFrame, mixes: pd.DataFrame) -> dict[str, np.ndarray]:
    """Say, by column, where the later of a pair knows more. Two recipes for one are refused."""
    known = recipes(mixes)
    ours, theirs = (known.loc[pairs[side]].to_numpy() for side in ("mix_key", "mix_key_held"))
    more, less = pd.notna(ours) & pd.isna(theirs), pd.isna(ours) & pd.notna(theirs)
    other = (pd.notna(ours) & pd.notna(theirs) & (ours != theirs)).any(axis=1)
    if len(clashing := pairs[other | (more.any(axis=1) & less.any(axis=1))]):
        first, numbers = clashing.iloc[0], sorted({*clashing["batch_held"].astype(int)} - {0})
        mend = f"undo batch {', '.join(map(str, numbers))}" if numbers else "leave one file out"
        raise MixlifeError(
            f"{counted(len(clashing), 'result')} would be held twice, under two compositions of "
            f"one mix (first: {mixes['name'][first['mix_key']]}, at {first['place']}, and "
            f"{first['place_held']}). Nothing was stored. If the later composition is right, "
            f"{mend} and add it again. If they are other specimens, give their mix another name."
        )
    gains = {n: (pairs[n].notna() & pairs[f"{n}_held"].isna()).to_numpy() for n in DETAILS}
    return gains | {"mix_key": more.any(axis=1)}


def _completions(pairs: pd.DataFrame, given: pd.DataFrame, mixes: pd.DataFrame) -> list[Change]:
    """Fill the gaps of held records. One that is now told apart is no repeat."""
    if pairs.empty:
        return []
    gains, changes = _gains(pairs, mixes), []
    for name, gained in gains.items():
        values = pairs[name][gained] if name == "mix_key" else given[name][pairs["at"][gained]]
        for key, value in zip(pairs["key_held"][gained], values.tolist(), strict=True):
            changes.append(Change("measurement", key, name, value, COMPLETED))
    named = pairs[np.any([gains[name] for name in SPECIMEN], axis=0)]
    for key, ours, theirs in named[["key_held", "flags", "flags_held"]].to_numpy():
        before = flags.from_column(theirs)
        kept = [flag for flag in before if flag != flags.Flag.repeating(flag.original or "")]
        if kept != before and flags.DUPLICATE not in ours:
            changes.append(Change("measurement", key, "flags", flags.to_column(kept), COMPLETED))
    if count := len({change.key for change in changes}):
        what = ", ".join(name for name, gained in gains.items() if gained.any())
        what = what.replace("mix_key", "composition")
        notify(f"Filled in on {counted(count, 'held record')}: {what}.")
    return changes


def _point_out_likenesses(given: pd.DataFrame, held: pd.DataFrame) -> None:
    """Say which new results may be held ones after all."""
    given = given[given["content"].isin(held["content"])]
    if given.empty:
        return
    alike = paired(given, held, ["content", "unnamed_mix", "treatment"])
    named = [
        alike[[name + side for name in SPECIMEN]].notna().any(axis=1) for side in ("", "_held")
    ]
    moved = paired(given.dropna(subset="specimen_name"), held, ["content", "specimen_name"])
    reread = paired(given[in_a_file(given)], held, ["content", "place"])
    for pairs, how in (
        (
            alike[~told_apart(alike) & (named[0] | named[1])],
            "where no specimen name or date tells them apart",
        ),
        (moved, "of the same specimen name, with another date or test"),
        (
            reread[reread[[f"{name}_held" for name in SPECIMEN]].isna().all(axis=1)],
            "from the same cell, with another mix, specimen or test",
        ),
    ):
        if len(pairs):
            first = pairs.iloc[0]
            notify(
                f"Stored as replicates: {counted(len(pairs), 'result')} equal to a held one, {how} "
                f"(first: {first['place']}, and {first['place_held']}). If they are the same "
                "tests, undo one of the two batches."
            )
            return
