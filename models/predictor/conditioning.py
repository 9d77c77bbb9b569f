"""Gaussian conditioning on results: exact for small sources, and in linear time for a large one.

Replicates are pooled, which changes no answer. For a source with over 400 distinct tests, the
level, slopes and smooth departure are expressed at up to 320 anchor mixes, so that time and memory
grow only in proportion to the results. Every result informs the anchors, each cement and recipe
keeps its own effect, and the order of the rows does not matter. A source that is too varied for the
anchors is solved exactly, up to 1,500 distinct tests.

Both classes here take distinct tested `points` and the variance of the result at each. Residuals
are results less the shared model's mean.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Integers, Mask
from .covariance import StudyCovariance
from .surface import Surface
from .trend import Points

_CHUNK = 1024
#: A large source's anchors are chosen among so many of its results, and are at most so many.
_CANDIDATES, _MOST_ANCHORS = 512, 320
#: Anchors are added until they miss no more than this share of a result's noise variance.
_MISSED = 0.01


def chunks(rows: Integers) -> Iterator[Integers]:
    """Cut positions into pieces whose matrices stay small."""
    return (rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK))


class _Tested:
    """Tested points, each of which stands for `counts` results, as other rows relate to them."""

    def __init__(self, surface: Surface, points: Points, counts: Floats, fitted: Mask) -> None:
        self.surface, self.points, self.counts = surface, points, counts
        self.features = surface.features(points)
        self.shared = surface.design(points, self.features) @ surface.root
        self.fresh = self.shared * ~fitted[:, None]

    def study(self, points: Points, features: Floats) -> StudyCovariance:
        """Return the covariance of the rows' study effects with those of the tested points."""
        trend, hyper = self.surface.trend, self.surface.hyper
        return StudyCovariance(
            trend, hyper, points, self.points, features, self.features, self.counts
        )

    def slopes(self, study: StudyCovariance, features: Floats, weights: Floats) -> Floats:
        """Return how the tested points, so weighted, change each row's slope along each curve."""
        surface, points = self.surface, study.a
        _, first, member = np.unique(points.group, return_index=True, return_inverse=True)
        change = ((study.same[first] * weights) @ self.fresh @ surface.root.T)[member]
        shared = (surface.modifiers(points, features) * change) @ surface.to_curves
        return shared + study.slopes(weights)


class Exact:
    """The results of some small groups.

    New results also correct the shared coefficients, for their own group alone. Results that
    the model was `fitted` on have done so already, and inform only the study effect.
    """

    def __init__(
        self, surface: Surface, points: Points, noise: Floats, counts: Floats, fitted: Mask
    ) -> None:
        self.surface, self.noise = surface, noise
        self.tested = tested = _Tested(surface, points, counts, fitted)
        study = tested.study(points, tested.features)
        correction = study.same * (tested.fresh @ tested.fresh.T)
        self.inverse = np.linalg.inv(study.matrix() + np.diag(noise) + correction)
        #: The shared model's mean at each point, and the variance that is left of its true value.
        self.prior = surface.mean(points, tested.features)
        self.left = noise - noise**2 * np.diag(self.inverse)

    def smoothed(self, residuals: Floats) -> Floats:
        """Return the true residual that these suggest at each tested point."""
        return residuals - self.noise * (self.inverse @ residuals)

    def learn(self, residuals: Floats, doubt: Floats, rivals: Floats) -> None:
        """Take the residuals that `apply` answers from.

        Within a group, their corrections have a covariance of diag(doubt) − rivals · rivalsᵀ.
        """
        self.weights, self.doubt, self.rivals = self.inverse @ residuals, doubt, rivals

    def apply(self, points: Points) -> tuple[Floats, Floats]:
        """Return the rows' modelled values and their variances."""
        surface, features = self.surface, self.surface.features(points)
        study = self.tested.study(points, features)
        slopes = self.tested.slopes(study, features, self.weights)
        cross, gain, assumed, actual = self._gain(study, features)
        variance = surface.variance(points, features) - (gain * cross).sum(axis=1)
        variance += (actual**2 - assumed**2).sum(axis=1)
        variance += gain**2 @ self.doubt - (gain @ self.rivals) ** 2
        return surface.mean(points, features, slopes), variance

    def covariance(self, points: Points) -> Floats:
        """Return the covariance that is left between the true values of one group's rows."""
        features = self.surface.features(points)
        cross, gain, assumed, actual = self._gain(self.tested.study(points, features), features)
        prior = prior_covariance(self.surface, points, self.tested.counts.sum())
        return prior - gain @ cross.T + actual @ actual.T - assumed @ assumed.T

    def _gain(self, study: StudyCovariance, features: Floats) -> tuple[Floats, ...]:
        """Return the rows' covariance with the results, and the results' weights in them.

        The weights assume that fitted results have no part in the shared error. So there follow
        the rows' parts in it as assumed and as they are, or nothing if the two are the same.
        """
        tested = self.tested
        shared = self.surface.design(study.a, features) @ self.surface.root
        cross = study.matrix() + study.same * (shared @ tested.fresh.T)
        gain = cross @ self.inverse
        if np.array_equal(tested.fresh, tested.shared):
            return cross, gain, shared[:, :0], shared[:, :0]
        return cross, gain, shared - gain @ tested.fresh, shared - gain @ tested.shared


def prior_covariance(surface: Surface, points: Points, results: float = 0) -> Floats:
    """Return the covariance of one group's true values, before its so many `results` are seen."""
    count = len(points)
    rows = _Tested(surface, points, np.full(count, results / count), np.zeros(count, dtype=bool))
    return rows.shared @ rows.shared.T + rows.study(points, rows.features).matrix()


class _Effects:
    """The effects of a large source's recipes, or of its cements, as they follow the wider ones.

    Each result's value holds `loadings` times the effects of its key, and `wider` times the wider
    effects. `weighted` is `loadings` times the inverse of the covariance without either. Results
    of one key stand together. Each table ends with an entry for a key that has no result.
    """

    def __init__(self, keys: Floats, loadings: Floats, weighted: Floats, wider: Floats) -> None:
        self.starts = np.flatnonzero(np.diff(keys, prepend=np.nan))
        self.keys, self.weighted = pd.Index(keys[self.starts]), weighted
        self.of_results = self.keys.get_indexer(keys)
        own = self.sums(weighted, loadings)
        self.covariance = np.linalg.inv(np.eye(loadings.shape[1]) + own)
        gains = (weighted[:, None] @ self.covariance[self.of_results])[:, 0]
        self.following = self.sums(gains, wider, np.float32)  # by far the largest table

    def sums(self, left: Floats, right: Floats, kind: type = float) -> Floats:
        """Return ``left.T @ right`` over the results of each key."""
        sums: Floats = np.zeros((len(self.keys) + 1, left.shape[1], right.shape[1]), kind)
        for j in np.flatnonzero(left.any(axis=0)):
            sums[:-1, j] = np.add.reduceat(left[:, [j]] * right, self.starts)
        return sums

    def explained(self, key: Integers, loadings: Floats) -> Floats:
        """Return the part of some rows' wider loadings that these effects take up."""
        return (loadings[:, None] @ self.following[key])[:, 0]

    def variance(self, key: Integers, loadings: Floats) -> Floats:
        """Return the variance that these effects leave in some rows."""
        return np.einsum("ij,ijk,ik->i", loadings, self.covariance[key], loadings)

    def smoothed(self, loadings: Floats, residuals: Floats) -> Floats:
        """Return what these effects make of the results' residuals."""
        effects = self.covariance @ self.sums(self.weighted, residuals[:, None])
        return (loadings * effects[self.of_results, :, 0]).sum(axis=1)


class LowRank:
    """The results of one large source, in order of cement and recipe. All count as new.

    What its mixes have in common, which is the level, the slopes and the smooth departure, is
    expressed by its values at some anchors (Nyström's approximation). Every result informs those.
    The effect of each cement and recipe is exact, and a recipe's also takes what the anchors
    miss. The effects are eliminated in turn: recipes, cements, anchors.
    """

    def __init__(self, surface: Surface, points: Points, noise: Floats, anchors: "Anchors") -> None:
        self.surface, self.anchors, self.whitener = surface, anchors.tested, anchors.whitener
        self.prior, missed = np.empty((2, len(points)))
        width, parts = len(surface.trend.varying), list(chunks(np.arange(len(points))))
        wider = np.empty((len(points), width + self.whitener.shape[1]))
        for rows in parts:
            part = points[rows]
            features = surface.features(part)
            self.prior[rows] = surface.mean(part, features)
            wider[rows], missed[rows] = self._loadings(self.anchors.study(part, features), features)

        starts = np.flatnonzero(np.diff(points.recipe, prepend=np.nan))
        self.missed_of_recipe = np.append(np.minimum.reduceat(missed, starts), 0)
        shared = np.repeat(self.missed_of_recipe[:-1], np.diff(starts, append=len(points)))
        self.noise, alone = noise, missed - shared
        self.precision = 1 / (noise + alone)
        weights = self.precision[:, None]
        self.of_recipe = own = self._recipe_loadings(points, shared)
        self.recipes = recipes = _Effects(points.recipe, own, own * weights, wider)
        self.cement = cement = wider[:, :width]
        following = recipes.following[recipes.of_results, :, :width]
        self.of_cement = cement - (own[:, None] @ following)[:, 0]
        self.cements = _Effects(points.cement, cement, self.of_cement * weights, wider[:, width:])

        self.of_anchors, left = wider[:, width:], np.empty(len(points))
        gram = np.eye(self.whitener.shape[1])
        for rows in parts:
            keys = recipes.of_results[rows], self.cements.of_results[rows]
            rest, left[rows] = self._eliminated(*keys, own[rows], wider[rows])
            gram += self.of_anchors[rows].T @ (rest * weights[rows])
            self.of_anchors[rows] = rest
        self.root = np.linalg.inv(np.linalg.cholesky(gram)).T
        for rows in parts:
            left[rows] += ((self.of_anchors[rows] @ self.root) ** 2).sum(axis=1)
        self.left = noise - noise**2 * self.precision * (1 - left * self.precision)

    def _loadings(self, study: StudyCovariance, features: Floats) -> tuple[Floats, Floats]:
        """Return the rows' loadings on their cement and the anchors, and the variance missed."""
        surface, points = self.surface, study.a
        shared = surface.design(points, features) @ self._shared
        anchors = (study.matrix() + shared) @ self.whitener
        cement = points.curves[:, surface.trend.varying] * surface.hyper.amplitudes[2]
        wider, recipe = np.hstack([cement, anchors]), self._recipe_loadings(points, 0)
        missed = surface.variance(points, features) - (wider**2).sum(1) - (recipe**2).sum(1)
        return wider, np.maximum(missed, 0)

    @cached_property
    def _shared(self) -> Floats:
        return self.surface.root @ self.anchors.shared.T

    def _recipe_loadings(self, points: Points, missed: Floats | float) -> Floats:
        sizes = points.curves[:, self.surface.trend.varying] * self.surface.hyper.amplitudes[3]
        sizes[:, 0] = np.sqrt(sizes[:, 0] ** 2 + points.input_sd**2 / 2 + missed)
        return sizes

    def _eliminated(
        self, recipe: Integers, cement: Integers, own: Floats, wider: Floats
    ) -> tuple[Floats, Floats]:
        """Return what is left of the loadings on the anchors, and the other effects' variance."""
        of_cement, rest = np.hsplit(wider - self.recipes.explained(recipe, own), [own.shape[1]])
        variance = self.recipes.variance(recipe, own) + self.cements.variance(cement, of_cement)
        return rest - self.cements.explained(cement, of_cement), variance

    def _solved(self, residuals: Floats) -> tuple[Floats, Floats]:
        """Return the anchors' effects, and the residuals times the inverse of their covariance."""
        effects = self.root @ ((residuals * self.precision) @ self.of_anchors @ self.root)
        explained = self.of_anchors @ effects + self.recipes.smoothed(self.of_recipe, residuals)
        explained += self.cements.smoothed(self.of_cement, residuals)
        return effects, (residuals - explained) * self.precision

    def smoothed(self, residuals: Floats) -> Floats:
        """Return the true residual that these suggest at each tested point."""
        return residuals - self.noise * self._solved(residuals)[1]

    def learn(self, residuals: Floats, doubt: Floats) -> None:
        """Take, once, the residuals that `apply` answers from, and their corrections' variances."""
        effects, weights = self._solved(residuals)
        for each in (self.recipes, self.cements):
            added = each.sums(each.weighted * doubt[:, None], each.weighted)
            each.covariance += each.covariance @ added @ each.covariance
        self.weights = self.whitener @ effects
        self.recipe_effects = self.recipes.sums(self.of_recipe, weights[:, None])[:, :, 0]
        self.cement_effects = self.cements.sums(self.cement, weights[:, None])[:, :, 0]

    def apply(self, points: Points) -> tuple[Floats, Floats]:
        """Return the rows' modelled values and their variances."""
        surface, features = self.surface, self.surface.features(points)
        study, (recipe, cement) = self.anchors.study(points, features), self._keys(points)
        sizes = np.tile(surface.hyper.amplitudes[3], (len(points), 1))
        sizes[:, 0] = self._recipe_loadings(points, self.missed_of_recipe[recipe])[:, 0]
        slopes = self.anchors.slopes(study, features, self.weights)
        slopes[:, surface.trend.varying] += (
            sizes * self.recipe_effects[recipe]
            + surface.hyper.amplitudes[2] * self.cement_effects[cement]
        )
        common, own = self._uncertainty(study, features)
        return surface.mean(points, features, slopes), (common**2).sum(axis=1) + own

    def covariance(self, points: Points) -> Floats:
        """Return the covariance left between the rows' true values, through the anchors alone."""
        features = self.surface.features(points)
        common, own = self._uncertainty(self.anchors.study(points, features), features)
        return common @ common.T + np.diag(own)

    def _keys(self, points: Points) -> tuple[Integers, Integers]:
        recipe = self.recipes.keys.get_indexer(points.recipe)
        return recipe, self.cements.keys.get_indexer(points.cement)

    def _uncertainty(self, study: StudyCovariance, features: Floats) -> tuple[Floats, Floats]:
        """Return the rows' parts in the anchors' errors, and the rest of their variance."""
        recipe, cement = self._keys(study.a)
        (wider, missed), shared = self._loadings(study, features), self.missed_of_recipe[recipe]
        own = self._recipe_loadings(study.a, shared)
        rest, variance = self._eliminated(recipe, cement, own, wider)
        return rest @ self.root, variance + np.maximum(missed - shared, 0)


class Anchors(NamedTuple):
    """A source's anchors, the matrix that whitens their covariance, and whether they suffice."""

    tested: _Tested
    whitener: Floats
    enough: bool


def anchors_of(surface: Surface, points: Points, noise: Floats) -> Anchors:
    """Choose anchors among a source's tested points, each where the earlier ones miss most."""
    missed = _MISSED * float(np.median(noise))
    terms = surface.trend.design(points) * np.hypot(surface.trend.sd, surface.hyper.spread)
    terms = terms[:, terms.any(axis=0)]
    # However few results show a term, one of them is a candidate.
    spanning = _pivots(lambda i: terms @ terms[i], (terms**2).sum(axis=1), terms.shape[1], missed)[
        0
    ]
    even = np.linspace(0, len(points) - 1, _CANDIDATES).astype(np.intp)
    candidates = points[np.union1d(even, spanning)]
    # An anchor is of a cement and a recipe that no row has.
    unlike = np.full(len(candidates), np.nan)
    candidates = replace(candidates, cement=unlike, recipe=unlike)
    covariance = prior_covariance(surface, candidates, len(points))
    chosen, factor = _pivots(covariance.__getitem__, np.diag(covariance), _MOST_ANCHORS, missed)
    counts, fitted = np.full(len(chosen), float(len(points))), np.zeros(len(chosen), dtype=bool)
    tested = _Tested(surface, candidates[chosen], counts, fitted)
    whitener = np.linalg.inv(factor[:, chosen]).astype(float)
    return Anchors(tested, whitener, len(chosen) < _MOST_ANCHORS)


def _pivots(
    column: Callable[[int], Floats], variance: Floats, most: int, missed: float
) -> tuple[Integers, Floats]:
    """Return the pivots and the rows of a pivoted Cholesky factor that leaves `missed` at most."""
    factor, left = np.empty((most, len(variance))), variance.copy()
    chosen: list[int] = []
    while len(chosen) < most and left.max() > missed:
        i, k = int(left.argmax()), len(chosen)
        factor[k] = (column(i) - factor[:k, i] @ factor[:k]) / np.sqrt(left[i])
        left -= factor[k] ** 2
        chosen.append(i)
    return np.array(chosen, dtype=np.intp), factor[: len(chosen)]
