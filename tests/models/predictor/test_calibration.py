"""Calibration on measured results. All results here are made up, but for KAIST's."""

import numpy as np
import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb.reading import checked_rows
from mixlife.models.predict import default_model
from mixlife.models.predictor import calibration
from mixlife.models.predictor.inputs import encode

OTHER = {"w_b": 0.45, "fly_ash_pct": 20, "source": "lab"}
TESTED = {"w_b": 0.40, "fly_ash_pct": 20, "source": "lab", "value": 15.0}


def test_a_result_moves_and_narrows_its_own_source_alone(ask):
    alone = ask("dnssm", OTHER).iloc[0]
    elsewhere, nowhere = OTHER | {"source": "elsewhere"}, OTHER | {"source": None}
    answers = ask("dnssm", TESTED, OTHER | {"source": "LAB."}, elsewhere, nowhere)
    assert answers["value"][1] > 1.4 * alone["value"]
    assert answers["ln_sd"][1] < 0.6 * alone["ln_sd"]
    assert list(answers["calibrated_on"]) == ["M0", "M0", "", ""]
    np.testing.assert_allclose(answers["high"][2:], alone["high"], rtol=1e-6)


def test_without_a_source_a_result_informs_its_own_mix_alone(ask):
    mix = {"w_b": 0.4, "mix": "A"}
    measured = mix | {"age_days": 91, "value": 12.0}
    answers = ask("dnssm", measured, mix, mix | {"mix": "B"}, mix | {"w_b": 0.5})
    assert list(answers["calibrated_on"] != "") == [True, True, False, False]
    assert answers["value"][1] > 12


def test_a_result_is_no_more_exact_than_its_test(ask):
    exact = ask("dnssm", TESTED | {"sd": 0, "n": 3}).iloc[0]
    rough = ask("dnssm", TESTED | {"sd": 12, "n": 3}).iloc[0]
    assert 0.09 < exact["ln_sd"] < rough["ln_sd"]
    assert rough["value"] < exact["value"] < 15


@pytest.mark.parametrize(
    "change", [{"treatment": "micp"}, {"qualifier": "<"}, {"material": "mortar"}]
)
def test_bounds_treated_specimens_and_mortar_never_calibrate(ask, change):
    answer = ask("dnssm", TESTED | change, OTHER).iloc[1]
    assert answer["value"] == pytest.approx(ask("dnssm", OTHER)["value"][0])
    assert answer["calibrated_on"] == ""


def test_conflicts_are_pointed_out_and_widen_the_range(ask):
    agreeing = ask("dnssm", TESTED, TESTED | {"value": 14.0}, OTHER)
    clashing = ask("dnssm", TESTED, TESTED | {"value": 5.0}, OTHER)
    assert (agreeing["conflict"] == "").all()
    assert "15 is higher" in clashing["conflict"][0]
    assert "5 is lower" in clashing["conflict"][1]
    assert "conflict" in clashing["reasons"][2]
    assert clashing["ln_sd"][2] > 1.5 * agreeing["ln_sd"][2]


@pytest.mark.parametrize(
    ("count", "factor"), [(2, 10), (2, 0.1), (3, 3), (3, 10), (5, 3), (5, 0.1), (20, 3), (20, 0.01)]
)
def test_one_slip_does_not_spoil_the_other_mixes(ask, count, factor):
    mixes = [OTHER | {"w_b": w_b} for w_b in np.linspace(0.38, 0.52, count)]
    expected = ask("dnssm", *mixes)["value"] * np.resize([1.15, 1.05], count)
    first, *rest = (mix | {"value": value} for mix, value in zip(mixes, expected, strict=True))
    without = ask("dnssm", OTHER, *rest).iloc[0]
    answers = ask("dnssm", OTHER, first | {"value": first["value"] * factor}, *rest)
    assert answers["value"][0] == pytest.approx(without["value"], rel=0.08)
    assert 0.99 < answers["ln_sd"][0] / without["ln_sd"] < 1.4
    assert list(np.flatnonzero(answers["conflict"] != "")) == [1]


def test_several_slips_among_many_results_are_all_set_aside(ask):
    sound = [TESTED | {"value": value} for value in np.linspace(13, 17, 20)]
    slips = [TESTED | {"value": value} for value in (140, 150, 160, 1.5)]
    answers, without = ask("dnssm", OTHER, *slips, *sound), ask("dnssm", OTHER, *sound)
    assert answers["value"][0] == pytest.approx(without["value"][0], rel=0.02)
    assert list(np.flatnonzero(answers["conflict"] != "")) == [1, 2, 3, 4]


def test_a_wild_lone_result_moves_the_rest_less_and_widens_their_ranges(ask):
    alone = ask("dnssm", OTHER).iloc[0]
    high, wild = (
        ask("dnssm", OTHER, OTHER | {"value": alone["value"] * factor}) for factor in (2, 20)
    )
    assert alone["value"] < wild["value"][0] < high["value"][0]
    assert wild["ln_sd"][0] > alone["ln_sd"]
    assert "higher" in wild["conflict"][1]


def test_a_bound_conflicts_only_if_the_model_lies_beyond_it(ask):
    low, high = (TESTED | {"qualifier": "<", "value": value} for value in (0.5, 100))
    assert list(ask("dnssm", low, high)["conflict"]) == [
        "the measured <0.5 is lower than the model expects",
        "",
    ]


def test_an_accelerated_result_informs_natural_depths_without_setting_their_level(ask):
    natural = {"w_b": 0.55, "exposure_days": 365, "source": "lab", "sheltered": 1}
    fast = natural | {"co2_pct": 3, "exposure_days": 28}
    rows = fast, fast | {"exposure_days": 112}, natural
    before = ask("carbonation_depth", *rows)["value"]
    after = ask("carbonation_depth", fast | {"value": 2 * before[0]}, *rows[1:])["value"]
    assert after[1] / after[0] == pytest.approx(2, rel=0.2)  # the square-root law
    assert 1.02 < after[2] / before[2] < (after[0] / before[0]) ** 0.5


def test_a_cube_result_gives_cube_strengths(ask):
    cube = {"w_b": 0.45, "source": "lab", "specimen": "150 mm cube", "value": 55.0}
    same = {"w_b": 0.45, "source": "lab"}
    answers = ask("strength", cube, same, same | {"specimen": "cylinder"})
    assert list(answers["specimen"]) == ["cube", "cube", "cylinder"]
    assert answers["value"][1] / answers["value"][2] == pytest.approx(1.22, abs=0.04)


def test_the_update_is_gaussian_conditioning():
    """Against the textbook formula on the joint covariance of results and rows."""
    model = default_model("bulk_diffusion")
    surface, random = model.parts["concrete"][0], np.random.default_rng(0)
    rows = pd.DataFrame({"w_b": random.uniform(0.35, 0.55, 6), "slag_pct": [0, 20, 40] * 2})
    points = surface.points(encode(checked_rows(rows), model.trend.names), np.zeros(6, dtype=int))
    features = surface.features(points)
    shared = surface.design(points, features) @ surface.root
    joint = (
        shared @ shared.T + surface.study_covariance(points, points, features, features).matrix()
    )
    joint += np.eye(6) * surface.hyper.noise**2
    prior, shifts = surface.mean(points, features), np.array([0.2, 0.3, 0.25])
    gain = joint[3:, :3] @ np.linalg.inv(joint[:3, :3])

    never = np.zeros(3, bool)
    results = calibration.Results(points[:3], prior[:3] + shifts, np.zeros(3), never, never)
    mean, variance, _ = calibration.estimate(surface, points[3:], results)
    np.testing.assert_allclose(mean, prior[3:] + gain @ shifts, rtol=1e-6)
    np.testing.assert_allclose(variance, np.diag(joint[3:, 3:] - gain @ joint[:3, 3:]), rtol=1e-6)


def large_source(property_name, count=160):
    """Made-up results of a few cements, with mixes tested at several ages, and some slips."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "source": "lab",
            "cement_type": random.choice(["CEM I 42.5N", "works A", "works B"], count),
            "w_b": random.uniform(0.35, 0.55, count).round(2),
            "slag_pct": random.integers(0, 25, count) * 2.0,
            "silica_fume_pct": np.where(np.arange(count) == 7, 8.0, 0),
            "age_days": random.choice([7, 28, 91], count),
        }
    )
    if property_name == "carbonation_depth":
        rows["exposure_days"] = random.integers(100, 3000, count)
    values = default_model(property_name).values(rows) * random.lognormal(0.2, 0.1, count)
    return rows.assign(value=values / np.where(np.arange(count) % 50 == 3, 10, 1))


@pytest.mark.parametrize("property_name", ["dnssm", "strength", "carbonation_depth"])
def test_a_large_source_gets_nearly_the_exact_answer_in_any_order(monkeypatch, property_name):
    model, rows = default_model(property_name), large_source(property_name)
    exact = model.predict(rows, rows[:120])
    monkeypatch.setattr(calibration, "MOST_EXACT", 50)
    found, backwards = model.predict(rows, rows[:120]), model.predict(rows, rows[:120][::-1])
    assert not found["value"].equals(exact["value"])
    for column in ("value", "low", "high"):
        np.testing.assert_allclose(found[column], exact[column], rtol=0.03)
        np.testing.assert_allclose(backwards[column], found[column], rtol=1e-6)
    assert found["conflict"][3] == exact["conflict"][3] != ""


def test_a_large_source_stays_monotone(monkeypatch):
    monkeypatch.setattr(calibration, "MOST_EXACT", 50)
    known = large_source("dnssm")
    known["value"] *= (0.45 / known["w_b"]) ** 3 * (known["age_days"] / 28) ** 0.5
    for axis, values, sign in (("w_b", (0.3, 0.7), 1), ("age_days", (3, 400), -1)):
        rows = known.iloc[[0] * 30].assign(**{axis: np.linspace(*values, 30)})
        assert (sign * np.diff(default_model("dnssm").predict(rows, known)["value"]) > -1e-9).all()


def test_pooled_replicates_give_the_answer_of_separate_results(monkeypatch):
    model, rows = default_model("strength"), large_source("strength", 8)
    known = rows.iloc[np.arange(64) % 8].assign(sd=np.arange(64) % 3 * 4.0)
    known["value"] *= np.random.default_rng(1).lognormal(0, 0.1, 64)
    pooled = model.predict(rows, known)
    monkeypatch.setattr(calibration, "_tests", lambda results: (np.arange(64), np.arange(64)))
    pd.testing.assert_frame_equal(pooled, model.predict(rows, known), rtol=1e-6)


def test_many_small_sources_are_each_answered_as_if_alone():
    model, rows = default_model("dnssm"), large_source("dnssm", 300)
    rows["source"] = [f"lab {i % 60}" for i in range(300)]
    together = model.predict(rows, rows[:200])
    for source in ("lab 3", "lab 59"):
        own = rows[rows["source"] == source]
        alone = model.predict(own, own.loc[:199])
        np.testing.assert_allclose(together["high"][own.index], alone["high"], rtol=1e-5)


def test_the_next_test_is_the_one_that_tells_most():
    mixes = {"mix": ["plain", "SF5", "SF8", "SF10"], "silica_fume_pct": [0, 5, 8, 10]}
    rows, model = pd.DataFrame(mixes | {"w_b": 0.4, "source": "lab"}), default_model("dnssm")
    known = rows[:1].assign(value=10.0)
    advice = model.next_test(rows, known)
    assert advice.mix in ("SF8", "SF10")

    before, chosen = model.predict(rows, known), rows["mix"] == advice.mix
    after = model.predict(rows, pd.concat([known, rows[chosen].assign(value=before["value"])]))
    narrowed = 1 - after["ln_sd"] / before["ln_sd"]
    assert advice.narrowing == pytest.approx(narrowed[~chosen].mean(), abs=0.01)
    assert model.next_test(rows.assign(source=None)) is None
    assert model.next_test(rows, rows.assign(value=5.0)) is None


def test_no_test_is_advised_for_a_negligible_gain():
    rows = pd.DataFrame({"mix": range(21), "source": "lab"}).astype(str)
    rows["w_b"] = np.linspace(0.4, 0.42, 21)
    assert default_model("dnssm").next_test(rows, rows[1:].assign(value=9.0)) is None


def test_one_kaist_result_predicts_the_other_seven(db, reference):
    model = default_model("dnssm")
    kb.add_dataset("kaist", reference / "kaist-concrete.csv")
    rows = kb.training_records("dnssm", source="kaist")
    for i in rows.index[rows["age_days"] == 28]:
        errors = model.predict(rows.drop(i), rows.loc[[i]])["value"] / rows["value"].drop(i) - 1
        assert errors.abs().median() < 0.15


def test_only_the_furthest_of_a_mixs_many_conflicts_are_named(ask):
    values = [*np.linspace(14, 16, 60), 100, 110, 120, 130, 140, 150]
    conflict = ask("dnssm", *(TESTED | {"mix": "A", "value": v} for v in values))["conflict"][0]
    assert conflict.startswith("the measured 150 is higher")
    assert conflict.endswith("and 2 more of its results disagree")
