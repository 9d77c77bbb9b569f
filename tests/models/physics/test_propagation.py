import json

import numpy as np
import pandas as pd
import pytest

from mixlife.kb.messages import MixlifeError, listening
from mixlife.models.physics import EXAMPLES, Study, Variable, ingress, runs, surrogates, uncertainty
from mixlife.models.physics.propagation import paper_variables, values_at

PC, MK = EXAMPLES["PC"], EXAMPLES["MK"]
QUICK = {"resolution": 0.5, "jobs": 1}


def test_the_papers_variables_have_the_moments_of_its_table():
    shares = np.tile((np.arange(50_000)[:, None] + 0.5) / 50_000, 5)
    values = values_at(paper_variables(MK), shares, MK)
    assert (values.mean() / [410, 1500, 0.9, 5e-8, 9.5e-13]).tolist() == pytest.approx(
        [1] * 5, 1e-3
    )
    cov = [0.05, 0.05, 0.1 / 12**0.5 / 0.9, 0.1, 0.1]
    assert (values.std() / values.mean()).tolist() == pytest.approx(cov, rel=1e-3)
    assert (1e8 * values["metakaolin_reaction_cm_h"]).skew() == pytest.approx(1.14, abs=0.01)
    assert [variable.name for variable in paper_variables(PC)] == ["cement_fineness_m2_kg"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("slump=normal,sd=1", "No input that can vary"),
        ("w_b=beta,sd=1", "No distribution"),
        ("w_b=normal", "give sd or cov"),
        ("w_b=normal,sd=0,02", "Cannot read"),
        ("w_b=normal,sd=-1", "above zero"),
        ("w_b=uniform,low=0.5,high=0.4", "above zero"),
        ("w_b=normal,sd=0.2", "more than 1 %"),
    ],
)
def test_a_bad_variable_is_refused(text, message):
    with pytest.raises(MixlifeError, match=message):
        uncertainty(PC, [Variable.parse(text)])


def test_an_interrupted_study_goes_on_where_it_stopped(tmp_path, monkeypatch):
    path, made = tmp_path / "runs.jsonl", []
    first = uncertainty(MK, runs=3, file=path, **QUICK)
    path.write_text(path.read_text()[:-100])  # the third run was being written
    one = runs._simulate
    monkeypatch.setattr(runs, "_simulate", lambda *arguments: made.append(1) or one(*arguments))
    with listening((notices := []).append):
        second = uncertainty(MK, runs=4, file=path, **QUICK)
    assert len(made) == 2
    assert notices[0].startswith("2 of 4 runs")
    pd.testing.assert_frame_equal(second.depths[:3], first.depths)
    direct = ingress(MK.replace(**second.inputs.iloc[3]), resolution=0.5)
    assert second.depths[0.4][3] == direct.depth(0.4)

    uncertainty(MK, runs=2, file=path, days=30, **QUICK)
    assert len(made) == 4  # another exposure shares nothing


@pytest.mark.parametrize(
    "text", ["mix,w_b\n", json.dumps({"format": "mixlife runs", "version": 2})]
)
def test_another_file_is_left_alone(tmp_path, text):
    (path := tmp_path / "mine").write_text(text)
    with pytest.raises(MixlifeError, match="another"):
        uncertainty(PC, runs=2, file=path, **QUICK)
    assert path.read_text() == text


def test_a_dask_cluster_gives_the_same_runs(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = uncertainty(PC, runs=3, file=tmp_path / "local", **QUICK)
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        address = cluster.scheduler_address
        sent = uncertainty(PC, runs=3, resolution=0.5, file=tmp_path / "sent", scheduler=address)
        assert cluster.workers[0].state.executed_count == 3
    pd.testing.assert_frame_equal(sent.depths, local.depths)


def made_up_study(depth):
    """A study whose runs come from a formula."""
    variables = [Variable("w_b", "normal", sd=0.02), Variable("purity", "uniform", low=0.8, high=1)]
    inputs = values_at(variables, np.random.default_rng(1).random((130, 2)), MK)
    plan = runs.RunPlan(MK, 90, 30, 1, [0.4])
    return Study(plan, variables, inputs, pd.DataFrame({0.4: depth(inputs)}), None, None, 30, 0)


def test_sobol_indices_of_a_linear_function():
    pytest.importorskip("SALib")
    study = made_up_study(lambda x: 100 * x["w_b"] - 12**0.5 * 5 * x["purity"])  # variances 4, 1
    for column in ("first_order", "total"):
        assert study.sobol[column].tolist() == pytest.approx([0.8, 0.2], abs=0.01)


def test_a_poor_surrogate_gives_no_sobol_indices(monkeypatch):
    pytest.importorskip("SALib")
    monkeypatch.setattr(surrogates, "BUDGET", 8)
    assert made_up_study(lambda x: 5 + np.random.default_rng(0).random(len(x))).sobol.empty


def test_every_surrogate_learns_a_smooth_function(monkeypatch):
    monkeypatch.setattr(surrogates, "BUDGET", 12)
    scores = made_up_study(lambda x: np.exp(8 * x["w_b"]) / x["purity"]).scores(compare=True)
    assert len(scores) == 4 * 3
    assert set(scores["test_runs"]) == {100}
    assert (scores.query("training_runs == 30")["r2"] > 0.98).all()


def test_the_papers_errors_by_hand():
    scores = surrogates.surrogate_scores(np.array([3.0, 4.0]), np.array([4.0, 3.3]))
    assert scores["relative_error_pct"] == pytest.approx(100 * (1.49 / 25) ** 0.5)
    assert scores["cdf_error_pct"] == pytest.approx(10)
