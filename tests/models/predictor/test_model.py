"""The bundled models, asked what an engineer would ask. All results here are made up."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixlife import kb
from mixlife.models.predict import default_model
from mixlife.models.predictor.model import Model, fit_model

PLAIN = {"w_b": 0.42, "cement_type": "P·O 42.5"}
OUTDOORS = {"w_b": 0.55, "exposure_days": 1825, "sheltered": 1}


def test_slag_inside_a_cement_predicts_as_slag_beside_it(ask):
    inside, beside, none = ask(
        "dnssm",
        {"w_b": 0.4, "cement_type": "CEM III/B 42.5N"},
        {"w_b": 0.4, "cement_type": "CEM I", "slag_pct": 73},
        {"w_b": 0.4, "cement_type": "CEM I"},
    ).itertuples()
    assert inside.value == pytest.approx(beside.value)
    assert inside.value < 0.5 * none.value
    assert inside.ln_sd > beside.ln_sd


@pytest.mark.parametrize(
    ("change", "word", "outside"),
    [
        ({"silica_fume_pct": 8}, "silica fume", False),
        ({"silica_fume_pct": 25}, "silica fume", True),
        ({"metakaolin_pct": 10}, "metakaolin", False),
        ({"cement_type": "LC3"}, "prior from", False),
        ({"metakaolin_pct": 45}, "metakaolin", True),
        ({"cement_type": "CEM III/C"}, "slag", True),
        ({"age_days": 7}, "age", False),
        ({"age_days": 1}, "age", True),
        ({"age_days": 1825}, "age", False),
        ({"w_b": 0.2}, "w/b", True),
        ({"w_b": 0.9}, "w/b", True),
        ({"recycled_aggregate_pct": 50}, "recycled", True),
        ({"cement_type": None}, "Chinese", False),
        ({"cement_type": "Supercem X"}, "not recognised", True),
    ],
)
def test_a_mix_beyond_the_records_gets_a_wider_range_and_a_reason(ask, change, word, outside):
    plain, other = ask("dnssm", PLAIN, PLAIN | change).itertuples()
    assert (plain.reasons, plain.outside) == ("", False)
    assert plain.support > 20
    assert other.ln_sd > plain.ln_sd
    assert word in other.reasons
    assert other.outside == outside


def test_effects_without_records_are_the_published_ones(ask):
    ash = PLAIN | {"fly_ash_pct": 25}
    fume = [PLAIN | {"silica_fume_pct": share} for share in (10, 15, 25)]
    values = ask("dnssm", PLAIN, PLAIN | {"age_days": 280}, ash, ash | {"age_days": 280}, *fume)
    plain, aged, ash, aged_ash, ten, fifteen, beyond = values["value"]
    assert aged / plain == pytest.approx(10**-0.3, rel=1e-3)  # fib Bulletin 34
    assert aged_ash / ash == pytest.approx(10**-0.6, rel=1e-3)
    assert 0.35 < ten / plain < 0.5 and fifteen / ten > (ten / plain) ** 0.4  # it saturates
    assert beyond == pytest.approx(fifteen)


@pytest.mark.parametrize(
    ("name", "mix", "advice"),
    [
        ("dnssm", PLAIN | {"material": "mortar"}, "mortar"),
        ("carbonation_depth", OUTDOORS | {"method": "accelerated"}, "give co2_pct"),
        ("carbonation_depth", {"w_b": 0.55, "age_days": 365}, "give exposure_days"),
        ("strength", {"w_b": 0.5, "freeze_thaw_cycles": 100}, "datasets add freeze-thaw"),
        ("strength", {"w_b": 0.5, "temperature_c": 5}, "curing"),
    ],
)
def test_no_number_without_records_or_a_prior(ask, name, mix, advice):
    answer = ask(name, mix).iloc[0]
    assert answer[["value", "low", "high", "class"]].isna().all()
    assert answer["outside"]
    assert advice in answer["reasons"]


def test_inputs_not_given_are_averaged_over(ask):
    masses = {"water_kg_m3": 180, "fine_aggregate_kg_m3": 780, "coarse_aggregate_kg_m3": 1000}
    full = masses | {"superplasticizer_pct": 0.8, "air_pct": 2}
    bare, known = ask("strength", {"w_b": 0.45}, {"w_b": 0.45} | full).itertuples()
    assert bare.ln_sd > known.ln_sd
    assert "not given" in bare.reasons
    assert bare.value == pytest.approx(known.value, rel=0.15)


def test_air_lowers_strength_and_is_not_silently_ignored_elsewhere(ask):
    plain, entrained = ask("strength", {"w_b": 0.45}, {"w_b": 0.45, "air_entrained": 1})["value"]
    assert 0.8 < entrained / plain < 0.92
    assert "air content is ignored" in ask("dnssm", PLAIN | {"air_pct": 12})["reasons"][0]


def test_carbonation_starts_at_zero_and_is_slower_in_the_rain(ask):
    wet, start = OUTDOORS | {"sheltered": 0}, OUTDOORS | {"exposure_days": 0}
    sheltered, wet, start = ask("carbonation_depth", OUTDOORS, wet, start)["value"]
    assert sheltered > wet > start == 0


def test_carbonation_follows_the_square_root_law_beyond_the_records(ask):
    rows = [OUTDOORS | {"exposure_days": 365 * years} for years in (25, 100)]
    early, late = ask("carbonation_depth", *rows)["value"]
    assert late / early == pytest.approx(2, rel=1e-3)


AXES = [
    ("dnssm", "w_b", np.linspace(0.15, 1, 60), 1),
    ("dnssm", "age_days", np.geomspace(1, 20_000, 60), -1),
    ("carbonation_depth", "exposure_days", np.geomspace(1, 36_500, 60), 1),
    ("carbonation_depth", "w_b", np.linspace(0.15, 1, 60), 1),
    ("strength", "age_days", np.geomspace(0.5, 5000, 60), 1),
    ("strength", "w_b", np.linspace(0.15, 1, 60), -1),
]
MIXES = st.fixed_dictionaries(
    {
        "w_b": st.floats(0.25, 0.7),
        "fly_ash_pct": st.floats(0, 40),
        "slag_pct": st.floats(0, 45),
        "silica_fume_pct": st.sampled_from([0, 0, 12]),
        "cement_type": st.sampled_from([None, "P·II 52.5R", "P·O 32.5", "CEM III/A"]),
    }
)
RESULTS = st.lists(st.tuples(st.integers(0, 59), st.floats(1, 60)), max_size=6)


def assert_monotone(name, columns, results, sign):
    rows = pd.DataFrame(columns | {"source": "lab"})
    known = rows.iloc[[i for i, _ in results]].assign(value=[value for _, value in results])
    values = default_model(name).predict(rows, known)["value"]
    assert (sign * np.diff(values) >= -1e-5 * values[1:]).all()


@pytest.mark.parametrize(("name", "axis", "grid", "sign"), AXES, ids=lambda x: str(x)[:17])
@settings(max_examples=10)
@given(mix=MIXES, results=RESULTS)
def test_monotone_whatever_is_measured(name, axis, grid, sign, mix, results):
    exposure = 365 if name == "carbonation_depth" else np.nan
    assert_monotone(name, mix | {"exposure_days": exposure, axis: grid}, results, sign)


@pytest.mark.parametrize(("name", "sign"), [("dnssm", 1), ("strength", -1)])
@settings(max_examples=10)
@given(mix=MIXES, binder=st.floats(250, 550), sand=st.floats(600, 950), results=RESULTS)
def test_monotone_in_the_water_added_to_a_batch(name, sign, mix, binder, sand, results):
    water = np.linspace(120, 280, 60)
    masses = {"water_kg_m3": water, "binder_kg_m3": binder, "fine_aggregate_kg_m3": sand}
    assert_monotone(name, mix | masses | {"w_b": water / binder}, results, sign)


def test_a_row_is_answered_alike_whatever_stands_beside_it():
    rows = pd.DataFrame(
        [PLAIN, {"w_b": 0.5, "material": "paste"}, {"w_b": 0.3, "slag_pct": 50}], index=[7, 3, 5]
    )
    model = default_model("dnssm")
    alone = pd.concat([model.predict(rows.loc[[i]]) for i in rows.index])
    columns = ["value", "low", "reasons", "support", "basis"]
    pd.testing.assert_frame_equal(model.predict(rows)[columns], alone[columns], check_dtype=False)
    np.testing.assert_allclose(model.values(rows), alone["value"], rtol=1e-6)
    assert model.predict(rows.iloc[:0]).empty


def test_nearest_records_are_real_and_similar():
    near = default_model("dnssm").nearest(pd.DataFrame([{"w_b": 0.4, "slag_pct": 50}]), 3)
    records = kb.query("dnssm").set_index("key").loc[near["key"]]
    assert list(near["value"]) == list(records["value"])
    assert list(near["source"]) == list(records["source"])
    assert near["source"].nunique() == 3
    assert (records["w_b"].between(0.37, 0.43) & records["slag_pct"].between(40, 60)).all()


def test_one_record_with_silica_fume_leaves_the_range_wide():
    records = kb.training_records("dnssm")
    mine = records.iloc[[0]].assign(silica_fume_pct=8, cement_pct=92, value=9, study="mine")
    row = pd.DataFrame([PLAIN | {"silica_fume_pct": 8}])
    before = default_model("dnssm").predict(row).iloc[0]
    after = fit_model("dnssm", pd.concat([records, mine])).predict(row).iloc[0]
    assert after["ln_sd"] > 0.95 * before["ln_sd"]
    assert before["value"] < after["value"] < 1.2 * before["value"]
    assert "silica fume (records: only 3;" in after["reasons"]


def test_bytes_hold_the_whole_model_and_nothing_else_is_read():
    model, rows = default_model("strength"), pd.DataFrame({"w_b": [0.4], "source": "yeh1998"})
    data = model.to_bytes()
    pd.testing.assert_frame_equal(Model.from_bytes(data).predict(rows), model.predict(rows))
    for damaged in (b"", b"not a model", data[: len(data) // 2], data[:900] + b"x" + data[901:]):
        with pytest.raises(kb.MixlifeError, match="damaged"):
            Model.from_bytes(damaged)


def test_long_exposure_to_much_co2_is_outside_records_that_hold_each_apart():
    natural = kb.training_records("carbonation_depth")
    fast = natural.head(40).assign(co2_pct=20.0, exposure_days=56.0, source="made-up")
    model = fit_model("carbonation_depth", pd.concat([natural, fast], ignore_index=True))
    rows = pd.DataFrame({"co2_pct": [20, 20, 0.04], "exposure_days": [90, 1000, 3650]})
    short, long, outdoors = model.predict(rows.assign(mix="A", w_b=0.55)).itertuples()
    assert long.outside and "CO₂ × exposure (most records: up to 1,120 % × d)" in long.reasons
    assert not short.outside and not outdoors.outside


def test_known_results_are_checked():
    model, rows = default_model("dnssm"), pd.DataFrame([PLAIN | {"mix": "A"}])
    plain, informed = (model.predict(rows, k)["value"][0] for k in (None, rows.assign(value=20)))
    assert model.predict(rows, rows.assign(dnssm=20))["value"][0] == informed > plain
    assert model.predict(rows, rows.assign(property="strength", value=60))["value"][0] == plain
    for known in (rows, rows.assign(value=12e-12)):
        with pytest.raises(kb.MixlifeError, match=r"called value|impossible"):
            model.predict(rows, known)
