"""The remaining life of made-up structures, and the range for D on Florida's bridges."""

import hypothesis
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit
from scipy.special import erfc

from mixlife import MixlifeError, Project, remaining_life
from mixlife.models.life.forecast import RANGE, predictive

DEPTHS = np.array([5, 12, 20, 30, 40, 55, 70.0])
CONTENT = "Chloride (% of binder)"
DRAWS = 300_000


def profile(depth, surface, diffusion, years=30, initial=0):
    return initial + (surface - initial) * erfc(depth / (2 * np.sqrt(diffusion * 31.536 * years)))


def core(name, surface=3, diffusion=0.5, years=30, noise=1, initial=0, **labels):
    contents = profile(DEPTHS, surface, diffusion, years, initial) * noise
    columns = {"Core": name, "Age (years)": years, "Depth (mm)": DEPTHS, CONTENT: contents}
    return pd.DataFrame(columns | labels)


def another(generator, values, prior_sd):
    """Draw a variance, then a mean, then a value, which is how Student's distribution arises."""
    logs, count = np.log(values), len(values)
    squares = 4 * prior_sd**2 + ((logs - logs.mean()) ** 2).sum()
    sd = np.sqrt(squares / generator.chisquare(count + 3, DRAWS))
    return np.exp(generator.normal(generator.normal(logs.mean(), sd / count**0.5), sd))


@pytest.mark.parametrize(
    ("names", "cover", "sd", "ageing"),
    [("K1 K2", 50, 8, 0), ("K1 K2", 90, 0, 0.3), ("K2", 70, 12, 0), ("K1 K2", 20, 10, 0)],
)
def test_the_quay_against_a_monte_carlo(samples, names, cover, sd, ageing):
    table = pd.read_csv(samples / "quay-cores.csv", skiprows=1).query("Core in @names.split()")
    fits = [
        curve_fit(profile, own.iloc[1:, 3], own.iloc[1:, 4] * 2350 / 350, (3, 0.5))[0]
        for _, own in table.groupby("Core")
    ]
    generator, (surfaces, diffusions) = np.random.default_rng(1), np.transpose(fits)
    surface, diffusion = another(generator, surfaces, 0.33), another(generator, diffusions, 0.76)
    critical = 0.2 + 1.8 * generator.beta(5.309, 18.58, DRAWS)
    covers = generator.normal(cover, sd, DRAWS).clip(0)

    def pf(years):
        aged = diffusion * (30 / years) ** ageing
        return (profile(covers, surface, aged, years) > critical).mean()

    settings = {"cover_mm": cover, "cover_sd_mm": sd, "future_ageing": ageing}
    life = remaining_life(table, binder_kg_m3=350, **settings)
    assert life.pf_now == pytest.approx(pf(30), abs=0.003)
    assert life.curve["pf"][[20, 100]].tolist() == pytest.approx([pf(50), pf(130)], abs=0.003)
    for years, level in ((life.remaining_years, 0.0968), (life.remaining_median, 0.5)):
        assert pf(30 + years) == pytest.approx(max(level, pf(30)), abs=0.003)


def test_carbonation_against_a_monte_carlo():
    depths, generator = [18, 22.5, 16], np.random.default_rng(2)
    margins = another(generator, depths, 0.35) / generator.normal(30, 6, DRAWS).clip(1e-9)
    table = {"Carbonation depth (mm)": depths}
    life = remaining_life(pd.DataFrame(table), cover_mm=30, cover_sd_mm=6, age_years=30)
    sampled = [(margins > 1).mean(), (margins * 2**0.5 > 1).mean()]
    assert life.curve["pf"][[0, 30]].tolist() == pytest.approx(sampled, abs=0.003)
    assert life.curve["depth_highest_mm"][[0, 90]].tolist() == pytest.approx([22.5, 45])


NOISE = st.lists(st.floats(0.7, 1.3), min_size=len(DEPTHS), max_size=len(DEPTHS)).map(np.array)
CORE = st.tuples(st.floats(1, 6), st.floats(0.3, 2), st.floats(10, 50), NOISE)


@hypothesis.settings(max_examples=12)
@given(st.lists(CORE, max_size=3), st.sampled_from(DEPTHS[1:]), st.floats(0, 0.9))
def test_a_forecast_never_lies_under_the_chloride_that_was_measured(cores, cover, ageing):
    table = pd.concat([core("A"), *(core(f"K{i}", *each) for i, each in enumerate(cores))])
    curve = remaining_life(table, cover_mm=cover, future_ageing=ageing).curve
    measured = table[CONTENT][table["Depth (mm)"] == cover]
    assert curve["chloride_pct"].min() >= measured.mean() - 1e-9
    assert curve["chloride_highest_pct"].min() >= measured.max() - 1e-9
    assert (curve.drop(columns="beta").diff().iloc[1:] >= -1e-12).all(axis=None)


@hypothesis.settings(max_examples=12)
@given(st.lists(st.tuples(st.floats(0, 80), st.floats(1, 90)), min_size=1), st.floats(0, 0.9))
def test_a_forecast_never_lies_under_a_carbonation_depth(readings, ageing):
    table = pd.DataFrame(readings, columns=["Carbonation (mm)", "Age (years)"])
    curve = remaining_life(table, cover_mm=30, future_ageing=ageing).curve
    assert curve["depth_mm"].min() >= table["Carbonation (mm)"].mean() - 1e-9
    assert curve["depth_highest_mm"].min() >= table["Carbonation (mm)"].max() - 1e-9
    assert (curve.drop(columns="beta").diff().iloc[1:] >= -1e-12).all(axis=None)


def test_the_forecast_starts_from_the_core_and_from_the_day_of_coring():
    table = core("A", initial=0.1)
    life = remaining_life(table, cover_mm=40, initial_chloride=0.1)
    expected = [profile(40, 3, 0.5, years, 0.1) for years in (30, 35)]
    assert life.curve["chloride_pct"][[0, 5]].tolist() == pytest.approx(expected, rel=1e-4)
    later = remaining_life(table, cover_mm=40, initial_chloride=0.1, age_years=35)
    assert later.pf_now == pytest.approx(life.curve["pf"][5], abs=1e-3)
    undated = table.drop(columns="Age (years)")
    dated = remaining_life(undated, cover_mm=40, initial_chloride=0.1, age_years=30)
    assert dated.pf_now == pytest.approx(life.pf_now)


def test_few_cores_give_a_wider_answer():
    tables = (pd.concat(core(f"K{i}") for i in range(count)) for count in (1, 3, 12))
    lives = [remaining_life(table, cover_mm=80) for table in tables]
    assert lives[0].pf_now > lives[1].pf_now > lives[2].pf_now
    assert lives[0].remaining_high >= lives[1].remaining_high > lives[2].remaining_high


def test_pooled_zones_are_pointed_out_and_each_has_its_own_cover():
    table = pd.concat([core("A", 0.8, Zone="deck"), core("B", 4, Zone="Splash")])
    survey = pd.DataFrame({"Zone": ["deck"] * 2 + ["splash"] * 3, "Cover (cm)": [3, 4, 5, 6, 7]})
    pooled = remaining_life(table, cover_survey=survey)
    alone = remaining_life(table, cover_survey=survey, zone="splash")
    assert "2 zones are pooled" in pooled.notes[0] and pooled.cover_mm == 50
    assert (alone.cover_mm, alone.cover_sd_mm, len(alone.parts)) == (60, 10, 0)
    assert pooled.parts.iloc[0][["zone", "pf_now"]].tolist() == ["Splash", alone.pf_now]
    assert remaining_life(table[table["Core"] == "B"], cover_survey=survey).pf_now == alone.pf_now
    assert "zones may be pooled" in remaining_life(table.drop(columns="Zone"), cover_mm=50).notes[0]


def test_a_core_that_gives_no_curve_is_named_and_its_chloride_counts():
    soaked = core("B").assign(**{CONTENT: 2.0})
    life = remaining_life(pd.concat([core("A"), soaked]), cover_mm=50)
    assert "have begun at B" in life.notes[0] and "critical content in B" in life.notes[1]
    assert life.curve["chloride_highest_pct"][0] == pytest.approx(2)


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (core("A"), {"cover_mm": None}, "The cover is missing"),
        (core("A"), {"cover_survey": {"Cover (mm)": [40, 50]}}, "in one way"),
        (core("A"), {"age_years": 20}, "a measurement at 30 years"),
        (core("A"), {"zone": "splash"}, "a column headed Zone"),
        (core("A", Method="NT Build 443"), {}, "laboratory test"),
        (core("A").drop(columns="Age (years)"), {}, "age is not stated"),
        (core("A").rename(columns={CONTENT: "Cl (% of concrete)"}), {}, "binder content"),
        (pd.concat([core("A"), core("B").replace({"Depth (mm)": {40: "4O"}})]), {}, "'4O'"),
        (core("A").head(2), {}, "No core gives a curve"),
    ],
)
def test_refusals_name_the_cause(table, options, words):
    with pytest.raises(MixlifeError, match=words):
        remaining_life(table, **{"cover_mm": 50} | options)


def test_the_range_from_a_bridges_other_cores_holds_nine_in_ten(reference):
    cores = pd.read_csv(reference / "florida-profiles.csv", na_values="b").dropna(subset="CalD")
    prior, held = [*map(Project().value, ("diffusion_ln_sd", "prior_weight"))], []
    for _, own in cores.groupby("Bridge")["CalD"]:
        for at in own.index if len(own) > 1 else ():
            low, high = predictive(own.drop(at), *prior).quantile(RANGE)
            held.append(low <= own[at] <= high)
    assert len(held) == 97 and 0.85 <= np.mean(held) <= 0.95


def test_a_core_that_is_soaked_through_counts_as_begun():
    soaked = core("K2", surface=2.1, diffusion=1e4)
    alone, both = (
        remaining_life(pd.concat(cores), cover_mm=100, cover_sd_mm=5)
        for cores in ([core("K1")], [core("K1"), soaked])
    )
    assert both.pf_now == pytest.approx(0.5 + alone.pf_now / 2)
    assert both.curve["chloride_highest_pct"][0] > 1.9


def test_one_spot_with_no_carbonation_costs_no_years():
    def years(first):
        depths = pd.DataFrame({"Carbonation depth (mm)": [first, 8, 9, 10, 9]})
        return remaining_life(depths, cover_mm=35, age_years=35).remaining_years

    assert years(0) >= 0.95 * years(9)


def test_a_zone_gets_its_own_cover_however_the_survey_names_it():
    cores = pd.concat([core("A", Zone="splash"), core("B", surface=1, Zone="deck")])

    def judged(header, splash):
        survey = {header: [splash] * 3 + ["deck"] * 3, "Cover (mm)": [50, 55, 60, 80, 85, 90]}
        return remaining_life(cores, cover_survey=pd.DataFrame(survey))

    alone = remaining_life(core("A"), cover_mm=55, cover_sd_mm=5).pf_now
    for found in (judged("Zone", "splash"), judged("Location", "Splash zone")):
        assert found.parts["pf_now"][0] == pytest.approx(alone)
    assert "not that of splash alone" in " ".join(judged("Zone", "north face").notes)


def test_a_binder_content_beside_pounds_needs_its_unit():
    cores = core("A").rename(columns={CONTENT: "Chloride (lb/yd3)"})
    with pytest.raises(MixlifeError, match="611 lb/yd3"):
        remaining_life(cores, cover_mm=50, binder_kg_m3=611)
    us, metric = (remaining_life(cores, cover_mm=50, binder_kg_m3=b) for b in ("611 lb/yd3", 362.5))
    assert us.pf_now == pytest.approx(metric.pf_now, abs=1e-3)
