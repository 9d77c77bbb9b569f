"""One thing read in several ways, from the file to the output. Every value is made up."""

import io
import json

import pandas as pd
import pytest

import mixlife
from mixlife.kb.reading import read_table
from mixlife.models.predict import default_model

SITE = ["--exposure", "XS3", "--life", 100, "--temperature", 7, "--surface-chloride", 3]
PIER = [*SITE, "--cover", 75]


def screened(run, *args):
    done = run("screen", *args, "--format", "csv")
    assert done.exit_code == 0, done.output
    return pd.read_csv(io.StringIO(done.stdout))


@pytest.mark.parametrize("index", [[0, 1, 2], ["x", "y", "z"], [7, 7, 3]])
def test_predictions_keep_the_callers_index(index):
    mixes = pd.DataFrame({"w_b": [0.6, 0.3, 0.45]}, index=index).sort_values("w_b")
    mixes["p"] = mixlife.predict("dnssm", mixes)["value"]
    mixes["s"] = mixlife.screen(mixes[["w_b"]]).mixes["dnssm"]
    assert mixes["p"].is_monotonic_increasing
    assert mixes["s"].tolist() == pytest.approx(mixes["p"].tolist())


@pytest.mark.parametrize(
    "resaved",
    [
        lambda report: report,
        lambda report: report.rename(columns=lambda name: name.replace("_", " ").upper()),
        lambda report: report[["mix", "w_b", "slag_pct", "dnssm", "dnssm_low", "dnssm_high"]],
        lambda report: report[["mix", "w_b", "slag_pct", "dnssm", "strength", "basis"]],
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_prediction_never_comes_back_as_a_measurement(run, db, tmp_path, resaved, suffix):
    report, path = resaved(screened(run, "--example", *PIER)), tmp_path / f"report.{suffix}"
    (report.to_csv if suffix == "csv" else report.to_excel)(path, index=False)
    again = screened(run, path, "--class", "moderate")
    assert "meets" not in set(again["verdict"]) and "measured" not in set(again["basis"])
    assert not again["strength_measured"].any()
    assert mixlife.add(path, source_key="x").records.empty


def test_a_screening_read_back_keeps_its_mixes_and_what_was_measured(run, samples, tmp_path):
    first = screened(run, samples / "01_supplier_submittals.xlsx", *PIER)
    first.to_csv(tmp_path / "report.csv", index=False)
    again = screened(run, tmp_path / "report.csv", *PIER)
    kept = ["mix", "w_b", "cement_kg_m3", "dnssm", "basis", "measured_dnssm", "measured_age_days"]
    kept += [
        "measured_method",
        "charge_passed",
        "charge_age_days",
        "strength",
        "specimen",
        "verdict",
    ]
    pd.testing.assert_frame_equal(again[kept], first[kept])


def test_predicted_frames_are_not_read_as_results():
    mixes = pd.DataFrame({"mix": ["A"], "w_b": 0.4})
    predicted = mixlife.predict("dnssm", mixes).rename(columns={"value": "dnssm"}).assign(w_b=0.4)
    trials = mixlife.design(resistance_class="high").mixes
    for frame in (predicted, trials, mixlife.screen(mixes).mixes):
        assert mixlife.screen(frame).results.empty


def test_what_the_table_withholds_the_other_outputs_withhold(run):
    mix = ["--mix", "w_b=0.40,silica_fume_pct=40"]
    assert "cannot tell" in run("screen", *mix).stdout
    assert screened(run, *mix)[["class", "class_chance"]].isna().all(axis=None)
    assert json.loads(run("screen", *mix, "--format", "json").stdout)["mixes"][0]["class"] is None
    assert json.loads(run("predict", "dnssm", *mix, "--format", "json").stdout)[0]["class"] is None


def test_a_life_beyond_the_horizon_is_marked_as_a_bound(run):
    mix = ["--mix", "w_b=0.4,binder_kg_m3=400,fly_ash_pct=25,dnssm=7,age_days=28", *PIER]
    assert "> 500" in run("screen", *mix, "--details").stdout
    row = screened(run, *mix).iloc[0]
    assert (row["life_high_qualifier"], row["life_high"]) == (">", 500)
    assert pd.isna(row["life_low_qualifier"]) and row["life_low"] < 500
    life = json.loads(run("life", "chloride", *mix, "--format", "json").stdout)
    assert (life["life_high_qualifier"], life["life_low_qualifier"]) == (">", None)


@pytest.mark.parametrize(
    "files", [("tested-supplier.csv", "untested-supplier.csv"), ("two-suppliers.csv",)]
)
def test_only_the_supplier_who_tested_can_meet(run, cases, files):
    paths = [cases / "mixes" / name for name in files]
    found = screened(run, *paths, *PIER)
    assert found["basis"].eq("measured").tolist() == [True, False]
    assert found["verdict"].eq("meets").tolist() == [True, False]
    assert found["calibrated_on"].isna().tolist() == [False, True]
    table = run("screen", *paths).stdout
    assert all(owner[:7] in table for owner in found["supplier"])


def test_a_file_owns_its_mixes_whatever_its_name_or_columns(run, cases, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
    tested, untested = tmp_path / "a" / "mixes.csv", tmp_path / "b" / "mixes.csv"
    tested.write_bytes((cases / "mixes" / "tested-supplier.csv").read_bytes())
    untested.write_text("Mix,Cement type,w/b,Binder,Water\nC40,CEM III/B 42.5N,0.40,400,160\n")
    assert screened(run, tested, untested, *PIER)["verdict"].eq("meets").tolist() == [True, False]


def test_results_apart_find_their_own_supplier(run, tmp_path):
    (tmp_path / "m.csv").write_text(
        "Plant,Mix,w/b\nNorth,C30,0.5\n,C40,0.4\nSouth,C30,0.5\n,C40,0.4"
    )
    (tmp_path / "r.csv").write_text("Plant,Mix,Age (d),Dnssm\nSouth,C40,28,4\n")
    found = screened(run, tmp_path / "m.csv", tmp_path / "r.csv")
    assert found["supplier"].tolist() == ["North", "North", "South", "South"]
    assert found["basis"].eq("measured").tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    "word",
    ["Würfel", "WUERFEL", "cubes", "cubo", "Kubus", "150x150x150", "150 × 150 × 150 mm", "立方体"],
)
def test_every_spelling_of_cube_is_a_cube(cases, word):
    mixes = pd.read_csv(cases / "mixes" / "cube-words.csv")

    def answer(specimen):
        found = mixlife.screen(mixes.assign(specimen=[specimen, None]), strength="C35/45").mixes
        return found[["strength", "verdict", "reason"]].to_numpy().tolist()

    assert answer(word) == answer("150 mm cube")
    assert answer(word)[1][1] == "cannot tell"


@pytest.mark.parametrize("word", ["Klotz", "cube or cylinder", "not cube"])
def test_a_word_that_names_no_one_shape_is_asked_about(cases, word):
    mixes = pd.read_csv(cases / "mixes" / "cube-words.csv").assign(specimen=[word, None])
    with pytest.raises(mixlife.MixlifeError, match="not a known specimen shape"):
        mixlife.screen(mixes)


@pytest.mark.parametrize(("method", "co2"), [("EN 12390-12", 3), ("BS EN 13295:2004", 1)])
def test_a_methods_co2_is_known_to_all(db, method, co2):
    test = {
        "mix": "A",
        "w_b": 0.5,
        "binder_kg_m3": 340,
        "carbonation_depth": 8,
        "exposure_days": 70,
    }
    by_method, stated = test | {"method": method}, test | {"co2_pct": co2}
    first, second = (
        mixlife.screen(mix, exposure="XC4", cover_mm=35, life_years=50).mixes.iloc[0]
        for mix in (by_method, stated)
    )
    assert first["carbonation_co2_pct"] == co2
    assert first[["beta", "verdict"]].tolist() == second[["beta", "verdict"]].tolist()
    values = [mixlife.predict("carbonation_depth", mix)["value"][0] for mix in (by_method, stated)]
    assert values[0] == values[1]
    mixlife.add(by_method, source_key="Lab")
    table = mixlife.training_table("carbonation_depth", inputs=["co2_pct"], source="Lab")
    assert table.frame["co2_pct"].tolist() == [co2]


@pytest.mark.parametrize(
    "mix",
    [
        {"w_b": 0.4, "cement_kg_m3": 200, "slag_kg_m3": 200},
        {"Water (kg/m3)": 160, "Cement (kg/m3)": 200, "GGBS (kg/m3)": 200},
    ],
)
def test_the_model_itself_reads_masses(mix):
    expected = mixlife.predict("dnssm", "w_b=0.4,slag_pct=50")["value"][0]
    assert expected < 0.5 * mixlife.predict("dnssm", "w_b=0.4")["value"].item()
    for given in (mix, pd.DataFrame([mix])):
        assert default_model("dnssm").predict(given)["value"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "mix", ["cement_type=CEM I,binder_kg_m3=380,slag_pct=70", "mix=A,cement_type=CEM I", "mix=A"]
)
@pytest.mark.parametrize(
    "requirement", [["--class", "high"], ["--strength", "C20/25"], [*PIER, "--min-cement", 150]]
)
def test_a_mix_with_no_w_b_gets_no_class_and_no_rank(run, mix, requirement):
    row = screened(run, "--mix", mix, *requirement).iloc[0]
    assert row["verdict"] == "cannot tell" and "w/b" in row["reason"] + row["next_test"]
    assert row[["dnssm", "class", "strength", "rank"]].isna().all()
    assert "w/b" in run("screen", "--mix", mix).stdout.split("Basis")[1]


def test_a_basis_column_sets_aside_only_what_it_calls_predicted():
    rows = {"Mix": ["A", "B"], "w/b": 0.4, "Charge (C)": [900, 800], "Basis": ["lab", "Estimated"]}
    assert mixlife.screen(rows).results["value"].tolist() == [900]


def test_an_empty_row_keeps_its_place_in_the_index():
    mixes = pd.DataFrame({"w_b": [0.4, None, 0.5]}, index=list("abc"))
    assert mixlife.predict("dnssm", mixes)["value"].isna().to_dict() == {"a": 0, "b": 1, "c": 0}


def test_a_sheet_without_results_takes_none_from_its_namesake(run, tmp_path):
    mix = {"Mix": "C40", "Cement type": "CEM III/B 42.5N", "w/b": 0.4, "Binder (kg/m3)": 400}
    with pd.ExcelWriter(tmp_path / "bids.xlsx") as book:
        pd.DataFrame([mix | {"Dnssm 28 d": 2.5}]).to_excel(book, sheet_name="North", index=False)
        pd.DataFrame([mix]).to_excel(book, sheet_name="South", index=False)
    found = screened(run, tmp_path / "bids.xlsx", *PIER)
    assert found["verdict"].eq("meets").tolist() == [True, False]
    assert found["supplier"].str[-5:].tolist() == ["North", "South"]


@pytest.mark.parametrize("owners", [{"Bidder": "AB"}, {"Supplier": "AA", "Plant": "NS"}])
def test_every_column_of_owners_keeps_mixes_apart(owners):
    mixes = {name: [*letters] for name, letters in owners.items()}
    mixes = pd.DataFrame(mixes | {"mix": "C40", "w_b": 0.4, "dnssm": [3, None]})
    assert mixlife.screen(mixes).mixes["basis"].eq("measured").tolist() == [True, False]


def test_two_suppliers_results_do_not_join_one_mix(run, tmp_path):
    (tmp_path / "m.csv").write_text("Mix,w/b\nC40,0.4\n")
    (tmp_path / "r.csv").write_text("Supplier,Mix,Dnssm\nNorth,C40,3\nSouth,C40,9\n")
    done = run("screen", tmp_path / "m.csv", tmp_path / "r.csv")
    assert done.exit_code and "Several suppliers" in done.output


def test_one_figure_for_several_tests_is_not_read_back_as_a_test():
    mixes = {"mix": [*"AAB"], "w_b": 0.4, "age_days": [28, 90, 28], "dnssm": [3, 9, 4]}
    report = mixlife.screen(pd.DataFrame(mixes)).mixes
    assert report["dnssm_results"].tolist() == [2, 1]
    assert read_table(report).measurements["value"].tolist() == [4]


@pytest.mark.parametrize("kept", [["class_chance"], ["verdict", "reason", "next_test"]])
def test_a_report_cut_down_is_still_a_report(kept):
    report = mixlife.screen("w_b=0.4", strength="C30/37").mixes
    assert read_table(report[["mix", "w_b", "dnssm", *kept]]).measurements.empty


@pytest.mark.parametrize(
    ("method", "co2"),
    [
        ("EN 12390-12 (1% CO2)", 1),
        ("accelerated, 4 % CO₂, after natural curing", 4),
        ("accelerated (natural curing)", None),
        ("non-accelerated", 0.04),
        ("natürliche Karbonatisierung", 0.04),
        ("EN 12390-10", 0.04),
    ],
)
def test_the_words_of_a_method_give_its_co2(method, co2):
    test = {"w_b": 0.5, "carbonation_depth": 8, "exposure_days": 70, "method": method}
    found = mixlife.screen(test).mixes["carbonation_co2_pct"][0]
    assert found == co2 if co2 else pd.isna(found)


def test_a_w_b_edited_in_stored_records_is_checked_against_their_masses(db):
    mixlife.add({"mix": "A", "water_kg_m3": 160, "binder_kg_m3": 400, "dnssm": 5}, source_key="Lab")
    records = mixlife.query("dnssm", source="Lab")
    assert not read_table(records).notes
    assert "the masses give 0.400" in read_table(records.assign(w_b=0.5)).notes[0]
