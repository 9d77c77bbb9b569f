"""The trials here are made up; the results on record are published ones."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mixlife.kb import add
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
    assert len(evidence) == 45 + 1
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


def summary(comparisons):
    """The comparisons of the sample trial, which has three results in each group."""
    assert set(comparisons["n_control"]) == set(comparisons["n_treated"]) == {3}
    rows = comparisons.fillna({"application": ""})
    return set(rows[["property", "treatment", "application", "against"]].itertuples(index=False))


@pytest.mark.parametrize("columns", [{}, {"Trial": "T1"}, {"Mix": "M"}, {"w/b": 0.45}])
def test_a_trial_in_the_users_own_words(run, cases, db, tmp_path, columns):
    path = tmp_path / "trial.csv"
    pd.read_csv(cases / "mixes" / "treatment-trial.csv").assign(**columns).to_csv(path, index=False)
    pairs = [("micp", "surface", "control"), ("micp", "surface", "medium only")]
    pairs += [("medium", "", "control"), ("Silane", "", "control")]
    wanted = {(n, *pair) for n in ("dnssm", "water_absorption", "sorptivity") for pair in pairs}
    assert summary(compare_trials(path).comparisons) == wanted
    result = run("micp", path, "--save", "Lab")
    assert result.exit_code == 0 and "Bacteria spray" in result.stdout
    # The same laboratory's other mixes are no controls of this trial.
    add(pd.DataFrame([{"mix": "X", "dnssm": 3, "age_days": 56}]), source_key="Lab")
    assert summary(micp_evidence().query("source == 'Lab'")) == wanted


def groups(*treatments, **columns):
    rows = [
        {"treatment": name, "charge_passed": 4000 - 500 * at + 90 * turn, "age_days": 28}
        for at, name in enumerate(treatments)
        for turn in range(2)
    ]
    return pd.DataFrame(rows).assign(**columns)


def test_two_bacterial_treatments_and_two_media_stay_apart():
    table = groups("control", "Bacteria A", "Bacteria B", "Urea only", "Broth spray")
    found = compare_trials(table).comparisons
    assert set(found["n_control"]) == set(found["n_treated"]) == {2}
    against = found[found["treatment"] == "micp"].groupby("label")["against"].agg(list).to_dict()
    each = ["control", "Urea only", "Broth spray"]
    assert against == {"Bacteria A": each, "Bacteria B": each}


def test_specimens_may_be_numbered_afresh_in_each_group():
    table = groups("control", "MICP", Specimen=[1, 2, 1, 2])
    assert compare_trials(table).comparisons["n_treated"].tolist() == [2]


def test_mixes_are_not_pooled_for_want_of_a_trial():
    paired = groups("control", "MICP", mix=["A", "B", "A", "B"])
    assert compare_trials(paired).comparisons["mix"].tolist() == ["A", "B"]
    other_binder = groups("control", "MICP", Specimen=[*"abcd"], slag_pct=[0, 0, 50, 50], w_b=0.4)
    assert compare_trials(other_binder).comparisons.empty
    two_controls = groups("control", "control", "MICP", mix=[*"AABBCC"])
    assert "several mixes" in compare_trials(two_controls).refused["reason"].item()
