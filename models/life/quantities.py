"""The figures of a requirement as people type them: "2 in", "5000 psi", "C40/50", "21 kΩ·cm"."""

import re
from typing import NamedTuple

import numpy as np

from ...kb.checks import checked_number
from ...kb.messages import MixlifeError
from ...kb.paths import constants
from ...kb.reading.units import Unit, parse_unit, unit_for

#: A comma parts thousands only before three digits. Otherwise it is a decimal comma.
_TYPED = re.compile(
    r"(?:(?P<whole>\d+)[ -])?(?P<over>\d+)/(?P<under>[1-9]\d?)|(?P<grouped>[1-9]\d{0,2}(?:,\d{3})+)"
    r"(?!\d)|(?P<plain>[-+]?(?:\d+(?:[.,]\d+)?|\.\d+))"
)
#: How to write a US unit in place of each of these.
_US_EXAMPLES = {"mm": "2 in", "°C": "50 °F", "MPa": "5000 psi", "kg/m³": "564 lb/yd3"}


class StrengthClass(NamedTuple):
    """Characteristic strengths on cylinders and on cubes, MPa.

    A strength that is `specified` on cylinders alone keeps its text, as "5000 psi".
    """

    cylinder: float
    cube: float
    specified: str = ""

    def __str__(self) -> str:
        return self.specified or f"C{self.cylinder}/{self.cube}"


class Resistivity(NamedTuple):
    """A least resistivity. `kind` is "surface" or "bulk", if the limit says which."""

    ohm_m: float
    kind: str | None = None

    def __str__(self) -> str:
        return f"{self.ohm_m / 10:g} kΩ·cm {self.kind or ''}".strip()


def quantity(
    label: str, given: object, low: float, high: float, unit: str = "", *, scatter: bool = False
) -> float:
    """Return a number in `unit`, or a text with its own unit converted to it.

    A `scatter` is a difference, so 9 °F is 5 °C.
    """
    example = _US_EXAMPLES.get(unit)
    if isinstance(given, str) and parse_unit(unit):
        number, typed = _number_and_unit(given)
        own = unit_for(typed, unit) if typed and typed.kind != "percent" else None
        if own is None:
            other = f', or a text with its unit, as "{example}"' if example else ""
            raise MixlifeError(f"{label} must be a plain number in {unit}{other}, not {given!r}.")
        value = round(number * own.factor + (0 if scatter else own.offset), 6)
        if not low <= value <= high:
            raise MixlifeError(
                f"{label} is {given}, or {value:.4g} {unit}; it must lie from {low:g} to {high:g} "
                f"{unit}."
            )
        return value
    try:
        return checked_number(label, given, low, high, unit)
    except MixlifeError as error:
        advice = f' Write any other unit out, as "{example}".' if example and not scatter else ""
        raise MixlifeError(f"{error}{advice}") from None


def required_strength(given: object) -> StrengthClass | float:
    """Read a class such as C40/50, a specified strength in psi or after f'c, or a mean in MPa."""
    if isinstance(given, StrengthClass):
        return given
    if not isinstance(given, str):
        return quantity("The strength", given, 5, 200, "MPa")
    grades = re.fullmatch(r"C?(\d{1,3})/(\d{1,3})", given.upper().replace(" ", ""))
    if grades and 0 < int(grades[1]) < int(grades[2]):
        return StrengthClass(int(grades[1]), int(grades[2]))
    text, named = re.subn(r"(?i)^\s*f ?['′’]? ?c['′’]?[\s=:]*", "", given)
    if not named and re.fullmatch(r"\d+(\.\d+)?", text.strip()):
        return required_strength(float(text))
    number, unit = _number_and_unit(text)
    if grades or not unit or unit.kind != "stress":
        raise MixlifeError(
            f"Cannot read the strength '{given}'. Give a class with both its grades, as C40/50, "
            'a specified strength, as "5000 psi" or "f\'c 35 MPa", or a mean in MPa, as 48.'
        )
    mpa = quantity("The strength", text, 5, 200, "MPa")
    if not named and unit.text not in ("psi", "ksi"):
        return mpa
    cylinders, cubes = np.array(constants("indicators")["strength"]["classes"], dtype=float).T
    cube = mpa * float(np.interp(mpa, cylinders, cubes / cylinders))
    prefix = "" if unit.text in ("psi", "ksi") else "f′c "
    return StrengthClass(mpa, cube, f"{prefix}{number:g} {unit.text}")


def required_resistivity(given: object) -> Resistivity:
    """Read "21 kΩ·cm", "210 ohm m" or "10.4 kΩ·cm bulk". A bare number could be in either unit."""
    text = str(given).lower()
    kinds = set(re.findall("surface|bulk", text))
    text = re.sub(r"\(?(surface|bulk)\)?", "", text).strip(" ,")
    unit = _number_and_unit(text)[1]
    if len(kinds) > 1 or not unit or unit.kind != "resistivity":
        raise MixlifeError(
            f"Cannot read the least resistivity '{given}'. Give its unit, as \"21 kohm-cm\" or "
            '"210 ohm-m", which are the same. Add "surface" or "bulk" to name the test.'
        )
    ohm_m = quantity("The least resistivity", text, 20, 10_000, "Ω·m")
    return Resistivity(ohm_m, kinds.pop() if kinds else None)


def typed_number(text: str) -> float | None:
    """Read "0.5", "0,5", "1,500" or "2 1/2". Any other text gives None."""
    text = text.strip().replace("−", "-")
    return _number_and_unit(text)[0] if _TYPED.fullmatch(text) else None


def _number_and_unit(text: str) -> tuple[float, Unit | None]:
    text = text.strip().replace("−", "-").replace("½", " 1/2").replace("  ", " ")
    found = _TYPED.match(text)
    if not found:
        return np.nan, None
    if found["over"]:
        number = int(found["whole"] or 0) + int(found["over"]) / int(found["under"])
    else:
        number = float((found["grouped"] or "").replace(",", "") or found[0].replace(",", "."))
    rest = text[found.end() :].strip()
    return number, parse_unit("in" if rest in ('"', "″", "”") else rest)
