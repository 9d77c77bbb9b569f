"""Tables that each stand for a way of misreading one. All of them are made up."""

import pytest
from pytest import approx

from mixlife.kb import MixlifeError
from mixlife.kb.questions import OpenQuestions
from mixlife.kb.reading import read_table

#: For each file: columns of its mixes, and the values of all its results.
RIGHT = {
    "unread-binder-column.csv": (
        {"binder_kg_m3": [350, 370, 370], "fly_ash_kg_m3": [110, 0, 80]},
        [31.4, 39.8, 36.2],
    ),
    "ratio-column.csv": (
        {"coarse_aggregate_kg_m3": [1060, 530, 0], "recycled_aggregate_kg_m3": [0, 495, 990]},
        [44.1, 41.3, 37.9],
    ),
    "mix-ref.csv": (
        {"source": ["P101", "P101", "P102", "P102"], "mix": ["a1", "a2", "b1", "b2"]},
        [38.5, 46.0, 40.2, 55.7],
    ),
    "psi-mean.csv": ({"w_b": [0.45] * 3}, [1.448, 27.58, 39.99]),
    "mix-type.csv": (
        {
            "material": ["paste", "mortar", "concrete"],
            "doi": [f"10.0000/made-up-{letter}" for letter in "abc"],
        },
        [4.4, 7.9, 9.3],
    ),
    "recipe-sheet.csv": (
        {"cement_kg_m3": [300], "fly_ash_kg_m3": [60], "water_kg_m3": [170], "air_pct": [2]}
        | {"aggregate_kg_m3": [1810], "cement_type": ["CEM I 42,5 R"]},
        [],
    ),
    "result-header.csv": ({"slag_kg_m3": [0, 110]}, [38.4, 41.7]),
    "no-cement.csv": ({"binder_kg_m3": [400, 400], "w_b": [0.4, 0.375]}, [38.2, 47.6]),
    "numbered-additions.csv": (
        {"fly_ash_kg_m3": [70, 0], "slag_kg_m3": [0, 170], "silica_fume_kg_m3": [0, 20]},
        [34.6, 52.1],
    ),
    "abbreviations.csv": (
        {"coarse_aggregate_kg_m3": [850, 830], "fine_aggregate_kg_m3": [880, 870]}
        | {"spread_mm": [640, 700]},
        [45.3, 50.9],
    ),
    "three-waters.csv": ({"water_kg_m3": [190, 190], "w_b": [0.5, 0.5]}, [44.1, 39.5]),
    "rounded-shares.csv": ({"limestone_pct": [6.44], "silica_fume_pct": [3.44]}, [48]),
}


@pytest.mark.parametrize("name", RIGHT)
def test_read_rightly_with_no_question(cases, name):
    reading, (mixes, values) = read_table(cases / "tables" / name), RIGHT[name]
    assert not reading.problems
    assert {column: reading.rows[column].tolist() for column in mixes} == {
        column: approx(expected) for column, expected in mixes.items()
    }
    assert reading.measurements["value"].tolist() == approx(values, abs=0.005)


@pytest.mark.parametrize(
    ("name", "headers", "cause"),
    [
        ("cement-grade.csv", ["抗压强度"], "grades of cement"),
        ("neighbour-rows.csv", ["Cement (kg/m3)"], "cement alone or all the binder"),
        ("nothing-known.csv", ["Var1", "Var2", "Var3"], "may be part of the mix"),
    ],
)
def test_asked_with_the_cause(cases, name, headers, cause):
    with pytest.raises(OpenQuestions, match=cause) as raised:
        read_table(cases / "tables" / name)
    assert [question.header for question in raised.value.questions] == headers


@pytest.mark.parametrize(("answer", "w_b"), [("binder", 170 / 380), ("cement alone", 119 / 380)])
def test_a_row_reads_the_same_alone_and_beside_another(cases, read, answer, w_b):
    lines = (cases / "tables" / "neighbour-rows.csv").read_text().splitlines()
    for text in ("\n".join(lines[:2]), "\n".join(lines)):
        with pytest.raises(OpenQuestions):
            read(text)
        rows = read(text, mapping={"columns": {"Cement (kg/m3)": answer}}).rows
        assert rows["w_b"][0] == approx(w_b)


def test_an_error_cell_is_no_zero(cases, tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (["mix", "cement (kg/m3)", "fly ash (kg/m3)"], ["A", 300, 80], ["B", 280, "#N/A"]):
        book.active.append(row)
    book.save(xlsx := tmp_path / "error.xlsx")
    for path in (cases / "tables" / "error-cell.xls", xlsx):
        reading = read_table(path)
        assert [problem.mix for problem in reading.problems] == ["B"]
        assert "B" not in reading.rows["mix"].tolist()


def test_a_chinese_file_saved_by_windows(write):
    text = "编号,水泥,粉煤灰,水,28d抗压强度,备注\n甲,300,100,160,46.2,砼試塊\n"
    reading = read_table(write(text, encoding="gbk"))
    assert reading.rows.loc[0, ["mix", "w_b", "note"]].tolist() == ["甲", 0.4, "砼試塊"]


@pytest.mark.parametrize("text", ["Name,Age\nKim,28\nAlex,56", "Mix,Slump (mm)\nA,120"])
def test_a_table_with_no_mix_and_no_result_is_refused(read, text):
    with pytest.raises(MixlifeError, match="nothing to read"):
        read(text)


def test_laboratory_files_use_the_same_header_finder(cases, run, write):
    titled = cases / "tables" / "log-with-title.csv"
    bare = write(titled.read_text().split("\n", 2)[2], "log-with-title.csv")
    found = [
        run("lab", "rcpt", path, "--diameter", 100, "--format", "csv") for path in (titled, bare)
    ]
    assert found[0].stdout == found[1].stdout and "2106" in found[0].stdout
    refused = run("lab", "migration", cases / "tables" / "discs-blank-mix.csv")
    assert refused.exit_code == 1 and "which to average" in refused.stderr
