import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife.kb.cements import parse_cement
from mixlife.kb.mix.composition import binder_shares
from mixlife.kb.vocabulary import BINDERS


@pytest.mark.parametrize(
    ("text", "family", "strength", "rapid", "additions"),
    [
        ("CEM I 52.5N", "CEM I", 52.5, False, {}),
        ("cem i 42,5 R-SR3", "CEM I", 42.5, True, {}),
        ("CEMI52.5R", "CEM I", 52.5, True, {}),
        ("EN 197-1 CEM 1", "CEM I", None, False, {}),
        ("CEM III/B 42.5 N-LH/SR", "CEM III/B", 42.5, False, {"slag": (66, 80)}),
        ("CEM IIIA", "CEM III/A", None, False, {"slag": (36, 65)}),
        ("CIIIB", "CEM III/B", None, False, {"slag": (66, 80)}),
        ("CEM III/C 32.5 L", "CEM III/C", 32.5, False, {"slag": (81, 95)}),
        ("CEM II/A-LL 42.5R", "CEM II/A", 42.5, True, {"limestone": (6, 20)}),
        ("CEM II/B-V", "CEM II/B", None, False, {"fly_ash": (21, 35)}),
        ("CEM II/A-D", "CEM II/A", None, False, {"silica_fume": (6, 10)}),
        ("CEM II/A-M (S-LL)", "CEM II/A", None, False, {"slag": (3, 10), "limestone": (3, 10)}),
        ("CEM II/B-M", "CEM II/B", None, False, {"unnamed": (21, 35)}),
        ("CEM V/A (S-V)", "CEM V/A", None, False, {"slag": (18, 30), "fly_ash": (18, 30)}),
        ("Type I/II", "Portland", None, False, {}),
        ("ASTM C150 Type V", "Portland", None, False, {}),
        ("OPC 53 grade", "Portland", None, False, {}),
        ("Ordinary Portland cement", "Portland", None, False, {}),
        ("Type IL(10)", "Type IL", None, False, {"limestone": (10, 10)}),
        ("ASTM C595 IS(40)", "Type IS", None, False, {"slag": (40, 40)}),
        ("IT(S25)(L10)", "Type IT", None, False, {"slag": (25, 25), "limestone": (10, 10)}),
        ("P·O 42.5R", "P·O", 42.5, True, {}),
        ("P.O42.5", "P·O", 42.5, False, {}),
        ("P0 32.5", "P·O", 32.5, False, {}),
        ("PⅡ52R", "P·II", 52.5, True, {}),
        ("PⅡ42∙5", "P·II", 42.5, False, {}),
        ("P I 52.5", "P·I", 52.5, False, {}),
        ("P·S·A 32.5", "P·S·A", 32.5, False, {"slag": (20, 50)}),
        ("Type I Portland cement", "Portland", None, False, {}),
        ("CEM I + 50% GGBS", None, None, False, {}),
        ("Portland composite", None, None, False, {}),
        ("calcium sulfoaluminate 42.5", None, 42.5, False, {}),
        (float("nan"), None, None, False, {}),
    ],
)
def test_designations(text, family, strength, rapid, additions):
    cement = parse_cement(text)
    assert (cement.family, cement.strength_class, cement.rapid) == (family, strength, rapid)
    assert cement.additions == additions


SLAG, ASH, LIME, CLAY = "slag", "fly_ash", "limestone", "metakaolin"
# fmt: off
SPELLINGS = [
    ("Type IS", {SLAG: (0, 70)}, "Type IS(<70)|IS (< 70)|IS(≤70)|IS(<70%)(MS)|IS<70"),
    ("Type IS", {SLAG: (70, 95)}, "IS(≥70)|IS(>=70)|ASTM C595-21 Type IS (>70)"),
    ("Type IS", {SLAG: (42.5, 42.5)}, "IS(42.5)"),
    ("Type IT", {"natural_pozzolan": (25, 25)}, "IT(P15)(P10)|Type IT (P15) (P10) MS|IT-P15-P10"),
    ("Type IL", {LIME: (12.5, 12.5)}, "IL(12.5)|Type IL (12,5 %)|1L-12.5|IL(12.5) C595/C595M-21"),
    ("Type IL", {LIME: (10, 10)}, "Portland-limestone cement Type IL(10)|IL10|Type IL(10)-A"),
    ("Type IL", {LIME: (5, 15)}, "Type IL ASTM C595-21|ASTM C 595-08a Type IL|Type IL (2021)"
     "|AASHTO M 240-20 Type IL|Type IL (PLC)|Type I-L|CSA A3001-18 Type GUL|HEL|Type IL(MS)"),
    ("Portland", {}, "ASTM C150-20 Type I/II|C150/C150M-20 Type II/V|Type I-II, ASTM C150 (2020)"
     "|AASHTO M 85-20 Type II(MH)|Type IIIA|ASTM C150 IIIA|ASTM C1157-17 Type GU|CSA Type HS"
     "|Type 10|OPC 53 (IS 12269:2013)|43 grade OPC|OPC53|O.P.C.|Type I/II low alkali"
     "|Sulphate-resisting Portland cement|OPC (Type I)"),
    ("Type GUb", {ASH: (22, 22), "silica_fume": (5, 5)}, "GUb-22F/5SF|CSA A3001 Type GUb-22F/5SF"),
    ("CEM I", {}, "EN 197-1:2011 CEM I 52,5 N|CEM I 52.5N to BS EN 197-1:2011|CEM I (OPC)"
     "|CEM I 52,5 N CE PM-CP2 NF|Acme CEM-I 42,5 R (na)|Portland cement CEM I 42.5 N-SR 3"),
    ("CEM III/A", {SLAG: (36, 65)}, "CIIIA|C III A|CIIIA+SR|BS 8500-1:2015 IIIA|III/A"
     "|CEM III/A 42,5 N-LH (50 % slag)|CEM3A"),
    ("CEM II/B", {ASH: (21, 35)}, "CIIB-V|CIIB-V + SR|IIB-V|CEMII/BV|CEM II 32.5 R B-V"),
    ("CEM IV/B", {ASH: (36, 55)}, "CIVB-V|CEM IV/B (V) 32,5 N"),
    ("CEM II/A", {LIME: (6, 20)}, "CIIA-LL|CEM II/ALL|Portland limestone cement CEM II/A-L"),
    ("CEM II/B", {CLAY: (21, 35)}, "CEM II/B-Q|CIIB-Q"),
    ("CEM II/C", {SLAG: (16, 44), LIME: (6, 20)}, "CEM II/C-M (S-LL)|CIIC-SL"
     "|EN 197-5:2021 CEM II/C-M 42,5 N (S-L)"),
    ("CEM II/C", {CLAY: (16, 44), LIME: (6, 20)}, "CEM II/C-M (Q-LL)"),
    ("CEM II/C", {SLAG: (18, 25), ASH: (18, 25)}, "CEM II/C-M (S-V)"),
    ("CEM VI", {SLAG: (31, 59), LIME: (6, 20)}, "CEM VI (S-LL)|CVI-SL"),
    ("P·O", {}, "GB 175-2007 P·O 42.5|P.O 42.5 (GB175—2023)|普通硅酸盐水泥 P·O42.5"),
    ("PSC", {SLAG: (25, 70)}, "PSC IS 455:2015|Portland slag cement|P.S.C."),
    ("PPC", {ASH: (15, 35)}, "PPC (IS 1489 Part 1):2015|PPC, fly ash based|P.P.C."),
    ("PPC", {CLAY: (10, 25)}, "PPC IS 1489 (Part 2)|PPC (calcined clay based)|IS 1489-2 PPC"),
    (None, {}, "IIIA|CEM II/A-X|CEM III/D|CEM I-LL|CEM III/A-LL|CEM IV/A-S|CEM II/B-D|CEM I/II"
     "|CEM II/C-S|CEM II/C-M (S-V-LL)|CEM II/C-M (D-LL)|CEM I or CEM III/B|CEM I 30% fly ash"
     "|CEM III/A with silica fume|IT(S25)|IT(S60)(P40)|IS(140)|IS(30-50)|IL(S10)|Type I(PM)"
     "|Type IL/IS|GUb|GUb-20X|PPC/PSC|LC3-65|P·O 42.5 掺粉煤灰|ASTM C595-21|IS 456|CP V-ARI"),
]
# fmt: on


@pytest.mark.parametrize(
    ("text", "family", "additions"),
    [(text, *meaning) for *meaning, texts in SPELLINGS for text in texts.split("|")],
)
def test_a_name_is_read_whole_or_not_at_all(text, family, additions):
    for written in (text, text.lower()):
        cement = parse_cement(written)
        assert (cement.family, cement.additions) == (family, additions)


def test_slag_under_70_percent_does_not_meet_as_if_it_were_70(run, cases):
    site = ["--exposure", "XS3", "--life", 100, "--temperature", 7, "--surface-chloride", 3]
    path = cases / "mixes" / "astm-cements.csv"
    rows = json.loads(run("screen", path, *site, "--cover", 75, "--format", "json").stdout)["mixes"]
    assert next(row["verdict"] for row in rows if row["mix"] == "lt70") != "meets"


def mix(cement_type, **shares):
    blank = {f"{name}_pct": np.nan for name in BINDERS}
    return pd.DataFrame([{"cement_type": cement_type, **blank, **shares}])


def test_slag_inside_a_cement_counts_as_slag():
    shares = binder_shares(mix("CEM III/B", fly_ash_pct=10)).iloc[0]
    assert shares["slag_pct"] == pytest.approx(0.9 * 73)
    assert shares["cement_pct"] == pytest.approx(0.9 * 27)
    assert shares["slag_sd"] == pytest.approx(0.9 * 14 / 12**0.5)


def test_binder_that_is_not_accounted_for_is_unnamed():
    shares = binder_shares(mix(None, cement_pct=60, slag_pct=10)).iloc[0]
    assert (shares["cement_pct"], shares["unnamed_pct"]) == (60, 30)


@given(st.text("CEMIVPOSLABT/-()·. 012345R", max_size=16), st.floats(0, 60), st.floats(0, 40))
def test_shares_sum_to_100_whatever_the_name(name, slag, fly_ash):
    shares = binder_shares(mix(name, slag_pct=slag, fly_ash_pct=fly_ash)).filter(like="_pct")
    assert shares.sum(axis=1).iloc[0] == pytest.approx(100)
    assert (shares >= 0).all(axis=None)
