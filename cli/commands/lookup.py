"""Looking up the records: query, show, sources and sql."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ...kb.vocabulary import PROPERTIES, QUANTITIES
from .. import output
from ..options import db_option, format_option, where_option

if TYPE_CHECKING:
    import pandas as pd

#: A table shows this much of a key made from a hash, which is enough for every command.
_KEY_LENGTH = 9


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that choose records, named as the arguments of ``kb.query``."""
    options = [
        click.option("--property", metavar="NAME", help=f"One of: {', '.join(PROPERTIES)}."),
        click.option("--source", metavar="KEY", help="A source's key, or a collection's name."),
        click.option("--method", metavar="TEXT", help="Part of the test method's name."),
        click.option("--class", "class_name", metavar="NAME", help='A class, as "very high".'),
        click.option("--treatment", metavar="NAME", help="micp, any, none or control."),
        where_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def short_key(key: str) -> str:
    """Return as much of a key as people need to type."""
    return key if "-" in key else key[:_KEY_LENGTH]


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Return "1 record" or "1,200 records"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@click.command()
@selection_options
@click.option("--columns", metavar="NAMES", help="The columns to print, with commas between.")
@format_option
@db_option
def query(columns: str | None, fmt: str, db: str | None, **selection: Any) -> None:
    """List measurements, with their mixes and sources.

    A condition compares any column by <, <=, =, !=, >=, > or ~ (contains); "=none" finds the
    records that lack a value. JSON and CSV hold every column.

    \b
    Example:
      mixlife query --property dnssm --where "w_b<0.35" --where "slag_pct>=50"
    """
    from ... import kb
    from ...kb.lookup.conditions import column_named

    records = kb.query(**selection, db=db)
    if columns:
        names = [column_named(name, list(records)) for name in columns.split(",")]
        output.print_frame(records[list(dict.fromkeys(names))], fmt)
    elif fmt != "table":
        output.print_frame(records, fmt)
    elif records.empty:
        output.notice("No record meets these conditions.")
    else:
        _print_records(records)


@click.command()
@click.argument("key")
@format_option
@db_option
def show(key: str, fmt: str, db: str | None) -> None:
    """Show one record's trail: mix, test, source and corrections.

    KEY is a key that query prints, or enough of its start to tell it apart.

    \b
    Example:
      mixlife show rcm-1-2
    """
    import pandas as pd

    from ... import kb
    from ...kb.store.columns import CONDITION, MIX

    trail = kb.show(key, db)
    record = {
        name: value for name, value in trail.record.items() if pd.notna(value) and value != ""
    }
    if fmt != "table":
        changes = trail.corrections.itertuples()
        text = "; ".join(f"{c.field} {c.old} → {c.new} ({c.reason})" for c in changes)
        output.print_frame(pd.DataFrame([trail.record | {"corrections": text}]), fmt)
        return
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
    headers = ["Record", f"{record['key']}, {PROPERTIES[record['property']].label}"]
    output.console().print(output.table(headers, [line for line in lines.items() if line[1]]))


@click.command()
@click.argument("text", required=False)
@click.option("--mine", is_flag=True, help="Only the sources that you added.")
@format_option
@db_option
def sources(text: str | None, mine: bool, fmt: str, db: str | None) -> None:
    """List the papers and studies behind the records.

    TEXT keeps the sources whose key, authors, title, DOI or collection contain it.

    \b
    Example:
      mixlife sources metakaolin
    """
    from ... import kb

    found = kb.sources(db, containing=text)
    found = found[~found["bundled"]] if mine else found
    columns = {"source": "Source", "records": "Records", "citation": "Citation"}
    output.print_frame(found, fmt, columns)
    if fmt == "table":
        studies = counted(found["study"][found["records"] > 0].nunique(), "study", "studies")
        output.notice(f"{counted(len(found), 'source')}, with records from {studies}.")


@click.command()
@click.argument("statement")
@format_option
@db_option
def sql(statement: str, fmt: str, db: str | None) -> None:
    """Run one read-only SQL statement.

    The view "records" has a row for each measurement, with the columns of query. Beneath it lie
    the tables source, mix and measurement.

    \b
    Example:
      mixlife sql "SELECT property, count(*) FROM records GROUP BY property"
    """
    from ... import kb

    result = kb.sql(statement, db=db)
    if fmt == "table" and result.shape[1] > 10:
        for row in result.head(20).to_dict("records"):
            cells = [(name, value) for name, value in row.items() if output.cell(value) != "–"]
            output.console().print(output.table(["Column", "Value"], cells), "")
        output.notice(
            f"{counted(len(result), 'row')}, too wide for a table; up to 20 are shown. "
            "Name fewer columns, or use --format csv."
        )
    else:
        output.print_frame(result, fmt)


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


def _print_records(records: pd.DataFrame) -> None:
    """One table a property, since each has its own unit and its own measure of time."""
    share = max(output.MAX_TABLE_ROWS // records["property"].nunique() ** 2, 10)
    share = len(records) if len(records) <= output.MAX_TABLE_ROWS else share
    shown = 0
    groups = dict(list(records.groupby("property")))
    for name, group in ((name, groups[name]) for name in PROPERTIES if name in groups):
        exposed = group["exposure_days"].notna().any()
        time = "Exposed, d" if exposed else "Age, d"
        rows = [
            (
                *(
                    short_key(r["key"]),
                    r["source"],
                    r["mix"],
                    f"{r['w_b']:.2f}".replace("nan", "–"),
                ),
                *(r["exposure_days" if exposed else "age_days"], _value(r), _remark(r)),
            )
            for r in group.head(share).to_dict("records")
        ]
        quantity, console = PROPERTIES[name], output.console()
        console.print("\n" * bool(shown) + f"{quantity.label.capitalize()}, {quantity.unit}\n")
        headers = ["Key", "Source", "Mix", "w/b", time, "Value", "Remark"]
        console.print(output.table(headers, rows, headers[3:6]))
        shown += len(rows)
    held = counted(records["source"].nunique(), "source")
    part = f" {shown} are shown; --format csv gives them all." if shown < len(records) else ""
    output.notice(f"{counted(len(records), 'record')} from {held}.{part}")


def _remark(record: dict[Any, Any]) -> str:
    """What a reader must know first: that it is left out, or treated; else its class."""
    if record["excluded"]:
        return "excluded"
    if record["flags"]:
        return f"flag: {record['flags'].split(':')[0]}"
    return ", ".join(filter(None, (record["treatment"], record["class"])))
