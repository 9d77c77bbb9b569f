"""Every table here is made up. Only its headers are the paper's."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mixlife.kb import MixlifeError, add
from mixlife.kb.paths import constants
from mixlife.models.evaluation import evaluate
from mixlife.models.research import paper_preset

N = 60
PAPER_4_MIX = {
    "cement_kg_m3": 375,
    "water_kg_m3": 185,
    "fine_aggregate_kg_m3": 694,
    "coarse_aggregate_kg_m3": 1113,
}


def uniform(seed):
    rng = np.random.default_rng(seed)
    return lambda low, high: rng.uniform(low, high, N).round(2)


def table_2(seed=2):
    draw = uniform(seed)
    table = pd.DataFrame(
        {
            "Water (kg/m3)": draw(150, 200),
            "Cement (kg/m3)": draw(250, 380),
            "Slag (kg/m3)": draw(0, 80),
            "Fly ash (kg/m3)": draw(0, 60),
            "Silica fume (kg/m3)": draw(0, 20),
            "Fine aggregate (kg/m3)": draw(740, 780),
            "Coarse aggregate (kg/m3)": draw(1030, 1070),
            "Superplasticizer (kg/m3)": draw(0, 5),
            "Fresh density (kg/m3)": np.where(np.arange(N) % 4, draw(2300, 2420), np.nan),
            "Compressive strength test age (d)": np.resize([28, 28, 56], N),
            "Compressive strength (MPa)": np.where(np.arange(N) % 5, draw(30, 60), np.nan),
            "Migration test age (d)": np.resize([28, 90], N),
        }
    )
    w_b = table.iloc[:, 0] / table.iloc[:, 1:5].sum(axis=1)
    return table.assign(**{"Dnssm (10^-12 m2/s)": (120 * w_b**3 * draw(0.95, 1.05)).round(2)})


def table_1():
    draw, table = uniform(1), table_2(seed=5)
    table.insert(5, "Lime filler (kg/m3)", draw(0, 15))
    extra = {
        "W/B": (table.iloc[:, 0] / table.iloc[:, 1:6].sum(axis=1)).round(3),
        "Total aggregate (kg/m3)": table.filter(like="aggregate").sum(axis=1),
        "AEA (kg/m3)": draw(0, 0.3),
        "Slump (mm)": draw(50, 200),
        "Spread (mm)": draw(300, 600),
        "Air content (%)": draw(1, 4),
        "Dry density (kg/m3)": draw(2150, 2280),
    }
    return table.assign(**extra)


def table_3():
    draw = uniform(3)
    recycled = draw(0, 1000)
    table = pd.DataFrame(
        {
            "RAWA (%)": draw(2, 8),
            "WBR": draw(0.35, 0.7),
            "FAC (kg/m3)": draw(650, 750),
            "GC (kg/m3)": 1080 - recycled,
            "RAC (kg/m3)": recycled,
            "SP (kg/m3)": draw(0, 5),
            "CC (%)": np.resize([3, 5, 10, 20], N),
            "T (d)": draw(7, 180).round(),
        }
    )
    depth = 3 * table["WBR"] * np.sqrt(table["T (d)"]) * draw(0.95, 1.05)
    return table.assign(**{"CD (mm)": depth.round(1)})


def table_4():
    draw = uniform(4)
    cycles = draw(1, 250).round()
    return pd.DataFrame(
        {
            "Number of Freeze–Thaw Cycles": cycles,
            "Chloride Content (mg/dm3)": draw(650, 900),
            "Sulfate Content (mg/dm3)": draw(450, 750),
            "Number of Wet–Dry Cycles": draw(1, 500).round(),
            "Compressive Strength (MPa)": (58 - 0.1 * cycles + draw(-1, 1)).round(1),
        }
    )


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """A database with one made-up table of each paper, as the sources own1 to own4."""
    folder = tmp_path_factory.mktemp("papers")
    for number, make in enumerate([table_1, table_2, table_3, table_4], 1):
        make().to_csv(path := folder / f"table{number}.csv", index=False)
        mapping = {"constants": PAPER_4_MIX} if number == 4 else None
        add(path, source_key=f"own{number}", mapping=mapping, db=folder / "db.sqlite")
    return folder / "db.sqlite"


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_a_papers_own_table_supplies_all_its_inputs(tables, number):
    preset = paper_preset(number, source=f"own{number}", db=tables)
    assert len(preset.records) == N
    assert preset.missing == []
    assert sorted(preset.inputs) == sorted(constants("papers")[str(number)]["inputs"])


@pytest.mark.parametrize(
    ("number", "models", "tested", "splits"),
    [
        (1, ["inverse-mse", "svr"], 18, ["mix", "row"]),
        (2, ["ridge", "logistic"], 12, ["mix", "row"]),
        (3, ["kelm-genetic", "kelm-multiverse", "svr-sparrow"], 12, ["mix", "row"]),
        (4, ["ridge+features", "tree", "xgboost"], 12, ["row"]),
    ],
)
def test_a_preset_learns_a_papers_own_table(tables, number, models, tested, splits):
    if number in (2, 4):
        pytest.importorskip("optuna")
        pytest.importorskip("imblearn")
    budget = {3: 18}.get(number, 2)
    preset = paper_preset(number, source=f"own{number}", models=models, budget=budget, db=tables)
    result = preset.run(k=2, jobs=1)
    scores = result.scores.set_index(["split", "model"])
    assert list(result.scores["split"].unique()) == splits
    assert {"default", *models} <= set(scores.loc["row"].index)
    assert (scores.loc["row"].loc[models, "n"] == tested).all()
    assert scores.loc[("row", models[0]), "r2"] > 0.5
    assert result.history["evaluation"].max() == budget


def test_the_published_settings():
    three = paper_preset(3, full=True).models
    assert {(s.model, s.tune) for s in three} == {
        (model, optimiser)
        for model in ("svr", "kelm", "xgboost")
        for optimiser in ("genetic", "multiverse", "sparrow")
    }
    assert {(s.population, s.budget, s.inner_folds) for s in three} == {(30, 30 * 61, 10)}
    (four,) = paper_preset(4, budget=0, models=["XGBoost"]).models
    assert four.tune is None
    assert (four.params["n_estimators"], four.params["max_depth"]) == (1993, 11)


def test_shares_stand_in_for_masses_and_gaps_are_named():
    preset = paper_preset(2)
    assert preset.inputs == ["w_b", "slag_pct", "fly_ash_pct"]
    assert "fresh_density_kg_m3" in preset.missing
    assert "datasets add freeze-thaw" in paper_preset(4).notes[-1]


def test_another_property_drops_the_classifiers_and_never_takes_itself_as_input():
    preset = paper_preset(2, property="strength")
    assert len(preset.models) == 9
    assert "strength" not in preset.inputs


def test_mistakes_are_named():
    with pytest.raises(MixlifeError, match="3 is Xi et al"):
        paper_preset(5)
    with pytest.raises(MixlifeError, match="kelm-sparrow"):
        paper_preset(3, models=["forest"])
    with pytest.raises(MixlifeError, match="Too few records"):
        paper_preset(1, where="w_b>0.66")


@pytest.mark.parametrize("split", ["study", "row"])
def test_features_selection_and_tuning_find_nothing_in_a_shuffled_target(split):
    preset = paper_preset(4, property="dnssm", models=["ridge+features", "tree+features"], budget=5)
    records = preset.records.sample(300, random_state=0)
    records["value"] = np.random.default_rng(0).permutation(records["value"])
    models = [replace(settings, tune="genetic") for settings in preset.models]
    scores = evaluate("dnssm", models, records=records, split=split, k=2, jobs=1).scores
    assert scores["r2"].max() < 0.05


def test_the_command_names_its_records_and_both_splits(run):
    result = run("paper", 3, "--model", "kelm-sparrow", "--budget", 5, "--jobs", 1)
    assert result.exit_code == 0
    text = " ".join(result.stdout.split())
    assert "Records: hule2024" in text
    assert "5 folds by mix, and 20 % held out by row" in text
    assert "The paper reports R² 0.94" in text
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_a_dry_run_gives_the_settings_as_json(run):
    plan = json.loads(run("paper", 1, "--dry-run", "--format", "json").stdout)
    assert [row["model"] for row in plan][-3:] == ["inverse-rmse", "inverse-mse", "stack"]
    assert plan[0]["params"]["forest.max_depth"] == 30
