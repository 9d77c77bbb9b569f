"""Monotone boosted trees: grown by XGBoost, evaluated in NumPy.

Each leaf is a box. For each input, a table gives the leaves that a value leaves possible, eight
to a byte, so a prediction is a few table look-ups and no walk down a tree. An input that is not
given leaves all of them possible, and each leaf then counts by the share of records in its box.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...kb.arrays import Floats, Mask
from ..libraries import booster_library

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)
_CHUNK, _DONORS = 512, 256


@dataclass
class Trees:
    """The leaves of an ensemble, each with its box and value, and some of the training rows."""

    lower: NDArray[np.float32]
    upper: NDArray[np.float32]
    leaves: NDArray[np.float32]
    base: Floats
    donors: NDArray[np.float32]

    @cached_property
    def _tables(self) -> list[tuple[NDArray[np.float32], NDArray[np.uint8]]]:
        tables = []
        for lower, upper in zip(self.lower, self.upper, strict=True):
            starts = np.unique(np.concatenate([lower, upper[np.isfinite(upper)]]))[:, None]
            tables.append((starts[1:, 0], np.packbits((lower <= starts) & (starts < upper), 1)))
        return tables

    def _possible(self, values: NDArray[np.float32], given: Mask) -> NDArray[np.uint8]:
        result = np.full((len(values), len(self.leaves) // 8), 255, dtype=np.uint8)
        for j in np.flatnonzero(given):
            splits, table = self._tables[j]
            result &= table[np.searchsorted(splits, values[:, j], side="right")]
        return result

    def predict(self, values: Floats, missing: Mask) -> Floats:
        """Return the ensemble's output, averaged over the records where inputs are `missing`."""
        single, result = values.astype(np.float32), np.empty(len(values))
        patterns = missing @ (1 << np.arange(missing.shape[1]))
        offsets = 256 * np.arange(len(self.leaves) // 8)
        for pattern in np.unique(patterns):
            rows = np.flatnonzero(patterns == pattern)
            absent, leaves = missing[rows[0]], self.leaves
            if pattern:
                inside = np.unpackbits(self._possible(self.donors, absent), axis=1)
                leaves = leaves * inside.mean(axis=0, dtype=np.float32)
            sums = (leaves.reshape(-1, 8) @ _BITS.T).ravel()
            for start in range(0, len(rows), _CHUNK):
                chunk = rows[start : start + _CHUNK]
                possible = self._possible(single[chunk], ~absent)
                result[chunk] = sums.take(possible + offsets).sum(axis=1)
        return result + self.base


def grow(
    values: Floats, target: Floats, weights: Floats, signs: list[int], settings: dict[str, Any]
) -> Any:
    """Return an XGBoost booster whose output follows `signs` in each input."""
    xgboost = booster_library("xgboost")
    parameters = {
        "max_depth": settings["depth"],
        "eta": settings["rate"],
        "min_child_weight": settings["least_weight"],
        "lambda": settings["shrinkage"],
        "subsample": 0.8,
        "colsample_bynode": 0.6,
        "monotone_constraints": tuple(signs),
        "base_score": 0.0,
        "nthread": 1,
        "seed": 0,
    }
    table = xgboost.DMatrix(values, target, weight=weights / weights.mean(), nthread=1)
    return xgboost.train(parameters, table, settings["rounds"])


def boxes_of(booster: Any, values: Floats, base: float) -> Trees:
    """Turn a booster, trained on `values` about a level of `base`, into `Trees`."""
    found: list[tuple[dict[int, float], dict[int, float], float]] = []
    learner = json.loads(booster.save_raw("json"))["learner"]
    for tree in learner["gradient_booster"]["model"]["trees"]:
        pending: list[tuple[int, dict[int, float], dict[int, float]]] = [(0, {}, {})]
        while pending:
            node, low, high = pending.pop()
            j, split = tree["split_indices"][node], tree["split_conditions"][node]
            if tree["left_children"][node] < 0:
                found.append((low, high, split))
                continue
            below, above = min(split, high.get(j, split)), max(split, low.get(j, split))
            pending.append((tree["left_children"][node], low, high | {j: below}))
            pending.append((tree["right_children"][node], low | {j: above}, high))
    count = len(found) + 8 - len(found) % 8
    lower = np.full((values.shape[1], count), -np.inf, dtype=np.float32)
    upper, leaves = -lower, np.zeros(count, dtype=np.float32)
    for i, (low, high, value) in enumerate(found):
        leaves[i] = value
        for j, split in low.items():
            lower[j, i] = split
        for j, split in high.items():
            upper[j, i] = split
    donors = values[np.random.default_rng(0).permutation(len(values))[:_DONORS]]
    return Trees(lower, upper, leaves, np.array(base), donors.astype(np.float32))
