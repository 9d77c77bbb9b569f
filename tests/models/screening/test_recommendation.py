"""What a screening recommends. All mixes and prices are made up."""

import numpy as np
import pytest

from mixlife import screen
from mixlife.models.printed_units import printed_in

SITE = {"exposure": "XS3", "life_years": 100, "temperature_c": 10, "surface_chloride_pct": 3}
PIER = SITE | {"cover_mm": 75}


def mix(name, dnssm=None, binder=420, **more):
    """A fly ash mix inside XS3's limits, which meets at Dnssm 4 and is promising untested."""
    recipe = {"mix": name, "w_b": 0.36, "binder_kg_m3": binder, "fly_ash_pct": 22}
    return recipe | {"dnssm": dnssm, "age_days": 28} | more


def slag(name, dnssm):
    recipe = {"mix": name, "w_b": 0.42, "binder_kg_m3": 380, "cement_type": "CEM III/B"}
    return recipe | {"dnssm": dnssm, "age_days": 28}


@pytest.mark.parametrize(
    ("prices", "best", "merit"),
    [((100, 120), "rich", "cheapest"), ((100, None), "lean", "lowest in carbon")],
)
def test_the_cheapest_that_meets_is_used_or_else_the_lowest_in_carbon(prices, best, merit):
    mixes = [
        mix("rich", 4, 460, price_per_m3=prices[0]),
        mix("lean", 4.5, price_per_m3=prices[1]),
        mix("failing", 30, 400, price_per_m3=50),
    ]
    advice = screen(mixes, **PIER).recommendation
    assert (advice.action, advice.mix) == ("use", best)
    assert f"It meets 100 years at 75 mm, and is the {merit} of the 2 that do." in str(advice)


def test_a_prediction_is_tested_and_never_used():
    advice = screen([mix("tested", 4, 460), mix("untested")], **PIER).recommendation
    assert advice.mix == "tested"
    assert str(advice).endswith("Test untested: it could do so with less carbon.")
    advice = screen([mix("untested")], **PIER).recommendation
    assert advice.action == "test" and "NT Build 492" in str(advice) and "Use" not in str(advice)


def test_a_near_miss_outranks_the_unknown_and_its_cover_does_what_is_said():
    mixes = [{"mix": "unknown", "w_b": 0.4, "pozzolan_pct": 70}, slag("far", 12), slag("near", 3)]
    found = screen(mixes, **PIER)
    assert found.mixes["verdict"].tolist() == ["cannot tell", "fails", "fails"]
    assert found.mixes["rank"].tolist() == [2, 3, 1]
    cover = found.mixes["cover_needed_mm"].iloc[2]
    assert (found.recommendation.action, found.recommendation.mix) == ("raise cover", "near")
    assert f"near would reach the life with {cover:.0f} mm" in str(found.recommendation)
    assert screen(mixes, **SITE, cover_mm=cover).recommendation.action == "use"


def test_more_cover_is_not_offered_to_a_mix_that_breaks_a_limit():
    found = screen([slag("wet", 3) | {"w_b": 0.5}, slag("wetter", 3) | {"w_b": 0.55}], **PIER)
    assert (found.recommendation.action, found.recommendation.mix) == ("revise", None)


def test_with_no_cover_each_mix_gets_the_cover_that_it_needs_and_no_life():
    mixes = [slag("slag", 3), mix("ash", 4, price_per_m3=100), mix("untested")]
    found, at_75 = screen(mixes, **SITE), screen(mixes, **PIER).mixes
    table = found.mixes
    assert table["cover_needed_mm"].tolist() == at_75["cover_needed_mm"].tolist()
    assert table[["beta", "life_at_target", "dnssm_needed", "life_cycle_cost"]].isna().all().all()
    assert set(table["verdict"]) == {"cannot tell"}
    assert table.sort_values("rank")["cover_needed_mm"].is_monotonic_increasing
    assert (found.recommendation.action, found.recommendation.mix) == ("set cover", "ash")
    assert "200" not in " ".join([*table["reason"], *table["requirement"]])


def test_the_advice_never_goes_beyond_the_verdicts():
    generator = np.random.default_rng(0)
    for _ in range(6):
        values = generator.choice([None, 2, 4.8, 5.2, 9], 3)
        mixes = [mix(f"M{n}", x, generator.integers(330, 460)) for n, x in enumerate(values)]
        found = screen(mixes, exposure="XS3", max_dnssm=5)
        meeting = set(found.mixes["mix"][found.mixes["verdict"] == "meets"])
        advice = found.recommendation
        assert (advice.action == "use") == bool(meeting) == (advice.mix in meeting)


def test_the_same_recommendation_can_be_worded_in_inches():
    advice = screen([mix("A", 4)], **SITE, cover_mm=76.2).recommendation
    with printed_in("us"):
        assert str(advice) == "Use A. It meets 100 years at 3 in."
    assert str(advice) == "Use A. It meets 100 years at 76.2 mm."


@pytest.mark.parametrize(
    ("currency", "price", "bar", "best", "words"),
    [
        ("USD", 200, "stainless", "plain", "the cheapest to build of the 2"),
        ("USD", 150, "stainless", "plain", "the cheapest to build of the 2"),
        ("USD", 150, "epoxy", "other", "the cheapest to build of the 2"),  # the bars add 31 $/m³
        ("NOK", 200, "stainless", "plain", "the cheapest to build of the 2"),
        ("NOK", 150, "stainless", "plain", "one of the 2 that do. other is not compared in cost"),
        ("USD", 150, "GFRP", "plain", "one of the 2 that do. other is not compared in cost"),
        ("USD", 200, "black", "plain", "one of the 2 that do. other costs the same, with more"),
    ],
)
def test_the_cheapest_counts_the_bars_and_is_no_tie(currency, price, bar, best, words):
    mixes = [
        mix("other", 3, 460, price_per_m3=price, currency=currency, bar=bar),
        mix("plain", 4, price_per_m3=200, currency=currency),
    ]
    for requirement in (PIER, {"max_dnssm": 5}):  # with a life-cycle cost, and without
        advice = screen(mixes, **requirement).recommendation
        assert advice.mix == best and words in str(advice)


def test_an_inhibitor_outside_the_price_counts_and_so_do_the_bars_of_a_rival():
    dollars = {"currency": "USD", "price_per_m3": 190}
    mixes = [
        mix("dosed", 4, **dollars),  # the project's 20 L/m³ add 30 $/m³
        mix("plain", 4, **dollars | {"price_per_m3": 200, "inhibitor": "none"}),
        mix("untested", **dollars, bar="stainless"),
    ]
    advice = screen(mixes, **PIER, inhibitor="calcium nitrite", inhibitor_l_m3=20).recommendation
    assert advice.mix == "plain" and "untested" not in str(advice)
