"""Where the marks of the HTML report's figures go. ``parts.html`` draws them."""

import math
import textwrap
from typing import Any

import numpy as np
from rich.cells import cell_len

from ...kb.arrays import Integers
from ...kb.scales import scale
from ...models.assessment import Assessment
from ...models.screening import Screening

#: A figure holds this many ranges, or curves.
MAX_RANGES, MAX_CURVES = 40, 8
_NAME_WIDTH, _NAME_LINES = 32, 3


def _lines(name: str) -> list[str]:
    """Fold a mix's name. One that is still too long keeps its end, where names tend to differ."""
    width = _NAME_WIDTH if cell_len(name) == len(name) else _NAME_WIDTH // 2  # wide scripts
    lines = textwrap.wrap(name, width) or [""]
    if len(lines) > _NAME_LINES:
        lines = [*lines[: _NAME_LINES - 1], f"…{name[1 - width :]}"]
    return lines


def _stacked(names: list[str], least: int) -> tuple[list[dict[str, Any]], int]:
    """Return each name's lines with the height of its middle, and the height of them all."""
    labels, top = [], 0
    for lines in map(_lines, names):
        height = max(least, 13 * len(lines) + 6)
        labels.append({"lines": lines, "y": top + height / 2})
        top += height
    return labels, top


def ranges(
    found: Assessment, limit: int = MAX_RANGES, order: Integers | None = None
) -> dict[str, Any] | None:
    """Place each range and class band on a logarithmic axis that runs from 0 to 1."""
    dnssm, classes = found.dnssm, scale("dnssm")
    order = np.arange(len(found)) if order is None else order
    mixes = order[~np.isnan(dnssm.value[order])][:limit]
    if not len(mixes):
        return None
    low, high = min(1.0, 0.9 * dnssm.low[mixes].min()), max(30.0, 1.1 * dnssm.high[mixes].max())

    def at(value: float) -> float:
        return round(math.log(value / low) / math.log(high / low), 4)

    labels, height = _stacked(list(found.names[mixes]), 24)
    edges = [low, *classes.limits, high]
    return {
        "count": len(found),
        "height": height,
        "longest": max(cell_len(line) for label in labels for line in label["lines"]),
        "bands": list(zip(classes.names, map(at, edges), map(at, edges[1:]), strict=False)),
        "ticks": [(f"{value:g}", at(value)) for value in (1, *classes.limits, 30)],
        "rows": [
            {
                **label,
                "measured": dnssm.measured[mix],
                "outside": dnssm.outside[mix],
                "at": [at(end[mix]) for end in (dnssm.low, dnssm.value, dnssm.high)],
            }
            for mix, label in zip(mixes, labels, strict=True)
        ],
    }


def _year_ticks(last: float) -> list[float]:
    """Return round years, and the last with room for its label."""
    step = next((step for step in (1, 2, 5, 10, 25, 50) if last <= 6 * step), 100)
    return [*range(0, math.ceil(last - step / 2), step), last]


def curves(found: Screening, mixes: Integers) -> dict[str, Any] | None:
    """Place the reliability of some mixes, with β from −1 to 4, on axes from 0 to 1."""
    verdicts = found.verdicts
    if not verdicts:
        return None
    from ...models.verdicts.judging import reliability_curves

    best = mixes[~np.isnan(verdicts.lives.beta[mixes])]
    if not len(best):
        return None
    years = reliability_curves(found.assessment, verdicts.project, best)
    last, target = years["year"].max(), verdicts.project.value("target_beta")
    years = years.assign(x=years["year"] / last, y=(years["beta"].clip(-9, 9) + 1) / 5)
    lines = dict(list(years.groupby("mix", sort=False)))
    labels, height = _stacked(list(map(str, lines)), 20)
    return {
        "lines": [
            (label, points[["x", "y"]].round(4).to_numpy().tolist())
            for label, points in zip(labels, lines.values(), strict=True)
        ],
        "height": height,
        "years": [(f"{year:g}", round(year / last, 4)) for year in _year_ticks(last)],
        "betas": [(str(beta).replace("-", "−"), (beta + 1) / 5) for beta in range(-1, 5)],
        "target": (f"{target:g}", (target + 1) / 5),
    }
