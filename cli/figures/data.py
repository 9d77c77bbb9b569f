"""Figures of a training table: distributions, pair plot, correlation map, t-SNE and elbow."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from ...kb.messages import MixlifeError, notify
from ...models.research.table_statistics import associations, cluster_view, varying
from ..reports.labels import label
from .canvas import COLOURS, Plot, new_figure, panels, styled

#: A pair plot shows the target and the inputs that tell most about it.
MOST_PAIRED = 6


@styled
def data_plots(table: pd.DataFrame, property: str, seed: int = 0) -> dict[str, Plot]:
    """Draw every figure of a table that has inputs and a column named after the property."""
    inputs = varying(table.drop(columns=property))
    table = inputs.assign(**{property: table[property]})
    plots = {"distributions": distributions(table)}
    if inputs.shape[1]:
        telling = associations(table, property, seed)["input"].head(MOST_PAIRED)
        plots["pairs"] = pairs(table[[*telling, property]])
        plots["correlation"] = correlation_map(table)
    try:
        view, curve = cluster_view(table, property, seed)
    except MixlifeError as error:
        notify(str(error))
        return plots
    return plots | {"tsne": tsne(view, property), "elbow": elbow(curve, len(view))}


def distributions(table: pd.DataFrame) -> Plot:
    """Draw a histogram of each column."""
    figure, axes = panels(table.shape[1], height=2.0)
    bars = []
    for ax, name in zip(axes, table, strict=True):
        values = table[name].dropna()
        counts, edges, _ = ax.hist(values, bins=20, edgecolor="white", linewidth=0.4)
        ax.set(xlabel=label(name), ylabel="records", title=f"n = {len(values):,}")
        ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        bins = {"column": name, "from": edges[:-1], "to": edges[1:], "records": counts.astype(int)}
        bars.append(pd.DataFrame(bins))
    return Plot(figure, pd.concat(bars))


def pairs(table: pd.DataFrame) -> Plot:
    """Draw each column against each other, coloured by the last."""
    names = list(table)
    count = len(names) - 1
    side = max(1.45 * count + 1, 4)
    figure, axes = new_figure(count, count, (side + 0.8, side), squeeze=False)
    for (row, column), ax in np.ndenumerate(axes):
        if column > row:
            ax.remove()
            continue
        x, y = names[column], names[row + 1]
        dots = ax.scatter(table[x], table[y], c=table[names[-1]], s=5, linewidths=0, alpha=0.8)
        ax.set(xlabel=label(x, "\n"), ylabel=label(y, "\n"))
        ax.locator_params(nbins=4)
        ax.sharex(axes[column, column])
        ax.sharey(axes[row, 0])
        ax.label_outer()
    figure.colorbar(dots, ax=axes[-1, -1], label=label(names[-1], "\n"))
    figure.suptitle(f"n = {len(table):,}")
    return Plot(figure, table)


def correlation_map(table: pd.DataFrame) -> Plot:
    """Draw Pearson's r for each pair of columns, over the rows that give both."""
    matrix = table.corr()
    count = len(matrix)
    figure, ax = new_figure(size=(3.6 + 0.45 * count, 2.4 + 0.42 * count))
    image = ax.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    for (row, column), r in np.ndenumerate(matrix.to_numpy()):
        text = "" if np.isnan(r) else f"{r:z.2f}".replace("-", "−")
        colour = "white" if abs(r) > 0.6 else "black"
        ax.text(column, row, text, ha="center", va="center", size=7, color=colour)
    labels = [label(name) for name in matrix]
    ax.set_xticks(range(count), labels, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(count), labels)
    ax.spines[:].set_visible(False)
    figure.colorbar(image, label=f"Pearson's r (n = {len(table):,})", shrink=0.8)
    return Plot(figure, matrix.reset_index(names="column"))


def tsne(view: pd.DataFrame, property: str) -> Plot:
    """Draw the t-SNE plane twice: coloured by the property, and by cluster."""
    figure, (left, right) = new_figure(1, 2, (8.6, 3.9), sharex=True, sharey=True)
    dots = left.scatter(view["tsne_1"], view["tsne_2"], c=view[property], s=9, linewidths=0)
    figure.colorbar(dots, label=label(property))
    for position, (number, members) in enumerate(view.groupby("cluster")):
        marker = "o" if position < len(COLOURS) else "^"
        right.scatter(members["tsne_1"], members["tsne_2"], s=9, marker=marker, label=number)
    right.legend(title="cluster", loc="center left", bbox_to_anchor=(1, 0.5), markerscale=2)
    left.set(xlabel="t-SNE 1", ylabel="t-SNE 2")
    right.set(xlabel="t-SNE 1")
    figure.suptitle(f"Standardised inputs, n = {len(view):,}")
    return Plot(figure, view)


def elbow(curve: pd.DataFrame, n: int) -> Plot:
    """Draw the mean distance to a cluster's centre against the number of clusters."""
    figure, ax = new_figure()
    chosen = curve[curve["chosen"]]
    ax.plot(curve["clusters"], curve["mean_distance"], marker=".")
    ax.plot(chosen["clusters"], chosen["mean_distance"], "o", markersize=9, label="elbow")
    ax.set(xlabel="clusters", ylabel="mean distance to the centre (sd)", title=f"n = {n:,}")
    ax.set_xticks(curve["clusters"])
    ax.legend()
    return Plot(figure, curve)
