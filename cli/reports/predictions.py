"""The report of ``mixlife predict``."""

import pandas as pd

from ...kb.paths import PathLike
from ...kb.reading import Reading
from ...kb.scales import scale_of
from ...kb.vocabulary import find_property
from ...models.predict import default_model, rows_and_results
from .. import output
from .answers import answer_notes, grade, remarks, rounded, span
from .blocks import Block


def prediction_blocks(
    property_name: str,
    reading: Reading,
    answers: pd.DataFrame,
    model: str | None = None,
    db: PathLike | None = None,
) -> list[Block]:
    """Return the table of `answers`, its remarks, the test to make next and the model's score."""
    quantity = find_property(property_name)
    shown = answers.head(output.MAX_TABLE_ROWS)
    columns = {"Mix": shown["mix"]}
    timed = shown["exposure_days"].notna().any()
    days = shown["exposure_days" if timed else "age_days"]
    columns["Exposure, d" if timed else "Age, d"] = days.map(output.number)
    if shown["measured"].notna().any():
        columns["Measured"] = shown["measured"].map(output.number)
    columns["Predicted"] = shown["value"].map(rounded)
    columns["90 % range"] = list(map(span, shown["low"], shown["high"]))
    right = list(columns)[1:]
    if scale := scale_of(quantity.name):
        graded = map(grade, shown["class"], shown["class_chance"], shown["outside"])
        columns[scale.noun.capitalize()] = list(graded)
    if "basis" in shown:
        columns["Basis"] = shown["basis"]

    notes = []
    if len(shown) < len(answers):
        notes.append(f"Showing {len(shown)} of {len(answers):,} rows. --format csv gives them all.")
    if model in (None, "default"):
        fitted = default_model(quantity.name, db)
        advice = fitted.next_test(*rows_and_results(reading, quantity.name))
        notes += [advice.describe()] if advice else []
        notes.append(fitted.summary.describe())
    said = remarks(list(shown["mix"]), map(answer_notes, shown.to_dict("records")))
    title = f"{quantity.label[0].upper()}{quantity.label[1:]}, {quantity.unit}"
    return [Block(title, pd.DataFrame(columns), right, notes, said)]
