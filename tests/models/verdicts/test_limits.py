"""Tables of limits, against values worked by hand. All mixes are made up."""

from pathlib import Path

import pytest

import mixlife
from mixlife import Project

DECK = Path(__file__).parents[2] / "cases" / "life" / "us-deck.csv"


@pytest.mark.parametrize(
    ("given", "least"),
    [
        ({"exposure": "XC1"}, 15),
        ({"exposure": "XC4,XS3", "life_years": 50}, 45),
        ({"exposure": "XS3", "life_years": 100}, 55),
        ({"exposure": "XS3", "life_years": 100, "strength": "C45/55"}, 50),
        ({"exposure": "XD2", "strength": "C40/50"}, 35),
        ({"exposure": "XS2", "strength": "C40/50"}, 40),
        ({"exposure": "XC3", "strength": "C35/45", "structural_classes_off": 1}, 15),
        ({"exposure": "XF4"}, None),
    ],
)
def test_the_least_cover_is_that_of_table_4_4n(given, least):
    project = Project.read(**given)
    assert (project.least_cover_mm, project.nominal_cover_mm) == (least, least and least + 10)


def test_the_decks_resistivity_has_the_surface_classes():
    found = mixlife.screen(DECK, exposure="XD3").mixes
    assert found["resistivity_class"].tolist() == ["high", "moderate", "low", "very low"]
    assert set(found["resistivity_kind"]) == {"surface"} and set(found["nominal_cover_mm"]) == {55}
