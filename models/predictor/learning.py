"""Learning the scales: the most probable ones, given the records and the priors.

The likelihood is summed over blocks of whole studies, each taken as independent of the others,
so its cost is bounded however many records there are.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from .basis import Basis, Points
from .covariance import Scales, blocks, located, matern
from .inputs import Floats

_BLOCK, _MOST_BLOCKS, _EVALUATIONS = 260, 16, 25
#: A spread between studies keeps its prior until this many studies show the term.
_STUDIES_FOR_A_SPREAD = 5
#: Standard deviations of the priors on the logarithms of the scales.
_SPREAD_SD, _AMPLITUDE_SD, _NOISE_SD = 0.4, 0.6, 0.5


def learn_scales(basis: Basis, points: Points, target: Floats) -> Scales:
    """Return the scales that best explain `target`, the records on the modelled scale."""
    lengths = np.full(len(basis.own_smooth), float(basis.priors["length"]))
    start = [basis.spread, basis.amplitudes.ravel(), lengths, np.array([basis.priors["noise"]])]
    sizes = [len(part) for part in start]
    prior = np.concatenate(start)
    width = np.repeat([_SPREAD_SD, _AMPLITUDE_SD, basis.priors["length_sd"], _NOISE_SD], sizes)

    design = basis.design(points)
    studies = np.array([len(np.unique(points.group[column != 0])) for column in design.T])
    free_amplitudes = np.ones(basis.amplitudes.shape, dtype=bool)
    if studies.max() < _STUDIES_FOR_A_SPREAD:
        free_amplitudes[1] = len(basis.own_smooth) > len(basis.smooth)
        free_amplitudes[2] = len(np.unique(points.cement)) > studies.max()
    free = np.ones(len(prior), dtype=bool)
    free[: sizes[0] + sizes[1]] = [*(studies >= _STUDIES_FOR_A_SPREAD), *free_amplitudes.ravel()]
    width = width * free

    parts = blocks(points, _BLOCK, _BLOCK)
    chosen = np.unique(np.linspace(0, len(parts) - 1, _MOST_BLOCKS).round().astype(int))
    residual, reading = target - design @ basis.mean, basis.reading_variance(target)
    work = [_Block(basis, points[parts[i]], residual[parts[i]], reading[parts[i]]) for i in chosen]
    # The noise is far better determined than the rest; shorter steps in it speed the search.
    stride = np.ones(len(prior))
    stride[-1] = 0.3

    def scales_at(x: Floats) -> Scales:
        spread, sizes_, lengths, noise = np.split(
            prior * np.exp(x * stride * width), np.cumsum(sizes)[:-1]
        )
        return Scales(spread, sizes_.reshape(basis.amplitudes.shape), lengths, noise)

    def cost(x: Floats) -> tuple[float, Floats]:
        scales, z = scales_at(x), x * stride
        values, gradients = zip(*(block.cost(scales) for block in work), strict=True)
        return float(sum(values) + z @ z / 2), (np.sum(gradients, axis=0) * width + z) * stride

    floor = np.log(basis.priors["scatter"] / basis.priors["noise"]) / _NOISE_SD / stride[-1]
    bounds = [(-6.0, 6.0)] * (len(prior) - 1) + [(floor, 20.0)]
    options = {"maxfun": _EVALUATIONS, "ftol": 1e-4}
    found = minimize(cost, np.zeros(len(prior)), jac=True, bounds=bounds, options=options)
    return scales_at(found.x)


class _Block:
    """Some studies' negative log likelihood, and its gradient in the logarithms of the scales."""

    def __init__(self, basis: Basis, points: Points, residual: Floats, reading: Floats) -> None:
        self.basis, self.values, self.residual = basis, points.values, residual
        self.design, self.curves = basis.design(points), points.curves[:, basis.varying]
        self.fixed = (self.design * basis.sd**2) @ self.design.T + np.diag(reading)
        self.same = (points.group[:, None] == points.group).astype(float)
        self.cement = self.same * (points.cement[:, None] == points.cement)
        self.recipe = self.same * (points.recipe[:, None] == points.recipe)

    def cost(self, scales: Scales) -> tuple[float, Floats]:
        places = [located(self.basis, scales, self.values, own) for own in (False, True)]
        factors = [matern(where, where) for where in places]
        near, own = (linear * falling for linear, falling in factors)
        parts = (near, own * self.same, self.cement, self.recipe)
        scaled = [self.curves * sizes for sizes in scales.amplitudes]
        pieces = [part * (c @ c.T) for part, c in zip(parts, scaled, strict=True)]
        slopes = self.design * scales.spread
        total = sum(pieces, self.fixed) + self.same * (slopes @ slopes.T)
        total.flat[:: len(total) + 1] += scales.noise**2

        factor = lapack.dpotrf(total.T, lower=True, overwrite_a=True)[0]
        half_log_determinant = np.log(np.diag(factor)).sum()
        root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        inverse = root.T @ root
        weights = inverse @ self.residual
        pull = inverse - np.outer(weights, weights)

        def along(part: Floats, columns: Floats) -> Floats:
            return ((pull * part) @ columns * columns).sum(axis=0)

        lengths = np.zeros(len(scales.lengths))
        for where, (linear, _), piece in zip(places, factors, pieces, strict=False):
            rate = 3 * piece * pull / linear
            lengths[: where.shape[1]] += rate.sum(axis=0) @ where**2 - (rate @ where * where).sum(0)
        gradient = [
            along(self.same, slopes),
            *map(along, parts, scaled),
            lengths,
            np.trace(pull) * scales.noise**2,
        ]
        return half_log_determinant + weights @ self.residual / 2, np.concatenate(gradient)
