"""Predictions in words: a range, a class and the reasons, and the report of ``predict``."""

from collections.abc import Collection, Container, Iterable
from typing import Any

import pandas as pd

from ...kb.messages import first_few
from ...kb.mix.mixes import Mixes
from ...kb.paths import PathLike
from ...kb.scales import scale_of
from ...kb.vocabulary import PROPERTIES
from ...models.predict import default_model, prediction_table
from ...models.predictions import Predictions
from ...models.wording import joined, sentence, word
from .. import output
from .blocks import Block

#: A remark names this many mixes, and counts the rest.
NAMED = 6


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


def remarks(
    names: Collection[Any], texts: Iterable[Iterable[str]], every: str = "All", most: int = NAMED
) -> list[str]:
    """Give each text once, with the `most` first names that it applies to, or with `every`.

    `texts` has a list for each name.
    """
    applies: dict[str, list[str]] = {}
    for name, own in zip(names, texts, strict=True):
        for text in dict.fromkeys(own):
            applies.setdefault(text, []).append(str(name))
    return [
        f"{every if len(named) == len(names) > 2 else first_few(dict.fromkeys(named), most)}: "
        f"{text.rstrip('.')}."
        for text, named in applies.items()
    ]


def prediction_blocks(
    property_name: str,
    mixes: Mixes,
    predicted: Predictions,
    model: str | None = None,
    db: PathLike | None = None,
) -> list[Block]:
    """Return the table of predictions, its remarks, the test to make next and the model's score."""
    quantity, count = PROPERTIES[property_name], len(mixes.rows)
    shown = prediction_table(property_name, mixes, predicted).head(output.MAX_TABLE_ROWS)
    names = shown["mix"].tolist()
    timed = shown["exposure_days"].notna().any()
    days = shown["exposure_days" if timed else "age_days"]
    columns = {"Mix": names, "Exposure, d" if timed else "Age, d": days.map(output.number)}
    if shown["measured"].notna().any():
        columns["Measured"] = shown["measured"].map(output.number)
    columns["Predicted"] = shown["value"].map(rounded)
    columns["90 % range"] = list(map(span, shown["low"], shown["high"]))
    right = list(columns)[1:]
    if shown["specimen"].notna().any():
        columns["Specimen"] = shown["specimen"].map(output.cell)
    if scale := scale_of(property_name):
        columns[scale.noun.capitalize()] = list(map(grade, shown["class"], shown["class_chance"]))
    columns["Basis"] = shown["basis"]

    notes = []
    if len(shown) < count:
        notes.append(output.omission(count))
    if model in (None, "default"):
        fitted = default_model(property_name, db)
        rows, known = mixes.rows_to_predict(property_name), mixes.results_of(property_name)
        if advice := fitted.next_test(rows, known):
            notes.append(advice.describe())
        notes.append(fitted.summary.describe())
    said = remarks(names, (answer_notes(predicted, row) for row in range(len(shown))))
    by = "default predictor" if model in (None, "default") else f"saved model {model}"
    title = f"{sentence(quantity.label)}, {quantity.unit} · {by}"
    return [Block(title, pd.DataFrame(columns), right, notes, said)]
