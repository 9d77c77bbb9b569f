"""Columns as NumPy arrays, in which a missing number is NaN and missing text is None."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]
Objects = NDArray[np.object_]

#: Missing text, in a form that `numpy.where` takes.
NO_TEXT: Objects = np.array(None)


def floats(frame: pd.DataFrame, column: str) -> Floats:
    """Return a column as numbers. One that the frame lacks is all missing."""
    if column not in frame:
        return np.full(len(frame), np.nan)
    return frame[column].to_numpy(float, na_value=np.nan)


def texts(frame: pd.DataFrame, column: str) -> Objects:
    """Return a column as text. One that the frame lacks is all missing."""
    if column not in frame:
        return np.full(len(frame), None)
    return frame[column].to_numpy(object, na_value=None)


def is_filled(cells: np.ndarray) -> Mask:
    """Return where an array has a value. On text this is several times as fast as pandas."""
    return ~np.isnan(cells) if cells.dtype == float else np.not_equal(cells, NO_TEXT)


def first_of(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Return `first`, with its gaps filled from the others in turn."""
    for other in others:
        first = np.where(is_filled(first), first, other)
    return first


def each_distinct(
    cells: Objects, function: Callable[[Any], Any], kind: type = object
) -> np.ndarray:
    """Apply a function once to each distinct cell that is not blank, and spread the results."""
    codes, distinct = pd.factorize(cells)
    results = np.fromiter([*map(function, distinct), None], dtype=object, count=len(distinct) + 1)
    return results.astype(kind, copy=False)[codes]


def group_numbers(first: ArrayLike, *others: ArrayLike) -> Integers:
    """Number the rows of some columns from 0, so that equal rows, gaps included, share one."""
    numbers = pd.factorize(np.asarray(first), use_na_sentinel=False)[0]
    for column in others:
        codes, distinct = pd.factorize(np.asarray(column), use_na_sentinel=False)
        if len(distinct) > 1:
            numbers = pd.factorize(numbers * len(distinct) + codes)[0]
    return numbers


def tidy(numbers: Floats) -> Floats:
    """Remove the last-digit noise of arithmetic, so that 0.8 % of 400 is 3.2."""
    return np.where(np.abs(numbers) < 1e5, np.round(np.clip(numbers, -1e5, 1e5), 10), numbers)
