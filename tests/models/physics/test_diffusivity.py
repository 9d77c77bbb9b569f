"""The law of diffusivity: its limits, and the simulated test beside measured ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife import kb
from mixlife.models.physics import Specimen, apparent_diffusion, bulk_diffusion, ingress
from mixlife.models.physics.exposure import aggregate_factor, paste_diffusivity
from mixlife.models.physics.simulations import Simulation


@pytest.fixture(scope="module")
def simulated():
    return {w_b: bulk_diffusion(Specimen(w_b)) for w_b in (0.25, 0.3, 0.4, 0.5, 0.6)}


def test_the_effect_of_aggregate_is_that_of_oh_and_jang():
    assert aggregate_factor(0.67, "concrete") == pytest.approx(0.27, abs=0.005)
    assert aggregate_factor(0.45, "mortar") == pytest.approx(0.63, abs=0.005)


@given(st.floats(0.01, 0.9), st.floats(0, 0.4))
def test_a_paste_passes_more_with_porosity_and_less_than_straight_pores(porosity, metakaolin):
    blended = paste_diffusivity(porosity, metakaolin)
    assert 0 < blended <= paste_diffusivity(porosity) < porosity
    assert paste_diffusivity(1.1 * porosity, metakaolin) > 1.1 * blended


@pytest.mark.parametrize("w_b", [0.3, 0.4, 0.5, 0.6])
def test_a_simulated_test_is_near_the_studies_of_its_w_b(simulated, w_b):
    records = kb.training_records("bulk_diffusion")
    near = records[(records["cement_pct"] > 99.9) & ((records["w_b"] - w_b).abs() <= 0.05)]
    studies = np.log(near["value"]).groupby(near["study"]).mean()
    assert len(studies) >= 5
    assert 1 / 1.5 < simulated[w_b] / np.exp(studies.mean()) < 1.5


def test_the_coefficient_rises_with_w_b_as_in_life_365(simulated):
    assert np.diff(list(simulated.values())).min() > 0
    # Life-365's coefficient is 10^(-12.06 + 2.4 w/b), and took no part in the fit.
    assert np.log10(simulated[0.6] / simulated[0.3]) / 0.3 == pytest.approx(2.4, abs=0.4)


def test_the_coefficient_is_proportional_to_the_diffusivity(simulated):
    faster = ingress(Specimen(0.4, diffusivity_factor=3), 200, 165)
    assert apparent_diffusion(faster) == pytest.approx(3 * simulated[0.4])


def test_only_a_w_b_beyond_the_fitted_ones_gets_a_caution():
    assert not list(Simulation(Specimen(0.6)).cautions())
    assert "extrapolated" in next(Simulation(Specimen(0.75)).cautions())
