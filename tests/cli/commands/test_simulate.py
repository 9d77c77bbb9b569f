import io
import json
import re

import pandas as pd
import pytest

pytest.importorskip("numba")

COARSE = ("--resolution", 0.5)


def test_ingress_as_json(run):
    mix = "w_b=0.45,metakaolin_pct=20"
    result = run("simulate", "ingress", "--mix", mix, "--days", 90, "--format", "json")
    found = json.loads(result.stdout)
    depths, total = found["depth_mm"], found["total_chloride_pct"]
    assert len(depths) == len(total) > 50
    assert depths == sorted(depths)
    parts = [found[f"{kind}_chloride_pct"] for kind in ("free", "physical", "chemical")]
    assert total == pytest.approx(list(map(sum, zip(*parts, strict=True))))
    front = max(depth for depth, content in zip(depths, total, strict=True) if content >= 0.4)
    assert found["depths"][-1]["depth_mm"] == pytest.approx(front, abs=depths[1])
    assert [profile["days"] for profile in found["earlier"]] == [7, 14, 28]
    assert "Not calibrated" in result.stderr


@pytest.mark.parametrize(
    ("mix", "named"),
    [
        ("w_b=0.4,slag_pct=50", "slag"),
        ("w_b=0.4,fly_ash_pct=20,silica_fume_pct=5", "fly ash or silica fume"),
        ("w_b=0.4,cement_type=CEM III/B", "slag"),
        ("w_b=0.4,cement_type=CEM II/B-M", "unstated kind"),
        ("w_b=0.4,cement_type=geopolymer", "geopolymer"),
        ("w_b=0.4,recycled_aggregate_pct=30", "recycled aggregate"),
        ("w_b=0.4,metakaolin_pct=60", "metakaolin_pct is 60"),
        ("metakaolin_pct=10", "w_b|w/b"),
    ],
)
def test_a_mix_that_is_not_covered_is_refused_by_name(run, mix, named):
    result = run("simulate", "ingress", "--mix", mix)
    assert (result.exit_code, result.stdout) == (1, "")
    assert re.search(named, result.stderr)


def test_a_file_gives_the_mixes_that_are_covered_and_names_the_rest(run, tmp_path):
    path = tmp_path / "mixes.csv"
    path.write_text("mix,w_b,slag_pct,exposure_days\n[b]A,0.4,0,10\nB,0.4,50,10\nC,0.6,0,10\n")
    result = run("simulate", "ingress", path, *COARSE)
    assert result.exit_code == 1
    assert "B: the simulation does not cover slag" in result.stderr
    for text in ("[b]A · w/b 0.40", "C · w/b 0.60", "then 10 days"):
        assert text in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_a_measured_coefficient_in_the_mix_calibrates_it(run):
    mix = "w_b=0.45,metakaolin_pct=10,bulk_diffusion=2"
    result = run("simulate", "ingress", "--mix", mix, "--nacl", 165, "--format", "json")
    assert json.loads(result.stdout)["apparent_diffusion"] == pytest.approx(2, rel=1e-3)
    assert "Not calibrated" not in result.stderr


def test_a_written_profile_calibrates_back_to_its_factor(run, tmp_path):
    common = ("simulate", "ingress", "--example", "pc", "--days", 7, "--format")
    (tmp_path / "p.csv").write_text(run(*common, "csv", "--diffusivity-factor", 2).stdout)
    result = run(*common, "json", "--profile", tmp_path / "p.csv", "--figures", tmp_path)
    assert json.loads(result.stdout)["specimen"]["diffusivity_factor"] == pytest.approx(2, 0.01)
    assert {path.name for path in tmp_path.glob("*.png")} == {"ingress.png", "calibration.png"}


def test_hydration_takes_materials_and_draws(run, tmp_path):
    (tmp_path / "m.toml").write_text("[cement]\ngypsum = 6\n")
    common = ("simulate", "hydration", "--example", "PC", "--days", "1,28")
    plain = pd.read_csv(io.StringIO(run(*common, "--format", "csv").stdout))
    result = run(*common, "--materials", tmp_path / "m.toml", "--format", "json")
    assert json.loads(result.stdout)[1]["ettringite_g"] > plain["ettringite_g"][1]
    assert "portlandite" in run(*common, "--figures", tmp_path, "--figure-format", "svg").stdout
    assert "ettringite" in (tmp_path / "hydration.svg").read_text(encoding="utf-8")


def test_uncertainty_with_everything(run, tmp_path, monkeypatch):
    pytest.importorskip("SALib")
    monkeypatch.setattr("mixlife.models.physics.surrogates.BUDGET", 10)
    command = ("simulate", "uncertainty", "--example", "MK", "--runs", 24, "--jobs", 1, *COARSE)
    command += ("--vary", "w_b=normal,sd=0.02", "--vary", "purity=uniform,low=0.85,high=0.95")
    command += ("--critical", 0.4, "--runs-file", tmp_path / "runs", "--map")
    table = run(*command, "--compare", "--figures", tmp_path, "--figure-format", "svg").stdout
    assert "kriging" in table
    assert max(map(len, table.splitlines())) <= 80
    assert len(list(tmp_path.glob("*.svg"))) == 6

    again = run(*command, "--format", "json")
    assert "24 of 24 runs were already" in again.stderr
    found = json.loads(again.stdout)
    assert found["depths"][0]["low_mm"] < found["depths"][0]["high_mm"]
    assert max(found["sobol"], key=lambda row: row["total"])["variable"] == "w_b"
    assert found["map"][0]["depth_mm"] > found["map"][-1]["depth_mm"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("ingress",),
        ("ingress", "--example", "PC", "--days", "nan"),
        ("ingress", "--example", "PC", "--at", 100),
        ("ingress", "--example", "PC", "--example", "MK", "--bulk-diffusion", 5),
        ("ingress", "--example", "PC", "--bulk-diffusion", 5e-12),
        ("hydration", "--example", "PC", "--days", "soon"),
        ("hydration", "--example", "MK", "--purity", 90),
        ("uncertainty", "--example", "PC", "--map"),
        ("uncertainty", "--example", "PC", "--vary", "purity=normal,sd=0.01"),
        ("uncertainty", "--example", "PC", "--runs", 10**9),
    ],
)
def test_a_mistake_gets_a_message(run, arguments):
    result = run("simulate", *arguments)
    assert result.exit_code
    assert (result.stdout, "Error: " in result.stderr) == ("", True)


FEW_RUNS = ("simulate", "uncertainty", "--example", "PC", "--days", 7, "--runs", 20, *COARSE)


def test_runs_go_into_no_other_file(run, db, tmp_path):
    (mine := tmp_path / "mine.csv").write_text("mine")
    for path in (mine, db, f"{db}-journal", "/dev/null"):
        result = run(*FEW_RUNS, "--runs-file", path)
        assert result.exit_code == 1 and str(path) in result.stderr
    assert mine.read_text() == "mine" and run("sources").exit_code == 0
