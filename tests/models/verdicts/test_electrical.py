"""Limits on charge passed and resistivity. All results are made up."""

import pytest

import mixlife
from mixlife.kb.messages import MixlifeError
from mixlife.kb.scales import resistivity_scale

MIX = {"mix": "M", "w_b": 0.4}


def judged(results, **requirement):
    return mixlife.screen([MIX | result for result in results], **requirement).mixes.iloc[0]


def charges(*values, age=56, **more):
    return [{"charge_passed": value, "age_days": age, **more} for value in values]


@pytest.mark.parametrize(
    ("results", "age", "verdict", "words"),
    [
        ([{}], None, "cannot tell", "No result"),
        ([{"dnssm": 1.0}], None, "cannot tell", "No result"),
        (charges(1500), None, "meets", "within 1500"),
        (charges(1400, age=7), None, "meets", "at 7 d"),
        (charges(3000, age=7), None, "cannot tell", "too young"),
        (charges(900, age=91), None, "cannot tell", "limit is for 56 d"),
        (charges(900, age=91), 90, "meets", "within"),
        (charges(1800, age=91), None, "fails", "over"),
        (charges(900), 28, "cannot tell", "limit is for 28 d"),
        (charges(2200, age=28) + charges(1200), None, "cannot tell", "but charge 2200"),
        (charges(2200, age=28) + charges(1200), 56, "meets", "1200"),
        (charges(2200, age=28) + charges(1200), 28, "fails", "2200"),
        (charges(1300, 1400, 1560), None, "meets", "1420"),
        (charges(400, 2400), None, "cannot tell", "but charge 2400"),
        (charges(">4000"), None, "fails", ">4000"),
        (charges("<1000"), None, "cannot tell", "No result"),
        (charges(600, treatment="MICP"), None, "cannot tell", "No result"),
        (charges(1200, 1250, 1300, 1600), None, "cannot tell", "1 of 4 results"),
        # The mean is 1375 and the sd 180.3, so the characteristic value is 1375 + 1.87 × 180.3.
        (charges(*range(1100, 1700, 50)), None, "fails", "haracteristic charge 1"),
        (charges(*range(700, 1300, 50)), None, "meets", "0 of 12"),
    ],
)
def test_a_charge_limit(results, age, verdict, words):
    found = judged(results, max_charge=1500, test_age_days=age)
    assert found["verdict"] == verdict and words in found["reason"]


@pytest.mark.parametrize(
    ("header", "limit", "verdict"),
    [
        ("resistivity AASHTO T 358", "21 kΩ·cm", "meets"),
        ("resistivity AASHTO T 358", "260 ohm m", "fails"),
        ("resistivity AASHTO T 358", "10 kohm-cm bulk", "cannot tell"),
        ("surface resistivity", "210 Ω·m surface", "meets"),
        ("resistivity ASTM C1876", "10 kohm-cm bulk", "meets"),
        ("bulk resistivity", "21 kohm-cm surface", "cannot tell"),
        ("resistivity", "10 kohm-cm bulk", "cannot tell"),
    ],
)
def test_a_resistivity_limit(header, limit, verdict):
    assert judged([{f"{header}, kohm cm": 25}], min_resistivity=limit)["verdict"] == verdict


def test_a_limit_of_no_kind_is_not_put_to_both_tests():
    both = {"surface resistivity, ohm m": 250, "bulk resistivity, ohm m": 130}
    with pytest.raises(MixlifeError, match="both surface and bulk"):
        judged([both], min_resistivity="21 kohm cm")


@pytest.mark.parametrize(
    ("method", "specimen", "name"),
    [
        ("AASHTO T 358", None, "moderate"),
        ("Wenner probe", "4x8 in", "moderate"),
        ("AASHTO T 358", "6 x 12 in cylinder", "low"),
        ("ASTM C1876", None, "low"),
        ("in-house", None, None),
        (None, None, None),
    ],
)
def test_18_kohm_cm_has_the_class_of_its_own_test(method, specimen, name):
    own = resistivity_scale(method, specimen)
    assert (own and own.classify([180])[0]) == name
