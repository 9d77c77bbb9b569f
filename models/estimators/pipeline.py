"""A fitted model of the catalogue, and its parts. They hold only arrays and estimators."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...kb.arrays import Floats
from ...kb.training.inputs import numeric_columns
from ...kb.vocabulary import PROPERTIES

LEVEL = 0.9


@dataclass(frozen=True)
class Link:
    """Between a property's unit and the scale on which it is modelled."""

    property: str
    log: bool

    def forward(self, values: ArrayLike) -> Floats:
        """Take the logarithm if there is one; of 1 + the value where a value can be zero."""
        numbers = np.asarray(values, dtype=float)
        return np.log(numbers + self._offset()) if self.log else numbers

    def back(self, modelled: Floats) -> Floats:
        """Return to the property's unit, and to the values that it can take."""
        bounded = np.clip(modelled, *self.forward(PROPERTIES[self.property].possible))
        return np.exp(bounded) - self._offset() if self.log else bounded

    def _offset(self) -> float:
        return float(PROPERTIES[self.property].possible[0] == 0)


@dataclass(frozen=True)
class Target:
    """Between the modelled scale and what an estimator sees: z-scores, or classes from 0."""

    centre: float = 0.0
    spread: float = 1.0
    classes: Floats | None = None

    @classmethod
    def of(cls, y: Floats, classifier: bool = False) -> "Target":
        """Learn the coding from training values."""
        if classifier:
            return cls(classes=np.unique(y))
        return cls(float(y.mean()), float(y.std()) if np.ptp(y) else 1.0)

    @classmethod
    def above_least(cls, y: Floats) -> "Target":
        """Code as sd above the least value, so that a ReLU network need not bend within them."""
        return cls(float(y.min()), cls.of(y).spread)

    def encode(self, y: Floats) -> np.ndarray:
        """Code values. A class that training did not see becomes −1."""
        if self.classes is None:
            return (y - self.centre) / self.spread
        return pd.Index(self.classes).get_indexer(y)

    def restore(self, coded: np.ndarray) -> Floats:
        """Undo `encode`."""
        if self.classes is None:
            return self.centre + self.spread * coded.astype(float)
        return self.classes[coded.astype(int)]


@dataclass(frozen=True)
class Member:
    """One estimator, with the steps that lead to it."""

    steps: list[Any]
    columns: list[int]
    names: list[str]
    target: Target
    estimator: Any

    def transform(self, matrix: ArrayLike) -> Floats:
        """Turn inputs into what the estimator sees: the columns called `names`."""
        return through(self.steps, matrix)[:, self.columns]

    def predict(self, matrix: ArrayLike) -> Floats:
        """Predict on the modelled scale."""
        return self.target.restore(self.estimator.predict(self.transform(matrix)))


@dataclass(frozen=True)
class Calibration:
    """What held-out groups taught: how to combine the members, and how far off they then are.

    It holds every training record, and its prediction by members that had not seen its group.
    """

    observed: Floats
    predicted: Floats
    combiner: Any = None

    def combine(self, members: Floats) -> Floats:
        """Make one prediction from the members', which are the columns."""
        if self.combiner is None:
            return members[:, 0]
        target = Target.above_least(self.observed)
        return target.restore(self.combiner.predict(target.encode(members)))

    def margin(self) -> float:
        """Return the conformal half-width of the 90 % range, on the modelled scale."""
        errors = np.sort(np.abs(self.observed - self.predicted))
        return float(errors[min(math.ceil(LEVEL * (len(errors) + 1)), len(errors)) - 1])

    def chance(self, lower: Floats, upper: Floats) -> Floats:
        """Return the chance of an error between two limits, from the held-out ones."""
        errors = np.sort(self.observed - self.predicted)
        below, above = (np.searchsorted(errors, x, "right") for x in (lower, upper))
        return (above - below) / (len(errors) + 1)

    def precision(self, bands: Floats) -> Floats:
        """Return the share of held-out records predicted in each class that did lie in it."""
        right = pd.Series(self.observed == self.predicted).groupby(self.predicted)
        shares = (right.sum() + 1) / (right.size() + 2)  # never a certainty from a few records
        return shares.reindex(bands).to_numpy()


@dataclass(frozen=True)
class Seen:
    """A training column's least and greatest value, share of gaps, and count of values above 0."""

    low: float
    high: float
    gaps: float
    positive: int

    @classmethod
    def of(cls, values: pd.Series) -> "Seen":
        """Describe a column."""
        low, high, gaps = map(float, (values.min(), values.max(), values.isna().mean()))
        return cls(low, high, gaps, int((values > 0).sum()))


@dataclass(frozen=True)
class Pipeline:
    """A fitted model of the catalogue."""

    link: Link
    classifier: bool
    inputs: list[str]  # the numeric columns that it reads
    members: dict[str, Member]  # one estimator, or the three of an ensemble
    calibration: Calibration
    split: str  # what was held out for the calibration
    chosen: dict[str, Any]  # by tuning, as "forest.max_depth"
    seen: dict[str, Seen]  # of every numeric column, whether an input or not, and of the target

    def matrix(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the inputs of mixes or records, with NaN for gaps."""
        return numeric_columns(rows, self.link.property).reindex(columns=self.inputs)

    def modelled(self, matrix: ArrayLike) -> Floats:
        """Predict on the modelled scale."""
        predictions = [member.predict(matrix) for member in self.members.values()]
        return self.calibration.combine(np.column_stack(predictions))

    def values(self, matrix: ArrayLike) -> Floats:
        """Predict in the property's unit; a classifier gives positions on the class scale."""
        modelled = self.modelled(matrix)
        return modelled if self.classifier else self.link.back(modelled)


def through(steps: list[Any], matrix: ArrayLike) -> Floats:
    """Pass a matrix through fitted transformers."""
    result = np.asarray(matrix, dtype=float)
    for step in steps:
        result = step.transform(result)
    return result
