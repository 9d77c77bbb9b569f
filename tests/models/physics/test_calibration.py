"""The profiles here are made up, or simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import erfc

from mixlife.kb.messages import MixlifeError, listening
from mixlife.models.physics import (
    EXAMPLES,
    apparent_diffusion,
    bulk_diffusion,
    calibrate_to_coefficient,
    calibrate_to_profile,
    exposure,
    measured_profile,
)

PC = EXAMPLES["PC"]


def profile(depths, contents):
    return pd.DataFrame({"depth_mm": depths, "total_chloride_pct": contents})


def test_the_fit_recovers_the_coefficient_of_an_error_function(examples):
    curves = {"total_chloride_pct": 3 * erfc(exposure._SCALED / (2 * np.sqrt(0.2)))}
    result = replace(examples["PC"], curves=curves)
    assert apparent_diffusion(result) == pytest.approx(0.2e12 * result.pore_diffusivity, rel=0.005)


def test_a_calibrated_specimen_gives_the_measured_coefficient():
    fit = calibrate_to_coefficient(PC.replace(diffusivity_factor=3), 2.5, nacl_g_l=30)
    assert bulk_diffusion(fit.specimen, nacl_g_l=30) == pytest.approx(2.5, rel=1e-3)


def test_a_profile_gives_back_its_diffusivity_whatever_its_height(examples):
    depths, notices = np.arange(0.5, 14), []
    contents = 0.5 * examples["PC"].scaled(0.3).at(depths, days=120)
    with listening(notices.append):
        fit = calibrate_to_profile(PC, profile(depths, contents)[::-1], days=120)
    assert fit.specimen.diffusivity_factor == pytest.approx(0.3, rel=0.01)
    assert (fit.height, fit.r2) == pytest.approx((0.5, 1), abs=0.005)
    assert not fit.points["fitted"].iloc[0]
    assert "0.5 times" in notices[0]


@pytest.mark.parametrize(
    ("depths", "contents", "message"),
    [
        ([], [], "at least four"),
        ([1, 2, 3], [3, 2, 1], "at least four"),
        ([1, 2, 3, 4], [2, 2, 2, 1.9], "must fall"),
        ([1, 2, 3, 4], [3, np.nan, 1, 0], "numbers of 0 or more"),
        ([0.001, 0.003, 0.005, 0.007], [3, 2, 1, 0.1], r"mm\?|this shape"),
    ],
)
def test_a_profile_that_cannot_be_fitted_is_refused(depths, contents, message):
    with pytest.raises(MixlifeError, match=message):
        calibrate_to_profile(PC, profile(depths, contents), days=90)


@pytest.mark.parametrize(
    "text",
    [
        "depth_mm,total_chloride_pct\n1,2.0\n3,1.0\n",
        "Core 4\n\nDepth [mm];Cl (% of binder)\n0-2;2,0\n2–4;1,0\n4-6;n.d.\nGround in May\n",
        "Depth,Chloride\ncm,% of cement\n0.1,2\n0.3,1\n",
        "From (mm),To (mm),Free Cl,Total chloride (% binder)\n0,2,1,2\n2,4,0.5,1\n",
        "depth,chloride\n1,2\n3,1\n",
        "milled depth,chloride\n1,2\n3,1\n",
        "depth (m),chloride (%),initial chloride\n0.001,2.1,0.1\n0.003,1.1,0.1\n",
        "depth (mm),chloride (kg/m³)\n1,8.8\n3,4.4\n",
        # The concrete weighs 640 kg of paste and 1,749 kg of aggregate a cubic metre.
        "depth (mm),chloride (% of concrete)\n1,0.3683\n3,0.1842\n",
    ],
)
def test_a_profile_reads_the_same_however_it_is_written(tmp_path, text):
    (tmp_path / "p.csv").write_text(text, encoding="utf-8")
    found = measured_profile(tmp_path / "p.csv", PC)[0].to_numpy()
    assert found == pytest.approx(np.array([[1, 2], [3, 1]]), rel=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no table of chloride"),
        ("depth,Cl core 1,Cl core 2\n1,2,3\n", "holds 2 profiles"),
        ("depth,chloride\n1,2\n3,1\n1,3\n", "row 4 repeats"),
        ("depth,chloride\n1,2\n3,high\n", "row 3, column B"),
        ("depth,chloride\n1,2\n,1\n", "row 3, column A"),
        ("depth,water-soluble chloride\n1,2\n", "not total"),
    ],
)
def test_an_unclear_profile_is_refused(tmp_path, text, message):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(MixlifeError, match=message):
        measured_profile(tmp_path / "p.csv", PC)
