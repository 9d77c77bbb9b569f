"""The mixes that have many results: their block of the report, and their charts in the HTML."""

from typing import Any

import numpy as np
import pandas as pd

from ...kb.messages import shortened
from ...models.printed_units import converted, figure, replaced, unit_name
from ...models.screening.production import Run
from ...models.wording import apart_from
from .. import output
from .blocks import Block, filled_table

#: Each property's name, and its unit.
LABELS = {
    "dnssm": ("Dnssm", "10⁻¹² m²/s"),
    "strength": ("Strength", "MPa"),
    "charge_passed": ("Charge", "C"),
    "resistivity": ("Resistivity", "Ω·m"),
}
#: One figure holds this many control charts.
CHARTS_IN_A_FIGURE = 4


def production_blocks(runs: list[Run], limit: int) -> list[Block]:
    """Return the block on the first `limit` runs, if there is any."""
    if not runs:
        return []
    table = filled_table(map(_row, runs[:limit]))
    lines = [
        f"{run.mix}: {LABELS[run.property_name][0]} {drift.direction} since {drift.since}, from a "
        f"mean of {_figure(run, drift.before)} to {_figure(run, drift.after)}."
        for run in runs[:limit]
        if (drift := run.production.drift)
    ]
    units = f"Dnssm in 10⁻¹² m²/s, strength in {unit_name('MPa')}"
    if any(run.property_name in ("charge_passed", "resistivity") for run in runs[:limit]):
        units += f", charge in C, resistivity in {unit_name('Ω·m')}"
    note = (
        "5 % of results are expected to be worse than the characteristic value (EN 1990, Annex D). "
        f"The specimens of one day are one result. {units}."
    )
    if "Drift" in table:
        note += " The test of drift gives a false alarm for 1 steady mix in 100."
    if not all(run.production.dated.any() for run in runs[:limit]):
        note += " Drift can be told only from dates of casting or testing."
    right = [name for name in table if name not in ("Mix", "Test", "Drift")]
    return [Block("Production · characteristic values", table, right, [note], lines)]


def _figure(run: Run, value: float, spec: str | None = None) -> str:
    spec = spec or (",.0f" if value >= 999.5 else ".3g")
    return figure(value, LABELS[run.property_name][1], spec)


def _row(run: Run) -> dict[str, str]:
    own, beyond, unit = run.production, "–", LABELS[run.property_name][1]
    if not np.isnan(run.limit):
        side = "over" if own.worse > 0 else "under"
        beyond = f"{100 * run.share_beyond:.0f} % {side} {_figure(run, run.limit, 'g')}"
    steady = "none" if own.dated.any() else "–"
    return {
        "Mix": run.mix,
        "Test": f"{LABELS[run.property_name][0]}, {own.age_days:g} d",
        "n": f"{len(own):,}",
        "Mean": _figure(run, own.mean),
        "sd": _figure(run, own.sd) if replaced(unit) else output.number(own.sd, 2),
        "Characteristic": apart_from(own.characteristic, run.limit, unit),
        "Results": beyond,
        "Drift": own.drift.direction if own.drift else steady,
    }


def charted(runs: list[Run]) -> list[Run]:
    """Return the runs that have dates, those that drift first."""
    dated = [run for run in runs if run.production.dated.any()]
    return sorted(dated, key=lambda run: not run.production.drift)


def chart_title(run: Run) -> str:
    """Return what a control chart shows, and what it finds."""
    own = run.production
    drift = f"{own.drift.direction} since {own.drift.since}" if own.drift else "no drift"
    mix = shortened(run.mix, 40)
    return f"{mix} · {LABELS[run.property_name][0]} at {own.age_days:g} d · {drift}"


def control_charts(runs: list[Run]) -> dict[str, Any] | None:
    """Place the first control charts on axes that run from 0 to 1."""
    dated = charted(runs)
    panels = [_panel(run) for run in dated[:CHARTS_IN_A_FIGURE]]
    return {"panels": panels, "count": len(dated)} if panels else None


def _panel(run: Run) -> dict[str, Any]:
    chart, unit = run.control_chart(), LABELS[run.property_name][1]
    levels = chart.select_dtypes(float).stack()
    margin = max(0.06 * (levels.max() - levels.min()), 0.01 * levels.max())
    low, high = levels.min() - margin, levels.max() + margin
    first, last = chart["cast_date"].iloc[[0, -1]]

    def y(value: Any) -> Any:
        return np.round((value - low) / (high - low), 4)

    x = ((chart["cast_date"] - first) / (last - first)).round(4)
    factor = converted(1.0, unit)
    step = 10 ** np.floor(np.log10(factor * (high - low) / 4)) / factor
    step *= next(n for n in (1, 2, 5, 10) if (high - low) / (n * step) <= 7)
    days = pd.date_range(first, last, periods=5).normalize().unique()
    return {
        "title": chart_title(run),
        "unit": unit_name(unit),
        "points": list(zip(x, y(chart["value"]), chart["beyond_limit"], strict=True)),
        "means": [
            (x[own.index].min(), x[own.index].max(), y(mean)) for mean, own in chart.groupby("mean")
        ],
        "band": (y(chart["lower_control_limit"][0]), y(chart["upper_control_limit"][0])),
        "characteristic": (
            apart_from(run.production.characteristic, run.limit, unit),
            y(run.production.characteristic),
        ),
        "limit": None if np.isnan(run.limit) else (figure(run.limit, unit), y(run.limit)),
        "ticks": [
            (figure(at, unit), y(at)) for at in step * np.arange(np.ceil(low / step), high / step)
        ],
        "dates": [
            (day.date().isoformat(), round((day - first) / (last - first), 4)) for day in days
        ],
    }
