"""Looking up the records and taking them out: query, show, sources, sql, cite and export."""

import json
from pathlib import Path
from typing import Any

import click

from ... import kb
from ...kb.messages import MixlifeError, counted
from ...kb.outputs import check_output, write_output
from ...kb.vocabulary import PROPERTIES
from ...models import saved
from .. import output, reports
from ..options import (
    OUTPUT_FILE,
    db_option,
    format_and_db_options,
    one_of,
    replace_option,
    together,
    where_option,
)
from ..reports.blocks import print_blocks

#: The options that choose records, named as the arguments of ``kb.query``.
selection_options = together(
    click.option("--property", metavar="NAME", help=f"One of: {', '.join(PROPERTIES)}."),
    click.option("--source", metavar="KEY", help="A source's key, or a collection's name."),
    click.option("--method", metavar="TEXT", help="Part of the test method's name."),
    click.option("--class", "class_name", metavar="NAME", help='A class, as "very high".'),
    click.option("--treatment", metavar="NAME", help="micp, medium, other, control, any or none."),
    where_option,
)
mine_option = click.option("--mine", is_flag=True, help="Only what you added yourself.")
output_options = together(
    click.option("-o", "--output", "out", type=OUTPUT_FILE, help="File to write."), replace_option
)


@click.command()
@selection_options
@click.option("--columns", metavar="NAMES", help="The columns to print, with commas between.")
@format_and_db_options
def query(columns: str | None, fmt: str, db: str | None, **selection: Any) -> None:
    """List measurements and reported effects, with their sources.

    A condition compares any column, or a property's value, by <, <=, =, !=, >= or >. Text matches
    in any letter case, and ~ and !~ find text that contains or lacks a piece. "=none" finds the
    records that lack a value. All conditions must hold; for "or", use sql.

    --treatment control finds only the controls of a trial, and none finds every untreated result.
    JSON and CSV hold every column.

    \b
    Examples:
      mixlife query --property dnssm --where "w_b<0.35" --where "slag_pct>=50"
      mixlife query --where "dnssm<5" --where "cement_type~P·O"
      mixlife query --where "bundled=no" --where "cast_date>=2026-02-01"
    """
    from ...kb.lookup.where import column_named

    records = kb.query(**selection, db=db)
    if columns:
        names = [column_named(name, list(records)) for name in columns.split(",")]
        output.print_frame(records[list(dict.fromkeys(names))], fmt)
    elif fmt != "table":
        output.print_frame(records, fmt)
    elif records.empty:
        output.notice("No record meets these conditions.")
    else:
        reports.records.print_records(records)


@click.command()
@click.argument("key")
@format_and_db_options
def show(key: str, fmt: str, db: str | None) -> None:
    """Show one record's trail: mix, test, source and corrections.

    KEY is a key that query prints, or enough of its start to tell it apart.

    \b
    Example:
      mixlife show rcm-1-2
    """
    trail = kb.show(key, db)
    if fmt != "table":
        changes = trail.corrections.itertuples()
        text = "; ".join(f"{c.field} {c.old} → {c.new} ({c.reason})" for c in changes)
        output.print_rows([trail.record | {"corrections": text}], fmt)
    else:
        print_blocks([reports.records.trail_block(trail)])


@click.command()
@click.argument("text", required=False)
@click.option("--mine", is_flag=True, help="Only the sources that you added.")
@format_and_db_options
def sources(text: str | None, mine: bool, fmt: str, db: str | None) -> None:
    """List the papers and studies behind the records.

    TEXT keeps the sources whose key, authors, title, DOI or collection contain it.

    \b
    Example:
      mixlife sources metakaolin
    """
    found = kb.sources(db, containing=text)
    found = found[~found["bundled"]] if mine else found
    columns = {"source": "Source", "records": "Records", "citation": "Citation"}
    output.print_frame(found, fmt, columns)
    if fmt == "table":
        studies = counted(found["study"][found["records"] > 0].nunique(), "study", "studies")
        output.notice(f"{counted(len(found), 'source')}, with records from {studies}.")


@click.command()
@click.argument("statement")
@format_and_db_options
def sql(statement: str, fmt: str, db: str | None) -> None:
    """Run one read-only SQL statement.

    The view "records" has a row for each measurement, with the columns of query. Beneath it lie
    the tables source, mix and measurement.

    \b
    Example:
      mixlife sql "SELECT property, count(*) FROM records GROUP BY property"
    """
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


@click.command()
@click.argument("file", type=OUTPUT_FILE, required=False)
@selection_options
@mine_option
@output_options
@click.option("--format", "fmt", type=one_of("csv", "json"), help="Default: csv.")
@db_option
def export(
    file: Path | None,
    mine: bool,
    out: Path | None,
    replace: bool,
    fmt: str | None,
    db: str | None,
    **chosen: Any,
) -> None:
    """Write the records as a table that add reads back.

    Everything by default, with mixes, citations, flags and corrections, to FILE or the screen.

    \b
    Example:
      mixlife export my-records.csv --mine
    """
    from ...kb.spreadsheet import csv_file, to_csv

    file = file or out
    suffix = file.suffix.lower() if file else ""
    if file and suffix in (".xlsx", ".xls", ".ods"):
        raise MixlifeError(f"An export is CSV, which spreadsheets open. Name it {file.stem}.csv.")
    if file:
        check_output(file, replace=replace, kind="export")
    table = kb.export(kb.query(**chosen, db=db) if any(chosen.values()) else None, mine=mine, db=db)
    if table.empty and file and file.is_file():
        raise MixlifeError(f"No record meets these conditions, so {file} is left as it is.")
    if fmt == "json" or (not fmt and suffix == ".json"):
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        text = json.dumps(rows, ensure_ascii=False) + "\n"
    else:
        text = csv_file(table).decode() if file else to_csv(table)
    _write(text, file, counted(table["property"].count(), "record"), replace, "export")


@click.command()
@selection_options
@click.option("--training", is_flag=True, help="Only the records that a model would train on.")
@click.option("--model", metavar="NAME", help="The records that a saved model was trained on.")
@mine_option
@output_options
@format_and_db_options
def cite(
    model: str | None, out: Path | None, replace: bool, fmt: str, db: str | None, **chosen: Any
) -> None:
    """Print BibTeX for exactly the records selected.

    A compilation that the records came through is credited beside their papers.

    \b
    Example:
      mixlife cite --property dnssm --training --output references.bib
    """
    from ...kb.lookup.bibtex import bibliography
    from ...kb.lookup.citations import cited_sources
    from ...kb.lookup.queries import USABLE

    if chosen.pop("training"):
        chosen["where"] += tuple(USABLE)
    if chosen.pop("mine"):
        chosen["where"] += ("bundled=no",)
    if model:
        if any(chosen.values()):
            raise click.UsageError("--model chooses the records by itself.")
        records = saved.load_model(model, db).table
    else:
        records = kb.query(**chosen, db=db)
    alone = chosen.pop("source")
    # A source that is named alone is cited even if it has no measurement.
    selected = [alone] if alone and records.empty and not any(chosen.values()) else records
    found = cited_sources(selected, db)
    if found.empty:
        raise MixlifeError("No record meets these conditions, so there is nothing to cite.")
    if bare := found["source"][found["citation"] == "no citation given"].tolist():
        output.notice(f"No citation is held for {', '.join(bare[:10])}. A .bib file can be added.")
    if fmt != "table" and not out:
        output.print_frame(found, fmt)
    else:
        entries = counted(len(found), "entry", "entries")
        _write(bibliography(found["bibtex"]), out, entries, replace, "citations")


def _write(text: str, file: Path | None, what: str, replace: bool, kind: str) -> None:
    if file is None:
        click.echo(text, nl=False)
        return
    write_output(file, text, replace=replace, kind=kind)
    output.notice(f"Wrote {what} to {file}.")
