"""Corrections, exclusions and undo. The new values are made up."""

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb import MixlifeError

pytestmark = pytest.mark.usefixtures("db")


def test_corrections_can_be_undone_in_any_order():
    before, fingerprint = kb.query(source="rcm-ma2017"), kb.fingerprint("dnssm")
    kb.correct("rcm-1-2", {"value": 4}, "first")
    kb.correct("rcm-1-2", {"dnssm": "16", "n": 3}, "second")
    assert kb.show("rcm-1-2").record["class"] == "low resistance"
    assert kb.fingerprint("dnssm") != fingerprint
    kb.undo(1)
    trail = kb.show("rcm-1-2")
    assert trail.corrections.iloc[0][["old", "new", "reason"]].tolist() == [7.66, 16, "second"]
    kb.undo()
    pd.testing.assert_frame_equal(kb.query(source="rcm-ma2017"), before)
    assert kb.fingerprint("dnssm") == fingerprint
    with pytest.raises(MixlifeError, match="nothing to undo"):
        kb.undo()


@pytest.mark.parametrize(
    ("key", "change", "expected"),
    [
        ("paper4-fc", {"water_kg_m3": 150}, {"w_b": 0.4, "binder_kg_m3": 375}),
        ("paper4-fc", {"w_b": 0.4}, {"water_kg_m3": 150}),
        ("paper4-fc", {"slag_kg_m3": 125}, {"w_b": 0.37, "slag_pct": 25, "cement_pct": 75}),
        ("paper4-fc", {"slag_pct": 40}, {"slag_kg_m3": 150, "cement_kg_m3": 225}),
        ("paper4-fc", {"fine_aggregate_kg_m3": 700}, {"aggregate_kg_m3": 1813}),
        ("hule-1", {"binder_kg_m3": 260}, {"cement_kg_m3": 260, "w_b": 0.65, "water_kg_m3": 169}),
        ("hule-1", {"water_kg_m3": 132}, {"w_b": 0.6}),
        ("rcm-1-2", {"fly_ash_pct": 30}, {"cement_pct": 70, "w_b": 0.32}),
        ("rcm-4-126", {"cement_kg_m3": 280}, {"slag_pct": 20, "fly_ash_pct": 10}),
        ("rcm-1-2", {"binder_kg_m3": 500}, {"water_kg_m3": 160, "w_b": 0.32}),
    ],
)
def test_what_follows_from_a_mix_is_derived_again(key, change, expected):
    kb.correct(key, change, "test")
    record = kb.show(key).record
    assert {name: record[name] for name in change | expected} == pytest.approx(change | expected)


def test_putting_a_mix_right_clears_its_flag():
    key = kb.query(source="bulk-07", where="cement_kg_m3=367")["key"][0]
    kb.correct(key, {"cement_kg_m3": 183.5, "slag_kg_m3": 183.5, "water_kg_m3": 128.45}, "test")
    assert kb.query(source="bulk-07", where="cement_kg_m3=183.5")["flags"].tolist() == ["", ""]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"value": -1}, "lies from"),
        ({"value": ""}, "needs a value"),
        ({"w_b": "4,5"}, "plain number"),
        ({"fly_ash_pct": 70, "slag_pct": 70}, "100"),
        ({"method": "astm c1202"}, "measures charge_passed"),
        ({"cement_pct": 50}, "follows from"),
        ({"key": "x"}, "No column"),
        ({"value": 7.66}, "change nothing"),
    ],
)
def test_an_impossible_correction_changes_nothing(change, message):
    with pytest.raises(MixlifeError, match=message):
        kb.correct("rcm-1-2", change, "test")
    assert kb.history().empty


def test_an_excluded_record_is_seen_and_not_trained_on():
    with pytest.raises(MixlifeError, match="reason"):
        kb.exclude("paper4-fc")
    kb.exclude("paper4-fc", "centrifuged")
    assert kb.query(source="paper4")["excluded"].tolist() == ["centrifuged"]
    assert kb.training_records("strength", source="paper4").empty
    kb.exclude("paper4-fc", restore=True)
    assert len(kb.training_records("strength", source="paper4")) == 1


def test_a_corrected_record_is_not_added_again_and_its_correction_goes_with_it():
    rows = pd.DataFrame([{"mix": "A", "w_b": 0.4, "age_days": 28, "dnssm": 88}])
    key = kb.add(rows, source_key="Lab").records["key"][0]
    kb.correct(key[:9], {"value": 8.8, "w_b": 0.45}, "typing slips")
    assert kb.add(rows, source_key="Lab").held == 1
    kb.undo(1)
    assert kb.history().empty
    kb.add(rows, source_key="Lab")
    assert kb.show(key).record["value"] == 88
