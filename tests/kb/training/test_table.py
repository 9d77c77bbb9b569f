import numpy as np
import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb.messages import listening


def test_every_record_is_kept_or_dropped_with_a_reason():
    table = kb.training_table("bulk_diffusion", filter="iqr")
    dropped = table.changes.query("change == 'dropped'")
    assert sorted([*table.frame["key"], *dropped["key"]]) == sorted(
        kb.query("bulk_diffusion")["key"]
    )
    assert dropped["reason"].str.contains("^flagged: .|quartile fences").all()
    assert dropped["reason"].str.contains("quartile").any()


def test_flagged_records_can_be_taken_but_treated_ones_never():
    assert len(kb.training_table("dnssm", flagged=True, filter="none").frame) == len(
        kb.query("dnssm", effects=False)
    )
    table = kb.training_table("charge_passed", inputs=["silica_fume_pct"], flagged=True)
    treated = kb.query("charge_passed", treatment="any", effects=False)
    assert set(table.changes.query("reason.str.startswith('treated')")["key"]) == set(
        treated["key"]
    )
    assert not set(table.frame["key"]) & set(treated["key"])


@pytest.mark.parametrize("impute", ["mean", "knn", "regression"])
def test_each_imputed_cell_is_reported(impute):
    inputs = ["w_b", "binder_kg_m3", "strength", "strength_age_days"]
    bare = kb.training_table("bulk_diffusion", inputs=inputs, impute="none").frame.set_index("key")
    table = kb.training_table("bulk_diffusion", inputs=inputs, impute=impute)
    filled, cells = table.frame.set_index("key"), table.changes.query("change == 'imputed'")
    assert len(cells) == bare[inputs].isna().sum().sum() > 0
    for cell in cells.itertuples():
        assert np.isnan(bare.loc[cell.key, cell.column])
        assert filled.loc[cell.key, cell.column] == cell.value
        assert cell.column in filled.loc[cell.key, "imputed"]


def test_another_property_is_an_input_and_the_target_never_fills_it(db):
    made_up = pd.DataFrame(
        {
            "mix": list("ABCDE"),
            "w_b": [0.3, 0.4, 0.5, 0.6, 0.45],
            "age_days": 28,
            "strength": [70, 60, 50, 40, None],
            "dnssm": [3, 6, 9, 12, 3],  # from this, mix E would get 70 MPa
        }
    )
    kb.add(made_up, source_key="made-up")
    table = kb.training_table(
        "dnssm", inputs=["w_b", "strength"], impute="regression", source="made-up"
    )
    assert list(table.frame["strength"]) == pytest.approx([70, 60, 50, 40, 55], abs=0.01)


def test_scaling_leaves_the_target_in_its_unit():
    plain, scaled = (kb.training_table("dnssm", scale=s) for s in ("none", "min-max"))
    assert scaled.frame["w_b"].agg(["min", "max"]).tolist() == pytest.approx([0, 1])
    assert scaled.frame["dnssm"].equals(plain.frame["dnssm"])


def test_correlated_inputs_get_a_warning():
    notices = []
    with listening(notices.append):
        table = kb.training_table("dnssm", inputs=["w_b", "cement_pct", "additions_pct"])
    assert table.correlated.to_numpy().tolist() == [
        ["cement_pct", "additions_pct", pytest.approx(-1)]
    ]
    assert notices == ["The inputs cement_pct and additions_pct are correlated: r = -1.00."]


@pytest.mark.parametrize(
    ("property", "options", "message"),
    [
        ("surface_chloride", {}, "mixlife datasets list"),
        ("dnssm", {"where": "w_b>1.4"}, "None meets"),
        ("dnssm", {"impute": "magic"}, "No imputer.*paper1"),
        ("dnssm", {"filter": "magic"}, "No filter.*iqr"),
    ],
)
def test_mistakes_get_a_message(property, options, message):
    with pytest.raises(kb.MixlifeError, match=message):
        kb.training_table(property, **options)
