"""The check values come from independent quadrature and Monte Carlo runs of fib's equations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import erfcinv

from mixlife.kb.messages import MixlifeError
from mixlife.models.life import Project, chloride_life

PIER = Project("XS3", 75, 100, 10, 3)
FIXED = {"cover_sd_mm": 0, "surface_chloride_sd_pct": 0}
SUBMERGED = Project("XS2", 50, 100, 10, 3, settings=FIXED)


def four_errors(pf, samples):
    return 4 * np.sqrt(np.multiply(pf, np.subtract(1, pf)) / samples)


@pytest.mark.parametrize(
    ("binder", "dnssm", "content", "pf", "beta"),
    [
        ("portland", 10, 0.977, 0.696, -0.51),
        ("fly-ash", 7, 0.101, 0.054, 1.61),
        ("slag", 2.5, 0.101, 0.105, 1.25),
    ],
)
def test_splash_zone_check_values(binder, dnssm, content, pf, beta):
    life = chloride_life(PIER, dnssm, binder)
    assert life.mean_chloride_pct == pytest.approx(content, abs=0.0005)
    assert life.pf == pytest.approx(pf, abs=0.0005 + four_errors(pf, 2e6))
    assert life.beta == pytest.approx(beta, abs=0.007)


@pytest.mark.parametrize(
    ("binder", "dnssm", "expected"),
    [
        ("fly-ash", 6, [0.00069, 0.01310, 0.04338, 0.07071, 0.09384]),
        ("portland", 10, [0.23996, 0.59316, 0.77310, 0.84104, 0.87669]),
    ],
)
def test_submerged_curve_by_integration_and_by_sampling(binder, dnssm, expected):
    curve = chloride_life(SUBMERGED, dnssm, binder, samples=100_000).curve
    found = curve.set_index("year").loc[[10, 25, 50, 75, 100]]
    assert (abs(found["pf"] - expected) < four_errors(expected, 1e7)).all()
    assert (abs(found["pf_sampled"] - expected) < four_errors(expected, 1e5)).all()


def test_exponent_and_temperature_move_the_index():
    assert chloride_life(PIER, 7, "portland").beta == pytest.approx(-0.19, abs=0.01)
    warm = chloride_life(replace(PIER, temperature_c=25), 3.1, "fly-ash", age_days=91)
    assert warm.beta == pytest.approx(1.17, abs=0.01)


def test_with_no_scatter_the_life_is_the_closed_form():
    fixed = FIXED | {"dnssm_cov": 0}
    fixed |= {name: {"sd": 0} for name in ("critical_chloride_pct", "ageing_portland")}
    life = chloride_life(Project("XS2", 50, 100, 20, 3, settings=fixed), 2, "portland")
    years = (50**2 / (4 * erfcinv(0.5 / 2.9) ** 2 * 2 * 31.536 * 0.0767**0.3)) ** (1 / 0.7)
    assert life.life_median == pytest.approx(years, rel=0.03)
    assert life.life_high / life.life_low < 1.2


@pytest.mark.parametrize(("binder", "dnssm"), [("slag", 2.6), ("portland", 4), ("fly-ash", 5)])
def test_what_is_needed_just_reaches_the_target(binder, dnssm):
    life = chloride_life(PIER, dnssm, binder)
    for change, enough in ((0, True), (-1.1, False)):
        project = replace(PIER, cover_mm=life.cover_needed_mm + change)
        assert chloride_life(project, dnssm, binder).reaches_target is enough
    assert chloride_life(PIER, life.dnssm_needed, binder).beta == pytest.approx(1.3, abs=0.002)
    at_target = chloride_life(replace(PIER, life_years=life.life_at_target), dnssm, binder)
    assert at_target.beta == pytest.approx(1.3, abs=0.002)


@settings(max_examples=20)
@given(
    st.builds(
        Project,
        st.sampled_from(["XS1", "XD2", "XS3"]),
        st.floats(10, 200),
        st.floats(1, 150),
        st.floats(-20, 50),
        st.floats(0.15, 15),
    ),
    st.floats(0.01, 500),
    st.sampled_from(["portland", "fly-ash", "slag"]),
    st.floats(1, 4000),
)
def test_failure_never_falls_with_time_and_agrees_with_sampling(project, dnssm, binder, age):
    life = chloride_life(project, dnssm, binder, age_days=age, samples=20_000)
    pf = life.curve["pf"]
    assert pf.is_monotonic_increasing
    assert pf.iloc[-1] == pytest.approx(life.pf)
    assert life.life_low <= life.life_at_target <= life.life_median <= life.life_high
    assert (abs(pf - life.curve["pf_sampled"]) < four_errors(pf, 20_000) + 0.002).all()


def test_a_surface_chloride_that_looks_like_a_share_of_concrete_is_pointed_out():
    assert (
        "% of concrete"
        in chloride_life(replace(PIER, surface_chloride_pct=0.5), 7, "slag").notes[0]
    )
    assert chloride_life(PIER, 7, "slag").notes == []


def test_the_same_input_gives_the_same_answer():
    first, second = (chloride_life(PIER, 7, "slag", samples=1000) for _ in range(2))
    assert first.curve.equals(second.curve)


def test_a_prediction_brings_its_uncertainty():
    predicted = chloride_life(PIER, mix="w_b=0.38,fly_ash_pct=30", samples=100_000)
    measured = chloride_life(PIER, predicted.dnssm, "fly-ash")
    assert predicted.predicted and not measured.predicted
    assert predicted.pf > 1.1 * measured.pf
    sampled = predicted.curve["pf_sampled"].iloc[-1]
    assert sampled == pytest.approx(predicted.pf, abs=four_errors(predicted.pf, 1e5))


def test_a_temperature_with_a_scatter_agrees_with_sampling():
    project = replace(PIER, settings={"temperature_sd_c": 6})
    life = chloride_life(project, 7, "fly-ash", samples=200_000)
    assert life.pf > 1.1 * chloride_life(PIER, 7, "fly-ash").pf
    sampled = life.curve["pf_sampled"].iloc[-1]
    assert sampled == pytest.approx(life.pf, abs=four_errors(life.pf, 2e5))


def test_the_apparent_diffusion_is_the_median_of_fibs_equation():
    random, count = np.random.default_rng(0), 200_000
    exponent = random.beta(4.075, 9.508, count)  # 0.30 ± 0.12
    ke = np.exp(random.normal(4800, 700, count) * (1 / 293 - 1 / 283))
    drawn = ke * 10 * random.normal(1, 0.2, count) * (0.0767 / 100) ** exponent
    found = chloride_life(PIER, 10, "portland").apparent_diffusion
    assert found == pytest.approx(np.median(drawn), rel=0.01)


@pytest.mark.parametrize(
    ("project", "arguments", "message"),
    [
        (replace(PIER, temperature_c=None), {"dnssm": 5, "binder": "slag"}, "North Sea"),
        (PIER, {"dnssm": 5}, "dnssm with binder"),
        (PIER, {"mix": "w_b=4"}, "w/b|w_b"),
        (PIER, {"dnssm": 5e-12, "binder": "slag"}, "10⁻¹²"),
        (PIER, {"dnssm": float("nan"), "binder": "slag"}, "is nan"),
        (PIER, {"dnssm": 5, "binder": "silica fume"}, "No ageing exponent"),
        (PIER, {"dnssm": 5, "binder": "other"}, "ageing_other"),
        (PIER, {"mix": "w_b=0.4,metakaolin_pct=45"}, "no usable prediction"),
        (replace(PIER, surface_chloride_pct=0.08), {"dnssm": 5, "binder": "slag"}, "of concrete"),
    ],
)
def test_refusals(project, arguments, message):
    with pytest.raises(MixlifeError, match=message):
        chloride_life(project, **arguments)


def test_a_young_result_of_another_method_is_pointed_out():
    mix = "w_b=0.4,dnssm=9,age_days=7,method=AASHTO T 357"
    notes = " ".join(chloride_life(Project("XS3", 75, 100, 10, 3), mix=mix).notes)
    assert "too young" in notes and "AASHTO T 357 is not known" in notes


def test_a_project_and_its_life_display_in_a_few_lines():
    assert repr(Project("XS3", temperature_c=0)) == "Project(exposure=('XS3',), temperature_c=0.0)"
    first, second = repr(chloride_life(PIER, 7, "fly-ash")).splitlines()
    assert first.startswith("ChlorideLife: β 1.61 after 100 years") and "reaches" in first
    assert "cover needed" in second
