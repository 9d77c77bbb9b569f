"""Apart from ASTM C1556's example and the Florida cores, the profiles here are made up."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import curve_fit
from scipy.special import erfc

from mixlife import kb
from mixlife.models.lab import fit_profiles

CL = "Chloride (% of concrete)"
#: The worked example of ASTM C1556: 365 days, with 0.085 % at the start.
ASTM = {
    "Depth (mm)": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 15, 20, 25],
    CL: [0.368, 0.45, 0.41, 0.326, 0.266, 0.231, 0.175, 0.183, 0.132, 0.124, 0.117, 0.08, 0.078],
}


def curve(mm, ln_d, surface, initial=0.0, days=90):
    return initial + (surface - initial) * erfc(
        mm / 1e3 / np.sqrt(4e-12 * np.exp(ln_d) * days * 86400)
    )


def table(contents, depths):
    core = np.repeat(np.arange(len(contents)), len(depths))
    return {"Core": core, "Depth (mm)": np.tile(depths, len(contents)), CL: np.ravel(contents)}


def test_the_example_of_astm_c1556():
    fits = fit_profiles(ASTM, days=365, initial_chloride=0.085)
    result = fits.results.iloc[0]
    assert result["surface_chloride"] == approx(0.60484, abs=5e-6)
    assert result["diffusion"] == approx(0.48593, abs=5e-6)
    assert fits.points["left_out"].dropna().to_dict() == {0: "outermost layer"}
    assert np.isnan(result["penetration_mm_sqrt_year"]) and not result["warnings"]
    whole = fit_profiles(ASTM, days=365, initial_chloride=0.085, skin_mm=0).results.iloc[0]
    assert [whole["surface_chloride"], whole["diffusion"]] == approx([0.497, 0.690], abs=1e-3)


@given(
    st.floats(0.1, 50), st.floats(0.1, 2), st.floats(0, 0.04), st.floats(35, 20_000), st.booleans()
)
def test_an_exact_profile_gives_back_its_curve(diffusion, surface, initial, days, free):
    depths = np.linspace(0.1, 2.2, 9) * np.sqrt(4 * 0.0864 * diffusion * days)
    points = table([curve(depths, np.log(diffusion), surface, initial, days)], depths)
    fits = fit_profiles(points, days=days, initial_chloride=initial, fit_initial=free)
    found = fits.results.loc[0, ["diffusion", "surface_chloride", "initial_chloride"]].tolist()
    assert found == approx([diffusion, surface, initial], rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("free", [False, True])
def test_values_and_covariances_are_those_of_scipy(free):
    depths, initial = np.arange(1.0, 30, 3), 0.05 * free
    noise = np.random.default_rng(1).normal(0, 0.01, (20, len(depths)))
    contents = np.abs(curve(depths, 1.5, 0.8, initial) + noise)
    results = fit_profiles(table(contents, depths), days=90, skin_mm=0, fit_initial=free).results
    for (_, found), own in zip(results.iterrows(), contents, strict=True):
        values, matrix = curve_fit(curve, depths, own, [1, 1, 0][: 2 + free])
        assert [np.log(found["diffusion"]), found["surface_chloride"]] == approx(values[:2], 1e-5)
        names = ["ln_diffusion_variance", "covariance", "surface_chloride_variance"]
        assert found[names].tolist() == approx([*matrix[0, :2], matrix[1, 1]], rel=2e-3)


def test_nine_ranges_in_ten_hold_the_truth():
    depths = np.arange(1.0, 18, 2)
    contents = curve(depths, 1.5, 0.8, 0.1) + np.random.default_rng(2).normal(0, 0.02, (2000, 9))
    results = fit_profiles(table(contents, depths), days=90, initial_chloride=0.1).results
    for name, truth in (("diffusion", np.exp(1.5)), ("surface_chloride", 0.8)):
        held = (results[f"{name}_low"] < truth) & (truth < results[f"{name}_high"])
        assert held.mean() == approx(0.9, abs=0.02)


def test_the_penetration_parameter_is_the_depth_of_its_content_after_a_year():
    depths = np.arange(1.0, 20, 2)
    result = fit_profiles(table([curve(depths, 1.5, 0.8)], depths), days=90).results.iloc[0]
    assert curve(result["penetration_mm_sqrt_year"], 1.5, 0.8, days=365) == approx(0.05)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], "does not fall"),
        ([0.3] * 6, "does not fall"),
        ([0.0] * 6, "no content lies above"),
        ([0.5, 0.5, 0.499, 0.5, 0.499, 0.499], "hardly falls"),
        ([0.9, 0.5, 0, 0, 0, 0], "too few of its points"),
        ([0.9, 0.5, 0.1, np.nan, np.nan, np.nan], "fewer than 3"),
        ([np.nan] * 6, "fewer than 3"),
        ([0.9, 0.6, 0.05, 0.5, 0.05, 0.3], "do not follow"),
        ([4000, 3000, 2000, 1000, 500, 100], "impossibly high"),
    ],
)
def test_a_profile_that_cannot_be_fitted_has_a_cause_and_no_numbers(contents, cause):
    depths = np.arange(1.0, 18, 3)
    fits = fit_profiles(table([contents, curve(depths, 1.5, 0.8)], depths), days=90)
    assert cause in fits.failed["cause"].item()
    assert fits.results["diffusion"].tolist() == approx([np.nan, np.exp(1.5)], nan_ok=True)
    if not np.isnan(contents).all():
        assert fit_profiles(table([contents], depths), days=90).fitted.empty


def test_a_background_that_was_not_given_is_pointed_out():
    assert "initial chloride" in fit_profiles(ASTM, days=365).results["warnings"].item()


def test_the_florida_refits_agree_with_the_published_ones(reference):
    file = reference / "florida-profiles.csv"
    fits = fit_profiles(file, skin_mm=2.5, fit_initial=True).results
    published = pd.read_csv(file, na_values="b")
    assert fits["profile"].tolist() == published["GNumber"].astype(str).tolist()
    diffusion = fits["diffusion"] / (published["CalD"] * 0.0254**2 / (365 * 86_400) * 1e12)
    surface = fits["surface_chloride"] / (published["CalCs"] / 40)
    assert diffusion.count() > 90
    assert [diffusion.median(), surface.median()] == approx([1, 1], abs=0.1)


def test_the_florida_records_train_nothing(reference, db):
    added = kb.add_dataset("florida", reference / "florida-profiles.csv").records
    assert added["property"].value_counts().tolist() == [97, 97]
    assert added["flags"].str.contains("in the field").all()
    assert added.groupby("property")["value"].first().tolist() == approx([0.0777, 0.99], abs=1e-4)


def test_the_command_reports_draws_and_goes_on(run, samples, tmp_path):
    file = tmp_path / "cores.csv"
    file.write_text((samples / "quay-cores.csv").read_text() + "K3,splash,30,5,0.2\n")
    done = run("lab", "profile", file, "--figures", tmp_path / "out", "--figure-format", "svg")
    assert done.exit_code == 1 and "Not fitted: K3 (cores.csv, row 17)" in done.stderr
    assert "K1, K2: 2.5 mm, outside the peak" in done.stdout and "0.45–0.53" in done.stdout
    assert "not fitted" in (tmp_path / "out/profiles.svg").read_text("utf-8")
    found = json.loads(run("lab", "profile", file, "--format", "json").stdout)
    assert [row["profile"] for row in found] == ["K1", "K2", "K3"]
    depths, contents = [7.5, 15, 25, 35, 45, 60], [0.42, 0.34, 0.22, 0.13, 0.07, 0.025]
    values, _ = curve_fit(lambda x, d, s: curve(x, d, s, days=10_950), depths, contents, [0, 1])
    assert [np.log(found[0]["diffusion"]), found[0]["surface_chloride"]] == approx(values, 1e-4)
    assert found[2]["diffusion"] is None


def test_only_a_tests_coefficient_and_a_cores_surface_chloride_train(run, samples, db, tmp_path):
    pd.DataFrame(ASTM).to_csv(file := tmp_path / "astm.csv", index=False)
    test = (file, "--days", 365, "--initial-chloride", 0.085, "--method", "astm-c1556")
    assert run("lab", "profile", *test, "--name", "M", "--age", 28, "--save", "Lab").exit_code == 0
    cores = ("lab", "profile", samples / "quay-cores.csv", "--name", "M", "--save", "Lab")
    assert run(*cores).exit_code == 0
    run(*cores)
    kb.add("mix=M,w_b=0.45,binder_kg_m3=380", source_key="Lab")
    held = kb.query(source="Lab")
    assert len(held) == 6 and (held["w_b"] == 0.45).all()
    usable = held[held["flags"] == ""].sort_values(["property", "specimen_name"])
    assert usable[["method", "value", "exposure_days"]].to_numpy().tolist() == [
        ["ASTM C1556", 0.4859, 365],
        ["field exposure", 0.5304, 10_950],
        ["field exposure", 0.4833, 10_950],
    ]


@pytest.mark.parametrize("command", ["screen", "add --source x", "predict dnssm"])
def test_other_commands_point_to_this_one(run, samples, command):
    done = run(*command.split(), samples / "quay-cores.csv")
    assert done.exit_code == 1 and not done.stdout
    assert "mixlife lab profile" in done.stderr and "mixlife life remaining" in done.stderr
