"""Which column is which, and in which unit, where the header alone does not say."""

import pytest

from mixlife.kb import MixlifeError


@pytest.mark.parametrize(
    ("text", "column", "value"),
    [
        ("Cement,Water,FA\n300,160,100", "fly_ash_kg_m3", 100),
        ("Cement,Water,FA\n300,160,750", "fine_aggregate_kg_m3", 750),
        ("Cement,Water,Sand,FA\n200,160,700,400", "fly_ash_kg_m3", 400),
        ("w/b,Slag\n0.4,50", "slag_pct", 50),
        ("w/b,OPC,Slag (%)\n0.4,60,40", "cement_pct", 60),
        ("w/b,OPC (%),Slag (%)\n0.4,0.6,0.4", "slag_pct", 40),
        ("w/b,SP (%)\n0.4,0.008", "superplasticizer_pct", 0.8),
        ("w/b (%),Age\n45,28", "w_b", 0.45),
        ("w/b,RH (%)\n0.4,0.65", "humidity_pct", 65),
        ("w/b,Temperature (°F)\n0.4,68", "temperature_c", 20),
        ("Cement,Water,Sand,Gravel\n658,263,1180,1750", "water_kg_m3", 156.03),
        ("Cement,Sand,Gravel,Total aggregate\n400,800,1000,1800", "cement_kg_m3", 400),
        ("Cement,Sand,Aggregate\n400,800,1000", "coarse_aggregate_kg_m3", 1000),
        ("w/b,Cement\n0.4,CEM III/A", "cement_type", "CEM III/A"),
        ("w/b,SCM type,SCM (%)\n0.4,GGBS,50\n0.4,PFA,25", "slag_pct", 50),
        ("w/b,Exposure condition\n0.4,unsheltered", "sheltered", 0),
        ("w/b,Curing (d),Test age (d)\n0.4,7,28", "age_days", 28),
        ("No.,Mix name,w/b\n1,K1,0.4", "mix", "K1"),
        (",w/b\nK1,0.4", "mix", "K1"),
        ("w/b;Sand (kg/m3)\n0,4;1.050", "fine_aggregate_kg_m3", 1050),
        ("w/b,Water (kg/m3),Water (lb/yd3)\n0.4,156,263", "water_kg_m3", 156),
    ],
)
def test_the_only_possible_reading_is_taken(read, text, column, value):
    reading = read(text)
    assert reading.rows[column][0] == pytest.approx(value, abs=0.005) and not reading.problems


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("Cement,Water,FA\n300,160,420", "fly_ash or fine_aggregate"),
        ("w/b,D (m2/s)\n0.4,5e-12", "dnssm or bulk_diffusion"),
        ("w/b,slag_pct\n0.4,0.5", "0.5 % or 50 %"),
        ("Binder,w/b,Fly ash\n400,0.4,25", "% of binder or kg/m³"),
        ("Cement (kg/m3),SP\n400,0.8", "% of binder or kg/m³ or L/m³"),
        ("w/b,Age\n0.4,2", "days or weeks or years"),
        ("w/b,CO2\n0.4,0.05", "% or fraction"),
        ("w/b,Resistivity\n0.4,20", "kΩ·cm or Ω·m"),
        ("w/b,Silica fume slurry (kg/m3)\n0.4,40", "slurry of unknown strength"),
        ("w_b,w_b\n0.4,0.5", "both give w_b"),
        ("Mix,w/b,Mix,Dnssm\nA,0.4,B,3\nB,0.5,A,9", "both give mix"),
    ],
)
def test_two_readings_are_named(read, text, readings):
    with pytest.raises(MixlifeError, match=readings):
        read(text)


@pytest.mark.parametrize("text", ["w/b\tRCPT (C)\n0,4\t2,850", "w/b,Sand (kg/m3)\n0.4,1.050"])
def test_a_separator_against_the_files_habit_is_refused(read, text):
    assert "thousands separator" in read(text).problems[0].message


@pytest.mark.parametrize("header", ["Cement class", "Cement grade", "Cement strength class"])
def test_a_cements_class_joins_its_type(read, header):
    rows = read(f"Cement type,{header},w/b\nCEM I,42.5 R,0.5\nCEM II/B-S,32.5,0.5\nCEM I,,0.4").rows
    assert rows["cement_type"].tolist() == ["CEM I 42.5 R", "CEM II/B-S 32.5", "CEM I"]
