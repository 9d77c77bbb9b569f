"""Embodied carbon of a mix's materials, cradle to gate."""

import numpy as np
import pandas as pd

from ...kb.cements import UNNAMED, binder_shares
from ...kb.vocabulary import BINDERS
from ..life.project import Project
from .findings import floats, material_name


def embodied_carbon(mixes: pd.DataFrame, project: Project) -> pd.DataFrame:
    """Return ``co2_kg_m3`` for each mix, and a ``co2_note`` on what is missing from it.

    A blended cement is split at the middle of its range, and an addition of unstated kind counts
    as Portland cement. A binder without a factor gives no total; other materials whose amount is
    not stated are left out.
    """
    shares, binder = binder_shares(mixes), floats(mixes, "binder_kg_m3")
    shares["cement_pct"] += shares[f"{UNNAMED}_pct"]
    masses = {name: floats(shares, f"{name}_pct") * binder / 100 for name in BINDERS}
    recycled = np.nan_to_num(floats(mixes, "recycled_aggregate_kg_m3"))
    masses |= {
        "aggregate": floats(mixes, "aggregate_kg_m3") - recycled,
        "recycled_aggregate": recycled,
        "superplasticizer": floats(mixes, "superplasticizer_kg_m3"),
        "water": floats(mixes, "water_kg_m3"),
    }
    total = np.nansum([mass * project.value(f"co2_{name}") for name, mass in masses.items()], 0)
    notes = np.full(len(mixes), "", dtype=object)
    for name in ("superplasticizer", "aggregate"):
        notes[np.isnan(masses[name])] = f"Without {name}, which is not stated"
    lacking = np.isnan(binder)
    for name in BINDERS:
        if project.get(f"co2_{name}") is None:
            rows = masses[name] > 0
            words = f"{material_name(name)} has no factor (set co2_{name})"
            notes[rows] = [f"At least {least:.0f} kg/m³: {words}" for least in total[rows]]
            lacking |= rows
    notes[np.isnan(binder)] = "The binder content is not stated"
    return pd.DataFrame({"co2_kg_m3": np.where(lacking, np.nan, total), "co2_note": notes})
