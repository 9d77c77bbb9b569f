"""The predictor's inputs: what is taken from a row, and on what scale.

Every property reads w/b, the binder's shares and the age. Some read more:

| Property | Further inputs |
|---|---|
| Dnssm | Cement type |
| Strength | Water, aggregates, superplasticizer, air, cement class and specimen shape |
| | Curing temperature, freeze–thaw cycles, wet–dry cycles and sulfate |
| Carbonation depth | Time of exposure, CO₂, shelter, humidity, temperature, air and aggregates |
| Bulk diffusion | Time of exposure |
| Charge passed | Water, aggregates and superplasticizer |
| Surface chloride | Time of exposure, zone, temperature and the chloride in the water |
| | Binder content and aggregates |

Carbonation depth and surface chloride cannot be predicted without ``exposure_days``. For
carbonation and diffusion, ``age_days`` is the age at which the exposure began.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...kb.arrays import Floats, Mask, Objects, each_distinct, first_of, is_filled, texts
from ...kb.cements import Cement, cements_of
from ...kb.mix.composition import Columns
from ...kb.mix.inputs import numeric_inputs
from ...kb.text import folded
from ...kb.vocabulary import ADDITIONS, AIR_CO2_PCT, METHODS, QUANTITIES
from .. import ageing


@dataclass(frozen=True)
class Input:
    """One input. The model sees it relative to `centre`, as a log ratio if `log`.

    `step` is a change, on that scale, that makes a noticeably different mix or test. `default`
    stands in for a value that is not given; without one the input is averaged over. `columns`
    are the record columns that it comes from.
    """

    label: str
    unit: str
    centre: float
    step: float
    columns: tuple[str, ...]
    log: bool = False
    default: float | None = None

    def scaled(self, values: ArrayLike) -> Floats:
        """Put values in their own unit on the model's scale."""
        numbers = np.asarray(values, dtype=float)
        if self.log:
            return np.log(np.maximum(numbers / self.centre, 1e-6))
        return numbers - self.centre

    def natural(self, scaled: ArrayLike) -> Floats:
        """Undo `scaled`."""
        numbers = np.asarray(scaled, dtype=float)
        if self.log:
            return np.vectorize(lambda x: float(f"{x:.4g}"), "d")(self.centre * np.exp(numbers))
        return self.centre + numbers


def _column(
    name: str, centre: float, step: float, log: bool = False, default: float | None = None
) -> tuple[str, Input]:
    quantity = QUANTITIES[name]
    unit = "%" if quantity.unit.startswith("%") else quantity.unit.replace("0 or 1", "")
    return name, Input(quantity.label, unit, centre, step, (name,), log, default)


_CEMENT = ("cement_type",)
_SHARES = tuple(f"{name}_pct" for name in ADDITIONS)
_COARSE = ("coarse_aggregate_kg_m3", "recycled_aggregate_kg_m3")
#: What a mix is made of. Mixes that agree in all of this, and in their cement, share a recipe.
_RECIPE = dict(
    [
        _column("fly_ash_pct", 0, 12),
        _column("slag_pct", 0, 15),
        _column("silica_fume_pct", 0, 3),
        _column("metakaolin_pct", 0, 4),
        _column("limestone_pct", 0, 8),
        _column("natural_pozzolan_pct", 0, 8),
        ("unnamed_pct", Input("additions of unstated kind", "%", 0, 8, _CEMENT)),
        _column("recycled_aggregate_pct", 0, 30, default=0),
        _column("superplasticizer_pct", 0.8, 0.6),
        _column("fine_aggregate_kg_m3", 780, 80),
        ("coarse", Input("coarse aggregate", "kg/m³", 1000, 80, _COARSE)),
        _column("air_pct", 2, 1.5),
        _column("air_entrained", 0, 0.7),
    ]
)
#: The Chinese designations, each of which may differ from what its type and class suggest.
DESIGNATIONS = {
    f"{family}_{grade}{'R' * rapid}": Cement(family, grade, rapid)
    for family in ("P·I", "P·II", "P·O")
    for grade in (32.5, 42.5, 52.5)
    for rapid in (False, True)
}
INPUTS = (
    dict.fromkeys(DESIGNATIONS, Input("cement type", "", 0, 1, _CEMENT))
    | _RECIPE
    | dict(
        [
            _column("w_b", 0.45, 0.12, log=True),
            _column("water_kg_m3", 180, 0.1, log=True),
            ("binder", Input("binder", "kg/m³", 400, 0.15, ("binder_kg_m3",), log=True)),
            ("dryness", Input("water", "", 0, 0.2, ())),
            ("portland", Input("Portland cement", "% of binder", 100, 15, _SHARES)),
            ("portland_kg", Input("Portland cement", "kg/m³", 300, 60, ("binder_kg_m3",))),
            ("portland_to_water", Input("cement to water", "", 1.7, 0.3, ())),
            ("fly_ash_level", Input("fly ash", "", 0, 1, ())),
            ("slag_level", Input("slag", "", 0, 1, ())),
            ("ageing", Input("additions", "", 0.3, 0.1, ())),
            ("ageing_doubt", Input("additions", "", 0, 0.1, ())),
            ("cement_class", Input("the Portland cement's class", "", 42.5, 8, _CEMENT)),
            ("grade", Input("the cement's class", "", 42.5, 8, _CEMENT, default=42.5)),
            ("early_strength", Input("cement type", "", 0, 1, _CEMENT)),
            ("ungraded", Input("cement type", "", 0, 1, _CEMENT)),
            ("blended_pct", Input("cement type", "%", 0, 15, _CEMENT)),
            ("rapid", Input("cement type", "", 0, 1, _CEMENT)),
            ("type_p_o", Input("cement type", "", 0, 1, _CEMENT)),
            ("type_p_i", Input("cement type", "", 0, 1, _CEMENT)),
            ("other_region", Input("cement type", "", 0, 1, _CEMENT)),
            ("european", Input("cement type", "", 0, 1, _CEMENT)),
            _column("age_days", 28, 0.5, log=True, default=28),
            _column("exposure_days", 365, 0.7, log=True),
            _column("co2_pct", AIR_CO2_PCT, 1, log=True),
            ("accelerated", Input("CO₂", "", 0, 0.5, ("co2_pct",))),
            ("indoors", Input("a climate room", "", 0, 0.5, ("humidity_pct", "sheltered"))),
            ("outdoors", Input("CO₂", "", 0, 0.5, ("co2_pct",))),
            _column("sheltered", 1, 0.7),
            _column("humidity_pct", 65, 10),
            _column("temperature_c", 20, 6),
            ("curing_c", Input("curing temperature", "°C", 20, 6, ("temperature_c",), default=20)),
            ("cold", Input("curing temperature", "°C", 0, 6, ("temperature_c",), default=0)),
            _column("freeze_thaw_cycles", 0, 50, default=0),
            _column("wet_dry_cycles", 0, 30, default=0),
            _column("chloride_mg_l", 19_000, 3000),
            _column("sulfate_mg_l", 0, 10_000, default=0),
            ("attack_days", Input("exposure", "d", 0, 90, ("exposure_days",), default=0)),
            ("cube", Input("cube specimens", "", 0, 1, ("specimen",), default=0)),
            ("splash", Input("zone", "", 0, 0.7, ("zone",))),
            ("submerged", Input("zone", "", 0, 0.7, ("zone",))),
            ("spray", Input("spray zone", "", 0, 0.7, ("zone",), default=0)),
        ]
    )
)
#: The air content, in %, of a mix that is only said to be air-entrained.
_ENTRAINED_AIR = 5.0
_PORTLAND_AGEING_SD = 0.12
#: A cement of which nothing is said, or only its class.
_NO_TYPE = re.compile(r"([3-6]2[.,]5[nrl]?)?")
#: Water in kg/m³: of a usual mix, and below which one may be too dry to compact.
_TYPICAL_WATER, _DRY_WATER = 180.0, 120.0


@dataclass(frozen=True)
class Encoded:
    """Rows as numbers.

    `values` holds the chosen inputs on the model's scale, NaN where unknown, and `spread` the
    standard deviation that a blended cement's range leaves in each. Equal `cement` or `recipe`
    numbers mean the same cement or recipe.
    """

    values: Floats
    spread: Floats
    cement: Floats
    recipe: Floats
    unrecognised: Mask


def material_of(rows: pd.DataFrame) -> Objects:
    """Return each row's material, which is concrete unless stated."""
    return first_of(texts(rows, "material"), np.array("concrete", dtype=object))


def source_of(rows: pd.DataFrame) -> Objects:
    """Return each row's source as `folded`, or None."""
    return each_distinct(texts(rows, "source"), folded)


def encode(rows: pd.DataFrame, names: list[str]) -> Encoded:
    """Take the named inputs from checked rows."""
    codes, cements = cements_of(rows)
    raw = numeric_inputs(rows)
    if "co2_pct" in names:
        unknown_test = each_distinct(texts(rows, "method"), _is_unknown_method, bool)
        raw["accelerated"] = np.where(
            unknown_test & np.isnan(raw["co2_pct"]), 1, raw["accelerated"]
        )
    raw |= _mix_inputs(raw) | _test_inputs(raw)
    for name, facts in _cement_inputs(cements, names).items():
        raw[name] = np.array(facts, dtype=float)[codes]
    raw["blended_pct"] *= raw["portland_pct"]

    values, spread = np.empty((len(names), len(rows))), np.zeros((len(names), len(rows)))
    for j, name in enumerate(names):
        entry, column = INPUTS[name], raw[name]
        if entry.default is not None:
            column = np.where(np.isnan(column), entry.default, column)
        # Rounded, so that a value that was derived twice falls on one side of a tree's split.
        values[j] = entry.scaled(column).round(5)
        spread[j] = raw.get(f"{name.removesuffix('_pct')}_sd", 0)

    written = texts(rows, "cement_type")[np.unique(codes, return_index=True)[1]]
    labels = [
        repr(cement) if cement.family else "".join(str(text or "").casefold().split())
        for text, cement in zip(written, cements, strict=True)
    ]
    unknown = [
        not (cement.family or _NO_TYPE.fullmatch(label))
        for label, cement in zip(labels, cements, strict=True)
    ]
    cement = (pd.util.hash_array(np.array(labels, dtype=object)) / 2.0**64)[codes]
    recipe = _recipe_numbers(cement, values, names)
    return Encoded(values.T, spread.T, cement, recipe, np.array(unknown, dtype=bool)[codes])


def _is_unknown_method(method: str) -> bool:
    """A standard that is not known may be of an accelerated test, so its CO₂ has to be stated."""
    return method not in METHODS and bool(re.search(r"\d{3}", method))


def _recipe_numbers(cement: Floats, values: Floats, names: list[str]) -> Floats:
    """Give equal recipes equal numbers, in this call and in any other.

    Saved models hold these numbers, so they cannot be counted from 0 as groups usually are.
    Each is a sum of the rounded inputs, with weights of which none is a multiple of another.
    """
    numbers = cement.copy()
    for j, name in enumerate(names):
        if name in _RECIPE:
            numbers += np.nan_to_num(values[j], nan=-1e3).round(1) * np.sqrt(j + np.pi)
    return numbers


def _cement_inputs(cements: list[Cement], names: list[str]) -> dict[str, list[float | None]]:
    """The records are of Chinese cements, so most of these are unknown for any other."""
    chinese = [c if c.chinese else None for c in cements]
    graded = [c if c and c.strength_class else None for c in chinese]
    inputs: dict[str, list[float | None]] = {
        # A blend's strength class says little about the Portland cement in it.
        "cement_class": [None if c.additions else c.strength_class for c in cements],
        "grade": [c.strength_class or _usual_class(c) for c in cements],
        "early_strength": [c.rapid for c in cements],
        "ungraded": [not c.strength_class for c in cements],
        "blended_pct": [_added_pct(c) / (100 - _added_pct(c)) for c in cements],
        "rapid": [c.rapid if c else None for c in graded],
        "type_p_o": [c.family == "P·O" if c else None for c in chinese],
        "type_p_i": [c.family == "P·I" if c else None for c in chinese],
        "other_region": [c is None for c in chinese],
        "european": [(c.family or "").startswith("CEM") for c in cements],
    }
    for name in DESIGNATIONS.keys() & names:
        inputs[name] = [c == DESIGNATIONS[name] if c else None for c in graded]
    return inputs


def _added_pct(cement: Cement) -> float:
    return sum(map(sum, cement.additions.values())) / 2


def _usual_class(cement: Cement) -> float:
    """The more additions a cement holds, the more often it is of class 32.5."""
    return 42.5 - _added_pct(cement) / 10


def _mix_inputs(raw: Columns) -> Columns:
    portland, w_b, water = raw["portland_pct"], raw["w_b"], raw["water_kg_m3"]
    binder = first_of(raw["binder_kg_m3"], _TYPICAL_WATER / w_b)
    # These two level off where more of the addition changes little beside silica fume.
    fly_ash_level = np.minimum(np.nan_to_num(raw["fly_ash_pct"]) / 20, 1)
    slag_level = np.minimum(np.nan_to_num(raw["slag_pct"]) / 66, 1) * (1 - fly_ash_level)
    entrained, air = raw["air_entrained"], raw["air_pct"]
    exponent, sd = ageing.exponent(raw)
    return {
        "ageing": exponent,
        "ageing_doubt": np.sqrt(np.maximum(sd**2 - _PORTLAND_AGEING_SD**2, 0)),
        "fly_ash_level": fly_ash_level,
        "slag_level": slag_level,
        "dryness": np.nan_to_num(np.maximum(np.log(_DRY_WATER / water), 0)),
        "binder": binder,
        "portland": portland,
        "portland_kg": binder * portland / 100,
        "portland_to_water": portland / 100 / w_b,
        "air_pct": np.where(np.isnan(air) & (entrained == 1), _ENTRAINED_AIR, air),
        "coarse": raw["coarse_aggregate_kg_m3"] + np.nan_to_num(raw["recycled_aggregate_kg_m3"]),
        "air_entrained": np.where(np.isnan(entrained) & is_filled(air), air >= 4, entrained),
    }


def _test_inputs(raw: Columns) -> Columns:
    """A test that says nothing of its CO₂ is outdoors.

    A natural one that states its CO₂ and humidity, and no shelter, is in a climate room.
    """
    accelerated = raw["accelerated"] == 1
    indoors = (
        (raw["accelerated"] == 0) & is_filled(raw["humidity_pct"]) & np.isnan(raw["sheltered"])
    )
    frost = is_filled(raw["freeze_thaw_cycles"]) & (raw["temperature_c"] < 0)
    curing = np.where(frost, np.nan, raw["temperature_c"])
    return {
        "curing_c": curing,
        "cold": np.maximum(20 - curing, 0),
        "co2_pct": np.where(np.isnan(raw["accelerated"]), AIR_CO2_PCT, raw["co2_pct"]),
        "accelerated": accelerated.astype(float),
        "indoors": indoors.astype(float),
        "outdoors": 1.0 - (accelerated | indoors),
        "sheltered": np.where(accelerated | indoors, 1.0, raw["sheltered"]),
        "attack_days": raw["exposure_days"],
        **{zone: raw[f"zone_{zone}"] for zone in ("splash", "submerged", "spray")},
    }
