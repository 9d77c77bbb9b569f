"""What each mix costs: a m³ of it, and a m² of the structure over its life."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Mask, Objects, each_distinct, first_of, floats, is_filled, texts
from ...kb.currencies import currency_name, may_be
from ...kb.mix.composition import SHARE_TOLERANCE
from ...kb.vocabulary import BINDERS
from ..life.life_cycle import first_cost, mean_repairs_worth, price_of
from ..life.project import Project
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
    life_cycle : ndarray
        The first cost of a m² and the mean worth of its repairs, by Life-365's method.
    currency : str or None
        A code such as "EUR", or a sign such as "$". None if nothing states it.
    notes : list of tuple of Reason
        Why a cost is missing, or what it leaves out.
    """

    per_m3: Floats
    life_cycle: Floats
    currency: str | None
    notes: list[tuple[Reason, ...]]


def costs_of(mixes: pd.DataFrame, project: Project) -> Costs:
    """Return the cost of a m³ of each mix. A price in another currency gives no cost."""
    quoted, written = floats(mixes, "price_per_m3"), texts(mixes, "currency")
    named = sorted({*written} - {None})
    if own := project.get("currency"):
        currency: str | None = currency_name(str(own))
    else:
        currency = next((c for c in named if all(may_be(other, c) for other in named)), None)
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
    return Costs(costs, np.full(len(mixes), np.nan), currency, [(n,) if n else () for n in notes])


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
    costs: Costs, groups: Sequence[MixGroup], has_life: Mask, project: Project
) -> Costs:
    """Add the life-cycle cost of the mixes that have both a cost and a life in chloride."""
    wanted = has_life & is_filled(costs.per_m3)
    if not wanted.any():
        return costs
    life_cycle, note = costs.life_cycle, None
    in_dollars = {"price_black_bar", "price_repair"} - {*project.settings}
    in_dollars = set() if project.get("exchange_rate") else in_dollars
    if in_dollars and not may_be(costs.currency or "USD", "USD"):
        note = Reason("cost_in_dollars", currency=costs.currency)
    else:
        note = Reason("cost_taken_as_dollars") if in_dollars and not costs.currency else None
        propagation = project.value("life365_propagation_years")
        repairs = mean_repairs_worth(groups, len(wanted), propagation, project)
        built = first_cost(costs.per_m3, price_of("price_black_bar", project), project)
        life_cycle = np.where(wanted, built + repairs, np.nan)
    notes = [
        (*old, note) if note and w else old for old, w in zip(costs.notes, wanted, strict=True)
    ]
    return replace(costs, life_cycle=life_cycle, notes=notes)
