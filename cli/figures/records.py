"""Records of one property against a quantity of their mixes or tests."""

import matplotlib
import pandas as pd

from ..output import printable
from ..reports.labels import heading
from .canvas import COLOURS, Plot, new_figure, styled

#: The points that must not be read as ordinary results each have their own marker.
_MARKERS = {"measured": "o", "treated": "s", "a bound": "v", "flagged or excluded": "X"}
_UNKNOWN, _MOST_NAMED = "#bbbbbb", len(COLOURS) - 1
#: More points than this are drawn as one picture, which keeps an SVG small.
_MOST_VECTORS = 2000


@styled
def record_plots(
    records: pd.DataFrame, property: str, x: str, colour: str = "", log: bool = False
) -> dict[str, Plot]:
    """Draw the values against the column `x`, and in the colours of a number or a text."""
    points = records[[*dict.fromkeys(["key", "source", "mix", x, colour or x, "value"])]]
    points = points.assign(result=_kinds(records)).dropna(subset=x)
    figure, ax = new_figure(size=(8, 3.6))
    shades, style = pd.Series(COLOURS[0], points.index), {}
    if colour and pd.api.types.is_numeric_dtype(points[colour]):
        shades = points[colour]
        style = {"vmin": shades.min(), "vmax": shades.max(), "plotnonfinite": True}
        style["cmap"] = matplotlib.colormaps["viridis"].with_extremes(bad=_UNKNOWN)
    elif colour:
        named = dict(zip(points[colour].value_counts().index[:_MOST_NAMED], COLOURS, strict=False))
        shades = points[colour].map(named).fillna(_UNKNOWN)
        others = {"other or unknown": _UNKNOWN} if (shades == _UNKNOWN).any() else {}
        for name, shade in (named | others).items():
            ax.scatter([], [], color=shade, label=f" {printable(str(name))[:40]}")
    for kind, part in points.groupby("result"):
        marker, large = _MARKERS[str(kind)], len(points) > _MOST_VECTORS
        dots = ax.scatter(
            part[x], part["value"], 16, shades[part.index], marker=marker, rasterized=large, **style
        )
        dots.set(alpha=0.75, linewidth=0)
        if (points["result"] != "measured").any():
            ax.scatter([], [], color="#555555", marker=marker, label=kind)
    if style:
        figure.colorbar(dots, label=heading(colour))
    if ax.get_legend_handles_labels()[1]:
        figure.legend(loc="outside right upper")
    if log and (points["value"] > 0).all():  # a logarithmic axis has no place for a zero
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter("")
    title = f"n = {len(points):,} of {len(records):,} records"
    ax.set(xlabel=heading(x), ylabel=heading(property), title=title)
    return {property: Plot(figure, points)}


def _kinds(records: pd.DataFrame) -> pd.Series:
    return (
        pd.Series("measured", records.index)
        .mask(records["treatment"].notna(), "treated")
        .mask(records["qualifier"] != "=", "a bound")
        .mask((records["flags"] != "") | records["excluded"].notna(), "flagged or excluded")
    )
