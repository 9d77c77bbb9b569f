"""General rules that mark a record as doubtful. It stays visible, and is left out of training.

Each rule asks for strong evidence, since a false flag costs a training record.

**Mass balance.** Binder, water and aggregate weigh under 2,000 or over 2,800 kg/m³. For mortar the
limits are 1,700 and 3,000. If a fresh density is given, the sum must instead lie within 8 % of it,
which lets lightweight concrete pass.

**w/b conflict.** The declared ratio is more than 0.02 from that of the masses, whether the water is
taken over the binder, over the binder without limestone, or over the cement alone.

**Duplicate.** A row is repeated in its file, outside a trial. A record is also a duplicate if its
result, w/b, shares and age repeat those of another source or an earlier batch, and one of these
holds:

- The value has three digits, and the masses or the cement type agree too.
- The two sources share two or more results, and these make up a quarter of the smaller source.

Results with different specimen names or dates are never duplicates.

**Calculated.** Three or more carbonation depths follow √t so closely that real tests with 5 %
scatter would do so less than once in 2,000 series.
"""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import group_numbers
from ..mix.composition import W_B_TOLERANCE
from ..store.batches import Tables, held_keys
from ..store.columns import AMONG, listed, select
from ..vocabulary import ADDITIONS, CONDITION_COLUMNS, SPECIMEN_COLUMNS

MASS_BALANCE, W_B_CONFLICT = "mass balance", "w/b conflict"
CALCULATED, DUPLICATE = "calculated", "duplicate"
#: What the materials of a cubic metre may weigh, in kg, where no density is given.
MASS_RANGE = {"concrete": (2000, 2800), "mortar": (1700, 3000)}
#: How far they may lie from a stated fresh density, as a share of it.
DENSITY_TOLERANCE = 0.08
#: A √t series is flagged when real tests, with this scatter, would so rarely fit as well.
TEST_SCATTER, CHANCE = 0.05, 0.0005

#: The kinds that depend on the mix alone, and are worked out again when it is corrected.
MIX_KINDS = (MASS_BALANCE, W_B_CONFLICT)
#: What `duplicates` compares.
COMPARED = [
    *("key", "source", "property", "value", "w_b", "binder_kg_m3", "aggregate_kg_m3"),
    *("cement_type", "age_days", "exposure_days", "treatment", *SPECIMEN_COLUMNS),
    *(f"{name}_pct" for name in (*ADDITIONS, "recycled_aggregate")),
]


class Flag(NamedTuple):
    """One doubt about a record. The ``flags`` column stores it as "kind: detail"."""

    kind: str
    detail: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}" if self.detail else self.kind

    @classmethod
    def repeating(cls, key: str, source: str | None = None) -> "Flag":
        """Return the flag of a record that repeats the one with this key."""
        return cls(DUPLICATE, f"repeats {key} of {source}" if source else f"repeats {key}")

    @property
    def original(self) -> str | None:
        """The key of the record that a duplicate repeats."""
        key = self.detail.removeprefix("repeats ").partition(" of ")[0]
        return key if self.kind == DUPLICATE else None


def from_column(text: str) -> list[Flag]:
    """Return the flags that a record's ``flags`` column holds."""
    parts = (part.partition(": ") for part in text.split("; ") if part)
    return [Flag(kind, detail) for kind, _, detail in parts]


def to_column(flags: Iterable[Flag]) -> str:
    """Return flags as the ``flags`` column holds them."""
    return "; ".join(map(str, flags))


def joined(*flags: pd.Series) -> pd.Series:
    """Add series of flags, which each cover some records, to the ``flags`` column of them all."""
    result = flags[0].astype(object)
    for more in flags[1:]:
        more = more[more != ""]
        before = result[more.index]
        result[more.index] = [
            f"{a}; {b}" if a else str(b) for a, b in zip(before, more, strict=True)
        ]
    return result


def of_new_records(connection: sqlite3.Connection, tables: Tables, new: pd.DataFrame) -> pd.Series:
    """Return the flags of `new`, those of the tables' measurements that are not held yet."""
    mixes, results = tables["mix"], tables["measurement"]
    compared = [name for name in COMPARED if name in mixes and name != "key"]
    of_mix = mixes[compared].assign(flags=mix_flags(mixes)).set_axis(mixes["key"])
    of_mix = of_mix.reindex(new["mix_key"]).set_axis(new.index)
    exact = calculated(results)
    repeated = duplicates(new.join(of_mix[compared]), _comparable(connection, new))
    return joined(new["flags"], of_mix["flags"], exact[exact.index.isin(new.index)], repeated)


def of_held_records(connection: sqlite3.Connection, keys: Sequence[str]) -> dict[str, str]:
    """Return the flags of those held records that get another, now that they have a composition."""
    of_mixes = f"mix_key IN (SELECT mix_key FROM measurement WHERE key {AMONG})"
    both = select(connection, f"SELECT * FROM records WHERE {of_mixes} ORDER BY id", [listed(keys)])
    moved = both["key"].isin(keys)
    records, others = both[moved], _comparable(connection, both)
    result = ["mix_key", "property", "value", "qualifier", *CONDITION_COLUMNS, *SPECIMEN_COLUMNS]
    labels = pd.Series(group_numbers(*(both[name] for name in result)))
    twins = labels[moved].map(both["key"][~moved].groupby(labels).first()).dropna()
    repeated = duplicates(records, others[~others["key"].isin(both["key"])])
    repeated = pd.concat([twins.map(Flag.repeating), repeated.drop(twins.index, errors="ignore")])
    unflagged = ~records["flags"].str.contains(DUPLICATE)
    now = joined(records["flags"], mix_flags(records), repeated[unflagged[repeated.index]])
    changed = now != records["flags"]
    return dict(zip(records["key"][changed], now[changed], strict=True))


def repointed(flags: pd.Series, keys: Mapping[str, str]) -> pd.Series:
    """Let each flag of a repeat name its original by the key that this has in the database."""

    def repoint(flag: Flag) -> Flag:
        old = flag.original or ""
        return Flag(flag.kind, flag.detail.replace(old, keys[old], 1)) if old in keys else flag

    texts = [text and to_column(map(repoint, from_column(text))) for text in flags]
    return pd.Series(texts, flags.index, object)


def clear_repeats(connection: sqlite3.Connection, gone: set[str]) -> list[tuple[str, str, str]]:
    """Unflag the repeats of records that are gone. Returns each key, with its old and new flags."""
    cleared = []
    for key, old in connection.execute(
        "SELECT key, flags FROM measurement WHERE instr(flags, ?)", [DUPLICATE]
    ).fetchall():
        new = to_column(flag for flag in from_column(old) if flag.original not in gone)
        if new != old:
            connection.execute("UPDATE measurement SET flags = ? WHERE key = ?", [new, key])
            cleared.append((key, old, new))
    return cleared


def restore_repeats(
    connection: sqlite3.Connection, cleared: Iterable[Sequence[str]], batch: int
) -> None:
    """Take back `clear_repeats`, and flag a batch that is back as the records held now ask."""
    update = "UPDATE measurement SET flags = ?2 WHERE key = ?1 AND flags = ?3"
    connection.executemany(update, cleared)
    sql = f"SELECT {', '.join(COMPARED)}, flags FROM records WHERE batch = ? ORDER BY id"
    back = select(connection, sql, [batch])
    originals = {f.original for text in set(back["flags"]) for f in from_column(text) if f.original}
    clear_repeats(connection, originals - held_keys(connection, "measurement", originals))
    back = select(connection, sql, [batch])
    later = _comparable(connection, back, f"batch > {batch} AND NOT instr(flags, '{DUPLICATE}')")
    back = back[~back["flags"].str.contains(DUPLICATE)]
    if len(later) and len(back):
        flagged = joined(back["flags"], duplicates(back, later))
        rows = pd.DataFrame({"key": back["key"], "new": flagged, "old": back["flags"]})
        connection.executemany(update, rows[rows["new"] != rows["old"]].to_numpy().tolist())


def _comparable(
    connection: sqlite3.Connection, new: pd.DataFrame, where: str = "1"
) -> pd.DataFrame:
    """Return the held records that some of `new` could repeat."""
    return select(
        connection,
        f"SELECT {', '.join(COMPARED)} FROM records WHERE excluded IS NULL AND {where}"
        f" AND property {AMONG} ORDER BY batch, id",
        [listed(new["property"].unique())],
    )


def mix_flags(mixes: pd.DataFrame) -> pd.Series:
    """Flag mixes whose masses make no cubic metre, or give another w/b than the one declared."""
    water, binder, declared = mixes["water_kg_m3"], mixes["binder_kg_m3"], mixes["declared_w_b"]
    total, density = binder + water + mixes["aggregate_kg_m3"], mixes["fresh_density_kg_m3"]
    is_mortar = (mixes["material"] == "mortar").to_numpy()[:, None]
    low, high = np.where(is_mortar, MASS_RANGE["mortar"], MASS_RANGE["concrete"]).T
    unusual = ((total < low) | (total > high)) & (mixes["material"] != "paste")
    unbalanced = ((total / density - 1).abs() > DENSITY_TOLERANCE) | (unusual & density.isna())

    # A ratio to the cement alone, or to the binder without its filler, is only another definition.
    bases = (binder, mixes["cement_kg_m3"], binder - mixes["limestone_kg_m3"].fillna(0))
    agrees = [(water / base - declared).abs() <= W_B_TOLERANCE for base in bases]
    conflict = (water / binder - declared).notna() & ~np.any(agrees, axis=0)
    by_mass = (water / binder)[conflict]
    details = map("{:.3g} declared, {:.3g} by mass".format, declared[conflict], by_mass)
    weights = map("the materials weigh {:,.0f} kg/m³".format, total[unbalanced])
    return joined(
        pd.Series("", mixes.index, object),
        pd.Series([Flag(MASS_BALANCE, text) for text in weights], mixes.index[unbalanced], object),
        pd.Series([Flag(W_B_CONFLICT, text) for text in details], by_mass.index, object),
    )


def calculated(records: pd.DataFrame) -> pd.Series:
    """Flag carbonation depths that follow √t more closely than measured ones could."""
    depths = records[
        (records["property"] == "carbonation_depth")
        & (records["qualifier"] == "=")
        & (records["value"] > 0)
        & (records["exposure_days"] > 0)
    ]
    if depths.empty:
        return pd.Series([], depths.index, object)
    test = ["mix_key", *(name for name in CONDITION_COLUMNS if name != "exposure_days")]
    series = pd.Series(group_numbers(*(depths[name] for name in test)), depths.index)
    depth, root = depths["value"], np.sqrt(depths["exposure_days"])
    # Round numbers agree exactly by chance, so their last digit counts as scatter.
    rounding = 0.5 * _last_digit(depth) / depth

    def too_close(misfit: pd.Series, labels: pd.Series, fitted: int) -> pd.Series:
        spread = misfit.groupby(labels).transform("max") - misfit.groupby(labels).transform("min")
        spread = np.maximum(spread, rounding.groupby(labels).transform("median")) / TEST_SCATTER
        free = (root.groupby(labels).transform("nunique") - fitted).clip(0)
        # The chance that normal errors have so small a range.
        chance = np.sqrt(free + 1) * (spread.clip(upper=1) / np.sqrt(2 * np.pi)) ** free
        return (free >= 2) & (spread < 0.5) & (chance < CHANCE)

    ln_rate = np.log(depth / root)
    x, y = (part - part.groupby(series).transform("mean") for part in (root, depth))
    slope = (x * y).groupby(series).transform("sum") / (x * x).groupby(series).transform("sum")
    # A table may interleave several series of one mix; runs of one exact rate find those.
    rates = pd.DataFrame({"series": series, "rate": ln_rate})
    steps = rates.sort_values(["series", "rate"]).diff()
    runs = ((steps["series"] != 0) | (steps["rate"] > 2e-4)).cumsum().reindex(depths.index)
    exact = (
        too_close(ln_rate, series, 1)
        | too_close(ln_rate, runs, 1)
        | too_close((y - slope * x) / depth, series, 2)
    )
    flag = Flag(CALCULATED, "the depths follow √t exactly")
    return pd.Series([flag] * exact.sum(), exact.index[exact], object)


def duplicates(new: pd.DataFrame, held: pd.DataFrame) -> pd.Series:
    """Flag new records that repeat a held record, or an earlier one of another source.

    Result, w/b, shares and age must agree. That happens by chance, so the rule also wants three
    digits and the same masses or cement, or a fair part of one source repeated in the other.
    Different specimens are replicates, and within a source so are a named and an unnamed one.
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
    masses = ["binder_kg_m3", "aggregate_kg_m3"]
    specimen = [name for name in SPECIMEN_COLUMNS if both[name].notna().any()]
    for names in [loose, [*loose, *masses], *([[*loose, *masses, *specimen]] if specimen else [])]:
        labels = group_numbers(*(both[name] for name in names))
        first = np.unique(labels, return_index=True)[1][labels]
        elsewhere = (source != source[first]) | (both.index[first] < len(held))
        match = (both.index >= len(held)) & elsewhere
        match &= ~(np.abs(binder - binder[first]) > 1)
        for name in specimen:
            known, codes = both[name].notna().to_numpy(), pd.factorize(both[name])[0]
            match &= (codes == codes[first]) | ((source != source[first]) & ~(known & known[first]))
        same_masses = (names is not loose) & both["aggregate_kg_m3"].notna().to_numpy()
        strong = precise & (same_masses | (pd.notna(cement) & (cement == cement[first])))
        pairs = pd.DataFrame({"a": source[match], "b": source[first][match], "twin": first[match]})
        shared = np.zeros(len(both))
        shared[match] = pairs.groupby(["a", "b"])["twin"].transform("nunique")
        many = shared >= np.maximum(2, 0.25 * np.minimum(size, size[first]))
        twin = np.where(match & (strong | many), first, twin)
    originals = both[["key", "source"]].iloc[twin[twin >= 0]].to_numpy()
    found = [Flag.repeating(key, name) for key, name in originals]
    return pd.Series(found, new.index[both.index[twin >= 0] - len(held)], object)


def _last_digit(values: pd.Series) -> pd.Series:
    """Return the worth of each value's last written digit: 1, 0.1, down to 0.0001."""
    step = pd.Series(1e-4, values.index)
    for decimals in (3, 2, 1, 0):
        step[np.isclose(values, values.round(decimals), rtol=1e-9, atol=0)] = 10.0**-decimals
    return step
