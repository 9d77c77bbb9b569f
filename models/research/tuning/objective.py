"""The cross-validated error of candidate settings, with short cuts for ridge and KELM."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge

Array = NDArray[Any]
Params = Mapping[str, Any]
Predictor = Callable[[Params], Array]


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
    if type(estimator) is Ridge and names == {"alpha"} and _is_plain(settings):
        predictors = [_ridge_path(fold) for fold in folds]

        def losses(candidates: Sequence[Params]) -> list[float]:
            return [
                np.sum((predict(settings | params) - fold.y_test) ** 2)
                for params in candidates
                for predict, fold in zip(predictors, folds, strict=True)
            ]
    else:

        def losses(candidates: Sequence[Params]) -> list[float]:
            models = [clone(estimator).set_params(**params) for params in candidates]
            return Parallel(jobs)(delayed(fold_loss)(m, fold) for m in models for fold in folds)

    return lambda candidates: mean_errors(losses(candidates), folds)


def _is_plain(ridge: Params) -> bool:
    return ridge["fit_intercept"] and not ridge["positive"]


def _ridge_path(fold: Fold) -> Predictor:
    """One singular value decomposition serves every penalty."""
    centre, mean = fold.x_train.mean(axis=0), fold.y_train.mean()
    left, singular, right = np.linalg.svd(fold.x_train - centre, full_matrices=False)
    rotated, signal = (fold.x_test - centre) @ right.T, singular * ((fold.y_train - mean) @ left)
    return lambda params: mean + rotated @ (signal / (singular**2 + params["alpha"]))
