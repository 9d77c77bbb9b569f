import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixlife.kb.messages import MixlifeError
from mixlife.models.physics import EXAMPLES, Specimen, ingress


@pytest.mark.parametrize("name", ["PC", "MK"])
def test_halving_cells_and_steps_hardly_moves_the_front(examples, name):
    assert ingress(EXAMPLES[name], resolution=2).depth() == pytest.approx(
        examples[name].depth(), rel=0.03
    )


def test_metakaolin_gives_a_higher_peak_and_a_shallower_front(examples):
    plain, blended = examples["PC"], examples["MK"]
    for column in ("physical", "chemical", "total"):
        peaks = [result.profile()[f"{column}_chloride_pct"].max() for result in (plain, blended)]
        assert peaks[1] > 1.5 * peaks[0]
    assert (blended.depths()["depth_mm"] < plain.depths()["depth_mm"]).all()


@pytest.mark.parametrize("change", [{"purity": 0.95}, {"metakaolin_fineness_m2_kg": 1800}])
def test_better_metakaolin_gives_a_shallower_front(examples, change):
    better = ingress(EXAMPLES["MK"].replace(**change))
    assert (better.depths()["depth_mm"] < examples["MK"].depths()["depth_mm"]).all()


def test_the_skin_is_leached_and_the_core_is_sound(examples):
    result = examples["PC"]
    skin, core = result.profile().iloc[0], result.profile().iloc[-1]
    sound = result.paste.summary()
    assert skin["portlandite_g"] == skin["chemical_chloride_pct"] == 0
    assert skin["porosity"] > 1.5 * sound["porosity"]
    for column in ("porosity", "portlandite_g", "ph"):
        assert core[column] == pytest.approx(sound[column], rel=0.005)
    # The skin's pores hold the bath: 30 g/L of salt is 18.2 g/L of chloride.
    litres = skin["porosity"] * result.specimen.paste_litres
    assert skin["free_chloride_pct"] == pytest.approx(1.82 * litres, rel=0.02)


def test_depth_and_profile_agree(examples):
    result = examples["MK"]
    assert result.at(result.depth(0.2, 28), days=28) == pytest.approx(0.2)
    assert result.depth(10) == 0


@settings(max_examples=6)
@given(st.floats(0.25, 0.8), st.floats(0, 40), st.floats(0, 15), st.floats(5, 200), st.booleans())
def test_any_covered_mix_gives_a_sound_profile(w_b, clay, limestone, nacl, hydrogarnet):
    result = ingress(Specimen(w_b, clay, limestone, hydrogarnet=hydrogarnet), 90, nacl)
    profile = result.profile()
    assert np.isfinite(profile.to_numpy()).all()
    assert (profile.to_numpy() >= 0).all()
    assert profile["porosity"].max() < 1
    assert profile["total_chloride_pct"].iloc[-1] < 0.001
    assert result.depths()["depth_mm"].is_monotonic_decreasing


@pytest.mark.parametrize("wrong", [{"days": 0}, {"days": 1e5}, {"nacl_g_l": 0}, {"resolution": 99}])
def test_an_exposure_out_of_range_is_refused(wrong):
    with pytest.raises(MixlifeError, match="the simulation covers"):
        ingress(EXAMPLES["PC"], **wrong)
