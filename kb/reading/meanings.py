"""Which column is which: from the mapping, the header, and then the columns around it."""

import difflib
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..messages import MixlifeError
from ..vocabulary import METHODS, PROPERTIES, QUANTITIES
from .cells import Objects, Says, each_distinct, text_of
from .headers import COMPANIONS, SPECIMEN, Header, parse_header
from .layout import USUAL_AGES, Column, Table
from .mappings import IGNORE, TableMapping
from .sheet import Field, Sheet, settle
from .units import plain
from .words import (
    CHOICES,
    CONSTITUENTS,
    DERIVED,
    FILLERS,
    LABELS,
    OTHER,
    PHRASES,
    method_name,
    shelter_of,
)

#: Properties that come of an exposure, whose time is `exposure_days`.
EXPOSED = ("carbonation_depth", "surface_chloride", "bulk_diffusion")
#: Not worth refusing a row for: a cell that is no number ("S3", "100-150") counts as unknown.
INCIDENTAL = (
    *("slump_mm", "spread_mm", "air_pct", "fresh_density_kg_m3", "dry_density_kg_m3"),
    *("humidity_pct", "temperature_c", "aggregate_absorption_pct"),
)


def identify(table: Table, mapping: TableMapping) -> Sheet:
    """Give each column its meaning. What cannot be settled becomes a doubt of the sheet."""
    sheet = Sheet(table)
    given = {plain(header): meaning for header, meaning in mapping.columns.items()}
    replacements = {plain(header): values for header, values in mapping.values.items()}
    unread = []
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
        elif meaning != IGNORE:
            unread.append(field)
    canonical = {field.name for field in sheet.fields if field.header.canonical}
    sheet.exact = "reported_value" in canonical or (
        "place" in canonical and bool(canonical & {"key", "declared_w_b"})
    )
    for header, value in mapping.constants.items():
        _add_constant(sheet, header, value)

    for field in sheet.fields:
        if not field.mapped and not sheet.exact:
            _check_content(sheet, field)
    _split_additions(sheet)
    for field in sheet.fields:
        if len(field.header.names) > 1:
            _choose(sheet, field)
    _numbered_ages(sheet)
    _drop_repeats(sheet)
    _name_unread(sheet, unread)
    return sheet


def _header_of(column: Column, titles: str) -> Header:
    header = parse_header(column.own)
    context = parse_header(column.above, True)
    if header.bare and header.days is not None and not column.above:
        context = parse_header(titles, True)
    if header.bare and (header.days is not None or column.above):
        joined = parse_header(column.text)
        if joined.names:
            return (
                joined.filled_from(header)
                if header.days is None
                else replace(joined, days=header.days)
            )
        if context.names and context.names[0] in (*PROPERTIES, *CONSTITUENTS):
            return replace(header, names=context.names, bare=False).filled_from(context)
    if not column.above:
        return header
    joined = parse_header(f"{column.above} {column.own}")
    if joined.names and (
        not header.names or joined.names != context.names or {*joined.names} <= {*header.names}
    ):
        return joined if header.name not in LABELS or header.name in COMPANIONS else header
    if header.name in CONSTITUENTS or header.names[:1] in (("fly_ash",), ("fine_aggregate",)):
        return header.filled_from(Header(unit=context.unit))
    return (
        header.filled_from(context) if header.name in PROPERTIES and not context.names else header
    )


def _mapped(field: Field, meaning: str) -> Header:
    header = parse_header(meaning)
    if meaning in ("d", "C") or header.bare:  # only a unit or an age: the subject stands
        header = replace(
            parse_header(f"({meaning})")
            if len(meaning) > 1
            else parse_header("days" if meaning == "d" else "°C"),
            names=field.header.names,
            bare=False,
        )
    if not header.names:
        raise MixlifeError(
            f"The mapping reads {field.label} as '{meaning}', which is not understood."
            f"{suggestion(meaning)} Give a column's name and, if needed, its unit, as in "
            "'fly_ash, kg/m3', or 'ignore'."
        )
    inherited = header.filled_from(field.header)
    return (
        replace(inherited, words=(*header.words, *field.header.words))
        if header.names == field.header.names
        else inherited
    )


def suggestion(text: str) -> str:
    """Offer the known column that a misspelt one is nearest to, if any is near."""
    known = [*QUANTITIES, *LABELS, *(phrase for phrase in PHRASES if len(phrase) > 4)]
    word = re.sub(r" ?[(,].*", "", plain(text[:80])).replace(" ", "_")
    near = difflib.get_close_matches(word, known, 1, 0.8)
    if not near or near[0] == word:
        return ""
    return f" Did you mean {PHRASES.get(near[0], near)[0]}?"


def _replaced(cells: Objects, replacements: dict[str, str | float]) -> Objects:
    def new(cell: str | float) -> str | float | None:
        found = replacements.get(text_of(cell) or "", cell)
        return found or None if isinstance(found, str) else float(found)

    return each_distinct(cells, new)


def _add_constant(sheet: Sheet, text: str, value: str | float) -> None:
    header = parse_header(text)
    if not header.name:
        raise MixlifeError(f"The constant '{text}' is not a known column.{suggestion(text)}")
    cell = value or None if isinstance(value, str) else float(value)
    cells = np.full(sheet.size, cell, dtype=object)
    for field in sheet.named(header.name):
        if header.name in LABELS:
            field.column.cells = np.where(pd.isna(field.column.cells), cells, field.column.cells)
            return
        cells[pd.notna(field.column.cells)] = None
    sheet.fields.append(Field(Column(text, cells), header, ".", mapped=True))


def _texts(field: Field) -> list[str]:
    return [plain(text_of(cell) or "") for cell in pd.unique(field.column.cells[:2000]) if cell]


def _check_content(sheet: Sheet, field: Field) -> None:
    """Correct a meaning that the cells contradict: "Cement" above "CEM I" is the cement type."""
    name, new = field.name, None
    if name in (
        "cement",
        "binder",
        "exposure_days",
        "aggregate",
        "fine_aggregate",
        "coarse_aggregate",
        OTHER,
        "superplasticizer",
        "age_days",
    ):
        says = field.values.says
        if field.header.unit or (says == Says.NUMBER).any() or not (says == Says.TEXT).any():
            return
        new = {"cement": "cement_type", "binder": "cement_type", OTHER: "addition_type"}.get(
            name, ""
        )
        if name == "exposure_days":
            zones = "|".join(CHOICES["zone"].values())
            if all(shelter_of(text) is not None for text in _texts(field)):
                new = "sheltered"
            elif all(re.search(zones, text) and text[0] != "x" for text in _texts(field)):
                new = "zone"
        elif name == "age_days" and not field.header.says("curing"):
            return
    elif name == "specimen" and _texts(field):
        if not any(
            SPECIMEN.search(text) or re.search(r"\d ?(x|mm)", text) for text in _texts(field)
        ):
            new = "note" if sheet.named("mix", "trial") else "mix"
    elif name == "material":
        if not any(re.search("|".join(CHOICES[name].values()), text) for text in _texts(field)):
            new = "" if sheet.named("mix") or not _texts(field) else "mix"
    elif name == "treatment" and field.header.says("group"):
        if not any(
            re.search(p, text) for text in _texts(field) for k, p in CHOICES[name].items() if k
        ):
            new = name if sheet.named("trial", "organism") else ""
    elif name == "carbonation_depth" and field.header.words == ("depth",):
        around = [sheet.table.titles, *(other.column.text for other in sheet.fields)]
        around += [text for other in sheet.named("method") for text in _texts(other)]
        if not re.search("carbonat|co2|natural|12390-12|13295", plain(" ".join(around))):
            new = ""
    elif name == "property" and not sheet.named("value", "reduction_low_pct"):
        new = ""
    elif name == "value" and not sheet.named("property", "method", "unit"):
        new = ""
    if new is not None:
        field.header = replace(field.header, names=(new,) if new else ())


def _split_additions(sheet: Sheet) -> None:
    """Turn "SCM type" beside "SCM (%)" into one field for each addition that it names."""
    for kind in sheet.named("addition_type"):
        after = sheet.fields[sheet.fields.index(kind) + 1 :] + sheet.fields
        amounts = [f for f in after if f.name == OTHER or (f.header.bare and f.header.words)]
        if not amounts:
            kind.header = Header()
            continue
        amount = amounts[0]

        def addition(cell: str | float) -> str:
            names = parse_header(str(cell)).names
            return next((n for n in names if n in CONSTITUENTS[2:8]), OTHER)

        kinds = each_distinct(kind.column.cells, addition)
        kinds[pd.isna(kinds)] = OTHER
        at = sheet.fields.index(amount)
        sheet.fields[at : at + 1] = [
            Field(
                replace(amount.column, cells=np.where(kinds == name, amount.column.cells, 0.0)),
                replace(amount.header, names=(name,), words=(*amount.header.words, name, "typed")),
                amount.decimal,
                mapped=True,
            )
            for name in pd.unique(kinds)
        ]


def _choose(sheet: Sheet, field: Field) -> None:
    """Settle a header with two meanings, where only one of them is possible."""
    names, unit = field.header.names, field.header.unit
    numbers = field.bare_numbers * (unit.factor if unit else 1)
    top = numbers.max(initial=0)
    free = [name for name in names if not sheet.named(name)]
    chosen, why = None, "its values"
    if "fine_aggregate" in names:
        addition = next(name for name in names if name != "fine_aggregate")
        weighed = unit is None or unit.kind == "mass"
        if len(free) == 1:
            chosen, why = free[0], "the other columns"
        elif weighed and len(numbers) and numbers.min() > 500:
            chosen = "fine_aggregate"
        elif weighed and (top == 0 or 5 < top <= 300 or (5 < top <= 500 and numbers.min() == 0)):
            chosen = addition
    elif "strength" in names:
        chosen = "strength" if top > 10 else None
    elif "dnssm" in names:
        methods = [text for other in sheet.named("method") for text in _texts(other)]
        if any(METHODS.get(method_name(text)) in names for text in methods):
            return  # each row's method decides
        context = parse_header(sheet.table.titles[:300], True)
        chosen, why = METHODS.get(context.method or "", context.name), "the title"
    elif unit or field.header.says("time"):
        exposed = any({*other.header.names} & {*EXPOSED} for other in sheet.fields)
        chosen = "exposure_days" if exposed or "age_days" not in free else "age_days"
        why = "the results beside it"
    if not len(_texts(field)):
        field.header = Header()
    elif chosen in names:
        field.header = replace(field.header, names=(str(chosen),))
        sheet.notes.append(f"{field.label} is read as {chosen}, inferred from {why}.")
    elif "temperature_c" in names:
        field.header = Header()
    else:
        sheet.doubts.append(
            f"{field.label} is ambiguous: {' or '.join(names)}"
            + (", and no test method is named" if "dnssm" in names else "")
            + f". Choose with {' or '.join(settle(field, name) for name in names)}."
        )


def _numbered_ages(sheet: Sheet) -> None:
    """Read "fc7" and "fc28" as ages, and "Strength 1", "Strength 2" as specimens."""
    for name in PROPERTIES:
        fields = [field for field in sheet.named(name) if field.header.days is None]
        numbers = [[int(w) for w in f.header.words if w.isdecimal() and len(w) < 5] for f in fields]
        if any(found and found[0] >= 7 and found[0] in USUAL_AGES for found in numbers):
            if not {4, 5} & {found[0] for found in numbers if found}:
                for field, found in zip(fields, numbers, strict=True):
                    if len(found) == 1:
                        field.header = replace(field.header, days=float(found[0]))


def _drop_repeats(sheet: Sheet) -> None:
    """Of two columns that say the same thing keep one, and doubt those that may differ."""

    def drop(field: Field, kept: Field) -> None:
        sheet.notes.append(f"{field.label} is not read, since {kept.label} gives its {field.name}.")
        field.header, field.mapped = Header(), True

    def rank(field: Field) -> tuple[bool, ...]:
        header = field.header
        weak = {*header.words} <= FILLERS - {"mix", "mixture", "age"} or header.says(
            "number", "no", "author", "curing"
        )
        return (
            not field.mapped,
            weak,
            not header.says("mean", "average", "avg", "free", "effective", "total"),
            header.says("total") and field.name == "water",
        )

    def slot(field: Field) -> object:
        header = field.header
        if field.name in PROPERTIES:
            shelter = shelter_of(" ".join(header.words))
            initial = header.says("initial", "before")
            return header.days, header.method, header.specimen, header.co2_pct, shelter, initial
        return (
            header.unit is not None and header.unit.kind == "percent" and field.name in CONSTITUENTS
        )

    groups: dict[object, list[Field]] = {}
    for field in sheet.fields:
        if (
            field.name
            and field.column.position is not None
            and field.name not in ("note", "addition_type")
        ):
            groups.setdefault((field.name, slot(field)), []).append(field)
    for first, *others in (sorted(group, key=rank) for group in groups.values()):
        for field in others:
            header, name = field.header, field.name
            same_words = header.words == first.header.words
            if field.mapped or (name in COMPANIONS and not header.says("curing")):
                continue
            if (
                same_words
                and header.unit != first.header.unit
                and header.unit
                and first.header.unit
            ):
                drop(field, first)
            elif name in PROPERTIES or name in CONSTITUENTS:
                if first.header.says("mean", "average", "avg", "total") or (
                    name == "water" and header.says("total")
                ):
                    drop(field, first)
                elif name in CONSTITUENTS and (
                    field.column.text == first.column.text or name in ("water", "binder")
                ):
                    _twice(sheet, first, field)
                elif field.column.text == first.column.text:
                    _twice(sheet, first, field)
            elif name in LABELS or name in INCIDENTAL or name == "age_days":
                drop(field, first)
            else:
                _twice(sheet, first, field)


def _twice(sheet: Sheet, first: Field, second: Field) -> None:
    sheet.doubts.append(
        f"{first.label} and {second.label} both give {first.name}. Delete or rename one"
        + ("." if first.label == second.label else f", or give {settle(second, IGNORE)}.")
    )


def _name_unread(sheet: Sheet, headless: list[Field]) -> None:
    unknown = [
        field
        for field in sheet.fields
        if not field.header.names and not field.mapped and field.column.text not in DERIVED
    ]
    if unknown:
        listed = ", ".join(field.label for field in unknown)
        hints = "".join(dict.fromkeys(suggestion(field.column.text) for field in unknown[:20]))
        sheet.notes.append(
            f"Unknown column{'s' * (len(unknown) > 1)}, not read: {listed}.{hints} "
            f"To read one, give {settle(unknown[0], 'MEANING')}."
        )
    last = max((field.column.position or 0 for field in sheet.fields), default=0)
    for field in headless:
        filled = pd.notna(field.column.cells)
        if not filled.any():
            continue
        position = field.column.position or 0
        if sheet.table.delimited and position > last:
            sheet.refuse(
                filled & ~sheet.refused,
                field,
                lambda _: (
                    "The row has more cells than there are headers.",
                    "Put quotes around a cell that holds the separator, or add the header.",
                ),
            )
        elif (
            position < min((f.column.position or 0 for f in sheet.fields), default=0)
            and not sheet.named("mix")
            and (field.values.says == Says.TEXT).any()
        ):
            field.header = Header(("mix",))
            sheet.fields.insert(0, field)
        else:
            place = sheet.table.places(np.flatnonzero(filled)[:1], position)[0]
            sheet.notes.append(f"The column with no header is not read (from {place}).")
