"""Telling a slip, such as a misplaced decimal point, from a source's ordinary scatter.

Each result is compared with what the model and the source's other results predict for it. If it is
more than 2.4 standard deviations away, it is named as a conflict. It then counts only by the chance
that it is sound, and that doubt widens the ranges. About one result in fifty is assumed to be a
slip, and a slip is seldom smaller than a factor of 3.

- When two results disagree, the model decides between them if it can tell which is the odd one.
  Otherwise the range covers both.
- A lone result cannot be told from a laboratory's own offset. If it is off by a factor of 10, it is
  discounted and widens the ranges. If it is off by a factor of 3, it still moves the other mixes.
- Among five results or fewer, only one is set aside.
- A result with no source is never doubted.
- ``screen`` never sets a result aside to the benefit of its own mix. A mix with a conflict is also
  predicted from its own results alone, and the less favourable answer stands. Its 28-day Dnssm is
  never estimated lower than the later result that the estimate rests on.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...kb.arrays import Floats, Integers, Mask

#: A result this many standard deviations from what all else predicts is named, and may be odd.
CONFLICT = 2.4
#: The odds that a result is odd, and the sd of its error then, on the modelled scale. Assumed.
_ODDS, _ODD_SD = 0.02, 1.5
#: A slip is seldom smaller than this, which is a factor of 3.
_LEAST_SLIP = 1.1
#: The degrees of freedom of a sound result about what is predicted, before any other is seen.
_FREEDOM = 12
#: The prior weight, in results, of the fitted scatter against that seen in a source's results.
_PRIOR_RESULTS = 4
#: Up to so many results, a group is taken to hold one odd result at most.
_FEW = 5
_ROUNDS = 12


@dataclass
class Doubts:
    """What is made of each result."""

    #: The error that it is expected to carry, and the expected square of that error.
    error: Floats
    square: Floats
    #: Whether its being odd would clear the other results of its group.
    rival: Mask
    #: How many standard deviations it lies from what all else would predict.
    z_scores: Floats
    #: The factor on its group's variances, for results that scatter more than is usual.
    widening: Floats


def doubts(
    residuals: Floats,
    solve: Callable[[Floats], Floats],
    precision: Floats,
    group: Integers,
    doubted: Mask,
) -> Doubts:
    """Judge results, of which only the `doubted` can be odd.

    `solve` multiplies by the inverse of their covariance, whose diagonal is `precision`. Among
    few results the chances are exact. Among more, each is judged in turn against the others as
    corrected so far.
    """
    group = np.unique(group, return_inverse=True)[1]

    def total(values: Floats) -> Floats:
        return np.bincount(group, values).astype(float)[group]

    count, variance = total(np.ones(len(group))), 1 / precision
    few, error, chance, square = count <= _FEW, *np.zeros((3, len(group)))
    for turn in range(_ROUNDS + 1):
        weights = solve(residuals - error)
        departure = weights * variance + error
        misfit = total(weights * (residuals - error) + chance)
        others = misfit - weights**2 * variance - chance
        freedom = _FREEDOM + count - 1
        sound = variance * np.maximum((_FREEDOM + others) / freedom, 1)
        z_scores = departure / np.sqrt(sound)
        if turn == (1 if few.all() else _ROUNDS):
            break
        odd = sound + _ODD_SD**2
        log_ratio = (freedom + 1) * np.log1p(z_scores**2 / freedom) - departure**2 / odd
        odds = _ODDS * doubted * np.sqrt(sound / odd) * np.exp(np.minimum(log_ratio / 2, 500))
        odds *= np.minimum(departure**2 / _LEAST_SLIP**2, 1) ** 2
        odds *= np.clip(2 * (np.abs(z_scores) - CONFLICT), 0, 1)
        now = odds / (1 + np.where(few, total(odds), odds))
        size = departure * _ODD_SD**2 / odd
        step = np.where(few, turn == 0, 0.6)
        chance += step * (now - chance)
        error += step * (now * size - error)
        square += step * (now * (size**2 + variance * _ODD_SD**2 / odd) - square)
    widening = np.maximum((_PRIOR_RESULTS + misfit) / (_PRIOR_RESULTS + count), 1)
    return Doubts(error, square, few, z_scores, widening)
