"""Laboratory results: lab migration, lab rcpt, lab profile and micp."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ... import kb
from ...kb.checks import checked_number
from ...kb.vocabulary import CONDITIONS
from ...models import lab as laboratory
from .. import output, reports
from ..inputs import encoding_option, mapping_options, reading_of, reading_options
from ..options import INPUT_FILE, figure_options, format_and_db_options, one_of, together
from ..reports.blocks import print_blocks

_SEVERAL_MIXES = "--name is for one mix, and this file names several."


def _numbers(_: click.Context, __: click.Parameter, text: str | None) -> list[float | None]:
    """Read "18.5,20,x,19", where x or nothing is a reading that was not taken."""
    if not text:
        return []
    if re.fullmatch(r"\d+,\d", text):
        raise click.BadParameter(f"'{text}' could be one number or two; write a decimal point")
    # With semicolons or spaces between the numbers, a comma inside one is its decimal mark.
    text = text.strip().replace(", ", ",")
    parts = text.split(";") if ";" in text else text.split() if " " in text else text.split(",")
    try:
        return [
            None if part.strip().lower() in ("", "x", "-") else float(part.replace(",", "."))
            for part in parts
        ]
    except ValueError:
        raise click.BadParameter("give numbers, as 18.5,20,21.5, and x for a gap") from None


def _source(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    if text is not None and not text.strip():
        raise click.BadParameter("name the source, as in --save MyLab")
    return text


_saving_options = together(
    click.option(
        "--save", metavar="SOURCE", callback=_source, help="Store the results under this source."
    ),
    click.option("--skip-invalid", is_flag=True, help="Store the rest if some are refused."),
)
_test_options = together(
    click.option(
        "--age", type=click.FloatRange(0, min_open=True), metavar="DAYS", help="Age at the test."
    ),
    click.option(
        "--name",
        type=click.format_filename,
        metavar="TEXT",
        help="The mix's name, for all of the specimens.",
    ),
    _saving_options,
    encoding_option,
    format_and_db_options,
)


@click.group()
def lab() -> None:
    """Turn migration, RCPT or chloride readings into results.

    Example: mixlife lab migration worksheet.csv
    """


@lab.command()
@click.argument("file", type=INPUT_FILE, required=False)
@click.option("--voltage", type=float, metavar="V", help="Applied voltage.")
@click.option("--hours", type=float, metavar="H", help="Duration.")
@click.option("--thickness", type=float, metavar="MM", help="Thickness of the disc.")
@click.option("--temperature", callback=_numbers, metavar="°C", help="Mean, or first,last.")
@click.option("--depths", callback=_numbers, metavar="MM,…", help="Depths; x for a blocked one.")
@click.option("--mean-depth", type=float, metavar="MM", help="In place of the single depths.")
@click.option("--current", type=float, metavar="MA", help="Current at the trial 30 V.")
@click.option(
    "--method",
    type=one_of("nt-build-492", "nt-build-492-full", "paper-1"),
    default="nt-build-492",
    help="Equation; paper-1 is that of Li et al. (2024), for 30 V only. Default: nt-build-492.",
)
@_test_options
def migration(
    file: Path | None, method: str, age: float | None, encoding: str | None, **options: Any
) -> None:
    """Dnssm by NT Build 492, from a worksheet or one disc's readings.

    \b
    Examples:
      mixlife lab migration worksheet.csv
      mixlife lab migration --voltage 30 --hours 24 --thickness 50 \\
        --temperature 22 --depths 18.5,20,21.5,19,22,20.5,18.5
    """
    if options["depths"] and options["mean_depth"] is not None:
        raise click.UsageError("Give either --depths or --mean-depth.")
    names = ("voltage", "hours", "thickness", "temperature", "depths", "mean_depth", "current")
    typed = [options.pop(name) for name in names]
    any_typed = any(value not in (None, []) for value in typed)
    _check_one_input(file, any_typed, "--depths and the other readings")
    if file:
        discs = laboratory.read_worksheet(file, encoding=encoding, age_days=age)
    else:
        discs = [laboratory.Disc(*typed, age_days=age, place="typed readings")]
    test = laboratory.migration_test(_named(discs, options.pop("name")), method)
    _finish(
        test,
        lambda: reports.laboratory.print_migration(test, method),
        from_file=bool(file),
        **options,
    )


@lab.command()
@click.argument("file", type=INPUT_FILE, required=False)
@click.option("--currents", callback=_numbers, metavar="MA,…", help="Every 30 minutes, from 0.")
@click.option("--diameter", type=float, metavar="MM", help="Needed unless the file gives it.")
@_test_options
def rcpt(file: Path | None, age: float | None, encoding: str | None, **options: Any) -> None:
    """Charge passed by ASTM C1202, from a log of the current.

    Example: mixlife lab rcpt logger.txt --diameter 100
    """
    currents, diameter = options.pop("currents"), options.pop("diameter")
    _check_one_input(file, bool(currents), "--currents")
    if file:
        logs = laboratory.read_log(file, encoding=encoding, diameter_mm=diameter, age_days=age)
    else:
        minutes = [30.0 * step for step in range(len(currents))]
        logs = [
            laboratory.CurrentLog(minutes, currents, diameter, age_days=age, place="typed readings")
        ]
    test = laboratory.charge_test(_named(logs, options.pop("name")))
    _finish(test, lambda: reports.laboratory.print_charge(test), from_file=bool(file), **options)


_PROFILE_METHODS = {
    "nt-build-443": "NT Build 443",
    "astm-c1556": "ASTM C1556",
    "field": "field exposure",
}


@lab.command()
@click.argument("file", type=INPUT_FILE, required=False)
@click.option("--dataset", metavar="NAME", help="Fetch a public set of profiles, such as florida.")
@click.option("--days", type=float, metavar="N", help="Time of exposure, in place of the file's.")
@click.option(
    "--initial-chloride",
    type=float,
    metavar="X",
    help="Content before the exposure, in the file's unit. Default: the file's, else 0.",
)
@click.option("--fit-initial", is_flag=True, help="Fit the initial chloride too.")
@click.option(
    "--method",
    type=one_of(*_PROFILE_METHODS),
    help="A test leaves out the outermost layer. Default: field after two years, else a test.",
)
@click.option(
    "--skin", type=float, metavar="MM", help="Leave out the points above this depth, and no others."
)
@click.option(
    "--density", type=float, metavar="KG/M3", help="Of the concrete, for kg/m³ and lb/yd³."
)
@figure_options
@mapping_options
@_test_options
def profile(
    file: Path | None,
    dataset: str | None,
    fit_initial: bool,
    skin: float | None,
    fmt: str,
    **options: Any,
) -> None:
    """Diffusion and surface chloride from chloride profiles.

    Fits tests by NT Build 443 or ASTM C1556, and cores from the field. FILE has columns such as
    Core, Depth (mm) and Chloride (% of concrete); or a column, or a row, for each profile. --age
    is the age at which the exposure began.

    \b
    Examples:
      mixlife lab profile profiles.csv --days 35 --initial-chloride 0.01
      mixlife lab profile cores.xlsx --figures out
      mixlife lab profile --dataset florida --skin 2.5 --fit-initial
    """
    if not file and not dataset:
        raise click.UsageError("Give a file, or a public set with --dataset.")
    if fit_initial and options["initial_chloride"] is not None:
        raise click.UsageError("Give either --initial-chloride or --fit-initial.")
    read = laboratory.read_profiles(
        kb.profile_table(dataset, file) if dataset else file,
        density_kg_m3=options.pop("density"),
        needs_basis=bool(options["save"]),
        **{name: options.pop(name) for name in ("days", "initial_chloride", "mapping", "encoding")},
    )
    method = _PROFILE_METHODS.get(options.pop("method"))
    if options["age"] is not None:
        checked_number("--age", options["age"], *CONDITIONS["age_days"].possible, "days")
    stated = {"mix": options.pop("name"), "age_days": options.pop("age"), "method": method}
    if stated["mix"] and read.profiles["mix"].nunique() > 1:
        raise click.UsageError(_SEVERAL_MIXES)
    profiles = read.profiles.assign(**{name: value for name, value in stated.items() if value})
    read = dataclasses.replace(read, profiles=profiles)
    fits = laboratory.fit_profiles(read, skin_mm=skin, fit_initial=fit_initial)
    folder, kind, replace = map(options.pop, ("figures", "figure_format", "replace"))
    if folder:
        from ..figures.canvas import save_all
        from ..figures.profiles import profile_plots

        save_all(profile_plots(fits), folder, kind, replace)

    def show() -> None:
        if fmt != "table":
            output.print_frame(fits.results, fmt)
        elif len(fits.fitted):
            print_blocks(reports.profiles.profile_blocks(fits, fit_initial))
        for line in reports.profiles.failure_lines(fits):
            output.notice(line)

    _save_and_show(fits.records, show, len(fits.failed), **options)


@click.command()
@click.argument("file", type=INPUT_FILE, required=False)
@click.option("--summary", is_flag=True, help="Only the summary by property and application.")
@_saving_options
@reading_options
@format_and_db_options
def micp(
    file: Path | None, summary: bool, mapping: Any, encoding: str | None, fmt: str, **saving: Any
) -> None:
    """Summarise the MICP evidence on record, or judge your trials.

    FILE has a row for each specimen, with its Treatment (control, MICP, medium only or another
    name), Age (d) and results. Add a Trial column if it holds several trials.

    Example: mixlife micp trials.csv --save MyLab
    """
    if not file:
        if saving["save"]:
            raise click.UsageError("--save needs a file of trials.")
        _show_evidence(summary, fmt, saving["db"])
        return
    if summary:
        raise click.UsageError("--summary is of the evidence on record. Save the trials first.")
    reading = reading_of(file, mapping=mapping, encoding=encoding)
    trials = laboratory.compare_trials(reading)

    def show() -> None:
        if fmt != "table":
            output.print_frame(trials.comparisons, fmt)
        elif len(trials.comparisons):
            print_blocks(reports.treatment.treatment_blocks(trials.comparisons, full=True))
            output.paragraphs(reports.treatment.evidence_note(trials.comparisons))
        for row in trials.refused.to_dict("records"):
            trial = row["trial"] or "the trial"
            output.notice(f"Refused {trial} ({row['place']}): {row['reason']}.")

    _save_and_show(lambda: reading, show, len(trials.refused) + len(reading.problems), **saving)


def _show_evidence(summary: bool, fmt: str, db: str | None) -> None:
    trials = laboratory.trials_on_record(db)
    evidence = trials.comparisons
    if fmt != "table":
        output.print_frame(laboratory.micp_summary(evidence) if summary else evidence, fmt)
    elif summary:
        print_blocks([reports.micp.summary_block(evidence)])
    else:
        print_blocks(reports.micp.evidence_blocks(evidence, db))
    for row in trials.refused.to_dict("records"):
        output.notice(f"Not compared: {row['source']} ({row['place']}): {row['reason']}.")


def _check_one_input(file: Path | None, typed: bool, options: str) -> None:
    if bool(file) == typed:
        raise click.UsageError(f"Give either a file or {options}.")


def _named(specimens: list[Any], name: str | None) -> list[Any]:
    if name and len({item.mix for item in specimens if item.mix != item.specimen}) > 1:
        raise click.UsageError(_SEVERAL_MIXES)
    for item in specimens:
        item.mix = name or item.mix
    return specimens


def _finish(test: laboratory.LabResults, report: Any, fmt: str, **saving: Any) -> None:
    def show() -> None:
        results = test.results
        if fmt == "json":
            only = results.iloc[0] if len(results) == 1 else {}
            top = {name: only.get(name, math.nan) for name in (test.property, "class")}
            output.print_json({**top, **vars(test)})
        elif fmt == "csv":
            output.print_frame(test.specimens, fmt)
        elif len(results):
            report()
        for row in test.refused.to_dict("records"):
            also = f" Also: {row['deviations']}." if row["deviations"] else ""
            output.notice(f"Refused {row['specimen']} ({row['place']}): {row['reason']}.{also}")

    _save_and_show(test.records, show, len(test.refused), **saving)


def _save_and_show(
    records: Callable[[], Any],
    show: Callable[[], None],
    refused: int,
    save: str | None,
    skip_invalid: bool,
    db: str | None,
    from_file: bool = True,
) -> None:
    """Store all of the records or none, as ``add`` does, and show the results either way."""
    try:
        if save and refused and not skip_invalid:
            raise kb.MixlifeError(
                "Nothing was stored, because of what was refused. Put it right, or store the rest "
                "with --skip-invalid."
            )
        if save:
            addition = kb.add(
                records(), source_key=save, skip_invalid=skip_invalid, refuse_held=from_file, db=db
            )
    finally:
        show()
    if save:
        output.notice(reports.records.outcome(addition))
    elif refused:
        raise click.exceptions.Exit(1)
