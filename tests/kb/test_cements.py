import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife.kb.cements import binder_shares, parse_cement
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
