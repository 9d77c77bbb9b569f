from itertools import permutations

import numpy as np
import pandas as pd
import pytest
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
    found = shapley_values(predict, rows, background, effort=1).iloc[0]
    np.testing.assert_allclose(found, by_definition(predict, rows.iloc[0], background), atol=1e-12)


@pytest.mark.parametrize(("effort", "tolerance"), [(32_000, 1e-12), (1, 0.01)])
def test_higher_interactions_are_exact_or_converge(effort, tolerance):
    def predict(x):
        return x.max(axis=1) * x["a"]

    rows, background = frame(2, 1) + 1, frame(3, 2000)
    found = shapley_values(predict, rows, background, effort).iloc[0]
    expected = by_definition(predict, rows.iloc[0], background)
    np.testing.assert_allclose(found, expected, atol=tolerance)


@given(st.integers(0, 1000), st.integers(1, 4), st.integers(1, 5), st.integers(1, 120))
def test_shares_sum_to_the_gap(seed, width, count, effort):
    def predict(x):
        return np.exp(x.to_numpy()).prod(axis=1)

    rows, background = frame(seed, count, "abcd"[:width]), frame(seed + 1, 6, "abcd"[:width])
    total = shapley_values(predict, rows, background, effort, seed).sum(axis=1)
    np.testing.assert_allclose(total, predict(rows) - predict(background).mean(), atol=1e-9)


def test_text_and_gaps_are_values_like_any_other():
    def predict(x):
        return 2.0 * (x["cement"] == "CEM I") + x["slag"].isna()

    rows = pd.DataFrame({"cement": ["CEM I"], "slag": [np.nan]})
    background = pd.DataFrame({"cement": ["CEM I", None], "slag": [10.0, 20.0]})
    np.testing.assert_allclose(shapley_values(predict, rows, background, 100), [[1, 1]])
