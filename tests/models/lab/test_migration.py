"""All readings here are made up. The expected values were worked out independently."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife.kb import MixlifeError, query
from mixlife.models.lab import Disc, migration, migration_test, read_worksheet

DEPTHS = [18.5, 20, 21.5, 19, 22, 20.5, 18.5]
WORKED = {"hours": 24, "thickness_mm": 50, "temperature_c": 22, "depth_mm": 20}
TYPED = ["--hours", 24, "--thickness", 50, "--temperature", "21,23"]
HEADER = "Specimen,Mix,L [mm],U [V],t [h],T [°C],x1,x2,x3,x4,x5,x6\n"


def disc(**changes):
    readings = {"voltage": 30, "hours": 24, "thickness_mm": 50, "temperatures_c": [21, 23]}
    return Disc(**{**readings, "depths_mm": DEPTHS, **changes})


def sheet(tmp_path, text):
    path = tmp_path / "sheet.csv"
    path.write_text(text, encoding="utf-8")
    return path


def test_worked_example_by_each_equation():
    at_three_voltages = migration.nt_build_492(voltage=np.array([30, 15, 60]), **WORKED)
    assert at_three_voltages == pytest.approx([9.210, 18.547, 4.635], abs=5e-4)
    assert migration.nt_build_492_full(voltage=30, **WORKED) == pytest.approx(9.230, abs=5e-4)
    assert migration.fixed_30_volts(voltage=30, **WORKED) == pytest.approx(8.921, abs=5e-4)


def test_paper_1_refuses_other_voltages():
    outcome = migration_test([disc(), disc(voltage=60, specimen="b")], "paper-1")
    assert outcome.results["method"].tolist() == ["RCM, fixed 30 V"]
    assert "30 V only" in outcome.refused["reason"].item()


@given(st.floats(10, 60), st.floats(6, 96), st.floats(3, 45))
def test_the_two_forms_agree_and_rise_with_depth(voltage, hours, depth):
    readings = {**WORKED, "voltage": voltage, "hours": hours, "depth_mm": depth}
    simple = migration.nt_build_492(**readings)
    assert migration.nt_build_492_full(**readings) == pytest.approx(simple, rel=0.005)
    assert migration.nt_build_492(**{**readings, "depth_mm": depth + 1}) > simple


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"voltage": 2}, "impossible"),
        ({"voltage": float("nan")}, "impossible"),
        ({"hours": None}, "no duration"),
        ({"temperatures_c": [21, None]}, "final temperature is blank"),
        ({"temperatures_c": [None, 21]}, "initial temperature is blank"),
        ({"temperatures_c": [None, None]}, "no temperature"),
        ({"temperatures_c": [295]}, "impossible"),
        ({"thickness_mm": 0.05}, "broke through|impossible"),
        ({"depths_mm": [*DEPTHS[:6], -1]}, "impossible"),
        ({"depths_mm": [*DEPTHS[:6], 50]}, "broke through"),
        ({"depths_mm": [0.1] * 7}, "below the range"),
    ],
)
def test_one_bad_disc_does_not_block_the_others(changes, reason):
    outcome = migration_test([disc(specimen="bad", **changes), disc()])
    assert outcome.refused["reason"].str.contains(reason).tolist() == [True]
    assert outcome.results["n"].tolist() == [1]


def test_an_outlier_is_kept_and_pointed_out():
    outcome = migration_test([disc(), disc(), disc(depths_mm=[40] * 5)])
    assert outcome.results["n"].item() == 3
    assert "scatter" in outcome.results["deviations"].item()
    assert "only 5 valid depths" in outcome.results["deviations"].item()


def test_sample_worksheet(samples):
    outcome = migration_test(read_worksheet(samples / "06_ntb492_worksheet.csv"))
    expected = [9.210, 10.024, 8.979, 2.524, 2.604, 24.163]
    assert outcome.specimens["dnssm"].tolist() == pytest.approx(expected, abs=5e-4)
    results = outcome.results
    assert results["dnssm"].tolist() == pytest.approx([9.40, 2.56, 24.16], abs=0.005)
    assert results["sd"][0] == pytest.approx(0.55, abs=0.005)
    assert results["class"].tolist() == ["high", "very high", "low"]
    assert results["borderline"].fillna("").tolist() == ["moderate", "extremely high", ""]
    assert results["age_days"].tolist() == [28, 28, 28]
    refused = outcome.refused.set_index("specimen")
    assert refused.index.tolist() == ["M2-3", "M3-2", "M3-3"]
    assert "wrong voltage" in refused.loc["M3-2", "deviations"]
    assert "31 °C" in refused.loc["M3-2", "deviations"]


@pytest.mark.parametrize(
    "text",
    [
        "disc,thickness (cm),voltage,duration (min),temperature (°F),mean depth (mm)\n"
        "a,5,30,1440,71.6,20\n",
        "Sample,L,U,t,T1,T2,Average depth\n,mm,V,h,°C,°C,mm\na,50,30,24,21,23,20\n",
        "Specimen;a\nThickness [mm];50\nVoltage [V];30\nDuration;24:00\nT start;21\nT end;23\n"
        + "".join(f"Depth {n};{d}\n".replace(".", ",") for n, d in enumerate(DEPTHS, 1)),
        "Voltage: 30 V\nDuration: 24 h\nspecimen,thickness_mm,temperature_c,depth_mm\na,50,22,20\n",
    ],
)
def test_other_layouts_and_units(tmp_path, text):
    outcome = migration_test(read_worksheet(sheet(tmp_path, text)))
    assert outcome.results["dnssm"].tolist() == pytest.approx([9.210], abs=5e-4)


def test_a_mistyped_depth_is_not_dropped(tmp_path):
    path = sheet(tmp_path, HEADER + "a,M,50,30,24,22,20,2O,20,20,20,20\n")
    assert "column H: '2O'" in migration_test(read_worksheet(path)).refused["reason"].item()


@pytest.mark.parametrize(
    ("dates", "age"),
    [
        ("Cast: 2026-01-05,Test start: 2026-02-02", 28),
        ("Cast: 15/01/2026,Test start: 12/02/2026", 28),
        ("Cast: 01/15/2026,Test start: 02/12/2026", 28),
        ("Cast: 5 Jan 2026,Test start: 2 Feb 2026", 28),
        ("Cast: 01/02/2026,Test start: 02/03/2026", None),
    ],
)
def test_dates_give_an_age_only_if_they_have_one_reading(tmp_path, dates, age):
    path = sheet(tmp_path, f"{dates}\n{HEADER}a,M,50,30,24,22,20,20,20,20,20,20\n")
    (found,) = read_worksheet(path)
    assert found.age_days == age
    assert bool(found.faults) == (age is None)


def test_a_file_without_a_header_says_what_is_needed(tmp_path):
    with pytest.raises(MixlifeError, match="no header"):
        read_worksheet(sheet(tmp_path, "a,b\n1,2\n"))


def test_command_with_typed_readings(run):
    depths = ",".join(map(str, DEPTHS))
    done = run("lab", "migration", "--voltage", 30, *TYPED, "--depths", depths, "--format", "json")
    assert json.loads(done.stdout)["dnssm"] == pytest.approx(9.210, abs=5e-4)


def test_saving_takes_all_or_nothing_unless_told(run, samples, db):
    command = ["lab", "migration", samples / "06_ntb492_worksheet.csv", "--save", "MadeUpLab"]
    refused = run(*command)
    assert refused.exit_code == 1
    assert "high, borderline moderate" in refused.stdout
    assert query("dnssm", where="source=MadeUpLab").empty
    assert run(*command, "--skip-invalid").exit_code == 0
    stored = query("dnssm", source="MadeUpLab")
    assert stored["value"].tolist() == pytest.approx([9.40, 2.56, 24.16], abs=0.005)
    assert stored["n"].tolist() == [3, 2, 1]
    assert set(stored["method"]) == {"NT Build 492"}


def test_treated_discs_are_averaged_and_stored_apart_with_their_scatter(run, db, tmp_path):
    lines = [
        f"{name},M,50,30,24,22{f',{depth}' * 6},{treatment}"
        for name, depth, treatment in zip(
            "ABCD", (20, 21, 10, 11), ("none", "", "MICP", "MICP"), strict=True
        )
    ]
    path = sheet(tmp_path, HEADER.replace("\n", ",Treatment\n") + "\n".join(lines))
    assert "M (MICP)" in run("lab", "migration", path, "--age", 28, "--save", "Lab").stdout
    stored = query(source="Lab").sort_values("value")
    assert stored["treatment"].tolist() == ["micp", None]
    assert stored["sd"].tolist() == pytest.approx([0.339, 0.348], abs=0.005)
    evidence = json.loads(run("micp", "--format", "json").stdout)
    assert [row["verdict"] for row in evidence if row["source"] == "Lab"] == ["reduction shown"]


def test_slips_and_remarks_are_pointed_out_and_an_average_is_no_disc(tmp_path):
    lines = [
        "SD-1,M,50,30,24,22,8,8,45,9,8,9,",
        "B,M,50,30,24,22,8,8,9,9,8,9,leaked",
        "C,M,50,30,24,22,8,8,95,9,8,9,",
        "Average,M,50,30,24,22,8,8,27,9,8,9,",
    ]
    path = sheet(tmp_path, HEADER.replace("\n", ",Remark\n") + "\n".join(lines))
    found = migration_test(read_worksheet(path))
    assert found.specimens["depth_mm"].tolist() == [14.5, 8.5]
    assert found.specimens["deviations"].tolist() == [
        "check the depth of 45 mm, far from the median 8.5",
        'remark "leaked"',
    ]
    assert "95 mm is impossible" in found.refused["reason"].item()


def test_a_typed_decimal_comma_is_not_taken_for_two_temperatures(run):
    done = run("lab", "migration", "--temperature", "22,5")
    assert done.exit_code == 2 and "decimal point" in done.stderr


@pytest.mark.parametrize("word", ["not treated", "Non-treated", "unbehandelt", "témoin", "n/a"])
def test_a_control_in_other_words_is_averaged_with_the_control(cases, tmp_path, word):
    text = (cases / "mixes" / "not-treated.csv").read_text("utf-8").replace("not treated", word)
    results = migration_test(read_worksheet(sheet(tmp_path, text))).results
    assert results["n"].tolist() == [2] and results["treatment"].isna().all()


def test_a_disc_that_could_be_a_control_is_refused(cases, tmp_path):
    text = (cases / "mixes" / "not-treated.csv").read_text("utf-8").replace("not treated", "water")
    refused = migration_test(read_worksheet(sheet(tmp_path, text))).refused
    assert "could be a control" in refused["reason"].item()


@pytest.mark.parametrize(
    "text",
    [
        "Specimen,U (V),t (h),L (mm),T (°C),Depth (mm),,,,\n"
        ",,,,,1,2,3,4,5\nA,30,24,50,22,18,19,20,21,22",
        "试件编号,电压/V,通电时间/h,试件厚度/mm,温度/℃,平均渗透深度/mm\nA,30,24,50,22,20",
        "Probe;Spannung [V];Prüfdauer [h];Höhe [mm];Temperatur [°C];"
        "mittlere Eindringtiefe [mm]\nA;30;24;50;22;20",
        "Specimen,A\nU (V),30\nt (h),24\nL (mm),50\nT (°C),22\n"
        "x1,18\nx2,x\nx3,19\nx4,20\nx5,21\nx6,22",
    ],
)
def test_worksheets_in_other_layouts_and_languages(tmp_path, text):
    (path := tmp_path / "discs.csv").write_text(text, encoding="utf-8")
    specimens = migration_test(read_worksheet(path)).specimens
    assert specimens[["specimen", "depth_mm"]].to_numpy().tolist() == [["A", 20]]
    assert specimens["dnssm"][0] == pytest.approx(9.210, abs=0.001)


def test_castings_of_one_mix_are_separate_tests(tmp_path, run):
    lines = ["Mix,Cast,Test start,U (V),t (h),L (mm),T (°C),mean depth"]
    lines += ["A,2026-01-05,2026-02-02,30,24,50,22,20", "A,2026-06-01,2026-06-29,30,24,50,22,25"]
    (path := tmp_path / "discs.csv").write_text("\n".join(lines), encoding="utf-8")
    records = migration_test(read_worksheet(path)).records()
    assert records[["cast_date", "test_date", "n"]].to_numpy().tolist() == [
        ["2026-01-05", "2026-02-02", 1],
        ["2026-06-01", "2026-06-29", 1],
    ]
    assert "A, cast 2026-06-01" in run("lab", "migration", path).stdout
