"""``mixlife life remaining``: how long a standing structure has left."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ...models import life
from .. import reports
from ..inputs import reading_options
from ..options import INPUT_FILE, figure_options, format_option
from ..project_options import number_or_text, options_for
from ..reports.blocks import show_life


def _content(ctx: click.Context, param: click.Parameter, text: str | None) -> float | str | None:
    if text and not any(map(str.isdigit, text)):
        raise click.BadParameter(
            "give the binder content in kg/m³, such as 350. The kind of binder is not needed, "
            "since the cores show what it does."
        )
    return None if text is None else number_or_text(text)


@click.command()
@click.argument("file", type=INPUT_FILE)
@options_for("cover_mm", "cover_sd_mm", "future_ageing", "target_beta")
@click.option("--cover-survey", type=INPUT_FILE, help="Cover readings, in place of --cover.")
@click.option(
    "--binder",
    "binder_kg_m3",
    callback=_content,
    metavar="KG/M³",
    help='Binder content, in kg/m³ or as "611 lb/yd3". It turns % of concrete into % of binder.',
)
@click.option(
    "--age", "age_years", type=float, metavar="YEARS", help="Age today. Default: the file's."
)
@click.option("--zone", metavar="NAME", help="Use only this zone of the file.")
@click.option("--element", metavar="NAME", help="Use only this element of the file.")
@click.option("--carbonation", is_flag=True, help="Use the depths of a file that has profiles too.")
@click.option(
    "--initial-chloride",
    type=float,
    metavar="X",
    help="Chloride in the fresh concrete, in the file's unit. Default: 0.",
)
@click.option(
    "--density",
    "density_kg_m3",
    type=float,
    metavar="KG/M³",
    help="Density of the concrete. Default: 2350.",
)
@reading_options
@figure_options
@format_option
def remaining(
    file: Path,
    project_file: Path | None,
    figures: Path | None,
    figure_format: str,
    replace: bool,
    fmt: str,
    **options: Any,
) -> None:
    """The years that a standing structure has left.

    FILE holds chloride profiles from its cores, or its carbonation depths.

    Example: mixlife life remaining cores.csv --cover 60 --cover-sd 8 --binder 350
    """
    result = life.remaining_life(file, project_file, **options)
    if figures:
        from ..figures.canvas import save_all
        from ..figures.remaining import remaining_plots

        save_all(remaining_plots(result), figures, figure_format, replace)
    show_life(result, reports.remaining.remaining_blocks(result), fmt)
