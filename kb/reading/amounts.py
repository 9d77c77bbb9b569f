"""The constituents of the mixes as a table gives them: masses, shares, volumes or parts."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Mask, first_of
from ..mix.composition import ADMIXTURES, CONSTITUENTS, OTHER
from ..vocabulary import ADDITIONS, MIX_QUANTITIES, Quantity
from .cells import Says
from .columns import convert, refuse_bounds
from .headers import accepts
from .sheet import Field, Sheet, settle
from .units import Unit

#: kg/L, usual for a polycarboxylate superplasticizer. Used, and said, where a table gives none.
ADMIXTURE_DENSITY = 1.08
_DENSITY = re.compile(r"(?:density|specific gravity|\bs\.?g\.?)\D{0,12}(1[.,]\d{1,3})", re.I)
#: A blank is zero for these, as people leave out what a mix does not contain.
_OPTIONAL = (*ADDITIONS, OTHER, "recycled_aggregate")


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


def read_amounts(sheet: Sheet) -> dict[str, Amount]:
    """Return every constituent. Columns of the same one add up, such as two gravels."""
    empty = sheet.no_numbers
    amounts = {
        name: Amount(empty(), empty(), empty(), empty(), np.zeros(sheet.size, dtype=bool))
        for name in CONSTITUENTS
    }
    slurry_water, blanks = [], []
    for field in sheet.named(*CONSTITUENTS):
        amount, says = amounts[field.name], field.values.says
        found = _read(sheet, field)
        if field.header.says("slurry") and field.name != "water":
            if solids := field.header.solids_pct:
                slurry_water.append((field, found["kg"] * (1 - solids / 100)))
                found = {form: numbers * solids / 100 for form, numbers in found.items()}
            else:
                sheet.doubts.append(
                    f"{field.label} is a slurry of unknown strength. "
                    f"Give {settle(field, f'{field.name} slurry, 50 % solids')}."
                )
        for form, numbers in found.items():
            before = getattr(amount, form)
            setattr(
                amount, form, np.where(np.isnan(before), numbers, before + np.nan_to_num(numbers))
            )
        amount.unknown |= says == Says.UNKNOWN
        blank = says == Says.BLANK
        if sheet.exact:
            amount.unknown |= blank
        elif field.name in _OPTIONAL and blank.any() and not blank.all():
            blanks.append(field.label)
    if blanks:
        listed = ", ".join(dict.fromkeys(blanks))
        sheet.notes.append(f"A blank under {listed} is read as none; write n.r. if it is unknown.")
    for name, amount in amounts.items():
        # One gravel of two is not the total; but a share stands beside an unknown mass.
        forms = [bool(f.header.unit and f.header.unit.kind == "percent") for f in sheet.named(name)]
        if len(forms) > len(set(forms)):
            for numbers in (amount.kg, amount.pct, amount.of_cement, amount.parts):
                numbers[amount.unknown] = np.nan
        amount.unknown &= ~amount.given
    counted = any(f.header.says("total", "effective", "eff", "free") for f in sheet.named("water"))
    for field, water in slurry_water:
        if np.nan_to_num(water).any():
            amounts["water"].kg += 0 if counted else np.nan_to_num(water)
            sheet.notes.append(
                f"{field.label} counts as {field.header.solids_pct:g} % {field.name}; the rest is "
                + ("taken to be in the water already." if counted else "added to the water.")
            )
    return amounts


def _read(sheet: Sheet, field: Field) -> dict[str, Floats]:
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
        share = MIX_QUANTITIES.get(f"{name}_pct") or replace(
            loose("% of binder", 100 if name == OTHER else 5000), name=name
        )
        if (
            unit.text == "% of cement"
            and name not in ADMIXTURES
            and not field.header.says("replacement", "substitution")
        ):
            return "of_cement", loose("%", 1000), 1
        return "pct", share, 1
    density = 1.0 if name == "water" else stated_density(sheet) or ADMIXTURE_DENSITY
    if unit.kind == "volume":
        return "kg", replace(mass, unit="L/m³"), density
    return "pct", loose("L/100 kg", 0.2), 100 * density


def stated_density(sheet: Sheet) -> float | None:
    """Return the admixture's density, kg/L, if the table's headers and notes give just one."""
    texts = [sheet.table.titles, *sheet.table.remarks]
    texts += [field.column.text for field in sheet.named(*ADMIXTURES)]
    texts += [text for field in sheet.named("note") for text in field.sample]
    stated = {float(number.replace(",", ".")) for number in _DENSITY.findall(" ".join(texts))}
    return stated.pop() if len(stated) == 1 else None
