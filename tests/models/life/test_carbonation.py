import numpy as np
import pytest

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
