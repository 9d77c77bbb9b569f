"""The keys of new records, made from their content, and how they compare with those held.

The same record gets the same key whatever the file's name, layout or order, which is why adding
twice adds nothing. What goes into a key must therefore never change.
"""

import sqlite3
from collections.abc import Callable, Collection, Sequence
from hashlib import blake2b

import numpy as np
import pandas as pd

from ..arrays import each_distinct, first_of, floats
from ..messages import argument, notify
from ..mix.mixes import BATCH_TESTS
from ..reading import Reading
from ..store.batches import Tables
from ..store.columns import AMONG, EFFECT, SHOWN_MIX, listed, select, stored
from ..vocabulary import (
    CONDITION_COLUMNS,
    MIX_COLUMNS,
    MIX_QUANTITIES,
    NOT_REPORTED,
    PROPERTIES,
    SPECIMEN_COLUMNS,
)
from . import flags

_TEST = ["mix_key", "property", *CONDITION_COLUMNS]
#: What goes into the key of a mix, and with the specimen's name and dates into that of a result.
MIX = ["source", "name", *MIX_COLUMNS]
RESULT = [*_TEST, "value", "qualifier"]
_EFFECT = ["source", *(name for name in EFFECT if name not in ("best_case", "place", "note"))]
_PAIR = ("control_value", "treated_value", "reported_unit")
#: The reader's name for a row without one, in any file.
MADE_UP = r"mix \d+"
#: These are measured on each batch, and are no part of a composition.
OF_A_BATCH = [*BATCH_TESTS, "air_pct"]
_AMOUNTS = [name for name in MIX_QUANTITIES if name not in (*OF_A_BATCH, "air_entrained")]
RECIPE = ["material", "cement_type", *_AMOUNTS]
_ANY_CASE = ("source", "cement_type", "method", "specimen", "organism")


def content_keys(prefix: str, frame: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """Sum a hash of each known value of a row, numbers to six digits. Gaps add nothing."""
    sums = np.zeros(len(frame), np.uint64)
    for name in names:
        cells = frame[name].to_numpy()
        if cells.dtype == float and np.isnan(cells).all():
            continue
        codes, values = pd.factorize(cells)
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
    rows["key"] = content_keys("m", identity, MIX)
    return rows


def keyed(
    reading: Reading,
    rows: pd.DataFrame,
    collection: str,
    each_once: Callable[[Reading, pd.DataFrame, pd.DataFrame], pd.DataFrame],
) -> Tables:
    """Return the mixes and measurements of these rows of a reading, less those given twice."""
    results = reading.measurements
    if len(rows) < len(reading.rows):
        results = results[results["row"].isin(rows.index)]
    at = results["row"].to_numpy(int)
    results = stored("measurement", results)
    results["mix_key"] = rows["key"].loc[at].set_axis(results.index)
    results["collection"] = pd.Series(collection, results.index, object)
    units = each_distinct(results["property"].to_numpy(), lambda name: PROPERTIES[name].unit)
    units = first_of(results["reported_unit"].to_numpy(), units)
    results["reported_unit"] = pd.Series(units, results.index, object)
    results = each_once(reading, rows, results)

    first = content_keys("r", results, [*RESULT, *SPECIMEN_COLUMNS])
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
    rows["key"] = content_keys("e", rows, _EFFECT)
    rows = rows.drop_duplicates(["key", "note"])
    return rows.assign(key=_numbered(rows["key"]))


def unheld_effects(connection: sqlite3.Connection, effects: pd.DataFrame) -> pd.DataFrame:
    """Leave out the effects that are held, under their key or with the same content."""
    if effects.empty:
        return effects
    held = select(connection, "SELECT * FROM effect")
    # Format 1 stored the reader's name for a row without one, and no method or values.
    held["mix"] = held["mix"].mask(held["mix"].astype(str).str.fullmatch(MADE_UP), None)
    bare = effects.assign(method=NOT_REPORTED, **dict.fromkeys(_PAIR, np.nan))
    known = content_keys("", held, _EFFECT)
    again = effects["key"].isin(held["key"])
    for form in (effects, bare):
        again |= content_keys("", form, _EFFECT).isin(known)
    return effects[~again]


def point_out_gaps(connection: sqlite3.Connection, new: Tables) -> None:
    """Say which results are stored without what a model needs in order to learn from them."""
    results = new["measurement"]
    results = results[results["trial"].isna()]
    bare = new["mix"][undescribed(new["mix"])]
    if len(bare):  # `joining` speaks of those that have a described namesake
        described = pd.concat([_described(connection, bare), new["mix"].drop(bare.index)])
        names = [content_keys("", mixes, ["source", "name"]) for mixes in (bare, described)]
        bare = bare[~names[0].isin(names[1])]
    an_age = argument("mapping", {"constants": {"age_days": 28}})
    a_time = argument("mapping", {"constants": {"exposure_days": "DAYS"}})
    aged, exposed = results["age_days"].notna(), results["exposure_days"].notna()
    undated = ~aged & ~exposed & results["freeze_thaw_cycles"].isna()
    depths = results["property"] == "carbonation_depth"
    gaps = {
        "no composition: add their mixes, with the same names and source": results["mix_key"].isin(
            bare["key"]
        ),
        f"no age or exposure time: {an_age} gives one to every row": undated & ~depths,
        f"no exposure time, which a carbonation depth needs: {a_time} gives one": depths & ~exposed,
    }
    for text, lacking in gaps.items():
        if count := lacking.sum():
            notify(f"{count:,} of the results {'has' if count == 1 else 'have'} {text}.")


def point_out_edits(connection: sqlite3.Connection, new: Tables, found: Collection[str]) -> None:
    """Say so where a file looks like an edited copy of one added before: both versions stay.

    `found` has the keys of the held records that the file still has.
    """
    advice = "Both are kept. If this file puts the earlier one right, undo both and add it again."
    renamed = new["mix"][:0]
    if len(new["mix"]) and len(held := _described(connection, new["mix"])):
        renamed = new["mix"][~undescribed(new["mix"])]
        for names, wanted in ((["source", "name"], True), (["source", "name", *RECIPE], False)):
            known = content_keys("", renamed, names).isin(content_keys("", held, names))
            renamed = renamed[known == wanted]
    renamed = renamed[~renamed["name"].astype(str).str.fullmatch(MADE_UP)]
    if len(renamed):
        first = renamed.iloc[0]
        notify(
            f"{len(renamed):,} of the mixes {_is(renamed)} held with another composition "
            f"(first: {first['name']} of {first['source']}). {advice}"
        )
    fresh = new["measurement"]
    fresh = fresh[~fresh["mix_key"].isin(new["mix"]["key"]) & fresh["trial"].isna()]
    if len(fresh):
        test = [*_TEST, *SPECIMEN_COLUMNS]
        sql = f"SELECT key, {', '.join(test)} FROM measurement WHERE mix_key {AMONG}"
        earlier = select(connection, sql, [listed(fresh["mix_key"].unique())])
        earlier = earlier[~earlier["key"].isin(found)]
        again = fresh[content_keys("", fresh, test).isin(content_keys("", earlier, test))]
        if len(again):
            notify(
                f"{len(again):,} of the results {_is(again)} held with another value "
                f"(first: {again['place'].iloc[0]}). {advice}"
            )


def _described(connection: sqlite3.Connection, mixes: pd.DataFrame) -> pd.DataFrame:
    """Return the held compositions of these mixes' sources."""
    sql = f"SELECT {', '.join(MIX)} FROM mix WHERE source {AMONG} AND {SHOWN_MIX}"
    held = select(connection, sql, [listed(mixes["source"].unique())])
    return held[~undescribed(held)]


def _is(rows: pd.DataFrame) -> str:
    return "is" if len(rows) == 1 else "are"


def recipes(mixes: pd.DataFrame) -> pd.DataFrame:
    """Return what each mix is known to be made of, as it is compared."""
    known = mixes[RECIPE].round(4)
    known["cement_type"] = each_distinct(known["cement_type"].to_numpy(), str.lower)
    known = known.astype(object)
    known.loc[undescribed(mixes) & ~mixes["material"].isin(["mortar", "paste"])] = None
    return known


def undescribed(mixes: pd.DataFrame) -> pd.Series:
    """Say which mixes are only a name."""
    bare = mixes["cement_type"].isna().to_numpy()
    for name in _AMOUNTS:
        bare = bare & ~(floats(mixes, name) > 0)
    return pd.Series(bare, mixes.index)
