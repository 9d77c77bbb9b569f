"""The scores that reports quote."""

import numpy as np
import pytest

from mixlife import kb
from mixlife.kb.paths import constants
from mixlife.models.evaluation import folds
from mixlife.models.predict import DefaultRegressor, default_model
from mixlife.models.predictor import scores


@pytest.mark.parametrize("name", constants("scores"))
def test_the_stored_scores_are_of_these_records_and_this_code(name):
    assert default_model(name).summary.score, "run: python -m benchmarks.accuracy.bundled --write"


def test_a_score_is_not_quoted_for_other_code(monkeypatch):
    monkeypatch.setattr(scores, "code_digest", lambda: "another")
    assert "The predictor differs" in default_model("dnssm").summary.describe()


def test_the_quoted_dnssm_score_is_earned():
    """The stored score is the mean over five fold seeds. One seed lies within 2 % of it."""
    records = kb.training_records("dnssm")
    records = records[records["key"].isin(default_model("dnssm").about["keys"])]
    value, low, high = np.empty((3, len(records)))
    for train, test in folds(records, "study", 10, 0):
        model = DefaultRegressor("dnssm").fit(records.iloc[train], records["value"].iloc[train])
        found = model.answers(records.iloc[test])
        value[test], low[test], high[test] = found["value"], found["low"], found["high"]
    measured, quoted = records["value"].to_numpy(), constants("scores")["dnssm"]
    rmse_ln = np.sqrt(np.mean(np.log(value / measured) ** 2))
    assert rmse_ln == pytest.approx(quoted["rmse_ln"], rel=0.02)
    coverage = np.mean((low <= measured) & (measured <= high))
    assert coverage == pytest.approx(quoted["coverage"], abs=0.015)
