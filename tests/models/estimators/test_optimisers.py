import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import rosen

from mixlife.kb import MixlifeError
from mixlife.models.estimators.optimisers import METHODS, minimise

SWARMS = [method for method in METHODS if method not in ("optuna", "random")]


def sphere(z):
    return np.sum(z**2, axis=1)


def rosenbrock(z):
    return rosen((4 * z + 1).T)


def rastrigin(z):
    return np.sum(10 + (10 * z) ** 2 - 10 * np.cos(20 * np.pi * z), axis=1)


def least(function, method, seed, dimensions, budget):
    optimum = np.random.default_rng(500 + seed).uniform(0.15, 0.85, dimensions)
    steps = minimise(
        lambda x: function(x - optimum), dimensions, method=method, budget=budget, seed=seed
    )
    return min(error for _, error in steps)


def wins(function, method, dimensions, budget):
    return sum(
        least(function, method, seed, dimensions, budget)
        < least(function, "random", seed, dimensions, budget)
        for seed in range(20)
    )


@pytest.mark.parametrize("function", [sphere, rosenbrock, rastrigin])
@pytest.mark.parametrize("method", SWARMS)
def test_beats_random_search_on_a_shifted_optimum(method, function):
    # 15 of 20 is p = 0.02 by the sign test.
    assert wins(function, method, dimensions=5, budget=200) >= 15


def test_optuna_beats_random_search():
    pytest.importorskip("optuna")
    assert wins(sphere, "optuna", dimensions=2, budget=30) >= 15


@given(
    st.sampled_from([*SWARMS, "random"]),
    st.integers(1, 4),
    st.integers(1, 40),
    st.none() | st.integers(2, 12),
    st.integers(0, 2**31),
)
def test_spends_the_budget_exactly_inside_the_cube_and_repeats(method, width, budget, size, seed):
    scored = []

    def score(points):
        scored.extend(points)
        return np.where(points[:, 0] > 0.7, np.nan, sphere(points))

    options = {"method": method, "budget": budget, "population": size, "seed": seed}
    points, errors = zip(*minimise(score, width, **options), strict=True)
    assert len(scored) == len(points) == budget
    assert np.all((np.array(points) >= 0) & (np.array(points) <= 1))
    assert not np.isnan(errors).any()
    assert [error for _, error in minimise(score, width, **options)] == list(errors)


def test_mistakes_are_named():
    with pytest.raises(MixlifeError, match="optuna, firefly, genetic, multiverse, sparrow"):
        next(minimise(sphere, 2, method="bees"))
    with pytest.raises(MixlifeError, match="budget"):
        next(minimise(sphere, 2, method="genetic", budget=0))
