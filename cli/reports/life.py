"""A service life, as blocks of a report."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from ...models.life import Project
from ...models.life.project import MAX_COVER_MM
from ...models.wording import beta_text, years_text
from .. import output
from .assumptions import assumption_block
from .blocks import Block

if TYPE_CHECKING:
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
        "Cover needed": f"{cover:g} mm" if cover > 0 else f"more than {MAX_COVER_MM:g} mm",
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
