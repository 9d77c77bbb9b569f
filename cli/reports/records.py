"""Records as people read them: a listing, one record's trail, and what was added or undone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...kb.messages import argument, counted, for_terminal
from ...kb.vocabulary import (
    CONDITION_COLUMNS,
    MIX_COLUMNS,
    MIX_QUANTITIES,
    PROPERTIES,
    QUANTITIES,
    SPECIMEN_COLUMNS,
)
from ..output import MAX_TABLE_ROWS, cell, notice, number
from .blocks import Block, print_blocks
from .changes import change_span

if TYPE_CHECKING:
    from ...kb import Addition, Trail
    from ...kb.reading import Reading

#: A table shows this much of a key made from a hash, which is enough for every command.
_KEY_LENGTH = 9
_FLAGS_SHOWN = 10
_OTHER_AGE = "The classes are meant for 28 days; a result at another age is classed as it stands."


def short_key(key: str) -> str:
    """Return as much of a key as people need to type."""
    return key if "-" in key else key[:_KEY_LENGTH]


def _as_text(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> pd.DataFrame:
    """Return the table of a block, with each value formatted."""
    return pd.DataFrame([list(map(cell, row)) for row in rows], columns=list(headers))


def record_blocks(records: pd.DataFrame, most: int = MAX_TABLE_ROWS) -> list[Block]:
    """Return one table a property, since each has its own unit and its own measure of time."""
    groups = dict(list(records.groupby("property")))
    return [
        listing(part.head(most))
        for group in (groups[name] for name in PROPERTIES if name in groups)
        for listing, part in (
            (_listing, group[group["value"].notna()]),
            (_effect_listing, group[group["value"].isna()]),
        )
        if len(part)
    ]


def print_records(records: pd.DataFrame) -> None:
    """Print the records, or the first of each property if there are many."""
    most = MAX_TABLE_ROWS
    if len(records) > most:
        most = max(most // records["property"].nunique() ** 2, 10)
    print_blocks(blocks := record_blocks(records, most))
    shown = sum(len(block.table) for block in blocks if block.table is not None)
    held = counted(records["source"].nunique(), "source")
    advice = for_terminal("; --format csv gives them all")
    part = f" {shown} are shown{advice}." if shown < len(records) else ""
    notice(f"{counted(len(records), 'record')} from {held}.{part}")


def trail_block(trail: Trail) -> Block:
    """Describe one record: its result, test, mix and source, and what was done to it."""
    record = {name: v for name, v in trail.record.items() if pd.notna(v) and v != ""}
    result = f"{_value(trail.record)} {record['unit']}" if "value" in record else ""
    result += f", sd {record['sd']:g}" if "sd" in record else ""
    result += f", n = {record['n']:g}" if "n" in record else ""
    reported = f"{record.get('reported_value', '')} {record.get('reported_unit', '')}".strip()
    lines = {
        "Result": result,
        "Reported effect": "" if result else _effect(trail.record),
        "Values": _pair(trail.record),
        "Best case": "best_case" in record and cell(bool(record["best_case"])),
        "Class": record.get("class"),
        "As reported": result and reported,
        "Test": _described(record, CONDITION_COLUMNS),
        "Specimen": _described(record, SPECIMEN_COLUMNS),
        "Mix": record.get("mix"),
        "Composition": _described(record, MIX_COLUMNS),
        "Source": f"{record['source']}: {record['citation']}",
        "DOI": record.get("doi"),
        "Study": record["study"] if record["has_study"] else "not known",
        "Place": record["place"],
        "Added": f"batch {record['batch']}, {record['added']}"
        if "added" in record
        else f"bundled, in {record['collection']}",
        "Note": "; ".join(dict.fromkeys(record[n] for n in ("note", "mix_note") if n in record)),
        "Flags": record.get("flags"),
        "Excluded": record.get("excluded"),
        "Corrected": "\n".join(
            f"{c.field}: {cell(c.old)} → {cell(c.new)} (batch {c.batch}: {c.reason})"
            for c in trail.corrections.itertuples()
        ),
    }
    rows = [line for line in lines.items() if line[1]]
    label = PROPERTIES[record["property"]].label.capitalize()
    return Block(label, _as_text(["Record", record["key"]], rows))


def _listing(records: pd.DataFrame) -> Block:
    exposed = records["exposure_days"].notna().any()
    time, heading = ("exposure_days", "Exposed, d") if exposed else ("age_days", "Age, d")
    rows = []
    for row in records.to_dict("records"):
        w_b = "–" if pd.isna(row["w_b"]) else f"{row['w_b']:.2f}"
        key = short_key(row["key"])
        rows.append((key, row["source"], row["mix"], w_b, row[time], _value(row), _remark(row)))
    quantity = PROPERTIES[records["property"].iloc[0]]
    headers = ["Key", "Source", "Mix", "w/b", heading, "Value", "Remark"]
    title = f"{quantity.label.capitalize()}, {quantity.unit}"
    other_age = records["class"].notna() & ((records["age_days"] - 28).abs() > 4)
    notes = [_OTHER_AGE] if quantity.name == "dnssm" and other_age.any() else []
    return Block(title, _as_text(headers, rows), headers[3:6], notes)


def _effect_listing(effects: pd.DataFrame) -> Block:
    rows = []
    for row in effects.to_dict("records"):
        words = (row["treatment"], row["application"], row["best_case"] == 1 and "best case")
        remark = f"{', '.join(filter(None, words))}\n{_pair(row)}".strip()
        rows.append((short_key(row["key"]), row["source"], _effect(row), remark))
    label = PROPERTIES[effects["property"].iloc[0]].label.capitalize()
    table = _as_text(["Key", "Source", "Change", "Remark"], rows)
    return Block(f"{label}, reported effects", table, ["Change"])


def _effect(effect: dict[Any, Any]) -> str:
    span = change_span(effect["reduction_low_pct"], effect["reduction_high_pct"])
    return span or effect["reported_change"]


def _pair(effect: dict[Any, Any]) -> str:
    if pd.isna(effect["control_value"]):
        return ""
    values = ", ".join(
        f"{side} {number(effect[f'{side}_value'])}" for side in ("control", "treated")
    )
    return f"{values} {effect['unit'] or '(unit not given)'}"


def _value(record: dict[Any, Any]) -> str:
    return f"{record['qualifier'].strip('=')}{number(record['value'])}"


def _described(record: dict[str, Any], names: tuple[str, ...]) -> str:
    """One known value a line; an absent ingredient needs none."""
    lines = []
    for name in (name for name in names if name in record):
        if not (quantity := QUANTITIES.get(name)):
            lines.append(f"{name.replace('_', ' ')}: {record[name]}")
        elif quantity.unit == "0 or 1":
            lines.append(f"{quantity.label}: {cell(bool(record[name]))}")
        elif record[name] or not name.endswith(("_pct", "_kg_m3")):
            lines.append(f"{quantity.label}: {number(record[name], 4)} {quantity.unit}")
    return "\n".join(lines)


def _remark(record: dict[Any, Any]) -> str:
    """What a reader must know first: that it is left out, else its specimen and class."""
    if record["excluded"]:
        return "excluded"
    if record["flags"]:
        return f"flag: {record['flags'].split(':')[0]}"
    specimen = record["specimen_name"] or record["cast_date"] or record["test_date"]
    best = record["best_case"] == 1 and "best case"
    return ", ".join(filter(None, (specimen, record["treatment"], best, record["class"])))


def understood_blocks(reading: Reading) -> list[Block]:
    """Show how each header was read. Those that are mixlife's own column names need no line."""
    blocks = []
    for name, headers in reading.understood.groupby("table", sort=False):
        rows = [
            (header, ", ".join(filter(None, (column, unit, details))) if column else "not read")
            for header, column, unit, details in headers.drop(columns="table").to_numpy()
            if header != column and not (column and header in MIX_QUANTITIES)
        ]
        if rows:
            blocks.append(Block(str(name), _as_text(["Header", "Read as"], rows)))
    return blocks


def addition_blocks(addition: Addition) -> list[Block]:
    """Show the new records by property and method, where a wrong unit stands out, and the flags."""
    records = addition.records
    if records.empty:
        return []
    groups = records.groupby(["property", "method"], sort=False)["value"]
    rows = [
        (name, method, len(values), values.min(), values.max(), PROPERTIES[name].unit)
        for (name, method), values in groups
    ]
    headers = ["Property", "Method", "Records", "From", "To", "Unit"]
    blocks = [Block("New records", _as_text(headers, rows), headers[2:5])]
    flagged = records[records["flags"] != ""]
    if len(flagged):
        first = flagged.drop_duplicates(["mix_key", "flags"]).head(_FLAGS_SHOWN)
        shown = zip(map(short_key, first["key"]), first["mix"], first["flags"], strict=True)
        title = f"{len(flagged):,} flagged, and left out of training"
        hint = for_terminal('To list them all: mixlife query --where "flags!=none"')
        notes = [hint] if len(first) < len(flagged) else []
        blocks.append(Block(title, _as_text(["Key", "Mix", "Flag"], shown), notes=notes))
    return blocks


def outcome(addition: Addition) -> str:
    """Say what was added, or would be."""
    amounts = [
        (len(addition.records), "record", None),
        (addition.effects, "reported effect", None),
        (addition.mixes, "mix", "mixes"),
        (addition.sources, "source", None),
        (addition.amended, "amendment", None),
    ]
    new = ", ".join(counted(*amount) for amount in amounts if amount[0])
    held = f" Already held: {counted(addition.held, 'record')}." if addition.held else ""
    if addition.dry_run:
        subject = f"With {argument('skip_invalid', True)} it" if addition.problems else "It"
        return f"Dry run: nothing was stored. {subject} would add {new or 'nothing'}.{held}"
    if addition.batch is None:
        return f"Nothing was added.{held}"
    what = f"Added {new or 'another name for a source'} as batch {addition.batch}."
    return what + held + for_terminal("\n'mixlife undo' takes it back.")


def undone_text(undone: dict[str, Any]) -> str:
    """Say what an undo took back."""
    advice = for_terminal("\n'mixlife redo' brings it back.")
    return f"Took back {_batch(undone, 'removed')}.{advice}"


def redone_text(redone: dict[str, Any]) -> str:
    """Say what a redo brought back."""
    return f"Brought back {_batch(redone, 'restored')}."


def _batch(batch: dict[str, Any], verb: str) -> str:
    records = f": {counted(batch['records'], 'record')} {verb}" if batch["records"] else ""
    return f"batch {batch['batch']} ({batch['action']} {batch['description']}){records}"
