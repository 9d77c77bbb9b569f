"""The words for a prediction: its range, its class and the reasons for them."""

from collections.abc import Collection, Container, Iterable
from typing import Any

import pandas as pd

from ...models.predictions import Predictions
from ...models.wording import joined, word
from .. import output

#: A remark names this many mixes, and counts the rest.
_NAMED = 6


def rounded(value: float) -> str:
    """Write a prediction with no more digits than it has earned."""
    if pd.isna(value):
        return "–"
    return f"{value:.1f}" if 1 <= value < 20 else output.number(value, 2)


def span(low: float, high: float) -> str:
    """Write a range."""
    return "–" if pd.isna(low) else f"{rounded(low)}–{rounded(high)}"


def grade(name: Any, chance: float) -> str:
    """Write a class with its chance."""
    if pd.isna(name):
        return "cannot tell"
    return name if pd.isna(chance) else f"{name} ({output.percent(chance)})"


def answer_notes(predicted: Predictions, row: int, only: Container[str] | None = None) -> list[str]:
    """Say what a row was calibrated on, what conflicts, and why its range is wider.

    `only` chooses among these by the codes of their reasons.
    """
    calibrated, conflicts = predicted.calibrated_on[row], predicted.conflicts[row]
    notes = [(reason.code, word(reason)) for reason in predicted.reasons[row]]
    if conflicts:
        notes.insert(0, ("conflict", f"conflict: {joined(conflicts, ', and ')}"))
    if calibrated:
        notes.insert(0, ("calibrated_on", f"calibrated on {word(calibrated)}"))
    return [text for code, text in notes if only is None or code in only]


def remarks(mixes: Collection[Any], texts: Iterable[Iterable[str]]) -> list[str]:
    """Give each text once, with the mixes that it applies to. `texts` has a list for each mix."""
    applies: dict[str, list[str]] = {}
    for mix, own in zip(mixes, texts, strict=True):
        for text in dict.fromkeys(own):
            applies.setdefault(text, []).append(str(mix))
    return [
        f"{'All' if len(named) == len(mixes) > 2 else listed(named)}: {text.rstrip('.')}."
        for text, named in applies.items()
    ]


def listed(mixes: Iterable[str]) -> str:
    """Name the first few mixes, each once, and count the others."""
    names = list(dict.fromkeys(mixes))
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
