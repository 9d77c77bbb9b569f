"""Figures of the simulation: hydration, profiles, distributions, surrogates and the map."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...models.physics import Calibration, Ingress, Specimen, hydrate
from ...models.physics.hydration import HYDRATES
from ..reports.simulation import CHLORIDES, IONS, MINERALS, describe, map_grid, words
from .canvas import COLOURS, Plot, new_figure, panels, save_all, styled

if TYPE_CHECKING:
    from ...models.physics import Study

_DEPTH, _CONTENT = "depth (mm)", "chloride (% of binder)"
_PASTE = {
    "clinker_reacted": "clinker reacted",
    "metakaolin_reacted": "metakaolin reacted",
    "porosity": "porosity of the paste",
    "portlandite_g": "portlandite (g/100 g binder)",
    "csh_g": "C-S-H (g/100 g binder)",
    "afm_g": "AFm (g/100 g binder)",
}


def save_numbered(
    by_mix: Sequence[dict[str, Plot]], folder: Path, kind: str, replace: bool
) -> None:
    """Save each mix's figures. Those of several mixes have the mix's position in their names."""
    numbered = {f"{name}-{i}": plots[name] for i, plots in enumerate(by_mix, 1) for name in plots}
    save_all(numbered if len(by_mix) > 1 else by_mix[0], folder, kind, replace)


@styled
def hydration_plots(specimen: Specimen, days: float) -> dict[str, Plot]:
    """Draw the degrees of reaction, the solids, the pore solution and the porosity over time."""
    data = hydrate(specimen, np.geomspace(0.25, max(days, 1), 60).tolist())
    figure, grid = new_figure(2, 2, (9.5, 6.4), sharex=True)
    (reacted, solids), (solution, porosity) = grid
    age = data["age_days"]
    for name in MINERALS[: 6 if specimen.metakaolin_pct else 5]:
        reacted.plot(age, 100 * data[f"{name}_reacted"], label=name)
    present = [name for name in HYDRATES if data[f"{name}_g"].max() > 0.1]
    layers = solids.stackplot(age, *(data[f"{n}_g"] for n in present), labels=map(words, present))
    for layer in layers[len(COLOURS) :]:  # the colours come round again
        layer.set_alpha(0.45)
    for name in IONS:
        solution.semilogy(age, data[f"{name.lower()}_mmol_kg"], label=name)
    porosity.plot(age, 100 * data["porosity"])
    units = ("reacted (%)", "solids (g/100 g binder)", "pore solution (mmol/kg)", "porosity (%)")
    for ax, unit in zip(grid.flat, units, strict=True):
        ax.set(xscale="log", ylabel=unit)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter("")
        if ax is not porosity:
            ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), reverse=ax is solids)
    solution.yaxis.set_major_formatter("{x:g}")
    figure.supxlabel("age (days)")
    figure.suptitle(f"{describe(specimen)} · simulated")
    return {"hydration": Plot(figure, data)}


@styled
def ingress_plots(
    result: Ingress, days: Sequence[float], calibration: Calibration | None = None
) -> dict[str, Plot]:
    """Draw the kinds of chloride, total chloride and porosity over time, and any fit."""
    profiles = {day: result.profile(day) for day in days}
    figure, (kinds, total, porosity) = panels(3, sharex=True)
    last = profiles[days[-1]]
    for name in CHLORIDES:
        kinds.plot(last["depth_mm"], last[name], label=words(name))
    for day, profile in profiles.items():
        total.plot(profile["depth_mm"], profile["total_chloride_pct"], label=f"{day:g} days")
        porosity.plot(profile["depth_mm"], 100 * profile["porosity"], label=f"{day:g} days")
    deepest = 1.4 * result.depth(0.1) or float(result.profile()["depth_mm"].max())
    kinds.set(title=f"after {days[-1]:g} days", ylabel=_CONTENT, xlim=(0, deepest))
    total.set(title="total", ylabel=_CONTENT)
    porosity.set(title="porosity", ylabel="% of the paste")
    for ax in (kinds, total, porosity):
        ax.legend()
    figure.supxlabel(_DEPTH)
    figure.suptitle(f"{describe(result.specimen)} · simulated in {result.nacl_g_l:.3g} g/L NaCl")
    plots = {"ingress": Plot(figure, pd.concat(profiles.values()))}
    if calibration and calibration.points is not None:
        plots["calibration"] = _calibration(calibration, calibration.points)
    return plots


def _calibration(fit: Calibration, points: pd.DataFrame) -> Plot:
    figure, ax = new_figure()
    depth, simulated = points["depth_mm"], points["simulated_pct"]
    ax.plot(depth, simulated, label="simulated, with the fitted diffusivity")
    ax.plot(depth, fit.height * simulated, "--", label=f"× {fit.height:.2f} (R² {fit.r2:.2f})")
    for used, part in points.groupby("fitted"):
        style = {"label": "measured" if used else "left out", "mfc": "black" if used else "white"}
        ax.plot(part["depth_mm"], part["measured_pct"], "ko", markersize=4, **style)
    ax.set(xlabel=_DEPTH, ylabel=f"total {_CONTENT}", title=describe(fit.specimen), ylim=(0, None))
    ax.legend()
    return Plot(figure, points)


@styled
def study_plots(
    study: "Study", scores: pd.DataFrame, quality: pd.DataFrame | None = None
) -> dict[str, Plot]:
    """Draw all that an uncertainty study holds."""
    plots = {"paste": _pastes(study), "profiles": _bands(study), "distributions": _depths(study)}
    if len(scores) and scores["surrogate"].nunique() > 1:
        plots["surrogates"] = _learning_curves(scores)
    if len(study.sobol):
        plots["sobol"] = _sobol(study.sobol)
    if quality is not None:
        plots["purity-fineness"] = _quality_map(quality)
    for name, plot in plots.items():
        runs = "" if name == "purity-fineness" else f" · {len(study.depths):,} runs"
        plot.figure.suptitle(f"{describe(study.plan.specimen)} · {study.plan.days:g} days{runs}")
    return plots


def _pastes(study: "Study") -> Plot:
    shown = [name for name in _PASTE if "metakaolin" not in name or study.pastes[name].max() > 1e-3]
    figure, axes = panels(len(shown), 2.2)
    for ax, name in zip(axes, shown, strict=True):
        ax.hist(study.pastes[name].round(6), 20)
        ax.set(xlabel=f"{_PASTE[name]}\nat the end of curing", ylabel="runs")
        ax.locator_params("x", nbins=4)
    return Plot(figure, study.pastes[shown])


def _bands(study: "Study") -> Plot:
    figure, axes = panels(5, sharex=True)
    for ax, (name, band) in zip(axes, study.bands.groupby("quantity", sort=False), strict=True):
        ax.fill_between(
            band["depth_mm"], band["low"], band["high"], alpha=0.35, label="90 % of runs"
        )
        ax.plot(band["depth_mm"], band["median"], linewidth=1, label="median")
        ax.set(title=words(name), xlabel=_DEPTH)
        ax.set_ylabel(_CONTENT if name in CHLORIDES else "share of the paste")
        ax.tick_params(labelbottom=True)
    axes[0].legend()
    return Plot(figure, study.bands)


def _depths(study: "Study") -> Plot:
    """Draw the density and the distribution of each depth, by Monte Carlo and by XSVR."""
    count = len(study.depths.columns)
    figure, grid = new_figure(2, count, (max(2.6 * count, 5.5), 5), squeeze=False, sharex="col")
    data, sources = [], {"simulated": study.depths}
    if study.xsvr:
        sources = {
            "simulated, not trained on": study.depths[study.train :],
            "XSVR": study.predicted,
        }
    for content, (density, cumulative) in zip(study.depths, grid.T, strict=True):
        edges = np.histogram_bin_edges(study.depths[content].round(6), "sqrt")
        for (name, depths), line in zip(sources.items(), ("-", "--"), strict=False):
            style: dict[str, Any] = {"label": name, "linestyle": line}
            density.hist(depths[content], edges, density=True, histtype="step", **style)
            cumulative.ecdf(depths[content], **style)
            columns = {"source": name, "critical_pct": content, "depth_mm": depths[content]}
            data.append(pd.DataFrame(columns))
        density.set_title(f"{content:g} % of binder")
        cumulative.set_xlabel(_DEPTH)
    grid[0, 0].set_ylabel("density (1/mm)")
    grid[1, 0].set_ylabel("probability")
    figure.legend(*grid[1, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return Plot(figure, pd.concat(data))


def _learning_curves(scores: pd.DataFrame) -> Plot:
    content = scores["critical_pct"].max()
    data = scores[scores["critical_pct"] == content].sort_values("training_runs", kind="stable")
    curves = data.assign(unexplained=1 - data["r2"])
    names = {"unexplained": "1 − R²", "rmse_mm": "RMSE (mm)", "relative_error_pct": "RE (%)"}
    figure, axes = panels(3)
    for ax, (column, name) in zip(axes, names.items(), strict=True):
        for surrogate, part in curves.groupby("surrogate", sort=False):
            ax.semilogy(part["training_runs"], part[column], "o-", markersize=3, label=surrogate)
        ax.set(xlabel="training runs", ylabel=f"{name} at {content:g} %, on other runs")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" if f"{y:e}"[0] in "25" else "")
    axes[0].legend()
    return Plot(figure, scores)


def _sobol(indices: pd.DataFrame) -> Plot:
    figure, axes = panels(indices["critical_pct"].nunique(), 2.2, sharex=True, sharey=True)
    for ax, (content, part) in zip(axes, indices.groupby("critical_pct"), strict=True):
        at = np.arange(len(part))
        ax.barh(at - 0.2, part["first_order"], 0.4, label="first order")
        ax.barh(at + 0.2, part["total"], 0.4, label="total")
        ax.set_yticks(at, map(words, part["variable"]))
        ax.set(title=f"depth of {content:g} %", ylim=(len(part) - 0.5, -0.5))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower right", ncols=2)
    figure.supxlabel("Sobol index, by XSVR")
    return Plot(figure, indices)


def _quality_map(quality: pd.DataFrame) -> Plot:
    contents = quality["critical_pct"].unique()
    figure, axes = panels(len(contents))
    for ax, content in zip(axes, contents, strict=True):
        grid = map_grid(quality, content)
        filled = ax.contourf(grid.columns, grid.index, grid, 8, cmap="cividis")
        figure.colorbar(filled, ax=ax)
        ax.set_title(f"depth of {content:g} % (mm)")
    figure.supxlabel("metakaolin fineness (m²/kg)")
    figure.supylabel("purity")
    return Plot(figure, quality)
