"""``lab migration`` and ``lab rcpt``: raw readings to results."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .. import output
from ..options import INPUT_FILE, db_option, encoding_option, format_option, saving_options

if TYPE_CHECKING:
    from ...models.lab import LabResults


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


_age_option = click.option(
    "--age", type=click.FloatRange(0, min_open=True), metavar="DAYS", help="Age at the test."
)
_name_option = click.option(
    "--name",
    type=click.format_filename,
    metavar="TEXT",
    help="The mix's name, for all of the specimens.",
)


@click.group()
def lab() -> None:
    """Turn raw migration or RCPT readings into results.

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
    type=click.Choice(["nt-build-492", "nt-build-492-full", "paper-1"], case_sensitive=False),
    default="nt-build-492",
    help="Equation; paper-1 is for 30 V only. Default: nt-build-492.",
)
@_age_option
@_name_option
@saving_options
@encoding_option
@format_option
@db_option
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
    from ...models.lab import Disc, migration_test, read_worksheet
    from ..reports.laboratory import print_migration

    if options["depths"] and options["mean_depth"] is not None:
        raise click.UsageError("Give either --depths or --mean-depth.")
    names = ("voltage", "hours", "thickness", "temperature", "depths", "mean_depth", "current")
    typed = [options.pop(name) for name in names]
    _check_one_input(
        file, any(value not in (None, []) for value in typed), "--depths and the other readings"
    )
    discs = (
        read_worksheet(file, encoding=encoding, age_days=age)
        if file
        else [Disc(*typed, age_days=age, place="typed readings")]
    )
    test = migration_test(_named(discs, options.pop("name")), method)
    _finish(test, lambda: print_migration(test, method), **options)


@lab.command()
@click.argument("file", type=INPUT_FILE, required=False)
@click.option("--currents", callback=_numbers, metavar="MA,…", help="Every 30 minutes, from 0.")
@click.option("--diameter", type=float, metavar="MM", help="Needed unless the file gives it.")
@_age_option
@_name_option
@saving_options
@encoding_option
@format_option
@db_option
def rcpt(
    file: Path | None,
    currents: list[float | None],
    diameter: float | None,
    age: float | None,
    name: str | None,
    encoding: str | None,
    **options: Any,
) -> None:
    """Charge passed by ASTM C1202, from a log of the current.

    Example: mixlife lab rcpt logger.txt --diameter 100
    """
    from ...models.lab import CurrentLog, charge_test, read_log
    from ..reports.laboratory import print_charge

    _check_one_input(file, bool(currents), "--currents")
    minutes = [30.0 * step for step in range(len(currents))]
    logs = (
        read_log(file, encoding=encoding, diameter_mm=diameter, age_days=age)
        if file
        else [CurrentLog(minutes, currents, diameter, age_days=age, place="typed readings")]
    )
    test = charge_test(_named(logs, name))
    _finish(test, lambda: print_charge(test), **options)


def _check_one_input(file: Path | None, typed: bool, options: str) -> None:
    if bool(file) == typed:
        raise click.UsageError(f"Give either a file or {options}.")


def _named(specimens: list[Any], name: str | None) -> list[Any]:
    if name and len({item.mix for item in specimens if item.mix != item.specimen}) > 1:
        raise click.UsageError("--name is for one mix, and this file names several.")
    for item in specimens:
        item.mix = name or item.mix
    return specimens


def _finish(
    test: LabResults, report: Any, fmt: str, save: str | None, skip_invalid: bool, db: str | None
) -> None:
    from ..saving import save_results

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
    save_results(test.records, len(test.refused), save, skip_invalid, db)
