"""The table of assumptions, its random variables, and the checks on what a project sets in it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ...kb.arrays import Floats
from ...kb.checks import checked_number
from ...kb.messages import MixlifeError
from ...kb.paths import constants
from .quantities import quantity

_MOMENTS = ("mean", "sd", "low", "high")
#: Quadrature points along each variable, by the number of variables that are not fixed.
_POINTS_EACH = {0: 1, 1: 401, 2: 49, 3: 25}


class Distribution(NamedTuple):
    """A random variable as quadrature points and their weights."""

    values: Floats
    weights: Floats


@dataclass(frozen=True, kw_only=True)
class RandomVariable:
    """A beta variable if it has bounds, else a normal or lognormal one. With no sd it is fixed."""

    mean: float
    sd: float = 0.0
    low: float | None = None
    high: float | None = None
    lognormal: bool = False

    def __str__(self) -> str:
        if not self.sd:
            return f"{self.mean:g}"
        bounds = "" if self.low is None else f" in {self.low:g} to {self.high:g}"
        return f"{self.mean:g} ± {self.sd:.3g}{bounds}"

    def distribution(self, count: int = _POINTS_EACH[1]) -> Distribution:
        """Return quadrature points and their weights, evenly spaced in normal score."""
        from scipy.special import betaincinv, ndtr  # a project is read without scipy

        if not self.sd:
            return Distribution(np.array([float(self.mean)]), np.ones(1))
        scores = np.linspace(-6, 6, count)
        weights = np.exp(-(scores**2) / 2)
        if self.low is None or self.high is None:
            values = self._at_score(scores)
        else:
            values = self.low + (self.high - self.low) * betaincinv(*self.shapes(), ndtr(scores))
        return Distribution(values, weights / weights.sum())

    def sample(self, generator: np.random.Generator, count: int) -> Floats:
        """Return random draws."""
        if not self.sd or self.low is None or self.high is None:
            return self._at_score(generator.standard_normal(count))
        return self.low + (self.high - self.low) * generator.beta(*self.shapes(), count)

    def shapes(self) -> tuple[float, float]:
        """Return the two shape parameters of a beta variable. Both are positive if it exists."""
        assert self.low is not None and self.high is not None
        below, above = self.mean - self.low, self.high - self.mean
        size = (below * above / self.sd**2 - 1) / (below + above)
        return below * size, above * size

    def _at_score(self, scores: Floats) -> Floats:
        if not self.lognormal:
            return self.mean + self.sd * scores
        variance = np.log1p((self.sd / self.mean) ** 2)
        return self.mean * np.exp(np.sqrt(variance) * scores - variance / 2)


def joint(*variables: RandomVariable) -> tuple[list[Floats], Floats]:
    """Return the quadrature points of up to three independent variables, and their weights."""
    count = _POINTS_EACH[sum(variable.sd > 0 for variable in variables)]
    points, weights = zip(*(variable.distribution(count) for variable in variables), strict=True)
    joint_weights = np.prod(np.meshgrid(*weights), axis=0)
    return [grid.ravel() for grid in np.meshgrid(*points)], joint_weights.ravel()


def beta_points(mean: Floats, sd: Floats, low: Floats, high: Floats, count: int) -> Distribution:
    """Return a row of quadrature points for each of many beta variables. An sd of 0 fixes one.

    The points are evenly spaced in the logit, which needs no quantiles.
    """
    share, relative = (mean - low) / (high - low), np.maximum(sd / (high - low), 1e-5)
    share = share.clip(1e-6, 1 - 1e-6)[:, None]
    size = np.maximum(share * (1 - share) / relative[:, None] ** 2 - 1, 0.02)
    a, b = share * size, (1 - share) * size
    width = np.sqrt(1 / a + 1 / b + 0.5 / a**2 + 0.5 / b**2)
    logits = np.log(a / b) + width * np.linspace(-7, 7, count)
    ln_below, ln_above = -np.logaddexp(0, -logits), -np.logaddexp(0, logits)
    ln_weights = a * ln_below + b * ln_above
    weights = np.exp(ln_weights - ln_weights.max(axis=1, keepdims=True))
    values = low[:, None] + (high - low)[:, None] * np.exp(ln_below)
    values = np.where(sd[:, None] > 0, values, mean[:, None])
    return Distribution(values, weights / weights.sum(axis=1, keepdims=True))


Setting = float | str | RandomVariable


@cache
def assumption_table() -> dict[str, dict[str, Any]]:
    """Return each assumption's entry by name, with its group and its source in full."""
    groups = dict(constants("assumptions"))
    sources = groups.pop("sources")
    return {
        name: {"group": group, "unit": "", "confirmed": True}
        | entry
        | {"source": sources.get(entry.get("source"), entry.get("source", ""))}
        for group, members in groups.items()
        for name, entry in members.items()
    }


def default(name: str) -> Setting | None:
    """Return an assumption's bundled value, or None if it has none."""
    entry = assumption_table()[name]
    if "mean" in entry:
        return RandomVariable(**{key: entry[key] for key in _MOMENTS if key in entry})
    return entry.get("value")


def checked_setting(name: str, value: object) -> Setting:
    """Return what a project sets for an assumption, refusing an impossible value."""
    entry = assumption_table()[name]
    if "mean" in entry or "low" in entry:
        return _checked_variable(name, value, entry)
    if "range" in entry:
        low, high = entry["range"]
        return quantity(name, value, low, high, entry["unit"], scatter="_sd_" in name)
    if "choices" not in entry or ("or_file" in entry and str(value).lower().endswith(".toml")):
        return str(value)
    for choice in entry["choices"]:
        if choice.lower() == " ".join(str(value).lower().split()):
            return choice
    choices = " or ".join(f'"{choice}"' for choice in entry["choices"])
    choices += ", or a table's .toml file" if "or_file" in entry else ""
    raise MixlifeError(f"{name} is {value!r}; it must be {choices}.")


def _checked_variable(name: str, value: object, entry: Mapping[str, Any]) -> RandomVariable:
    """Moments that are not given keep their defaults, so a bare number moves only the mean."""
    if isinstance(value, RandomVariable):
        value = {key: getattr(value, key) for key in _MOMENTS if getattr(value, key) is not None}
    given = dict(value) if isinstance(value, Mapping) else {"mean": value}
    moments: dict[str, Any] = {key: entry[key] for key in _MOMENTS if key in entry} | given
    if set(moments) not in ({"mean", "sd"}, set(_MOMENTS)):
        raise MixlifeError(
            f"Write {name} as {{ mean = …, sd = … }}; low and high may be added, as a pair."
        )
    low, high = entry["range"]
    ranges = {"mean": (low, high), "sd": (0, high - low), "low": (-1e6, 1e6), "high": (-1e6, 1e6)}
    for key, moment in moments.items():
        moments[key] = checked_number(f"The {key} of {name}", moment, *ranges[key])
    variable = RandomVariable(**moments)
    if not variable.sd:
        return RandomVariable(mean=variable.mean)
    inside = moments.get("low", -math.inf) < variable.mean < moments.get("high", math.inf)
    if "low" in moments and not (inside and min(variable.shapes()) > 0):
        raise MixlifeError(
            f"{name} cannot be {variable}: no beta distribution has that mean and sd within "
            "those bounds. Give a smaller sd, or other values of low and high."
        )
    return variable
