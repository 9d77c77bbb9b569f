"""Mixes and tests as numbers, from which every model takes its inputs."""

import numpy as np
import pandas as pd

from ..arrays import floats, is_filled, texts
from ..cements import cements_of
from ..vocabulary import ADDITIONS, BINDERS, CONDITIONS, MIX_QUANTITIES, ZONES
from .composition import Columns, binder_shares
from .conditions import accelerated, co2_pct, specimen_shapes

#: The additions, in %, that GB 175 counts as cement.
_FILLER_PCT = {"P·O": 12.5, "P·II": 2.5}


def numeric_inputs(rows: pd.DataFrame) -> Columns:
    """Return the quantities of checked rows, and their categories as 0 or 1; NaN where unknown.

    The additions inside a blended cement count as additions, in shares and masses alike. Each
    value comes from its own row alone, so nothing here can leak between folds.
    """
    inputs = {name: floats(rows, name) for name in (*MIX_QUANTITIES, *CONDITIONS)}
    inputs |= _binder(rows, inputs) | _cement(rows)
    inputs |= {"co2_pct": co2_pct(rows), "accelerated": accelerated(rows)}
    shape, zone, material = specimen_shapes(rows), texts(rows, "zone"), texts(rows, "material")
    for name in ("cube", "cylinder"):
        inputs[name] = np.where(is_filled(shape), shape == name, np.nan)
    for name in ZONES:
        inputs[f"zone_{name}"] = np.where(is_filled(zone), zone == name, np.nan)
    for name in ("mortar", "paste"):
        inputs[name] = (material == name).astype(float)
    return inputs


def _binder(rows: pd.DataFrame, batched: Columns) -> Columns:
    """``portland_pct`` takes unknown additions as absent. The ``_sd`` are of `binder_shares`."""
    shares = binder_shares(rows)
    inputs = {name: shares[name].to_numpy() for name in shares}
    inputs["portland_pct"] = inputs["cement_pct"]
    whole = is_filled(batched["cement_pct"])  # once the cement's share is known, so are the others
    for name in BINDERS:
        share, before = inputs[f"{name}_pct"], batched[f"{name}_pct"]
        known = whole | is_filled(before) | ((share > 0) & (name in ADDITIONS))
        moved = np.nan_to_num(((share - before) / 100 * batched["binder_kg_m3"]).round(6))
        inputs[f"{name}_pct"] = np.where(known, share, np.nan)
        inputs[f"{name}_kg_m3"] = batched[f"{name}_kg_m3"] + moved
    return inputs


def _cement(rows: pd.DataFrame) -> Columns:
    codes, cements = cements_of(rows)
    facts = {
        "cement_class_mpa": [c.strength_class for c in cements],
        "cement_rapid": [c.rapid if c.strength_class else None for c in cements],
        "cement_filler_pct": [_FILLER_PCT.get(c.family, 0) if c.family else None for c in cements],
        "chinese_cement": [c.chinese if c.family else None for c in cements],
    }
    return {name: np.array(values, dtype=float)[codes] for name, values in facts.items()}
