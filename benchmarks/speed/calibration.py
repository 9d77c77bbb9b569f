"""Calibration on large made-up tables, beside the same tables with no source and no results.

Then the answers for a large source, beside those of exact conditioning.
"""

import sys
from unittest.mock import patch

import numpy as np
import pandas as pd

import mixlife
from mixlife.models.predict import default_model
from mixlife.models.predictor import calibration

from ..common import MIXLIFE, print_markdown, process_cost, scratch, side_by_side

KINDS = ("half", "cements", "repeats", "small sources", "ages", "carbonation", "varied")
RESULTS = ["dnssm", "strength", "carbonation_depth"]


def made_up(kind, count):
    """One source's mixes, each with a Dnssm and a strength, but for what `kind` changes."""
    random, row = np.random.default_rng(1), np.arange(count)
    mix = {"repeats": row % 10, "ages": row % 40}.get(kind, row)

    def drawn(low, high, digits):
        return random.uniform(low, high, count).round(digits)[mix]

    def scattered(values, sd):
        return (values * random.lognormal(0, sd, count)).round(2)

    table = pd.DataFrame({"source": "Plant", "mix": [f"M{i}" for i in mix]})
    table["cement_type"] = [f"CEM I 42.5N works {i}" if kind == "cements" else "CEM I" for i in row]
    w_b, slag = drawn(0.32, 0.6, 3), drawn(0, 50, 1)
    age = random.integers(3, 730, count) if kind == "ages" else 28
    table = table.assign(w_b=w_b, binder_kg_m3=400, slag_pct=slag, age_days=age)
    table["dnssm"] = scattered(12 * (w_b / 0.45) ** 2 * np.exp(-slag / 60) * (28 / age) ** 0.3, 0.2)
    table["strength"] = scattered(50 * (0.45 / w_b) ** 1.2 * (age / 28) ** 0.1, 0.08)
    if kind == "half":
        table.loc[1::2, ["dnssm", "strength"]] = np.nan
    elif kind == "small sources":
        table["source"] = [f"Plant {i // 4}" for i in row]
    elif kind == "carbonation":
        table["exposure_days"] = random.integers(90, 3650, count)
        table["carbonation_depth"] = scattered(0.4 * w_b * table["exposure_days"] ** 0.5, 0.15)
    elif kind == "varied":
        table["binder_kg_m3"], table["fly_ash_pct"] = drawn(330, 430, 0), drawn(0, 25, 0)
        table["silica_fume_pct"], table["superplasticizer_pct"] = drawn(0, 8, 0), drawn(0, 2, 1)
    return table


def written(folder, kind, count):
    table, paths = made_up(kind, count), (folder / "tested.csv", folder / "plain.csv")
    table.to_csv(paths[0], index=False)
    table.drop(columns=["source", *RESULTS], errors="ignore").to_csv(paths[1], index=False)
    return paths


def least_cost(*command):
    return min((process_cost(MIXLIFE, *command) for _ in range(2)), key=lambda c: c.cpu_seconds)


def commands(folder, kind):
    paths = written(folder, kind, 12_000)
    tested, plain = (least_cost("screen", path) for path in paths)
    predicted = [least_cost("predict", "dnssm", path).cpu_seconds for path in paths]
    large = process_cost(MIXLIFE, "screen", written(folder, kind, 120_000)[0])
    return {
        "Table": kind,
        "screen, CPU s": tested.cpu_seconds,
        "÷ plain": tested.cpu_seconds / plain.cpu_seconds,
        "predict ÷ plain": predicted[0] / predicted[1],
        "120,000 ÷ 12,000 rows": large.cpu_seconds / tested.cpu_seconds,
        "MB": tested.peak_mb,
        "MB at 120,000": large.peak_mb,
    }


def calls(folder, kind):
    paths = written(folder, kind, 12_000)

    def ratio(call):
        times = side_by_side({path: lambda path=path: call(path) for path in paths}, repeats=3)
        return times[paths[0]] / times[paths[1]]

    return {
        "Table": kind,
        "screen() ÷ plain": ratio(lambda path: mixlife.screen(path).mixes),
        "predict() ÷ plain": ratio(lambda path: mixlife.predict("dnssm", path)),
    }


def beside_exact(kind, name):
    """2,000 results calibrate their own rows and 500 others."""
    rows, model = made_up(kind, 2500), default_model(name)
    found = model.predict(rows, rows[:2000])
    with patch.object(calibration, "MOST_EXACT", np.inf):
        exact = model.predict(rows, rows[:2000])
    row = {"Table": kind, "Property": name}
    for label, columns in (("Medians", ["value"]), ("Ends of ranges", ["low", "high"])):
        apart = 100 * np.abs(found[columns] / exact[columns] - 1).to_numpy()
        row |= {f"{label}, mean %": apart.mean(), f"{label}, most %": apart.max()}
    return row


if __name__ == "__main__":
    kinds = sys.argv[1:] or KINDS
    with scratch() as folder:
        process_cost(MIXLIFE, "screen", "--example")
        # First, because a child's peak memory starts from its parent's.
        print("Whole processes, 12,000 rows.\n")
        print_markdown([commands(folder, kind) for kind in kinds])
        print("Python calls, 12,000 rows.\n")
        print_markdown([calls(folder, kind) for kind in kinds])
        print("Differences from exact conditioning.\n")
        cases = [(kind, name) for kind in ("half", "ages", "varied") for name in RESULTS[:2]]
        print_markdown([beside_exact(*case) for case in [*cases, ("carbonation", RESULTS[2])]])
