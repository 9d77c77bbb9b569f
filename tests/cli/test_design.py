import json

REQUIREMENT = ["--class", "high", "--strength", "C30/37"]


def test_screen_reads_the_csv_without_a_notice(run, tmp_path):
    path = tmp_path / "trials.csv"
    path.write_text(run("design", *REQUIREMENT, "--format", "csv").stdout, encoding="utf-8")
    result = run("screen", path, *REQUIREMENT, "--format", "json")
    assert {mix["verdict"] for mix in json.loads(result.stdout)["mixes"]} == {"promising"}
    assert result.stderr == ""


def test_the_report_gives_chances_and_fits_the_screen(run):
    text = run("design", *REQUIREMENT).stdout
    assert "chance of C30/37" in text and "chance of the class" in text
    assert max(map(len, text.splitlines())) <= 80
