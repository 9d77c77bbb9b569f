"""The general rules, on made-up records and on copies of bundled ones."""

import numpy as np
import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb.editing import flags
from mixlife.kb.store.columns import RECORD, conform

SOUND = {"binder_kg_m3": 400, "cement_kg_m3": 300, "water_kg_m3": 180, "aggregate_kg_m3": 1800}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"declared_w_b": 0.46}, ""),
        ({"declared_w_b": 0.6}, ""),
        ({"declared_w_b": 0.4}, "w/b conflict: 0.4 declared, 0.45 by mass"),
        ({"aggregate_kg_m3": None}, ""),
        ({"aggregate_kg_m3": 2300}, "mass balance: the materials weigh 2,880 kg/m³"),
        ({"aggregate_kg_m3": 1200}, "mass balance: the materials weigh 1,780 kg/m³"),
        ({"aggregate_kg_m3": 1200, "fresh_density_kg_m3": 1800}, ""),
        ({"aggregate_kg_m3": 1200, "material": "mortar"}, ""),
        ({"fresh_density_kg_m3": 1800}, "mass balance: the materials weigh 2,380 kg/m³"),
    ],
)
def test_mix_rules(change, expected):
    assert flags.mix_flags(conform(pd.DataFrame([SOUND | change]), RECORD)).tolist() == [expected]


def series(days, depths, mix="A"):
    columns = {"exposure_days": days, "value": depths, "mix_key": mix}
    return conform(
        pd.DataFrame(columns).assign(property="carbonation_depth", qualifier="="), RECORD
    )


def test_depths_on_an_exact_root_of_time_look_calculated():
    days = np.array([7, 14, 28, 56, 90])
    assert len(flags.calculated(series(days, (1.37 * np.sqrt(days)).round(2)))) == 5
    assert len(flags.calculated(series(days, (2 + 1.37 * np.sqrt(days)).round(2)))) == 5
    interleaved = np.outer([1.37, 1.91], np.sqrt(days[:3])).ravel()
    assert len(flags.calculated(series(np.tile(days[:3], 2), interleaved))) == 6
    assert flags.calculated(series([7, 28, 63], [4, 8, 12])).empty


@pytest.mark.parametrize("times", [3, 4, 6])
def test_measured_depths_rarely_do(times):
    days = np.tile([7, 14, 28, 56, 90, 180][:times], 1000)
    depths = 2 * np.sqrt(days) * np.random.default_rng(0).lognormal(0, 0.05, len(days))
    found = flags.calculated(series(days, depths.round(1), np.arange(len(days)) // times))
    assert len(found) / len(days) < 0.005


def test_a_paper_typed_in_again_is_flagged_until_the_first_copy_is_undone(db):
    rows = pd.DataFrame({"w_b": [0.41, 0.52, 0.6], "age_days": 28, "dnssm": [7.7, 12.3, 19]})
    first = kb.add(rows, source_key="Thesis").records
    second = kb.add(rows.assign(dnssm=[7.7, 12.3, 21]), source_key="Article").records
    assert second["flags"].tolist() == [
        f"duplicate: repeats {k} of Thesis" for k in first["key"][:2]
    ] + [""]
    kb.undo(1)
    assert len(kb.training_records("dnssm", source="Article")) == 3


@pytest.mark.parametrize(
    ("cement", "expected"), [("P·II 52.5R", "duplicate: repeats rcm-1-2 of rcm-ma2017"), (None, "")]
)
def test_one_equal_value_needs_more_to_agree(db, cement, expected):
    row = pd.DataFrame([{"cement_type": cement, "w_b": 0.32, "age_days": 28, "dnssm": 7.66}])
    assert kb.add(row, source_key="Copy").records["flags"].tolist() == [expected]


def test_different_studies_are_rarely_taken_for_copies():
    records = kb.query("dnssm")
    assert len(flags.duplicates(records, records[flags.COMPARED][:0])) <= 2
