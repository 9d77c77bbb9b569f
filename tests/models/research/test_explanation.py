import numpy as np
import pandas as pd
import pytest

from mixlife.kb import MixlifeError
from mixlife.kb.reading import read_mixes
from mixlife.models.predict import predict
from mixlife.models.research import explain
from mixlife.models.saved import load_model, train

MIXES = {
    "dnssm": [
        "w_b=0.4,slag_pct=50,cement_type=P·O 42.5",
        "w_b=0.45,silica_fume_pct=8,age_days=90",
        "w_b=0.42,cement_type=CEM III/B",
        "w_b=0.42,cement_pct=70,fly_ash_pct=20",
    ],
    "strength": [
        "cement_kg_m3=300,fly_ash_kg_m3=80,water_kg_m3=170,superplasticizer_kg_m3=4,"
        "fine_aggregate_kg_m3=780,coarse_aggregate_kg_m3=700,recycled_aggregate_kg_m3=300",
        "w_b=0.5,age_days=7",
    ],
    "carbonation_depth": ["w_b=0.55,fly_ash_pct=30,exposure_days=1800,sheltered=1"],
}


@pytest.fixture(scope="module")
def dnssm():
    return explain("dnssm")


@pytest.mark.parametrize("name", MIXES)
def test_shap_values_add_up_to_what_predict_says(name):
    mixes = read_mixes(MIXES[name])
    by_mix = explain(name).shap(mixes).groupby("row")
    total = by_mix["shap"].sum() + by_mix["base"].first()
    np.testing.assert_allclose(total, predict(name, mixes)["value"], rtol=1e-4)


def test_the_default_predictor_follows_known_physics(dnssm):
    ranked = dnssm.importance().set_index("input")
    assert set(ranked.index[:2]) == {"w_b", "slag_pct"}
    assert ranked.loc["w_b", "direction"] > 0.8
    assert ranked.loc["slag_pct", "direction"] < -0.8
    assert ranked["share"].sum() == pytest.approx(1)
    curve = dnssm.sensitivity().query("input == 'w_b'")
    assert curve["value"].is_monotonic_increasing
    assert (curve["low"] < curve["value"]).all() and (curve["value"] < curve["high"]).all()


def test_a_sensitivity_point_is_the_prediction_for_that_mix(dnssm):
    curves = dnssm.sensitivity(pd.DataFrame({"w_b": [0.4], "slag_pct": [60]}))
    fly_ash = curves.query("input == 'fly_ash_pct'")
    assert fly_ash["setting"].max() <= 40  # the binder cannot pass 100 %
    mixes = pd.DataFrame({"w_b": 0.4, "slag_pct": 60, "fly_ash_pct": fly_ash["setting"][:5]})
    np.testing.assert_allclose(fly_ash["value"][:5], predict("dnssm", mixes)["value"], rtol=1e-4)


def test_a_saved_linear_model_has_the_textbook_shap_values(db):
    inputs = ["w_b", "slag_pct"]
    train("dnssm", "linear", name="line", inputs=inputs, log_target=False, jobs=1)
    about = explain("dnssm", model="line")
    table = about.table
    slope = np.linalg.lstsq(np.c_[table[inputs], np.ones(len(table))], table["dnssm"])[0][0]
    shap = about.shap(read_mixes(["w_b=0.55,slag_pct=10"])).set_index("input")
    assert shap.loc["w_b", "shap"] == pytest.approx(slope * (0.55 - table["w_b"].mean()), rel=0.05)
    assert load_model("line").table["value"].equals(table["dnssm"])


@pytest.mark.parametrize("model", ["tree", "xgboost", "lightgbm"])
def test_the_trees_conditions_sort_the_records_in_their_own_units(model):
    if model == "lightgbm":
        pytest.importorskip("lightgbm")
    about = explain("carbonation_depth", model=model)
    nodes = about.tree(2).set_index("node")
    assert nodes.loc[1, "records"] == len(about.table) == nodes.loc[[2, 3], "records"].sum()
    first = nodes.loc[2]
    nudge = 1 - 1e-5 if first["side"] == "<" else 1
    below = about.table.loc[about.table[first["input"]] <= first["threshold"] * nudge]
    assert len(below) == first["records"]
    assert first["value"] == pytest.approx(below["carbonation_depth"].mean())


def test_mistakes_are_named(dnssm):
    with pytest.raises(MixlifeError, match="--model tree"):
        dnssm.tree()
    with pytest.raises(MixlifeError, match="At most 200"):
        dnssm.shap(pd.DataFrame({"w_b": np.linspace(0.3, 0.6, 201)}))
    with pytest.raises(MixlifeError, match="no prediction"):
        explain("carbonation_depth").shap(read_mixes(["w_b=0.5"]))
    with pytest.raises(MixlifeError, match="forest"):
        explain("dnssm", model="florist")


def test_a_catalogue_models_curves_keep_the_doubts_about_the_mix():
    about = explain("dnssm", model="ridge")
    mixes = read_mixes(["w_b=0.4,cement_type=CEM I 42.5", "w_b=0.4,silica_fume_pct=10"])
    answers = about.subject.saved.predict(mixes.rows)
    curves = about.sensitivity(mixes).query("input == 'w_b'")
    first = curves[curves["row"] == 0]
    np.testing.assert_allclose(
        first["high"] / first["value"], answers["high"][0] / answers["value"][0]
    )
    assert curves.loc[curves["row"] == 1, "outside"].all()
