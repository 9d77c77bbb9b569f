"""Verdicts and the assumptions behind them, as blocks of a report."""

from typing import Any

import pandas as pd

from ...models.life import Project, beta_text, years_text
from .. import output
from .answers import remarks
from .blocks import Block


def verdict_block(mixes: pd.DataFrame, project: Project, limit: int) -> Block:
    """Return the best `limit` mixes by rank, each with its deciding reason and its next test."""
    rows = mixes.sort_values("rank", kind="stable").head(limit).to_dict("records")
    table = pd.DataFrame(_row(row, project) for row in rows)
    table = table.loc[:, (table != "–").any()]
    said = [
        " ".join(
            f"{text.rstrip('.')}."
            for text in (
                row["reason"],
                row["next_test"] and f"Next: {row['next_test']}",
                row["tied_with"] and f"Cannot be separated from {row['tied_with']}",
                row["notes"],
            )
            if text
        )
        for row in rows
    ]
    names = [row["mix"] for row in rows]
    lines = remarks(names, ([text] for text in said))
    carbon = ([f"CO₂e: {row['co2_note']}"] * bool(row["co2_note"]) for row in rows)
    notes = remarks(names, carbon)
    recalled = {text: None for row in rows for text in row["unconfirmed"].split("; ") if text}
    if recalled:
        notes.append(f"* Rests on unconfirmed figures: {'; '.join(recalled)}.")
    if project.least_strength:
        notes.append("A mean strength proves no strength class.")
    if "β" in table:
        notes.append("Life is the 90 % range of the years until the steel is depassivated.")
    right = [name for name in table if name not in ("Mix", "Verdict")]
    return Block(f"Verdicts · {project.describe()}", table, right, notes, lines)


def _row(row: dict[Any, Any], project: Project) -> dict[str, str]:
    target = project.value("target_beta")
    betas = [row[name] for name in ("beta", "beta_best") if pd.notna(row[name])]
    ends = dict.fromkeys(beta_text(beta, target).removeprefix("β ") for beta in betas)
    lives = dict.fromkeys(years_text(row[name]) for name in ("life_low", "life_high"))
    cover, carbon = row["cover_needed_mm"], row["co2_kg_m3"]
    return {
        "Rank": str(row["rank"]),
        "Mix": row["mix"],
        "Verdict": row["verdict"] + " *" * bool(row["unconfirmed"]),
        "β": " to ".join(ends) or "–",
        "Life, years": " to ".join(lives),
        "Cover needed": f"{cover:.0f} mm" if cover > 0 else "> 200 mm" if betas else "–",
        "CO₂e, kg/m³": output.cell(None) if pd.isna(carbon) else f"{carbon:.0f}",
    }


def assumption_block(assumptions: pd.DataFrame) -> Block:
    """Return assumptions with their sources as footnotes."""
    sources = list(dict.fromkeys(assumptions["source"]))
    table = pd.DataFrame(
        {
            "Assumption": row["assumption"] + " *" * (not row["confirmed"]),
            "Value": row["value"],
            "Source": str(sources.index(row["source"]) + 1),
        }
        for row in assumptions.to_dict("records")
    )
    unconfirmed = "" if assumptions["confirmed"].all() else "* Unconfirmed. "
    notes = [
        " ".join(f"({number}) {text}." for number, text in enumerate(sources, 1)),
        f"{unconfirmed}Set any of these with --project; see: mixlife life template",
    ]
    return Block("Assumptions", table, ["Source"], notes)
