"""Undo, redo and purge. All values are made up."""

import json
import os
import random
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb import MixlifeError

pytestmark = pytest.mark.usefixtures("empty")

MIXES = pd.DataFrame({"mix": ["A", "B"], "w_b": [0.41, 0.52], "cement_type": "CEM I"})
RESULTS = pd.DataFrame({"mix": ["A", "B"], "age_days": 28, "dnssm": [7.77, 12.31]})
ROWS = MIXES.merge(RESULTS)


def state():
    return {
        "records": kb.query().to_csv().splitlines(),
        "mixes": sorted(kb.mixes()["mix_key"]),
        "sources": sorted(kb.sources().fillna("").to_numpy().tolist()),
        "batches": kb.history().to_numpy().tolist(),
        "fingerprint": kb.fingerprint("dnssm"),
    }


def test_a_number_is_never_given_again():
    key = kb.add(ROWS, source_key="Lab").records["key"][0]
    kb.exclude(key, "cracked")
    kb.undo(1)
    kb.purge()
    assert kb.add(ROWS.assign(dnssm=3.3), source_key="Lab").batch == 3
    for stale in (1, 2):
        with pytest.raises(MixlifeError, match="undone already"):
            kb.undo(stale)
    assert len(kb.query()) == 2


def test_an_undo_is_taken_back_with_corrections_citations_and_flags(caplog):
    key = kb.add(ROWS, source_key="Lab", reference={"title": "A test"}).records["key"][0]
    kb.add(ROWS, source_key="Copy")
    kb.correct(key, {"value": 7.8, "w_b": 0.42}, "a slip")
    before = state()
    assert kb.query(source="Copy")["flags"].str.startswith("duplicate").all()
    kb.undo(1)
    assert "went too: batch 3" in caplog.text and set(kb.query()["flags"]) == {""}
    assert kb.history()["batch"].tolist() == [2]
    assert kb.history(undone=True)[["batch", "records"]].to_numpy().tolist() == [[1, 2]]
    assert kb.redo() == {"batch": 1, "action": "add", "description": "Lab", "records": 2}
    assert state() == before and kb.history(undone=True).empty
    with pytest.raises(MixlifeError, match="nothing to redo"):
        kb.redo()
    kb.undo(3)
    assert kb.show(key).record["value"] == 7.77


def test_a_redo_doubles_nothing_and_needs_its_record():
    key = kb.add(ROWS, source_key="Lab").records["key"][0]
    kb.exclude(key, "cracked")
    kb.undo(), kb.undo()
    with pytest.raises(MixlifeError, match="record that is gone"):
        kb.redo(2)
    kb.add(ROWS[1:], source_key="Lab")
    assert kb.redo(1)["records"] == 1
    kb.redo(2)
    assert kb.query()["excluded"].tolist() == ["cracked", None]


def test_a_redo_of_what_another_source_has_since_is_flagged():
    kb.add(ROWS, source_key="Mistyped")
    kb.undo()
    kb.add(ROWS, source_key="Lab")
    kb.redo()
    assert kb.training_records("dnssm")["source"].tolist() == ["Lab", "Lab"]


def test_a_redo_never_files_records_under_another_paper():
    kb.add(ROWS, source_key="Lab", reference={"title": "One paper"})
    kb.undo()
    kb.add(source_key="Lab", reference={"title": "Another paper"})
    with pytest.raises(MixlifeError, match=r"(?s)taken by another paper.*Undo the batch"):
        kb.redo()
    assert kb.query().empty and len(kb.history(undone=True)) == 1


def test_a_mix_that_later_results_use_stays_and_undo_says_so(caplog):
    kb.add(MIXES, source_key="Lab")
    kb.add(RESULTS[1:], source_key="Lab")
    kb.undo(1)
    assert "since batch 2 uses them: 1 mix (B of Lab)" in caplog.text
    kb.undo(2)
    assert kb.mixes().empty
    kb.redo(2)
    assert kb.query()["w_b"].tolist() == [0.52]
    kb.redo(1), kb.undo(2)
    assert sorted(kb.mixes()["mix"]) == ["A", "B"]


@pytest.mark.parametrize("seed", range(2))
def test_after_any_changes_a_redo_restores_what_an_undo_took(seed):
    rng = random.Random(seed)
    tables = [MIXES, RESULTS, ROWS, RESULTS.assign(age_days=90), ROWS.assign(specimen_name="S1")]
    for _ in range(8):
        keys, batches = kb.query()["key"].tolist(), kb.history()["batch"].tolist()
        step = rng.choice(["add", "add", "add", "correct", "undo", "redo"])
        with suppress(MixlifeError):  # there may be nothing to correct or to redo
            if step == "add" or not batches:
                kb.add(rng.choice(tables), source_key="Lab")
            elif step == "correct":
                kb.correct(rng.choice(keys or ["none"]), {"value": rng.randint(2, 9)}, "a slip")
            elif step == "undo":
                kb.undo(rng.choice(batches))
            else:
                kb.redo()
        assert kb.sql("PRAGMA foreign_key_check").empty
    before = state()
    for batch, *_ in before["batches"]:
        kb.undo(batch), kb.redo()
        assert state() == before
    while len(kb.history()):
        kb.undo(rng.choice(kb.history()["batch"].tolist()))
    for table in ("measurement", "mix", "source", "correction"):
        assert kb.sql(f"SELECT * FROM {table}").empty


def test_a_purge_leaves_no_trace_in_the_file(run, tmp_path):
    ROWS.assign(mix=["SecretA", "SecretB"]).to_csv(tmp_path / "Secret.csv", index=False)
    key = kb.add(tmp_path / "Secret.csv").records["key"][0]
    kb.exclude(key, "a Secret reason")
    assert run("undo", 1, "--purge").exit_code == 1 and len(kb.query()) == 2
    assert "'mixlife redo'" in run("undo", 1).stdout
    assert json.loads(run("redo", "--list", "--format", "json").stdout)[0]["records"] == 2
    assert "2 records restored" in run("redo").stdout
    run("undo", 1)
    assert "batch 1" in run("undo", "--purge").stdout and run("redo", 1).exit_code == 1
    assert b"Secret" not in Path(os.environ["MIXLIFE_DB"]).read_bytes()
    assert kb.sql("SELECT count(kept) FROM batch").iloc[0, 0] == 0
