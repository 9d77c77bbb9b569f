"""Life-365's life-cycle cost: the first cost, and repairs at today's worth."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...kb.arrays import Floats
from .project import Project
from .reliability import MixGroup

#: The life's distribution is summed in steps of at most this many years.
_STEP_YEARS = 2.5


def life_cycle_cost(
    cost_per_m3: ArrayLike, first_repair_years: ArrayLike, project: Project | None = None
) -> Floats:
    """Return the cost of a m² over the study period by Life-365's method, for a known life.

    Parameters
    ----------
    cost_per_m3 : float or array
        The price of the concrete, in the currency of the project's prices.
    first_repair_years : float or array
        The years to depassivation, plus those of propagation.
    project : Project, optional
        Its bars, thickness, prices and rates. The defaults are Life-365's, in US dollars.
    """
    project = Project.read(project)
    bars = price_of(f"price_{project.get('bar')}_bar", project)
    return first_cost(cost_per_m3, bars, project) + repairs_worth(first_repair_years, project)


def price_of(name: str, project: Project) -> float:
    """Return the project's own price, or else Life-365's at the project's rate of exchange."""
    rate = None if name in project.settings else project.get("exchange_rate")
    return project.value(name) * (project.value("exchange_rate") if rate else 1)


def first_cost(cost_per_m3: ArrayLike, bar_price: ArrayLike, project: Project) -> Floats:
    """Return the cost of building a m², from the prices of a m³ of concrete and a kg of bars."""
    steel_kg_m3 = project.value("steel_pct") / 100 * project.value("density_steel")
    reinforced = np.add(cost_per_m3, np.multiply(bar_price, steel_kg_m3))
    return reinforced * project.value("thickness_mm") / 1000


def repairs_worth(first_repair_years: ArrayLike, project: Project) -> Floats:
    """Return today's worth of the repairs to a m² that fall before the study period ends."""
    period, interval = project.value("study_years"), project.value("repair_interval_years")
    years = np.add.outer(first_repair_years, np.arange(0, period, interval))
    yearly = (100 + project.value("inflation_pct")) / (100 + project.value("discount_pct"))
    each = price_of("price_repair", project) * project.value("repair_area_pct") / 100
    return each * np.where(years >= period, 0, yearly ** np.minimum(years, period)).sum(axis=-1)


def mean_repairs_worth(
    groups: Sequence[MixGroup], count: int, propagation_years: float, project: Project
) -> Floats:
    """Average `repairs_worth` over the life of each of `count` mixes; NaN for one with no group.

    The steps end where a repair drops out of the study period, so the worth is smooth in each.
    """
    interval = project.value("repair_interval_years")
    last = project.value("study_years") - propagation_years
    ends = np.arange(max(last, 0.01), 0, -interval / np.ceil(interval / _STEP_YEARS))[::-1]
    pf = np.full((count, len(ends)), np.nan)
    for _, state, rows, coefficients, ln_sd in groups:
        pf[rows] = np.fmax(pf[rows], state.curves(coefficients, ln_sd, ends))
    middles = ends - np.diff(ends, prepend=0) / 2
    return np.diff(pf, prepend=0) @ repairs_worth(middles + propagation_years, project)
