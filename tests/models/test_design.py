import pandas as pd
import pytest

from mixlife.kb import add
from mixlife.kb.messages import MixlifeError
from mixlife.kb.spreadsheet import to_csv
from mixlife.models.design import design
from mixlife.models.life import Project
from mixlife.models.screening import screen

DENSITIES = {"cement": 3150, "fly_ash": 2300, "slag": 2900, "water": 1000}
DENSITIES |= {"superplasticizer": 1080, "fine_aggregate": 2650, "coarse_aggregate": 2650}
PROJECTS = {
    "life": Project("XS3", 75, 100, 10, 3),
    "class": Project(resistance_class="high", strength="C30/37"),
    "frost": Project("XF2", strength=30, settings={"probability": 0.9, "min_water_kg_m3": 170}),
}


@pytest.fixture(scope="module", params=PROJECTS)
def case(request):
    return PROJECTS[request.param], design(PROJECTS[request.param])


def test_every_mix_is_promising_when_its_csv_is_screened(case, tmp_path):
    project, result = case
    path = tmp_path / "trials.csv"
    path.write_text(to_csv(result.recipes), encoding="utf-8")
    screened = screen(path, project=project).mixes
    assert set(screened["verdict"]) == {"promising"}
    assert not (screened["outside"] | screened["strength_outside"]).any()
    assert screened["co2_kg_m3"].tolist() == pytest.approx(result.mixes["co2_kg_m3"].tolist())


def test_each_fills_a_cubic_metre_and_the_lowest_carbon_comes_first(case):
    project, result = case
    mixes = result.mixes
    volume = sum(mixes.get(f"{name}_kg_m3", 0) / density for name, density in DENSITIES.items())
    volume += mixes["air_pct"] / 100
    blend = {"CEM II/B-V": (0.28, 2300), "CEM III/A": (0.505, 2900), "CEM III/B": (0.73, 2900)}
    for name, (share, density) in blend.items():
        inside = mixes["cement_kg_m3"] * share * mixes["cement_type"].str.startswith(name)
        volume += inside / density - inside / 3150
    assert volume.tolist() == pytest.approx([1] * len(mixes), abs=0.001)
    assert mixes["co2_kg_m3"].is_monotonic_increasing
    assert 2 <= len(mixes) <= 6
    assert (mixes["strength_chance"] >= project.value("probability")).all()


def test_an_addition_can_be_ruled_out():
    recipes = design(PROJECTS["class"], without=("slag",)).recipes
    assert "slag_kg_m3" not in recipes and recipes["fly_ash_kg_m3"].any()


@pytest.mark.parametrize(
    ("project", "message"),
    [
        (Project(), "Say what the mix must do"),
        (Project("XS3", 25, 100, 30, 5), "The nearest has w/b"),
        (Project(strength=30, settings={"cement_type": "grey"}), "Cannot read the cement"),
    ],
)
def test_refusals(project, message):
    with pytest.raises(MixlifeError, match=message):
        design(project, without=("slag",))


def test_the_limits_say_what_dropping_a_requirement_would_save(case):
    _, result = case
    limits = result.limits.set_index("requirement")
    assert (limits["candidates"] >= result.promising).all()
    assert (limits["co2_without"] <= result.mixes["co2_kg_m3"].min()).all()


def test_a_high_strength_costs_carbon():
    result = design(Project(strength="C50/60"))
    saved = result.limits.set_index("requirement").loc["strength", "co2_without"]
    assert saved < result.mixes["co2_kg_m3"].min()


def test_stored_results_lower_the_carbon_and_the_mixes_stay_promising(db, tmp_path):
    project = PROJECTS["class"]
    with pytest.raises(MixlifeError, match="No source called 'Plant'"):
        design(project, source="Plant")
    before = design(project).mixes["co2_kg_m3"].min()
    made_up = {"mix": ["T1", "T2"], "w_b": [0.4, 0.45], "slag_pct": [50, 0], "dnssm": [3.1, 11]}
    table = pd.DataFrame(made_up).assign(binder_kg_m3=390, strength=[56, 50], age_days=28)
    add(table.assign(cement_type="CEM I 42.5 N"), source_key="Plant")
    result = design(project, source="plant")
    assert result.mixes["co2_kg_m3"].min() < before
    assert result.calibrated_on == dict.fromkeys(("dnssm", "strength"), "2 stored records")
    path = tmp_path / "trials.csv"
    path.write_text(to_csv(result.recipes), encoding="utf-8")
    assert set(screen(path, project=project).mixes["verdict"]) == {"promising"}
