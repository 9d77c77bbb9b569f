"""The plant's mixes and prices here are made up."""

import pandas as pd
import pytest

from mixlife import carbonation_life, chloride_life
from mixlife.kb import add
from mixlife.kb.messages import MixlifeError
from mixlife.kb.spreadsheet import to_csv
from mixlife.models.design import design
from mixlife.models.design.aims import on_median_front
from mixlife.models.life import Project
from mixlife.models.screening import screen

DENSITIES = {"cement": 3150, "fly_ash": 2300, "slag": 2900, "silica_fume": 2200, "water": 1000}
DENSITIES |= {"superplasticizer": 1080, "fine_aggregate": 2650, "coarse_aggregate": 2650}
PROJECTS = {
    "coast": Project("XC4,XS1", 45, 50, 10, 1.5, strength="C35/45"),
    "splash": Project("XS3", 55, 50, 10, 3, strength="C40/50"),
    "sheltered": Project("XC3", 35, 50, strength="C25/30"),
    "indoors": Project("XC1", strength="C25/30"),
    "frost": Project("XF2", strength=30, settings={"min_water_kg_m3": 170}),
}
PLANT = pd.DataFrame(
    {
        "mix": ["A", "B", "C", "D", "E"],
        "cement_type": "CEM I 52.5 R",
        "cement_kg_m3": [330, 190, 150, 250, 170],
        "slag_kg_m3": [0, 190, 225, 100, 160],
        "water_kg_m3": [172, 168, 168, 170, 175],
        "Cube strength 28 d (MPa)": [56, 56, 52, 55, 45],
        "dnssm": [14, 3.9, 3.2, 7.5, 6],
    }
)


@pytest.fixture(scope="module")
def designs():
    return {name: design(project) for name, project in PROJECTS.items()}


@pytest.fixture(params=PROJECTS)
def case(request, designs):
    return PROJECTS[request.param], designs[request.param]


def screened(result, project, tmp_path):
    path = tmp_path / "trials.csv"
    path.write_text(to_csv(result.recipes), encoding="utf-8")
    return screen(path, project=project).mixes


def test_no_recipe_fails_when_its_csv_is_screened(case, tmp_path):
    project, result = case
    mixes = screened(result, project, tmp_path)
    assert "fails" not in set(mixes["verdict"])
    assert mixes["co2_kg_m3"].tolist() == pytest.approx(result.mixes["co2_kg_m3"].tolist())


def test_the_first_trial_is_ordinary_and_lies_between_a_wetter_and_a_drier_one(case):
    _, result = case
    first, wetter, drier = (result.mixes.iloc[n] for n in range(3))
    assert 260 <= first["binder_kg_m3"] <= 420 and 0.38 <= first["w_b"] <= 0.65
    assert drier["w_b"] + 0.009 < first["w_b"] < wetter["w_b"] - 0.015
    assert first["cement_type"] == wetter["cement_type"] == drier["cement_type"]
    assert first["strength"] >= first["strength_needed"]
    assert not result.forced_by and "silica_fume_kg_m3" not in result.recipes


def test_each_fills_a_cubic_metre(case):
    mixes = case[1].mixes
    volume = sum(mixes.get(f"{name}_kg_m3", 0) / density for name, density in DENSITIES.items())
    volume += mixes["air_pct"] / 100
    blends = {"CEM II/B-V": (0.28, 2300), "CEM II/B-S": (0.28, 2900), "CEM II/A-LL": (0.13, 2700)}
    blends |= {"CEM III/A": (0.505, 2900), "CEM III/B": (0.73, 2900)}
    for name, (share, density) in blends.items():
        inside = mixes["cement_kg_m3"] * share * mixes["cement_type"].str.startswith(name)
        volume += inside / density - inside / 3150
    assert volume.tolist() == pytest.approx([1] * len(mixes), abs=0.001)


def test_the_median_strength_is_aimed_at_the_class_and_its_margin(designs):
    on_cubes = design(strength="C35/45", specimen="cube")
    for result, aim in [(designs["indoors"], 33), (on_cubes, 53)]:
        first, wetter = result.mixes["strength"][:2]
        assert wetter < aim <= first < aim + 2


def test_a_probability_buys_margin(tmp_path):
    project = Project.read(PROJECTS["coast"], probability=0.8)
    assert screened(design(project), project, tmp_path)["verdict"][0] == "promising"


def test_a_trial_that_gives_the_stated_results_has_its_life(designs):
    project, result = PROJECTS["coast"], designs["coast"]
    first, mix = result.mixes.iloc[0], result.recipes.iloc[:1]
    assert 320 <= first["binder_kg_m3"] <= 400 and 0.40 <= first["w_b"] <= 0.50
    life = chloride_life(project, first["dnssm_needed"], mix=mix)
    assert life.beta == pytest.approx(1.3, abs=0.02) and first["dnssm"] <= first["dnssm_needed"]
    depth = result.carbonation_depth_needed
    for more, holds in [(0, True), (0.5, False)]:
        life = carbonation_life(project, depth_mm=depth + more, days=70, co2_pct=3)
        assert life.reaches_target == holds


def test_every_trial_holds_against_carbonation_though_that_costs_carbon(designs):
    project, result = PROJECTS["sheltered"], designs["sheltered"]
    for depth in screen(result.recipes).mixes["carbonation_depth"].dropna():
        assert carbonation_life(project, depth_mm=depth, days=3650, co2_pct=0.04).reaches_target
    without = result.limits.set_index("requirement")["co2_without"]
    assert without["carbonation"] < 0.8 * result.mixes["co2_kg_m3"][0]


def test_a_rich_mix_names_its_cause_and_the_cover_that_would_do():
    project = Project("XS3", 55, 50, 25, 4)
    result = design(project)
    assert result.mixes["binder_kg_m3"][0] > 420 and result.forced_by == ["life"]
    assert not design(project, cover_mm=result.ordinary_cover_mm).forced_by


def test_a_rich_us_deck_is_lean_and_blames_only_what_binds():
    deck = design(Project("C2,F3", 63.5, 50, 10, 3))
    first = deck.mixes.iloc[0]
    assert deck.forced_by == ["life", "strength"]
    assert first["binder_kg_m3"] == deck.mixes["binder_kg_m3"].drop(1).min() < 460
    assert (deck.limits["co2_without"] <= first["co2_kg_m3"]).all()
    assert design(exposure="F3,S1").forced_by == ["strength"]


def test_in_xc1_the_median_front_stays_within_the_cover(designs):
    result = designs["indoors"]
    assert result.mixes["binder_kg_m3"][0] < 310 and pd.isna(result.carbonation_depth_needed)
    assert result.mixes["carbonation_beta"].between(0, 1.3).all()
    assert (result.project.cover_mm, result.project.life_years) == (25, 50)
    assert on_median_front(result.project)
    for stricter in ({"exposure": "XC1,XC3"}, {"target_beta": 1.3}):
        assert not on_median_front(Project.read(result.project, **stricter))


def test_de_icing_salt_keeps_the_additions_within_the_caps_of_f3(designs):
    result = designs["frost"]
    assert not result.recipes["cement_type"].str.contains("III|B-V").any()
    without = result.limits.set_index("requirement")["co2_without"]
    assert without["scaling"] < result.mixes["co2_kg_m3"][0]


def test_an_addition_can_be_ruled_out():
    recipes = design(resistance_class="high", strength="C30/37", without=("slag",)).recipes
    assert "slag_kg_m3" not in recipes and not recipes["cement_type"].str.contains("III|-S").any()


@pytest.mark.parametrize(
    ("project", "message"),
    [
        (Project(), "Say what the mix must do"),
        (Project("XS3", 25, 100, 30, 5), r"in the way is the life in chloride.* do at \d+ mm"),
        (Project(strength=150), r"in the way is the strength \(.*150 MPa\)"),
        (Project(strength=30, settings={"cement_type": "grey"}), "Cannot read the cement"),
    ],
)
def test_refusals(project, message):
    with pytest.raises(MixlifeError, match=message):
        design(project)


def test_a_plant_gets_its_own_materials_water_and_prices(tmp_path):
    project = Project.read(PROJECTS["coast"], additions="in full")
    price = 50 + 0.14 * PLANT["cement_kg_m3"] + 0.1 * PLANT["slag_kg_m3"]
    typed = ["CEM I 52.5 R"] * 3 + ["CEM\u00a0I 52.5 R", "cem I 52,5R"]
    result = design(project, plant=PLANT.assign(price_per_m3=price, cement_type=typed))
    mixes, first = result.mixes, result.mixes.iloc[0]
    assert set(mixes["cement_type"]) == {"CEM I 52.5 R"} and "fly_ash_kg_m3" not in mixes
    assert first["water_kg_m3"] == 168 and 330 <= first["binder_kg_m3"] <= 400
    assert (first["specimen"], first["strength_needed"]) == ("cube", 53)
    expected = 50 + 0.14 * mixes["cement_kg_m3"] + 0.1 * mixes["slag_kg_m3"]
    assert mixes["cost_per_m3"].tolist() == pytest.approx(expected.tolist(), abs=0.1)
    assert "fails" not in set(screened(result, project, tmp_path)["verdict"])


def test_the_mixes_of_two_suppliers_are_not_one_plant():
    with pytest.raises(MixlifeError, match="more than one supplier"):
        design(strength="C30/37", plant=PLANT.assign(supplier=list("XXXYY")))


def test_a_stored_source_gives_what_its_file_gives(db):
    project = Project(resistance_class="high", strength="C30/37")
    with pytest.raises(MixlifeError, match="No source called 'Plant'"):
        design(project, source="Plant")
    from_file = design(project, plant=PLANT).mixes.iloc[0]
    add(PLANT.assign(age_days=28), source_key="Plant")
    result = design(project, source="plant")
    assert result.calibrated_on == dict.fromkeys(("dnssm", "strength"), "5 stored records")
    assert result.mixes["binder_kg_m3"][0] == pytest.approx(from_file["binder_kg_m3"], rel=0.06)
    assert set(result.recipes["source"]) == {"Plant"}
