"""From a reading to the rows to store, each with a key made from its content.

The same record gets the same key whatever the file's name, layout or order, which is why adding
twice adds nothing. What goes into a key must therefore never change.
"""

import sqlite3
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import pandas as pd

from ..reading import Reading
from ..store.batches import Tables, held_keys
from ..store.columns import CONDITION, EFFECT, MIX, filled, select, stored
from ..treatments import Treatment, category_of
from ..vocabulary import PROPERTIES
from . import flags

TEST = ["mix_key", "property", *CONDITION]
_ANY_CASE = ("source", "cement_type", "method", "specimen", "organism")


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


def keyed_rows(reading: Reading, sources: pd.Series) -> pd.DataFrame:
    """Return the mix of each row of a reading; `sources` has each row's source."""
    rows = stored("mix", reading.rows.assign(name=reading.rows["mix"], source=sources))
    # Rows without a name are one mix if their compositions agree, wherever they stand.
    named = reading.rows["named"].to_numpy(bool)
    identity = rows.assign(name=rows["name"].where(named))
    rows["key"] = content_keys("m", identity, ["source", "name", *MIX])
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
    results["reported_unit"] = filled(results["reported_unit"], units)

    results["key"] = content_keys("r", results, [*TEST, "value", "qualifier"])
    again = results[results["key"].duplicated()]
    if len(again):
        turns = again.assign(turn=again.groupby("key").cumcount())
        results.loc[again.index, "key"] = content_keys("r", turns, ["key", "turn"])
        # Two specimens of a trial, or two limits, may well read the same.
        repeated = again["key"][again["trial"].isna() & (again["qualifier"] == "=")]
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
    candidates = results["key"][results["mix_key"].isin(held_mixes)]
    held = held_mixes | held_keys(connection, "measurement", candidates)
    held |= _held_as_words(connection, results[results["mix_key"].isin(held_mixes)])
    held |= held_keys(connection, "effect", effects["key"])
    return {
        name: frame[~frame["key"].isin(held)] if held else frame for name, frame in tables.items()
    }


def _held_as_words(connection: sqlite3.Connection, results: pd.DataFrame) -> set[str]:
    """Find the controls that version 0.1.0 stored as treated with a word such as "témoin"."""
    controls, held = results[results["treatment"].isna()], set()
    words = "SELECT DISTINCT treatment FROM measurement WHERE treatment IS NOT NULL"
    for (word,) in connection.execute(words).fetchall() if len(controls) else []:
        if category_of(word) is Treatment.CONTROL:
            worded = controls.assign(treatment=word)
            first = content_keys("r", worded, [*TEST, "value", "qualifier"])
            turns = pd.DataFrame({"key": first, "turn": first.groupby(first).cumcount() - 1})
            keys = first.where(turns["turn"] < 0, content_keys("r", turns, ["key", "turn"]))
            held |= set(controls["key"][keys.isin(held_keys(connection, "measurement", keys))])
    return held


def flags_on_arrival(
    connection: sqlite3.Connection, tables: Tables, new: pd.DataFrame
) -> pd.Series:
    """Return the flags of `new`, those of the tables' measurements that are not held yet."""
    mixes, results = tables["mix"], tables["measurement"]
    compared = [name for name in flags.COMPARED if name in mixes and name != "key"]
    of_mix = mixes[compared].assign(flags=flags.mix_flags(mixes)).set_axis(mixes["key"])
    of_mix = of_mix.reindex(new["mix_key"]).set_axis(new.index)
    properties = new["property"].unique().tolist()
    held = select(
        connection,
        f"SELECT {', '.join(flags.COMPARED)} FROM records WHERE excluded IS NULL"
        f" AND property IN ({', '.join('?' * len(properties))}) ORDER BY batch, id",
        properties,
    )
    calculated = flags.calculated(results)
    return flags.joined(
        new["flags"],
        of_mix["flags"],
        calculated[calculated.index.isin(new.index)],
        flags.duplicates(new.join(of_mix[compared]), held),
    )
