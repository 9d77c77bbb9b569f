"""``mixlife life``: reliability against chloride and carbonation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from .. import output
from ..options import db_option, format_option, seed_option
from ..project_options import options_for, project_of, show_assumptions

if TYPE_CHECKING:
    from ...models.life import Project, ServiceLife

_COVER = ("cover_mm", "cover_sd_mm", "life_years", "target_beta")


@click.group()
def life() -> None:
    """Service life and reliability, by fib Bulletin 34.

    Failure means that the steel depassivates, not that the structure is damaged.

    Example: mixlife life carbonation --rate 2.6 --cover 35 --years 50
    """


@life.command()
@click.option("--dnssm", type=float, metavar="D", help="Measured Dnssm, 10⁻¹² m²/s.")
@click.option("--age", type=float, metavar="DAYS", help="Its age at test. Default: 28.")
@click.option("--binder", metavar="NAME", help="portland, fly-ash, slag or other.")
@click.option(
    "--mix", metavar="TEXT", help='In their place, a mix to predict: "w_b=0.4,fly_ash_pct=25".'
)
@options_for(
    *("zone", "exposure", *_COVER, "temperature_c"),
    *("surface_chloride_pct", "surface_chloride_sd_pct", "initial_chloride_pct"),
)
@click.option("--samples", type=int, metavar="N", help="Check the integration by Monte Carlo.")
@seed_option
@format_option
@db_option
def chloride(
    dnssm: float | None,
    age: float | None,
    binder: str | None,
    mix: str | None,
    samples: int | None,
    seed: int,
    fmt: str,
    db: str | None,
    **requirement: Any,
) -> None:
    """Reliability against chloride, from a Dnssm or a mix.

    \b
    Example: mixlife life chloride --dnssm 7 --binder fly-ash --zone splash
             --cover 75 --years 100 --temperature 10 --surface-chloride 3
    """
    from ...models.life import chloride_life, years_text

    project = _project(requirement)
    result = chloride_life(
        project, dnssm, binder, age_days=age, mix=mix, samples=samples, seed=seed, db=db
    )
    basis = f"predicted, sd of ln {result.dnssm_ln_sd:.2f}" if result.predicted else "measured"
    age_text, needed = f"at {result.age_days:g} d", result.dnssm_needed
    exponents = [f"{name.replace('_', ' ')} (β {b:.2f})" for name, b in result.candidates.items()]
    lines = {
        "Dnssm needed": "any"
        if needed > 100
        else "none would do"
        if needed < 0.05
        else f"{output.number(0.995 * needed)} or less, measured {age_text}",
        "Dnssm used": f"{output.number(result.dnssm)} × 10⁻¹² m²/s {age_text}, {basis}",
        "Ageing exponent": ", ".join(exponents)
        if len(exponents) > 1
        else result.ageing.replace("_", " "),
        "Chloride at steel": f"{result.mean_chloride_pct:.3f} % of binder, on mean values alone",
    }
    if other := result.life365:
        lines["Life-365"] = (
            f"corrosion starts after {years_text(other.initiation_years)} years, repair after "
            f"{years_text(other.repair_years)} (D28 {other.d28:.2f}, m {other.m:.2f}). It has no "
            "range and takes no Dnssm" + ("" if other.in_range else ", and does not cover this mix")
        )
    _show("Chloride", project, result, lines, fmt)


@life.command()
@click.option("--depth", type=float, metavar="MM", help="A measured carbonation depth.")
@click.option("--days", type=float, metavar="DAYS", help="The length of its test.")
@click.option("--co2", type=float, metavar="%", help="The CO₂ of its test; 0.04 for air.")
@click.option("--rate", type=float, metavar="K", help="Or a natural, sheltered rate, mm/√year.")
@click.option(
    "--inverse-resistance", type=float, metavar="R", help="Or fib's R⁻¹, 10⁻¹¹ (m²/s)/(kg/m³)."
)
@options_for(*_COVER, "humidity_pct", "curing_days", "driving_rain", "wet_days")
@format_option
def carbonation(
    depth: float | None,
    days: float | None,
    co2: float | None,
    rate: float | None,
    inverse_resistance: float | None,
    fmt: str,
    **requirement: Any,
) -> None:
    """Reliability against carbonation, from a measured result.

    \b
    Example: mixlife life carbonation --depth 8.4 --days 70 --co2 3
             --cover 35 --years 50 --humidity 75
    """
    from ...models.life import carbonation_life

    project = _project(requirement)
    result = carbonation_life(
        project,
        inverse_resistance=inverse_resistance,
        depth_mm=depth,
        days=days,
        co2_pct=co2,
        rate=rate,
    )
    lines = {
        "Depth": f"{result.depth_mm:.1f} mm after {result.years:g} years, on mean values alone",
        "R⁻¹ used": f"{output.number(result.inverse_resistance)} × 10⁻¹¹ (m²/s)/(kg/m³)",
    }
    if result.natural_rate > 0:
        lines["Rate in air"] = f"{result.natural_rate:.2f} mm/√year, by the square-root rule"
    _show("Carbonation", project, result, lines, fmt)


@life.command()
def template() -> None:
    """Print a project file with every assumption at its default.

    Example: mixlife life template > project.toml
    """
    from ...models.life import project_template

    click.echo(project_template(), nl=False)


def _project(requirement: dict[str, Any]) -> Project:
    from ...models.life import Project

    return project_of(requirement) or Project()


def _show(
    title: str, project: Project, result: ServiceLife, more: dict[str, str], fmt: str
) -> None:
    from ...models.life import beta_text, years_text

    if fmt != "table":
        for note in result.notes:
            output.notice(f"{note}.")
        return output.print_json(result) if fmt == "json" else output.print_frame(result.curve, fmt)
    low, median, high = map(years_text, (result.life_low, result.life_median, result.life_high))
    cover = result.cover_needed_mm
    lines = {
        "Reliability": f"{beta_text(result.beta, result.target_beta)} after {result.years:g} "
        f"years: {'reaches' if result.reaches_target else 'misses'} the target of "
        f"{result.target_beta:g}",
        "Depassivation": f"probability {_probability(result.pf)}",
        "Life at the target": f"{years_text(result.life_at_target)} years",
        "Life, 90 % range": f"{low} years"
        if low == high
        else f"{low} to {high} years, median {median}",
        "Cover needed": f"{cover:.0f} mm" if cover > 0 else "more than 200 mm",
    }
    summary = output.table(["", ""], (lines | more).items())
    summary.show_header = False
    curve = result.curve
    marks = [1, 5, 10, 25, 50, 75, 100, 150, 200, 300, 400, result.years]
    headers = ["Year", "Probability", "β", "By sampling"][: curve.shape[1]]
    rows = [
        (
            f"{year:g}",
            _probability(pf),
            beta_text(beta, result.target_beta)[2:],
            *map(_probability, sampled),
        )
        for year, pf, beta, *sampled in curve[curve["year"].isin(marks)].itertuples(index=False)
    ]
    console = output.console()
    console.print(f"{title} by fib Bulletin 34", style="bold")
    console.print(f"{project.describe()}\n")
    console.print(summary)
    for note in result.notes:
        console.print(output.printable(f"\n{note}."))
    console.print("", output.table(headers, rows, right=headers))
    return show_assumptions(result.assumptions)


def _probability(pf: float) -> str:
    return (
        "< 0.01 %"
        if pf < 1e-4
        else "> 99.9 %"
        if pf > 0.999
        else f"{100 * pf:.{1 + (pf < 0.01)}f} %"
    )
