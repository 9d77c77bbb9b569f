# ruff: noqa: E501
"""The options that state a requirement, which `screen`, `life` and `design` share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import click

from ..kb.messages import MixlifeError, argument, notify
from ..models import life
from .options import INPUT_FILE, Command, together

# fmt: off
#: A whole requirement. By its name in a project file: each option's flags, placeholder and help.
REQUIREMENT = {
    "exposure": ("--exposure", "CLASS", "EN 206 or ACI 318 classes, as XS3,XC4 or C2,F3."),
    "cover_mm": ("--cover", "MM", 'Mean cover to the steel, in mm or as "2 in".'),
    "life_years": ("--life --years", "YEARS", "Required service life."),
    "temperature_c": ("--temperature", "°C", 'Yearly mean at the site, in °C or as "50 F".'),
    "surface_chloride_pct": ("--surface-chloride", "%", "Mean surface chloride, % of binder."),
    "temperature_sd_c": ("--temperature-sd", "°C", "Standard deviation of that temperature. Default: 0."),
    "resistance_class": ("--class", "NAME", 'Required resistance at 28 days, as "very high".'),
    "max_dnssm": ("--max-dnssm", "D", "Greatest Dnssm at 28 days, in 10⁻¹² m²/s."),
    "max_charge": ("--max-charge", "COULOMBS", "Greatest charge passed, by ASTM C1202."),
    "min_resistivity": ("--min-resistivity", "VALUE", 'Least resistivity with its unit, as "21 kohm-cm surface".'),
    "test_age_days": ("--test-age", "DAYS", "Age for those two limits. Default: 28 to 56."),
    "strength": ("--strength", "CLASS", 'Required strength: C40/50, "5000 psi", or a mean in MPa.'),
    "probability": ("--probability", "P", "Chance needed of a predicted class or strength. Default: 0.8, but an even chance in design."),
    "max_w_c": ("--max-w-c", "RATIO", "The project's greatest w/c, in place of the table's."),
    "min_cement_kg_m3": ("--min-cement", "KG/M³", "The project's least cement content."),
    "target_beta": ("--target-beta", "β", "Reliability index to reach. Default: 1.3."),
    "cover_sd_mm": ("--cover-sd", "MM", "Standard deviation of the cover. Default: 8."),
    "surface_chloride_sd_pct": ("--surface-chloride-sd", "%", "Its standard deviation. Default: a third of it."),
    "initial_chloride_pct": ("--initial-chloride", "%", "Chloride in the fresh mix, % of binder. Default: 0.1."),
}
_OPTIONS = REQUIREMENT | {
    "zone": ("--zone", "NAME", "submerged, tidal, splash or spray; or give --exposure."),
    "humidity_pct": ("--humidity", "%", "The site's relative humidity. Default: 65."),
    "humidity_sd_pct": ("--humidity-sd", "%", "Its standard deviation. Default: 0."),
    "curing_days": ("--curing", "DAYS", "Length of curing. Default: 7."),
    "driving_rain": ("--driving-rain", "P", "Probability of driving rain. Default: 0, sheltered."),
    "wet_days": ("--wet-days", "SHARE", "Share of days with 2.5 mm of rain. Default: 0."),
    "future_ageing": ("--future-ageing", "A", "Ageing exponent from today on. Default: 0, the safe side."),
    "cement_type": ("--cement", "TYPE", 'The only cement to use. Default: CEM I 42.5 N or a blend.'),
    "specimen": ("--specimen", "SHAPE", "cube or cylinder. Default: the plant's, or else cylinder."),
    "min_water_kg_m3": ("--water", "KG/M³", "The least water that is workable. Default: 160."),
}
# fmt: on
#: With ``--units us``: the US unit, and the bare numbers that can only be in it or only be metric.
_BARE = {
    "cover_mm": ("in", (0, 8), "mm", (10, 200)),
    "cover_sd_mm": ("in", (0, 1), "mm", (2, 200)),
    "temperature_c": ("°F", (33, 122), "°C", (-20, 32)),
    "temperature_sd_c": ("°F", (0, 0), "°C", (0, 0)),
    "strength": ("psi", (700, 30_000), "MPa", (5, 200)),
    "min_cement_kg_m3": ("lb/yd3", (0, 0), "kg/m3", (0, 0)),
    "min_water_kg_m3": ("lb/yd3", (0, 0), "kg/m3", (0, 0)),
}
_TEXT = (
    *("min_resistivity", "exposure", "resistance_class", "strength", "zone"),
    *("cement_type", "specimen"),
)
_WITH_UNIT = (*_BARE, "max_charge")


def number_or_text(text: str) -> float | str:
    """Read an option's value. A text may hold a unit, which the library reads."""
    try:
        return float(text)
    except ValueError:
        return text


def _in_us_report(name: str, given: Any) -> Any:
    """Give a bare number the one unit that it can be in, and say so. Refuse it if either fits."""
    number = number_or_text(given) if isinstance(given, str) else given
    if name not in _BARE or not isinstance(number, float):
        return given
    us, in_us, metric, in_metric = _BARE[name]
    typed = argument(name, f"{number:g}")
    for unit, (low, high) in ((us, in_us), (metric, in_metric)):
        if low <= number <= high:
            notify(f"{typed} is taken as {number:g} {unit}.")
            return f"{number:g} {unit}"
    raise MixlifeError(
        f"With {argument('units', 'us')}, {typed} needs its unit: "
        f'"{number:g} {us}" or "{number:g} {metric}".'
    )


def options_for(*names: str) -> Command:
    """Return the options of these names, and ``--project``. `project_of` takes their values."""

    def option(name: str) -> Command:
        flags, metavar, text = _OPTIONS[name]
        kind: Any = str if name in _TEXT else number_or_text if name in _WITH_UNIT else float
        several = name == "exposure"
        return click.option(
            *flags.split(), name, type=kind, multiple=several, metavar=metavar, help=text
        )

    text = "Project file: limits and assumptions. See `mixlife life template`."
    return together(
        *map(option, names), click.option("--project", "project_file", type=INPUT_FILE, help=text)
    )


def take_requirement(options: dict[str, Any]) -> dict[str, Any]:
    """Take the options that state a requirement out of all of a command's options."""
    return {name: options.pop(name) for name in (*_OPTIONS, "project_file") if name in options}


def any_given(requirement: Mapping[str, Any]) -> bool:
    """Say whether any of these options was given."""
    return any(value not in (None, ()) for value in requirement.values())


def project_of(requirement: Mapping[str, Any], units: str = "si") -> life.Project:
    """Return the project that the options describe."""
    given = {name: value for name, value in requirement.items() if value != ()}
    if units == "us":
        given = {name: _in_us_report(name, value) for name, value in given.items()}
    return life.Project.read(given.pop("project_file", None), **given)
