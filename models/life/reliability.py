"""The probability that a front has reached the steel, by numerical integration.

Both of fib Bulletin 34's models put the front, after t years, at a depth x with

    x² = rate · scatter · t0 · (t / t0)^(1 − a)

where only the rate and its age t0 belong to the mix. In logarithms this is a sum of independent
terms, so its distribution is a convolution, done here on a grid by FFT. One table then serves
every mix, and no answer has a sampling error.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from .project import HORIZON_YEARS, MAX_COVER_MM, Project
from .variables import Floats, Variable, joint

# Each term is clipped to ±_REACH, far beyond any real value, so that sums stay on the grid.
_SIZE, _STEP, _REACH = 2560, 1 / 32, 13.0
_GRID = (np.arange(_SIZE) - _SIZE // 2) * _STEP
_YEARS = np.geomspace(0.1, HORIZON_YEARS, 56)
_COVERS = np.geomspace(5, MAX_COVER_MM, 48)
_MIXES_AT_ONCE = 2000
#: The integration resolves no reliability index beyond this.
MAX_BETA = 6.0

Spectra = NDArray[np.complex128]


class Term(NamedTuple):
    """Values of a random factor and their weights. Weight that is missing never fails."""

    factors: Floats
    weights: Floats


@dataclass(frozen=True)
class Exposure:
    """What all mixes on a site share: the cover, the convection depth and the scatter."""

    project: Project
    convection_mm: Variable
    scatter: tuple[Term, ...]

    @cached_property
    def at_cover(self) -> Spectra:
        """The transform of ln(depth² / scatter) at the project's cover."""
        return self._at((self.project.cover_mm,))

    @cached_property
    def at_all_covers(self) -> Spectra:
        """The same over the range in which a cover is looked for."""
        return self._at(tuple(_COVERS))

    def _at(self, covers_mm: tuple[float | None, ...]) -> Spectra:
        sd = self.project.value("cover_sd_mm")
        return _depth_spectra(covers_mm, sd, self.convection_mm) * self._scatter

    @cached_property
    def _scatter(self) -> Spectra:
        spectra = [_spectrum(-np.log(np.maximum(f, 1e-9))[None], w) for f, w in self.scatter]
        return np.prod(spectra, axis=0)


@dataclass(frozen=True)
class Front:
    """A front on a site, slowing by exponents `ageing` from the age at which its rate holds.

    In the methods, `rates` are in mm²/year, one for each mix, and `ln_sd` is the standard
    deviation of their logarithms.
    """

    exposure: Exposure
    ageing: Term
    age_years: float

    def curves(self, rates: ArrayLike, ln_sd: ArrayLike, years: ArrayLike) -> Floats:
        """Return the failure probability of each mix (rows) in each of the rising years."""
        table = _cumulative(self.exposure.at_cover * self._growth(years))
        # The accumulation only removes rounding noise, near 1e-16.
        return np.maximum.accumulate(_average(table, rates, ln_sd), axis=1)

    def beta(self, rates: ArrayLike, ln_sd: ArrayLike = 0.0) -> Floats:
        """Return each mix's reliability index at the end of the required life."""
        return beta_of(_average(self._at_life, rates, ln_sd)[:, 0])

    def outcomes(self, rates: ArrayLike, ln_sd: ArrayLike) -> dict[str, Floats]:
        """Return each mix's reliability, its life as a range, and the cover for the target.

        Lives stop at `HORIZON_YEARS`. The cover is inf where even `MAX_COVER_MM` is too little.
        """
        target = self.exposure.project.value("target_beta")
        by_year = _cumulative(self.exposure.at_cover * self._growth(_YEARS))
        by_cover = _cumulative(self.exposure.at_all_covers * self._growth_at_life)
        betas = beta_of(_average(np.vstack([self._at_life, by_year, by_cover]), rates, ln_sd))
        beta, by_year, by_cover = np.split(betas, [1, 1 + len(_YEARS)], axis=1)
        levels = {"at_target": target, "low": ndtri(0.95), "median": 0.0, "high": ndtri(0.05)}
        lives = {
            f"life_{name}": np.minimum(_crossing(-by_year, -level, _YEARS), HORIZON_YEARS)
            for name, level in levels.items()
        }
        cover = np.ceil(_crossing(by_cover, target, _COVERS) + 0.05)  # clear of interpolation
        return {"beta": beta[:, 0], **lives, "cover_needed_mm": cover}

    @cached_property
    def rate_needed(self) -> float:
        """The greatest known rate that reaches the target: 0 if none does, inf if all do."""
        allowed = ndtr(-self.exposure.project.value("target_beta"))
        table = self._at_life[0]
        return float(np.exp(np.interp(allowed, table, _GRID, left=-np.inf, right=np.inf)))

    @cached_property
    def _growth_at_life(self) -> Spectra:
        return self._growth(np.array([self.exposure.project.life_years]))

    @cached_property
    def _at_life(self) -> Floats:
        return _cumulative(self.exposure.at_cover * self._growth_at_life)

    def _growth(self, years: ArrayLike) -> Spectra:
        """Return the transform of −ln(t0 · (t / t0)^(1 − a)) for each year."""
        elapsed = np.log(np.asarray(years, dtype=float) / self.age_years)[:, None]
        slowing = np.clip(self.ageing.factors, 0, 1)  # above 1 the front would go back
        return _spectrum(-np.log(self.age_years) - (1 - slowing) * elapsed, self.ageing.weights)


def beta_of(pf: ArrayLike) -> Floats:
    """Return the reliability index of a failure probability, within ±`MAX_BETA`."""
    return np.clip(-ndtri(np.clip(pf, 0, 1)), -MAX_BETA, MAX_BETA)


def beta_text(beta: float, target: float) -> str:
    """Format a reliability index, never rounding one that falls short up to its target."""
    if abs(beta) > 5:
        return "β > 5" if beta > 0 else "β < −5"
    return f"β {min(beta, target - 0.01) if beta < target else beta:.2f}".replace("-", "−")


@lru_cache(maxsize=4)
def _depth_spectra(covers_mm: tuple[float, ...], sd_mm: float, convection_mm: Variable) -> Spectra:
    (error, convection), weights = joint(Variable(mean=0, sd=sd_mm), convection_mm)
    depths = np.array(covers_mm)[:, None] + error - convection
    return _spectrum(2 * np.log(np.maximum(depths, 1e-9)), weights)


def _spectrum(values: Floats, weights: Floats) -> Spectra:
    """Share each row's weights between the two nearest grid points, and transform the row."""
    position = np.clip(values, -_REACH, _REACH) / _STEP
    lower = np.floor(position)
    upper_weights = (position - lower) * weights
    first = np.arange(len(values))[:, None] * _SIZE
    cells = (lower.astype(np.intp) + _SIZE // 2 + first).ravel()
    size = len(values) * _SIZE
    mass = np.bincount(cells, (weights - upper_weights).ravel(), size)
    mass += np.bincount(cells + 1, upper_weights.ravel(), size)
    return np.fft.rfft(np.fft.ifftshift(mass.reshape(-1, _SIZE), axes=1))


def _cumulative(spectra: Spectra) -> Floats:
    """Return, for each row, the failure probability at each ln(rate) of the grid."""
    mass = np.maximum(np.fft.fftshift(np.fft.irfft(spectra), axes=1), 0)
    return np.minimum(np.cumsum(mass, axis=1) - mass / 2, 1)


def _average(table: Floats, rates: ArrayLike, ln_sd: ArrayLike) -> Floats:
    """Average each row of the table over each mix's lognormal rate. Returns mixes × rows."""
    centres, spreads = np.broadcast_arrays(np.log(np.atleast_1d(rates)), ln_sd)
    spreads = np.maximum(spreads, 0.7 * _STEP)  # a known rate is interpolated by a narrow bell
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
