"""The house style, and saving a figure with its numbers. Nothing here touches pyplot."""

import codecs
import io
import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ...kb.messages import notify
from ...kb.outputs import check_output, make_folder, write_output
from ...kb.spreadsheet import csv_file

#: Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")

_STYLE: Any = {
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.06,
    "figure.labelsize": 9,
    "figure.titlesize": 10,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "mixlife",
    "text.parse_math": False,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
}
#: Runs a drawing function in the house style, in which "$" is text and never mathematics. A
#: logarithmic axis therefore needs a plain tick formatter, such as ``"{x:g}"``.
styled = matplotlib.rc_context(_STYLE)
# Without a date, the same numbers give the same file.
_METADATA: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Plot(NamedTuple):
    """A figure, and the numbers that it draws."""

    figure: Figure
    data: pd.DataFrame


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **options: Any
) -> tuple[Figure, Any]:
    """Return a figure of `size` inches and its axes. `options` go to ``Figure.subplots``."""
    figure = Figure(figsize=size or (2.2 + 3.2 * columns, 0.9 + 2.8 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def panels(count: int, height: float = 2.6, **options: Any) -> tuple[Figure, list[Any]]:
    """Return a figure with `count` equal panels, in rows of up to four."""
    columns = {4: 2, 5: 3, 6: 3, 9: 3}.get(count, min(count, 4))
    rows = math.ceil(count / columns)
    size = (max(2.7 * columns + 0.4, 4.8), max(height * rows + 0.6, 4.2))
    figure, grid = new_figure(rows, columns, size, squeeze=False, **options)
    for spare in grid.flat[count:]:
        spare.remove()
    return figure, list(grid.flat[:count])


@styled
def files_of(plots: Mapping[str, Plot], kind: str) -> dict[str, bytes]:
    """Return each figure as PNG, SVG or PDF, and its numbers as CSV, by their files' names."""
    files = {}
    for name, plot in plots.items():
        plot.figure.savefig(drawing := io.BytesIO(), format=kind, metadata=_METADATA[kind])
        files[f"{name}.{kind}"] = drawing.getvalue()
        files[f"{name}.csv"] = _numbers(plot.data)
    return files


def save_all(
    plots: Mapping[str, Plot],
    folder: Path,
    kind: str,
    replace: bool,
    tables: Mapping[str, pd.DataFrame] | None = None,
) -> None:
    """Write figures and `tables` into a folder, or none if one is refused, and say so."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing")
        files = files_of(plots, kind)
    if kind != "svg" and any(str(each.message).startswith("Glyph") for each in caught):
        notify("The figures' font lacks some letters of your names. An SVG figure shows them.")
    files |= {f"{name}.csv": _numbers(frame) for name, frame in (tables or {}).items()}
    make_folder(folder)
    for step in (check_output, write_output):
        for name, content in files.items():
            step(folder / name, content, replace=replace)
    notify(f"Wrote to {folder}, each with a CSV: {', '.join(f'{name}.{kind}' for name in plots)}")


def _numbers(frame: pd.DataFrame) -> bytes:
    """Plotting programs read these files too, so they have a byte-order mark only if needed."""
    marked = csv_file(frame)
    bare = marked.removeprefix(codecs.BOM_UTF8)
    return bare if bare.isascii() else marked
