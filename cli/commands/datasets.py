"""Public data sets: datasets list, datasets add."""

from pathlib import Path

import click

from .. import output
from ..options import INPUT_FILE, db_option, format_option


@click.group()
def datasets() -> None:
    """List and fetch public data sets that are not bundled.

    \b
    Examples:
      mixlife datasets list
      mixlife datasets add kaist
    """


@datasets.command("list")
@format_option
@db_option
def list_(fmt: str, db: str | None) -> None:
    """List the data sets, with their credits and licences.

    \b
    Example:
      mixlife datasets list --format json
    """
    from ...kb import list_datasets

    frame = list_datasets()
    if fmt == "table":
        frame["summary"] += ".\n" + frame["credit"]
    columns = {"name": "Name", "summary": "Content and credit", "licence": "Licence"}
    output.print_frame(frame, fmt, columns)


@datasets.command("add")
@click.argument("name")
@click.option(
    "--file", "files", multiple=True, type=INPUT_FILE, help="Your copy, in place of a download."
)
@click.option("--dry-run", is_flag=True, help="Count everything, and store nothing.")
@format_option
@db_option
def add_(name: str, files: tuple[Path, ...], dry_run: bool, fmt: str, db: str | None) -> None:
    """Download a data set and add its records.

    Impossible rows are listed and left out. undo takes the data set back.

    \b
    Examples:
      mixlife datasets add liu2025
      mixlife datasets add kaist --file concrete.csv --file mortar.csv
    """
    from ...kb import add_dataset
    from .add import show_addition

    show_addition(add_dataset(name, files, db, dry_run=dry_run), fmt)
