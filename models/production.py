"""The results of a mix that is tested again and again: its characteristic value, and its drift.

Results count together if they have the same method, specimen shape and age, where 26 to 32 days is
one age. Up to six specimens of one day make one result, which is their mean. Without dates, each
row is a result.

**Drift** is looked for in ten or more dated results. For each day, Mann and Whitney's rank test
compares the results before that day with those from then on. The day that separates them best is
reported if only 1 % of steady series would be separated so well on any day. ``pytest
tests/models/test_production.py`` checks that rate by simulation. The day is an estimate, and in a
gradual drift it comes after the true start. The test takes results as independent, so it also
reports a slow wander, such as that of the seasons.

**A suspect result** differs from the median by a factor of over 1.4, and by over six standard
deviations, which are estimated from the median deviation. It still counts, and the verdict names
it. Several such results are taken as scatter if they are more than a tenth of all.

**The control chart** shows each result by its date, with the limit, the characteristic value, and
the mean before and since any drift. Its control limits lie three standard deviations from the first
mean, and that deviation is estimated from the steps between results. ``--figures`` draws up to 40
charts. The HTML report holds four, and takes the mixes that drift first.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..kb.arrays import NO_TEXT, Floats, Mask, Objects, floats, group_numbers, texts
from ..kb.mix import conditions
from ..kb.scales import Z_90

#: From this many results, they are more than the three specimens of one test.
SEVERAL = 4
#: From this many, a mix is judged on its characteristic value and tested for drift.
MANY = 10
#: Up to this many specimens of one day are one result. More are samples of a large pour.
_SPECIMENS_OF_A_TEST = 6
#: A suspect result is this factor from the median, and this many standard deviations.
_SUSPECT_FACTOR, _SUSPECT_SDS = 1.4, 6
#: By number of results, the statistic of `drift_of` that 1 % of steady series exceed. It depends
#: on ranks alone, so these were found by shuffling them. The tests shuffle them again.
# fmt: off
_DRIFT_LIMITS = {
    10: 2.57, 11: 2.66, 12: 2.73, 15: 2.83, 20: 2.97, 30: 3.12, 50: 3.25, 100: 3.41, 300: 3.57,
    1000: 3.69, 10_000: 3.86,
}
# fmt: on

Dates = NDArray[np.datetime64]


class Drift(NamedTuple):
    """A change of level: its first day, and the mean of the results before it and from then on."""

    since: np.datetime64
    before: float
    after: float

    @property
    def direction(self) -> str:
        """Either "rising" or "falling"."""
        return "rising" if self.after > self.before else "falling"


@dataclass(frozen=True)
class Production:
    """`SEVERAL` or more results of one mix, of one method, age and specimen shape.

    Attributes
    ----------
    values, dates : ndarray
        The results and their days of casting, in order of time. Those with no date come last.
    worse : int
        1 if a higher value is the less favourable, or else -1.
    places : ndarray
        The cell of each result; None for a mean of several specimens.
    """

    values: Floats
    dates: Dates
    worse: int
    age_days: float
    method: str | None
    shape: str | None
    places: Objects

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def mean(self) -> float:
        """The mean of the results."""
        return float(self.values.mean())

    @cached_property
    def sd(self) -> float:
        """The standard deviation between the results."""
        return float(self.values.std(ddof=1))

    @cached_property
    def characteristic(self) -> float:
        """The value that 5 % of results are expected to be worse than: EN 1990, Annex D."""
        return self.mean + self.worse * fractile_factor(len(self)) * self.sd

    @cached_property
    def dated(self) -> Mask:
        """Which results have a date. None counts as dated unless `MANY` are, on several days."""
        known = ~np.isnat(self.dates)
        return known & (known.sum() >= MANY and self.dates[0] < self.dates[known][-1])

    @cached_property
    def drift(self) -> Drift | None:
        """The change of level, if the `dated` results show one."""
        dated = self.dated
        return drift_of(self.values[dated], self.dates[dated]) if dated.any() else None

    @cached_property
    def suspect(self) -> Mask:
        """Which results lie so far from the others that they may be mistyped."""
        median = np.median(self.values)
        apart = np.abs(self.values - median)
        far = (self.values > _SUSPECT_FACTOR * median) | (_SUSPECT_FACTOR * self.values < median)
        far &= apart > _SUSPECT_SDS * 1.4826 * np.median(apart)
        return far & (far.sum() <= max(len(self) // 10, 1))

    def without(self, rows: Mask) -> "Production":
        """Return the other results."""
        kept = ~rows
        return replace(
            self, values=self.values[kept], dates=self.dates[kept], places=self.places[kept]
        )

    def beyond(self, limit: float) -> Mask:
        """Say which results are worse than a limit."""
        return self.worse * (self.values - limit) > 1e-9

    def conforms(self, limit: float) -> bool:
        """Whether the characteristic value is within a limit."""
        return self.worse * (self.characteristic - limit) <= 1e-9

    def conforms_but_for_one(self, limit: float) -> bool:
        """Whether it would be within the limit without one of the results that pass.

        A very good result widens the scatter, and so can carry the characteristic value over.
        """
        others, apart = len(self) - 1, self.values[~self.beyond(limit)] - self.mean
        squares = np.maximum(others * self.sd**2 - apart**2 * len(self) / others, 0)
        reach = fractile_factor(others) * np.sqrt(squares / (others - 1))
        return bool((self.worse * (self.mean - apart / others - limit) + reach <= 1e-9).any())


def fractile_factor(count: int) -> float:
    """Return kn of EN 1990 Table D1, for the 5 % fractile of results whose scatter is unknown.

    It is t·√(1 + 1/n). Student's t comes from Abramowitz and Stegun's series 26.7.5, since a
    plain screening does not load SciPy.
    """
    z, freedom = Z_90, count - 1
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return float(sum(x / freedom**power for power, x in enumerate(terms)) * (1 + 1 / count) ** 0.5)


def drift_of(values: Floats, dates: Dates) -> Drift | None:
    """Find a change of level in `MANY` or more results, in order of time.

    Mann and Whitney's test compares the results before each day with those from that day on. The
    day that parts them best is a change if 1 % or fewer of steady, independent series are parted
    so well on any day.
    """
    count = len(values)
    _, level, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - ties / 2)[level] - count / 2
    before = np.arange(1, count)
    sd = np.sqrt(before * (count - before) * (count + 1) / 12)  # equal results only lower it
    statistic = np.where(dates[1:] > dates[:-1], np.abs(ranks.cumsum()[:-1]) / sd, 0)
    limit = np.interp(np.log(count), np.log(list(_DRIFT_LIMITS)), list(_DRIFT_LIMITS.values()))
    if statistic.max() <= limit:
        return None
    first = statistic.argmax() + 1
    return Drift(dates[first], float(values[:first].mean()), float(values[first:].mean()))


def productions(results: pd.DataFrame, age_days: Floats, worse: int) -> dict[int, Production]:
    """Return, by mix, its longest run of like results at its own one of `age_days`.

    `results` are of one property. All ages that count as 28 days are alike.
    """
    numbers, ages = results["number"].to_numpy(), nominal_age(floats(results, "age_days"))
    kept = (ages == nominal_age(age_days)[numbers]) & (np.bincount(numbers)[numbers] >= SEVERAL)
    if not kept.any():
        return {}
    used = ["value", "age_days", "method", "specimen", "cast_date", "test_date", "place"]
    results, numbers, ages = results.loc[kept, used], numbers[kept], ages[kept]
    places = texts(results, "place")
    methods, shapes = texts(results, "method"), conditions.specimen_shapes(results)
    runs, dates = group_numbers(numbers, methods, shapes), cast_dates(results)
    days = group_numbers(runs, dates.astype(np.int64))
    alone = np.isnat(dates) | (np.bincount(days)[days] > _SPECIMENS_OF_A_TEST)
    tests = group_numbers(days, np.where(alone, np.arange(len(days)), -1))
    means = np.bincount(tests, floats(results, "value")) / np.bincount(tests)
    places = np.where(np.bincount(tests)[tests] == 1, places, NO_TEXT)
    firsts = np.unique(tests, return_index=True)[1]
    firsts = firsts[np.lexsort((dates[firsts], runs[firsts]))]

    found = {}
    candidates = np.split(firsts, np.flatnonzero(np.diff(runs[firsts])) + 1)
    # A later run replaces an earlier one: the longest stands, and then the less favourable.
    for rows in sorted(candidates, key=lambda rows: (len(rows), worse * means[tests[rows]].sum())):
        if len(rows) >= SEVERAL:
            about = float(ages[rows[0]]), methods[rows[0]], shapes[rows[0]], places[rows]
            found[int(numbers[rows[0]])] = Production(
                means[tests[rows]], dates[rows], worse, *about
            )
    return dict(sorted(found.items()))


def productions_by_age(
    results: pd.DataFrame, count: int, worse: int
) -> dict[tuple[int, float], Production]:
    """Return the `productions` of `count` mixes at every age, by mix and age."""
    ages = nominal_age(conditions.age_at_test(floats(results, "age_days")))
    return {
        (mix, age): run
        for age in np.unique(ages).tolist()
        for mix, run in productions(results, np.full(count, age), worse).items()
    }


def nominal_age(age_days: Floats) -> Floats:
    """Return the ages, with 28 for each that counts as 28 days."""
    return np.where(conditions.at_28_days(age_days), conditions.USUAL_AGE_DAYS, age_days)


def cast_dates(results: pd.DataFrame) -> Dates:
    """Return the day on which each result's specimen was cast, or NaT."""

    def days(name: str) -> Dates:
        codes, distinct = pd.factorize(texts(results, name))  # a gap is −1
        return np.array([*distinct, "NaT"], dtype="datetime64[D]")[codes]

    cast, tested = days("cast_date"), days("test_date")
    ages = conditions.age_at_test(floats(results, "age_days")).round().astype("timedelta64[D]")
    return np.where(np.isnat(cast), tested - ages, cast)
