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


def test_one_slip_among_several_results_does_not_drag_the_rest(ask):
    sound = [TESTED | {"value": value} for value in (14, 15, 16, 15, 14.5)]
    with_slip = ask("dnssm", OTHER, *sound, TESTED | {"value": 150})
    assert with_slip["value"][0] == pytest.approx(ask("dnssm", OTHER, *sound)["value"][0], rel=0.1)
    assert "150 is higher" in with_slip["conflict"][6]


def test_a_bound_conflicts_only_if_the_model_lies_beyond_it(ask):
    low, high = (TESTED | {"qualifier": "<", "value": value} for value in (0.5, 100))
    assert list(ask("dnssm", low, high)["conflict"]) == [
        "the measured <0.5 is lower than the model expects",
        "",
    ]


def test_an_accelerated_result_answers_only_for_accelerated_tests(ask):
    natural = {"w_b": 0.55, "exposure_days": 365, "source": "lab"}
    fast = natural | {"co2_pct": 3, "exposure_days": 28}
    answers = ask(
        "carbonation_depth", fast | {"value": 5.0}, fast | {"exposure_days": 112}, natural
    )
    assert answers["value"][1] == pytest.approx(10, rel=0.15)  # the square-root law
    assert answers["outside"][1]
    assert answers["calibrated_on"][2] == ""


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

    results = calibration.Results(points[:3], prior[:3] + shifts, np.zeros(3), np.zeros(3, bool))
    mean, variance, _ = calibration.estimate(surface, points[3:], results)
    np.testing.assert_allclose(mean, prior[3:] + gain @ shifts, rtol=1e-6)
    np.testing.assert_allclose(variance, np.diag(joint[3:, 3:] - gain @ joint[:3, 3:]), rtol=1e-6)


def test_a_source_with_very_many_results_is_calibrated_in_parts(monkeypatch):
    monkeypatch.setattr(calibration, "MOST_RESULTS", 40)
    monkeypatch.setattr(calibration, "_BLOCK", 40)
    model = default_model("dnssm")
    rows = pd.DataFrame({"w_b": 0.4, "slag_pct": np.linspace(0, 60, 100)})
    doubled = 2 * model.predict(rows)["value"]
    rows["source"] = "lab"
    answers = model.predict(rows, rows.assign(value=doubled)[::-1])
    np.testing.assert_allclose(answers["value"], doubled, rtol=0.05)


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


def test_one_kaist_result_predicts_the_other_seven(db, reference):
    model = default_model("dnssm")
    kb.add_dataset("kaist", reference / "kaist-concrete.csv")
    rows = kb.training_records("dnssm", source="kaist")
    for i in rows.index[rows["age_days"] == 28]:
        errors = model.predict(rows.drop(i), rows.loc[[i]])["value"] / rows["value"].drop(i) - 1
        assert errors.abs().median() < 0.15
