import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife.kb import MixlifeError
from mixlife.kb.reading import parse_number
from mixlife.kb.reading.cells import Says, decimal_mark, parse_value, parse_values


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("1,180", ".", 1180),
        ("1,180", ",", 1.18),
        ("1.180", ",", 1180),
        ("0,45", ".", 0.45),
        ("1\u00a0234,5", None, 1234.5),
        ("1'234.5", None, 1234.5),
        ("1.234,5", ".", 1234.5),
        ("1,96E-11", ",", 1.96e-11),
        ("3.1×10⁻¹²", ".", 3.1e-12),
        ("2.5 x 10-12", ".", 2.5e-12),
        ("10^7", ".", 1e7),
        ("10⁵", ".", 1e5),
        ("−5", ".", -5),
        ("０.４", ".", 0.4),
        ("2.4¹", ".", 2.4),
    ],
)
def test_numbers(text, mark, number):
    assert parse_number(text, mark) == number


@pytest.mark.parametrize(
    "text",
    ["1_000", "inf", "1e999", "10-12", "110-12", "1/2", "1.2.3", "12 34", "03/04/2026", "<3"],
)
def test_what_is_not_one_number(text):
    assert parse_number(text) is None


def test_two_readings_are_named():
    with pytest.raises(MixlifeError, match=r"1\.18 or 1180"):
        parse_number("1,180", None)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("13.2 ± 1.1", {"number": 13.2, "sd": 1.1}),
        ("2.1 +/- 0.2", {"number": 2.1, "sd": 0.2}),
        ("40 ± 5%", {"number": 40, "sd": 2}),
        ("1.2 ± 0.1 x10^-11", {"number": 1.2e-11, "sd": 1e-12}),
        ("≤ 0.5", {"number": 0.5, "qualifier": "<"}),
        ("3.1 (91 d)", {"number": 3.1, "days": 91}),
        ("2.4*", {"number": 2.4, "mark": "*"}),
        ("–", {"says": Says.NOTHING}),
        ("n.r.", {"says": Says.UNKNOWN}),
        ("TBC", {"says": Says.UNKNOWN}),
        ("#DIV/0!", {"says": Says.TEXT}),
    ],
)
def test_cells_taken_apart(text, fields):
    value = parse_value(text)
    assert {name: getattr(value, name) for name in fields} == fields


def test_a_bracketed_number_is_not_guessed_to_be_an_sd():
    value = parse_value("13.2 (1.1)")
    assert value.number == 13.2 and math.isnan(value.sd)


def test_the_decimal_mark_comes_from_unambiguous_cells():
    assert decimal_mark(["1,180", "0.31"], None) == "."
    assert decimal_mark(["1.180", "0,31"], None) == ","
    assert decimal_mark(["1,180", "CEM I 52,5"], None) is None


@given(st.text("0123456789.,-e ", min_size=1, max_size=7).map(str.strip), st.sampled_from(".,"))
def test_the_quick_path_agrees_with_the_full_one(text, mark):
    quick = parse_values(np.array([text], dtype=object), mark).number[0]
    assert quick == pytest.approx(parse_value(text, mark).number, nan_ok=True)
