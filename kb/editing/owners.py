"""Whose rows they are: the source of the rows that name none, and tables that are given again."""

import filecmp
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import each_distinct
from ..lookup.where import storable
from ..messages import MixlifeError, argument, notify
from ..reading import Reading
from ..store.columns import AMONG, SHOWN_MIX, listed, select
from ..text import folded, readable
from ..vocabulary import CONDITION_COLUMNS, MIX_COLUMNS, SPECIMEN_COLUMNS
from .keys import MADE_UP, RECIPE, content_keys, undescribed
from .pairing import SPECIMEN, TELLING, differ, paired, same_specimens
from .references import Register

#: A table is found again by this share of its results, since some may have been corrected.
_MOST = 0.8
_TIMES = ["age_days", "exposure_days"]
_RESULT = ["property", "value", "qualifier", *CONDITION_COLUMNS, *SPECIMEN_COLUMNS]


def file_name(path: Path | str) -> str:
    """Return a file's name as text that can be stored, whatever bytes it has."""
    return readable(Path(path).name)


def distinct_files(inputs: Sequence[Any]) -> list[Any]:
    """Leave out each file that has the content of an earlier one."""
    kept: list[Any] = []
    for item in inputs:
        files = [other for other in kept if isinstance(other, Path) and isinstance(item, Path)]
        if twin := next((other for other in files if _same_content(item, other)), None):
            notify(f"{file_name(item)} is the same as {file_name(twin)}, so it is read once.")
        else:
            kept.append(item)
    return kept


def by_source(tables: Sequence[Any], keys: Mapping[Any, str]) -> dict[str, list[Any]]:
    """Group tables by the source that `keys` gives their file, and the others under ""."""
    of_file = {Path(file).resolve(): storable(str(key)).strip() for file, key in keys.items()}
    files = [table.resolve() if isinstance(table, Path) else None for table in tables]
    for file in keys:
        if Path(file).resolve() not in files:
            raise MixlifeError(f"{argument('source_key')} names {file}, which is no table given.")
    groups: dict[str, list[Any]] = {}
    for table, path in zip(tables, files, strict=True):
        groups.setdefault(of_file.get(path, "") if path else "", []).append(table)
    return groups


def sources(
    connection: sqlite3.Connection,
    register: Register,
    reading: Reading,
    key: str,
    entry: str,
    refuse_held: bool,
) -> pd.Series:
    """Return each row's source: its own, else `key`, else the only BibTeX `entry`, else its file.

    A file whose content is held goes to the source that holds it. If another was given, it is
    refused with `refuse_held`. A public data set may well repeat a held table.
    """
    named, option = reading.rows["source"], argument("source_key")
    asked, key = key, key or entry
    found, files = named.copy(), reading.rows["file"][named.isna()].fillna("")
    earlier: list[pd.DataFrame] = []
    for file, rows in files.groupby(files, sort=False).groups.items():
        if not (file or key):
            raise MixlifeError(f"These records need a source. Name it with {option}.")
        name = file_name(str(file))
        own = key and register.key_of(key)
        items = _items(reading, rows) if refuse_held or not key else None
        holders = [] if items is None else _holders(connection, items, earlier, own)
        if key and holders and own not in holders:
            anyway = argument("mapping", {"constants": {"source": key}})
            anyway = f" If {key} did get the same results, give {anyway}." if file else ""
            raise MixlifeError(
                f"{name or 'This table'} is already held under the source '{holders[0]}', whole or "
                f"in part. Give that source, or undo its batch first.{anyway}"
            )
        if not key and register.key_of(Path(name).stem) in holders:
            holders = []
        found.loc[rows] = chosen = key or next(iter(holders), Path(name).stem)
        if items is not None and not key:
            earlier.append(items.assign(source=chosen, place=name))
        if not asked:
            which = f"Rows of {name}" if files.nunique() > 1 else "Rows"
            notify(
                f"{which} that name no source are filed under '{chosen}'. "
                f"{option} chooses another key."
            )
    return found


def without_copies(reading: Reading) -> Reading:
    """Leave out a file that says just what an earlier one does, as a workbook and its CSV do."""
    files, seen = reading.rows["file"], dict[frozenset[Any], str]()
    if files.nunique() < 2 or len(reading.effects):
        return reading
    copied = np.zeros(len(files), bool)
    for file, rows in files.groupby(files, sort=False).groups.items():
        items = _items(reading, rows)
        keys = content_keys("", items, list(items))
        first = seen.setdefault(frozenset(keys.value_counts().items()), str(file))
        if first != file:
            notify(f"{file_name(str(file))} is the same as {file_name(first)}, so it is read once.")
            copied[rows] = True
    results = reading.measurements[~copied[reading.measurements["row"]]]
    return replace(
        reading,
        rows=reading.rows[~copied].reset_index(drop=True),
        measurements=results.assign(row=(np.cumsum(~copied) - 1)[results["row"]]).reset_index(
            drop=True
        ),
    )


def _same_content(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and filecmp.cmp(first, second, shallow=False)


def _items(reading: Reading, rows: pd.Index) -> pd.DataFrame:
    """Return each result of some rows with its mix, and each row that has no result."""
    mixes = reading.rows.loc[rows, ["source", "mix", *MIX_COLUMNS]]
    results = reading.measurements.set_index("row")
    return mixes.join(results[_RESULT]).reset_index(drop=True).pipe(_unnumbered)


def _unnumbered(items: pd.DataFrame) -> pd.DataFrame:
    return items.assign(mix=items["mix"].where(~items["mix"].astype(str).str.fullmatch(MADE_UP)))


def _holders(
    connection: sqlite3.Connection, items: pd.DataFrame, earlier: list[pd.DataFrame], own: str
) -> list[str]:
    """Return the user's sources that hold this table; with no `own` source, also a smaller one.

    A few values that are also among many held ones show nothing, so the two must be of a size,
    unless names or dates show the same specimens. These are also sought in the `earlier` files.
    """
    tested = items["value"].notna()
    items = items[tested] if tested.any() else items.drop_duplicates()
    columns = ", ".join(["source", "name AS mix", *MIX_COLUMNS, *_RESULT])
    held = select(
        connection,
        f"SELECT {columns}, coalesce(m.place, mix.place) AS place FROM mix LEFT JOIN measurement m"
        f" ON m.mix_key = mix.key AND {int(tested.any())} WHERE mix.batch > 0 AND {SHOWN_MIX}"
        f" AND (name {AMONG} OR name GLOB 'mix [0-9]*') ORDER BY mix.batch",
        [listed(items["mix"].dropna().unique())],
    )
    if (held["source"] == own).all() and not earlier:
        return []
    items, shared = _described(items), dict[str, int]()
    held, *others = (_described(_unnumbered(frame)) for frame in (held, *earlier))
    for theirs in (held, *others):
        pairs = same_specimens(items, theirs, ["test"])
        pairs = pairs[~differ(pairs, ["composition"])]
        sizes = theirs.groupby(["source", "file"]).size()
        for table, count in pairs.groupby(["source_held", "file_held"]).size().to_dict().items():
            if count >= max(TELLING, min(sizes[table], len(items)) / 2):
                shared[table[0]] = count
    alike = held["test"].isin(items["test"])
    for table in (["source"], ["source", "file"]):
        found = alike.groupby([held[name] for name in table]).transform("mean") >= _MOST
        for (source, *_), theirs in held[found].groupby(table, sort=False):
            count = _shared(items, theirs, tested.any())
            grown = not own and tested.any() and count >= TELLING and count > len(items) / 2
            if count >= _MOST * len(theirs) and (count == len(items) or grown):
                shared[str(source)] = count
    return sorted(shared, key=shared.__getitem__, reverse=True)


def _shared(items: pd.DataFrame, held: pd.DataFrame, tested: bool) -> int:
    # A table of results alone may since have joined its mixes, or be about to.
    bare = tested and any(side["composition"].isna().all() for side in (items, held))
    names = ["test"] if bare else ["test", "composition"]
    details = [*_TIMES, *SPECIMEN]
    pairs = (paired(items, held, [*names, *more]) for more in ((), _TIMES, details))
    return max(int((~differ(found, details)).sum()) for found in pairs)


def _described(items: pd.DataFrame) -> pd.DataFrame:
    names = each_distinct(items["specimen_name"].to_numpy(), folded)
    return items[["source", *_TIMES, *SPECIMEN]].assign(
        specimen_name=pd.Series(names, items.index, object),
        test=content_keys("", items, ["mix", "property", "value"]),
        composition=content_keys("", items, RECIPE).where(~undescribed(items)),
        file=[str(place).partition(", ")[0] for place in items.get("place", items["source"])],
        at=items.index,
    )
