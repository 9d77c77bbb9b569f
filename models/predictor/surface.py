"""The fitted model of one property in one material, as it predicts for a new laboratory.

    ln(value + shift) = trend + smooth correction + study effect + noise

- The shift is 7 MPa for strength, 300 C for charge passed and 0.2 % for surface chloride, because
  their smallest values would otherwise dominate the fit. It is zero for the other properties.
- The trend is linear in the binder's shares, and piecewise linear in the logarithms of w/b, age and
  time. Each slope starts from a normal prior, which the records then update.
- The smooth correction is a Gaussian process of rank 64 with a Matérn 3/2 kernel. It shifts the
  level, and the slopes in w/b and time.
- Each study has its own offset, slopes and smooth departure, and an effect for each of its cements
  and recipes. Calibration estimates these for a new laboratory.

Monotone XGBoost trees supply 40 to 60 % of the mean for Dnssm, charge passed and surface chloride,
once there are 100 records. They do so too for the strength of a source that is fitted alone. Their
records are weighted so that no large study dominates.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...kb.arrays import Floats, Integers, Mask
from .covariance import Hyperparameters, StudyCovariance, in_length_scales, matern, study_variance
from .inputs import DESIGNATIONS, Encoded
from .trees import Trees
from .trend import Points, Trend


@dataclass
class Surface:
    """Trend, smooth correction and trees, with the uncertainty of their coefficients.

    The coefficients are those of the trend's terms, then those of the smooth correction's
    features along each varying curve. ``root @ root.T`` is their covariance.
    """

    trend: Trend
    hyper: Hyperparameters
    #: Each input's mean in the records, and its lowest and highest values there.
    fill: Floats
    extent: Floats
    #: The smooth correction's features are ``matern(rows, anchors) @ whitener``.
    anchors: Floats
    whitener: Floats
    coefficients: Floats
    root: Floats
    #: Which inputs the trees use. They stand in for the terms of those inputs alone.
    in_trees: Mask
    trees: Trees | None
    #: The variance that each input, when not given, leaves in the prediction.
    if_missing: Floats

    @cached_property
    def curve_of(self) -> Integers:
        """The curve of each coefficient."""
        smooth = np.repeat(self.trend.varying, len(self.anchors))
        return np.concatenate([self.trend.curve_of, smooth])

    @cached_property
    def to_curves(self) -> Floats:
        """The matrix that sums terms by their curve."""
        return np.eye(len(self.trend.shapes))[self.curve_of]

    @cached_property
    def shared_with_trees(self) -> Floats:
        """How much of each coefficient the trees stand in for. They start from the rest."""
        trend = self.trend
        used = {name for name, flag in zip(trend.names, self.in_trees, strict=True) if flag}
        used |= DESIGNATIONS.keys() if "cement_class" in used else set()
        replaced = 1 - trend.priors["trees"]["start"]
        terms = [replaced * (trend.inputs_of(j) <= used) for j in range(len(trend.terms))]
        return np.array(terms + [1.0] * (len(self.curve_of) - len(terms)))

    def points(self, encoded: Encoded, group: Integers) -> Points:
        """Expand encoded rows, and find the sd that their unknown inputs leave."""
        trend = self.trend
        points = trend.points(encoded, self.fill, group)
        slopes = dict(zip(trend.terms, self.coefficients, strict=False))
        per_unit = np.array([slopes.get(name, 0.0) for name in trend.names])
        scales = np.array([trend.saturation.get(name, np.inf) for name in trend.names])
        ranged = np.flatnonzero(encoded.spread.any(axis=0))
        spread = encoded.spread[:, ranged] * np.exp(-points.values[:, ranged] / scales[ranged])
        variance = points.missing @ self.if_missing + spread**2 @ per_unit[ranged] ** 2
        points.input_sd = np.sqrt(
            variance + encoded.unrecognised * trend.priors["unrecognised"] ** 2
        )
        return points

    def features(self, points: Points) -> Floats:
        """Return the smooth correction's features."""
        where = in_length_scales(self.trend, self.hyper, points.values)
        return matern(where, self.anchors) @ self.whitener

    def modifiers(self, points: Points, features: Floats) -> Floats:
        """Return what multiplies each coefficient and its curve."""
        return np.hstack([points.modifiers, *[features] * len(self.trend.varying)])

    def design(self, points: Points, features: Floats) -> Floats:
        """Return what multiplies each coefficient."""
        smooth = [features * points.curves[:, [curve]] for curve in self.trend.varying]
        return np.hstack([self.trend.design(points), *smooth])

    def study_covariance(
        self, a: Points, b: Points, features_a: Floats, features_b: Floats
    ) -> StudyCovariance:
        """Return the covariance of two sets of rows' study effects."""
        return StudyCovariance(self.trend, self.hyper, a, b, features_a, features_b)

    def mean(self, points: Points, features: Floats, own: Floats | float = 0.0) -> Floats:
        """Return the modelled value, with a study's `own` slopes added before signs are held."""
        trend, modifiers = self.trend, self.modifiers(points, features)
        slopes = modifiers @ (self.to_curves * self.coefficients[:, None]) + own
        if self.trees is None:
            return trend.monotone(slopes, points.segments)
        share = trend.priors["trees"]["share"]
        shared = self.coefficients * self.shared_with_trees
        replaced = modifiers @ (self.to_curves * shared[:, None])
        trees = self.trees.predict(
            points.values[:, self.in_trees], points.missing[:, self.in_trees]
        )
        # Trees are flat beyond the records, so there they carry on with the trend's slope.
        beyond = points.segments - trend.segments(np.clip(points.values, *self.extent))
        trees += trend.monotone(replaced, beyond)
        return trend.monotone(slopes - share * replaced, points.segments) + share * trees

    def variance(self, points: Points, features: Floats) -> Floats:
        """Return the variance of the true value in a new laboratory."""
        shared = self.design(points, features).astype(np.float32) @ self.root.astype(np.float32)
        own = study_variance(self.trend, self.hyper, points, features)
        return np.einsum("ij,ij->i", shared, shared) + own

    def noise(self, points: Points, modelled: Floats) -> Floats:
        """Return the variance of one test result about the true value."""
        return self.hyper.noise**2 + self.trend.reading_variance(points, modelled)
