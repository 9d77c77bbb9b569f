"""The metrics of papers 1 to 4, with their misprints corrected, and paper 3's rank score."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ...kb.scales import Scale

CLASS_METRICS = ("precision", "recall", "f1", "specificity")


def metrics(
    measured: ArrayLike,
    predicted: ArrayLike,
    low: ArrayLike | None = None,
    high: ArrayLike | None = None,
    *,
    scale: Scale | None = None,
) -> dict[str, float]:
    """Score predictions against measurements.

    Parameters
    ----------
    measured, predicted : array
        A record without a prediction (NaN) is counted in ``unanswered`` and not scored.
    low, high : array, optional
        Bounds of the predicted range.
    scale : Scale, optional
        The property's classes.

    Returns
    -------
    dict
        ``n`` and ``unanswered``; ``rmse``, ``mse``, ``mae`` and ``mbe`` (predicted minus
        measured); ``r`` and ``r2``; ``mape`` and ``vaf`` in %; ``a10``, the share within 10 % of
        the measurement; ``rmse_ln``; and the shares ``coverage`` and ``class_accuracy``. MAPE
        and A10 divide by the measurement, and skip zeros, as does ``rmse_ln``. A score that is
        undefined, such as ``rmse_ln`` after a prediction of zero, is NaN.
    """
    y, p = np.asarray(measured, dtype=float), np.asarray(predicted, dtype=float)
    answered = ~np.isnan(p)
    y, p = y[answered], p[answered]
    error, positive = p - y, y > 0
    relative = np.abs(error[positive]) / y[positive]
    mse = _mean(error**2)
    variance = _variance(y) or np.nan
    covariance = _mean((y - _mean(y)) * (p - _mean(p)))
    ratios = p[positive] / y[positive]
    scores = {
        "n": len(y),
        "unanswered": int((~answered).sum()),
        "rmse": mse**0.5,
        "r2": 1 - mse / variance,
        "r": covariance / (variance * (_variance(p) or np.nan)) ** 0.5,
        "mse": mse,
        "mae": _mean(np.abs(error)),
        "mbe": _mean(error),
        "mape": 100 * _mean(relative),
        "vaf": 100 * (1 - _variance(error) / variance),
        "a10": _mean(relative <= 0.1 + 1e-12),
        "rmse_ln": _mean(np.log(ratios) ** 2) ** 0.5 if (ratios > 0).all() else np.nan,
        "coverage": np.nan,
        "class_accuracy": _mean(scale.band(y) == scale.band(p)) if scale else np.nan,
    }
    if low is not None and high is not None:
        lower, upper = (np.asarray(bound, dtype=float)[answered] for bound in (low, high))
        ranged = ~np.isnan(lower)
        scores["coverage"] = _mean(((lower <= y) & (y <= upper))[ranged])
    return scores


def rank_scores(scores: pd.DataFrame) -> pd.Series:
    """Sum each model's ranks over paper 3's eight metrics (Zorlu et al. 2008).

    Of n models, the best on a metric earns n points and the worst 1; equals share the higher.

    Parameters
    ----------
    scores : DataFrame
        One row for each model, with the columns that `metrics` gives.
    """
    merits = pd.concat(
        [scores[["r2", "vaf", "r", "a10"]], -scores[["rmse", "mae", "mape", "mbe"]].abs()], axis=1
    )
    return merits.round(12).rank(method="max").fillna(1).sum(axis=1).astype(int)


def confusion_matrix(measured: pd.Series, predicted: pd.Series, scale: Scale) -> pd.DataFrame:
    """Count records by their measured class (rows) and their predicted class (columns)."""
    counts = pd.crosstab(measured.to_numpy(), predicted.to_numpy())
    return counts.reindex(index=scale.names, columns=scale.names, fill_value=0).rename_axis(
        index="class", columns=None
    )


def class_scores(confusion: pd.DataFrame) -> pd.DataFrame:
    """Score each class that was measured or predicted against all the others.

    A class that was never predicted has a precision of 0, and one never measured a recall of 0.
    """
    measured, predicted = confusion.sum(axis=1), confusion.sum(axis=0)
    right = pd.Series(np.diag(confusion), index=confusion.index)
    others = measured.sum() - measured
    scores = pd.DataFrame(
        {
            "n": measured,
            "precision": (right / predicted).fillna(0),
            "recall": (right / measured).fillna(0),
            "f1": 2 * right / (measured + predicted),
            "specificity": 1 - (predicted - right) / others,
        }
    )
    return scores[measured + predicted > 0].reset_index(names="class")


def _mean(values: NDArray[np.generic]) -> float:
    return float(values.mean()) if len(values) else np.nan


def _variance(values: NDArray[np.float64]) -> float:
    return float(values.var()) if len(values) and np.ptp(values) else 0.0
