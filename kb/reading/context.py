"""What a table says outside the header of a column: in its title, or in words among its cells."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import each_distinct
from ..cements import parse_cement
from ..mix.composition import OTHER
from ..text import plain
from ..vocabulary import ADDITIONS, METHODS, PROPERTIES
from .cells import Cell, Says, text_of
from .headers import USUAL_AGES, Header, parse_header
from .sheet import Field, Sheet
from .units import known_unit

_SHARE = re.compile(r"(?<![\d.,])(?<!\d[-–])(\d+(?:[.,]\d+)?) ?%")
_BESIDE_AN_ADDITION = re.compile(r"\b(opc|pc|cem ?i)\b|[\d%]", re.IGNORECASE)
_BLEND = re.compile(r"[+&;]|, |\b(?:with|and)\b|(?<=[A-Za-z]) ?/ ?(?=\d+ ?%)")


def split_additions(sheet: Sheet) -> None:
    """Turn "SCM type" beside "SCM (%)" into one field for each addition that it names."""
    for kind in sheet.named("addition_type"):
        after = sheet.fields[sheet.fields.index(kind) + 1 :] + sheet.fields
        amounts = (f for f in after if f.name == OTHER or (f.header.bare and f.header.words))
        amount = next((field for field in amounts if not field.split), None)
        if amount is None:
            kind.header = Header()
            continue
        kinds = each_distinct(kind.column.cells, _addition)
        kinds[pd.isna(kinds)] = OTHER
        at = sheet.fields.index(amount)
        sheet.fields[at : at + 1] = [
            _part(amount, amount.header, name, np.where(kinds == name, amount.column.cells, 0.0))
            for name in pd.unique(kinds)
        ]


def additions_in_words(sheet: Sheet) -> None:
    """Read the additions in a binder such as "CEM I + 50 % GGBS", unless they have columns."""
    for field in sheet.named("cement_type"):
        codes, texts = pd.factorize(field.column.cells)
        blends = [_blend(text) for text in texts]
        for name in ADDITIONS:
            if any(name in blend for blend in blends) and not any(
                other.header.is_a(name, OTHER) for other in sheet.fields
            ):
                shares = np.array([*(blend.get(name, 0.0) for blend in blends), "-"], dtype=object)
                header = Header(unit=known_unit("% of binder"))
                sheet.fields.append(_part(field, header, name, shares[codes]))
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


def _part(field: Field, header: Header, name: str, cells: np.ndarray) -> Field:
    column, header = replace(field.column, cells=cells), replace(header, names=(name,))
    return Field(column, header, field.decimal, mapped=True, split=True)


def details_from_title(sheet: Sheet) -> None:
    """Give results the age, method and CO₂ of their title, if nothing nearer gives them."""
    text = re.sub(r"\btab(le|\.) ?[\w.]+", " ", plain(sheet.table.titles[:300]))
    if not text or re.search(r"\d ?%? ?(and|or|to|&) ?\d", text):
        return
    title = parse_header(text, loose=True)
    one_age = parse_header(" ".join(title.words), loose=True).days is None
    for field in sheet.named(*PROPERTIES):
        header, carbonation = field.header, field.name == "carbonation_depth"
        about = title.name == field.name or (title.says("result") and not title.names)
        aged = about and one_age and not title.says("cured", "curing")
        aged &= title.days in USUAL_AGES or carbonation
        aged &= not sheet.named("exposure_days" if carbonation else "age_days")
        tested = METHODS.get(title.method or "") == field.name and not sheet.named("method")
        gassed = carbonation and text.count("co2") == 1 and not sheet.named("co2_pct")
        field.header = header.filled_from(
            Header(
                days=title.days if aged else None,
                method=title.method if tested else None,
                co2_pct=title.co2_pct if gassed and not header.says("natural") else None,
            )
        )
        if field.header != header:
            sheet.notes.append("The title gives test conditions that the headers leave out.")


def age_of_carbonation(sheet: Sheet) -> None:
    """Read the only time in a table of carbonation depths as the time of exposure."""
    results, ages = sheet.named("value", *PROPERTIES), sheet.named("age_days", "exposure_days")
    undated = all(
        field.name == "carbonation_depth"
        and field.header.days is None
        and np.isnan(field.values.days).all()
        for field in results
    )
    if results and undated and len(ages) == 1:
        field, header = ages[0], ages[0].header
        if field.name == "age_days" and not (
            field.mapped or header.canonical or header.says("curing")
        ):
            field.header = replace(header, names=("exposure_days",))
            sheet.notes.append(
                f"{field.label} is read as exposure_days, as no other time is given."
            )


def names_in_first_column(sheet: Sheet) -> None:
    """Take a first column of different texts for the mixes' names, if no other gives them."""
    if not sheet.fields or sheet.size < 2 or sheet.named("mix"):
        return
    field = sheet.fields[0]
    if field.header.names or field.mapped or (field.values.says != Says.TEXT).any():
        return
    if len({*map(text_of, field.column.cells)}) == sheet.size:
        field.header = Header(("mix",))
        sheet.notes.append(f"{field.label} is read as the names of the mixes.")
