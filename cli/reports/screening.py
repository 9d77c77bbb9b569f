"""The screening report, block by block."""

import numpy as np
import pandas as pd

from ...kb.arrays import floats
from ...kb.cements import parse_cement
from ...kb.mix.composition import binder_shares
from ...kb.mix.conditions import treated
from ...kb.scales import scale
from ...kb.vocabulary import ADDITIONS, NOT_REPORTED, PROPERTIES, QUANTITIES
from ...models.assessment import CARBONATION_YEARS, Assessment, Estimate
from ...models.screening import Screening
from ...models.wording import joined, word
from .. import output
from .blocks import Block
from .changes import change
from .micp import brief_blocks, report_blocks
from .predictions import answer_notes, grade, listed, remarks, rounded, span
from .production import production_blocks

#: The nearest records are listed for this many mixes.
NEAREST_FOR = 12


def screening_blocks(
    found: Screening, limit: int = output.MAX_TABLE_ROWS, with_assumptions: bool = False
) -> list[Block]:
    """Return the report on the first `limit` mixes, and the verdicts on the `limit` best."""
    shown = range(min(limit, len(found.assessment)))
    blocks = production_blocks(found.runs, limit)
    blocks += [_chloride(found, shown), _other_properties(found.assessment, shown)]
    micp = report_blocks(found.micp) if with_assumptions else brief_blocks(found.micp)
    blocks += [*_nearest(found, shown), *micp, *_what_if(found, limit)]
    blocks.append(_foundation(found))
    if found.verdicts:
        from ...models.verdicts.judging import assumptions
        from .verdicts import assumption_block, verdict_block

        blocks.insert(0, verdict_block(found.verdicts, found.assessment, limit))
        if with_assumptions:
            blocks.append(assumption_block(assumptions(found.verdicts.project)))
    return blocks


def _binders(mixes: pd.DataFrame) -> list[str]:
    """Describe each binder by its additions, those inside a blended cement included."""
    labels = {f"{name}_pct": QUANTITIES[f"{name}_pct"].label for name in ADDITIONS}
    labels["unnamed_pct"] = "other"
    texts, binders = [], binder_shares(mixes).to_dict("records")
    for shares, mix in zip(binders, mixes.itertuples(), strict=True):
        parts = [f"{shares[name]:.0f} % {labels[name]}" for name in labels if shares[name] >= 0.5]
        plain = parse_cement(mix.cement_type).family or "cement"
        texts.append("\n".join(parts) or ("not known" if pd.isna(mix.cement_pct) else plain))
    return texts


def _chloride(screening: Screening, shown: range) -> Block:
    found, dnssm = screening.assessment, screening.assessment.dnssm
    w_b, binders = floats(found.mixes, "w_b"), _binders(found.mixes.iloc[shown])
    table = pd.DataFrame(
        {
            "Mix": found.names[mix],
            "Binder": binders[mix],
            "w/b": "–" if np.isnan(w_b[mix]) else f"{w_b[mix]:.2f}",
            "Dnssm": _value(dnssm, mix),
            "90 % range": span(dnssm.low[mix], dnssm.high[mix]),
            "Resistance (chance)": grade(found.resistance[mix], found.resistance_chance[mix]),
            "Basis": word(dnssm.basis[mix]),
        }
        for mix in shown
    )
    lines = remarks(found.names[shown], (_chloride_notes(found, mix) for mix in shown))
    rows, later = screening.at_other_ages
    for row, name in enumerate(found.names[screening.reading.numbers[rows.index[: len(shown)]]]):
        value = f"~{rounded(later.value[row])} ({span(later.low[row], later.high[row])})"
        why = answer_notes(later, row, ("outside", "assumed"))
        if not np.isnan(later.value[row]):
            lines.append(f"{name} at {later.age_days[row]:g} d: {'; '.join([value, *why])}.")
    lines += _left_out(found)
    if advice := screening.next_test:
        lines.append(advice.describe())
    note = (
        "Dnssm in 10⁻¹² m²/s; ~ marks a prediction, and the chance is that of a test giving that "
        "class. The limits (2.5, 5, 10, 15) are Nilsson and Gjørv's for 28-day NT Build 492 "
        "results; the standard itself sets none."
    )
    title = "Chloride resistance at 28 days · NT Build 492 classes"
    return Block(title, table, ("w/b", "Dnssm", "90 % range"), [note], lines)


def _value(estimate: Estimate, mix: int) -> str:
    value = estimate.value[mix]
    if estimate.measured[mix] or np.isnan(value):
        return output.number(value)
    return f"~{rounded(value)}"


def _chloride_notes(found: Assessment, mix: int) -> list[str]:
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
    notes = answer_notes(predicted, mix)
    if not np.isnan(value):
        estimated = "" if np.isnan(predicted.value[mix]) else "; the 28-day value is estimated"
        texts.append(f"measured {output.number(value)} at {age:g} d{estimated}")
        alone = {"results": ((found.names[mix], age),), "more": 0, "stored": 0}
        if (used := predicted.calibrated_on[mix]) and used.figures == alone:
            del notes[0]  # it would say the same again
    return texts + notes


def _left_out(found: Assessment) -> list[str]:
    """Name the results that the report makes no use of, so that none vanishes unseen."""
    results = found.results
    used = ["dnssm", "charge_passed", "resistivity", "strength", "carbonation_depth"]
    reasons = {
        "of a treated specimen": treated(results),
        "a bound, not a value": results["qualifier"] != "=",
        "not part of a screening": ~results["property"].isin(used),
    }
    lines = []
    for reason, rows in reasons.items():
        for name, left in results[rows].groupby("property", sort=False):
            mixes = listed(found.names[left["number"]])
            lines.append(f"{mixes}: {PROPERTIES[str(name)].label} not used, since it is {reason}.")
    return lines


def _other_properties(found: Assessment, shown: range) -> Block:
    specimens = found.strength.specimen
    table = pd.DataFrame(
        {
            "Mix": found.names[mix],
            "Strength, MPa": f"{_with_range(found.strength, mix)} {specimens[mix] or ''}".strip(),
            "Carbonation, mm": _with_range(found.carbonation, mix),
            "Charge passed": _charge(found, mix),
        }
        for mix in shown
    )
    note = (
        f"Mean strength at 28 days, and natural carbonation after {CARBONATION_YEARS} years under "
        "shelter, with 90 % ranges."
    )
    if found.charge.done[shown].any():
        note += " Charge passed has ASTM C1202's classes, and gives no Dnssm class."
    else:
        table = table.drop(columns="Charge passed")
    lines = remarks(found.names[shown], (_other_notes(found, mix) for mix in shown))
    return Block("Strength and carbonation", table, (), [note], lines)


def _with_range(estimate: Estimate, mix: int) -> str:
    if estimate.measured[mix]:
        return f"{_value(estimate, mix)} measured"
    if np.isnan(estimate.value[mix]):
        return "–"
    text = f"{_value(estimate, mix)} ({span(estimate.low[mix], estimate.high[mix])})"
    return f"{text} †" if estimate.predicted.outside[mix] else text


def _charge(found: Assessment, mix: int) -> str:
    value, days = found.charge.value[mix], found.charge.age_days[mix]
    if np.isnan(value):
        return "–"
    age = "" if np.isnan(days) else f" at {days:g} d"
    return f"{output.number(value)} C{age}\n{found.penetrability[mix]} penetrability"


def _other_notes(found: Assessment, mix: int) -> list[str]:
    """Keep to what changes how a figure may be used; JSON has every reason."""
    texts = []
    for label, estimate in (("strength", found.strength), ("carbonation", found.carbonation)):
        predicted = estimate.predicted
        if estimate.measured[mix]:
            notes = answer_notes(predicted, mix, ["conflict"])
        else:
            notes = answer_notes(predicted, mix, ["calibrated_on", "conflict", "no_number"])
            for reason in predicted.reasons[mix]:
                if reason.code == "outside":
                    notes.append(f"outside the data (†): {joined(reason.figures['items'], ', ')}")
        texts += [f"{label}, {note}" for note in notes]
    test = found.carbonation.test
    if not np.isnan(test.value[mix]):
        co2 = "" if np.isnan(test.co2_pct[mix]) else f" at {test.co2_pct[mix]:g} % CO₂"
        depth, days = output.number(test.value[mix]), test.exposure_days[mix]
        texts.append(f"carbonation measured, {depth} mm after {days:g} d{co2}")
    if not np.isnan(ohm_m := found.resistivity.value[mix]):
        days = found.resistivity.age_days[mix]
        age = "" if np.isnan(days) else f" at {days:g} d"
        texts.append(f"resistivity measured, {output.number(ohm_m)} Ω·m{age}")
    if found.penetrability_borderline[mix]:
        texts.append(f"borderline {found.penetrability_borderline[mix]} penetrability")
    return texts


def _nearest(found: Screening, shown: range) -> list[Block]:
    records = found.nearest(limit=min(NEAREST_FOR, len(shown)))
    if records.empty:
        return []
    names = found.assessment.names
    table = pd.DataFrame(
        {
            "Mix": np.where(records["row"].duplicated(), "", names[records["row"]]),
            "Source": records["source"],
            "w/b": records["w_b"].map("{:.2f}".format),
            "Fly ash, %": records["fly_ash_pct"].map("{:.0f}".format),
            "Slag, %": records["slag_pct"].map("{:.0f}".format),
            "Dnssm": records["value"].map(output.number),
            "Alike": (records["distance"] <= 1).map(output.cell),
        }
    )
    first = f"For the first {NEAREST_FOR} mixes. " if len(names) > NEAREST_FOR else ""
    note = f"{first}For a source's records and citation: mixlife query --source NAME"
    return [Block("Nearest published records", table, list(table.columns[2:6]), [note])]


def _what_if(found: Screening, limit: int) -> list[Block]:
    if found.what_if is None:
        return []
    rows, lines = [], []
    for name, group in found.what_if.groupby("property", sort=False):
        label, noun = PROPERTIES[str(name)].label, scale(str(name)).noun
        best, worst, evidence = group[
            ["best_reduction_pct", "worst_reduction_pct", "evidence"]
        ].iloc[0]
        if pd.isna(best):
            lines.append(f"No {found.application} figure for {label}, so no what-if: {evidence}.")
            continue
        adverse = f"; worst: {change(worst)} %" if worst else ""
        lines.append(
            f"Best change of {label}: {change(best)} %{adverse}. Thin evidence: {evidence}."
        )
        for row in group.head(limit).to_dict("records"):
            ends = dict.fromkeys([row["class_worst_case"], row["class_best_case"]])
            reach = f"{' to '.join(ends)} {noun}" if row["classes"] else "cannot tell"
            test = "Dnssm" if name == "dnssm" else "charge, C"
            values = (rounded(row[end]) for end in ("worst_case", "untreated", "best_case"))
            rows.append((row["mix"], test, *values, reach))
    headers = ["Mix", "Test", "Worst case", "No effect", "Best case", "Could reach"]
    shown = [h for h in headers if h != "Worst case" or found.what_if["worst_reduction_pct"].any()]
    table = pd.DataFrame(rows, columns=headers)[shown] if rows else None
    note = "A what-if, not a prediction: it changes no class and no verdict. Run a trial."
    title = f"What if · {found.application} MICP treatment"
    return [Block(title, table, shown[2:-1], [note], lines)]


def _foundation(found: Screening) -> Block:
    labels = {"dnssm": "Dnssm", "strength": "Strength", "carbonation_depth": "Carbonation"}
    lines = [f"{label}: {found.models[name].summary.describe()}" for name, label in labels.items()]
    return Block("What the predictions rest on", remarks=lines)
