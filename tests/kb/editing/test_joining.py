"""Mixes and their results, added in any order. All values are made up."""

import pandas as pd
import pytest

from mixlife import kb

pytestmark = pytest.mark.usefixtures("empty")

MIXES = pd.DataFrame(
    {"mix": ["A", "B"], "w_b": [0.41, 0.52], "binder_kg_m3": 380, "aggregate_kg_m3": [1800, 950]}
)
EARLY = pd.DataFrame({"mix": ["A", "B"], "age_days": 28, "dnssm": [7.77, 12.31]})
LATE = pd.DataFrame({"mix": ["B", "C"], "age_days": 90, "dnssm": [8.1, 5.5]})


def facts():
    """The records, without what tells how they arrived."""
    records = kb.query().drop(columns=["key", "batch", "place"])
    return records.sort_values(["mix", "age_days", "value"], ignore_index=True)


def test_results_find_the_mixes_that_come_later(samples, caplog):
    mixes, results = samples / "02_phd_mixes.csv", samples / "03_phd_results.csv"
    kb.add(results, skip_invalid=True)
    bare = kb.query()
    assert kb.add(mixes, skip_invalid=True).amended == 27
    assert "S65-SF5 of Fictif2019 still has no composition. Did you mean S65SF5?" in caplog.text
    assert "another composition" not in caplog.text
    records = kb.query()
    assert records["key"].tolist() == bare["key"].tolist() and records["w_b"].count() == 27
    assert set(records.query("mix == 'REF'").groupby("source")["w_b"].first().items()) == {
        ("Madeup2021", 0.45),
        ("Fictif2019", 0.38),
    }
    assert len(kb.mixes()) == kb.sources()["mixes"].sum() == 9 + 3
    for again in ([mixes, results], results, mixes, kb.export()):
        assert kb.add(again, skip_invalid=True).batch is None

    kb.undo(2)
    assert "Without a composition again: 27 earlier results" in caplog.text
    pd.testing.assert_frame_equal(kb.query(), bare)
    kb.redo()
    pd.testing.assert_frame_equal(kb.query(), records)
    assert kb.undo(1)["records"] == len(bare)
    assert kb.query().empty and kb.mixes()["w_b"].count() == len(kb.mixes()) == 9
    kb.redo()
    pd.testing.assert_frame_equal(kb.query(), records)


def test_any_order_gives_the_same_records_and_their_exports_agree(empty):
    both, expected = MIXES.merge(EARLY), None
    for order in [
        (MIXES, EARLY, LATE),
        (EARLY, MIXES, LATE),
        (EARLY, both, LATE),
        (LATE, both, EARLY),
    ]:
        empty()
        for table in order:
            kb.add(table, source_key="Lab")
        if expected is None:
            expected, exported = facts(), kb.export()
        pd.testing.assert_frame_equal(facts(), expected)
        assert sorted(kb.mixes()["mix"]) == ["A", "B", "C"]
        if not any(table is both for table in order):
            assert kb.add(exported).batch is None
    assert expected["w_b"].fillna(0).tolist() == [0.41, 0.52, 0.52, 0]
    assert expected["flags"].str.startswith("mass balance").tolist() == [False, True, True, False]


def test_results_join_no_mix_that_may_be_another(caplog):
    kb.add(EARLY.assign(material=["concrete", "mortar"]), source_key="Lab")
    kb.add(MIXES, source_key="Other")
    kb.add(pd.concat([MIXES, MIXES[:1].assign(w_b=0.6)]), source_key="Lab")
    assert "several mixes called A" in caplog.text and kb.query()["w_b"].isna().all()


def test_a_made_up_name_joins_nothing():
    kb.add(EARLY[:1].drop(columns="mix").assign(material="concrete"), source_key="Lab")
    kb.add(MIXES.drop(columns="mix"), source_key="Lab")
    assert kb.query()["w_b"].isna().all()


def test_joined_results_that_repeat_another_source_are_flagged():
    first = kb.add(MIXES.merge(EARLY)[:1], source_key="Thesis").records["key"][0]
    kb.add(EARLY[:1], source_key="Article")
    kb.add(MIXES, source_key="Article")
    assert kb.query()["flags"].tolist() == ["", f"duplicate: repeats {first} of Thesis"]


def test_an_export_from_before_the_join_adds_nothing():
    kb.add(EARLY, source_key="Lab")
    exported = kb.export()
    kb.add(MIXES, source_key="Lab")
    assert kb.add(exported).batch is None and len(kb.mixes()) == 2
