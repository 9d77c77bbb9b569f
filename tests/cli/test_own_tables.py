"""Made-up tables as plants and suppliers keep them, from the file to the report."""

import json
import re
from pathlib import Path

import pytest

from mixlife.kb.questions import OpenQuestions
from mixlife.kb.reading import read_table

LIFE = ("--exposure", "XC4", "--cover", 40, "--life", 50)
TRIAL = "mix,cement_type,w_b,cement_kg_m3,{}\nA,CEM I 42.5 N,0.42,400,{}"


@pytest.fixture
def table(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tmp_path / "table.csv"

    return save


@pytest.fixture
def screen(run, table):
    """Return all that ``screen`` prints of a table, on one line."""

    def printed(text, *options):
        done = run("screen", table(text), *options)
        return " ".join((done.stderr + done.stdout).split())

    return printed


def log(header="Sorte", name="C35/45 XC4", first="{}"):
    """Twelve weekly batches, of which the last four are weak."""
    rows = [
        f"{first.format(4100 + i)},2026-{i + 1:02}-06,{name},{318 + i % 5},{166 + i % 3},"
        f"{(56 if i < 8 else 41) + i % 3}"
        for i in range(12)
    ]
    top = f"Lieferschein,Datum,{header},Zement (kg/m3),Wasser (kg/m3),Würfeldruckfestigkeit 28d"
    return "\n".join([top, *rows])


def test_a_depth_by_en_12390_12_is_of_70_days(run, table):
    said, stated = (
        run("screen", table(TRIAL.format(header, 15)), *LIFE, "--format", "json")
        for header in ("Carbonation EN 12390-12 (mm)", "Carbonation EN 12390-12 70 d (mm)")
    )
    mixes = [json.loads(done.stdout)["mixes"] for done in (said, stated)]
    assert mixes[0] == mixes[1] and mixes[0][0]["verdict"] == "fails"
    assert "70 days" in said.stderr and "70 days" not in stated.stderr


def test_a_stated_time_outranks_that_of_the_method(table):
    text = TRIAL.format("Carbonation EN 12390-12 (mm)", "5 (28 d)")
    assert read_table(table(text)).measurements["exposure_days"].tolist() == [28]


def test_add_asks_for_the_time_that_a_depth_needs(run, table):
    done = run("add", table(TRIAL.format("Carbonation (mm)", 9)), "--dry-run")
    assert "--set exposure_days=DAYS" in done.stderr and "age_days" not in done.stderr


@pytest.mark.parametrize(
    "header",
    [
        *("fck", "f'cr", "Design compressive strength", "Nominal strength", "Target f'c"),
        *("Compressive strength class", "Grade", "Nennfestigkeit", "Résistance visée"),
        *("Resistencia especificada", "设计抗压强度"),
    ],
)
def test_a_specified_strength_is_no_result(table, header):
    reading = read_table(table(TRIAL.format(f"{header} (MPa),Strength (MPa)", "35,48")))
    assert reading.measurements["value"].tolist() == [48]
    assert any(note.startswith(f"Not read: '{header}") for note in reading.notes)


@pytest.mark.parametrize(
    ("headers", "cells", "asked"),
    [
        ("f'c @ 28 days (psi),28-day strength (psi)", "5000,6900", "f'c @ 28 days (psi)"),
        ("Cube strength 28 d (MPa),f'c (MPa)", "48,28", "f'c (MPa)"),
        ("f'c 28 d (psi)", "5000", "f'c 28 d (psi)"),
        ("Strength (MPa),fcm (MPa)", "48,38", "fcm (MPa)"),
    ],
)
def test_strengths_that_may_not_be_replicates_get_a_question(table, headers, cells, asked):
    path = table(TRIAL.format(headers, cells))
    with pytest.raises(OpenQuestions) as error:
        read_table(path)
    assert [question.header for question in error.value.questions] == [asked]
    for answer, count in (("ignore", cells.count(",")), ("strength", cells.count(",") + 1)):
        assert len(read_table(path, mapping={"columns": {asked: answer}}).measurements) == count


@pytest.mark.parametrize(
    "headers", ["Strength 1 (psi),Strength 2 (psi)", "f'c 7 d (psi),f'c 28 d (psi)"]
)
def test_replicates_and_ages_get_no_question(table, headers):
    assert len(read_table(table(TRIAL.format(headers, "6120,6340"))).measurements) == 2


@pytest.mark.parametrize("header", ["Sorte", "Sorten-Nr", "Recette", "Fórmula", "Betonsoort"])
def test_a_log_is_judged_as_its_mix(screen, header):
    assert "C35/45 XC4 fails" in screen(log(header), "--strength", "C35/45")


@pytest.mark.parametrize("first", ["{}", "LS-{}"])
def test_a_log_with_no_name_gets_a_question(screen, first):
    text, limit = log("Artikel", first=first), ("--strength", "C35/45")
    assert "1 answer" in (asked := screen(text, *limit)) and "'Artikel' name the mix?" in asked
    assert "C35/45 XC4 fails" in screen(text, *limit, "--column", "Artikel=mix")
    assert "look like batches" in screen(text, *limit, "--column", "Artikel=ignore")
    text = log("Bemerkung", "", first)
    assert "1 answer" in (asked := screen(text, *limit)) and "--set mix=NAME" in asked
    assert "B35 fails" in screen(text, *limit, "--set", "mix=B35")


@pytest.mark.parametrize("air", ["6 +/- 1.5%", "6% ± 1.5%", "6 % ± 1.5"])
def test_air_with_a_tolerance(table, air):
    reading = read_table(table(TRIAL.format("Air", air) + "\nB,CEM I,0.4,400,5%"))
    assert reading.rows["air_pct"].tolist() == [6, 5] and not reading.problems


@pytest.mark.parametrize(
    ("cells", "noticed"),
    [
        ("1.9,tested at 91 days", True),
        ("1.9 (91 d),tested at 91 days", False),
        ("1.9,cured for 7 days", False),
    ],
)
def test_an_age_in_a_remark_is_pointed_out(screen, cells, noticed):
    printed = screen(TRIAL.format("Dnssm 28d,Remarks", cells), "--max-dnssm", 2)
    assert ("A: a remark names a time" in printed) == noticed


@pytest.mark.parametrize("page", ["design", "production", "parking-deck"])
def test_the_sample_of_a_guide_is_read_whole(table, page):
    text = (Path(__file__).parents[2] / "docs" / f"{page}.md").read_text("utf-8")
    reading = read_table(table(re.search(r"```csv\n(.*?)```", text, re.DOTALL)[1]))
    assert reading.understood["column"].notna().all() and not reading.problems


@pytest.mark.parametrize(
    ("columns", "requirement", "said"),
    [
        (
            "Carbonation depth (mm)\nA,0.45,350,13.5",
            "--exposure XC4 --life 50",
            "length of the test",
        ),
        ("Carbonation EN 12390-12 (mm)\nA,0.45,350,9", "--exposure XC4", "only with --life"),
        (
            "strength,freeze_thaw_cycles\nA,0.45,350,41,100",
            "--strength C30/37",
            "after an exposure",
        ),
    ],
)
def test_no_result_is_left_unused_without_a_word(run, tmp_path, columns, requirement, said):
    (tmp_path / "m.csv").write_text(f"mix,w_b,binder_kg_m3,{columns}\n")
    printed = run("screen", tmp_path / "m.csv", *requirement.split()).stdout
    assert said in " ".join(printed.split())
