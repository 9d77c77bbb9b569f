"""The rules of a verdict, on made-up mixes with made-up predictions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixlife.kb.arrays import floats, texts
from mixlife.kb.messages import MixlifeError
from mixlife.kb.mix.conditions import specimen_shapes
from mixlife.kb.vocabulary import BINDERS, MIX_QUANTITIES
from mixlife.models import assessment
from mixlife.models.life import Project, carbonation_life, chloride_life
from mixlife.models.predictions import Predictions
from mixlife.models.screening.table import screening_table
from mixlife.models.verdicts.judging import assumptions, judge, reliability_curves

PIER = Project("XS3", 75, 100, 10, 3)
NO_RESULTS = pd.DataFrame(
    columns=["number", "property", "value", "qualifier", "age_days", "method", "sheltered"]
)


def mix(water=150, tested=None, age=28, **given):
    """A mix, from masses in kg/m³, with its made-up results and predictions."""
    masses = {name: given.pop(name, 0) for name in BINDERS}
    binder = sum(masses.values())
    row = dict.fromkeys(MIX_QUANTITIES, np.nan) | {
        "mix": "M",
        "named": True,
        "material": "concrete",
        "cement_type": "CEM I",
        "w_b": water / binder,
        "binder_kg_m3": binder,
        "water_kg_m3": water,
        "dnssm": tested or 5.0,
        "dnssm_ln_sd": 0.4,
        "strength": 55.0,
        "strength_ln_sd": 0.2,
        **{f"{name}_pct": 100 * mass / binder for name, mass in masses.items()},
    }
    return row | ({"measured_dnssm": tested, "measured_age_days": age} if tested else {}) | given


def assessed(rows):
    rows = pd.DataFrame(rows)
    unknown, none = np.full(len(rows), np.nan), np.full(len(rows), None)
    untested = assessment.Test(*[unknown] * 5, none, none, none)

    def estimate(name, outside, measured, **test):
        value, ln_sd = floats(rows, name), floats(rows, f"{name}_ln_sd")
        outside = (floats(rows, outside) == 1) | np.isnan(value)
        predicted = replace(Predictions.blank(len(rows)), outside=outside, no_w_b=np.isnan(value))
        test = replace(untested, **test)
        return assessment.Estimate(predicted, test, measured, value, value, value, ln_sd)

    dnssm, age = floats(rows, "measured_dnssm"), floats(rows, "measured_age_days")
    at_28 = (dnssm > 0) & (np.nan_to_num(age, nan=28) == 28)
    depth = {
        "value": floats(rows, "measured_carbonation_mm"),
        "exposure_days": floats(rows, "carbonation_days"),
        "co2_pct": floats(rows, "carbonation_co2_pct"),
    }
    method, strength_measured = (
        texts(rows, "measured_method"),
        floats(rows, "strength_measured") == 1,
    )
    return assessment.Assessment(
        rows[["mix", "named", "material", "cement_type", *MIX_QUANTITIES]],
        NO_RESULTS,
        estimate("dnssm", "outside", at_28, value=dnssm, age_days=age, method=method),
        estimate("strength", "strength_outside", strength_measured, shape=specimen_shapes(rows)),
        estimate("carbonation_depth", "", unknown > 0, **depth),
        *[untested] * 3,
    )


def judged(rows, project):
    found = assessed(rows)
    return screening_table(found, judge(found, project))


def fly_ash(**given):
    return mix(cement=320, fly_ash=110, **given)


def one(row, project=PIER, **settings):
    return judged([row], replace(project, settings=settings)).iloc[0]


@pytest.mark.parametrize(
    ("row", "verdict", "words"),
    [
        (fly_ash(tested=7), "meets", "β 1.61 on Dnssm 7 at 28 d"),
        (fly_ash(tested=9, age=7), "promising", "too young"),
        (fly_ash(tested=30, age=7), "cannot tell", "too young"),
        (fly_ash(tested=2, measured_method="AASHTO T 357"), "promising", "AASHTO T 357 is not"),
        (fly_ash(tested=7, measured_method="rapid chloride migration"), "meets", "β 1.61"),
        (mix(cement=400, tested=2.4, cement_type="Hochofen"), "cannot tell", "ageing exponent"),
        (fly_ash(dnssm=7), "promising", "predicted"),
        (fly_ash(dnssm=12), "cannot tell", "a test could pass"),
        (fly_ash(dnssm=25), "fails", "Predicted β"),
        (fly_ash(tested=12), "fails", "mm of cover"),
        (fly_ash(dnssm=25, outside=True), "cannot tell", "Outside the data"),
        (fly_ash(tested=7, outside=True), "meets", "β 1.61"),
        (fly_ash(dnssm=np.nan), "cannot tell", "give its w/b"),
        (fly_ash(tested=3, material="mortar"), "cannot tell", "mortar"),
        (fly_ash(tested=25, material="mortar"), "cannot tell", "mortar"),
        (fly_ash(tested=3, binder_kg_m3=np.nan), "cannot tell", "binder content"),
        (fly_ash(tested=3, cement_pct=np.nan), "cannot tell", "share of each addition"),
        # With no published exponent, a mix fails only if its own could hardly save it.
        (fly_ash(silica_fume=20, tested=7), "meets", "β 1.55"),
        (fly_ash(silica_fume=20, tested=12), "cannot tell", "its own could pass"),
        (fly_ash(silica_fume=20, tested=25), "fails", "mm of cover"),
        (mix(cement=400, water=190, tested=1), "fails", "w/c 0.475 is over XS3's 0.45"),
        (mix(cement=330, water=140, tested=1), "fails", "330 kg/m³ is under XS3's 340"),
        (mix(cement=300, limestone=60, tested=1), "fails", "w/c 0.500 by k-value"),
        (mix(cement=300, metakaolin=60, tested=1), "cannot tell", "no rule for calcined clay"),
        (mix(cement=360, metakaolin=40, tested=1), "meets", "β"),
        (mix(cement=250, metakaolin=60, tested=1), "fails", "0.484"),
    ],
)
def test_verdicts(row, verdict, words):
    found = one(row)
    assert found["verdict"] == verdict
    assert words in found["reason"]
    assert bool(found["next_test"]) == (verdict != "meets")


def test_it_is_the_same_model_as_the_life_command():
    found, life = one(fly_ash(tested=3.1, age=91)), chloride_life(PIER, 3.1, "fly-ash", age_days=91)
    for name in ("pf", "beta", "life_low", "life_median", "cover_needed_mm", "dnssm_needed"):
        assert found[name] == pytest.approx(getattr(life, name))


def test_an_undated_result_is_taken_as_28_days_and_said():
    found = one(fly_ash(tested=7, age=np.nan))
    assert found["beta"] == pytest.approx(1.61, abs=0.01)
    assert "no age" in found["notes"]


def test_the_projects_own_exponent_settles_a_ternary_binder():
    found = one(fly_ash(silica_fume=20, tested=7), ageing_other={"mean": 0.6, "sd": 0.15})
    assert (found["verdict"], round(found["beta"], 2)) == ("meets", 1.61)


@pytest.mark.parametrize(
    ("row", "counted"),
    [
        (mix(cement=300, fly_ash=100), 300 + 0.4 * 99),
        (mix(cement=300, fly_ash=100, cement_type="CEM II/A-LL"), 300 + 0.4 * 75),
        (mix(cement=150, slag=250), 150 + 0.6 * 150),
        (mix(cement=300, silica_fume=50), 300 + 2 * 33),
        (mix(cement=390, cement_type="CEM III/B"), 390),
        (mix(cement=350, fly_ash=50, cement_type="CEM III/A"), 350),
    ],
)
def test_k_values(row, counted):
    found = one(row)
    assert found["counted_cement_kg_m3"] == pytest.approx(counted)
    assert found["w_c_eq"] == pytest.approx(150 / counted)


def test_each_class_counts_silica_fume_by_its_own_k_value():
    row = mix(cement=220, slag=180, silica_fume=20, water=160, tested=1, air_pct=5)
    assert one(row, replace(PIER, exposure="XS3/XC4"))["verdict"] == "meets"
    found = one(row, replace(PIER, exposure="XS3/XF4"))
    assert (found["verdict"], found["unconfirmed"]) == ("fails", "k-value of silica fume")


@pytest.mark.parametrize(
    ("masses", "settings", "verdict"),
    [
        ({"cement": 280}, {}, "fails"),
        ({"cement": 309}, {}, "fails"),
        ({"cement": 310}, {}, "meets"),
        ({"cement": 280, "fly_ash": 80}, {}, "meets"),
        ({"cement": 280, "metakaolin": 40}, {}, "cannot tell"),
        ({"cement": 280}, {"min_cement_kg_m3": 310}, "meets"),
    ],
)
def test_silica_fume_makes_up_at_most_30_kg_of_the_least_cement(masses, settings, verdict):
    row = mix(silica_fume=30.5, water=125, tested=2, **masses)
    found = one(row, Project("XS3", resistance_class="very high"), **settings)
    assert found["verdict"] == verdict
    assert ("under the 310 that XS3 needs" in found["reason"]) == (verdict == "fails")
    assert ("least cement beside silica fume" in found["unconfirmed"]) == (verdict != "meets")


def test_project_limits_override_en_206():
    row = mix(cement=280, fly_ash=120, water=168, tested=3)
    assert one(row)["verdict"] == "fails"
    assert one(row, max_w_c=0.55, min_cement_kg_m3=300)["verdict"] == "meets"
    assert one(row, additions="in full")["verdict"] == "meets"
    assert one(row, limits="own")["verdict"] == "meets"
    assert "the project's 0.4" in one(row, additions="in full", max_w_c=0.4)["reason"]


@pytest.mark.parametrize(
    ("mean", "specimen", "verdict"),
    [
        (58, "cube", "meets"),
        (55, "cube", "cannot tell"),
        (49, "150 mm cube", "fails"),
        (49, "cylinder", "meets"),
        (49, None, "cannot tell"),
        (39, None, "fails"),
    ],
)
def test_a_mean_strength_needs_a_margin_over_its_class(mean, specimen, verdict):
    row = fly_ash(tested=3, strength=mean, specimen=specimen, strength_measured=True)
    found = one(row, replace(PIER, strength="C40/50"))
    assert found["verdict"] == verdict
    assert "margin" in found["unconfirmed"]


@pytest.mark.parametrize(
    ("predicted", "verdict"), [(60, "promising"), (48, "cannot tell"), (25, "fails")]
)
def test_a_named_strength_is_never_met_on_a_prediction(predicted, verdict):
    row = fly_ash(tested=3, strength=predicted)
    project = replace(PIER, strength="C40/50")
    assert one(row, project)["verdict"] == verdict
    assert one(row | {"strength_outside": True}, project)["verdict"] == "cannot tell"


@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        (fly_ash(tested=5), "meets"),
        (fly_ash(tested=5.1), "fails"),
        (fly_ash(tested=3.1, age=91, dnssm=6.3, dnssm_ln_sd=0.2), "cannot tell"),
        (fly_ash(tested=6, age=91), "fails"),
        (fly_ash(tested=6, age=7, dnssm=3), "promising"),
        (fly_ash(dnssm=10), "fails"),
    ],
)
def test_a_class_is_judged_at_28_days(row, verdict):
    assert one(row, Project(resistance_class="very high"))["verdict"] == verdict


def test_carbonation_needs_a_measured_depth():
    wall = Project("XC4", 35, 50)
    test = {"measured_carbonation_mm": 8.4, "carbonation_days": 70, "carbonation_co2_pct": 3}
    found = one(fly_ash(**test), wall)
    assert (found["verdict"], found["mechanism"]) == ("meets", "carbonation")
    life = carbonation_life(wall, depth_mm=8.4, days=70, co2_pct=3)
    assert found["beta"] == pytest.approx(life.beta)
    assert one(fly_ash(**test), replace(wall, cover_mm=20))["verdict"] == "fails"
    for row in (fly_ash(), fly_ash(**test | {"carbonation_co2_pct": 20})):
        found = one(row, wall)
        assert found["verdict"] == "promising" and np.isnan(found["beta"])
        assert "limits only" in found["reason"]


def test_the_worse_mechanism_governs():
    test = {"measured_carbonation_mm": 30, "carbonation_days": 70, "carbonation_co2_pct": 3}
    rows = [fly_ash(tested=3, **test), fly_ash(tested=3), fly_ash(outside=True, **test)]
    mixes, project = pd.DataFrame(rows).assign(mix=list("abc")), replace(PIER, exposure="XS3/XC4")
    found = judged(mixes, project)
    assert found["mechanism"].fillna("").tolist() == ["carbonation", "chloride", ""]
    last = reliability_curves(assessed(mixes), project, np.arange(2)).groupby("mix")["beta"].last()
    assert last.to_dict() == pytest.approx({"a": found["beta"][0], "b": found["beta"][1]})


def test_limits_alone_show_no_life_and_half_a_site_is_refused():
    assert one(fly_ash(tested=1), Project("XS3"))["verdict"] == "cannot tell"
    with pytest.raises(MixlifeError, match=r"temperature_c(?s:.*)surface_chloride_pct"):
        one(fly_ash(), Project("XS3", 75, 100))
    with pytest.raises(MixlifeError, match="asks for nothing"):
        one(fly_ash(), Project(temperature_c=10))


def test_reliability_ranks_and_close_mixes_tie():
    rows = [mix(cement=390, cement_type="CEM III/B", tested=2), fly_ash(tested=4)]
    rows += [fly_ash(tested=4.2), fly_ash(dnssm=2), mix(cement=400, tested=10)]
    found = judged(pd.DataFrame(rows).assign(mix=list("abcde")), PIER)
    assert found["rank"].tolist() == [3, 1, 2, 4, 5]
    assert found["tied_with"].tolist() == ["", "c", "b", "", ""]


def test_embodied_carbon():
    rest = {"aggregate_kg_m3": 1800, "recycled_aggregate_kg_m3": 300, "superplasticizer_kg_m3": 3}
    other = 1500 * 0.00747 + 300 * 0.0061 + 3 * 1.88 + 0.15
    assert one(fly_ash(**rest))["co2_kg_m3"] == pytest.approx(320 * 0.84 + 110 * 0.022 + other)
    blended = one(mix(cement=400, cement_type="CEM III/B", **rest))
    assert blended["co2_kg_m3"] == pytest.approx(108 * 0.84 + 292 * 0.155 + other)
    fume = mix(cement=400, silica_fume=20, **rest)
    assert one(fume)["co2_kg_m3"] == pytest.approx(400 * 0.84 + 20 * 0.028 + other)
    assert one(fume)["co2_note"] == "With an unconfirmed factor for silica fume"
    trass = one(mix(cement=400, natural_pozzolan=40, **rest))
    assert np.isnan(trass["co2_kg_m3"]) and "co2_natural_pozzolan" in trass["co2_note"]
    assert one(fume, co2_silica_fume=0.1)["co2_kg_m3"] == pytest.approx(338 + other)


def test_assumptions_are_those_that_the_project_uses():
    names = set(assumptions(PIER)["name"])
    assert {"convection_mm", "critical_chloride_pct", "k_fly_ash", "co2_slag"} <= names
    assert "humidity_pct" not in names
    assert "convection_mm" not in set(assumptions(replace(PIER, exposure="XS2"))["name"])


MIXES = st.builds(
    mix,
    cement=st.integers(100, 500),
    fly_ash=st.sampled_from([0, 120]),
    slag=st.sampled_from([0, 300]),
    metakaolin=st.sampled_from([0, 0, 40]),
    tested=st.none() | st.floats(0.1, 50),
    age=st.sampled_from([28, 91]),
    dnssm=st.floats(0.1, 50),
    dnssm_ln_sd=st.floats(0.1, 2),
    outside=st.booleans(),
)


@settings(max_examples=15)
@given(st.lists(MIXES, min_size=1, max_size=6))
def test_a_verdict_is_the_mixs_own_and_meets_only_on_a_measurement(rows):
    mixes = pd.DataFrame(rows)
    found, alone = judged(mixes, PIER), one(rows[0])
    assert found.loc[0, ["verdict", "reason"]].tolist() == alone[["verdict", "reason"]].tolist()
    assert found["measured_dnssm"][found["verdict"] == "meets"].notna().all()
    assert (found["beta"][found["verdict"].isin(["meets", "promising"])] >= 1.3).all()
