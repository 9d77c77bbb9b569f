"""Laboratory results in the terminal: the working, the statistics and the deviations."""

from typing import Any

import pandas as pd

from ...kb.scales import scale
from ...models.lab import LabResults
from .. import output
from .blocks import Block, print_blocks

_WORKING = {
    "nt-build-492": [
        "By the simplified equation of NT Build 492, with k = (273 + T) L / (U − 2):",
        "Dnssm = 0.0239 k (x − 0.0238 √(k x)) / t",
    ],
    "nt-build-492-full": ["By the full equation of NT Build 492, whose constants are unconfirmed."],
    "paper-1": [
        "By equation 1 of Li et al. (2024), for a fixed 30 V. This is not NT Build 492, for which "
        "the classes are meant."
    ],
}


def _class_text(name: Any, borderline: Any) -> str:
    """Return a class with the one that the test's scatter also reaches, if any."""
    if pd.isna(name):
        return "cannot tell"
    return name if pd.isna(borderline) else f"{name}, borderline {borderline}"


def print_migration(test: LabResults, equation: str) -> None:
    """Print each disc's working, then each mix's result."""
    readings = ("specimen", "voltage", "hours", "thickness_mm", "temperature_c", "depths")
    discs = [
        (
            *(disc[name] for name in readings),
            f"{disc['depth_mm']:.2f}",
            f"{disc['dnssm']:.3f}",
        )
        for disc in test.specimens.to_dict("records")
    ]
    headers = ["Disc", "U, V", "t, h", "L, mm", "T, °C", "Depths", "x, mm", "Dnssm"]
    title = "Chloride migration · Dnssm in 10⁻¹² m²/s"
    working = Block(title, pd.DataFrame(discs, columns=headers), headers[1:], _WORKING[equation])
    repeated = test.results.duplicated(["mix", "treatment", "age_days"], keep=False)
    castings = (", cast " + test.results["cast_date"].astype("string")).where(repeated).fillna("")
    rows = [
        (
            _label(result, "mix") + casting,
            *(result[name] for name in ("age_days", "dnssm")),
            output.number(result["sd"], 2),
            "–" if result["n"] < 2 else f"{100 * result['cov']:.1f} %",
            result["n"],
            _class_text(result["class"], result["borderline"]),
        )
        for result, casting in zip(test.results.to_dict("records"), castings, strict=True)
    ]
    headers = ["Mix", "Age, d", "Dnssm", "sd", "CoV", "n", "Resistance"]
    print_blocks([working, _results("Results", headers, rows, test, "mix")])


def print_charge(test: LabResults) -> None:
    """Print each specimen's charge, before and after the correction for its diameter."""
    rows = [
        (
            _label(result, "specimen"),
            *(result[name] for name in ("hours", "diameter_mm")),
            f"{result['raw_charge']:,.1f}",
            f"{'≥ ' if result['qualifier'] == '>' else ''}{result['charge_passed']:,.1f}",
            _class_text(result["class"], result["borderline"]),
        )
        for result in test.results.to_dict("records")
    ]
    headers = ["Specimen", "Hours", "Ø, mm", "Raw, C", "Corrected, C", "Penetrability"]
    working = "Raw: the current's integral, by trapezoids. Corrected: raw × (95 mm / Ø)²."
    title = "Charge passed · ASTM C1202"
    print_blocks([_results(title, headers, rows, test, "specimen", working)])


def _label(result: dict[Any, Any], name: str) -> str:
    treatment = result["treatment"]
    return result[name] if pd.isna(treatment) else f"{result[name]} ({treatment})"


def _results(
    title: str, headers: list[str], rows: list[Any], test: LabResults, name: str, working: str = ""
) -> Block:
    classes = scale(test.property)
    note = (
        f"Classes: {classes.source} Borderline: a class limit lies within the results' sd or "
        f"{100 * classes.scatter:g} % ({classes.scatter_source})."
    )
    results = test.results.to_dict("records")
    remarks = [f"{_label(row, name)}: {row['deviations']}." for row in results if row["deviations"]]
    table = pd.DataFrame(rows, columns=headers)
    return Block(title, table, headers[1:-1], [working, note], remarks)
