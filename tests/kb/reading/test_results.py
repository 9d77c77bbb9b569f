import pytest

from mixlife.kb.questions import OpenQuestions
from mixlife.kb.reading import read_table


def test_long_form_in_the_users_words(read, results):
    reading = read("""
        Mix,Property,Age,Value,Units
        A,Compressive strength,28 days,5800,psi
        A,Chloride migration,4 weeks,8.1e-12,m2/s
        A,Surface resistivity,56 days,21,kΩ-cm
        A,Colour,28 days,3,
        A,dnssm,28 days,8,MPa
    """)
    assert results(reading, "age_days", "reported_value", "reported_unit") == [
        ("A", "strength", 39.99, 28, "5800", "psi"),
        ("A", "dnssm", 8.1, 28, "8.1e-12", "m²/s"),
        ("A", "resistivity", 210, 56, "21", "kΩ·cm"),
    ]
    assert "not a known property" in reading.problems[0].message
    assert "not a unit of" in reading.problems[1].message


def test_each_rows_method_decides_between_migration_and_diffusion(read, results):
    reading = read("Mix,Method,D (m2/s)\nA,NT BUILD 492,1.2E-11\nB,NT 443,4.5e-12\nC,salt,2e-12\n")
    assert results(reading, "method") == [
        ("A", "dnssm", 12, "NT Build 492"),
        ("B", "bulk_diffusion", 4.5, "NT Build 443"),
    ]
    assert reading.problems[0].mix == "C"


def test_a_method_of_another_property_is_refused(read, results):
    reading = read("mix,dnssm,strength,method\nA,3,50,NT Build 492\nB,3,50,ASTM C1556\n")
    assert [result[1:] for result in results(reading, "method")] == [
        ("dnssm", 3, "NT Build 492"),
        ("strength", 50, None),
        ("strength", 50, None),
    ]
    assert "never pooled" in reading.problems[0].fix


@pytest.mark.parametrize(
    "text",
    [
        "Strength test age,Strength,Migration test age,Dnssm\n28,55,90,4.4",
        "Migration test age,Strength test age,Strength,Dnssm\n90,28,55,4.4",
        "Strength,Age (d),Dnssm,Age (d)\n55,28,4.4,90",
        "Age (d),Strength,Age (d),Dnssm\n28,55,90,4.4",
        "fc28,Dnssm,age_days\n55,4.4,90",
        "strength,dnssm,age_days\n55,4.4 (90 d),28",
    ],
)
def test_each_result_has_its_own_age(read, results, text):
    assert [r[1:] for r in results(read(text), "age_days")] == [
        ("strength", 55, 28),
        ("dnssm", 4.4, 90),
    ]


def test_scatter_belongs_to_the_result_before_it_and_takes_its_unit(read, results):
    reading = read("Mix,Strength (ksi),SD,Dnssm,RCPT (C),CoV (%)\nA,6,0.2,4,1000,5\n")
    assert [result[3] for result in results(reading, "sd")] == [1.379, None, 50]


def test_a_mean_replaces_its_specimens(read, results):
    assert len(read("Mix,Strength 1,Strength 2\nA,40,42").measurements) == 2
    reading = read("Mix,Strength 1,Strength 2,Mean strength\nA,40,42,41")
    assert results(reading, "age_days") == [("A", "strength", 41, None)]


def test_an_exposure_is_not_that_of_the_strength_beside_it(read, results):
    reading = read("Mix,CO2 (%),Exposure (months),Depth (mm),28-day strength (MPa)\nA,4,12,9,35\n")
    assert results(reading, "age_days", "exposure_days", "co2_pct") == [
        ("A", "carbonation_depth", 9, None, 365, 4),
        ("A", "strength", 35, 28, None, None),
    ]


def test_a_bad_result_spares_the_rest_of_its_row(read, results):
    reading = read("mix,w_b,dnssm,strength,charge_passed\nA,0.4,-3,0,900\n")
    assert results(reading) == [("A", "charge_passed", 900)] and reading.refused_results == 2


def test_a_mix_written_once_for_several_results(read):
    rows = read("Mix,w/b,Slag (%),Age (d),Dnssm\nA,0.4,50,28,4\n,,,90,2\nB,0.5,0,28,15\n").rows
    assert rows[["mix", "slag_pct", "age_days"]].to_numpy().tolist() == [
        ["A", 50, 28],
        ["A", 50, 90],
        ["B", 0, 28],
    ]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("X,,Y,", ["X", "X", "Y", "Y"]),
        ("X,X,,Y", ["X", "X", None, "Y"]),
        (",X", [None, "X"]),
        ("X,Y,X,", ["X", "Y", "X", None]),
    ],
)
def test_a_source_is_repeated_only_where_it_is_written_once(read, written, meant):
    text = "source,w_b\n" + "".join(f"{source},0.4\n" for source in written.split(","))
    assert read(text).rows["source"].tolist() == meant


def test_results_are_not_joined_to_a_name_that_two_mixes_have(write):
    mixes = write("source,mix,w_b\nX,REF,0.4\nY,REF,0.5\n", "mixes.csv")
    reading = read_table([mixes, write("mix,dnssm\nREF,8\n")])
    assert reading.measurements.empty and "2 mixes" in reading.problems[0].message


def test_reported_effects(read):
    reading = read("""
        source,property,treatment,application,reduction_low_pct,reduction_high_pct
        X,water_absorption,MICP,in the mixing water,42,48
        X,dnssm,MICP,surface,40,10
    """)
    effect = reading.effects.loc[0, ["source", "application", "reduction_high_pct"]]
    assert effect.tolist() == ["X", "mixed-in", 48] and len(reading.effects) == 1
    assert "low end" in reading.problems[0].message


def test_joined_tables_fill_each_others_gaps(write, results):
    mixes = write("mix,w_b,slag_pct,treatment,age_days\nA,0.4,0,MICP,28\nB,0.5,0,,28", "a.csv")
    fresh = write("mix,slump_mm\nB,120\nA,80\n", "fresh.csv")
    reading = read_table([write("mix,w_b,dnssm\nA,0.4,8\nB,0.6,9\n"), mixes, fresh])
    assert results(reading, "treatment", "age_days") == [("A", "dnssm", 8, "micp", 28)]
    assert reading.rows["slump_mm"].tolist() == [80, 120]
    assert "another w/b" in reading.problems[0].message


@pytest.mark.parametrize(
    ("cast", "tested"),
    [
        ("2026-01-05", "2026-02-02"),
        ("05.01.2026", "02.02.2026"),
        ("2026-01-05T09:30:00", "02.02.2026 14:00"),
        ("46027", "46055"),
        ("5 Jan 2026", "Feb 2 2026"),
        ("2026年1月5日", "2026/2/2"),
    ],
)
def test_dates_name_a_specimen_and_give_its_age(read, results, cast, tested):
    reading = read(f"Mix,Sample,Cast date,Test date,Strength\nA,S1,{cast},{tested},50")
    assert results(reading, "specimen_name", "cast_date", "test_date", "age_days") == [
        ("A", "strength", 50, "S1", "2026-01-05", "2026-02-02", 28)
    ]


def test_the_order_of_day_and_month_is_shown_or_asked(read):
    text = "Mix,Date,Strength\nA,05/01/2026,50\n"
    with pytest.raises(OpenQuestions, match="day or the month first") as raised:
        read(text)
    for choice, day in zip(raised.value.questions[0].choices, ("01-05", "05-01"), strict=True):
        reading = read(text, mapping={"columns": {"Date": choice}})
        assert reading.measurements["cast_date"][0] == f"2026-{day}"
    assert read(text + "A,05/13/2026,51").measurements["cast_date"][0] == "2026-05-01"


@pytest.mark.parametrize("header", ["Strength (MPa)", "Strength"])
def test_a_unit_must_fit_nearly_all_of_its_column(read, header):
    with pytest.raises(OpenQuestions, match="do not suit MPa"):
        read(f"w_b,{header}\n0.4,210\n0.4,400\n0.4,580\n0.4,150")
