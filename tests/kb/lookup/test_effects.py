"""Reported effects, from a table to a query and back. All added effects are made up."""

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb import MixlifeError
from mixlife.kb.store.columns import EFFECT

EFFECTS = pd.DataFrame(
    [
        {"property": "strength", "change_low_pct": 12, "change_high_pct": 20, "best_case": "yes"},
        {"property": "strength", "control_value": 4000, "treated_value": 5000, "unit": "psi"},
        {"property": "dnssm", "reduction_high_pct": 30},
        {"property": "charge_passed", "reported_change": "No effect"},
    ]
).assign(treatment="MICP")


def test_effects_are_selected_as_measurements_are():
    assert len(kb.query(source="micp")) == 20 + 36
    assert kb.query("dnssm", treatment="micp")["source"].tolist() == ["demuynck2008", "chen2021"]
    assert kb.query(method="secondary")["reduction_low_pct"].tolist() == [22]
    assert len(kb.query(where="best_case=yes")) == 12
    assert kb.query(where="reported_change=no change")["source"].nunique() == 3
    assert kb.query("sorptivity", effects=False).empty and kb.training_records("sorptivity").empty
    assert kb.sources().set_index("source").loc["nain2019", "records"] == 3


def test_an_effect_is_shown_with_its_control_and_cited_by_title(run):
    for command in (["show", "micp-effect-29"], ["query", "--source", "anon-faecalis-lactate"]):
        text = run(*command).stdout
        assert "control 36, treated 42.8 MPa" in text and "+19 %" in text
    assert kb.show("micp-effect-29").record["citation"].startswith("Mechanical Properties")
    assert "author" not in kb.cite(kb.query(source="anon-faecalis-lactate"))
    with pytest.raises(MixlifeError, match="reported effect"):
        kb.exclude("micp-effect-29", "doubted")


def test_each_form_is_stored_once_and_comes_back(run, db, tmp_path):
    assert kb.add(EFFECTS, source_key="Lab").effects == 4
    held = kb.query(source="Lab")
    assert held["reduction_low_pct"][:3].tolist() == [-20, -25, 30]
    assert held["reduction_high_pct"][:3].tolist() == [-12, -25, 30]
    assert (held["best_case"][0], held["unit"][1]) == (1, "psi")
    assert held["reported_change"][3] == "no change"
    again = kb.add(EFFECTS[::-1], source_key="Lab")
    assert (again.batch, again.held) == (None, 4)
    assert kb.history()["records"].tolist() == [4]
    assert kb.undo()["records"] == kb.redo()["records"] == 4
    for command in (["export", "--mine"], ["query", "--source", "Lab", "--format", "csv"]):
        (tmp_path / "out.csv").write_text(run(*command).stdout, "utf-8")
        kb.undo()
        kb.add(tmp_path / "out.csv")
        found = kb.query(source="Lab")
        pd.testing.assert_frame_equal(found[EFFECT], held[EFFECT])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"control_value": 30}, "Only one of"),
        ({"control_value": 0, "treated_value": 3}, "impossible"),
        ({"control_value": 30, "treated_value": 36, "reduction_low_pct": 20}, "does not agree"),
        ({"change_low_pct": 20, "reported_change": "lower"}, "does not agree"),
        ({"change_low_pct": -10, "change_high_pct": -40}, "low end"),
        ({"change_low_pct": -140}, "impossible"),
        ({"reported_change": "better"}, "not a known change"),
        ({"property": "flexural strength", "change_low_pct": 5}, "known property"),
    ],
)
def test_an_unclear_effect_is_refused(cells, message):
    with pytest.raises(MixlifeError, match=message):
        kb.add({"property": "strength", "treatment": "MICP"} | cells, source_key="Lab")
