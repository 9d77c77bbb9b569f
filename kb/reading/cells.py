"""What one cell says: "1,180", "13.2 ± 1.1", "<0.5", "3.1 (91 d)", "400 ppm", "n.r.", "–"."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats, Integers, Objects
from ..messages import MixlifeError
from ..text import plain
from .units import Unit, parse_unit

Cell = str | float | None


class Says(IntEnum):
    """What kind of thing a cell holds. `NOTHING` is a dash or "none": zero, for a dosage."""

    NUMBER = 0
    BLANK = 1
    NOTHING = 2
    UNKNOWN = 3
    TEXT = 4


class Value(NamedTuple):
    """A cell taken apart. `other` is its second reading, where "1,180" may have two."""

    says: Says
    number: float = math.nan
    other: float = math.nan
    sd: float = math.nan
    days: float = math.nan
    qualifier: str = "="
    unit: Unit | None = None
    mark: str = ""


_NOTHING = re.compile(r"-+|/|none|nil|no|without|not used")
UNKNOWN = re.compile(
    r"n[./ ]*[adrmt]\.?|#n/a|nan|null|\?+|\.{2,}|tb[acd]|unknown|pending|missing|awaited|k\.? ?a\.?"
    r"|not (?:yet )?(?:reported|tested|measured|determined|available|applicable|stated|given|known)"
    r"|to (?:follow|be \w+)|see \w+"
)
_DIGITS = r"(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)"
_POWER = (
    r"(?: ?e ?(?P<{0}e>[-+]?\d{{1,3}})"
    r"| ?[x*]? ?10 ?(?:\^|\*\*|(?=-))\(?(?P<{0}p>[-+]?\d\d?)\)?)?"
)
_VALUE = re.compile(
    r"(?P<qualifier>[<>]=?|[≤≥~≈]|ca?\.|approx\.?)? ?(?P<sign>[-+]?)"
    rf"(?P<digits>{_DIGITS}){_POWER.format('')}"
    r"(?: ?%? ?\(?(?:±|\+ ?/? ?-) ?"
    rf"(?P<sd>{_DIGITS}){_POWER.format('sd')}(?P<relative> ?%)?\)?)?"
    r" ?(?P<rest>.*)"
)
_OWN_PERCENT = re.compile(r"% ?\(?[±+]")
_AGE = re.compile(r"(?:\(|@|\bat |, )(?:at )?(\d+(?:\.\d+)?)[ -]?([a-z]+)\.?\)?")
_MARK = re.compile(
    r"(?:[*†‡§ᵃᵇᶜᵈᵉ]+|(?<=\d)(?<!\b10)(?<![⁻⁰¹²³⁴-⁹])[¹²³⁴-⁹]\)?| ?\[\w\]| \([a-c]\)|(?<=\d)[ab])$"
)
_GROUPED = {
    ",": re.compile(r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d*)?"),
    ".": re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"),
}
_EVIDENCE = re.compile(r"[<>-]? ?(\d[\d.,]*\d)(?:$|[ %±*eE])")
_QUALIFIERS = {"<": "<", "≤": "<", ">": ">", "≥": ">"}


def _readings(digits: str) -> dict[str, float]:
    """Return the number under each decimal mark with which it can be read."""
    digits = digits.replace(" ", "").replace("'", "")
    found = {}
    for mark, separator in ((".", ","), (",", ".")):
        if digits.count(mark) < 2 and (
            separator not in digits or _GROUPED[separator].fullmatch(digits)
        ):
            found[mark] = float(digits.replace(separator, "").replace(mark, "."))
    return found


def _scaled(number: float, exponent: str | int) -> float:
    """Multiply by a power of ten without a binary rounding error."""
    return float(Decimal(repr(number)).scaleb(int(exponent)))


def decimal_mark(cells: Iterable[Cell], default: str | None) -> str | None:
    """Return the decimal mark that the cells show, None if both, and `default` if neither."""
    marks: set[str] = set()
    for cell in cells:
        if isinstance(cell, str) and (found := _EVIDENCE.match(cell[:40])):
            readings = _readings(found[1])
            if len(readings) == 1:
                marks.update(readings)
    return default if not marks else marks.pop() if len(marks) == 1 else None


def decimal_of(columns: Iterable[Objects], default: str | None) -> str | None:
    """Return the decimal mark that a sample from these columns shows, as `decimal_mark` does."""
    sample = {cell for cells in columns for cell in cells[:: len(cells) // 500 + 1]}
    return decimal_mark(sample, default)


def parse_value(cell: Cell, decimal: str | None = ".") -> Value:
    """Take a cell apart. With `decimal` None, "1,180" keeps both of its readings."""
    if cell is None:
        return Value(Says.BLANK)
    if not isinstance(cell, str):
        return Value(Says.NUMBER, cell) if math.isfinite(cell) else Value(Says.TEXT)
    if len(cell) > 80:
        return Value(Says.TEXT)
    mark = _MARK.search(cell)
    text = (
        plain(cell[: mark.start()] if mark else cell).removeprefix("'") if "_" not in cell else "_"
    )
    if _NOTHING.fullmatch(text):
        return Value(Says.NOTHING)
    if not text or UNKNOWN.fullmatch(text):
        return Value(Says.UNKNOWN)
    found = _VALUE.fullmatch(re.sub(r"^([<>]? ?)10\^", r"\g<1>1x10^", text))
    if not found or not (readings := _readings(found["digits"])):
        return Value(Says.TEXT)
    if found["p"] and not re.search(r"[x* ]10", found[0]):  # "110-12" is a range
        return Value(Says.TEXT)

    exponent = found["e"] or found["p"] or found["sde"] or found["sdp"] or 0
    numbers = [readings[decimal]] if decimal in readings else sorted(set(readings.values()))
    numbers = [_scaled(-number if found["sign"] == "-" else number, exponent) for number in numbers]
    rest, days, sd = found["rest"], math.nan, math.nan
    if found["sd"] and (spreads := _readings(found["sd"])):
        sd = spreads.get(decimal or "", min(spreads.values()))
        sd = _scaled(sd, found["sde"] or found["sdp"] or exponent)
        if found["relative"] and text.count("%") == 1:
            sd *= numbers[0] / 100
    if (age := _AGE.search(rest)) and (span := parse_unit(age[2])) and span.kind == "time":
        days, rest = float(age[1]) * span.factor, rest.replace(age[0], "")
    # A bare number in brackets may be an sd, a CoV or a count: it stays in the reported text.
    rest = re.sub(r"\([\d.,]+ ?%?\)$", "", rest).strip()
    if not rest and _OWN_PERCENT.search(text):
        rest = "%"
    unit = parse_unit(rest.removeprefix("-")) if rest else None
    if (rest and not unit) or not math.isfinite(numbers[-1]):
        return Value(Says.TEXT)
    return Value(
        Says.NUMBER,
        numbers[0],
        numbers[1] if len(numbers) > 1 else math.nan,
        sd,
        days,
        _QUALIFIERS.get((found["qualifier"] or "=")[0], "="),
        unit,
        mark[0].strip() if mark else "",
    )


def parse_number(cell: Cell, decimal: str | None = ".") -> float | None:
    """Return the plain number in a cell, or None if it holds anything else.

    A number with two readings, such as "1,180", is an error when the `decimal` mark is None.
    """
    value = parse_value(cell, decimal)
    if value.says != Says.NUMBER or value.unit or value.qualifier != "=":
        return None
    if not math.isnan(value.other):
        raise MixlifeError(
            f"'{cell}' could be {value.number:g} or {value.other:g}. "
            "Write it without a thousands separator, or with another number of decimals."
        )
    return value.number


def text_of(cell: Cell) -> str | None:
    """Return a cell as text: a spreadsheet's 7.0 is "7"."""
    if cell is None or isinstance(cell, str):
        return cell and unicodedata.normalize("NFC", cell)
    return repr(cell).removesuffix(".0")


def to_cell(value: object) -> Cell:
    """Return a workbook's or a DataFrame's value as a cell."""
    if isinstance(value, float | int | np.floating | np.integer):
        return float(value) if value == value else None
    return None if value is None else str(value).strip() or None


@dataclass
class Values:
    """A column of `Value`, field by field. `unit` indexes `units`, whose first is None."""

    says: NDArray[np.int8]
    number: Floats
    other: Floats
    sd: Floats
    days: Floats
    qualifier: Objects
    unit: Integers
    mark: Objects
    units: list[Unit | None]
    marked: bool


def parse_values(cells: Objects, decimal: str | None) -> Values:
    """Take a column apart, each distinct cell once."""
    codes, distinct = pd.factorize(cells)
    size = len(distinct) + 1  # the last entry serves the blanks, whose code is -1
    says = np.zeros(size, dtype=np.int8)
    numbers = np.full((4, size), np.nan)
    qualifier, mark = np.full(size, "=", dtype=object), np.full(size, "", dtype=object)
    unit = np.zeros(size, dtype=np.intp)
    units: dict[Unit | None, int] = {None: 0}
    says[-1] = Says.BLANK
    numbers[0, :-1] = [_simple(cell, decimal) for cell in distinct]
    for at in np.flatnonzero(~np.isfinite(numbers[0, :-1])):
        value = parse_value(distinct[at], decimal)
        says[at], numbers[:, at] = value.says, value[1:5]
        qualifier[at], mark[at] = value.qualifier, value.mark
        unit[at] = units.setdefault(value.unit, len(units))
    number, other, sd, days = (field[codes] for field in numbers)
    fields = says[codes], number, other, sd, days, qualifier[codes], unit[codes], mark[codes]
    return Values(*fields, units=[*units], marked=bool(mark.any()))


def _simple(cell: str | float, decimal: str | None) -> float:
    """Read the usual cell quickly; NaN sends it to `parse_value`."""
    if not isinstance(cell, str):
        return cell
    if "_" in cell or (decimal != "." and "." in cell):
        return math.nan
    try:
        return float(cell.replace(",", ".") if decimal == "," else cell)
    except ValueError:
        return math.nan
