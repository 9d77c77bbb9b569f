"""From a few measurements on a structure to its whole surface, and from today into the future.

D·t, or the square of the carbonation depth, grows as t^(1 − a) from its measured value. The
logarithm of a quantity is normal over the structure, with a mean and an sd that a few cores fix
only roughly. A new spot therefore has Student's distribution.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtrit

from ...kb.arrays import Floats, floats
from . import fib34
from .assumptions import Distribution, RandomVariable
from .project import Project
from .reliability import LimitState, Site

#: The shares of the surface that lie under the ends of a 90 % range.
RANGE = (0.05, 0.95)
_POINTS = 121


class Predictive(NamedTuple):
    """A quantity at a spot that was not measured: `median` · exp(`scale` · T), for Student's T."""

    median: float
    scale: float
    degrees_of_freedom: float

    def quantile(self, share: ArrayLike) -> Floats:
        """Return the value that this share of the spots lies under."""
        ln_factor = self.scale * stdtrit(self.degrees_of_freedom, share)
        return self.median * np.exp(ln_factor.clip(-50, 50))

    def distribution(self, count: int) -> Distribution:
        """Return quadrature points and their weights."""
        scores, weights = RandomVariable(mean=0, sd=1).distribution(count)
        return Distribution(self.quantile(ndtr(scores)), weights)


def predictive(values: ArrayLike, prior_ln_sd: float, prior_weight: float) -> Predictive:
    """Return the distribution of one more value, from one or more that were measured.

    The variance of their logarithms is pooled with the square of `prior_ln_sd`, which has
    `prior_weight` degrees of freedom. Nothing is assumed about their level.
    """
    logs = np.log(np.asarray(values, dtype=float))
    count, freedom = len(logs), prior_weight + len(logs) - 1
    variance = (prior_weight * prior_ln_sd**2 + count * logs.var()) / freedom
    return Predictive(np.exp(logs.mean()), np.sqrt(variance * (1 + 1 / count)), freedom)


class Forecast:
    """The future of a structure of some age, from `Inspection.cores`.

    A core that gives no curve is left out, unless it is ``soaked``: then it stands for its share of
    the surface, on which corrosion has begun.

    Attributes
    ----------
    spread : Predictive
        D·t, or the square of the carbonation depth, today, in mm².
    surface : Predictive or None
        The surface chloride in % of binder; None for carbonation.
    """

    def __init__(self, cores: pd.DataFrame, project: Project, age_years: float) -> None:
        soaked = cores["soaked"].sum() if "soaked" in cores else 0
        cores = cores.dropna(subset="spread_mm2")
        self.cores, self.project, self.age_years = cores, project, age_years
        self.begun = soaked / (soaked + len(cores))
        self.ageing, weight = project.value("future_ageing"), project.value("prior_weight")
        self.surface: Predictive | None = None
        if "diffusion" in cores:
            surfaces, ln_sd = cores["surface_chloride_pct"], project.value("diffusion_ln_sd")
            self.surface = predictive(surfaces, project.value("surface_ln_sd"), weight)
            self.initial_pct = float(cores["initial_chloride_pct"].mean())
        else:
            ln_sd = 2 * project.value("carbonation_ln_sd")
        spreads = self._spreads(np.array([age_years]))[0]
        if not self.surface:  # in logarithms, one shallow spot would widen the deep side too
            spreads = np.maximum(spreads, np.median(spreads) / 4)
        self.spread = predictive(spreads, ln_sd, weight)

    def pf(self, years: Floats) -> Floats:
        """Return the probability that the steel has depassivated, at each of some rising ages."""
        scatter = [self.spread._replace(median=1).distribution(401)]
        if self.surface:
            surface = self.surface.distribution(_POINTS)
            critical = self.project.variable("critical_chloride_pct").distribution(_POINTS)
            xi = fib34.critical_depth_factor(
                surface.values[:, None], critical.values.clip(0), self.initial_pct
            )
            weights = np.outer(surface.weights, critical.weights)
            scatter.append(Distribution(xi[xi > 0] ** 2, weights[xi > 0]))
        site = Site(self.project, RandomVariable(mean=0), tuple(scatter))
        state = LimitState(site, RandomVariable(mean=self.ageing).distribution(), self.age_years)
        elsewhere = state.curves(self.spread.median / self.age_years, 0, years)[0]
        return self.begun + (1 - self.begun) * elsewhere

    def of_each(self, years: Floats) -> Floats:
        """Return the chloride at the mean cover, or the carbonation depth: years × cores."""
        if not self.surface:
            return np.sqrt(self._spreads(years))
        surface, initial = (floats(self.cores, f"{n}_chloride_pct") for n in ("surface", "initial"))
        return self._content(self._spreads(years), surface, initial)

    def range(self, years: Floats) -> Floats:
        """Return the 90 % range of the same over the structure: years × 2."""
        growth = (years / self.age_years) ** (1 - self.ageing)
        if not self.surface:
            return np.sqrt(np.outer(growth, self.spread.quantile(RANGE)))
        shares = (np.arange(200) + 0.5) / 200
        spreads, surfaces = self.spread.quantile(shares), self.surface.quantile(shares)[:, None]
        contents = (self._content(spreads * g, surfaces, self.initial_pct) for g in growth)
        return np.array([np.quantile(each, RANGE) for each in contents])

    def _spreads(self, years: Floats) -> Floats:
        growth = (years[:, None] / floats(self.cores, "age_years")) ** (1 - self.ageing)
        return floats(self.cores, "spread_mm2") * growth

    def _content(self, spread_mm2: Floats, surface: Floats, initial: ArrayLike) -> Floats:
        cover, in_one_year = self.project.site("cover_mm"), spread_mm2 / fib34.MM2_PER_YEAR
        return fib34.chloride_content(cover, 1, in_one_year, surface, initial_chloride_pct=initial)
