import pytest

from mixlife.kb import MixlifeError
from mixlife.kb.reading import read_table


def test_grouped_headers_with_ages_totals_and_a_footnote(read, results):
    reading = read("""
        Made-up results
        Mix ID,Mix proportions (kg/m3),,,Compressive strength (MPa),,RCPT (Coulombs),
        ,OPC,FA,Water,7,28,28,90
        FA30,280,120,180,22,36,3000,900

        Mean,,,,22,36,,
        Note: means of 3, made up
    """)
    assert reading.rows[["mix", "fly_ash_pct", "w_b"]].to_numpy().tolist() == [["FA30", 30, 0.45]]
    assert [result[2:] for result in results(reading, "age_days")] == [
        (22, 7),
        (36, 28),
        (3000, 28),
        (900, 90),
    ]
    assert "Mean, 22, 36" in reading.notes[-1]


def test_a_row_of_units_and_statistics(read, results):
    reading = read("""
        Mix,Binder (kg/m3),,Air (%),Dnssm (1e-12 m2/s),,,RCPT
        ,C,Slag,%,Mean,SD,n,C
        A,300,100,2,5.5,0.4,3,900
    """)
    assert reading.rows.loc[0, ["slag_pct", "air_pct"]].tolist() == [25, 2]
    assert results(reading, "sd", "n")[0] == ("A", "dnssm", 5.5, 0.4, 3)
    assert results(reading)[1] == ("A", "charge_passed", 900)


def test_stacked_tables_are_joined_and_a_title_gives_the_property(read, results):
    reading = read("""
        Table 1: Mix proportions (lb/yd3)
        Mix,Cement,Water
        A,600,240
        B,500,250

        Table 2: Carbonation depth (mm) at 4% CO2
        Mix,28 d,56 d
        B,4,5.5

        Table 3: Compressive strength (MPa)
        Mix,7 d,28 d
        A,30,40
    """)
    assert reading.rows["cement_kg_m3"].round().tolist() == [356, 297]
    assert results(reading, "age_days", "exposure_days", "co2_pct") == [
        ("A", "strength", 30, 7, None, None),
        ("A", "strength", 40, 28, None, None),
        ("B", "carbonation_depth", 4, None, 28, 4),
        ("B", "carbonation_depth", 5.5, None, 56, 4),
    ]


def test_ages_as_bare_headers_under_a_title(read, results):
    reading = read("Compressive strength (MPa)\nMix,7,28\nA,30,40\n")
    assert results(reading, "age_days") == [("A", "strength", 30, 7), ("A", "strength", 40, 28)]


SUBMITTAL = """
    Project:,Pier 7
    Parameter,Units,OPC,30% FA,Spec limit
    Binder,,,,
    CEM I 52.5N,kg/m3,400,280,min 340
    PFA,kg/m3,,120,
    Aggregates,,,,
    10 mm,kg/m3,400,400,
    20 mm limestone,kg/m3,650,640,
    Marine sand,kg/m3,780,770,
    Free water,litres,160,168,
    Total,kg/m3,2390,2378,

    Slump,mm,S3,150,
    Compressive strength,MPa,,,
    7 days,,40,30,
    28 days,,55,48,
"""


@pytest.mark.parametrize("mirrored", [False, True])
def test_mixes_as_columns_with_sections(read, results, mirrored):
    lines = [line.strip().split(",") for line in SUBMITTAL.strip().splitlines()]
    lines = [line + [""] * (5 - len(line)) for line in lines]
    reading = read("\n".join(",".join(line[:: -1 if mirrored else 1]) for line in lines))
    columns = ["cement_type", "w_b", "fly_ash_pct", "coarse_aggregate_kg_m3"]
    assert reading.rows.set_index("mix")[columns].T.to_dict("list") == {
        "OPC": ["CEM I 52.5N", 0.4, 0, 1050],
        "30% FA": ["CEM I 52.5N", 0.42, 30, 1040],
    }
    assert ("30% FA", "strength", 48, 28) in results(reading, "age_days")
    assert not reading.problems and "Spec limit" in reading.notes[-1]


def test_a_second_row_of_names_may_have_another_order(read, results):
    reading = read("""
        Mix,A,B
        Cement (kg/m3),400,300
        Water (kg/m3),160,150
        Mix,B,A
        Dnssm 28 d (10-12 m2/s),15,9
        SD,1.5,0.9
    """)
    assert results(reading, "sd") == [("A", "dnssm", 9, 0.9), ("B", "dnssm", 15, 1.5)]


def test_mixes_named_after_materials_do_not_turn_the_table(read):
    names = ["OPC", "Slag", "Fly ash", "Silica fume", "Metakaolin", "Limestone"]
    reading = read("mix,w/b\n" + "".join(f"{name},0.4\n" for name in names))
    assert reading.rows["mix"].tolist() == names


def test_text_pasted_from_elsewhere(read):
    markdown = "```\n| Mix | w/b | Sand (kg/m3) |\n|:--|--:|---|\n| A | 0.40 | 1,050 |\n```\n"
    aligned = "Mix   w/b    Sand (kg/m3)\nA     0.40   1,050\n"
    for text in (markdown, aligned):
        rows = read(text).rows
        assert rows[["mix", "fine_aggregate_kg_m3"]].to_numpy().tolist() == [["A", 1050]]


def test_a_repeated_header_is_passed_over(read):
    assert read("mix,w_b\nA,0.4\nmix,w_b\nB,0.5\n").rows["mix"].tolist() == ["A", "B"]


def test_a_row_that_has_slipped_is_refused(read):
    reading = read("mix,slag_pct,age_days\nA,12,5,28\nB,50,28\n")
    assert reading.rows["mix"].tolist() == ["B"] and "more cells" in reading.problems[0].message


def test_sheets_are_joined_or_chosen(tmp_path, results):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Read me first"])
    for name, row in (("Results", ["dnssm", 8]), ("Mixes", ["w_b", 0.4])):
        sheet = book.create_sheet(name)
        sheet.append(["mix", row[0]])
        sheet.append([1, row[1]])
    book.save(path := tmp_path / "book.xlsx")
    reading = read_table(path)
    assert results(reading) == [("1", "dnssm", 8)] and reading.rows["w_b"].tolist() == [0.4]
    assert read_table(path, mapping={"sheet": "Mixes"}).measurements.empty
    with pytest.raises(MixlifeError, match="Choose from: Sheet, Results, Mixes"):
        read_table(path, mapping={"sheet": "Other"})


@pytest.mark.parametrize("text", ["mix,w_b\n", "1,2\n3,4\n", "mix,colour\nA,red\n"])
def test_no_table(read, text):
    with pytest.raises(MixlifeError, match="no table of mixes or results"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        ",".join(["w_b"] * 501) + "\n0.4,0.4\n",
        "dnssm,method\n" + "".join(f"8,test {number}\n" for number in range(1001)),
    ],
    ids=["headers", "methods"],
)
def test_limits_of_a_table(read, text):
    with pytest.raises(MixlifeError, match="past the limit"):
        read(text)
