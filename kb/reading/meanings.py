"""Which column is which: from the mapping, the header, and then the columns around it.

Of a table that holds predictions, such as mixlife's own reports, only what was measured is read.
"""

import re
from dataclasses import replace

import numpy as np

from ..arrays import NO_TEXT, Mask, Objects, each_distinct, is_filled
from ..messages import MixlifeError, argument
from ..mix.composition import CONSTITUENTS, OTHER
from ..text import plain
from ..vocabulary import MIX_COLUMNS, PROPERTIES, QUANTITIES
from . import context
from .cells import Cell, Says, decimal_of, text_of
from .headers import COMPANIONS, USUAL_AGES, Header, accepts, parse_header, suggest_column
from .mappings import IGNORE, TableMapping
from .tables import Column, Field, Sheet, Table, first_few, settle
from .units import parse_unit
from .words import DERIVED, LABELS, NOT_AN_AMOUNT

_NUMERIC = (*QUANTITIES, *CONSTITUENTS, "w_c", "value", "sd")
#: What stands beside a predicted value, alone or after the name of its property.
_RANGE = ("low", "high", "ln_sd")
_ABOUT = (*_RANGE, "outside", "reasons", "calibrated_on", "conflict", "chance", "needed")
#: The other columns of a report that say nothing of the mix or its tests.
# fmt: off
_REPORTED = frozenset((
    *_ABOUT, *(f"{name}_{word}" for name in PROPERTIES for word in _ABOUT), "basis", "support",
    "assumed", "class", "class_chance", "borderline", "penetrability", "penetrability_borderline",
    "strength_measured", "measured", "verdict", "reason", "next_test", "notes", "unconfirmed", "pf",
    "beta", "beta_best", "beta_qualifier", "cover_needed_mm", "mechanism", "ageing", "w_c_eq",
    "counted_cement_kg_m3", "co2_kg_m3", "co2_note", "rank", "tied_with", "trade_off",
    "dnssm_results",
    *(f"life_{end}{tail}" for end in ("at_target", "low", "median", "high")
      for tail in ("", "_qualifier")),
))
# fmt: on
#: The columns in which a screening keeps the measured results, with the header that each means.
_MEASURED = {
    "measured_dnssm": "dnssm",
    "measured_age_days": "dnssm age, d",
    "measured_method": "dnssm method",
    "charge_passed": "charge_passed",
    "charge_age_days": "charge passed age, d",
    "measured_carbonation_mm": "carbonation_depth",
    "carbonation_days": "exposure_days",
    "carbonation_co2_pct": "co2_pct",
}
_ONLY_IN_REPORTS = ({"measured_dnssm"}, {"class_chance"}, {"verdict", "reason", "next_test"})
#: A ``basis`` that is not a test. The reports' own words are among these.
_PREDICTED = re.compile(
    r"predict|estimat|simulat|calibrated|assumed effect|outside the data|no w/b|-day test"
    r"|^([\d,]+|no close) records?$"
)
_TRUE = re.compile(r"^(true|yes|wahr|vrai|verdade(i)?ro|vero|waar|sann?t?|tosi|prawda|1(\.0)?)$")
_SEVERAL = re.compile(r"^([2-9]|\d\d)")


def identify(table: Table, mapping: TableMapping) -> Sheet:
    """Give each column its meaning. What cannot be settled becomes a doubt of the sheet."""
    given = {plain(header): meaning for header, meaning in mapping.columns.items()}
    table, notes = _without_predictions(table, {*given})
    sheet = Sheet(table, notes)
    replacements = {plain(header): values for header, values in mapping.values.items()}
    headless = []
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
        _add_constant(sheet, header, value)

    for field in sheet.fields:
        if not field.mapped and not sheet.exact:
            name = context.meaning_by_content(sheet, field)
            if name is not None:
                field.header = replace(field.header, names=(name,) if name else ())
    context.split_additions(sheet)
    for field in sheet.fields:
        if len(field.header.names) > 1:
            context.choose(sheet, field)
    context.check_stones(sheet)
    context.numbered_ages(sheet)
    context.drop_repeats(sheet)
    if not sheet.exact:
        context.additions_in_words(sheet)
        context.age_of_carbonation(sheet)
        context.details_from_title(sheet)
        context.names_in_first_column(sheet)
    _name_unknown(sheet)
    return sheet


def _header_of(column: Column, titles: str) -> Header:
    """Read a header with the heading of its group, or an age with the table's title."""
    header = parse_header(column.own)
    if column.own.isdecimal() and len(column.own) < 5 and int(column.own) in USUAL_AGES - {1, 2}:
        header = replace(header, days=float(column.own))
    aged = header.bare and (header.days is not None or header.treatment is not None)
    if not column.above and not aged:
        return header
    group = parse_header(column.above or titles[:300], loose=True)
    if aged and group.is_a(*PROPERTIES):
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
    if header.is_a(*CONSTITUENTS):
        return header.filled_from(Header(unit=group.unit))
    return header.filled_from(group) if header.is_a(*PROPERTIES) and not group.names else header


def _mapped(field: Field, meaning: str) -> Header:
    """Return the header that a mapping gives, with the details that only the table's own has."""
    header, own = parse_header(meaning), field.header
    if own.names and (unit := parse_unit(meaning)):
        header = Header(tuple(name for name in own.names if accepts(name, unit)), unit)
    elif header.bare and header.days is not None:
        header = replace(header, names=own.names, bare=False)
    if not header.names:
        raise MixlifeError(
            f"The mapping reads {field.label} as '{meaning}', which is not understood."
            f"{suggest_column(meaning)} Give a column's name and, if needed, its unit, as in "
            "'fly_ash, kg/m3', or 'ignore'."
        )
    words = header.words + (own.words if own.is_a(*header.names) else ())
    return replace(header.filled_from(own), words=words)


def _as_cell(value: str | float) -> Cell:
    return value if isinstance(value, float) else str(value).strip() or None


def _replaced(cells: Objects, replacements: dict[str, str | float]) -> Objects:
    return each_distinct(cells, lambda cell: _as_cell(replacements.get(text_of(cell) or "", cell)))


def _add_constant(sheet: Sheet, text: str, value: str | float) -> None:
    """Add a column of one value. It fills the blanks of a column that the table has."""
    header = parse_header(text)
    if not header.name:
        raise MixlifeError(f"The constant '{text}' is not a known column.{suggest_column(text)}")
    cells = np.full(sheet.size, _as_cell(value), dtype=object)
    for field in sheet.named(header.name):
        if header.name not in COMPANIONS:
            cells[is_filled(field.column.cells)] = None
    sheet.fields.append(Field(Column(text, cells), header, ".", mapped=True))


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


def unknown_fields(sheet: Sheet) -> list[Field]:
    """Return the fields that are neither understood nor left out on purpose."""
    return [field for field in sheet.fields if not field.header.names and not field.mapped]


def _name_unknown(sheet: Sheet) -> None:
    unknown = unknown_fields(sheet)
    if not unknown:
        return
    listed = first_few([field.label for field in unknown], 100, ", ")
    hints = "".join(dict.fromkeys(suggest_column(field.column.text) for field in unknown[:20]))
    sheet.notes.append(
        f"Unknown {'columns' if len(unknown) > 1 else 'column'}, not read: {listed}.{hints} "
        f"To read one, give {settle(unknown[0], 'MEANING')}."
    )
    for field in unknown:
        unit = field.header.unit
        amount = unit and unit.text in ("kg/m³", "lb/yd³", "% of binder")
        if (
            amount
            and not field.header.says("cs", "chloride", *NOT_AN_AMOUNT)
            and 0 < field.bare_numbers.max(initial=0) < 500
        ):
            sheet.notes.append(
                f"If {field.label} is part of the binder, w/b and the shares leave it out: "
                f"give {settle(field, OTHER)}."
            )


def _without_predictions(table: Table, mapped: set[str]) -> tuple[Table, list[str]]:
    """Return the table with its predicted values blank, and a note if it had any.

    A table holds predictions if it has a range such as ``dnssm_low``, a ``measured_dnssm``
    beside the ``dnssm``, or a ``basis`` that says so. The `mapped` headers are left alone.
    """
    columns = {_snake_case(column): column for column in table.columns}
    nowhere = np.zeros(len(table), dtype=bool)

    def says(name: str, pattern: re.Pattern[str]) -> Mask:
        cells = columns[name].cells if name in columns else np.full(len(table), None)
        return each_distinct(cells, lambda cell: bool(pattern.search(plain(str(cell)))), bool)

    predicted = says("basis", _PREDICTED)
    beside = {f"{name}_{end}" for name in PROPERTIES for end in _RANGE} | {"strength_measured"}
    telltale = any(columns.keys() >= names for names in _ONLY_IN_REPORTS)
    screening = bool(columns.keys() & beside) or (
        "dnssm" in columns and (telltale or predicted.any())
    )
    ranged = "ln_sd" in columns or columns.keys() >= {"value", "low", "high", "outside"}
    if not (screening or predicted.any() or ranged):
        return table, []

    # For each column that holds predictions, the lines on which it holds a measurement.
    by_basis = ~predicted if "basis" in columns else nowhere
    if screening:
        measured = {name: nowhere for name in PROPERTIES if name not in _MEASURED}
        measured["dnssm"] = nowhere if "measured_dnssm" in columns else by_basis
        measured["strength"] = says("strength_measured", _TRUE)
        # One figure that stands for several tests could pass where they do not.
        if (several := says("dnssm_results", _SEVERAL)).any():
            measured["measured_dnssm"] = ~several
    elif "value" in columns:
        measured = {"value": by_basis}
    else:
        results = (n for n, c in columns.items() if parse_header(c.text).is_a(*PROPERTIES))
        measured = {name: by_basis for name in results if not name.startswith("measured")}

    kept, set_aside = [], []
    for column in table.columns:
        name = _snake_case(column)
        own = _MEASURED.get(name, column.own) if screening else column.own
        if plain(column.text) in mapped:
            kept.append(column)
        elif name in measured:
            set_aside.append(f"'{column.text}'")
            own = "strength 28 d, MPa" if screening and name == "strength" else own
            if (cells := np.where(measured[name], column.cells, NO_TEXT)).any():
                kept.append(replace(column, own=own, cells=cells))
        elif name not in _REPORTED and is_filled(column.cells).any():
            kept.append(replace(column, own=own))
        elif name in MIX_COLUMNS or name == "declared_w_b":
            kept.append(column)  # a blank one says that these are unknown
    if not kept:
        raise MixlifeError(f"{table.name} holds only predictions, and no mix or result.")
    example = argument("mapping", {"columns": {"HEADER": "PROPERTY"}})
    note = (
        f"The predictions under {', '.join(set_aside)} are not read as results. If a column "
        f"holds your own test results, give {example}."
    )
    if screening:
        note += " A report does not keep every result, so screen the original files for a verdict."
    return replace(table, columns=kept), [note] if set_aside else []


def _snake_case(column: Column) -> str:
    return re.sub(r"\W+", "_", plain(column.text))
