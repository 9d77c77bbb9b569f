"""The papers' metrics, with misprints corrected, and the baselines that a model has to beat."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...kb.arrays import Floats, Integers, Mask
from ...kb.scales import Scale
from ..estimators.life365 import life365_covers, life365_diffusion

#: The columns of the scores that a notebook shows.
SHOWN_SCORES = ["model", "split", "n", "rmse", "r2", "coverage", "class_accuracy"]
CLASS_METRICS = ("precision", "recall", "f1", "specificity")
BASELINE, LIFE_365 = "baseline", "life-365"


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
    """Sum each model's ranks over the eight metrics of Xi et al. (2024), after Zorlu et al. (2008).

    `scores` has a row for each model, with the columns that `metrics` gives. Of n models, the best
    on a metric earns n points and the worst 1; equals share the higher.
    """
    errors = scores[["rmse", "mae", "mape", "mbe"]].abs()
    merits = pd.concat([scores[["r2", "vaf", "r", "a10"]], -errors], axis=1)
    return merits.round(12).rank(method="max").fillna(1).sum(axis=1).astype(int)


def confusion_matrix(measured: pd.Series, predicted: pd.Series, scale: Scale) -> pd.DataFrame:
    """Count records by their measured class (rows) and their predicted class (columns)."""
    counts = pd.crosstab(measured.to_numpy(), predicted.to_numpy())
    counts = counts.reindex(index=scale.names, columns=scale.names, fill_value=0)
    return counts.rename_axis(index="class", columns=None)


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


def _mean(values: Floats | Mask) -> float:
    return float(values.mean()) if len(values) else np.nan


def _variance(values: Floats) -> float:
    return float(values.var()) if len(values) and np.ptp(values) else 0.0


def baseline_predictions(
    property: str, numbers: pd.DataFrame, train: Integers, test: Integers
) -> dict[str, Floats]:
    """Predict the test rows of `numeric_columns` by each baseline that applies to any of them."""
    found = {BASELINE: power_law(numbers.iloc[train], property, numbers.iloc[test])}
    if property in ("dnssm", "bulk_diffusion"):
        formula = life365(numbers, property)
        if not np.isnan(formula).all():
            found[LIFE_365] = formula[test]
    return found


def power_law(known: pd.DataFrame, property: str, rows: pd.DataFrame) -> Floats:
    """Fit a product of powers of w/b, age and exposure time, by least squares on logarithms."""
    known = known[known[property] > 0]
    if known.empty:
        return np.zeros(len(rows))
    x, new = (
        frame[["ln_age_days", "ln_exposure_days"]].assign(w_b=np.log(frame["w_b"]))
        for frame in (known, rows)
    )
    y, centre = np.log(known[property]), x.mean().where(x.max() > x.min())
    slopes = np.linalg.lstsq((x - centre).fillna(0), y - y.mean())[0]
    return np.exp(y.mean() + (new - centre).fillna(0).to_numpy() @ slopes)


def life365(numbers: pd.DataFrame, property: str) -> Floats:
    """Return Life-365's coefficient at the test age, or its mean over a bulk diffusion test.

    It is NaN for a mix that the formula does not cover.
    """
    shares = numbers[["fly_ash_pct", "slag_pct", "silica_fume_pct"]]
    mix = numbers[["w_b", *shares]].to_numpy().T
    d28, m = life365_diffusion(*mix)
    start = numbers["age_days"].fillna(28).to_numpy() / 28
    ageing = start**-m
    if property == "bulk_diffusion":
        span = numbers["exposure_days"].where(numbers["exposure_days"] > 0).to_numpy() / 28
        ageing = ((start + span) ** (1 - m) - start ** (1 - m)) / ((1 - m) * span)
    no_others = numbers["additions_pct"] - shares.sum(axis=1) < 0.5
    return np.where(no_others & life365_covers(*mix), d28 * ageing, np.nan)
