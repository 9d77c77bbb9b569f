"""Embodied carbon of a mix's materials, cradle to gate."""

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Objects, floats
from ...kb.cements import UNNAMED
from ...kb.mix.composition import binder_shares
from ...kb.vocabulary import BINDERS
from ..life.project import Project
from ..reasons import Reason
from .findings import material_name


def embodied_carbon(mixes: pd.DataFrame, project: Project) -> tuple[Floats, Objects]:
    """Return each mix's CO₂e in kg/m³, and a `Reason` or None for what is missing or unconfirmed.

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
    notes = np.full(len(mixes), None)
    for name in ("superplasticizer", "aggregate"):
        notes[np.isnan(masses[name])] = Reason("carbon_without", material=name)
    recalled = [name for name in BINDERS if not project.confirmed(f"co2_{name}")]
    for mix in np.flatnonzero(np.any([masses[name] > 0 for name in recalled], axis=0)):
        used = " and ".join(material_name(name) for name in recalled if masses[name][mix] > 0)
        note = Reason("carbon_unconfirmed", materials=used)
        notes[mix] = Reason("two_notes", first=note, second=notes[mix]) if notes[mix] else note
    lacking = np.isnan(binder)
    for name in BINDERS:
        if project.get(f"co2_{name}") is None:
            rows = masses[name] > 0
            factor = {"material": material_name(name), "setting": f"co2_{name}"}
            notes[rows] = [Reason("carbon_at_least", least=x, **factor) for x in total[rows]]
            lacking |= rows
    notes[np.isnan(binder)] = Reason("carbon_no_binder")
    return np.where(lacking, np.nan, total), notes
