"""The screening report, in the terminal and as HTML. All mixes are made up."""

import csv
import html
import io
import json
import re
import subprocess
import sys

import pytest

NAMES = ["<script>", "[red]x", "=1+1", "'; DROP TABLE", "混凝土", ":smile:"]
PIER = ["--exposure", "XS3", "--cover", 75, "--life", 100, "--temperature", 10]
PIER += ["--surface-chloride", 3]


@pytest.fixture
def hostile(tmp_path):
    path = tmp_path / "mixes.csv"
    lines = [f"{name},0.4{number},380" for number, name in enumerate(NAMES)]
    path.write_text("\n".join(["mix,w_b,binder_kg_m3", *lines]), encoding="utf-8")
    return path


def test_the_example_fits_80_columns(run):
    done = run("screen", "--example", "--micp", "surface", "--details")
    assert done.exit_code == 0
    assert max(map(len, done.stdout.splitlines())) <= 80
    for text in ("outside the data", "Nearest published", "13,000 → 9,200", "What if", "Thin"):
        assert text in done.stdout


def test_json_has_the_mixes_and_the_micp_results(run):
    found = json.loads(run("screen", "--mix", "w_b=0.4,dnssm=2.6", "--format", "json").stdout)
    assert [(mix["dnssm"], mix["class"]) for mix in found["mixes"]] == [(2.6, "very high")]
    assert {"source": "li2024", "treated": 9200}.items() <= found["micp"][0].items()


def test_a_refused_row_is_named_and_the_rest_reported(run, tmp_path):
    path = tmp_path / "mixes.csv"
    path.write_text("mix,w_b,colour\ngood,0.4,grey\nbad,4.5,grey\n")
    done = run("screen", path, "--format", "csv")
    assert done.exit_code == 1
    assert [row["mix"] for row in csv.DictReader(io.StringIO(done.stdout))] == ["good"]
    assert "row 3" in done.stderr
    assert "colour" in done.stderr


def test_the_what_if_changes_no_verdict(run, samples):
    command = ["screen", samples / "01_supplier_submittals.xlsx", *PIER, "--format", "json"]
    plain, treated = (
        json.loads(run(*command, *more).stdout) for more in ([], ["--micp", "surface"])
    )
    assert plain["mixes"] == treated["mixes"]
    verdicts = {mix["mix"]: mix["verdict"] for mix in plain["mixes"]}
    assert verdicts.pop("D") in ("cannot tell", "promising")
    assert verdicts == {"A": "fails", "B": "fails", "C": "meets", "E": "fails", "F": "cannot tell"}


def test_names_come_out_as_typed(run, hostile, tmp_path):
    page = tmp_path / "report.html"
    done = run("screen", hostile, *PIER, "--html", page)
    source = page.read_text(encoding="utf-8")
    assert "<script" not in source
    assert "://" not in source
    for name in NAMES:
        assert name in done.stdout
        assert f"<td>{name}</td>" in html.unescape(source)
    for text in ("Verdicts", "<polyline", "<circle", "Assumptions", "Citations", "Versions"):
        assert text in source
    assert "\n'=1+1," in run("screen", hostile, "--format", "csv").stdout


def test_mixes_of_one_name_are_told_apart_in_every_table(run):
    north, south = (
        f"mix=REF,source={source},w_b=0.4,age_days=28,dnssm={value}"
        for source, value in (("North", 4), ("South", 18))
    )
    done = run("screen", "--mix", north, "--mix", south, "--class", "high", "--micp", "surface")
    assert re.search(r"REF \(North\) +meets", done.stdout)
    assert re.search(r"REF \(South\) +fails", done.stdout)
    assert not re.search(r"REF(?! \((North|South)\))", done.stdout)


def test_the_report_never_overwrites_the_input(run, hostile):
    before = hostile.read_bytes()
    assert run("screen", hostile, "--html", hostile).exit_code == 2
    assert hostile.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], {"numpy", "pandas", "rich"}),
        (["screen", "--example"], {"sklearn", "xgboost", "scipy", "sqlalchemy", "matplotlib"}),
        (["models"], {"sklearn", "scipy"}),
        (["screen", "--example", *map(str, PIER)], {"scipy.optimize"}),
        (["life", "chloride", "--dnssm=7", "--binder=slag", *map(str, PIER)], {"scipy.optimize"}),
        (
            ["life", "carbonation", "--rate=3", "--cover=35", "--life=50"],
            {"mixlife.models.assessment"},
        ),
    ],
)
def test_a_command_loads_only_what_it_uses(run, arguments, absent):
    run(*arguments)  # makes the database and the models
    script = (
        "import sys; from mixlife.cli.main import main; "
        "main(sys.argv[1:], standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    )
    command = [sys.executable, "-X", "utf8", "-c", script, *arguments]
    loaded = subprocess.run(command, capture_output=True, check=True).stderr.split()
    assert b"click" in loaded
    assert not absent & {name.decode() for name in loaded}
