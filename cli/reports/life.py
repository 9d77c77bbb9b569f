"""A service life, and a list of trial mixes, as blocks of a report."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from ...kb.cements import parse_cement
from ...kb.vocabulary import MIX_QUANTITIES
from ...models.life import Project
from ...models.life.project import MAX_COVER_MM
from ...models.reasons import Reason
from ...models.verdicts.requirements import required_resistance
from ...models.wording import beta_text, word, years_text
from .. import output
from .blocks import Block
from .predictions import remarks
from .verdicts import assumption_block

if TYPE_CHECKING:
    from ...models.design import Design
    from ...models.life import CarbonationLife, ChlorideLife, ServiceLife

_YEARS_SHOWN = [1, 5, 10, 25, 50, 75, 100, 150, 200, 300, 400]
_EXPONENT_BASES = {
    "portland": "Portland",
    "fly_ash": "fly ash",
    "own results": "with its own results",
}


def chloride_blocks(life: ChlorideLife, project: Project) -> list[Block]:
    """Return the report on a life in chloride."""
    age = f"at {life.age_days:g} d"
    basis = f"predicted, sd of ln {life.dnssm_ln_sd:.2f}" if life.predicted else "measured"
    # Rounded down, so that the figure shown does reach the target.
    needed = f"{output.number(0.995 * life.dnssm_needed)} or less, measured {age}"
    if life.dnssm_needed > 100:
        needed = "any"
    elif not life.dnssm_needed > 0.05:
        needed = "none does"
    name = "Bulk diffusion" if life.test == "bulk_diffusion" else "Dnssm"
    exponent = f"{life.ageing_mean:.2f} ± {life.ageing_sd:.2f}"
    lines = {
        f"{name} needed": needed,
        f"{name} used": f"{output.number(life.dnssm)} × 10⁻¹² m²/s {age}, {basis}",
        "Ageing exponent": f"{exponent}, {_EXPONENT_BASES.get(life.ageing, life.ageing)}",
        "Apparent diffusion": f"{output.number(life.apparent_diffusion)} × 10⁻¹² m²/s after "
        f"{life.years:g} years, the median",
        "Chloride at the steel": f"{life.mean_chloride_pct:.3f} % of binder, on mean values alone",
    }
    notes = []
    if other := life.life365:
        scope = "" if other.in_range else " This mix is outside its scope."
        notes.append(
            f"For comparison, Life-365 has corrosion start after "
            f"{years_text(other.initiation_years)} years and repair after "
            f"{years_text(other.repair_years)} (D28 {other.d28:.2f}, m {other.m:.2f}). It gives no "
            f"range, takes no Dnssm and has its own surface chloride.{scope}"
        )
    return _life_blocks("Chloride", life, project, lines, notes)


def carbonation_blocks(life: CarbonationLife, project: Project) -> list[Block]:
    """Return the report on a life under carbonation."""
    lines = {
        "Depth": f"{life.depth_mm:.1f} mm after {life.years:g} years, on mean values alone",
        "R⁻¹ used": f"{output.number(life.inverse_resistance)} × 10⁻¹¹ (m²/s)/(kg/m³)",
    }
    if life.measured_on == "site":
        del lines["R⁻¹ used"]
        lines["Measured"] = "on the site; the forecast passes through it"
    elif life.natural_rate > 0:
        lines["Rate in air"] = f"{life.natural_rate:.2f} mm/√year, by the square-root rule"
    return _life_blocks("Carbonation", life, project, lines, [])


def design_blocks(design: Design, project: Project) -> list[Block]:
    """Return the report on trial mixes, with one column for each."""
    mixes, wanted = design.mixes, word(Reason("strength", required=project.least_strength))
    rows: dict[str, list[str]] = {}

    def add(label: str, column: str, text: Callable[[float], str]) -> None:
        if mixes[column].fillna(0).any():
            rows[label] = [text(value) if value else "–" for value in mixes[column]]

    rows["Cement type"] = [str(parse_cement(name).family) for name in mixes["cement_type"]]
    add("CO₂e, kg/m³", "co2_kg_m3", "{:.0f}".format)
    add("w/b", "w_b", "{:.2f}".format)
    for column in design.recipes:
        if column.endswith("_kg_m3") and column != "binder_kg_m3":
            add(f"{MIX_QUANTITIES[column].label.capitalize()}, kg", column, "{:g}".format)
    add("Air, %", "air_pct", "{:g}".format)
    add("Dnssm, predicted", "dnssm", "{:.1f}".format)
    ranges = zip(mixes["dnssm_low"], mixes["dnssm_high"], strict=True)
    rows["  90 % range"] = [f"{low:.1f}–{high:.1f}" for low, high in ranges]
    add("  chance of the class", "class_chance", output.percent)
    add("Strength, predicted", "strength", "{:.0f} MPa".format)
    spans = zip(mixes["strength_low"], mixes["strength_high"], strict=True)
    rows["  90 % range "] = [f"{low:.0f}–{high:.0f}" for low, high in spans]
    add(f"  chance of {wanted}", "strength_chance", output.percent)
    add("Reliability β", "beta", lambda beta: beta_text(beta, project.value("target_beta")))
    add("  chance of the life", "pf", lambda pf: output.percent(1 - pf))
    names = list(mixes["mix"])
    table = pd.DataFrame([[label, *cells] for label, cells in rows.items()], columns=["", *names])
    notes = [
        f"Each fills 1 m³. Of {design.tried:,} candidates inside the records, "
        f"{design.promising:,} are promising. "
        f"Dnssm (10⁻¹² m²/s) and {mixes['specimen'].iloc[0]} strength are predictions at 28 "
        "days: cast the trials and test them. Workability is not modelled, so adjust the "
        "superplasticizer in the trial.",
    ]
    if "carbonation" in project.mechanisms:
        notes.append("Carbonation is checked by its limits only.")
    lines = [f"{row.mix}: {row.trade_off} ({row.cement_type})." for row in mixes.itertuples()]
    lines += remarks(names, ([note] if note else [] for note in mixes["notes"]))
    title = f"Trial mixes · {project.describe()}"
    trials = Block(title, table, names, notes, lines)
    return [trials, _limits_block(design, project, wanted), assumption_block(design.assumptions)]


def _limits_block(design: Design, project: Project, strength: str) -> Block:
    names = {
        "limits": "w/c and cement limits",
        "class": word(required_resistance(project)),
        "life": "service life",
        "strength": f"strength {strength}",
    }
    rows = [
        (names[name], f"{count:,}", f"{carbon:.0f}")
        for name, count, carbon in design.limits.itertuples(index=False)
    ]
    headers = ["Requirement", "Candidates that meet it", "Lowest CO₂e without it"]
    labels = {"dnssm": "Dnssm", "strength": "strength"}
    notes = [
        f"The {labels[name]} is calibrated on {records}."
        for name, records in design.calibrated_on.items()
        if records
    ]
    if wide := [labels[name] for name, records in design.calibrated_on.items() if not records]:
        notes.append(
            f"The predicted {' and '.join(wide)} must allow for unknown materials, and that margin "
            "costs binder. Store a result of your own with `mixlife add --source KEY`, and design "
            "again with --source KEY."
        )
    return Block(
        "What holds the carbon up", pd.DataFrame(rows, columns=headers), headers[1:], notes
    )


def _life_blocks(
    title: str, life: ServiceLife, project: Project, more: dict[str, str], notes: list[str]
) -> list[Block]:
    low, median, high = map(years_text, (life.life_low, life.life_median, life.life_high))
    span = f"{low} years" if low == high else f"{low} to {high} years, median {median}"
    cover, target = life.cover_needed_mm, life.target_beta
    lines = {
        "Reliability": f"β {beta_text(life.beta, target)} after {life.years:g} years: "
        f"{'reaches' if life.reaches_target else 'misses'} the target of {target:g}",
        "Depassivation": f"probability {_probability(life.pf)}",
        "Life at the target": f"{years_text(life.life_at_target)} years",
        "Life, 90 % range": span,
        "Cover needed": f"{cover:.0f} mm" if cover > 0 else f"more than {MAX_COVER_MM:g} mm",
    }
    summary = pd.DataFrame((lines | more).items(), columns=["Result", "Value"])
    shown = life.curve[life.curve["year"].isin([*_YEARS_SHOWN, life.years])]
    rows = [
        (f"{year:g}", beta_text(beta, target), *map(_probability, (pf, *sampled)))
        for year, pf, beta, *sampled in shown.itertuples(index=False)
    ]
    headers = ["Year", "β", "Probability", "By sampling"][: shown.shape[1]]
    stretched = [f"{note}." for note in life.notes]
    return [
        Block(f"{title} by fib 34 · {project.describe()}", summary, (), notes, stretched),
        Block("Depassivation over time", pd.DataFrame(rows, columns=headers), headers),
        assumption_block(life.assumptions),
    ]


def _probability(pf: float) -> str:
    if not 1e-4 <= pf <= 0.999:
        return "< 0.01 %" if pf < 0.5 else "> 99.9 %"
    return f"{100 * pf:.{2 if pf < 0.01 else 1}f} %"
