from collections import defaultdict

import pytest

from mixlife.kb.paths import constants
from mixlife.kb.reading.headers import parse_header
from mixlife.kb.reading.words import COLUMNS, subject_of, tokens
from mixlife.kb.text import plain
from mixlife.kb.vocabulary import QUANTITIES, words_for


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
        ("Coarse Aggr.", "coarse_aggregate", None),
        ("coarseagg", "coarse_aggregate", None),
        ("csMPa", "strength", "MPa"),
        ("AgeOfSpecimen", "age_days", None),
        ("mix_name_ref", "mix", None),
        ("scm2 type", "addition_type", None),
        ("SF/B (Silica Fume Replacement, %)", "silica_fume", "% of binder"),
        ("w/(c+sf)", "w_b", None),
        ("Cement 52.5 N (kg/m3)", "cement", "kg/m³"),
        ("Temp (°C)", "temperature_c", "°C"),
        ("Recycled fine aggregate (kg/m3)", "other_aggregate", "kg/m³"),
        ("Zementgehalt in kg/m³", "cement", "kg/m³"),
        ("Flugasche (% v. Bindemittel)", "fly_ash", "% of binder"),
        ("Würfeldruckfestigkeit (N/mm²)", "strength", "MPa"),
        ("Eau efficace (l/m3)", "water", "L/m³"),
        ("Relación agua/cemento", "w_c", None),
        ("Árido grueso reciclado (kg/m3)", "recycled_aggregate", "kg/m³"),
        ("Agregado miúdo (kg/m3)", "fine_aggregate", "kg/m³"),
        ("Resistenza a compressione (MPa)", "strength", "MPa"),
        ("Hoogovenslak (kg/m3)", "slag", "kg/m³"),
        ("Sementinnhold (kg/m3)", "cement", "kg/m³"),
        ("Puristuslujuus (MPa)", "strength", "MPa"),
        ("单位用水量", "water", None),
        ("Charge passed (×10³ C)", "charge_passed", "kC"),
        ("LP [Vol.-%]", "air_pct", "% by volume"),
        ("Cube ID", "specimen", None),
        ("电通量/C", "charge_passed", "C"),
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
        "Charge (×10² C)",
        "Cement price (kg/m3)",
        "Cement density (kg/m3)",
        "Fly ash CaO (%)",
        "Sand fineness modulus",
        "Absorbed water (kg/m3)",
        "Fly ash (Drax) [kg/m³]",
        "Bottom ash",
        "Stone powder (kg/m3)",
        "SF (vol.%)",
        "Cement paste (kg/m3)",
        "Cement replacement (%)",
        "Water-reducing rate (%)",
        "Water/solid",
        "Water (%)",
        "Strength ratio",
        "b_coarseagg_ratio",
        "水泥强度",
        "Cement (kg/ft2)",
        "Max w/c",
        "FA25",
        "30% FA",
    ],
)
def test_lookalikes_are_not_understood(text):
    assert parse_header(text).names == ()


@pytest.mark.parametrize("name", sorted(COLUMNS))
def test_any_column_can_be_named_in_an_answer(name):
    assert parse_header(name).name == subject_of(name)


def test_details():
    header = parse_header("28-day f'c (4x8 in. cyl.), ASTM C39, mean ± sd, n=3, psi")
    assert (header.name, header.days, header.n, header.method) == ("strength", 28, 3, "ASTM C39")
    assert header.specimen == "4x8 in. cylinder"
    assert parse_header("Type IS(<70) (kg/m3)").cement_type == "Type IS(<70)"
    assert parse_header("Migration test age").belongs_to == ("dnssm",)
    assert parse_header("FA").names == ("fly_ash", "fine_aggregate")


def test_one_known_word_among_unknown_ones_is_only_a_hint():
    header = parse_header("Fly ash (Drax) [kg/m³]")
    assert (header.names, header.hint, header.other) == ((), ("fly_ash",), False)


def test_no_word_has_two_meanings_by_accident():
    keys = {key for language in constants("words")["headers"].values() for key in language}
    meanings = defaultdict(set)
    for key in keys - {"filler"}:
        for words in words_for(key):
            meanings["".join(tokens(plain(words)))].add(key)
    # The name of a property in a command has no second meaning.
    assert {word for word, found in meanings.items() if len(found) > 1} == {"charge"}
    assert all({*key.split(" or ")} - {"other"} <= COLUMNS for key in keys if " or " in key)
