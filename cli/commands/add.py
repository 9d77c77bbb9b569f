"""Adding records: add."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...kb.messages import MixlifeError
from ...kb.vocabulary import MIX_QUANTITIES, PROPERTIES
from .. import output
from ..inputs import mapping_options
from ..options import (
    INPUT_FILE,
    OUTPUT_FILE,
    db_option,
    encoding_option,
    format_option,
    mix_option,
)
from .lookup import counted, short_key

if TYPE_CHECKING:
    from ...kb import Addition
    from ...kb.reading import MappingLike, Reading

TEMPLATE = """\
# One row for each mix and age. Delete the columns that you do not need. Write n.r. if unknown.
# A result may be 8.2 or 8.2 ± 0.6 or <0.5. Units are 1e-12 m2/s and coulombs and MPa.
source,mix,cement_type,w_b,binder_kg_m3,fly_ash_pct,slag_pct,silica_fume_pct,\
fine_aggregate_kg_m3,coarse_aggregate_kg_m3,age_days,method,dnssm,charge_passed,strength,note
"""
_FLAGS_SHOWN = 10


@click.command()
@click.argument("files", nargs=-1, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--source", metavar="KEY", help="The source of rows that name none, as Smith2021.")
@click.option("--bib", type=INPUT_FILE, help="BibTeX for the sources; may be given as a FILE too.")
@click.option("--doi", help="That source's DOI.")
@click.option("--author", help='Its authors, as "Smith, A. and Jones, B.".')
@click.option("--year", help="Its year.")
@click.option("--title", "--citation", help="Its title, or a whole citation.")
@click.option("--journal", help="Where it appeared.")
@click.option("--study", metavar="KEY", help="Another source that reports the same experiment.")
@mix_option
@mapping_options
@click.option("--save-mapping", type=OUTPUT_FILE, help="Write how the table was read, as TOML.")
@encoding_option
@click.option("--dry-run", is_flag=True, help="Show every problem, and store nothing.")
@click.option("--skip-invalid", is_flag=True, help="Store the good rows, and list the rest.")
@click.option("--template", is_flag=True, help="Write a starter table to FILE, or to the screen.")
@format_option
@db_option
def add(
    files: tuple[Path, ...],
    source: str | None,
    bib: Path | None,
    mix_texts: tuple[str, ...],
    mapping: MappingLike | None,
    save_mapping: Path | None,
    encoding: str | None,
    dry_run: bool,
    skip_invalid: bool,
    template: bool,
    fmt: str,
    db: str | None,
    **reference: Any,
) -> None:
    """Add records from tables, as they are, or from options.

    FILES are CSV, TSV, xlsx, xls or ods tables (mixes and results may be in two), BibTeX files,
    or an export. They go in whole or not at all, nothing is added twice, and undo takes them back.

    \b
    Examples:
      mixlife add mixes.csv results.csv refs.bib --dry-run
      mixlife add --source MyLab --mix "mix=A,w_b=0.4,age_days=28,dnssm=8.2"
    """
    if template:
        _write_template(files)
        return
    if files and mix_texts and any(file.suffix.lower() != ".bib" for file in files):
        raise click.UsageError("Give a table or --mix, not both.")

    from ... import kb
    from ...kb.reading import read_mixes

    def preview(reading: Reading) -> None:
        if fmt == "table" and not mix_texts:
            _show_understood(reading)
        if save_mapping:
            reading.save_mapping(save_mapping)

    addition = kb.add(
        [*files, read_mixes(mix_texts, mapping=mapping)] if mix_texts else list(files),
        source_key=source,
        reference=reference,
        bib=bib,
        mapping=mapping,
        encoding=encoding,
        dry_run=dry_run,
        skip_invalid=skip_invalid,
        on_reading=preview,
        db=db,
    )
    show_addition(addition, fmt, most_problems=None)
    good = len(addition.records) + addition.held + addition.effects
    if addition.problems and (not skip_invalid or not good):
        raise SystemExit(1)


def show_addition(addition: Addition, fmt: str, most_problems: int | None = 10) -> None:
    """Print what was stored, flagged and refused."""
    import pandas as pd

    records = addition.records
    flagged = records[records["flags"] != ""]
    if addition.problems:
        output.notice(f"\n{counted(len(addition.problems), 'problem')}:")
        listed = addition.problems[:most_problems]
        more = len(addition.problems) - len(listed)
        output.notice("\n".join(map(str, listed)) + f"\n… and {more:,} more." * bool(more) + "\n")
    if fmt != "table":
        counts = ("mixes", "sources", "effects", "amended", "held", "dry_run")
        summary = {"batch": addition.batch, "records": len(records), "flagged": len(flagged)}
        summary |= {name: getattr(addition, name) for name in counts}
        output.print_frame(pd.DataFrame([summary | {"problems": len(addition.problems)}]), fmt)
        return
    if len(records):
        output.console().print(_overview(addition), "")
    if len(flagged):
        first = flagged.drop_duplicates(["mix_key", "flags"]).head(_FLAGS_SHOWN)
        rows = zip(map(short_key, first["key"]), first["mix"], first["flags"], strict=True)
        output.console().print(output.table(["Key", "Mix", "Flag"], rows), "")
        click.echo(
            f"{len(flagged):,} flagged, and left out of training. "
            'All of them: mixlife query --where "flags!=none"'
        )
    click.echo(outcome(addition))


def _show_understood(reading: Reading) -> None:
    """How each header was read. Those that are mixlife's own column names need no line."""
    for name, headers in reading.understood.groupby("table", sort=False):
        rows = [
            (header, ", ".join(filter(None, (column, unit, details))) if column else "not read")
            for header, column, unit, details in headers.drop(columns="table").to_numpy()
            if header != column and header not in MIX_QUANTITIES
        ]
        if rows:
            output.console().print(output.table([str(name), "Read as"], rows), "")


def _overview(addition: Addition) -> Any:
    """A row for each property and method: a wrong unit shows in the range."""
    values = addition.records.groupby(["property", "method"], sort=False)["value"]
    rows = [
        (name, method, count, low, high, PROPERTIES[name].unit)
        for name, method, count, low, high in values.agg(["size", "min", "max"])
        .reset_index()
        .itertuples(index=False)
    ]
    headers = ["Property", "Method", "Records", "From", "To", "Unit"]
    return output.table(headers, rows, headers[2:5])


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


def _write_template(files: tuple[Path, ...]) -> None:
    if not files:
        click.echo(TEMPLATE, nl=False)
        return
    file = files[0]
    if len(files) > 1 or file.suffix.lower() != ".csv" or file.exists():
        raise MixlifeError("--template takes the name of one .csv file that does not exist yet.")
    file.write_text(TEMPLATE, encoding="utf-8-sig")
    output.notice(f"Wrote {file}. Fill it in, then run: mixlife add {file} --dry-run")
