"""Taking records and their citations out: export and cite."""

import json
from pathlib import Path
from typing import Any

import click

from ...kb.messages import MixlifeError
from .. import output
from ..options import OUTPUT_FILE, db_option, format_option
from .lookup import selection_options

mine_option = click.option("--mine", is_flag=True, help="Only what you added yourself.")
output_option = click.option("-o", "--output", "out", type=OUTPUT_FILE, help="File to write.")


@click.command()
@click.argument("file", type=OUTPUT_FILE, required=False)
@selection_options
@mine_option
@output_option
@click.option(
    "--format",
    "fmt",
    type=click.Choice(["csv", "json"], case_sensitive=False),
    help="Default: csv.",
)
@db_option
def export(
    file: Path | None, mine: bool, out: Path | None, fmt: str | None, db: str | None, **chosen: Any
) -> None:
    """Write the records as a table that add reads back.

    Everything by default, with mixes, citations, flags and corrections, to FILE or the screen.

    \b
    Example:
      mixlife export my-records.csv --mine
    """
    from ... import kb
    from ...kb.spreadsheet import to_csv
    from ..reports.records import counted

    file = file or out
    suffix = file.suffix.lower() if file else ""
    if suffix in (".xlsx", ".xls", ".ods"):
        raise MixlifeError(
            f"An export is CSV, which spreadsheets open. Name it {file and file.stem}.csv."
        )
    table = kb.export(kb.query(**chosen, db=db) if any(chosen.values()) else None, mine=mine, db=db)
    if table.empty and file and file.is_file():
        raise MixlifeError(f"No record meets these conditions, so {file} is left as it is.")
    if fmt == "json" or (not fmt and suffix == ".json"):
        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        text = json.dumps(rows, ensure_ascii=False) + "\n"
    else:
        # Excel reads a file as UTF-8 only if it starts with this mark.
        text = "\ufeff" * bool(file) + to_csv(table)
    _write(text, file, counted(table["value"].count(), "record"), db)


@click.command()
@selection_options
@click.option("--training", is_flag=True, help="Only the records that a model would train on.")
@click.option("--model", metavar="NAME", help="The records that a saved model was trained on.")
@mine_option
@output_option
@format_option
@db_option
def cite(
    training: bool,
    model: str | None,
    mine: bool,
    out: Path | None,
    fmt: str,
    db: str | None,
    **chosen: Any,
) -> None:
    """Print BibTeX for exactly the records selected.

    A compilation that the records came through is credited beside their papers.

    \b
    Example:
      mixlife cite --property dnssm --training --output references.bib
    """
    from ... import kb
    from ...kb.lookup.citations import cited_sources
    from ...kb.lookup.queries import USABLE
    from ..reports.records import counted

    chosen["where"] = [*chosen["where"], *USABLE * training, *["bundled=no"] * mine]
    if model:
        from ...models.saved import load_model

        if any(chosen.values()):
            raise click.UsageError("--model chooses the records by itself.")
        records = load_model(model, db).table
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
        _write("\n".join(found["bibtex"]), out, counted(len(found), "entry", "entries"), db)


def _write(text: str, file: Path | None, what: str, db: str | None) -> None:
    """A file is replaced only once the new one is complete."""
    from ...kb.paths import database_path

    if file is None:
        click.echo(text, nl=False)
        return
    target = file.resolve()
    if target == database_path(db).resolve():
        raise MixlifeError(f"{file} is the database itself. Choose another name.")
    if file.exists() and not file.is_file():
        file.write_text(text, encoding="utf-8")
        return
    draft = target.with_name(f".{target.name}.part")
    try:
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(target)
    except OSError as error:
        raise MixlifeError(f"{file} cannot be written: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()
    output.notice(f"Wrote {what} to {file}.")
