"""Updating predictions with a laboratory's measured results, at no refit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...kb.arrays import Floats, Integers, Mask
from ..threads import one_thread
from .covariance import blocks, study_variance
from .surface import Surface
from .trend import Points

_BLOCK, _CHUNK = 128, 2048
#: Of a source with more results than this, those nearest in recipe order calibrate each row.
MOST_RESULTS = 1200
#: The prior weight, in results, of the fitted scatter against that seen in a source's results.
_PRIOR_RESULTS = 4
_SEVERAL = 5


@dataclass
class Results:
    """Measured results on the modelled scale. `fitted` marks those that the model was fitted on."""

    points: Points
    target: Floats
    variance: Floats
    fitted: Mask

    def __getitem__(self, index: Integers) -> "Results":
        return Results(
            self.points[index], self.target[index], self.variance[index], self.fitted[index]
        )


class Calibration:
    """What some groups' results say about other rows of the same groups.

    New results also correct the shared coefficients, for their own group alone. Results that
    the model was fitted on have done so already, and inform only the study effect.
    """

    def __init__(self, surface: Surface, results: Results) -> None:
        self.surface, self.points = surface, results.points
        points = results.points
        self.features = features = surface.features(points)
        self.shared = surface.design(points, features) @ surface.root
        self.fresh = self.shared * ~results.fitted[:, None]
        study = surface.study_covariance(points, points, features, features)
        noise = np.maximum(surface.noise(results.target), results.variance)
        self.covariance_of_results = study.matrix() + np.diag(noise)
        correction = study.same * (self.fresh @ self.fresh.T)
        self.inverse = np.linalg.inv(self.covariance_of_results + correction)
        residual = results.target - surface.mean(points, features)
        self.weights = self.inverse @ residual
        #: How many standard deviations each result lies from what all else would predict.
        self.z_scores = self.weights / np.sqrt(np.diag(self.inverse))
        misfit = study.same @ (self.weights * residual)
        self.widening = (_PRIOR_RESULTS + misfit) / (_PRIOR_RESULTS + study.same.sum(axis=1))
        # Among several results, one that disagrees with the rest counts for less.
        doubt = np.maximum((3 + self.z_scores**2) / 4, 1) ** 2 - 1
        doubt *= study.same.sum(axis=1) >= _SEVERAL
        if doubt.any():
            self.covariance_of_results += np.diag(doubt * noise)
            self.inverse = np.linalg.inv(self.covariance_of_results + correction)
            self.weights = self.inverse @ residual

    def apply(self, points: Points) -> tuple[Floats, Floats]:
        """Return the rows' modelled values, and the variance of a new result of each."""
        surface, features = self.surface, self.surface.features(points)
        study = surface.study_covariance(points, self.points, features, self.features)
        _, first, member = np.unique(points.group, return_index=True, return_inverse=True)
        change = ((study.same[first] * self.weights) @ self.fresh @ surface.root.T)[member]
        slopes = (surface.modifiers(points, features) * change) @ surface.to_curves
        mean = surface.mean(points, features, slopes + study.slopes(self.weights))

        cross = study.matrix()
        gain, shared = self._gain(points, features, cross, study.same)
        variance = study_variance(surface.trend, surface.hyper, points, features)
        variance += (shared**2).sum(axis=1) + (
            (gain @ self.covariance_of_results - 2 * cross) * gain
        ).sum(axis=1)
        widening = np.maximum(self.widening[study.same.argmax(axis=1)], 1)
        return mean, (np.maximum(variance, 0) + surface.noise(mean)) * widening

    def covariance(self, points: Points) -> Floats:
        """Return the covariance that is left between the true values of one group's rows."""
        surface, features = self.surface, self.surface.features(points)
        study = surface.study_covariance(points, self.points, features, self.features)
        cross = study.matrix()
        gain, shared = self._gain(points, features, cross, study.same)
        own = surface.study_covariance(points, points, features, features).matrix()
        explained = gain @ cross.T
        return (
            shared @ shared.T
            + own
            - explained
            - explained.T
            + gain @ self.covariance_of_results @ gain.T
        )

    def _gain(
        self, points: Points, features: Floats, cross: Floats, same: Mask
    ) -> tuple[Floats, Floats]:
        """Return each result's weight in each row, and the row's part in the shared error."""
        shared = self.surface.design(points, features) @ self.surface.root
        gain = (cross + same * (shared @ self.fresh.T)) @ self.inverse
        return gain, shared - gain @ self.shared


@one_thread
def estimate(surface: Surface, points: Points, results: Results) -> tuple[Floats, Floats, Floats]:
    """Return the rows' modelled values, a new result's variance, and each result's z-score."""
    mean, variance = np.empty((2, len(points)))
    z_scores = np.zeros(len(results.target))
    alone = np.flatnonzero(~np.isin(points.group, results.points.group))
    for rows in chunks(alone):
        part = points[rows]
        features = surface.features(part)
        mean[rows] = surface.mean(part, features)
        variance[rows] = surface.variance(part, features) + surface.noise(mean[rows])
    if len(results.target):
        for block, served in _assigned(points, results.points):
            calibration = Calibration(surface, results[block])
            z_scores[block] = calibration.z_scores
            for rows in chunks(served):
                mean[rows], variance[rows] = calibration.apply(points[rows])
    return mean, variance, z_scores


def chunks(rows: Integers) -> Iterator[Integers]:
    """Cut positions into pieces whose matrices stay small."""
    return (rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK))


def _assigned(points: Points, known: Points) -> Iterator[tuple[Integers, Integers]]:
    """Yield blocks of results, each with the rows that it calibrates."""
    parts = blocks(known, _BLOCK, MOST_RESULTS)
    waiting = np.ones(len(points), dtype=bool)
    for block, following in zip(parts, [*parts[1:], None], strict=True):
        served = waiting & np.isin(points.group, known.group[block])
        if following is not None:  # a group that goes on in the next block is shared by recipe
            group, recipe = known.group[following[0]], known.recipe[following[0]]
            served &= (points.group != group) | (points.recipe < recipe)
        waiting &= ~served
        yield block, np.flatnonzero(served)


@one_thread
def best_next_test(
    surface: Surface, points: Points, results: Results, mix: Integers, untested: Mask
) -> tuple[int, float] | None:
    """Find the untested row of one group whose result would narrow the other mixes most.

    Returns its position, and the mean share by which their ranges would narrow.
    """
    others = mix[:, None] != mix
    if not (others.any() and untested.any()):
        return None
    features = surface.features(points)
    if len(results.target):
        latest = results[np.arange(min(len(results.target), MOST_RESULTS))]
        covariance = Calibration(surface, latest).covariance(points)
    else:
        shared = surface.design(points, features) @ surface.root
        covariance = (
            shared @ shared.T
            + surface.study_covariance(points, points, features, features).matrix()
        )
    total = np.diag(covariance) + surface.noise(surface.mean(points, features))
    narrowing = 1 - np.sqrt(np.maximum(1 - covariance**2 / np.outer(total, total), 0))
    gains = np.where(untested, (narrowing * others).sum(axis=1) / others.sum(axis=1), -1)
    return int(gains.argmax()), float(gains.max())
