"""Tables that hold predictions, such as mixlife's own reports. Only what was measured is read."""

import re
from dataclasses import replace

import numpy as np

from ..arrays import NO_TEXT, Mask, each_distinct
from ..messages import argument
from ..text import plain
from ..vocabulary import PROPERTIES
from .headers import parse_header
from .table import Column, Table

#: What stands beside a predicted value, alone or after the name of its property.
_RANGE = ("low", "high", "ln_sd")
_ABOUT = (*_RANGE, "outside", "reasons", "calibrated_on", "conflict", "chance", "needed")
#: The other columns of a report that say nothing of the mix or its tests.
# fmt: off
_REPORTED = frozenset((
    *_ABOUT, *(f"{name}_{word}" for name in PROPERTIES for word in _ABOUT), "basis", "support",
    "assumed", "class", "class_chance", "borderline", "penetrability", "penetrability_borderline",
    "strength_measured", "measured", "verdict", "reason", "next_test", "notes", "unconfirmed", "pf",
    "beta", "beta_best", "beta_qualifier", "cover_needed_mm", "mechanism", "ageing", "w_c_eq",
    "counted_cement_kg_m3", "co2_kg_m3", "co2_note", "rank", "tied_with", "trade_off",
    *(f"life_{end}{tail}" for end in ("at_target", "low", "median", "high")
      for tail in ("", "_qualifier")),
))
# fmt: on
#: The columns in which a screening keeps the measured results, with the header that each means.
_MEASURED = {
    "measured_dnssm": "dnssm",
    "measured_age_days": "dnssm age, d",
    "measured_method": "dnssm method",
    "charge_passed": "charge_passed",
    "charge_age_days": "charge passed age, d",
    "measured_carbonation_mm": "carbonation_depth",
    "carbonation_days": "exposure_days",
    "carbonation_co2_pct": "co2_pct",
}
_TESTED = re.compile(r"measured|tested|test|true|yes|1(\.0)?")
_PREDICTED = re.compile(
    r"predict|estimat|simulat|calibrated|assumed effect|outside the data|records?$|-day test"
)


def without_predictions(table: Table, mapped: set[str]) -> tuple[Table, list[str]]:
    """Return the table with its predicted values blank, and a note if it had any.

    A table holds predictions if it has a range such as ``dnssm_low``, a ``measured_dnssm``
    beside the ``dnssm``, or a ``basis`` that says so. The `mapped` headers are left alone.
    """
    columns = {re.sub(r"\W+", "_", plain(column.text)): column for column in table.columns}

    def says(name: str, pattern: re.Pattern[str], whole: bool = True) -> Mask:
        if name not in columns:
            return np.zeros(len(table), dtype=bool)
        find = pattern.fullmatch if whole else pattern.search
        return each_distinct(columns[name].cells, lambda x: bool(find(plain(str(x)))), bool)

    beside = {f"{name}_{end}" for name in PROPERTIES for end in _RANGE} | {"strength_measured"}
    screening = bool(columns.keys() & beside) or columns.keys() >= {"dnssm", "measured_dnssm"}
    if not (screening or "ln_sd" in columns or says("basis", _PREDICTED, whole=False).any()):
        return table, []

    measured = says("basis", _TESTED)
    kept: list[Column] = []
    set_aside: list[str] = []
    for column in table.columns:
        name = re.sub(r"\W+", "_", plain(column.text))
        header = parse_header(column.text)
        if plain(column.text) in mapped:
            kept.append(column)
        elif screening and name in _MEASURED:
            kept.append(replace(column, own=_MEASURED[name]))
        elif name in _REPORTED:
            continue
        elif name in PROPERTIES if screening else _is_predicted(header.names, name, columns):
            tested = measured
            if screening and name == "strength":
                tested, column = says("strength_measured", _TESTED), _at_28_days(column)
            elif screening and (name != "dnssm" or "measured_dnssm" in columns):
                tested = np.zeros(len(table), dtype=bool)
            set_aside.append(f"'{columns[name].text}'")
            if tested.any():
                kept.append(replace(column, cells=np.where(tested, column.cells, NO_TEXT)))
        else:
            kept.append(column)
    if not (kept and set_aside):
        return replace(table, columns=kept or table.columns), []
    own = argument("mapping", {"columns": {"HEADER": "PROPERTY"}})
    note = (
        f"The predictions under {', '.join(set_aside)} are not read as results. If a column "
        f"holds your own test results, give {own}."
    )
    return replace(table, columns=kept), [note]


def _is_predicted(meanings: tuple[str, ...], name: str, columns: dict[str, Column]) -> bool:
    """A basis or a range is that of the ``value`` column, or else of every result."""
    if "value" in columns:
        return name == "value"
    return not name.startswith("measured") and any(m in PROPERTIES for m in meanings)


def _at_28_days(strength: Column) -> Column:
    return replace(strength, own="strength 28 d, MPa")
