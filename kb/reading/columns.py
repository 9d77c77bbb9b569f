"""A column's cells as numbers in the vocabulary's unit, or as text, with bad cells refused."""

import difflib
import re

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers, Mask, Objects, each_distinct, first_of, is_filled, tidy
from ..messages import argument
from ..text import plain
from ..treatments import category_of, question_about, stored_treatment
from ..vocabulary import AGGREGATES, QUANTITIES, Quantity
from .cells import UNKNOWN, Says, text_of
from .tables import Field, Sheet
from .units import Unit, parse_unit, unit_for
from .words import CHOICES, INCIDENTAL, YES_NO, shelter_of

_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
#: Several columns of these make one text, such as a source of an author and a year.
_JOINED = {"note": "; ", "source": " ", "supplier": ", ", "mix": " ", "cement_type": " "}
#: Text that is kept as typed, even if it reads "NA" or "-".
_VERBATIM = ("mix", "study", "trial", "note", "place", "flags", "key", "excluded", "reported_value")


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
    if str(cell)[-1:].isdigit():  # most names and dates, of which there may be very many
        return text_of(cell)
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
    for text in pd.unique(texts[chosen == ""])[:20]:
        if near := difflib.get_close_matches(plain(text), choices, 1, 0.7):
            question = f"'{text}' under {fields[0].label} is not a known {name}."
            sheet.ask(fields[0], question, *near, *choices, cell=text)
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
    unit = field.header.unit
    if not unit and quantity.unit.startswith("%") and not np.isnan(field.values.sd).all():
        field.set_cells(each_distinct(field.column.cells, _without_tolerance))
    values = field.values
    if quantity.name == "w_b" and unit and field.largest < 10:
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


def _without_tolerance(cell: str | float) -> str | float:
    """In "6 ± 1.5 %" of air, the % is the unit of both numbers."""
    return re.sub(r"%? ?(±|\+/?-) ?[\d.,]+ ?%$", "%", cell) if isinstance(cell, str) else cell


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
