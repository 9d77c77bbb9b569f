"""``mixlife predict``: one property of each row, with its range and the reasons for it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from ...kb.vocabulary import Quantity, find_property
from .. import output
from ..inputs import mapping_options, reading_of
from ..options import INPUT_FILE, db_option, encoding_option, format_option, mix_option

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

#: A note names this many mixes, and counts the rest.
_NAMED = 6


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
    charge_passed, surface_chloride, resistivity or water_absorption. A measured value in FILE
    calibrates the other rows of the same source. Nothing is stored.

    \b
    mixlife predict dnssm --mix "w_b=0.4,slag_pct=50"
    mixlife predict strength mixes.csv --set age_days=7
    """
    quantity = find_property(property_name)
    reading = reading_of(file, mix_texts, mapping, encoding)
    reading.report()
    from ...models import predict as library

    answers = library.predict(quantity.name, reading, model=model, db=db)
    if fmt != "table":
        output.print_frame(answers, fmt)
    elif len(answers):
        _show(quantity, answers)
        if model in (None, "default"):
            fitted = library.default_model(quantity.name, db)
            advice = fitted.next_test(*library.rows_and_results(reading, quantity.name))
            for line in (advice and advice.describe(), fitted.summary.describe()):
                if line:
                    output.console().print(f"\n{output.printable(line)}")
    if reading.problems:
        raise SystemExit(1)


def _show(quantity: Quantity, answers: pd.DataFrame) -> None:
    from ...kb.scales import scale_of

    console, scale = output.console(), scale_of(quantity.name)
    label = quantity.label[0].upper() + quantity.label[1:]
    console.print(f"{label}, {quantity.unit}\n", style="bold")
    shown = answers.assign(
        range=[
            f"{output.number(low, 2)} – {output.number(high, 2)}" if low == low else None
            for low, high in zip(answers["low"], answers["high"], strict=True)
        ],
        grade=[_grade(row) for row in answers.to_dict("records")],
        basis=[_basis(row) for row in answers.to_dict("records")],
    )
    timed = "exposure_days" in answers and answers["exposure_days"].notna().any()
    columns = {"mix": "Mix"}
    columns |= {"exposure_days": "Exposure, d"} if timed else {"age_days": "Age, d"}
    columns |= {"measured": "Measured"} if answers["measured"].notna().any() else {}
    columns |= {"value": "Predicted", "range": "90 % range"}
    columns |= {"grade": scale.noun.capitalize()} if scale else {}
    output.print_table(shown, columns | {"basis": "Basis"})
    _show_notes(answers.head(output.MAX_TABLE_ROWS))


def _grade(row: dict[str, Any]) -> str | None:
    if not isinstance(row["class"], str):
        return None
    if row["outside"]:
        return "cannot tell"
    chance = row["class_chance"]
    return f"{row['class']} {output.percent(chance)}" if chance == chance else row["class"]


def _basis(row: dict[str, Any]) -> str:
    if row["outside"]:
        return "outside the data"
    if row["calibrated_on"]:
        return "calibrated"
    if row.get("assumed"):
        return "assumed effect"
    count = row["support"]
    return f"{count:,.0f} record{'' if count == 1 else 's'}" if count == count else "–"


def _show_notes(answers: pd.DataFrame) -> None:
    """List each note once, with the mixes that it applies to."""
    from rich.padding import Padding

    notes: dict[str, list[str]] = {}
    for row in answers.to_dict("records"):
        texts = [f"calibrated on {row['calibrated_on']}"] if row["calibrated_on"] else []
        texts += [f"conflict: {row['conflict']}"] if row["conflict"] else []
        for text in (*texts, *filter(None, row["reasons"].split("; "))):
            notes.setdefault(text, []).append(str(row["mix"]))
    if notes:
        output.console().print()
    for text, mixes in notes.items():
        names = list(dict.fromkeys(mixes))
        who = ", ".join(names[:_NAMED])
        who += f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        everyone = len(mixes) == len(answers)
        line = text[0].upper() + text[1:] if everyone else f"{who}: {text}"
        output.console().print(Padding(output.printable(f"{line}."), (0, 0, 0, 2), expand=False))
