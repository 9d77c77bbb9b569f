import importlib.util
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mixlife.kb import MixlifeError, training_records
from mixlife.kb.messages import listening
from mixlife.models.estimators.catalogue import CATALOGUE, GROUPS
from mixlife.models.estimators.settings import Settings
from mixlife.models.evaluation import cross_validation, evaluate, folds

SMALL = {"forest.n_estimators": 5, "neural.max_iter": 20}
INPUTS = ["w_b", "fly_ash_pct", "slag_pct"]


@pytest.fixture(scope="module")
def records():
    return training_records("dnssm")


def scored(records, models, **options):
    options = {"split": "study", "baselines": False, "jobs": 1} | options
    return evaluate("dnssm", models, records=records, **options)


def quick(name, **options):
    """A model of the catalogue, made small."""
    entry = CATALOGUE[name]
    if not entry.installed:
        pytest.skip(f"{name} is not installed")
    trees = {"n_estimators": 5} if "n_estimators" in entry.build().get_params() else {}
    return Settings(name, SMALL if entry.members else trees, **options)


def test_predictions_equal_a_plain_scikit_learn_loop(records):
    records = records[records["collection"] == "yang2025"]  # its cements hold no additions
    result = scored(records, "ridge", inputs=INPUTS, filter="none", seed=2)
    plain = cross_val_predict(
        make_pipeline(StandardScaler(), Ridge()),
        records[INPUTS],
        np.log(records["value"]),
        cv=folds(records, seed=2),
    )
    ours = result.predictions.set_index("key").loc[records["key"], "predicted"]
    np.testing.assert_allclose(ours, np.exp(plain), rtol=1e-9)


def test_three_splits_stand_side_by_side_with_the_baselines():
    scores = evaluate("dnssm", quick("forest"), jobs=1).scores.set_index(["model", "split"])
    assert list(scores.index[:3]) == [(m, "study") for m in ("forest", "baseline", "life-365")]
    assert scores.loc[("forest", "row"), "r2"] > scores.loc[("forest", "study"), "r2"]
    assert scores.loc[("forest", "study"), "rmse"] < scores.loc[("baseline", "study"), "rmse"]
    assert scores.loc["forest", "coverage"].between(0.86, 0.94).all()
    assert scores.loc["life-365", "rank_score"].isna().all()


@pytest.mark.parametrize(
    "settings",
    [
        lambda: quick("ridge", filter="iqr", tune="genetic", budget=4, select=True),
        lambda: quick("knn", filter="robust-z", impute="regression", features=True),
        lambda: quick("inverse-mse", filter="paper2"),
        lambda: quick("tree-classifier", smote=bool(importlib.util.find_spec("imblearn"))),
    ],
)
def test_the_targets_of_test_rows_touch_nothing(records, settings):
    records = records[::8].reset_index(drop=True)
    records = records.assign(slag_pct=records["slag_pct"].mask(records.index % 7 == 0))
    records = records.assign(cement_pct=np.nan)
    test = folds(records, k=3)[0][1]
    spoilt = records.copy()
    spoilt.loc[test, "value"] = np.resize([400.0, 0.2, 11], len(test))
    before, after = (
        scored(r, replace(settings(), inner_folds=2), k=3).predictions.query("fold == 0")
        for r in (records, spoilt)
    )
    assert len(after) == len(test)  # no filter drops a test row, however wild its value
    columns = ["predicted", "low", "high", "predicted_class"]
    pd.testing.assert_frame_equal(before[columns], after[columns])


def test_no_model_learns_a_shuffled_target(records):
    records = records[:300]
    shuffled = records.assign(value=np.random.default_rng(0).permutation(records["value"]))
    models = [quick(name) for name in GROUPS["all"][1:] if CATALOGUE[name].installed]
    models += ["default", quick("ridge", features=True, select=True, label="with features")]
    scores = scored(shuffled, models, split="row", holdout=0.5).scores
    assert len(scores) == len(models)
    assert (scores["r2"] < 0.05).all()


@pytest.mark.parametrize(
    ("models", "options", "workers"),
    [
        (["ridge", "knn"], {}, 1),
        ("forest", {}, 3),
        ("default", {}, 1),
        ("default", {"k": 10}, 8),
        ("ridge", {"tune": "random"}, 8),
    ],
)
def test_workers_start_only_for_work_that_repays_them(
    records, monkeypatch, models, options, workers
):
    def refuse(count, **_):
        raise InterruptedError(count)

    monkeypatch.setattr(cross_validation, "Parallel", refuse)
    with pytest.raises(InterruptedError, match=f"^{workers}$"):
        scored(records, models, split=None, jobs=8, **options)


def test_shared_fits_and_processes_change_no_number(records, monkeypatch):
    monkeypatch.setattr(cross_validation, "_WORTH_WORKERS_SECONDS", 0)
    records = records[::10]
    models = [quick("inverse-rmse"), Settings("svr"), Settings("kelm"), Settings("ridge")]
    together = scored(records, models, jobs=2).predictions
    alone = pd.concat([scored(records, m).predictions for m in models], ignore_index=True)
    pd.testing.assert_frame_equal(together, alone)


def test_tuning_is_recorded_for_each_fold_and_spares_fixed_values(records):
    result = scored(records[:150], "kelm", tune="firefly", budget=5, params={"gamma": 0.1})
    assert list(result.history.groupby("fold").size()) == [5] * 5
    assert [list(params) for params in result.chosen["params"]] == [["kelm.C"]] * 5


def test_classifiers_stand_beside_the_classes_that_a_regressor_implies(records):
    pytest.importorskip("imblearn")
    models = ["ridge", "logistic", Settings("logistic", smote=False, label="unbalanced")]
    result = scored(records, models)
    scores = result.scores.set_index("model")
    assert (scores["n"] == len(records)).all()  # no synthetic record is ever tested
    assert scores.loc["logistic", "recall"] > scores.loc["unbalanced", "recall"]
    assert np.isnan(scores.loc["logistic", "rmse"])
    counts = result.confusion.query("model == 'ridge'").set_index("class").iloc[:, 2:]
    assert np.trace(counts) / len(records) == scores.loc["ridge", "class_accuracy"]
    first = result.importance.query("model == 'logistic'").nlargest(2, "importance")
    assert set(first["input"]) == {"w_b", "slag_pct"}


def test_a_group_skips_what_is_not_installed(records, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == "lightgbm" else find(n))
    monkeypatch.setitem(GROUPS, "all", ["tree", "lightgbm", "ridge"])
    notices = []
    with listening(notices.append):
        scores = scored(records, "all", split=None).scores
    assert set(scores["model"]) == {"tree", "ridge"}
    assert scores["rank_score"].is_monotonic_decreasing
    assert "Skipped lightgbm" in notices[0]
    with pytest.raises(MixlifeError, match="pip install"):
        scored(records, "lightgbm")


def test_records_without_studies_are_never_scored_by_study():
    scores = evaluate("strength", "ridge", split="study", source="yeh1998", jobs=1).scores
    assert set(scores["split"]) == {"mix"}
    assert list(evaluate("carbonation_depth", "ridge").scores["split"].unique()) == ["mix", "row"]
    with pytest.raises(MixlifeError, match="needs 5 studies, and they hold 2"):
        evaluate("carbonation_depth", "ridge", split="study")


@pytest.mark.parametrize(
    ("change", "models", "options", "message"),
    [
        (lambda r: r, "forrest", {}, "No model is called 'forrest'.*forest, svr"),
        (lambda r: r[:8], "ridge", {"split": "row"}, "Too few records: holding out 2 of 8"),
        (lambda r: r.assign(value=7.0), "ridge", {}, "has the same dnssm"),
        (lambda r: r.assign(value=7.0), "logistic", {"smote": False}, "Too few classes"),
        (lambda r: r, "ridge", {"params": {"depth": 3}}, "no hyperparameter 'depth'.*alpha"),
        (lambda r: r, "ridge", {"params": {"alpha": "big"}}, "alpha must be a number of at le"),
        (lambda r: r, "ridge", {"params": {"svr.C": 1}}, "no part of ridge"),
        (lambda r: r, "all", {"params": {"alpha": 1}}, "one model"),
        (lambda r: r, "ridge", {"inputs": ["dnssm"]}, "is the target"),
        (lambda r: r, "ridge", {"inputs": ["slump_mm"]}, "None of the chosen.*slump_mm"),
        (lambda r: r.assign(w_b=r["w_b"].shift()), "ridge", {"impute": "none"}, "gaps"),
        (lambda r: pd.concat([r] * 10), "kelm", {}, "at most 8,000"),
        (lambda r: r, ["ridge", Settings("ridge", seed=1)], {}, "Give each a label"),
    ],
)
def test_mistakes_get_a_message(records, change, models, options, message):
    with pytest.raises(MixlifeError, match=message):
        scored(change(records), models, **options)


def test_models_are_ranked_and_compared_on_the_records_that_they_share(records, monkeypatch):
    def choosy(fitter, train, test):
        """Answers for the low results only, and worse than ridge does there."""
        y = fitter.records["value"].to_numpy()[test]
        return {"predicted": np.where(y < 5, y + 2.5, np.nan)}

    monkeypatch.setattr(cross_validation, "_by_default", choosy)
    result = scored(records, ["default", "ridge"])
    default, ridge = (row for _, row in result.scores.iterrows())
    low = result.predictions.query("model == 'ridge' and observed < 5")
    assert default["rmse"] < ridge["rmse"]
    assert default["rank_score"] < ridge["rank_score"]
    assert default["rival"] == "ridge"
    assert default["rival_rmse"] == pytest.approx(
        np.sqrt(np.mean((low["predicted"] - low["observed"]) ** 2))
    )


def test_an_evaluation_displays_as_its_main_scores(records):
    result = scored(records, Settings("ridge", label="<b>mine"))
    assert repr(result).splitlines()[2].split()[:2] == ["<b>mine", "study"]
    assert len(repr(result).splitlines()) == 3
    assert "&lt;b&gt;mine" in result._repr_html_()


def test_messages_name_arguments_and_not_options(records):
    with pytest.raises(MixlifeError, match="Choose some with where, or"):
        scored(pd.concat([records] * 10), "kelm")
