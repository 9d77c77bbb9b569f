"""A mix's price, bars and inhibitor. Only a price in two currencies refuses a row."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Floats, Mask, Objects, each_distinct, first_of, is_filled, tidy
from ..currencies import common_currency, currency_name, find_currency
from ..paths import constants
from ..text import plain
from ..vocabulary import SUPPLY_COLUMNS
from .cells import Cell, Says, parse_value, text_of
from .columns import read_text_column
from .headers import Header
from .tables import Arrays, Field, Sheet
from .units import PER_VOLUME, Unit, find_unit
from .words import YES_NO

_THOUSANDS = re.compile(r"[1-9][.,]\d{3}")
#: More inhibitor than this, in L/m³, is a mistake of unit.
_MOST_INHIBITOR = 60


def supply_header(text: str) -> Header | None:
    """Understand "Cost ($/yd3)", "Bar type" or "DCI-S (gal/yd3)"; None for any other header."""
    if text in SUPPLY_COLUMNS:
        units = {"price_per_m3": _price_unit(None, "m³"), "inhibitor_l_m3": find_unit("l/m3")[0]}
        return Header((text,), units.get(text), canonical=True)
    known, words = constants("supply")["headers"], plain(text[:300])
    kind, without_kind = _find("inhibitors", words)

    def only(name: str, rest: str, implied: object = False) -> bool:
        left = set(re.findall(r"\w+", rest)) - {*known["filler"]}
        return left <= {*known[name]} and bool(left or implied)

    currency, volume, rest = _price_parts(words)
    if only("price", rest, currency and volume):
        return Header(("price_per_m3",), _price_unit(currency, volume))
    rest = re.sub(r"\b30 ?%| l m3,", " ", without_kind)  # the usual solution; a mapping's name
    unit, rest = find_unit(rest.replace(" l m3", " l/m3"))
    if only("inhibitor", rest, kind) and (not unit or unit.kind == "volume"):
        name = "inhibitor_l_m3" if unit or kind else "inhibitor"
        return Header((name,), unit, words=(kind,) if kind else ())
    return next((Header((name,)) for name in ("bar", "currency") if only(name, words)), None)


def claim_supply(field: Field) -> None:
    """Read a column that has no other meaning as a price, a bar or an inhibitor, if it is one."""
    whole = f"{field.column.above} {field.column.own}"
    header = supply_header(whole.strip())
    if not header and field.column.above and not (field.header.hint or field.column.twin):
        header = supply_header(field.column.own)
        # Under "Cement", a price may be the cement's.
        header = None if header and header.name == "price_per_m3" and not header.unit else header
    if header and header.name == "bar" and not header.canonical:  # it may hold their sizes
        header = header if any(_find("bars", text)[0] for text in field.sample) else None
    if header:
        field.header = replace(header, terms=field.header.terms)


def mapped_supply(field: Field, header: Header) -> Header:
    """Give a mapping's meaning the unit and the kind that only the table's own header has."""
    own = supply_header(field.column.text)
    if not own or own.name != header.name:
        return header
    return replace(header, unit=header.unit or own.unit, words=header.words or own.words)


def read_supply(sheet: Sheet) -> Arrays:
    """Return the `SUPPLY_COLUMNS` of a sheet."""
    return {**_prices(sheet), "bar": _bars(sheet), **_inhibitors(sheet)}


def _find(table: str, text: str) -> tuple[str | None, str]:
    """Return the first kind of bar or inhibitor that the text names, and the text without it."""
    for kind, pattern in constants("supply")[table].items():
        if re.search(pattern, text):
            return kind, re.sub(pattern, " ", text)
    return None, text


def _price_parts(text: str) -> tuple[str | None, str | None, str]:
    """Return the currency and the volume within `plain` text, and the rest."""
    currency, text = find_currency(text)
    for volume, (pattern, _) in PER_VOLUME.items():
        rest, count = re.subn(rf"(?:{pattern})(?![a-z\d])", " ", text)
        if count:
            return currency, volume, rest
    return currency, None, text


def _price_unit(currency: str | None, volume: str | None) -> Unit | None:
    text = f"{currency or ''}/{volume}" if currency and volume else currency or f"per {volume}"
    return Unit("price", 1, text) if currency or volume else None


def _prices(sheet: Sheet) -> Arrays:
    prices, currencies = sheet.no_numbers(), sheet.no_text()
    stated = each_distinct(read_text_column(sheet, *sheet.named("currency")), currency_name)
    for field in sheet.named("price_per_m3"):
        numbers, written = _price_column(sheet, field)
        if (is_filled(prices) & is_filled(numbers)).any():
            sheet.notes.append(f"{field.label} is not used where an earlier column gives a price.")
        used = np.isnan(prices) & is_filled(numbers)
        currencies = np.where(used, _one_currency(sheet, field, used, written, stated), currencies)
        prices = first_of(prices, numbers)
    return {"price_per_m3": prices, "currency": currencies}


def _one_currency(
    sheet: Sheet, field: Field, used: Mask, written: Objects, stated: Objects
) -> Objects:
    """Return the currency on which a price's header, its cell and a currency column agree."""
    above = find_currency(plain(field.header.unit.text))[0] if field.header.unit else None
    named = [
        [*dict.fromkeys(filter(None, (above, *own)))] for own in zip(written, stated, strict=True)
    ]
    agreed = np.array([common_currency(own) for own in named], dtype=object)
    sheet.refuse(
        used & ~is_filled(agreed) & np.array([*map(bool, named)], dtype=bool),
        field,
        lambda line: (
            f"The price is given both in {' and in '.join(named[line])}.",
            "Name one currency for it, in the header, the cell or a currency column.",
        ),
    )
    return agreed


def _price_column(sheet: Sheet, field: Field) -> tuple[Floats, Objects]:
    """Return a column's prices of a m³ and the currencies that its cells name."""
    _, volume, _ = _price_parts(plain(field.header.unit.text) if field.header.unit else "")
    in_yards = any(f.header.unit and f.header.unit.text == "lb/yd³" for f in sheet.fields)
    usual = "yd³" if in_yards else "m³"

    def price(cell: Cell) -> tuple[float, str | None]:
        own, per, rest = _price_parts(plain(cell)) if isinstance(cell, str) else (None, None, "")
        rest = re.sub(r"(?<=\d)[.,]-$", "", rest.strip(" ()").removeprefix(". "))
        value = parse_value(rest if isinstance(cell, str) else cell, field.decimal)
        number = value.number if np.isnan(value.other) else np.nan
        if _THOUSANDS.fullmatch(rest):  # no concrete costs 1.85
            number = float(rest[0] + rest[2:])
        if value.unit or value.qualifier != "=" or not 0 < number < 1e9:
            return np.nan, None
        if not (per or volume):
            sheet.supplied[f"the price of a {usual}"] = [field.label]
        return number / PER_VOLUME[per or volume or usual][1], own

    found = each_distinct(field.column.cells, price)
    numbers = np.array([cell[0] if cell else np.nan for cell in found], dtype=float)
    _note_unknown(sheet, field, np.isnan(numbers), "one price")
    return tidy(numbers), np.array([cell and cell[1] for cell in found], dtype=object)


def _bars(sheet: Sheet) -> Objects:
    """A bar of another kind keeps its own words."""

    def kind(text: str) -> str:
        found = _find("bars", plain(text))[0]
        return text if found in (None, "other") else str(found)

    return each_distinct(read_text_column(sheet, *sheet.named("bar")), kind)


def _inhibitors(sheet: Sheet) -> Arrays:
    kinds, doses, none = sheet.no_text(), sheet.no_numbers(), np.zeros(sheet.size, dtype=bool)
    for field in sheet.named("inhibitor", "inhibitor_l_m3"):
        found = each_distinct(field.column.cells, partial(_inhibitor, field))
        dose = np.array([cell[1] if cell else np.nan for cell in found], dtype=float)
        kind = np.array([cell and cell[0] for cell in found], dtype=object)
        if field.header.unit:
            _note_unknown(sheet, field, np.isnan(dose), f"a dose of up to {_MOST_INHIBITOR} L/m³")
        none |= dose == 0
        dosed = np.isnan(doses) & (dose > 0)  # the first dose counts, with its own kind
        kinds = np.where(dosed, first_of(kind, kinds), first_of(kinds, kind))
        doses = first_of(doses, np.where(dose > 0, dose, np.nan))
    doses[none & np.isnan(doses)] = 0
    return {"inhibitor": kinds, "inhibitor_l_m3": tidy(doses)}


def _inhibitor(field: Field, cell: Cell) -> tuple[str | None, float]:
    """Return the kind and the dose in L/m³ of a cell such as 3, "none" or "DCI, 15 L/m3"."""
    text = text_of(cell) or ""
    kind, rest = _find("inhibitors", plain(text))
    value = parse_value(rest.strip(" ,;:@()") or None, field.decimal if text is cell else ".")
    if not kind and (value.says == Says.NOTHING or value.number == 0 or YES_NO.get(rest) == 0):
        return None, 0
    unit = value.unit or field.header.unit
    dose = value.number * unit.factor if unit and unit.kind == "volume" else np.nan
    if value.qualifier != "=" or not 0 < dose <= _MOST_INHIBITOR:
        dose = np.nan
    unnamed = text if np.isnan(dose) and value.says != Says.UNKNOWN else None
    return kind or next(iter(field.header.words), unnamed), dose


def _note_unknown(sheet: Sheet, field: Field, unknown: Mask, wanted: str) -> None:
    odd = unknown & np.isin(field.values.says, (Says.NUMBER, Says.TEXT))
    if odd.any():
        sheet.notes.append(
            f"{field.label}: cells that are not {wanted}, such as "
            f"'{field.cell(int(odd.argmax()))}', count as unknown."
        )
