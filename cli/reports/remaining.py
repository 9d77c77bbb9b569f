"""The remaining life of a standing structure, as blocks of a report."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd
from scipy.special import ndtr

from ...kb.messages import counted, from_to
from ...models.wording import beta_text, years_text
from .. import output
from .assumptions import assumption_block
from .blocks import Block

if TYPE_CHECKING:
    from ...models.life import RemainingLife

_YEARS_SHOWN = [0, 5, 10, 20, 30, 50, 75, 100]


def remaining_blocks(life: RemainingLife) -> list[Block]:
    """Return the report: the answer, what is doubtful, and then the working."""
    blocks = [Block(headline(life), notes=_answer(life))]
    if len(life.parts):
        blocks.append(_parts_block(life.parts))
    if life.notes:
        blocks.append(Block("Bear in mind", remarks=[f"{note}." for note in life.notes]))
    blocks.append(_curve_block(life))
    if life.mechanism == "chloride":
        blocks.append(_cores_block(life.cores))
    return [*blocks, assumption_block(life.assumptions)]


def headline(life: RemainingLife) -> str:
    """Say in one line what the answer rests on."""
    if life.mechanism == "chloride":
        basis = counted(int(life.cores["diffusion"].count()), "core")
    else:
        basis = counted(len(life.cores), "depth")
    zones = life.cores["zone"]
    if zones.notna().all() and zones.nunique() == 1:
        basis += f", {zones.iloc[0]}"
    return (
        f"Remaining life · {life.mechanism}, {basis}, age {life.age_years:.3g} years, "
        f"cover {life.cover_mm:.0f} ± {life.cover_sd_mm:.0f} mm"
    )


def _answer(life: RemainingLife) -> list[str]:
    limit = f"{100 * ndtr(-life.target_beta):.2g} %"
    target = f"β {beta_text(life.beta_now, life.target_beta)}; the target is {life.target_beta:g}"
    left = f"That is over the accepted {limit}, so no years are left at that limit."
    if life.remaining_years:
        left = f"It reaches the accepted {limit} {_when(life.remaining_years)}."
    typical = "has begun already"
    if life.remaining_median:
        typical = f"begins {_when(life.remaining_median)}"
    low, high = _left(life.remaining_low), _left(life.remaining_high)
    span = "" if low == high else f" (90 % range: {low} to {high} years)"
    lines = [
        f"The chance that corrosion has begun is {output.percent(life.pf_now)} ({target}).",
        left,
        f"At a typical spot, corrosion {typical}{span}.",
    ]
    if len(life.parts):
        kind, worst = life.parts.columns[0], life.parts.iloc[0]
        years = worst["remaining_years"]
        lines.insert(
            0,
            f"In the worst {kind}, {worst[kind]}, the chance of corrosion is "
            f"{output.percent(worst['pf_now'])}"
            + (f", and reaches {limit} {_when(years)}" if years else ", so it has no years left")
            + f". The next three lines pool the {kind}s.",
        )
    if life.mechanism == "chloride" and (count := int(life.cores["left_out"].count())):
        lines.append(f"This leaves out {counted(count, 'core')} with no curve, so it may be worse.")
    return [
        *lines,
        "Each chance is that of one spot on the steel, in uncracked concrete. Cracking and "
        "spalling come later.",
    ]


def _when(years: float) -> str:
    text = years_text(years).replace("<", "under").replace(">", "more than")
    return f"in {text} {'year' if years < 2 else 'years'}"


def _left(years: float) -> str:
    return years_text(years) if years else "0"


def _parts_block(parts: pd.DataFrame) -> Block:
    kind = str(parts.columns[0])
    table = pd.DataFrame(
        {
            kind.capitalize(): row[kind],
            "n": str(row["count"]),
            "Age": f"{row['age_years']:.3g}",
            "Chance now": output.percent(row["pf_now"]),
            "Years left": _left(row["remaining_years"]),
            "Typical spot": _left(row["remaining_median"]),
            "90 % range": from_to(_left(row["remaining_low"]), _left(row["remaining_high"])),
        }
        for row in parts.to_dict("records")
    )
    note = "The worst comes first. Each has fewer measurements, and so a wider range."
    return Block(f"Each {kind} alone", table, [*table.columns[1:]], [note])


def _curve_block(life: RemainingLife) -> Block:
    chloride = life.mechanism == "chloride"
    digits, rows = 2 if chloride else 1, []
    for ahead in _YEARS_SHOWN:
        age, pf, _, *levels = life.curve.iloc[ahead]
        mean, highest, low, high = (f"{level:.{digits}f}" for level in levels)
        when = f"in {ahead} years" if ahead else "today"
        rows.append((when, f"{age:.0f}", output.percent(pf), mean, highest, f"{low} to {high}"))
    headers = ["When", "Age", "Chance", "Mean", "Highest", "90 % range"]
    what = "Chloride at the steel, % of binder," if chloride else "Carbonation depth, mm,"
    note = (
        f"The mean and the highest carry the {'cores' if chloride else 'depths'} forward. The "
        f"range is for any spot{' that has the mean cover' if chloride else ''}."
    )
    return Block(f"{what} over time", pd.DataFrame(rows, columns=headers), headers[1:], [note])


def _cores_block(cores: pd.DataFrame) -> Block:
    columns = {
        "age_years": "Age",
        "diffusion": "D",
        "surface_chloride_pct": "Surface",
        "measured_at_steel_pct": "At the steel",
        "fitted_at_steel_pct": "By its curve",
    }
    labels = ["name", *(["zone"] if cores["zone"].notna().any() else [])]
    headers = {"name": "Core", "zone": "Zone", **columns}
    table = cores[[*labels, *columns]].round(3).rename(columns=headers)
    note = (
        "D is the apparent diffusion coefficient in 10⁻¹² m²/s, and contents are in % of binder. "
        "That at the steel is read between the slices, and its curve is today's."
    )
    return Block("The cores", table, [*columns.values()], [note])
