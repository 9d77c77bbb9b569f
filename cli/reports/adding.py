"""What an addition understood, stored and flagged, and what an undo took back."""

from typing import Any

from ...kb import Addition
from ...kb.reading import Reading
from ...kb.vocabulary import MIX_QUANTITIES, PROPERTIES
from .blocks import Block
from .records import as_text, counted, short_key

_FLAGS_SHOWN = 10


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
            blocks.append(Block(str(name), as_text(["Header", "Read as"], rows)))
    return blocks


def addition_blocks(addition: Addition) -> list[Block]:
    """Show the new records by property and method, where a wrong unit stands out, and the flags."""
    records = addition.records
    if records.empty:
        return []
    ranges = records.groupby(["property", "method"], sort=False)["value"].agg(
        ["size", "min", "max"]
    )
    rows = [(*row, PROPERTIES[row[0]].unit) for row in ranges.reset_index().itertuples(index=False)]
    headers = ["Property", "Method", "Records", "From", "To", "Unit"]
    blocks = [Block("New records", as_text(headers, rows), headers[2:5])]
    flagged = records[records["flags"] != ""]
    if len(flagged):
        first = flagged.drop_duplicates(["mix_key", "flags"]).head(_FLAGS_SHOWN)
        shown = zip(map(short_key, first["key"]), first["mix"], first["flags"], strict=True)
        title = f"{len(flagged):,} flagged, and left out of training"
        notes = ['To list them all: mixlife query --where "flags!=none"'] * (
            len(first) < len(flagged)
        )
        blocks.append(Block(title, as_text(["Key", "Mix", "Flag"], shown), notes=notes))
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
        verb = "With --skip-invalid it would add" if addition.problems else "It would add"
        return f"Dry run: nothing was stored. {verb} {new or 'nothing'}.{held}"
    if addition.batch is None:
        return f"Nothing was added.{held}"
    what = f"Added {new or 'another name for a source'} as batch {addition.batch}."
    return f"{what}{held}\n'mixlife undo' takes it back."


def undone_text(undone: dict[str, Any]) -> str:
    """Say what an undo took back."""
    removed = f": {counted(undone['records'], 'record')} removed" if undone["records"] else ""
    what = f"{undone['action']} {undone['description']}"
    return f"Took back batch {undone['batch']} ({what}){removed}."
