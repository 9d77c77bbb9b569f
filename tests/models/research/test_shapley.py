from itertools import permutations

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from mixlife.models.research.shapley import shapley_values


def frame(seed, rows, columns="abcd"):
    values = np.random.default_rng(seed).normal(size=(rows, len(columns)))
    return pd.DataFrame(values, columns=list(columns))


def by_definition(predict, row, background):
    """Shapley's average over every order."""
    shares = pd.Series(0.0, row.index)
    orders = list(permutations(row.index))
    for order in orders:
        values = [predict(background.assign(**row[list(order[:k])])).mean() for k in range(5)]
        shares[list(order)] += np.diff(values) / len(orders)
    return shares


def test_exact_for_interactions_in_pairs():
    def predict(x):
        return 3 * x["a"] + x["a"] * x["b"] + np.sin(x["c"])

    rows, background = frame(0, 1), frame(1, 7)
    found = shapley_values(predict, rows, background).iloc[0]
    np.testing.assert_allclose(found, by_definition(predict, rows.iloc[0], background), atol=1e-12)
    assert found["d"] == 0


def test_converges_for_higher_interactions():
    def predict(x):
        return x.max(axis=1) * x["a"]

    rows, background = frame(2, 1) + 1, frame(3, 2000)
    found = shapley_values(predict, rows, background).iloc[0]
    np.testing.assert_allclose(found, by_definition(predict, rows.iloc[0], background), atol=0.01)


@given(st.integers(0, 1000), st.integers(1, 4), st.integers(1, 5))
def test_shares_sum_to_the_gap(seed, width, count):
    def predict(x):
        return np.exp(x.to_numpy()).prod(axis=1)

    rows, background = frame(seed, count, "abcd"[:width]), frame(seed + 1, 6, "abcd"[:width])
    total = shapley_values(predict, rows, background, seed).sum(axis=1)
    np.testing.assert_allclose(total, predict(rows) - predict(background).mean(), atol=1e-9)


def test_text_and_gaps_are_values_like_any_other():
    def predict(x):
        return 2.0 * (x["cement"] == "CEM I") + x["slag"].isna()

    rows = pd.DataFrame({"cement": ["CEM I"], "slag": [np.nan]})
    background = pd.DataFrame({"cement": ["CEM I", None], "slag": [10.0, 20.0]})
    assert shapley_values(predict, rows, background).iloc[0].tolist() == [1.0, 1.0]
