import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixlife.kb.messages import MixlifeError
from mixlife.models.physics import EXAMPLES, Specimen, hydrate, read_materials
from mixlife.models.physics.hydration import (
    affinity,
    cured_paste,
    degrees_of_reaction,
    wetted_share,
)
from mixlife.models.physics.specimens import KINETICS, full_materials

AGES = [1, 3, 7, 28, 90, 180]


@pytest.mark.parametrize(
    ("kinetics", "expected"),
    [
        ("shrinking-core", [0.310, 0.565, 0.716, 0.845, 0.892, 0.931]),
        ("parrott-killoh", [0.380, 0.567, 0.682, 0.803, 0.847, 0.866]),
    ],
)
def test_clinker_follows_an_independent_integration(kinetics, expected):
    history = hydrate(Specimen(0.45, kinetics=kinetics), AGES)
    assert history["clinker_reacted"].tolist() == pytest.approx(expected, abs=0.001)
    assert history["metakaolin_reacted"].isna().all()


def test_metakaolin_follows_an_independent_integration():
    reacted = hydrate(Specimen(0.45, 20), AGES[2:])["metakaolin_reacted"]
    assert reacted.tolist() == pytest.approx([0.11, 0.39, 0.67, 0.81], abs=0.006)


def test_wetted_share_matches_random_points_on_the_sphere():
    points = np.random.default_rng(0).normal(size=(100_000, 3))
    reach = np.abs(points).max(axis=1) / np.linalg.norm(points, axis=1)
    for radius in (0.4, 0.55, 0.6, 0.7):
        assert wetted_share(radius) == pytest.approx(np.mean(radius * reach < 0.5), abs=0.005)


@settings(max_examples=15)
@given(st.floats(0.25, 0.8), st.floats(0, 40), st.floats(5, 40), st.sampled_from(KINETICS))
def test_reaction_only_advances_and_pores_only_fill(w_b, clay, temperature, kinetics):
    specimen = Specimen(w_b, clay, temperature_c=temperature, kinetics=kinetics)
    degrees = degrees_of_reaction(specimen, [0.25, *AGES, 3650])
    assert (np.diff(degrees, axis=0) > -1e-5).all()
    assert ((degrees >= 0) & (degrees <= 1 + 1e-12)).all()
    try:
        young, old = hydrate(specimen, [1, 90])["porosity"]
    except MixlifeError as error:  # only the driest sealed pastes may run out of water
        assert w_b < 0.3 and "uses up all the water" in str(error)
        return
    assert 0 < old < young < w_b / specimen.paste_litres


def test_warmth_and_fineness_speed_the_reaction():
    base = Specimen(0.45, 20)
    for change in ({"temperature_c": 35}, {"cement_fineness_m2_kg": 600}):
        assert (
            degrees_of_reaction(base.replace(**change), [2]) > degrees_of_reaction(base, [2])
        ).all()


def test_metakaolin_gives_more_afm_and_less_portlandite():
    plain, blended = (hydrate(EXAMPLES[name], [28]).iloc[0] for name in ("PC", "MK"))
    assert blended["afm_g"] > 2 * plain["afm_g"]
    assert blended["portlandite_g"] < 0.8 * 0.8 * plain["portlandite_g"]  # more than by dilution


def test_limestone_and_hydrogarnet_change_the_assemblage():
    filled = hydrate(Specimen(0.45, limestone_pct=10), [90]).iloc[0]
    assert filled["monosulfate_g"] == 0 < filled["monocarbonate_g"]
    garnet = hydrate(Specimen(0.45, hydrogarnet=True), [90]).iloc[0]
    assert garnet["hydrogarnet_g"] > 1
    assert garnet["afm_g"] < hydrate(Specimen(0.45), [90])["afm_g"][0]


def test_ph_lies_near_that_measured_by_lothenbach(published):
    measured = published("pore-solutions").query("cement == 'LLS08-PC'")
    simulated = hydrate(Specimen(0.4, sealed=True, kinetics="parrott-killoh"), measured["age_d"])
    assert simulated["ph"].tolist() == pytest.approx(measured["pH"].tolist(), abs=0.2)


def test_affinity_is_the_papers_for_plain_and_for_metakaolin_paste():
    assert [affinity(0), affinity(0.1)] == pytest.approx([0.127, 0.67], abs=0.001)


@pytest.mark.parametrize("w_c", [0.35, 0.45, 0.6])
def test_the_porosity_is_the_capillary_one_of_powers_and_a_little_more(w_c):
    paste = cured_paste(Specimen(w_c))
    powers = (w_c - 0.36 * paste.degrees[-1]) / (w_c + 0.32)
    assert paste.porosity - powers == pytest.approx(0.04, abs=0.015)


def test_oxides_give_the_minerals_of_astm_c150(tmp_path):
    c, s, a, f, so3 = 64.0, 21.0, 5.0, 3.0, 2.5
    path = tmp_path / "cement.toml"
    path.write_text(f"[cement_oxides]\nCaO={c}\nSiO2={s}\nAl2O3={a}\nFe2O3={f}\nSO3={so3}")
    cement = full_materials(read_materials(path))["cement"]
    alite = 4.071 * c - 7.600 * s - 6.718 * a - 1.430 * f - 2.852 * so3
    expected = [alite, 2.867 * s - 0.7544 * alite, 2.650 * a - 1.692 * f, 3.043 * f]
    assert list(cement.values())[:4] == pytest.approx(expected, abs=0.1)


def test_a_cement_poor_in_aluminate_gives_less_afm():
    resisting = Specimen(0.45, materials={"cement": {"aluminate": 2, "ferrite": 14}})
    assert hydrate(resisting, [28])["afm_g"][0] < hydrate(Specimen(0.45), [28])["afm_g"][0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"w_b": 0.1}, "w_b is 0.1, and the simulation covers 0.25 to 0.8"),
        ({"purity": np.nan}, "purity is nan"),
        ({"metakaolin_pct": 35, "limestone_pct": 30}, "Metakaolin and limestone"),
        ({"kinetics": "avrami"}, "Choose from"),
        ({"materials": {"slag": {}}}, "not a table of materials"),
        ({"materials": {"cement": {"C3S": 60}}}, "has no setting called 'C3S'"),
        ({"materials": {"cement": {"alite": 0.6}}}, "adds up to"),
        ({"materials": {"cement": {"alite": "60"}}}, "must be a number"),
        ({"materials": {"shrinking_core": {"reaction": [1, 2]}}}, "list of 4"),
        ({"materials": {"cement_oxides": {"CaO": 38, "SiO2": 5, "Al2O3": 50}}}, "less than no"),
    ],
)
def test_what_the_model_does_not_cover_is_refused(changes, message):
    with pytest.raises(MixlifeError, match=message):
        Specimen(**{"w_b": 0.45} | changes)
