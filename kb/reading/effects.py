"""Reported effects: what a treatment changed, in percent, as two values, or only in words."""

import numpy as np

from ..arrays import Floats, Objects, each_distinct, first_of, is_filled, tidy
from ..text import plain
from ..treatments import EFFECT_QUANTITIES, Direction
from ..vocabulary import PROPERTIES, Quantity
from .columns import read_number_column, read_text_column
from .headers import parse_header
from .results import Results
from .tables import Arrays, Sheet
from .words import EFFECT_COLUMNS

_CHANGE = Quantity("change_pct", "change", "%", (-100, 1000), (-100, 1000))
_DIRECTIONS = {
    **dict.fromkeys(("lower", "decrease", "reduction"), Direction.LOWER.value),
    **dict.fromkeys(("no change", "no effect", "unchanged"), Direction.NONE.value),
    **dict.fromkeys(("higher", "increase"), Direction.HIGHER.value),
}
#: Two rounded values may give a change this many points from the one that their source states.
_ROUNDING_PCT = 5


def read_effects(results: Results) -> list[Arrays]:
    """Return the rows that report a treatment's effect, in one group or none."""
    sheet = results.sheet
    if not sheet.named(*EFFECT_COLUMNS):
        return []
    control, treated = (_numbers(sheet, name) for name in ("control_value", "treated_value"))
    of_pair = tidy(100 * (1 - treated / control))
    low, high = (first_of(end, of_pair) for end in _reductions(sheet))
    said = _directions(sheet)
    stated = ~np.isnan(low) | is_filled(said)
    names = each_distinct(results.properties, lambda text: parse_header(text).name)
    known = np.array([name in PROPERTIES for name in names], dtype=bool)

    faults = {
        (
            "A reported effect needs a known property.",
            f"Name one of: {', '.join(PROPERTIES)}.",
        ): stated & ~known,
        ("The low end of the effect is above its high end.", "Swap them."): low > high,
        (
            "Only one of control_value and treated_value is given.",
            "Give both, or neither.",
        ): np.isnan(control) != np.isnan(treated),
        (
            "The percentage does not agree with the rest of the row.",
            "A fall is a negative change, and a positive reduction.",
        ): (of_pair < low - _ROUNDING_PCT)
        | (of_pair > high + _ROUNDING_PCT)
        | ((said == Direction.LOWER) & (high < 0))
        | ((said == Direction.HIGHER) & (low > 0)),
    }
    if not results.conditions.results:
        fix = f"Give a figure, or one of these as reported_change: {', '.join(Direction)}."
        faults["The row reports no effect.", fix] = is_filled(results.properties) & ~stated
    for problem, faulty in faults.items():
        sheet.refuse(faulty & ~sheet.refused, None, problem)

    conditions = results.conditions.of_rows
    if (stated & ~is_filled(conditions["treatment"])).any():
        sheet.notes.append("An effect that names no treatment, such as MICP, is in no summary.")
    units = first_of(results.text["reported_unit"], read_text_column(sheet, *sheet.named("unit")))
    units[np.isnan(of_pair)] = None
    columns = {
        "ok": known,
        "property": names,
        "control_value": control,
        "treated_value": treated,
        "reduction_low_pct": low,
        "reduction_high_pct": high,
        "reported_change": said,
        "reported_unit": units,
        "best_case": results.best_case,
        **conditions,
        **{name: results.text[name] for name in ("key", "note")},
    }
    lines = np.flatnonzero(stated)
    found = {name: column[lines] for name, column in columns.items()}
    return [found | {"row": lines, "place": results.places(lines)}]


def _numbers(sheet: Sheet, name: str) -> Floats:
    quantity = EFFECT_QUANTITIES.get(name, _CHANGE)
    columns = (read_number_column(sheet, field, quantity) for field in sheet.named(name))
    return first_of(sheet.no_numbers(), *columns)


def _reductions(sheet: Sheet) -> tuple[Floats, Floats]:
    """Return both ends of the stated reduction. One end alone is a single figure."""
    low = first_of(_numbers(sheet, "reduction_low_pct"), 0 - _numbers(sheet, "change_high_pct"))
    high = first_of(_numbers(sheet, "reduction_high_pct"), 0 - _numbers(sheet, "change_low_pct"))
    return first_of(low, high), first_of(high, low)


def _directions(sheet: Sheet) -> Objects:
    fields = sheet.named("reported_change")
    if not fields:
        return sheet.no_text()
    texts = read_text_column(sheet, *fields)
    found = each_distinct(texts, lambda text: _DIRECTIONS.get(plain(text)))
    fix = f"Write one of: {', '.join(Direction)}."
    unknown = is_filled(texts) & ~is_filled(found)
    sheet.refuse(unknown, fields[0], lambda line: (f"'{texts[line]}' is not a known change.", fix))
    return found
