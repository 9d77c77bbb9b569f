"""Queries on the bundled records, checked against pandas on the whole frame."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixlife import kb
from mixlife.kb import MixlifeError
from mixlife.kb.lookup import statements
from mixlife.kb.scales import scale_of
from mixlife.kb.store.columns import RECORD


@pytest.fixture(scope="module")
def records():
    return kb.query(effects=False)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("w_b<0.3", "w_b < 0.2999999999"),
        ("W/B = 0.65", "abs(w_b - 0.65) < 1e-9"),
        ("w_b ≤ 0.3 and slag_pct>=50", "w_b <= 0.3 and slag_pct >= 50"),
        ("w_b<=0.3,slag_pct>=50", "w_b <= 0.3 and slag_pct >= 50"),
        ("dnssm<1.5", "property == 'dnssm' and value < 1.5"),
        ("method=rcm, constant voltage", "method == 'RCM, constant voltage'"),
        ("source=='li2024'", "source == 'li2024'"),
        ("cement_type~52.5N", "cement_type == 'CEM I 52.5N'"),
        ("sheltered=yes", "sheltered == 1"),
        ("w_b=none", "w_b != w_b"),
        ("flags!=none", "flags != ''"),
    ],
)
def test_conditions(records, where, expected):
    keys = records.query(expected)["key"].tolist()
    assert keys and kb.query(where=where, effects=False)["key"].tolist() == keys


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("wb<0.4", "Did you mean w_b"),
        ("w_b", "cannot be read"),
        ("w_b<0,45", "decimal point"),
        ("w_b<0.4 or 1=1", "not a number"),
        ("mix<A", "is text"),
        ("w_b~4", "is a number"),
        ("w_b<nan", "not a number"),
    ],
)
def test_a_bad_condition_says_what_is_wrong(where, message):
    with pytest.raises(MixlifeError, match=message):
        kb.query(where=where)


PIECES = st.sampled_from(
    [*RECORD, "dnssm", *"<>=~!,&'\"() ;", " and ", "none", "0.4", "1e999", "--", "\udc80"]
)
SIGNS = st.sampled_from(["<", "<=", "=", "!=", "~", "!~", "≥"])


@settings(max_examples=250)
@given(
    st.lists(PIECES | st.text(max_size=3), max_size=7).map("".join)
    | st.tuples(st.sampled_from(RECORD), SIGNS, PIECES | st.text(max_size=6)).map("".join)
)
def test_any_condition_gives_records_or_a_clear_error(where):
    try:
        assert set(kb.query("charge_passed", where=where)["property"]) <= {"charge_passed"}
    except MixlifeError as error:
        assert str(error).endswith(".")


def test_classes_agree_with_the_scale(records):
    for name in ("dnssm", "charge_passed"):
        scale, part = scale_of(name), records[records["property"] == name]
        assert part["class"].tolist() == [
            f"{c} {scale.noun}" for c in scale.classify(part["value"])
        ]
    values = kb.query("dnssm", class_name="Very-High")["value"]
    assert values.min() > 2.5 and values.max() == 5
    with pytest.raises(MixlifeError, match="Choose from"):
        kb.query(class_name="superb")


def test_selection_by_source_collection_method_and_treatment(caplog):
    assert len(kb.query(source="YANG2025")) == 898
    assert set(kb.query(method="constant")["method"]) == {"RCM, constant voltage"}
    assert len(kb.query(treatment="micp", effects=False)) == 10
    assert len(kb.query(treatment="control")) == 10
    assert kb.query(source="li2042").empty
    assert "Did you mean li2024" in caplog.text


def test_an_empty_result_has_the_same_columns_and_types(records):
    pd.testing.assert_series_equal(kb.query("resistivity").dtypes, kb.query().dtypes)
    assert list(records) == RECORD


def test_sources_count_every_record(records):
    sources = kb.sources().set_index("source")
    assert (sources["records"] - sources["effects"]).sum() == len(records)
    assert sources.loc["li2024", "citation"].startswith("Li et al. (2024). Prediction")
    assert kb.sources(containing="FMATS")["source"].tolist() == ["li2024"]


def test_show_takes_a_whole_key_or_a_start_that_is_unique():
    assert kb.show("rcm-1-2").record["value"] == 7.66
    assert kb.show("paper4").record["value"] == 58.2
    for key, message in [("rcm", "Several keys"), ("li2024", "query with source='li2024'")]:
        with pytest.raises(MixlifeError, match=message):
            kb.show(key)


def test_sql_reads_the_view():
    found = kb.sql("SELECT count(*) AS n, max(value) FROM records WHERE source = ?", ["li2024"])
    assert found.to_numpy().tolist() == [[2, 13000]]
    assert "w_b" in set(kb.sql("SELECT name FROM pragma_table_info('records')")["name"])


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM measurement",
        "WITH x AS (SELECT 1) UPDATE mix SET w_b = 1",
        "DROP VIEW records",
        "PRAGMA query_only = OFF",
        "PRAGMA application_id = 1",
        "UPDATE sqlite_master SET sql = ''",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "SELECT 1; DELETE FROM mix",
        "SELEKT",
    ],
)
def test_sql_changes_nothing(db, tmp_path, monkeypatch, statement):
    monkeypatch.chdir(tmp_path)
    before = db.read_bytes()
    with pytest.raises(MixlifeError):
        kb.sql(statement)
    assert db.read_bytes() == before and not (tmp_path / "other.db").exists()


@pytest.mark.parametrize(
    ("limit", "result", "message"),
    [("SQL_SECONDS", "max(x)", "stopped"), ("SQL_ROWS", "x", "LIMIT")],
)
def test_an_endless_statement_is_stopped(monkeypatch, limit, result, message):
    monkeypatch.setattr(statements, limit, 0)
    with pytest.raises(MixlifeError, match=message):
        kb.sql(f"WITH n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT {result} FROM n")
