"""The tab of ``mixlife predict``."""

import pandas as pd
import streamlit as st

from ...models.estimators.catalogue import DEFAULT
from ...models.predict import prediction_table, predictions_for
from .. import output
from ..reports.blocks import Block
from ..reports.predictions import prediction_blocks
from . import display
from .fields import Mixes, mixes_field, property_field
from .work import remembered, saved_models


def show() -> None:
    """Ask for a property, a model and mixes, and show the predictions."""
    left, right = st.columns(2)
    name = property_field("predict-property", left)
    models = saved_models(name)
    model = right.selectbox("Model", [DEFAULT, *models], key="predict-model")
    mixes = mixes_field("predict", first="Text")
    if not mixes:
        display.note(
            "Give at least one mix. Add age_days for another age than 28 days, and exposure_days "
            "for carbonation."
        )
        return
    inputs = (name, model, mixes, models.get(model))
    answers, blocks, problems = remembered("answers", inputs, lambda: _predict(name, model, mixes))
    display.message("warning", *problems)
    display.blocks(*blocks)
    if len(answers) > output.MAX_TABLE_ROWS:
        display.message("notice", f"Showing {output.MAX_TABLE_ROWS} of {len(answers):,} rows.")
    display.download_csv("Every figure, as CSV", f"predicted-{name}.csv", answers, "predict-csv")


def _predict(name: str, model: str, mixes: Mixes) -> tuple[pd.DataFrame, list[Block], list[str]]:
    reading = mixes.read()
    predicted = predictions_for(name, reading, model)
    blocks = prediction_blocks(name, reading, predicted, model)
    return prediction_table(name, reading, predicted), blocks, reading.problem_lines()
