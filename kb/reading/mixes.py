"""Each mix in full: what follows from the amounts given, and which mixes cannot exist."""

from dataclasses import replace

import numpy as np

from ..vocabulary import ADDITIONS, AGGREGATES, MATERIALS, MIX_QUANTITIES
from .amounts import ADMIXTURE_DENSITY, Amount, read_amounts, stated_density
from .cells import Floats, Mask, is_filled
from .columns import (
    explain_impossible,
    first_of,
    read_choice,
    read_number_column,
    read_text_column,
    tidy,
)
from .sheet import Arrays, Sheet, settle
from .words import ADMIXTURES, BINDER_PARTS, CONSTITUENTS, OTHER, subject_of

#: Shares may miss 100 % by this much, and w/b its declared value by this much, through rounding.
SHARE_TOLERANCE, W_B_TOLERANCE = 1.5, 0.02
#: More binder (kg/m³) or a lower w/b than this is rare outside ultra-high-performance concrete.
_RICH_BINDER, _LOW_W_B = 650, 0.28
#: A higher w/b than this is rare, and so is a mortar lighter than this (kg/m³).
_HIGH_W_B, _LIGHT_MORTAR = 0.8, 2000


def read_mix_columns(sheet: Sheet) -> Arrays:
    """Return the mix columns and ``declared_w_b``, with everything that follows filled in."""
    mix: Arrays = {}
    for name, quantity in MIX_QUANTITIES.items():
        if subject_of(name) == name:
            mix[name] = _numbers(sheet, name, quantity.name)
    mix["cement_type"] = _cement_types(sheet)
    amounts = read_amounts(sheet)
    with np.errstate(all="ignore"):
        _scale_batches(sheet, amounts)
        stated = first_of(mix["w_b"], amounts["water"].pct / 100)
        declared = _numbers(sheet, "declared_w_b", "w_b")
        w_c = _numbers(sheet, "w_c", "w_b", high=10)
        described = is_filled(first_of(stated, declared, w_c)) | is_filled(mix["cement_type"])
        described |= np.any([amounts[name].given for name in ("binder", *BINDER_PARTS)], axis=0)

        binder = _binder(sheet, amounts, described, stated)
        water = amounts["water"].kg
        stated = first_of(stated, _from_w_c(sheet, amounts, w_c, binder, np.isnan(stated)))
        from_masses = water / binder
        w_b = first_of(first_of(from_masses, stated), declared)
        mix["w_b"] = np.where(np.abs(w_b - stated) < 1e-8, stated, tidy(w_b))
        mix["declared_w_b"] = (
            declared if sheet.exact and sheet.named("declared_w_b") else first_of(declared, stated)
        )
        binder = first_of(binder, water / w_b)
        amounts["binder"].kg, amounts["water"].kg = binder, first_of(water, w_b * binder)
        _shares(sheet, amounts, binder, described)
        mix["material"] = _aggregates(sheet, amounts, described)

    for name, amount in amounts.items():
        for column, numbers in ((f"{name}_kg_m3", amount.kg), (f"{name}_pct", amount.pct)):
            if column in MIX_QUANTITIES:
                mix[column] = tidy(numbers)
    dosed = np.fmax(amounts["air_entrainer"].kg, amounts["air_entrainer"].pct)
    mix["air_entrained"] = first_of(mix["air_entrained"], np.sign(dosed))
    _refuse_impossible(sheet, mix)
    _remark(sheet, mix, amounts, from_masses)
    return mix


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
    shared = np.sum([np.where(np.isnan(part.kg), part.pct, 0) for part in parts], axis=0)
    added = np.where((weighed > 0) & (shared < 100), weighed / (1 - shared / 100), np.nan)
    # A part given both ways fixes the whole, as "cement 280 kg/m³, 70 %" does.
    added = first_of(added, np.where(cement.pct > 0, 100 * cement.kg / cement.pct, np.nan))
    mixed = np.isnan(amounts["binder"].kg) & (shared > 0) & (cement.kg > 0) & (added > 0)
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


def _shares(sheet: Sheet, amounts: dict[str, Amount], binder: Floats, described: Mask) -> None:
    """Fill in each constituent's mass and share from the other, and the cement as the rest."""
    for name in (*BINDER_PARTS, *ADMIXTURES, "fine_aggregate", "coarse_aggregate", "aggregate"):
        amount = amounts[name]
        from_mass = np.where(amount.kg == 0, 0, 100 * amount.kg / binder)
        if name in BINDER_PARTS:
            _refuse_disagreement(sheet, name, from_mass, amount.pct)
        amount.pct = first_of(amount.pct, from_mass)
    cement, additions = amounts["cement"], [amounts[name] for name in BINDER_PARTS[1:]]
    total = np.nansum([part.pct for part in (cement, *additions)], axis=0)
    allowed = np.where(np.isnan(cement.pct), 100 + 1e-6, 100 + SHARE_TOLERANCE)
    sheet.refuse(
        (total > allowed) & ~sheet.refused,
        None,
        lambda line: (
            f"The parts of the binder add up to {total[line]:.4g} %, which is over 100 %.",
            "Check each share, and whether it is in % or kg/m³.",
        ),
    )
    none = np.all([part.pct == 0 for part in (cement, *additions)], axis=0) & np.isnan(binder)
    problem = ("The mix has no binder.", "Give the cement or an addition.")
    sheet.refuse(none & ~sheet.refused, None, problem)
    for part in additions:  # nothing is left for an unknown one
        part.pct[np.isnan(part.pct) & (total >= 100 - 1e-6)] = 0
    rest = np.maximum(100 - np.sum([part.pct for part in additions], axis=0), 0)
    cement.pct = first_of(cement.pct, np.where(described, rest, np.nan))
    for name, amount in amounts.items():
        if name in (*BINDER_PARTS, *ADMIXTURES):
            amount.pct = np.where(
                amount.pct <= 100 + SHARE_TOLERANCE, np.minimum(amount.pct, 100), amount.pct
            )
        if name not in ("binder", "water", "recycled_aggregate"):
            amount.kg = first_of(amount.kg, np.where(amount.pct == 0, 0, amount.pct * binder / 100))
    short = (total < 100 - SHARE_TOLERANCE) & (np.abs(cement.pct - rest) > SHARE_TOLERANCE)
    if (short & ~sheet.refused).any() and not sheet.exact:
        sheet.notes.append(
            f"The parts listed make up less than the whole binder ({sheet.some(short)}): "
            "the rest counts as an addition of unknown kind."
        )


def _refuse_disagreement(sheet: Sheet, name: str, from_mass: Floats, share: Floats) -> None:
    sheet.refuse(
        (np.abs(from_mass - share) > 2 * SHARE_TOLERANCE) & ~sheet.refused,
        None,
        lambda line: (
            f"The {name} is given as {share[line]:.4g} %, but its mass is "
            f"{from_mass[line]:.4g} % of the binder.",
            "Correct one of them, or keep only one.",
        ),
    )


def _aggregates(sheet: Sheet, amounts: dict[str, Amount], described: Mask) -> np.ndarray:
    """Complete the aggregates, and return the material, which they may show."""
    fine, coarse, recycled = (amounts[name] for name in AGGREGATES)
    none = (described | coarse.given) & ~recycled.given & ~recycled.unknown
    none |= np.fmax(recycled.kg, recycled.pct) == 0
    recycled.kg[none], recycled.pct[none] = 0, 0
    split = np.isnan(recycled.kg) & (recycled.pct > 0) & (coarse.kg > 0)
    if split.any():
        # Is the coarse aggregate the natural part or all of it? A mix holds about 1,050 kg/m³.
        as_natural = coarse.kg / (1 - recycled.pct / 100)
        natural = np.mean(np.abs(as_natural - 1050)[split]) < np.mean(
            np.abs(coarse.kg - 1050)[split]
        )
        whole = as_natural if natural else coarse.kg
        recycled.kg = np.where(split, whole * recycled.pct / 100, recycled.kg)
        coarse.kg = np.where(split, whole - recycled.kg, coarse.kg)
        sheet.notes.append(
            "The coarse aggregate is read as "
            + ("its natural part alone." if natural else "the total, recycled part included.")
        )
    recycled.pct = first_of(recycled.pct, 100 * recycled.kg / (recycled.kg + coarse.kg))

    stones = coarse.kg + np.nan_to_num(recycled.kg)
    no_stones = (stones == 0) & ~(recycled.pct > 0) & ~recycled.unknown
    kinds = no_stones * ((fine.kg > 0) + 2 * (fine.kg == 0))
    if not sheet.named("coarse_aggregate", "recycled_aggregate", "aggregate"):
        title = sheet.table.titles.lower()
        full = amounts["binder"].kg + amounts["water"].kg + fine.kg > _LIGHT_MORTAR
        kinds[full | ("mortar" in title and "concrete" not in title)] = MATERIALS.index("mortar")
    stated = read_choice(sheet, "material")
    material = first_of(stated, np.array(MATERIALS, dtype=object)[kinds])
    if (inferred := ~is_filled(stated) & (kinds > 0)).any():
        sheet.notes.append(f"With no coarse aggregate, {sheet.some(inferred)} is not concrete.")
    coarse.kg[np.isnan(coarse.kg) & (material != "concrete") & ~coarse.unknown] = 0
    total = amounts["aggregate"]
    total.kg = first_of(total.kg, fine.kg + coarse.kg + recycled.kg)
    return material


def _cement_types(sheet: Sheet) -> np.ndarray:
    """Return the cement type column, or the type in the header of the cement that a mix uses."""
    types = sheet.no_text()
    fields = sheet.named("cement")
    used = np.sum([field.values.number > 0 for field in fields], axis=0)
    for field in fields:
        types[(field.values.number > 0) & (used == 1)] = field.header.cement_type
    return first_of(read_text_column(sheet, *sheet.named("cement_type")), types)


def _refuse_impossible(sheet: Sheet, mix: Arrays) -> None:
    """Check what was worked out; what was given has been checked in its cell."""
    for name, quantity in MIX_QUANTITIES.items():
        numbers = mix[name]

        def explain(line: int, name: str = name) -> tuple[str, str]:
            message, _ = explain_impossible(MIX_QUANTITIES[name], mix[name][line])
            return f"From the amounts given, {message}", "Check the amounts and their units."

        outside = (numbers < quantity.possible[0]) | (numbers > quantity.possible[1])
        sheet.refuse(outside & ~sheet.refused, None, explain)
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


def _remark(sheet: Sheet, mix: Arrays, amounts: dict[str, Amount], from_masses: Floats) -> None:
    if sheet.exact:
        return
    declared, good = mix["declared_w_b"], ~sheet.refused
    conflicts = np.flatnonzero(good & (np.abs(from_masses - declared) > W_B_TOLERANCE))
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
    if (other := good & (amounts[OTHER].pct > 0)).any():
        labels = ", ".join(field.label for field in sheet.named(OTHER))
        sheet.notes.append(f"{labels} counts as binder of unknown kind ({sheet.some(other)}).")
    for field in sheet.named(*ADMIXTURES):
        units = [own or field.header.unit for own in field.values.units]
        if not field.header.unit and any(unit and unit.text == "%" for unit in units):
            sheet.notes.append(f"{field.label} in % is read as % of binder.")
        poured = np.array([bool(unit and unit.kind in ("volume", "dose")) for unit in units])
        for line in np.flatnonzero(poured[field.values.unit] & (field.values.number > 0))[:1]:
            stated = stated_density(sheet)
            density, mass = stated or ADMIXTURE_DENSITY, amounts[field.name].kg[line]
            origin = "the table notes" if stated else "is assumed"
            example = f" ({sheet.mixes[line]}: {mass / density:.3g} L/m³ is {mass:.4g} kg/m³)"
            sheet.notes.append(
                f"{field.label} is a volume, turned into mass at the density of {density:g} kg/L "
                f"that {origin}{example if mass > 0 else ''}."
            )
