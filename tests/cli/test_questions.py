"""Questions take one round, at a terminal and in a script. Every table here is made up."""

import shlex

import pytest
from click.testing import CliRunner

from mixlife import kb
from mixlife.cli import questions
from mixlife.cli.main import main

TABLE = """\
Mix,Mix type,Cement (kg/m3),Slag (%),Water (kg/m3),SP,Age,Strenght (MPa)
A,concrete,380,30,170,0.8,2,21.5
B,concerte,400,50,160,1.1,2,18.0
"""


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "my table.csv").write_text(TABLE)
    return path


@pytest.fixture
def typing(monkeypatch):
    """Run a command as at a terminal, with these lines typed."""
    monkeypatch.setattr(questions, "at_terminal", lambda: True)

    def run(*args, lines):
        return CliRunner().invoke(main, [*map(str, args)], "".join(f"{x}\n" for x in lines))

    return run


def stored():
    return kb.query(source="x")[["w_b", "superplasticizer_pct", "value"]].round(3).values.tolist()


def test_a_script_gets_the_whole_command_and_it_works(db, run, table):
    refused = run("add", table, "--source", "x")
    assert refused.exit_code == 1 and "5 answers" in refused.stderr and not kb.history().size
    program, *arguments = shlex.split(refused.stderr.splitlines()[-1])
    assert program == "mixlife" and run(*arguments).exit_code == 0
    assert stored() == [[0.447, 0.8, 21.5], [0.4, 1.1, 18]]


def test_the_command_also_leaves_out_what_would_then_be_refused(db, run, table):
    table.write_text(TABLE + "C,concrete,400,150,160,1.1,2,18.0\n")
    refused = run("add", table, "--source", "x")
    assert "1 row or cell would be refused" in refused.stderr
    assert run(*shlex.split(refused.stderr.splitlines()[-1])[1:]).exit_code == 0
    assert len(stored()) == 2


def test_an_answer_that_only_the_user_knows_is_not_guessed(db, run, cases):
    refused = run("add", cases / "tables" / "nothing-known.csv", "--source", "x")
    again = run(*shlex.split(refused.stderr.splitlines()[-1])[1:])
    assert again.exit_code == 1 and "'Var1' is not understood" in again.stderr


def test_a_terminal_gets_numbered_choices_and_can_save_them(db, run, typing, table):
    lines = ["", "", "7", "nonsense", "2", "1", "strength, MPa", "my table.csv", "answers.toml"]
    first = typing("add", table, "--source", "x", "--dry-run", lines=lines)
    assert first.exit_code == 0 and "First values: 380, 400." in first.stderr
    assert "  2  cement alone" in first.stderr and "'nonsense' is no choice" in first.stderr
    assert table.read_text() == TABLE
    assert run("add", table, "--source", "x", "--mapping", "answers.toml").exit_code == 0
    assert stored() == [[0.313, 0.8, 21.5], [0.2, 1.1, 18]]


def test_breaking_off_stores_nothing(db, typing, table):
    assert typing("add", table, "--source", "x", lines=["1"]).exit_code == 1
    assert not kb.history().size


def test_a_misspelt_mix_is_joined_without_editing_the_file(run, typing, samples):
    files = [samples / "02_phd_mixes.csv", samples / "03_phd_results.csv"]
    accepted = typing("add", *files, "--dry-run", "--skip-invalid", lines=["", ""])
    assert "Did you mean S65SF5?" in accepted.stderr and "31 records" in accepted.output
    declined = typing("add", *files, "--dry-run", "--skip-invalid", lines=["2", ""])
    assert "--cell Mix S65-SF5 S65SF5" in declined.output and "27 records" in declined.output
    given = run("add", *files, "--dry-run", "--skip-invalid", "--cell", "Mix", "S65-SF5", "S65SF5")
    assert "31 records" in given.output
