"""Adding records: add."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...kb.messages import MixlifeError
from .. import output
from ..inputs import TEMPLATE, mapping_options
from ..options import (
    INPUT_FILE,
    OUTPUT_FILE,
    db_option,
    encoding_option,
    format_option,
    mix_option,
)

if TYPE_CHECKING:
    from ...kb import Addition
    from ...kb.reading import MappingLike, Reading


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
    from ..reports.adding import understood_blocks
    from ..reports.blocks import print_blocks

    def preview(reading: Reading) -> None:
        if fmt == "table" and not mix_texts and (blocks := understood_blocks(reading)):
            print_blocks(blocks)
            click.echo()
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

    from ..reports.adding import addition_blocks, outcome
    from ..reports.blocks import print_blocks
    from ..reports.records import counted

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
    if blocks := addition_blocks(addition):
        print_blocks(blocks)
        click.echo()
    click.echo(outcome(addition))


def _write_template(files: tuple[Path, ...]) -> None:
    if not files:
        click.echo(TEMPLATE, nl=False)
        return
    file = files[0]
    if len(files) > 1 or file.suffix.lower() != ".csv" or file.exists():
        raise MixlifeError("--template takes the name of one .csv file that does not exist yet.")
    file.write_text(TEMPLATE, encoding="utf-8-sig")
    output.notice(f"Wrote {file}. Fill it in, then run: mixlife add {file} --dry-run")
