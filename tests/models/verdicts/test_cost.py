"""Costs, bars and inhibitors, from the table to the verdict. The mixes are made up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixlife import Project, chloride_life, screen
from mixlife.models.life import fib34, life_cycle_cost
from mixlife.models.verdicts.judging import assumptions

CASES = Path(__file__).parents[2] / "cases" / "life"
PIER = Project("XS3", 60, 100, 10, 3)
MIX = {"cement_kg_m3": 400, "water_kg_m3": 160, "aggregate_kg_m3": 1800, "dnssm": 6, "age_days": 28}
#: Life-365's saved slab of 10,000 m²: its first cost, and its six repairs from year 99.
SAVED = 386_480 + 1_882_601


def judged(*mixes, **requirement):
    rows = [MIX | {"mix": f"M{number}"} | mix for number, mix in enumerate(mixes)]
    return screen(rows, project=PIER, **requirement).mixes


def test_the_saved_case_of_life_365():
    assert 10_000 * life_cycle_cost(100, 99) == pytest.approx(SAVED, abs=1)
    assert 10_000 * life_cycle_cost(100, [150, np.inf]) == pytest.approx([386_480] * 2)
    assert np.isnan(life_cycle_cost(100, np.nan))


def test_the_saved_case_through_a_screening_with_no_scatter():
    fixed = dict.fromkeys(("cover_sd_mm", "surface_chloride_sd_pct", "dnssm_cov"), 0)
    variables = ("critical_chloride_pct", "ageing_portland", "temperature_factor_k")
    fixed |= {name: {"sd": 0} for name in variables}
    years = fib34.depassivation_years(60, 1, 0.3, 3, 10, initial_chloride_pct=0.1)
    mix = {"dnssm": (years / 93) ** 0.7, "price_per_m3": 100}  # 6 years before the first repair
    # The grid blurs a fixed life by a few years, so the period ends between two repairs.
    found = judged(mix, exposure="XS2", study_years=154, **fixed).iloc[0]
    assert found["life_median"] == pytest.approx(93, abs=1)
    assert 10_000 * found["life_cycle_cost"] == pytest.approx(SAVED, rel=0.01)


@pytest.mark.parametrize(
    ("offer", "critical", "propagation", "bars", "discount"),
    [
        ({}, 0.6, 6, 1.0, 2),
        ({"bar": "epoxy"}, 0.6, 20, 1.33, 7),
        ({"bar": "stainless"}, 2.8, 6, 6.6, 2),  # 0.5 % × 2300 / 400, rounded down
        ({"DCI (L/m3)": 15}, 1.3, 6, 1.0, 2),
    ],
)
def test_the_mean_over_the_life_agrees_with_sampling(offer, critical, propagation, bars, discount):
    random, count = np.random.default_rng(1), 100_000

    def beta(mean, sd, low, high):
        share = (mean - low) / (high - low)
        size = share * (1 - share) / (sd / (high - low)) ** 2 - 1
        return low + (high - low) * random.beta(share * size, (1 - share) * size, count)

    years = fib34.depassivation_years(
        (random.normal(60, 8, count) - beta(8.9, 5.6, 0, 50)).clip(0),
        6 * random.normal(1, 0.2, count).clip(0.01),
        beta(0.3, 0.12, 0, 1),
        random.lognormal(np.log(3) - np.log(10 / 9) / 2, np.log(10 / 9) ** 0.5, count),
        10,
        critical_chloride_pct=beta(0.6, 0.15, 0.2, 2) * critical / 0.6,
        initial_chloride_pct=0.1,
        temperature_factor_k=random.normal(4800, 700, count),
    )
    repairs = np.minimum(years, 200)[:, None] + propagation + 10 * np.arange(15)
    worth = 40 * (101.8 / (100 + discount)) ** repairs * (repairs < 150)
    found = judged({"price_per_m3": 120} | offer, discount_pct=discount).iloc[0]
    built = 0.2 * (120 + 93.24 * bars)
    assert found["life_cycle_cost"] == pytest.approx(built + worth.sum(1).mean(), rel=0.005)
    assert found["pf"] == pytest.approx((years < 100).mean(), abs=0.005)


def test_prices_of_materials():
    prices = {"price_cement": 150, "price_aggregate": 20, "price_delivery": 25}
    found = judged({}, {"slag_kg_m3": 100}, {"aggregate_kg_m3": None}, **prices)
    assert found["cost_per_m3"].tolist() == pytest.approx([121, np.nan, np.nan], nan_ok=True)
    assert "price_slag" in found["cost_note"][1]
    assert judged({"price_per_m3": 99}, **prices)["cost_per_m3"][0] == 99


def test_no_cost_comes_from_two_currencies():
    offers = [{"price_per_m3": 130, "currency": "€"}, {"price_per_m3": 1900, "currency": "nok"}]
    found = judged(*offers)
    assert found["cost_per_m3"].isna().all() and "EUR and NOK" in found["cost_note"][0]
    found = judged(*offers, currency="NOK")
    assert found["cost_per_m3"].tolist() == pytest.approx([np.nan, 1900], nan_ok=True)
    assert found["life_cycle_cost"].isna().all() and "exchange_rate" in found["cost_note"][1]


def test_the_defaults_in_dollars_are_converted_or_replaced():
    dollars = judged({"Price ($/m3)": 190})["life_cycle_cost"][0]
    for own in ({"exchange_rate": 10}, {"price_repair": 4000, "price_black_bar": 10}):
        kroner = judged({"Price (NOK/m3)": 1900}, **own)["life_cycle_cost"][0]
        assert kroner == pytest.approx(10 * dollars)
    assert np.isnan(judged({"Price ($/m3)": 190}, currency="CAD")["life_cycle_cost"][0])
    assert np.isnan(judged({"Price (USD/m3)": 190}, exchange_rate=10)["life_cycle_cost"][0])
    assert "US dollars" in judged({"price_per_m3": 190})["cost_note"][0]


def test_a_life_cycle_cost_needs_a_price_a_life_and_known_bars():
    priced = {"price_per_m3": 120}
    found = judged({}, priced | {"material": "mortar"}, priced | {"bar": "GFRP"}, priced)
    assert found["life_cycle_cost"].notna().tolist() == [False, False, False, True]
    assert found["beta"][2] == found["beta"][3] and "black steel" in found["notes"][2]


def test_an_inhibitor_is_paid_for_once():
    usual = {"inhibitor": "calcium nitrite", "inhibitor_l_m3": 20}
    offers = ({"price_per_m3": 120} | own for own in ({}, usual, {"inhibitor": "none"}))
    found = judged(*offers, **usual)
    assert found["beta"][0] == found["beta"][1] > found["beta"][2] == judged({})["beta"][0]
    assert -np.diff(found["life_cycle_cost"])[0] == pytest.approx(20 * 1.5 * 0.2)


def test_a_verdict_that_rests_on_a_recalled_threshold_says_so():
    offers = [{"dnssm": 3, "bar": bar} for bar in ("black", "epoxy", "stainless")]
    found = judged(*offers, cover_mm=75)
    assert found["verdict"].tolist() == ["fails", "fails", "meets"]
    assert found["unconfirmed"].str.contains("stainless").tolist() == [False, False, True]
    assert "stainless" not in judged(offers[2], threshold_stainless_pct=0.5)["unconfirmed"][0]
    listed = assumptions(PIER, found).set_index("name")["confirmed"]
    assert not listed["threshold_stainless_pct"] and "threshold_amines_pct" not in listed
    priced = {*assumptions(PIER, found.assign(price_per_m3=120))["name"]} - {*listed.index}
    assert priced >= {"price_repair", "life365_propagation_years"}


def test_an_inhibitor_of_unknown_kind_earns_nothing():
    found = judged({}, {"inhibitor_l_m3": 20}, {"inhibitor": "Wonder 3000", "inhibitor_l_m3": 20})
    assert found["beta"].nunique() == 1 and "not counted" in found["notes"][2]


def test_one_life_agrees_with_the_screening():
    mix = MIX | {"inhibitor": "DCI", "inhibitor_l_m3": 20}
    life, plain = chloride_life(PIER, mix=mix, samples=50_000), chloride_life(PIER, mix=MIX)
    assert life.beta == pytest.approx(judged(mix)["beta"][0])
    assert life.curve["pf_sampled"].iloc[-1] == pytest.approx(life.pf, abs=0.01)
    assert life.life365.initiation_years > 2 * plain.life365.initiation_years


def test_a_threshold_that_the_surface_never_reaches():
    mix = {"bar": "stainless", "price_per_m3": 100}
    found = judged(mix, surface_chloride_pct=0.8, surface_chloride_sd_pct=0).iloc[0]
    assert found["pf"] < 1e-6 and found["life_cycle_cost"] == pytest.approx(0.2 * (100 + 615.384))


@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.lists(st.floats(0, 40), min_size=2, max_size=4), st.floats(1, 15))
def test_more_inhibitor_never_shortens_a_life(doses, dnssm):
    offers = [{"DCI (L/m3)": x, "dnssm": dnssm, "price_per_m3": 120} for x in sorted(doses)]
    found = judged(*offers)
    assert found["beta"].round(6).is_monotonic_increasing
    assert found["life_cycle_cost"].round(6).is_monotonic_decreasing


def test_every_mix_of_the_bridge_has_a_life_and_carbon():
    found = screen(CASES / "bridge.xlsx", project=PIER, exchange_rate=10).mixes
    assert len(found) == 5 and found[["life_at_target", "co2_kg_m3"]].notna().all(axis=None)
    assert found["life_cycle_cost"].notna().tolist() == [True] * 4 + [False]


def test_the_deck_has_costs_and_its_table_reads_back(tmp_path):
    found = screen(CASES / "us-deck.csv", project=PIER, exposure="XD3").mixes
    assert (found["cost_per_m3"] * 0.9144**3).tolist() == pytest.approx([168, 165, 170, 212])
    assert found["unconfirmed"].str.contains("inhibitor").tolist() == [False] * 3 + [True]
    found.to_csv(tmp_path / "report.csv", index=False)
    again = screen(tmp_path / "report.csv", project=PIER, exposure="XD3").mixes
    names = ["price_per_m3", "currency", "inhibitor", "inhibitor_l_m3", "life_cycle_cost"]
    pd.testing.assert_frame_equal(again[names], found[names], rtol=1e-3)


def test_a_cost_from_materials_does_not_come_back_as_a_price(tmp_path):
    judged({}, price_cement=150).to_csv(tmp_path / "report.csv", index=False)
    assert screen(tmp_path / "report.csv", project=PIER).mixes["cost_per_m3"].isna().all()
