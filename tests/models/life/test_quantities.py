import pytest

from mixlife.cli.project_options import project_of
from mixlife.kb.messages import MixlifeError
from mixlife.models.life import Project


@pytest.mark.parametrize(
    "text", ["2.5 in", "2.5in", '2.5"', "2 1/2 in.", "2-1/2 inches", "2½ in", "6,35 cm", "63.5 mm"]
)
def test_a_cover_takes_its_unit(text):
    assert Project(cover_mm=text).cover_mm == pytest.approx(63.5)


def test_settings_take_their_units():
    given = {"temperature_c": "50 F", "temperature_sd_c": "9 °F", "min_cement_kg_m3": "564 lb/yd³"}
    project = Project.read(**given)
    assert (project.temperature_c, project.value("temperature_sd_c")) == (10, 5)
    assert project.value("min_cement_kg_m3") == pytest.approx(334.6, abs=0.05)


@pytest.mark.parametrize(
    "text", ["5000 psi", "5,000psi", "5 ksi", "f'c = 5000 PSI", "f′c 34.47 MPa"]
)
def test_a_specified_strength_survives_its_own_text(text):
    strength = Project(strength=text).strength
    assert strength.cylinder == pytest.approx(34.47, abs=0.005) and 44 < strength.cube < 45
    assert Project(strength=str(strength)).strength == strength


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"cover_mm": 2}, '"2 in"'),
        ({"cover_mm": "50 in"}, "50 in, or 1270 mm"),
        ({"cover_mm": "2 in 3"}, "plain number"),
        ({"strength": "5000"}, '"5000 psi"'),
        ({"strength": "5.000 psi"}, "0.03447 MPa"),
        ({"min_resistivity": 21}, "Give its unit"),
        ({"min_resistivity": "21 kohm"}, "Give its unit"),
        ({"max_charge": 1.5}, "from 50 to 20000 C"),
    ],
)
def test_a_figure_in_doubt_is_refused(given, message):
    with pytest.raises(MixlifeError, match=message):
        Project(**given)


def test_a_bare_number_in_a_us_report_has_the_only_unit_that_fits():
    us = project_of({"cover_mm": 2.0, "temperature_c": 50.0, "strength": "5000"}, "us")
    metric = project_of({"cover_mm": 50.8, "temperature_c": 10.0, "strength": "5000 psi"}, "us")
    with pytest.raises(MixlifeError, match="needs its unit"):
        project_of({"min_cement_kg_m3": 500.0}, "us")
    assert us == metric and (us.cover_mm, us.temperature_c) == (50.8, 10)
