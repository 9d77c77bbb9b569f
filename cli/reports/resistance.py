"""The blocks of a screening on chloride: Dnssm, and any charge passed or resistivity."""

import numpy as np
import pandas as pd

from ...kb.arrays import floats
from ...kb.cements import parse_cement
from ...kb.messages import first_few
from ...kb.mix.composition import binder_shares
from ...kb.mix.conditions import treated
from ...kb.scales import resistivity_kind
from ...kb.vocabulary import ADDITIONS, NOT_REPORTED, PROPERTIES, QUANTITIES
from ...models.assessment import Assessment
from ...models.printed_units import amount
from ...models.screening import Screening
from ...models.wording import word
from .. import output
from .blocks import Block, filled_table, table_width
from .predictions import NAMED, answer_notes, grade, remarks, rounded, span

#: These say only why a range is as wide as it is, or repeat the basis. They wait for the details.
_ROUTINE = ("assumed", "not_given", "other_region", "ungraded", "calibrated_on")


def _binders(mixes: pd.DataFrame) -> list[str]:
    """Describe each binder by its additions, those inside a blended cement included."""
    labels = {f"{name}_pct": QUANTITIES[f"{name}_pct"].label for name in ADDITIONS}
    labels["unnamed_pct"] = "other"
    texts, binders = [], binder_shares(mixes).to_dict("records")
    for shares, mix in zip(binders, mixes.itertuples(), strict=True):
        parts = [
            f"{output.dosage(shares[n])} {label}" for n, label in labels.items() if shares[n] >= 0.5
        ]
        plain = parse_cement(mix.cement_type).family or "cement"
        texts.append("\n".join(parts) or ("not known" if pd.isna(mix.cement_pct) else plain))
    return texts


def chloride_block(screening: Screening, shown: range, details: bool) -> Block:
    """Return each mix's Dnssm and class, with what bears on them."""
    found, dnssm = screening.assessment, screening.assessment.dnssm
    w_b, binders = floats(found.mixes, "w_b"), _binders(found.mixes.iloc[shown])
    table = pd.DataFrame(
        {
            "Mix": found.names[mix],
            "Binder": binders[mix],
            "w/b": "–" if np.isnan(w_b[mix]) else f"{w_b[mix]:.2f}",
            "Dnssm": _dnssm(found, mix),
            "90 % range": span(dnssm.low[mix], dnssm.high[mix]),
            "Resistance (chance)": grade(found.resistance[mix], found.resistance_chance[mix]),
            "Basis": word(dnssm.basis[mix]),
        }
        for mix in shown
    )
    if not details and table_width(table, gap=1) > 80:
        table = table.drop(columns="Binder")
    lines = remarks(found.names[shown], (_chloride_notes(found, mix, details) for mix in shown))
    rows, later = screening.at_other_ages
    for row, name in enumerate(found.names[screening.reading.numbers[rows.index[: len(shown)]]]):
        value = f"~{rounded(later.value[row])} ({span(later.low[row], later.high[row])})"
        why = answer_notes(later, row, ("outside", "assumed"))
        if not np.isnan(later.value[row]):
            lines.append(f"{name} at {later.age_days[row]:g} d: {'; '.join([value, *why])}.")
    lines += _left_out(screening)
    if advice := screening.next_test:
        lines.append(advice.describe())
    note = (
        "Dnssm is the chloride migration coefficient, in 10⁻¹² m²/s: lower is better. A ~ marks "
        "a prediction. The chance is that of a test giving that class."
    )
    if details:
        note += (
            " The limits (2.5, 5, 10, 15) are Nilsson and Gjørv's for 28-day NT Build 492 "
            "results; the standard itself sets none."
        )
    title = "Chloride resistance at 28 days · NT Build 492 classes"
    return Block(title, table, ("w/b", "Dnssm", "90 % range"), [note], lines)


def _dnssm(found: Assessment, mix: int) -> str:
    value = found.dnssm.value[mix]
    if found.dnssm.measured[mix] or np.isnan(value):
        return output.number(value)
    return f"~{rounded(value)}"


def _chloride_notes(found: Assessment, mix: int, details: bool) -> list[str]:
    test, predicted = found.dnssm.test, found.dnssm.predicted
    value, age, method = test.value[mix], test.age_days[mix], test.method[mix]
    texts = []
    if not np.isnan(value) and np.isnan(age):
        texts.append("the result has no age, and is taken as a 28-day one")
    if method not in (None, NOT_REPORTED, "NT Build 492"):
        texts.append(f"measured by {method}, and the classes are meant for NT Build 492")
    if (material := found.mixes["material"].iloc[mix]) != "concrete":
        texts.append(f"a {material}, and the classes are meant for concrete")
    if found.dnssm.measured[mix]:
        if found.resistance_borderline[mix]:
            texts.append(f"borderline {found.resistance_borderline[mix]}")
        return texts + answer_notes(predicted, mix, ["conflict"])
    codes = {"conflict", "calibrated_on", *(reason.code for reason in predicted.reasons[mix])}
    notes = answer_notes(predicted, mix, codes if details else codes.difference(_ROUTINE))
    if not np.isnan(value):
        estimated = "" if np.isnan(predicted.value[mix]) else "; the 28-day value is estimated"
        texts.append(f"measured {output.number(value)} at {age:g} d{estimated}")
        alone = {"results": ((found.names[mix], age),), "more": 0, "stored": 0}
        if details and (used := predicted.calibrated_on[mix]) and used.figures == alone:
            del notes[0]  # it would say the same again
    return texts + notes


def _left_out(screening: Screening) -> list[str]:
    """Name the results that the report makes no use of, so that none vanishes unseen."""
    found, verdicts = screening.assessment, screening.verdicts
    results = found.results
    used = ["dnssm", "charge_passed", "resistivity", "strength", "carbonation_depth"]
    if verdicts and verdicts.lives.ageing.any():  # there is a life in chloride
        used.append("bulk_diffusion")
    reasons = {
        "of a treated specimen": treated(results),
        "a bound, not a value": results["qualifier"] != "=",
        "not part of a screening": ~results["property"].isin(used),
    }
    lines = []
    for reason, rows in reasons.items():
        for name, left in results[rows].groupby("property", sort=False):
            mixes = first_few(dict.fromkeys(found.names[left["number"]]), NAMED)
            lines.append(f"{mixes}: {PROPERTIES[str(name)].label} not used, since it is {reason}.")
    return lines


def electrical_blocks(found: Assessment, shown: range) -> list[Block]:
    """Return the classes of the charges and resistivities that were measured, if any were."""
    tested = [mix for mix in shown if found.charge.done[mix] or found.resistivity.done[mix]]
    if not tested:
        return []
    table = filled_table(
        {"Mix": found.names[mix], **_charge(found, mix), **_resistivity(found, mix)}
        for mix in tested
    )
    near = (found.penetrability_borderline[mix] for mix in tested)
    lines = remarks(
        found.names[tested],
        ([f"its charge is borderline {name} penetrability"] if name else [] for name in near),
    )
    notes = ["Measured. Low penetrability is good. Neither test gives a Dnssm or its class."]
    if (found.resistivity.done & pd.isna(found.resistivity_class))[tested].any():
        notes.append("A resistivity has a class only if its method says surface or bulk.")
    return [Block("Charge passed (ASTM C1202) and resistivity", table, (), notes, lines)]


def _at(days: float) -> str:
    return "" if np.isnan(days) else f" at {days:g} d"


def _charge(found: Assessment, mix: int) -> dict[str, str]:
    test, text = found.charge, "–"
    if test.done[mix]:
        text = f"{output.number(test.value[mix])} C{_at(test.age_days[mix])}"
    return {"Charge": text, "Penetrability": found.penetrability[mix] or "–"}


def _resistivity(found: Assessment, mix: int) -> dict[str, str]:
    test, text = found.resistivity, "–"
    if test.done[mix]:
        value = amount(float(f"{test.value[mix]:.3g}"), "Ω·m")
        text = f"{value}{_at(test.age_days[mix])} {resistivity_kind(test.method[mix]) or ''}"
    return {"Resistivity": text.strip(), "Penetrability ": found.resistivity_class[mix] or "–"}
