"""Columns of numbers that are not understood. One is passed over only if it cannot matter."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask, first_of
from ..messages import MixlifeError, argument, first_few
from ..mix.composition import BINDER_PARTS, CONSTITUENTS, OTHER
from ..mix.conditions import EXPOSED
from ..vocabulary import ADDITIONS, AGGREGATES, PROPERTIES
from .ambiguous import fits
from .cells import Says
from .headers import USUAL_AGES, accepts, nearest_columns
from .mappings import IGNORE
from .tables import Field, Sheet, settle
from .units import Unit, known_unit
from .words import INCIDENTAL, LABELS, Names, subject_of

#: The mass of a cubic metre of concrete, and more than any one constituent of it weighs, in kg.
_USUAL_MASS, _HEAVIEST = 2350, 2200
#: How far rounding takes a stated w/b from that of the masses.
_ROUNDING = 0.0051
#: The kinds of unit that suggest a meaning by themselves.
_TELLING_UNITS = ("stress", "diffusivity", "charge", "resistivity", "sorptivity", "time")
#: What a column of numbers can be, the most usual first.
_USUAL = ("cement", "w_b", *AGGREGATES[:2], *ADDITIONS[:3], OTHER, "water", "other_aggregate")
#: A table may have several columns of these.
_SEVERAL = ("water", *AGGREGATES, OTHER, "other_aggregate")
#: Rows of this many days may be a production log, if their amounts are alike to about these steps.
_MANY_DAYS, _BATCH_STEPS = 10, {"w_b": 0.05, "cement_kg_m3": 25, "cement_pct": 10}


def unread_fields(sheet: Sheet) -> list[Field]:
    """Return the fields that are neither understood nor left out by the user."""
    return [field for field in sheet.fields if not field.header.names and not field.mapped]


def unknown_numbers(sheet: Sheet) -> list[Field]:
    """Return the columns of numbers whose headers do not say what they are."""
    return [
        field
        for field in unread_fields(sheet) + sheet.named("admixture")
        if not (_is_other(sheet, field) or field.mapped or sheet.exact)
        and (field.values.says == Says.NUMBER).sum() > (field.values.says == Says.TEXT).sum()
        and (field.values.number > 0).any()
    ]


def _is_other(sheet: Sheet, field: Field) -> bool:
    """Whether it is known as something else, and is not all that is said of a material's mass."""
    header = field.header
    mass = not header.unit or header.unit.kind == "mass"
    lacking = (name for name in header.hint if not sheet.named(name) and fits(name, field))
    # Two letters are too few to be sure by: "SG" is also slag.
    brief = len("".join(header.words)) == 2 and "".join(header.words).isascii()
    brief &= field.largest > 10 and not header.says("other_material")
    brief |= header.words == ("sio", "2") and 0 in field.bare_numbers  # silica fume, by its oxide
    return header.other and not brief and not (mass and field.largest > 40 and any(lacking))


def what_is_lacking(sheets: list[Sheet]) -> list[str]:
    """Say why files give no composition or no result, and refuse those that give neither."""
    if not sheets[0].table.file:
        return []
    names = " or ".join(dict.fromkeys(sheet.table.name for sheet in sheets))
    described = any(sheet.named(*CONSTITUENTS, "w_b", "w_c", "cement_type") for sheet in sheets)
    tested = any(sheet.measurements or sheet.effects for sheet in sheets)
    if not (described or tested):
        raise MixlifeError(
            f"No column of {names} gives a mix's composition, such as w_b or cement_kg_m3, "
            "or a result, such as strength or dnssm. So there is nothing to read."
        )
    if not described and not any(sheet.named("treatment") for sheet in sheets):
        return [f"No column of {names} says what the mixes are made of, so only results are read."]
    if not tested and any(map(unread_fields, sheets)):
        return [f"No column of {names} is known as a test result."]
    return []


def check_unread(sheet: Sheet, has_results: bool) -> None:
    """Ask about each unread column that may hold part of the mix or a result. Name the others."""
    for field in unknown_numbers(sheet):
        if len(field.column.text) < 3:  # "M" is more likely a material than metres
            field.header = replace(field.header, unit=None)
        header = field.header
        if field.name == "admixture" and fits("admixture", field):
            continue  # too little to be a mineral one
        hints = _hints(sheet, field)
        missing = [name for name in hints if not sheet.named(name) and name not in INCIDENTAL]
        tested = {*hints} & {*PROPERTIES}
        if missing or tested:
            why = f"it may be {' or '.join(missing or hints)}"
        elif reason := _may_be_in_the_mix(sheet, field):
            why = f"it may be part of the mix: {reason}"
        elif not (has_results or hints or field.is_mass):
            why = "the table gives no result without it"
        else:
            continue
        # A second column like a result that is read is more likely another test.
        first = [IGNORE] if tested and not missing else missing
        ranked = bool(header.hint) if first == [IGNORE] else _plainly(first, field)
        usual = [] if ranked else _usual(sheet, field, has_results)
        names = [*first, *hints, *usual, IGNORE]
        choices = [choice for name in names for choice in _with_units(sheet, field, name)]
        sheet.ask(field, f"{field.label} is not understood, and {why}.", *choices, ranked=ranked)
    for field in [] if sheet.exact else unread_fields(sheet):
        shares = sum(bool(re.search(r"\d ?[:%]", text)) for text in field.sample)
        named = {*field.header.hint} & {*ADDITIONS} and not field.header.other
        if named and shares and (field.values.says == Says.TEXT).any():
            text = f"{field.label} gives additions as text. Give each a column, or leave them out."
            sheet.ask(field, text, IGNORE, ranked=False)
    if unread := unread_fields(sheet):
        listed = first_few((field.label for field in unread), 100)
        sheet.advise(f"Not read: {listed}.", f"To read one, give {settle(unread[0], 'MEANING')}.")


def check_batches(sheet: Sheet) -> None:
    """Ask for the mix's name where many dated rows are nearly alike, and each would be a mix."""
    dates, named = sheet.named("cast_date", "test_date"), sheet.named("mix")
    if sheet.exact or not dates or any(f.mapped or f.header.says("mix") for f in named):
        return
    days = pd.Series(dates[0].column.cells[sheet.kept]).nunique()
    amounts = pd.DataFrame({name: sheet.rows[name] / step for name, step in _BATCH_STEPS.items()})
    recipes = len(amounts[sheet.kept].round().drop_duplicates())
    if days < max(_MANY_DAYS, 2 * recipes) or not pd.Series(sheet.mixes[sheet.kept]).is_unique:
        return
    text = f"The rows of {days} days look like batches, but each is read as a mix of its own."
    remedy = f"If they are of one mix, give {argument('mapping', {'constants': {'mix': 'NAME'}})}."
    names = [
        field
        for field in sheet.named("")
        if pd.Series(field.column.cells).nunique() <= days / 2
        and (field.values.says == Says.TEXT).any()
    ]
    if names and not any(field.mapped for field in names):
        field = min(names, key=lambda field: not field.header.says("type"))
        sheet.ask(field, f"{text} Does {field.label} name the mix?", "mix", IGNORE, ranked=False)
    elif not (names or dates[0].mapped):
        text = f"{text} {remedy} If not, confirm {dates[0].label}."
        sheet.ask(dates[0], text, dates[0].name, IGNORE, ranked=False)
    else:
        sheet.advise(text, remedy)


def _hints(sheet: Sheet, field: Field) -> Names:
    """Return what the header's known words, its spelling, its unit or its values suggest."""
    header, unit = field.header, field.header.unit
    hints = header.hint or tuple(map(subject_of, nearest_columns(field.column.text)))
    if not hints and unit and unit.kind in _TELLING_UNITS and unit.text not in ("s", "min"):
        times = ("exposure_days", "age_days") if sheet.named(*EXPOSED) else ("age_days",)
        by_unit = tuple(name for name in (*PROPERTIES, *times) if accepts(name, unit))
        # Beside a compressive strength, a much smaller one is a tensile strength.
        small = unit.kind == "stress" and field.largest * unit.factor < 15
        hints = () if sheet.named(*by_unit) and (small or unit.kind == "time") else by_unit
    elif not hints and header.days and fits("strength", field):
        hints = ("strength",)
    elif not (hints or unit) and 28 in field.bare_numbers and {*field.bare_numbers} <= USUAL_AGES:
        hints = ("age_days",)
    # "Water (%)" has no meaning yet, but it is still about the water.
    suited = (n for n in hints if n in CONSTITUENTS or not unit or accepts(n, unit))
    return tuple(dict.fromkeys(name for name in suited if name not in (*LABELS, "other")))


def _plainly(names: list[str], field: Field) -> bool:
    """Whether to suggest the first meaning: it suits, and the header says nothing else."""
    numbers = {float(word) for word in field.header.words if word.isdecimal()}
    odd = numbers - USUAL_AGES if {*names} & {*PROPERTIES} else field.header.days
    several = len({*field.header.hint} & {*CONSTITUENTS}) > 1 or field.header.says("/")
    return bool(names) and _suits(names[0], field) and not (odd or several)


def _usual(sheet: Sheet, field: Field, has_results: bool) -> list[str]:
    """Return what the table lacks, or may have several of, and the column's numbers suit."""
    lacking = [name for name in _USUAL if name in _SEVERAL or not sheet.named(name)]
    results = [] if has_results else ["strength", "carbonation_depth"]
    return [name for name in lacking + results if _suits(name, field)]


def _suits(name: str, field: Field) -> bool:
    return (not field.header.unit or accepts(name, field.header.unit)) and fits(name, field)


def _with_units(sheet: Sheet, field: Field, name: str) -> list[str]:
    """Return the answers that read a column as this name, and leave no question of its unit."""
    unit = field.header.unit
    if unit and name in CONSTITUENTS and not accepts(name, unit):
        return [f"{name}, {_mass_unit(sheet).text}"]
    shared = name in (*BINDER_PARTS[1:], "superplasticizer", "recycled_aggregate")
    if unit or not shared or not 0 < field.largest <= 100:
        return [name]
    mass = f"{name}, {_mass_unit(sheet).text}"
    share = f"{name}, {'fraction' if field.largest <= 1 and name in BINDER_PARTS else '%'}"
    if field.header.says("ratio") and field.largest <= 1:
        return [f"{name}, fraction{' of cement' if 'cement' in field.header.hint else ''}"]
    return [mass, share] if _weighed(sheet, "cement") and field.largest > 2.5 else [share, mass]


def _weighed(sheet: Sheet, *names: str) -> list[Field]:
    """Return the fields that give these constituents as masses."""
    return [field for field in sheet.named(*names) if field.is_mass]


def _mass_unit(sheet: Sheet) -> Unit:
    units = (field.header.unit for field in _weighed(sheet, *BINDER_PARTS, "binder", *AGGREGATES))
    return next(units, None) or known_unit("kg/m3")


def _may_be_in_the_mix(sheet: Sheet, field: Field) -> str:
    """Say why a column's numbers could be a constituent's, or return "" if they cannot."""
    values, mix = field.values, sheet.rows
    unit = field.header.unit or values.units[-1]
    if unit and unit.kind not in ("mass", "batch", "volume", "percent"):
        return ""
    share = bool(unit and unit.kind == "percent")
    like = unit or _mass_unit(sheet)
    present = values.number > 0
    amounts = np.fmax(values.number, values.other)[present] * like.factor
    if like.kind != "batch" and np.median(amounts) > _HEAVIEST:
        return ""
    additions = _weighed(sheet, *BINDER_PARTS[1:])
    rows = {name: column[present] for name, column in mix.items() if column.dtype == float}
    if np.isnan(rows["w_b"]).all():
        return "nothing gives the w/b"
    ratio = amounts.max() <= 1 and (amounts % 1).any() and not (values.number == 0).any()
    if ratio and additions and not unit:
        return ""
    for name, *parts in (("water",), ("binder", "cement")):
        if not _weighed(sheet, name, *parts) and not share and fits(name, field):
            return f"no column gives the mass of {name}"
    masses = [rows[f"{name}_kg_m3"] for name in ("binder", "water", *AGGREGATES)]
    lack = _USUAL_MASS - np.nansum(masses, axis=0)
    fills = not share and amounts.max() >= 100 and np.abs(lack - amounts).sum() < np.abs(lack).sum()
    if fills or (sheet.named("coarse_aggregate") and lack.mean() > 250):
        return "without it, a cubic metre is too light"
    natural = any(f.header.says("natural", "nca") for f in sheet.named("coarse_aggregate"))
    if natural and not sheet.named("recycled_aggregate", "other_aggregate"):
        return "the natural aggregate may have a recycled one beside it"
    # Beside one mass of cement, or at levels from none to all, numbers may be shares.
    levels = (values.number == 0).any() and (share or amounts.max() == 100)
    if levels and not field.header.hint:
        return "its values look like levels of replacement"
    if not sheet.named("binder") and not additions and (share or not unit) and amounts.max() <= 100:
        return "it could be a share of the binder"
    if not _confirmed(sheet, rows, present, amounts, share):
        return "no stated w/b or binder total confirms the amounts that were read"
    return ""


def _confirmed(
    sheet: Sheet, rows: dict[str, Floats], present: Mask, amounts: Floats, share: bool
) -> bool:
    """Whether the binder's parts make up a stated total or w/b, and would not with these too."""
    binder, water = rows["binder_kg_m3"], rows["water_kg_m3"]
    more = amounts / 100 if share else first_of(amounts / binder, amounts / 100)
    if not sheet.named("cement"):
        return False  # it is whatever the additions leave
    if sheet.named("binder") or not _weighed(sheet, "cement"):
        rest = 1 - sum(rows[f"{name}_pct"] for name in BINDER_PARTS) / 100
        return bool(np.mean(rest < more / 2) >= 0.9)
    for field in sheet.named("w_b", "w_c") if sheet.named("water") else ():
        stated = field.values.number[present] / (100 if field.largest > 10 else 1)
        # The w/c says nothing of the binder, unless it is used for the w/b.
        of_binder = field.name == "w_b" or (abs(water / rows["cement_kg_m3"] - stated) > 0.02).any()
        agrees = np.mean(np.abs(water / binder - stated) <= _ROUNDING) >= 0.9
        if of_binder and agrees and (abs(water / binder / (1 + more) - stated) > _ROUNDING).any():
            return True
    return False
