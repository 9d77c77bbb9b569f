import json

import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "Mean |SHAP|"),
        (["--show", "sensitivity"], "Held at"),
        (["--show", "correlation"], "Mutual information"),
        (["--show", "tree", "--model", "tree"], "w/b"),
        (["--mix", "mix=[red]A,w_b=0.4,metakaolin_pct=45"], "[red]A · outside the data"),
    ],
)
def test_each_view_fits_the_terminal_and_gives_json(run, options, words):
    result = run("explain", "dnssm", *options)
    assert result.exit_code == 0
    assert words in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert "input" in json.loads(run("explain", "dnssm", *options, "--format", "json").stdout)[0]


def test_figures_of_a_model_and_of_a_mix(run, tmp_path):
    drawn = ["--figures", tmp_path, "--figure-format", "svg"]
    assert run("explain", "dnssm", "--model", "tree", *drawn).exit_code == 0
    assert run("explain", "dnssm", "--mix", "mix=$a^$,w_b=0.4", *drawn).exit_code == 0
    names = {"shap", "sensitivity", "associations", "tree", "shap-mix-1", "sensitivity-mix-1"}
    assert {path.stem for path in tmp_path.glob("*.svg")} == names
    assert {path.stem for path in tmp_path.glob("*.csv")} == names
    assert "$a^$" in (tmp_path / "shap-mix-1.svg").read_text(encoding="utf-8")
    steps = pd.read_csv(tmp_path / "shap-mix-1.csv")
    assert steps["base"][0] + steps["shap"].sum() == pytest.approx(steps["prediction"][0])


def test_a_bad_row_is_reported_and_the_others_explained(run, tmp_path):
    (path := tmp_path / "mixes.csv").write_text("mix,w_b\nGood,0.4\nBad,-3\n")
    result = run("explain", "dnssm", path)
    assert result.exit_code == 1
    assert "Good" in result.stdout and "row 3" in result.stderr


def test_a_saved_model_is_named_wherever_it_is_used(run, db):
    run("train", "dnssm", "--model", "tree", "--where", "w_b>0.48")
    fresh, saved = (
        run("explain", "dnssm", "--model", m, "--show", "tree") for m in ("tree", "dnssm-tree")
    )
    assert "· tree model · 905 records" in fresh.stdout
    assert "--model dnssm-tree" in fresh.stderr
    assert "· saved model dnssm-tree ·" in saved.stdout
    predicted = run("predict", "dnssm", "--mix", "w_b=0.5", "--model", "tree")
    assert "the saved model 'dnssm-tree'" in predicted.stderr
    assert "Use --model tree, forest" in run("explain", "dnssm", "--show", "tree").stderr
