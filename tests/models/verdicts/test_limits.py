"""Tables of limits, against values worked by hand. All mixes are made up."""

from pathlib import Path

import pytest

import mixlife
from mixlife import Project
from mixlife.kb.messages import MixlifeError
from mixlife.kb.paths import SEEDS

DECK = Path(__file__).parents[2] / "cases" / "life" / "us-deck.csv"
DECK_SPEC = {"exposure": "C2,F3", "strength": "5000 psi", "max_charge": 1500}
MIX = {"cement_type": "Type I/II", "w_b": 0.38, "binder_kg_m3": 400, "air_pct": 6}
NATIONAL = """\
name = "Made-up"
source = "a test"
[settings]
k_fly_ash = 0.7
cover_allowance_mm = 15
[classes]
M90 = { max_w_c = 0.39, strength = "C35/45", zone = "splash", min_cover_mm = 50, \
max_additions_pct = { slag = 60 } }
"""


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


def test_a_cover_under_the_codes_is_pointed_out():
    mix = {"w_b": 0.45, "binder_kg_m3": 350}
    notes = [
        mixlife.screen(mix, project=Project("XC4", mm, 50)).mixes["notes"][0] for mm in (35, 40)
    ]
    assert "35 mm is under the code's nominal 40 mm (minimum 30 mm)" in notes[0]
    assert "nominal" not in notes[1]


def test_the_deck_against_c2_f3_and_a_charge():
    """All four are within w/cm 0.40 and F3's caps: 263/658 is 0.3997, and 164/658 is 24.9 %."""
    found = mixlife.screen(DECK, **DECK_SPEC).mixes
    assert found["verdict"].tolist() == ["fails", "fails", "meets", "meets"]
    assert found["rank"].tolist() == [4, 3, 2, 1]
    assert found["w_c_eq"].tolist() == pytest.approx([263 / 658, 257 / 658, 257 / 658, 250 / 658])
    assert found["reason"][1] == "Charge 1620 C at 56 d is over 1500"
    assert found["next_test"][:2].tolist() == ["Ask for a revised mix", "Repeat the test"]
    assert found["nominal_cover_mm"].isna().all()


def test_the_deck_has_the_life_that_xd3_gives():
    site = {"life_years": 75, "surface_chloride_pct": 3}
    found = mixlife.screen(DECK, **DECK_SPEC, **site, cover_mm="2 in", temperature_c="50 °F").mixes
    metric = mixlife.screen(DECK, exposure="XD3", **site, cover_mm=50.8, temperature_c=10).mixes
    assert found["beta"].tolist() == pytest.approx(metric["beta"].tolist())
    assert found["verdict"].tolist() == ["fails", "fails", "cannot tell", "cannot tell"]
    assert Project("C2").get("life365_build_up_years") == 8


@pytest.mark.parametrize(
    ("exposure", "changes", "verdict", "words"),
    [
        ("X0", {}, "promising", "Within the limits"),
        ("XA1", {"strength": 60, "age_days": 28}, "meets", "Within the limits"),
        ("XA1", {"w_b": 0.56}, "fails", "0.560 is over XA1's 0.55"),
        ("XA3", {"cement_type": "CEM I 42.5 N"}, "fails", "marked SR"),
        ("XA3", {"cement_type": "CEM I 42.5 N-SR3"}, "promising", ""),
        ("XA3", {"cement_type": "CEM III/B 42.5 N"}, "cannot tell", "marked SR"),
        ("XA3", {"cement_type": "CEM III/B 42.5 N-LH/SR", "binder_kg_m3": 350}, "fails", "360"),
        ("F3", {"w_b": 0.41}, "fails", "w/cm 0.410 is over F3's 0.4"),
        ("F3", {"air_pct": 2}, "fails", "air 2 %"),
        ("F3", {"air_pct": None}, "cannot tell", "air content"),
        ("F3", {"fly_ash_pct": 25, "silica_fume_pct": 10}, "promising", ""),
        ("F3", {"fly_ash_pct": 26}, "fails", "fly ash 26.0 % is over F3's 25 %"),
        ("F3", {"fly_ash_pct": 20, "slag_pct": 35}, "fails", "55.0 % is over F3's 50 %"),
        ("F3", {"cement_type": "Type IS(40)", "slag_pct": 20}, "fails", "slag 52.0 %"),
        ("F3", {"cement_type": "Type IP(20)", "fly_ash_pct": 10}, "fails", "28.0 %"),
        ("F3", {"cement_type": "Type IS"}, "cannot tell", "may hold more additions"),
        ("F2", {"fly_ash_pct": 40, "w_b": 0.45}, "promising", ""),
        ("S1", {}, "promising", ""),
        ("S1", {"cement_type": "CEM II/A-LL 42.5 R"}, "fails", "Type II or"),
        ("S1", {"cement_type": "Type III"}, "fails", "Type II or"),
        ("S1", {"cement_type": "Type IL(10)(MS)"}, "promising", ""),
        ("S2", {}, "fails", "Type V or HS"),
        ("S2", {"cement_type": None}, "cannot tell", "Type V or HS"),
        ("S3", {"cement_type": "Type V"}, "fails", "needs one of"),
        ("S3", {"cement_type": "Type II/V", "fly_ash_pct": 25}, "promising", ""),
        ("S3-2", {"cement_type": "Type V"}, "promising", ""),
    ],
)
def test_limits_of_the_bundled_tables(exposure, changes, verdict, words):
    found = mixlife.screen(MIX | changes, exposure=exposure).mixes.iloc[0]
    assert found["verdict"] == verdict and words.lower() in found["reason"].lower()


def test_a_mix_over_one_cap_is_not_marginal_at_another():
    """F3 allows 25 % fly ash, and 35 % with silica fume."""
    mixes = [MIX | {"fly_ash_pct": 35.4}, MIX | {"fly_ash_pct": 25, "silica_fume_pct": 10.4}]
    found = mixlife.screen(mixes, exposure="F3").mixes
    assert ["Marginal" in row for row in found.astype(str).map(str).sum(axis=1)] == [False, True]


def test_recalled_limits_are_marked_where_they_apply():
    marked = [mixlife.screen(MIX, exposure=x).mixes["unconfirmed"][0] for x in ("W2", "W2,F2")]
    assert marked == ["W2's greatest w/c; W2's strength", "F2's least air"]


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ({"strength, psi": 6200}, "meets"),
        ({"strength, psi": 6190}, "cannot tell"),
        ({"strength, psi": 4990}, "fails"),
        ({"strength, MPa": 45}, "cannot tell"),  # it could be of cubes
        ({"cube strength, MPa": 43}, "fails"),
    ],
)
def test_a_strength_in_psi_is_specified_on_cylinders(result, verdict):
    found = mixlife.screen(MIX | {"charge_passed": 900} | result, **DECK_SPEC).mixes
    assert found["verdict"][0] == verdict


def test_a_national_table_is_found_beside_its_project(tmp_path):
    (tmp_path / "land.toml").write_text(NATIONAL, encoding="utf-8")
    (tmp_path / "job.toml").write_text('limits = "land.toml"\nexposure = "m90"', encoding="utf-8")
    project = Project.read(tmp_path / "job.toml")
    assert (project.nominal_cover_mm, project.mechanisms) == (65, ["chloride"])
    found = mixlife.screen(MIX | {"fly_ash_pct": 20}, project=project).mixes.iloc[0]
    assert found["w_c_eq"] == pytest.approx(0.38 / (0.8 + 0.7 * 0.2))
    assert found["reason"] == "w/c 0.404 by k-value is over M90's 0.39"


@pytest.mark.parametrize(("name", "exposure"), [("en206", "XS3,XF4,XA2"), ("aci318", "C2,F3,S1")])
def test_a_copy_of_a_bundled_table_is_a_users_table(name, exposure):
    copy = Project.read(exposure=exposure, limits=SEEDS / "constants" / f"{name}.toml")
    assert copy.table == Project(exposure).table


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max_w_c", "max_wc", "Class M90 has no setting called 'max_wc'. Did you mean max_w_c"),
        ("0.39", "39", "Class M90: max_w_c is 39; it must lie from 0.2 to 1"),
        ("0.39", "0,39", "not valid TOML"),
        ('"C35/45"', '"B45"', "Class M90: Cannot read the strength"),
        ("slag = 60", "ggbs = 60", "called 'ggbs'"),
        ("slag = 60", "slag = 0.6", "write it in %"),
        ('name = "Made-up"', "", "needs its 'name'"),
        ("k_fly_ash", "k_ash", r"\[settings\] has no setting called 'k_ash'"),
        ("M90 =", "M60 =", "Choose from M60"),
        ("M90 =", "M90 = 3\nM60 =", "must hold entries"),
    ],
)
def test_mistakes_in_a_table_are_named(tmp_path, old, new, message):
    (tmp_path / "land.toml").write_text(NATIONAL.replace(old, new), encoding="utf-8")
    with pytest.raises(MixlifeError, match=message):
        Project.read(exposure="M90", limits=tmp_path / "land.toml")


def test_two_standards_are_not_mixed():
    with pytest.raises(MixlifeError, match="C2 is a class of ACI 318"):
        Project("XS3,XC4,C2")


def test_the_deck_from_the_command_line(run, db):
    asked = ["--exposure", "C2,F3", "--strength", "5000 psi", "--max-charge", "1500"]
    site = ["--cover", "2", "--life", "75", "--temperature", "50", "--surface-chloride", "3"]
    plain, with_life = (run("screen", str(DECK), *asked, "--units", "us", *x) for x in ([], site))
    assert "Use 5000-C" in plain.stdout
    assert "--cover 2 is taken as 2 in" in with_life.stderr
    assert "cover 2 in, 50 °F" in with_life.stdout and "Use " not in with_life.stdout
