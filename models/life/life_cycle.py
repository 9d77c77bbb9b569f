"""Life-365's life-cycle cost: the first cost, and repairs at today's worth."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...kb.arrays import Floats, Mask
from .project import Project
from .reliability import MixGroup

#: The life's distribution is summed in steps of at most this many years.
_STEP_YEARS = 4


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
        Its bars, inhibitor, thickness, prices and rates. The default prices are in US dollars.

    Notes
    -----
    Repairs start when the steel has depassivated and the propagation time has passed, and recur
    until the study period ends. ``screen`` averages them over the whole distribution of the life in
    chloride. If a measured carbonation is the likelier to reach the steel, it counts instead. The
    average agrees with that of 100,000 sampled lives to 0.5 %. The integration blurs a life by a
    few per cent, so even with no scatter, a repair in the last years of the period counts only in
    part.

    The example is a case that Life-365 saved: a slab of 10,000 m² that costs 386,480 $ to build,
    with repairs from year 99.

    Examples
    --------
    >>> round(10_000 * life_cycle_cost(100, first_repair_years=99))
    2269081
    """
    project = Project.read(project)
    dose = np.nan_to_num(project.value("inhibitor_l_m3"))
    built = first_cost(cost_per_m3, str(project.get("bar")), dose, project)
    return built + repairs_worth(first_repair_years, project)


def first_cost(cost_per_m3: ArrayLike, bar: str, dose_l_m3: ArrayLike, project: Project) -> Floats:
    """Return the cost of building a m² with one kind of bar, and with an inhibitor to pay for."""
    steel_kg_m3 = project.value("steel_pct") / 100 * project.value("density_steel")
    concrete = np.add(cost_per_m3, np.multiply(dose_l_m3, _price("price_inhibitor", project)))
    bars = steel_kg_m3 * _price(f"price_{bar}_bar", project)
    return (concrete + bars) * project.value("thickness_mm") / 1000


def repairs_worth(first_repair_years: ArrayLike, project: Project) -> Floats:
    """Return today's worth of the repairs to a m² that fall before the study period ends."""
    period, interval = project.value("study_years"), project.value("repair_interval_years")
    years = np.add.outer(first_repair_years, np.arange(0, period, interval))
    yearly = (100 + project.value("inflation_pct")) / (100 + project.value("discount_pct"))
    each = _price("price_repair", project) * project.value("repair_area_pct") / 100
    return each * np.where(years >= period, 0, yearly ** np.minimum(years, period)).sum(axis=-1)


def mean_repairs_worth(
    groups: Sequence[MixGroup], mixes: Mask, propagation_years: float, project: Project
) -> Floats:
    """Average `repairs_worth` over the life of each of the `mixes`, under its worst mechanism.

    The steps end where a repair drops out of the study period, so the worth is smooth in each.
    """
    interval = project.value("repair_interval_years")
    last = project.value("study_years") - propagation_years
    ends = np.arange(max(last, 0.01), 0, -interval / np.ceil(interval / _STEP_YEARS))[::-1]
    pf = np.full((len(mixes), len(ends)), np.nan)
    for _, state, rows, coefficients, ln_sd in groups:
        if (kept := mixes[rows]).any():
            curves = state[kept].curves(coefficients[kept], ln_sd[kept], ends)
            pf[rows[kept]] = np.fmax(pf[rows[kept]], curves)
    middles = ends - np.diff(ends, prepend=0) / 2
    return np.diff(pf[mixes], prepend=0) @ repairs_worth(middles + propagation_years, project)


def _price(name: str, project: Project) -> float:
    """Return the project's own price, or else Life-365's at the project's rate of exchange."""
    converted = name not in project.settings and project.get("exchange_rate")
    return project.value(name) * (project.value("exchange_rate") if converted else 1)
