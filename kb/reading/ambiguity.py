"""Headers that the columns around them, or their own cells, must settle."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..mix.composition import CONSTITUENTS, OTHER
from ..mix.conditions import EXPOSED, specimen_shape
from ..text import plain
from ..treatments import Treatment, category_of, stored_treatment
from ..vocabulary import AGGREGATES, METHODS, PROPERTIES
from .cells import Says
from .headers import COMPANIONS, USUAL_AGES, Header, parse_header
from .mappings import IGNORE
from .sheet import Field, Sheet, settle
from .table import SUMMARY
from .words import CHOICES, FILLERS, INCIDENTAL, LABELS, method_name, shelter_of

#: What a column of numbers is instead, when it holds only text. "" leaves it unread.
_IF_TEXT = {
    "cement": "cement_type",
    "binder": "cement_type",
    OTHER: "addition_type",
    **dict.fromkeys((*AGGREGATES, "aggregate", "superplasticizer"), ""),
    **dict.fromkeys(("exposure_days", "chloride_mg_l", "sulfate_mg_l"), ""),
}


def check_content(sheet: Sheet, field: Field) -> None:
    """Correct a meaning that the cells contradict: "Cement" above "CEM I" is the cement type."""
    name = _by_content(sheet, field)
    if name is not None:
        field.header = replace(field.header, names=(name,) if name else ())


def _by_content(sheet: Sheet, field: Field) -> str | None:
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
        return "note" if sheet.named("mix", "trial") else "mix"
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
        and all(re.fullmatch(r"[^\W\d]{4,}( \D+)?", text) for text in field.sample)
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
    if not (field.values.says == Says.NUMBER).any() or (
        chosen not in names and "temperature_c" in names
    ):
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
    return (
        f" It has no {'' if field.header.unit else 'unit and no '}test method"
        + (f", and its values span {orders:.0f} orders of magnitude" if orders > 4 else "")
        + "."
    )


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
            if verdict == "drop":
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
    if name in PROPERTIES or name in CONSTITUENTS:
        if first.header.says("mean", "average", "avg", "total"):
            return "drop"
        if name == "water" and (header.says("total") or first.header.says("free", "effective")):
            return "drop"
        return "doubt" if name in ("water", "binder") else "keep"
    return "drop" if name in (*LABELS, *INCIDENTAL, "age_days") else "doubt"
