"""The records behind a model: how far they reach, and which of them resemble a mix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...kb.vocabulary import ADDITIONS
from .basis import Basis, Points
from .covariance import squared_distances
from .inputs import DESIGNATIONS, INPUTS, Encoded, Flags, Floats, Integers
from .surface import Surface

#: A value counts as covered once this many records reach it, so one record changes no message.
ENOUGH = 5
_SHARES = [f"{name}_pct" for name in (*ADDITIONS, "unnamed", "recycled_aggregate")]
_SIMILAR = [*_SHARES, "sheltered", "splash", "submerged"]
#: Inputs that only restate others, and so give no reason of their own.
_DERIVED = ("binder", "dryness", "portland_kg", "portland_to_water", "fly_ash_level", "slag_level")
_SILENT = (*_DERIVED, "accelerated", "other_region", "rapid", "type_p_o", "type_p_i", *DESIGNATIONS)
_SETTLED_BY_A_TEST = ("cube", "cement_class")
#: An input that is not given is named if it adds at least this standard deviation.
_WORTH_NAMING = 0.015
#: An accelerated test is outside the data past this many times the records' CO₂ × exposure.
_DOSE_MARGIN = 2

#: Each text, with the rows that it applies to.
Findings = dict[str, Flags]


@dataclass
class Evidence:
    """The records of one material: inputs, measured values, and where each comes from."""

    basis: Basis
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
    def _spare(self) -> int:
        """How many of the most extreme records are passed over."""
        return min(ENOUGH, (len(self.filled) + 3) // 4) - 1

    @cached_property
    def covered(self) -> Floats:
        """The lowest and highest value of each input that `ENOUGH` records reach."""
        return np.sort(self.filled, axis=0)[[self._spare, -1 - self._spare]]

    def unsupported(self, values: Floats) -> Findings:
        """Find the conditions that have neither records nor a prior, and say what would help."""
        found = {}
        for name, entry in self.basis.priors["needs_records"].items():
            j = self.basis.names.index(name)
            low, high = INPUTS[name].scaled(entry["range"]).round(5)
            lowest, highest = self.covered[:, j]
            below, above = values[:, j] < low, values[:, j] > high
            found[entry["lacking"]] = (below & (lowest >= low)) | (above & (highest <= high))
        return found

    def reach(self, points: Points, calibrated: Flags) -> tuple[Findings, Findings]:
        """Find the inputs whose effect rests on a prior, and those that are outside the data."""
        basis = self.basis
        assumed: Findings = {}
        outside: Findings = {}
        for j, name in enumerate(basis.names):
            if name in _SILENT:
                continue
            entry, value, (low, high) = INPUTS[name], points.values[:, j], self.covered[:, j]
            steps = np.maximum(low - value, value - high) / entry.step * ~points.missing[:, j]
            if name in basis.limits:
                axis = basis.axes.get(name)
                first = entry.scaled(axis["knots"][0]) if axis else -np.inf
                beyond = steps > 0.1
                far = beyond & ((value > basis.limit(name) + 1e-4) | (value < first - 1e-4))
            elif name in basis.axes:
                beyond = far = steps > 0.25
            elif name == "portland":
                beyond = far = (steps > 1) & (value < low)
            else:
                beyond, far = steps > 0.5, steps > 2.5
            if name in _SETTLED_BY_A_TEST:
                beyond &= ~calibrated
            if beyond.any() or far.any():
                text = f"{entry.label} ({self._held(j)})"
                assumed[text], outside[text] = beyond & ~far, far
        return assumed, outside | self._overdosed(points)

    def _overdosed(self, points: Points) -> Findings:
        """Records hold long exposures and high CO₂ apart, so their product has its own reach."""
        if "co2_pct" not in self.basis.names:
            return {}
        names = ("co2_pct", "exposure_days")
        both = self.basis.positions(names)
        # Both are logarithms, so their sum stands for the product.
        most = np.sort(self.filled[:, both].sum(axis=1))[-1 - self._spare]
        beyond = points.values[:, both].sum(axis=1) > most + np.log(_DOSE_MARGIN)
        accelerated = points.values[:, self.basis.names.index("accelerated")] > 0
        held = np.exp(most) * np.prod([INPUTS[name].centre for name in names])
        return {f"CO₂ × exposure (most records: up to {held:,.0f} % × d)": beyond & accelerated}

    def _held(self, j: int) -> str:
        """Say what the records hold of an input."""
        name, values = self.basis.names[j], self.encoded.values[:, j]
        entry, (low, high) = INPUTS[name], self.covered[:, j]
        shown = ~np.isnan(values)
        if name in (*_SHARES, "cube"):
            shown &= values != 0
        if shown.sum() < ENOUGH:
            return f"records: only {shown.sum()}" if shown.any() else "records: none"
        span = " to ".join(dict.fromkeys([entry.text(low), entry.text(high)]))
        most = "most " * bool(((values < low) | (values > high)).any())
        return f"{most}records: {span} {entry.unit}".strip()

    def not_given(self, surface: Surface, points: Points, calibrated: Flags) -> Findings:
        """Find the inputs that were averaged over, where that matters."""
        found: Findings = {}
        for j, name in enumerate(self.basis.names):
            if name not in _SILENT and surface.if_missing[j] >= _WORTH_NAMING**2:
                label = INPUTS[name].label
                found[label] = found.get(label, False) | points.missing[:, j] & ~calibrated
        return found

    @cached_property
    def _compared(self) -> Integers:
        basis = self.basis
        wanted = {*basis.axes, *_SIMILAR, *basis.priors["needs_records"]} - {"water_kg_m3"}
        return basis.positions(name for name in basis.names if name in wanted)

    def _in_steps(self, values: Floats) -> Floats:
        return values[:, self._compared] / self.basis.steps[self._compared]

    def support(self, points: Points) -> Integers:
        """Count the records within one step of each row, over the inputs that it gives."""
        places, counts = _distinct((self._in_steps(self.filled) * 8).round() / 8)
        where, missing = self._in_steps(points.values), points.missing[:, self._compared]
        patterns = missing @ (1 << np.arange(missing.shape[1]))
        result = np.zeros(len(points), dtype=np.intp)
        for pattern in np.unique(patterns):
            rows = np.flatnonzero(patterns == pattern)
            given = ~missing[rows[0]]
            # In order of the first input, a run of rows need only meet the records near it.
            rows = rows[np.argsort(where[rows, 0], kind="stable")]
            for run in np.array_split(rows, -(-len(rows) // 512)):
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


def _distinct(places: Floats) -> tuple[Floats, Floats]:
    keys = places @ np.sqrt(np.arange(places.shape[1]) + np.pi)
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return places[first], counts.astype(np.float32)


def worded(sections: dict[str, Findings], count: int) -> np.ndarray:
    """Join findings into one text for each row: each section's heading, then its items."""
    found = [(head, text, rows) for head, s in sections.items() for text, rows in s.items()]
    found = [item for item in found if item[2].any()]
    keys = sum((rows * np.sqrt(i + np.pi) for i, (*_, rows) in enumerate(found)), np.zeros(count))
    _, first, member = np.unique(keys, return_index=True, return_inverse=True)
    texts = []
    for row in first:
        parts = []
        for heading in sections:
            items = [text for head, text, rows in found if head == heading and rows[row]]
            parts += [heading + ", ".join(items)] if heading and items else items
        texts.append("; ".join(parts))
    return np.array(texts, dtype=object)[member]
