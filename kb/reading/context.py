"""What a header leaves open, and its own cells, the columns around it or the title settle."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ..arrays import each_distinct
from ..cements import parse_cement
from ..mix.composition import CONSTITUENTS, OTHER
from ..mix.conditions import EXPOSED, specimen_shape
from ..text import plain
from ..treatments import Treatment, category_of, stored_treatment
from ..vocabulary import ADDITIONS, AGGREGATES, METHODS, PROPERTIES
from .cells import Cell, Says, text_of
from .headers import COMPANIONS, USUAL_AGES, Header, parse_header
from .layout import SUMMARY
from .mappings import IGNORE
from .tables import Field, Sheet, settle
from .units import known_unit
from .words import CHOICES, FILLERS, INCIDENTAL, LABELS, method_name, shelter_of

#: What a column of numbers is instead, when it holds only text. "" leaves it unread.
_IF_TEXT = {
    "cement": "cement_type",
    "binder": "cement_type",
    OTHER: "addition_type",
    **dict.fromkeys((*AGGREGATES, "aggregate", "superplasticizer"), ""),
    **dict.fromkeys(("exposure_days", "chloride_mg_l", "sulfate_mg_l"), ""),
}
_SHARE = re.compile(r"(?<![\d.,])(?<!\d[-–])(\d+(?:[.,]\d+)?) ?%")
_BESIDE_AN_ADDITION = re.compile(r"\b(opc|pc|cem ?i)\b|[\d%]", re.IGNORECASE)
_BLEND = re.compile(r"[+&;]|, |\b(?:with|and)\b|(?<=[A-Za-z]) ?/ ?(?=\d+ ?%)")


def meaning_by_content(sheet: Sheet, field: Field) -> str | None:
    """Correct a meaning that the cells contradict: "Cement" above "CEM I" is the cement type.

    Returns None if the meaning stands, and "" if the column is not to be read.
    """
    name, header = field.name, field.header

    def any_cell(*patterns: str) -> bool:
        return any(re.search(pattern, text) for text in field.sample for pattern in patterns)

    if name in _IF_TEXT or (name == "age_days" and header.says("curing")):
        says = field.values.says
        if header.unit or (says == Says.NUMBER).any() or not (says == Says.TEXT).any():
            return None
        if name == "exposure_days" and any(shelter_of(t) is not None for t in field.sample):
            return "sheltered"
        if name == "exposure_days" and any_cell("submer|tidal|splash"):
            return "zone"
        return _IF_TEXT.get(name, "")
    if header.bare and header.unit and header.unit.kind == "stress" and not field.column.above:
        # No other strength of concrete is so high.
        return "strength" if (field.bare_numbers * header.unit.factor > 15).any() else None
    if name == "specimen" and field.sample and not _describes_specimens(sheet, field):
        return "specimen_name" if sheet.named("mix", "trial") else "mix"
    if name == "material" and field.sample and not any_cell(*CHOICES[name].values()):
        return "" if sheet.named("mix") else "mix"
    if name == "treatment" and header.says("group") and not sheet.named("trial", "organism"):
        categories = {category_of(stored_treatment(text)) for text in field.sample}
        return None if categories & {Treatment.MICP, Treatment.MEDIUM} else ""
    if name == "carbonation_depth" and header.words == ("depth",):
        around = [sheet.table.titles, *(other.column.text for other in sheet.fields)]
        around += [text for other in sheet.named("method") for text in other.sample]
        return None if re.search("carbonat|co2|natural|12390-12", plain(" ".join(around))) else ""
    partners = {"property": ("value", "reduction_low_pct"), "value": ("property", "method", "unit")}
    return "" if name in partners and not sheet.named(*partners[name]) else None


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


def choose(sheet: Sheet, field: Field) -> None:
    """Settle a header with two meanings where only one is possible, and doubt it otherwise."""
    names = field.header.names
    methods = (method_name(text) for other in sheet.named("method") for text in other.sample)
    if any(METHODS.get(method) in names for method in methods):
        return  # each row's method decides
    chosen, why = _only_meaning(sheet, field)
    has_numbers = (field.values.says == Says.NUMBER).any()
    if not has_numbers or (chosen not in names and "temperature_c" in names):
        field.header = Header()
    elif chosen in names:
        field.header = replace(field.header, names=(chosen,))
        sheet.notes.append(f"{field.label} is read as {chosen}, inferred from {why}.")
    else:
        sheet.doubts.append(
            f"{field.label} is ambiguous: {' or '.join(names)}.{_what_is_missing(field)} "
            f"Choose with {' or '.join(settle(field, name) for name in names)}."
        )


def _only_meaning(sheet: Sheet, field: Field) -> tuple[str, str]:
    """Return the one meaning that is possible, or "", and what shows it."""
    names, unit = field.header.names, field.header.unit
    numbers = field.bare_numbers * (unit.factor if unit else 1)
    low, top = numbers.min(initial=np.inf), numbers.max(initial=0)
    free = [name for name in names if not sheet.named(name)]
    exposed = any(other.header.is_a(*EXPOSED) for other in sheet.fields)
    if "fine_aggregate" in names:
        addition = next(name for name in names if name != "fine_aggregate")
        weighed = (unit is None or unit.kind == "mass") and top > 5
        if len(free) == 1 and not (weighed and free[0] != addition and top < 300):
            return free[0], "the other columns"
        if weighed and low > 500:
            return "fine_aggregate", "its values"
        small = top == 0 or (weighed and (top <= 300 or (top <= 500 and low == 0)))
        return addition if small else "", "its values"
    if "strength" in names:
        return "strength" if top > 10 else "", "its values"
    if "dnssm" in names:
        title = parse_header(sheet.table.titles[:300], loose=True)
        return METHODS.get(title.method or "", title.name), "the title"
    if "co2_pct" in names:
        return "co2_pct" if exposed else "", "the results beside it"
    if unit or field.header.says("time"):
        return "exposure_days" if exposed or "age_days" not in free else "age_days", "the results"
    return "", ""


def _what_is_missing(field: Field) -> str:
    if not field.header.is_a("dnssm"):
        return ""
    numbers = field.bare_numbers[field.bare_numbers > 0]
    orders = np.ptp(np.log10(numbers)) if len(numbers) else 0
    span = f", and its values span {orders:.0f} orders of magnitude" if orders > 4 else ""
    return f" It has no {'' if field.header.unit else 'unit and no '}test method{span}."


def check_stones(sheet: Sheet) -> None:
    """Catch coarse aggregate that goes by another name: "Aggregate" beside "Sand", "Limestone"."""
    if sheet.named("coarse_aggregate"):
        return
    for field in sheet.named("aggregate", "limestone"):
        header = field.header
        if field.mapped or header.canonical or header.says("total") or not len(field.bare_numbers):
            continue
        usual = np.median(field.bare_numbers) * (header.unit.factor if header.unit else 1)
        if 500 < usual < 1400 and (field.name == "limestone" or sheet.named("fine_aggregate")):
            field.header = replace(header, names=("coarse_aggregate",))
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


def drop_repeats(sheet: Sheet) -> None:
    """Of two columns that say the same thing keep one, and doubt those that may differ."""
    groups: dict[object, list[Field]] = {}
    for before, field in pairwise(sheet.named(*PROPERTIES)):
        # "Cube 3", then "Average": the mean is of those cubes.
        numbered = any(word.isdecimal() for word in before.header.words)
        if numbered and before.name == field.name and field.header.says("mean", "average", "avg"):
            field.header = field.header.filled_from(Header(specimen=before.header.specimen))
    for field in sheet.fields:
        if field.name not in ("", "note", "addition_type") and not field.constant:
            groups.setdefault(_slot(field), []).append(field)
    for first, *others in (sorted(group, key=_rank) for group in groups.values()):
        for field in others:
            verdict = _repeat(first, field)
            if verdict == "drop" and field.name == "mix" and field.header.says("sample"):
                field.header = Header(("specimen_name",))
            elif verdict == "drop":
                sheet.notes.append(f"{field.label} is not read: {first.label} gives {field.name}.")
                field.header, field.mapped = Header(), True
            elif verdict == "doubt":
                ending = "" if first.label == field.label else f", or give {settle(field, IGNORE)}"
                sheet.doubts.append(
                    f"{first.label} and {field.label} both give {first.name}. "
                    f"Delete or rename one{ending}."
                )


def _slot(field: Field) -> object:
    """Return what a field fills. A mass and a share of one material are two things."""
    header = field.header
    if field.name in PROPERTIES:
        shelter, initial = shelter_of(" ".join(header.words)), header.says("initial", "before")
        test = header.days, header.method, header.specimen, header.co2_pct, header.treatment
        return field.name, test, shelter, initial
    share = field.name in CONSTITUENTS and header.unit and header.unit.kind == "percent"
    return field.name, bool(share)


def _rank(field: Field) -> tuple[bool, ...]:
    """Order the fields of one slot, the one to keep first."""
    header = field.header
    vague = {*header.words} <= FILLERS - {"mix", "mixture", "age"} and field.name in LABELS
    return (
        not field.mapped,
        vague or header.says("number", "no", "author", "curing"),
        not header.says("mean", "average", "avg", "free", "effective", "total"),
        field.name == "water" and header.says("total"),
    )


def _repeat(first: Field, field: Field) -> str:
    """Say whether a second field of a slot is to "keep", to "drop" or to "doubt"."""
    name, header, twins = field.name, field.header, first.label == field.label
    if field.mapped or (name in COMPANIONS and not header.says("curing")):
        return "keep"
    units = {header.unit, first.header.unit}
    if header.words == first.header.words and len(units - {None}) == 2:
        return "drop"  # the same again in other units
    if twins:
        same = (field.column.cells == first.column.cells).all()
        return "drop" if same and name in LABELS else "doubt"
    if name == "supplier":  # a company and its plant
        return "keep"
    if name in PROPERTIES or name in CONSTITUENTS:
        if first.header.says("mean", "average", "avg", "total"):
            return "drop"
        if name == "water" and (header.says("total") or first.header.says("free", "effective")):
            return "drop"
        return "doubt" if name in ("water", "binder") else "keep"
    return "drop" if name in (*LABELS, *INCIDENTAL, "age_days") else "doubt"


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
            _addition_field(
                amount, amount.header, name, np.where(kinds == name, amount.column.cells, 0.0)
            )
            for name in pd.unique(kinds)
        ]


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
                sheet.fields.append(_addition_field(field, header, name, shares[codes]))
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


def _addition_field(field: Field, header: Header, name: str, cells: np.ndarray) -> Field:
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
    if not (results and undated and len(ages) == 1 and ages[0].name == "age_days"):
        return
    field, header = ages[0], ages[0].header
    if not (field.mapped or header.canonical or header.says("curing")):
        field.header = replace(header, names=("exposure_days",))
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
