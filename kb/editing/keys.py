"""The keys of new records, made from their content, and how they compare with those held.

The same record gets the same key whatever the file's name, layout or order, which is why adding
twice adds nothing. What goes into a key must therefore never change.
"""

import sqlite3
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import pandas as pd

from ..checks import suggestion
from ..messages import argument, notify
from ..reading import Problem, Reading
from ..store.batches import Tables, held_keys
from ..store.columns import EFFECT, select, stored
from ..treatments import Treatment, category_of
from ..vocabulary import CONDITION_COLUMNS, MIX_COLUMNS, PROPERTIES
from . import flags

_TEST = ["mix_key", "property", *CONDITION_COLUMNS]
_RESULT = [*_TEST, "value", "qualifier"]
_ANY_CASE = ("source", "cement_type", "method", "specimen", "organism")
_COMPOSITION = [name for name in MIX_COLUMNS if name != "material"]


def content_keys(prefix: str, frame: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """Sum a hash of each known value of a row, numbers to six digits. Gaps add nothing."""
    sums = np.zeros(len(frame), np.uint64)
    for name in names:
        codes, values = pd.factorize(frame[name].to_numpy())
        form = ".6g" if values.dtype.kind in "fi" else ""
        texts = [f"{name}={value:{form}}" for value in values.tolist()]
        texts = [text.lower() for text in texts] if name in _ANY_CASE else texts
        digests = b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts])
        sums += np.frombuffer(digests + bytes(8), ">u8")[codes]
    digits = sums.astype(">u8").tobytes().hex(" ", 8).split()
    return pd.Series([prefix + text for text in digits], frame.index, object)


def _numbered(keys: pd.Series) -> pd.Series:
    """Give each repeat of a key a key of its own, made from its turn."""
    again, numbered = keys[keys.duplicated()], keys.copy()
    turns = pd.DataFrame({"key": again, "turn": again.groupby(again).cumcount()})
    numbered.loc[again.index] = content_keys("r", turns, ["key", "turn"])
    return numbered


def keyed_rows(reading: Reading, sources: pd.Series) -> pd.DataFrame:
    """Return the mix of each row of a reading; `sources` has each row's source."""
    rows = stored("mix", reading.rows.assign(name=reading.rows["mix"], source=sources))
    # Rows without a name are one mix if their compositions agree, wherever they stand.
    named = reading.rows["named"].to_numpy(bool)
    identity = rows.assign(name=rows["name"].where(named))
    rows["key"] = content_keys("m", identity, ["source", "name", *MIX_COLUMNS])
    return rows


def keyed(reading: Reading, rows: pd.DataFrame, collection: str) -> Tables:
    """Return the mixes and measurements of these rows of a reading."""
    results = reading.measurements
    if len(rows) < len(reading.rows):
        results = results[results["row"].isin(rows.index)]
    at = results["row"].to_numpy(int)
    results = stored("measurement", results)
    results["mix_key"] = rows["key"].loc[at].set_axis(results.index)
    results["collection"] = collection
    units = results["property"].map({name: entry.unit for name, entry in PROPERTIES.items()})
    results["reported_unit"] = results["reported_unit"].fillna(units)

    first = content_keys("r", results, _RESULT)
    results["key"] = _numbered(first)
    # Two specimens of a trial, or two limits, may well read the same.
    repeated = first[first.duplicated() & results["trial"].isna() & (results["qualifier"] == "=")]
    results["flags"] = flags.joined(results["flags"], repeated.map(flags.Flag.repeating))
    only_effects = rows.index.isin(reading.effects["row"]) & ~rows.index.isin(at)
    return {
        "mix": rows[~only_effects | rows["w_b"].notna()].drop_duplicates("key"),
        "measurement": results,
    }


def keyed_effects(effects: pd.DataFrame, sources: pd.Series, collection: str) -> pd.DataFrame:
    """Return a reading's reported effects; `sources` has each one's source."""
    rows = stored("effect", effects.assign(source=sources, collection=collection))
    content = [name for name in EFFECT if name not in ("place", "note")]
    rows["key"] = content_keys("e", rows, ["source", *content])
    return rows.drop_duplicates("key")


def unheld(connection: sqlite3.Connection, tables: Tables) -> Tables:
    """Drop the rows whose keys are held. Only a held mix can have held measurements."""
    mixes, results, effects = tables["mix"], tables["measurement"], tables["effect"]
    held_mixes = held_keys(connection, "mix", mixes["key"])
    candidates = results[results["mix_key"].isin(held_mixes)]
    held = held_mixes | held_keys(connection, "measurement", candidates["key"])
    held |= _held_as_words(connection, candidates) | held_keys(connection, "effect", effects["key"])
    return {
        name: frame[~frame["key"].isin(held)] if held else frame for name, frame in tables.items()
    }


def _held_as_words(connection: sqlite3.Connection, results: pd.DataFrame) -> set[str]:
    """Find the controls that version 0.1.0 stored as treated with a word such as "témoin"."""
    controls, held = results[results["treatment"].isna()], set()
    words = "SELECT DISTINCT treatment FROM measurement WHERE treatment IS NOT NULL"
    for (word,) in connection.execute(words).fetchall() if len(controls) else []:
        if category_of(word) is Treatment.CONTROL:
            keys = _numbered(content_keys("r", controls.assign(treatment=word), _RESULT))
            held |= set(controls["key"][keys.isin(held_keys(connection, "measurement", keys))])
    return held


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
        keys = keyed_rows(reading, reading.rows["source"].fillna(source))["key"][unsourced]
        if held_keys(connection, "mix", keys) == set(keys):
            return source
    return None


def point_out_gaps(new: Tables) -> None:
    """Say which results are stored without what a model needs in order to learn from them."""
    results = new["measurement"]
    results = results[results["trial"].isna()]
    bare = new["mix"]["key"][_undescribed(new["mix"])]
    an_age = argument("mapping", {"constants": {"age_days": 28}})
    aged, exposed = results["age_days"].notna(), results["exposure_days"].notna()
    undated = ~aged & ~exposed & results["freeze_thaw_cycles"].isna()
    depths = results["property"] == "carbonation_depth"
    gaps = {
        "no composition: add their mixes in the same command": results["mix_key"].isin(bare),
        f"no age or exposure time: {an_age} gives one to every row": undated,
        "an age, but a carbonation depth needs its exposure_days": depths & aged & ~exposed,
    }
    for text, lacking in gaps.items():
        if count := lacking.sum():
            notify(f"{count:,} of the results {'has' if count == 1 else 'have'} {text}.")


def point_out_edits(connection: sqlite3.Connection, tables: Tables, new: Tables) -> None:
    """Say so where a file looks like an edited copy of one added before: both versions stay."""
    advice = "Both are kept. If this file puts the earlier one right, undo both and add it again."
    held = select(connection, "SELECT DISTINCT source, name FROM mix")
    renamed = new["mix"][["source", "name"]].merge(held)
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
        earlier = select(connection, f"SELECT key, {', '.join(_TEST)} FROM measurement")
        earlier = earlier[~earlier["key"].isin(tables["measurement"]["key"])]
        again = fresh[content_keys("", fresh, _TEST).isin(content_keys("", earlier, _TEST))]
        if len(again):
            notify(
                f"{len(again):,} of the results {_is(again)} held with another value "
                f"(first: {again['place'].iloc[0]}). {advice}"
            )


def _is(rows: pd.DataFrame) -> str:
    return "is" if len(rows) == 1 else "are"


def _undescribed(mixes: pd.DataFrame) -> pd.Series:
    return ~(mixes[_COMPOSITION].notna() & (mixes[_COMPOSITION] != 0)).any(axis="columns")
