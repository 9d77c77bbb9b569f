import pytest

from mixlife.kb.reading import read_table

MIX = {"mix": "C40", "cement_type": "CEM I", "w_b": 0.4, "binder_kg_m3": 400}


@pytest.mark.parametrize(
    ("change", "same"),
    [
        ({"age_days": 91, "slump_mm": 120}, True),
        ({"cement_type": "cem  I"}, True),
        ({"w_b": None, "water_kg_m3": 160}, True),
        ({"mix": "C45"}, False),
        ({"slag_pct": 30}, False),
        ({"source": "Plant"}, False),
        ({"supplier": "Plant"}, False),
    ],
)
def test_the_same_mix_has_the_same_owner_name_and_composition(change, same):
    assert read_table([MIX, MIX | change]).numbers.tolist() == ([0, 0] if same else [0, 1])
