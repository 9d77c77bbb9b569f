"""``screen``, ``predict``, ``design`` and ``app``: choosing a mix."""

from pathlib import Path
from typing import Any

import click

from ...kb.messages import require_extra
from ...kb.outputs import check_output, write_output
from ...kb.vocabulary import APPLICATIONS, find_property
from .. import output, reports
from ..inputs import mix_option, reading_of, reading_options
from ..options import (
    INPUT_FILE,
    OUTPUT_FILE,
    db_option,
    figure_options,
    format_and_db_options,
    one_of,
)
from ..project_options import REQUIREMENT, any_given, options_for, project_of
from ..reports.blocks import SECTIONS, print_blocks

_units_option = click.option(
    "--units",
    type=one_of("si", "us"),
    default="si",
    help="The units of the reports. CSV and JSON keep those in their names. Default: si.",
)


@click.command()
@click.argument("file", type=INPUT_FILE, nargs=-1)
@mix_option
@click.option("--example", is_flag=True, help="Screen six made-up mixes.")
@click.option(
    "--micp", type=one_of(*APPLICATIONS), help="Add a what-if for this bacterial treatment."
)
@click.option("--html", type=OUTPUT_FILE, metavar="OUT", help="Also write a report to hand over.")
@click.option(
    "--sections",
    metavar="NAMES",
    help=f"What follows that report's first page: none, all, or any of {', '.join(SECTIONS)}.",
)
@click.option("--details", is_flag=True, help="Print the working and every other result too.")
@_units_option
@figure_options
@options_for(*REQUIREMENT)
@reading_options
@format_and_db_options
def screen(
    file: tuple[Path, ...],
    mix_texts: tuple[str, ...],
    example: bool,
    micp: str | None,
    html: Path | None,
    sections: str | None,
    details: bool,
    units: str,
    figures: Path | None,
    figure_format: str,
    replace: bool,
    mapping: Any,
    encoding: str | None,
    fmt: str,
    db: str | None,
    **requirement: Any,
) -> None:
    """Screen mixes: Dnssm, class, strength, carbonation and verdicts.

    A measured value in FILE outranks the model, and calibrates the other mixes of the same source.
    A requirement adds verdicts and a recommendation; with no --cover, the cover that each mix
    needs. Ten or more results of a mix are judged on their
    characteristic value and, if dated, tested for drift; --figures draws their control charts.
    Nothing is stored.

    \b
    Examples:
      mixlife screen --example
      mixlife screen --mix "w_b=0.4,slag_pct=50" --micp surface
      mixlife screen production.csv --max-dnssm 5 --figures charts
      mixlife screen mixes.xlsx --exposure XS3 --cover 75 --life 100 \\
        --temperature 10 --surface-chloride 3 --html report.html
    """
    if example and (file or mix_texts):
        raise click.UsageError("--example takes the place of a file or --mix.")
    if html and html.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("--html takes a name that ends in .html.")
    if sections is not None and not html:
        raise click.UsageError("--sections chooses those of the report that --html writes.")
    chosen = None if sections is None else _sections(sections)
    if html:
        check_output(html, replace=replace)
    from ...models import screening
    from ...models.printed_units import printed_in

    project = project_of(requirement, units) if any_given(requirement) else None
    reading = reading_of([screening.EXAMPLE] if example else file, mix_texts, mapping, encoding)
    found = screening.screen(reading, project=project, micp=micp, db=db)
    if figures:
        from ..figures.canvas import save_all
        from ..figures.production import control_plots

        if plots := control_plots(found.runs):
            save_all(plots, figures, figure_format, replace)
    if html:
        unnamed = "made-up mixes" if example else "typed mixes"
        title = ", ".join(path.name for path in file) or unnamed
        page = reports.html.html_report(found, output.printable(title), chosen, units)
        write_output(html, page, replace=replace)
    if fmt == "json":
        output.print_json(_parts(found))
    elif fmt == "csv":
        output.print_frame(found.mixes, fmt)
    else:
        with printed_in(units):
            print_blocks(reports.screening.terminal_blocks(found, details))
        output.note_omitted(len(found.assessment))
    if html:
        output.notice(f"Wrote {html}.")
    if reading.problems:
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("property_name", metavar="PROPERTY")
@click.argument("file", type=INPUT_FILE, nargs=-1)
@mix_option
@click.option("--model", metavar="NAME", help="A saved model, in place of the default one.")
@reading_options
@format_and_db_options
def predict(property_name: str, model: str | None, fmt: str, db: str | None, **mixes: Any) -> None:
    """Predict a property for each row, with a 90 % range.

    PROPERTY is dnssm, strength, carbonation_depth or bulk_diffusion; or, once it has records,
    charge_passed, surface_chloride, resistivity, water_absorption or sorptivity. A measured
    value in FILE calibrates the other rows of the same source. Nothing is stored.

    \b
    mixlife predict dnssm --mix "w_b=0.4,slag_pct=50"
    mixlife predict strength mixes.csv --set age_days=7
    """
    name = find_property(property_name).name
    reading = reading_of(**mixes)
    from ...models.predict import prediction_table, predictions_for

    predicted = predictions_for(name, reading, model, db)
    if fmt != "table":
        output.print_frame(prediction_table(name, reading, predicted), fmt)
    elif len(reading.rows):
        print_blocks(reports.predictions.prediction_blocks(name, reading, predicted, model, db))
    if reading.problems:
        raise SystemExit(1)


@click.command()
@click.argument("file", type=INPUT_FILE, nargs=-1)
@options_for(*REQUIREMENT, "cement_type", "specimen", "min_water_kg_m3")
@click.option(
    "--without", multiple=True, metavar="NAME", help="An addition not to use, as fly-ash or slag."
)
@click.option("--source", metavar="KEY", help="A plant's stored mixes, in place of FILE.")
@click.option("--details", is_flag=True, help="Add what holds the carbon up, and the assumptions.")
@_units_option
@reading_options
@format_and_db_options
def design(
    file: tuple[Path, ...],
    without: tuple[str, ...],
    source: str | None,
    details: bool,
    units: str,
    mapping: Any,
    encoding: str | None,
    fmt: str,
    db: str | None,
    **requirement: Any,
) -> None:
    """Propose low-carbon trial mixes for a requirement.

    The first aims its median at the requirement, or meets it with --probability if that is given.
    A wetter and a drier one bracket it. FILE holds a plant's own mixes, whose materials, results
    and prices are then used. CSV holds the recipes alone, ready for your results.

    \b
    Examples:
      mixlife design --exposure XC4 --strength C30/37
      mixlife design plant.csv --class high --strength C35/45
    """
    from ...models.design import design as find
    from ...models.printed_units import printed_in

    project = project_of(requirement, units)
    plant = reading_of(file, (), mapping, encoding) if file else None
    with printed_in(units if fmt == "table" else "si"):
        result = find(project, plant=plant, without=without, source=source, db=db)
        if fmt == "table":
            print_blocks(reports.design.design_blocks(result, details))
        else:
            output.print_frame(result.recipes if fmt == "csv" else result.mixes, fmt)
    if plant and plant.problems:
        raise click.exceptions.Exit(1)


@click.command()
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=8501,
    metavar="N",
    help="The port on 127.0.0.1. Default: 8501.",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and open no browser.")
@db_option
def app(port: int, no_browser: bool, db: str | None) -> None:
    """Do the everyday jobs in your browser.

    Only this computer can reach the app, and nothing leaves it. Ctrl+C stops it. It needs the
    'app' extra.

    \b
    Example:
      mixlife app --port 8600
    """
    require_extra("app", "shiny", "psutil")
    from ..app.server import serve

    serve(port, db, browser=not no_browser)


def _sections(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    for name in names:
        if name not in (*SECTIONS, "all", "none"):
            raise click.UsageError(
                f"There is no section '{name}'. Choose from {', '.join(SECTIONS)}."
            )
    return [name for name in SECTIONS if name in names or "all" in names]


def _parts(found: Any) -> dict[str, Any]:
    from ...models.lab.micp import micp_summary

    parts = {name: getattr(found, name) for name in ("mixes", "micp", "what_if", "other_ages")}
    parts["micp_summary"] = micp_summary(found.micp)
    parts |= {"nearest": found.nearest(), "next_test": found.next_test}
    parts["models"] = [model.summary for model in found.models.values()]
    parts["recommendation"] = None
    if advice := found.recommendation:
        parts["recommendation"] = {"action": advice.action, "mix": advice.mix, "text": str(advice)}
    if found.project:
        from ...models.verdicts.judging import assumptions

        parts["assumptions"] = assumptions(found.project, found.assessment.mixes)
    return parts
