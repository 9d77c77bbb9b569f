"""Random variables, given by mean and standard deviation as fib Bulletin 34 gives them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class Variable:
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

    def nodes(self, count: int) -> tuple[Floats, Floats]:
        """Return quadrature points and their weights, evenly spaced in normal score."""
        from scipy.special import betaincinv, ndtr  # a project is read without scipy

        if not self.sd:
            return np.array([float(self.mean)]), np.ones(1)
        scores = np.linspace(-6, 6, count)
        weights = np.exp(-(scores**2) / 2)
        if self.low is None or self.high is None:
            values = self._at(scores)
        else:
            values = self.low + (self.high - self.low) * betaincinv(*self.shapes(), ndtr(scores))
        return values, weights / weights.sum()

    def sample(self, generator: np.random.Generator, count: int) -> Floats:
        """Return random draws."""
        if not self.sd or self.low is None or self.high is None:
            return self._at(generator.standard_normal(count))
        return self.low + (self.high - self.low) * generator.beta(*self.shapes(), count)

    def shapes(self) -> tuple[float, float]:
        """Return the two shape parameters of a beta variable. Both are positive if it exists."""
        assert self.low is not None and self.high is not None
        below, above = self.mean - self.low, self.high - self.mean
        size = (below * above / self.sd**2 - 1) / (below + above)
        return below * size, above * size

    def _at(self, scores: Floats) -> Floats:
        if not self.lognormal:
            return self.mean + self.sd * scores
        variance = np.log1p((self.sd / self.mean) ** 2)
        return self.mean * np.exp(np.sqrt(variance) * scores - variance / 2)


def joint(*variables: Variable) -> tuple[list[Floats], Floats]:
    """Return the quadrature points of up to three independent variables, and their weights."""
    count = (1, 401, 49, 25)[sum(variable.sd > 0 for variable in variables)]
    points, weights = zip(*(variable.nodes(count) for variable in variables), strict=True)
    return [grid.ravel() for grid in np.meshgrid(*points)], np.prod(
        np.meshgrid(*weights), axis=0
    ).ravel()
