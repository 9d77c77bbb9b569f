"""The trials here are made up; the results on record are published ones."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mixlife.models.lab import compare_trials, micp_evidence

BOUNDS = ["reduction_pct", "reduction_low_pct", "reduction_high_pct"]


def trial(controls, treated, **changes):
    rows = [{"charge_passed": value} for value in controls]
    rows += [{"charge_passed": value, "treatment": "micp", **changes} for value in treated]
    return pd.DataFrame([{"trial": "T", "age_days": 28, "w_b": 0.5, **row} for row in rows])


def test_sample_trials(samples):
    trials = compare_trials(samples / "08_micp_trials.csv")
    found = trials.comparisons.set_index(["trial", "treatment", "against"])
    first = found.loc["T1", "micp", "control"]
    assert (first["control"], round(first["treated"]), first["n_treated"]) == (4270, 3027, 3)
    assert [round(first[name]) for name in BOUNDS] == [29, 17, 40]
    assert (first["class_before"], first["class_after"]) == ("high", "moderate")
    assert [round(found.loc["T1", "micp", "medium only"][name]) for name in BOUNDS] == [27, 14, 37]
    assert [round(found.loc["T2", "micp", "control"][name]) for name in BOUNDS] == [9, -30, 36]
    assert found["verdict"].to_dict() == {
        ("T1", "micp", "control"): "reduction shown",
        ("T1", "micp", "medium only"): "reduction shown",
        ("T1", "medium", "control"): "no effect shown",
        ("T2", "micp", "control"): "no effect shown",
        ("T3", "micp", "control"): "no verdict",
    }
    assert trials.refused["trial"].tolist() == ["T4"]
    assert "28 d" in trials.refused["reason"].item()


results = st.lists(st.integers(500, 9000), min_size=2, max_size=5, unique=True)


@given(results, results)
def test_the_interval_is_welchs_on_logarithms(controls, treated):
    (found,) = compare_trials(trial(controls, treated)).comparisons.to_dict("records")
    test = stats.ttest_ind(np.log(treated), np.log(controls), equal_var=False)
    high, low = -100 * np.expm1(test.confidence_interval())
    assert [found[name] for name in BOUNDS[1:]] == pytest.approx([low, high], rel=1e-6)


def test_means_with_sd_and_n_give_an_interval():
    means = trial([4270], [3027]).assign(charge_passed=["4270 ± 272", "3027 ± 226"], n=3)
    (found,) = compare_trials(means).comparisons.to_dict("records")
    assert [found[name] for name in BOUNDS] == pytest.approx([29, 17, 40], abs=1)


@pytest.mark.parametrize(
    "changes", [{"age_days": 56}, {"trial": "U"}, {"w_b": 0.4}, {"method": "ASTM C1202"}]
)
def test_unlike_groups_are_not_compared(changes):
    trials = compare_trials(trial([4000, 4100], [3000, 3100], **changes))
    assert trials.comparisons.empty
    assert len(trials.refused) == 1


def test_published_results_give_no_verdict():
    evidence = micp_evidence()
    (paper_1,) = evidence[evidence["source"] == "li2024"].to_dict("records")
    assert (paper_1["control"], paper_1["treated"]) == (13_000, 9_200)
    assert (paper_1["class_before"], paper_1["class_after"]) == ("high", "high")
    assert len(evidence) == 14
    assert set(evidence["verdict"]) == {"no verdict"}


def test_saved_trials_join_the_evidence(run, samples, db):
    path = samples / "08_micp_trials.csv"
    assert run("micp", path).exit_code == 1
    assert run("micp", path, "--save", "MadeUpLab", "--skip-invalid").exit_code == 0
    saved = micp_evidence().query("source == 'MadeUpLab'").reset_index(drop=True)
    columns = ["trial", "n_control", *BOUNDS, "verdict"]
    read = compare_trials(path).comparisons
    pd.testing.assert_frame_equal(saved[columns], read[columns], check_dtype=False)


@pytest.mark.parametrize(
    ("column", "control", "treated"),
    [("specimen", "cube", "cylinder"), ("material", "concrete", "mortar")],
)
def test_unlike_specimens_are_not_compared(column, control, treated):
    table = trial([4000, 4100], [2000, 2100]).assign(**{column: [control] * 2 + [treated] * 2})
    trials = compare_trials(table)
    assert trials.comparisons.empty and treated in trials.refused["reason"].item()


def test_a_blank_result_is_refused_by_name_and_the_rest_compared():
    trials = compare_trials(trial([4000, 4100], [2000, None, 2100]))
    assert trials.comparisons["n_treated"].item() == 2
    assert "no result" in trials.refused["reason"].item()


def test_the_report_tells_doses_apart(run, tmp_path):
    table = trial([4000, 4100], [3900, 2000]).assign(cells_per_ml=[None, None, 1e5, 1e7])
    table.to_csv(tmp_path / "doses.csv", index=False)
    text = run("micp", tmp_path / "doses.csv").stdout
    assert "1e+05" in text and "1e+07" in text
