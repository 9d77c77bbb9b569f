"""The MICP evidence on record. The bundled results are published; added ones are made up."""

import io
import json
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife import kb
from mixlife.models.lab import micp_evidence, micp_summary
from mixlife.models.screening import screen
from mixlife.models.screening.what_if import what_if

# Worked out from the transcribed abstracts with Python's csv and statistics modules alone, and for
# surface charge from Li et al.'s 13,000 and 9,200 C. Papers, studies, studies with a figure;
# median, least and greatest change; studies with a best case, a null and an adverse result.
SUMMARY = {
    ("dnssm", "surface"): (1, 1, 1, -25, -40, -10, 0, 0, 0),
    ("dnssm", "mixed-in"): (1, 1, 1, -14.4, -14.4, -14.4, 1, 0, 0),
    ("charge_passed", "surface"): (1, 1, 1, -29.2, -29.2, -29.2, 0, 0, 0),
    ("charge_passed", "mixed-in"): (2, 2, 2, -33.5, -57, -1, 1, 0, 0),
    ("carbonation_depth", "surface"): (1, 1, 1, -27.5, -30, -25, 0, 0, 0),
    ("strength", "mixed-in"): (14, 13, 10, 18.75, -10.56, 33, 4, 3, 2),
    ("strength", ""): (4, 4, 4, 26.92, 22.44, 30, 3, 0, 0),
    ("water_absorption", "surface"): (1, 1, 1, -77.5, -90, -65, 0, 0, 0),
    ("water_absorption", "mixed-in"): (2, 2, 2, -37.1, -48, -29.2, 0, 0, 0),
    ("water_absorption", ""): (1, 1, 1, -16.62, -16.62, -16.62, 1, 0, 0),
    ("sorptivity", "mixed-in"): (5, 5, 4, -63, -78, -22, 2, 0, 0),
}


@pytest.fixture(scope="module")
def evidence():
    return micp_evidence()


def test_the_summary_matches_an_independent_calculation(evidence):
    found = micp_summary().fillna({"application": ""}).set_index(["property", "application"])
    assert list(found.index) == list(SUMMARY)
    for place, figures in SUMMARY.items():
        assert found.loc[place].drop("better").tolist() == pytest.approx(figures, abs=0.05), place
    assert (evidence["source"].nunique(), evidence["study"].nunique()) == (24, 23)


def test_each_transcribed_effect_is_on_record_once(evidence, reference):
    table = pd.read_csv(reference.parent / "bundle" / "micp-effects.csv")
    names = {"compressive_strength": "strength", "chloride_migration": "dnssm"}
    table = table.replace({"property": names}).assign(best_case=table["best_case"] == "yes")
    held = evidence[evidence["source"] != "li2024"].assign(
        change_pct_low=-evidence["reduction_high_pct"].fillna(evidence["reduction_pct"]),
        change_pct_high=-evidence["reduction_low_pct"].fillna(evidence["reduction_pct"]),
    )
    order = ["source", "property", "change_pct_low"]
    columns = [*order, "change_pct_high", "best_case", "control", "treated", "age_days"]
    columns += ["material", "application", "organism"]
    given, found = (
        frame.sort_values(order)[columns].fillna({"application": "", "organism": ""})
        for frame in (table, held)
    )
    for ours, theirs in zip(found.to_numpy().tolist(), given.to_numpy().tolist(), strict=True):
        assert ours == pytest.approx(theirs, abs=0.05, nan_ok=True)


@given(st.lists(st.integers(0, 45), max_size=30))
def test_a_study_weighs_once_however_many_rows_it_has(evidence, picks):
    again = [evidence[evidence["study"] == evidence["study"][pick]] for pick in picks]
    found = micp_summary(pd.concat([evidence, *again], ignore_index=True))
    pd.testing.assert_frame_equal(found, micp_summary(evidence))


def test_benefit_and_harm_follow_the_property(db):
    cases = [
        ("strength", 10, 10, None, "benefit"),
        ("strength", -10, -10, None, "adverse"),
        ("resistivity", 0, 20, None, "benefit"),
        ("resistivity", None, None, "lower", "adverse"),
        ("charge_passed", 10, 10, None, "adverse"),
        ("charge_passed", None, None, "higher", "adverse"),
        ("bulk_diffusion", None, None, "lower", "benefit"),
        ("dnssm", -5, 8, None, "no effect"),
        ("dnssm", 0, 0, None, "no effect"),
        ("dnssm", -3, -3, "no change", "no effect"),
    ]
    columns = ["property", "change_low_pct", "change_high_pct", "reported_change"]
    table = pd.DataFrame([case[:4] for case in cases], columns=columns)
    kb.add(table.assign(treatment="MICP"), source_key="Lab")
    own = micp_evidence().query("not bundled")
    assert own["outcome"].tolist() == [case[4] for case in cases]
    diffusion = micp_summary(own).set_index("property").loc["bulk_diffusion"]
    assert diffusion["with_figure"] == 0 and pd.isna(diffusion["median_change_pct"])


def test_only_bacteria_against_a_control_are_summarised(run, db, samples):
    run("micp", samples / "08_micp_trials.csv", "--save", "Lab", "--skip-invalid")
    silane = {"property": "charge_passed", "treatment": "silane", "change_low_pct": -95}
    kb.add(silane, source_key="Lab")
    found = micp_summary(micp_evidence().query("source == 'Lab' and property == 'charge_passed'"))
    assert found["min_change_pct"].min() == pytest.approx(100 * (3027 / 4270 - 1), abs=0.05)
    assert "Not compared: Lab" in run("micp", "--summary").stderr


def test_the_table_json_and_csv_agree(run):
    summary = micp_summary()
    as_json = pd.DataFrame(json.loads(run("micp", "--summary", "--format", "json").stdout))
    as_csv = pd.read_csv(io.StringIO(run("micp", "--summary", "--format", "csv").stdout))
    for frame in (as_json, as_csv):
        pd.testing.assert_frame_equal(frame, summary, check_dtype=False)
    text = run("micp").stdout
    assert max(map(len, text.splitlines())) <= 80
    for part in (
        "Strength mixed-in 14 13 +19 % −11 to +33 % 4 3 2",
        "Abstracts favour the best case",
        "no replicates",
        "Adverse: anon2020-spray-dried",
        "0.0289 0.0093 −68 %",
        "Effects of spray-dried co-cultured bacteria on cement mortar (2020)",
    ):
        assert part in " ".join(text.split())


def test_the_screening_report_gives_the_evidence_eight_lines(run):
    text = run("screen", "--mix", "w_b=0.4").stdout
    lines = text[text.index("MICP treatment") : text.index("mixlife micp")].splitlines()
    assert len(lines) == 8 and "3 null, 2 adverse" in text


@pytest.mark.parametrize(
    "table",
    [
        "property,treatment,control_value,treated_value,unit\nsorptivity,MICP,0.2,0.126,mm/h^0.5",
        "trial,treatment,age_days,sorptivity,best_case\nT,control,28,0.2,\nT,MICP,28,0.126,yes",
    ],
    ids=["effect", "trial"],
)
def test_a_new_result_is_found_everywhere_until_it_is_undone(run, db, tmp_path, table):
    file, page, export = (tmp_path / name for name in ("new.csv", "page.html", "export.csv"))
    file.write_text(table)
    assert run("add", file, "--source", "NewLab", "--title", "Made up").exit_code == 0
    before = micp_evidence()
    assert "NewLab" in run("query", "--treatment", "micp", "--property", "sorptivity").stdout
    assert "{NewLab," in run("cite", "--treatment", "micp").stdout
    assert "Made up" in run("micp").stdout
    report = run("screen", "--mix", "w_b=0.4", "--html", page, "--sections", "all").stdout
    assert re.search("NewLab( T)?, Sorptivity −37 %", report)
    assert "−37 %" in page.read_text("utf-8") and "Made up" in page.read_text("utf-8")
    run("export", export, "--source", "NewLab")
    run("undo")
    assert "NewLab" not in run("micp").stdout and kb.query(where="bundled=no").empty
    assert run("add", export).exit_code == 0
    pd.testing.assert_frame_equal(micp_evidence(), before)


def test_dead_cells_are_listed_and_not_summarised(evidence):
    own = evidence[evidence["source"] == "anon-synechocystis"]
    assert own["treatment"].tolist() == ["micp", "UV-treated cells"]
    assert micp_summary(own)["min_change_pct"].tolist() == [25.54]


def test_an_adverse_trial_leads_the_report_and_bounds_the_what_if(run, db):
    trial = {"trial": "T", "treatment": ["control"] * 3 + ["MICP"] * 3, "age_days": 28}
    trial |= {"application": [None] * 3 + ["mixed-in"] * 3}
    kb.add(pd.DataFrame(trial | {"dnssm": [9.9, 10, 10.1, 12.4, 12.5, 12.6]}), source_key="Lab")
    effects = {"property": ["sorptivity", "water_absorption", "carbonation_depth"]}
    effects |= {"change_low_pct": [-30, -20, None], "reported_change": [None, None, "no change"]}
    effects |= {"treatment": "MICP", "application": "surface"}
    kb.add(pd.DataFrame(effects), source_key="Paper")
    mix = "w_b=0.4,dnssm=14,age_days=28"
    text = " ".join(run("screen", "--mix", mix, "--micp", "mixed-in").stdout.split())
    for part in (
        "Yours, counted above: Lab T, Dnssm +25 %",
        "Carbonation: surface −28 % (1 of 2: 1 null)",
        "17.5 14.0 12.0 low to moderate resistance",
        "(reported figure, no replicates); the worst is Lab's",
        "(with replicates, increase shown)",
    ):
        assert part in text


def test_results_with_no_figure_give_no_what_if(db):
    effect = {"property": "charge_passed", "treatment": "MICP", "application": "surface"}
    kb.add(effect | {"reported_change": "higher"}, source_key="Lab")
    mix = "w_b=0.4,charge_passed=2400,age_days=28"
    evidence = micp_evidence().query("source != 'li2024'")
    row = what_if(screen(mix).assessment, evidence, "surface").iloc[-1]
    assert pd.isna(row["best_case"]) and not row["classes"]
    assert row["evidence"] == "1 result from 1 source; 1 with no figure, 1 of them adverse"
