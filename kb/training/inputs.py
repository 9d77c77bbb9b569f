"""A model's inputs: the vocabulary's quantities, columns derived from them, other properties.

Each value comes from its own row alone, so nothing here can leak between folds.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..cements import binder_shares, cements_of
from ..checks import suggestion
from ..messages import MixlifeError
from ..vocabulary import (
    ADDITIONS,
    AIR_CO2_PCT,
    BINDERS,
    CONDITIONS,
    METHODS,
    MIX_QUANTITIES,
    NATURAL_CO2_PCT,
    PROPERTIES,
    ZONES,
)

#: Columns worked out from a record, with their meanings.
DERIVED = {
    "unnamed_pct": "additions of unstated kind, % of binder",
    "additions_pct": "all additions, % of binder",
    "aggregate_binder_ratio": "aggregate over binder, by mass",
    "sand_pct": "fine aggregate, % of all aggregate",
    "ln_age_days": "ln of the age in days",
    "ln_exposure_days": "ln of 1 + the exposure in days",
    "sqrt_exposure_days": "square root of the exposure in days",
    "cement_class_mpa": "strength class of the cement",
    "cement_rapid": "1 if that class ends in R",
    "cement_filler_pct": "additions that count as cement: 12.5 in P·O, 2.5 in P·II, else 0",
    "chinese_cement": "1 for a cement of GB 175",
    "accelerated": "1 for accelerated carbonation, 0 for natural",
    "mortar": "1 for mortar",
    "paste": "1 for paste",
    "cylinder": "1 for a cylinder, 0 for another stated shape",
    **{f"zone_{zone}": f"1 in the {zone} zone" for zone in ZONES},
}
#: Text columns, and the numeric ones that stand for them.
ENCODED = {
    "cement_type": ("cement_class_mpa", "cement_rapid", "cement_filler_pct"),
    "material": ("mortar", "paste"),
    "specimen": ("cylinder",),
    "zone": tuple(f"zone_{zone}" for zone in ZONES),
}
#: Another property of the same mix, and the age at which it was measured.
COMPANIONS = {column: name for name in PROPERTIES for column in (name, f"{name}_age_days")}
SHARES = tuple(f"{name}_pct" for name in (*ADDITIONS, "unnamed"))
CYCLES = ("freeze_thaw_cycles", "wet_dry_cycles")
#: A strength that states none of these was measured on an unexposed specimen.
EXPOSURES = (*CYCLES, "exposure_days", "chloride_mg_l", "sulfate_mg_l")

# fmt: off
_USUAL = (
    "w_b", "binder_kg_m3", *SHARES, "superplasticizer_kg_m3", "fine_aggregate_kg_m3",
    "coarse_aggregate_kg_m3", "recycled_aggregate_pct", "aggregate_absorption_pct", "air_pct",
    "air_entrained", "aggregate_kg_m3",
    *(column for columns in ENCODED.values() for column in columns), "ln_age_days",
    "ln_exposure_days", "co2_pct", "sheltered", "humidity_pct", "temperature_c", *CYCLES,
    "chloride_mg_l", "sulfate_mg_l",
)
# fmt: on
_LEAST_KNOWN = 0.5
_FILLER_PCT = {"P·O": 12.5, "P·II": 2.5}
_RECORDED = [*MIX_QUANTITIES, *CONDITIONS]


def numeric_columns(rows: pd.DataFrame, property: str) -> pd.DataFrame:
    """Return every column that could be an input for `property`, as floats with NaN for gaps.

    The additions inside a blended cement are counted as additions, in shares and masses alike.
    """
    numbers = rows.reindex(columns=[*_RECORDED, *(c for c in COMPANIONS if c in rows)])
    numbers = numbers.drop(columns=property, errors="ignore").astype(float)
    text = rows.reindex(columns=[*ENCODED, "method"]).astype(object)
    numbers = numbers.fillna(dict.fromkeys(EXPOSURES if property == "strength" else CYCLES, 0))
    natural = numbers["recycled_aggregate_kg_m3"].fillna(0) == 0
    numbers.loc[natural & numbers["recycled_aggregate_pct"].isna(), "recycled_aggregate_pct"] = 0

    columns = {**dict(numbers.items()), **_binder(numbers.assign(cement_type=text["cement_type"]))}
    aggregate = numbers["aggregate_kg_m3"].where(numbers["aggregate_kg_m3"] > 0)
    shape = text["specimen"].fillna("").astype(str).str.lower()
    method = text["method"].where(text["method"].map(METHODS) == "carbonation_depth")
    outdoors = method == "natural carbonation"
    co2 = numbers["co2_pct"].mask(outdoors & numbers["co2_pct"].isna(), AIR_CO2_PCT)
    columns |= {
        "co2_pct": co2,
        "accelerated": (~(co2 <= NATURAL_CO2_PCT)).where(co2.notna() | method.notna()),
        "aggregate_binder_ratio": aggregate / numbers["binder_kg_m3"],
        "sand_pct": 100 * numbers["fine_aggregate_kg_m3"] / aggregate,
        "ln_age_days": np.log(numbers["age_days"]),
        "ln_exposure_days": np.log1p(numbers["exposure_days"]),
        "sqrt_exposure_days": np.sqrt(numbers["exposure_days"]),
        **_cement(text),
        "mortar": text["material"] == "mortar",
        "paste": text["material"] == "paste",
        "cylinder": shape.str.contains("cyl").where(shape != ""),
        **{f"zone_{zone}": (text["zone"] == zone).where(text["zone"].notna()) for zone in ZONES},
    }
    return pd.DataFrame(columns, index=rows.index).astype(float)


def _cement(rows: pd.DataFrame) -> dict[str, NDArray[np.float64]]:
    codes, cements = cements_of(rows)
    facts = {
        "cement_class_mpa": [c.strength_class for c in cements],
        "cement_rapid": [c.strength_class and c.rapid for c in cements],
        "cement_filler_pct": [c.family and _FILLER_PCT.get(c.family, 0) for c in cements],
        "chinese_cement": [c.family and c.chinese for c in cements],
    }
    return {name: np.array(values, dtype=float)[codes] for name, values in facts.items()}


def _binder(rows: pd.DataFrame) -> dict[str, pd.Series]:
    shares = binder_shares(rows)
    whole = rows["cement_pct"].notna()  # once the cement's share is known, so is a missing one
    columns = {"unnamed_pct": shares["unnamed_pct"]}
    for name in BINDERS:
        batched = rows[f"{name}_pct"]
        share = shares[f"{name}_pct"].where(whole | batched.notna())
        moved = ((share - batched) / 100 * rows["binder_kg_m3"]).round(6).fillna(0)
        columns |= {f"{name}_pct": share, f"{name}_kg_m3": rows[f"{name}_kg_m3"] + moved}
    return columns | {"additions_pct": 100 - columns["cement_pct"]}


def expand_inputs(names: Sequence[str], property: str) -> list[str]:
    """Check the names of inputs, and put numeric columns in the place of text ones."""
    known = [*_RECORDED, *DERIVED, *ENCODED, *COMPANIONS]
    columns: list[str] = []
    for given in names:
        name = given.strip().lower().replace("-", "_").replace(" ", "_")
        if COMPANIONS.get(name) == property:
            raise MixlifeError(f"'{given}' is the target, and cannot also be an input.")
        if name not in known:
            hint = suggestion(name, known) or f" Choose from: {', '.join(known)}."
            raise MixlifeError(f"No input is called '{given}'.{hint}")
        columns += ENCODED.get(name, (name,))
    return list(dict.fromkeys(columns))


def choose_inputs(numbers: pd.DataFrame, property: str, names: Sequence[str] = ()) -> list[str]:
    """Return the input columns of `numbers`, which comes from `numeric_columns`.

    Without `names`, these are the usual inputs that vary and that half of the records give.
    """
    if not names:
        usual = numbers[list(_USUAL)]
        chosen = usual.columns[(usual.notna().mean() >= _LEAST_KNOWN) & (usual.max() > usual.min())]
        if "coarse_aggregate_kg_m3" in chosen:  # the total only stands in for its parts
            chosen = chosen.drop("aggregate_kg_m3", errors="ignore")
        if chosen.empty:
            raise MixlifeError("No input varies among these records. Choose more of them.")
        return list(chosen)
    columns = expand_inputs(names, property)
    if empty := [c for c in columns if c not in numbers or numbers[c].isna().all()]:
        raise MixlifeError(
            f"None of the chosen {property} records gives {', '.join(empty)}. "
            "Leave that out of the inputs, or add records that have it."
        )
    return columns


def with_companion(rows: pd.DataFrame, results: pd.DataFrame, name: str, on: str) -> pd.DataFrame:
    """Add the columns ``<name>`` and ``<name>_age_days`` from the results of the same mixes.

    Parameters
    ----------
    rows, results : DataFrame
        Both have the column `on`, which names the mix. `results` holds ``value`` and the test
        conditions of the property `name`. Of a mix's results, the least exposed count, and of
        these the mean at the age nearest to 28 days.
    """
    conditions = results.reindex(columns=[*EXPOSURES, "age_days"]).astype(float)
    if name == "strength":
        results = results[conditions[list(EXPOSURES)].fillna(0).eq(0).all(axis=1)]
    found = results[[on, "value"]].assign(
        age=conditions["age_days"],
        exposure=conditions["exposure_days"].fillna(0),
        distance=np.log(conditions["age_days"] / 28).abs(),
    )
    means = found.groupby([on, "exposure", "distance", "age"], dropna=False)["value"].mean()
    first = means.reset_index().drop_duplicates(on).set_index(on)
    return rows.assign(
        **{name: rows[on].map(first["value"]), f"{name}_age_days": rows[on].map(first["age"])}
    )
