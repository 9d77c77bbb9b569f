"""Exporting the records as one flat table, and reading such a table back without loss.

A row is a measurement, a reported effect, a mix without results or a source without mixes. A
source's citation stands on its first row. Keys come along, so nothing held is added again.
"""

import codecs
import json
import re
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import each_distinct
from ..lookup.where import checked_date
from ..messages import MixlifeError, for_terminal, notify
from ..paths import PathLike
from ..reading import Problem, read_grids
from ..reading.cells import decimal_of, parse_number, text_of
from ..reading.files import decode
from ..reading.grids import Grid
from ..spreadsheet import unguard
from ..store.batches import Change, Tables
from ..store.columns import (
    CITATION,
    NUMBERS,
    REPORTED,
    SHOWN_MIX,
    TABLES,
    conform,
    select,
    stored,
    with_values,
)
from ..store.database import connect
from ..vocabulary import CONDITION_COLUMNS, MIX_COLUMNS, PROPERTIES, SPECIMEN_COLUMNS
from .corrections import checked_value
from .joining import JOINED

#: Stored columns that need another name beside those of the other tables.
_RENAMED = {
    "source": {"key": "source", "study": "source_study"},
    "mix": {"key": "mix_key", "name": "mix"} | {n: f"mix_{n}" for n in ("study", "place", "note")},
}
COLUMNS = [
    *("key", "mix_key", "source", "mix", "property", "value", "unit", "qualifier", "sd", "n"),
    *(*MIX_COLUMNS, "declared_w_b", *CONDITION_COLUMNS, *REPORTED),
    *("reported_value", "reported_unit", "place", "note", "flags", "excluded", "corrections"),
    *("collection", "mix_place", "mix_note", "mix_study", "source_study", *CITATION, "aliases"),
    *(*SPECIMEN_COLUMNS, "best_case"),
]
#: The other columns are left out where they are empty.
_ALWAYS = (*COLUMNS[:8], "w_b", "method", "age_days", "place")
_OTHER_NUMBERS = sorted(NUMBERS.intersection(COLUMNS).difference(MIX_COLUMNS, CONDITION_COLUMNS))
_CHECKED = (
    *(*MIX_COLUMNS, *CONDITION_COLUMNS, *SPECIMEN_COLUMNS, *_OTHER_NUMBERS),
    *("qualifier", "reported_change"),
)
_WORKBOOKS, _WORKBOOK_BYTES = (".xlsx", ".xls", ".ods"), 2_000_000
_UNITS = {name: entry.unit for name, entry in PROPERTIES.items()}


@dataclass(frozen=True)
class Export:
    """An export, read and checked."""

    #: The rows as they first arrived, and as the export has them, after its corrections.
    tables: Tables
    corrected: Tables
    corrections: list[Change]
    problems: list[Problem]


def export(
    records: pd.DataFrame | None = None, *, mine: bool = False, db: PathLike | None = None
) -> pd.DataFrame:
    """Return the database as one table that `add` reads back without loss.

    Parameters
    ----------
    records
        A result of `query`, to export those records alone, with their mixes and sources.
    mine
        Keep only what the user added or corrected.
    db
        The database file.

    Notes
    -----
    Only memory limits the size of an export. Writing or reading 400,000 records takes about 2 GB.
    Once a spreadsheet has saved the file in another form, the reader's limits apply.

    Reading an export never overwrites a record. To add edited rows as new records, delete the
    columns ``key`` and ``mix_key``.
    """
    with connect(db) as connection:
        source, mix, results, effects = (
            select(connection, f"SELECT * FROM {rows} ORDER BY batch, rowid").rename(
                columns=_RENAMED.get(rows.split()[0], {})
            )
            for rows in ("source", f"mix WHERE {SHOWN_MIX}", "measurement", "effect")
        )
        aliases = connection.execute("SELECT source, json_group_array(key) FROM alias GROUP BY 1")
        source["aliases"] = source["source"].map(dict(aliases))
        corrections = _corrections(connection)

    results = results.merge(mix.drop(columns="batch"), on="mix_key", how="left")
    results["qualifier"] = results["qualifier"].where(results["qualifier"] != "=")
    results["unit"] = results["property"].map(_UNITS)
    touched = results[results["key"].isin(corrections) | results["mix_key"].isin(corrections)]
    pairs = zip(touched["key"], touched["mix_key"], strict=True)
    trails = [corrections.get(key, []) + corrections.get(mix_key, []) for key, mix_key in pairs]
    texts = [json.dumps(trail, ensure_ascii=False) for trail in trails]
    results["corrections"] = pd.Series(texts, touched.index, object)
    parts = [results, effects, mix[~mix["mix_key"].isin(results["mix_key"])]]
    if records is not None:
        parts = [part[part["key"].isin(records["key"])] for part in (results, effects)]
    if mine:
        corrected = parts[0].index.isin(touched.index)
        parts[0] = parts[0][(parts[0]["batch"] > 0) | corrected]
        parts[1:] = [part[part["batch"] > 0] for part in parts[1:]]
    rows = pd.concat([conform(part, COLUMNS) for part in parts], ignore_index=True)

    wanted = source["source"].isin(rows["collection"])
    if records is None:
        wanted |= (source["batch"] > 0) | source["aliases"].notna() | (not mine)
    alone = source[["source"]][wanted & ~source["source"].isin(rows["source"])]
    rows = pd.concat([rows, conform(alone, COLUMNS)], ignore_index=True)
    first = rows["source"].where(~rows["source"].duplicated())
    cited = source.set_index("source").reindex(first).set_axis(rows.index)
    rows = conform(rows.assign(**cited[["source_study", *CITATION, "aliases"]]), COLUMNS)
    return rows[[name for name in COLUMNS if name in _ALWAYS or rows[name].notna().any()]]


def read_export(source: object, encoding: str | None = None) -> Export | None:
    """Read a table that `export` or `query` wrote. Returns None for any other table."""
    if isinstance(source, pd.DataFrame):
        if not {"key", "mix_key"} <= set(source.columns):
            return None
        return _checked(source.reset_index(drop=True), lambda row: f"row {row + 1}")
    if not isinstance(source, Path) or not source.is_file():
        return None
    with source.open("rb") as file:
        start = file.read(4000).replace(b"\0", b"")
    # A workbook shows its headers only when opened, which is too slow to do twice for a large one.
    workbook = source.suffix.lower() in _WORKBOOKS and source.stat().st_size < _WORKBOOK_BYTES
    if not re.search(b"(?i)mix[_ ]key", start) and not workbook:
        return None
    if start.lstrip().startswith(b"["):
        try:
            text = decode(source.read_bytes(), source.name, encoding)
            return read_export(pd.DataFrame(json.loads(text), dtype=object))
        except json.JSONDecodeError as error:
            raise MixlifeError(f"{source.name} cannot be read as JSON: {error}.") from None
    if (frame := None if encoding else _as_written(source)) is not None:
        grid = Grid(source.name, np.empty((0, 0), object))
    else:
        grid = read_grids(source, encoding=encoding)[0]
        tops = [[str(cell).lower().replace(" ", "_") for cell in row] for row in grid.cells[:20]]
        top = next((at for at, names in enumerate(tops) if {"key", "mix_key"} <= set(names)), None)
        if top is None:
            return None
        frame = pd.DataFrame(grid.cells, columns=tops[top], dtype=object)[top + 1 :]
    frame = frame.dropna(how="all")
    frame = frame.loc[:, ~frame.columns.duplicated()]

    # The values as reported keep their source's decimal mark, whatever this file's is.
    mark = decimal_of([frame[name].to_numpy() for name in frame if name in NUMBERS], grid.decimal)

    def number(cell: str | float) -> str | float:
        value = parse_number(cell, mark)
        return cell if value is None else value

    for name in frame:
        frame[name] = each_distinct(frame[name].to_numpy(), number if name in NUMBERS else text_of)
    return _checked(frame, grid.place)


def _as_written(path: Path) -> pd.DataFrame | None:
    """Read CSV that is as `export` wrote it, at any size. Other tables have the reader's limits."""
    with path.open("rb") as file:
        if not file.read(20).removeprefix(codecs.BOM_UTF8).startswith(b"key,mix_key,"):
            return None
    try:
        cells = pd.read_csv(
            path,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            compression=None,
        )
    except ValueError:
        return None  # the reader says what is wrong with it
    columns = {
        column[0]: each_distinct(column[1:], lambda text: unguard(text.strip()) or None)
        for column in reversed(cells.to_numpy().T)  # of two with one header, the first counts
    }
    return pd.DataFrame(columns, cells.index[1:], dtype=object)


def point_out_differences(connection: sqlite3.Connection, tables: Tables) -> None:
    """Say which rows of an export were edited since, as adding never overwrites a record."""
    for name in ("mix", "measurement"):
        held = select(connection, f"SELECT {', '.join(TABLES[name])} FROM {name}").set_index("key")
        given = tables[name].set_index("key")
        if given.empty:
            continue
        given = given[given.index.isin(held.index)]
        held = held.reindex(given.index)
        numbers = [column for column in given if column in NUMBERS]
        gaps = (given[numbers] - held[numbers]).abs()
        differs = (gaps > 1e-6 * (1 + held[numbers].abs())).any(axis="columns")
        if "source" in given:
            differs |= given["source"].str.lower() != held["source"].str.lower()
        if differs.any():
            advice = for_terminal("Change a record with 'mixlife correct'; to", "To")
            notify(
                f"{differs.sum():,} {name} rows differ from those held under the same key (first: "
                f"{differs.idxmax()}), and the held ones stay. {advice} add rows as new "
                "records, delete the key and mix_key columns."
            )


def _corrections(connection: sqlite3.Connection) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {}
    for target, key, field, old, new, reason in connection.execute(
        "SELECT target, key, field, old, new, reason FROM correction WHERE reason <> ?"
        " AND field <> 'mix_key' ORDER BY batch, id",
        [JOINED],
    ):
        values = {"old": json.loads(old), "new": json.loads(new)}
        found.setdefault(key, []).append({"of": target, "field": field, **values, "why": reason})
    return found


def _checked(table: pd.DataFrame, place: Callable[[int], str]) -> Export:
    """An export may have been edited, so each value is checked as a correction would be."""
    if table.empty:
        raise MixlifeError("The table has no rows to add.")
    table = table.reindex(columns=COLUMNS)
    for name in table.columns[table.notna().any()].difference(list(NUMBERS)):
        table[name] = each_distinct(table[name].to_numpy(object), str)
    faults: list[tuple[int, str]] = []

    def refuse(rows: pd.Series, message: str) -> None:
        faults.extend((row, message) for row in rows.index[rows])

    effect = table[["reduction_low_pct", "reported_change"]].notna().any(axis="columns")
    table["unit"] = table["unit"].mask(effect)  # an effect keeps its source's unit
    for name, group in table.groupby(table["property"].astype(object).fillna("")):
        if name not in ("", *PROPERTIES):
            faults += [(row, f"no property is called '{name}'") for row in group.index]
            continue
        unit = group["unit"].notna() & (group["unit"] != _UNITS.get(str(name)))
        refuse(unit, f"the unit must stay {_UNITS.get(str(name))}")
        for column in _CHECKED:
            for value in group[column].dropna().unique():
                try:
                    checked_value(column, value, str(name))
                except MixlifeError as error:
                    refuse(group[column] == value, str(error).rstrip("."))
    low, high = (pd.to_numeric(table[f"reduction_{end}_pct"], "coerce") for end in ("low", "high"))
    refuse((low > high) | (low.isna() != high.isna()), "the reduction's ends make no range")
    for column in ("key", "property", "place", "collection"):
        refuse(effect & table[column].isna(), f"{column} is empty")
    measured = ~effect & table[["key", "property", "value"]].notna().any(axis="columns")
    refuse(table["source"].isna(), "the source is empty")
    for column in ("key", "mix_key", "mix", "property", "value", "place", "collection"):
        refuse(measured & table[column].isna(), f"{column} is empty")
    refuse(table["key"].notna() & table["key"].duplicated(), "the key is used twice")

    corrections: dict[tuple[Any, ...], tuple[Change, Any]] = {}
    aliases = []
    for row, cells in table.dropna(subset=["corrections", "aliases"], how="all").iterrows():
        try:
            if pd.notna(cells["aliases"]):
                aliases += [(str(key), cells["source"]) for key in json.loads(cells["aliases"])]
            entries = json.loads(cells["corrections"]) if pd.notna(cells["corrections"]) else []
            for target in ("measurement", "mix"):
                for turn, entry in enumerate(e for e in entries if e["of"] == target):
                    change, old = _correction(entry, cells)
                    corrections[target, change.key, turn] = change, old
        except (ValueError, KeyError, TypeError):
            faults.append((int(str(row)), "the corrections or aliases cannot be read"))

    fix = "Undo the edit, or delete the key and mix_key columns to add the rows as new records."
    problems = [Problem(place(row), f"{message}.", fix) for row, message in sorted(faults)]
    good = ~table.index.isin([row for row, _ in faults])
    table, effect, measured = table[good], effect[good], measured[good]

    def rows_of(name: str, rows: pd.DataFrame) -> pd.DataFrame:
        names = [_RENAMED.get(name, {}).get(column, column) for column in TABLES[name]]
        return stored(name, rows[names].set_axis(TABLES[name], axis="columns"))

    results = rows_of("measurement", table[measured])
    for name in ("cast_date", "test_date"):
        days = each_distinct(results[name].to_numpy(), partial(checked_date, name))
        results[name] = pd.Series(days, dtype=object)
    cited = table.groupby("source", sort=False, as_index=False)[["source_study", *CITATION]].first()
    tables = {
        "source": rows_of("source", cited),
        "alias": conform(pd.DataFrame(aliases, columns=TABLES["alias"]), TABLES["alias"]),
        "mix": rows_of("mix", table[table["mix_key"].notna()].drop_duplicates("mix_key")),
        "measurement": results,
        "effect": rows_of("effect", table[effect]),
    }
    kept = {*results["key"], *tables["mix"]["key"]}
    made = [pair for pair in corrections.values() if pair[0].key in kept]
    return Export(_uncorrected(tables, made), tables, [change for change, _ in made], problems)


def _uncorrected(tables: Tables, corrections: list[tuple[Change, Any]]) -> Tables:
    """Put rows back as they were, to be known by their first values and corrected anew."""
    first: dict[tuple[str, str], dict[str, Any]] = {}
    for change, old in reversed(corrections):
        first.setdefault((change.target, change.field), {})[change.key] = old
    tables = dict(tables)
    for (name, field), values in first.items():
        tables[name] = with_values(tables[name], field, values)
    return tables


def _correction(entry: dict[str, Any], row: pd.Series) -> tuple[Change, Any]:
    target, field = entry["of"], entry["field"]
    if field not in TABLES[target] or field in ("key", "mix_key", "source", "property"):
        raise ValueError(field)
    old, new = (checked_value(field, entry[side], row["property"]) for side in ("old", "new"))
    key = row["mix_key" if target == "mix" else "key"]
    return Change(target, key, field, new, str(entry["why"])), old
