"""A made-up mix's own charge or resistivity, beside a predicted Dnssm."""

import io
from pathlib import Path

import pandas as pd
import pytest

import mixlife

DECK = Path(__file__).parents[2] / "cases" / "life" / "us-deck.csv"
SITE = mixlife.Project("XD3", 50, 75, 10, 3)
POOR = {"mix": "M", "cement_type": "CEM I 42.5 N", "w_b": 0.5, "age_days": 28}
GOOD = POOR | {"w_b": 0.35, "slag_pct": 55}


def test_the_decks_tests_count():
    found = mixlife.screen(DECK, project=SITE).mixes.set_index("charge_passed").sort_index()
    assert found["rank"].tolist() == [1, 2, 3, 4]
    assert found.loc[620, "verdict"] != "fails" and found.loc[3150, "verdict"] == "fails"
    assert "5000-A" not in found.loc[620, "tied_with"]


def test_a_screening_read_back_keeps_the_resistivity():
    written = mixlife.screen(DECK).mixes.to_csv(index=False)
    again = mixlife.screen(pd.read_csv(io.StringIO(written))).mixes
    assert again["measured_resistivity"].tolist() == pytest.approx([115, 148, 270, 480])
    assert set(again["resistivity_method"]) == {"AASHTO T 358"}
    assert set(again["resistivity_age_days"]) == {28}


@pytest.mark.parametrize(
    ("mix", "limit", "verdict", "words"),
    [
        (POOR, 2.5, "fails", "chance"),
        (POOR | {"charge_passed": 620}, 2.5, "cannot tell", "own charge of 620 C"),
        (POOR | {"charge_passed": 3150}, 2.5, "fails", "chance"),
        (POOR | {"resistivity, ohm m": 480}, 2.5, "cannot tell", "own resistivity of 480 Ω·m"),
        (POOR | {"resistivity, ohm m": 150}, 2.5, "fails", "chance"),
        (POOR | {"charge_passed": 620, "dnssm": 12}, 2.5, "fails", "is over 2.5"),
        (GOOD | {"charge_passed": 900}, 10, "promising", "chance"),
        (GOOD | {"charge_passed": 5200}, 10, "cannot tell", "high penetrability"),
        (GOOD | {"charge_passed": 5200, "age_days": 7}, 10, "promising", "chance"),
    ],
)
def test_a_test_withholds_the_prediction_that_it_contradicts(mix, limit, verdict, words):
    found = mixlife.screen(mix, max_dnssm=limit).mixes.iloc[0]
    assert found["verdict"] == verdict and words in found["reason"]


def test_mixes_rank_by_their_tests_and_keep_their_dnssm():
    mixes = pd.DataFrame(POOR | {"mix": list("ABCD"), "w_b": [0.42, 0.46, 0.46, 0.5]})
    tested = mixlife.screen(mixes.assign(charge_passed=[3900, 3500, 3000, 2100]), max_dnssm=1).mixes
    assert tested["rank"].tolist() == [4, 3, 2, 1]
    assert "D" not in tested["tied_with"][0] and "B" in tested["tied_with"][0]
    assert tested["dnssm"].tolist() == mixlife.screen(mixes).mixes["dnssm"].tolist()
