import pytest

from mixlife.kb.reading.headers import parse_header
from mixlife.kb.reading.words import subject_of
from mixlife.kb.vocabulary import QUANTITIES


@pytest.mark.parametrize("name", QUANTITIES)
def test_canonical_names_are_read_in_any_case_or_as_words(name):
    for text in (name, name.upper(), name.replace("_", " ").capitalize()):
        assert parse_header(text).name == subject_of(name), text


@pytest.mark.parametrize(
    ("text", "name", "unit"),
    [
        ("Water-to-binder ratio", "w_b", None),
        ("Total cementitious content (kg/m3)", "binder", "kg/m³"),
        ("Slag cement, lb/yd3", "slag", "lb/yd³"),
        ("Class C fly ash", "fly_ash", None),
        ("Fly ash (Drax) [kg/m³]", "fly_ash", "kg/m³"),
        ("Hüttensand [kg/m³]", "slag", "kg/m³"),
        ("粉煤灰(kg/m3)", "fly_ash", "kg/m³"),
        ("Coarse sand (kg/m3)", "fine_aggregate", "kg/m³"),
        ("Aggregate 0/4 (kg/m3)", "fine_aggregate", "kg/m³"),
        ("20 mm limestone (kg/m3)", "coarse_aggregate", "kg/m³"),
        ("3/4 in. aggregate (pcy)", "coarse_aggregate", "lb/yd³"),
        ("Recycled coarse aggregate (%)", "recycled_aggregate", "%"),
        ("Rice husk ash (%)", "other_binder", "%"),
        ("RCPT (C)", "charge_passed", "C"),
        ("Temperature (C)", "temperature_c", "C"),
        ("D (m2/s), NT Build 443", "bulk_diffusion", "m²/s"),
        ("Carbonation time (√d)", "exposure_days", "√d"),
        ("Number of Freeze–Thaw Cycles", "freeze_thaw_cycles", None),
    ],
)
def test_synonyms_with_units(text, name, unit):
    header = parse_header(text)
    assert (header.name, header.unit and header.unit.text) == (name, unit)


@pytest.mark.parametrize(
    "text",
    [
        "Tensile strength (MPa)",
        "Strength (splitting) (MPa)",
        "Characteristic strength (MPa)",
        "Cement strength (MPa)",
        "Predicted Dnssm",
        "Strength after 300 cycles (MPa)",
        "Strength at 600 °C (MPa)",
        "Charge passed, heat treated (C)",
        "Charge (×10³ C)",
        "Cement price (kg/m3)",
        "Cement density (kg/m3)",
        "Fly ash CaO (%)",
        "Sand fineness modulus",
        "Absorbed water (kg/m3)",
        "Steel slag (kg/m3)",
        "Recycled fine aggregate (kg/m3)",
        "Cement (kg/ft2)",
        "Max w/c",
        "FA25",
        "30% FA",
    ],
)
def test_lookalikes_are_not_understood(text):
    assert parse_header(text).names == ()


def test_details():
    header = parse_header("28-day f'c (4x8 in. cyl.), ASTM C39, mean ± sd, n=3, psi")
    assert (header.name, header.days, header.n, header.method) == ("strength", 28, 3, "ASTM C39")
    assert header.specimen == "4x8 in. cylinder"
    assert parse_header("Migration test age").belongs_to == ("dnssm",)
    assert parse_header("FA").names == ("fly_ash", "fine_aggregate")
