"""Optimisers over the unit cube.

- ``optuna`` is Optuna's tree-structured Parzen estimator.
- ``firefly`` is equation 7 of Li et al. (2024), with a shrinking random step. The best of the old
  and the new points survive.
- ``genetic`` uses tournaments, blend crossover, Gaussian mutation and elitism.
- ``multiverse`` is the multi-verse optimiser of Mirjalili et al. (2016), on ranks.
- ``sparrow`` is the sparrow search of Xue and Shen (2020). Its moves shrink towards the best point,
  because shrinking towards zero would favour one corner of a search range.
- ``random`` is random search, the yardstick for the others.

Each is a generator: it yields a batch of points and is sent their errors. So one loop keeps the
budget for all of them, and a batch can be scored in parallel without changing the result.
"""

import math
from collections.abc import Callable, Generator, Iterator

import numpy as np

from ...kb.arrays import Floats
from ...kb.checks import check_choice
from ...kb.messages import MixlifeError, require_extra

Steps = Generator[Floats, Floats, None]
Rng = np.random.Generator


def _random(start: Floats, rounds: int, rng: Rng) -> Steps:
    yield start
    while True:
        yield rng.random(start.shape)


def _optuna(start: Floats, rounds: int, rng: Rng) -> Steps:
    """Optuna's tree-structured Parzen estimator, one trial at a time after the first batch."""
    require_extra("research", "optuna")
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    axes = {str(i): optuna.distributions.FloatDistribution(0, 1) for i in range(start.shape[1])}
    sampler = optuna.samplers.TPESampler(n_startup_trials=len(start), seed=int(rng.integers(2**31)))
    study = optuna.create_study(sampler=sampler)
    size = len(start)
    while True:
        trials = [study.ask(dict(axes)) for _ in range(size)]
        errors = yield np.array([[trial.params[axis] for axis in axes] for trial in trials])
        for trial, error in zip(trials, errors, strict=True):
            study.tell(trial, float(error))
        size = 1


def _firefly(start: Floats, rounds: int, rng: Rng) -> Steps:
    """Li et al. (2024), equation 7: β₀ = 1, γ = 1 / dimensions, and α falls from 0.5 to 0.02."""
    swarm, errors = start, (yield start)
    for alpha in np.geomspace(0.5, 0.02, rounds):
        moved = swarm.copy()
        for other in np.argsort(-errors, kind="stable"):
            dimmer = errors > errors[other]
            gap = swarm[other] - moved[dimmer]
            moved[dimmer] += np.exp(-np.mean(gap**2, axis=1, keepdims=True)) * gap
        moved = np.clip(moved + alpha * (rng.random(swarm.shape) - 0.5), 0, 1)
        swarm, errors = _fittest(swarm, errors, moved, (yield moved))


def _genetic(start: Floats, rounds: int, rng: Rng) -> Steps:
    """Real-coded: tournaments of two, blend crossover, Gaussian mutation, and elitism."""
    parents, errors = start, (yield start)
    size, dimensions = start.shape
    for spread in np.geomspace(0.25, 0.05, rounds):
        first, second = rng.integers(size, size=(2, 2, size))
        mother, father = parents[np.where(errors[first] < errors[second], first, second)]
        children = mother + rng.uniform(-0.5, 1.5, start.shape) * (father - mother)
        mutates = rng.random(start.shape) < 1 / dimensions
        children = np.clip(children + mutates * rng.normal(0, spread, start.shape), 0, 1)
        parents, errors = _fittest(parents, errors, children, (yield children))


def _multiverse(start: Floats, rounds: int, rng: Rng) -> Steps:
    """Mirjalili et al. (2016), with inflation rates from ranks, which have no unit."""
    universes, errors = start, (yield start)
    size, dimensions = start.shape
    best, least = start[np.argmin(errors)], errors.min()
    inflation = np.linspace(0, 1, size)
    for progress in np.arange(1, rounds + 1) / (rounds + 1):
        ranked = universes[np.argsort(errors, kind="stable")]
        white_holes = rng.choice(size, start.shape, p=(1 - inflation) / (1 - inflation).sum())
        receives = rng.random(start.shape) < inflation[:, None]
        universes = np.where(receives, ranked[white_holes, np.arange(dimensions)], ranked)
        wormholes = rng.random(start.shape) < 0.2 + 0.8 * progress
        travel = (1 - progress ** (1 / 6)) * rng.uniform(-1, 1, start.shape)
        universes = np.clip(np.where(wormholes, best + travel, universes), 0, 1)
        errors = yield universes
        if errors.min() < least:
            best, least = universes[np.argmin(errors)], errors.min()


def _sparrow(start: Floats, rounds: int, rng: Rng) -> Steps:
    """Xue and Shen (2020): 20 % producers, 10 % sentries and a safety threshold of 0.8.

    The published moves shrink towards the origin, which flatters them on test functions whose
    optimum lies there. Here the origin is the best point so far, and each coordinate has its
    own random number.
    """
    flock, errors = start, (yield start)
    size = len(start)
    rank = np.arange(1, size + 1)[:, None]
    for reach in np.geomspace(0.3, 0.03, rounds):
        order = np.argsort(errors, kind="stable")
        flock, errors = flock[order], errors[order]
        offset, noise = flock - flock[0], rng.normal(size=start.shape)
        if rng.random() < 0.8:
            producers = offset * np.exp(-rank / ((1 - rng.random((size, 1))) * rounds))
        else:
            producers = offset + reach * noise
        followers = np.abs(offset) * rng.uniform(-1, 1, start.shape)
        starving = reach * noise * np.exp((offset[-1] - offset) / rank**2)
        scroungers = np.where(rank > size / 2, starving, followers)
        moves = np.where(rank <= max(1, size // 5), producers, scroungers)
        sentries = rng.choice(size, max(1, size // 10), replace=False)
        moves[sentries] = (noise * np.abs(offset))[sentries]
        moves[0] = reach * noise[0] / 3
        moved = np.clip(flock[0] + moves, 0, 1)
        new_errors = yield moved
        flock = np.where((new_errors < errors)[:, None], moved, flock)
        errors = np.minimum(new_errors, errors)


def _fittest(
    old: Floats, old_errors: Floats, new: Floats, new_errors: Floats
) -> tuple[Floats, Floats]:
    errors = np.concatenate([old_errors, new_errors])
    keep = np.argsort(errors, kind="stable")[: len(old)]
    return np.concatenate([old, new])[keep], errors[keep]


_OPTIMISERS = {
    "optuna": _optuna,
    "firefly": _firefly,
    "genetic": _genetic,
    "multiverse": _multiverse,
    "sparrow": _sparrow,
    "random": _random,
}
METHODS = tuple(_OPTIMISERS)


def minimise(
    score: Callable[[Floats], Floats],
    dimensions: int,
    *,
    method: str = "optuna",
    budget: int = 30,
    population: int | None = None,
    seed: int = 0,
) -> Iterator[tuple[Floats, float]]:
    """Search the unit cube for the least error, and yield `budget` points with their errors.

    `score` takes points, one a row, and returns their errors; NaN counts as the worst.
    `population` is the points in a generation, or Optuna's random first trials. Its default is
    the square root of the budget, between 5 and 30.
    """
    check_choice("optimiser", method, METHODS)
    if budget < 1 or (population is not None and population < 2):
        raise MixlifeError("Tuning needs a budget of at least 1 and a population of at least 2.")
    size = population or min(max(math.isqrt(budget), 5), 30)
    rng = np.random.default_rng(seed)
    steps = _OPTIMISERS[method](rng.random((size, dimensions)), math.ceil(budget / size) - 1, rng)
    points = next(steps)
    while True:
        points = points[:budget]
        errors = np.asarray(score(points), dtype=float)
        errors = np.where(np.isnan(errors), np.inf, errors)
        yield from zip(points, errors.tolist(), strict=True)
        budget -= len(points)
        if not budget:
            return
        points = steps.send(errors)
