"""Tables whose meaning lies outside a column's header. All of them are made up."""

import numpy as np
import pandas as pd
import pytest

from mixlife.kb import MixlifeError
from mixlife.kb.questions import OpenQuestions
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


KG = "Cement (kg/m3),Water (kg/m3)"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("w/b,Total SCM (%),Fly ash (%),GGBS (%)\n0.4,30,10,20", {"cement_pct": 70}),
        (
            "Cement (%),Fly ash (%),Water (%),Sand (%),Gravel (%)\n12,3,7.5,32,45.5",
            {"w_b": 0.5, "fly_ash_pct": 20},
        ),
        ("Cement (g),Sand (g),Water (g)\n450,1350,225", {"material": "mortar"}),
        ("w/b,SCBA%,FA%\n0.4,20,10", {"cement_pct": 70, "fly_ash_pct": 10}),
        ("Paste ID,w/b\nP1,0.4", {"material": "paste"}),
        ("Batch volume (m3),Cement (kg),Water (kg)\n0.9,315,153", {"cement_kg_m3": np.nan}),
        (
            f"{KG},Limestone (kg/m3),Basalt (kg/m3)\n400,180,1080,0",
            {"coarse_aggregate_kg_m3": 1080},
        ),
        (
            f"{KG},LWA (kg/m3),Sand (kg/m3),Gravel (kg/m3)\n400,180,500,700,0",
            {"material": "concrete", "aggregate_kg_m3": np.nan},
        ),
        (
            "Material,SSD mass (kg/m3),Batch mass (kg/m3)\nCement,400,400\nWater,160,116",
            {"w_b": 0.4},
        ),
        ("Constituants (lb/yd3),A,B\nCement,600,500\nWater,240,250", {"cement_kg_m3": 355.97}),
    ],
)
def test_amounts_are_read_with_the_columns_beside_them(read, text, expected):
    rows = read(text).rows
    assert rows.loc[0, [*expected]].to_dict() == pytest.approx(expected, abs=0.01, nan_ok=True)
    assert len(rows) == (2 if ",A,B" in text else 1)


@pytest.mark.parametrize(
    ("text", "header", "choice"),
    [
        (
            f"{KG},SCM (kg/m3),Fly ash (kg/m3),Slag (kg/m3)\n280,160,120,40,80",
            "SCM (kg/m3)",
            "ignore",
        ),
        (
            f"{KG},Coarse aggregate (kg/m3),Gravel 4/10 (kg/m3)\n400,160,1050,350",
            "Gravel 4/10 (kg/m3)",
            "ignore",
        ),
        (f"{KG},LP (%)\n340,170,4.5", "LP (%)", "air_pct"),
        (f"{KG},SF (kg/m3),Fibre length (mm)\n380,171,40,35", "SF (kg/m3)", "silica_fume"),
        (f"{KG},FM (%)\n400,180,2.6", "FM (%)", "superplasticizer"),
        (f"{KG},CV (kg/m3)\n300,180,100", "CV (kg/m3)", "other_binder, kg/m³"),
        (f"{KG},Filler (kg/m3)\n350,175,100", "Filler (kg/m3)", "other_aggregate"),
        (f"{KG},Ice (kg/m3)\n400,70,100", "Ice (kg/m3)", "water"),
        (f"{KG},SF/C\n400,180,0.05", "SF/C", "silica_fume, fraction of cement"),
        (f"{KG},Moisture (kg/m3)\n366,120,40", "Moisture (kg/m3)", "water"),
        ("w/b,OPC:FA:GGBS\n0.4,50:20:30", "OPC:FA:GGBS", "ignore"),
        ("w/b,fc 28+56 d (MPa)\n0.4,65", "fc 28+56 d (MPa)", "strength"),
        ("w/b,FA (%),SG (%)\n0.4,0,50", "SG (%)", "slag"),
        ("w/b,T,Age,CS\n0.2,20,28,150\n0.2,90,7,140", "T", "temperature_c"),
        (
            "w/b,RCA (%),Water absorption (%)\n0.5,30,5.2",
            "Water absorption (%)",
            "aggregate_absorption_pct",
        ),
        ("w/b,Curing,Strength\n0.45,Water,55\n0.45,5% H2SO4,31", "Curing", "note"),
        (
            "Cement,Silica fume,Water\n400,0,160\n400,5,160\n400,10,160",
            "Silica fume",
            "silica_fume, kg/m³",
        ),
        ("Cement (kg/m3),Fly ash (kg/m3),w/c\n300,100,0.5", "w/c", "water to cement alone"),
        (
            "w/b,Coarse aggregate (kg/m3),RCA (%)\n0.5,950,20",
            "Coarse aggregate (kg/m3)",
            "total coarse aggregate",
        ),
    ],
)
def test_a_second_meaning_is_asked_about_and_one_answer_settles_it(read, text, header, choice):
    with pytest.raises(OpenQuestions) as raised:
        read(text)
    asked = {question.header: question for question in raised.value.questions}
    assert choice in asked[header].choices
    answers = {name: question.choices[0] for name, question in asked.items()} | {header: choice}
    reading = read(text, mapping={"columns": answers})
    assert len(reading.rows) and not reading.problems


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            "Mix,Strength (MPa),Average strength (MPa)\nA,31.1,31.5\nA,31.9,31.5",
            [(31.1, None), (31.9, None)],
        ),
        ("Mix,Strength (MPa),,,\n,1,2,3,Mean\nA,30,31,32,31", [(31, None)]),
        ("Mix,Strength 28 d (MPa),,\n,Cube 1,Cube 2,Average\nA,30,32,31", [(31, 28)]),
        ("Mix,Strength\nA,148\nB,175\nC,139", [(148, None), (175, None), (139, None)]),
        ("Mix,Test,Strength (MPa)\nA,Flexure,5.2\nA,Compression,41", [(41, None)]),
        ("Mix,Age,Age unit,fc (MPa)\nA,4,weeks,40\nA,7,days,30", [(40, 28), (30, 7)]),
        ("Mix,6h电通量/C,Age (d)\nA,1200,56", [(1200, 56)]),
        ("Mix,DRCM/(10-12m2·s-1)\nA,4.3", [(4.3, None)]),
        ("Mix,CS 7 d,CS 28 d\nA,30,42", [(30, 7), (42, 28)]),
        (
            "Mix,Test,Result,Unit\nA,Compressive strength,55,MPa\nA,Tensile strength,4,MPa",
            [(55, None)],
        ),
    ],
)
def test_results_among_their_means_and_other_tests(read, results, text, found):
    reading = read(text)
    assert ([r[2:] for r in results(reading, "age_days")], reading.problems) == (found, [])


def test_a_sheets_name_can_give_the_age(tmp_path, results):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name, value in (("7 days", 30), ("28 days", 42)):
            table = pd.DataFrame({"Mix": ["A"], "w/b": 0.5, "Strength (MPa)": value})
            table.to_excel(book, sheet_name=name, index=False)
    assert [r[2:] for r in results(read_table(path), "age_days")] == [(30, 7), (42, 28)]


def test_results_of_another_test_are_no_strengths(read):
    assert read("Flexural\nMix,w/b,Strength (MPa)\nA,0.4,6.1").measurements.empty
    with pytest.raises(MixlifeError, match="after heating"):
        read("Mix,w/b,fc (MPa)\nA,0.4,50\nAfter 600 °C,,\nA,0.4,22")


def test_an_answer_never_drops_a_headers_unit(read):
    with pytest.raises(MixlifeError, match="no unit of water"):
        read(
            "Cement,Water (% of cement)\n300,54",
            mapping={"columns": {"Water (% of cement)": "water"}},
        )
