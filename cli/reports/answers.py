"""The words for a prediction: its range, its class and the reasons for them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from .. import output

#: A remark names this many mixes, and counts the rest.
_NAMED = 6


def rounded(value: float) -> str:
    """Write a prediction with no more digits than it has earned."""
    if value != value:
        return "–"
    return f"{value:.1f}" if 1 <= value < 20 else output.number(value, 2)


def span(low: float, high: float) -> str:
    """Write a range."""
    return f"{rounded(low)}–{rounded(high)}" if low == low else "–"


def grade(name: Any, chance: float, outside: bool) -> str:
    """Write a class with its chance. Outside the data, no class is given."""
    if outside or pd.isna(name):
        return "cannot tell"
    return f"{name} ({output.percent(chance)})" if chance == chance else name


def answer_notes(row: Mapping[Any, Any], prefix: str = "") -> list[str]:
    """Return what a prediction was calibrated on, what conflicts, and why its range is wider."""
    calibrated, conflict = row[f"{prefix}calibrated_on"], row[f"{prefix}conflict"]
    texts = [calibrated and f"calibrated on {calibrated}", conflict and f"conflict: {conflict}"]
    return [text for text in (*texts, *row[f"{prefix}reasons"].split("; ")) if text]


def remarks(mixes: Sequence[Any], texts: Iterable[Iterable[str]]) -> list[str]:
    """Give each text once, with the mixes that it applies to. `texts` has a list for each mix."""
    applies: dict[str, list[str]] = {}
    for mix, own in zip(mixes, texts, strict=True):
        for text in dict.fromkeys(own):
            applies.setdefault(text, []).append(str(mix))
    lines = []
    for text, named in applies.items():
        names = list(dict.fromkeys(named))
        who = ", ".join(names[:_NAMED])
        who += f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        lines.append(f"{'All' if len(named) == len(mixes) > 2 else who}: {text.rstrip('.')}.")
    return lines
