"""Which column is which: from the mapping, the header, and then the columns around it."""

from dataclasses import replace

import numpy as np

from ..arrays import Objects, each_distinct, is_filled
from ..messages import MixlifeError
from ..mix.composition import CONSTITUENTS
from ..questions import UNANSWERED
from ..text import plain
from ..vocabulary import PROPERTIES
from . import ambiguous, content, context, repeats
from .cells import Cell, Says, decimal_of, text_of
from .headers import COMPANIONS, USUAL_AGES, Header, accepts, parse_header, suggest_column
from .mappings import IGNORE, TableMapping
from .predictions import without_predictions
from .supply import claim_supply, mapped_supply, supply_header
from .tables import Column, Field, Sheet, Table
from .units import parse_unit
from .words import COLUMNS, DERIVED, LABELS

_NUMERIC = (*(COLUMNS - {*LABELS}), "value", "sd")


def identify(table: Table, mapping: TableMapping) -> Sheet:
    """Give each column its meaning. What cannot be settled becomes a question of the sheet."""
    given = {plain(text): said for text, said in mapping.columns.items() if said != UNANSWERED}
    sheet = without_predictions(table, {*given})
    _add_fields(sheet, given, mapping)
    for field in sheet.fields:
        if not (field.mapped or sheet.exact):
            content.read_by_content(sheet, field)
    content.split_by_type(sheet)
    context.shares_of_the_whole(sheet)
    # Results come first, since they show what a time or a concentration is.
    for field in sorted(sheet.fields, key=lambda field: not field.header.is_a(*PROPERTIES)):
        if len(field.header.names) > 1:
            ambiguous.choose(sheet, field)
    context.check_stones(sheet)
    context.numbered_ages(sheet)
    repeats.drop_repeats(sheet)
    if not sheet.exact:
        content.additions_in_words(sheet)
        context.age_of_carbonation(sheet)
        context.details_from_title(sheet)
        context.refuse_heated_sections(sheet)
        context.names_in_first_column(sheet)
    for field in sheet.fields:  # last, so that they change nothing of what is stored
        if not (field.header.names or field.mapped):
            claim_supply(field)
    return sheet


def _add_fields(sheet: Sheet, given: dict[str, str], mapping: TableMapping) -> None:
    """Make a field of each column, by its header or by the mapping, and of each constant."""
    table, headless = sheet.table, []
    replacements = {plain(header): values for header, values in mapping.values.items()}
    for column in table.columns:
        key = plain(column.text)
        if key in replacements:
            column.cells = _replaced(column.cells, replacements[key])
        meaning = given.get(key, IGNORE if mapping.other_columns == IGNORE else None)
        field = Field(column, _header_of(column, table.titles), table.decimal, bool(meaning))
        if meaning:
            field.header = Header() if meaning == IGNORE else _mapped(field, meaning)
        if column.text:
            sheet.fields.append(field)
        elif not meaning and is_filled(column.cells).any():
            headless.append(field)
    if not table.decimal:  # names, notes and values as reported may have the other mark
        numeric = [field for field in sheet.fields if field.header.is_a(*_NUMERIC)]
        mark = decimal_of((field.column.cells for field in numeric), None)
        for field in sheet.fields:
            field.decimal = mark
    canonical = {field.name for field in sheet.fields if field.header.canonical}
    sheet.exact = "reported_value" in canonical or (
        "place" in canonical and bool(canonical & {"key", "declared_w_b"})
    )
    for field in sheet.fields:
        if sheet.exact and field.column.text in DERIVED and not field.mapped:
            field.header, field.mapped = Header(), True
    for field in headless:
        _place_headless(sheet, field)
    for header, value in mapping.constants.items():
        _add_constant(sheet, header, value, given.get(plain(header)))


def _header_of(column: Column, titles: str) -> Header:
    """Read a header with the heading of its group, or an age with the table's title."""
    header = parse_header(column.own)
    if column.own.isdecimal() and len(column.own) < 5 and int(column.own) in USUAL_AGES - {1, 2}:
        header = replace(header, days=float(column.own))
    aged = header.bare and (header.days is not None or header.treatment is not None)
    if not column.above and not aged:
        return header
    group = parse_header(column.above or titles[:300], loose=True)
    if aged and group.is_a(*PROPERTIES) and not (column.above and group.specifies):
        words = group.words + header.words
        return replace(header, names=group.names, words=words, bare=False).filled_from(group)
    if header.name in LABELS and header.name not in COMPANIONS:
        return header
    both = parse_header(f"{column.above} {column.own}")
    adds = not header.names or header.is_a(*both.names) or group.names not in ((), both.names)
    # A mere size or unit takes its subject only from a heading of aggregates or results.
    follows = not header.bare or group.is_a("aggregate", *PROPERTIES) or not group.names
    if both.names and adds and follows:
        return both
    if header.is_a(*CONSTITUENTS, *PROPERTIES) and both.other and group.names_another:
        return replace(header, names=(), hint=header.names)  # "Cement" under "Density"
    if not header.names and both.names_another:
        return both
    if group.is_a(*PROPERTIES) and not (header.names or header.names_another):
        return replace(header, hint=group.names, other=False).filled_from(group)
    if header.is_a(*CONSTITUENTS):
        return header.filled_from(Header(unit=group.unit))
    return header.filled_from(group) if header.is_a(*PROPERTIES) and not group.names else header


def is_a_meaning(text: str) -> bool:
    """Whether a mapping can give this text as what a column means."""
    return text == IGNORE or bool(parse_header(text).names or supply_header(text))


def _mapped(field: Field, meaning: str) -> Header:
    """Return the header that a mapping gives, with the details that only the table's own has."""
    header, own = parse_header(meaning), field.header
    if not header.names and (supply := supply_header(meaning)):
        return mapped_supply(field, supply)
    names = own.names or own.hint
    if names and (unit := parse_unit(meaning)):
        header = Header(tuple(name for name in names if accepts(name, unit)), unit)
    elif header.bare and header.days is not None:
        header = replace(header, names=names, bare=False)
    if not header.names:
        raise MixlifeError(
            f"The mapping reads {field.label} as '{meaning}', which is not understood."
            f"{suggest_column(meaning)} Give a column's name and, if needed, its unit, as in "
            "'fly_ash, kg/m3', or 'ignore'."
        )
    amount = header.name in CONSTITUENTS and not header.unit
    if amount and own.unit and not accepts(header.name, own.unit):
        raise MixlifeError(
            f"{field.label} is in {own.unit.text}, which is no unit of {header.name}. Give the "
            "unit that its numbers have, or another meaning."
        )
    if {*names} & {*header.names}:
        header = replace(header, words=header.words + own.words, terms=header.terms + own.terms)
    elif not own.names and own.unit:  # the age in "Wytrzymałość 28 dni (MPa)"
        header = replace(header, words=header.words + tuple(filter(str.isdecimal, own.words)))
    return header.filled_from(own)


def _as_cell(value: str | float) -> Cell:
    return value if isinstance(value, float) else str(value).strip() or None


def _replaced(cells: Objects, replacements: dict[str, str | float]) -> Objects:
    return each_distinct(cells, lambda cell: _as_cell(replacements.get(text_of(cell) or "", cell)))


def _add_constant(sheet: Sheet, text: str, value: str | float, meaning: str | None) -> None:
    """Add a column of one value. It fills the blanks of a column that the table has."""
    header = supply_header(text) or parse_header(text)
    if not header.name:
        raise MixlifeError(f"The constant '{text}' is not a known column.{suggest_column(text)}")
    cells = np.full(sheet.size, _as_cell(value), dtype=object)
    for field in sheet.named(header.name):
        if header.name not in COMPANIONS:
            cells[is_filled(field.column.cells)] = None
    field = Field(Column(text, cells), header, ".", mapped=True)
    if meaning and parse_header(meaning).name == header.name:  # the answer about its unit
        field.header = _mapped(field, meaning)
    sheet.fields.append(field)


def _place_headless(sheet: Sheet, field: Field) -> None:
    """Deal with cells under no header: the mixes' names, a row that has slipped, or strays."""
    position, filled = field.column.position or 0, is_filled(field.column.cells)
    headed = [other.column.position or 0 for other in sheet.fields]
    if sheet.table.delimited and position > max(headed, default=0):
        problem = (
            "The row has more cells than there are headers.",
            "Put quotes around a cell that holds the separator, or add the header.",
        )
        sheet.refuse(filled & ~sheet.refused, field, problem)
    elif (
        position < min(headed, default=0)
        and not sheet.named("mix")
        and (field.values.says == Says.TEXT).any()
    ):
        field.header = Header(("mix",))
        sheet.fields.insert(0, field)
    else:
        place = sheet.table.places(np.flatnonzero(filled)[:1], position)[0]
        sheet.notes.append(f"Cells under no header are not read, from {place} on.")
