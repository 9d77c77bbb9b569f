"""Verdicts on made-up mixes that have many results, from the table to each output."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mixlife
from mixlife.kb.messages import MixlifeError

PRODUCTION = Path(__file__).parents[2] / "cases" / "life" / "production.csv"
MIX = {"mix": "M", "cement_type": "CEM I 42.5 N", "w_b": 0.38, "slag_pct": 50, "age_days": 28}
TIGHT = [4.0, 4.2, 4.1, 3.9, 4.3, 4.0, 3.8, 4.2, 4.1, 4.0]
WIDE = [4.0, 5.6, 4.1, 3.2, 5.3, 4.0, 3.8, 5.9, 4.1, 4.6]
STRENGTHS = np.array([47, 50, 52, 49, 51, 48, 50, 53, 49, 51.0])


def one(columns, **requirement):
    return mixlife.screen(pd.DataFrame(MIX | columns), **requirement).mixes.iloc[0]


def dates(count, each=1):
    return np.repeat(pd.date_range("2026-01-05", periods=count, freq="7D").astype(str), each)


def test_a_year_of_production_fails_on_its_characteristic_value():
    found = mixlife.screen(PRODUCTION, resistance_class="very high")
    row, values = found.mixes.iloc[0], pd.read_csv(PRODUCTION).iloc[:, -1]
    assert (row["verdict"], row["next_test"]) == ("fails", "Find what changed in production")
    assert "6.33 is over 5, with 15 of 60 results over 5; rising since 2026-09" in row["reason"]
    # Student's t for 59 degrees of freedom is 1.671.
    expected = values.mean() + 1.671 * (61 / 60) ** 0.5 * values.std()
    assert row["dnssm_characteristic"] == pytest.approx(expected, abs=0.001)
    assert (row["dnssm_share_over_limit"], row["dnssm_drift"]) == (0.25, "rising")
    assert "at odds" not in row["notes"]
    dnssm = found.assessment.dnssm
    assert dnssm.test.value[0] == pytest.approx(values.mean())
    assert dnssm.production_cov[0] == pytest.approx(values.std() / values.mean())


def test_the_order_of_the_rows_does_not_matter():
    shuffled = pd.read_csv(PRODUCTION).sample(frac=1, random_state=0)
    row = mixlife.screen(shuffled, max_dnssm=7).mixes.iloc[0]
    assert (row["verdict"], row["dnssm_drift_since"]) == ("meets", "2026-09-05")
    assert "rising since" in row["reason"]


@pytest.mark.parametrize(
    ("columns", "verdict", "words"),
    [
        ({"dnssm": [4.4, 4.8, 5.2]}, "meets", "Dnssm 4.8 at 28 d is within 5"),
        ({"dnssm": [4.4, 4.8, 5.2, 4.0]}, "cannot tell", "1 of 4 results over 5"),
        ({"dnssm": [4.4, 4.8, 4.9, 4.0]}, "meets", "is within 5"),
        ({"dnssm": [5.4, 5.8, 5.2, 4.9]}, "fails", "is over 5"),
        ({"dnssm": TIGHT}, "meets", "Characteristic Dnssm 4.35, with 0 of 10"),
        ({"dnssm": [*TIGHT, 1.5]}, "cannot tell", "with 0 of 11"),
        ({"dnssm": [*TIGHT, 5.1, 2.6]}, "cannot tell", "one result that passes decides it"),
        ({"dnssm": WIDE}, "fails", "3 of 10 results over 5"),
        ({"dnssm": [2, 7.5] * 6}, "fails", "6 of 12"),
        ({"dnssm": WIDE, "age_days": [27, 28, 29, 28, 30] * 2}, "fails", "3 of 10"),
        ({"dnssm": WIDE, "age_days": 91}, "fails", "3 of 10"),
        ({"dnssm": WIDE, "age_days": 7}, "cannot tell", "too young"),
        ({"dnssm": [*TIGHT, ">25"]}, "cannot tell", "pass and fail"),
        ({"dnssm": [4.0, 4.4, 5.1] * 3, "cast_date": dates(3, 3)}, "meets", "Dnssm 4.5 at 28 d"),
        ({"dnssm": np.repeat(WIDE, 3), "cast_date": dates(10, 3)}, "fails", "3 of 10"),
        ({"dnssm": WIDE, "cast_date": dates(1, 10)}, "fails", "3 of 10"),
    ],
)
def test_dnssm(columns, verdict, words):
    found = one(columns, max_dnssm=5)
    assert found["verdict"] == verdict and words in found["reason"]


@pytest.mark.parametrize(
    ("values", "specimen", "required", "verdict", "words"),
    [
        (STRENGTHS, "cube", "C35/45", "meets", "strength 46.5 MPa, with 0 of 10 results under 45"),
        (54 + 4 * (STRENGTHS - 50), "cube", "C35/45", "fails", "is under 45, with 1 of 10"),
        (STRENGTHS, "cylinder", "C45/55", "meets", "under 45"),
        (STRENGTHS, None, "C45/55", "cannot tell", "if they are cylinders"),
        (STRENGTHS, "cube", 49, "meets", "measured strength is enough"),
    ],
)
def test_strength(values, specimen, required, verdict, words):
    found = one({"strength": values, "specimen": specimen}, strength=required)
    assert found["verdict"] == verdict and words in found["reason"]


def test_one_more_passing_result_never_turns_meets_into_fails():
    draw, rows = np.random.default_rng(0), []
    for pair in range(150):
        values = draw.normal(draw.uniform(3.8, 4.8), 0.5, draw.choice([3, 9, 10, 14])).round(2)
        for name, own in (("a", values), ("b", [*values, round(draw.uniform(1, 5), 2)])):
            rows += [MIX | {"mix": f"{name}{pair}", "dnssm": value} for value in own]
    verdicts = mixlife.screen(pd.DataFrame(rows), max_dnssm=5).mixes["verdict"].to_numpy()
    steps = set(zip(verdicts[::2], verdicts[1::2], strict=True))
    assert {("meets", "meets"), ("fails", "fails"), ("meets", "cannot tell")} <= steps
    assert ("meets", "fails") not in steps


def test_dates_of_testing_do_as_well_and_a_falling_strength_is_named():
    values = np.concatenate([STRENGTHS + 10, STRENGTHS + 2])
    found = one({"strength": values, "test_date": dates(20), "specimen": "cube"}, strength="C35/45")
    assert (found["strength_drift"], found["strength_drift_since"]) == ("falling", "2026-02-16")
    assert "falling since 2026-02-16" in found["reason"]


def test_the_stricter_of_a_class_and_a_greatest_dnssm_holds(tmp_path):
    (project := tmp_path / "project.toml").write_text("version = 1\nmax_dnssm = 4\n")
    assert "over 4" in one({"dnssm": [4.5]}, project=project, resistance_class="high")["reason"]
    assert "over 5" in one({"dnssm": [6]}, max_dnssm=8, resistance_class="very high")["reason"]
    assert "chance of a Dnssm of at most 20 at 28 d" in one({"mix": ["M"]}, max_dnssm=20)["reason"]
    with pytest.raises(MixlifeError, match="greatest Dnssm"):
        mixlife.Project(max_dnssm=4e-12)


def test_a_screening_read_back_holds_no_result_of_production():
    table = pd.DataFrame(MIX | {"dnssm": WIDE, "strength": STRENGTHS, "cast_date": dates(10)})
    written = mixlife.screen(table, max_dnssm=5, strength="C35/45").mixes.to_csv(index=False)
    assert mixlife.screen(pd.read_csv(io.StringIO(written))).results.empty
