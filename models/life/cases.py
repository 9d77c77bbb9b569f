"""Mixes grouped by the front that they share, and each mix's least favourable outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from .project import Project
from .reliability import Front, beta_of
from .variables import Floats

LIVES = ["life_at_target", "life_low", "life_median", "life_high"]


class Case(NamedTuple):
    """Some mixes, by position, under one front. A mix is in one case for each candidate."""

    name: str
    front: Front
    rows: NDArray[np.intp]
    rates: Floats
    ln_sd: Floats


@dataclass(frozen=True, kw_only=True)
class ServiceLife:
    """The reliability of one concrete against depassivation of its steel.

    Attributes
    ----------
    pf, beta : float
        The failure probability and the reliability index after `years`.
    target_beta : float
        The index that is asked for; `reaches_target` says whether `beta` does.
    life_at_target : float
        Years until the index falls to the target. No life is given beyond 500 years.
    life_low, life_median, life_high : float
        Years by which failure has a probability of 5, 50 and 95 %.
    cover_needed_mm : float
        The least mean cover that reaches the target; NaN if 200 mm does not.
    curve : DataFrame
        ``year``, ``pf`` and ``beta``.
    assumptions : DataFrame
        Each assumption with its value, its source and whether it is confirmed.
    notes : list of str
        Where the model is stretched.
    """

    pf: float
    beta: float
    years: float
    target_beta: float
    reaches_target: bool
    life_at_target: float
    life_low: float
    life_median: float
    life_high: float
    cover_needed_mm: float
    curve: pd.DataFrame
    assumptions: pd.DataFrame
    notes: list[str]


def least_favourable(cases: Sequence[Case], count: int) -> pd.DataFrame:
    """Return the outcome of each of `count` mixes, at the worst of its cases; NaN if it has none.

    ``case`` names the worst, and ``beta_best`` is the index at the best.
    """
    found = {name: np.full(count, np.nan) for name in ["beta", "beta_best", *LIVES]}
    cover, names = np.full(count, np.nan), np.full(count, None, dtype=object)
    for name, front, rows, rates, ln_sd in cases:
        outcome = front.outcomes(rates, ln_sd)
        names[rows[~(outcome["beta"] >= found["beta"][rows])]] = name
        for column in ("beta", *LIVES):
            np.fmin.at(found[column], rows, outcome[column])
        np.fmax.at(found["beta_best"], rows, outcome["beta"])
        np.fmax.at(cover, rows, outcome["cover_needed_mm"])
    cover[np.isinf(cover)] = np.nan
    return pd.DataFrame(
        {"pf": ndtr(-found["beta"]), **found, "cover_needed_mm": cover, "case": names}
    )


def worst_curves(cases: Sequence[Case], count: int, project: Project) -> pd.DataFrame:
    """Return ``row``, ``year``, ``pf`` and ``beta`` for each year of each mix that has a case."""
    life = project.site("life_years")
    years = np.append(np.arange(1.0, life), life)
    pf = np.full((count, len(years)), np.nan)
    for _, front, rows, rates, ln_sd in cases:
        pf[rows] = np.fmax(pf[rows], front.curves(rates, ln_sd, years))
    rows = np.flatnonzero(~np.isnan(pf[:, 0]))
    beta = beta_of(pf[rows].ravel())
    places = {"row": rows.repeat(len(years)), "year": np.tile(years, len(rows))}
    return pd.DataFrame({**places, "pf": ndtr(-beta), "beta": beta})


def service_life(cases: Sequence[Case], project: Project) -> dict[str, Any]:
    """Return the fields of a `ServiceLife` that follow from one mix's cases."""
    outcome = least_favourable(cases, 1).iloc[0]
    target = project.value("target_beta")
    return {name: float(outcome[name]) for name in ("pf", "beta", *LIVES, "cover_needed_mm")} | {
        "years": project.life_years,
        "target_beta": target,
        "reaches_target": bool(outcome["beta"] >= target),
        "curve": worst_curves(cases, 1, project).drop(columns="row"),
    }
