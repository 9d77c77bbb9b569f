"""Units that headers leave out. One is supplied where it fits the cells and their neighbours."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..mix.composition import ADMIXTURES, BINDER_PARTS, CONSTITUENTS, OTHER
from ..vocabulary import PROPERTIES, QUANTITIES
from .headers import Header, accepts
from .mappings import IGNORE
from .tables import Field, Sheet
from .units import Unit, known_unit, parse_unit

#: The other units in which results come.
_ALSO_IN = {
    "strength": ("psi", "kgf/cm2"),
    **dict.fromkeys(("dnssm", "bulk_diffusion"), ("m2/s", "cm2/s")),
}
#: Results that are given just as often in another unit than their own.
_AS_COMMON = {"resistivity": "kΩ·cm", "surface_chloride": "ppm", "sorptivity": "mm/√s"}


def supply_units(sheet: Sheet) -> None:
    """Give a unit to each column of the mix and the conditions that has none."""
    _constituent_units(sheet)
    _find_fractions(sheet)
    for field in sheet.fields:
        if field.name in QUANTITIES and field.name not in PROPERTIES and _lacks_unit(field):
            _condition_unit(sheet, field)


def _lacks_unit(field: Field) -> bool:
    """Whether neither the header nor any cell has a unit."""
    return bool(not field.header.unit and len(field.values.units) == 1 and field.bare_numbers.any())


def _give(sheet: Sheet, fields: list[Field], unit: Unit, why: str) -> None:
    for field in fields:
        field.header = replace(field.header, unit=unit)
        sheet.supplied.setdefault(f"{unit.text}, {why}", []).append(field.label)


def _ask(sheet: Sheet, field: Field, *units: str, name: str = "") -> None:
    """Ask for the unit. Meanwhile the first is taken, so that the rest can be checked."""
    text = f"{field.label} has no unit, and could be in {' or '.join(units)}."
    if field.split:  # the answer is about the whole column
        name = OTHER if field.name in BINDER_PARTS else "admixture"
    sheet.ask(field, text, *(f"{name or field.name}, {unit}" for unit in units))
    field.header = replace(field.header, unit=parse_unit(units[0]))


def _typical_sum(fields: list[Field]) -> float:
    """Return the sum of these columns on a typical row."""
    sums = sum(np.nan_to_num(np.fmax(f.values.number, f.values.other)) for f in fields)
    return float(np.median(sums))


def _constituent_units(sheet: Sheet) -> None:
    every = sheet.named(*CONSTITUENTS, "other_aggregate")
    unitless = [field for field in every if _lacks_unit(field)]
    weighed = [f for f in every if f.header.unit and f.header.unit.kind in ("mass", "batch")]
    bulk = [field for field in unitless if field.name not in (*BINDER_PARTS[1:], *ADMIXTURES)]
    to_one = any(f.name == "cement" and (f.bare_numbers == 1).all() for f in bulk)
    if (len(bulk) > 1 or (to_one and len(unitless) > 1)) and all(f.largest < 10 for f in bulk):
        for field in unitless:
            text = f"{field.label} and the amounts beside it look like ratios to cement."
            sheet.ask(field, text, f"{field.name}, parts", f"{field.name}, t/m3")
        return
    unit, why = _mass_unit(sheet, unitless, weighed)

    # Shares: the parts of the binder add up to 100, or nothing says how much cement there is.
    parts = [field for field in unitless if field.name in BINDER_PARTS]
    small = all(field.largest <= 100 for field in parts)
    if any(field.name == "cement" for field in parts):
        percent = [f for f in sheet.named(*BINDER_PARTS) if f.header.unit and f not in weighed]
        whole = min(abs(_typical_sum(parts + percent) / 100 - 1), abs(_typical_sum(parts) - 1))
        shares, unsure = small and whole < 0.015, _may_replace_cement(sheet, parts)
    else:
        alone = all(f.name != "cement" for f in weighed) and not sheet.named("binder", "water")
        shares, unsure = small and alone, small and not alone
    # A dose is small in any unit. Only one that no % of this binder would be is a mass.
    most_pct = max([3, *(0.007 * field.largest for field in sheet.named("cement", "binder"))])
    for field in unitless:
        doses = field.bare_numbers[field.bare_numbers != 0]
        large = field.name == ADMIXTURES[0] and doses.max() > most_pct and np.median(doses) > 1.5
        if field in parts and shares:
            _give(sheet, [field], known_unit("% of binder"), "as no mass of cement is given")
        elif field in parts and unsure and field.name != "cement":
            _ask(sheet, field, "% of binder", unit.text)
        elif field.name == "recycled_aggregate" and field.largest == 100:
            _give(sheet, [field], known_unit("%"), "from its values")
        elif field.name == "recycled_aggregate" and field.largest < 100:
            _ask(sheet, field, "%", unit.text)
        elif field.name in ADMIXTURES and not large and why != "as the title says":
            likelier = unit.text if doses.max() > most_pct else "% of binder"
            _ask(sheet, field, *dict.fromkeys((likelier, "% of binder", unit.text, "L/m³")))
        else:
            _give(sheet, [field], unit, why)


def _may_replace_cement(sheet: Sheet, parts: list[Field]) -> bool:
    """Whether small additions look like shares: the cement stays the same, or alone gives w/b."""
    additions = [field for field in parts if field.name != "cement"]
    if not additions or max(field.largest for field in additions) > 70:
        return False
    added = np.nansum([field.values.number for field in additions], axis=0)
    cement, water, w_b = (
        next((field.values.number for field in sheet.named(name)), sheet.no_numbers())
        for name in ("cement", "water", "w_b")
    )
    with_them, without = (np.abs(water / (cement + x) - w_b)[added > 0].sum() for x in (added, 0))
    steady = len(set(added)) > 2 and len(set(cement)) == 1
    return bool(without < with_them / 2 or (steady and not with_them < without))


def _mass_unit(sheet: Sheet, unitless: list[Field], weighed: list[Field]) -> tuple[Unit, str]:
    """Return the unit of the masses that state none, and what shows it."""
    title = sheet.title.unit
    if title and title.kind in ("mass", "batch"):
        return title, "as the title says"
    if len(stated := {field.header.unit for field in weighed}) == 1 and (only := stated.pop()):
        return only, "like the other masses"
    totals = {"aggregate": "coarse_aggregate", "binder": "cement"}  # beside a part of each
    parts = [f for f in unitless if not (f.name in totals and sheet.named(totals[f.name]))]
    if 3300 < _typical_sum(parts) < 4500:
        return known_unit("lb/yd3"), "since in kg/m³ the mixes would be far too heavy"
    return known_unit("kg/m3"), "by convention"


def _find_fractions(sheet: Sheet) -> None:
    """Catch shares that are fractions under a % header, as spreadsheets store percentages."""
    percent = [
        field
        for field in ([] if sheet.exact else sheet.named(*CONSTITUENTS))
        if field.header.unit and field.header.unit.text.startswith("%") and field.largest > 0
    ]
    parts = [field for field in percent if field.name in BINDER_PARTS]
    whole = _typical_sum(parts) if any(field.name == "cement" for field in parts) else 0
    for field in sheet.named("humidity_pct"):
        if 0 < field.largest <= 1 and not sheet.exact:
            _as_fractions(sheet, field)
    for field in percent:
        if field.mapped and not field.header.canonical:
            continue
        top, in_binder = field.largest, field in parts
        tiny_dose = field.name == "superplasticizer" and top <= 0.03
        if tiny_dose or (in_binder and abs(whole - 1) < 0.015):
            _as_fractions(sheet, field)
        elif field.name not in (*ADMIXTURES, OTHER) and top <= 1 and abs(whole - 100) > 1.5:
            usual = QUANTITIES.get(f"{field.name}_pct")
            beside_shares = max((part.largest for part in parts), default=0) > 1
            if not (in_binder and (beside_shares or not usual or 100 * top > usual.plausible[1])):
                text = f"In {field.label}, {top:g} could be {top:g} % or {100 * top:g} %."
                sheet.ask(field, text, f"{field.name}, fraction", f"{field.name}, %")


def _as_fractions(sheet: Sheet, field: Field) -> None:
    field.header, top = replace(field.header, unit=known_unit("fraction")), field.largest
    sheet.notes.append(f"{field.label} holds fractions: {top:g} is read as {100 * top:g} %.")


def _condition_unit(sheet: Sheet, field: Field) -> None:
    unit, numbers = parse_unit(QUANTITIES[field.name].unit), field.bare_numbers
    if unit is None:
        return
    if unit.kind == "time" and (numbers % 1).any():
        _ask(sheet, field, "years", "days")
    elif unit.kind == "time" and not np.isin(numbers, (7, 14, 28, 56, 90, 91, 180, 365)).any():
        _ask(sheet, field, "days", "weeks", "years")
    elif field.name == "co2_pct" and field.largest <= 1:
        _ask(sheet, field, "%", "fraction")
    elif field.name == "co2_pct" and field.largest > 100:
        _ask(sheet, field, "ppm")
    elif unit.kind == "solution":
        _ask(sheet, field, *(("mg/L", "g/L") if field.largest > 300 else ("g/L", "mg/L")))
    elif unit.kind == "length" and field.largest < (30 if field.name == "slump_mm" else 100):
        _ask(sheet, field, "cm", "inches", "mm")
    else:
        _give(sheet, [field], unit, "by convention")


def result_unit(sheet: Sheet, field: Field, header: Header, numbers: Floats) -> Unit:
    """Return the unit of some results, and ask if the usual or the stated one does not fit them."""
    quantity, numbers = PROPERTIES[header.name], numbers[numbers > 0]
    own, (low, high) = known_unit(quantity.unit), quantity.plausible

    def share_fitting(unit: Unit) -> float:
        values = numbers * unit.factor
        top = quantity.possible[1] if np.median(values) <= high else high
        return float(np.mean((low <= values) & (values <= top)))

    if not len(numbers) or (header.unit and (field.mapped or len(numbers) < 3)):
        return header.unit or own
    others = [*map(known_unit, _ALSO_IN.get(header.name, ()))]
    fitting = [unit for unit in (own, *others) if share_fitting(unit) >= 0.9]
    title = sheet.title
    siblings = {f.header.unit for f in sheet.fields if f.name == header.name} - {None}
    in_psi = np.median(numbers) > 1000 and not header.canonical
    out_of_reach = in_psi or own.kind == "diffusivity"
    if header.unit:
        unit, why = header.unit, ""
    elif title.unit and accepts(header.name, title.unit) and title.unit.kind != "percent":
        unit, why = title.unit, "as the title says"
    elif len(siblings) == 1 and (sibling := siblings.pop()) and not header.canonical:
        unit, why = sibling, "like the columns beside it"
    elif len(fitting) == 1 and fitting != [own] and out_of_reach:
        unit, why = fitting[0], "from its values"
    elif header.canonical:
        return own
    elif common := _AS_COMMON.get(header.name):
        small = header.name == "resistivity" and np.median(numbers) < 60
        units = (common, own.text) if small else (own.text, common)
        _ask(sheet, field, *units, name=header.name)
        return own
    else:
        unit, why = own, "by convention"
    if share_fitting(unit) < (0.5 if header.unit else 0.8) and (fitting or not header.unit):
        texts = [other.text for other in (*fitting, unit, *others)]
        text = f"The values of {field.label} do not suit {unit.text}."
        if field.name == header.name and not field.mapped:
            choices = [f"{header.name}, {text}" for text in texts]
            sheet.ask(field, text, *choices, IGNORE, ranked=bool(fitting))
    if why:
        label = field.label if field.name == header.name else header.name
        sheet.supplied.setdefault(f"{unit.text}, {why}", []).append(label)
    return unit
