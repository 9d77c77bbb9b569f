"""SHAP values of any model, in terms of the columns that its user gives it.

They are exact for up to six inputs, or for up to nine when only a few mixes are explained. Beyond
that they are sampled, and lie within about 3 % of the exact ones on average (``python -m benchmarks
speed explain``). mixlife computes them itself, because the explainers of the shap package need
numeric inputs and are slower.
"""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

#: Blends of a row with background records. For each: the record, the columns taken from the row,
#: and the weight of its prediction in each column's share.
Design = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]

_BATCH = 50_000


def shapley_values(
    predict: Callable[[pd.DataFrame], ArrayLike],
    rows: pd.DataFrame,
    background: pd.DataFrame,
    effort: int,
    seed: int = 0,
) -> pd.DataFrame:
    """Share out the gap between each row's prediction and the background's mean prediction.

    The shares always sum to the gap. Unlike the shap package's maskers, this takes text and
    missing values, and compiles nothing.

    `effort` is the predictions to spend on each row. If they reach to every subset of the columns,
    the values are exact. Otherwise the columns join in random orders, each also in reverse, which
    is exact for interactions in pairs and converges for higher ones. The result is shaped like
    `rows`, in the unit of the predictions.
    """
    count, width = background.shape
    if count * 2**width <= effort:
        origin, taken, weights = _subsets(count, width)
    else:
        origin, taken, weights = _orders(count, width, effort, seed)
    pool = pd.concat([background, rows], ignore_index=True)
    batches = min(len(rows), math.ceil(len(rows) * len(origin) / _BATCH))
    shares = []
    for batch in np.array_split(np.arange(count, len(pool)), batches):
        source = np.where(taken, batch[:, None, None], origin[:, None]).reshape(-1, width)
        blends = pd.DataFrame({name: pool[name].array[source[:, i]] for i, name in enumerate(pool)})
        shares.append(np.reshape(np.asarray(predict(blends), float), (len(batch), -1)) @ weights)
    return pd.DataFrame(np.concatenate(shares), index=rows.index, columns=rows.columns)


def _subsets(count: int, width: int) -> Design:
    taken = np.array(list(product([False, True], repeat=width)))
    others = taken.sum(axis=1, keepdims=True) - taken
    chance = 1 / np.array([width * math.comb(width - 1, size) for size in range(width)])
    weights = np.where(taken, 1, -1) * chance[others] / count
    origin = np.repeat(np.arange(count), len(taken))
    return origin, np.tile(taken, (count, 1)), np.tile(weights, (count, 1))


def _orders(count: int, width: int, effort: int, seed: int) -> Design:
    pairs = count * max(1, effort // (2 * count * (width + 1)))
    forward = np.random.default_rng(seed).random((pairs, width)).argsort(axis=1)
    turn = np.concatenate([forward, width - 1 - forward])[:, None, :]
    step = np.arange(width + 1)[:, None]
    weights = ((turn == step - 1).astype(float) - (turn == step)) / len(turn)
    origin = np.repeat(np.arange(len(turn)) % count, width + 1)
    return origin, (turn < step).reshape(-1, width), weights.reshape(-1, width)
