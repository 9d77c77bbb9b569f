import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold

from mixlife.kb import MixlifeError
from mixlife.models.evaluation import folds, groups_of, strictest_split


def made_up(seed, n=120, studies=12):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "study": rng.permutation(np.arange(n) % studies).astype(str),
            "w_b": rng.choice([0.35, 0.4, 0.5], n),
            "slag_pct": rng.choice([0, 50, np.nan], n),
            "age_days": rng.choice([7, 28], n),
        }
    )


@given(st.integers(0, 999), st.integers(2, 10), st.sampled_from(["study", "mix", "row"]))
def test_each_record_is_tested_once_and_no_group_is_on_both_sides(seed, k, split):
    records = made_up(seed)
    by = {"study": ["study"], "mix": ["study", "w_b", "slag_pct"], "row": []}[split]
    names = records[by].fillna(-1).apply(tuple, axis=1) if by else records.index.to_series()
    parts = folds(records, split, k, seed)
    assert sorted(np.concatenate([test for _, test in parts])) == list(range(len(records)))
    for train, test in parts:
        assert len(train) + len(test) == len(records)
        assert not set(names.iloc[train]) & set(names.iloc[test])


def test_folds_are_scikit_learns():
    records = made_up(0)
    theirs = GroupKFold(5, shuffle=True, random_state=3).split(records, groups=records["study"])
    assert [list(t) for _, t in folds(records, seed=3)] == [list(t) for _, t in theirs]


def test_one_composition_under_two_names_is_one_mix():
    records = pd.DataFrame(
        {"study": list("aaab"), "mix": list("ABCA"), "w_b": [0.4, 0.4, 0.5, 0.4]}
    )
    assert list(groups_of(records, "mix")) == [0, 0, 1, 2]


def test_mixes_stand_in_where_a_collection_names_no_studies():
    records = pd.DataFrame(
        {"study": list("aabbb"), "has_study": [True] * 2 + [False] * 3, "w_b": [3, 4, 3, 4, 4]}
    )
    assert list(groups_of(records, "study")) == [0, 0, 1, 2, 2]


def test_a_single_holdout_takes_the_share_in_whole_groups():
    records = made_up(1)
    ((train, test),) = folds(records, "study", holdout=0.25)
    assert len(test) == 30
    assert not set(records["study"].iloc[train]) & set(records["study"].iloc[test])


def test_the_strictest_split_that_the_records_allow():
    records = made_up(0)
    assert strictest_split(records) == "study"
    assert strictest_split(records.assign(study="one")) == "mix"
    assert strictest_split(records.assign(has_study=False)) == "mix"
    assert strictest_split(records.assign(study="one", w_b=0.4, slag_pct=0)) == "row"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 13}, "needs 13 studies, and they hold 12"),
        ({"k": 1}, "at least 2"),
        ({"holdout": 20}, "between 0 and 1"),
        ({"holdout": float("nan")}, "between 0 and 1"),
        ({"split": "paper"}, "study, mix, row"),
    ],
)
def test_impossible_splits_are_refused(options, message):
    with pytest.raises(MixlifeError, match=message):
        folds(made_up(0), **options)
