"""Fitting a `Surface`. The only part of the predictor that needs SciPy and XGBoost.

For strength, carbonation and charge passed, the standard deviations are learned together with the
priors. Otherwise the standard deviations and length scales are the most probable ones, given the
records. A spread between studies keeps its prior until five studies show its term. A property that
is known from only one study is assumed to have a standard deviation of about 0.3 between
laboratories, in logarithms.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from ...kb.arrays import Floats, Integers, Mask
from ...kb.vocabulary import ADDITIONS
from ..threads import one_thread
from .covariance import blocks, in_length_scales, matern
from .inputs import INPUTS, Encoded
from .likelihood import most_probable
from .priors import Priors
from .surface import Surface
from .trees import boxes_of, grow
from .trend import Points, Trend

#: Small studies are solved together, and a very large one in pieces, to keep the cost linear.
_BLOCK, _LARGEST_BLOCK = 128, 600
#: Trees need this many records, and use an input once this many differ from its usual value.
_RECORDS_FOR_TREES, _RECORDS_FOR_A_SPLIT = 100, 20
#: Inputs that fall as w/b rises at the same water.
_AGAINST_W_B = ("binder", "portland_kg", "portland_to_water")
#: The least sd that a share given as unknown adds, even if the records hold no such addition.
_UNKNOWN_SHARE_SD = 0.15
#: The study number of typical values, and their sd: fib 34 gives them a CoV of 0.20.
TYPICAL, _TYPICAL_SD = 0, 0.2


@one_thread
def fit_surface(
    trend: Trend, encoded: Encoded, study: Integers, target: Floats, taught: Mask | None = None
) -> Surface:
    """Fit records, given as their inputs, study numbers and values on the modelled scale.

    Typical values have the study number `TYPICAL`, and no study effect. The records that
    `taught` the learned priors leave those alone, or they would count twice.
    """
    fill = np.nan_to_num(encoded.values).mean(axis=0)
    for name in trend.priors["fill"].keys() & trend.names:
        fill[trend.names.index(name)] = INPUTS[name].scaled(trend.priors["fill"][name])
    points = trend.points(encoded, fill, study)
    tested = (study != TYPICAL) | (study == TYPICAL).all()
    hyper = most_probable(trend, points[tested], target[tested])
    anchors, whitener = _low_rank(
        in_length_scales(trend, hyper, points.values), trend.priors["rank"]
    )
    extent = np.array([points.values.min(axis=0), points.values.max(axis=0)])
    none, empty = np.zeros(len(fill)), np.empty(0)
    surface = Surface(
        trend, hyper, fill, extent, anchors, whitener, empty, empty, none > 0, None, none
    )
    features = surface.features(points)
    surface.coefficients, surface.root, effects = _solve(surface, points, features, target, taught)
    if grows_trees(trend.priors, len(target)):
        surface = _with_trees(surface, points, target - effects * trend.priors["trees"]["levelled"])
    surface.if_missing = _variance_by_input(surface, encoded)
    return surface


def grows_trees(priors: Priors, records: int) -> bool:
    """Whether a fit to this many records needs XGBoost."""
    return bool(priors["trees"]["share"]) and records >= _RECORDS_FOR_TREES


def _low_rank(where: Floats, rank: int) -> tuple[Floats, Floats]:
    """Choose anchors by pivoted Cholesky, favouring places where the records are many."""
    places, counts = np.unique(where, axis=0, return_counts=True)
    factor, left = np.zeros((rank, len(places))), np.ones(len(places))
    chosen: list[int] = []
    random = np.random.default_rng(0)
    while len(chosen) < rank and left.max() > 1e-4:
        chances = np.where(left > 1e-4, left * counts, 0)
        i, k = random.choice(len(places), p=chances / chances.sum()), len(chosen)
        column = matern(places, places[[i]])[:, 0]
        factor[k] = (column - factor[:k, i] @ factor[:k]) / np.sqrt(left[i])
        left -= factor[k] ** 2
        chosen.append(i)
    return places[chosen], solve_triangular(factor[: len(chosen), chosen], np.eye(len(chosen)))


def _solve(
    surface: Surface, points: Points, features: Floats, target: Floats, taught: Mask | None
) -> tuple[Floats, Floats, Floats]:
    """Return the coefficients, their covariance's root, and each record's study effect."""
    trend, rank = surface.trend, len(surface.anchors)
    sd = np.concatenate([trend.sd, np.repeat(surface.hyper.amplitudes[0], rank)])
    mean = np.pad(trend.mean, (0, len(sd) - len(trend.mean)))
    learned = np.flatnonzero(np.isin(trend.terms, list(trend.studies)))
    precision, right_side, solved = np.eye(len(sd)), np.zeros(len(sd)), []
    for rows in blocks(points, _BLOCK, _LARGEST_BLOCK):
        part, own = points[rows], features[rows]
        design = surface.design(part, own)
        typical = part.group == TYPICAL
        covariance = surface.study_covariance(part, part, own, own).matrix() * ~typical
        covariance += np.diag(np.where(typical, _TYPICAL_SD**2, surface.noise(part, target[rows])))
        both = np.column_stack([design * sd, target[rows] - design @ mean])
        if taught is not None:
            both[np.ix_(taught[rows], learned)] = 0
        weighted = cho_solve(cho_factor(covariance, check_finite=False), both, check_finite=False)
        precision += both[:, :-1].T @ weighted[:, :-1]
        right_side += both[:, :-1].T @ weighted[:, -1]
        solved.append((rows, weighted))
    root = solve_triangular(np.linalg.cholesky(precision).T, np.eye(len(sd)))
    standard = root @ (root.T @ right_side)

    effects = np.empty(len(target))
    for rows, weighted in solved:
        part = points[rows]
        slopes = trend.design(part) * surface.hyper.spread
        cement = part.curves[:, trend.varying] * surface.hyper.amplitudes[2]
        shared = slopes @ slopes.T + (cement @ cement.T) * (part.cement[:, None] == part.cement)
        shared *= part.group[:, None] == part.group
        effects[rows] = shared @ (weighted[:, -1] - weighted[:, :-1] @ standard)
    return mean + sd * standard, sd[:, None] * root, effects


def _with_trees(surface: Surface, points: Points, target: Floats) -> Surface:
    trend = surface.trend
    unusual = (points.values != np.median(points.values, axis=0)).sum(axis=0)
    used = np.isin(trend.names, trend.trees) & (unusual >= _RECORDS_FOR_A_SPLIT)
    if not used.any():
        return surface
    surface = replace(surface, in_trees=used)
    kept = (surface.coefficients * (1 - surface.shared_with_trees))[: len(trend.terms)]
    target = target - trend.design(points) @ kept
    sizes = np.bincount(points.group)[points.group].astype(float)
    weights = sizes ** -trend.priors["trees"]["balance"]
    base, values = float(np.average(target, weights=weights)), points.values[:, used]
    signs = {name: axis["sign"] for name, axis in trend.axes.items()}
    signs["water_kg_m3"] = signs["w_b"]
    signs |= dict.fromkeys(_AGAINST_W_B, -signs["w_b"])
    ordered = [signs.get(name, 0) for name, flag in zip(trend.names, used, strict=True) if flag]
    booster = grow(values, target - base, weights, ordered, trend.priors["trees"])
    surface.trees = boxes_of(booster, values, base)
    return surface


def _variance_by_input(surface: Surface, encoded: Encoded, count: int = 96) -> Floats:
    """Measure how far predictions move when each input is swapped for another record's."""
    trend = surface.trend
    rows, others = np.random.default_rng(0).integers(len(encoded.values), size=(2, count))
    values = np.where(np.isnan(encoded.values), surface.fill, encoded.values)
    swapped = np.tile(values[rows], (len(trend.names) + 1, 1, 1))
    for j in range(len(trend.names)):
        swapped[j, :, j] = values[others, j]
    for k, name in enumerate(trend.names):
        if name in _AGAINST_W_B:  # they move with w/b, and are unknown only if it is
            swapped[trend.names.index("w_b"), :, k] = values[others, k]
            swapped[k, :, k] = values[rows, k]
    flat = swapped.reshape(-1, len(trend.names))
    zeros = np.zeros(len(flat))
    points = trend.points(
        Encoded(flat, flat, zeros, zeros, zeros > 0), values[0], zeros.astype(int)
    )
    means = surface.mean(points, surface.features(points)).reshape(-1, count)
    variance = ((means[:-1] - means[-1]) ** 2).mean(axis=1) / 2
    shares = np.isin(trend.names, [f"{name}_pct" for name in ADDITIONS])
    return np.maximum(variance, shares * _UNKNOWN_SHARE_SD**2)
