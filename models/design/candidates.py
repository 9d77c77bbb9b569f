"""The mixes that are tried: binders that plants use, each proportioned over a range of w/b."""

import numpy as np
import pandas as pd

from ...kb.arrays import floats
from ...kb.cements import parse_cement
from ...kb.checks import check_choice
from ...kb.messages import MixlifeError
from ...kb.paths import constants
from ...kb.text import snake_case
from ...kb.vocabulary import ADDITIONS, BINDERS
from ..life import Project
from ..verdicts.limits import counted_cement, least_beside_fume
from .plant import Plant

_RATIOS = np.arange(26, 71) / 100
#: kg/m³ over the least water, where the least cement content needs more paste.
_MORE_WATER = 40
_MASSES = (*BINDERS, "water", "superplasticizer", "fine_aggregate", "coarse_aggregate")
_SHARES = [f"{name}_pct" for name in ADDITIONS]


def candidates(
    project: Project, without: tuple[str, ...], plant: Plant | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the recipes, and for each its binder's number, ``family``, and if that is ``usual``.

    The recipes of a family follow each other, each 0.01 wetter than the last.
    """
    binders = _binders(project, _allowed(project, without), plant)
    grid = binders.reset_index(names="family").merge(pd.DataFrame({"w_b": _RATIOS}), how="cross")
    recipes = _proportion(grid, project)
    kept = recipes["binder_kg_m3"] <= project.value("max_binder_kg_m3")
    kept &= recipes["water_kg_m3"] <= project.value("min_water_kg_m3") + _MORE_WATER
    if not kept.any():
        raise MixlifeError("No mix has that much water or cement within the most binder allowed.")
    recipes, grid = (frame[kept].reset_index(drop=True) for frame in (recipes, grid))
    if plant and plant.source:
        recipes.insert(1, "source", plant.source)
    return recipes, grid[["family", "usual"]]


def _allowed(project: Project, without: tuple[str, ...]) -> set[str]:
    refused = [snake_case(name) for name in without]
    for name in refused:
        check_choice("addition", name, ADDITIONS)
    return {n for n in ADDITIONS if n not in refused and project.get(f"co2_{n}") is not None}


def _binders(project: Project, allowed: set[str], plant: Plant | None) -> pd.DataFrame:
    """Return each cement with its shares. A plant's usual binders are those of its materials."""
    listed, named = constants("binders"), str(project.get("cement_type"))
    if parse_cement(named).family is None:
        raise MixlifeError(
            f"Cannot read the cement '{named}'. Write it as CEM I 42.5 N, "
            "CEM II/A-LL 42.5 R, Type I or P·O 42.5."
        )
    own = pd.DataFrame(columns=["cement_type", *_SHARES]) if plant is None else plant.mixes
    stocked = list(own["cement_type"].dropna().unique())
    fixed = "cement_type" in project.settings
    cements = stocked if stocked and not fixed else [named]
    held = {name for name in ADDITIONS if (floats(own, f"{name}_pct") > 0).any()}
    rows = []
    for kind in ("usual", "special"):
        for shares in listed[kind]["additions"]:
            usual = kind == "usual" and (plant is None or set(shares) <= held)
            for cement in cements:  # a blend of much slag or ash takes no more of it
                if not set(shares) & set(parse_cement(cement).additions) - {"limestone"}:
                    rows.append((cement, shares, usual))
        if not fixed and named.startswith("CEM"):
            more = listed["sulfate_resisting"] if project.limit("cements") else []
            blends = [*listed[kind]["cements"], *more]
            rows += [(name, {}, kind == "usual" and not plant) for name in blends]
    for cement, *parts in own[["cement_type", *_SHARES]].fillna(0).itertuples(index=False):
        shares = {name: round(x) for name, x in zip(ADDITIONS, parts, strict=True) if x >= 1}
        rows.append((cement if cement in cements else cements[0], shares, True))
    table = pd.DataFrame(
        {"cement_type": cement, "usual": usual} | {f"{n}_pct": shares.get(n, 0) for n in ADDITIONS}
        for cement, shares, usual in rows
        if set(shares) <= allowed
        and (fixed or set(parse_cement(cement).additions) & set(ADDITIONS) <= allowed)
    )
    if table.empty:
        raise MixlifeError("Every cement of the plant holds an addition that is ruled out.")
    table = table.sort_values("usual", ascending=False, kind="stable")
    return table.drop_duplicates(["cement_type", *_SHARES], ignore_index=True)


def _proportion(grid: pd.DataFrame, project: Project) -> pd.DataFrame:
    """Turn shares into rounded masses, and fill the cubic metre with aggregate.

    A mix has the least water, unless the least cement content needs more paste.
    """
    binder = project.value("min_water_kg_m3") / grid["w_b"]
    share = 100 - grid[_SHARES].sum(axis=1)
    counted = counted_cement(grid.assign(binder_kg_m3=binder, cement_pct=share), project)
    spare = share < 100  # 1 kg, for the rounding of an addition
    short = np.fmax(
        (project.value("min_cement_kg_m3") + spare) / counted.cement_kg_m3,
        (least_beside_fume(project) + spare) / counted.without_fume_kg_m3,
    )
    binder = np.ceil(binder * np.fmax(short, 1) - 1e-6)
    water = np.floor(binder * grid["w_b"] + 1e-6)
    used = [name for name in ADDITIONS if grid[f"{name}_pct"].any()]
    masses = {name: (binder * grid[f"{name}_pct"] / 100).round() for name in used}
    masses["cement"] = binder - sum(masses.values())
    masses["superplasticizer"] = (binder * project.value("superplasticizer_pct") / 100).round(1)
    air = float(np.fmax(project.value("air_pct"), project.value("min_air_pct")))
    paste = water / 1000 + sum(mass / project.value(f"density_{n}") for n, mass in masses.items())
    for cement in grid["cement_type"].unique():  # the additions inside a blend are lighter
        for name, ends in parse_cement(cement).additions.items():
            if name in ADDITIONS:
                bulk = 1 / project.value(f"density_{name}") - 1 / project.value("density_cement")
                paste += (grid["cement_type"] == cement) * masses["cement"] * sum(ends) / 200 * bulk
    room, sand = 1 - air / 100 - paste, project.value("sand_share")
    for name, part in (("fine_aggregate", sand), ("coarse_aggregate", 1 - sand)):
        masses[name] = (room * part * project.value(f"density_{name}")).round()
    masses["water"] = water
    return pd.DataFrame(
        {
            "mix": [f"candidate {number}" for number in range(len(grid))],
            "cement_type": grid["cement_type"],
            "w_b": (water / binder).round(3),
            "binder_kg_m3": binder,
            **{f"{name}_kg_m3": masses[name] for name in _MASSES if name in masses},
            "air_pct": air,
        }
    )
