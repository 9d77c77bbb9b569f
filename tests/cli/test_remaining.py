import json
import re

import pandas as pd
import pytest

import mixlife
from mixlife.cli.reports.html import blocks_html
from mixlife.cli.reports.profiles import profile_blocks
from mixlife.cli.reports.remaining import remaining_blocks
from mixlife.models.lab import fit_profiles


@pytest.fixture
def quay(run, samples):
    return lambda *more: run("life", "remaining", samples / "quay-cores.csv", *more)


PLAIN = ("--cover", 50, "--cover-sd", 8, "--binder", 350)


def test_every_output_gives_the_answer_and_flags_what_is_unconfirmed(quay, tmp_path):
    found = json.loads(quay(*PLAIN, "--format", "json").stdout)
    assert (found["pf_now"], found["remaining_years"]) == (pytest.approx(0.31, abs=0.005), 0)
    text = quay(*PLAIN, "--figures", tmp_path, "--figure-format", "svg").stdout
    assert "has begun is 31 %" in text.splitlines()[2] and max(map(len, text.splitlines())) <= 80
    assert pd.read_csv(tmp_path / "remaining.csv")["pf"][0] == pytest.approx(found["pf_now"])
    drawn, notices = (
        (tmp_path / "remaining.svg").read_text(),
        quay(*PLAIN, "--format", "csv").stderr,
    )
    assert all("unconfirmed" in each for each in (text, str(found["notes"]), drawn, notices))


def test_a_survey_gives_the_same_as_its_mean_and_sd(quay, samples):
    survey, rest = samples / "quay-cover.csv", ("--binder", 350, "--format", "json")
    covers = pd.read_csv(survey, skiprows=1)["Cover (mm)"]
    typed = quay("--cover", covers.mean(), "--cover-sd", covers.std(), *rest)
    read = quay("--cover-survey", survey, *rest)
    assert json.loads(read.stdout)["pf_now"] == pytest.approx(json.loads(typed.stdout)["pf_now"])


@pytest.mark.parametrize("binder", [(), ("--binder", "portland"), ("--binder", 15)])
def test_the_binder_is_a_content(quay, binder):
    refused = quay("--cover", 50, *binder)
    assert refused.exit_code and "kg/m³" in refused.stderr


def test_carbonation_depths_are_recognised_and_the_worst_zone_is_named(run, samples):
    text = run("life", "remaining", samples / "quay-carbonation.csv", "--cover", 35).stdout
    assert "carbonation, 6 depths" in text and "In the worst zone, deck soffit" in text


def test_html_tables_write_their_numbers_as_the_terminal_does(run, quay, samples):
    cores = samples / "quay-cores.csv"
    life = mixlife.remaining_life(cores, cover_mm=50, cover_sd_mm=8, binder_kg_m3=350)
    reports = {
        quay(*PLAIN).stdout: remaining_blocks(life),
        run("lab", "profile", cores).stdout: profile_blocks(fit_profiles(cores), False),
    }
    for printed, blocks in reports.items():
        numbers = re.findall(r">(\d+\.\d+|nan)</td>", blocks_html(blocks))
        assert numbers and set(numbers) <= set(printed.split())
