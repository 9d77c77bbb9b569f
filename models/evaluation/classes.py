"""How well predictions sort records into a property's classes."""

import numpy as np
import pandas as pd

from ...kb.scales import Scale

CLASS_METRICS = ("precision", "recall", "f1", "specificity")


def confusion_matrix(measured: pd.Series, predicted: pd.Series, scale: Scale) -> pd.DataFrame:
    """Count records by their measured class (rows) and their predicted class (columns)."""
    counts = pd.crosstab(measured.to_numpy(), predicted.to_numpy())
    return counts.reindex(index=scale.names, columns=scale.names, fill_value=0).rename_axis(
        index="class", columns=None
    )


def class_scores(confusion: pd.DataFrame) -> pd.DataFrame:
    """Score each class that was measured or predicted against all the others.

    Returns
    -------
    DataFrame
        ``class``, ``n``, ``precision``, ``recall``, ``f1`` and ``specificity``. A class that was
        never predicted has a precision of 0, and one never measured a recall of 0.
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
