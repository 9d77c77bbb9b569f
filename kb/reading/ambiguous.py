"""Headers with several meanings, such as "FA", "CS" and "Time"."""

import re

import numpy as np

from ..mix.composition import ADMIXTURES, OTHER
from ..mix.conditions import EXPOSED
from ..text import plain
from ..vocabulary import METHODS, PROPERTIES, QUANTITIES, Range
from .cells import Says
from .mappings import IGNORE
from .tables import Field, Sheet
from .words import method_name

#: The usual values of what is no quantity of the vocabulary, or has a wider range there.
_USUAL: dict[str, Range] = {"fine_aggregate": (300, 2000), "coarse_aggregate": (300, 1600)}
_USUAL |= {"other_aggregate": (0, 1600), OTHER: (0, 500), "admixture": (0, 35)}
_USUAL |= {"w_c": (0.18, 1.2), "mix": (0, np.inf)}


def fits(name: str, field: Field) -> bool:
    """Whether a column's numbers are usual for a quantity, or for a material's mass."""
    unit, values = field.header.unit, field.values
    share = unit and unit.kind == "percent" and name not in QUANTITIES
    quantity = QUANTITIES.get(name) or QUANTITIES.get(f"{name}_{'pct' if share else 'kg_m3'}")
    low, high = quantity.plausible if quantity else (0, 2 if name in ADMIXTURES else -1)
    low, high = (low, high) if share and quantity else _USUAL.get(name, (low, high))
    numbers = np.fmax(values.number, values.other)[values.says == Says.NUMBER]
    numbers = numbers * (unit.factor if unit else 1)
    return bool(len(numbers) and low <= np.median(numbers) and np.quantile(numbers, 0.9) <= high)


def choose(sheet: Sheet, field: Field) -> None:
    """Settle a header with several meanings where only one is possible, and ask otherwise."""
    names, unit = field.header.names, field.header.unit
    methods = (method_name(text) for other in sheet.named("method") for text in other.sample)
    if any(METHODS.get(method) in names for method in methods):
        return  # each row's method decides
    free = [name for name in names if name in PROPERTIES or not sheet.named(name)]
    if "cast_date" in names:
        possible, why = free[:1], "the usual layout"
    elif not (field.values.says == Says.NUMBER).any():
        field.read_as("")
        return
    elif "dnssm" in names:
        title = sheet.title
        possible = [name for name in names if name == METHODS.get(title.method or "", title.name)]
        why = "the title"
    else:
        possible, why = _possible(sheet, field, free), "its values and the other columns"
    if len(possible) == 1:
        field.read_as(possible[0])
        sheet.notes.append(f"{field.label} is read as {field.name}, inferred from {why}.")
    elif not possible and ("other" in names or "cast_date" in names):
        field.read_as("")
    else:
        text = f"{field.label} is ambiguous: {' or '.join(possible or names)}.{_lack(field)}"
        timed = {} if unit else {name: f"{name}, days" for name in ("age_days", "exposure_days")}
        choices = [timed.get(name, name) for name in possible or names]
        sheet.ask(field, text, *choices, IGNORE, ranked=False)


def _lack(field: Field) -> str:
    if not field.header.is_a("dnssm"):
        return ""
    numbers = field.bare_numbers[field.bare_numbers > 0]
    orders = np.ptp(np.log10(numbers)) if len(numbers) else 0
    span = f", and its values span {orders:.0f} orders of magnitude" if orders > 4 else ""
    return f" It has no {'' if field.header.unit else 'unit and no '}test method{span}."


def _possible(sheet: Sheet, field: Field, free: list[str]) -> list[str]:
    """Return the meanings that suit the table's results and the column's numbers."""
    if sheet.named(*EXPOSED):
        # Beside an exposure's result, "Time" and "CC" are that exposure's. "T" may be either.
        of_it = [x for x in free if x in ("exposure_days", "co2_pct") and fits(x, field)]
        free = of_it if of_it and "temperature_c" not in free else free
    else:
        around = [sheet.table.titles, *(other.column.text for other in sheet.fields)]
        around += [text for other in sheet.named("method") for text in other.sample]
        of_exposure = ["exposure_days", "co2_pct", "surface_chloride"]
        if not re.search("carbonat|co2|natural|12390-12", plain(" ".join(around))):
            of_exposure.append("carbonation_depth")
        free = [name for name in free if name not in of_exposure]
    unit = field.header.unit
    if field.header.names == ("water", "other"):  # moisture adds to the water, if it is a mass
        return ["water", IGNORE] if field.is_mass else []
    ratios = "fine_aggregate" in field.header.names and 0 < field.largest < 5
    if ratios or (unit and unit.kind == "batch") or (not unit and "temperature_c" in free[1:]):
        return [name for name in free if name != "other"]  # their size says nothing
    if (
        "other" in free
        and free[0] in (*ADMIXTURES, "resistivity")
        and (not unit or unit.text == "%")
    ):
        return [*free[:-1], IGNORE]
    if free == ["strength", "resistivity"]:  # a "résistance" with no unit of resistivity
        free.remove("resistivity")
    return [name for name in free if fits(name, field)]
