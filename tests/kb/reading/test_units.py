import pytest

from mixlife.kb.reading import parse_unit


@pytest.fixture(scope="module")
def registry():
    return pytest.importorskip("pint").UnitRegistry()


@pytest.mark.parametrize(
    ("text", "same_as", "kept_in"),
    [
        ("kg/m³", "kg/m**3", "kg/m**3"),
        ("kg m-3", "kg/m**3", "kg/m**3"),
        ("lb/yd3", "lb/yd**3", "kg/m**3"),
        ("pcy", "lb/yd**3", "kg/m**3"),
        ("pcf", "lb/ft**3", "kg/m**3"),
        ("g/cm3", "g/cm**3", "kg/m**3"),
        ("gal/yd3", "gallon/yd**3", "L/m**3"),
        ("fl oz/cwt", "floz/(100 lb)", "L/kg"),
        ("mL/100 kg", "mL/(100 kg)", "L/kg"),
        ("N/mm²", "N/mm**2", "MPa"),
        ("psi", "psi", "MPa"),
        ("kgf/cm2", "kgf/cm**2", "MPa"),
        ("kΩ·cm", "kohm*cm", "ohm*m"),
        ("ohm-cm", "ohm*cm", "ohm*m"),
        ("m2/s", "m**2/s", "um**2/s"),
        ("×10⁻¹² m²/s", "1e-12 m**2/s", "um**2/s"),
        ("x 10^-8 cm2/s", "1e-8 cm**2/s", "um**2/s"),
        ("E-13 m2 s-1", "1e-13 m**2/s", "um**2/s"),
        ("in.2/yr", "inch**2/common_year", "um**2/s"),
        ("mm²/year", "mm**2/common_year", "um**2/s"),
        ("mg/dm3", "mg/dm**3", "mg/L"),
        ("weeks", "week", "day"),
    ],
)
def test_factors_agree_with_pint(registry, text, same_as, kept_in):
    assert parse_unit(text).factor == pytest.approx(registry(same_as).to(kept_in).magnitude)


def test_fahrenheit_has_an_offset():
    unit = parse_unit("°F")
    assert 212 * unit.factor + unit.offset == pytest.approx(100)


@pytest.mark.parametrize("text", ["EUR/m³", "kg/m2", "10^2 C", "furlong", "kg/m3 of paste", ""])
def test_other_text_is_no_unit(text):
    assert parse_unit(text) is None


@pytest.mark.parametrize(
    ("unit", "factor"),
    [
        *((unit, 1) for unit in ("mm/min^0.5", "mm/√min", "mm/min½", "mm·min⁻⁰·⁵", "mm/min0,5")),
        *((unit, 60**0.5) for unit in ("mm/s^0.5", "mm/sqrt(s)", "mm/s^(1/2)", "mm s^-1/2")),
        *((unit, 60**-0.5) for unit in ("mm/√h", "kg/(m²·h^0.5)", "kg/m2/h0.5")),
        ("×10⁻³ mm/√s", 1e-3 * 60**0.5),
        ("1e-6 m/s^0.5", 1e-3 * 60**0.5),
        ("cm/min^0.5", 10),
        ("g/cm²/min^0.5", 10),
    ],
)
def test_sorptivity_is_kept_in_mm_per_root_minute(read, unit, factor):
    for text in (
        f'mix,age_days,"Sorptivity ({unit})"\nA,28,0.2',
        f'mix,age_days,property,value,unit\nA,28,sorptivity,0.2,"{unit}"',
    ):
        (result,) = read(text).measurements.to_dict("records")
        assert (result["property"], result["value"]) == ("sorptivity", pytest.approx(0.2 * factor))


def test_sorptivity_without_a_unit_is_asked_about(read):
    with pytest.raises(ValueError, match="mm/√min or mm/√s"):
        read("mix,age_days,Sorptivity\nA,28,0.2")
