"""``mixlife life``: reliability against chloride and carbonation."""

from __future__ import annotations

from typing import Any

import click

from ...models import life as service_life
from .. import reports
from ..options import format_and_db_options, format_option, one_of, seed_option
from ..project_options import number_or_text, options_for, project_of, take_requirement
from ..reports.blocks import show_life
from .remaining import remaining

_COVER = ("cover_mm", "cover_sd_mm", "life_years", "target_beta")


@click.group()
def life() -> None:
    """Service life and reliability, by fib Bulletin 34.

    Failure means that the steel depassivates, not that the structure is damaged.

    Example: mixlife life carbonation --rate 2.6 --cover 35 --years 50
    """


@life.command()
@click.option("--dnssm", type=float, metavar="D", help="Measured Dnssm, 10⁻¹² m²/s.")
@click.option("--age", "age_days", type=float, metavar="DAYS", help="Its age at test. Default: 28.")
@click.option("--binder", metavar="NAME", help="portland, fly-ash, slag or other.")
@click.option(
    "--mix", metavar="TEXT", help='In their place, a mix to predict: "w_b=0.4,fly_ash_pct=25".'
)
@options_for(
    *("zone", "exposure", *_COVER, "temperature_c", "temperature_sd_c"),
    *("surface_chloride_pct", "surface_chloride_sd_pct", "initial_chloride_pct"),
)
@click.option("--samples", type=int, metavar="N", help="Check the integration by Monte Carlo.")
@seed_option
@format_and_db_options
def chloride(fmt: str, **options: Any) -> None:
    """Reliability against chloride, from a Dnssm or a mix.

    \b
    Example: mixlife life chloride --dnssm 7 --binder fly-ash --zone splash
             --cover 75 --years 100 --temperature 10 --surface-chloride 3
    """
    project = project_of(take_requirement(options))
    result = service_life.chloride_life(project, **options)
    show_life(result, reports.life.chloride_blocks(result, project), fmt)


@life.command()
@click.option(
    "--depth",
    "depth_mm",
    type=number_or_text,
    metavar="MM",
    help='A measured carbonation depth, in mm or as "0.5 in".',
)
@click.option("--days", type=float, metavar="DAYS", help="The length of its test, or its age.")
@click.option(
    "--co2", "co2_pct", type=float, metavar="%", help="The CO₂ of its test; 0.04 for air."
)
@click.option("--rate", type=float, metavar="K", help="Or a natural, sheltered rate, mm/√year.")
@click.option(
    "--inverse-resistance", type=float, metavar="R", help="Or fib's R⁻¹, 10⁻¹¹ (m²/s)/(kg/m³)."
)
@click.option(
    "--measured-on",
    type=one_of("site", "specimen"),
    help="Where a depth in air is from: the site itself, or a sheltered specimen.",
)
@options_for(*_COVER, "humidity_pct", "humidity_sd_pct", "curing_days", "driving_rain", "wet_days")
@format_option
def carbonation(fmt: str, **options: Any) -> None:
    """Reliability against carbonation, from a measured result.

    \b
    Example: mixlife life carbonation --depth 8.4 --days 70 --co2 3
             --cover 35 --years 50 --humidity 75
    """
    project = project_of(take_requirement(options))
    result = service_life.carbonation_life(project, **options)
    show_life(result, reports.life.carbonation_blocks(result, project), fmt)


life.add_command(remaining)


@life.command()
def template() -> None:
    """Print a project file with every assumption at its default.

    Example: mixlife life template > project.toml
    """
    click.echo(service_life.project_template(), nl=False)
