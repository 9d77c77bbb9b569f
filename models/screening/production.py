"""The mixes of a screening that have many results, each beside the project's limit."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ...kb.mix.conditions import plain_values
from ..assessment import Assessment
from ..production import MANY, Production, productions_by_age

if TYPE_CHECKING:
    from ..life import Project

#: The properties that are followed in production, with 1 if a higher value is the worse.
_WORSE = {"dnssm": 1, "strength": -1, "charge_passed": 1, "resistivity": -1}
#: The mean range of two normal values, in standard deviations: d₂ of control charts.
_D2 = 2 / math.sqrt(math.pi)


class Run(NamedTuple):
    """Many results of one property of the mix at `position`. `limit` is NaN if none is set."""

    position: int
    mix: str
    property_name: str
    production: Production
    limit: float

    @property
    def share_beyond(self) -> float:
        """The share of the results that are worse than the limit."""
        beyond = self.production.beyond(self.limit)
        return math.nan if math.isnan(self.limit) else float(beyond.mean())

    def control_chart(self) -> pd.DataFrame:
        """Return each dated result, with the lines of Shewhart's chart for single values.

        The control limits lie three standard deviations from the mean before any drift. That
        deviation comes from the steps between those results, which a slow drift does not widen.
        """
        production, drift = self.production, self.production.drift
        dates, values = production.dates[production.dated], production.values[production.dated]
        steady = dates < drift.since if drift else np.ones(len(dates), dtype=bool)
        centre = values[steady].mean()
        reach = 3 * np.abs(np.diff(values[steady])).mean() / _D2
        columns = {
            "mix": self.mix,
            "property": self.property_name,
            "cast_date": dates,
            "value": values,
            "beyond_limit": production.beyond(self.limit)[production.dated],
            "mean": np.where(steady, centre, drift.after if drift else centre),
            "lower_control_limit": max(centre - reach, 0),
            "upper_control_limit": centre + reach,
            "characteristic": production.characteristic,
            "limit": self.limit,
        }
        return pd.DataFrame(columns)


def runs_of(found: Assessment, project: Project | None) -> list[Run]:
    """Return the runs of `MANY` results or more, in the order of their mixes."""
    runs = [
        Run(mix, found.names[mix], name, production, _limit(name, production, project))
        for name in _WORSE
        for mix, production in _productions(found, name)
        if len(production) >= MANY
    ]
    return sorted(runs, key=lambda run: run.position)


def _productions(found: Assessment, name: str) -> list[tuple[int, Production]]:
    """A charge or a resistivity is followed at every age, and a mix's longest run comes last."""
    if name in ("dnssm", "strength"):
        return list(getattr(found, name).production.items())
    own = found.results[found.results["property"] == name]
    runs = productions_by_age(own[plain_values(own)], len(found), _WORSE[name])
    return sorted(((mix, run) for (mix, _), run in runs.items()), key=lambda own: len(own[1]))


def production_columns(name: str, found: Assessment, runs: list[Run]) -> dict[str, Any]:
    """Return a screening's columns on one property's production, which are blank without it."""
    count, longest = len(found), dict(_productions(found, name))
    numbers, texts = np.full((5, count), np.nan), np.full((2, count), None)
    numbers[0, list(longest)] = [len(own) for own in longest.values()]
    for run in runs:
        if run.property_name == name:
            own = run.production
            numbers[1:, run.position] = own.mean, own.sd, own.characteristic, run.share_beyond
            texts[:, run.position] = "none" if own.dated.any() else None, None
            if own.drift:
                texts[:, run.position] = own.drift.direction, str(own.drift.since)
    columns = {
        "production_results": pd.array(numbers[0], dtype="Int64"),
        "production_mean": numbers[1],
        "production_sd": numbers[2],
        "characteristic": numbers[3],
        "share_over_limit" if _WORSE[name] > 0 else "share_under_limit": numbers[4],
        "drift": texts[0],
        "drift_since": texts[1],
    }
    return {f"{name}_{key}": column for key, column in columns.items()}


def _limit(name: str, production: Production, project: Project | None) -> float:
    if project is None:
        return math.nan
    from ..verdicts.requirements import production_limit  # this loads SciPy

    return production_limit(name, production, project)
