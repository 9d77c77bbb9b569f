"""What a table's amounts say of its mixes. `mixlife.kb.mix.composition` works out the rest."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Mask, first_of, is_filled, tidy
from ..mix.composition import (
    ADMIXTURES,
    BINDER_PARTS,
    CONSTITUENTS,
    OTHER,
    SHARE_TOLERANCE,
    W_B_TOLERANCE,
    Columns,
    binder_of_parts,
    complete,
    total_aggregate,
    w_b_differs,
)
from ..vocabulary import ADDITIONS, AGGREGATES, MIX_QUANTITIES
from .amounts import ADMIXTURE_DENSITY, Amount, read_amounts, stated_density
from .columns import read_choice, read_number_column, read_text_column
from .sheet import Arrays, Sheet, settle
from .words import subject_of

#: More binder (kg/m³) or a lower w/b than this is rare outside ultra-high-performance concrete.
_RICH_BINDER, _LOW_W_B = 650, 0.28
#: A higher w/b than this is rare, and so is a mortar lighter than this (kg/m³).
_HIGH_W_B, _LIGHT_MORTAR = 0.8, 2000
#: The coarse aggregate of a usual concrete, kg/m³.
_USUAL_COARSE = 1050


def read_mix_columns(sheet: Sheet) -> Arrays:
    """Return the mix columns and ``declared_w_b``, with everything that follows filled in."""
    given = {
        name: _numbers(sheet, name, name) for name in MIX_QUANTITIES if subject_of(name) == name
    }
    cement_types = _cement_types(sheet)
    amounts = read_amounts(sheet)
    _scale_batches(sheet, amounts)
    stated = first_of(given["w_b"], amounts["water"].pct / 100)
    declared = _numbers(sheet, "declared_w_b", "w_b")
    w_c = _numbers(sheet, "w_c", "w_b", high=10)
    described = is_filled(first_of(stated, declared, w_c)) | is_filled(cement_types)
    described |= np.any([amounts[name].given for name in ("binder", *BINDER_PARTS)], axis=0)
    binder = _binder(sheet, amounts, described, stated)
    amounts["binder"].kg = binder
    stated = first_of(stated, _from_w_c(sheet, amounts, w_c, binder, np.isnan(stated)))
    _recycled_aggregate(sheet, amounts, described)

    mix: Arrays
    mix, faults = complete(given | _columns(amounts) | {"w_b": first_of(stated, declared)})
    for fault in faults:
        sheet.refuse(fault.rows & ~sheet.refused, None, fault.explain)
    own_table = sheet.exact and sheet.named("declared_w_b")
    mix["declared_w_b"] = declared if own_table else first_of(declared, stated)
    mix["cement_type"] = cement_types
    _note_unlisted_binder(sheet, mix)
    _material(sheet, mix, amounts)
    _refuse_crumbs(sheet, mix)
    _remark(sheet, mix, amounts["water"].kg / binder)
    return mix


def _columns(amounts: dict[str, Amount]) -> Columns:
    masses = {f"{name}_kg_m3": amount.kg for name, amount in amounts.items()}
    return masses | {f"{name}_pct": amount.pct for name, amount in amounts.items()}


def _numbers(sheet: Sheet, name: str, like: str, high: float | None = None) -> Floats:
    """Return the column of this name, read as the quantity `like`, or NaN if there is none."""
    quantity = MIX_QUANTITIES[like]
    if high:
        quantity = replace(quantity, label="w/c", possible=(quantity.possible[0], high))
    numbers = sheet.no_numbers()
    for field in sheet.named(name):
        numbers = first_of(numbers, read_number_column(sheet, field, quantity))
    return numbers


def _scale_batches(sheet: Sheet, amounts: dict[str, Amount]) -> None:
    """Turn the masses of a batch into kg/m³ if it is one cubic metre, else into shares."""
    parts = {name: np.nan_to_num(amount.parts) for name, amount in amounts.items()}
    binder = np.where(parts["binder"] > 0, parts["binder"], sum(parts[n] for n in BINDER_PARTS))
    if not any(numbers.any() for numbers in parts.values()):
        for amount in amounts.values():
            amount.kg = first_of(amount.kg, amount.parts)
        return
    units = {f.header.unit.text for f in sheet.named(*CONSTITUENTS) if f.header.unit}
    known = binder[binder > 0]
    typical = float(np.median(known)) if len(known) else 0
    volume = 0.9144**3 if "lb" in units else 1.0
    total = float(np.median(sum(parts.values())))
    whole = not parts["fine_aggregate"].any() or 1700 < total / volume < 3200
    if "parts" not in units and whole and 150 < typical / volume < 1200:
        sheet.notes.append(
            f"The masses are read as those of one cubic {'metre' if volume == 1 else 'yard'}."
        )
        for amount in amounts.values():
            amount.kg = first_of(amount.kg, amount.parts / volume)
        return
    sheet.notes.append("The masses are of a batch of unknown volume: only their ratios are kept.")
    coarse = parts["coarse_aggregate"] + parts["recycled_aggregate"]
    for name, amount in amounts.items():
        base = coarse if name == "recycled_aggregate" else binder
        amount.pct = first_of(amount.pct, 100 * amount.parts / np.where(base > 0, base, np.nan))
        amount.pct[amount.parts == 0] = 0


def _binder(sheet: Sheet, amounts: dict[str, Amount], described: Mask, w_b: Floats) -> Floats:
    """Return the binder's mass where it is given or adds up. An addition not listed is zero."""
    cement = amounts["cement"]
    for name in (*ADDITIONS, OTHER):
        amount = amounts[name]
        absent = described & ~amount.given & ~amount.unknown
        none = absent | (np.fmax(np.fmax(amount.kg, amount.pct), amount.of_cement) == 0)
        amount.kg[none], amount.pct[none], amount.of_cement[none] = 0, 0, np.nan
    # Shares "of cement" are on top of it where its mass is given, and replace it otherwise.
    for name in (*ADDITIONS, OTHER):
        amount = amounts[name]
        amount.kg = first_of(amount.kg, cement.kg * amount.of_cement / 100)
        amount.pct = first_of(amount.pct, np.where(np.isnan(cement.kg), amount.of_cement, np.nan))
    parts = [amounts[name] for name in BINDER_PARTS]
    weighed = np.nansum([part.kg for part in parts], axis=0)
    as_shares = np.any([np.isnan(part.kg) & (part.pct > 0) for part in parts], axis=0)
    added = binder_of_parts(_columns(amounts))
    mixed = np.isnan(amounts["binder"].kg) & as_shares & (cement.kg > 0) & (added > 0)
    if mixed.any() and not sheet.exact:
        # "Cement content" often means the whole binder, with the additions as shares of it.
        water = amounts["water"].kg
        as_whole, as_part = (np.abs(water / m - w_b) < W_B_TOLERANCE / 2 for m in (weighed, added))
        extreme = ((added > _RICH_BINDER) | (water / added < _LOW_W_B)) & ~as_part
        canonical = any(field.header.canonical for field in sheet.named("cement"))
        if not canonical and (as_whole[mixed].all() or extreme[mixed].any()):
            whole = mixed & (weighed == cement.kg) & np.isnan(cement.pct)
            added[whole], cement.kg[whole] = cement.kg[whole], np.nan
            reading = "the whole binder, since as cement alone it would not fit the mix"
        else:
            reading = "cement alone. If it is the whole binder, name its column binder"
        sheet.notes.append(f"Beside additions in %, the cement's mass is read as {reading}.")
    return first_of(amounts["binder"].kg, added)


def _from_w_c(
    sheet: Sheet, amounts: dict[str, Amount], w_c: Floats, binder: Floats, needed: Mask
) -> Floats:
    """Read w/c as w/b, unless the masses or the header show that it is water to cement alone."""
    if not (fields := sheet.named("w_c")):
        return w_c
    water, cement = amounts["water"].kg, amounts["cement"].kg
    added = np.sum([amounts[name].pct for name in BINDER_PARTS[1:]], axis=0)
    share = first_of(cement / binder, 1 - added / 100)
    alone = tidy(w_c * share)
    if fields[0].header.says("alone"):
        return alone
    unchecked = needed & (share < 1) & ~np.isnan(w_c) & np.isnan(water / binder)
    if unchecked.any():
        known = ~np.isnan(alone)
        # A series at one w/b shows itself by a w/c that rises just as the cement falls.
        series = np.ptp(alone[known]) < 0.01 and np.ptp(w_c[known]) > 2 * W_B_TOLERANCE
        label, other = fields[0].label, settle(fields[0], "water to cement alone")
        if series or (w_c[unchecked] > _HIGH_W_B).any():
            sheet.doubts.append(
                f"{label} could be water to the whole binder, or to cement alone. "
                f"Choose with {settle(fields[0], 'w_b')} or {other}."
            )
        sheet.notes.append(
            f"{label} is read as water to the whole binder, additions included "
            f"({sheet.some(unchecked)}). If it is not, give {other}."
        )
    return np.where(np.abs(water / cement - w_c) < np.abs(water / binder - w_c), alone, w_c)


def _recycled_aggregate(sheet: Sheet, amounts: dict[str, Amount], described: Mask) -> None:
    """Take recycled aggregate that is not listed as none, and a share of it out of a total."""
    coarse, recycled = amounts["coarse_aggregate"], amounts["recycled_aggregate"]
    none = (described | coarse.given) & ~recycled.given & ~recycled.unknown
    none |= np.fmax(recycled.kg, recycled.pct) == 0
    recycled.kg[none], recycled.pct[none] = 0, 0

    split = np.isnan(recycled.kg) & (recycled.pct > 0) & (coarse.kg > 0)
    if not split.any():
        return
    # Is the coarse aggregate the natural part or all of it? The usual total decides.
    miss_as_part = np.abs(coarse.kg / (1 - recycled.pct / 100) - _USUAL_COARSE)
    miss_as_total = np.abs(coarse.kg - _USUAL_COARSE)
    if all(f.header.canonical and not f.mapped for f in sheet.named("coarse_aggregate")):
        total = split & (miss_as_total <= miss_as_part)
    else:
        total = split & (miss_as_total[split].mean() <= miss_as_part[split].mean())
    recycled.kg = np.where(total, coarse.kg * recycled.pct / 100, recycled.kg)
    coarse.kg = np.where(total, coarse.kg - recycled.kg, coarse.kg)
    readings = {
        "the total, recycled part included": total,
        "its natural part alone": split & ~total,
    }
    for reading, rows in readings.items():
        if rows.any():
            where = "" if rows[split].all() else f" ({sheet.some(rows)})"
            sheet.notes.append(f"The coarse aggregate is read as {reading}{where}.")


def _material(sheet: Sheet, mix: Arrays, amounts: dict[str, Amount]) -> None:
    """Set the material: as stated, else as the aggregates or the title show it."""
    fine, coarse, recycled = (mix[f"{name}_kg_m3"] for name in AGGREGATES)
    no_stones = (coarse + np.nan_to_num(recycled) == 0) & ~(mix["recycled_aggregate_pct"] > 0)
    no_stones &= ~amounts["recycled_aggregate"].unknown
    stones = ("coarse_aggregate", "recycled_aggregate", "aggregate")
    unstated = np.isnan(first_of(coarse, mix["aggregate_kg_m3"])) & ~(recycled > 0)
    unstated &= ~amounts["coarse_aggregate"].unknown
    # Our own columns have gaps wherever a list of mixes leaves them out; others' mean unknown.
    unstated &= all(field.header.canonical for field in sheet.named(*stones))
    full = mix["binder_kg_m3"] + mix["water_kg_m3"] + fine > _LIGHT_MORTAR
    title = sheet.table.titles.lower()
    titled = "mortar" in title and "concrete" not in title and not sheet.named(*stones)
    mortar = (no_stones & (fine > 0)) | (unstated & full & (not sheet.exact)) | titled
    shown = np.select([mortar, no_stones & (fine == 0)], ["mortar", "paste"], "concrete")

    stated = read_choice(sheet, "material")
    mix["material"] = first_of(stated, shown.astype(object))
    if (inferred := ~is_filled(stated) & (shown != "concrete")).any():
        sheet.notes.append(f"With no coarse aggregate, {sheet.some(inferred)} is not concrete.")
    none = np.isnan(coarse) & (mix["material"] != "concrete") & ~amounts[stones[0]].unknown
    mix["coarse_aggregate_kg_m3"] = np.where(none, 0, coarse)
    mix["aggregate_kg_m3"] = total_aggregate(mix)


def _note_unlisted_binder(sheet: Sheet, mix: Arrays) -> None:
    short = np.sum([mix[f"{name}_pct"] for name in BINDER_PARTS], axis=0) < 100 - SHARE_TOLERANCE
    if (short & ~sheet.refused).any() and not sheet.exact:
        sheet.notes.append(
            f"The parts listed make up less than the whole binder ({sheet.some(short)}): "
            "the rest counts as an addition of unknown kind."
        )


def _cement_types(sheet: Sheet) -> np.ndarray:
    """Return the cement type column, or the type in the header of the cement that a mix uses."""
    types = sheet.no_text()
    fields = sheet.named("cement")
    used = np.sum([field.values.number > 0 for field in fields], axis=0)
    for field in fields:
        types[(field.values.number > 0) & (used == 1)] = field.header.cement_type
    return first_of(read_text_column(sheet, *sheet.named("cement_type")), types)


def _refuse_crumbs(sheet: Sheet, mix: Arrays) -> None:
    for name in AGGREGATES[:2]:
        crumbs = (mix[f"{name}_kg_m3"] > 0) & (mix[f"{name}_kg_m3"] < 5)
        sheet.refuse(
            crumbs & ~sheet.refused,
            next(iter(sheet.named(name)), None),
            lambda _: (
                "Less than 5 kg/m³ of aggregate is a ratio, or has a thousands separator.",
                "Write the mass in kg/m³, as in 1040.",
            ),
        )


def _remark(sheet: Sheet, mix: Arrays, from_masses: Floats) -> None:
    if sheet.exact:
        return
    declared, good = mix["declared_w_b"], ~sheet.refused
    conflicts = np.flatnonzero(good & w_b_differs(from_masses, declared))
    for line in conflicts[:5]:
        sheet.notes.append(
            f"{sheet.mixes[line]}: w/b is declared as {declared[line]:.3g}, but the masses give "
            f"{from_masses[line]:.3f}, which is used."
        )
    if len(conflicts) > 5:
        sheet.notes.append(f"The same holds for {len(conflicts) - 5:,} more rows.")
    if (filled := good & (mix["limestone_pct"] > 0) & ~np.isnan(from_masses)).any():
        line = int(filled.argmax())
        without = from_masses[line] / max(1 - mix["limestone_pct"][line] / 100, 0.01)
        sheet.notes.append(
            f"Limestone counts as binder: w/b of {sheet.mixes[line]} is {from_masses[line]:.3f} "
            f"with it, and {without:.3f} without."
        )
    if (other := good & (mix[f"{OTHER}_pct"] > 0)).any():
        labels = ", ".join(field.label for field in sheet.named(OTHER))
        sheet.notes.append(f"{labels} counts as binder of unknown kind ({sheet.some(other)}).")
    for field in sheet.named(*ADMIXTURES):
        units = [own or field.header.unit for own in field.values.units]
        if not field.header.unit and any(unit and unit.text == "%" for unit in units):
            sheet.notes.append(f"{field.label} in % is read as % of binder.")
        poured = np.array([bool(unit and unit.kind in ("volume", "dose")) for unit in units])
        for line in np.flatnonzero(poured[field.values.unit] & (field.values.number > 0))[:1]:
            stated = stated_density(sheet)
            density, mass = stated or ADMIXTURE_DENSITY, mix[f"{field.name}_kg_m3"][line]
            origin = "the table notes" if stated else "is assumed"
            example = f" ({sheet.mixes[line]}: {mass / density:.3g} L/m³ is {mass:.4g} kg/m³)"
            sheet.notes.append(
                f"{field.label} is a volume, turned into mass at the density of {density:g} kg/L "
                f"that {origin}{example if mass > 0 else ''}."
            )
