"""Units that a header leaves out. One is supplied only where no other is possible or usual."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..mix.composition import ADMIXTURES, BINDER_PARTS, CONSTITUENTS, OTHER
from ..vocabulary import ADDITIONS, PROPERTIES, QUANTITIES
from .headers import Header, accepts, parse_header
from .sheet import Field, Sheet, settle
from .units import Unit, known_unit, parse_unit

#: Results that are given just as often in another unit than their own.
_AS_COMMON = {"resistivity": "kΩ·cm", "surface_chloride": "% of binder", "sorptivity": "mm/√s"}


def supply_units(sheet: Sheet) -> None:
    """Give a unit to each column of the mix and the conditions that has none."""
    _constituents(sheet)
    _fractions(sheet)
    for field in sheet.fields:
        if field.name in QUANTITIES and field.name not in PROPERTIES and _lacks_unit(field):
            _condition(sheet, field)


def _lacks_unit(field: Field) -> bool:
    """Whether neither the header nor any cell has a unit."""
    return bool(not field.header.unit and len(field.values.units) == 1 and field.bare_numbers.any())


def _give(sheet: Sheet, fields: list[Field], unit: Unit, why: str) -> None:
    for field in fields:
        field.header = replace(field.header, unit=unit)
        sheet.supplied.setdefault(f"{unit.text}, {why}", []).append(field.label)


def _doubt(sheet: Sheet, field: Field, *units: str) -> None:
    sheet.doubts.append(
        f"{field.label} has no unit, and could be in {' or '.join(units)}. "
        f"Put it in the header, or give {settle(field, f'{field.name}, {units[0]}')}."
    )


def _top(field: Field) -> float:
    return float(field.bare_numbers.max(initial=0))


def _total(fields: list[Field]) -> float:
    """Return the sum of these columns on a typical row."""
    sums = sum(np.nan_to_num(np.fmax(f.values.number, f.values.other)) for f in fields)
    return float(np.median(sums))


def _mix_mass(fields: list[Field]) -> float:
    """Return the mass of a typical mix, without the totals that stand beside their parts."""
    names = {field.name for field in fields}
    totals = {"aggregate"} if "coarse_aggregate" in names else set()
    totals |= {"binder"} if "cement" in names else set()
    return _total([field for field in fields if field.name not in totals])


def _constituents(sheet: Sheet) -> None:
    every = sheet.named(*CONSTITUENTS)
    open_ = [field for field in every if _lacks_unit(field)]
    if not open_:
        return
    bulk = [f for f in open_ if f.name not in (*ADDITIONS, OTHER, *ADMIXTURES)]
    if len(bulk) > 1 and all(_top(field) < 10 for field in bulk):
        labels = ", ".join(field.label for field in bulk)
        sheet.doubts.append(
            f"The quantities ({labels}) look like ratios to cement, not masses. Give them in "
            f"kg/m³, or declare each, as in {settle(bulk[0], f'{bulk[0].name}, parts')}."
        )
        return

    # Shares: the parts of the binder add up to 100, or nothing says how much cement there is.
    parts = [field for field in open_ if field.name in BINDER_PARTS]
    weighed = [f for f in every if f.header.unit and f.header.unit.kind in ("mass", "batch")]
    has_cement = any(field.name == "cement" for field in parts + weighed)
    if parts and max(map(_top, parts)) <= 100:
        if any(field.name == "cement" for field in parts):
            percent = [f for f in sheet.named(*BINDER_PARTS) if f.header.unit and f not in weighed]
            shares = abs(_total(parts + percent) - 100) < 1.5 or abs(_total(parts) - 1) < 0.015
        else:
            shares = not has_cement and not sheet.named("binder", "water")
        if shares:
            _give(sheet, parts, known_unit("% of binder"), "as no mass of cement is given")
            open_ = [field for field in open_ if field not in parts]
        elif not has_cement or not any(field.name == "cement" for field in parts):
            for field in parts:
                _doubt(sheet, field, "% of binder", "kg/m3")
            open_ = [field for field in open_ if field not in parts]
    for field in [f for f in open_ if f.name == "recycled_aggregate" and _top(f) <= 100]:
        open_.remove(field)
        if any(f.name == "coarse_aggregate" for f in every) and _top(field) < 100:
            _doubt(sheet, field, "%", "kg/m3")
        else:
            _give(sheet, [field], known_unit("%"), "from its values")

    stated = {field.header.unit for field in weighed}
    title = parse_header(sheet.table.titles[:300], True).unit
    if title and title.kind in ("mass", "batch"):
        unit, why = title, "as the title says"
    elif len(stated) == 1 and (only := stated.pop()):
        unit, why = only, "like the other masses"
    elif 3300 < _mix_mass(open_) < 4500:
        unit, why = known_unit("lb/yd3"), "since in kg/m³ the mixes would be far too heavy"
    else:
        unit, why = known_unit("kg/m3"), "by convention"
    # An admixture's dose is small in any unit, so it follows only a table that is all in one.
    for field in [f for f in open_ if f.name in ADMIXTURES]:
        if why != "as the title says" and (weighed or not any(f.name == "water" for f in open_)):
            open_.remove(field)
            _doubt(sheet, field, "% of binder", "kg/m3", "L/m3")
    _give(sheet, open_, unit, why)


def _fractions(sheet: Sheet) -> None:
    """Catch shares that are fractions under a % header, as spreadsheets store percentages."""
    if sheet.exact:
        return
    for field in sheet.named("humidity_pct"):
        if 0 < _top(field) <= 1:
            _as_fractions(sheet, field)
    percent = [
        field
        for field in sheet.named(*CONSTITUENTS)
        if field.header.unit and field.header.unit.text.startswith("%") and _top(field) > 0
    ]
    parts = [field for field in percent if field.name in BINDER_PARTS]
    whole = _total(parts) if any(field.name == "cement" for field in parts) else 0
    for field in percent:
        if field.mapped and not field.header.canonical:
            continue
        top, in_binder = _top(field), field in parts
        if (in_binder and abs(whole - 1) < 0.015) or (
            field.name == "superplasticizer" and top <= 0.03
        ):
            _as_fractions(sheet, field)
        elif field.name not in (*ADMIXTURES, OTHER) and top <= 1 and abs(whole - 100) > 1.5:
            usual = QUANTITIES.get(f"{field.name}_pct")
            if in_binder and (
                max(map(_top, parts)) > 1 or not usual or 100 * top > usual.plausible[1]
            ):
                continue
            sheet.doubts.append(
                f"In {field.label}, {top:g} could be {top:g} % or {100 * top:g} %. Write "
                f"{100 * top:g} or {top:g}%, or give {settle(field, f'{field.name}, fraction')}."
            )


def _as_fractions(sheet: Sheet, field: Field) -> None:
    field.header, top = replace(field.header, unit=known_unit("fraction")), _top(field)
    sheet.notes.append(f"{field.label} holds fractions: {top:g} is read as {100 * top:g} %.")


def _condition(sheet: Sheet, field: Field) -> None:
    unit, numbers = parse_unit(QUANTITIES[field.name].unit), field.bare_numbers
    if unit is None:
        return
    if unit.kind == "time" and not (
        np.isin(numbers, (7, 14, 28, 56, 90, 91, 180, 365)).any() and (numbers % 1 == 0).all()
    ):
        _doubt(sheet, field, "days", "weeks", "years")
    elif field.name == "co2_pct" and not 1 < numbers.max() <= 100:
        _doubt(sheet, field, "%", "fraction", "ppm")
    elif unit.kind == "solution":
        _doubt(sheet, field, "mg/L", "g/L")
    elif unit.kind == "length" and numbers.max() < 12:
        _doubt(sheet, field, "inches", "mm", "cm")
    else:
        _give(sheet, [field], unit, "by convention")


def result_unit(sheet: Sheet, field: Field, header: Header, numbers: Floats) -> Unit | None:
    """Return the unit of results that state none, or None with a doubt."""
    name = header.names[0]
    unit, why = known_unit(PROPERTIES[name].unit), "by convention"
    numbers = numbers[numbers > 0]
    if not len(numbers):
        return unit
    title = parse_header(sheet.table.titles[:300], True)
    if (
        title.unit
        and accepts(name, title.unit)
        and (title.name == name or title.unit.kind != "percent")
    ):
        unit, why = title.unit, "as the title says"
    elif unit.kind == "diffusivity" and numbers.max() < 1e-9:
        unit, why = known_unit("m2/s"), "from its values"
    elif header.canonical:
        return unit
    elif name == "strength" and numbers.min() > 1000:
        unit, why = known_unit("psi"), "from its values"
    elif other := _AS_COMMON.get(name):
        sheet.doubts.append(
            f"{field.label} has no unit, and could be in {unit.text} or {other}. "
            f"Put it in the header, or give {settle(field, f'{name}, {unit.text}')}."
        )
        return None
    if field.name == name:
        _give(sheet, [field], unit, why)
    else:
        sheet.supplied.setdefault(f"{unit.text}, {why}", []).append(name)
    return unit
