"""The mixes and their results are made up; the records behind the predictions are the bundled."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixlife.kb import MixlifeError, history
from mixlife.models.predict import predict
from mixlife.models.screening import EXAMPLE, screen


def mixes(*rows):
    return pd.DataFrame([{"mix": f"M{n}", "w_b": 0.4, **row} for n, row in enumerate(rows)])


def test_screen_and_predict_agree():
    found = screen(EXAMPLE).mixes
    for name in ("dnssm", "strength"):
        expected = predict(name, EXAMPLE)[["value", "low", "high"]].to_numpy()
        assert found[[name, f"{name}_low", f"{name}_high"]].to_numpy() == pytest.approx(expected)
    assert found.set_index("mix").loc["F", "basis"] == "assumed effect"
    assert history().empty


def test_supplier_sample(samples):
    found = screen(samples / "01_supplier_submittals.xlsx").mixes.set_index("mix")
    assert found.loc[["A", "B"], ["dnssm", "class", "borderline", "basis"]].to_numpy().tolist() == [
        [10.4, "moderate", "high", "measured"],
        [2.6, "very high", "extremely high", "measured"],
    ]
    late = found.loc["C"]
    assert (late["measured_dnssm"], late["basis"]) == (3.1, "91-day test")
    assert late["dnssm"] > 1.3 * 3.1
    assert found.loc["F", ["penetrability", "outside"]].tolist() == ["very low", False]
    assert found["strength"].tolist() == [66, 59, 58, 71, 52, 60]
    assert set(found["specimen"]) == {"cube"}


def test_a_mix_tested_at_several_ages_is_one_row():
    tests = [(91, 4.0), (28, 7.0), (28, 9.0)]
    table = mixes(*({"mix": "A", "age_days": age, "dnssm": value} for age, value in tests))
    (row,) = screen(table).mixes.to_dict("records")
    assert (row["dnssm"], row["measured_age_days"], row["basis"]) == (8, 28, "measured")
    assert row["dnssm_ln_sd"] == pytest.approx(2**0.5 / 8)


def test_a_result_calibrates_its_own_source_alone():
    table = mixes({"source": "a", "dnssm": 25}, {"source": "a"}, {"source": "b"}, {})
    found, alone = screen(table).mixes, screen(mixes({})).mixes["dnssm"].item()
    assert found["dnssm"][1] > 1.3 * alone
    assert found["dnssm"][2:].tolist() == pytest.approx([alone, alone])
    assert "higher" in found["conflict"][0] or found["basis"][1] == "calibrated"


@pytest.mark.parametrize("row", [{"dnssm": "<0.5"}, {"dnssm": 1.0, "treatment": "micp"}])
def test_bounds_and_treated_results_are_not_the_mixs_value(row):
    found = screen(mixes(row)).mixes
    assert found["dnssm"].item() == pytest.approx(screen(mixes({})).mixes["dnssm"].item())
    assert found["measured_dnssm"].isna().all()


def test_a_row_that_asks_for_another_age_gets_it_beside_28_days():
    found = screen(mixes({"age_days": 91}))
    assert found.mixes["dnssm"].item() > found.other_ages["value"].item()


def test_an_impossible_mix_is_refused():
    with pytest.raises(MixlifeError, match=r"4\.5"):
        screen(mixes({"w_b": 4.5}))


def test_the_what_if_uses_the_same_test_and_application_only():
    table = mixes({"dnssm": 12, "charge_passed": 2400, "age_days": 28})
    surface = screen(table, micp="surface").what_if.set_index("property")
    assert surface["best_reduction_pct"].tolist() == pytest.approx([40, 29.2], abs=0.05)
    assert surface["classes"].tolist() == ["moderate, high", "moderate, low"]
    assert "mortar" in surface.loc["dnssm", "evidence"]
    mixed = screen(table, micp="mixed-in").what_if.set_index("property")
    assert mixed["best_reduction_pct"].tolist() == [14.4, 57]
    assert mixed.loc["charge_passed", "best_case"] == pytest.approx(2400 * 0.43)


@settings(max_examples=10)
@given(st.floats(0.25, 0.65), st.just(0) | st.floats(2, 60), st.just(0) | st.floats(2, 35))
def test_each_value_lies_in_its_range(w_b, slag, fly_ash):
    (row,) = screen(mixes({"w_b": w_b, "slag_pct": slag, "fly_ash_pct": fly_ash})).mixes.to_dict(
        "records"
    )
    for name in ("dnssm", "strength", "carbonation_depth"):
        assert 0 <= row[f"{name}_low"] < row[name] < row[f"{name}_high"]
    assert pd.isna(row["class_chance"]) if row["outside"] else 0 < row["class_chance"] < 1
