"""Random inputs: paper 5's five, or the user's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ...kb.messages import MixlifeError
from .species import Array
from .specimens import LIMITS, Specimen

DISTRIBUTIONS = ("normal", "lognormal", "gumbel", "uniform")


@dataclass(frozen=True)
class Variable:
    """One random input of a `Specimen`, independent of the others.

    A tail beyond the range that the model covers is cut off, if it holds less than 1 %.

    Attributes
    ----------
    name : str
        A numeric attribute of `Specimen`.
    distribution : {"normal", "lognormal", "gumbel", "uniform"}
    mean : float, optional
        Default: the specimen's own value.
    sd, cov : float, optional
        The standard deviation, or that over the mean.
    low, high : float, optional
        The ends of a uniform distribution, in place of the three above.
    """

    name: str
    distribution: str
    mean: float | None = None
    sd: float | None = None
    cov: float | None = None
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        if self.name not in LIMITS:
            raise MixlifeError(f"'{self.name}' cannot vary. Choose from: {', '.join(LIMITS)}.")
        if self.distribution not in DISTRIBUTIONS:
            raise MixlifeError(
                f"{self.name}: no distribution is called '{self.distribution}'. "
                f"Choose from: {', '.join(DISTRIBUTIONS)}."
            )
        given = {k for k in ("mean", "sd", "cov", "low", "high") if getattr(self, k) is not None}
        by_ends = self.distribution == "uniform" and given == {"low", "high"}
        if not by_ends and given - {"mean"} not in ({"sd"}, {"cov"}):
            raise MixlifeError(
                f"{self.name}: give sd or cov, with or without a mean; or, for a uniform "
                "distribution, low and high."
            )

    @classmethod
    def parse(cls, text: str) -> "Variable":
        """Read "w_b=normal,sd=0.02" or "purity=uniform,low=0.8,high=0.95"."""
        try:
            (name, kind), *rest = (
                [w.strip() for w in p.split("=")] for p in text.lower().split(",")
            )
            return cls(name, kind, **{key: float(value) for key, value in rest})
        except MixlifeError:
            raise
        except (TypeError, ValueError):
            raise MixlifeError(
                f"Cannot read the variable '{text}'. Write it as \"w_b=normal,sd=0.02\" or "
                '"purity=uniform,low=0.8,high=0.95".'
            ) from None

    def quantiles(self, shares: Array, specimen: Specimen) -> Array:
        """Return the values that lie above these shares of the distribution."""
        law = self._law(specimen)
        low, high = LIMITS[self.name]
        first, last = law.cdf([low, high])
        if not last - first > 0.99:
            raise MixlifeError(
                f"{self.name}: more than 1 % of this distribution lies outside {low:g} to "
                f"{high:g}, which is the range that the simulation covers."
            )
        return np.clip(law.ppf(first + shares * (last - first)), low, high)

    def _law(self, specimen: Specimen) -> Any:
        if self.low is not None and self.high is not None:
            mean, sd = (self.low + self.high) / 2, (self.high - self.low) / math.sqrt(12)
        else:
            mean = (getattr(specimen, self.name) or 0) if self.mean is None else self.mean
            sd = self.sd or (self.cov or 0) * mean
        if not (0 < mean < math.inf and 0 < sd < math.inf):
            raise MixlifeError(f"{self.name}: the mean and the spread must be above zero.")
        if self.distribution == "normal":
            return stats.norm(mean, sd)
        if self.distribution == "lognormal":
            variance = math.log1p((sd / mean) * (sd / mean))
            return stats.lognorm(math.sqrt(variance), scale=mean * math.exp(-variance / 2))
        if self.distribution == "gumbel":
            scale = sd * math.sqrt(6) / math.pi
            return stats.gumbel_r(mean - np.euler_gamma * scale, scale)
        return stats.uniform(mean - math.sqrt(3) * sd, math.sqrt(12) * sd)


def paper_variables(specimen: Specimen) -> list[Variable]:
    """Return paper 5's variables (Table 3), centred on the specimen's own values.

    Without metakaolin, only the cement's fineness is left.
    """
    variables = [Variable("cement_fineness_m2_kg", "lognormal", cov=0.05)]
    if specimen.metakaolin_pct:
        least, most = LIMITS["purity"]
        low, high = max(specimen.purity - 0.05, least), min(specimen.purity + 0.05, most)
        variables += [
            Variable("metakaolin_fineness_m2_kg", "lognormal", cov=0.05),
            Variable("purity", "uniform", low=low, high=high),
            Variable("metakaolin_reaction_cm_h", "gumbel", cov=0.1),
            Variable("metakaolin_diffusion_cm2_h", "gumbel", cov=0.1),
        ]
    return variables


def values_at(variables: Sequence[Variable], shares: Array, specimen: Specimen) -> pd.DataFrame:
    """Turn points of the unit cube, one column for each variable, into the variables' values."""
    columns = {v.name: v.quantiles(u, specimen) for v, u in zip(variables, shares.T, strict=True)}
    return pd.DataFrame(columns)
