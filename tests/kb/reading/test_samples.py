"""The sample files, against readings worked out apart from the code."""

import pytest
from pytest import approx

from mixlife.kb import MixlifeError
from mixlife.kb.reading import read_table


def test_supplier_submittals(samples, results):
    reading = read_table(samples / "01_supplier_submittals.xlsx")
    mixes, notes = reading.rows.set_index("mix"), " ".join(reading.notes)
    assert not reading.problems and mixes["source"].isna().all()
    assert mixes["w_b"].tolist() == approx([0.400, 0.400, 0.380, 0.381, 0.451, 0.400], abs=5e-4)
    assert mixes.loc["A", ["superplasticizer_kg_m3", "coarse_aggregate_kg_m3"]].tolist() == [
        3.2,
        1070,
    ]
    assert mixes.loc["D", ["silica_fume_kg_m3", "water_kg_m3"]].tolist() == [20, 160]
    assert mixes.loc["B", ["cement_type", "slag_pct"]].tolist() == ["CEM III/B 42,5 N-SR", 0]
    assert (mixes.loc["E", "declared_w_b"], mixes.loc["F", "metakaolin_kg_m3"]) == (0.4, 120)
    found = results(reading, "age_days", "specimen")
    assert [result[:4] for result in found if result[1] != "strength"] == [
        ("A", "dnssm", 10.4, 28),
        ("B", "dnssm", 2.6, 28),
        ("C", "dnssm", 3.1, 91),
        ("F", "charge_passed", 820, 56),
    ]
    assert ("C", "strength", 58, 28, "cube") in found
    assert all(text in notes for text in ("0.451", "0.473 without", "sheet Notes"))


def test_mixes_and_results_in_two_files(samples, results):
    reading = read_table([samples / "02_phd_mixes.csv", samples / "03_phd_results.csv"])
    assert (len(reading.rows), len(reading.measurements), reading.refused_results) == (9, 27, 8)
    mixes = reading.rows.set_index(["source", "mix"])
    masses = [f"{name}_kg_m3" for name in ("cement", "fly_ash", "water", "superplasticizer")]
    assert mixes.loc[("Madeup2021", "FA25"), masses].tolist() == [285, 95, 171, 1.9]
    dose = mixes["superplasticizer_kg_m3"]
    assert (dose["Fictif2019", "REF"], dose["MyLab", "L1"]) == (3.456, 0)
    assert dose.isna()["MyLab", "L2"] and "1.08" in " ".join(reading.notes)
    found = results(reading, "age_days", "sd", "n", "method")
    assert ("REF", "dnssm", 8.1, 365, 0.9, 3, "NT Build 492") in found
    assert ("S50", "strength", 49.1, 28, 1.2, None, None) in found
    assert "read from Fig. 4" in reading.measurements.query("value == 2.4")["note"].item()
    assert [problem.mix for problem in reading.problems] == ["L3", "S65-SF5", "L2", "L3", "L4"]
    assert "S65SF5" in reading.problems[1].fix and "19.6" in reading.problems[2].fix
    assert reading.problems[0].place == "02_phd_mixes.csv, row 11, column D"


def test_a_mapping_joins_the_misspelt_mix(samples, results):
    files = [samples / "02_phd_mixes.csv", samples / "03_phd_results.csv"]
    reading = read_table(files, mapping={"values": {"Mix": {"S65-SF5": "S65SF5"}}})
    assert ("S65SF5", "dnssm", 0.5, "<", 365) in results(reading, "qualifier", "age_days")


def test_us_paper(samples):
    reading = read_table(samples / "04_phd_us_paper.tsv")
    masses = [f"{name}_kg_m3" for name in ("cement", "water", "fine_aggregate", "coarse_aggregate")]
    assert reading.rows.loc[0, masses].tolist() == approx([390.4, 156.0, 700.1, 1038.2], abs=0.05)
    values = reading.measurements.groupby("property")["value"].agg(list)
    assert set(values.index) == {"strength", "charge_passed", "bulk_diffusion"}
    assert values["bulk_diffusion"] == approx([6.34, 3.48, 2.25], abs=0.005)
    assert values["charge_passed"] == [2850, 1420, 1000]
    assert values["strength"][0] == approx(43.0, abs=0.05)
    assert "cylinder" in reading.measurements["specimen"][0]
    assert all(
        text in " ".join(reading.notes) for text in ("fine_aggregate, inferred", "1.53 L/m³")
    )


def test_micp_trials(samples):
    found = read_table(samples / "08_micp_trials.csv").measurements
    first = found[found["trial"] == "T1"]
    assert first["treatment"].tolist() == [None] * 3 + ["micp"] * 3 + ["medium"] * 3
    assert set(found["property"]) == {"charge_passed"} and set(found["method"]) == {"ASTM C1202"}
    assert set(found["cells_per_ml"].dropna()) == {1e5, 1e7}
    assert set(found["application"].dropna()) == {"surface"} and found["specimen"].isna().all()


def test_carbonation(samples, results):
    reading = read_table(samples / "09_carbonation.csv")
    assert [result[2:] for result in results(reading, "qualifier", "exposure_days", "co2_pct")] == [
        (0, "=", 0, 3),
        (2.5, "=", 7, 3),
        (5.2, "=", 28, 3),
        (8.4, "=", 70, 3),
        (2.6, "=", 365, 0.04),
        (13.1, "=", 28, 20),
        (0.5, "<", 14, 0.04),
    ]
    assert reading.measurements.loc[4, ["method", "sheltered"]].tolist() == [
        "natural carbonation",
        1,
    ]
    assert [problem.mix for problem in reading.problems] == ["RAC100", "RAC100"]
    assert "0.05 % or 5 %" in reading.problems[0].fix and "no unit" in reading.problems[1].message


def test_old_summary_is_refused_whole_until_it_is_declared(samples, results):
    path = samples / "10_old_summary.csv"
    with pytest.raises(MixlifeError) as error:
        read_table(path)
    for reason in ("ratios to cement", "'FA' is ambiguous", "'age'", "10 orders", "mapping="):
        assert reason in str(error.value)
    columns = {"C": "cement, parts", "W": "water, parts", "FA": "fine_aggregate, parts"}
    columns |= {"CA": "parts", "age": "days", "D": "dnssm, 1e-12 m2/s"}
    reading = read_table(path, mapping={"columns": columns})
    assert reading.rows["w_b"].tolist() == [0.45, 0.5, 0.4]
    assert results(reading) == [("X1", "dnssm", 8.5)] and len(reading.problems) == 2
