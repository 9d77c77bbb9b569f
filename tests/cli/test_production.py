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
