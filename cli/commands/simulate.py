"""``simulate hydration``, ``simulate ingress`` and ``simulate uncertainty``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...kb.messages import require_extra, track
from ...kb.outputs import make_folder
from ...models import physics
from .. import output, reports
from ..inputs import mix_option, reading_of, reading_options
from ..options import (
    INPUT_FILE,
    OUTPUT_FILE,
    Command,
    figure_options,
    format_option,
    one_of,
    seed_option,
    together,
)

if TYPE_CHECKING:
    from ...models.physics.simulations import Simulation


def _numbers(_: click.Context, __: click.Parameter, text: str | None) -> list[float]:
    try:
        numbers = sorted({float(part) for part in text.split(",")}) if text else []
    except ValueError:
        raise click.BadParameter("write numbers with commas between, as 0.1,0.4.") from None
    if len(numbers) > 50:
        raise click.BadParameter("give at most 50 numbers.")
    return numbers


def _number(flag: str, name: str, unit: str, text: str) -> Command:
    return click.option(flag, name, type=float, metavar=unit, help=text)


_mix_options = together(
    click.argument("file", type=INPUT_FILE, required=False),
    mix_option,
    click.option(
        "--example",
        "examples",
        type=one_of("PC", "MK"),
        multiple=True,
        help="A concrete of Yu et al.: plain, or with 20 % metakaolin. Repeatable.",
    ),
    _number("--cement-fineness", "cement_fineness_m2_kg", "M2/KG", "Blaine. Default: 410."),
    _number("--metakaolin-fineness", "metakaolin_fineness_m2_kg", "M2/KG", "Default: 1500."),
    _number("--purity", "purity", "SHARE", "Reactive share of the metakaolin. Default: 0.9."),
    _number("--metakaolin-reaction", "metakaolin_reaction_cm_h", "CM/H", "Default: 5e-8."),
    _number("--metakaolin-diffusion", "metakaolin_diffusion_cm2_h", "CM2/H", "Default: 9.5e-13."),
    _number("--temperature", "temperature_c", "C", "Of curing and exposure. Default: 20."),
    click.option("--materials", type=INPUT_FILE, help="TOML file of compositions and rates."),
    click.option(
        "--kinetics",
        type=one_of("shrinking-core", "parrott-killoh"),
        help="Rate law of the clinker. Default: shrinking-core.",
    ),
    click.option("--hydrogarnet", is_flag=True, help="Let siliceous hydrogarnet form."),
)
_exposure_options = together(
    _number("--days", "days", "DAYS", "Length of the exposure. Default: 90."),
    _number("--nacl", "nacl_g_l", "G/L", "The bath. Default: 30."),
    _number("--curing-days", "curing_days", "DAYS", "Age when exposure starts. Default: 28."),
    click.option(
        "--critical",
        default="0.001,0.1,0.2,0.4",
        callback=_numbers,
        metavar="LIST",
        help="Chloride contents, % of binder, whose depths to give. Default: 0.001,0.1,0.2,0.4.",
    ),
    _number(
        "--bulk-diffusion", "bulk_diffusion", "D", "Calibrate to this coefficient, 10⁻¹² m²/s."
    ),
    click.option("--profile", type=INPUT_FILE, help="Calibrate to this measured profile."),
    _number("--profile-days", "profile_days", "DAYS", "The exposure that gave the profile."),
    _number(
        "--test-nacl",
        "test_nacl_g_l",
        "G/L",
        "Bath of the measurement. Default: 165 for a coefficient, --nacl for a profile.",
    ),
    _number("--diffusivity-factor", "diffusivity_factor", "F", "From an earlier calibration."),
    click.option("--resolution", default=1.0, help="2 halves every cell and step. Default: 1."),
)
_output_options = together(
    reading_options,
    figure_options,
    format_option,
    click.option("--db", hidden=True, expose_value=False),  # every command takes it
)


@click.group()
def simulate() -> None:
    """Simulate hydration and chloride ingress from physics.

    Covers Portland cement with metakaolin and limestone.

    \b
    Example:
      mixlife simulate ingress --mix "w_b=0.45,metakaolin_pct=20" --days 90
    """


@simulate.command()
@_mix_options
@click.option(
    "--days",
    "ages",
    callback=_numbers,
    metavar="LIST",
    help="Ages to show, or the last of them. Default: the mix's age_days, else 90.",
)
@click.option("--sealed", is_flag=True, help="Cure sealed, not under water.")
@_output_options
def hydration(
    ages: list[float],
    figures: Path | None,
    figure_format: str,
    replace: bool,
    fmt: str,
    **given: Any,
) -> None:
    """Reaction, phases, pore solution and porosity over time.

    \b
    Example:
      mixlife simulate hydration --example MK --days 1,7,28,180
    """
    simulations, complete = _simulations(given)
    histories = [physics.hydrate(each.specimen, each.ages(ages)) for each in simulations]
    if figures:
        from ..figures.physics import hydration_plots, save_numbered

        plots = [hydration_plots(each.specimen, max(each.ages(ages))) for each in simulations]
        save_numbered(plots, figures, figure_format, replace)
    reports.simulation.show_hydration(simulations, histories, fmt)
    click.get_current_context().exit(0 if complete else 1)


@simulate.command()
@_mix_options
@_exposure_options
@click.option(
    "--at",
    "times",
    callback=_numbers,
    metavar="LIST",
    help="Earlier days to show too. Default: those of 7, 14 and 28 that are earlier.",
)
@_output_options
def ingress(
    figures: Path | None, figure_format: str, replace: bool, fmt: str, **given: Any
) -> None:
    """Chloride and porosity profiles after immersion.

    \b
    Examples:
      mixlife simulate ingress --example PC --example MK
      mixlife simulate ingress --mix "w_b=0.4" --days 180 --bulk-diffusion 6.5
    """
    critical, times, resolution = map(given.pop, ("critical", "times", "resolution"))
    simulations, complete = _simulations(given)
    count = len(simulations)
    results = [
        physics.ingress(each.specimen, each.days, each.nacl_g_l, resolution=resolution)
        for each in (track(simulations, "Simulating", count) if count > 5 else simulations)
    ]
    days = [each.times(times) for each in simulations]
    if figures:
        from ..figures.physics import ingress_plots, save_numbered

        calibrations = [each.calibration for each in simulations]
        plots = list(map(ingress_plots, results, days, calibrations))
        save_numbered(plots, figures, figure_format, replace)
    reports.simulation.show_ingress(simulations, results, critical, days, fmt)
    click.get_current_context().exit(0 if complete else 1)


@simulate.command()
@_mix_options
@_exposure_options
@click.option(
    "--vary",
    multiple=True,
    metavar="TEXT",
    help='A random input, as "w_b=normal,sd=0.02" or "purity=uniform,low=0.8,high=0.95". '
    "Repeatable. Default: both finenesses, the purity and the metakaolin's two rates.",
)
@click.option("--runs", default=200, help="Monte Carlo runs. Default: 200.")
@click.option("--train", type=int, help="Runs that train the surrogates. Default: half, to 100.")
@click.option("--compare", is_flag=True, help="Score SVR, Gaussian process and kriging too.")
@click.option("--map", "with_map", is_flag=True, help="Add the purity–fineness map: 25 more runs.")
@click.option("--jobs", type=click.IntRange(1, 1024), help="Runs at once. Default: one a core.")
@click.option("--scheduler", metavar="ADDRESS", help="Send the runs to this Dask scheduler.")
@click.option("--runs-file", type=OUTPUT_FILE, help="Keep the runs here. Default: a cache file.")
@seed_option
@_output_options
def uncertainty(
    figures: Path | None, figure_format: str, replace: bool, fmt: str, **given: Any
) -> None:
    """The scatter of the depth, surrogates and Sobol indices.

    Runs are saved as they finish: repeat the command to go on after an interruption.

    \b
    Example:
      mixlife simulate uncertainty --example MK --compare --map --figures out
    """
    critical, vary, compare, with_map = map(given.pop, ("critical", "vary", "compare", "with_map"))
    settings = {key: given.pop(key) for key in ("runs", "train", "seed", "scheduler", "resolution")}
    settings |= {"jobs": given.pop("jobs") or -1, "file": given.pop("runs_file")}
    (simulation,), _ = _simulations(given, only_one=True)
    if with_map and not simulation.specimen.metakaolin_pct:
        raise click.UsageError("--map needs a mix with metakaolin.")
    if figures:
        make_folder(figures)
    study = physics.uncertainty(
        simulation.specimen,
        [physics.Variable.parse(text) for text in vary],
        days=simulation.days,
        nacl_g_l=simulation.nacl_g_l,
        critical_pct=critical,
        **settings,
    )
    scores = study.scores(compare)
    quality = study.quality_map() if with_map else None
    if figures:
        from ..figures.canvas import save_all
        from ..figures.physics import study_plots

        save_all(study_plots(study, scores, quality), figures, figure_format, replace)
    reports.simulation.show_study(simulation, study, scores, quality, fmt)


def _simulations(given: dict[str, Any], only_one: bool = False) -> tuple[list[Simulation], bool]:
    """Return what the options ask to simulate, and whether that is every mix."""
    require_extra("physics", "numba")
    from ...models.physics.simulations import Simulation, read_simulations

    file, texts, examples, mapping, encoding = map(
        given.pop, ("file", "mix_texts", "examples", "mapping", "encoding")
    )
    inputs = {name: value for name, value in given.items() if value is not None}
    exposure: dict[str, Any] = {
        name: inputs.pop(name) for name in ("days", "nacl_g_l") if name in inputs
    }
    names = ("bulk_diffusion", "profile", "profile_days", "test_nacl_g_l")
    measured = {name: inputs.pop(name) for name in names if name in inputs}
    if "materials" in inputs:
        inputs["materials"] = physics.read_materials(inputs["materials"])
    if bool(examples) == bool(file or texts):
        raise click.UsageError('Give a file, --example MK, or --mix "w_b=0.45,metakaolin_pct=20".')

    problems: list[str] = []
    complete = True
    if examples:
        specimens = [physics.EXAMPLES[name].replace(**inputs) for name in examples]
        found = [Simulation(specimen, **exposure) for specimen in specimens]
    else:
        reading = reading_of(file, texts, mapping, encoding)
        found, problems = read_simulations(reading, exposure, **inputs)
        complete = not (problems or reading.problems)
    if not found or (only_one and not complete):
        raise click.ClickException(output.printable("\n".join(problems) or "Nothing to simulate."))
    for problem in problems:
        output.notice(problem)
    if len(found) > 1 and (only_one or "bulk_diffusion" in measured or "profile" in measured):
        raise click.UsageError(f"This takes one mix, not {len(found)}.")
    if "days" in given:  # hydration has no exposure, and so no diffusivity to calibrate
        found = [each.calibrated(**measured, encoding=encoding) for each in found]
    return found, complete
