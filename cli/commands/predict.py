"""``mixlife predict``: one property of each row, with its range and the reasons for it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from ...kb.vocabulary import find_property
from .. import output
from ..inputs import mapping_options, reading_of
from ..options import INPUT_FILE, db_option, encoding_option, format_option, mix_option

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("property_name", metavar="PROPERTY")
@click.argument("file", type=INPUT_FILE, nargs=-1)
@mix_option
@click.option("--model", metavar="NAME", help="A saved model, in place of the default one.")
@mapping_options
@encoding_option
@format_option
@db_option
def predict(
    property_name: str,
    file: tuple[Path, ...],
    mix_texts: tuple[str, ...],
    model: str | None,
    mapping: Any,
    encoding: str | None,
    fmt: str,
    db: str | None,
) -> None:
    """Predict a property for each row, with a 90 % range.

    PROPERTY is dnssm, strength, carbonation_depth or bulk_diffusion; or, once it has records,
    charge_passed, surface_chloride, resistivity, water_absorption or sorptivity. A measured
    value in FILE
    calibrates the other rows of the same source. Nothing is stored.

    \b
    mixlife predict dnssm --mix "w_b=0.4,slag_pct=50"
    mixlife predict strength mixes.csv --set age_days=7
    """
    quantity = find_property(property_name)
    reading = reading_of(file, mix_texts, mapping, encoding)
    reading.report()
    from ...models.predict import prediction_table, predictions_for

    predicted = predictions_for(quantity.name, reading, model, db)
    if fmt != "table":
        output.print_frame(prediction_table(quantity.name, reading, predicted), fmt)
    elif len(reading.rows):
        from ..reports.blocks import print_blocks
        from ..reports.predictions import prediction_blocks

        print_blocks(prediction_blocks(quantity.name, reading, predicted, model, db))
    if reading.problems:
        raise SystemExit(1)
