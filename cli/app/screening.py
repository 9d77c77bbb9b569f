"""The tab of ``mixlife screen``."""

from itertools import cycle
from typing import Any

import streamlit as st

from ...kb.scales import scale
from ...kb.vocabulary import APPLICATIONS
from ...models.life import project_template
from ...models.life.limit_tables import BUNDLED, bundled_table
from ...models.screening import Screening, screen
from .. import output
from ..project_options import any_given, project_of
from ..reports.blocks import Block
from ..reports.html import charts, html_report
from ..reports.screening import long_sections
from ..reports.verdicts import answer_block
from . import display
from .fields import Mixes, Upload, as_files, mixes_field, uploads
from .work import remembered

#: The numbers of a requirement: label, step, and the option that messages call it by.
_NUMBERS = {
    "cover_mm": ("Mean cover, mm", 5.0, "--cover"),
    "life_years": ("Service life, years", 10.0, "--life"),
    "temperature_c": ("Yearly mean temperature, °C", 1.0, "--temperature"),
    "surface_chloride_pct": ("Surface chloride, % of binder", 0.5, "--surface-chloride"),
    "max_dnssm": ("Greatest Dnssm at 28 days, 10⁻¹² m²/s", 0.5, "--max-dnssm"),
    "max_charge": ("Greatest charge passed, coulombs", 100.0, "--max-charge"),
    "max_w_c": ("Greatest w/c, if not the table's", 0.05, "--max-w-c"),
    "min_cement_kg_m3": ("Least cement, kg/m³, if not the table's", 10.0, "--min-cement"),
}


def show() -> None:
    """Ask for mixes and a requirement, and show the screening report."""
    mixes = mixes_field("screen")
    with st.expander("Requirement, for verdicts and a ranking"):
        requirement, project_file = _requirement()
    micp = st.segmented_control(
        "Add a what-if for a bacterial treatment (MICP), near the end of the report",
        APPLICATIONS,
        key="screen-micp",
    )
    if not mixes:
        display.note("Give at least one mix. Nothing that you screen is stored.")
        return
    inputs = (mixes, requirement, project_file, micp)
    found, sections, drawings = remembered("screen-report", inputs, lambda: _screen(*inputs))

    display.message("warning", *found.reading.problem_lines())
    if len(found.mixes) > output.MAX_TABLE_ROWS:
        shown = f"Showing {output.MAX_TABLE_ROWS} of {len(found.mixes):,} mixes."
        display.message("notice", f"{shown} The CSV has them all.")
    with st.container(horizontal=True):
        display.download(
            "Report to hand over",
            "screening.html",
            lambda: html_report(found, mixes.title),
            "screen-html",
        )
        display.download_csv("Every figure, as CSV", "screening.csv", found.mixes, "screen-csv")
    for name, (first, *others) in sections.items():
        display.blocks(first)
        if name in drawings:
            display.chart(drawings[name])
        display.blocks(*others)


def _screen(
    mixes: Mixes, requirement: dict[str, Any], project_file: tuple[Upload, ...], micp: str | None
) -> tuple[Screening, dict[str, list[Block]], dict[str, str]]:
    with as_files(project_file) as paths:
        given = {**requirement, "project_file": paths[0] if paths else None}
        project = project_of(given) if any_given(given) else None
    found = screen(mixes.read(), project=project, micp=micp)
    answer = {"answer": [answer_block(found, output.MAX_TABLE_ROWS)]} if project else {}
    return found, answer | long_sections(found, output.MAX_TABLE_ROWS), charts(found)


def _requirement() -> tuple[dict[str, Any], tuple[Upload, ...]]:
    st.caption(
        "Any one of exposure, resistance and strength gives verdicts. A service life also needs "
        "the cover and the years and, in chlorides, the temperature and the surface chloride."
    )
    first, second, third = st.columns(3)
    exposure = first.multiselect(
        "Exposure classes (EN 206 or ACI 318)",
        [name for table in BUNDLED for name in bundled_table(table).classes],
        key="exposure",
    )
    resistance = second.selectbox(
        "Chloride resistance at 28 days, at least", scale("dnssm").names[:-1], None, key="class"
    )
    strength = third.text_input(
        "Strength", placeholder="C40/50, 5000 psi, or mean MPa", key="strength"
    )
    requirement: dict[str, Any] = {
        "exposure": tuple(exposure),
        "resistance_class": resistance,
        "strength": strength.strip() or None,
    }
    for column, name in zip(cycle([first, second, third]), _NUMBERS):
        text, step, flag = _NUMBERS[name]
        requirement[name] = column.number_input(
            text, value=None, step=step, format="%g", help=f"`{flag}` in messages.", key=name
        )
    left, right = st.columns([2, 1], vertical_alignment="bottom")
    with left:
        file = uploads("Project file, for every other limit and assumption", "project", many=False)
    with right:
        display.download("Project file to fill in", "project.toml", project_template, "template")
    return requirement, file
