"""The mixes of a screening that have many results, each beside the project's limit."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ..assessment import Assessment, Estimate
from ..production import Production

if TYPE_CHECKING:
    from ..life import Project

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
    """Return the runs of Dnssm and of strength, in the order of their mixes."""
    runs = [
        Run(mix, found.names[mix], name, production, _limit(name, production, project))
        for name, estimate in (("dnssm", found.dnssm), ("strength", found.strength))
        for mix, production in estimate.many.items()
    ]
    return sorted(runs, key=lambda run: run.position)


def production_columns(name: str, estimate: Estimate, runs: list[Run]) -> dict[str, Any]:
    """Return a screening's columns on one property's production, which are blank without it."""
    count = len(estimate.value)
    numbers, texts = np.full((5, count), np.nan), np.full((2, count), None)
    numbers[0, list(estimate.production)] = [len(own) for own in estimate.production.values()]
    for run in runs:
        if run.property_name == name:
            own = run.production
            numbers[1:, run.position] = own.mean, own.sd, own.characteristic, run.share_beyond
            if own.drift:
                texts[:, run.position] = own.drift.direction, str(own.drift.since)
            elif own.dated.any():
                texts[0, run.position] = "none"
    columns = {
        "production_results": pd.array(numbers[0], dtype="Int64"),
        "production_mean": numbers[1],
        "production_sd": numbers[2],
        "characteristic": numbers[3],
        "share_over_limit" if name == "dnssm" else "share_under_limit": numbers[4],
        "drift": texts[0],
        "drift_since": texts[1],
    }
    return {f"{name}_{key}": column for key, column in columns.items()}


def _limit(name: str, production: Production, project: Project | None) -> float:
    if project is None:
        return math.nan
    from ..verdicts.requirements import production_limit  # this loads SciPy

    return production_limit(name, production, project)
