"""The tab of ``mixlife predict``."""

from dataclasses import replace
from typing import Any

from htmltools import TagChild

from ....kb.checks import checked_number
from ....kb.messages import MixlifeError
from ....kb.mix.conditions import EXPOSED
from ....kb.vocabulary import CONDITIONS
from ....models.predict import prediction_table, predictions_for
from ...reports.predictions import prediction_blocks
from .. import choices, fields, mixes
from ..form import Form
from ..labels import as_field
from ..page import Page
from ..tab import Tab


class Predict(Tab):
    """One property of some mixes, under the conditions asked for."""

    title = "Predict"
    uploads = mixes.UPLOADS

    @staticmethod
    def controls() -> tuple[TagChild, TagChild]:
        beside = [
            choices.property_field(),
            fields.slot("model"),
            fields.slot("conditions"),
            fields.note("These hold for every prediction. A measured result keeps its own."),
        ]
        return beside, mixes.mixes_fields()

    def draw(self, form: Form, page: Page) -> None:
        name = choices.property_of(form)
        model = choices.model_of(form, page, name)
        page.add(_condition_fields(name), slot="conditions")
        if not (given := mixes.given_mixes(form, page)):
            return
        reading = replace(given.reading, rows=given.reading.rows.assign(**_conditions(form, name)))
        if name in EXPOSED and reading.rows["exposure_days"].isna().all():
            raise MixlifeError(f"Give {as_field('exposure_days')}, in years or days.")
        predicted = predictions_for(name, reading, model)
        page.blocks(*prediction_blocks(name, reading, predicted, model))
        page.offer_csv(
            "All numbers, as CSV",
            f"predicted-{name}.csv",
            lambda: prediction_table(name, reading, predicted),
        )


def _condition_fields(name: str) -> list[TagChild]:
    asked: list[TagChild] = []
    if name in EXPOSED:
        asked.append(choices.time_field("exposure_days"))
    else:
        asked.append(fields.text("predicted_age", "days", "Each row's own, or else 28"))
    if name == "strength":
        asked.append(fields.select("specimen", ("cube", "cylinder"), "Each row's own"))
    if name == "carbonation_depth":
        asked.append(fields.text("co2_pct", "%", "0.04, as in air"))
        asked.append(fields.select("sheltered", {"1": "Sheltered", "0": "In rain"}, "Not known"))
    return asked


def _conditions(form: Form, name: str) -> dict[str, Any]:
    """Only the fields that the property shows are in the form."""
    days = choices.days_in_unit(form)
    found: dict[str, Any] = {"specimen": form.text("specimen")} if name == "strength" else {}
    for field, column, factor, shown in (
        ("predicted_age", "age_days", 1.0, name not in EXPOSED),
        ("exposure_days", "exposure_days", days, name in EXPOSED),
        ("co2_pct", "co2_pct", 1.0, name == "carbonation_depth"),
        ("sheltered", "sheltered", 1.0, name == "carbonation_depth"),
    ):
        if shown and (number := form.number(field)) is not None:
            low, high = (limit / factor for limit in CONDITIONS[column].possible)
            found[column] = factor * checked_number(as_field(field), number, low, high, "")
    return {column: value for column, value in found.items() if value is not None}
