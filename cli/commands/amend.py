"""Putting things right: undo, correct and exclude."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from .. import output
from ..options import db_option, format_option

if TYPE_CHECKING:
    import pandas as pd


@click.command()
@click.argument("batch", type=click.IntRange(1, 2**31), required=False)
@click.option("--list", "listing", is_flag=True, help="List your batches, and undo nothing.")
@format_option
@db_option
def undo(batch: int | None, listing: bool, fmt: str, db: str | None) -> None:
    """Take back the last addition, correction or exclusion.

    BATCH names an earlier one, by the number that --list shows.

    \b
    Example:
      mixlife undo
    """
    import pandas as pd

    from ... import kb
    from ..reports.adding import undone_text

    if listing:
        batches = kb.history(db)
        if fmt == "table":
            batches["created"] = [text[:16].replace("T", " ") for text in batches["created"]]
        names = ["Batch", "When (UTC)", "Action", "What", "Records"]
        output.print_frame(batches, fmt, dict(zip(batches, names, strict=True)))
        return
    undone = kb.undo(batch, db)
    if fmt != "table":
        output.print_frame(pd.DataFrame([undone]), fmt)
        return
    click.echo(output.printable(undone_text(undone)))


@click.command()
@click.argument("key")
@click.argument("changes", nargs=-1, required=True, metavar="COLUMN=VALUE...")
@click.option("--reason", required=True, help="Why, for the record's trail.")
@format_option
@db_option
def correct(key: str, changes: tuple[str, ...], reason: str, fmt: str, db: str | None) -> None:
    """Correct one record, a bundled one too.

    Values are in the columns' own units. An empty value makes a column unknown, and "flags="
    clears the flags. A change to the mix holds for all of its records. Corrections survive an
    upgrade, and undo takes them back.

    \b
    Example:
      mixlife correct rcm-1-2 value=7.6 --reason "checked against the paper"
    """
    from ... import kb

    pairs = [text.partition("=") for text in changes]
    for name, sign, _ in pairs:
        if not sign:
            raise click.UsageError(output.printable(f"Write '{name}' as COLUMN=VALUE: value=7.6"))
    _show(kb.correct(key, {name: value for name, _, value in pairs}, reason, db), fmt)


@click.command()
@click.argument("key")
@click.option("--reason", default="", help="Why, for the record's trail. Needed to exclude.")
@click.option("--restore", is_flag=True, help="Let an excluded record back in.")
@format_option
@db_option
def exclude(key: str, reason: str, restore: bool, fmt: str, db: str | None) -> None:
    """Keep one record out of training, with a reason.

    It stays visible in query and show. The exclusion survives an upgrade.

    \b
    Example:
      mixlife exclude rcm-1-2 --reason "the specimen was cracked"
    """
    from ... import kb

    _show(kb.exclude(key, reason, restore=restore, db=db), fmt)


def _show(changes: pd.DataFrame, fmt: str) -> None:
    from ..reports.records import short_key

    if fmt == "table":
        changes = changes.assign(key=changes["key"].map(short_key))
    output.print_frame(changes, fmt, {"key": "Key", "field": "Column", "old": "Was", "new": "Now"})
    output.notice(f"Stored as batch {changes['batch'].iloc[0]}; 'mixlife undo' takes it back.")
