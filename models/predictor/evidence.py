"""The records behind a model: how far they reach, and which of them resemble a mix.

A record counts as similar to a mix when it lies within about 12 % in w/b, 12 points of fly ash, 15
of slag, 3 of silica fume, or a factor of 1.6 in age. The column ``support`` counts these records.
An effect is marked as ``assumed`` when it comes from a prior because fewer than five records reach
that far.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...kb.arrays import Floats, Integers, Mask, group_numbers
from ...kb.vocabulary import ADDITIONS
from ..reasons import Reason, ReasonRows
from .covariance import squared_distances
from .inputs import DESIGNATIONS, INPUTS, Encoded
from .surface import Surface
from .trend import Points, Trend

#: A value counts as covered once this many records reach it, so one record changes no message.
ENOUGH = 5
_SHARES = [f"{name}_pct" for name in (*ADDITIONS, "unnamed", "recycled_aggregate")]
_SIMILAR = [*_SHARES, "sheltered", "splash", "submerged"]
#: Inputs that only restate others, and so give no reason of their own.
_DERIVED = ("binder", "dryness", "portland_kg", "portland_to_water", "fly_ash_level", "slag_level")
_OF_CEMENT = ("rapid", "type_p_o", "type_p_i", "early_strength", "ungraded", "blended_pct")
_OF_PLACE = ("other_region", "european", "accelerated", "indoors", "outdoors")
_SILENT = (*_DERIVED, "ageing", "ageing_doubt", "cold", *_OF_CEMENT, *_OF_PLACE, *DESIGNATIONS)
_SETTLED_BY_A_TEST = ("cube", "cement_class", "grade")
#: An input that is not given is named if it adds at least this standard deviation.
_WORTH_NAMING = 0.015
#: An accelerated test is outside the data past this many times the records' CO₂ × exposure.
_DOSE_MARGIN = 2


def covered_range(values: Floats, enough: int = ENOUGH) -> Floats:
    """Return the lowest and the highest value, of each column, that `enough` records reach."""
    return np.sort(values, axis=0)[[enough - 1, -enough]]


@dataclass
class Evidence:
    """The records of one material: inputs, measured values, and where each comes from."""

    trend: Trend
    encoded: Encoded
    measured: Floats
    #: Positions in the model's list of sources, and in its lists of mix names and keys.
    source: Integers
    position: Integers

    @cached_property
    def filled(self) -> Floats:
        """The records' inputs, with the mean in place of those not reported."""
        values = self.encoded.values
        return np.where(np.isnan(values), np.nan_to_num(values).mean(axis=0), values)

    @property
    def _enough(self) -> int:
        """`ENOUGH`, or a quarter of the records if they are few."""
        return min(ENOUGH, (len(self.filled) + 3) // 4)

    @cached_property
    def covered(self) -> Floats:
        """The `covered_range` of each input."""
        return covered_range(self.filled, self._enough)

    def unsupported(self, values: Floats) -> ReasonRows:
        """Find the conditions that have neither records nor a prior, and say what would help."""
        found = {}
        for name, entry in self.trend.priors["needs_records"].items():
            j = self.trend.names.index(name)
            low, high = INPUTS[name].scaled(entry["range"]).round(5)
            lowest, highest = self.covered[:, j]
            below, above = values[:, j] < low, values[:, j] > high
            reason = Reason("no_records_under", advice=entry["lacking"])
            found[reason] = (below & (lowest >= low)) | (above & (highest <= high))
        return found

    def reach(self, points: Points, calibrated: Mask) -> tuple[ReasonRows, ReasonRows]:
        """Find the inputs whose effect rests on a prior, and those that are outside the data."""
        trend = self.trend
        assumed: ReasonRows = {}
        outside: ReasonRows = {}
        for j, name in enumerate(trend.names):
            if name in _SILENT:
                continue
            entry, value, (low, high) = INPUTS[name], points.values[:, j], self.covered[:, j]
            steps = np.maximum(low - value, value - high) / entry.step * ~points.missing[:, j]
            if name in trend.limits:
                axis = trend.axes.get(name)
                first = entry.scaled(axis["knots"][0]) if axis else -np.inf
                beyond = steps > 0.1
                far = beyond & ((value > trend.limit(name) + 1e-4) | (value < first - 1e-4))
            elif name in trend.axes:
                beyond = far = steps > 0.25
            elif name == "portland":
                beyond = far = (steps > 1) & (value < low)
            else:
                beyond, far = steps > 0.5, steps > 2.5
            studies = trend.studies.get(name, 0)
            if name in _SETTLED_BY_A_TEST:
                beyond &= ~calibrated & (not studies)
            if beyond.any() or far.any():
                held = self._held(j)
                prior = Reason("learned", held=held, studies=studies) if studies else held
                assumed[prior], outside[held] = beyond & ~far, far
        return assumed, outside | self._overdosed(points)

    def _overdosed(self, points: Points) -> ReasonRows:
        """Records hold long exposures and high CO₂ apart, so their product has its own reach."""
        if "co2_pct" not in self.trend.names:
            return {}
        names = ("co2_pct", "exposure_days")
        both = self.trend.positions(names)
        # Both are logarithms, so their sum stands for the product.
        most = covered_range(self.filled[:, both].sum(axis=1), self._enough)[1]
        unit = np.prod([INPUTS[name].centre for name in names])
        held = max(np.exp(most) * unit, self.trend.limits.get("co2_dose", 0))
        beyond = np.exp(points.values[:, both].sum(axis=1)) * unit > held * _DOSE_MARGIN
        accelerated = points.values[:, self.trend.names.index("accelerated")] > 0
        return {Reason("co2_dose", most=float(held)): beyond & accelerated}

    def of_place(self, points: Points, calibrated: Mask) -> ReasonRows:
        """Find the carbonation that is taken as indoors, or rests on one outdoor study."""
        if "outdoors" not in self.trend.names:
            return {}
        both = self.trend.positions(["indoors", "outdoors"])
        indoors, outdoors = points.values[:, both].T > 0
        one = len(np.unique(self.source[self.filled[:, both[1]] > 0])) == 1
        return {Reason("indoors"): indoors, Reason("one_climate"): outdoors & ~calibrated & one}

    def _held(self, j: int) -> Reason:
        """Say what the records hold of an input."""
        name, values = self.trend.names[j], self.encoded.values[:, j]
        entry, (low, high) = INPUTS[name], self.covered[:, j]
        shown = ~np.isnan(values)
        if name in (*_SHARES, "cube"):
            shown &= values != 0
        if shown.sum() < ENOUGH:
            return Reason("few_records", label=entry.label, count=int(shown.sum()))
        most = bool(((values < low) | (values > high)).any())
        low, high = entry.natural([low, high]).tolist()
        return Reason(
            "records_span", label=entry.label, low=low, high=high, unit=entry.unit, most=most
        )

    def not_given(self, surface: Surface, points: Points, calibrated: Mask) -> ReasonRows:
        """Find the inputs that were averaged over, where that matters."""
        found: ReasonRows = {}
        for j, name in enumerate(self.trend.names):
            if name not in _SILENT and surface.if_missing[j] >= _WORTH_NAMING**2:
                reason = Reason("input", label=INPUTS[name].label)
                found[reason] = found.get(reason, False) | (points.missing[:, j] & ~calibrated)
        return found

    @cached_property
    def _compared(self) -> Integers:
        trend = self.trend
        wanted = {*trend.axes, *_SIMILAR, *trend.priors["needs_records"]} - {"water_kg_m3"}
        return trend.positions(name for name in trend.names if name in wanted)

    def _in_steps(self, values: Floats) -> Floats:
        return values[:, self._compared] / self.trend.steps[self._compared]

    def support(self, points: Points) -> Integers:
        """Count the records within one step of each row, over the inputs that it gives."""
        places = (self._in_steps(self.filled) * 8).round() / 8  # so that near twins count as one
        groups = group_numbers(*places.T)
        _, firsts, counts = np.unique(groups, return_index=True, return_counts=True)
        places, counts = places[firsts], counts.astype(np.float32)
        where, missing = self._in_steps(points.values), points.missing[:, self._compared]
        patterns = missing @ (1 << np.arange(missing.shape[1]))
        result = np.zeros(len(points), dtype=np.intp)
        for pattern in np.unique(patterns):
            rows = np.flatnonzero(patterns == pattern)
            given = ~missing[rows[0]]
            # In order of the first input, a run of rows need only meet the records near it.
            rows = rows[np.argsort(where[rows, 0], kind="stable")]
            for run in np.array_split(rows, int(np.ceil(len(rows) / 512))):
                part, others = where[run][:, given], places[:, given]
                near = ((others >= part.min(axis=0) - 1) & (others <= part.max(axis=0) + 1)).all(1)
                result[run] = (squared_distances(part, others[near]) <= 1) @ counts[near]
        return result

    def nearest(self, points: Points, k: int) -> tuple[Integers, Floats]:
        """Return each row's `k` nearest records, preferring other sources, and their distance."""
        places, k = self._in_steps(self.filled), min(k, len(self.filled))
        chosen, distances = np.empty((len(points), k), np.intp), np.empty((len(points), k))
        given = ~points.missing[:, self._compared]
        for i, where in enumerate(self._in_steps(points.values)):
            distance = np.sqrt((places - where) ** 2 @ given[i])
            ranking = distance.copy()
            for j in range(k):
                best = chosen[i, j] = ranking.argmin()
                ranking[self.source == self.source[best]] += 0.5
                ranking[best] = np.inf
            distances[i] = distance[chosen[i]]
        return chosen, distances
