"""A made-up year of production, in each output of ``screen``."""

import io
import json
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import mixlife
from mixlife.cli.reports.html import charts

CASES = Path(__file__).parents[1] / "cases" / "life"
SCREEN = ("screen", CASES / "production.csv", "--max-dnssm", 5)


def test_every_output_agrees(run, tmp_path):
    done = run(*SCREEN, "--html", tmp_path / "r.html", "--figures", tmp_path / "figures")
    assert max(map(len, done.stdout.splitlines())) <= 80
    in_json = json.loads(run(*SCREEN, "--format", "json").stdout)["mixes"][0]
    in_csv = pd.read_csv(io.StringIO(run(*SCREEN, "--format", "csv").stdout)).iloc[0]
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert in_json["reason"] == in_csv["reason"]
    for text in (" ".join(done.stdout.split()), page):
        assert in_json["reason"] in text and "25 % over 5" in text
    assert page.count('class="beyond"') == 15 and "characteristic 6.33" in page

    drawn = pd.read_csv(tmp_path / "figures" / "control_chart.csv")
    assert (tmp_path / "figures" / "control_chart.png").stat().st_size > 10_000
    assert (len(drawn), drawn["beyond_limit"].sum(), drawn["limit"][0]) == (60, 15, 5)
    assert drawn["characteristic"][0] == pytest.approx(in_json["dnssm_characteristic"])
    steady = drawn["value"][drawn["cast_date"] < in_json["dnssm_drift_since"]]
    upper = steady.mean() + 2.66 * steady.diff().abs().mean()  # the usual factor, 3 / 1.128
    assert drawn["upper_control_limit"][0] == pytest.approx(upper, abs=0.005)


def test_without_dates_no_chart_is_drawn(run, tmp_path):
    done = run("screen", "--example", "--figures", tmp_path / "figures")
    assert done.exit_code == 0 and "needs 10 dated results" in done.stderr


def test_equal_results_and_any_name_are_drawn_without_a_requirement():
    table = pd.read_csv(CASES / "production.csv").assign(Mix="<b>&$x$")
    table.iloc[:, -1] = 4.0
    figure = charts(mixlife.screen(table))["production"]
    assert "<b>&$x$ · Dnssm at 28 d · no drift" in ElementTree.fromstring(str(figure)).itertext()
    assert "nan" not in figure


def test_silica_fume_does_not_make_up_for_60_kg_of_cement(run):
    requirement = ("--exposure", "XS3", "--class", "very high")
    said = run("screen", CASES / "silica-fume-floor.csv", *requirement).stdout
    assert "fails *" in said and "Cement 280 kg/m³ is under the 310" in said


def log(tmp_path, header, values):
    days = pd.date_range("2026-01-05", periods=len(values), freq="11D").strftime("%Y-%m-%d")
    table = pd.DataFrame({"Mix": "P", "Cast date": days, "w/b": 0.45, header: values})
    table.to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv"


@pytest.mark.parametrize(
    ("count", "typo", "others", "verdict", "column"),
    [
        (30, 5.4, 53, "fails", "next_test"),
        (30, 154, 53, "cannot tell", "next_test"),
        (6, 5.4, 53, "cannot tell", "next_test"),
        (6, 154, 53, "meets", "notes"),
        (30, 5.4, 43, "fails", "notes"),  # it would fail without that result too
    ],
)
def test_a_mistyped_result_counts_and_is_named(tmp_path, count, typo, others, verdict, column):
    values = [typo if row == 3 else others + row % 5 for row in range(count)]
    found = mixlife.screen(log(tmp_path, "Cube 28d (MPa)", values), strength="C35/45")
    mix = found.mixes.iloc[0]
    assert (mix["verdict"], mix["strength_production_results"]) == (verdict, count)
    assert f"Check the strength of {typo} MPa (log.csv, row 5, column D)" in mix[column]
    assert ("row 5" in str(found.recommendation)) == (column == "next_test")


def test_a_low_result_within_the_scatter_is_not_called_suspect(tmp_path):
    values = [44, *(53 + row % 5 for row in range(29))]
    mix = mixlife.screen(log(tmp_path, "Cube 28d (MPa)", values), strength="C35/45").mixes.iloc[0]
    assert "Check the" not in mix["next_test"] + mix["notes"]


@pytest.mark.parametrize(
    ("name", "header", "first", "step", "limit", "share"),
    [
        ("charge_passed", "RCPT 56d (C)", 1000, 20, ("--max-charge", 1500), "over"),
        (
            "resistivity",
            "Surface resistivity 56d (ohm m)",
            300,
            -4,
            ("--min-resistivity", "20 kOhm cm"),
            "under",
        ),
    ],
)
def test_charge_and_resistivity_are_followed_like_dnssm(
    run, tmp_path, name, header, first, step, limit, share
):
    values = pd.Series([first + step * row for row in range(30)])
    screen = ("screen", log(tmp_path, header, values), *limit)
    printed = run(*screen, "--figures", tmp_path / "figures").stdout
    assert f"13 % {share}" in printed and "e+0" not in printed and "MICP" not in printed
    assert pd.read_csv(tmp_path / "figures" / "control_chart.csv")["beyond_limit"].sum() == 4
    (tmp_path / "report.csv").write_text(run(*screen, "--format", "csv").stdout, encoding="utf-8")
    mix = pd.read_csv(tmp_path / "report.csv").iloc[0]
    reach = 1.727 * values.std() * (1 if step > 0 else -1)  # kn of 30 results
    assert mix[f"{name}_characteristic"] == pytest.approx(values.mean() + reach, rel=1e-3)
    assert mix[f"{name}_share_{share}_limit"] == pytest.approx(4 / 30)
    assert len(mixlife.screen(tmp_path / "report.csv").results) == 1  # none of it is a result
