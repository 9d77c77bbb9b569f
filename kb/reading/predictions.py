"""Of a table that holds predictions, such as mixlife's own reports, only measurements are read."""

import re
from dataclasses import replace

import numpy as np

from ..arrays import NO_TEXT, Mask, each_distinct, is_filled
from ..messages import MixlifeError, argument
from ..text import plain
from ..vocabulary import MIX_COLUMNS, PROPERTIES
from .headers import parse_header
from .tables import Column, Sheet, Table

#: What stands beside a predicted value, alone or after the name of its property.
_RANGE = ("low", "high", "ln_sd")
_ABOUT = (*_RANGE, "outside", "reasons", "calibrated_on", "conflict", "chance", "needed")
#: What a screening says of a mix's many results.
_PRODUCTION = frozenset(
    f"{name}_{word}"
    for name in ("dnssm", "strength", "charge_passed", "resistivity")
    for word in (
        *("production_results", "production_mean", "production_sd", "characteristic"),
        *("share_over_limit", "share_under_limit", "drift", "drift_since"),
    )
)
#: The other columns of a report that say nothing of the mix or its tests.
# fmt: off
_REPORTED = frozenset((
    *_ABOUT, *(f"{name}_{word}" for name in PROPERTIES for word in _ABOUT), "basis", "support",
    "assumed", "class", "class_chance", "borderline", "penetrability", "penetrability_borderline",
    "strength_measured", "measured", "verdict", "reason", "next_test", "notes", "unconfirmed", "pf",
    "ageing_mean", "ageing_sd", "ageing_fitted", "beta",
    "beta_best", "beta_qualifier", "cover_needed_mm", "mechanism", "ageing", "w_c_eq",
    "counted_cement_kg_m3", "co2_kg_m3", "co2_note", "rank", "tied_with", "trade_off",
    "cost_per_m3", "life_cycle_cost", "cost_currency", "cost_note",
    "resistivity_kind", "resistivity_class", "least_cover_mm", "nominal_cover_mm",
    "dnssm_results", "requirement", *_PRODUCTION,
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
    "measured_resistivity": "resistivity, ohm m",
    "resistivity_age_days": "resistivity age, d",
    "resistivity_method": "resistivity method",
    "measured_carbonation_mm": "carbonation_depth",
    "carbonation_days": "exposure_days",
    "carbonation_co2_pct": "co2_pct",
}
_ONLY_IN_REPORTS = ({"measured_dnssm"}, {"class_chance"}, {"verdict", "reason", "next_test"})
#: A ``basis`` that is not a test. The reports' own words are among these.
_PREDICTED = re.compile(
    r"predict|estimat|simulat|calibrated|assumed effect|outside the data|no w/b|-day test"
    r"|^([\d,]+|no close) records?$"
)
_TRUE = re.compile(r"^(true|yes|wahr|vrai|verdade(i)?ro|vero|waar|sann?t?|tosi|prawda|1(\.0)?)$")
_SEVERAL = re.compile(r"^([2-9]|\d\d)")


def without_predictions(table: Table, mapped: set[str]) -> Sheet:
    """Return the table with its predicted values blank, and a note if it had any.

    A table holds predictions if it has a range such as ``dnssm_low``, a ``measured_dnssm``
    beside the ``dnssm``, or a ``basis`` that says so. The `mapped` headers are left alone.
    """
    columns = {_snake_case(column): column for column in table.columns}
    if table.file and columns.keys() >= {"key", "collection", "imputed"}:
        raise MixlifeError(
            f"{table.name} is a training table, whose values are derived or imputed. Give an "
            "export or a query's CSV, which hold the records as they were reported."
        )
    nowhere = np.zeros(len(table), dtype=bool)

    def says(name: str, pattern: re.Pattern[str]) -> Mask:
        cells = columns[name].cells if name in columns else np.full(len(table), None)
        return each_distinct(cells, lambda cell: bool(pattern.search(plain(str(cell)))), bool)

    predicted = says("basis", _PREDICTED)
    beside = {f"{name}_{end}" for name in PROPERTIES for end in _RANGE} | {"strength_measured"}
    telltale = any(columns.keys() >= names for names in _ONLY_IN_REPORTS)
    screening = bool(columns.keys() & beside) or (
        "dnssm" in columns and (telltale or predicted.any())
    )
    ranged = "ln_sd" in columns or columns.keys() >= {"value", "low", "high", "outside"}
    if not (screening or predicted.any() or ranged):
        return Sheet(table)

    # For each column that holds predictions, the lines on which it holds a measurement.
    by_basis = ~predicted if "basis" in columns else nowhere
    if screening:
        measured = {name: nowhere for name in PROPERTIES if name not in _MEASURED}
        measured["dnssm"] = nowhere if "measured_dnssm" in columns else by_basis
        measured["strength"] = says("strength_measured", _TRUE)
        # One figure that stands for several tests could pass where they do not.
        measured["strength"] &= ~says("strength_production_results", _SEVERAL)
        if (several := says("dnssm_results", _SEVERAL)).any():
            measured["measured_dnssm"] = ~several
    elif "value" in columns:
        measured = {"value": by_basis}
    else:
        results = (n for n, c in columns.items() if parse_header(c.text).is_a(*PROPERTIES))
        measured = {name: by_basis for name in results if not name.startswith("measured")}

    kept, set_aside = [], []
    for column in table.columns:
        name = _snake_case(column)
        own = _MEASURED.get(name, column.own) if screening else column.own
        if plain(column.text) in mapped:
            kept.append(column)
        elif name in measured:
            set_aside.append(f"'{column.text}'")
            own = "strength 28 d, MPa" if screening and name == "strength" else own
            if (cells := np.where(measured[name], column.cells, NO_TEXT)).any():
                kept.append(replace(column, own=own, cells=cells))
        elif name not in _REPORTED and is_filled(column.cells).any():
            kept.append(replace(column, own=own))
        elif name in MIX_COLUMNS or name == "declared_w_b":
            kept.append(column)  # a blank one says that these are unknown
    if not kept:
        raise MixlifeError(f"{table.name} holds only predictions, and no mix or result.")
    example = argument("mapping", {"columns": {"HEADER": "PROPERTY"}})
    remedy = f"If a column holds your own test results, give {example}."
    if screening:
        remedy += (
            " A report does not keep every result, so screen the original files for a verdict."
        )
    sheet = Sheet(replace(table, columns=kept))
    if set_aside:
        sheet.advise(
            f"The predictions under {', '.join(set_aside)} are not read as results.", remedy
        )
    return sheet


def _snake_case(column: Column) -> str:
    return re.sub(r"\W+", "_", plain(column.text))
