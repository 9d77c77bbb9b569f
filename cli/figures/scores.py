"""Figures of an evaluation: parity, residuals, Taylor diagram, confusion and convergence.

`predictions` holds one held-out prediction a row: model, split, observed and predicted.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from ...kb.outputs import check_output, make_folder
from ...kb.scales import scale_of
from ...kb.vocabulary import PROPERTIES
from ...models.estimators.splits import SPLITS
from ...models.evaluation import Evaluation, metrics
from ..output import number
from ..reports.labels import label
from .canvas import COLOURS, Plot, new_figure, panels, save_all, styled

_BY_SPLIT = ("parity", "residuals", "taylor", "confusion")
_TABLES = ("scores", "classes", "importance", "chosen")
_MARKERS = "os^Dv"
_CORRELATIONS = np.array([0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1])


def evaluation_plots(evaluation: Evaluation) -> dict[str, Plot]:
    """Draw every figure that the evaluation supports."""
    return {name: make() for name, make in figure_makers(evaluation).items()}


def figure_makers(evaluation: Evaluation) -> dict[str, Callable[[], Plot]]:
    """Return a function that draws each of those figures."""
    held_out = evaluation.predictions
    makers = score_figures(held_out, evaluation.property)
    if "observed_class" in held_out:
        classes = held_out[["model", "split"]].assign(
            observed=held_out["observed_class"], predicted=held_out["predicted_class"]
        )
        makers |= score_figures(classes, evaluation.property)
    if not evaluation.history.empty:
        makers["convergence"] = partial(convergence, evaluation.history)
    return makers


def check_folder(folder: Path, kind: str, replace: bool, extra: Iterable[str] = ()) -> None:
    """Refuse before a long run if a file that `save_figures` may write is in the way."""
    make_folder(folder)
    figures = [f"{name}-by-{split}" for name in _BY_SPLIT for split in SPLITS]
    figures += ["convergence", *extra]
    for name in figures:
        check_output(folder / f"{name}.{kind}", replace=replace)
    for name in (*figures, *_TABLES):
        check_output(folder / f"{name}.csv", replace=replace)


def save_figures(
    evaluation: Evaluation,
    folder: Path,
    kind: str,
    replace: bool,
    extra: Mapping[str, Plot] | None = None,
) -> None:
    """Write the evaluation's figures, any `extra` ones, and its tables as CSV."""
    tables = {name: frame for name in _TABLES if not (frame := getattr(evaluation, name)).empty}
    save_all({**evaluation_plots(evaluation), **(extra or {})}, folder, kind, replace, tables)


def score_figures(predictions: pd.DataFrame, property: str) -> dict[str, Callable[[], Plot]]:
    """Offer parity, residuals and a Taylor diagram for each split; for classes, confusion."""
    drawings = {"parity": parity, "residuals": residuals, "taylor": taylor}
    if not pd.api.types.is_numeric_dtype(predictions["observed"]):
        drawings = {"confusion": confusion}
    answered = predictions.dropna(subset="predicted")
    return {
        f"{name}-by-{split}": partial(styled(draw), part, property)
        for split, part in answered.groupby("split", sort=False)
        for name, draw in drawings.items()
    }


def parity(predictions: pd.DataFrame, property: str) -> Plot:
    """Draw predicted against measured, one panel a model."""
    figure, axes = panels(predictions["model"].nunique(), 2.9)
    # One wild prediction must not squash every panel; the title counts those off the scale.
    top = 1.05 * min(predictions[["observed", "predicted"]].max().max(), _axis_limit(predictions))
    bottom = min(0, max(predictions["predicted"].min(), -top / 2))
    for ax, (model, part) in zip(axes, predictions.groupby("model", sort=False), strict=True):
        score = metrics(part["observed"], part["predicted"])
        ax.axline((0, 0), slope=1, color="grey", linewidth=0.8)
        ax.scatter(part["observed"], part["predicted"], s=8, alpha=0.5, linewidths=0)
        count = _count_text(part["predicted"], bottom, top)
        title = f"{model}\nR² {score['r2']:z.2f}, RMSE {number(score['rmse'])}, {count}"
        ax.set(title=title, xlim=(bottom, top), ylim=(bottom, top))
    _label_axes(figure, predictions, f"measured {label(property)}", f"predicted {label(property)}")
    return Plot(figure, predictions)


def residuals(predictions: pd.DataFrame, property: str) -> Plot:
    """Draw predicted minus measured against predicted, one panel a model."""
    data = predictions.assign(residual=predictions["predicted"] - predictions["observed"])
    figure, axes = panels(data["model"].nunique())
    limit = 1.05 * min(data["residual"].abs().max(), _axis_limit(data)) or 1
    for ax, (model, part) in zip(axes, data.groupby("model", sort=False), strict=True):
        shown = part[part["residual"].abs() <= limit]
        ax.axhline(0, color="grey", linewidth=0.8)
        ax.scatter(shown["predicted"], shown["residual"], s=8, alpha=0.5, linewidths=0)
        count = _count_text(part["residual"], -limit, limit)
        title = f"{model}\nbias {number(part['residual'].mean(), 2)}, {count}"
        ax.set(title=title, ylim=(-limit, limit))
    unit = PROPERTIES[property].unit
    _label_axes(figure, data, f"predicted {label(property)}", f"predicted − measured ({unit})")
    return Plot(figure, data)


def taylor(predictions: pd.DataFrame, property: str) -> Plot:
    """Draw Taylor's (2001) diagram: each model's spread, correlation and centred RMS error."""
    data = pd.DataFrame(
        {
            "model": model,
            "n": len(part),
            "measured_sd": part["observed"].std(ddof=0),
            "sd": part["predicted"].std(ddof=0),
            "r": metrics(part["observed"], part["predicted"])["r"],
            "centred_rmse": (part["predicted"] - part["observed"]).std(ddof=0),
        }
        for model, part in predictions.groupby("model", sort=False)
    )
    reference = data.loc[data["n"].idxmax(), "measured_sd"] or 1
    reach = 1.25 * np.clip(data["sd"].max(), reference, 2 * reference)
    ticks = _CORRELATIONS
    if (data["r"] < 0).any():
        ticks = np.concatenate([[-1, -0.9, -0.8, -0.6, -0.4, -0.2], ticks])
    widest = np.arccos(ticks[0])

    size = (7.2, 5.2) if ticks[0] == 0 else (9, 4.6)
    figure, ax = new_figure(size=size, subplot_kw={"projection": "polar"})
    ax.set(thetamin=0, thetamax=np.degrees(widest), rlim=(0, reach))
    ax.set_xticks(np.arccos(ticks), [f"{r:g}" for r in ticks])
    ax.grid(linewidth=0.4)
    angle, radius = np.meshgrid(np.linspace(0, widest, 120), np.linspace(0, reach, 120))
    distance = np.hypot(radius * np.cos(angle) - reference, radius * np.sin(angle))
    rings = ax.contour(angle, radius, distance, 5, colors="grey", linewidths=0.7, linestyles=":")
    ax.clabel(rings, rings.levels[rings.levels < 0.9 * reference], fmt="%g", fontsize=7)
    ax.plot(angle[0], np.full(120, reference), "k--", linewidth=0.7)
    ax.plot(0, reference, "k*", markersize=11, clip_on=False, label="measured")
    for position, row in enumerate(data.itertuples()):
        name = f"{row.model} (n = {row.n:,})" if row.n < data["n"].max() else row.model
        if row.sd > reach:
            name += " (off the scale)"
        point = np.arccos(np.nan_to_num(row.r)), row.sd
        ax.plot(*point, _MARKERS[position % len(_MARKERS)], color=_colour(position), label=name)
    ax.text(np.pi / 4, 1.13 * reach, "correlation", rotation=-45, ha="center", va="center")
    unit = PROPERTIES[property].unit
    figure.legend(loc="outside right center")
    figure.supxlabel(f"\nstandard deviation ({unit}); dotted: centred RMS error")
    figure.suptitle(f"{label(property)}: {_held_out(predictions)}, n = {data['n'].max():,}")
    return Plot(figure, data)


def confusion(predictions: pd.DataFrame, property: str) -> Plot:
    """Draw each model's confusion matrix, shaded by the share of the measured class."""
    scale = scale_of(property)
    assert scale is not None
    figure, axes = panels(predictions["model"].nunique(), 2.9)
    counts = []
    for ax, (model, part) in zip(axes, predictions.groupby("model", sort=False), strict=True):
        matrix = pd.crosstab(part["observed"], part["predicted"])
        matrix = matrix.reindex(index=scale.names, columns=scale.names, fill_value=0)
        shares = matrix.div(matrix.sum(axis=1).clip(lower=1), axis=0).to_numpy()
        ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(matrix.to_numpy()):
            colour = "white" if shares[row, column] > 0.55 else "black"
            ax.text(column, row, count, ha="center", va="center", size=7, color=colour)
        ax.set_xticks(range(len(matrix)), scale.names, rotation=40, ha="right")
        ax.set_yticks(range(len(matrix)), scale.names)
        right = np.trace(matrix) / len(part)
        ax.set_title(f"{model}\n{100 * right:.0f} % right, n = {len(part):,}")
        counts.append(matrix.stack().reset_index(name="records").assign(model=model))
    _label_axes(figure, predictions, f"predicted {scale.noun}", f"measured {scale.noun}")
    return Plot(figure, pd.concat(counts)[["model", "observed", "predicted", "records"]])


@styled
def convergence(history: pd.DataFrame) -> Plot:
    """Draw the least error so far against the candidates tried, as the mean of a model's searches.

    `history` has the columns model, evaluation and best_error, and may name an ensemble's member.
    """
    if "member" in history:
        # Ensembles share their members' searches, and each is drawn once.
        searches = history.groupby(["model", "member"])["best_error"].transform("sum")
        owner = history.groupby(["member", searches])["model"].transform("first")
        history = history[history["model"] == owner]
        several = history.groupby("model")["member"].transform("nunique") > 1
        named = history["model"] + ": " + history["member"]
        history = history.assign(model=named.where(several, history["model"]))
    figure, ax = new_figure(size=(7, 4))
    for position, (model, part) in enumerate(history.groupby("model", sort=False)):
        curve = part.groupby("evaluation")["best_error"].mean()
        style = ("-", "--", ":")[position // len(COLOURS) % 3]
        name = f"{model} (n = {len(part) // len(curve)})"
        ax.step(curve.index, curve, style, where="post", color=_colour(position), label=name)
    # The first few candidates can be so bad that they would flatten the rest.
    settled = history[history["evaluation"] > history["evaluation"].max() / 10]
    means = settled.groupby(["model", "evaluation"])["best_error"].mean()
    if np.isfinite(spread := np.ptp(means)) and spread > 0:
        ax.set_ylim(max(means.min() - 0.1 * spread, 0), means.max() + 0.3 * spread)
    error = "least inner error\n(MSE of the scaled target, or share of classes missed)"
    ax.set(xlabel="candidates tried", ylabel=error, title="Mean of n searches")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right center")
    return Plot(figure, history)


def _colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def _axis_limit(predictions: pd.DataFrame) -> float:
    return 1.5 * predictions["observed"].max() or 1


def _count_text(values: pd.Series, low: float, high: float) -> str:
    count = (~values.between(low, high)).sum()
    return f"n = {len(values):,}" + (f"\n{count:,} off the scale" if count else "")


def _held_out(predictions: pd.DataFrame) -> str:
    return f"held out by {predictions['split'].iloc[0]}"


def _label_axes(figure: Any, predictions: pd.DataFrame, x: str, y: str) -> None:
    figure.suptitle(_held_out(predictions).capitalize())
    figure.supxlabel(x)
    figure.supylabel(y)
