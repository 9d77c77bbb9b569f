# ruff: noqa: E501
"""The options that state a requirement, which `screen`, `life` and `design` share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import click

from ..models import life
from .options import INPUT_FILE, Command, together

# fmt: off
#: A whole requirement. By its name in a project file: each option's flags, placeholder and help.
REQUIREMENT = {
    "exposure": ("--exposure", "CLASS", "EN 206 exposure classes, as XS3 or XS3,XC4."),
    "cover_mm": ("--cover", "MM", "Mean cover to the steel."),
    "life_years": ("--life --years", "YEARS", "Required service life."),
    "temperature_c": ("--temperature", "°C", "The site's yearly mean temperature."),
    "surface_chloride_pct": ("--surface-chloride", "%", "Mean surface chloride, % of binder."),
    "temperature_sd_c": ("--temperature-sd", "°C", "Standard deviation of that temperature. Default: 0."),
    "resistance_class": ("--class", "NAME", 'Required resistance at 28 days, as "very high".'),
    "max_dnssm": ("--max-dnssm", "D", "Greatest Dnssm at 28 days, in 10⁻¹² m²/s."),
    "strength": ("--strength", "CLASS", "Required strength: C40/50, or a mean in MPa."),
    "probability": ("--probability", "P", "Chance needed of a predicted class or strength. Default: 0.8."),
    "max_w_c": ("--max-w-c", "RATIO", "The project's greatest w/c, in place of EN 206's."),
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
    "min_water_kg_m3": ("--water", "KG/M³", "The least water that is workable. Default: 150."),
}
# fmt: on
_TEXT = ("exposure", "resistance_class", "strength", "zone", "cement_type")


def options_for(*names: str) -> Command:
    """Return the options of these names, and ``--project``. `project_of` takes their values."""

    def option(name: str) -> Command:
        flags, metavar, text = _OPTIONS[name]
        kind, several = str if name in _TEXT else float, name == "exposure"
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


def project_of(requirement: Mapping[str, Any]) -> life.Project:
    """Return the project that the options describe."""
    given = {name: value for name, value in requirement.items() if value != ()}
    return life.Project.read(given.pop("project_file", None), **given)
