"""A plant's cubes are held once, whatever file or call they come in. All values are made up."""

import random

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb import MixlifeError

RECIPES = pd.DataFrame({"mix": ["C30", "C40"], "w_b": [0.55, 0.45], "binder_kg_m3": [320, 380]})
CUBES = pd.DataFrame(
    {
        "mix": ["C30", "C30", "C40", "C40"] * 3,
        "specimen_name": [f"S{number:02}" for number in range(12)],
        "cast_date": [f"2026-01-0{day}" for day in (1, 2, 3) for _ in range(4)],
        "test_date": [f"2026-01-{day}" for day in (29, 30, 31) for _ in range(4)],
        "strength": [38, 39, 51, 51, 38, 38, 51, 52, 39, 38, 52, 51],
    }
)
YEAR = CUBES.join(RECIPES.set_index("mix"), on="mix")
SPECIMEN = ["specimen_name", "cast_date", "test_date"]
TABLES = {
    "year": YEAR,
    "first": YEAR[:4],
    "overlap": YEAR[2:9][::-1],
    "dated": YEAR[:8].drop(columns="specimen_name"),
    "lower": YEAR[4:].assign(specimen_name=YEAR["specimen_name"].str.lower()),
    "ageless": YEAR[:4].drop(columns=SPECIMEN[1:]),
    "moved": YEAR[:4].assign(cast_date=["2025-12-31", *YEAR["cast_date"][1:4]]),
    "richer": YEAR[:4].assign(aggregate_kg_m3=1850),
    "mixes": RECIPES,
    "other": RECIPES.assign(w_b=[0.5, 0.4]),
    "aged": RECIPES.assign(age_days=28, treatment="MICP"),
    "results": CUBES[:4],
    "unnamed": CUBES[:4].drop(columns=SPECIMEN),
    "slumps": CUBES[:4].assign(slump_mm=[80, 90, 100, 110], air_pct=2),
}


@pytest.fixture(autouse=True)
def _folder(empty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def add(*calls, source="P"):
    """Add the tables that each call names, and return the records."""
    for call in calls:
        for name in call.split():
            TABLES[name].to_csv(f"{name}.csv", index=False)
        kb.add([f"{name}.csv" for name in call.split()], source_key=source)
    return kb.query()


def check_cubes(records, count):
    records = records.assign(specimen_name=records["specimen_name"].str.upper())
    found = records.sort_values("specimen_name")[[*SPECIMEN, "mix", "value", "w_b"]]
    expected = YEAR[:count][[*SPECIMEN, "mix", "strength", "w_b"]]
    assert found.to_numpy().tolist() == expected.to_numpy().tolist()
    assert set(records["age_days"]) == {28} and set(records["flags"]) == {""}


@pytest.mark.parametrize("seed", range(2))
def test_any_order_and_any_grouping_of_calls_gives_the_same_records(seed):
    rng = random.Random(seed)
    names = rng.sample(["year", "first", "overlap", "dated", "lower"], 5)
    calls = "".join(name + rng.choice(" ,") for name in names).strip(" ,").split(",")
    check_cubes(add(*calls), 12)


@pytest.mark.parametrize("calls", [("ageless", "first"), ("first", "richer"), ("first richer",)])
def test_a_table_that_is_read_more_fully_completes_its_records(calls):
    check_cubes(records := add(*calls), 4)
    assert records["aggregate_kg_m3"].notna().all() == ("richer" in calls[-1])


def test_a_new_recipe_for_held_cubes_is_refused_with_their_batch(caplog):
    add("mixes results", "other")
    assert "2 of the mixes are held with another composition" in caplog.text
    with pytest.raises(MixlifeError, match=r"two compositions.*undo batch 1"):
        add("other results")
    check_cubes(kb.query(), 4)


def test_results_between_two_recipes_join_the_one_that_is_given_or_left(caplog):
    assert add("other", "mixes", "results")["w_b"].isna().all()
    assert "add their mixes" not in caplog.text
    caplog.clear()
    check_cubes(add("mixes results"), 4)
    assert "join none" not in caplog.text
    kb.undo(), kb.redo()
    check_cubes(kb.query(), 4)
    kb.undo()
    before = kb.fingerprint("strength")
    kb.undo(1)
    check_cubes(kb.query(), 4)
    assert kb.fingerprint("strength") != before


@pytest.mark.parametrize("calls", [("mixes", "slumps"), ("slumps", "mixes", "mixes slumps")])
def test_what_is_measured_on_a_batch_is_no_composition(calls):
    check_cubes(add(*calls), 4)


def test_conditions_in_a_table_of_mixes_reach_results_that_are_held():
    records = add("aged", "unnamed", "aged unnamed", "aged unnamed")
    assert records[["age_days", "treatment"]].to_numpy().tolist() == [[28, "micp"]] * 4


def test_a_specimen_with_another_date_is_kept_and_pointed_out(caplog):
    assert len(add("first", "moved")) == 5 and "with another date" in caplog.text


def test_a_control_and_a_treated_specimen_of_one_name_are_two():
    kb.add(YEAR[:1], source_key="P")
    assert kb.add(YEAR[:1].assign(treatment="MICP"), source_key="P").held == 0


def test_an_undo_leaves_what_a_later_batch_gave_too(caplog):
    before = add("first", "overlap", "year")
    assert kb.undo(2)["records"] == 0 and "since batch 3 gave them too: 5" in caplog.text
    check_cubes(kb.query(), 12)
    kb.redo()
    pd.testing.assert_frame_equal(kb.query(), before)
    kb.undo(3), kb.undo(2), kb.undo(1), kb.redo(3), kb.redo(1), kb.undo(3)
    check_cubes(kb.query(), 4)


def test_an_export_of_completed_records_is_known_by_their_names(empty):
    YEAR[:4].drop(columns=SPECIMEN).to_csv("first.csv", index=False)
    kb.add("first.csv", source_key="P")
    check_cubes(add("first"), 4)
    exported = kb.export()
    empty()
    add("overlap", "first")
    assert kb.add(exported).batch is None


@pytest.mark.parametrize("calls", [("first", "year"), ("first year",)])
def test_a_table_that_has_grown_stays_with_its_source(calls):
    check_cubes(records := add(*calls, source=None), 12)
    assert set(records["source"]) == {"first"}
    with pytest.raises(MixlifeError, match="already held under the source 'first'"):
        add("overlap", source="Q")


@pytest.mark.parametrize("south", [{}, {"w_b": 0.55}])
def test_two_suppliers_mixes_of_one_name_never_become_one(south):
    result = {"mix": "C30", "age_days": 28, "strength": 38}
    tables = [{"Plant": "North", "w_b": 0.55} | result, {"Plant": "South"} | south | result]
    kb.add(tables[0], source_key="P")
    assert kb.add(tables[0], source_key="P").held == 1
    with pytest.raises(MixlifeError, match=r"South and North .*'Plant': 'source'"):
        kb.add(tables[1], source_key="P")
    kb.add(tables[1], mapping={"columns": {"Plant": "source"}})
    assert kb.query()["source"].tolist() == ["P", "South"]
