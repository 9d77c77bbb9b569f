"""General rules that mark a record as doubtful. It stays visible, and is left out of training.

A flag reads "kind: detail", and several are joined by "; ". Each rule asks for strong evidence,
since a false flag costs a training record.
"""

import numpy as np
import pandas as pd

from ..store.columns import CONDITION
from ..vocabulary import ADDITIONS

#: What the materials of a cubic metre may weigh, in kg, where no density is given.
MASS_RANGE = {"concrete": (2000, 2800), "mortar": (1700, 3000)}
#: How far they may lie from a stated fresh density, as a share of it.
DENSITY_TOLERANCE = 0.08
W_B_TOLERANCE = 0.02
#: A √t series is flagged when real tests, with this scatter, would so rarely fit as well.
TEST_SCATTER, CHANCE = 0.05, 0.0005

#: The kinds that depend on the mix alone, and are worked out again when it is corrected.
MIX_KINDS = ("mass balance", "w/b conflict")
#: What `duplicates` compares.
COMPARED = [
    *("key", "source", "property", "value", "w_b", "binder_kg_m3", "aggregate_kg_m3"),
    *("cement_type", "age_days", "exposure_days", "treatment"),
    *(f"{name}_pct" for name in (*ADDITIONS, "recycled_aggregate")),
]


def joined(*flags: pd.Series) -> pd.Series:
    """Join flags that each cover some records. The first series covers them all."""
    result = flags[0].astype(object)
    for more in flags[1:]:
        more = more[more != ""]
        before = result[more.index]
        result[more.index] = [f"{a}; {b}" if a else b for a, b in zip(before, more, strict=True)]
    return result


def mix_flags(mixes: pd.DataFrame) -> pd.Series:
    """Flag mixes whose masses make no cubic metre, or give another w/b than the one declared."""
    water, binder, declared = mixes["water_kg_m3"], mixes["binder_kg_m3"], mixes["declared_w_b"]
    total, density = binder + water + mixes["aggregate_kg_m3"], mixes["fresh_density_kg_m3"]
    low, high = np.where(
        (mixes["material"] == "mortar").to_numpy()[:, None], *reversed(MASS_RANGE.values())
    ).T
    unusual = ((total < low) | (total > high)) & (mixes["material"] != "paste")
    unbalanced = ((total / density - 1).abs() > DENSITY_TOLERANCE) | (unusual & density.isna())

    # A ratio to the cement alone, or to the binder without its filler, is only another definition.
    bases = (binder, mixes["cement_kg_m3"], binder - mixes["limestone_kg_m3"].fillna(0))
    agrees = [(water / base - declared).abs() <= W_B_TOLERANCE for base in bases]
    conflict = (water / binder - declared).notna() & ~np.any(agrees, axis=0)
    ratios = pd.Series(list(zip(declared, water / binder, strict=True)), mixes.index, object)
    return joined(
        pd.Series("", mixes.index, object),
        total[unbalanced].map("mass balance: the materials weigh {:,.0f} kg/m³".format),
        ratios[conflict].map("w/b conflict: {0[0]:.3g} declared, {0[1]:.3g} by mass".format),
    )


def calculated(records: pd.DataFrame) -> pd.Series:
    """Flag carbonation depths that follow √t more closely than measured ones could."""
    depths = records[
        (records["property"] == "carbonation_depth")
        & (records["qualifier"] == "=")
        & (records["value"] > 0)
        & (records["exposure_days"] > 0)
    ]
    test = ["mix_key", *(name for name in CONDITION if name != "exposure_days")]
    series, depth, root = groups(depths, test), depths["value"], np.sqrt(depths["exposure_days"])
    # Round numbers agree exactly by chance, so their last digit counts as scatter.
    rounding = 0.5 * _last_digit(depth) / depth

    def too_close(misfit: pd.Series, labels: pd.Series, fitted: int) -> pd.Series:
        spread = misfit.groupby(labels).transform("max") - misfit.groupby(labels).transform("min")
        spread = np.maximum(spread, rounding.groupby(labels).transform("median")) / TEST_SCATTER
        free = root.groupby(labels).transform("nunique") - fitted
        # The chance that normal errors have so small a range.
        chance = np.sqrt(free.clip(0) + 1) * (
            spread.clip(upper=1) / np.sqrt(2 * np.pi)
        ) ** free.clip(0)
        return (free >= 2) & (spread < 0.5) & (chance < CHANCE)

    ln_rate = np.log(depth / root)
    x, y = (part - part.groupby(series).transform("mean") for part in (root, depth))
    slope = (x * y).groupby(series).transform("sum") / (x * x).groupby(series).transform("sum")
    # A table may interleave several series of one mix; runs of one exact rate find those.
    ordered = (
        pd.DataFrame({"series": series, "rate": ln_rate}).sort_values(["series", "rate"]).diff()
    )
    runs = ((ordered["series"] != 0) | (ordered["rate"] > 2e-4)).cumsum().reindex(depths.index)
    exact = (
        too_close(ln_rate, series, 1)
        | too_close(ln_rate, runs, 1)
        | too_close((y - slope * x) / depth, series, 2)
    )
    return pd.Series("calculated: the depths follow √t exactly", exact.index[exact], object)


def duplicates(new: pd.DataFrame, held: pd.DataFrame) -> pd.Series:
    """Flag new records that repeat a held record, or an earlier one of another source.

    Result, w/b, shares and age must agree. That happens by chance, so the rule also wants three
    digits and the same masses or cement, or a fair part of one source repeated in the other.
    """
    both = pd.concat([held, new[COMPARED]], ignore_index=True) if len(held) else new[COMPARED]
    both = both.reset_index(drop=True)
    both["size"] = both.groupby(["source", "property"], sort=False)["value"].transform("size")
    both = both.round({"value": 2, "w_b": 2, "binder_kg_m3": 0, "aggregate_kg_m3": -1})
    shares = [name for name in COMPARED if name.endswith("_pct")]
    both[shares] = both[shares].fillna(0).round()
    loose = ["property", "value", "w_b", "age_days", "exposure_days", "treatment", *shares]
    both = both[both.duplicated(loose, keep=False) & both["w_b"].notna() & (both["value"] > 0)]

    source, cement = both["source"].to_numpy(object), both["cement_type"].to_numpy(object)
    binder, size = both["binder_kg_m3"].to_numpy(), both["size"].to_numpy()
    precise = (both["value"] / _last_digit(both["value"]) > 99).to_numpy()
    twin = np.full(len(both), -1)
    # Each record is compared with the first of its kind only, which keeps the work linear.
    for names in (loose, [*loose, "binder_kg_m3", "aggregate_kg_m3"]):
        _, firsts, labels = np.unique(groups(both, names), return_index=True, return_inverse=True)
        first = firsts[labels]
        match = (both.index >= len(held)) & (
            (source != source[first]) | (both.index[first] < len(held))
        )
        match &= ~(np.abs(binder - binder[first]) > 1)
        same_masses = (names is not loose) & both["aggregate_kg_m3"].notna().to_numpy()
        strong = precise & (same_masses | (pd.notna(cement) & (cement == cement[first])))
        pairs = pd.DataFrame({"a": source[match], "b": source[first][match], "twin": first[match]})
        shared = np.zeros(len(both))
        shared[match] = pairs.groupby(["a", "b"])["twin"].transform("nunique")
        many = shared >= np.maximum(2, 0.25 * np.minimum(size, size[first]))
        twin = np.where(match & (strong | many), first, twin)
    originals = both[["key", "source"]].iloc[twin[twin >= 0]].to_numpy()
    texts = [f"{repeats(key)} of {name}" for key, name in originals]
    return pd.Series(texts, new.index[both.index[twin >= 0] - len(held)], object)


def repeats(key: str) -> str:
    """Return the flag of a record that repeats the one with this key."""
    return f"duplicate: repeats {key}"


def groups(frame: pd.DataFrame, names: list[str]) -> pd.Series:
    """Number the rows so that those alike in these columns, gaps included, share a number."""
    return frame.groupby(names, dropna=False, sort=False).ngroup()


def _last_digit(values: pd.Series) -> pd.Series:
    """Return the worth of each value's last written digit: 1, 0.1, down to 0.0001."""
    step = pd.Series(1e-4, values.index)
    for decimals in (3, 2, 1, 0):
        step[np.isclose(values, values.round(decimals), rtol=1e-9, atol=0)] = 10.0**-decimals
    return step
