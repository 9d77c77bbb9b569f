"""Matching an arriving table to the mixes and results that earlier batches brought."""

import sqlite3

import pandas as pd

from ..checks import suggestion
from ..messages import argument, notify
from ..reading import Problem, Reading
from ..store.batches import Tables, held_keys
from ..store.columns import MIX, filled, select
from .arrival import TEST, content_keys, keyed_rows

_COMPOSITION = [name for name in MIX if name != "material"]


def join_held_mixes(
    connection: sqlite3.Connection, reading: Reading, rows: pd.DataFrame, strict: bool
) -> tuple[pd.DataFrame, list[Problem]]:
    """Give a row that names a mix, without describing it, the one held mix of that name.

    A `strict` table in which some names are found is a table of results for held mixes, so its
    other names are refused, as they would be had both tables come together.
    """
    bare = rows[reading.rows["named"].to_numpy(bool) & _undescribed(rows)]
    if bare.empty:
        return rows, []
    held = select(connection, f"SELECT {', '.join(rows)} FROM mix")
    held = held[held["source"].isin(bare["source"])]
    names = ["source", "name"]
    unique = held.drop_duplicates(names, keep=False).set_index(names, drop=False)
    found = unique.reindex(pd.MultiIndex.from_frame(bare[names])).set_axis(bare.index)
    found = found[found["key"].notna()]
    lost = bare.drop(found.index)
    rows = pd.concat([rows.drop(found.index), found]).sort_index()
    if not strict or _undescribed(found).all():
        return rows, []
    problems = []
    for source, name, place in lost[[*names, "place"]].itertuples(index=False):
        others = held["name"][held["source"] == source].tolist()
        if name in others:
            message, fix = f"{source} has several mixes of this name.", "Give its composition."
        else:
            message = f"{source} has no such mix.{suggestion(name, others)}"
            fix = "Add the mix, or correct its name."
        problems.append(Problem(place, message, fix, name))
    return rows.drop(lost.index), problems


def earlier_source(connection: sqlite3.Connection, reading: Reading) -> str | None:
    """Return the source that already holds the unsourced rows: the same file under another name."""
    unsourced = reading.rows["source"].isna()
    values = reading.measurements["value"][unsourced.to_numpy()[reading.measurements["row"]]]
    candidates = connection.execute(
        "SELECT source FROM records WHERE batch > 0 GROUP BY source, batch"
        " HAVING count(*) = ?1 AND abs(total(value) - ?2) <= 1e-6 * ?2",
        [len(values), float(values.sum())],
    )
    for (source,) in candidates.fetchall():
        keys = keyed_rows(reading, filled(reading.rows["source"], source))["key"][unsourced]
        if held_keys(connection, "mix", keys) == set(keys):
            return source
    return None


def point_out_gaps(new: Tables) -> None:
    """Say which results are stored without what a model needs in order to learn from them."""
    results = new["measurement"]
    results = results[results["trial"].isna()]
    bare = new["mix"]["key"][_undescribed(new["mix"])]
    an_age = argument("mapping", {"constants": {"age_days": 28}})
    gaps = {
        "no composition: add their mixes in the same command": results["mix_key"].isin(bare),
        f"no age or exposure time: {an_age} gives one to every row": (
            results["age_days"].isna()
            & results["exposure_days"].isna()
            & results["freeze_thaw_cycles"].isna()
        ),
        "an age, but a carbonation depth needs its exposure_days": (
            (results["property"] == "carbonation_depth")
            & results["age_days"].notna()
            & results["exposure_days"].isna()
        ),
    }
    for text, lacking in gaps.items():
        if count := lacking.sum():
            notify(f"{count:,} of the results {'has' if count == 1 else 'have'} {text}.")


def point_out_edits(connection: sqlite3.Connection, tables: Tables, new: Tables) -> None:
    """Say so where a file looks like an edited copy of one added before: both versions stay."""
    advice = "Both are kept. If this file puts the earlier one right, undo both and add it again."
    held = pd.DataFrame(
        connection.execute("SELECT source, name FROM mix").fetchall(), columns=["source", "name"]
    )
    renamed = new["mix"][["source", "name"]].merge(held.drop_duplicates())
    # "mix 1" is the reader's name for a row without one, in any file.
    renamed = renamed[~renamed["name"].astype(str).str.fullmatch(r"mix \d+")]
    if len(renamed):
        first = renamed.iloc[0]
        notify(
            f"{len(renamed):,} of the mixes {_is(renamed)} held with another composition "
            f"(first: {first['name']} of {first['source']}). {advice}"
        )
    fresh = new["measurement"]
    fresh = fresh[~fresh["mix_key"].isin(new["mix"]["key"]) & fresh["trial"].isna()]
    if len(fresh):
        earlier = select(connection, f"SELECT key, {', '.join(TEST)} FROM measurement")
        earlier = earlier[~earlier["key"].isin(tables["measurement"]["key"])]
        again = fresh[content_keys("", fresh, TEST).isin(content_keys("", earlier, TEST))]
        if len(again):
            notify(
                f"{len(again):,} of the results {_is(again)} held with another value "
                f"(first: {again['place'].iloc[0]}). {advice}"
            )


def _is(rows: pd.DataFrame) -> str:
    return "is" if len(rows) == 1 else "are"


def _undescribed(mixes: pd.DataFrame) -> pd.Series:
    return ~(mixes[_COMPOSITION].notna() & (mixes[_COMPOSITION] != 0)).any(axis="columns")
