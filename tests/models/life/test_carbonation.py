import hypothesis
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife import screen
from mixlife.kb.messages import MixlifeError
from mixlife.models.life import Project, carbonation_life

SITE = {"humidity_pct": 75, "curing_days": 3}
RAIN = {"driving_rain": 0.3, "wet_days": 0.2}
PLAIN = Project(cover_mm=30, life_years=50)


@pytest.mark.parametrize(("settings", "depth"), [(SITE, 16.57), (SITE | RAIN, 6.58)])
def test_worked_depths(settings, depth):
    project = Project(cover_mm=30, life_years=50, settings=settings)
    life = carbonation_life(project, inverse_resistance=6.8)
    assert life.depth_mm == pytest.approx(depth, abs=0.005)
    assert life.curve["pf"].is_monotonic_increasing


@pytest.mark.parametrize(("rain", "resistance"), [(False, 6.8), (True, 26.6), (False, 0.3)])
def test_probability_against_the_bulletins_equations_sampled(rain, resistance):
    count, normal = 300_000, np.random.default_rng(1).normal
    r = normal(resistance, 0.69 * resistance**0.78, count).clip(0) * 315.36
    natural = normal(1.25, 0.35, count).clip(0) * r + normal(315.5, 48, count)
    curing = (3 / 7) ** normal(-0.567, 0.024, count)
    weather = (0.0767 / 50) ** (rain * 0.06 ** normal(0.446, 0.163, count) / 2)
    depth = np.sqrt(2 * 0.6915 * curing * natural * normal(0.00082, 0.0001, count) * 50) * weather
    pf = (depth > normal(25, 8, count)).mean()
    project = Project(cover_mm=25, life_years=50, settings=SITE | (RAIN if rain else {}))
    found = carbonation_life(project, inverse_resistance=resistance).pf
    assert found == pytest.approx(pf, abs=4 * np.sqrt(pf * (1 - pf) / count))


def test_the_bulletins_own_test_gives_its_resistance():
    life = carbonation_life(PLAIN, depth_mm=4.2, days=28, co2_pct=2)
    assert life.inverse_resistance == pytest.approx(1e11 * (0.0042 / 420) ** 2)


def test_accelerated_rate_scales_by_the_square_root_rule():
    life = carbonation_life(PLAIN, depth_mm=10, days=100, co2_pct=3)
    assert life.natural_rate == pytest.approx(2.206, abs=0.0005)


def test_a_natural_rate_is_given_back():
    by_rate = carbonation_life(PLAIN, rate=2.6)
    assert by_rate.depth_mm == pytest.approx(2.6 * 50**0.5)
    assert carbonation_life(PLAIN, depth_mm=5.2, days=4 * 365, co2_pct=0.04).pf == pytest.approx(
        by_rate.pf
    )


def test_no_depth_after_a_week_in_air_proves_nothing():
    assert not carbonation_life(PLAIN, depth_mm=0, days=7, co2_pct=0.04).reaches_target


def test_high_concentrations_are_flagged_then_refused():
    assert "unconfirmed" in carbonation_life(PLAIN, depth_mm=9, days=28, co2_pct=5).notes[0]
    with pytest.raises(MixlifeError, match="20 % CO₂ gives no service life"):
        carbonation_life(PLAIN, depth_mm=13.1, days=28, co2_pct=20)


@pytest.mark.parametrize("given", [{}, {"depth_mm": 5}, {"rate": 2, "inverse_resistance": 5}])
def test_exactly_one_result_is_needed(given):
    with pytest.raises(MixlifeError, match="one measured result"):
        carbonation_life(PLAIN, **given)


def test_half_a_description_of_the_rain_and_a_depth_of_zero_are_pointed_out():
    project = Project(cover_mm=35, life_years=50, settings={"driving_rain": 0.3})
    notes = carbonation_life(project, depth_mm=0, days=7, co2_pct=0.04).notes
    assert "counts as 0.5 mm" in notes[0] and "wet_days" in notes[1]


WET = {"humidity_pct": 80, "driving_rain": 0.3, "wet_days": 0.3}
OLD = {"depth_mm": 18, "days": 10957, "co2_pct": 0.04}
CLIMATES = st.fixed_dictionaries(
    {
        "humidity_pct": st.floats(30, 99),
        "curing_days": st.floats(0.5, 28),
        "driving_rain": st.floats(0, 1),
        "wet_days": st.floats(0, 1),
        "air_co2_kg_m3": st.floats(0.0004, 0.002),
    }
)


def test_a_depth_from_the_site_grows_from_where_it_is():
    wall = Project(cover_mm=28, life_years=60, settings=WET)
    life = carbonation_life(wall, **OLD, measured_on="site")
    assert life.depth_mm == pytest.approx(18 * 2 ** (0.5 - 0.09**0.446 / 2), abs=0.01)
    assert not life.reaches_target
    specimen = carbonation_life(wall, **OLD, measured_on="specimen")
    assert specimen.depth_mm == pytest.approx(5.8, abs=0.05) and "specimen" in specimen.notes[0]


@pytest.mark.parametrize(
    ("settings", "co2"), [(WET, 0.04), ({"humidity_pct": 80}, 0.04), ({}, 0.08)]
)
def test_the_origin_is_asked_for_where_it_matters(settings, co2):
    wall = Project(cover_mm=28, life_years=60, settings=settings)
    with pytest.raises(MixlifeError, match="measured_on='site'"):
        carbonation_life(wall, **OLD | {"co2_pct": co2})


def test_the_origin_is_not_asked_for_where_it_makes_no_difference():
    found = [carbonation_life(PLAIN, **OLD, measured_on=on).pf for on in (None, "site", "specimen")]
    assert found == pytest.approx([found[0]] * 3)


def test_a_rate_from_the_site_is_kept_and_an_accelerated_test_is_not_from_there():
    wall = Project(cover_mm=28, life_years=64, settings=WET)
    assert carbonation_life(wall, rate=3, measured_on="site").depth_mm == pytest.approx(24)
    assert "measured_on='site'" in carbonation_life(wall, rate=3).notes[0]
    with pytest.raises(MixlifeError, match="no measurement of the site"):
        carbonation_life(wall, depth_mm=8, days=70, co2_pct=3, measured_on="site")


@hypothesis.settings(max_examples=20)
@given(st.floats(0.5, 80), st.floats(1, 100), st.floats(0, 300), st.floats(0.02, 0.1), CLIMATES)
def test_a_forecast_never_lies_under_a_depth_from_the_site(depth, age, more, co2, climate):
    test = {"depth_mm": depth, "days": 365 * age, "co2_pct": co2, "measured_on": "site"}
    fixed = {name: {"sd": 0} for name in ("test_factor", "test_offset")}  # quicker
    now, later = (
        carbonation_life(Project(cover_mm=30, life_years=years, settings=climate | fixed), **test)
        for years in (age, age + more)
    )
    assert now.depth_mm == pytest.approx(depth)
    assert later.depth_mm >= depth - 1e-9 and later.curve["pf"].is_monotonic_increasing


def test_screen_does_not_shrink_a_depth_that_may_be_from_the_site():
    old = {"w_b": 0.45, "cement_kg_m3": 350, "carbonation_depth": 18, "exposure_days": 10957}
    wall = Project("XC4", 28, 60, settings=WET)
    found = screen(old | {"co2_pct": 0.04}, project=wall).mixes.iloc[0]
    assert found["verdict"] == "fails" and "measured_on" in found["notes"]
    assert found["beta"] == pytest.approx(carbonation_life(wall, **OLD, measured_on="site").beta)
    stated = Project.read(wall, measured_on="specimen")
    assert screen(old | {"co2_pct": 0.04}, project=stated).mixes["verdict"].iloc[0] == "meets"


def test_a_humidity_with_a_scatter_is_the_average_over_it():
    def pf(**site):
        project = Project.read(cover_mm=25, life_years=50, **site)
        return carbonation_life(project, inverse_resistance=6.8).pf

    scores, weights = np.polynomial.hermite_e.hermegauss(5)
    expected = [pf(humidity_pct=80 + 5 * score) for score in scores] @ weights / weights.sum()
    assert pf(humidity_pct=80, humidity_sd_pct=5) == pytest.approx(expected, abs=0.0007)
    assert abs(expected - pf(humidity_pct=80)) > 0.002
