"""The most probable hyperparameters, given the records and the priors.

With X the trend's terms, and y = ln(value + shift) of some records, the model is

    y ~ N(X·μ, K)
    K = X·diag(σ²)·Xᵀ                          the priors of the trend's slopes
      + M ∘ C₀C₀ᵀ                              the shared smooth correction
      + S ∘ (X·diag(τ²)·Xᵀ + M′ ∘ C₁C₁ᵀ)       a study's own slopes and smooth departure
      + S ∘ (E ∘ C₂C₂ᵀ + R ∘ C₃C₃ᵀ)            its cements and its recipes
      + diag(noise² + reading²)                one result's scatter

∘ multiplies element by element. S, E and R are 1 where two records share a study, a cement and
a recipe. Cₖ holds the varying curves, each times its amplitude in row k. M and M′ are Matérn 3/2
correlations, (1 + √3·r)·exp(−√3·r), where r² = Σⱼ (uⱼ − u′ⱼ)² and uⱼ is input j in length scales.

With the residual e = y − X·μ and α = K⁻¹·e, the negative log likelihood and its gradient are

    L = ½·ln|K| + ½·eᵀα              ∂L/∂θ = ½·Σ W ∘ ∂K/∂θ,   W = K⁻¹ − α·αᵀ

which, for the logarithm of each hyperparameter, gives

    an sd whose term is P ∘ c·cᵀ     cᵀ·(W ∘ P)·c
    the length scale of input j      ½·Σ G·(uⱼ − u′ⱼ)²,   G = 3·W ∘ M ∘ CCᵀ / (1 + √3·r)
    the noise                        noise²·tr W

Each logarithm has a normal prior. L is summed over blocks of whole studies, each taken as
independent of the others, so its cost is bounded however many records there are.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from ...kb.arrays import Floats
from .covariance import Hyperparameters, blocks, in_length_scales, matern_factors
from .trend import Points, Trend

_BLOCK, _MOST_BLOCKS, _EVALUATIONS = 260, 16, 25
#: A spread between studies keeps its prior until this many studies show the term.
_STUDIES_FOR_A_SPREAD = 5
#: Standard deviations of the priors on the logarithms of the hyperparameters.
_SPREAD_SD, _AMPLITUDE_SD, _NOISE_SD = 0.4, 0.6, 0.5


def most_probable(trend: Trend, points: Points, target: Floats) -> Hyperparameters:
    """Return the hyperparameters that best explain `target`, the records on the modelled scale."""
    lengths = np.full(len(trend.own_smooth), float(trend.priors["length"]))
    start = [trend.spread, trend.amplitudes.ravel(), lengths, np.array([trend.priors["noise"]])]
    if trend.priors["scatter_learned"]:
        return Hyperparameters(trend.spread, trend.amplitudes, *start[2:])
    sizes = [len(part) for part in start]
    prior = np.concatenate(start)
    width = np.repeat([_SPREAD_SD, _AMPLITUDE_SD, trend.priors["length_sd"], _NOISE_SD], sizes)

    design = trend.design(points)
    studies = np.array([len(np.unique(points.group[column != 0])) for column in design.T])
    free_amplitudes = np.ones(trend.amplitudes.shape, dtype=bool)
    if studies.max() < _STUDIES_FOR_A_SPREAD:
        free_amplitudes[1] = len(trend.own_smooth) > len(trend.smooth)
        free_amplitudes[2] = len(np.unique(points.cement)) > studies.max()
    free = np.ones(len(prior), dtype=bool)
    free_spreads = (studies >= _STUDIES_FOR_A_SPREAD) & ~np.isin(trend.terms, list(trend.studies))
    free[: sizes[0] + sizes[1]] = [*free_spreads, *free_amplitudes.ravel()]
    width = width * free

    parts = blocks(points, _BLOCK, _BLOCK)
    chosen = np.unique(np.linspace(0, len(parts) - 1, _MOST_BLOCKS).round().astype(int))
    residual, reading = target - design @ trend.mean, trend.reading_variance(points, target)
    work = [
        BlockLikelihood(trend, points[parts[i]], residual[parts[i]], reading[parts[i]])
        for i in chosen
    ]
    # The noise is far better determined than the rest; shorter steps in it speed the search.
    stride = np.ones(len(prior))
    stride[-1] = 0.3

    def at(x: Floats) -> Hyperparameters:
        spread, sizes_, lengths, noise = np.split(
            prior * np.exp(x * stride * width), np.cumsum(sizes)[:-1]
        )
        return Hyperparameters(spread, sizes_.reshape(trend.amplitudes.shape), lengths, noise)

    def cost(x: Floats) -> tuple[float, Floats]:
        hyper, z = at(x), x * stride
        values, gradients = zip(*(block.cost(hyper) for block in work), strict=True)
        return float(sum(values) + z @ z / 2), (np.sum(gradients, axis=0) * width + z) * stride

    floor = np.log(trend.priors["scatter"] / trend.priors["noise"]) / _NOISE_SD / stride[-1]
    bounds = [(-6.0, 6.0)] * (len(prior) - 1) + [(floor, 20.0)]
    options = {"maxfun": _EVALUATIONS, "ftol": 1e-4}
    found = minimize(cost, np.zeros(len(prior)), jac=True, bounds=bounds, options=options)
    return at(found.x)


class BlockLikelihood:
    """Some studies' negative log likelihood L, and its gradient, by the equations above."""

    def __init__(self, trend: Trend, points: Points, residual: Floats, reading: Floats) -> None:
        self.trend, self.values, self.residual = trend, points.values, residual
        self.design, self.curves = trend.design(points), points.curves[:, trend.varying]
        self.fixed = (self.design * trend.sd**2) @ self.design.T + np.diag(reading)
        self.same = (points.group[:, None] == points.group).astype(float)
        self.cement = self.same * (points.cement[:, None] == points.cement)
        self.recipe = self.same * (points.recipe[:, None] == points.recipe)

    def cost(self, hyper: Hyperparameters) -> tuple[float, Floats]:
        places = [in_length_scales(self.trend, hyper, self.values, own) for own in (False, True)]
        factors = [matern_factors(where, where) for where in places]
        near, own = (linear * falling for linear, falling in factors)
        parts = (near, own * self.same, self.cement, self.recipe)
        scaled = [self.curves * sizes for sizes in hyper.amplitudes]
        pieces = [part * (c @ c.T) for part, c in zip(parts, scaled, strict=True)]
        slopes = self.design * hyper.spread
        total = sum(pieces, self.fixed) + self.same * (slopes @ slopes.T)
        total.flat[:: len(total) + 1] += hyper.noise**2

        factor = lapack.dpotrf(total.T, lower=True, overwrite_a=True)[0]
        half_log_determinant = np.log(np.diag(factor)).sum()
        root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        inverse = root.T @ root
        alpha = inverse @ self.residual
        w = inverse - np.outer(alpha, alpha)

        def by_sd(part: Floats, columns: Floats) -> Floats:
            return ((w * part) @ columns * columns).sum(axis=0)

        lengths = np.zeros(len(hyper.lengths))
        for where, (linear, _), piece in zip(places, factors, pieces, strict=False):
            g = 3 * piece * w / linear
            lengths[: where.shape[1]] += g.sum(axis=0) @ where**2 - (g @ where * where).sum(0)
        gradient = [
            by_sd(self.same, slopes),
            *map(by_sd, parts, scaled),
            lengths,
            np.trace(w) * hyper.noise**2,
        ]
        return half_log_determinant + alpha @ self.residual / 2, np.concatenate(gradient)
