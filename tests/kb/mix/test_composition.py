import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife.kb.mix.composition import BINDER_PARTS, complete

NONE = {f"{name}_kg_m3": 0 for name in BINDER_PARTS[1:]}


def completed(**given):
    absent = {n: 0 for n in NONE if n.replace("kg_m3", "pct") not in given}
    mix, faults = complete({n: np.array([x], dtype=float) for n, x in (absent | given).items()})
    said = [fault.explain(0)[0] for fault in faults if fault.rows[0]]
    return {name: values[0] for name, values in mix.items()}, said


@pytest.mark.parametrize(
    "given",
    [
        {"cement_kg_m3": 285, "fly_ash_kg_m3": 95, "water_kg_m3": 171},
        {"w_b": 0.45, "binder_kg_m3": 380, "fly_ash_pct": 25},
        {"w_b": 0.45, "water_kg_m3": 171, "fly_ash_pct": 25},
        {"w_b": 0.45, "cement_kg_m3": 285, "fly_ash_pct": 25},
        {"w_b": 0.40, "cement_kg_m3": 285, "fly_ash_kg_m3": 95, "water_kg_m3": 171},
    ],
)
def test_one_mix_in_every_form(given):
    mix, faults = completed(**given, superplasticizer_pct=0.5)
    names = ["w_b", "binder_kg_m3", "cement_kg_m3", "cement_pct", "fly_ash_kg_m3", "water_kg_m3"]
    assert [mix[name] for name in names] == pytest.approx([0.45, 380, 285, 75, 95, 171])
    assert (mix["superplasticizer_kg_m3"], faults) == (1.9, [])


def test_an_unknown_addition_leaves_the_cement_unknown():
    mix, _ = completed(w_b=0.4, binder_kg_m3=400, slag_pct=np.nan)
    assert np.isnan(mix["cement_pct"]) and mix["water_kg_m3"] == 160


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"w_b": 0.4, "slag_pct": 70, "fly_ash_pct": 40}, "add up to 110 %"),
        ({"binder_kg_m3": 400, "slag_kg_m3": 200, "slag_pct": 30}, "its mass is 50 %"),
        ({"cement_kg_m3": 100, "water_kg_m3": 400}, "w/b 4 is impossible"),
    ],
)
def test_a_mix_that_cannot_exist(given, words):
    assert words in completed(**given)[1][0]


@given(st.lists(st.tuples(st.floats(100, 500), st.floats(0, 300), st.floats(120, 220)), min_size=1))
def test_each_row_is_completed_alone_and_only_once(rows):
    cement, slag, water = np.array(rows).T
    given_ = dict.fromkeys(NONE, 0 * cement)
    mix, _ = complete(given_ | {"cement_kg_m3": cement, "slag_kg_m3": slag, "water_kg_m3": water})
    alone, _ = completed(cement_kg_m3=cement[0], slag_kg_m3=slag[0], water_kg_m3=water[0])
    np.testing.assert_array_equal([mix[name][0] for name in alone], list(alone.values()))
    np.testing.assert_allclose(mix["cement_pct"] + mix["slag_pct"], 100)
    again, _ = complete(mix)
    np.testing.assert_allclose(list(again.values()), list(mix.values()), atol=1e-8)
