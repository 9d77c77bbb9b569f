import json
import shlex

import pytest
from click.testing import CliRunner

from mixlife.cli import questions
from mixlife.cli.main import main

SITE = ["--cover", 50, "--temperature", 10, "--surface-chloride", 3, "--years", 100]
CHLORIDE = ["life", "chloride", "--dnssm", 6, "--binder", "fly-ash", "--zone", "submerged", *SITE]


def test_json_gives_the_check_value(run):
    fixed = ["--cover-sd", 0, "--surface-chloride-sd", 0, "--initial-chloride", 0.1]
    found = json.loads(run(*CHLORIDE, *fixed, "--format", "json").stdout)
    assert (found["pf"], found["beta"]) == pytest.approx((0.09384, 1.3175), abs=0.001)
    assert len(found["curve"]) == 100
    assert all(row["confirmed"] for row in found["assumptions"])


def test_the_report_marks_what_is_unconfirmed_and_fits_the_screen(run):
    text = run(
        "life", "chloride", "--mix", "w_b=0.38,slag_pct=50", "--exposure", "XS3", *SITE
    ).stdout
    assert "nconfirmed" in text and "Life-365" in text and "predicted" in text
    assert max(map(len, text.splitlines())) <= 80


def test_the_template_is_a_project_file(run, tmp_path):
    path = tmp_path / "project.toml"
    text = run("life", "template").stdout.replace("# target_beta = 1.3", "target_beta = 0.5")
    path.write_text(text, encoding="utf-8")
    assert "reaches the target of 0.5" in run(*CHLORIDE, "--project", path).stdout


def test_carbonation_curve_as_csv(run):
    result = run("life", "carbonation", "--rate", 3, "--cover", 30, "--life", 50, "--format", "csv")
    assert result.stdout.startswith("year,pf,beta\n") and result.stdout.count("\n") == 51


def test_a_missing_site_gets_typical_values(run):
    result = run("life", "chloride", "--dnssm", 6, "--binder", "slag")
    assert result.exit_code == 1 and "splash, DuraCrete: 3.1 ± 1.2 at w/c 0.40" in result.stderr


OLD_WALL = shlex.split(
    "life carbonation --depth 18 --days 10957 --co2 0.04 --cover 28 --years 60 --humidity 80 "
    "--driving-rain 0.3 --wet-days 0.3 --format json"
)


def test_a_script_gets_the_whole_command_for_a_depth_from_the_site(run):
    refused = run(*OLD_WALL)
    assert refused.exit_code == 1 and "--measured-on specimen" in refused.stderr
    again = run(*shlex.split(refused.stderr.splitlines()[-1])[1:])
    assert json.loads(again.stdout)["depth_mm"] == pytest.approx(22.6, abs=0.05)


def test_a_depth_may_have_a_unit_as_a_cover_may(run):
    test = shlex.split("life carbonation --days 70 --co2 3 --cover 35 --years 50 --format json")
    inches, mm = (json.loads(run(*test, "--depth", depth).stdout) for depth in ("0.5 in", 12.7))
    assert inches == mm
    refused = run(*test, "--depth", "12 MPa")
    assert refused.exit_code == 1 and "a plain number in mm" in refused.stderr


def test_a_terminal_asks_where_a_depth_is_from(monkeypatch):
    monkeypatch.setattr(questions, "at_terminal", lambda: True)
    answered = CliRunner().invoke(main, OLD_WALL, "1\n")
    assert json.loads(answered.stdout.splitlines()[-1])["measured_on"] == "site"
