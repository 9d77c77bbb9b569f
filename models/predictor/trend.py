"""The physical trend: a property's priors, and the terms that they make of its inputs.

Every term is a *modifier* times a *curve*. Curves are functions of the axes (w/b, age, time),
built from straight segments; modifiers are functions of everything else. So at fixed modifiers a
prediction is straight along each segment, and holding each segment's slope to its sign makes it
monotone, whatever the records or a calibration say.

So Dnssm never falls as w/b rises, and never rises with age. Carbonation depth never falls with time
or w/b. Strength never falls with age, and never rises with w/b.

Strength has two exceptions when w/b is changed through the mass of water, and both are learned from
one source's own results. One is a mix with under 120 kg/m³ of water, which may be too dry to
compact. The other is a source with 50 or more results.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ...kb.arrays import Floats, Integers, Mask
from .inputs import DESIGNATIONS, INPUTS, Encoded

#: A term: its name, its modifying inputs, its curve, and its prior.
_Term = tuple[str, list[str], int, list[float]]


@dataclass
class Points:
    """Rows as the model sees them. Rows of one `group` share a study effect."""

    values: Floats
    missing: Mask
    modifiers: Floats
    segments: Floats
    curves: Floats
    cement: Floats
    recipe: Floats
    unrecognised: Mask
    group: Integers
    #: Standard deviation that inputs not given, or given as a range, leave in the prediction.
    input_sd: Floats

    def __len__(self) -> int:
        return len(self.group)

    def __getitem__(self, index: Any) -> "Points":
        return Points(*(getattr(self, field.name)[index] for field in fields(self)))

    def followed_by(self, other: "Points") -> "Points":
        """Return these rows, and then the others."""
        names = [field.name for field in fields(self)]
        return Points(*(np.concatenate([getattr(self, n), getattr(other, n)]) for n in names))


class Trend:
    """The terms of one property, with their priors, as `priors_of` gives them."""

    def __init__(self, priors: dict[str, Any]) -> None:
        self.priors = priors
        self.shift: float = priors["shift"]
        self.axes: dict[str, dict[str, Any]] = priors["axes"]
        self.limits: dict[str, float] = priors["limits"]
        self.saturation: dict[str, float] = priors.get("saturation", {})
        declared = dict(priors["terms"])
        if "designation" in declared:
            declared |= dict.fromkeys(DESIGNATIONS, declared.pop("designation"))
        named = [name for term in declared for name in term.split(" x ") if name != "level"]
        self.trees: list[str] = priors["trees"]["inputs"]
        listed = [*self.axes, *named, *priors["smooth"], *self.trees, *priors["needs_records"]]
        listed += priors["own_smooth"]
        self.names = list(dict.fromkeys([*listed, "portland"]))
        self.steps = np.array([INPUTS[name].step for name in self.names])
        self.smooth = self.positions(priors["smooth"])
        self.own_smooth = self.positions(priors["smooth"] + priors["own_smooth"])

        self._segments: list[tuple[int, float, float]] = []
        signs, shapes, curve_of_axis = [0], [[0]], {"level": 0}
        terms: list[_Term] = []
        for name, axis in self.axes.items():
            edges = [-np.inf, *INPUTS[name].scaled(axis["knots"]), np.inf]
            own = list(range(len(signs), len(signs) + len(edges) - 1))
            curve_of_axis[name] = len(shapes)
            shapes.append(own[:-1] if axis.get("stops") else own)
            for i, segment in enumerate(own):
                self._segments.append((self.names.index(name), edges[i], edges[i + 1]))
                signs.append(axis["sign"])
                bend = axis["end_bend"] if segment in (own[0], own[-1]) else axis["bend"]
                prior = [axis["slopes"][i] if "slopes" in axis else 0, 0.8 * bend, 0.6 * bend]
                terms.append((f"{name} {i}", [], len(shapes), prior))
                shapes.append([segment])
            if "early" in axis:  # a curve of the segments below that knot
                curve_of_axis["early"] = len(shapes)
                shapes.append(own[: axis["knots"].index(axis["early"]) + 1])
        for term, prior in declared.items():
            parts = term.split(" x ")
            curve = curve_of_axis.get(parts[0], 0)
            modifiers = parts[parts[0] in curve_of_axis :]
            terms.append((term, modifiers, curve, prior))
            if modifiers == [term] and term in self.limits:
                # Past its limit the effect stops, and the spread does not.
                terms.append((f"{term} beyond", modifiers, 0, [0, *prior[1:]]))

        learned = priors.get("learned", {})
        self._terms = terms
        self.terms = [term[0] for term in terms]
        self.curve_of = np.array([term[2] for term in terms])
        self.mean, self.sd, self.spread = np.array(
            [learned.get(name, prior)[:3] for name, *_, prior in terms], dtype=float
        ).T
        #: The number of studies behind each prior that was learned.
        self.studies: dict[str, int] = {name: prior[3] for name, prior in learned.items()}
        self.signs = np.array(signs)
        #: Which segments (columns) each curve (rows) is the sum of. The first of each is constant.
        self.shapes = np.array([np.isin(range(len(signs)), s) for s in shapes], dtype=float)
        #: The curves along which the smooth correction and the recipe effects can vary.
        self.varying = np.array([curve_of_axis[name] for name in priors["varying"]])
        self.amplitudes = np.array(list(priors["varying"].values()), dtype=float).T

    def positions(self, names: Any) -> Integers:
        """Return the columns of these inputs."""
        return np.array([self.names.index(name) for name in names], dtype=np.intp)

    def limit(self, name: str) -> float:
        """Return how far, on the model's scale, an input's prior reaches."""
        return float(INPUTS[name].scaled(self.limits[name])) if name in self.limits else np.inf

    def inputs_of(self, term: int) -> set[str]:
        """Return the inputs that a term depends on."""
        return set(self.terms[term].split()) & set(self.names)

    def points(self, encoded: Encoded, fill: Floats, group: Integers) -> Points:
        """Expand encoded rows, with `fill` in place of unknown inputs."""
        missing = np.isnan(encoded.values)
        values = np.where(missing, fill, encoded.values)
        modifiers = np.ones((len(values), len(self._terms)), order="F")
        for j, (term, names, _, _) in enumerate(self._terms):
            for name in names:
                column, limit = values[:, self.names.index(name)], self.limit(name)
                if term.endswith(" beyond"):
                    modifiers[:, j] = np.maximum(column - limit, 0)
                elif scale := self.saturation.get(name):
                    modifiers[:, j] *= -scale * np.expm1(-np.minimum(column, limit) / scale)
                else:
                    modifiers[:, j] *= np.minimum(column, limit)
        segments = self.segments(values)
        curves, input_sd = segments @ self.shapes.T, np.zeros(len(values))
        keys = (encoded.cement, encoded.recipe, encoded.unrecognised, group)
        return Points(values, missing, modifiers, segments, curves, *keys, input_sd)

    def segments(self, values: Floats) -> Floats:
        """Return how far along each segment the rows lie, from the axes' centres."""
        result = np.ones((len(values), len(self.signs)), order="F")
        for j, (column, low, high) in enumerate(self._segments, start=1):
            result[:, j] = np.clip(values[:, column], low, high) - np.clip(0, low, high)
        return result

    def design(self, points: Points) -> Floats:
        """Return the value of each term."""
        return points.modifiers * points.curves[:, self.curve_of]

    def monotone(self, slopes: Floats, segments: Floats) -> Floats:
        """Sum slopes, one for each row and curve, along the segments, each held to its sign."""
        along = slopes @ self.shapes
        along[along * self.signs < 0] = 0
        return np.einsum("ij,ij->i", along, segments)

    def transform(self, values: Floats) -> Floats:
        """Return measured values on the scale that is modelled."""
        return np.log(np.maximum(values, self.priors["resolution"]) + self.shift)

    def restore(self, modelled: Floats) -> Floats:
        """Undo `transform`. Far below the shift, values tend to zero instead of crossing it."""
        shifted = np.exp(modelled)
        return np.maximum(shifted - self.shift, 0.1 * shifted)

    def reading_variance(self, points: Points, modelled: Floats) -> Floats:
        """Return the variance that the kind of test adds, and its resolution to small values."""
        extra = self.priors.get("extra_noise", {})
        of_kind = points.values[:, self.positions(extra)] @ np.square(list(extra.values()))
        return of_kind + np.minimum(self.priors["resolution"] * np.exp(-modelled), 0.7) ** 2
