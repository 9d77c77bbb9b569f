"""Tables whose meaning lies outside a column's header. All of them are made up."""

import numpy as np
import pandas as pd
import pytest

from mixlife.kb import MixlifeError
from mixlife.kb.reading import read_table


@pytest.mark.parametrize(
    ("binder", "slag", "fly_ash"),
    [
        ("CEM I + 50% GGBS", 50, 0),
        ("70% OPC + 30% FA", 0, 30),
        ("Type I/II with 20% Class F fly ash", 0, 20),
        ("CEM II/A-LL + 40 % GGBS + 7,5 % PFA", 40, 7.5),
        ("CEM I + 20-30% FA", 0, np.nan),
        ("OPC + slag", np.nan, 0),
        ("CEM III/B, 70 % slag", 0, 0),
        ("Portland slag cement", 0, 0),
        ("CEM II/B-S", 0, 0),
    ],
)
def test_additions_named_in_the_binder(binder, slag, fly_ash):
    rows = read_table(pd.DataFrame({"Binder": [binder, None], "w/b": 0.4})).rows
    assert rows["slag_pct"].tolist() == pytest.approx([slag, 0], nan_ok=True)
    assert rows["fly_ash_pct"].tolist() == pytest.approx([fly_ash, 0], nan_ok=True)


def test_an_addition_with_a_column_is_not_counted_twice(read):
    assert read("cement_type,w_b,slag_pct\nCEM I + 50% GGBS,0.4,50").rows["slag_pct"][0] == 50


@pytest.mark.parametrize(
    ("title", "age", "method"),
    [
        ("Table 7. Results at 56 days (NT Build 492)", 56, "NT Build 492"),
        ("91-day chloride migration coefficients", 91, None),
        ("Migration at 28 and 91 days", None, None),
        ("Migration at 28 days against 91 days", None, None),
        ("Migration of mixes cured for 7 days", None, None),
        ("Mixes with their 28-day strength (ASTM C39)", None, None),
        ("Results for a life of 100 years", None, None),
    ],
)
def test_a_title_gives_an_age_only_if_it_is_that_of_the_test(read, results, title, age, method):
    reading = read(f"{title}\nMix,w/b,Dnssm\nA,0.4,5")
    assert results(reading, "age_days", "method") == [("A", "dnssm", 5, age, method)]


@pytest.mark.parametrize(
    "text",
    [
        "Carbonation in 4 % CO2\nMix,w/b,Carbonation depth (mm),\n,,28 d,56 d\nA,0.5,3,4",
        "Mix,w/b,CO2 (%),Time (weeks),Depth (mm)\nA,0.5,4,4,3\n,,,8,4",
        "Mix,w/b,CO2 (%),Age (d),Carbonation depth (mm)\nA,0.5,4,28,3\nA,0.5,4,56,4",
        "Carbonation depth (mm) in 4 % CO2\nTime (weeks),A\n4,3\n8,4",
    ],
)
def test_a_carbonation_series_in_several_layouts(read, results, text):
    assert results(read(text), "exposure_days", "co2_pct") == [
        ("A", "carbonation_depth", 3, 28, 4),
        ("A", "carbonation_depth", 4, 56, 4),
    ]


def test_the_chambers_co2_is_not_that_of_natural_carbonation(read, results):
    reading = read("""
        Mix,Natural carbonation 1 yr (mm),Accelerated carbonation 28 d (mm),CO2 (%)
        A,3,9,4
    """)
    assert [result[2:] for result in results(reading, "co2_pct")] == [(3, None), (9, 4)]


@pytest.mark.parametrize(
    "headers", ["Mix,RCPT (C),\n,Control,Treated", "Mix,RCPT untreated (C),RCPT MICP-treated (C)"]
)
def test_control_and_treated_side_by_side(read, results, headers):
    assert results(read(f"{headers}\nA,4200,3000"), "treatment") == [
        ("A", "charge_passed", 4200, None),
        ("A", "charge_passed", 3000, "micp"),
    ]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Mix,Specimen,Strength\nA,1,50\nA,2,52\nA,Mean,51\nA,Std. dev.,1.4", [50, 52]),
        ("Mix,Specimen,Strength\nA,1,50\n,2,52\n,Mean,51\n,CoV (%),2.8", [50, 52]),
        ("Mix,Specimen,Strength\nA,Mean,51\nA,SD,1.4", [51]),
        ("Mix,Strength\nMin,30\nMax,52", [30, 52]),
        ("Mix,Strength\nA,30\nB,52\nMin,30\nMax,52", [30, 52]),
        ("Mix,Strength (MPa),,\n,Cube 1,Cube 2,Average\nA,50,52,51", [51]),
        ("Item,SG,A,B,Average\nCement (kg/m3),3.1,400,300,350\nStrength (MPa),,50,40,45", [50, 40]),
        ("Mix,Strength 28d\nSlag,50\nFly ash,45\nSilica fume,60\nOPC,52", [50, 45, 60, 52]),
        ("Mix,w/b,7d (MPa),28d (MPa)\nA,0.5,30,45", [30, 45]),
        ("Mix w/b Strength\nA 0.4 50\nB 0.5 40", [50, 40]),
    ],
)
def test_each_result_is_read_once_and_no_statistic_is(read, text, values):
    reading = read(text)
    assert (reading.measurements["value"].tolist(), reading.problems) == (values, [])


@pytest.mark.parametrize(
    "text",
    [
        "sd,property,value,unit\n2,strength,50,MPa",
        "strength,dnssm,strength_sd,dnssm_sd\n50,5,2,0.4",
        "Mix,Strength 28 d (MPa),\n,Mean,CoV (%)\nA,50,4",
    ],
)
def test_a_spread_finds_its_result(read, text):
    assert read(text).measurements["sd"][0] == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C,S,FA,CA,W\n200,200,700,1100,160", {"slag_pct": 50, "fine_aggregate_kg_m3": 700}),
        ("C,FA,S,G,W\n300,100,700,1100,160", {"fly_ash_pct": 25, "fine_aggregate_kg_m3": 700}),
        ("w/b,S/a (%)\n0.4,44", {"slag_pct": 0}),
        ("Cement,Water,Additional water (kg/m3)\n380,190,45", {"w_b": 0.5}),
        ("Cement,Sand,Water\n510,1530,255", {"material": "mortar"}),
        ("Cement,Sand,Water\n350,750,175", {"material": "concrete"}),
        ("Mortars\nCement (g),Sand (g),Water (g)\n450,1350,225", {"material": "mortar"}),
        ("Concrete,w/b\nPC,0.4\nFA30,0.5", {"mix": "PC"}),
        ("w/b,Chloride class,Proportions (C:S:G)\n0.4,Cl 0.2,1:2:4", {"w_b": 0.4}),
        ("Material,A (lb/yd3),B (lb/yd3)\nCement,600,500\nWater,240,250", {"cement_kg_m3": 355.97}),
    ],
)
def test_the_make_up_of_a_mix(read, text, expected):
    assert read(text).rows.loc[0, [*expected]].to_dict() == pytest.approx(expected, abs=0.01)


def test_w_c_is_doubted_where_it_rises_as_the_cement_falls(read):
    text = "Mix,w/c,Fly ash (%)\nA,0.45,0\nB,0.60,25"
    with pytest.raises(MixlifeError, match="'w/c': 'water to cement alone'"):
        read(text)
    for meaning, w_b in (("water to cement alone", 0.45), ("w_b", 0.6)):
        assert read(text, mapping={"columns": {"w/c": meaning}}).rows["w_b"][1] == w_b
    assert read(text.replace("0.60", "0.45")).rows["w_b"][1] == 0.45


def test_a_blank_in_our_own_source_column_after_the_mix_is_no_source(read):
    assert read("mix,source,w_b\nA,Lab,0.4\nB,,0.5").rows["source"].tolist() == ["Lab", None]
    assert read("source,mix,w_b\nLab,A,0.4\n,B,0.5").rows["source"].tolist() == ["Lab", "Lab"]


@pytest.mark.parametrize(
    "mixes",
    [
        "mix,cement_kg_m3,slag_kg_m3,water_kg_m3\nA,200,200,160",
        "mix,w/c,slag_pct\nA,0.4,50\nA,0.4,50",
        "mix,w_b,slag_pct,age_days,strength\nA,0.4,50,7,30\nA,0.4,50,28,50",
    ],
)
def test_results_that_repeat_w_b_still_join_their_mix(write, mixes):
    reading = read_table([write(mixes, "a.csv"), write("mix,w_b,dnssm\nA,0.4,3", "b.csv")])
    assert not reading.problems
    assert set(reading.rows["slag_pct"]) == {50}
    assert (reading.measurements["property"] == "dnssm").sum() == 1


def test_namesakes_that_are_not_joined_are_pointed_out(write):
    files = [write("mix,slag_pct\nA,50", "a.csv"), write("mix,w_b,dnssm\nA,0.4,3", "b.csv")]
    assert any("A is in a.csv too" in note for note in read_table(files).notes)
