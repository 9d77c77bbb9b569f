import json

REQUIREMENT = ["--class", "high", "--strength", "C30/37"]


def test_screen_reads_the_csv_without_a_notice(run, tmp_path):
    path = tmp_path / "trials.csv"
    path.write_text(run("design", *REQUIREMENT, "--format", "csv").stdout, encoding="utf-8")
    result = run("screen", path, *REQUIREMENT, "--format", "json")
    assert "fails" not in {mix["verdict"] for mix in json.loads(result.stdout)["mixes"]}
    assert result.stderr == ""


def test_the_report_is_short_and_begins_with_the_answer(run):
    lines = run("design", *REQUIREMENT).stdout.splitlines()
    assert lines[2].startswith("Cast T1: ")
    assert "a mean of 38 MPa on cylinders" in " ".join(lines)
    assert len(lines) <= 50 and max(map(len, lines)) <= 80


def test_a_file_gives_the_plant_and_details_give_the_assumptions(run, tmp_path):
    path = tmp_path / "made-up.csv"
    path.write_text(
        "mix,cement_type,cement_kg_m3,slag_kg_m3,water_kg_m3,Cube strength 28 d (MPa),dnssm\n"
        "A,CEM I 52.5 N,180,180,171,55,4.6\n"
    )
    text = " ".join(run("design", path, *REQUIREMENT, "--details").stdout.split())
    assert "of CEM I 52.5 N and" in text and "45 MPa on cubes" in text
    assert "Your own mix A meets" in text and "the plant's mixes" in text


def test_an_aci_requirement_gets_a_us_cement_in_us_units(run):
    asked = ["--exposure", "C2,F3", "--max-charge", "1500", "--units", "us"]
    text = " ".join(run("design", *asked).stdout.split())
    assert "lb/yd³ of Type I/II" in text and "a charge of at most 1500 C" in text
    assert "MPa" not in text and "kg" not in text


def test_the_report_says_what_it_assumed_and_warns_of_scaling(run):
    result = run("design", "--exposure", "XC1,XF2", "--cement", "CEM III/B 42.5 N")
    text = " ".join(result.stdout.split())
    assert "only the median carbonation front" in text and "EN 12390-12" not in text
    assert "Test the trials for scaling in XF2" in text and "may scale" in result.stderr
