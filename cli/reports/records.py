"""Records as people read them: a listing, and one record's trail."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from ...kb import Trail
from ...kb.store.columns import CONDITION, MIX
from ...kb.vocabulary import PROPERTIES, QUANTITIES
from .. import output
from .blocks import Block, print_blocks

#: A table shows this much of a key made from a hash, which is enough for every command.
_KEY_LENGTH = 9
_OTHER_AGE = "The classes are meant for 28 days; a result at another age is classed as it stands."


def short_key(key: str) -> str:
    """Return as much of a key as people need to type."""
    return key if "-" in key else key[:_KEY_LENGTH]


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Return "1 record" or "1,200 records"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def as_text(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> pd.DataFrame:
    """Return the table of a block, with each value formatted."""
    return pd.DataFrame([list(map(output.cell, row)) for row in rows], columns=list(headers))


def print_records(records: pd.DataFrame) -> None:
    """Print one table a property, since each has its own unit and its own measure of time."""
    groups = dict(list(records.groupby("property")))
    most = output.MAX_TABLE_ROWS
    if len(records) > most:
        most = max(most // len(groups) ** 2, 10)
    print_blocks(_listing(groups[name].head(most)) for name in PROPERTIES if name in groups)
    shown = sum(min(len(group), most) for group in groups.values())
    held = counted(records["source"].nunique(), "source")
    part = f" {shown} are shown; --format csv gives them all." if shown < len(records) else ""
    output.notice(f"{counted(len(records), 'record')} from {held}.{part}")


def trail_block(trail: Trail) -> Block:
    """Describe one record: its result, test, mix and source, and what was done to it."""
    record = {name: v for name, v in trail.record.items() if pd.notna(v) and v != ""}
    result = f"{_value(trail.record)} {record['unit']}"
    result += f", sd {record['sd']:g}" if "sd" in record else ""
    result += f", n = {record['n']:g}" if "n" in record else ""
    reported = f"{record.get('reported_value', '')} {record.get('reported_unit', '')}".strip()
    lines = {
        "Result": result,
        "Class": record.get("class"),
        "As reported": reported,
        "Test": _described(record, CONDITION),
        "Mix": record["mix"],
        "Composition": _described(record, MIX),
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
            f"{c.field}: {output.cell(c.old)} → {output.cell(c.new)} (batch {c.batch}: {c.reason})"
            for c in trail.corrections.itertuples()
        ),
    }
    rows = [line for line in lines.items() if line[1]]
    label = PROPERTIES[record["property"]].label.capitalize()
    return Block(label, as_text(["Record", record["key"]], rows))


def _listing(records: pd.DataFrame) -> Block:
    exposed = records["exposure_days"].notna().any()
    time, heading = ("exposure_days", "Exposed, d") if exposed else ("age_days", "Age, d")
    rows = [
        (
            *(short_key(r["key"]), r["source"], r["mix"], f"{r['w_b']:.2f}".replace("nan", "–")),
            *(r[time], _value(r), _remark(r)),
        )
        for r in records.to_dict("records")
    ]
    quantity = PROPERTIES[records["property"].iloc[0]]
    headers = ["Key", "Source", "Mix", "w/b", heading, "Value", "Remark"]
    title = f"{quantity.label.capitalize()}, {quantity.unit}"
    other_age = records["class"].notna() & ((records["age_days"] - 28).abs() > 4)
    notes = [_OTHER_AGE] if quantity.name == "dnssm" and other_age.any() else []
    return Block(title, as_text(headers, rows), headers[3:6], notes)


def _value(record: dict[Any, Any]) -> str:
    return f"{record['qualifier'].strip('=')}{output.number(record['value'])}"


def _described(record: dict[str, Any], names: list[str]) -> str:
    """One known value a line; an absent ingredient needs none."""
    lines = []
    for name in (name for name in names if name in record):
        if not (quantity := QUANTITIES.get(name)):
            lines.append(f"{name.replace('_', ' ')}: {record[name]}")
        elif quantity.unit == "0 or 1":
            lines.append(f"{quantity.label}: {output.cell(bool(record[name]))}")
        elif record[name] or not name.endswith(("_pct", "_kg_m3")):
            lines.append(f"{quantity.label}: {output.number(record[name], 4)} {quantity.unit}")
    return "\n".join(lines)


def _remark(record: dict[Any, Any]) -> str:
    """What a reader must know first: that it is left out, or treated; else its class."""
    if record["excluded"]:
        return "excluded"
    if record["flags"]:
        return f"flag: {record['flags'].split(':')[0]}"
    return ", ".join(filter(None, (record["treatment"], record["class"])))
