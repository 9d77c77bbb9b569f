"""MICP results as rows of text, for the terminal and the HTML report alike."""

from typing import Any

import pandas as pd

from ...kb.scales import CLASS_AGE_DAYS, scale_of
from ...kb.treatments import Treatment
from ...kb.vocabulary import PROPERTIES
from ...models.lab.trials import Bounds, Effect
from .. import output
from .blocks import Block, filled_table
from .changes import change, change_span

_CAVEATS = {
    "charge_passed": "Salts left by a bacterial medium may raise the charge passed.",
    "dnssm": "EN 12390-18 excludes surface-treated specimens from its migration test.",
}


def treatment_blocks(comparisons: pd.DataFrame, full: bool, heading: str = "") -> list[Block]:
    """Return one table for each property. The `full` ones add ages, counts and caveats."""
    blocks = []
    judged = bool((comparisons["verdict"] != Effect.NO_VERDICT).any())
    for name, group in comparisons.groupby("property", sort=False):
        quantity, classes = PROPERTIES[name], scale_of(name)
        rows = group.to_dict("records")
        noun = classes.noun.capitalize() if classes else ""
        variants = _variants(group)
        table = filled_table(
            _row(row, variant, noun, full, judged)
            for row, variant in zip(rows, variants, strict=True)
        )
        notes = [_CAVEATS[name]] if full and name in _CAVEATS else []
        if full and name == "dnssm" and (group["age_days"] > CLASS_AGE_DAYS[1]).any():
            notes.append("The classes are meant for 28 days.")
        label = f"{heading}{quantity.label}" if heading else quantity.label.capitalize()
        title = f"{label}, {quantity.unit}"
        blocks.append(Block(title, table, ("Control", "Treated", "Change"), notes))
    return blocks


def change_of(row: dict[Any, Any]) -> str:
    """Write one comparison's change: its figure, else its reported range, else its words."""
    if pd.notna(row["reduction_pct"]):
        return f"{change(row['reduction_pct'])} %"
    if row["basis"] == Bounds.WORDS:
        return row["reported_change"]
    return change_span(row["reduction_low_pct"], row["reduction_high_pct"])


def _variants(rows: pd.DataFrame) -> list[list[str]]:
    """Return what tells each treated group from the others of its trial."""
    trials = rows.groupby(["source", "trial", "treatment"], dropna=False)
    found: list[list[str]] = [[] for _ in range(len(rows))]
    words = {"mix": "{}", "organism": "{}", "cells_per_ml": "{:.3g} cells/mL", "method": "{}"}
    for name, wording in words.items():
        differs = (trials[name].transform("nunique") > 1) & rows[name].notna()
        for texts, value, shown in zip(found, rows[name], differs, strict=True):
            if shown:
                texts.append(wording.format(value))
    return found


def _row(
    row: dict[Any, Any], variant: list[str], noun: str, full: bool, judged: bool
) -> dict[str, str]:
    known = {name: value for name, value in row.items() if pd.notna(value)}
    interval = row["basis"] == Bounds.INTERVAL
    span = change_span(row["reduction_low_pct"], row["reduction_high_pct"]) if interval else ""
    details = [known.get("application", ""), *variant]
    name = "medium only" if row["treatment"] == Treatment.MEDIUM else row["treatment"]
    if "label" in known:
        details.append(f"{known['label']} ({'MICP' if name == Treatment.MICP else name})")
    elif name != Treatment.MICP:
        details.append(name)
    if row["against"] != Treatment.CONTROL:
        details.append(f"against {row['against']}")
    if known.get("material", "concrete") != "concrete":
        details.append(row["material"])
    if full and "age_days" in known:
        details.append(f"{row['age_days']:g} d")
    if "control" in known and known.get("unit") != PROPERTIES[row["property"]].unit:
        details.append(f"in {known['unit']}" if "unit" in known else "unit not given")
    if known.get("best_case"):
        details.append("best case")
    counts = {
        side: f"\nn = {row[f'n_{side}']:.0f}" if full and known.get(f"n_{side}", 1) > 1 else ""
        for side in ("control", "treated")
    }
    classes = f"{row['class_before']} → {row['class_after']}" if "class_before" in known else ""
    verdict = row["verdict"] if judged else ""
    return {
        "Trial": " ".join(str(known[name]) for name in ("source", "trial") if name in known) or "–",
        "Treatment": ", ".join(filter(None, details)) or "–",
        "Control": output.cell(row["control"]) + counts["control"],
        "Treated": output.cell(row["treated"]) + counts["treated"],
        "Change": f"{change_of(row)}\n{span}".strip(),
        noun or "Verdict": "\n".join(filter(None, [classes, verdict])) or "–",
    }


def evidence_note(comparisons: pd.DataFrame) -> str:
    """Say how much the comparisons can bear."""
    bare = int((comparisons["verdict"] == Effect.NO_VERDICT).sum())
    notes = []
    if bare < len(comparisons):
        notes.append("Under a change stands its 95 % interval (Welch's, on logarithms).")
    if bare:
        notes.append(
            "A single pair or a reported effect has no replicates and gives no verdict "
            f"({bare} of {len(comparisons)} here)."
        )
    return " ".join(notes)
