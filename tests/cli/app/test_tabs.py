"""Each tab, driven through Streamlit's test client and compared with its command."""

import io
import json
import re
from html import unescape

import pandas as pd
import pytest

from mixlife import kb

pytest.importorskip("streamlit")
from streamlit.testing.v1 import AppTest

from mixlife.cli.app.fields import Mixes, Upload, as_files
from mixlife.kb import MixlifeError

MARINE = {"cover_mm": 75, "life_years": 100, "temperature_c": 10, "surface_chloride_pct": 3}
MARINE_OPTIONS = "--exposure XS3 --cover 75 --life 100 --temperature 10 --surface-chloride 3"


def opened(name):
    script = f"""
from mixlife.cli.app import {name}, work
with work.reported():
    {name}.show()
"""
    return ran(AppTest.from_string(script, default_timeout=300))


def ran(app):
    app = app.run()
    assert not app.exception
    return app


def upload(app, key, *files):
    files = [(f.name, f.read_bytes()) if hasattr(f, "read_bytes") else f for f in files]
    return ran(app.file_uploader(key).set_value([(*file, "text/csv") for file in files]))


def choose(app, key, value):
    return ran(app.button_group(key).set_value(value))


def pieces(app, tag, kind=""):
    """The text of each element of a kind, as a browser would show it."""
    page = "".join(element.proto.body for element in app.get("html") if kind in element.proto.body)
    return [unescape(text) for text in re.findall(rf"<{tag}\b[^>]*>([^<]*)</{tag}>", page)]


def messages(app, kind):
    return "\n".join(pieces(app, "p", f"message {kind}"))


def figures_in(texts):
    return re.findall(r"\d[\d,]*(?:\.\d+)?", " ".join(texts))


def test_screening_gives_the_commands_numbers(run, samples):
    file = samples / "01_supplier_submittals.xlsx"
    app = choose(opened("screening"), "screen", "File")
    app.multiselect("exposure").select("XS3")
    app.button_group("screen-micp").set_value("surface")
    for name, value in MARINE.items():
        app.number_input(name).set_value(value)
    upload(app, "screen-files", file)

    command = ["screen", file, *MARINE_OPTIONS.split(), "--micp", "surface"]
    found, *_ = app.session_state["screen-report"].result
    printed = pd.read_csv(io.StringIO(run(*command, "--format", "csv").stdout))
    numeric = printed.dropna(how="all", axis=1).select_dtypes("number")
    pd.testing.assert_frame_equal(found.mixes[list(numeric)], numeric, check_dtype=False)
    titles = pieces(app, "h2")
    assert titles[0].startswith("Verdicts · XS3") and "What if · surface MICP treatment" in titles
    assert set(printed["verdict"]) <= {cell.removesuffix(" *") for cell in pieces(app, "td")}


def test_a_half_given_site_says_what_is_missing():
    app = opened("screening")
    app.multiselect("exposure").select("XS3")
    ran(app.number_input("cover_mm").set_value(50))
    assert "--surface-chloride" in messages(app, "error") and not pieces(app, "td")


def test_typed_and_pasted_mixes_agree():
    app = choose(opened("screening"), "screen", "Text")
    typed = pieces(ran(app.text_area("screen-text").input("mix=A, w_b=0.4, slag_pct=50\n")), "td")
    pasted = pieces(ran(app.text_area("screen-text").input("Mix\tw/b\tGGBS %\nA\t0,4\t50")), "td")
    assert typed == pasted and typed[:3] == ["A", "50 % slag", "0.40"]


def test_names_come_out_as_typed_and_never_meet_markdown(names, named_mixes):
    app = choose(opened("screening"), "screen", "File")
    upload(app, "screen-files", ("*a*.csv", named_mixes + b"<b>**bad**</b>,4,380,0,28,5\n"))
    assert set(names) <= set(pieces(app, "td"))
    assert "*a*.csv, row 11" in messages(app, "warning")
    assert "<b>**bad**</b>" in messages(app, "warning")
    marked = [
        e.value for kind in ("markdown", "caption", "error", "warning") for e in app.get(kind)
    ]
    assert not [text for text in marked for name in (*names, "bad") if name in text]


def test_control_characters_in_a_name_do_not_break_the_chart():
    app = choose(opened("screening"), "screen", "Text")
    ran(app.text_area("screen-text").input("mix=a\x01\uffffb,w_b=0.4"))
    assert any("90 % ranges over" in text for text in pieces(app, "p"))


@pytest.mark.parametrize(
    "content", [b"", b"%PDF-1.7", b"PK\x03\x04 cut short", b"a,b\nx,y\n", bytes(range(256))]
)
def test_a_bad_upload_shows_the_readers_message(content, run, tmp_path):
    (tmp_path / "bad.csv").write_bytes(content)
    app = upload(
        choose(opened("screening"), "screen", "File"), "screen-files", tmp_path / "bad.csv"
    )
    assert f"Error: {messages(app, 'error')}\n" == run("screen", tmp_path / "bad.csv").stderr


def test_a_misspelt_cell_can_be_settled():
    app = choose(opened("screening"), "screen", "File")
    upload(app, "screen-files", ("m.csv", b"mix,Mix type,w/b\nA,concrete,0.4\nB,concerte,0.5\n"))
    assert '--cell "Mix type" concerte concrete' in messages(app, "error")
    ran(app.text_area("screen-cells").input('--cell "Mix type" concerte concrete'))
    assert not messages(app, "error") and "B" in pieces(app, "td")


def test_a_doubtful_header_can_be_settled():
    app = choose(opened("screening"), "screen", "File")
    upload(app, "screen-files", ("m.csv", b"mix,w/b,cement,FA\nA,0.4,300,350\n"))
    assert "--column" in messages(app, "error")
    assert "HEADER=MEANING" in messages(ran(app.text_area("screen-columns").input("FA")), "error")
    ran(app.text_area("screen-columns").input('--column "FA=fly_ash, kg/m3"'))
    assert pieces(app, "td")[1].split() == ["54", "%", "fly", "ash"]


def test_the_typed_table_names_its_own_rows():
    rows = [("A", None, None, "0,4"), (None,) * 4, ("B", None, None, "4")]
    reading = Mixes(rows=tuple(row + (None,) * 9 for row in rows)).read()
    assert reading.rows[["mix", "w_b"]].to_numpy().tolist() == [["A", 0.4]]
    assert reading.problems[0].place.startswith("Table, row 3")


@pytest.mark.parametrize("name", ["../up.csv", "C:\\lab\\up.csv", "..", ""])
def test_an_upload_stays_in_its_folder_and_goes_with_it(name):
    with pytest.raises(MixlifeError) as raised, as_files([Upload(name, b"x")]) as (path,):
        assert path.read_bytes() == b"x" and path.parents[1].name.startswith("mixlife-")
        raise MixlifeError(f"{path} is wrong")
    assert str(raised.value) == f"{path.name} is wrong"
    assert not path.parents[1].exists()


def test_browsing_lists_what_query_lists(run):
    app = ran(opened("browsing").text_input("browse-where").input("w_b<0.35; slag_pct>=50"))
    conditions = ["--where", "w_b<0.35", "--where", "slag_pct>=50"]
    printed = json.loads(
        run("query", "--property", "dnssm", *conditions, "--format", "json").stdout
    )
    assert printed and app.dataframe[0].value["key"].tolist() == [row["key"] for row in printed]
    assert "**w**" in messages(ran(app.text_input("browse-where").input("**w**<1")), "error")


def test_every_property_can_be_browsed():
    app = opened("browsing")
    for index in range(len(app.selectbox("browse-property").options)):
        ran(app.selectbox("browse-property").select_index(index))
        assert len(app.dataframe) or "No record" in messages(app, "notice")


def test_adding_waits_for_the_button_and_can_be_undone(db, samples):
    files = [samples / n for n in ("02_phd_mixes.csv", "03_phd_results.csv", "05_phd_refs.bib")]
    expected = kb.add(files, dry_run=True)
    app = upload(opened("adding"), "add-0-files", *files)
    assert all(problem.message in messages(app, "warning") for problem in expected.problems)
    assert app.button("add").disabled and kb.history().empty

    ran(ran(app.checkbox("add-0-skip").check()).button("add").click())
    assert f"Added {len(expected.records)} records" in messages(app, "success")
    assert set(kb.query(where="bundled=no")["key"]) == set(expected.records["key"])
    ran(app.button("undo-1").click())
    assert "Took back batch 1" in messages(app, "success") and kb.history().empty
    ran(app.button("redo-1").click())
    assert kb.history()["records"].tolist() == [len(expected.records)]


def test_a_remembered_result_follows_the_records(db, named_mixes):
    app = ran(opened("browsing").text_input("browse-where").input("bundled=no"))
    assert not app.dataframe
    kb.add(pd.read_csv(io.BytesIO(named_mixes)), source_key="MadeUp")
    assert len(ran(app).dataframe[0].value) == len(named_mixes.splitlines()) - 1


def test_comparing_gives_the_commands_scores(run):
    app = ran(opened("training").multiselect("train-models").set_value(["ridge"]))
    app.number_input("train-ridge-alpha").set_value(300)
    app.button_group("train-split").set_value(["study"])
    ran(app.button("compare").click())
    command = ["evaluate", "dnssm", "--model", "ridge", "--set", "alpha=300", "--split", "study"]
    printed = next(line for line in run(*command).stdout.splitlines() if line.startswith("ridge"))
    assert " ".join(printed.split()) in " ".join(pieces(app, "td"))
    assert "changed" in messages(ran(app.number_input("train-ridge-alpha").set_value(1)), "warning")


def test_a_saved_model_predicts_as_on_the_command_line(db, run):
    app = ran(opened("training").multiselect("train-models").set_value(["ridge"]))
    app.text_input("save-name").input("mine")
    assert "Saved 'mine'" in messages(ran(app.button("save").click()), "success")
    assert "already saved" in messages(ran(app.button("save").click()), "error")

    mix = "w_b=0.4,slag_pct=50"
    app = opened("predicting")
    app.selectbox("predict-model").select("mine")
    ran(app.text_area("predict-text").input(mix))
    printed = run("predict", "dnssm", "--mix", mix, "--model", "mine").stdout
    row = next(line for line in printed.splitlines() if line.startswith("mix 1"))
    assert figures_in(pieces(app, "td")) == figures_in([row])


def test_explaining_a_mix_gives_the_commands_values(run):
    mix = "mix=$x$,w_b=0.4,slag_pct=50"
    app = opened("explaining")
    app.selectbox("explain-model").select("ridge")
    ran(app.toggle("explain-own").set_value(True)).text_area("explain-text").input(mix)
    choose(app, "explain-view", "shap")
    printed = run("explain", "dnssm", "--model", "ridge", "--mix", mix).stdout
    assert " ".join(figures_in(pieces(app, "td"))) in " ".join(figures_in([printed]))
    (drawing,) = app.session_state["explained-shap"].result[1].drawings.values()
    assert pieces(app, "td") and "$x$" in drawing
