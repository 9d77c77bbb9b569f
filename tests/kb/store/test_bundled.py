"""The bundled records, against the published tables that they were curated from."""

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb.editing import flags
from mixlife.kb.lookup.citations import plain_doi
from mixlife.kb.store.bundled import COLLECTIONS
from mixlife.kb.vocabulary import METHODS, NOT_REPORTED, PROPERTIES


@pytest.fixture(scope="module")
def records():
    return kb.query(effects=False)


@pytest.fixture
def published(reference):
    return lambda name: pd.read_csv(reference.parent / "bundle" / f"{name}.csv")


def test_every_measurement_has_a_source_a_method_a_unit_and_a_place(records):
    assert records[["source", "study", "method", "unit", "place"]].map(bool).all().all()
    assert (records["unit"] == [PROPERTIES[name].unit for name in records["property"]]).all()
    named = records[records["method"] != NOT_REPORTED]
    assert (named["method"].map(METHODS) == named["property"]).all()
    sources = kb.sources()
    assert "no citation given" not in set(sources["citation"])
    assert all(doi == plain_doi(doi) for doi in sources["doi"].dropna())


@pytest.mark.parametrize(
    "file", sorted(COLLECTIONS.glob("*/records.csv")), ids=lambda f: f.parent.name
)
def test_every_row_of_a_collection_arrives_as_written(records, file):
    assert (file.parent / "NOTES.md").exists()
    table = pd.read_csv(file).dropna(subset="key").set_index("key")
    table["value"] = table.filter(items=PROPERTIES).sum(axis="columns")
    stored = records[records["collection"] == file.parent.name].set_index("key")
    assert sorted(stored.index) == sorted(table.index)
    for name in table.select_dtypes("number").columns.intersection(stored.columns):
        given = table[name].dropna()
        assert stored.loc[given.index, name].tolist() == pytest.approx(given.tolist()), name


def test_no_unflagged_record_breaks_a_general_rule(records):
    clean = records[records["flags"] == ""]
    assert set(flags.mix_flags(clean)) == {""}
    assert flags.calculated(clean).empty


def test_each_row_of_the_migration_table_is_one_record_or_named_in_one(records, published):
    rcm = records[records["collection"] == "yang2025"]
    listed = rcm.set_index("value")[["place", "note"]].fillna("").sum(axis="columns")
    found = listed.str.extractall(r"sheet (\d),? row (\d+)").astype(int).reset_index()
    table = published("yang2025-rcm")
    table[0], table[1] = (
        table["source_sheet"].str.extract(r"(\d)").astype(int),
        table["source_excel_row"],
    )
    both = table.merge(found, validate="one_to_one")
    assert len(both) == len(table) == 1106
    assert (both["value"] - both["rcm_coeff_1e12"]).abs().max() < 0.051


def test_diffusion_values_are_whole_and_filled_in_strengths_are_gone(records, published):
    table, bulk = published("bulk-diffusion"), records[records["collection"] == "bulk-diffusion"]
    assert sorted(bulk["value"][bulk["property"] == "bulk_diffusion"]) == sorted(table["Da"])
    strengths = bulk[bulk["property"] == "strength"]
    assert strengths["mix_key"].is_unique
    assert set(strengths["value"]) == set(table["CS"][table["cs_provenance"] != "uci_filled"]) - {
        38.08
    }


def test_the_second_diffusion_table_is_whole_and_its_doubtful_rows_are_flagged(records, published):
    table = published("nt-build-443").rename(index=lambda row: f"nt443-row{row + 1}")
    held = records[records["collection"] == "nt-build-443"].set_index("key").loc[table.index]
    assert held["value"].tolist() == table["Da"].tolist()
    assert held["w_b"].tolist() == pytest.approx(table["w_b_ratio"].tolist(), abs=0.0051)
    assert held["fly_ash_kg_m3"].tolist() == table["FA"].tolist()
    doubtful = [*range(41, 49), *range(62, 73), *range(77, 85), 89, 94, *range(96, 147)]
    assert held.index[held["flags"] != ""].tolist() == [f"nt443-row{row}" for row in doubtful]
    assert set(held["study"]) & set(records.query("collection == 'bulk-diffusion'")["study"]) == {
        "bulk-12"
    }


def test_doubtful_records_are_not_trained_on():
    bulk = kb.training_records("bulk_diffusion")
    assert not {"bulk-00", "bulk-09", "bulk-12", "bulk-16", "bulk-20"} & set(bulk["source"])
    assert bulk.query("source == 'bulk-07'")["slag_pct"].tolist() == [0] * 8
    assert "C18" not in set(kb.training_records("carbonation_depth")["mix"])


def test_micp_pairs_and_reported_effects():
    pair = kb.query(source="li2024")
    assert pair[["value", "treatment", "application"]].to_numpy().tolist() == [
        [13000, None, None],
        [9200, "micp", "surface"],
    ]
    assert pair["trial"].nunique() == 1
    effect = kb.reported_effects().query("property == 'dnssm'").iloc[0]
    assert effect[["material", "reduction_low_pct", "reduction_high_pct"]].tolist() == [
        "mortar",
        10,
        40,
    ]


def test_mixes_without_results_are_held():
    assert kb.mixes("paper5")["metakaolin_pct"].tolist() == [0, 20]
