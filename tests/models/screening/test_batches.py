"""Made-up production logs, with the amounts that each batch really had."""

import numpy as np
import pandas as pd
import pytest

from mixlife.kb.reading import read_table
from mixlife.models.screening import screen

MASSES = {"Cement": 300, "Slag": 120, "Water": 160, "Sand": 800, "Gravel": 1000}
#: Their mean is 5 and their sd 0.718, so the characteristic value is 5 + 1.727 · 0.718 = 6.24.
RESULTS = np.tile([4, 4.5, 5, 5.5, 6], 6)


def log(dnssm=RESULTS, **columns):
    days = pd.date_range("2026-01-05", periods=len(dnssm), freq="7D").astype(str)
    return pd.DataFrame(
        {"Mix": "B45", "Cast date": days, "Age (d)": 28, "Dnssm (1e-12 m2/s)": dnssm, **columns}
    )


def weighed(seed):
    errors = np.random.default_rng(seed).uniform(0.98, 1.02, (len(MASSES), len(RESULTS)))
    masses = zip(MASSES.items(), errors, strict=True)
    return log(**{f"{name} (kg/m3)": (kg * error).round() for (name, kg), error in masses})


@pytest.mark.parametrize("blank", [[], ["Water"], ["Cement"], ["Slag"], ["Sand"], list(MASSES)])
def test_a_log_of_actual_masses_is_one_mix(blank):
    table = weighed(seed=len(blank))
    table.loc[[0, 7], [f"{name} (kg/m3)" for name in blank]] = np.nan
    (mix,) = screen(table, max_dnssm=5.8).mixes.to_dict("records")
    assert (mix["verdict"], mix["dnssm_production_results"]) == ("fails", 30)
    assert mix["dnssm_characteristic"] == pytest.approx(6.24, abs=0.005)
    assert mix["w_b"] == pytest.approx(160 / 420, abs=0.005)


def test_a_note_says_so_and_what_would_be_stored_is_unchanged(run, tmp_path):
    weighed(1).to_csv(file := tmp_path / "log.csv", index=False)
    assert "Dated batches of B45" in run("screen", file).stderr
    reading = read_table(file)
    screen(reading)
    pd.testing.assert_frame_equal(reading.rows, read_table(file).rows)


@pytest.mark.parametrize(
    ("table", "count"),
    [
        (log([4, 5, 6], w_b=[0.38, 0.4, 0.42]), 3),
        (log([4, 5], w_b=0.4, slag_pct=[0, 50]), 2),
        (log([4, 5], w_b=[0.4, 0.401], Supplier=["North", "South"]), 2),
        (log([4, 5], w_b=[0.4, 0.401], cement_type=["CEM I", "CEM III/B"]), 2),
        (log([4, 5], w_b=[0.4, 0.401]).drop(columns="Cast date"), 2),
        (log(w_b=np.linspace(0.35, 0.5, 30)), 30),
        (log(w_b=np.tile([0.378, 0.382, 0.447, 0.45, 0.452], 6)), 2),
    ],
)
def test_mixes_that_differ_stay_apart(table, count):
    assert len(screen(table).mixes) == count


@pytest.mark.parametrize(("limit", "verdict"), [(5.8, "cannot tell"), (7, "meets")])
def test_a_stray_batch_meets_only_if_its_name_does(limit, verdict):
    stray = screen(log(w_b=[0.32] + [0.38] * 29), max_dnssm=limit).mixes.iloc[0]
    assert stray["verdict"] == verdict
    assert ("other batches" in stray["reason"]) == (verdict != "meets")


def test_two_long_runs_of_one_name_stand_on_their_own():
    table = log([*RESULTS[:15], *(RESULTS[:15] + 5)], w_b=np.repeat([0.38, 0.48], 15))
    assert screen(table, max_dnssm=7).mixes["verdict"].tolist() == ["meets", "fails"]
