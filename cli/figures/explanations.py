"""Figures of an explanation: SHAP values, sensitivity curves, correlations and the tree."""

import numpy as np
import pandas as pd

from ...kb.messages import notify
from ...models.research.explanation import Explanation
from ..output import number
from ..reports.explanations import Views
from ..reports.labels import label, model_label, setting_text
from .canvas import COLOURS, Plot, new_figure, panels, styled

#: Mixes past this many get no figure of their own.
MOST_MIXES = 12


@styled
def view_plots(views: Views, view: str) -> dict[str, Plot]:
    """Draw one view, by file name. Mixes get a figure each, named by their row from 1."""
    about, frame = views.about, getattr(views, view)
    if views.mixes is None:
        name, draw = {
            "shap": ("shap", shap_summary),
            "sensitivity": ("sensitivity", sensitivity),
            "correlation": ("associations", association_bars),
            "tree": ("tree", tree),
        }[view]
        return {name: draw(about, frame)} if len(frame) else {}
    draw, mixes = waterfall if view == "shap" else sensitivity, list(frame.groupby("row"))
    if len(mixes) > MOST_MIXES:
        notify(f"Only the first {MOST_MIXES} of the {len(mixes)} mixes get a {view} figure.")
    return {f"{view}-mix-{row + 1}": draw(about, part) for row, part in mixes[:MOST_MIXES]}


def shap_summary(about: Explanation, shap: pd.DataFrame) -> Plot:
    """Draw each input's mean absolute SHAP value, and beside it every record's own."""
    ranked = about.importance(shap)
    size = (8.6, 1.7 + 0.36 * len(ranked))
    figure, (bars, swarm) = new_figure(1, 2, size, sharey=True, width_ratios=(1, 2))
    bars.barh([label(name) for name in ranked["input"]], ranked["mean_abs_shap"], 0.6)
    bars.set(xlabel=f"mean |SHAP| ({about.unit})", ylim=(len(ranked) - 0.4, -0.6))
    swarm.axvline(0, color="grey", linewidth=0.8)
    jitter = np.random.default_rng(0)
    for position, name in enumerate(ranked["input"]):
        part = shap[shap["input"] == name]
        height = position + jitter.uniform(-0.28, 0.28, len(part))
        low, high = part["setting"].min(), part["setting"].max()
        shade = (part["setting"] - low) / (high - low or 1)
        swarm.scatter(part["shap"], height, s=9, color="darkgrey", linewidths=0)
        dots = swarm.scatter(part["shap"], height, 9, shade, cmap="plasma", vmin=0, vmax=1, lw=0)
    key = figure.colorbar(dots, label="input (grey: text or not given)", aspect=30)
    key.set_ticks([0, 1], labels=["low", "high"])
    swarm.set(xlabel=f"SHAP value ({about.unit})")
    figure.suptitle(f"{_title(about)}; {shap['row'].nunique():,} of them shown")
    return Plot(figure, shap)


def waterfall(about: Explanation, shap: pd.DataFrame) -> Plot:
    """Draw the steps from the records' mean prediction to one mix's."""
    shap = shap.sort_values("shap", key=abs, ascending=False)
    mix, steps = shap.iloc[0], shap["shap"].to_numpy()
    figure, ax = new_figure(size=(7.4, 2 + 0.34 * len(shap)))
    names = [f"{label(r.input)}: {setting_text(r.setting, r.text)}" for r in shap.itertuples()]
    colours = np.where(steps > 0, COLOURS[1], COLOURS[0])
    bars = ax.barh(names, steps, 0.6, mix["base"] + steps.cumsum() - steps, color=colours)
    ax.bar_label(bars, [f"{step:+z.2f}" for step in steps], padding=3, size=8)
    ax.axvline(mix["base"], color="grey", linestyle=":", label=f"mean {number(mix['base'])}")
    answer = f"prediction {number(mix['prediction'])}"
    if np.isfinite(mix["low"]):
        answer += f", 90 % range {number(mix['low'])} to {number(mix['high'])}"
    ax.axvline(mix["prediction"], color="black", linewidth=0.8, label=answer, zorder=0)
    ax.use_sticky_edges = False
    ax.margins(x=0.15)
    ax.invert_yaxis()
    ax.set(xlabel=_prediction_label(about))
    figure.legend(loc="outside lower center", ncols=2)
    outside = ", outside the data" if mix["outside"] else ""
    figure.suptitle(f"{_title(about)}\n{mix['mix']}{outside}")
    return Plot(figure, shap)


def sensitivity(about: Explanation, curves: pd.DataFrame) -> Plot:
    """Draw the prediction against each input, for one mix."""
    # One scale for all shows which inputs matter, unless one of them would flatten the rest.
    peaks = curves.groupby("input")["value"].max()
    shared = peaks.max() < 3 * peaks.median()
    figure, axes = panels(len(peaks), 2.3)
    for ax, (name, part) in zip(axes, curves.groupby("input", sort=False), strict=True):
        inside = part["value"].mask(part["outside"].astype(bool))
        x = part["setting"] if part["setting"].notna().all() else part["text"]
        if x.name == "text" or len(part) == 2:
            x = [setting_text(r.setting, r.text)[:24] for r in part.itertuples()]
            ax.vlines(x, part["low"], part["high"], alpha=0.25, linewidth=6)
            ax.plot(x, part["value"], "o", markerfacecolor="white")
            ax.plot(x, inside, "o", color=COLOURS[0])
            ax.margins(x=0.15)
            if len(part) > 2 or len(x[0]) > 8:
                ax.set_xticks(range(len(x)), x, rotation=40, ha="right")
        else:
            ax.fill_between(x, part["low"], part["high"], alpha=0.2, linewidth=0)
            ax.plot(x, part["value"], "--", linewidth=1)
            ax.plot(x, inside, color=COLOURS[0])
            if not np.allclose(np.diff(x, 2), 0):
                ax.set_xscale("log")
                ax.xaxis.set_major_formatter("{x:g}")
                ax.xaxis.set_minor_formatter("")
        seen = curves if shared else part
        top = min(seen[["value", "high"]].max().max(), 3 * seen["value"].max())
        title = f"this mix: {setting_text(part['held_at'].iloc[0])}"
        ax.set(xlabel=label(name), title=title, ylim=(0, 1.05 * top if top > 0 else 1))
    figure.supylabel(_prediction_label(about))
    key = "shaded: 90 % range; dashed or hollow: outside the data"
    figure.suptitle(f"{_title(about)}\n{curves['mix'].iloc[0]}; {key}", size=9)
    return Plot(figure, curves)


def association_bars(about: Explanation, table: pd.DataFrame) -> Plot:
    """Draw each input's Pearson r and mutual information with the measured property."""
    figure, (left, right) = new_figure(1, 2, (8, 1.5 + 0.32 * len(table)), sharey=True)
    names = [f"{label(row.input)}, n = {row.n:,}" for row in table.itertuples()]
    left.barh(names, table["pearson"], 0.6)
    left.axvline(0, color="grey", linewidth=0.8)
    left.set(xlabel="Pearson's r", xlim=(-1, 1), xticks=np.linspace(-1, 1, 5))
    left.invert_yaxis()
    right.barh(names, table["mutual_information"], 0.6)
    right.set(xlabel="mutual information (nats)")
    figure.suptitle(f"Each input against the measured {label(about.property)}")
    return Plot(figure, table)


def tree(about: Explanation, nodes: pd.DataFrame) -> Plot:
    """Draw a tree from left to right. Each box has its condition, its value and its count."""
    numbers = set(nodes["node"])
    ends = [node for node in nodes["node"] if 2 * node not in numbers]
    height = {node: float(position) for position, node in enumerate(ends)}
    for node in sorted(numbers - set(ends), reverse=True):
        height[node] = (height[2 * node] + height[2 * node + 1]) / 2
    levels = nodes["depth"].max() + 1
    figure, ax = new_figure(size=(max(2.5 * levels, 6), 1.1 + 0.55 * len(ends)))
    box = {"boxstyle": "round", "facecolor": "#E8F1F8", "edgecolor": COLOURS[0], "linewidth": 0.6}
    for row in nodes.itertuples():
        condition = "all records"
        if row.depth:
            condition = f"{label(row.input)} {row.side} {number(row.threshold)}"
            across = [row.depth - 1, row.depth - 0.5, row.depth - 0.5, row.depth]
            down = np.repeat([height[row.node // 2], height[row.node]], 2)
            ax.plot(across, down, color="grey", linewidth=0.8)
        more = " …" if row.node in ends and not row.leaf else ""
        text = f"{condition}\n{setting_text(row.value)}, n = {row.records:,}{more}"
        ax.text(row.depth, height[row.node], text, ha="center", va="center", size=7.5, bbox=box)
    ax.set(xlim=(-0.5, levels - 0.5), ylim=(len(ends) - 0.5, -0.5))
    ax.axis("off")
    figure.suptitle(f"{_title(about)}\nfirst tree, with what was measured in each branch")
    return Plot(figure, nodes)


def _title(about: Explanation) -> str:
    model = model_label(about.model, about.saved)
    return f"{label(about.property)}, {model}, n = {len(about.table):,} records"


def _prediction_label(about: Explanation) -> str:
    if about.unit == "classes":
        return f"predicted class, from 0 for the lowest {label(about.property)}"
    return f"predicted {label(about.property)}"
