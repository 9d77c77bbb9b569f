"""A column's cells as numbers in the vocabulary's unit, or as text, with bad cells refused.

A unit that a header leaves out is supplied only where no other is possible or usual.
"""

import re
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Integers, Mask, Objects, each_distinct, first_of, is_filled, tidy
from ..messages import argument
from ..mix.composition import ADMIXTURES, BINDER_PARTS, CONSTITUENTS, OTHER
from ..text import plain
from ..treatments import category_of, question_about, stored_treatment
from ..vocabulary import ADDITIONS, AGGREGATES, PROPERTIES, QUANTITIES, Quantity
from .cells import UNKNOWN, Says, text_of
from .headers import Header, accepts, parse_header
from .tables import Field, Sheet, settle
from .units import Unit, known_unit, parse_unit, unit_for
from .words import CHOICES, INCIDENTAL, YES_NO, shelter_of

_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
#: Several columns of these make one text, such as a source of an author and a year.
_JOINED = {"note": "; ", "source": " ", "supplier": ", ", "mix": " "}
#: Text that is kept as typed, even if it reads "NA" or "-".
_VERBATIM = ("mix", "study", "trial", "note", "place", "flags", "key", "excluded", "reported_value")
#: Results that are given just as often in another unit than their own.
_AS_COMMON = {"resistivity": "kΩ·cm", "surface_chloride": "% of binder", "sorptivity": "mm/√s"}


def read_text_column(sheet: Sheet, *fields: Field) -> Objects:
    """Return the text of these fields: joined for notes and names, else the first filled."""
    result = None
    for field in fields:
        verbatim = field.name in _VERBATIM or sheet.exact
        new = each_distinct(field.column.cells, text_of if verbatim else _stated_text)
        if result is None:
            result = new
        elif field.name in _JOINED and not field.constant:
            result = join_text(result, new, _JOINED[field.name])
        else:
            result = first_of(result, new)
    return sheet.no_text() if result is None else result


def _stated_text(cell: str | float) -> str | None:
    words = plain(str(cell))
    return None if UNKNOWN.fullmatch(words) or words in ("-", "none") else text_of(cell)


def join_text(first: Objects, second: Objects, separator: str = "; ") -> Objects:
    """Return both texts, where there are two."""
    result = first_of(first, second)
    both = is_filled(first) & is_filled(second)
    result[both] = first[both] + separator + second[both]
    return result


def read_choice(sheet: Sheet, name: str) -> Objects:
    """Return a text column with fixed choices."""
    fields, choices = sheet.named(name), CHOICES[name]
    texts = read_text_column(sheet, *fields)
    if not fields:
        return texts

    def choice(text: str) -> str:
        return next((key for key in choices if re.search(choices[key], plain(text))), "")

    def explain(line: int) -> tuple[str, str]:
        return f"'{texts[line]}' is not a known {name}.", f"Write one of: {', '.join(choices)}."

    chosen = each_distinct(texts, choice)
    sheet.refuse(chosen == "", fields[0], explain)
    return chosen


def read_treatments(sheet: Sheet) -> Objects:
    """Return each line's treatment as it is stored. One that could be a control is refused."""
    fields = sheet.named("treatment")
    texts = read_text_column(sheet, *fields)
    if fields and not sheet.exact:
        unclear = each_distinct(texts, lambda text: category_of(text) is None, float) == 1
        sheet.refuse(unclear, fields[0], lambda line: question_about(texts[line]))
    return each_distinct(texts, stored_treatment)


def read_number_column(sheet: Sheet, field: Field, quantity: Quantity) -> Floats:
    """Return a column that describes a mix or a test. A bad cell refuses its row."""
    if quantity.unit == "0 or 1":
        return _yes_or_no(sheet, field)
    values = field.values
    unit = field.header.unit
    if quantity.name == "w_b" and unit and field.bare_numbers.max(initial=0) <= 1.5:
        unit = None  # "w/b (%)" above 0.45
    lines = np.arange(sheet.size)
    unsure = (values.says == Says.TEXT) | (values.qualifier != "=")
    if field.name in INCIDENTAL and unsure.any():
        sheet.notes.append(
            f"{field.label}: cells that are not one number, such as "
            f"'{field.cell(int(unsure.argmax()))}', count as unknown."
        )
        lines = lines[~unsure]
    numbers = sheet.no_numbers()
    numbers[lines], _, bad = convert(sheet, field, lines, quantity, unit)
    sheet.refused[lines] |= bad
    refuse_bounds(sheet, field, ~np.isnan(numbers))
    return numbers


def refuse_bounds(sheet: Sheet, field: Field, among: Mask) -> None:
    """Refuse "<0.45" where the value itself is needed."""
    sheet.refuse(
        among & (field.values.qualifier != "="),
        field,
        lambda line: (f"{field.label} is a limit, '{field.cell(line)}'.", "Give the value itself."),
    )


def _yes_or_no(sheet: Sheet, field: Field) -> Floats:
    def answer(cell: str | float) -> float | None:
        text = plain(text_of(cell) or "")
        if UNKNOWN.fullmatch(text) or text == "-":
            return None
        shelter = shelter_of(text) if field.name == "sheltered" else None
        return YES_NO.get(text, -1.0) if shelter is None else shelter

    answers = each_distinct(field.column.cells, answer, float)
    sheet.refuse(
        answers < 0,
        field,
        lambda line: (f"{field.label} is '{field.cell(line)}'.", "Write yes or no, or 1 or 0."),
    )
    return answers


def convert(
    sheet: Sheet, field: Field, lines: Integers, quantity: Quantity, unit: Unit | None
) -> tuple[Floats, Floats, Mask]:
    """Convert some of a field's cells, and record a problem for each bad one.

    Returns the numbers, the factor that each was scaled by, and which cells were bad. `unit`
    applies to the cells that carry none.
    """
    values = field.values
    raw, other, units = values.number[lines], values.other[lines], values.unit[lines]
    is_number = values.says[lines] == Says.NUMBER
    numbers, factors = np.full(len(lines), np.nan), np.ones(len(lines))
    bad = np.zeros(len(lines), dtype=bool)

    def refuse(which: Mask, message: str, fix: str) -> None:
        if which.any():
            bad[which] = True
            sheet.refuse(
                lines[which],
                field,
                lambda line: (f"'{field.cell(line)}' under {field.label} {message}.", fix),
                whole_row=False,
            )

    refuse(
        values.says[lines] == Says.TEXT, "is not a number", "Write one number, or n.r. if unknown."
    )
    for code in np.unique(units[is_number]):
        these = is_number & (units == code)
        stated = values.units[code] or unit
        if stated is None and parse_unit(quantity.unit):
            example = f"Write its unit (such as {quantity.unit}) in the cell or in the header."
            if quantity.name == "co2_pct":
                example = "0.05 could be 0.05 % or 5 %: write it with % or ppm."
            refuse(these & (raw != 0), "has no unit", example)
            these &= raw == 0
        scale = unit_for(stated, quantity.unit) if stated else Unit("", 1, "")
        if scale is None:
            fix = f"Give the {quantity.label} in {quantity.unit or 'no unit'}."
            refuse(these, f"is in {stated and stated.text}", fix)
            continue
        power = 2 if scale.kind == "root time" else 1
        first, second = (
            np.sign(reading) * np.abs(reading * scale.factor) ** power + scale.offset
            for reading in (raw[these], other[these])
        )
        floor = 20 if quantity.name.removesuffix("_kg_m3") in AGGREGATES else quantity.plausible[0]
        first_fits = (floor <= first) & (first <= quantity.possible[1])
        second_fits = (floor <= second) & (second <= quantity.possible[1])
        numbers[these], factors[these] = np.where(second_fits, second, first), scale.factor
        if scale.factor != 1:
            numbers[these] = tidy(numbers[these])
        twofold = np.zeros_like(these)
        twofold[these] = first_fits & second_fits
        # So it is where the file's mark gives what is never seen, and the other what is usual.
        slight = these & (numbers < floor) & (1000 * numbers >= floor) & (raw >= 1)
        for at in np.flatnonzero(slight):
            twofold[at] = bool(_THOUSANDS.fullmatch(str(field.column.cells[lines[at]])))
        refuse(
            twofold,
            "could have a decimal mark or a thousands separator",
            f'Write thousands without one, or put decimal = "." (or ",") in a '
            f"{argument('mapping')} file.",
        )

    def why_impossible(line: int) -> tuple[str, str]:
        value, fix = found[line], "Check the number and its unit."
        if quantity.unit == QUANTITIES["dnssm"].unit and not quantity.impossible(value * 1e12):
            fix = f"If it is in m²/s, write {value * 1e12:g}."
        return quantity.why_impossible(value), fix

    impossible = ~bad & quantity.impossible(numbers)
    found = dict(zip(lines[impossible].tolist(), numbers[impossible].tolist(), strict=True))
    sheet.refuse(lines[impossible], field, why_impossible, whole_row=False)
    bad |= impossible
    numbers[bad] = np.nan
    return numbers, factors, bad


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


def _give_unit(sheet: Sheet, fields: list[Field], unit: Unit, why: str) -> None:
    for field in fields:
        field.header = replace(field.header, unit=unit)
        sheet.supplied.setdefault(f"{unit.text}, {why}", []).append(field.label)


def _doubt_unit(sheet: Sheet, field: Field, *units: str, name: str = "") -> None:
    sheet.doubts.append(
        f"{field.label} has no unit, and could be in {' or '.join(units)}. "
        f"Put it in the header, or give {settle(field, f'{name or field.name}, {units[0]}')}."
    )


def _largest(field: Field) -> float:
    return float(field.bare_numbers.max(initial=0))


def _typical_sum(fields: list[Field]) -> float:
    """Return the sum of these columns on a typical row."""
    sums = sum(np.nan_to_num(np.fmax(f.values.number, f.values.other)) for f in fields)
    return float(np.median(sums))


def _mix_mass(fields: list[Field]) -> float:
    """Return the mass of a typical mix, without the totals that stand beside their parts."""
    names = {field.name for field in fields}
    totals = {"aggregate"} if "coarse_aggregate" in names else set()
    totals |= {"binder"} if "cement" in names else set()
    return _typical_sum([field for field in fields if field.name not in totals])


def _constituent_units(sheet: Sheet) -> None:
    every = sheet.named(*CONSTITUENTS)
    unitless = [field for field in every if _lacks_unit(field)]
    if not unitless:
        return
    bulk = [f for f in unitless if f.name not in (*ADDITIONS, OTHER, *ADMIXTURES)]
    if len(bulk) > 1 and all(_largest(field) < 10 for field in bulk):
        labels = ", ".join(field.label for field in bulk)
        sheet.doubts.append(
            f"The quantities ({labels}) look like ratios to cement, not masses. Give them in "
            f"kg/m³, or declare each, as in {settle(bulk[0], f'{bulk[0].name}, parts')}."
        )
        return

    # Shares: the parts of the binder add up to 100, or nothing says how much cement there is.
    parts = [field for field in unitless if field.name in BINDER_PARTS]
    weighed = [f for f in every if f.header.unit and f.header.unit.kind in ("mass", "batch")]
    cement_among = any(field.name == "cement" for field in parts)
    if parts and max(map(_largest, parts)) <= 100:
        if cement_among:
            percent = [f for f in sheet.named(*BINDER_PARTS) if f.header.unit and f not in weighed]
            total = _typical_sum(parts + percent)
            shares = abs(total - 100) < 1.5 or abs(_typical_sum(parts) - 1) < 0.015
        else:
            shares = all(f.name != "cement" for f in weighed) and not sheet.named("binder", "water")
        if shares:
            _give_unit(sheet, parts, known_unit("% of binder"), "as no mass of cement is given")
        elif not cement_among:
            for field in parts:
                _doubt_unit(sheet, field, "% of binder", "kg/m3")
        if shares or not cement_among:
            unitless = [field for field in unitless if field not in parts]
    for field in [f for f in unitless if f.name == "recycled_aggregate" and _largest(f) <= 100]:
        unitless.remove(field)
        if any(f.name == "coarse_aggregate" for f in every) and _largest(field) < 100:
            _doubt_unit(sheet, field, "%", "kg/m3")
        else:
            _give_unit(sheet, [field], known_unit("%"), "from its values")

    stated = {field.header.unit for field in weighed}
    title = parse_header(sheet.table.titles[:300], loose=True).unit
    if title and title.kind in ("mass", "batch"):
        unit, why = title, "as the title says"
    elif len(stated) == 1 and (only := stated.pop()):
        unit, why = only, "like the other masses"
    elif 3300 < _mix_mass(unitless) < 4500:
        unit, why = known_unit("lb/yd3"), "since in kg/m³ the mixes would be far too heavy"
    else:
        unit, why = known_unit("kg/m3"), "by convention"
    # An admixture's dose is small in any unit, so it follows only a table that is all in one.
    for field in [f for f in unitless if f.name in ADMIXTURES]:
        if why != "as the title says" and (weighed or not any(f.name == "water" for f in unitless)):
            unitless.remove(field)
            _doubt_unit(sheet, field, "% of binder", "kg/m3", "L/m3")
    _give_unit(sheet, unitless, unit, why)


def _find_fractions(sheet: Sheet) -> None:
    """Catch shares that are fractions under a % header, as spreadsheets store percentages."""
    if sheet.exact:
        return
    for field in sheet.named("humidity_pct"):
        if 0 < _largest(field) <= 1:
            _as_fractions(sheet, field)
    percent = [
        field
        for field in sheet.named(*CONSTITUENTS)
        if field.header.unit and field.header.unit.text.startswith("%") and _largest(field) > 0
    ]
    parts = [field for field in percent if field.name in BINDER_PARTS]
    whole = _typical_sum(parts) if any(field.name == "cement" for field in parts) else 0
    for field in percent:
        if field.mapped and not field.header.canonical:
            continue
        top, in_binder = _largest(field), field in parts
        tiny_dose = field.name == "superplasticizer" and top <= 0.03
        if tiny_dose or (in_binder and abs(whole - 1) < 0.015):
            _as_fractions(sheet, field)
        elif field.name not in (*ADMIXTURES, OTHER) and top <= 1 and abs(whole - 100) > 1.5:
            usual = QUANTITIES.get(f"{field.name}_pct")
            if in_binder and (
                max(map(_largest, parts)) > 1 or not usual or 100 * top > usual.plausible[1]
            ):
                continue
            sheet.doubts.append(
                f"In {field.label}, {top:g} could be {top:g} % or {100 * top:g} %. Write "
                f"{100 * top:g} or {top:g}%, or give {settle(field, f'{field.name}, fraction')}."
            )


def _as_fractions(sheet: Sheet, field: Field) -> None:
    field.header, top = replace(field.header, unit=known_unit("fraction")), _largest(field)
    sheet.notes.append(f"{field.label} holds fractions: {top:g} is read as {100 * top:g} %.")


def _condition_unit(sheet: Sheet, field: Field) -> None:
    unit, numbers = parse_unit(QUANTITIES[field.name].unit), field.bare_numbers
    if unit is None:
        return
    if unit.kind == "time" and not (
        np.isin(numbers, (7, 14, 28, 56, 90, 91, 180, 365)).any() and (numbers % 1 == 0).all()
    ):
        _doubt_unit(sheet, field, "days", "weeks", "years")
    elif field.name == "co2_pct" and not 1 < numbers.max() <= 100:
        _doubt_unit(sheet, field, "%", "fraction", "ppm")
    elif unit.kind == "solution":
        _doubt_unit(sheet, field, "mg/L", "g/L")
    elif unit.kind == "length" and numbers.max() < 12:
        _doubt_unit(sheet, field, "inches", "mm", "cm")
    else:
        _give_unit(sheet, [field], unit, "by convention")


def result_unit(sheet: Sheet, field: Field, header: Header, numbers: Floats) -> Unit | None:
    """Return the unit of results that state none, or None with a doubt."""
    name = header.names[0]
    unit, why = known_unit(PROPERTIES[name].unit), "by convention"
    numbers = numbers[numbers > 0]
    if not len(numbers):
        return unit
    title = parse_header(sheet.table.titles[:300], loose=True)
    stated = title.unit if title.unit and accepts(name, title.unit) else None
    if stated and (title.name == name or stated.kind != "percent"):
        unit, why = stated, "as the title says"
    elif unit.kind == "diffusivity" and numbers.max() < 1e-9:
        unit, why = known_unit("m2/s"), "from its values"
    elif header.canonical:
        return unit
    elif name == "strength" and numbers.min() > 1000:
        unit, why = known_unit("psi"), "from its values"
    elif other := _AS_COMMON.get(name):
        _doubt_unit(sheet, field, unit.text, other, name=name)
        return None
    if field.name == name:
        _give_unit(sheet, [field], unit, why)
    else:
        sheet.supplied.setdefault(f"{unit.text}, {why}", []).append(name)
    return unit
