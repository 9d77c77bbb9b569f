"""Seeded damage to tables, mappings and typed mixes gives a sound reading or a clear error.

MIXLIFE_FUZZ sets the number of rounds of each kind, for a longer run.
"""

import csv
import os
import random

import numpy as np
import pytest

from mixlife.kb import MixlifeError
from mixlife.kb.reading import read_grids, read_mixes, read_table
from mixlife.kb.reading.words import LABELS, PHRASES
from mixlife.kb.vocabulary import BINDERS, PROPERTIES, QUANTITIES

ROUNDS = int(os.environ.get("MIXLIFE_FUZZ", 120))
NAMES = [*QUANTITIES, *LABELS, "reduction_low_pct", "declared_w_b", "w/c", "FA", "D", "SCM type"]
UNITS = ["kg/m3", "%", "% of cement", "L/m3", "parts", "g", "m2/s", "√d", "28 d", "0 d", "C", "psi"]
UNITS += ["sd", "n=3", "slurry 50% solids", "fraction", "NT Build 492", "cube", "1e-99 m2/s", "°F"]
CELLS = [
    "",
    "0",
    "1",
    "-1",
    "0.4",
    "28",
    "50",
    "400",
    "1,180",
    "1e308",
    "1e-320",
    "nan",
    "inf",
    "-",
]
CELLS += [
    "n.r.",
    "<0.5",
    "5 ± 9",
    "3 (0 d)",
    "9" * 70,
    "2*",
    "5%",
    "٣",
    "²",
    "=1+1",
    "混凝土",
    "\n",
]
CELLS += ['"', "Total", "* note here", "dnssm", "control", "ASTM C1202", "CEM I", "\ud800", "a\0b"]

pytestmark = pytest.mark.filterwarnings("error")


def header(rng):
    name = rng.choice(NAMES if rng.random() < 0.6 else [*PHRASES])
    return " ".join([name, *rng.sample(UNITS, rng.choice([0, 0, 1, 1, 2]))])


def cell(rng):
    return rng.choice(CELLS) + (f" {rng.choice(UNITS)}" if rng.random() < 0.1 else "")


def damaged(rng, rows):
    rows = [["" if c is None else c for c in row] for row in rows]
    for _ in range(rng.randint(1, 6)):
        r, c = rng.randrange(len(rows)), rng.randrange(len(rows[0]))
        match rng.randrange(7):
            case 0 | 1:
                rows[r][c] = cell(rng)
            case 2:
                rows[r % 3 % len(rows)][c] = header(rng)
            case 3:
                rows.insert(r, list(rng.choice([*rows, [""] * len(rows[0])])))
            case 4:
                rows = [[*row, cell(rng) if at else header(rng)] for at, row in enumerate(rows)]
            case 5:
                rows = rng.choice([rows[r:], rows[: r + 1], [row[c:] for row in rows]])
            case 6:
                rows = [list(column) for column in zip(*rows, strict=True)]
    return rows


def sound(read, *arguments, **options):
    """Return whether there is a reading, having checked that nothing impossible is in it."""
    try:
        reading = read(*arguments, **options)
    except MixlifeError as error:
        assert len(str(error)) > 10
        return False
    rows, results = reading.rows, reading.measurements
    for frame in (rows, results):
        for name in QUANTITIES.keys() & set(frame):
            low, high = QUANTITIES[name].possible
            assert not ((frame[name].to_numpy() < low) | (frame[name].to_numpy() > high)).any(), (
                name
            )
    for name, value, sd in zip(results["property"], results["value"], results["sd"], strict=True):
        assert PROPERTIES[name].possible[0] <= value <= PROPERTIES[name].possible[1]
        assert not sd < 0 and not np.isinf(sd)
    assert (np.nansum([rows[f"{name}_pct"] for name in BINDERS], axis=0) < 101.6).all()
    assert results["row"].between(0, len(rows) - 1).all()
    assert all(problem.place and problem.message and problem.fix for problem in reading.problems)
    return True


def test_tables(samples, tmp_path):
    rng = random.Random(1)
    tables = [read_grids(path)[0].rows for path in sorted(samples.glob("[01][012349]_*"))]
    tables.append(read_grids(samples / "08_micp_trials.csv")[0].rows)
    outcomes = []
    for _ in range(ROUNDS):
        paths = [tmp_path / f"{number}.csv" for number in range(rng.choice([1, 1, 2]))]
        for path in paths:
            with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
                writer = csv.writer(file, delimiter=rng.choice(",;\t"), escapechar="\\")
                writer.writerows(damaged(rng, rng.choice(tables)))
        outcomes.append(sound(read_table, paths))
    assert 0.2 < np.mean(outcomes) < 1


@pytest.mark.parametrize("name", ["01_supplier_submittals.xlsx", "03_phd_results.csv"])
def test_bytes(samples, tmp_path, name):
    rng = random.Random(2)
    outcomes = []
    for _ in range(ROUNDS // 3):
        data = bytearray((samples / name).read_bytes())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice([1, 1, 20, 9999])] = rng.randbytes(1)
        (tmp_path / name).write_bytes(data)
        outcomes.append(sound(read_table, tmp_path / name))
    assert not all(outcomes)


def test_mappings(samples, tmp_path):
    rng = random.Random(3)
    outcomes = []
    for _ in range(ROUNDS):
        path = rng.choice(sorted(samples.glob("[01][0249]_*")))
        headers = [text for row in read_grids(path)[0].rows[:2] for text in row if text]
        odd = rng.choice(
            [cell(rng), 1, 2, 99, 10**400, float("nan"), True, [], {}, {"a": {"b": []}}]
        )
        entries = {
            "columns": {rng.choice(headers): header(rng) for _ in range(2)},
            "constants": {header(rng): rng.choice([cell(rng), odd])},
            "values": {rng.choice(headers): {cell(rng): odd}},
            "mixes_in": rng.choice(["rows", "columns"]),
            rng.choice(["header_row", "decimal", "sheet", "version", "columns", "values"]): odd,
        }
        mapping = dict(rng.sample(sorted(entries.items(), key=str), rng.randint(1, 2)))
        outcomes.append(sound(read_table, path, mapping=mapping))
    assert 0.1 < np.mean(outcomes) < 1


def test_typed_mixes():
    rng = random.Random(4)
    outcomes = []
    for _ in range(ROUNDS):
        pairs = [f"{header(rng)}={cell(rng)}" for _ in range(rng.randint(1, 4))]
        outcomes.append(sound(read_mixes, rng.choice(",,,; =").join(pairs)))
    assert 0.1 < np.mean(outcomes) < 1
