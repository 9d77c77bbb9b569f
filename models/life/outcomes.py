"""Each mix's service life, under the least favourable of the limit states that may apply."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from ...kb.arrays import NO_TEXT, Floats, Objects
from ..wording import HORIZON_YEARS, beta_text, years_text
from .project import MAX_COVER_MM, Project
from .reliability import MAX_BETA, LimitState, beta_of

LIVES = ["life_at_target", "life_low", "life_median", "life_high"]


class MixGroup(NamedTuple):
    """Mixes, by position, that share a limit state. A mix has a group for each candidate binder."""

    name: str
    limit_state: LimitState
    rows: NDArray[np.intp]
    coefficients: Floats
    ln_sd: Floats


@dataclass(frozen=True, kw_only=True, repr=False)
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
    beta_qualifier, life_at_target_qualifier, life_low_qualifier, … : str or None
        ">" or "<" where that figure is only a bound, and else None.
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
    beta_qualifier: str | None
    life_at_target_qualifier: str | None
    life_low_qualifier: str | None
    life_median_qualifier: str | None
    life_high_qualifier: str | None
    curve: pd.DataFrame
    assumptions: pd.DataFrame
    notes: list[str]

    def __repr__(self) -> str:
        outcome = "reaches" if self.reaches_target else "misses"
        cover = f"{self.cover_needed_mm:.0f}" if self.cover_needed_mm > 0 else f"> {MAX_COVER_MM:g}"
        lines = [
            f"{type(self).__name__}: β {beta_text(self.beta, self.target_beta)} after "
            f"{self.years:g} years (pf {self.pf:.3g}) {outcome} the target of {self.target_beta:g}",
            f"Life at the target {years_text(self.life_at_target)} years, cover needed {cover} mm",
        ]
        return "\n  ".join(lines + self.notes)


def qualifiers(name: str, values: Floats) -> Objects:
    """Mark the values of ``beta``, or of one of `LIVES`, that are only a bound, with ">" or "<"."""
    low, high = (-MAX_BETA, MAX_BETA) if name == "beta" else (0.0, HORIZON_YEARS)
    return np.select([values >= high, values <= low], [">", "<"], NO_TEXT)


def least_favourable(groups: Sequence[MixGroup], count: int) -> pd.DataFrame:
    """Return the outcome of each of `count` mixes, at the worst of its groups; NaN if it has none.

    ``group`` names the worst, and ``beta_best`` is the index at the best.
    """
    found = {name: np.full(count, np.nan) for name in ["beta", "beta_best", *LIVES]}
    cover, names = np.full(count, np.nan), np.full(count, None, dtype=object)
    for name, limit_state, rows, coefficients, ln_sd in groups:
        outcome = limit_state.outcomes(coefficients, ln_sd)
        worst_so_far = np.isnan(found["beta"][rows]) | (outcome["beta"] < found["beta"][rows])
        names[rows[worst_so_far]] = name
        for column in ("beta", *LIVES):
            np.fmin.at(found[column], rows, outcome[column])
        np.fmax.at(found["beta_best"], rows, outcome["beta"])
        np.fmax.at(cover, rows, outcome["cover_needed_mm"])
    cover[np.isinf(cover)] = np.nan
    return pd.DataFrame(
        {"pf": ndtr(-found["beta"]), **found, "cover_needed_mm": cover, "group": names}
    )


def worst_curves(groups: Sequence[MixGroup], count: int, project: Project) -> pd.DataFrame:
    """Return ``row``, ``year``, ``pf`` and ``beta`` for each year of each mix that has a group."""
    life = project.site("life_years")
    years = np.append(np.arange(1.0, life), life)
    pf = np.full((count, len(years)), np.nan)
    for _, limit_state, rows, coefficients, ln_sd in groups:
        pf[rows] = np.fmax(pf[rows], limit_state.curves(coefficients, ln_sd, years))
    rows = np.flatnonzero(~np.isnan(pf[:, 0]))
    beta = beta_of(pf[rows].ravel())
    places = {"row": rows.repeat(len(years)), "year": np.tile(years, len(rows))}
    return pd.DataFrame({**places, "pf": ndtr(-beta), "beta": beta})


def life_fields(groups: Sequence[MixGroup], project: Project) -> dict[str, Any]:
    """Return the fields of a `ServiceLife` that follow from one mix's groups."""
    outcome = least_favourable(groups, 1).iloc[0]
    target = project.value("target_beta")
    return {name: float(outcome[name]) for name in ("pf", "beta", *LIVES, "cover_needed_mm")} | {
        **{
            f"{name}_qualifier": qualifiers(name, outcome[name]).item() for name in ("beta", *LIVES)
        },
        "years": project.life_years,
        "target_beta": target,
        "reaches_target": bool(outcome["beta"] >= target),
        "curve": worst_curves(groups, 1, project).drop(columns="row"),
    }
