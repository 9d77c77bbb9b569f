"""The mixes of a table, from its masses, shares, volumes or parts.

What follows from them is worked out by `mixlife.kb.mix.composition`.
"""

import re
from dataclasses import dataclass, replace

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
from ..vocabulary import ADDITIONS, AGGREGATES, MATERIALS, MIX_QUANTITIES, PROPERTIES, Quantity
from .cells import Says
from .columns import convert, read_choice, read_number_column, read_text_column, refuse_bounds
from .headers import accepts
from .tables import Arrays, Field, Sheet, settle
from .units import Unit
from .words import UNSTORED, subject_of

#: kg/L, usual for a polycarboxylate superplasticizer. Used, and said, where a table gives none.
ADMIXTURE_DENSITY = 1.08
_DENSITY = re.compile(r"(?:density|specific gravity|\bs\.?g\.?)\D{0,12}(1[.,]\d{1,3})", re.I)
#: A blank is zero for these, as people leave out what a mix does not contain.
_OPTIONAL = (*ADDITIONS, OTHER, "recycled_aggregate")
#: A higher w/b than this is rare, and so is a mortar or a concrete lighter than these (kg/m³).
_HIGH_W_B, _LIGHT_MORTAR, _LIGHT_CONCRETE = 0.8, 2000, 2200
#: The binder and the coarse aggregate of a usual concrete, and the latter's range, in kg/m³.
_USUAL_BINDER, _USUAL_COARSE, _COARSE = 400, 1050, (650, 1400)
_W_B = MIX_QUANTITIES["w_b"]
_W_C = replace(_W_B, label="w/c", possible=(_W_B.possible[0], 10))


@dataclass
class Amount:
    """One constituent: kg/m³, % of binder, % of cement, and parts of a batch of any size."""

    kg: Floats
    pct: Floats
    of_cement: Floats
    parts: Floats
    #: Where a cell says that it is not known.
    unknown: Mask

    @property
    def given(self) -> Mask:
        """Where there is a number in any form."""
        return ~np.isnan(first_of(self.kg, self.pct, self.of_cement, self.parts))


def _read_amounts(sheet: Sheet) -> dict[str, Amount]:
    """Return every constituent. Columns of the same one add up, such as two gravels."""
    empty = sheet.no_numbers
    amounts = {
        name: Amount(empty(), empty(), empty(), empty(), np.zeros(sheet.size, dtype=bool))
        for name in CONSTITUENTS
    }
    slurry_water, blanks = [], []
    for field in sheet.named(*CONSTITUENTS):
        amount, says = amounts[field.name], field.values.says
        found = _read_forms(sheet, field)
        dry = field.mapped and field.header.says("solid") and not field.header.solids_pct
        if field.header.says("slurry") and field.name != "water" and not dry:
            if solids := field.header.solids_pct:
                slurry_water.append((field, found["kg"] * (1 - solids / 100)))
                found = {form: numbers * solids / 100 for form, numbers in found.items()}
            else:
                text = f"{field.label} is a slurry of unknown strength."
                sheet.ask(field, text, f"{field.name} slurry, 50 % solids", field.name + " solids")
        for form, numbers in found.items():
            before = getattr(amount, form)
            setattr(amount, form, first_of(before + np.nan_to_num(numbers), numbers))
        amount.unknown |= says == Says.UNKNOWN
        blank = says == Says.BLANK
        if sheet.exact:
            amount.unknown |= blank
        elif field.name in _OPTIONAL and blank.any() and not blank.all():
            blanks.append(field.label)
    if blanks:
        listed = ", ".join(dict.fromkeys(blanks))
        sheet.advise(f"A blank under {listed} is read as none.", "Write n.r. if it is unknown.")
    for name, amount in amounts.items():
        # One gravel of two is not the total; but a share stands beside an unknown mass.
        forms = [bool(f.header.unit and f.header.unit.kind == "percent") for f in sheet.named(name)]
        if len(forms) > len(set(forms)):
            for numbers in (amount.kg, amount.pct, amount.of_cement, amount.parts):
                numbers[amount.unknown] = np.nan
        amount.unknown &= ~amount.given
    counted = any(f.header.says("total", "effective") for f in sheet.named("water"))
    for field, water in slurry_water:
        if np.nan_to_num(water).any():
            amounts["water"].kg += 0 if counted else np.nan_to_num(water)
            sheet.notes.append(
                f"{field.label} counts as {field.header.solids_pct:g} % {field.name}; the rest is "
                + ("taken to be in the water already." if counted else "added to the water.")
            )
    return amounts


def _read_forms(sheet: Sheet, field: Field) -> dict[str, Floats]:
    """Return one column in each form that its cells take."""
    values, name = field.values, field.name
    found = {form: sheet.no_numbers() for form in ("kg", "pct", "of_cement", "parts")}
    for code, own in enumerate(values.units):
        lines = np.flatnonzero(values.unit == code)
        unit = own or field.header.unit
        if own and own.text == "%" and field.header.unit and field.header.unit.text.startswith("%"):
            unit = field.header.unit
        form, quantity, factor = _form(sheet, field, unit if unit and accepts(name, unit) else None)
        numbers, _, bad = convert(sheet, field, lines, quantity, unit)
        found[form][lines] = numbers * factor
        sheet.refused[lines] |= bad
    refuse_bounds(sheet, field, values.says == Says.NUMBER)
    # None of it is none in any form.
    nothing = (values.says == Says.NOTHING) & (name not in ("binder", "water", "aggregate"))
    nothing |= (values.number == 0) & (values.unit == 0) & (field.header.unit is None)
    if nothing.any():
        usual = max(found, key=lambda form: np.count_nonzero(np.nan_to_num(found[form])))
        stated = field.header.unit and _form(sheet, field, field.header.unit)[0]
        found["kg"][nothing] = np.nan
        found[stated or usual][nothing] = 0
    return found


def _form(sheet: Sheet, field: Field, unit: Unit | None) -> tuple[str, Quantity, float]:
    """Return the form that a unit gives, the quantity to read it as, and a further factor."""
    name = field.name
    mass = MIX_QUANTITIES.get(f"{name}_kg_m3") or replace(
        MIX_QUANTITIES["slag_kg_m3"], name=name, label="addition"
    )
    if unit is None or unit.kind == "mass":
        return "kg", mass, 1

    def loose(text: str, high: float) -> Quantity:
        return replace(mass, unit=text, possible=(0, high), plausible=(0, high))

    if unit.kind == "batch":
        return "parts", loose("kg", 1e6), 1
    if unit.kind == "percent":
        most = 100 if name == OTHER else 5000
        share = MIX_QUANTITIES.get(f"{name}_pct") or loose("% of binder", most)
        on_top = name not in ADMIXTURES and not field.header.says("replacement")
        if unit.text.endswith("of cement") and on_top:
            return "of_cement", loose("%", 1000), 1
        return "pct", share, 1
    density = 1.0 if name == "water" else _stated_density(sheet) or ADMIXTURE_DENSITY
    if unit.kind == "volume":
        return "kg", replace(mass, unit="L/m³"), density
    return "pct", loose("L/100 kg", 0.2), 100 * density


def _stated_density(sheet: Sheet) -> float | None:
    """Return the admixture's density, kg/L, if the table's headers and notes give just one."""
    texts = [sheet.table.titles, *sheet.table.remarks]
    texts += [field.column.text for field in sheet.named(*ADMIXTURES)]
    texts += [text for field in sheet.named("note") for text in field.sample]
    stated = {float(number.replace(",", ".")) for number in _DENSITY.findall(" ".join(texts))}
    return stated.pop() if len(stated) == 1 else None


def read_mix_columns(sheet: Sheet) -> Arrays:
    """Return the mix columns and ``declared_w_b``, with everything that follows filled in."""
    others = [quantity for name, quantity in MIX_QUANTITIES.items() if subject_of(name) == name]
    given = {quantity.name: _numbers(sheet, quantity.name, quantity) for quantity in others}
    cement_types = _cement_types(sheet)
    amounts = _read_amounts(sheet)
    _scale_batches(sheet, amounts)
    stated = first_of(given["w_b"], amounts["water"].pct / 100)
    declared = _numbers(sheet, "declared_w_b", _W_B)
    w_c = _numbers(sheet, "w_c", _W_C)
    described = is_filled(first_of(stated, declared, w_c)) | is_filled(cement_types)
    described |= np.any([amounts[name].given for name in ("binder", *BINDER_PARTS)], axis=0)
    binder = _binder(sheet, amounts, described, stated)
    amounts["binder"].kg = binder
    stated = first_of(stated, _from_w_c(sheet, amounts, w_c, binder, np.isnan(stated)))
    _recycled_aggregate(sheet, amounts, described)

    mix: Arrays
    mix, faults = complete(given | _amount_columns(amounts) | {"w_b": first_of(stated, declared)})
    for fault in faults:
        sheet.refuse(fault.rows & ~sheet.refused, None, fault.explain)
    own_table = sheet.exact and sheet.named("declared_w_b")
    mix["declared_w_b"] = declared if own_table else first_of(declared, stated)
    mix["cement_type"] = cement_types
    _note_unlisted_binder(sheet, mix)
    _material(sheet, mix, amounts)
    _refuse_tiny_aggregates(sheet, mix)
    typed = stated if own_table else mix["declared_w_b"]  # ours differs only if it was edited
    _note_conversions(sheet, mix, typed, amounts["water"].kg / binder)
    return mix


def _amount_columns(amounts: dict[str, Amount]) -> Columns:
    masses = {f"{name}_kg_m3": amount.kg for name, amount in amounts.items()}
    return masses | {f"{name}_pct": amount.pct for name, amount in amounts.items()}


def _numbers(sheet: Sheet, name: str, quantity: Quantity) -> Floats:
    """Return the column of this name, read as that quantity, or NaN if there is none."""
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
    sized = any(field.header.says("volume") for field in sheet.fields)
    if "parts" not in units and not sized and whole and 150 < typical / volume < 1200:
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
        amount.kg = first_of(amount.kg, cement.kg * amount.of_cement / 100)
        amount.pct = first_of(amount.pct, np.where(np.isnan(cement.kg), amount.of_cement, np.nan))
    parts = [amounts[name] for name in BINDER_PARTS]
    weighed = np.nansum([part.kg for part in parts], axis=0)
    as_shares = np.any([np.isnan(part.kg) & (part.pct > 0) for part in parts], axis=0)
    water = amounts["water"].kg
    if not sheet.named("cement", "binder") and not sheet.exact:
        stones = first_of(
            amounts["aggregate"].kg, np.nansum([amounts[n].kg for n in AGGREGATES], 0)
        )
        others = [f.values.number for f in sheet.fields if f.header.says("other_material")]
        full = np.nansum([weighed, water, stones, *others], axis=0) > _LIGHT_CONCRETE
        if (none := full & (weighed > 0) & ~as_shares & np.isnan(w_b)).any():
            cement.kg[none], cement.pct[none] = 0, 0
            sheet.notes.append(
                "No cement is listed, and the rest fills a cubic metre: it has none."
            )
    added = binder_of_parts(_amount_columns(amounts))
    mixed = np.isnan(amounts["binder"].kg) & as_shares & (cement.kg > 0) & (added > 0)
    mixed &= np.isnan(cement.pct) & (not (weighed > cement.kg).any())
    fields = [
        f for f in sheet.named("cement") if not (f.header.canonical or f.header.says("alone"))
    ]
    if mixed.any() and fields and not sheet.exact:
        # "Cement content" often means the whole binder, with the additions as shares of it.
        as_whole, as_part = (np.abs(water / m - w_b) < W_B_TOLERANCE / 2 for m in (weighed, added))
        if (mixed & ~as_whole & ~as_part).any():
            whole, part = (np.abs(m[mixed] - _USUAL_BINDER).mean() for m in (weighed, added))
            text = (
                f"Beside additions in %, {fields[0].label} could be cement alone or all the binder."
            )
            likelier = "binder" if whole < part else "cement alone"
            sheet.ask(fields[0], text, likelier, "binder", "cement alone")
        if (whole := mixed & (np.abs(water / weighed - w_b) < np.abs(water / added - w_b))).any():
            added[whole], cement.kg[whole] = cement.kg[whole], np.nan
            sheet.notes.append(f"{fields[0].label} is all the binder, as the stated w/b shows.")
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
    unchecked = needed & (share < 1) & ~np.isnan(w_c) & np.isnan(water / binder) & ~sheet.refused
    if unchecked.any():
        known = ~np.isnan(alone)
        # A series at one w/b shows itself by a w/c that rises just as the cement falls.
        series = np.ptp(alone[known]) < 0.01 and np.ptp(w_c[known]) > 2 * W_B_TOLERANCE
        label, other = fields[0].label, "water to cement alone"
        if series or (w_c[unchecked] > _HIGH_W_B).any():
            text = f"{label} could be water to cement alone, or to the whole binder."
            sheet.ask(fields[0], text, other, "w_b")
        elif (unchecked & (cement > 0)).any() and not fields[0].mapped:
            text = f"{label} could be water to the whole binder, or to cement alone."
            sheet.ask(fields[0], text, "w_b", other)
        sheet.advise(
            f"{label} is read as water to the whole binder, additions included "
            f"({sheet.some(unchecked)}).",
            f"If it is not, give {settle(fields[0], other)}.",
        )
    return np.where(np.abs(water / cement - w_c) < np.abs(water / binder - w_c), alone, w_c)


def _recycled_aggregate(sheet: Sheet, amounts: dict[str, Amount], described: Mask) -> None:
    """Take recycled aggregate that is not listed as none, and a share of it out of a total."""
    coarse, recycled = amounts["coarse_aggregate"], amounts["recycled_aggregate"]
    none = (described | coarse.given) & ~recycled.given & ~recycled.unknown
    none |= np.fmax(recycled.kg, recycled.pct) == 0
    recycled.kg[none], recycled.pct[none] = 0, 0

    split = (first_of(recycled.kg, recycled.pct) > 0) & (coarse.kg > 0)
    if not split.any():
        return
    # Is the coarse aggregate the natural part or all of it?
    field, weighed = sheet.named("coarse_aggregate")[0], recycled.kg > 0
    as_part = np.where(weighed, coarse.kg + recycled.kg, coarse.kg / (1 - recycled.pct / 100))
    nearer = ~weighed & (np.abs(coarse.kg - _USUAL_COARSE) <= np.abs(as_part - _USUAL_COARSE))
    if field.header.canonical and not field.mapped:
        total = split & nearer
    elif field.header.says("natural", "nca", "total"):
        total = split & (field.header.says("total") and not field.header.says("natural", "nca"))
    else:
        part, whole = (
            np.mean((_COARSE[0] < masses) & (masses < _COARSE[1])) >= 0.9
            for masses in (as_part[split], coarse.kg[split])
        )
        whole &= not (coarse.kg < recycled.kg).any()
        total = split & whole & (not part)
        if (whole and not part) if weighed.any() else part == whole:
            text = f"{field.label} could include the recycled aggregate, or be the natural part."
            choices = ("total coarse aggregate", "natural coarse aggregate")
            likelier = choices[0] if total.any() or nearer[split].mean() > 0.5 else choices[1]
            sheet.ask(field, text, likelier, *choices)
    recycled.kg = np.where(total & ~weighed, coarse.kg * recycled.pct / 100, recycled.kg)
    coarse.kg = np.where(total, coarse.kg - recycled.kg, coarse.kg)
    readings = {"the total, recycled part included": total, "the natural part": split & ~total}
    for reading, rows in readings.items():
        if (rows & (total | ~weighed)).any():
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
    unstated &= all(field.header.canonical and not field.mapped for field in sheet.named(*stones))
    full = mix["binder_kg_m3"] + mix["water_kg_m3"] + fine > _LIGHT_MORTAR
    full |= (amounts["fine_aggregate"].parts > 0) & (not sheet.named(*stones))
    mortar = (no_stones & (fine > 0)) | (unstated & full & (not sheet.exact))
    shown = np.select([mortar, no_stones & (fine == 0)], ["mortar", "paste"], "concrete")
    # Lightweight or rubber aggregate takes the place of either kind.
    replaced = np.any([f.values.number > 0 for f in sheet.named("other_aggregate")], axis=0)
    shown = np.where(replaced, "concrete", shown)
    headers = [sheet.title]
    headers += [field.header for field in sheet.named("mix", *PROPERTIES)]
    said = [name for name in MATERIALS if any(header.says(name) for header in headers)]
    if said in (["mortar"], ["paste"]) and not sheet.named(*stones):
        shown[:] = said[0]

    stated = read_choice(sheet, "material")
    mix["material"] = first_of(stated, shown.astype(object))
    if (inferred := ~is_filled(stated) & (shown != "concrete")).any():
        sheet.notes.append(f"With no coarse aggregate, {sheet.some(inferred)} is not concrete.")
    none = np.isnan(coarse) & (mix["material"] != "concrete") & ~amounts[stones[0]].unknown
    mix["coarse_aggregate_kg_m3"] = np.where(none, 0, coarse)
    mix["aggregate_kg_m3"] = np.where(replaced, amounts["aggregate"].kg, total_aggregate(mix))
    if labels := ", ".join(field.label for field in sheet.named(*UNSTORED) if not field.split):
        sheet.notes.append(f"Not stored, since mixlife has no column for the material: {labels}.")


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


def _refuse_tiny_aggregates(sheet: Sheet, mix: Arrays) -> None:
    message = "Less than 5 kg/m³ of aggregate is a ratio, or has a thousands separator."
    fix = "Write the mass in kg/m³, as in 1040."
    for name in ("fine_aggregate", "coarse_aggregate"):
        tiny = (mix[f"{name}_kg_m3"] > 0) & (mix[f"{name}_kg_m3"] < 5) & ~sheet.refused
        sheet.refuse(tiny, next(iter(sheet.named(name)), None), (message, fix))


def _note_conversions(sheet: Sheet, mix: Arrays, declared: Floats, from_masses: Floats) -> None:
    good = ~sheet.refused
    conflicts = np.flatnonzero(good & w_b_differs(from_masses, declared))
    for line in conflicts[:5]:
        sheet.notes.append(
            f"{sheet.mixes[line]}: w/b is declared as {declared[line]:.3g}, but the masses give "
            f"{from_masses[line]:.3f}, which is used."
        )
    if len(conflicts) > 5:
        sheet.notes.append(f"The same holds for {len(conflicts) - 5:,} more rows.")
    filled = good & (mix["limestone_pct"] > 0) & ~np.isnan(from_masses)
    if filled.any() and not sheet.exact:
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
            stated = _stated_density(sheet)
            density, mass = stated or ADMIXTURE_DENSITY, mix[f"{field.name}_kg_m3"][line]
            origin = "the table notes" if stated else "is assumed"
            example = f" ({sheet.mixes[line]}: {mass / density:.3g} L/m³ is {mass:.4g} kg/m³)"
            sheet.notes.append(
                f"{field.label} is a volume, turned into mass at the density of {density:g} kg/L "
                f"that {origin}{example if mass > 0 else ''}."
            )
