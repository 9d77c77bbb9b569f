"""Changing the records: add, undo, redo, correct, exclude and datasets."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ... import kb
from ...kb import reading
from ...kb.messages import counted
from ...kb.outputs import protect, write_output
from .. import output, reports
from ..inputs import TEMPLATE, encoding_option, mapping_options, mix_option
from ..options import INPUT_FILE, OUTPUT_FILE, format_and_db_options, replace_option
from ..reports.blocks import Block, print_blocks

if TYPE_CHECKING:
    import pandas as pd

_REFERENCE = ("doi", "author", "year", "title", "journal", "study")


@click.command()
@click.argument("files", nargs=-1, type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--source",
    multiple=True,
    metavar="KEY",
    help="The source of rows that name none, as Smith2021. Repeat as FILE=KEY for each file's own.",
)
@click.option("--bib", type=INPUT_FILE, help="BibTeX for the sources; may be given as a FILE too.")
@click.option("--doi", help="That source's DOI.")
@click.option("--author", help='Its authors, as "Smith, A. and Jones, B.".')
@click.option("--year", help="Its year.")
@click.option("--title", "--citation", help="Its title, or a whole citation.")
@click.option("--journal", help="Where it appeared.")
@click.option("--study", metavar="KEY", help="Another source that reports the same experiment.")
@click.option("--replace-citation", is_flag=True, help="Replace the citation held under that key.")
@mix_option
@mapping_options
@click.option("--save-mapping", type=OUTPUT_FILE, help="Write how the table was read, as TOML.")
@replace_option
@encoding_option
@click.option("--dry-run", is_flag=True, help="Show every problem, and store nothing.")
@click.option("--skip-invalid", is_flag=True, help="Store the good rows, and list the rest.")
@click.option("--template", is_flag=True, help="Write a starter table to FILE, or to the screen.")
@format_and_db_options
def add(files: tuple[Path, ...], mix_texts: tuple[str, ...], fmt: str, **options: Any) -> None:
    """Add records from tables, as they are, or from options.

    FILES are CSV, TSV, xlsx, xls or ods tables (mixes and results may be in two), BibTeX files,
    or an export. They go in whole or not at all, nothing is added twice, and undo takes them back.

    \b
    Examples:
      mixlife add mixes.csv results.csv refs.bib --dry-run
      mixlife add a.csv b.csv --source a.csv=LabA --source b.csv=LabB
      mixlife add --source MyLab --mix "mix=A,w_b=0.4,age_days=28,dnssm=8.2"
    """
    replace = options.pop("replace")
    if options.pop("template"):
        _write_template(files, replace)
        return
    from ...kb.editing.references import is_bibtex

    tables = [file for file in files if not is_bibtex(file)]
    if tables and mix_texts:
        raise click.UsageError("Give a table or --mix, not both.")
    for file in files:
        protect(file)

    save_mapping = options.pop("save_mapping")
    options["source_key"] = _source_key(options.pop("source"), tables)
    options["reference"] = {name: options.pop(name) for name in _REFERENCE}
    if save_mapping and isinstance(options["source_key"], dict):
        raise click.UsageError("Save the mapping with the files of one source.")
    understood: list[Block] = []

    def preview(table: reading.Reading) -> None:
        understood.extend(reports.records.understood_blocks(table))
        if save_mapping:
            table.save_mapping(save_mapping, replace=replace)

    typed = [reading.read_mixes(mix_texts, mapping=options["mapping"])] if mix_texts else []
    try:
        addition = kb.add([*files, *typed], on_reading=preview, **options)
    finally:  # only now, so that a reader who closes the pipe cannot stop the storing
        if understood and fmt == "table" and not mix_texts:
            print_blocks(understood)
            click.echo()
    _show_addition(addition, fmt, most_problems=None)
    good = len(addition.records) + addition.held + addition.effects
    if addition.problems and (not options["skip_invalid"] or not good):
        raise SystemExit(1)


def _source_key(texts: tuple[str, ...], tables: list[Path]) -> str | dict[Path, str] | None:
    """Return the one key that --source gives, or that of each file."""
    of_file, plain = {}, set()
    for text in texts:
        name, _, key = text.rpartition("=")
        if Path(name) in tables or re.search(r"\.[A-Za-z]{3,4}$", name):
            of_file[Path(name).resolve()] = key
        else:
            plain.add(text)
    if len(plain) > 1 or not all(key.strip() for key in of_file.values()):
        raise click.UsageError("Give each file's source as --source FILE=KEY.")
    others = next(iter(plain), None)
    if not of_file:
        return others
    return {table.resolve(): others for table in tables if others} | of_file


def _show_addition(addition: kb.Addition, fmt: str, most_problems: int | None) -> None:
    """Print what was stored, flagged and refused."""
    if addition.problems:
        output.notice(f"\n{counted(len(addition.problems), 'problem')}:")
        lines = [str(problem) for problem in addition.problems[:most_problems]]
        if more := len(addition.problems) - len(lines):
            lines.append(f"… and {more:,} more.")
        output.notice("\n".join(lines) + "\n")
    if fmt != "table":
        output.print_rows([_counts(addition)], fmt)
        return
    if blocks := reports.records.addition_blocks(addition):
        print_blocks(blocks)
        click.echo()
    click.echo(reports.records.outcome(addition))


def _counts(addition: kb.Addition) -> dict[str, Any]:
    flagged = int((addition.records["flags"] != "").sum())
    counts = {"batch": addition.batch, "records": len(addition.records), "flagged": flagged}
    names = ("mixes", "sources", "effects", "amended", "held", "dry_run")
    counts |= {name: getattr(addition, name) for name in names}
    return counts | {"problems": len(addition.problems)}


def _write_template(files: tuple[Path, ...], replace: bool) -> None:
    if not files:
        click.echo(TEMPLATE, nl=False)
        return
    file = files[0]
    if len(files) > 1 or (file.suffix.lower() != ".csv" and (file.is_file() or not file.exists())):
        raise kb.MixlifeError("--template takes the name of one .csv file.")
    write_output(file, TEMPLATE.encode("utf-8-sig"), replace=replace, kind="template")
    output.notice(f"Wrote {file}. Fill it in, then run: mixlife add {file} --dry-run")


_batch_argument = click.argument("batch", type=click.IntRange(1, 2**31), required=False)


@click.command()
@_batch_argument
@click.option("--list", "listing", is_flag=True, help="List your batches, and undo nothing.")
@click.option("--purge", is_flag=True, help="Erase for good what is undone, and undo nothing.")
@format_and_db_options
def undo(batch: int | None, listing: bool, purge: bool, fmt: str, db: str | None) -> None:
    """Take back the last addition, correction or exclusion.

    BATCH names an earlier one, by the number that --list shows. The database keeps a copy for
    redo, until --purge erases it.

    \b
    Example:
      mixlife undo
    """
    if listing:
        _show_batches(kb.history(db), fmt)
    elif purge:
        erased = kb.purge(batch, db)
        if fmt != "table":
            output.print_rows([{"batch": number} for number in erased], fmt)
        elif erased:
            click.echo(f"Erased for good: batch {', '.join(map(str, erased))}.")
        else:
            click.echo("No undone batch was left to erase.")
    elif fmt == "table":
        click.echo(output.printable(reports.records.undone_text(kb.undo(batch, db))))
    else:
        output.print_rows([kb.undo(batch, db)], fmt)


@click.command()
@_batch_argument
@click.option("--list", "listing", is_flag=True, help="List the undone batches, and redo nothing.")
@format_and_db_options
def redo(batch: int | None, listing: bool, fmt: str, db: str | None) -> None:
    """Bring back what the last undo took.

    BATCH names another undone batch, by the number that --list shows.

    \b
    Example:
      mixlife redo
    """
    if listing:
        _show_batches(kb.history(db, undone=True), fmt)
    elif fmt == "table":
        click.echo(output.printable(reports.records.redone_text(kb.redo(batch, db))))
    else:
        output.print_rows([kb.redo(batch, db)], fmt)


def _show_batches(batches: pd.DataFrame, fmt: str) -> None:
    if fmt == "table":
        batches["created"] = [text[:16].replace("T", " ") for text in batches["created"]]
    names = ["Batch", "When (UTC)", "Action", "What", "Records"]
    output.print_frame(batches, fmt, dict(zip(batches, names, strict=True)))


@click.command()
@click.argument("key")
@click.argument("changes", nargs=-1, required=True, metavar="COLUMN=VALUE...")
@click.option("--reason", required=True, help="Why, for the record's trail.")
@format_and_db_options
def correct(key: str, changes: tuple[str, ...], reason: str, fmt: str, db: str | None) -> None:
    """Correct one record, a bundled one too.

    Values are in the columns' own units. An empty value makes a column unknown, and "flags="
    clears the flags. A change to the mix holds for all of its records. Corrections survive an
    upgrade, and undo takes them back.

    \b
    Example:
      mixlife correct rcm-1-2 value=7.6 --reason "checked against the paper"
    """
    pairs = [text.partition("=") for text in changes]
    for name, sign, _ in pairs:
        if not sign:
            raise click.UsageError(output.printable(f"Write '{name}' as COLUMN=VALUE: value=7.6"))
    _show_changes(kb.correct(key, {name: value for name, _, value in pairs}, reason, db), fmt)


@click.command()
@click.argument("key")
@click.option("--reason", default="", help="Why, for the record's trail. Needed to exclude.")
@click.option("--restore", is_flag=True, help="Let an excluded record back in.")
@format_and_db_options
def exclude(fmt: str, **options: Any) -> None:
    """Keep one record out of training, with a reason.

    It stays visible in query and show. The exclusion survives an upgrade.

    \b
    Example:
      mixlife exclude rcm-1-2 --reason "the specimen was cracked"
    """
    _show_changes(kb.exclude(**options), fmt)


def _show_changes(changes: pd.DataFrame, fmt: str) -> None:
    if fmt == "table":
        changes = changes.assign(key=changes["key"].map(reports.records.short_key))
    output.print_frame(changes, fmt, {"key": "Key", "field": "Column", "old": "Was", "new": "Now"})
    output.notice(f"Stored as batch {changes['batch'].iloc[0]}; 'mixlife undo' takes it back.")


@click.group()
def datasets() -> None:
    """List and fetch public data sets that are not bundled.

    \b
    Examples:
      mixlife datasets list
      mixlife datasets add kaist
    """


@datasets.command("list")
@format_and_db_options
def list_datasets(fmt: str, db: str | None) -> None:
    """List the data sets, with their credits and licences.

    \b
    Example:
      mixlife datasets list --format json
    """
    frame = kb.list_datasets()
    if fmt == "table":
        frame["summary"] += ".\n" + frame["credit"]
    columns = {"name": "Name", "summary": "Content and credit", "licence": "Licence"}
    output.print_frame(frame, fmt, columns)


@datasets.command("add")
@click.argument("name", required=False)
@click.option("--all", "every", is_flag=True, help="Add every data set, each as its own batch.")
@click.option(
    "--file", "files", multiple=True, type=INPUT_FILE, help="Your copy, in place of a download."
)
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="With --all: the folder of your copies, in place of downloads.",
)
@click.option("--dry-run", is_flag=True, help="Count everything, and store nothing.")
@format_and_db_options
def add_dataset(
    name: str | None,
    every: bool,
    files: tuple[Path, ...],
    folder: Path | None,
    fmt: str,
    **options: Any,
) -> None:
    """Download a data set, or all of them, and add the records.

    Impossible rows are left out, and nothing is added twice. undo takes a data set back. With
    --all, a set that fails is named, the rest go on, and the command ends with an error.

    \b
    Examples:
      mixlife datasets add liu2025
      mixlife datasets add kaist --file concrete.csv --file mortar.csv
      mixlife datasets add --all
      mixlife datasets add --all --folder copies
    """
    if every == (name is not None):
        raise click.UsageError("Give either a NAME from 'mixlife datasets list', or --all.")
    if files if every else folder:
        raise click.UsageError("Give your copies as NAME --file FILE, or as --all --folder FOLDER.")
    if name is None:
        _show_datasets(kb.add_all_datasets(folder, **options), fmt, options["dry_run"])
    else:
        _show_addition(kb.add_dataset(name, files, **options), fmt, most_problems=10)


def _show_datasets(
    outcomes: dict[str, kb.Addition | kb.MixlifeError], fmt: str, dry_run: bool
) -> None:
    """Print a row for each data set, and end with an error if any failed."""
    import pandas as pd

    rows = [
        {"name": name, **_counts(outcome), "error": None}
        if isinstance(outcome, kb.Addition)
        else {"name": name, "error": str(outcome)}
        for name, outcome in outcomes.items()
    ]
    frame = pd.DataFrame(rows).convert_dtypes()
    failed = frame["error"].notna()
    if fmt != "table":
        output.print_frame(frame[[*frame.columns.drop("error"), "error"]], fmt)
    elif not failed.all():
        columns = {"name": "Name", "batch": "Batch", "records": "New records", "flagged": "Flagged"}
        columns |= {"held": "Already held", "problems": "Problems"}
        output.notice("")
        output.print_frame(frame[~failed], fmt, columns)
        if frame["problems"].any():
            click.echo("Impossible rows are left out. To see why, add a set by its name.")
        if dry_run:
            click.echo("Dry run: nothing was stored.")
        elif frame["batch"].notna().any():
            click.echo("'mixlife undo BATCH' takes one set back.")
    if failed.any():
        raise kb.MixlifeError(f"Not added: {', '.join(frame['name'][failed])}.")
