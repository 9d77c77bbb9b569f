"""``screen``: the main job."""

from pathlib import Path
from typing import Any

import click

from ...kb.vocabulary import APPLICATIONS
from .. import output
from ..inputs import mapping_options, reading_of
from ..options import (
    INPUT_FILE,
    OUTPUT_FILE,
    db_option,
    encoding_option,
    format_option,
    mix_option,
)
from ..project_options import project_of, project_options


@click.command()
@click.argument("file", type=INPUT_FILE, nargs=-1)
@mix_option
@click.option("--example", is_flag=True, help="Screen six made-up mixes.")
@click.option(
    "--micp",
    type=click.Choice(APPLICATIONS, case_sensitive=False),
    help="Add a what-if for this bacterial treatment.",
)
@click.option("--html", type=OUTPUT_FILE, metavar="OUT", help="Also write a report to hand over.")
@project_options
@mapping_options
@encoding_option
@format_option
@db_option
def screen(
    file: tuple[Path, ...],
    mix_texts: tuple[str, ...],
    example: bool,
    micp: str | None,
    html: Path | None,
    mapping: Any,
    encoding: str | None,
    fmt: str,
    db: str | None,
    **requirement: Any,
) -> None:
    """Screen mixes: Dnssm, class, strength, carbonation and verdicts.

    A measured value in FILE outranks the model, and calibrates the other mixes of the same source.
    A requirement adds verdicts and a ranking. Nothing is stored.

    \b
    Examples:
      mixlife screen --example
      mixlife screen --mix "w_b=0.4,slag_pct=50" --micp surface
      mixlife screen mixes.xlsx --exposure XS3 --cover 75 --life 100 \\
        --temperature 10 --surface-chloride 3 --html report.html
    """
    if example and (file or mix_texts):
        raise click.UsageError("--example takes the place of a file or --mix.")
    if html and html.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("--html takes a name that ends in .html.")
    from ...models import screening

    project = project_of(requirement)
    reading = reading_of([screening.EXAMPLE] if example else file, mix_texts, mapping, encoding)
    reading.report()
    found = screening.screen(reading, project=project, micp=micp, db=db)
    if html:
        from ..reports.html import html_report

        title = (
            ", ".join(path.name for path in file) or ("made-up" if example else "typed") + " mixes"
        )
        html.write_text(html_report(found, title), encoding="utf-8")
    if fmt == "json":
        output.print_json(_parts(found))
    elif fmt == "csv":
        output.print_frame(found.mixes, fmt)
    else:
        from ..reports.blocks import print_blocks
        from ..reports.screening import screening_blocks

        print_blocks(screening_blocks(found))
        output.note_omitted(len(found.assessment))
    if html:
        output.notice(f"Wrote {html}.")
    if reading.problems:
        raise click.exceptions.Exit(1)


def _parts(found: Any) -> dict[str, Any]:
    parts = {name: getattr(found, name) for name in ("mixes", "micp", "what_if", "other_ages")}
    parts |= {"nearest": found.nearest(), "next_test": found.next_test}
    parts["models"] = [model.summary for model in found.models.values()]
    if found.project:
        from ...models.verdicts.judging import assumptions

        parts["assumptions"] = assumptions(found.project)
    return parts
