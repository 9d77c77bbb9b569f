"""Control charts of the mixes that have many dated results."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from ...kb.messages import notify
from ...models.production import MANY
from ...models.screening.production import Run
from ...models.wording import apart_from
from ..reports.production import CHARTS_IN_A_FIGURE, LABELS, chart_title, charted
from .canvas import COLOURS, Plot, new_figure, styled

MOST_CHARTS = 40


@styled
def control_plots(runs: list[Run]) -> dict[str, Plot]:
    """Draw the first `MOST_CHARTS` control charts, a few to a figure."""
    dated, plots = charted(runs), {}
    if not dated:
        notify(f"No figure is drawn: a control chart needs {MANY} dated results of one mix.")
    if len(dated) > MOST_CHARTS:
        notify(f"Drawing {MOST_CHARTS} of {len(dated):,} control charts, those that drift first.")
    for page, start in enumerate(range(0, min(len(dated), MOST_CHARTS), CHARTS_IN_A_FIGURE), 1):
        shown = dated[start : start + CHARTS_IN_A_FIGURE]
        figure, axes = new_figure(len(shown), size=(8, 0.6 + 2.8 * len(shown)), squeeze=False)
        charts = [_draw(ax, run) for ax, run in zip(axes.flat, shown, strict=True)]
        name = "control_chart" if page == 1 else f"control_chart_{page}"
        plots[name] = Plot(figure, pd.concat(charts))
    return plots


def _draw(ax: Axes, run: Run) -> pd.DataFrame:
    chart, characteristic = run.control_chart(), run.production.characteristic
    dates, beyond = chart["cast_date"], chart["beyond_limit"]
    blue, red, grey = COLOURS[0], COLOURS[1], COLOURS[-1]
    ax.plot(dates, chart["value"], color="0.75", linewidth=0.6)
    ax.plot(dates[~beyond], chart["value"][~beyond], "o", color=blue, markersize=3, label="result")
    if beyond.any():
        label = f"beyond the limit ({beyond.sum()} of {len(chart)})"
        ax.plot(dates[beyond], chart["value"][beyond], "D", color=red, markersize=3.5, label=label)
    if not np.isnan(run.limit):
        ax.axhline(run.limit, color=red, linewidth=1.2, label=f"limit {run.limit:g}")
    label = f"characteristic {apart_from(characteristic, run.limit)}"
    ax.axhline(characteristic, color="black", linewidth=1, linestyle="--", label=label)
    ax.step(dates, chart["mean"], where="post", color=grey, linewidth=1.2, label="mean")
    band = chart["lower_control_limit"][0], chart["upper_control_limit"][0]
    ax.axhspan(*band, color=blue, alpha=0.08, linewidth=0, label="control limits, ± 3 sd")
    ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=9))
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    ylabel = ", ".join(LABELS[run.property_name])
    ax.set(title=chart_title(run), xlabel="Cast date", ylabel=ylabel)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return chart.assign(cast_date=dates.dt.strftime("%Y-%m-%d"))
