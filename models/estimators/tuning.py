"""Choosing an estimator's hyperparameters and columns by their error on inner folds.

Each training fold is searched on its own, with inner folds of whole groups, so the test rows never
steer the choice. The seed fixes the search, and the number of workers does not change its result. A
hyperparameter that the user sets is left out of the search. KELM is searched from distances that
are found once for each fold, which gives the same errors as a plain loop, but sooner.

Backward selection drops inputs one at a time, for as long as the inner error does not rise.
"""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.linalg import lapack
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning

from ...kb.arrays import Floats
from ...kb.messages import track
from ..threads import one_thread
from .optimisers import minimise
from .regressors import KELM

#: For each parameter, ``(low, high)``, ``(low, high, "log")`` or a list of choices.
#: Integer bounds give integers.
Space = Mapping[str, Sequence[Any]]

#: Distances that the KELM short cut may hold: 400 MB.
_MOST_CACHED = 50_000_000


class FoldArrays(NamedTuple):
    """One inner split, after preprocessing that was fitted to its training rows alone."""

    x_train: Floats
    y_train: Floats
    x_test: Floats
    y_test: Floats

    def only(self, columns: list[int]) -> "FoldArrays":
        """Return the fold with these columns alone."""
        return self._replace(x_train=self.x_train[:, columns], x_test=self.x_test[:, columns])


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
    folds: Sequence[FoldArrays],
    *,
    method: str = "optuna",
    budget: int = 30,
    population: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    progress: bool = False,
) -> Search:
    """Find the parameters with the least cross-validated error.

    The error is the mean squared error, or a classifier's share of misses. `method`, `budget` and
    `population` are as in `minimise`. The result does not depend on `jobs`, joblib's workers.
    """
    cells = sum(len(fold.y_train) * (len(fold.y_train) / 2 + len(fold.y_test)) for fold in folds)
    quick = type(estimator) is KELM and cells <= _MOST_CACHED
    kelm_losses = [_kelm_loss(fold) for fold in folds] if quick else []
    known: dict[str, float] = {}

    def candidate(point: Floats) -> dict[str, Any]:
        return {name: value_at(space[name], at) for name, at in zip(space, point, strict=True)}

    def score(points: Floats) -> Floats:
        # Optimisers come back to the same candidate at a bound and on integer parameters.
        batch = [(repr(params), params) for params in map(candidate, points)]
        new = {key: params for key, params in batch if key not in known}
        models = [clone(estimator).set_params(**params) for params in new.values()]
        if quick:
            losses = [loss(model) for model in models for loss in kelm_losses]
        else:
            losses = Parallel(jobs)(delayed(_loss)(m, fold) for m in models for fold in folds)
        known.update(zip(new, _mean_errors(losses, folds), strict=True))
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
    top = high + 1 if whole else high
    value = low * (top / low) ** position if scale else low + (top - low) * position
    return min(math.floor(value) if whole else float(value), high)


def backward_selection(estimator: Any, folds: Sequence[FoldArrays], *, jobs: int = 1) -> list[int]:
    """Drop columns one at a time, for as long as that does not raise the cross-validated error.

    scikit-learn's selector cannot serve: it takes one matrix, while features made from the
    target must be made afresh for each inner fold. Return the positions of the columns kept.
    """

    def errors(choices: list[list[int]]) -> Any:
        fits = (delayed(_loss)(estimator, fold.only(c)) for c in choices for fold in folds)
        return _mean_errors(Parallel(jobs)(fits), folds)

    kept = list(range(folds[0].x_train.shape[1]))
    least = errors([kept])[0]
    while len(kept) > 1:
        choices = [[column for column in kept if column != dropped] for dropped in kept]
        tried = errors(choices)
        if tried.min() > least:
            break
        kept, least = choices[int(np.argmin(tried))], tried.min()
    return kept


def _loss(estimator: Any, fold: FoldArrays) -> float:
    """Fit a copy of the estimator, and return its summed squared error or its count of misses."""
    # A candidate that converges badly is simply a poor candidate.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        predicted = clone(estimator).fit(fold.x_train, fold.y_train).predict(fold.x_test)
    misses = predicted != fold.y_test if is_classifier(estimator) else predicted - fold.y_test
    return float(np.sum(np.square(misses, dtype=float)))


def _mean_errors(losses: Sequence[float], folds: Sequence[FoldArrays]) -> Floats:
    """Pool losses, listed by candidate and then by fold, into each candidate's mean error."""
    return np.reshape(losses, (-1, len(folds))).sum(axis=1) / sum(len(f.y_test) for f in folds)


def _kelm_loss(fold: FoldArrays) -> Callable[[KELM], float]:
    """Return `_loss` for any KELM on this fold, in a third of the time.

    Distances are found once and kept as a packed triangle, which halves the exponentials.
    Repeated inputs become one row with their mean target and a smaller penalty, which is exact.
    """
    x, position, count = np.unique(fold.x_train, axis=0, return_inverse=True, return_counts=True)
    y = (np.bincount(position, fold.y_train) / count)[:, None]
    size = len(x)
    square, across = cdist(x, x, "sqeuclidean"), cdist(fold.x_test, x, "sqeuclidean")
    np.fill_diagonal(square, -1 / count)  # marks where the packing puts each row's diagonal
    within = lapack.dtrttf(square.T)[0]
    diagonal = np.flatnonzero(within < 0)
    penalties, within[diagonal] = -within[diagonal], 0

    def loss(model: KELM) -> float:
        gamma = model.gamma or 1 / x.shape[1]
        kernel = _gaussian(within, gamma)
        kernel[diagonal] += penalties / model.C
        factor, failed = lapack.dpftrf(size, kernel, overwrite_a=True)
        if failed:
            return np.nan
        predicted = _gaussian(across, gamma) @ lapack.dpftrs(size, factor, y)[0][:, 0]
        return float(np.sum((predicted - fold.y_test) ** 2))

    return loss


def _gaussian(distances: Floats, gamma: float) -> Floats:
    # exp(−60) is zero for every purpose; smaller values underflow, which processors do slowly.
    exponent = -gamma * distances
    return np.exp(np.maximum(exponent, -60, out=exponent), out=exponent)
