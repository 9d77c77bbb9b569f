"""Each kind of CSV that mixlife writes is opened in LibreOffice Calc. The mixes are made up."""

import csv
import io
import json
import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb.spreadsheet import csv_file

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")

FORMULAS = ["=1+1", "+A", "-5 °C mix", "@x", '=HYPERLINK("a","b")']
TEXTS = ["混凝土 Ж é", "a, b", 'the "best"', "a;=1+1", "it's", "C30/37", "12"]
LOOKALIKES = ["007", "0.40", "1E5", "30%", "1:2:4", "3/4/25", "2024-03-01", "MAR-1", "TRUE"]
NAMES = FORMULAS + TEXTS + LOOKALIKES
BROKEN = ["two\nlines", "a\r=1+1", "a\t=1+1"]
NUMBERS = [-5.0, 1.96e-11, -3e-300, 0.1, 123456789.125]
# As the import dialog offers: commas, semicolons and tabs all separate. The file is UTF-8, the
# language is US English, quoted cells are not spared, dates are detected and formulas are run.
IMPORT = "CSV:44/59/9,34,76,1,,1033,false,true,false,false,false,0,true"


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    """Holds each CSV file, and beside it the workbook that Calc made of it."""
    folder = tmp_path_factory.mktemp("spreadsheet")
    mixes = pd.DataFrame({"mix": NAMES, "w_b": 0.4, "age_days": 28, "temperature_c": -5})
    mixes["dnssm"] = [5 + place / 8 for place in range(len(NAMES))]
    mixes.to_csv(source := folder / "mixes.txt", index=False)
    profiles = pd.DataFrame(
        (name, depth, content)
        for name in ("=1+1", "混凝土", "007")
        for depth, content in zip(
            (1, 3, 5, 8, 12, 16), (0.7, 0.55, 0.4, 0.22, 0.08, 0.03), strict=True
        )
    ).set_axis(["Profile", "Depth (mm)", "Chloride (% of concrete)"], axis="columns")
    profiles.to_csv(folder / "profiles.txt", index=False)

    db = ("--db", folder / "db.sqlite")
    for words in (
        ("add", source, "--source", "1-2", "--title", "Two\nlines; =1+1", *db),
        ("export", folder / "export.csv", "--mine", *db),
        ("add", "--template", folder / "template.csv"),
        ("lab", "profile", folder / "profiles.txt", "--days", 90, "--figures", folder),
    ):
        done = run(*words)
        assert done.exit_code == 0, done.output
    assert "font lacks some letters" in done.stderr
    for name, words in {
        "screen": ("screen", source),
        "query": ("query", "--source", "1-2", *db),
    }.items():
        for kind in ("csv", "json"):
            (folder / f"{name}.{kind}").write_bytes(run(*words, "--format", kind).stdout_bytes)
    (folder / "names.csv").write_bytes(csv_file(pd.DataFrame({"mix": NAMES + BROKEN, "=2+2": 1})))
    (folder / "numbers.csv").write_bytes(csv_file(pd.DataFrame({"value": NUMBERS})))
    (folder / "unguarded.csv").write_text("=1+1,007,1:2:4\n")

    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", f"--infilter={IMPORT}", "--convert-to", "xlsx"]
    files = sorted(folder.glob("*.csv"))
    subprocess.run([*command, *files], cwd=folder, check=True, capture_output=True, timeout=120)
    return folder


def cells(path):
    return list(openpyxl.load_workbook(path.with_suffix(".xlsx")).active.iter_rows())


def opened(path):
    headers, *rows = ([cell.value for cell in row] for row in cells(path))
    return pd.DataFrame(rows, columns=headers, dtype=object)


def shown(name):
    return f"'{name}" if name in FORMULAS + LOOKALIKES else name


def test_calc_would_run_or_alter_text_that_is_not_guarded(folder):
    assert [cell.data_type for cell in cells(folder / "unguarded")[0]] == ["f", "n", "d"]


def test_no_file_has_a_formula_or_a_cell_out_of_place(folder):
    for path in set(folder.glob("*.csv")) - {folder / "unguarded.csv"}:
        written = list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))
        rows = cells(path)
        assert (len(rows), len(rows[0])) == (len(written), max(map(len, written))), path.name
        assert not [cell.value for row in rows for cell in row if cell.data_type in "fe"], path.name


def test_names_in_a_file_stay_text(folder):
    expected = [*map(shown, NAMES)]
    assert sorted(map(str, opened(folder / "export")["mix"])) == sorted(expected)
    names = opened(folder / "names")
    assert list(names) == ["mix", "'=2+2"]
    assert [*map(str, names["mix"])][: len(NAMES)] == expected
    assert [name.split() for name in names["mix"][len(NAMES) :]] == [n.split() for n in BROKEN]


def test_a_figures_numbers_keep_their_names_in_excel_too(folder):
    (path,) = (path.with_suffix(".csv") for path in folder.glob("*.png"))
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert set(opened(path)["profile"]) == {"'=1+1", "混凝土", "'007"}


@pytest.mark.parametrize("command", ["screen", "query"])
def test_printed_csv_gives_the_numbers_and_names_of_the_json(folder, command):
    data = json.loads((folder / f"{command}.json").read_bytes())
    expected = pd.DataFrame(data["mixes"] if command == "screen" else data)
    table = opened(folder / command)
    for column in expected.select_dtypes("number").dropna(axis="columns"):
        assert table[column].tolist() == pytest.approx(expected[column].tolist(), abs=1e-9), column
    # Programs read this CSV, so a name that only looks like a number is printed as it is.
    plain = ~expected["mix"].isin(LOOKALIKES)
    assert [*map(str, table["mix"][plain])] == [*map(shown, expected["mix"][plain])]
    assert set(LOOKALIKES) <= set(pd.read_csv(folder / f"{command}.csv", dtype=str)["mix"])


def test_numbers_arrive_as_numbers(folder):
    assert opened(folder / "numbers")["value"].tolist() == NUMBERS
    assert set(opened(folder / "export")["temperature_c"]) == {-5}


def test_an_export_that_calc_saved_is_read_back_whole(folder, db):
    kb.add(folder / "export.xlsx")
    assert sorted(kb.query(source="1-2")["mix"]) == sorted(NAMES)
    ours, theirs = (kb.export(mine=True, db=path) for path in (folder / "db.sqlite", db))
    # A value as reported is a number to Calc, which saves "5.0" as 5.
    pd.testing.assert_frame_equal(*(t.astype({"reported_value": float}) for t in (ours, theirs)))


def test_the_template_is_filled_in_and_added(folder, db, tmp_path):
    book = openpyxl.load_workbook(folder / "template.xlsx")
    row = {"source": "Lab", "mix": "A", "w_b": 0.4, "age_days": 28, "dnssm": 8.2}
    book.active.append([row.get(cell.value) for cell in book.active[book.active.max_row]])
    book.save(tmp_path / "filled.xlsx")
    kb.add(tmp_path / "filled.xlsx")
    assert kb.query(source="Lab")[["mix", "value"]].to_numpy().tolist() == [["A", 8.2]]
