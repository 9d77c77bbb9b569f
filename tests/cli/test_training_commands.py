import io
import json

import pandas as pd
import pytest

from mixlife.cli.model_options import TUNERS
from mixlife.models.estimators.optimisers import METHODS


def fits(result):
    return result.exit_code == 0 and max(map(len, result.stdout.splitlines())) <= 80


def test_table_for_people_and_for_programs(run):
    assert fits(run("table", "strength"))
    options = ("table", "bulk_diffusion", "--inputs", "w_b, strength", "--impute", "knn")
    result = run(*options, "--format", "csv")
    frame = pd.read_csv(io.StringIO(result.stdout))
    assert list(frame)[-5:] == ["mix", "w_b", "strength", "bulk_diffusion", "imputed"]
    changes = pd.DataFrame(json.loads(run(*options, "--changes", "--format", "json").stdout))
    imputed = (changes["change"] == "imputed").sum()
    assert imputed == frame["imputed"].notna().sum() > 0
    assert f"Cells imputed: {imputed}." in result.stderr


def test_evaluate_puts_the_model_first_and_names_the_split(run):
    result = run("evaluate", "dnssm", "--model", "Ridge", "--split", "mix", "--format", "json")
    first = json.loads(result.stdout)[0]
    assert (first["model"], first["split"]) == ("ridge", "mix")
    assert first["rmse"] ** 2 == pytest.approx(first["mse"])
    assert 0.3 < first["r2"] < 0.9


def test_evaluate_scores_the_default_predictor_unless_told_otherwise(run):
    result = run("evaluate", "bulk_diffusion", "--holdout", 0.3, "--jobs", 1, "--format", "json")
    scores = pd.DataFrame(json.loads(result.stdout)).query("model == 'default'")
    assert list(scores["split"]) == ["study", "mix", "row"]
    assert scores[["rmse", "coverage"]].notna().all().all()


def test_reports_fit_80_columns(run):
    options = ("evaluate", "dnssm", "--split", "study", "--details", "--no-smote")
    regressors, classifiers = (
        run(*options, "--model", m) for m in ("lasso,elastic-net", "logistic")
    )
    assert fits(regressors)
    assert fits(classifiers)
    assert all(word in regressors.stdout for word in ("RMSE", "VAF", "A10", "Points", "life-365"))
    assert all(word in classifiers.stdout for word in ("Specificity", "class of resistance", "w_b"))


def test_figures_and_their_numbers(run, tmp_path):
    options = (
        "--model",
        "ridge",
        "--split",
        "mix",
        "--tune",
        "sparrow",
        "--budget",
        3,
        "--jobs",
        1,
    )
    run("evaluate", "carbonation_depth", *options, "--figures", tmp_path, "--figure-format", "svg")
    written = {path.name for path in tmp_path.iterdir()}
    assert {"parity-by-mix.svg", "parity-by-mix.csv", "convergence.svg", "scores.csv"} <= written


def test_train_list_show_predict_and_remove(run, db):
    assert "No model is saved" in run("models").stderr
    settings = ("--set", "alpha=2.5", "--set", "fit_intercept=true", "--set", "solver=svd")
    assert fits(run("train", "dnssm", "--model", "ridge", *settings))
    card = json.loads(run("models", "dnssm-ridge", "--format", "json").stdout)
    assert card["settings"]["params"] == {"alpha": 2.5, "fit_intercept": True, "solver": "svd"}
    assert "current" in run("models").stdout
    result = run("predict", "dnssm", "--mix", "w_b=0.4", "--model", "ridge", "--format", "json")
    (row,) = json.loads(result.stdout)
    assert row["low"] < row["value"] < row["high"]
    assert run("models", "dnssm-ridge", "--remove").exit_code == 0
    assert json.loads(run("models", "--format", "json").stdout) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("evaluate", "dnssm", "--model", "magic"), "Choose from: default, linear"),
        (("evaluate", "strength", "--model", "classifiers"), "has no classes"),
        (("evaluate", "dnssm", "--model", "ridge", "--set", "alpha"), "name=value"),
        (("evaluate", "charge_passed"), "Too few records"),
        (("train", "dnssm", "--model", "all"), "several models"),
        (("models", "nothing"), "No saved model"),
        (("table", "slump"), "No property"),
    ],
)
def test_mistakes_get_one_message(run, arguments, message):
    result = run(*arguments)
    assert result.exit_code != 0
    assert message in result.stderr


@pytest.mark.parametrize(
    ("model", "setting", "message"),
    [
        ("forest", "n_estimators=-3", "n_estimators must be a whole number of at least 1, not -3."),
        ("tree", "splitter=x", "tree's splitter must be one of best, random, not x."),
        ("xgboost", "max_depth=abc", "with max_depth = abc. Usual values of max_depth: 2 to 8."),
    ],
)
def test_a_bad_hyperparameter_is_refused_in_plain_words(run, model, setting, message):
    result = run("evaluate", "dnssm", "--model", model, "--set", setting, "--split", "study")
    assert result.exit_code == 1 and message in result.stderr


def test_scores_name_their_settings_and_tuned_values_and_mark_the_best(run):
    options = ["dnssm", "--model", "ridge,knn", "--split", "study", "--scale", "min-max"]
    options += ["--tune", "random", "--budget", 2]
    scores = pd.DataFrame(json.loads(run("evaluate", *options, "--format", "json").stdout))
    (best,) = scores.loc[scores["best"], "model"]
    assert best == scores.set_index("model")["rank_score"].idxmax()
    assert scores["settings"].tolist() == ["scale=min-max, tune=random, budget=2"] * 2 + [""] * 2
    printed = run("evaluate", *options).stdout
    assert f"{best} ★" in printed and printed.count("★") == 2
    assert f"ridge, as tuned in the folds by study: {scores['tuned'][0]}." in printed
    assert scores["tuned"][0].startswith("alpha=")


def test_a_strength_names_its_model_and_its_specimen(run, db):
    run("train", "strength", "--model", "ridge")
    mix = ("--mix", "w_b=0.4,binder_kg_m3=380,specimen=cube")
    default = run("predict", "strength", *mix).stdout
    assert "default predictor" in default and " cube " in default
    saved = run("predict", "strength", *mix, "--model", "strength-ridge").stdout
    assert "saved model strength-ridge" in saved and " not stated " in saved  # as in its records


def test_every_optimiser_is_offered():
    assert set(TUNERS) == set(METHODS)
