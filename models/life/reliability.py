"""The probability that the steel has depassivated, by integration, and the life that follows.

Both of fib Bulletin 34's models put the front, after t years, at a depth x with

    x² = coefficient · scatter · t0 · (t / t0)^(1 − a)

The coefficient, its age t0 and the exponent a belong to the mix. The coefficient, in mm²/year, is
Dnssm or the square of the carbonation rate. In logarithms, what belongs to the site is a sum of
independent terms, so its distribution is a convolution, done here on a grid by FFT. Each mix reads
that one table at the quadrature points of its exponent, and no answer has a sampling error.

The tests in ``tests/models/life`` compare the results with independent quadrature, which agrees
within 0.0003 in pf, and with sampling of the bulletin's equations. They compare the Life-365 model
with finite differences, and with two results saved by that program.
"""

from collections.abc import Callable, Sequence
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
_COEFFICIENTS = np.geomspace(0.1, 50_000, 129)
#: The sd of a coefficient's logarithm is rounded to this, so that mixes share their tables.
_SD_STEP = 0.02
_POINTS_AT_ONCE = 16_000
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

    @cached_property
    def points_needed(self) -> int:
        """How many quadrature points an exponent needs: more, the less the site scatters."""
        table = _cumulative(self.at_cover)[0]
        low, high = _GRID[table.searchsorted(table[-1] * ndtr([-1, 1]))]
        return int(np.clip(44 / max(high - low, _STEP), 41, 401))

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

    `ageing` has a row of points for each mix and `age_years` an entry, or one that all share.
    The methods take a coefficient for each mix, and `ln_sd`, the sd of its logarithm.
    """

    site: Site
    ageing: Distribution
    age_years: Floats | float

    def __getitem__(self, mixes: Any) -> "LimitState":
        if np.ndim(self.age_years) == 0:
            return self
        ageing = Distribution(*(part[mixes] for part in self.ageing))
        return LimitState(self.site, ageing, np.asarray(self.age_years)[mixes])

    def curves(self, coefficients: ArrayLike, ln_sd: ArrayLike, years: Floats) -> Floats:
        """Return the failure probability of each mix (rows) in each of the rising years."""
        tables = _Tables(self.site.at_cover, ln_sd)
        each = np.reshape(coefficients, (-1, 1))
        mixes, step = np.arange(len(each))[:, None], 1 + _POINTS_AT_ONCE // len(each)
        spans = (years[i : i + step] for i in range(0, len(years), step))
        pf = np.hstack([self._pf(tables, each, span, mixes=mixes) for span in spans])
        return np.maximum.accumulate(pf, axis=1)  # this only removes rounding noise

    def beta(self, coefficients: ArrayLike, ln_sd: ArrayLike = 0.0) -> Floats:
        """Return each mix's reliability index at the end of the required life."""
        return beta_of(self._pf(_Tables(self.site.at_cover, ln_sd), coefficients))

    def outcomes(self, coefficients: Floats, ln_sd: ArrayLike) -> dict[str, Floats]:
        """Return each mix's reliability, its life as a range, and the cover for the target.

        Lives stop at `HORIZON_YEARS`. The cover is inf where even `MAX_COVER_MM` is too little.
        """
        target, count = self.site.project.value("target_beta"), len(coefficients)
        tables, by_cover = (
            _Tables(s, ln_sd) for s in (self.site.at_cover, self.site.at_all_covers)
        )

        def falling_by_year(mixes: Integers, i: Integers) -> Floats:
            return -beta_of(self._pf(tables, coefficients[mixes], _YEARS[i], mixes=mixes))

        def at_cover(mixes: Integers, i: Integers) -> Floats:
            return beta_of(self._pf(by_cover, coefficients[mixes], cover=i, mixes=mixes))

        lives = _crossings(falling_by_year, [-target, -Z_90, 0.0, Z_90], _YEARS, count)
        (cover,) = _crossings(at_cover, [target], _COVERS, count)
        beta, cover = beta_of(self._pf(tables, coefficients)), np.ceil(cover + 0.05)
        # Neither rounding nor interpolation may carry a figure across what is required.
        given, years = map(self.site.project.site, ("cover_mm", "life_years"))
        reaches = beta >= target
        cover = np.where(reaches, np.minimum(cover, given), np.maximum(cover, np.floor(given) + 1))
        lives[0] = np.where(
            reaches, np.maximum(lives[0], years), np.minimum(lives[0], years - 0.01)
        )
        return {
            "beta": beta,
            **dict(zip(LIVES, lives.clip(0, HORIZON_YEARS), strict=True)),
            "cover_needed_mm": cover,
        }

    def coefficients_needed(self, count: int) -> Floats:
        """The greatest known coefficient that reaches the target: 0 if none does, inf if all do."""
        tables, target = _Tables(self.site.at_cover, 0.0), self.site.project.value("target_beta")

        def falling(mixes: Integers, i: Integers) -> Floats:
            return -beta_of(self._pf(tables, _COEFFICIENTS[i], mixes=mixes))

        (found,) = _crossings(falling, [-target], _COEFFICIENTS, count)
        return np.where(found > _COEFFICIENTS[0], found, 0)

    def _pf(
        self,
        tables: "_Tables",
        coefficients: ArrayLike,
        years: ArrayLike | None = None,
        cover: Integers | int = 0,
        mixes: Integers | None = None,
    ) -> Floats:
        """Average each mix's table over its exponent. `years` are the life, unless given.

        `mixes` says whose each coefficient is, if there is not one for each mix in turn.
        """
        years = self.site.project.site("life_years") if years is None else years
        mixes = np.arange(np.size(coefficients)) if mixes is None else mixes
        age = _of(self.age_years, mixes)
        columns = np.broadcast_arrays(
            np.log(np.multiply(coefficients, age)) / _STEP + _SIZE // 2,
            np.log(np.divide(years, age)) / _STEP,
            tables.starts(mixes, cover),
            mixes,
        )
        start, elapsed, first, mixes = (column.ravel() for column in columns)
        powers, weights, table = self._powers, np.atleast_2d(self.ageing.weights), tables.pf.ravel()
        pf, step = np.empty(len(start)), _POINTS_AT_ONCE // powers.shape[1]
        for rows in (slice(i, i + step) for i in range(0, len(pf), step)):
            position = _of(powers, mixes[rows]) * elapsed[rows, None] + start[rows, None]
            cell = position.clip(0, _SIZE - 2, out=position).astype(np.intp)
            position -= cell
            cell += first[rows, None]
            below, above = table.take(cell), table[1:].take(cell)
            pf[rows] = np.vecdot(below + position * (above - below), _of(weights, mixes[rows]))
        return pf.reshape(columns[0].shape)

    @cached_property
    def _powers(self) -> Floats:
        exponents = np.atleast_2d(self.ageing.values)
        return 1 - np.clip(exponents, 0, 1)  # above 1 the front would go back


def _of(values: ArrayLike, mixes: Integers) -> NDArray[Any]:
    """Return the entry of each of `mixes`, from an entry for each mix or from one for all."""
    return np.atleast_1d(values).take(mixes, axis=0, mode="clip")


class _Tables:
    """The failure probability at each ln(x² / scatter) of the grid, for each cover and `ln_sd`.

    `pf` has them end to end. Each is made when it is first read, as a search reads few covers.
    """

    def __init__(self, spectra: Spectra, ln_sd: ArrayLike) -> None:
        steps, self._own = np.unique(np.round(np.divide(ln_sd, _SD_STEP)), return_inverse=True)
        frequency = 2 * np.pi * np.fft.rfftfreq(_SIZE, _STEP)
        self._bells = np.exp(-((steps[:, None] * _SD_STEP * frequency) ** 2) / 2)
        self._spectra, self._made = spectra, np.zeros(len(steps) * len(spectra), dtype=bool)
        self.pf = np.empty((len(self._made), _SIZE))

    def starts(self, mixes: Integers, cover: Integers | int) -> Integers:
        """Return the place in `pf` where each mix's table for its cover begins."""
        rows = _of(self._own, mixes) * len(self._spectra) + cover
        if not self._made[rows].all():
            new = np.flatnonzero(
                (np.bincount(np.ravel(rows), None, len(self._made)) > 0) & ~self._made
            )
            bells, covers = np.divmod(new, len(self._spectra))
            self.pf[new] = _cumulative(self._spectra[covers] * self._bells[bells])
            self._made[new] = True
        return rows * _SIZE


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
    mass = np.fft.fftshift(np.fft.irfft(spectra), axes=1)
    total = np.maximum(mass, 0, out=mass).cumsum(axis=1)
    mass /= 2
    total -= mass
    return np.minimum(total, 1, out=total)


def _crossings(
    rising: Callable[[Integers, Integers], Floats], levels: list[float], axis: Floats, count: int
) -> Floats:
    """Find where on a logarithmic axis each of `count` mixes first reaches each level (rows).

    It is inf if the mix never does. `rising` takes mixes and a position on the axis for each. The
    levels are bisected together, and no position is read twice.
    """
    seen = np.full((count, len(axis)), np.nan)

    def at(mixes: Integers, positions: Integers) -> Floats:
        cells = mixes * len(axis) + positions
        if len(new := np.unique(cells[np.isnan(seen.take(cells))])):
            seen.put(new, rising(*np.divmod(new, len(axis))))
        return seen.take(cells)

    mixes, level = np.tile(np.arange(count), len(levels)), np.repeat(levels, count)
    low, high = np.zeros_like(mixes), np.full_like(mixes, len(axis) - 1)
    reached = at(mixes, high) >= level
    while len(left := np.flatnonzero(reached & (high - low > 1))):
        middle = (low[left] + high[left]) // 2
        down = at(mixes[left], middle) >= level[left]
        high[left[down]], low[left[~down]] = middle[down], middle[~down]
    at_low, at_high = at(mixes, np.where(reached, low, high)), at(mixes, high)
    share = np.clip((level - at_low) / np.maximum(at_high - at_low, 1e-12), 0, 1)
    found = np.where(reached, axis[low] * (axis[high] / axis[low]) ** share, np.inf)
    return found.reshape(len(levels), count)


class MixGroup(NamedTuple):
    """Mixes, by position, that share a limit state."""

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
        cover = f"{self.cover_needed_mm:g}" if self.cover_needed_mm > 0 else f"> {MAX_COVER_MM:g}"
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


def outcomes_of(groups: Sequence[MixGroup], count: int) -> pd.DataFrame:
    """Return the outcome of each of `count` mixes under one mechanism; NaN if it has no group."""
    found = {name: np.full(count, np.nan) for name in ["beta", *LIVES, "cover_needed_mm"]}
    for _, limit_state, rows, coefficients, ln_sd in groups:
        for name, values in limit_state.outcomes(coefficients, ln_sd).items():
            found[name][rows] = np.where(np.isinf(values), np.nan, values)
    return pd.DataFrame({"pf": ndtr(-found["beta"]), **found})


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
    outcome = outcomes_of(groups, 1).iloc[0]
    target = project.value("target_beta")
    return {
        **{name: float(outcome[name]) for name in ("pf", "beta", *LIVES, "cover_needed_mm")},
        **{f"{n}_qualifier": qualifiers(n, outcome[n]).item() for n in ("beta", *LIVES)},
        "years": project.life_years,
        "target_beta": target,
        "reaches_target": bool(outcome["beta"] >= target),
        "curve": worst_curves(groups, 1, project).drop(columns="row"),
    }
