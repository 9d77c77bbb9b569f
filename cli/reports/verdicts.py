"""Verdicts and the assumptions behind them, as blocks of a report."""

import numpy as np
import pandas as pd

from ...models.assessment import Assessment
from ...models.life.project import MAX_COVER_MM
from ...models.screening.table import in_words
from ...models.verdicts.judging import Verdicts
from ...models.wording import beta_text, word, years_text
from .blocks import Block
from .predictions import remarks


def verdict_block(verdicts: Verdicts, found: Assessment, limit: int) -> Block:
    """Return the best `limit` mixes by rank, each with its deciding reason and its next test."""
    best, project, names = verdicts.order[:limit], verdicts.project, found.names
    table = pd.DataFrame(_row(verdicts, mix, names[mix]) for mix in best)
    table = table.loc[:, (table != "–").any()]
    lines = remarks(names[best], ([_explanation(verdicts, mix, names)] for mix in best))
    carbon = ([f"CO₂e: {word(note)}"] if note else [] for note in verdicts.co2_notes[best])
    notes = remarks(names[best], carbon)
    recalled = dict.fromkeys(name for mix in best for name in verdicts.decisions[mix].unconfirmed)
    if recalled:
        notes.append(f"* Rests on unconfirmed figures: {'; '.join(recalled)}.")
    if project.least_strength and any(mix not in found.strength.many for mix in best):
        notes.append("A mean strength proves no strength class.")
    if "β" in table:
        notes.append("Life is the 90 % range of the years until the steel is depassivated.")
    right = [name for name in table if name not in ("Mix", "Verdict")]
    return Block(f"Verdicts · {project.describe()}", table, right, notes, lines)


def _explanation(verdicts: Verdicts, mix: int, names: np.ndarray) -> str:
    said, tied = in_words(verdicts.decisions[mix]), ", ".join(names[verdicts.ties[mix]])
    texts = (
        said["reason"],
        said["next_test"] and f"Next: {said['next_test']}",
        tied and f"Cannot be separated from {tied}",
        said["notes"],
    )
    return " ".join(f"{text.rstrip('.')}." for text in texts if text)


def _row(verdicts: Verdicts, mix: int, name: str) -> dict[str, str]:
    decision, lives = verdicts.decisions[mix], verdicts.lives
    rank, carbon, cover = verdicts.rank[mix], verdicts.co2_kg_m3[mix], lives.cover_needed_mm[mix]
    row = {
        "Rank": "–" if np.isnan(rank) else f"{rank:.0f}",
        "Mix": name,
        "Verdict": f"{decision.verdict!s} *" if decision.unconfirmed else str(decision.verdict),
        **dict.fromkeys(("β", "Life, years", "Cover needed"), "–"),
        "CO₂e, kg/m³": "–" if np.isnan(carbon) else f"{carbon:.0f}",
    }
    if not np.isnan(lives.beta[mix]):
        years = (years_text(life[mix]) for life in (lives.life_low, lives.life_high))
        row["β"] = beta_text(lives.beta[mix], verdicts.project.value("target_beta"))
        row["Life, years"] = " to ".join(dict.fromkeys(years))
        row["Cover needed"] = f"{cover:.0f} mm" if cover > 0 else f"> {MAX_COVER_MM:g} mm"
    return row


def assumption_block(assumptions: pd.DataFrame) -> Block:
    """Return assumptions with their sources as footnotes."""
    sources = list(dict.fromkeys(assumptions["source"]))
    table = pd.DataFrame(
        {
            "Assumption": row["assumption"] if row["confirmed"] else f"{row['assumption']} *",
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
