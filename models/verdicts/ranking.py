"""The order of the mixes, and which neighbours in it cannot be told apart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...kb.scales import Floats

#: Two ranges of ± this many standard deviations overlap unless they differ at the 90 % level.
OVERLAP = 1.645 / 2**0.5
#: A mix's ties are looked for, and named, this far to either side in the order.
_NEIGHBOURS = 3


def ranking(
    names: Sequence[str], verdicts: Floats, score: Floats, low: Floats, high: Floats
) -> pd.DataFrame:
    """Rank by verdict, then by falling score. Returns ``rank`` and ``tied_with``.

    Mixes of one verdict are tied where the ranges of their scores, `low` to `high`, overlap.
    Equal mixes share a rank, and those with no score come last within their verdict.
    """
    key = np.nan_to_num(-score.round(9), nan=1e9)
    order = np.lexsort((key, verdicts))
    count = len(order)
    verdicts, key, low, high = (values[order] for values in (verdicts, key, low, high))
    new = np.append(True, (np.diff(verdicts) != 0) | (np.diff(key) != 0))[:count]
    ranks = np.maximum.accumulate(np.where(new, np.arange(1, count + 1), 0))
    ordered = [str(names[position]) for position in order.tolist()]
    ties: list[list[str]] = [[] for _ in range(count)]
    for step in range(1, _NEIGHBOURS + 1):
        overlap = (low[:-step] <= high[step:]) & (low[step:] <= high[:-step])
        for first in np.flatnonzero(overlap & (verdicts[:-step] == verdicts[step:])).tolist():
            ties[first].append(ordered[first + step])
            ties[first + step].insert(0, ordered[first])
    frame = pd.DataFrame({"rank": ranks, "tied_with": list(map(", ".join, ties))}, index=order)
    return frame.sort_index()
