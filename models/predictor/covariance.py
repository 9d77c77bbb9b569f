"""How results of one study resemble each other, beyond what the shared model explains.

A study has its own offset and slopes, its own smooth departure, and an effect for each of its
cements and recipes. Fitting, calibration and the choice of the next test all use this covariance.
"""

from dataclasses import dataclass

import numpy as np

from ...kb.arrays import Floats, Integers
from .trend import Points, Trend

#: A study's own correction takes its extra inputs, which can undo monotonicity, from this size.
_RESULTS_FOR_OWN_INPUTS = 50


@dataclass
class Hyperparameters:
    """The standard deviations and length scales that are learned from the records.

    `amplitudes` has a column for each varying curve, and four rows: the shared smooth
    correction, a study's own, the cement effect and the recipe effect. `lengths` are in steps.
    """

    spread: Floats
    amplitudes: Floats
    lengths: Floats
    noise: Floats


def in_length_scales(
    trend: Trend, hyper: Hyperparameters, values: Floats, own: bool = False
) -> Floats:
    """Return the smooth correction's inputs, or those of a study's `own`, in length scales."""
    columns = trend.own_smooth if own else trend.smooth
    return values[:, columns] / (trend.steps[columns] * hyper.lengths[: len(columns)])


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Return the squared distance from each row of `a` to each row of `b`."""
    left = np.column_stack([a, (a * a).sum(axis=1), np.ones(len(a))])
    right = np.column_stack([-2 * b, np.ones(len(b)), (b * b).sum(axis=1)])
    return left @ right.T


def matern_factors(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return the two factors of `matern`: 1 + √3·r, and exp(−√3·r)."""
    distance = np.sqrt(np.abs(squared_distances(a * 3**0.5, b * 3**0.5)))
    return 1 + distance, np.exp(-distance)


def matern(a: Floats, b: Floats) -> Floats:
    """Return the Matérn 3/2 correlation between rows that are `in_length_scales`."""
    return np.multiply(*matern_factors(a, b))


class StudyCovariance:
    """The covariance of the study effects of rows `a` with those of rows `b`.

    `features_a` and `features_b` are the shared smooth correction's low-rank features. What they
    miss of it is counted here, so that within a study the correction is exact. `counts` is the
    number of results that each row of `b` stands for, if not one.
    """

    def __init__(
        self,
        trend: Trend,
        hyper: Hyperparameters,
        a: Points,
        b: Points,
        features_a: Floats,
        features_b: Floats,
        counts: Floats | None = None,
    ) -> None:
        self.trend, self.hyper, self.a, self.b = trend, hyper, a, b
        self.same = a.group[:, None] == b.group
        near = matern(
            in_length_scales(trend, hyper, a.values), in_length_scales(trend, hyper, b.values)
        )
        own = near
        if len(trend.own_smooth) > len(trend.smooth):
            sizes = self.same.sum(axis=1) if counts is None else self.same @ counts
            if (rich := sizes.round() >= _RESULTS_FOR_OWN_INPUTS).any():
                places = (in_length_scales(trend, hyper, p.values, own=True) for p in (a, b))
                own = np.where(rich[:, None], matern(*places), near)
        recipe = a.recipe[:, None] == b.recipe
        parts = np.array(
            [near - features_a @ features_b.T, own, a.cement[:, None] == b.cement, recipe]
        )
        #: For each varying curve, the covariance of its slope at `a` with that at `b`.
        self.by_curve = np.tensordot(hyper.amplitudes.T**2, parts, 1)
        if a.input_sd.any() and b.input_sd.any():  # half of it is the laboratory's habit
            self.by_curve[0] += np.outer(a.input_sd, b.input_sd / 2) * (1.0 + recipe)
        if not self.same.all():
            self.by_curve *= self.same

    def matrix(self) -> Floats:
        """Return the covariance of the modelled values."""
        trend, a, b = self.trend, self.a, self.b
        total = (trend.design(a) * self.hyper.spread**2) @ trend.design(b).T
        total *= self.same
        for curve, slope in zip(trend.varying, self.by_curve, strict=True):
            total += slope * np.outer(a.curves[:, curve], b.curves[:, curve]) if curve else slope
        return total

    def slopes(self, weights: Floats) -> Floats:
        """Return ``matrix() @ weights``, kept apart as each row's slope along each curve."""
        trend, a, b = self.trend, self.a, self.b
        effects = self.same @ (trend.design(b) * weights[:, None]) * self.hyper.spread**2
        result = (a.modifiers * effects) @ np.eye(len(trend.shapes))[trend.curve_of]
        for curve, slope in zip(trend.varying, self.by_curve, strict=True):
            result[:, curve] += slope @ (weights * b.curves[:, curve])
        return result


def study_variance(
    trend: Trend, hyper: Hyperparameters, points: Points, features: Floats
) -> Floats:
    """Return the diagonal of `StudyCovariance`'s matrix for rows with themselves."""
    missed = np.maximum(1 - np.einsum("ij,ij->i", features, features), 0)
    squares, curves = hyper.amplitudes**2, points.curves[:, trend.varying] ** 2
    own = missed * (curves @ squares[0]) + curves @ squares[1:].sum(axis=0)
    return trend.design(points) ** 2 @ hyper.spread**2 + own + points.input_sd**2


def blocks(points: Points, size: int, largest: int) -> list[Integers]:
    """Pack whole groups into blocks of about `size` rows, cutting those over `largest`."""
    order = np.lexsort((points.recipe, points.group))
    packed: list[list[Integers]] = [[]]
    count = 0
    for group in np.split(order, np.flatnonzero(np.diff(points.group[order])) + 1):
        for piece in np.array_split(group, int(np.ceil(len(group) / largest))):
            if count and count + len(piece) > size:
                packed.append([])
                count = 0
            packed[-1].append(piece)
            count += len(piece)
    return [np.concatenate(block) for block in packed]
