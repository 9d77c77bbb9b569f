"""The ageing rule and a mix's own evidence, from the file to the verdict. Every mix is made up."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixlife import Project, chloride_life, kb, predict, screen
from mixlife.kb.vocabulary import ADDITIONS

CASES = Path(__file__).parents[2] / "cases" / "life"
SITE = {"exposure": "XS3", "life_years": 100, "temperature_c": 7, "surface_chloride_pct": 3}
PIER = Project.read(cover_mm=70, additions="in full", **SITE)


def case(name, **more):
    return screen(CASES / name, project=Project.read(PIER, **more)).mixes.set_index("mix")


@pytest.mark.parametrize(
    ("mix", "basis", "mean", "sd"),
    [
        ("w_b=0.45,limestone_pct=15", "portland", 0.30, 0.12),
        ("w_b=0.45,fly_ash_pct=16.7", "fly_ash", 0.60, 0.15),  # 20 % of the cement
        ("w_b=0.45,cement_type=CEM III/B", "slag", 0.45, 0.20),
        ("w_b=0.45,slag_pct=33", "interpolated", 0.375, np.hypot(0.16, 0.0825)),
        ("w_b=0.45,fly_ash_pct=25,silica_fume_pct=5", "interpolated", 0.60, np.hypot(0.15, 0.05)),
        ("w_b=0.45,fly_ash_pct=25,ageing_exponent=0.4", "stated", 0.40, 0.15),
    ],
)
def test_each_binder_gets_one_exponent(mix, basis, mean, sd):
    life = chloride_life(PIER, 5, mix=mix)
    assert life.ageing == basis
    assert (life.ageing_mean, life.ageing_sd) == pytest.approx((mean, sd))


def test_the_predictor_ages_a_mix_by_the_same_rule():
    mix = {"w_b": 0.45, "slag_pct": 30, "fly_ash_pct": 8, "silica_fume_pct": 4}
    young, old = predict("dnssm", [mix | {"age_days": age} for age in (28, 280)])["value"]
    assert np.log10(young / old) == pytest.approx(chloride_life(PIER, mix=mix).ageing_mean, 1e-3)


def test_a_mix_above_fibs_scope_is_told_so_and_is_less_certain():
    life = chloride_life(PIER, mix="w_b=0.58,fly_ash_pct=40,dnssm=7")
    assert "equivalent w/c of 0.73 is outside the 0.40 to 0.62" in life.notes[0]
    assert life.beta < chloride_life(PIER, mix="w_b=0.45,fly_ash_pct=40,dnssm=7").beta - 0.2


def test_the_cover_has_no_step_and_the_better_concrete_needs_less():
    cover = case("binder-steps.csv")["cover_needed_mm"]
    assert cover["FA19"] == cover["FA20"] == 57 and abs(cover["S65"] - cover["S66"]) <= 1
    assert cover["FA30+SF4"] < cover["FA30"] and cover["S70+SF5"] < cover["S66"]


def test_results_that_age_slowly_fail_a_mix_and_say_why():
    found = case("slow-ageing.csv", cover_mm=75).iloc[0]
    slope = np.polyfit(np.log([28, 90, 180]), np.log([6.0, 5.1, 4.7]), 1)[0]
    assert found["ageing_fitted"] == pytest.approx(-slope) == pytest.approx(0.13, abs=0.005)
    assert found["verdict"] == "fails" and "age slowly (exponent 0.13)" in found["reason"]


def test_results_at_three_ages_are_used_and_not_asked_for():
    found = case("own-ageing.csv").iloc[0]
    assert (found["verdict"], found["next_test"]) == ("meets", "")
    assert "1.3 at 365 d) give an ageing exponent of 0.58" in found["notes"]
    assert 0.525 < found["ageing_mean"] < found["ageing_fitted"]
    alone = chloride_life(PIER, mix=CASES / "own-ageing.csv")
    assert (alone.beta, alone.age_days) == pytest.approx((found["beta"], 365))


SLAG = {"cement_type": "CEM III/B 42.5N", "cement_kg_m3": 400, "water_kg_m3": 152}
QUAY = Project("XS3", 75, 100, 10, 3)


def results(name, by_age):
    return [SLAG | {"mix": name, "age_days": age, "dnssm": x} for age, x in by_age.items()]


def test_two_ages_do_not_reverse_a_verdict():
    series = {
        "early": {28: 2.1},
        "slow": {28: 2.1, 91: 1.9},
        "began worse": {28: 3.5, 91: 1.9},
        "twice at 91 d": {28: 3.5, 90: 1.9, 92: 1.9},
        "three ages": {28: 3.5, 91: 1.9, 180: 1.35},
        "poor": {28: 6, 91: 5},
    }
    rows = [row for name, own in series.items() for row in results(name, own)]
    found = screen(rows, project=QUAY).mixes.reset_index(drop=True)
    assert found["verdict"].tolist() == ["meets", *["cannot tell"] * 3, "meets", "fails"]
    assert set(found["next_test"][1:4]) == {"Test it at a third age, such as 180 d"}
    assert "age slowly (exponent 0.08)" in found["reason"][1]
    assert "two ages cannot lengthen a life" in found["notes"][2].lower()


@pytest.mark.parametrize("first", [1.5, 2.1, 2.5, 2.8, 3.5, 9])
def test_two_ages_never_need_less_cover_than_the_last_result_alone(first):
    rows = results("both", {28: first, 91: 1.9})
    both, last = screen([*rows, *results("last", {91: 1.9})], project=QUAY).mixes["cover_needed_mm"]
    assert both >= last and both == chloride_life(QUAY, mix=rows).cover_needed_mm


def test_a_prediction_that_is_short_only_by_its_uncertainty_says_so():
    mix = {"w_b": 0.38, "binder_kg_m3": 420, "slag_pct": 48, "silica_fume_pct": 5}
    project = Project.read(QUAY, cover_mm=77, additions="in full")
    found = screen([mix, mix | {"w_b": 0.42}], project=project).mixes
    assert set(found["verdict"]) == {"cannot tell"}
    assert (found["dnssm"] <= found["dnssm_needed"]).tolist() == [True, False]
    assert found["reason"].str.contains("prediction is uncertain").tolist() == [True, False]


def test_a_stated_exponent_is_one_mixs_and_cannot_overrule_its_results(db):
    rows = pd.read_csv(CASES / "slow-ageing.csv").assign(**{"Ageing exponent": [0.6, None, None]})
    other = rows[:1].assign(Mix="other", **{"Ageing exponent": None})
    found = screen(pd.concat([rows, other], ignore_index=True), project=PIER).mixes
    assert found["ageing"].tolist() == ["stated", "fly_ash"]
    assert found["verdict"][0] == "cannot tell" and "only 0.13" in found["reason"][0]
    kb.add(rows[:1], source_key="made-up")
    assert kb.query(source="made-up")["ageing_exponent"].tolist() == [0.6]


def test_a_screenings_exponent_does_not_come_back_as_a_stated_one(run, tmp_path):
    site = ("--exposure", "XS3", "--life", 100, "--cover", 70, "--temperature", 7)
    site += ("--surface-chloride", 0.5)
    first = run("screen", CASES / "binder-steps.csv", *site, "--format", "csv").stdout
    (tmp_path / "report.csv").write_text(first, encoding="utf-8")
    page = tmp_path / "report.html"
    again = run("screen", tmp_path / "report.csv", *site, "--format", "json", "--html", page).stdout
    assert "stated" not in {mix["ageing"] for mix in json.loads(again)["mixes"]}
    for output in (first, again, page.read_text("utf-8")):  # a doubtful input is in every one
        assert "multiply it by about six" in output


def test_bulk_diffusion_gives_a_life_as_a_dnssm_of_its_final_age_would():
    life = chloride_life(PIER, mix="w_b=0.4,bulk_diffusion=1.5,age_days=28,exposure_days=90")
    assert (life.test, life.predicted) == ("bulk_diffusion", False)
    assert life.beta == pytest.approx(chloride_life(PIER, 1.5, "portland", age_days=118).beta)


def test_a_forecast_passes_through_a_coefficient_from_a_cold_site():
    mix = {"w_b": 0.4, "bulk_diffusion": 0.5, "age_days": 1, "exposure_days": 7300}
    life = chloride_life(Project.read(PIER, life_years=20), mix=mix)
    assert life.apparent_diffusion == pytest.approx(0.5, rel=0.03)


SHARES = {"fly_ash": 55, "slag": 80, "silica_fume": 14, "metakaolin": 30}
MIXES = st.fixed_dictionaries(
    {"w_b": st.floats(0.3, 0.65), "dnssm": st.floats(0.5, 20)},
    optional={f"{name}_pct": st.floats(0, SHARES.get(name, 19)) for name in ADDITIONS},
).filter(lambda mix: sum(x for name, x in mix.items() if name.endswith("_pct")) < 90)
SITES = st.builds(
    Project,
    st.sampled_from(["XS1", "XS3"]),
    st.just(60),
    st.floats(50, 120),
    st.floats(5, 27),
    st.just(3),
)


@settings(max_examples=25)
@given(mix=MIXES, project=SITES, measured=st.booleans())
def test_one_point_moves_the_cover_little_and_a_lower_dnssm_needs_no_more(mix, project, measured):
    mix = dict.fromkeys((f"{name}_pct" for name in ADDITIONS), 0) | mix
    lower = mix | {"dnssm": 0.9 * mix["dnssm"]}
    start = mix | {"dnssm": mix["dnssm"] if measured else None}
    more = [start | {f"{name}_pct": mix[f"{name}_pct"] + 1} for name in ADDITIONS]
    rows = pd.DataFrame([mix, lower, start, *more]).rename_axis("mix").reset_index()
    cover = screen(rows, project=project).mixes["cover_needed_mm"].to_numpy()
    assert not cover[1] > cover[0]
    assert not (np.abs(cover[3:] / cover[2] - 1) >= 0.1).any()


def test_an_assumed_exponent_asks_only_for_the_ages_that_are_missing():
    mix = {"w_b": 0.4, "binder_kg_m3": 420, "fly_ash_pct": 25, "silica_fume_pct": 8}
    found = screen(mix | {"dnssm": 5.5, "age_days": 91}, project=PIER).mixes.iloc[0]
    assert found["verdict"] == "cannot tell" and "at 28 d and 365 d" in found["next_test"]


def test_the_florida_bridges_from_their_mixes_alone(reference, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    from benchmarks.accuracy.bridges import bridges, errors

    ours, theirs = errors(bridges())["RMSE of ln"]
    assert ours < min(0.4, theirs / 3) and theirs == pytest.approx(1.34, abs=0.02)


def test_one_more_day_between_two_tests_moves_the_cover_little():
    def cover(days):
        mix = {"mix": "M", "w_b": 0.4, "fly_ash_pct": 20}
        rows = [mix | {"dnssm": 4, "age_days": 28}, mix | {"dnssm": 3.8, "age_days": days}]
        return chloride_life(PIER, mix=rows).cover_needed_mm

    assert np.abs(np.diff([cover(days) for days in range(34, 58, 2)])).max() <= 3
