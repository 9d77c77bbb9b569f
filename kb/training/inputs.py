"""The inputs of a trained model: quantities, columns derived from them, and other properties."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import floats
from ..checks import suggestion
from ..messages import MixlifeError
from ..mix.conditions import EXPOSURES, exposed
from ..mix.inputs import numeric_inputs
from ..text import snake_case
from ..vocabulary import ADDITIONS, CONDITIONS, MIX_QUANTITIES, PROPERTIES, ZONES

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
#: Those that are functions of one recorded column: that column, there and back.
TRANSFORMED: dict[str, tuple[str, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "ln_age_days": ("age_days", np.log, np.exp),
    "ln_exposure_days": ("exposure_days", np.log1p, np.expm1),
    "sqrt_exposure_days": ("exposure_days", np.sqrt, np.square),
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
_RECORDED = [*MIX_QUANTITIES, *CONDITIONS]
#: All that can be asked for as an input.
INPUT_NAMES = [*_RECORDED, *DERIVED, *ENCODED, *COMPANIONS]


def numeric_columns(rows: pd.DataFrame, property: str) -> pd.DataFrame:
    """Return every column that could be an input for `property`, as floats with NaN for gaps.

    The additions inside a blended cement are counted as additions, in shares and masses alike.
    """
    inputs = numeric_inputs(rows)
    for name in EXPOSURES if property == "strength" else CYCLES:  # unexposed, unless it says so
        inputs[name] = np.nan_to_num(inputs[name])
    natural = ~(inputs["recycled_aggregate_kg_m3"] > 0) & np.isnan(inputs["recycled_aggregate_pct"])
    aggregate = np.where(inputs["aggregate_kg_m3"] > 0, inputs["aggregate_kg_m3"], np.nan)
    inputs |= {
        "recycled_aggregate_pct": np.where(natural, 0, inputs["recycled_aggregate_pct"]),
        "additions_pct": 100 - inputs["cement_pct"],
        "aggregate_binder_ratio": aggregate / inputs["binder_kg_m3"],
        "sand_pct": 100 * inputs["fine_aggregate_kg_m3"] / aggregate,
        **{name: forward(inputs[column]) for name, (column, forward, _) in TRANSFORMED.items()},
    }
    companions = {name: floats(rows, name) for name in COMPANIONS if name in rows}
    companions.pop(property, None)
    columns = {name: inputs[name] for name in _RECORDED} | companions
    return pd.DataFrame(columns | {name: inputs[name] for name in DERIVED}, index=rows.index)


def expand_inputs(names: Sequence[str], property: str) -> list[str]:
    """Check the names of inputs, and put numeric columns in the place of text ones."""
    columns: list[str] = []
    for given in names:
        name = snake_case(given)
        if COMPANIONS.get(name) == property:
            raise MixlifeError(f"'{given}' is the target, and cannot also be an input.")
        if name not in INPUT_NAMES:
            hint = suggestion(name, INPUT_NAMES) or f" Choose from: {', '.join(INPUT_NAMES)}."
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
    """Add the columns ``<name>`` and ``<name>_age_days`` from `results` of the property `name`.

    The column `on` names the mix in both frames. Of a mix's results, the least exposed count, and
    of these the mean at the age nearest to 28 days.
    """
    if name == "strength":
        results = results[~exposed(results)]
    conditions = results.reindex(columns=["exposure_days", "age_days"]).astype(float)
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
