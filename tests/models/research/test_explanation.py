import numpy as np
import pandas as pd
import pytest

from mixlife.kb import MixlifeError
from mixlife.kb.messages import listening
from mixlife.kb.mix.composition import binder_shares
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
    with pytest.raises(MixlifeError, match="model='tree'"):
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
    answers = about.response.model.predict(mixes.rows)
    curves = about.sensitivity(mixes).query("input == 'w_b'")
    first = curves[curves["row"] == 0]
    np.testing.assert_allclose(
        first["high"] / first["value"], answers["high"][0] / answers["value"][0]
    )
    assert curves.loc[curves["row"] == 1, "outside"].all()


BLENDS = [
    "CEM III/B",
    "CEM II/B-V 32.5",
    "CEM V/A (S-V)",
    "CEM II/A-M",
    "Type IS(40)",
    "P·S·A 32.5",
]


@pytest.mark.parametrize("model", ["default", "ridge"])
def test_a_blended_cements_additions_count_as_additions(model):
    mixes = read_mixes([f"w_b=0.4,fly_ash_pct=5,cement_type={blend}" for blend in BLENDS])
    about = explain("dnssm", model=model)
    shap, shares = about.shap(mixes), binder_shares(mixes.rows)
    for name in ("slag_pct", "fly_ash_pct"):
        settings = shap[shap["input"] == name].set_index("row")["setting"]
        np.testing.assert_allclose(settings, shares[name], atol=0.05)
    assert shap.query("row == 0 and input == 'slag_pct'")["shap"].item() < -1
    if model == "default":
        by_mix = shap.groupby("row")
        total = by_mix["shap"].sum() + by_mix["base"].first()
        np.testing.assert_allclose(total, predict("dnssm", mixes)["value"], rtol=1e-4)


def test_a_blends_slag_curve_runs_from_no_slag_at_all(dnssm):
    curve = dnssm.sensitivity(read_mixes(["w_b=0.4,cement_type=CEM III/B"]))
    slag = curve.query("input == 'slag_pct'").iloc[0]
    assert (slag["held_at"], slag["setting"]) == (73, 0)
    portland = predict("dnssm", read_mixes(["w_b=0.4,cement_type=CEM I"]))
    assert slag["value"] == pytest.approx(portland["value"][0], rel=1e-4)


def test_a_catalogue_name_means_the_catalogues_model_and_a_saved_one_is_announced(db):
    few = len(train("dnssm", "tree", where="w_b>0.48", jobs=1).table)
    train("dnssm", "ridge", name="dnssm-mine", where="w_b>0.48", jobs=1)
    train("bulk_diffusion", "linear", name="lasso", jobs=1)
    train("dnssm", "linear", name="ridge", where="w_b>0.48", jobs=1)

    def opened(model):
        notices = []
        with listening(notices.append):
            return len(explain("dnssm", model=model).table), " ".join(notices)

    records, said = opened("tree")
    assert records > few
    assert "model='dnssm-tree'" in said
    assert opened("lasso") == (records, "")
    for given, name in {"DNSSM-tree": "dnssm-tree", "mine": "dnssm-mine", "ridge": "ridge"}.items():
        records, said = opened(given)
        assert records == few
        assert f"the saved model '{name}'" in said


def test_an_explanation_displays_in_a_line(dnssm):
    assert len(repr(dnssm)) < 100
