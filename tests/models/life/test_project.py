import re

import pytest

from mixlife.kb.messages import MixlifeError
from mixlife.models.life import Project, project_template
from mixlife.models.life.assumptions import assumption_table, default

#: The first format. Every later version has to read it.
VERSION_1 = """\
version = 1
exposure = ["XS3", "XC4"]  # pier at 10 °C
cover_mm = 75
life_years = 100
strength = "C40/50"
max_w_c = 0.4
critical_chloride_pct = { mean = 0.9, sd = 0.2 }
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_reads_a_file_and_lets_options_override_it(tmp_path, encoding):
    path = tmp_path / "pier.toml"
    path.write_text(VERSION_1, encoding=encoding, newline="\r\n")
    project = Project.read(path, cover_mm=80, life_years=None)
    assert project.describe() == "XS3/XC4, 100 years, cover 80 mm, C40/50"
    assert (project.get("max_w_c"), project.get("min_cement_kg_m3")) == (0.4, 340)
    assert str(project.get("critical_chloride_pct")) == "0.9 ± 0.2 in 0.2 to 2"


def test_every_line_of_the_template_can_be_set(tmp_path):
    path = tmp_path / "all.toml"
    path.write_text(re.sub(r"(?m)^# (\w+ = [^…])", r"\1", project_template()), encoding="utf-8")
    defaults = {name: default(name) for name in assumption_table() if default(name) is not None}
    assert Project.read(path).settings == defaults


def test_every_default_has_a_source():
    assert all(
        assumption_table()[name]["source"]
        for name in assumption_table()
        if default(name) is not None
    )


@pytest.mark.parametrize("text", ["XS1/XF4", "xs1, xf4", "XS 1 + XF 4", ("XS1", "XF4")])
def test_the_strictest_of_each_column_applies(text):
    project = Project(text)
    limits = [project.get(name) for name in ("max_w_c", "min_cement_kg_m3", "min_air_pct", "zone")]
    assert (limits, str(project.least_strength)) == ([0.45, 340, 4, "spray"], "C30/37")


def test_what_a_project_sets_is_no_longer_unconfirmed():
    assert Project().unconfirmed("reliability") == ["sd of the cover"]
    project = Project(settings={"cover_sd_mm": 6})
    assert project.unconfirmed("reliability") == []
    row = project.listed(["reliability"]).iloc[1]
    assert (row["value"], row["source"], row["confirmed"]) == ("6 mm", "the project", True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", "version 2"),
        ("cover = 75", "Did you mean cover_mm"),
        ("cover_mm = 7,5", "not valid TOML"),
        ('cover_mm = "75 psi"', "plain number"),
        ("cover_mm = 0.075", "from 10 to 200 mm"),
        ("cover_mm = nan", "from 10 to 200 mm"),
        ("temperature_c = 283", "from -20 to 50 °C"),
        ("[site]\ncover_mm = 75", "no sections"),
        ('exposure = "XS4"', "Choose from X0, XC1"),
        ('strength = "C40"', "both its grades"),
        ('resistance_class = "good"', "very high"),
        ('zone = "wet"', '"splash"'),
        ("ageing_other = 0.5", "mean = …, sd = …"),
        ("ageing_slag = { mean = 0.5, sd = 0.6 }", "no beta distribution"),
        ("critical_chloride_pct = 3", "no beta distribution"),
    ],
)
def test_mistakes_in_a_file_are_named(tmp_path, text, message):
    path = tmp_path / "bad.toml"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(MixlifeError, match=message):
        Project.read(path)
