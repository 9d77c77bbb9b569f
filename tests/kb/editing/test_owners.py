"""The source of each file, and files that are given again. All values are made up."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb import MixlifeError

ROWS = pd.DataFrame(
    {"mix": list("ABC"), "w_b": [0.41, 0.52, 0.45], "age_days": 28, "dnssm": [7.77, 12.31, 9.0]}
)


@pytest.fixture(autouse=True)
def _files(empty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("a.csv", index=False)
    ROWS.assign(w_b=0.35, dnssm=[3.1, 3.2, 3.3]).to_csv("b.csv", index=False)


def held():
    return kb.query()["source"].value_counts().to_dict()


@pytest.mark.parametrize("key", [None, "Lab"])
@pytest.mark.parametrize("second", ["a.csv", "copy.csv"])
def test_a_table_twice_in_one_call_is_held_once(second, key):
    ROWS[::-1].to_csv("copy.csv", index=False, sep=";")
    kb.add(["a.csv", second, "b.csv"], source_key=key)
    assert held() == ({"Lab": 6} if key else {"a": 3, "b": 3})
    assert kb.query()["w_b"].tolist() == [0.41, 0.52, 0.45, 0.35, 0.35, 0.35]


def test_a_held_file_is_not_filed_under_a_second_source():
    kb.add(["a.csv", "b.csv"], source_key="Lab")
    assert kb.add("b.csv").batch is None
    Path("refs.bib").write_text("@misc{Paper, title={Made up}}")
    for options in ({"source_key": "Other"}, {"bib": "refs.bib"}):
        with pytest.raises(MixlifeError, match="already held under the source 'Lab'"):
            kb.add("a.csv", **options)
    assert held() == {"Lab": 6}
    kb.add("a.csv", mapping={"constants": {"source": "Other"}})
    assert held() == {"Lab": 6, "Other": 3}


def test_a_second_key_for_one_doi_names_the_source_that_holds_the_table():
    for key in ("First", "Second"):
        Path("refs.bib").write_text(f"@misc{{{key}, doi={{10.0000/made.up}}}}")
        kb.add(["a.csv", "refs.bib"])
    assert held() == {"First": 3} and len(kb.query(source="Second")) == 3


def test_a_worksheet_is_saved_under_one_source_that_has_a_name(run, samples):
    command = ["lab", "migration", samples / "06_ntb492_worksheet.csv", "--skip-invalid", "--save"]
    assert [run(*command, key).exit_code for key in ("", "P", "Q")] == [2, 0, 1]
    assert list(held()) == ["P"]


def test_an_output_replaces_its_own_kind_unasked_and_no_other(run):
    kb.add("a.csv")
    commands = [["export"], ["export"], ["cite", "-o"], ["add", "--template"]]
    commands += [["add", "--replace", "--template"], ["add", "--template"]]
    assert [run(*words, "out.csv").exit_code for words in commands] == [0, 0, 1, 1, 0, 0]


def test_a_renamed_file_of_mixes_alone_adds_nothing():
    for name in ("mixes.csv", "renamed.csv"):
        ROWS[["mix", "w_b"]].to_csv(name, index=False)
        kb.add(name)
    assert kb.mixes()["source"].tolist() == ["mixes"] * 3


def test_a_few_values_that_are_among_many_held_are_no_copy():
    many = pd.DataFrame({"mix": "A", "w_b": 0.4, "age_days": 28, "strength": range(40, 60)})
    many.to_csv("2025.csv", index=False)
    many[:3].to_csv("2026.csv", index=False)
    kb.add("2025.csv"), kb.add("2026.csv")
    assert held() == {"2025": 20, "2026": 3}


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["a.csv=X", "./b.csv=Y"], {"X": 3, "Y": 3}),
        (["b.csv=Y", "X"], {"X": 3, "Y": 3}),
        (["b.csv=Y"], {"a": 3, "Y": 3}),
        (["n=3"], {"n=3": 6}),
        (["X", "Y"], {}),
        (["c.csv=Y"], {}),
    ],
)
def test_each_file_can_have_its_own_source(run, sources, expected):
    done = run("add", "a.csv", "b.csv", *(f"--source={text}" for text in sources))
    assert (done.exit_code == 0) == bool(expected) and held() == expected
    assert len(kb.history()) == bool(expected)


def test_each_sources_results_join_its_own_mixes():
    keys = {}
    for name in "ab":
        rows = pd.read_csv(f"{name}.csv")
        rows[["mix", "w_b"]].to_csv(f"{name}-mixes.csv", index=False)
        rows.drop(columns="w_b").to_csv(f"{name}-results.csv", index=False)
        keys |= {f"{name}-results.csv": name.upper(), f"{name}-mixes.csv": name.upper()}
    kb.add(list(keys), source_key=keys)
    found = kb.query(where="mix=A")[["source", "w_b", "value"]]
    assert found.to_numpy().tolist() == [["A", 0.41, 7.77], ["B", 0.35, 3.1]]


def test_add_stores_even_if_nobody_reads_what_it_prints(cases):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", "from mixlife.cli.main import run; run()", "add"]
    subprocess.run([*command, cases / "adding" / "january.csv", "--source=Plant"], stdout=writer)
    os.close(writer)
    assert held() == {"Plant": 3}
