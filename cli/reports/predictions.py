"""The report of ``mixlife predict``."""

import pandas as pd

from ...kb.mix.mixes import Mixes
from ...kb.paths import PathLike
from ...kb.scales import scale_of
from ...kb.vocabulary import PROPERTIES
from ...models.predict import default_model, prediction_table
from ...models.predictions import Predictions
from ...models.wording import sentence
from .. import output
from .answers import answer_notes, grade, remarks, rounded, span
from .blocks import Block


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
    if scale := scale_of(property_name):
        columns[scale.noun.capitalize()] = list(map(grade, shown["class"], shown["class_chance"]))
    columns["Basis"] = shown["basis"]

    notes = []
    if len(shown) < count:
        notes.append(f"Showing {len(shown)} of {count:,} rows. --format csv gives them all.")
    if model in (None, "default"):
        fitted = default_model(property_name, db)
        rows, known = mixes.rows_to_predict(property_name), mixes.results_of(property_name)
        if advice := fitted.next_test(rows, known):
            notes.append(advice.describe())
        notes.append(fitted.summary.describe())
    said = remarks(names, (answer_notes(predicted, row) for row in range(len(shown))))
    title = f"{sentence(quantity.label)}, {quantity.unit}"
    return [Block(title, pd.DataFrame(columns), right, notes, said)]
