"""The predictor's inputs: what is taken from a row, and on what scale."""

import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ...kb.cements import UNNAMED, Cement, binder_shares, cements_of
from ...kb.vocabulary import ADDITIONS, AIR_CO2_PCT, NATURAL_CO2_PCT, QUANTITIES

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]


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

    def text(self, scaled: float) -> str:
        """Write a value of the model's scale in its own unit."""
        value = float(self.natural(scaled))
        return f"{value:,.0f}" if abs(value) >= 10 else f"{round(value, 2) + 0.0:g}"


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
            ("cement_class", Input("the Portland cement's class", "", 42.5, 8, _CEMENT)),
            ("rapid", Input("cement type", "", 0, 1, _CEMENT)),
            ("type_p_o", Input("cement type", "", 0, 1, _CEMENT)),
            ("type_p_i", Input("cement type", "", 0, 1, _CEMENT)),
            ("other_region", Input("cement type", "", 0, 1, _CEMENT)),
            _column("age_days", 28, 0.5, log=True, default=28),
            _column("exposure_days", 365, 0.7, log=True),
            _column("co2_pct", AIR_CO2_PCT, 1, log=True, default=AIR_CO2_PCT),
            ("accelerated", Input("CO₂", "", 0, 0.5, ("co2_pct",))),
            _column("sheltered", 1, 0.7),
            _column("humidity_pct", 65, 10),
            _column("temperature_c", 20, 6),
            ("curing_c", Input("curing temperature", "°C", 20, 6, ("temperature_c",), default=20)),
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
#: The CO₂ concentration, in %, that a test method prescribes.
_METHOD_CO2 = {"EN 12390-12": 3.0, "EN 13295": 1.0, "GB/T 50082 carbonation": 20.0}
#: The air content, in %, of a mix that is only said to be air-entrained.
_ENTRAINED_AIR = 5.0
#: Water in kg/m³: of a usual mix, and below which one may be too dry to compact.
_TYPICAL_WATER, _DRY_WATER = 180.0, 120.0
_TEXT = ("mix", "source", "material", "cement_type", "method", "specimen", "zone", "treatment")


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
    unrecognised: Flags


def complete(rows: pd.DataFrame, *more: str) -> pd.DataFrame:
    """Return the rows, numbered from 0, with every column that the predictor reads, and `more`."""
    wanted = [*_TEXT, *QUANTITIES, *more]
    absent = [name for name in wanted if name not in rows]
    return rows.reindex(columns=[*rows.columns, *absent]).reset_index(drop=True)


def material_of(rows: pd.DataFrame) -> NDArray[np.object_]:
    """Return each row's material, which is concrete unless stated."""
    return rows["material"].to_numpy(dtype=object, na_value="concrete")


def source_of(rows: pd.DataFrame) -> NDArray[np.object_]:
    """Return each row's source as `folded`, or None."""
    codes, names = pd.factorize(rows["source"])
    return np.array([*(folded(name) or None for name in names), None], dtype=object)[codes]


def folded(name: object) -> str:
    """Return a source's name without what typing varies: case, width, spaces and a full stop."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().rstrip(". ").split())


def encode(rows: pd.DataFrame, names: list[str]) -> Encoded:
    """Take the named inputs from complete rows."""
    shares = binder_shares(rows)
    raw = _mix_inputs(rows, shares) | _test_inputs(rows)
    codes, cements = cements_of(rows)
    # A blend's strength class says little about the Portland cement in it.
    graded = [None if c.additions else c.strength_class for c in cements]
    facts = {
        "cement_class": graded,
        "rapid": [c.rapid if c.chinese and c.strength_class else None for c in cements],
        "type_p_o": [c.family == "P·O" if c.chinese else None for c in cements],
        "type_p_i": [c.family == "P·I" if c.chinese else None for c in cements],
        "other_region": [not c.chinese for c in cements],
    }
    for name in DESIGNATIONS.keys() & names:
        facts[name] = [c == DESIGNATIONS[name] if c.chinese and c.strength_class else None
                       for c in cements]  # fmt: skip
    raw |= {name: np.array(values, dtype=float)[codes] for name, values in facts.items()}

    values, spread = np.empty((len(names), len(rows))), np.zeros((len(names), len(rows)))
    for j, name in enumerate(names):
        entry, column = INPUTS[name], raw[name] if name in raw else _numbers(rows, name)
        if entry.default is not None and name != "co2_pct":
            column = np.where(np.isnan(column), entry.default, column)
        # Rounded, so that a value that was derived twice falls on one side of a tree's split.
        values[j] = entry.scaled(column).round(5)
        if name.replace("_pct", "_sd") in shares:
            spread[j] = shares[name.replace("_pct", "_sd")]

    written = rows["cement_type"].iloc[np.unique(codes, return_index=True)[1]]
    labels = [
        repr(cement) if cement.family else "".join(str(text).casefold().split())
        for text, cement in zip(written.to_numpy(object, na_value=""), cements, strict=True)
    ]
    cement = (pd.util.hash_array(np.array(labels, dtype=object)) / 2.0**64)[codes]
    recipe = cement.copy()
    for j, name in enumerate(names):
        if name in _RECIPE:
            recipe += np.nan_to_num(values[j], nan=-1e3).round(1) * np.sqrt(j + np.pi)
    unknown = [bool(label) and not c.family for label, c in zip(labels, cements, strict=True)]
    return Encoded(values.T, spread.T, cement, recipe, np.array(unknown, dtype=bool)[codes])


def _numbers(rows: pd.DataFrame, name: str) -> Floats:
    return rows[name].to_numpy(float, na_value=np.nan)


def _coded(column: pd.Series, meaning: dict[str, float], other: float = np.nan) -> Floats:
    """Give each text the number of the first key that it contains."""
    codes, texts = pd.factorize(column)
    found = [
        next((x for key, x in meaning.items() if key.casefold() in str(text).casefold()), other)
        for text in texts
    ]
    return np.array([*found, np.nan])[codes]


def _mix_inputs(rows: pd.DataFrame, shares: pd.DataFrame) -> dict[str, Floats]:
    raw = {name: shares[name].to_numpy() for name in (*_SHARES, f"{UNNAMED}_pct")}
    portland, w_b = shares["cement_pct"].to_numpy(), _numbers(rows, "w_b")
    raw["fly_ash_level"] = np.minimum(raw["fly_ash_pct"] / 20, 1)
    raw["slag_level"] = np.minimum(raw["slag_pct"] / 66, 1) * (1 - raw["fly_ash_level"])
    # A gap among stated shares is unknown, unless the cement's own share closes the sum.
    gaps = np.isnan([_numbers(rows, name) for name in _SHARES])
    unsettled = np.isnan(_numbers(rows, "cement_pct")) & (gaps.sum(axis=0) <= 2)
    for name, gap in zip(_SHARES, gaps, strict=True):
        raw[name] = np.where(gap & unsettled & (raw[name] == 0), np.nan, raw[name])

    water, binder = _numbers(rows, "water_kg_m3"), _numbers(rows, "binder_kg_m3")
    water = np.where(np.isnan(water), binder * w_b, water)
    binder = np.where(np.isnan(binder), np.nan_to_num(water, nan=_TYPICAL_WATER) / w_b, binder)
    natural, recycled = (_numbers(rows, name) for name in _COARSE)
    entrained, air = _numbers(rows, "air_entrained"), _numbers(rows, "air_pct")
    return raw | {
        "water_kg_m3": water,
        "dryness": np.nan_to_num(np.maximum(np.log(_DRY_WATER / water), 0)),
        "binder": binder,
        "portland": portland,
        "portland_kg": binder * portland / 100,
        "portland_to_water": portland / 100 / w_b,
        "air_pct": np.where(np.isnan(air) & (entrained == 1), _ENTRAINED_AIR, air),
        "coarse": natural + np.nan_to_num(recycled),
        "air_entrained": np.where(np.isnan(entrained) & ~np.isnan(air), air >= 4, entrained),
    }


def _test_inputs(rows: pd.DataFrame) -> dict[str, Floats]:
    by_method = _coded(rows["method"], _METHOD_CO2 | {"accelerated": 0.0}, AIR_CO2_PCT)
    by_method = np.where(by_method == 0, np.nan, np.nan_to_num(by_method, nan=AIR_CO2_PCT))
    co2 = _numbers(rows, "co2_pct")
    co2 = np.where(np.isnan(co2), by_method, co2)
    accelerated = ~(co2 <= NATURAL_CO2_PCT)
    cycled = ~np.isnan(_numbers(rows, "freeze_thaw_cycles"))  # then the temperature is the frost's
    frost = cycled & (_numbers(rows, "temperature_c") < 0)
    return {
        "curing_c": np.where(frost, np.nan, _numbers(rows, "temperature_c")),
        "co2_pct": co2,
        "accelerated": accelerated.astype(float),
        "sheltered": np.where(accelerated, 1.0, _numbers(rows, "sheltered")),
        "attack_days": _numbers(rows, "exposure_days"),
        "cube": _coded(rows["specimen"], {"cube": 1.0}, 0.0),
        **{z: _coded(rows["zone"], {z: 1.0}, 0.0) for z in ("splash", "submerged", "spray")},
    }
