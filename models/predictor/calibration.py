"""Updating predictions with a laboratory's measured results. Nothing is refitted or stored.

- A result calibrates the rows of the same source and material. A result with no source informs only
  its own mix.
- Stored records of that source calibrate too. A result that is both stored and in the file counts
  once.
- Bounds such as "<0.5" and treated specimens never calibrate.
- A result counts as no more exact than the usual scatter within a study, or than its own standard
  error if that is larger.
- A source whose results scatter more than is usual gets wider ranges.
- Strength is predicted for cubes if most of the results that calibrate it are of cubes.
- A result under a condition that has no records, such as frost, calibrates only the rows under that
  condition. They then get a number, which is marked as outside the data.

The next test to make is that of the untested mix whose result would narrow its source's other
ranges most. It is named only if the gain is 2 % or more.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from ...kb.arrays import Floats, Integers, Mask
from ..threads import one_thread
from .conditioning import Exact, LowRank, anchors_of, chunks, prior_covariance
from .odd_results import doubts
from .surface import Surface
from .trend import Points

#: Small groups are solved together, about so many results at a time.
_BLOCK = 96
#: A source is solved exactly up to so many distinct tests, or, if its mixes are too varied for
#: the anchors of `LowRank`, up to the second number.
MOST_EXACT, _MOST_IF_VARIED = 400, 1500


@dataclass
class Results:
    """Measured results on the modelled scale.

    `fitted` marks those that the model was fitted on. One that is not `sourced` informs its own
    mix alone, and is never doubted.
    """

    points: Points
    target: Floats
    variance: Floats
    fitted: Mask
    sourced: Mask

    def __getitem__(self, index: Integers) -> "Results":
        return Results(*(getattr(self, field.name)[index] for field in fields(self)))


class Calibration:
    """What the results of some small groups, or of a large one, say about their other rows.

    Replicates are pooled into one test, by their mean weighted with their precisions.
    """

    def __init__(self, surface: Surface, results: Results) -> None:
        self.surface = surface
        first, test = _tests(results)
        points = results.points[first]
        noise = np.maximum(surface.noise(results.points, results.target), results.variance)
        pooled_noise = 1 / np.bincount(test, 1 / noise)
        share = pooled_noise[test] / noise
        counts, fitted = np.bincount(test).astype(float), results.fitted[first]
        self.conditioning = conditioning = _conditioning(
            surface, points, pooled_noise, counts, fitted
        )

        def pooled(values: Floats) -> Floats:
            return np.bincount(test, share * values).astype(float)

        def solve(values: Floats) -> Floats:
            return (values - conditioning.smoothed(pooled(values))[test]) / noise

        residuals = results.target - conditioning.prior[test]
        precision = (1 - conditioning.left[test] / noise) / noise
        found = doubts(residuals, solve, precision, results.points.group, results.sourced)
        self.z_scores = found.z_scores
        self.groups, of_group = np.unique(results.points.group, return_index=True)
        self.widening = found.widening[of_group]
        corrected = pooled(residuals - found.error)
        doubt = pooled(share * (found.square - found.error**2 * ~found.rival))
        if isinstance(conditioning, LowRank):
            conditioning.learn(corrected, doubt)
        else:
            conditioning.learn(corrected, doubt, pooled(found.error * found.rival))

    def apply(self, points: Points) -> tuple[Floats, Floats]:
        """Return the rows' modelled values, and the variance of a new result of each."""
        mean, variance = self.conditioning.apply(points)
        widening = self.widening[np.searchsorted(self.groups, points.group)]
        return mean, (np.maximum(variance, 0) + self.surface.noise(points, mean)) * widening


def _conditioning(
    surface: Surface, points: Points, noise: Floats, counts: Floats, fitted: Mask
) -> Exact | LowRank:
    if len(points) > MOST_EXACT:
        anchors = anchors_of(surface, points, noise)
        if anchors.enough or len(points) > _MOST_IF_VARIED:
            return LowRank(surface, points, noise, anchors)
    return Exact(surface, points, noise, counts, fitted)


def _tests(results: Results) -> tuple[Integers, Integers]:
    """Return one result of each distinct test, and each result's test.

    The tests are in order of group, cement and recipe, whatever the order of the results.
    """
    points = results.points
    keys = [points.group, points.cement, points.recipe, points.input_sd.round(9), results.fitted]
    table = np.column_stack([*keys, points.values, points.missing])
    table = table[:, (table != table[0]).any(axis=0) | (np.arange(table.shape[1]) == 0)]
    order = np.lexsort(table.T[::-1])
    new = np.append(True, np.diff(table[order], axis=0).any(axis=1))
    test = np.empty(len(order), dtype=np.intp)
    test[order] = np.cumsum(new) - 1
    return order[new], test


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
        variance[rows] = surface.variance(part, features) + surface.noise(part, mean[rows])
    for block, served in _blocks(points.group, results.points.group):
        calibration = Calibration(surface, results[block])
        z_scores[block] = calibration.z_scores
        for rows in chunks(served):
            mean[rows], variance[rows] = calibration.apply(points[rows])
    return mean, variance, z_scores


def _blocks(of_rows: Integers, of_results: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Pack the results of whole groups into blocks, and yield each with its groups' rows."""
    groups, member, sizes = np.unique(of_results, return_inverse=True, return_counts=True)
    block, number, filled = np.empty(len(groups), dtype=np.intp), -1, _BLOCK
    for i, size in enumerate(sizes.tolist()):
        if filled + size > _BLOCK:
            number, filled = number + 1, 0
        block[i], filled = number, filled + size

    def by_block(positions: Integers, numbers: Integers) -> list[Integers]:
        ends = np.cumsum(np.bincount(numbers, minlength=number + 1))
        return np.split(positions[np.argsort(numbers, kind="stable")], ends)[:-1]

    served = np.flatnonzero(np.isin(of_rows, groups))
    rows = by_block(served, block[np.searchsorted(groups, of_rows[served])])
    return zip(by_block(np.arange(len(member)), block[member]), rows, strict=True)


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
    if len(results.target):
        covariance = Calibration(surface, results).conditioning.covariance(points)
    else:
        covariance = prior_covariance(surface, points)
    features = surface.features(points)
    total = np.diag(covariance) + surface.noise(points, surface.mean(points, features))
    narrowing = 1 - np.sqrt(np.maximum(1 - covariance**2 / np.outer(total, total), 0))
    gains = np.where(untested, (narrowing * others).sum(axis=1) / others.sum(axis=1), -1)
    return int(gains.argmax()), float(gains.max())
