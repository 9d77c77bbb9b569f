"""Tuning an estimator: a search space, inner folds and an optimiser."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ....kb.messages import track
from ...threads import one_thread
from .objective import Fold, objective
from .optimisers import Array, minimise

#: For each parameter, ``(low, high)``, ``(low, high, "log")`` or a list of choices.
#: Integer bounds give integers.
Space = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Search:
    """The best parameters found, their inner error, and every candidate in the order tried.

    `history` has the columns ``evaluation``, ``error``, ``best_error`` and one for each parameter.
    """

    best: dict[str, Any]
    error: float
    history: pd.DataFrame


@one_thread
def tune(
    estimator: Any,
    space: Space,
    folds: Sequence[Fold],
    *,
    method: str = "optuna",
    budget: int = 30,
    population: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    progress: bool = False,
) -> Search:
    """Find the parameters with the least cross-validated error.

    Parameters
    ----------
    estimator : scikit-learn estimator
        Left unchanged. Its error is the mean squared error, or a classifier's share of misses.
    space : Space
        What to search.
    folds : sequence of Fold
        Inner splits of the training rows, so that the outer test rows stay unseen.
    method, budget, population, seed
        As in `minimise`. The budget counts candidates.
    jobs : int
        joblib's workers. The result does not depend on their number.
    progress : bool
        Whether to report progress. Off inside a loop that reports its own.

    Returns
    -------
    Search
    """
    errors_of = objective(estimator, set(space), folds, jobs)
    known: dict[str, float] = {}

    def candidate(point: Array) -> dict[str, Any]:
        return {name: value_at(space[name], at) for name, at in zip(space, point, strict=True)}

    def score(points: Array) -> Array:
        # Optimisers come back to the same candidate at a bound and on integer parameters.
        batch = [(repr(params), params) for params in map(candidate, points)]
        new = {key: params for key, params in batch if key not in known}
        known.update(zip(new, errors_of(list(new.values())), strict=True))
        return np.array([known[key] for key, _ in batch])

    steps = minimise(
        score, len(space), method=method, budget=budget, population=population, seed=seed
    )
    points, errors = zip(*(track(steps, "Tuning", budget) if progress else steps), strict=True)
    history = pd.DataFrame(map(candidate, points))
    history.insert(0, "evaluation", np.arange(1, budget + 1))
    history.insert(1, "error", errors)
    history.insert(2, "best_error", np.minimum.accumulate(errors))
    return Search(candidate(points[int(np.argmin(errors))]), min(errors), history)


def value_at(axis: Sequence[Any], position: float) -> Any:
    """Return the value at a position from 0 to 1 along one axis of a `Space`."""
    if isinstance(axis, list):
        return axis[min(int(position * len(axis)), len(axis) - 1)]
    low, high, *scale = axis
    whole = isinstance(low, int) and isinstance(high, int)
    top = high + whole
    value = low * (top / low) ** position if scale else low + (top - low) * position
    return min(math.floor(value) if whole else float(value), high)
