"""Results that only name their mix join its composition, whichever of the two came first.

Results that came first are moved by a correction. So they keep their keys, and an undo of the
composition moves them back.
"""

import sqlite3
from collections.abc import Mapping

import pandas as pd

from ..checks import suggestion
from ..messages import counted, notify
from ..reading import Problem, Reading
from ..store import batches
from ..store.batches import Change
from ..store.columns import AMONG, SHOWN_MIX, TABLES, listed, select
from . import flags
from .keys import MIX, OF_A_BATCH, RECIPE, content_keys, undescribed

#: The reason on the corrections that a move makes.
JOINED = "joined to the mix of its name"
_NAMES = ["source", "name"]
_HINTS = 5
_NOT_OF_A_MIX = "Results that join a held mix leave its slump, air and density as they are."


def join_held_mixes(
    connection: sqlite3.Connection, reading: Reading, rows: pd.DataFrame, strict: bool
) -> tuple[pd.DataFrame, list[Problem]]:
    """Give a row that names a mix, without describing it, the one held mix of that name.

    A `strict` table in which some names are found is a table of results for held mixes, so its
    other names are refused, as they would be had both tables come together.
    """
    bare = rows[reading.rows["named"].to_numpy(bool) & undescribed(rows)]
    if bare.empty:
        return rows, []
    held = held_mixes(connection, bare)
    unique = _distinct(held).drop_duplicates(_NAMES, keep=False).set_index(_NAMES, drop=False)
    found = unique.reindex(pd.MultiIndex.from_frame(bare[_NAMES])).set_axis(bare.index)
    measured = bare[OF_A_BATCH].notna().any(axis=1)
    found = found[found["key"].notna() & ~(measured & undescribed(found))]
    if measured[found.index].any():
        notify(_NOT_OF_A_MIX)
    lost = bare.drop(found.index)
    waits = lost[_NAMES].merge(unique[_NAMES].reset_index(drop=True), how="left", indicator=True)
    lost = lost[(waits["_merge"] != "both").to_numpy()]
    lost = lost[~lost["key"].isin(held["key"])]  # its namesake came later, and `homes` sees to it
    rows = pd.concat([rows.drop(found.index), found]).sort_index()
    if not strict or undescribed(found).all():
        return rows, []
    problems = []
    for source, name, place in lost[[*_NAMES, "place"]].itertuples(index=False):
        others = held["name"][held["source"] == source].tolist()
        if name in others:
            message, fix = f"{source} has several mixes of this name.", "Give its composition."
        else:
            message = f"{source} has no such mix.{suggestion(name, others)}"
            fix = "Add the mix, or correct its name."
        problems.append(Problem(place, message, fix, name))
    return rows.drop(lost.index), problems


def homes(connection: sqlite3.Connection, given: pd.DataFrame) -> dict[str, str]:
    """Return, by the key of each mix that is only a name, that of its one described namesake."""
    held = held_mixes(connection, given)
    mixes = pd.concat([held, given[~given["key"].isin(held["key"])]]) if len(held) else given
    empty = undescribed(mixes).to_numpy()
    bare, described = mixes[empty], mixes[~empty]
    if bare.empty or described.empty:
        return {}
    described = _distinct(described)
    # Another key shows a made-up name, a bundled mix or a correction.
    bare = bare[(bare["key"] == content_keys("m", bare, MIX)).to_numpy()]
    pairs = bare.merge(described, on=_NAMES, suffixes=("", "_home"))
    fits = ~pairs["material"].isin(["mortar", "paste"])
    pairs = pairs[fits | (pairs["material"] == pairs["material_home"])]
    pairs = pairs.merge(given[_NAMES].drop_duplicates())
    several = pairs["key"].duplicated(keep=False)
    news = pairs[several & (pairs["key"].isin(given["key"]) | ~pairs["key_home"].isin(held["key"]))]
    for source, name in news[_NAMES].drop_duplicates()[:_HINTS].itertuples(index=False):
        notify(
            f"{source} has several mixes called {name}, so results that only name it join none. "
            "Add them in one call with the right table of mixes."
        )
    if not several.all():
        _point_out_unjoined(bare[~bare["key"].isin(pairs["key"])], described)
    return dict(zip(pairs["key"][~several], pairs["key_home"][~several], strict=True))


def waiting(connection: sqlite3.Connection, homes: Mapping[str, str]) -> list[tuple[str, str]]:
    """Return the key and the mix of each held result that has a home to move to."""
    sql = f"SELECT key, mix_key FROM measurement WHERE mix_key {AMONG} ORDER BY id"
    return connection.execute(sql, [listed(homes)]).fetchall()


def move(connection: sqlite3.Connection, homes: Mapping[str, str], batch: int) -> set[str]:
    """Move the waiting results, flag them as their mixes ask, and return their keys."""
    moved = waiting(connection, homes)
    if not moved:
        return set()
    sql = f"SELECT key, max(batch, ?) FROM mix WHERE key {AMONG}"
    # A batch that is brought back may be older than the mix, whose undo must move them back.
    batch_of = dict(connection.execute(sql, [batch, listed(homes.values())]))
    movers = {key: batch_of[homes[mix]] for key, mix in moved}
    for key, mix in moved:
        change = Change("measurement", key, "mix_key", homes[mix], JOINED)
        batches.amend(connection, [change], movers[key])
    reflag(connection, movers, JOINED)
    mixes = counted(len({mix for _, mix in moved}), "mix", "mixes")
    notify(f"Joined by name to the composition of {mixes}: {counted(len(moved), 'result')}.")
    return set(movers)


def reflag(connection: sqlite3.Connection, moved: Mapping[str, int], reason: str) -> None:
    """Flag results as their new mixes ask. `moved` has the batch that moved each."""
    for key, text in (flags.of_held_records(connection, list(moved)) if moved else {}).items():
        batches.amend(connection, [Change("measurement", key, "flags", text, reason)], moved[key])


def held_mixes(connection: sqlite3.Connection, given: pd.DataFrame) -> pd.DataFrame:
    """Return the mixes of the sources of `given`, oldest first."""
    sql = f"SELECT {', '.join(TABLES['mix'])} FROM mix WHERE source {AMONG} AND {SHOWN_MIX}"
    return select(connection, f"{sql} ORDER BY rowid", [listed(given["source"].unique())])


def _distinct(mixes: pd.DataFrame) -> pd.DataFrame:
    """Batches of one recipe are one mix, whatever their slump."""
    return mixes[~content_keys("", mixes, [*_NAMES, *RECIPE]).duplicated().to_numpy()]


def _point_out_unjoined(bare: pd.DataFrame, described: pd.DataFrame) -> None:
    bare = bare[bare["source"].isin(described["source"])]
    for source, name in bare[_NAMES][:_HINTS].itertuples(index=False):
        hint = suggestion(name, described["name"][described["source"] == source])
        notify(f"{name} of {source} still has no composition.{hint}")
    if len(bare) > _HINTS:
        notify(f"… and {len(bare) - _HINTS:,} more.")
