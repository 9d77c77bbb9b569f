"""The check values were computed apart from mixlife, by hand or by Monte Carlo."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixlife.kb.messages import MixlifeError
from mixlife.models.life import Project, carbonation_life, chloride_life, fib34

SPLASH = {"initial_chloride_pct": 0.1, "convection_mm": 8.9}
quick = settings(max_examples=50, derandomize=True)


def test_temperature_factor():
    # exp(4800 · (1/293 − 1/283)) = exp(−0.57888), and exp(0.54067) at 303 K
    assert fib34.temperature_factor([10, 20, 30]) == pytest.approx([0.5605, 1, 1.7172], abs=5e-5)


def test_ageing_and_the_apparent_coefficient():
    assert fib34.ageing_factor(7.67, 0.5) == pytest.approx(0.1)
    assert fib34.ageing_factor(7.67, 0.5, test_age_days=112) == pytest.approx(0.2)
    assert fib34.apparent_diffusion(10, 7.67, 0.5, 10) == pytest.approx(0.5605, abs=5e-5)


@pytest.mark.parametrize(
    ("dnssm", "exponent", "content"), [(10, 0.3, 0.977), (7, 0.6, 0.101), (2.5, 0.45, 0.101)]
)
def test_chloride_at_the_steel_after_a_century_of_splash(dnssm, exponent, content):
    diffusion = fib34.apparent_diffusion(dnssm, 100, exponent, 10)
    found = fib34.chloride_content(75, 100, diffusion, 3, **SPLASH)
    assert found == pytest.approx(content, abs=0.0005)


def test_the_profile_runs_from_the_surface_content_to_the_initial():
    one_length = 8.9 + 2 * math.sqrt(31.536)
    found = fib34.chloride_content([0, 8.9, one_length, 500], 1, 1, 3, **SPLASH)
    assert found == pytest.approx([3, 3, 0.1 + 2.9 * math.erfc(1), 0.1])


def test_depassivation_at_once_or_never():
    assert fib34.depassivation_years(50, 10, 0.3, 0.5) == math.inf
    assert fib34.depassivation_years(50, 10, 1, 3) == math.inf
    assert fib34.depassivation_years(50, 10, 0.3, 3, initial_chloride_pct=0.7) == 0
    assert fib34.depassivation_years(5, 10, 0.3, 3, **SPLASH) == pytest.approx(0)


def test_worked_carbonation():
    assert fib34.humidity_factor([65, 75, 100]) == pytest.approx([1, 0.6915, 0], abs=5e-5)
    assert fib34.curing_factor([3, 7]) == pytest.approx([1.6167, 1], abs=5e-5)
    weather = fib34.weather_function(50, [0, 0.3], 0.2)
    assert weather == pytest.approx([1, 0.397], abs=5e-4)
    in_air = fib34.natural_inverse_resistance(6.8)
    assert in_air == pytest.approx(2996.06)
    depth = fib34.carbonation_depth(50, in_air, 75, 3, weather=weather)
    assert depth == pytest.approx([16.57, 6.58], abs=0.005)


@quick
@given(st.floats(20, 100), st.floats(1, 30), st.floats(0, 0.7), st.floats(1, 6), st.floats(0, 35))
def test_the_content_is_critical_at_depassivation(cover, dnssm, exponent, surface, temperature):
    arguments = (cover, dnssm, exponent, surface, temperature)
    years = fib34.depassivation_years(*arguments, test_age_days=91, **SPLASH) * np.array(
        [0.5, 1, 2]
    )
    diffusion = fib34.apparent_diffusion(dnssm, years, exponent, temperature, test_age_days=91)
    before, then, after = fib34.chloride_content(cover, years, diffusion, surface, **SPLASH)
    assert then == pytest.approx(0.6) and before < then < after


@quick
@given(st.floats(0, 100), st.floats(0, 99), st.floats(0, 1), st.floats(0, 0.9))
def test_carbonation_advances_and_rain_slows_it(resistance, humidity, rain, wet_days):
    years, in_air = np.array([1, 10, 100]), fib34.natural_inverse_resistance(resistance)
    weather = fib34.weather_function(years, rain, wet_days)
    depth = fib34.carbonation_depth(years, in_air, humidity, weather=weather)
    assert (np.diff(depth) > 0).all()
    assert (depth <= fib34.carbonation_depth(years, in_air, humidity)).all()


@pytest.mark.parametrize(
    "equation",
    [
        fib34.temperature_factor,
        fib34.humidity_factor,
        fib34.curing_factor,
        fib34.natural_inverse_resistance,
        lambda x: fib34.apparent_diffusion(5, x, 0.3),
        lambda x: fib34.chloride_content(x, 50, 1, 3),
        lambda x: fib34.depassivation_years(50, 5, 0.3, x),
        lambda x: fib34.weather_function(x, 0.3, 0.2),
        lambda x: fib34.carbonation_depth(x, 3000),
    ],
)
def test_numbers_arrays_and_series_agree(equation):
    found = equation(pd.Series([10, None, 30], index=list("cab"), dtype="Int64"))
    assert list(found.index) == list("cab") and np.isnan(found["a"])
    assert isinstance(equation(10), float)
    assert [equation(10), equation(30)] == pytest.approx(found.dropna().tolist())
    assert equation([10, 30]) == pytest.approx(found.dropna().tolist())


@pytest.mark.parametrize(
    ("equation", "arguments", "message"),
    [
        (fib34.temperature_factor, [283], "temperature_c is 283; it must lie from -50 to 100"),
        (fib34.ageing_factor, [[1, 0], 0.3], "years is 0; it must be above 0"),
        (fib34.ageing_factor, [50, pd.Series([0.3, 30])], "ageing_exponent is 30"),
        (fib34.chloride_content, [-1, 50, 1, 3], "depth_mm is -1; it must be at least 0"),
        (fib34.humidity_factor, ["damp"], "humidity_pct must hold plain numbers"),
        (fib34.weather_function, [50, 0.3, 73], "wet_days is 73"),
    ],
)
def test_impossible_input_is_named(equation, arguments, message):
    with pytest.raises(MixlifeError, match=message):
        equation(*arguments)


def test_the_engine_against_chloride_contents_sampled():
    count, random = 200_000, np.random.default_rng(1)

    def beta(mean, sd, low, high):
        share = (mean - low) / (high - low)
        size = share * (1 - share) / (sd / (high - low)) ** 2 - 1
        return low + (high - low) * random.beta(share * size, (1 - share) * size, count)

    years, variance = np.array([[25], [100]]), math.log(1 + 1 / 9)
    diffusion = fib34.apparent_diffusion(
        random.normal(2.5, 0.5, count).clip(1e-6),
        years,
        beta(0.45, 0.2, 0, 1),
        10,
        temperature_factor_k=random.normal(4800, 700, count),
    )
    content = fib34.chloride_content(
        random.normal(75, 8, count),
        years,
        diffusion,
        random.lognormal(math.log(3) - variance / 2, math.sqrt(variance), count),
        initial_chloride_pct=0.1,
        convection_mm=beta(8.9, 5.6, 0, 50),
    )
    pf = (content > beta(0.6, 0.15, 0.2, 2)).mean(axis=1)
    curve = chloride_life(Project("XS3", 75, 100, 10, 3), 2.5, "slag").curve.set_index("year")
    assert (abs(curve["pf"][[25, 100]] - pf) < 4 * np.sqrt(pf * (1 - pf) / count)).all()


def test_the_engine_against_carbonation_depths_sampled():
    count, normal = 200_000, np.random.default_rng(1).normal
    in_air = fib34.natural_inverse_resistance(
        normal(26.6, 0.69 * 26.6**0.78, count).clip(0),
        normal(1.25, 0.35, count).clip(0),
        normal(315.5, 48, count),
    )
    depth = fib34.carbonation_depth(
        50,
        in_air,
        75,
        3,
        weather=fib34.weather_function(50, 0.3, 0.2, normal(0.446, 0.163, count).clip(1e-9)),
        air_co2_kg_m3=normal(0.00082, 0.0001, count),
        curing_exponent=normal(-0.567, 0.024, count),
    )
    pf = (depth > normal(25, 8, count)).mean()
    site = {"humidity_pct": 75, "curing_days": 3, "driving_rain": 0.3, "wet_days": 0.2}
    life = carbonation_life(
        Project.read(cover_mm=25, life_years=50, **site), inverse_resistance=26.6
    )
    assert life.pf == pytest.approx(pf, abs=4 * math.sqrt(pf * (1 - pf) / count))


def test_a_coefficient_in_square_metres_a_second_is_refused():
    with pytest.raises(MixlifeError, match="m²/s"):
        fib34.chloride_content(50, 100, 1e-12, 3)
