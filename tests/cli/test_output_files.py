"""The rules of output files, through the commands."""

import ast
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from mixlife.kb import MixlifeError
from mixlife.models import evaluation

ROOT = Path(__file__).resolve().parents[2]
MIX = ("--mix", "w_b=0.4")
EVALUATE = ("evaluate", "dnssm", "--model", "ridge", "--split", "row", "--holdout", 0.2)
WRITERS = {
    "a.csv": ("export", "--source", "micp"),
    "a.bib": ("cite", "--source", "micp", "-o"),
    "a.html": ("screen", *MIX, "--html"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_command_repeats_but_spares_an_edited_file(run, tmp_path, name):
    command = (*WRITERS[name], path := tmp_path / name)
    assert [run(*command).exit_code for _ in range(2)] == [0, 0]
    written = path.read_bytes()
    path.write_bytes(written + b"mine")
    path.chmod(0o600)
    refused = run(*command)
    assert refused.exit_code == 1 and "--replace" in refused.stderr and not refused.stdout
    assert path.read_bytes() == written + b"mine"
    assert run(*command, "--replace").exit_code == 0
    assert path.read_bytes() == written and path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", WRITERS)
def test_no_command_replaces_a_copy_of_the_database(run, db, tmp_path, name):
    shutil.copy(db, copy := tmp_path / name)
    assert "is a database" in run(*WRITERS[name], copy, "--replace").stderr
    assert copy.read_bytes() == db.read_bytes()


def test_the_database_is_spared_before_it_exists(run, tmp_path):
    path = tmp_path / "new.sqlite"
    for words in (("--db", path, "export", path), ("export", path, "--db", path)):
        assert "is a database" in run(*words, "--replace").stderr
    assert not path.exists()


def test_a_report_never_replaces_the_table_that_it_is_about(run, tmp_path):
    (table := tmp_path / "mixes.csv").write_text("mix,w_b\nA,0.4\n")
    (link := tmp_path / "report.html").symlink_to(table)
    assert "also an input" in run("screen", table, "--html", link, "--replace").stderr
    assert table.read_text() == "mix,w_b\nA,0.4\n"


def test_figures_are_written_all_or_none(run, tmp_path):
    pytest.importorskip("numba")
    command = ("simulate", "hydration", "--example", "PC", "--days", 1, "--figures", tmp_path)
    (mine := tmp_path / "hydration.csv").write_text("mine")
    assert "--replace" in run(*command).stderr
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"
    assert run(*command, "--replace").exit_code == run(*command).exit_code == 0
    assert "porosity" in pd.read_csv(mine)


@pytest.mark.parametrize("command", [EVALUATE, ("paper", 1)])
def test_figures_are_refused_before_a_long_run(run, tmp_path, monkeypatch, command):
    monkeypatch.setattr("mixlife.models.evaluation.comparison.run_folds", None)
    monkeypatch.setattr("mixlife.cli.figures.data.data_plots", lambda *_: {})
    (tmp_path / "scores.csv").write_text("mine")
    assert "scores.csv exists" in run(*command, "--figures", tmp_path).stderr


def test_the_early_check_knows_every_file_of_an_evaluation(run, tmp_path):
    from mixlife.cli.figures.scores import check_folder

    assert run(*EVALUATE, "--figures", tmp_path, "--figure-format", "svg").exit_code == 0
    check_folder(tmp_path, "svg", False)
    files = list(tmp_path.iterdir())
    assert len(files) > 6
    for file in files:
        file.write_text("mine")
        with pytest.raises(MixlifeError, match=file.name):
            check_folder(tmp_path, "svg", False)
        file.unlink()


def test_scores_are_shown_even_if_the_figures_are_refused_late(run, tmp_path, monkeypatch):
    def meanwhile(evaluate=evaluation.evaluate, **options):
        (tmp_path / "scores.csv").write_text("mine")
        return evaluate(**options)

    monkeypatch.setattr(evaluation, "evaluate", meanwhile)
    monkeypatch.setattr("mixlife.cli.figures.scores.evaluation_plots", lambda _: {})
    result = run(*EVALUATE, "--figures", tmp_path)
    assert result.exit_code == 1 and "ridge" in result.stdout
    assert (tmp_path / "scores.csv").read_text() == "mine"


def test_names_that_are_not_utf_8(run, db, tmp_path):
    odd = os.fsdecode(b"caf\xe9")
    try:
        folder = db.parent.rename(tmp_path / odd)
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    for name, command in WRITERS.items():
        result = run(*command, path := folder / (odd + name), "--db", folder / db.name)
        assert f"caf\\xe9{name}" in result.stderr and path.read_text("utf-8")


#: Calls that write a file whatever their arguments, and those that do when given a place.
ALWAYS = {"write_text", "write_bytes", "touch", "mkstemp", "NamedTemporaryFile", "urlretrieve"}
ALWAYS |= {"os.replace", "os.rename", "os.open", "json.dump", "joblib.dump", "pickle.dump"}
ALWAYS |= {f"shutil.{name}" for name in ("copy", "copy2", "copyfile", "copytree", "move")}
GIVEN_A_PLACE = {"savefig", "np.save", "np.savez", "np.savez_compressed", "np.savetxt", "tofile"}
GIVEN_A_PLACE |= {f"to_{kind}" for kind in ("csv", "json", "excel", "html", "parquet", "pickle")}


def writes(source):
    """Whether the code writes a file. A name that is given an ``io.BytesIO()`` is no file."""
    nodes = list(ast.walk(ast.parse(source)))
    buffers = {
        ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
        for node in nodes
        if isinstance(node, ast.Assign | ast.NamedExpr)
        and ast.unparse(node.value) == "io.BytesIO()"
    }
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        names = {ast.unparse(call.func), getattr(call.func, "attr", None)}
        places = call.args[:1] + [
            k.value for k in call.keywords if k.arg in ("path_or_buf", "fname")
        ]
        if places and ast.unparse(getattr(places[0], "target", places[0])) in buffers:
            continue
        modes = [*call.args[:2], *(k.value for k in call.keywords if k.arg == "mode")]
        modes = [set(str(mode.value)) for mode in modes if isinstance(mode, ast.Constant)]
        opens = any(mode <= set("rwaxbt+") and mode & set("wax+") for mode in modes)
        placed = places and names & GIVEN_A_PLACE and ast.unparse(call.func) != "to_csv"
        if names & ALWAYS or placed or (opens and names & {"open", "ZipFile"}):
            return True
    return False


def test_only_one_module_writes_files():
    for code in ("open(p, 'w')", "p.open(mode='ab')", "f.to_csv(p)", "zipfile.ZipFile(p, 'w')"):
        assert writes(code), code
    sources = [path for folder in ("kb", "models", "cli") for path in (ROOT / folder).rglob("*.py")]
    found = {p.relative_to(ROOT).as_posix() for p in sources if writes(p.read_text("utf-8"))}
    assert found == {"kb/outputs.py"}
