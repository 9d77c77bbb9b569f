"""The screening report, block by block."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ...kb.cements import binder_shares, parse_cement
from ...kb.scales import scale
from ...kb.vocabulary import ADDITIONS, PROPERTIES, QUANTITIES
from ...models.screening import CARBONATION_YEARS, Screening, distinct_names
from .. import output
from .answers import answer_notes, grade, remarks, rounded, span
from .blocks import Block
from .treatment import change, evidence_note, treatment_blocks

#: The nearest records are listed for this many mixes.
NEAREST_FOR = 12
Row = dict[Any, Any]


def screening_blocks(found: Screening, limit: int = output.MAX_TABLE_ROWS) -> list[Block]:
    """Return the report on the first `limit` mixes, and the verdicts on the `limit` best."""
    named = found.mixes.assign(mix=distinct_names(found.mixes))
    shown = named.head(limit)
    blocks = [_chloride(found, shown), _other_properties(shown), *_nearest(found, shown)]
    blocks += [*_treatment(found), *_what_if(found, limit), _foundation(found)]
    if found.project:
        from .verdicts import verdict_block

        blocks.insert(0, verdict_block(named, found.project, limit))
    return blocks


def _binders(mixes: pd.DataFrame) -> list[str]:
    """Describe each binder by its additions, those inside a blended cement included."""
    texts = []
    shares = binder_shares(mixes).to_dict("records")
    for share, mix in zip(shares, mixes.to_dict("records"), strict=True):
        parts = [
            f"{share[f'{name}_pct']:.0f} % {QUANTITIES[f'{name}_pct'].label}"
            for name in ADDITIONS
            if share[f"{name}_pct"] >= 0.5
        ]
        parts += [f"{share['unnamed_pct']:.0f} % other"] * (share["unnamed_pct"] >= 0.5)
        plain = parse_cement(mix["cement_type"]).family or "cement"
        texts.append("\n".join(parts) or ("not known" if pd.isna(mix["cement_pct"]) else plain))
    return texts


def _chloride(found: Screening, shown: pd.DataFrame) -> Block:
    rows = shown.to_dict("records")
    table = pd.DataFrame(
        {
            "Mix": row["mix"],
            "Binder": binder,
            "w/b": "–" if pd.isna(row["w_b"]) else f"{row['w_b']:.2f}",
            "Dnssm": _value(row["dnssm"], row["basis"] == "measured"),
            "90 % range": span(row["dnssm_low"], row["dnssm_high"]),
            "Resistance (chance)": grade(
                row["class"], row["class_chance"], row["outside"] and row["basis"] != "measured"
            ),
            "Basis": row["basis"],
        }
        for row, binder in zip(rows, _binders(shown), strict=True)
    )
    lines = remarks(table["Mix"].tolist(), map(_chloride_notes, rows))
    for row in found.other_ages.head(len(rows)).to_dict("records"):
        why = [
            text for text in row["reasons"].split("; ") if text.startswith(("effect", "outside"))
        ]
        value = f"~{rounded(row['value'])} ({span(row['low'], row['high'])})"
        lines.append(f"{row['mix']} at {row['age_days']:g} d: {'; '.join([value, *why])}.")
    lines += _left_out(found)
    if advice := found.next_test:
        lines.append(advice.describe())
    note = (
        "Dnssm in 10⁻¹² m²/s; ~ marks a prediction, and the chance is that of a test giving that "
        "class. The limits (2.5, 5, 10, 15) are Nilsson and Gjørv's for 28-day NT Build 492 "
        "results; the standard itself sets none."
    )
    title = "Chloride resistance at 28 days · NT Build 492 classes"
    return Block(title, table, ("w/b", "Dnssm", "90 % range"), [note], lines)


def _value(value: float, measured: bool) -> str:
    return output.number(value) if measured or value != value else f"~{rounded(value)}"


def _chloride_notes(row: Row) -> list[str]:
    value, age, method = row["measured_dnssm"], row["measured_age_days"], row["measured_method"]
    texts = []
    if pd.notna(value) and pd.isna(age):
        texts.append("the result has no age, and is taken as a 28-day one")
    if pd.notna(method) and method != "NT Build 492":
        texts.append(f"measured by {method}, and the classes are meant for NT Build 492")
    if row["material"] != "concrete":
        texts.append(f"a {row['material']}, and the classes are meant for concrete")
    if row["basis"] == "measured":
        texts += [f"borderline {row['borderline']}"] * pd.notna(row["borderline"])
        return texts + [f"conflict: {row['conflict']}"] * bool(row["conflict"])
    if pd.notna(value):
        texts.append(f"measured {output.number(value)} at {age:g} d; the 28-day value is estimated")
        if row["calibrated_on"] == f"{row['mix']} at {age:g} d":
            row = {**row, "calibrated_on": ""}
    return texts + answer_notes(row)


def _left_out(found: Screening) -> list[str]:
    """Name the results that the report makes no use of, so that none vanishes unseen."""
    results = found.results
    used = ["dnssm", "charge_passed", "strength", "carbonation_depth"]
    reasons = {
        "of a treated specimen": results["treatment"].notna(),
        "a bound, not a value": results["qualifier"] != "=",
        "not part of a screening": ~results["property"].isin(used),
    }
    lines = []
    for reason, rows in reasons.items():
        for name, left in results[rows].groupby("property", sort=False):
            mixes = distinct_names(found.mixes).iloc[left["number"]].tolist()
            text = f"{PROPERTIES[str(name)].label} not used, since it is {reason}"
            lines += remarks([*mixes, None], [*[[text]] * len(mixes), []])
    return lines


def _other_properties(shown: pd.DataFrame) -> Block:
    rows = shown.to_dict("records")
    table = pd.DataFrame(
        {
            "Mix": row["mix"],
            "Strength, MPa": _with_range(row, "strength")
            + (f" {row['specimen']}" if pd.notna(row["specimen"]) else ""),
            "Carbonation, mm": _with_range(row, "carbonation_depth"),
            "Charge passed": _charge(row),
        }
        for row in rows
    )
    notes = [
        f"Mean strength at 28 days, and natural carbonation after {CARBONATION_YEARS} years under "
        "shelter, with 90 % ranges."
    ]
    if shown["charge_passed"].isna().all():
        table = table.drop(columns="Charge passed")
    else:
        notes[0] += " Charge passed has ASTM C1202's classes, and gives no Dnssm class."
    lines = remarks(table["Mix"].tolist(), map(_other_notes, rows))
    return Block("Strength and carbonation", table, (), notes, lines)


def _with_range(row: Row, name: str) -> str:
    if row.get(f"{name}_measured"):
        return f"{output.number(row[name])} measured"
    if pd.isna(row[name]):
        return "–"
    bounds = span(row[f"{name}_low"], row[f"{name}_high"])
    return f"~{rounded(row[name])} ({bounds})" + " †" * row[f"{name}_outside"]


def _charge(row: Row) -> str:
    if pd.isna(row["charge_passed"]):
        return "–"
    age = "" if pd.isna(row["charge_age_days"]) else f" at {row['charge_age_days']:g} d"
    return f"{output.number(row['charge_passed'])} C{age}\n{row['penetrability']} penetrability"


def _other_notes(row: Row) -> list[str]:
    """Keep to what changes how a figure may be used; JSON has every reason."""
    texts = []
    for name, label in (("strength", "strength"), ("carbonation_depth", "carbonation")):
        kept = ["conflict"]
        kept += [] if row.get(f"{name}_measured") else ["calibrated", "outside", "no number"]
        notes = answer_notes(row, f"{name}_")
        texts += [
            f"{label}, {text.replace('the data', 'the data (†)')}"
            for text in notes
            if text.startswith(tuple(kept))
        ]
    if pd.notna(row["measured_carbonation_mm"]):
        co2 = row["carbonation_co2_pct"]
        texts.append(
            f"carbonation measured, {output.number(row['measured_carbonation_mm'])} mm after "
            f"{row['carbonation_days']:g} d{'' if pd.isna(co2) else f' at {co2:g} % CO₂'}"
        )
    if pd.notna(row["penetrability_borderline"]):
        texts.append(f"borderline {row['penetrability_borderline']} penetrability")
    return texts


def _nearest(found: Screening, shown: pd.DataFrame) -> list[Block]:
    records = found.nearest(limit=min(NEAREST_FOR, len(shown)))
    if records.empty:
        return []
    names = shown["mix"].iloc[records["row"]].to_numpy()
    table = pd.DataFrame(
        {
            "Mix": pd.Series(names).mask(records["row"].duplicated(), ""),
            "Source": records["source"],
            "w/b": records["w_b"].map("{:.2f}".format),
            "Fly ash, %": records["fly_ash_pct"].map("{:.0f}".format),
            "Slag, %": records["slag_pct"].map("{:.0f}".format),
            "Dnssm": records["value"].map(output.number),
            "Alike": (records["distance"] <= 1).map(output.cell),
        }
    )
    first = f"For the first {NEAREST_FOR} mixes. " * (len(found.mixes) > NEAREST_FOR)
    note = f"{first}For a source's records and citation: mixlife query --source NAME"
    return [Block("Nearest published records", table, list(table.columns[2:6]), [note])]


def _treatment(found: Screening) -> list[Block]:
    chloride = found.micp[found.micp["property"].isin(["dnssm", "charge_passed"])]
    chloride = chloride[chloride["treatment"] == "micp"].head(output.MAX_TABLE_ROWS)
    blocks = treatment_blocks(chloride, full=False, heading="MICP treatment on record · ")
    note = f"{evidence_note(chloride)} All of the evidence: mixlife micp"
    return [*blocks[:-1], replace(blocks[-1], notes=[note])] if blocks else []


def _what_if(found: Screening, limit: int) -> list[Block]:
    if found.what_if is None:
        return []
    rows, lines = [], []
    for name, group in found.what_if.groupby("property", sort=False):
        label, noun = PROPERTIES[str(name)].label, scale(str(name)).noun
        best, evidence = group[["best_reduction_pct", "evidence"]].iloc[0]
        if pd.isna(best):
            lines.append(f"No {found.application} result of {label} is on record, so no what-if.")
            continue
        lines.append(f"Best change of {label}: {change(best)} %. Thin evidence: {evidence}.")
        for row in group.head(limit).to_dict("records"):
            ends = dict.fromkeys([row["class_untreated"], row["class_best_case"]])
            reach = f"{' to '.join(ends)} {noun}" if row["classes"] else "cannot tell"
            test = "Dnssm" if name == "dnssm" else "charge, C"
            rows.append(
                (row["mix"], test, *map(rounded, (row["untreated"], row["best_case"])), reach)
            )
    headers = ["Mix", "Test", "No effect", "Best case", "Could reach"]
    table = pd.DataFrame(rows, columns=headers) if rows else None
    note = "A what-if, not a prediction: it changes no class and no verdict. Run a trial."
    return [
        Block(f"What if · {found.application} MICP treatment", table, headers[2:4], [note], lines)
    ]


def _foundation(found: Screening) -> Block:
    labels = {"dnssm": "Dnssm", "strength": "Strength", "carbonation_depth": "Carbonation"}
    lines = [f"{label}: {found.models[name].summary.describe()}" for name, label in labels.items()]
    return Block("What the predictions rest on", remarks=lines)
