"""Looking up the records: query, show, sources and sql."""

from collections.abc import Callable
from typing import Any

import click

from ...kb.vocabulary import PROPERTIES
from .. import output
from ..options import db_option, format_option, where_option


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that choose records, named as the arguments of ``kb.query``."""
    options = [
        click.option("--property", metavar="NAME", help=f"One of: {', '.join(PROPERTIES)}."),
        click.option("--source", metavar="KEY", help="A source's key, or a collection's name."),
        click.option("--method", metavar="TEXT", help="Part of the test method's name."),
        click.option("--class", "class_name", metavar="NAME", help='A class, as "very high".'),
        click.option(
            "--treatment", metavar="NAME", help="micp, medium, other, control, any or none."
        ),
        where_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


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
    from ..reports.records import print_records

    records = kb.query(**selection, db=db)
    if columns:
        names = [column_named(name, list(records)) for name in columns.split(",")]
        output.print_frame(records[list(dict.fromkeys(names))], fmt)
    elif fmt != "table":
        output.print_frame(records, fmt)
    elif records.empty:
        output.notice("No record meets these conditions.")
    else:
        print_records(records)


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
    from ..reports.blocks import print_blocks
    from ..reports.records import trail_block

    trail = kb.show(key, db)
    if fmt != "table":
        changes = trail.corrections.itertuples()
        text = "; ".join(f"{c.field} {c.old} → {c.new} ({c.reason})" for c in changes)
        output.print_frame(pd.DataFrame([trail.record | {"corrections": text}]), fmt)
    else:
        print_blocks([trail_block(trail)])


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
    from ..reports.records import counted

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
    from ..reports.records import counted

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
