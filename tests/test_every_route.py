"""A mix gets one answer by every route, and every output shows it. The mixes are made up."""

import html
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import mixlife
from mixlife import kb
from mixlife.models.predict import default_model

SITE = {"exposure": "XS3", "cover_mm": 75, "life_years": 100}
SITE |= {"temperature_c": 10, "surface_chloride_pct": 3}
NUMBERS = ["w_b", "slag_pct", "dnssm", "dnssm_high", "strength", "carbonation_depth", "beta"]
WORDS = ["class", "basis", "reasons", "verdict", "reason", "next_test"]
few = settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])

MIX = st.fixed_dictionaries(
    {
        "w_b": st.integers(30, 65).map(lambda x: x / 100),
        "binder_kg_m3": st.integers(30, 48).map(lambda x: 10 * x),
    },
    optional={
        "cement_type": st.sampled_from(["CEM I 52.5N", "CEM III/A", "P·O 42.5"]),
        "slag_pct": st.integers(5, 45),
        "fly_ash_pct": st.integers(5, 25),
        "silica_fume_pct": st.sampled_from([5, 25]),
        "dnssm": st.integers(2, 20),
        "age_days": st.sampled_from([28, 91]),
    },
)
MIXES = st.lists(MIX, min_size=2, max_size=4).map(
    lambda mixes: [{"mix": f"M{n}", **mix} for n, mix in enumerate(mixes)]
)


def as_masses(mix):
    binder, masses = mix["binder_kg_m3"], {}
    for name in ("slag", "fly_ash", "silica_fume"):
        masses[f"{name}_kg_m3"] = mix.get(f"{name}_pct", 0) * binder / 100
    masses |= {"cement_kg_m3": binder - sum(masses.values()), "water_kg_m3": mix["w_b"] * binder}
    kept = ("mix", "cement_type", "dnssm", "age_days")
    return {name: mix[name] for name in kept if name in mix} | masses


def answers(mixes):
    return mixlife.screen(mixes, **SITE).mixes.set_index("mix").sort_index()


def assert_same(found, expected):
    np.testing.assert_allclose(found[NUMBERS], expected[NUMBERS], rtol=1e-5, atol=1e-5)
    assert found[WORDS].fillna("").values.tolist() == expected[WORDS].fillna("").values.tolist()


@few
@given(mixes=MIXES)
def test_masses_or_shares_from_a_file_a_frame_a_dict_or_text(tmp_path, mixes):
    expected, masses = answers(mixes), list(map(as_masses, mixes))
    pd.DataFrame(masses).to_csv(tmp_path / "mixes.csv", index=False)
    typed = [",".join(f"{name}={value}" for name, value in mix.items()) for mix in mixes]
    both = [masses[0], *mixes[1:]]
    for route in (masses, pd.DataFrame(mixes), tmp_path / "mixes.csv", typed, both):
        assert_same(answers(route), expected)


@few
@given(mixes=MIXES, data=st.data())
def test_alone_or_among_others_in_any_order(mixes, data):
    expected = answers(mixes)
    assert_same(answers(data.draw(st.permutations(mixes))), expected)
    assert_same(answers(mixes[0]), expected.iloc[:1])


@few
@given(mixes=MIXES, data=st.data())
def test_the_order_of_a_sources_results_changes_nothing(mixes, data):
    mixes = [mix | {"source": "Plant"} for mix in mixes]
    mixes += [mixes[0] | {"strength": 50, "specimen": "cube"}]
    mixes += [mixes[0] | {"strength": 41, "specimen": "cylinder"}]
    found, expected = answers(data.draw(st.permutations(mixes))), answers(mixes)
    np.testing.assert_allclose(found[NUMBERS], expected[NUMBERS], rtol=1e-5, atol=1e-5)
    assert found["verdict"].tolist() == expected["verdict"].tolist()


@few
@given(mixes=MIXES)
def test_a_stored_or_corrected_mix_is_the_mix_that_was_given(db, mixes):
    model, mixes = default_model("dnssm"), [mix | {"age_days": 28} for mix in mixes]
    given_ = [as_masses(mix) | {"dnssm": None, "water_absorption": 4} for mix in mixes]
    mixlife.add(given_, source_key="Mine")
    stored = mixlife.query(source="Mine")
    untested = [mix | {"dnssm": None} for mix in mixes]
    expected = mixlife.predict("dnssm", untested)["value"].tolist()
    assert mixlife.predict("dnssm", stored)["value"].tolist() == pytest.approx(expected, rel=1e-5)
    assert model.predict(stored)["value"].tolist() == pytest.approx(expected, rel=1e-5)

    kb.correct(stored["key"][0], {"slag_pct": 48}, "made up")
    corrected = mixlife.query(source="Mine").iloc[:1]
    typed = mixlife.screen(untested[0] | {"slag_pct": 48}).mixes
    columns = ["w_b", "cement_pct", "cement_kg_m3", "slag_kg_m3", "water_kg_m3"]
    np.testing.assert_allclose(corrected[columns], typed[columns])
    kb.undo()
    kb.undo()


@few
@given(mixes=MIXES)
def test_table_csv_json_and_html_agree(run, tmp_path, monkeypatch, mixes):
    monkeypatch.setenv("COLUMNS", "200")
    pd.DataFrame(mixes).to_csv(path := tmp_path / "mixes.csv", index=False)
    command = ["screen", path, "--exposure", "XS3", "--cover", 75, "--life", 100]
    command += ["--temperature", 10, "--surface-chloride", 3]
    table = run(*command, "--details", "--html", tmp_path / "report.html").stdout
    page = (tmp_path / "report.html").read_text("utf-8")
    rows = [
        html.unescape(re.sub("<[^>]*>", "  ", row)) for row in re.findall("(?s)<tr>.*?</tr>", page)
    ]
    from_csv = pd.read_csv(io.StringIO(run(*command, "--format", "csv").stdout))
    from_json = pd.DataFrame(json.loads(run(*command, "--format", "json").stdout)["mixes"])
    assert_same(from_csv.set_index("mix"), answers(mixes))
    assert_same(from_json.set_index("mix").astype(dict.fromkeys(NUMBERS, float)), answers(mixes))

    for mix in from_csv.to_dict("records"):
        grade = "cannot tell" if pd.isna(mix["class"]) else f"{mix['class']} ("
        for lines in (table.splitlines(), [" ".join(row.split()) for row in rows]):
            own = [line for line in lines if re.match(rf" *(\d+ +)?{mix['mix']} ", line)]
            decision, verdict, chloride = own[:3]
            assert mix["verdict"] in decision
            assert verdict.split()[0] == str(mix["rank"]) and mix["verdict"] in verdict
            assert ("> 500" in verdict) == (mix["life_high_qualifier"] == ">")
            assert grade in chloride and mix["basis"] in chloride
            assert ("~" in chloride) == (mix["basis"] != "measured")
