"""The blocks of a screening that only its long report has."""

import numpy as np
import pandas as pd

from ...kb.messages import for_terminal
from ...models.assessment import CARBONATION_YEARS, Assessment, Estimate
from ...models.printed_units import amount, converted, figure, replaced, unit_name
from ...models.screening import Screening
from ...models.wording import joined
from .. import output
from .blocks import Block
from .predictions import answer_notes, remarks, rounded

#: The nearest records are listed for this many mixes.
NEAREST_FOR = 12


def strength_block(found: Assessment, shown: range) -> Block:
    """Return each mix's strength and carbonation."""
    specimens = found.strength.specimen
    table = pd.DataFrame(
        {
            "Mix": found.names[mix],
            f"Strength, {unit_name('MPa')}": " ".join(
                filter(None, (_with_range(found.strength, mix, "MPa"), specimens[mix]))
            ),
            f"Carbonation, {unit_name('mm')}": _with_range(found.carbonation, mix, "mm"),
        }
        for mix in shown
    )
    note = (
        f"Mean strength at 28 days, and natural carbonation after {CARBONATION_YEARS} years under "
        "shelter, with 90 % ranges."
    )
    lines = remarks(found.names[shown], (_other_notes(found, mix) for mix in shown))
    return Block("Strength and carbonation", table, (), [note], lines)


def _with_range(estimate: Estimate, mix: int, unit: str) -> str:
    if np.isnan(estimate.value[mix]):
        return "–"
    value, low, high = (x[mix] for x in (estimate.value, estimate.low, estimate.high))
    if estimate.measured[mix]:
        return f"{figure(value, unit) if replaced(unit) else output.number(value)} measured"
    value, low, high = (_predicted(number, unit) for number in (value, low, high))
    return f"~{value} ({low}–{high}){' †' if estimate.predicted.outside[mix] else ''}"


def _predicted(value: float, unit: str) -> str:
    return f"{float(f'{converted(value, unit):.2g}'):,g}" if replaced(unit) else rounded(value)


def _other_notes(found: Assessment, mix: int) -> list[str]:
    """Keep to what changes how a figure may be used; JSON has every reason."""
    texts = []
    for label, estimate in (("strength", found.strength), ("carbonation", found.carbonation)):
        predicted = estimate.predicted
        if estimate.measured[mix]:
            notes = answer_notes(predicted, mix, ["conflict"])
        else:
            notes = answer_notes(predicted, mix, ["calibrated_on", "conflict", "no_number"])
            for reason in predicted.reasons[mix]:
                if reason.code == "outside":
                    notes.append(f"outside the data (†): {joined(reason.figures['items'], ', ')}")
        texts += [f"{label}, {note}" for note in notes]
    test = found.carbonation.test
    if not np.isnan(test.value[mix]):
        co2 = "" if np.isnan(test.co2_pct[mix]) else f" at {test.co2_pct[mix]:g} % CO₂"
        depth, days = amount(test.value[mix], "mm", ".3g"), test.exposure_days[mix]
        texts.append(f"carbonation measured, {depth} after {days:g} d{co2}")
    return texts


def nearest_blocks(found: Screening, shown: range) -> list[Block]:
    """Return the published records that are most like the first mixes, if there are any."""
    records = found.nearest(limit=min(NEAREST_FOR, len(shown)))
    if records.empty:
        return []
    names = found.assessment.names
    table = pd.DataFrame(
        {
            "Mix": np.where(records["row"].duplicated(), "", names[records["row"]]),
            "Source": records["source"],
            "w/b": records["w_b"].map("{:.2f}".format),
            "Fly ash, %": records["fly_ash_pct"].map("{:.0f}".format),
            "Slag, %": records["slag_pct"].map("{:.0f}".format),
            "Dnssm": records["value"].map(output.number),
            "Alike": (records["distance"] <= 1).map(output.cell),
        }
    )
    first = f"For the first {NEAREST_FOR} mixes." if len(names) > NEAREST_FOR else ""
    advice = for_terminal("For a source's records and citation: mixlife query --source NAME")
    return [Block("Nearest published records", table, list(table.columns[2:6]), [first, advice])]


def foundation_block(found: Screening) -> Block:
    """Return the records and the score behind each predictor."""
    labels = {"dnssm": "Dnssm", "strength": "Strength", "carbonation_depth": "Carbonation"}
    lines = [f"{label}: {found.models[name].summary.describe()}" for name, label in labels.items()]
    return Block("What the predictions rest on", remarks=lines)
