"""Mix arithmetic: masses, shares, w/b and a blended cement's additions.

Every function works row by row, so no mix is changed by the mixes beside it. A constituent has
a mass, ``<name>_kg_m3``, and a share of the binder, ``<name>_pct``. NaN means unknown.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask, first_of, floats, tidy
from ..cements import UNNAMED, cements_of
from ..vocabulary import ADDITIONS, AGGREGATES, MIX_QUANTITIES

#: Part of the binder, but with no column of its own, such as rice husk ash.
OTHER = "other_binder"
ADMIXTURES = ("superplasticizer", "air_entrainer")
BINDER_PARTS = ("cement", *ADDITIONS, OTHER)
CONSTITUENTS = ("binder", *BINDER_PARTS, "water", *ADMIXTURES, *AGGREGATES, "aggregate")
#: Shares may miss 100 % by this much, and w/b its declared value by this much, through rounding.
SHARE_TOLERANCE, W_B_TOLERANCE = 1.5, 0.02

Columns = dict[str, Floats]

_AMOUNTS = [f"{name}_{form}" for name in CONSTITUENTS for form in ("kg_m3", "pct")]
_PER_BINDER = (*BINDER_PARTS, *ADMIXTURES, "fine_aggregate", "coarse_aggregate", "aggregate")


class Fault(NamedTuple):
    """The mixes that cannot exist for one reason. `explain` gives a row's message and its fix."""

    rows: Mask
    explain: Callable[[int], tuple[str, str]]


def w_b_differs(first: Floats | float, second: Floats | float) -> Mask:
    """Say where two figures for a mix's w/b are further apart than rounding explains."""
    return np.abs(np.subtract(first, second)) > W_B_TOLERANCE


def binder_of_parts(mix: Mapping[str, Floats]) -> Floats:
    """Return the binder's mass, kg/m³, where the masses and shares of its parts fix it."""
    masses = np.array([mix[f"{name}_kg_m3"] for name in BINDER_PARTS])
    shares = np.array([mix[f"{name}_pct"] for name in BINDER_PARTS])
    weighed, unweighed_pct = np.nansum(masses, axis=0), np.where(np.isnan(masses), shares, 0).sum(0)
    with np.errstate(all="ignore"):
        from_sum = weighed / (1 - unweighed_pct / 100)
        # A part given both ways fixes the whole, as "cement 280 kg/m³, 70 %" does.
        from_cement = 100 * mix["cement_kg_m3"] / mix["cement_pct"]
    return first_of(
        np.where((weighed > 0) & (unweighed_pct < 100), from_sum, np.nan),
        np.where(mix["cement_pct"] > 0, from_cement, np.nan),
    )


def total_aggregate(mix: Mapping[str, Floats]) -> Floats:
    """Return the aggregate's mass, kg/m³: as stated, else the sum of its three kinds."""
    kinds = np.sum([mix[f"{name}_kg_m3"] for name in AGGREGATES], axis=0)
    return tidy(first_of(mix["aggregate_kg_m3"], kinds))


def complete(given: Mapping[str, Floats]) -> tuple[Columns, list[Fault]]:
    """Work out all that follows from what is known of each mix.

    Parameters
    ----------
    given : mapping
        Arrays of one length, by the names of `MIX_QUANTITIES`, with any constituent's mass or
        share. What is absent is unknown: an addition that a mix lacks must be given as 0.

    Returns
    -------
    mix : dict
        Every quantity. Masses outrank a stated share or ``w_b``, and the cement is what the
        additions leave of the binder.
    faults : list of Fault
        The mixes that cannot exist.
    """
    unknown = np.full(len(next(iter(given.values()))), np.nan)
    mix = {name: given.get(name, unknown) for name in (*MIX_QUANTITIES, *_AMOUNTS)}
    with np.errstate(all="ignore"):
        _complete_water(mix)
        faults = _complete_shares(mix)
        _complete_aggregates(mix)
    mix |= {name: tidy(mix[name]) for name in _AMOUNTS}
    dose = np.fmax(mix["air_entrainer_kg_m3"], mix["air_entrainer_pct"])
    mix["air_entrained"] = first_of(mix["air_entrained"], np.sign(dose))
    return mix, [*faults, *_impossible(mix)]


def _complete_water(mix: Columns) -> None:
    """Any two of binder, water and w/b give the third."""
    binder, water = first_of(mix["binder_kg_m3"], binder_of_parts(mix)), mix["water_kg_m3"]
    stated = mix["w_b"]
    w_b = first_of(water / binder, stated)
    mix["w_b"] = np.where(np.abs(w_b - stated) < 1e-8, stated, tidy(w_b))
    mix["binder_kg_m3"] = first_of(binder, water / w_b)
    mix["water_kg_m3"] = first_of(water, w_b * mix["binder_kg_m3"])


def _complete_shares(mix: Columns) -> list[Fault]:
    """Fill in each constituent's mass and share from the other, and the cement as the rest."""
    binder, faults, shares = mix["binder_kg_m3"], [], {}
    for name in _PER_BINDER:
        mass, stated = mix[f"{name}_kg_m3"], mix[f"{name}_pct"]
        by_mass = np.where(mass == 0, 0, 100 * mass / binder)
        rounded = np.abs(by_mass - stated) > 1e-3
        shares[name] = np.where(rounded, by_mass, first_of(stated, by_mass))
        if name in BINDER_PARTS:
            apart = np.abs(by_mass - stated) > 2 * SHARE_TOLERANCE
            faults.append(Fault(apart, partial(_disagreement, name, stated, by_mass)))

    parts = np.array([shares[name] for name in BINDER_PARTS])
    total = np.nansum(parts, axis=0)
    allowed = np.where(np.isnan(shares["cement"]), 100 + 1e-6, 100 + SHARE_TOLERANCE)
    faults.append(Fault(total > allowed, partial(_overfull, total)))
    empty = (parts == 0).all(axis=0) & np.isnan(binder)
    faults.append(
        Fault(empty, lambda _: ("The mix has no binder.", "Give the cement or an addition."))
    )

    additions = BINDER_PARTS[1:]
    for name in additions:  # in a full binder, nothing is left for an unknown one
        shares[name] = first_of(shares[name], np.where(total >= 100 - 1e-6, 0, np.nan))
    rest = np.maximum(100 - sum(shares[name] for name in additions), 0)
    shares["cement"] = first_of(shares["cement"], rest)
    for name, share in shares.items():
        if name in (*BINDER_PARTS, *ADMIXTURES):
            share = np.where(share <= 100 + SHARE_TOLERANCE, np.minimum(share, 100), share)
        mass = np.where(share == 0, 0, share * binder / 100)
        mix[f"{name}_pct"], mix[f"{name}_kg_m3"] = share, first_of(mix[f"{name}_kg_m3"], mass)
    return faults


def _complete_aggregates(mix: Columns) -> None:
    """The recycled share is of all the coarse aggregate, whose own column is the natural part."""
    natural, share = mix["coarse_aggregate_kg_m3"], mix["recycled_aggregate_pct"]
    by_share = np.where((natural > 0) & (share < 100), natural * share / (100 - share), np.nan)
    recycled = first_of(mix["recycled_aggregate_kg_m3"], np.where(share == 0, 0, by_share))
    by_mass = np.where(recycled == 0, 0, 100 * recycled / (recycled + natural))
    mix["recycled_aggregate_kg_m3"] = recycled
    mix["recycled_aggregate_pct"] = first_of(share, by_mass)
    mix["aggregate_kg_m3"] = total_aggregate(mix)


def _disagreement(name: str, stated: Floats, by_mass: Floats, row: int) -> tuple[str, str]:
    return (
        f"The {name} is given as {stated[row]:.4g} %, but its mass is {by_mass[row]:.4g} % of "
        "the binder.",
        "Correct one of them, or keep only one.",
    )


def _overfull(total: Floats, row: int) -> tuple[str, str]:
    return (
        f"The parts of the binder add up to {total[row]:.4g} %, which is over 100 %.",
        "Check each share, and whether it is in % or kg/m³.",
    )


def _impossible(mix: Columns) -> Iterator[Fault]:
    def explain(name: str, row: int) -> tuple[str, str]:
        message = MIX_QUANTITIES[name].why_impossible(mix[name][row])
        return f"From the amounts given, {message}", "Check the amounts and their units."

    for name, quantity in MIX_QUANTITIES.items():
        yield Fault(quantity.impossible(mix[name]), partial(explain, name))


def binder_shares(mixes: pd.DataFrame) -> pd.DataFrame:
    """Return the shares of the binder, in %, with a blended cement's additions counted in.

    Parameters
    ----------
    mixes : DataFrame
        ``cement_type`` and the ``*_pct`` columns, as batched. An unknown share adds nothing.

    Returns
    -------
    DataFrame
        Aligned with `mixes`, with no missing values. ``cement_pct`` (the Portland part), one
        ``<addition>_pct`` for each addition at the middle of its range, and ``unnamed_pct``
        (additions of unstated kind) sum to 100. Each ``<addition>_sd`` is the standard deviation
        that the designation's range leaves.
    """
    batched = {name: np.nan_to_num(floats(mixes, f"{name}_pct")) for name in ADDITIONS}
    rest = np.maximum(100 - sum(batched.values()), 0)
    unlisted = rest - np.fmin(floats(mixes, "cement_pct"), rest)
    batched[UNNAMED] = np.where(unlisted > SHARE_TOLERANCE, unlisted, 0)
    cement = rest - batched[UNNAMED]

    codes, cements = cements_of(mixes)
    shares, spreads = {}, {}
    for name, share in batched.items():
        ranges = np.array([c.additions.get(name, (0, 0)) for c in cements], float).reshape(-1, 2)
        low, high = ranges[codes].T * cement / 100
        shares[f"{name}_pct"] = share + (low + high) / 2
        spreads[f"{name}_sd"] = (high - low) / np.sqrt(12)
    portland = np.maximum(100 - sum(shares.values()), 0)
    return pd.DataFrame({"cement_pct": portland, **shares, **spreads}, index=mixes.index)
