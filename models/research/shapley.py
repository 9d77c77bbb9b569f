"""SHAP values of any model, in terms of the columns that its user gives it."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_BATCH = 50_000


def shapley_values(
    predict: Callable[[pd.DataFrame], ArrayLike],
    rows: pd.DataFrame,
    background: pd.DataFrame,
    seed: int = 0,
) -> pd.DataFrame:
    """Share out the gap between each row's prediction and the background's mean prediction.

    Each background record is turned into the row one column at a time, in a random order and
    then in its reverse (Štrumbelj and Kononenko 2014, with antithetic orders). The shares always
    sum to the gap. They are exact where columns interact in pairs at most, and otherwise
    converge as the background grows. Unlike the shap package's maskers, this takes text and
    missing values, and compiles nothing.

    Parameters
    ----------
    predict : callable
        Takes a frame of the same columns, and returns one number a row.
    rows, background : DataFrame
        The records to explain, and those to compare them with.
    seed : int
        Fixes the orders.

    Returns
    -------
    DataFrame
        Shaped like `rows`, in the unit of the predictions.
    """
    count, width = background.shape
    forward = np.random.default_rng(seed).random((count, width)).argsort(axis=1)
    turn = np.concatenate([forward, width - 1 - forward])
    walks = len(turn)
    pool = pd.concat([background, rows], ignore_index=True)
    # For each walk and step, whether each column has had its turn. The two ends are shared.
    changed = turn[:, None, :] < np.arange(1, width)[None, :, None]
    origin = np.tile(np.arange(count), 2)
    ends = np.asarray(predict(pool), dtype=float)

    shares = []
    targets = np.arange(count, len(pool))
    for batch in np.array_split(targets, min(len(rows), 1 + len(rows) * walks * width // _BATCH)):
        source = np.where(changed, batch[:, None, None, None], origin[:, None, None])
        path = np.empty((len(batch), walks, width + 1))
        path[..., 0], path[..., -1] = ends[origin], ends[batch, None]
        if width > 1:
            mixed = {name: pool[name].array[source[..., i].ravel()] for i, name in enumerate(pool)}
            path[..., 1:-1] = np.reshape(predict(pd.DataFrame(mixed)), source.shape[:-1])
        shares.append(np.take_along_axis(np.diff(path), turn[None], axis=2).mean(axis=1))
    return pd.DataFrame(np.concatenate(shares), index=rows.index, columns=rows.columns)
