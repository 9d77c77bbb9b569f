"""Columns that give the same thing. They add up, or one is kept, or the user is asked which."""

import re
from itertools import pairwise

import numpy as np

from ..cements import parse_cement
from ..messages import MixlifeError
from ..mix.composition import ADMIXTURES, CONSTITUENTS, OTHER
from ..vocabulary import ADDITIONS, PROPERTIES
from .headers import COMPANIONS, Header
from .mappings import IGNORE
from .tables import Field, Sheet
from .words import INCIDENTAL, LABELS, UNSTORED, shelter_of

#: Of two columns of one place, that with one of these words gives way.
_SECOND_BEST = ("number", "no", "author", "curing", "binder", "sorte")
#: Words that part two tests of one property.
_KINDS_OF_TEST = ("natural", "accelerated", "surface", "bulk", "exposure", "immersion")


def drop_repeats(sheet: Sheet) -> None:
    """Of the columns that fill one place, leave only those that are to be read."""
    for before, field in pairwise(sheet.named(*PROPERTIES)):
        # "Cube 3", then "Average": the mean is of those cubes.
        numbered = any(word.isdecimal() for word in before.header.words)
        if numbered and before.name == field.name and field.header.says("mean"):
            field.header = field.header.filled_from(Header(specimen=before.header.specimen))
    _drop_totals_of_additions(sheet)
    groups: dict[object, list[Field]] = {}
    for field in sheet.fields:
        typed = field.name in ("addition_type", "admixture_type")
        if field.name not in ("", "note", *UNSTORED) and not (typed or field.constant):
            groups.setdefault(_place(field), []).append(field)
    for first, *others in (sorted(group, key=_rank) for group in groups.values()):
        if first.header.says("mean") and len(others) == 1 and first.name in PROPERTIES:
            first, others = others[0], [first]  # it is the mean of several rows
        for field in others:
            verdict = _verdict(first, field)
            both = f"{first.label} and {field.label} both give {first.name}"
            if verdict == "drop":
                sheet.notes.append(f"{field.label} is not read: {first.label} gives {field.name}.")
                field.header, field.mapped = Header(), True
            elif verdict == "ask" and first.label == field.label:
                raise MixlifeError(f"{sheet.table.name}: {both}. Delete or rename one.")
            elif verdict == "ask" and field.name in CONSTITUENTS:
                text = f"{both}. Is {field.label} to be left out, or added to it?"
                sheet.ask(field, text, IGNORE, field.name, ranked=False)
            elif verdict == "ask" and field.name in PROPERTIES:
                text = f"{both}. Is {field.label} to be left out, or is it a second specimen?"
                sheet.ask(field, text, IGNORE, field.name, ranked=False)
            elif verdict == "ask":
                sheet.ask(field, f"{both}. What is {field.label}?", IGNORE, "note")


def _drop_totals_of_additions(sheet: Sheet) -> None:
    """An "SCM" beside fly ash and slag may be their sum, and no addition of its own."""
    for field in sheet.named(OTHER):
        parts = [part for part in sheet.named(*ADDITIONS) if _place(part)[1] == _place(field)[1]]
        if parts and not field.mapped and field.largest:
            total = np.nansum([part.values.number for part in parts], axis=0)
            if field.header.says("total"):
                field.read_as("")
            elif np.isclose(np.nan_to_num(field.values.number), total, rtol=0.03).mean() >= 0.9:
                text = f"{field.label} equals the sum of the additions beside it."
                sheet.ask(field, text, IGNORE, OTHER, ranked=len(parts) > 1)


def _place(field: Field) -> tuple[object, ...]:
    """Return what a field fills. A mass and a share of one material are two things."""
    header = field.header
    if field.name in PROPERTIES:
        test = header.days, header.method, header.specimen, header.co2_pct, header.treatment
        return field.name, test, shelter_of(" ".join(header.words)), header.says("initial")
    share = field.name in CONSTITUENTS and header.unit and header.unit.kind == "percent"
    return field.name, bool(share)


def _rank(field: Field) -> tuple[bool, ...]:
    """Order the fields of one place, the one to keep first."""
    says = field.header.says
    return (
        not field.mapped,
        field.name == "mix" and not says("mix", "specimen"),
        says(*_SECOND_BEST) and field.name not in CONSTITUENTS,
        not says("mean", "effective"),
        says("total") == (field.name == "water"),
        says("added") or field.header.is_f_c,
    )


def _verdict(first: Field, field: Field) -> str:
    """Say whether to "keep" a second field of one place, to "drop" it, or to "ask"."""
    name, header = field.name, field.header
    if field.mapped or (name in COMPANIONS and not header.says("curing")):
        return "keep"
    if header.words == first.header.words and len({header.unit, first.header.unit} - {None}) == 2:
        return "drop"  # the same again in other units
    if first.column.own == field.column.own:
        same = (field.column.cells == first.column.cells).all()
        return "drop" if same and name in LABELS else "ask"
    if name in PROPERTIES and header.says("mean") and not first.header.says("mean"):
        return "drop"
    if name == "supplier":  # a company and its plant
        return "keep"
    if name == "cement_type" and _holds_classes(first) != _holds_classes(field):
        return "keep"
    if name not in (*PROPERTIES, *CONSTITUENTS):
        return "drop" if name in (*LABELS, *INCIDENTAL, "age_days") else "ask"
    if first.header.says("mean", "effective", "total") or (
        name == "water" and header.says("total")
    ):
        return "drop"
    if name in (*ADMIXTURES, OTHER) or first.mapped:
        return "keep"
    if name in PROPERTIES:  # replicates have one header, but for a number or a letter
        other_kind = any(header.says(word) != first.header.says(word) for word in _KINDS_OF_TEST)
        differing = {*header.words} ^ {*first.header.words}
        alike = all(re.fullmatch(r"\d+|[a-z]|ii+", word) for word in differing)
        return "keep" if alike or other_kind else "ask"
    # Two kinds of one material add up. A plain "Coarse aggregate" may be the sum of the others.
    both = (first.values.number > 0) & (field.values.number > 0)
    kinds = name not in ("water", "binder") and (_is_a_kind(first) and _is_a_kind(field))
    return "keep" if kinds or not both.any() else "ask"


def _is_a_kind(field: Field) -> bool:
    """Whether the header says which one of its material it is: "Gravel 4/10", "River sand"."""
    header = field.header
    general = ("aggregate", "agg", "fine", "coarse", "content", "cement", "fa", "ca")
    plain = {*header.words} <= {*general, *field.name.split("_")}
    return field.mapped or bool(header.cement_type) or not plain


def _holds_classes(field: Field) -> bool:
    """Whether a column gives cements' strength classes alone, such as "42.5 R"."""
    cements = [parse_cement(str(cell)) for cell in {*field.column.cells[:200]} - {None}]
    return any(c.strength_class for c in cements) and not any(c.family for c in cements)
