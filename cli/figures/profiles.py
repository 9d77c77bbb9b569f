"""Measured chloride profiles, with their fitted curves."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd

from ...kb.messages import notify
from ...models.lab.profiles import CURVE, ProfileFits, chloride_at
from ..output import number, printable
from ..reports.profiles import exposure_text
from .canvas import COLOURS, Plot, panels, styled

PANELS, MOST_FIGURES = 12, 15


@styled
def profile_plots(fits: ProfileFits) -> dict[str, Plot]:
    """Draw a panel for each profile, fitted or not, with twelve to a figure."""
    rows = fits.results.index[: PANELS * MOST_FIGURES]
    if len(rows) < len(fits.results):
        notify(f"Only the first {len(rows)} of the {len(fits.results):,} profiles are drawn.")
    pages = [rows[start : start + PANELS] for start in range(0, len(rows), PANELS)]
    return {
        "profiles" + (f"-{page}" if len(pages) > 1 else ""): _plot(fits, own)
        for page, own in enumerate(pages, 1)
    }


def _plot(fits: ProfileFits, rows: pd.Index) -> Plot:
    figure, axes = panels(len(rows))
    tables = []
    for ax, row in zip(axes, rows, strict=True):
        result, points = fits.results.loc[row], fits.points[fits.points["row"] == row]
        _panel(ax, result, points)
        tables.append(points.assign(row=result["profile"], basis=result["basis"]))
    entries = {
        label: handle
        for ax in axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=3)
    return Plot(figure, pd.concat(tables).rename(columns={"row": "profile"}))


def _panel(ax: Any, result: pd.Series, points: pd.DataFrame) -> None:
    used = points["left_out"].isna()
    for label, chosen, face in (("measured", used, COLOURS[0]), ("left out", ~used, "white")):
        own = points.loc[chosen, ["depth_mm", "chloride"]].dropna().to_numpy().T
        if own.size:
            ax.plot(*own, "o", ms=4.5, color=COLOURS[0], mfc=face, label=label, clip_on=False)
    title = textwrap.shorten(printable(result["profile"]), 30, placeholder="…")
    if pd.isna(result["cause"]):
        depths = np.linspace(0, points["depth_mm"].max(), 200)
        curve = result[[*CURVE]]
        ax.plot(depths, chloride_at(depths, *curve), color=COLOURS[1], label="fit", zorder=1)
        title += f", {exposure_text(result['days'])}"
        text = (
            f"Da {number(result['diffusion'])} × 10⁻¹² m²/s\n"
            f"Cs {number(result['surface_chloride'])} %\n"
            f"R² {result['r2']:.3f}, n = {result['points_used']}"
        )
    else:
        text = "not fitted"
    ax.text(1, 1, text, transform=ax.transAxes, ha="right", va="top", fontsize=8)
    ax.set(title=title, xlabel="depth, mm", ylabel=f"chloride, % of {result['basis']}")
    ax.set(xlim=(0, None), ylim=(0, 1.2 * ax.get_ylim()[1]))
