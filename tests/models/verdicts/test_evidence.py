"""Verdicts on made-up mixes whose results disagree, or prove less than they seem to."""

import numpy as np
import pandas as pd
import pytest

from mixlife.models.life import Project
from mixlife.models.screening import screen

PIER = Project("XS3", 75, 100, 10, 3)
CLASS = Project(resistance_class="high")
CARBONATION = Project("XC4", 35, 100)
MIX = {"mix": "M", "cement_type": "CEM I 42.5 N", "cement_kg_m3": 340, "fly_ash_kg_m3": 110}
MIX |= {"water_kg_m3": 160, "age_days": 28}


def d(value, age=28, **more):
    return {"dnssm": value, "age_days": age, **more}


def depth(value, days, **more):
    return {"carbonation_depth": value, "exposure_days": days, **more}


# For this binder the pier needs a Dnssm of 10.2 at 28 days, or about 5 at 91.
@pytest.mark.parametrize(
    ("project", "results", "verdict", "words"),
    [
        (PIER, [d(7), d(3.5, 91)], "meets", "on Dnssm 3.5 at 91 d"),
        (PIER, [d(9), d(9.5), d(10.6)], "meets", "on Dnssm 9.7 at 28 d"),
        (PIER, [d(2), d(16)], "cannot tell", "pass and fail: 2 at 28 d, 16 at 28 d"),
        (PIER, [d(5), d(9, 91)], "cannot tell", "two ages do not settle"),
        (PIER, [d(5), d(9, 91), d(8, 180)], "fails", "its own results age slowly"),
        (PIER, [d(12), d(2, 91)], "meets", "on Dnssm 2 at 91 d"),
        (PIER, [d(7), d(1, 91), d(8, 91)], "cannot tell", "pass and fail: 1 at 91 d, 8 at 91 d"),
        (PIER, [{"bulk_diffusion": 3}], "meets", "on bulk diffusion 3 at 63 d"),
        (PIER, [d(7), {"bulk_diffusion": 20}], "cannot tell", "bulk diffusion 20 at 63 d gives"),
        (PIER, [d(14), d(9, 91)], "fails", "mm of cover"),
        (PIER, [d(30, 7), d(7)], "meets", "on Dnssm 7 at 28 d"),
        (PIER, [d(7), d(">25")], "cannot tell", "over 25 at 28 d"),
        (PIER, [d(">25")], "fails", "over 25 at 28 d is too high"),
        (PIER, [d("<6")], "promising", "only a bound"),
        (PIER, [d(1, treatment="MICP")], "promising", "treated specimens are not used"),
        (PIER, [d(0.3)], "meets", "repeat the migration test"),
        (PIER, [d(7), {"strength": 30, "age_days": 91}], "fails", "even at 91 d"),
        (PIER, [d(7), {"strength": 70, "age_days": 91}], "meets", "No 28-day strength"),
        (CLASS, [d(8), d(12, 91)], "cannot tell", "pass and fail"),
        (CLASS, [d(12), d(6, 91)], "fails", "is over 10"),
        (CARBONATION, [depth(0, 7, co2_pct=0.04)], "cannot tell", "too short"),
        (CARBONATION, [depth(2, 70, co2_pct=3), depth(40, 7300, sheltered="no")], "fails", "cover"),
        (
            CARBONATION,
            [depth(x, t, co2_pct=0.04) for x, t in ((36, 7300), (5, 9999))],
            "fails",
            "cover",
        ),
        (CARBONATION, [depth(">40", 3650, co2_pct=0.04)], "fails", "cover"),
        (CARBONATION, [depth(40, 3650)], "fails", "cover"),
        (CARBONATION, [depth(3, 365)], "promising", "a column co2_pct"),
        (CARBONATION, [depth(1, 365, co2_pct=0.04, sheltered="no")], "promising", "in the rain"),
    ],
)
def test_every_result_counts(project, results, verdict, words):
    table = pd.DataFrame([{**MIX, "mix": "other"}, *(MIX | result for result in results)])
    found = screen(table, project=project).mixes.iloc[1]
    assert found["verdict"] == verdict
    assert words in " ".join(found[["reason", "next_test", "notes"]])


def test_a_shallower_depth_needs_no_more_cover_and_no_forecast_lies_under_one():
    rows = [
        MIX | {"mix": name} | depth(mm, 365 * years, co2_pct=0.04)
        for name, series in {"deeper": {5: 18, 30: 20}, "shallower": {5: 18, 30: 17}}.items()
        for years, mm in series.items()
    ]
    found = screen(rows, project=CARBONATION).mixes
    assert found["cover_needed_mm"].is_monotonic_decreasing and len(found) == 2
    assert (found["carbonation_depth_low"] >= 18).all()


def test_production_that_now_lies_beyond_the_limit_does_not_meet():
    values = [*np.resize([2.9, 3.0, 3.1], 44), 5.2, 5.4, 5.6, 5.8, 5.5, 5.3]
    log = pd.DataFrame({"mix": "M", "w_b": 0.4, "age_days": 28, "dnssm": values})
    log["cast_date"] = pd.date_range("2026-01-05", periods=len(log), freq="7D").astype(str)
    found = screen(log, max_dnssm=5).mixes.iloc[0]
    assert found["verdict"] == "cannot tell" and "rising since" in found["reason"]
