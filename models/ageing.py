"""The ageing exponent that a binder's shares suggest. The predictor and the life share this rule.

Each of fib Bulletin 34's three binders gets the bulletin's exponent. For any other binder, the mean
goes in a straight line from Portland's exponent to fly ash's as the fly ash rises to 16.7 % of the
binder, which is 20 % of the cement. Slag moves it towards slag's exponent in the same way, up to
66 %, but only with the weight that the fly ash has left. No other addition changes the mean. A
blended cement counts at the middle of its range, unless it may hold none of the addition, as
``Type IS(<70)`` may.

The standard deviation grows with the distance from the nearest of the three binders. The distance
is counted in steps, and each step adds 0.1 in quadrature, up to 0.15. One step is 10 points of
silica fume, 15 of fly ash or calcined clay, 20 of natural pozzolan, 25 of limestone or 40 of slag.
An unknown cement is one step away. These figures are assumed.

The bulletin's exponents hold for an equivalent w/c of 0.40 to 0.60, or up to 0.62 with fly ash, of
which half counts as cement. In a service life, each 0.1 of w/c above that is one more step.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..kb.arrays import Floats
from ..kb.paths import constants

#: The binders that have a published exponent.
FIB_BINDERS = ("portland", "fly_ash", "slag")
#: Shares of the binder in %, by names such as ``fly_ash_pct``, as `binder_shares` gives them.
Shares = Mapping[str, ArrayLike]


def weights(shares: Shares) -> Floats:
    """Return how much each of `FIB_BINDERS` counts in each mix's exponent: binders × mixes.

    Fly ash comes first and then slag. No other addition takes away what these give.
    """
    binders = constants("fib34")["binders"]
    fly_ash, slag = (
        np.minimum(_share(shares, name) / binders[name]["range"][0], 1) for name in FIB_BINDERS[1:]
    )
    return np.array([(1 - fly_ash) * (1 - slag), fly_ash, (1 - fly_ash) * slag])


def distance(shares: Shares) -> Floats:
    """Return how many steps each mix lies from the nearest of `FIB_BINDERS`; 0 if it is one."""
    fib = constants("fib34")
    distances = []
    for binder in fib["binders"].values():
        squares = 0.0
        for name, step in fib["ageing"]["steps_pct"].items():
            share = _share(shares, name)
            low, high = binder["range"] if name == binder["addition"] else (0, 0)
            squares = squares + ((share - np.clip(share, low, high)) / step) ** 2
        distances.append(np.sqrt(squares))
    return np.min(distances, axis=0)


def widened(sd: ArrayLike, steps: ArrayLike) -> Floats:
    """Return an exponent's sd, so many steps from where it was published."""
    rule = constants("fib34")["ageing"]
    return np.hypot(sd, rule["sd_per_step"] * np.minimum(steps, rule["most_steps"]))


def exponent(shares: Shares) -> tuple[Floats, Floats]:
    """Return the mean and the sd of each mix's exponent, from the bulletin's own values."""
    published = [constants("assumptions")["chloride"][f"ageing_{name}"] for name in FIB_BINDERS]
    moments = np.array([[each[key] for each in published] for key in ("mean", "sd")])
    mean, sd = moments @ weights(shares)
    return mean, widened(sd, distance(shares))


def _share(shares: Shares, name: str) -> Floats:
    return np.nan_to_num(np.asarray(shares[f"{name}_pct"], dtype=float))
