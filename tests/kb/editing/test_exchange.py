"""Exports, and reading them back. All added data are made up."""

import csv
import io
import re
import shutil

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mixlife import kb
from mixlife.kb import MixlifeError
from mixlife.kb.reading import files
from mixlife.kb.spreadsheet import to_csv

NAMES = [
    "<script>",
    "[red]x",
    "=1+1",
    "'; DROP TABLE",
    "混凝土",
    "@a",
    "+b",
    "-c",
    "007",
    'a,"b"',
]


@pytest.fixture
def other(db):
    return shutil.copy(db, db.with_name("other.sqlite"))


def same(first, second):
    pd.testing.assert_frame_equal(first, second, check_exact=True)


@pytest.mark.parametrize("dropped", [[], ["key", "mix_key"]])
def test_values_reported_with_a_decimal_comma_read_back(db, other, tmp_path, dropped):
    (file := tmp_path / "lab.csv").write_text("mix;w_b;age_days;dnssm\nA;0,4;28;12,5")
    kb.add(file)
    kb.add(pd.DataFrame({"w_b": [0.5], "age_days": 28, "dnssm": 2.592}), source_key="Lab")
    kb.add(pd.DataFrame({"w_b": [0.5], "superplasticizer_kg_m3": 0.05}), source_key="Lab")
    file.write_text(to_csv(kb.export(mine=True).drop(columns=dropped)), encoding="utf-8")
    assert kb.add(file, db=other).records["value"].tolist() == [12.5, 2.592]


@pytest.mark.parametrize("options", [[], ["--mine"]])
def test_an_export_reads_back_without_loss(run, samples, other, tmp_path, options):
    names = ("02_phd_mixes.csv", "03_phd_results.csv", "05_phd_refs.bib")
    key = kb.add([samples / name for name in names], skip_invalid=True).records["key"][0]
    kb.add(samples / "09_carbonation.csv", skip_invalid=True)
    kb.add(
        pd.DataFrame({"mix": NAMES, "w_b": 0.4, "age_days": 28, "dnssm": 1 / 3}), source_key="=Lab"
    )
    kb.correct(key, {"value": 13.3, "w_b": 0.46}, "a slip")
    kb.correct("rcm-1-2", {"slag_pct": 20}, "=checked")
    kb.exclude("yeh-1", "too strong")
    file = tmp_path / "all.csv"
    assert run("export", file, *options).exit_code == 0

    assert kb.add(file).batch is None
    kb.add(file, db=other)
    same(kb.export(db=other), kb.export())
    same(kb.query(db=other).drop(columns="batch"), kb.query().drop(columns="batch"))
    assert kb.query(source="=Lab", db=other)["mix"].tolist() == NAMES
    assert kb.cite(["madeup2021a"], db=other) == kb.cite(["Madeup2021"])
    cells = [cell for row in csv.reader(io.StringIO(file.read_text("utf-8"))) for cell in row]
    assert not [cell for cell in cells if re.match(r"[=+@]|-(?![\d.]+$)", cell)]

    kb.undo(db=other)
    assert (
        kb.export(mine=True, db=other).empty and kb.show("rcm-1-2", other).record["slag_pct"] == 0
    )


@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(" \n;"), max_size=8),
    st.floats(0.1, 60),
    st.floats(0.2, 1),
)
def test_any_name_and_number_come_back(other, tmp_path, text, value, w_b):
    row = {"mix": f"{text}x", "w_b": w_b, "age_days": 28, "dnssm": value, "note": text}
    kb.add(pd.DataFrame([row]), source_key="Lab")
    (tmp_path / "out.csv").write_text(to_csv(kb.export(mine=True)), "utf-8")
    kb.add(tmp_path / "out.csv", db=other)
    same(kb.query(source="Lab", db=other), kb.query(source="Lab"))
    kb.undo(), kb.undo(db=other)


def test_an_export_saved_by_a_european_spreadsheet_reads_the_same(other, samples, tmp_path):
    kb.add(samples / "04_phd_us_paper.tsv", source_key="US")
    kb.export(mine=True).to_csv(
        tmp_path / "x.csv", sep=";", decimal=",", index=False, encoding="utf-16"
    )
    kb.add(tmp_path / "x.csv", db=other)
    same(kb.export(mine=True, db=other), kb.export(mine=True))


def test_a_selection_brings_its_sources_and_their_compilation():
    table = kb.export(kb.query(source="rcm-ma2017", where="value<5"))
    assert set(table["source"]) == {"rcm-ma2017", "yang2025"} and table["value"].max() < 5


def test_an_edited_export_never_overwrites(db, caplog):
    table = kb.export(kb.query(source="paper4"))
    assert kb.add(table.assign(value=60.0)).batch is None
    assert "differ from those held" in caplog.text
    with pytest.raises(MixlifeError, match="no rows"):
        kb.add(table[:0])
    assert kb.add(table.assign(value=-1), skip_invalid=True).batch is None
    for edit, message in [
        ({"value": -1}, "-1 is impossible"),
        ({"unit": "psi"}, "unit must stay MPa"),
        ({"key": None}, "key is empty"),
        ({"corrections": '[{"of": "mix", "field": "x]=1;--"}]'}, "corrections or aliases"),
    ]:
        with pytest.raises(MixlifeError, match=message):
            kb.add(table.assign(**edit))


@pytest.mark.parametrize("suffix", [".json", ".xlsx"])
def test_json_and_a_workbook_read_back_too(run, other, samples, tmp_path, suffix):
    kb.add(samples / "09_carbonation.csv", skip_invalid=True)
    kb.exclude("yeh-1", "too strong")
    file = tmp_path / f"mine{suffix}"
    if suffix == ".json":
        run("export", "--mine", file)
    else:
        kb.export(mine=True).to_excel(file, index=False, startrow=2)
    kb.add(file, db=other)
    same(kb.export(mine=True, db=other), kb.export(mine=True))


def test_an_export_stripped_of_its_keys_cannot_double_the_training_records(db):
    table = kb.export(kb.query(source="rcm-ma2017")).dropna(subset="value")
    with pytest.raises(MixlifeError, match="delete the key column"):
        kb.add(table.drop(columns="mix_key"))
    added = kb.add(table.drop(columns=["key", "mix_key"]))
    assert added.held == len(table) and added.records.empty


@pytest.mark.parametrize("name", ["out.csv", "out.json"])
def test_an_export_is_read_past_the_limits_of_other_tables(empty, run, tmp_path, monkeypatch, name):
    rows = pd.DataFrame({"mix": NAMES, "w_b": 0.4, "age_days": 28, "dnssm": 1 / 3, "note": "a\nb"})
    kb.add(rows, source_key="Lab")
    before = kb.query()
    run("export", tmp_path / name)
    empty()
    monkeypatch.setattr(files.read_bytes, "__defaults__", (100,))
    with pytest.raises(MixlifeError, match="limit"):
        files.read_text(tmp_path / name)
    kb.add(tmp_path / name)
    same(kb.query(), before)


def test_a_fault_in_an_export_is_named_by_its_row(empty, tmp_path):
    kb.add(pd.DataFrame({"w_b": 0.4, "age_days": 28, "dnssm": [4, 5]}), source_key="Lab")
    (tmp_path / "out.csv").write_text(to_csv(kb.export().assign(value=[4, -5])), "utf-8")
    with pytest.raises(MixlifeError, match=r"out.csv, row 3: .* -5 is impossible"):
        kb.add(tmp_path / "out.csv")
