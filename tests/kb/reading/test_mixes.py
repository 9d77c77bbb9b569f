import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from mixlife.kb.reading import read_mixes, read_table

NAN = float("nan")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("w_b=0.4", {"cement_pct": 100, "slag_pct": 0, "binder_kg_m3": NAN, "air_pct": NAN}),
        ("dnssm=8", {"cement_pct": NAN, "slag_pct": NAN}),
        ("w_b=0.4,slag_pct=n.r.", {"cement_pct": NAN, "slag_pct": NAN, "fly_ash_pct": 0}),
        ("w_b = 0.4 , water_kg_m3=160, slag_pct=25", {"binder_kg_m3": 400, "slag_kg_m3": 100}),
        ("cement_kg_m3=300,fly_ash_pct=25,water_kg_m3=160", {"w_b": 0.4, "fly_ash_kg_m3": 100}),
        ("Cement alone=190 kg/m3,GGBS=50 %", {"binder_kg_m3": 380, "slag_kg_m3": 190}),
        ("Cement=400 kg/m3,PFA=20 %,water_kg_m3=160,w_b=0.4", {"cement_kg_m3": 320}),
        ("Cement=320 kg/m3,PFA=20 %,water_kg_m3=160,w_b=0.4", {"cement_kg_m3": 320}),
        ("binder_kg_m3=500,silica_fume_kg_m3=17.2,SF=3 %", {"silica_fume_pct": 3.44}),
        ("w_b=0.4,silica_fume_pct=0.5", {"silica_fume_pct": 0.5}),
        ("binder_kg_m3=400,slag_kg_m3=100", {"cement_kg_m3": 300, "w_b": NAN}),
        ("cement_kg_m3=400,silica fume=10 % of cement", {"binder_kg_m3": 440}),
        ("cement_kg_m3=400,water_kg_m3=180,w_b=0.4", {"w_b": 0.45, "declared_w_b": 0.4}),
        ("cement_kg_m3=300,slag_kg_m3=100,water_kg_m3=150,w/c=0.5", {"declared_w_b": 0.375}),
        ("cement_kg_m3=360,RHA=40 kg/m3,water_kg_m3=160", {"w_b": 0.4, "cement_pct": 90}),
        ("binder_kg_m3=400,water_pct=40,aggregate_pct=450", {"w_b": 0.4, "aggregate_kg_m3": 1800}),
        ("binder_kg_m3=400,SP=500 mL/100 kg", {"superplasticizer_kg_m3": 2.16}),
        ("cement=450 g,water=225 g,sand=1350 g", {"w_b": 0.5, "cement_kg_m3": NAN}),
        ("cement=400 kg,water=160 kg", {"w_b": 0.4, "cement_kg_m3": 400}),
        ("coarse_aggregate_kg_m3=700,RCA=300 kg/m3", {"recycled_aggregate_pct": 30}),
        ("coarse_aggregate_kg_m3=1000,RCA=30 %", {"recycled_aggregate_kg_m3": 300}),
        ("coarse_aggregate_kg_m3=500,RCA=50 %", {"recycled_aggregate_kg_m3": 500}),
        ("fine_aggregate_kg_m3=1400,coarse_aggregate_kg_m3=0", {"material": "mortar"}),
        ("w/b=0,4, slag=50%, cement type=CEM I 52,5 N", {"cement_type": "CEM I 52,5 N"}),
    ],
)
def test_what_follows_is_filled_in(text, expected):
    reading = read_mixes(text)
    assert not reading.problems
    assert reading.rows.loc[0, [*expected]].to_dict() == approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("w_b=4.5", "w/b 4.5 is impossible"),
        ("w_b=0.4,slag_pct=70,fly_ash_pct=40", "add up to 110 %"),
        ("w_b=0.4,cement_pct=80,slag_pct=40", "add up to 120 %"),
        ("w_b=0.4,slag_pct=-5", "slag -5 is impossible"),
        ("binder_kg_m3=400,slag_kg_m3=450", "over 100 %"),
        ("binder_kg_m3=400,slag_kg_m3=100,slag_pct=50", "its mass is 25 %"),
        ("cement_kg_m3=100,water_kg_m3=400", "From the amounts given, w/b 4 is impossible"),
        ("cement_kg_m3=0,water_kg_m3=160", "no binder"),
        ("w_b=<0.45", "is a limit"),
        ("w_b=inf", "not a number"),
        ("w_b=0.4,slag_pct=50 MPa", "is in MPa"),
        ("w_b=0.4,age_days=0", "age 0 is impossible"),
        ("w_b=0.4,zone=attic", "not a known zone"),
    ],
)
def test_impossible_mixes_are_refused_with_the_reason(text, reason):
    reading = read_mixes([text, "w_b=0.5"])
    assert reading.rows["mix"].tolist() == ["mix 2"]
    assert reason in reading.problems[0].message and text in reading.problems[0].place


def test_a_blank_addition_is_none_but_a_blank_admixture_is_unknown(read):
    reading = read("w_b,slag_pct,superplasticizer_pct\n0.4,50,1\n0.4,,\n")
    assert reading.rows["slag_pct"].tolist() == [50, 0] and "n.r." in reading.notes[0]
    assert np.isnan(reading.rows["superplasticizer_pct"][1])


def test_one_unknown_gravel_leaves_the_total_unknown(read):
    rows = read("Gravel 4/10 (kg/m3),Gravel 10/20 (kg/m3)\n350,700\n350,n.r.\n").rows
    assert rows["coarse_aggregate_kg_m3"].tolist() == approx([1050, NAN], nan_ok=True)


@given(st.integers(250, 600), st.integers(25, 70), st.integers(2, 60), st.integers(2, 35))
def test_masses_and_shares_give_the_same_mix(binder, w_b, slag, fly_ash):
    shares = f"binder_kg_m3={binder},w_b={w_b / 100},slag_pct={slag},fly_ash_pct={fly_ash}"
    parts = {"cement": 100 - slag - fly_ash, "slag": slag, "fly_ash": fly_ash, "water": w_b}
    masses = ",".join(f"{name}_kg_m3={binder * part / 100}" for name, part in parts.items())
    rows = read_mixes([shares, masses]).rows.drop(columns="declared_w_b").select_dtypes(float)
    np.testing.assert_allclose(rows.iloc[0], rows.iloc[1])


def test_a_blank_under_a_mapped_coarse_aggregate_is_no_sign_of_mortar():
    mix = {"cement_kg_m3": 550, "water_kg_m3": 240, "fine_aggregate_kg_m3": 1500, "G1": None}
    rows = read_table(mix, mapping={"columns": {"G1": "coarse_aggregate_kg_m3"}}).rows
    assert rows["material"].tolist() == ["concrete"]
