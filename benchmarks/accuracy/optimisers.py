"""Each optimiser against random search at an equal budget, on standard test functions.

Each search has 150 candidates in five dimensions. Each seed moves the optimum to another place, so
that no optimiser gains from a pull to the centre. The table gives the median least value over 20
seeds and, in brackets, the number of seeds won against random search.

| Optimiser | Sphere | Rosenbrock | Rastrigin | Ackley |
|---|--:|--:|--:|--:|
| `optuna` | 0.104 (20) | 4.47 (20) | 17.4 (19) | 4.82 (20) |
| `firefly` | 0.0201 (20) | 3.28 (19) | 15.1 (18) | 3.76 (17) |
| `genetic` | 0.506 (20) | 12.2 (19) | 15 (20) | 8.45 (20) |
| `multiverse` | 0.0567 (20) | 4.28 (19) | 16.6 (20) | 4.25 (20) |
| `sparrow` | 0.119 (20) | 4.3 (18) | 18.1 (17) | 5.27 (19) |
| `random` | 5.87 | 115 | 40.2 | 16.8 |
"""

import numpy as np
from scipy.stats import wilcoxon

from mixlife.models.estimators.optimisers import METHODS, minimise

from ..common import print_markdown

DIMENSIONS, BUDGET, SEEDS = 5, 150, 20


def sphere(z):
    return np.sum((10.24 * z) ** 2, axis=1)


def rosenbrock(z):
    x = 4.096 * z + 1
    return np.sum(100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2, axis=1)


def rastrigin(z):
    x = 10.24 * z
    return np.sum(10 + x**2 - 10 * np.cos(2 * np.pi * x), axis=1)


def ackley(z):
    x = 65.536 * z
    bowl = 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2, axis=1)))
    return 20 + np.e - bowl - np.exp(np.mean(np.cos(2 * np.pi * x), axis=1))


def least(function, method, seed):
    optimum = np.random.default_rng(1000 + seed).uniform(0.15, 0.85, DIMENSIONS)
    steps = minimise(
        lambda points: function(points - optimum),
        DIMENSIONS,
        method=method,
        budget=BUDGET,
        seed=seed,
    )
    return min(error for _, error in steps)


if __name__ == "__main__":
    rows = {method: {"Optimiser": method} for method in METHODS}
    worst_p = 0
    for function in (sphere, rosenbrock, rastrigin, ackley):
        found = {m: np.array([least(function, m, seed) for seed in range(SEEDS)]) for m in METHODS}
        for method, values in found.items():
            text = f"{np.median(values):.3g}"
            if method != "random":
                text += f" ({np.sum(values < found['random'])})"
                worst_p = max(worst_p, wilcoxon(values, found["random"], alternative="less").pvalue)
            rows[method][function.__name__.title()] = text
    print(f"Median least value (seeds won of {SEEDS}), {DIMENSIONS} dimensions, {BUDGET} points\n")
    print_markdown(list(rows.values()))
    print(f"Largest p of the one-sided Wilcoxon tests against random search: {worst_p:.2g}")
