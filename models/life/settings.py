"""The table of assumptions, and the checks on what a project sets in it."""

import difflib
import math
from collections.abc import Mapping
from functools import cache
from numbers import Real
from typing import Any

from ...kb.messages import MixlifeError
from ...kb.paths import constants
from .variables import Variable

Setting = float | str | Variable
_MOMENTS = ("mean", "sd", "low", "high")


@cache
def entries() -> dict[str, dict[str, Any]]:
    """Return each assumption's entry by name, with its group and its source in full."""
    groups = dict(constants("assumptions"))
    sources = groups.pop("sources")
    return {
        name: {"group": group, "unit": "", "confirmed": True}
        | entry
        | {"source": sources.get(entry.get("source"), entry.get("source", ""))}
        for group, members in groups.items()
        for name, entry in members.items()
    }


def default(name: str) -> Setting | None:
    """Return an assumption's bundled value, or None if it has none."""
    entry = entries()[name]
    if "mean" in entry:
        return Variable(**{key: entry[key] for key in _MOMENTS if key in entry})
    return entry.get("value")


def checked_number(name: str, value: object, low: float, high: float, unit: str = "") -> float:
    """Return `value` as a float, refusing anything but a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise MixlifeError(f"{name} must be a plain number, not {value!r}.")
    if not low <= float(value) <= high:
        raise MixlifeError(
            f"{name} is {float(value):g}; it must lie from {low:g} to {high:g} {unit}".strip() + "."
        )
    return float(value)


def checked_setting(name: str, value: object, others: tuple[str, ...] = ()) -> Setting:
    """Return what a project sets, refusing an unknown name or an impossible value.

    `others` are further names to suggest for a misspelt one.
    """
    if name not in entries():
        close = difflib.get_close_matches(name, [*entries(), *others], n=1)
        hint = f"Did you mean {close[0]}?" if close else "`mixlife life template` lists them."
        raise MixlifeError(f"A project has no setting called '{name}'. {hint}")
    entry = entries()[name]
    if "mean" in entry or "low" in entry:
        return _checked_variable(name, value, entry)
    if "range" in entry:
        return checked_number(name, value, entry["range"][0], entry["range"][1], entry["unit"])
    if "choices" not in entry:
        return str(value)
    for choice in entry["choices"]:
        if choice.lower() == " ".join(str(value).lower().split()):
            return choice
    choices = " or ".join(f'"{choice}"' for choice in entry["choices"])
    raise MixlifeError(f"{name} is {value!r}; it must be {choices}.")


def _checked_variable(name: str, value: object, entry: Mapping[str, Any]) -> Variable:
    """Moments that are not given keep their defaults, so a bare number moves only the mean."""
    if isinstance(value, Variable):
        value = {key: getattr(value, key) for key in _MOMENTS if getattr(value, key) is not None}
    given = dict(value) if isinstance(value, Mapping) else {"mean": value}
    moments: dict[str, Any] = {key: entry[key] for key in _MOMENTS if key in entry} | given
    if set(moments) not in ({"mean", "sd"}, set(_MOMENTS)):
        raise MixlifeError(
            f"Write {name} as {{ mean = …, sd = … }}; low and high may be added, as a pair."
        )
    low, high = entry["range"]
    for key, moment in moments.items():
        limits = (0, high - low) if key == "sd" else (low, high) if key == "mean" else (-1e6, 1e6)
        moments[key] = checked_number(f"The {key} of {name}", moment, *limits)
    variable = Variable(**moments)
    if not variable.sd:
        return Variable(mean=variable.mean)
    inside = moments.get("low", -math.inf) < variable.mean < moments.get("high", math.inf)
    if "low" in moments and not (inside and min(variable.shapes()) > 0):
        raise MixlifeError(
            f"{name} cannot be {variable}: no beta distribution has that mean and sd within "
            "those bounds. Give a smaller sd, or other values of low and high."
        )
    return variable
