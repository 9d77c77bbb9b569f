"""Units as people write them, and their factors to the units of the vocabulary.

A table, where a units library would do the arithmetic: the work lies in the spellings ("pcy",
"×10⁻¹² m²/s", "% bwoc"), and the commands that read a file must start fast.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from ..paths import constants
from ..text import plain


class Unit(NamedTuple):
    """A unit of some `kind`; ``value * factor + offset`` is in the vocabulary's unit."""

    kind: str
    factor: float
    text: str
    offset: float = 0.0


YEAR_DAYS = 365.0
_WORDS = {name: "|".join(words) for name, words in constants("words")["units"].items()}
POUND, YARD3, OUNCE_L, PSI = 0.45359237, 0.9144**3, 0.0295735295625, 0.006894757293168
_PER = r" ?(?:/|per|\.)? ?"
_M3 = rf"(?:{_PER}| in a )(?:m ?\^?-?3|cu\.? ?m|cbm|mc|cubic met(?:er|re))"
_YD3 = rf"{_PER}(?:yd\.? ?\^?3|cu\.? ?yd|cy|cubic yard)"
#: The volumes that a price is for, each with its spelling and its size in m³.
PER_VOLUME = {"m³": (_M3, 1.0), "yd³": (rf"{_YD3}|{_PER}(?:yard|yd)", YARD3)}
_PERCENT = r"(?:(?:wt|mass|m)[. -]*)?(?:%|pct|per ?cent(?:age)?)"
_OF = rf"[ .-]*(?:(?:{_WORDS['of']})\b[ .]*){{0,4}}"
_OF_BINDER = r"(?: ?(?:(?:by|of|on|wt\.?|weight|mass|total) )*(?:binder|cement|cm))?"
_LITRE = r"(?:l|ltr?|lit(?:er|re)s?|dm3)"

# fmt: off
#: Spelling and unit. The first match counts, so the longer spellings come first.
_SPELLINGS = [
    (rf"kgs?{_M3}", Unit("mass", 1, "kg/m³")),
    (rf"lbs?\.?{_YD3}|pcy", Unit("mass", POUND / YARD3, "lb/yd³")),
    (rf"lbs?\.?{_PER}(?:ft ?\^?3|cu\.? ?ft)|pcf", Unit("mass", 27 * POUND / YARD3, "lb/ft³")),
    (rf"t{_M3}|g{_PER}(?:cm ?\^?3|cc)|kg{_PER}{_LITRE}", Unit("mass", 1000, "t/m³")),
    (rf"g{_M3}", Unit("mass", 1e-3, "g/m³")),
    (rf"ml{_M3}", Unit("volume", 1e-3, "mL/m³")),
    (rf"{_LITRE}{_M3}", Unit("volume", 1, "L/m³")),
    (rf"(?:fl\.? ?)?oz\.?{_YD3}", Unit("volume", OUNCE_L / YARD3, "fl oz/yd³")),
    (rf"gal(?:lons?)?\.?{_YD3}", Unit("volume", 128 * OUNCE_L / YARD3, "gal/yd³")),
    (rf"(?:fl\.? ?)?oz\.?{_PER}(?:cwt|100 ?lbs?){_OF_BINDER}",
     Unit("dose", OUNCE_L / (100 * POUND), "fl oz/cwt")),
    (rf"ml{_PER}100 ?kg{_OF_BINDER}", Unit("dose", 1e-5, "mL/100 kg")),
    (rf"{_LITRE}{_PER}100 ?kg{_OF_BINDER}", Unit("dose", 1e-2, "L/100 kg")),
    (rf"ml{_PER}kg", Unit("dose", 1e-3, "mL/kg")),
    (rf"{_PERCENT}{_OF}(?:{_WORDS['binder']})", Unit("percent", 1, "% of binder")),
    (rf"{_PERCENT}{_OF}(?:{_WORDS['cement']})", Unit("percent", 1, "% of cement")),
    (rf"vol[. -]*%|{_PERCENT}{_OF}(?:volume|vol)", Unit("percent", 1, "% by volume")),
    (rf"{_PERCENT}{_OF}(?:concrete|sample)", Unit("percent", 1, "% of concrete")),
    (rf"{_PERCENT}(?:{_OF}(?:coarse aggregate|mass|weight|wt))?",
     Unit("percent", 1, "%")),
    (r"fraction of cement", Unit("percent", 100, "fraction of cement")),
    (r"fraction", Unit("percent", 100, "fraction")),
    (r"ppm", Unit("ppm", 1, "ppm")),
    (rf"mg{_PER}{_LITRE}", Unit("solution", 1, "mg/L")),
    (rf"g{_PER}{_LITRE}", Unit("solution", 1000, "g/L")),
    (rf"mpa|n{_PER}mm ?\^?-?2", Unit("stress", 1, "MPa")),
    (r"psi", Unit("stress", PSI, "psi")),
    (r"ksi", Unit("stress", 6.894757293168, "ksi")),
    (r"kpa", Unit("stress", 1e-3, "kPa")),
    (rf"kgf?{_PER}cm ?\^?2|ksc", Unit("stress", 0.0980665, "kgf/cm²")),
    (r"k ?ohms?[ .*-]*cm", Unit("resistivity", 10, "kΩ·cm")),
    (r"k ?ohms?[ .*-]*m", Unit("resistivity", 1000, "kΩ·m")),
    (r"ohms?[ .*-]*cm", Unit("resistivity", 0.01, "Ω·cm")),
    (r"ohms?[ .*-]*m", Unit("resistivity", 1, "Ω·m")),
    (r"kc|x? ?10\^3 ?(?:c|coulombs?)", Unit("charge", 1000, "kC")),
    (r"coulombs?|coul", Unit("charge", 1, "C")),
    (r"(?:°|deg(?:rees?)?\.?) ?c|celsius|oc", Unit("temperature", 1, "°C")),
    (r"(?:°|deg(?:rees?)?\.?) ?f|fahrenheit", Unit("temperature", 5 / 9, "°F", -160 / 9)),
    (r"(?:√|sqrt) ?(?:d|days?)|(?:d|days?)\^?(?:0\.5|1/2)", Unit("root time", 1, "√d")),
    (r"(?:√|sqrt) ?(?:y|yr|years?)", Unit("root time", YEAR_DAYS**0.5, "√yr")),
    (_WORDS["days"], Unit("time", 1, "d")),
    (_WORDS["weeks"], Unit("time", 7, "weeks")),
    (_WORDS["months"], Unit("time", YEAR_DAYS / 12, "months")),
    (_WORDS["years"], Unit("time", YEAR_DAYS, "yr")),
    (_WORDS["hours"], Unit("time", 1 / 24, "h")),
    (r"mins|minutes?", Unit("time", 1 / 1440, "min")),
    (r"seconds", Unit("time", 1 / 86_400, "s")),
    (r"volts?", Unit("voltage", 1, "V")),
    (r"ma|milliamp\w*", Unit("current", 1, "mA")),
    (r"amps?|amperes?", Unit("current", 1000, "A")),
    (r"kelvin", Unit("temperature", 1, "K", -273.15)),
    (r"met(?:re|er)s?", Unit("length", 1000, "m")),
    (r"mm", Unit("length", 1, "mm")),
    (r"(?<!\bf )cm", Unit("length", 10, "cm")),
    (r"inch(?:es)?|pulg(?:adas)?", Unit("length", 25.4, "in")),
    (r"kgs?", Unit("batch", 1, "kg")),
    (r"lbs?", Unit("batch", POUND, "lb")),
    (r"grams?", Unit("batch", 1e-3, "g")),
    (r"lit(?:er|re|ro)?s?|dm3", Unit("volume", 1, "L/m³")),
    (r"parts?(?: by (?:mass|weight))?", Unit("batch", 1, "parts")),
]
#: These are units only where they stand apart: "Age (d)", but not "Class C fly ash".
_LETTERS = {
    "d": "days", "j": "days", "w": "weeks", "y": "years", "a": "years", "h": "hours", "g": "grams",
    "l": "litres", "in": "inch", "f": "°f", "c": "coulombs", "v": "volts", "k": "kelvin",
    "m": "metres", "min": "minutes", "s": "seconds", "sec": "seconds",
}
# fmt: on
_ANY = re.compile(
    "(?<![a-z])(?:" + "|".join(f"({pattern})" for pattern, _ in _SPELLINGS) + ")(?![a-z0-9]|/[a-z])"
)
_LETTER = re.compile(
    rf"(?:^|[(,;] ?| / ?|(?<=[^ -~])/|/(?=d)|(?<!class)(?<!type)(?<!/) )"
    rf"({'|'.join(_LETTERS)})\.? ?(?=[),;]|$)"
)
_AREA_RATE = re.compile(
    r"(?<![a-z])(m|cm|mm|um|in|ft)\.? ?\^?2 ?(?:/|per|\.)? ?(s|sec|d|day|y|yr|year|a)(?: ?\^?-1)?\b"
)
#: A depth of water, or its mass on an area, over the root of a time.
_UPTAKE_RATE = re.compile(
    r"(?<![a-z])(?:(mm|cm|um|m)|(kg|g)[ /.(]+(mm|cm|m) ?\^?-?2)(?: per |[ /.(]*)"
    r"(√|sqrt)?[ (]*(s|min|h)(?:ec|r|our)?(?(4)|[ ^(]*-?(?:0?[., ]5|1/2))(?![a-z\d])\)*"
)
_POWER = re.compile(
    r"[x*]? ?(?:(?<![\d.])10 ?(?:(?:\^|\*\*|e) ?\(?[-+]?|-)"
    r"|(?<![a-z\d])(?:1e[-+ ]?|e[-+]?)|(?<=x)10)(\d\d?)\b"
)
_METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "in": 0.0254, "ft": 0.3048}
_SECONDS = {"s": 1, "d": 86_400, "y": 86_400 * YEAR_DAYS, "a": 86_400 * YEAR_DAYS}


def find_unit(text: str) -> tuple[Unit | None, str]:
    """Return the unit within `plain` text, and the text without it."""
    if found := _AREA_RATE.search(text):
        exponent, scale, rest = _power_of_ten(_without(found, text))
        factor = _METRES[found[1]] ** 2 / _SECONDS[found[2][0]] * 10.0 ** (12 - exponent)
        time = found[2][0] if found[2][0] in "sd" else "yr"
        return Unit("diffusivity", factor, f"{scale}{found[1]}²/{time}"), rest
    if found := _UPTAKE_RATE.search(text):
        exponent, scale, rest = _power_of_ten(_without(found, text))
        depth, mass, side, _, time = found.groups()
        # A kilogram of water on a square metre is a millimetre deep.
        mm = 1000 * _METRES[depth] if depth else {"kg": 1, "g": 1e-3}[mass] / _METRES[side] ** 2
        factor = mm * {"s": 60, "min": 1, "h": 1 / 60}[time] ** 0.5 / 10**exponent
        return Unit("sorptivity", factor, f"{scale}{depth or f'{mass}/{side}²'}/√{time}"), rest
    if matches := list(_ANY.finditer(text)):
        found = min(matches, key=lambda match: match.lastindex or 0)
        return _SPELLINGS[(found.lastindex or 1) - 1][1], _without(found, text)
    if found := _LETTER.search(text):
        return find_unit(_LETTERS[found[1]])[0], f"{text[: found.start(1)]} {text[found.end() :]}"
    return None, text


def _power_of_ten(text: str) -> tuple[int, str, str]:
    """Return n for a scale of 10⁻ⁿ, the scale as text, and the text without it.

    "D × 10¹² (m²/s)" and "D (10⁻¹² m²/s)" say the same thing.
    """
    power = _POWER.search(text)
    if not power:
        return 0, "", text
    raised = str(int(power[1])).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return int(power[1]), f"10⁻{raised} ", _without(power, text)


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit | None:
    """Return the unit that the whole text names, or None."""
    unit, rest = find_unit(plain(text[:80]))
    return None if rest.strip(" ().,") else unit


def _without(found: re.Match[str], text: str) -> str:
    return f"{text[: found.start()]} {text[found.end() :]}"


def known_unit(text: str) -> Unit:
    """Return a unit that the code itself names."""
    unit = parse_unit(text)
    assert unit, text
    return unit


def unit_for(unit: Unit, wanted: str) -> Unit | None:
    """Return `unit` as it applies to a quantity that is kept in `wanted`, or None if it cannot."""
    target = parse_unit(wanted)
    if target is None:  # a ratio or a count; w/b is sometimes given in %
        return unit._replace(factor=0.01) if unit.text == "%" and not wanted else None
    if (unit.text, target.kind) == ("C", "temperature"):
        return target
    if (unit.text, wanted) == ("L/m³", "% by volume"):
        return unit._replace(factor=unit.factor / 10)
    if unit.kind == "ppm" and target.kind in ("percent", "solution"):
        return unit._replace(factor=1e-4 if target.kind == "percent" else 1)
    if target.text == "% of concrete" and unit.text in ("% of binder", "% of cement"):
        return None
    return unit if unit.kind.removeprefix("root ") == target.kind else None
