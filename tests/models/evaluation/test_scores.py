import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from mixlife.kb.scales import scale_of
from mixlife.kb.training import numeric_columns
from mixlife.models.evaluation import metrics, rank_scores
from mixlife.models.evaluation.scores import class_scores, confusion_matrix, life365, power_law


@given(st.integers(0, 999))
def test_metrics_agree_with_scikit_learn(seed):
    y, p = np.random.default_rng(seed).lognormal(1, 0.5, (2, 30))
    scores = metrics(y, p)
    expected = {
        "rmse": reference.root_mean_squared_error(y, p),
        "mse": reference.mean_squared_error(y, p),
        "mae": reference.mean_absolute_error(y, p),
        "mape": 100 * reference.mean_absolute_percentage_error(y, p),
        "r2": reference.r2_score(y, p),
        "vaf": 100 * reference.explained_variance_score(y, p),
        "r": np.corrcoef(y, p)[0, 1],
        "rmse_ln": reference.root_mean_squared_error(np.log(y), np.log(p)),
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    assert scores["r2"] <= scores["r"] ** 2  # which the figures of Xi et al. (2024) break


def test_a_worked_example():
    measured, predicted = [10, 10, 4, 0, 7], [11, 8.9, 6, 1, np.nan]
    scores = metrics(measured, predicted, [9, 9, 5, 0, 0], [12] * 5, scale=scale_of("dnssm"))
    assert (scores["n"], scores["unanswered"]) == (4, 1)
    assert scores["mbe"] == pytest.approx((1 - 1.1 + 2 + 1) / 4)  # predicted minus measured
    assert scores["a10"] == pytest.approx(1 / 3)  # the zero is skipped
    assert scores["mape"] == pytest.approx((10 + 11 + 50) / 3)  # over the measurement
    assert scores["coverage"] == 0.75
    assert scores["class_accuracy"] == 0.5


@pytest.mark.filterwarnings("error")
def test_undefined_scores_are_missing():
    assert np.isnan(metrics([0.1] * 3, [1, 2, 3])["r2"])
    assert np.isnan(metrics([1, 2, 3], [0.1] * 3)["r"])
    assert np.isnan(metrics([1, 2], [0, 2])["rmse_ln"])
    assert np.isnan(metrics([], [])["rmse"])


def test_rank_score_sums_eight_ranks_and_takes_bias_by_its_size():
    y = np.array([1.0, 2, 3, 5])
    wobble = np.array([1, -1, 1, -2])
    scores = pd.DataFrame(metrics(y, y + size * wobble) for size in (0.3, 0.01, 0.15))
    assert list(rank_scores(scores)) == [8, 24, 16]


def test_class_scores_agree_with_scikit_learn():
    scale = scale_of("dnssm")
    measured, predicted = np.random.default_rng(0).choice(scale.names[:4], (2, 200))
    scores = class_scores(confusion_matrix(pd.Series(measured), pd.Series(predicted), scale))
    names = list(scores["class"])
    expected = reference.precision_recall_fscore_support(measured, predicted, labels=names)
    np.testing.assert_allclose(scores[["precision", "recall", "f1", "n"]].T, expected)
    specificity = [reference.recall_score(measured != c, predicted != c) for c in names]
    np.testing.assert_allclose(scores["specificity"], specificity)


def test_the_baseline_recovers_a_power_law():
    w_b, age = np.random.default_rng(0).uniform([0.3, 7], [0.6, 365], (20, 2)).T
    numbers = numeric_columns(pd.DataFrame({"w_b": w_b, "age_days": age}), "dnssm")
    numbers["dnssm"] = 200 * w_b**2 * age**-0.3
    np.testing.assert_allclose(
        power_law(numbers[:10], "dnssm", numbers[10:]), numbers["dnssm"][10:]
    )


def test_life365_gives_its_saved_result_and_keeps_to_its_range():
    mixes = pd.DataFrame(
        {
            "w_b": [0.31, 0.7, 0.4],
            "cement_pct": [78, 100, 90],
            "fly_ash_pct": [16, 0, 0],
            "silica_fume_pct": [6, 0, 0],
            "metakaolin_pct": [0, 0, 10],
            "exposure_days": 28,
        }
    )
    numbers = numeric_columns(mixes, "dnssm")
    np.testing.assert_allclose(life365(numbers, "dnssm"), [1.79493, np.nan, np.nan], rtol=1e-5)
    mean = np.mean(1.79493 * np.linspace(1, 2, 1001) ** -0.328)  # from day 28 to day 56
    assert life365(numbers, "bulk_diffusion")[0] == pytest.approx(mean, rel=1e-4)
