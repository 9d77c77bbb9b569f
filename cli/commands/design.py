"""``mixlife design``: the lowest-carbon trial mixes for a requirement."""

from typing import Any

import click

from .. import output
from ..options import db_option, format_option
from ..project_options import REQUIREMENT, options_for, project_of


@click.command()
@options_for(*REQUIREMENT, "cement_type", "min_water_kg_m3")
@click.option(
    "--without", multiple=True, metavar="NAME", help="An addition not to use, as fly-ash or slag."
)
@click.option("--source", metavar="KEY", help="Calibrate on this source's stored results.")
@format_option
@db_option
def design(
    without: tuple[str, ...], source: str | None, fmt: str, db: str | None, **requirement: Any
) -> None:
    """Propose the lowest-carbon trial mixes for a requirement.

    Each is inside the range of the records, and "promising" in `screen`. CSV holds the recipes
    alone, so that `screen` never takes a prediction for a measurement; JSON holds everything.

    Example: mixlife design --class high --strength C30/37
    """
    from ...models.design import design as find
    from ...models.life import Project
    from ..reports.blocks import print_blocks
    from ..reports.life import design_blocks

    project = project_of(requirement) or Project()
    result = find(project, without=without, source=source, db=db)
    if fmt == "table":
        print_blocks(design_blocks(result, project))
    else:
        output.print_frame(result.recipes if fmt == "csv" else result.mixes, fmt)
