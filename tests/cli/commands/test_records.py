"""The commands that look up, add, amend and export records. All added data are made up."""

import json

import bibtexparser
import pytest

from mixlife import kb


def printed(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_query_gives_provenance_as_json(run):
    (row,) = printed(
        run("query", "--property", "strength", "--source", "paper4", "--format", "json")
    )
    assert (row["value"], row["unit"], row["age_days"], row["method"]) == (
        58.2,
        "MPa",
        28,
        "not reported",
    )
    assert row["w_b"] == pytest.approx(185 / 375)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["query"], "--format csv gives them all"),
        (["query", "--source", "li2024"], "13,000"),
        (["query", "--source", "paper4", "--columns", "mix,slump_mm"], "vibro-centrifuged"),
        (["query", "--where", "w_b>9"], "No record"),
        (["show", "hule-1"], "cell B!F3"),
        (["sources", "micp"], "Siddique et al. (2017)"),
        (["sql", "SELECT * FROM records LIMIT 1"], "too wide"),
        (["sql", "SELECT count(*) FROM effect"], "36"),
    ],
)
def test_tables_fit_80_columns(run, command, expected):
    result = run(*command)
    assert result.exit_code == 0 and expected in result.output
    assert max(map(len, result.stdout.splitlines()), default=0) <= 80


def test_the_thesis_files_from_dry_run_to_undo(run, db, samples):
    files = [
        samples / name for name in ("02_phd_mixes.csv", "03_phd_results.csv", "05_phd_refs.bib")
    ]
    trial = run("add", *files, "--dry-run")
    assert trial.exit_code == 1 and "would add 27 records" in trial.stdout
    assert all(text in trial.stderr for text in ("S65SF5", "19.6", "4.5", "L4"))
    assert run("add", *files).exit_code == 1 and kb.history().empty
    assert printed(run("add", *files, "--skip-invalid", "--format", "json"))[0]["records"] == 27
    assert "Already held: 27 records" in run("add", *files, "--skip-invalid").stdout
    entries = bibtexparser.parse_string(run("cite", "--mine").stdout).entries
    assert [entry.key for entry in entries] == ["Fictif2019", "Madeup2021", "MyLab"]
    assert "03_phd_results.csv" in run("undo", "--list").stdout
    assert "27 records removed" in run("undo").stdout
    assert run("undo").exit_code == 1


@pytest.mark.parametrize("options", [[], ["--skip-invalid"], ["--dry-run"]])
def test_a_table_that_cannot_be_known_is_refused_whole(run, db, samples, options):
    assert run("add", samples / "10_old_summary.csv", *options).exit_code == 1
    assert kb.history().empty


def test_one_record_from_options_is_corrected_and_excluded(run, db):
    mix = "mix=[red]x,w_b=0.4,slag_pct=50,age_days=28,dnssm=4.1"
    assert run("add", "--mix", mix, "--source", "Lab", "--doi", "doi:10.0000/X").exit_code == 0
    listing = run("query", "--source", "Lab").stdout
    key = listing.splitlines()[-1].split()[0]
    assert "[red]x" in listing
    assert run("correct", key, "value=4.4", "--reason", "a slip").exit_code == 0
    assert run("exclude", key, "--reason", "cracked").exit_code == 0
    trail = run("show", key).stdout
    assert all(text in trail for text in ("4.1 → 4.4", "a slip", "cracked", "10.0000/x"))
    assert run("correct", key, "4.4", "--reason", "x").exit_code == 2


def test_the_template_is_read_once_filled_in_and_is_never_overwritten(run, db, tmp_path):
    file = tmp_path / "new.csv"
    assert run("add", "--template", file).exit_code == 0
    assert run("add", file).exit_code == 1 and kb.history().empty
    with file.open("a", encoding="utf-8") as text:
        text.write("Lab,A,CEM I 52.5N,0.4,400,0,50,0,750,1050,28,NT Build 492,4.1 ± 0.3,,52,\n")
    assert run("add", "--template", file).exit_code == 1
    assert run("add", file).exit_code == 0
    assert kb.query(source="Lab")[["value", "method"]].to_numpy().tolist() == [
        [4.1, "NT Build 492"],
        [52, "not reported"],
    ]


def test_cite_names_exactly_the_sources_used(run):
    library = bibtexparser.parse_string(run("cite", "--property", "dnssm", "--training").stdout)
    assert not library.failed_blocks
    assert {e.key for e in library.entries} == {*kb.training_records("dnssm")["source"], "yang2025"}
    assert run("cite", "--source", "demuynck2008").stdout.startswith("@misc{demuynck2008,")
    assert run("cite", "--source", "nobody").exit_code == 1


def test_cite_takes_the_records_of_a_saved_model(run, db):
    options = ["--model", "linear", "--name", "small", "--source", "hule2024", "--jobs", 1]
    assert run("train", "strength", *options).exit_code == 0
    entries = bibtexparser.parse_string(run("cite", "--model", "small").stdout).entries
    assert [entry.key for entry in entries] == ["hule2024"]


def test_export_spares_the_database(run, db):
    assert run("export", db).exit_code == 1 and len(kb.query("dnssm", effects=False)) == 916


def test_an_empty_export_replaces_no_file(run, tmp_path):
    backup = tmp_path / "backup.csv"
    backup.write_text("kept")
    assert run("export", backup, "--source", "mistyped").exit_code == 1
    assert backup.read_text() == "kept"


def test_query_says_that_a_late_result_is_on_a_28_day_scale(run, db):
    run("add", "--source", "Lab", "--mix", "mix=A,w_b=0.4,age_days=365,dnssm=1.7")
    assert "meant for 28 days" in run("query", "--source", "Lab").stdout
    assert "meant for 28 days" not in run("query", "--source", "rcm-ma2017").stdout


def test_saving_a_mapping_replaces_only_a_mapping(run, db, tmp_path):
    table, project, mapping = (tmp_path / name for name in ("t.csv", "p.toml", "m.toml"))
    table.write_text("mix,w_b,age_days,dnssm\nA,0.4,28,8\n")
    project.write_text("cover_mm = 50\n")
    add = ("add", table, "--source", "Lab", "--dry-run", "--save-mapping")
    assert [run(*add, mapping).exit_code for _ in range(2)] == [0, 0]
    for other in (db, table, project):
        before = other.read_bytes()
        assert "Choose another name" in run(*add, other).output
        assert other.read_bytes() == before
    assert [run(*add, other, "--replace").exit_code for other in (db, table, project)] == [1, 1, 0]
