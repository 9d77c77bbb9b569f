"""What a column's own cells say of its meaning: text under "Cement", or a type of addition."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ..arrays import each_distinct
from ..cements import parse_cement
from ..mix.composition import ADMIXTURES, OTHER
from ..mix.conditions import specimen_shape
from ..treatments import Treatment, category_of, stored_treatment
from ..vocabulary import ADDITIONS, AGGREGATES, CONDITIONS, PROPERTIES
from .cells import Cell, Says, text_of
from .headers import Header, accepts, parse_header
from .labels import SUMMARY
from .mappings import IGNORE
from .tables import Field, Sheet
from .units import known_unit, parse_unit
from .words import CHOICES, EFFECT_COLUMNS, shelter_of

#: What a column of numbers is instead, when it holds only text. "" leaves it unread.
_IF_TEXT = {
    **dict.fromkeys(("cement", "binder"), "cement_type"),
    OTHER: "addition_type",
    "admixture": "admixture_type",
    **dict.fromkeys((*AGGREGATES, "aggregate", "other_aggregate", "superplasticizer"), ""),
    **dict.fromkeys(("exposure_days", "chloride_mg_l", "sulfate_mg_l"), ""),
}
#: For a column of types: the column of their amounts, and the types that mixlife keeps.
_TYPED = {"addition_type": (OTHER, ADDITIONS), "admixture_type": ("admixture", ADMIXTURES)}
#: These columns mean something only beside one of their partners.
_PARTNERS = {
    "property": ("value", *EFFECT_COLUMNS),
    "value": ("property", "method", "unit"),
    "best_case": ("treatment", *EFFECT_COLUMNS),
    **dict.fromkeys(EFFECT_COLUMNS, ("property",)),
}
_SEVERAL = "several"
_ATTACK = r"acid|sul[pf]|so4|hcl|nacl|\bfire|\d{3} ?°"
_GRADES = (32.5, 42.5, 52.5, 62.5)
_SHARE = re.compile(r"(?<![\d.,])(?<!\d[-–])(\d+(?:[.,]\d+)?) ?%")
_BESIDE_AN_ADDITION = re.compile(r"\b(opc|pc|cem ?i)\b|[\d%]", re.IGNORECASE)
_BLEND = re.compile(r"[+&;]|, |\b(?:with|and)\b|(?<=[A-Za-z]) ?/ ?(?=\d+ ?%)")


def read_by_content(sheet: Sheet, field: Field) -> None:
    """Correct a meaning that the cells contradict: "Cement" above "CEM I" is the cement type."""
    name, header = field.name, field.header
    materials = (f"^(?:{pattern})\\w?$" for pattern in CHOICES["material"].values())
    before = sheet.fields[sheet.fields.index(field) - 1]
    if before.header.is_a(*CONDITIONS) and _holds_units(field, before):
        cells = zip(before.column.cells, field.column.cells, strict=True)
        joined = [f"{text_of(cell)} {unit}" if cell and unit else cell for cell, unit in cells]
        before.set_cells(np.array(joined, dtype=object))
        field.header, field.mapped = Header(), True
    elif name in _IF_TEXT or (name == "age_days" and header.says("curing")):
        _read_if_text(sheet, field)
    elif header.bare and header.unit and header.unit.kind == "stress" and not field.column.above:
        if field.largest * header.unit.factor > 15:  # no other strength of concrete is so high
            field.read_as("" if header.specifies else "strength")
    elif name in ("", "specimen") and 2 * _cells_with(field, *materials) >= len(field.sample) > 0:
        field.read_as("" if sheet.named("material") else "material")
    elif name == "specimen" and field.sample and not _describes_specimens(sheet, field):
        mixes = [f for f in sheet.named("mix", "trial") if f.mapped or f.header.terms != ("id",)]
        field.read_as("specimen_name" if mixes else "mix")
    elif name == "material" and field.sample and not _cells_with(field, *CHOICES[name].values()):
        field.read_as("" if sheet.named("mix") else "mix")
    elif name == "treatment" and header.says("group") and not sheet.named("trial", "organism"):
        categories = {category_of(stored_treatment(text)) for text in field.sample}
        if not categories & {Treatment.MICP, Treatment.MEDIUM}:
            field.read_as("")
    elif name in _PARTNERS and not sheet.named(*_PARTNERS[name]):
        field.header = Header(unit=header.unit)
    elif name in ("sd", "cov", "n") and not (header.canonical or header.belongs_to):
        earlier = sheet.fields[: sheet.fields.index(field)]
        if not any(other.header.is_a("value", *PROPERTIES) for other in earlier):
            field.header = Header()  # before every result, "CV" is more likely a material
    elif name == "strength" and _of_another_test(sheet, header):
        field.read_as("")
    elif name == "strength" and header.is_f_c and _seems_specified(sheet, field):
        text = f"{field.label} could be the specified strength, or a measured one."
        sheet.ask(field, text, IGNORE, "strength")
    elif not header.canonical and (header.days or 0) <= 1:
        _ask_whose(sheet, field)


def _cells_with(field: Field, *patterns: str) -> int:
    return sum(any(re.search(pattern, text) for pattern in patterns) for text in field.sample)


def _read_if_text(sheet: Sheet, field: Field) -> None:
    """Find what a column is whose header suggests numbers, if it holds only text."""
    name, says = field.name, field.values.says
    if field.header.unit or (says == Says.NUMBER).any() or not (says == Says.TEXT).any():
        return
    if name == "exposure_days" and any(shelter_of(text) is not None for text in field.sample):
        field.read_as("sheltered")
    elif name == "exposure_days" and _cells_with(field, "submer|tidal|splash"):
        field.read_as("zone")
    elif name.endswith("_days") and len(field.sample) > 1 and _cells_with(field, _ATTACK):
        text = f"{field.label} shows that some specimens were attacked, and some were not."
        sheet.ask(field, text, "treatment", "note", IGNORE, ranked=False)
        field.read_as("")
    else:
        field.read_as(_IF_TEXT.get(name, "") if len(field.column.own) > 1 else "")


def _of_another_test(sheet: Sheet, header: Header) -> bool:
    """Whether a plain "Strength" stands under a title such as "Flexural"."""
    plain_word = "strength" in header.words and not header.says("compressive", "compression")
    kinds = ("tensile", "split", "splitting", "flexural", "flexure", "bending", "bond")
    return plain_word and sheet.title.says(*kinds) and not sheet.title.says("compressive")


def _seems_specified(sheet: Sheet, field: Field) -> bool:
    """Whether an f′c is always a round figure, or has a strength of another name beside it."""
    in_psi, days = field.largest > 1000, field.header.days
    rounded = not (field.bare_numbers % (500 if in_psi else 5)).any()
    others = (other.header for other in sheet.named("strength") if not other.header.is_f_c)
    beside = any(days is None or other.days in (None, days) for other in others)
    return beside or (rounded and (in_psi or len(field.bare_numbers) > 2))


def _holds_units(field: Field, before: Field) -> bool:
    """Whether a column gives the units of the one before it, as "Age unit" does."""
    units = (parse_unit(text) for text in field.sample)
    named = field.header.says("unit") and bool(field.sample) and not before.header.unit
    return named and all(unit and accepts(before.header.names[0], unit) for unit in units)


def _ask_whose(sheet: Sheet, field: Field) -> None:
    """Ask about a header that the columns beside it give a second meaning."""
    label, unit = field.label, field.header.unit
    if field.name == "strength" and sheet.size > 1 and field.largest:
        if np.isin(field.bare_numbers, _GRADES).mean() > 0.7:
            text = f"{label} holds grades of cement, so it may not be the concrete's strength."
            sheet.ask(field, text, IGNORE, "strength")
    elif field.name == "water_absorption" and sheet.named("recycled_aggregate", "other_aggregate"):
        text = f"{label} could be that of the aggregate, or of the concrete."
        sheet.ask(field, text, "aggregate_absorption_pct", "water_absorption", IGNORE)
    elif "sf" in field.header.words and not field.header.says("silica") and field.largest:
        share = unit and unit.kind == "percent"
        fibres = any(other.header.says("aspect", "length", "lf") for other in sheet.fields)
        if 0.3 < field.largest <= (2.5 if share else 160 if fibres else 0):
            text = f"{label} could be silica fume, or steel fibre."
            sheet.ask(field, text, "silica_fume", IGNORE, ranked=False)
    elif field.name == "age_days" and unit and unit.text == "h" and field.header.says("curing"):
        text = f"{label} could be a time of heat curing, or the age at the test."
        sheet.ask(field, text, IGNORE, "age")


def _describes_specimens(sheet: Sheet, field: Field) -> bool:
    """Whether a column gives shapes or sizes, and not the specimens' names.

    Beside a strength and a mix's name, plain words are taken for shapes that are not known yet.
    """
    if any(specimen_shape(text) or re.search(r"\d ?(x|mm)", text) for text in field.sample):
        return True
    words = field.header.says("shape", "type") or (
        bool(sheet.named("mix"))
        and all(re.fullmatch(r"(not )?[^\W\d]{4,}( \D+)?", text) for text in field.sample)
        and not any(map(SUMMARY.fullmatch, field.sample))
    )
    return words and bool(sheet.named("strength"))


def split_by_type(sheet: Sheet) -> None:
    """Turn "SCM type" beside "SCM (%)" into one field for each addition, or admixture, named."""
    for kind in sheet.named(*_TYPED):
        general, kept = _TYPED[kind.name]
        after = sheet.fields[sheet.fields.index(kind) + 1 :] + sheet.fields
        amounts = (f for f in after if f.name == general or (f.header.bare and f.header.words))
        amount = next((field for field in amounts if not field.split), None)
        if amount is None:
            kind.read_as("")
            continue
        kinds = each_distinct(kind.column.cells, partial(_kind, sheet, kind, kept))
        kinds[pd.isna(kinds)] = general
        at = sheet.fields.index(amount)
        others = np.where(kinds == _SEVERAL, "n.r.", np.array(0.0, dtype=object))
        sheet.fields[at : at + 1] = [
            _part_of(
                amount, amount.header, name, np.where(kinds == name, amount.column.cells, others)
            )
            for name in pd.unique(np.where(kinds == _SEVERAL, kept[0], kinds))
        ]


def _kind(sheet: Sheet, field: Field, kept: tuple[str, ...], cell: Cell) -> str | None:
    """Return the material that a cell names. One that only seems to name an addition is asked."""
    text = text_of(cell) or ""
    header = parse_header(text)
    hints = [name for name in header.hint if name in kept]
    if hints and kept == ADMIXTURES:  # "SP & air entrainer" leaves both unknown
        return _SEVERAL
    if hints:
        question = f"'{text}' under {field.label} may be {' or '.join(hints)}."
        sheet.ask(field, question, *hints, OTHER, cell=text)
    return next((name for name in header.names if name in kept), None)


def additions_in_words(sheet: Sheet) -> None:
    """Read the additions in a binder such as "CEM I + 50 % GGBS", unless they have columns."""
    for field in sheet.named("cement_type"):
        codes, texts = pd.factorize(field.column.cells)
        blends = [_blend(text) for text in texts]
        for name in ADDITIONS:
            has_column = any(other.header.is_a(name, OTHER) for other in sheet.fields)
            if not has_column and any(name in blend for blend in blends):
                shares = np.array([*(blend.get(name, 0.0) for blend in blends), "-"], dtype=object)
                header = Header(unit=known_unit("% of binder"))
                sheet.fields.append(_part_of(field, header, name, shares[codes]))
                sheet.notes.append(f"The share of {name} is taken from the text of {field.label}.")


def _blend(cell: Cell) -> dict[str, Cell]:
    """Return the share of each addition that is named. A blended cement keeps its own."""
    first, *others = _BLEND.split(text := str(cell)[:200])
    if parse_cement(first).additions:  # "CEM III/B, 70 % slag" only describes the cement
        first, others = "", _BLEND.split(text.partition("+")[2])
    shares: dict[str, Cell] = {}
    for part in (first, *others):
        found = _SHARE.findall(part)
        if name := _addition(_BESIDE_AN_ADDITION.sub(" ", part)):
            shares[name] = float(found[0].replace(",", ".")) if len(found) == 1 else "n.r."
    return shares


def _addition(cell: Cell) -> str | None:
    names = parse_header(str(cell).strip()).names
    return names[0] if names and names[0] in ADDITIONS else None


def _part_of(field: Field, header: Header, name: str, cells: np.ndarray) -> Field:
    column, header = replace(field.column, cells=cells), replace(header, names=(name,))
    return Field(column, header, field.decimal, mapped=True, split=True)
