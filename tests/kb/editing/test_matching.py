"""Replicates, and tables that come again with their specimens' names. All values are made up."""

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb import MixlifeError
from mixlife.kb.spreadsheet import to_csv

pytestmark = pytest.mark.usefixtures("empty")

#: How version 0.1.0 read these tables.
AS_RELEASED = {"columns": {"Specimen": "note", "Cast date": "ignore", "Sample": "ignore"}}


@pytest.fixture
def months(cases):
    return [cases / "adding" / f"{name}.csv" for name in ("january", "february")]


def check_six_cubes(january=(51.5, 49.0, 51.5)):
    records = kb.query().sort_values("cast_date")
    assert records["specimen_name"].tolist() == ["J1", "J2", "J3", "F1", "F2", "F3"]
    assert records["value"].tolist() == [*january, 49.0, 51.5, 44.0]
    assert records["cast_date"].iloc[[0, -1]].tolist() == ["2026-01-05", "2026-02-16"]
    assert set(records["flags"]) == {""} and records["mix_key"].nunique() == 1


def test_equal_values_of_different_specimens_are_replicates(months, caplog):
    for file in months * 2:
        kb.add(file, source_key="Plant")
    check_six_cubes()
    assert kb.training_records("strength")["value"].mean() == pytest.approx(49.4, abs=0.05)
    assert len(kb.history()) == 2 and not caplog.text


def test_a_year_of_production_goes_in_whole(cases):
    whole = kb.add(cases / "life" / "production.csv", source_key="Plant").records
    assert len(whole) == 60 and set(whole["flags"]) == {""}


def test_one_specimen_twice_is_still_a_repeat(months):
    rows = pd.read_csv(months[0])
    records = kb.add(pd.concat([rows, rows[:1]]), source_key="Plant").records
    assert records["flags"].tolist() == ["", "", "", f"duplicate: repeats {records['key'][0]}"]


def test_tables_added_without_their_names_gain_them_and_their_dropped_results(months):
    for file in months:
        kb.add(file, source_key="Plant", mapping=AS_RELEASED)
    keys = kb.query()["key"].tolist()
    assert keys[0] == "re4a630a05dd6749a" and len(keys) == 4  # as version 0.1.0 stored them
    kb.correct(keys[1], {"value": 49.2}, "a slip")
    before = kb.query()
    for file in months[::-1] * 2:
        kb.add(file, source_key="Plant")
    check_six_cubes((51.5, 49.2, 51.5))
    assert kb.query()["key"].tolist()[:4] == keys and len(kb.history()) == 5
    kb.undo(), kb.undo()
    pd.testing.assert_frame_equal(kb.query(), before)


@pytest.mark.parametrize(
    ("names", "left_out"),
    [(("january", "february"), ["Specimen"]), (("log", "log"), []), (("log", "log"), ["Specimen"])],
)
def test_next_months_cubes_never_name_last_months(months, tmp_path, names, left_out):
    for file, name, mapping in zip(months, names, (AS_RELEASED, None), strict=True):
        pd.read_csv(file).drop(columns=left_out).to_csv(tmp_path / f"{name}.csv", index=False)
        kb.add(tmp_path / f"{name}.csv", source_key="Plant", mapping=mapping)
    records = kb.query()
    assert records["value"].tolist() == [51.5, 49.0, 51.5, 49.0, 51.5, 44.0]
    assert records["cast_date"].notna().tolist() == [False] * 3 + [True] * 3


@pytest.mark.parametrize(("name", "step"), [("renamed.csv", 1), ("log.csv", -1)])
def test_a_log_that_has_grown_gains_its_dates_once(cases, tmp_path, name, step):
    rows = pd.read_csv(cases / "life" / "production.csv")
    rows[:40].to_csv(tmp_path / "log.csv", index=False)
    kb.add(tmp_path / "log.csv", mapping=AS_RELEASED)
    rows[::step].to_csv(tmp_path / name, index=False)
    assert kb.add(tmp_path / name).held == 40
    records = kb.query(source="log").sort_values("specimen_name")
    assert records["specimen_name"].tolist() == rows["Sample"].tolist()
    assert records["value"].tolist() == rows.iloc[:, -1].tolist()
    assert set(records["flags"]) == {""}


def test_an_old_export_adds_nothing_to_the_same_table_with_names(months, empty):
    kb.add(months[0], source_key="Plant", mapping=AS_RELEASED)
    old = kb.export()
    assert "specimen_name" not in old
    empty()
    kb.add(months[0], source_key="Plant")
    assert (kb.add(old).held, len(kb.query())) == (3, 3)


def test_names_and_dates_are_queried_corrected_and_exported(months, empty, tmp_path, run):
    kb.add(months, source_key="Plant")
    assert kb.query(where="cast_date>=2026-02-09")["specimen_name"].tolist() == ["F2", "F3"]
    (key,) = kb.query(where="specimen_name=j2")["key"]
    kb.correct(key, {"test_date": "2026-02-09", "specimen_name": "007"}, "from the log book")
    with pytest.raises(MixlifeError, match="a date such as"):
        kb.correct(key, {"cast_date": "2026-02-30"}, "no such day")
    assert kb.add(months, source_key="Plant").batch is None
    assert "test date: 2026-02-09" in run("show", key).stdout and "007" in run("query").stdout
    before = kb.query().drop(columns="batch")
    (tmp_path / "out.csv").write_text(to_csv(kb.export()), "utf-8")
    empty()
    kb.add(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(kb.query().drop(columns="batch"), before)
