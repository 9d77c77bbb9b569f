"""What a header leaves open, and the columns around it or the title settle."""

import re
from dataclasses import replace

import numpy as np

from ..messages import MixlifeError
from ..mix.composition import CONSTITUENTS
from ..text import plain
from ..vocabulary import METHODS, PROPERTIES
from .cells import Says, text_of
from .headers import USUAL_AGES, Header, parse_header
from .tables import Sheet
from .units import known_unit


def shares_of_the_whole(sheet: Sheet) -> None:
    """Read percentages that add up to 100 with the water's as parts of the whole mix."""
    fields = {
        field: names[0]
        for field in sheet.fields
        if field.header.unit and field.header.unit.text == "%" and not field.mapped
        if (names := field.header.names or field.header.hint) and not field.header.other
        if names[0] in CONSTITUENTS
    }
    total = np.nansum([field.values.number for field in fields], axis=0)
    if "water" in fields.values() and np.all(np.abs(total - 100) < 1.5):
        for field, name in fields.items():
            field.read_as(name, unit=known_unit("parts"))


def check_stones(sheet: Sheet) -> None:
    """Catch coarse aggregate that goes by another name: "Aggregate" beside "Sand", "Limestone"."""
    beside_sand = sheet.named("fine_aggregate") and not sheet.named("coarse_aggregate")
    for field in sheet.named("aggregate", "limestone"):
        header = field.header
        if field.mapped or header.canonical or header.says("total") or not field.largest:
            continue
        usual = np.median(field.bare_numbers[field.bare_numbers > 0]) * (
            header.unit.factor if header.unit else 1
        )
        stones = usual > 500 if field.name == "limestone" else beside_sand
        if stones and usual < 1400:
            field.read_as("coarse_aggregate")
            sheet.notes.append(f"{field.label} is read as coarse_aggregate, from its values.")


def numbered_ages(sheet: Sheet) -> None:
    """Read "fc7" and "fc28" as ages, but "Strength 1" and "Strength 2" as specimens."""
    for name in PROPERTIES:
        numbers = {
            field: float(found[0])
            for field in sheet.named(name)
            if len(found := [word for word in field.header.words if word.isdecimal()]) == 1
            and field.header.days is None
        }
        values = set(numbers.values())
        if any(age >= 7 and age in USUAL_AGES for age in values) and not values & {4, 5}:
            for field, age in numbers.items():
                field.header = replace(field.header, days=age)


def details_from_title(sheet: Sheet) -> None:
    """Give results the age, method and CO₂ of their title, if nothing nearer gives them."""
    text = re.sub(r"\btab(le|\.) ?[\w.]+", " ", plain(sheet.table.titles[:300]))
    if not text or re.search(r"\d ?%? ?(and|or|to|&) ?\d", text):
        return
    title = parse_header(text, loose=True)
    one_age = parse_header(" ".join(title.words), loose=True).days is None
    for field in sheet.named(*PROPERTIES):
        header, carbonation = field.header, field.name == "carbonation_depth"
        about = title.name == field.name or title.bare or (title.says("result") and not title.names)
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


def refuse_heated_sections(sheet: Sheet) -> None:
    """Under a heading such as "After 600 °C" stand results that are no ordinary ones."""
    for text in sheet.table.remarks if sheet.named(*PROPERTIES) else ():
        if re.fullmatch(r"(\w+ ){0,3}[2-9]\d\d ?° ?c", plain(text)):
            raise MixlifeError(
                f"{sheet.table.name} has a section '{text}'. mixlife has no place for tests after "
                "heating: leave those rows out."
            )


def age_of_carbonation(sheet: Sheet) -> None:
    """Read the only time in a table of carbonation depths as the time of exposure."""
    results, ages = sheet.named("value", *PROPERTIES), sheet.named("age_days", "exposure_days")
    undated = all(
        field.name == "carbonation_depth"
        and field.header.days is None
        and np.isnan(field.values.days).all()
        for field in results
    )
    if not (results and undated and len(ages) == 1 and ages[0].name == "age_days"):
        return
    field, header = ages[0], ages[0].header
    if not (field.mapped or header.canonical or header.says("curing")):
        field.read_as("exposure_days")
        sheet.notes.append(f"{field.label} is read as exposure_days, as no other time is given.")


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
