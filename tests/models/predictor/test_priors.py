"""What a fresh install knows from its priors and from fib 34's tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixlife import kb, predict
from mixlife.kb.paths import constants
from mixlife.models.predict import default_model
from mixlife.models.predictor.model import fit_model
from mixlife.models.predictor.priors import priors_of
from mixlife.models.predictor.trend import Trend


def factor(answers):
    return answers["high"] / answers["low"]


@pytest.mark.parametrize("name", constants("learned"))
def test_each_learned_prior_is_of_a_term_and_names_its_evidence(name):
    learned = constants("learned")[name]
    assert set(learned["terms"]) <= set(Trend(priors_of(name)).terms)
    assert all(3 <= t[3] <= sum(learned["sources"].values()) for t in learned["terms"].values())
    bundled = kb.query(name, effects=False)["collection"]
    assert not set(learned["sources"]) & set(bundled)  # those would count twice


@pytest.mark.parametrize(
    ("cement", "table"),
    [("CEM I 42.5 R", [8.9, 10.0, 15.8, 19.7, 25.0]), ("CEM III/B", [1.4, 1.9, 2.8, 3.0, 3.4])],
)
def test_european_cements_lie_near_fib_34s_table(cement, table):
    rows = pd.DataFrame({"w_b": [0.4, 0.45, 0.5, 0.55, 0.6], "cement_type": cement})
    np.testing.assert_allclose(predict("dnssm", rows)["value"], table, rtol=0.22)


def test_fib_34s_depths_give_back_its_resistances():
    depths = kb.query("carbonation_depth", source="fib34").set_index("mix")["value"]
    resistance = (depths[["CEM I 0.50", "CEM III/B 0.60"]] / 420e3) ** 2
    np.testing.assert_allclose(resistance, [6.8e-11, 80e-11], rtol=0.005)


def test_marine_binders_get_a_usable_range(ask):
    fume, lc3 = ask(
        "dnssm", {"w_b": 0.4, "silica_fume_pct": 7}, {"w_b": 0.4, "cement_type": "LC3"}
    ).itertuples()
    assert fume.high / fume.low < 8 and lc3.high / lc3.low < 16
    assert not fume.outside and not lc3.outside


@settings(max_examples=20)
@given(ash=st.floats(0, 40), slag=st.floats(0, 45), clay=st.floats(0, 15))
def test_silica_fume_always_helps_but_less_beside_other_additions(ash, slag, clay):
    rows = pd.DataFrame({"w_b": 0.4, "silica_fume_pct": [0, 7], "cement_type": "CEM I"})
    blended = rows.assign(fly_ash_pct=ash, slag_pct=slag, metakaolin_pct=min(clay, 93 - ash - slag))
    alone, beside = (np.divide(*default_model("dnssm").values(r)[::-1]) for r in (rows, blended))
    assert alone - 1e-6 <= beside < 1


def test_a_cements_class_moves_and_narrows_its_strength(ask):
    names = ("CEM I 32.5 R", "CEM I 52.5 R", "52.5 R", "CEM I")
    answers = ask("strength", *({"w_b": 0.5, "cement_type": name} for name in names))
    weak, strong, bare, _ = answers["value"]
    assert 1.15 < strong / weak < 1.5 and bare == pytest.approx(strong)
    assert factor(answers)[:3].max() < 1.85 < factor(answers)[3] < 2.4
    assert not answers[["outside", "assumed"]].any(axis=None)


def test_accelerated_records_leave_the_natural_level_alone():
    """The added records are made up: thirty studies that lie three times as deep as predicted."""
    bundled, model = kb.training_records("carbonation_depth"), default_model("carbonation_depth")
    fast = pd.DataFrame({"w_b": np.resize([0.4, 0.5, 0.6], 90), "co2_pct": 5, "exposure_days": 56})
    fast = fast.assign(value=3 * model.values(fast), study=[f"made-up {i // 3}" for i in range(90)])
    pooled = fit_model("carbonation_depth", pd.concat([bundled, fast], ignore_index=True))
    rows = pd.DataFrame({"w_b": 0.5, "exposure_days": [3650, 56], "co2_pct": [None, 5]})
    natural, accelerated = pooled.values(rows) / model.values(rows)
    assert natural == pytest.approx(1, abs=0.05) and accelerated > 2


def test_a_climate_room_is_told_from_the_open_air(ask):
    site = {"w_b": 0.55, "exposure_days": 365, "humidity_pct": 65}
    outdoors, room = ask("carbonation_depth", site, site | {"co2_pct": 0.04}).itertuples()
    assert "one climate" in outdoors.reasons and "climate room" in room.reasons
    assert room.value > outdoors.value


def test_a_fresh_install_predicts_the_en_cubes(db, reference):
    """The shipped priors have seen these studies; the benchmark leaves each one out."""
    model = default_model("strength")
    kb.add_dataset("en-cube-strength", reference / "en-cube-strength.csv")
    cubes = kb.training_records("strength", source="en-cube-strength").assign(source=None)
    found = model.predict(cubes)
    assert len(cubes) == 1405
    assert np.sqrt(np.mean(np.log(found["value"] / cubes["value"]) ** 2)) < 0.175
    assert 0.87 < cubes["value"].between(found["low"], found["high"]).mean() < 0.93


@pytest.mark.parametrize(("method", "co2"), [("GB/T 50082-2009", 20), ("ISO 1920-12", 3)])
def test_a_carbonation_standard_gives_its_co2(method, co2):
    mix = {"w_b": 0.5, "exposure_days": 28}
    named, stated, unknown = (
        predict("carbonation_depth", mix | test).iloc[0]
        for test in ({"method": method}, {"co2_pct": co2}, {"method": "JIS A 1153"})
    )
    assert named["value"] == stated["value"]
    assert np.isnan(unknown["value"]) and "give co2_pct" in unknown["reasons"]


def test_records_of_cold_curing_give_warm_curing_no_strength():
    """The added records are made up: they lose 2 % of their strength for each degree of cold."""
    cold = pd.DataFrame({"w_b": 0.45, "temperature_c": np.resize([5, 10, 22], 60), "study": "cold"})
    cold["value"] = 45 * np.exp(0.02 * (cold["temperature_c"] - 22))
    model = fit_model("strength", pd.concat([kb.training_records("strength"), cold]))
    chilled, usual, warm = model.values(pd.DataFrame({"w_b": 0.45, "temperature_c": [5, 20, 30]}))
    assert chilled < 0.87 * usual and warm < 1.02 * usual


def test_a_blend_of_no_class_lies_between_its_classes(ask):
    names = ("CEM III/B 32.5 N", "CEM III/B", "CEM III/B 42.5 N")
    found = ask("strength", *({"w_b": 0.45, "cement_type": name} for name in names))
    assert found["value"].is_monotonic_increasing and "no class" in found["reasons"][1]


def test_a_set_that_taught_the_priors_does_not_count_twice(db, reference):
    rows = pd.DataFrame({"w_b": [0.35, 0.55], "exposure_days": 3650, "sheltered": 1})
    before = predict("carbonation_depth", rows)["value"]
    kb.add_dataset("liu2025", reference / "liu2025-carbonation.xls")
    np.testing.assert_allclose(predict("carbonation_depth", rows)["value"], before, rtol=0.02)
