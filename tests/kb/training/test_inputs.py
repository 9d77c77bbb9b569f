import numpy as np
import pandas as pd
import pytest

from mixlife.kb import MixlifeError
from mixlife.kb.training import choose_inputs, numeric_columns
from mixlife.kb.training.inputs import DERIVED, expand_inputs, with_companion


def test_slag_inside_a_blended_cement_counts_as_slag():
    mix = {"cement_type": "CEM III/B 42.5N", "cement_pct": 100, "slag_pct": 0}
    masses = {"binder_kg_m3": 400, "cement_kg_m3": 400, "slag_kg_m3": 0}
    row = numeric_columns(pd.DataFrame([mix | masses]), "dnssm").iloc[0]
    assert (row["slag_pct"], row["slag_kg_m3"], row["cement_kg_m3"]) == (73, 292, 108)
    assert (row["cement_class_mpa"], row["cement_rapid"], row["chinese_cement"]) == (42.5, 0, 0)


def test_unknown_stays_unknown():
    row = numeric_columns(pd.DataFrame([{"w_b": 0.4}]), "dnssm").iloc[0]
    assert set(DERIVED) <= set(row.index)
    assert row[["slag_pct", "cement_rapid", "ln_age_days", "co2_pct", "cylinder"]].isna().all()


def test_a_strength_without_an_exposure_is_unexposed():
    rows = pd.DataFrame({"freeze_thaw_cycles": [np.nan, 50]})
    assert list(numeric_columns(rows, "strength")["freeze_thaw_cycles"]) == [0, 50]
    assert numeric_columns(rows, "carbonation_depth")["exposure_days"].isna().all()


def test_natural_carbonation_is_never_given_another_records_co2():
    methods = ["natural carbonation", "EN 13295", None]
    numbers = numeric_columns(pd.DataFrame({"method": methods}), "carbonation_depth")
    np.testing.assert_array_equal(numbers["co2_pct"], [0.04, 1, np.nan])
    np.testing.assert_array_equal(numbers["accelerated"], [0, 1, np.nan])


def test_usual_inputs_vary_and_are_mostly_known():
    rows = pd.DataFrame(
        {"w_b": [0.3, 0.4, 0.5, 0.6, 0.7], "age_days": 28, "air_pct": [2, 5] + [None] * 3}
    )
    assert choose_inputs(numeric_columns(rows, "dnssm"), "dnssm") == ["w_b"]


def test_input_names_are_checked():
    assert expand_inputs(["W_B", "material", "w_b"], "dnssm") == ["w_b", "mortar", "paste"]
    with pytest.raises(MixlifeError, match="Did you mean slag_pct"):
        expand_inputs(["slag_pc"], "dnssm")
    for name in ("value", "strength", "strength_age_days"):
        with pytest.raises(MixlifeError):
            expand_inputs([name], "strength")


def test_a_companion_is_the_mean_of_unexposed_results_nearest_28_days():
    results = pd.DataFrame(
        {
            "mix": list("aaaaab"),
            "value": [30, 40, 44, 55, 9, 20],
            "age_days": [7, 28, 28, 90, 28, np.nan],
            "freeze_thaw_cycles": [0, 0, np.nan, 0, 200, 0],
        }
    )
    rows = with_companion(pd.DataFrame({"mix": list("abc")}), results, "strength", "mix")
    np.testing.assert_array_equal(rows["strength"], [42, 20, np.nan])
    np.testing.assert_array_equal(rows["strength_age_days"], [28, np.nan, np.nan])
