"""The cross-validated error of candidate settings, with short cuts for ridge and KELM."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge

from ..kelm import KELM

Array = NDArray[Any]
Params = Mapping[str, Any]
Predictor = Callable[[Params], Array]

#: Distances that the KELM short cut may hold: 400 MB.
_MOST_CACHED = 50_000_000


class Fold(NamedTuple):
    """One inner split, after preprocessing that was fitted to its training rows alone."""

    x_train: Array
    y_train: Array
    x_test: Array
    y_test: Array


def fold_loss(estimator: Any, fold: Fold) -> float:
    """Fit a copy of the estimator, and return its summed squared error or its count of misses."""
    with warnings.catch_warnings():
        # A candidate that converges badly is simply a poor candidate.
        warnings.simplefilter("ignore", ConvergenceWarning)
        predicted = clone(estimator).fit(fold.x_train, fold.y_train).predict(fold.x_test)
    misses = predicted != fold.y_test if is_classifier(estimator) else predicted - fold.y_test
    return float(np.sum(np.square(misses, dtype=float)))


def mean_errors(losses: Sequence[float], folds: Sequence[Fold]) -> Array:
    """Pool losses, listed by candidate and then by fold, into each candidate's mean error."""
    return np.reshape(losses, (-1, len(folds))).sum(axis=1) / sum(len(f.y_test) for f in folds)


def objective(
    estimator: Any, names: set[str], folds: Sequence[Fold], jobs: int
) -> Callable[[Sequence[Params]], Array]:
    """Return a function that gives the mean error of candidates that set the named parameters."""
    settings = estimator.get_params()
    short_cut = _short_cut(estimator, names, folds)
    predictors = [(short_cut(fold), fold.y_test) for fold in folds] if short_cut else []

    def errors(candidates: Sequence[Params]) -> Array:
        if predictors:
            losses = [
                np.sum((predict(settings | params) - y_test) ** 2)
                for params in candidates
                for predict, y_test in predictors
            ]
        else:
            models = [clone(estimator).set_params(**params) for params in candidates]
            losses = Parallel(jobs)(delayed(fold_loss)(m, fold) for m in models for fold in folds)
        return mean_errors(losses, folds)

    return errors


def _short_cut(
    estimator: Any, names: set[str], folds: Sequence[Fold]
) -> Callable[[Fold], Predictor] | None:
    if type(estimator) is Ridge and names == {"alpha"}:
        return _ridge_path if estimator.fit_intercept and not estimator.positive else None
    cells = sum(len(fold.y_train) * (len(fold.y_train) / 2 + len(fold.y_test)) for fold in folds)
    return _kelm_path if type(estimator) is KELM and cells <= _MOST_CACHED else None


def _ridge_path(fold: Fold) -> Predictor:
    """One singular value decomposition serves every penalty."""
    centre, mean = fold.x_train.mean(axis=0), fold.y_train.mean()
    left, singular, right = np.linalg.svd(fold.x_train - centre, full_matrices=False)
    rotated, signal = (fold.x_test - centre) @ right.T, singular * ((fold.y_train - mean) @ left)
    return lambda params: mean + rotated @ (signal / (singular**2 + params["alpha"]))


def _kelm_path(fold: Fold) -> Predictor:
    """Distances are found once and kept as a packed triangle, which halves the exponentials.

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

    def predict(params: Params) -> Array:
        gamma = params["gamma"] or 1 / x.shape[1]
        kernel = _gaussian(within, gamma)
        kernel[diagonal] += penalties / params["C"]
        factor, failed = lapack.dpftrf(size, kernel, overwrite_a=True)
        if failed:
            return np.full(len(across), np.nan)
        return _gaussian(across, gamma) @ lapack.dpftrs(size, factor, y)[0][:, 0]

    return predict


def _gaussian(distances: Array, gamma: float) -> Array:
    # exp(−60) is zero for every purpose; smaller values underflow, which processors do slowly.
    exponent = -gamma * distances
    return np.exp(np.maximum(exponent, -60, out=exponent), out=exponent)
