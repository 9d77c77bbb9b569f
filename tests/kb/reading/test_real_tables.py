"""Eleven public tables as their authors keep them. Every value is compared with its own cell."""

import numpy as np
import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb.questions import OpenQuestions
from mixlife.kb.reading import read_table

YEH = "cement slag fly_ash water superplasticizer coarse_aggregate fine_aggregate age_days strength"
CHINESE = {
    "扩散系数": "ignore",
    "减水剂掺量": "ignore",
    "引气剂掺量": "ignore",
    "SS总用量": "ignore",
}
CHINESE |= {"抗压强度": "ignore"} | dict.fromkeys(
    ("MH-I级掺量", "MH-II级掺量", "MH掺量"), "fly_ash"
)
CHINESE |= {"KZ-掺量": "slag", "CKZ掺量": "slag", "SHS-掺量": "limestone", "GF-掺量": "silica_fume"}
FEATURES = {f"Feature{at}": "ignore" for at in range(12)}
FEATURES |= {"Feature0": "cement", "Feature1": "other_binder", "Feature2": "w_b"}

#: For each table: the answers that it needs, and what each column holds ("-" for none of ours).
TABLES = {
    "yeh-original.xls": (None, YEH),
    "yeh-csmpa.csv": (None, YEH),
    "yeh-short-headers.csv": (None, YEH),
    "slump.data": (
        None,
        "- cement slag fly_ash water superplasticizer coarse_aggregate fine_aggregate slump_mm*10 "
        "spread_mm*10 strength",
    ),
    "self-compacting.csv": (
        None,
        "- binder cement fly_ash limestone silica_fume water superplasticizer coarse_aggregate "
        "fine_aggregate declared_w_b - - - - spread_mm strength",
    ),
    "recycled.csv": (
        None,
        "- - source w_b recycled_aggregate coarse_aggregate fine_aggregate cement - - - - "
        "aggregate_absorption_pct - slump_mm specimen strength",
    ),
    "../en-cube-strength.csv": (
        None,
        "- source - - cement_type - - cement - - - - water declared_w_b - - - - strength",
    ),
    "alkali-activated.csv": (
        {"columns": {"fc 28-d - Target (MPa)": "strength"}},
        "- - - - fly_ash slag coarse_aggregate fine_aggregate aggregate - - - superplasticizer "
        "water - - strength",
    ),
    "cracked-carbonation.csv": (
        {"values": {"Mix type": {"concerte": "concrete"}}},
        "source - cement_type - w_b exposure_days*365 - - carbonation_depth co2_pct humidity_pct",
    ),
    "anonymous-headers.csv": ({"columns": FEATURES}, "cement - w_b" + " -" * 9 + " strength"),
    "diffusion-workbook.xlsx": (
        {"columns": CHINESE},
        "- " * 10 + "cement water" + " -" * 50 + " limestone" + " -" * 6 + " silica_fume"
        + " -" * 8 + " charge_passed strength",
    ),
}  # fmt: skip


def _cells(path):
    excel = path.suffix.startswith(".xls")
    cells = pd.read_excel(path, engine="calamine") if excel else pd.read_csv(path)
    return cells.set_axis(cells.index + 2)  # as a spreadsheet numbers its rows


def _by_row(frame):
    return frame.set_axis(frame["place"].str.extract(r"row (\d+)")[0].astype(int))


@pytest.mark.parametrize("name", TABLES)
def test_every_value_is_its_cells(reference, name):
    path, (answers, meanings) = reference / "tables" / name, TABLES[name]
    if answers:
        with pytest.raises(OpenQuestions) as raised:
            read_table(path)
        asked = {question.header for question in raised.value.questions}
        assert asked == {header for entries in answers.values() for header in entries}
    reading, cells = read_table(path, mapping=answers), _cells(path)
    rows, results = _by_row(reading.rows), _by_row(reading.measurements)
    assert bool(reading.problems) == (name == "diffusion-workbook.xlsx")
    assert len(rows) >= len(cells) - len(reading.problems) > 0.9 * len(cells)

    listed = set()
    for meaning, (_, column) in zip(meanings.split(), cells.loc[rows.index].items(), strict=False):
        meaning, _, factor = meaning.partition("*")
        listed.add(meaning)
        if meaning in set(results["property"]):
            stored = results["value"][results["property"] == meaning]
            pd.testing.assert_series_equal(stored, column.dropna(), check_names=False)
        elif meaning in ("source", "specimen", "cement_type"):
            assert (results if meaning == "specimen" else rows)[meaning].fillna(
                ""
            ).tolist() == column.fillna("").str.strip().tolist()
        elif meaning != "-":
            stored = rows[meaning if meaning in rows else f"{meaning}_kg_m3"]
            none = 0 if meaning in ("slag", "limestone", "silica_fume") else np.nan
            np.testing.assert_allclose(stored, column.fillna(none) * float(factor or 1))
    assert set(results["property"]) <= listed
    if "water" in listed and name != "self-compacting.csv":
        parts = [f"{part}_kg_m3" for part in ("cement", *kb.vocabulary.ADDITIONS)]
        unnamed = rows["binder_kg_m3"] - rows[parts].sum(axis=1) > 1e-6
        assert unnamed.any() == (name == "../en-cube-strength.csv")
        np.testing.assert_allclose(rows["w_b"], rows["water_kg_m3"] / rows["binder_kg_m3"])


def test_additions_and_admixtures_that_are_named_row_by_row(reference):
    path = reference / "en-cube-strength.csv"
    reading, cells = read_table(path), _cells(path)
    kinds = {"fly_ash": "fly_ash.*|c?FA", "slag": "GGBFS", "silica_fume": "SF", "metakaolin": "CC"}
    kinds |= {"natural_pozzolan": "natural_pozzolan", "binder": ".*"}
    for name, pattern in kinds.items():
        masses = [
            cells[f"{scm} content (kg/m3)"] * cells[f"{scm} type"].fillna("").str.fullmatch(pattern)
            for scm in ("scm1", "scm2")
        ]
        expected = sum(masses) + cells["cement content"] * (name == "binder")
        np.testing.assert_allclose(reading.rows[f"{name}_kg_m3"], expected)
    doses = _by_row(reading.rows)["superplasticizer_kg_m3"]
    alone = (cells["admixture1_type"] == "SP") & (cells["admixture2_type"] != "SP")
    assert doses[alone].tolist() == cells["admixture1_kgm3"][alone].tolist()
    assert doses[cells["admixture1_type"] == "SP & air_entrainer"].isna().all()
    assert reading.rows["source"].nunique() == 118
    assert set(reading.measurements["specimen"]) == {"150 cube"}
    assert set(reading.measurements["age_days"]) == {28}


def test_materials_and_dois_of_the_carbonation_table(reference):
    name = "cracked-carbonation.csv"
    rows = read_table(reference / "tables" / name, mapping=TABLES[name][0]).rows
    assert (rows["material"] != "concrete").sum() == 95
    # The first paper's DOI was dragged down the sheet, and counts up from row to row.
    assert rows["doi"][rows["source"] == "Guo.2022"].isna().all()
