"""Prices, bars and inhibitors as people write them. Every value is made up."""

import numpy as np
import pandas as pd
import pytest

import mixlife
from mixlife.kb.reading import read_table

YARD = 0.764554858
MIX = {"mix": "A", "w_b": 0.4, "cement_kg_m3": 400, "water_kg_m3": 160}


def read(columns, **options):
    reading = read_table(MIX | columns, **options)
    assert not reading.problems
    return reading.distinct.iloc[0]


@pytest.mark.parametrize(
    ("header", "cell", "price", "currency"),
    [
        ("price_per_m3", 128, 128, None),
        ("cost_per_m3", 128, 128, None),
        ("Price (NOK/m3)", "1 850", 1850, "NOK"),
        ("Pris kr/m³", "1.850,-", 1850, "kr"),
        ("Preis [€/m³]", "128,50", 128.5, "EUR"),
        ("Cost ($/yd3)", "$168.00", 168 / YARD, "$"),
        ("Unit price, US$ per cu yd", 168, 168 / YARD, "USD"),
        ("$/CY", 168, 168 / YARD, "$"),
        ("Price (CAD $/m3)", "$210", 210, "CAD"),
        ("Price", "£95/m³", 95, "GBP"),
        ("Price", "168 $/yd3", 168 / YARD, "$"),
    ],
)
def test_a_price_is_that_of_a_cubic_metre(header, cell, price, currency):
    found = read({header: cell})
    assert (found["price_per_m3"], found["currency"]) == (pytest.approx(price), currency)


@pytest.mark.parametrize(
    "columns",
    [
        *({"Price (EUR/m3)": cell} for cell in ("on request", "120-130", "<130", 0, -5, "TBC")),
        *({header: 95} for header in ("Price (EUR/t)", "Cement price", "Cost ($/ft2)")),
    ],
)
def test_what_is_not_the_price_of_a_volume_is_unknown_and_refuses_nothing(columns):
    assert np.isnan(read(columns)["price_per_m3"])


def test_a_price_with_no_volume_follows_the_masses():
    reading = read_table({"Cement (lb/yd3)": 658, "Water (lb/yd3)": 263, "Price ($)": 168})
    assert reading.rows["price_per_m3"][0] == pytest.approx(168 / YARD)
    assert any("the price of a yd³" in note for note in reading.notes)


def test_a_mapping_names_them_and_is_saved(tmp_path):
    columns = {"Offer": 168, "Cost (EUR/m3)": None, "DCI (gal/yd3)": 3}
    path, saved = tmp_path / "mixes.csv", tmp_path / "saved.toml"
    pd.DataFrame([MIX | columns]).to_csv(path, index=False)
    first = read_table(path, mapping={"columns": {"Offer": "price, USD/yd3"}})
    first.save_mapping(saved)
    assert first.rows["price_per_m3"][0] == pytest.approx(168 / YARD)
    pd.testing.assert_frame_equal(read_table(path, mapping=saved).rows, first.rows)


@pytest.mark.parametrize(
    ("cell", "bar"),
    [
        ("316L", "stainless"),
        ("Epoxy-coated", "epoxy"),
        ("B500B", "black"),
        ("304 stainless", "304 stainless"),
        ("not stainless", "not stainless"),
        ("T16", None),
    ],
)
def test_bars(cell, bar):
    assert read({"Rebar type": cell})["bar"] == bar


@pytest.mark.parametrize(
    ("columns", "kind", "dose"),
    [
        ({"DCI-S (gal/yd3)": 3}, "calcium nitrite", 3 * 3.785411784 / YARD),
        ({"Calcium nitrite 30% (L/m3)": 20}, "calcium nitrite", 20),
        ({"Inhibitor": "Calcium nitrite, 15 L/m3"}, "calcium nitrite", 15),
        ({"Inhibitor": "amine-ester", "Inhibitor dose (l/m³)": 5}, "amines and esters", 5),
        ({"DCI (L/m3)": "n.r.", "Amines and esters (L/m3)": 5}, "amines and esters", 5),
        ({"Corrosion inhibitor (L/m3)": 15}, None, 15),
        ({"Inhibitor": "none"}, None, 0),
        ({"DCI (L/m3)": 1500}, "calcium nitrite", np.nan),
        ({"DCI": 3}, "calcium nitrite", np.nan),
    ],
)
def test_inhibitors(columns, kind, dose):
    found = read(columns)
    assert found["inhibitor"] == kind
    assert found["inhibitor_l_m3"] == pytest.approx(dose, nan_ok=True)


def test_rows_of_one_mix_give_the_highest_price_and_the_least_protection():
    offers = [(120, "stainless", 20), (None, None, None), (130, "epoxy", 10)]
    rows = [MIX | {"Price (EUR/m3)": p, "Bar": bar, "DCI (L/m3)": dose} for p, bar, dose in offers]
    (found,) = read_table(rows).distinct.to_dict("records")
    assert (found["price_per_m3"], found["bar"], found["inhibitor_l_m3"]) == (130, "black", 10)


def test_they_change_nothing_that_is_stored(tmp_path):
    db, tests = tmp_path / "db.sqlite", [(28, 50), (56, 58)]
    plain = pd.DataFrame([MIX | {"age_days": age, "strength": mpa} for age, mpa in tests])
    plain["source"] = "Plant"
    mixlife.add(plain, db=db)
    before = mixlife.query(source="Plant", db=db)
    offered = {"Price (EUR/m3)": [120, "ask"], "Bar": ["black", "316"], "DCI (L/m3)": [0, 15]}
    mixlife.add(plain.assign(**offered), db=db)
    assert len(before) == 2
    pd.testing.assert_frame_equal(mixlife.query(source="Plant", db=db), before)


@pytest.mark.parametrize(
    "columns",
    [
        {"Price (NOK/m3)": "$190"},
        {"Price ($/m3)": "190 kr"},
        {"Price (NOK/m3)": 190, "Currency": "USD"},
        {"Price": "€190", "Currency": "GBP"},
    ],
)
def test_a_price_in_two_currencies_is_refused(columns):
    reading = read_table([MIX | columns, MIX | {"mix": "B"}])
    (problem,) = reading.problem_lines()
    assert "The price is given both in" in problem and reading.rows["mix"].tolist() == ["B"]


def test_a_sign_and_its_code_are_one_currency():
    assert read({"Price (kr/m3)": "1900 NOK", "Currency": "kr"})["currency"] == "NOK"
