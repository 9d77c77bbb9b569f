"""Least squares of C(x) = Ci + (Cs − Ci) erfc(x / L), with L = √(4 D t), for many profiles.

For a given L the best Cs and Ci follow in closed form. That leaves one unknown a profile, which a
coarse search brackets and the secant method then finds.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import erfc

from ...kb.arrays import Floats, Integers, Mask

_TRIALS, _MOST_STEPS, _TOLERANCE = 20, 60, 1e-8


class Fit(NamedTuple):
    """An array for each quantity, with an entry a profile.

    `edge` is −1 where the best L is the shortest that was tried, 1 where it is the longest, and
    else 0. `covariance` holds the variance of ln D, its covariance with Cs, and Cs's variance.
    """

    length: Floats
    surface: Floats
    initial: Floats
    squares: Floats
    covariance: Floats
    edge: Integers


class _Points:
    """The points of many profiles, one profile after another."""

    def __init__(self, counts: Integers, depths: Floats, contents: Floats, initial: Floats) -> None:
        self.counts, self.depths, self.contents, self.initial = counts, depths, contents, initial
        self.starts = np.cumsum(counts) - counts
        self.free = np.isnan(initial)
        self.held = np.nan_to_num(initial)
        self.excess = contents - self.spread(self.held)

    def sum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)

    def spread(self, values: np.ndarray) -> np.ndarray:
        return np.repeat(values, self.counts)

    def only(self, chosen: Mask) -> "_Points":
        kept = self.spread(chosen)
        depths, contents = self.depths[kept], self.contents[kept]
        return _Points(self.counts[chosen], depths, contents, self.initial[chosen])

    def solve(self, ln_length: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Return x / L, its erfc, the best Cs − Ci and Ci, and the residuals."""
        z = self.depths * self.spread(np.exp(-ln_length))
        shape = erfc(z)
        square, product = self.sum(shape * shape), self.sum(shape * self.excess)
        if not self.free.any():
            height = product / square
            return z, shape, height, self.held, self.excess - self.spread(height) * shape
        total = self.sum(shape)
        level = (square * self.sum(self.excess) - total * product) / (
            self.counts * square - total**2
        )
        level = np.where(self.free & (level > 0), level, 0)
        height = (product - level * total) / square
        residuals = self.excess - self.spread(level) - self.spread(height) * shape
        return z, shape, height, self.held + level, residuals

    def slope(self, ln_length: Floats) -> Floats:
        """Return the slope of the sum of squares over ln L, but for a constant factor."""
        z, _, height, _, residuals = self.solve(ln_length)
        return -height * self.sum(residuals * z * np.exp(-z * z))


def fit_error_function(counts: Integers, depths: Floats, contents: Floats, initial: Floats) -> Fit:
    """Fit profiles that have these `counts` of points, each sorted by depth.

    Where `initial` is NaN, Ci is fitted too, and kept from falling below zero.
    """
    points = _Points(counts, depths, contents, initial)
    deepest = depths[points.starts + counts - 1]
    shortest = np.maximum(depths[points.starts] / 3, deepest / 200)
    trials = np.linspace(np.log(shortest), np.log(30 * deepest), _TRIALS)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        best = np.argmin([points.sum(points.solve(trial)[-1] ** 2) for trial in trials], axis=0)
        each = np.arange(len(counts))
        low, high = (trials[np.clip(best + side, 0, _TRIALS - 1), each] for side in (-1, 1))
        ln_length = _minimum(points, low, trials[best, each], high)
        z, shape, height, level, residuals = points.solve(ln_length)
        squares = points.sum(residuals**2)
        by_ln_d = points.spread(height) * z * np.exp(-z * z) / np.sqrt(np.pi)
        covariance = _inverse(points, by_ln_d, shape) * squares / (counts - 2 - points.free)
    edge = (ln_length > trials[-1] - 1e-3).astype(np.intp) - (ln_length < trials[0] + 1e-3)
    return Fit(np.exp(ln_length), level + height, level, squares, covariance, edge)


def _minimum(points: _Points, low: Floats, start: Floats, high: Floats) -> Floats:
    """Find where the slope is zero by secants, and halve the bracket where one would leave it."""
    found, active = start.copy(), np.arange(len(start))
    at, before = start, start + 0.01
    slope_before = points.slope(before)
    for step in range(_MOST_STEPS):
        slope = points.slope(at)
        low, high = np.where(slope < 0, at, low), np.where(slope < 0, high, at)
        secant = at - slope * (at - before) / (slope - slope_before)
        inside = (low <= secant) & (secant <= high) & (step < _MOST_STEPS / 2)
        found[active] = following = np.where(inside, secant, (low + high) / 2)
        going = np.abs(following - at) > _TOLERANCE
        if not going.any():
            break
        before, slope_before, at = at[going], slope[going], following[going]
        points, active, low, high = points.only(going), active[going], low[going], high[going]
    return found


def _inverse(points: _Points, by_ln_d: Floats, by_surface: Floats) -> Floats:
    """Return the part of (JᵀJ)⁻¹ for ln D and Cs, allowing for a Ci that is fitted too."""
    by_initial = 1 - by_surface
    weight = np.where(points.free, 1 / points.sum(by_initial**2), 0)

    def product(a: Floats, b: Floats) -> Floats:
        return points.sum(a * b) - weight * points.sum(a * by_initial) * points.sum(b * by_initial)

    dd, ds = product(by_ln_d, by_ln_d), product(by_ln_d, by_surface)
    ss = product(by_surface, by_surface)
    return np.array([ss, -ds, dd]) / (dd * ss - ds**2)
