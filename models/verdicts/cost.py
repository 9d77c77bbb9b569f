"""What each mix costs: a m³ of it, and a m² of the structure over its life."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Mask, Objects, each_distinct, first_of, floats, is_filled, texts
from ...kb.currencies import common_currency, currency_name, may_be
from ...kb.mix.composition import SHARE_TOLERANCE
from ...kb.vocabulary import BINDERS
from ..life.life_cycle import first_cost, mean_repairs_worth
from ..life.project import Project
from ..life.protection import BARS, protection_of
from ..life.reliability import MixGroup
from ..reasons import Reason
from .findings import material_name

_OTHERS = ("aggregate", "recycled_aggregate", "superplasticizer", "water")


@dataclass(frozen=True)
class Costs:
    """The costs of some mixes, all in one currency; NaN where a mix has none.

    Attributes
    ----------
    per_m3 : ndarray
        The mix's own price, or else the sum of its materials' prices.
    built : ndarray
        The first cost of a m², with its bars and its inhibitor.
    bar, unpaid_l_m3 : ndarray
        What `per_m3` leaves out: the kind of bar, and the inhibitor that is not in the price.
    life_cycle : ndarray
        The first cost of a m² and the mean worth of its repairs, by Life-365's method.
    currency : str or None
        A code such as "EUR", or a sign such as "$". None if nothing states it.
    notes : list of tuple of Reason
        Why a cost is missing, or what it leaves out.
    """

    per_m3: Floats
    built: Floats
    bar: Objects
    unpaid_l_m3: Floats
    life_cycle: Floats
    currency: str | None
    notes: list[tuple[Reason, ...]]

    def extras(self, mix: int) -> tuple[int, float]:
        """Order mixes by what `per_m3` leaves out, the plainest bars first."""
        bar = self.bar[mix]
        return BARS.index(bar) if bar in BARS else len(BARS), self.unpaid_l_m3[mix]

    def ratio(self, mix: int, other: int) -> float:
        """Return what one mix costs to build with, over another; NaN if that cannot be told.

        It is 0 if the mix is known to cost less, but not by how much.
        """
        (bar, dose), (other_bar, other_dose) = self.extras(mix), self.extras(other)
        concrete = self.per_m3[mix] / max(self.per_m3[other], 1e-9)
        same_bars = self.bar[mix] == self.bar[other]
        if same_bars and dose == other_dose:
            return float(concrete)
        if is_filled(self.built[[mix, other]]).all():
            return float(self.built[mix] / self.built[other])
        plainer = (same_bars or bar < other_bar < len(BARS)) and dose <= other_dose
        return 0 if plainer and concrete <= 1 else np.nan


def costs_of(mixes: pd.DataFrame, project: Project) -> Costs:
    """Return the first costs of each mix. A price in another currency gives no cost.

    A mix's quoted price is taken to include the inhibitor that the mix itself states.
    """
    quoted, written = floats(mixes, "price_per_m3"), texts(mixes, "currency")
    named = sorted({*written} - {None})
    if own := project.get("currency"):
        currency: str | None = currency_name(str(own))
    else:
        currency = common_currency(named)
    summed, notes = _of_materials(mixes, project)
    priced = is_filled(quoted)
    if priced.any():
        notes[is_filled(summed) & ~is_filled(notes)] = Reason("cost_of_materials")
    notes[priced] = None
    costs = first_of(quoted, summed)
    if named and not currency:
        notes[is_filled(costs)] = Reason("cost_currencies", currencies=" and ".join(named))
        costs[:] = np.nan
    elif currency:
        fits = each_distinct(written, lambda sign: may_be(sign, currency), float)
        foreign = priced & ((fits == 0) if own else (fits != 1))
        notes[foreign] = Reason("cost_other_currency", currency=currency)
        costs[foreign] = np.nan
    protection = protection_of(mixes, project)
    stated = is_filled(floats(mixes, "inhibitor_l_m3")) | is_filled(texts(mixes, "inhibitor"))
    unpaid = np.where(stated & priced, 0, np.nan_to_num(protection.dose_l_m3))
    built, life_cycle = np.full((2, len(mixes)), np.nan)
    for bar in () if _rate_for_dollars(currency, project) else BARS:
        rows = protection.bar == bar
        if not (currency and may_be(currency, "USD")):
            rows &= ~_in_dollars([f"price_{bar}_bar"], unpaid, project)
        built[rows] = first_cost(costs[rows], bar, unpaid[rows], project)
    said: list[tuple[Reason, ...]] = [(note,) if note else () for note in notes]
    return Costs(costs, built, protection.bar, unpaid, life_cycle, currency, said)


def _of_materials(mixes: pd.DataFrame, project: Project) -> tuple[Floats, Objects]:
    """Sum the prices of the materials as they are bought, so a blended cement is one material."""
    notes = np.full(len(mixes), None)
    prices = {name: project.value(f"price_{name}") / 1000 for name in (*_OTHERS[::-1], *BINDERS)}
    if np.isnan([*prices.values()]).all():
        return np.full(len(mixes), np.nan), notes
    binder = floats(mixes, "binder_kg_m3")
    masses = {name: floats(mixes, f"{name}_pct") * binder / 100 for name in BINDERS}
    unknown = ~(np.nansum([*masses.values()], 0) > binder * (1 - SHARE_TOLERANCE / 100))
    masses |= {name: floats(mixes, f"{name}_kg_m3") for name in _OTHERS}
    masses["aggregate"] = masses["aggregate"] - np.nan_to_num(masses["recycled_aggregate"])
    if np.isnan(prices["recycled_aggregate"]):
        prices["recycled_aggregate"] = prices["aggregate"]
    if prices["aggregate"] > 0:
        unknown |= np.isnan(masses["aggregate"])
    total = np.nansum([masses[name] * price for name, price in prices.items()], 0)
    for name in ("superplasticizer", "aggregate"):
        left_out = np.isnan(masses[name] * prices[name]) & (masses[name] != 0)
        notes[left_out] = Reason("cost_without", material=name)
    for name in BINDERS:
        if np.isnan(prices[name]):
            rows, setting = masses[name] > 0, f"price_{name}"
            notes[rows] = Reason("cost_no_price", material=material_name(name), setting=setting)
            total[rows] = np.nan
    notes[unknown] = Reason("cost_no_masses")
    return np.where(unknown, np.nan, total + project.value("price_delivery")), notes


def over_the_life(
    costs: Costs, mixes: pd.DataFrame, groups: Sequence[MixGroup], has_life: Mask, project: Project
) -> Costs:
    """Add the life-cycle cost of the mixes that have both a cost and a life in chloride."""
    protection, notes = protection_of(mixes, project), list(costs.notes)
    wanted, life_cycle = has_life & is_filled(costs.per_m3), np.full(len(mixes), np.nan)
    built, unpaid = costs.built.copy(), costs.unpaid_l_m3

    def note(rows: Mask, reason: Reason) -> None:
        for mix in np.flatnonzero(rows):
            notes[mix] += (reason,)

    if _rate_for_dollars(costs.currency, project):
        note(wanted, Reason("cost_rate_for_dollars"))
        return replace(costs, notes=notes)
    note(wanted & (unpaid > 0), Reason("cost_without_inhibitor"))
    note(wanted & ~np.isin(protection.bar, BARS), Reason("cost_bar_unknown"))
    for bar in BARS:
        rows = wanted & (protection.bar == bar)
        in_dollars = rows & _in_dollars([f"price_{bar}_bar", "price_repair"], unpaid, project)
        if costs.currency is None:
            note(in_dollars, Reason("cost_taken_as_dollars"))
        elif not may_be(costs.currency, "USD"):
            note(in_dollars, Reason("cost_in_dollars", currency=costs.currency))
            rows &= ~in_dollars
        if rows.any():
            years = protection.propagation_years[rows][0]
            built[rows] = first_cost(costs.per_m3[rows], bar, unpaid[rows], project)
            life_cycle[rows] = built[rows] + mean_repairs_worth(groups, rows, years, project)
            if bar != "black" and not project.confirmed(f"propagation_{bar}_years"):
                note(rows, Reason("cost_propagation", years=years))
    return replace(costs, built=built, life_cycle=life_cycle, notes=notes)


def _rate_for_dollars(currency: str | None, project: Project) -> bool:
    return currency == "USD" and project.get("exchange_rate") not in (None, 1)


def _in_dollars(prices: list[str], unpaid_l_m3: Floats, project: Project) -> Mask:
    """Say for which mixes one of Life-365's prices would stand unconverted."""
    defaults = {*prices, "price_inhibitor"} - {*project.settings}
    used = bool(defaults - {"price_inhibitor"}) | (bool(defaults) & (unpaid_l_m3 > 0))
    return used & (project.get("exchange_rate") is None)
