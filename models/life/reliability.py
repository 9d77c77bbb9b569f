"""The probability that the steel has depassivated, by integration, and the life that follows.

Both of fib Bulletin 34's models put the front, after t years, at a depth x with

    x² = coefficient · scatter · t0 · (t / t0)^(1 − a)

Only the coefficient and its age t0 belong to the mix. The coefficient, in mm²/year, is Dnssm or
the square of the carbonation rate. In logarithms this is a sum of independent terms, so its
distribution is a convolution, done here on a grid by FFT. One table then serves every mix, and no
answer has a sampling error.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from ...kb.arrays import NO_TEXT, Floats, Integers, Objects
from ...kb.scales import Z_90
from ..wording import HORIZON_YEARS, beta_text, years_text
from .assumptions import Distribution, RandomVariable, joint
from .project import MAX_COVER_MM, Project

# Each term is clipped to ±_LN_LIMIT, far beyond any real value, so that sums stay on the grid.
_SIZE, _STEP, _LN_LIMIT = 2560, 1 / 32, 13.0
_GRID = (np.arange(_SIZE) - _SIZE // 2) * _STEP
_YEARS = np.geomspace(0.1, HORIZON_YEARS, 56)
_COVERS = np.geomspace(5, MAX_COVER_MM, 48)
_MIXES_AT_ONCE = 2000
#: The integration resolves no reliability index beyond this.
MAX_BETA = 6.0

Spectra = NDArray[np.complex128]
LIVES = ["life_at_target", "life_low", "life_median", "life_high"]


@dataclass(frozen=True)
class Site:
    """What all mixes on a site share: the cover, the convection depth and the scatter.

    The scatter is a product of independent factors. Weight that one of them lacks never fails.
    """

    project: Project
    convection_mm: RandomVariable
    scatter: tuple[Distribution, ...]

    @cached_property
    def at_cover(self) -> Spectra:
        """The transform of ln(depth² / scatter) at the project's cover."""
        return self._at_covers((self.project.cover_mm,))

    @cached_property
    def at_all_covers(self) -> Spectra:
        """The same over the range in which a cover is looked for."""
        return self._at_covers(tuple(_COVERS))

    def _at_covers(self, covers_mm: tuple[float | None, ...]) -> Spectra:
        sd = self.project.value("cover_sd_mm")
        return _depth_spectra(covers_mm, sd, self.convection_mm) * self._scatter

    @cached_property
    def _scatter(self) -> Spectra:
        spectra = [_spectrum(-np.log(np.maximum(f, 1e-9))[None], w) for f, w in self.scatter]
        return np.prod(spectra, axis=0)


@dataclass(frozen=True)
class LimitState:
    """Depassivation on a site, with the exponents a and the age t0 of the mixes' coefficients.

    The methods take a coefficient for each mix, and `ln_sd`, the sd of its logarithm.
    """

    site: Site
    ageing: Distribution
    age_years: float

    def curves(self, coefficients: ArrayLike, ln_sd: ArrayLike, years: ArrayLike) -> Floats:
        """Return the failure probability of each mix (rows) in each of the rising years."""
        table = _cumulative(self.site.at_cover * self._growth(years))
        # The accumulation only removes rounding noise, near 1e-16.
        return np.maximum.accumulate(_average(table, coefficients, ln_sd), axis=1)

    def beta(self, coefficients: ArrayLike, ln_sd: ArrayLike = 0.0) -> Floats:
        """Return each mix's reliability index at the end of the required life."""
        return beta_of(_average(self._at_life, coefficients, ln_sd)[:, 0])

    def outcomes(self, coefficients: ArrayLike, ln_sd: ArrayLike) -> dict[str, Floats]:
        """Return each mix's reliability, its life as a range, and the cover for the target.

        Lives stop at `HORIZON_YEARS`. The cover is inf where even `MAX_COVER_MM` is too little.
        """
        target = self.site.project.value("target_beta")
        by_year = _cumulative(self.site.at_cover * self._growth(_YEARS))
        by_cover = _cumulative(self.site.at_all_covers * self._growth_at_life)
        betas = beta_of(
            _average(np.vstack([self._at_life, by_year, by_cover]), coefficients, ln_sd)
        )
        beta, by_year, by_cover = np.split(betas, [1, 1 + len(_YEARS)], axis=1)
        levels = {"at_target": target, "low": Z_90, "median": 0.0, "high": -Z_90}
        lives = {
            f"life_{name}": np.minimum(_crossing(-by_year, -level, _YEARS), HORIZON_YEARS)
            for name, level in levels.items()
        }
        cover = np.ceil(_crossing(by_cover, target, _COVERS) + 0.05)  # clear of interpolation
        return {"beta": beta[:, 0], **lives, "cover_needed_mm": cover}

    @cached_property
    def coefficient_needed(self) -> float:
        """The greatest known coefficient that reaches the target: 0 if none does, inf if all do."""
        allowed = ndtr(-self.site.project.value("target_beta"))
        table = self._at_life[0]
        return float(np.exp(np.interp(allowed, table, _GRID, left=-np.inf, right=np.inf)))

    @cached_property
    def _growth_at_life(self) -> Spectra:
        return self._growth(np.array([self.site.project.life_years]))

    @cached_property
    def _at_life(self) -> Floats:
        return _cumulative(self.site.at_cover * self._growth_at_life)

    def _growth(self, years: ArrayLike) -> Spectra:
        """Return the transform of −ln(t0 · (t / t0)^(1 − a)) for each year."""
        elapsed = np.log(np.asarray(years, dtype=float) / self.age_years)[:, None]
        exponents = np.clip(self.ageing.values, 0, 1)  # above 1 the front would go back
        return _spectrum(-np.log(self.age_years) - (1 - exponents) * elapsed, self.ageing.weights)


def beta_of(pf: ArrayLike) -> Floats:
    """Return the reliability index of a failure probability, within ±`MAX_BETA`."""
    return np.clip(-ndtri(np.clip(pf, 0, 1)), -MAX_BETA, MAX_BETA)


@lru_cache(maxsize=4)
def _depth_spectra(
    covers_mm: tuple[float, ...], sd_mm: float, convection_mm: RandomVariable
) -> Spectra:
    (error, convection), weights = joint(RandomVariable(mean=0, sd=sd_mm), convection_mm)
    depths = np.array(covers_mm)[:, None] + error - convection
    return _spectrum(2 * np.log(np.maximum(depths, 1e-9)), weights)


def _spectrum(values: Floats, weights: Floats) -> Spectra:
    """Share each row's weights between the two nearest grid points, and transform the row."""
    position = np.clip(values, -_LN_LIMIT, _LN_LIMIT) / _STEP
    lower = np.floor(position)
    upper_weights = (position - lower) * weights
    first = np.arange(len(values))[:, None] * _SIZE
    cells = (lower.astype(np.intp) + _SIZE // 2 + first).ravel()
    size = len(values) * _SIZE
    mass = np.bincount(cells, (weights - upper_weights).ravel(), size)
    mass += np.bincount(cells + 1, upper_weights.ravel(), size)
    return np.fft.rfft(np.fft.ifftshift(mass.reshape(-1, _SIZE), axes=1))


def _cumulative(spectra: Spectra) -> Floats:
    """Return, for each row, the failure probability at each ln(coefficient) of the grid."""
    mass = np.maximum(np.fft.fftshift(np.fft.irfft(spectra), axes=1), 0)
    return np.minimum(np.cumsum(mass, axis=1) - mass / 2, 1)


def _average(table: Floats, coefficients: ArrayLike, ln_sd: ArrayLike) -> Floats:
    """Average the table's rows over each mix's lognormal coefficient. Returns mixes × rows."""
    centres, spreads = np.broadcast_arrays(np.log(np.atleast_1d(coefficients)), ln_sd)
    spreads = np.maximum(spreads, 0.7 * _STEP)  # a narrow bell interpolates a known value
    result = np.empty((len(centres), len(table)))
    for start in range(0, len(centres), _MIXES_AT_ONCE):
        part = slice(start, start + _MIXES_AT_ONCE)
        centre, spread = centres[part, None], spreads[part, None]
        near = slice(
            *_GRID.searchsorted([(centre - 7 * spread).min(), (centre + 7 * spread).max()])
        )
        weights = np.exp(-np.minimum(((_GRID[near] - centre) / spread) ** 2 / 2, 100))
        result[part] = weights @ table[:, near].T / weights.sum(axis=1, keepdims=True)
    return result


def _crossing(rising: Floats, level: float, axis: Floats) -> Floats:
    """Return where on a logarithmic axis each row first reaches the level; inf if it never does."""
    reached = rising >= level
    after = np.maximum(reached.argmax(axis=1), 1)
    rows = np.arange(len(rising))
    low, high = rising[rows, after - 1], rising[rows, after]
    share = np.clip((level - low) / np.maximum(high - low, 1e-12), 0, 1)
    found = axis[after - 1] * (axis[after] / axis[after - 1]) ** share
    return np.where(reached.any(axis=1), found, np.inf)


class MixGroup(NamedTuple):
    """Mixes, by position, that share a limit state. A mix has a group for each candidate binder."""

    name: str
    limit_state: LimitState
    rows: Integers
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
    return {
        **{name: float(outcome[name]) for name in ("pf", "beta", *LIVES, "cover_needed_mm")},
        **{f"{n}_qualifier": qualifiers(n, outcome[n]).item() for n in ("beta", *LIVES)},
        "years": project.life_years,
        "target_beta": target,
        "reaches_target": bool(outcome["beta"] >= target),
        "curve": worst_curves(groups, 1, project).drop(columns="row"),
    }
