"""Each tab without a browser, compared with its command."""

import io
import json
import re
import zipfile
from html import unescape

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb import MixlifeError
from mixlife.kb.vocabulary import PROPERTIES

pytest.importorskip("shiny")
from mixlife.cli.app.history import shown
from mixlife.cli.app.layout import TABS
from mixlife.cli.app.uploads import Upload, as_files, with_newer

MARINE = {"cover_mm": "75", "life_years": "100", "temperature_c": "10", "surface_chloride_pct": "3"}
MARINE_OPTIONS = "--exposure XS3 --cover 75 --life 100 --temperature 10 --surface-chloride 3"
OPTION = re.compile(r"(?<![\w-])--[a-z]|mixlife [a-z]+ |'mixlife")


class Open:
    """A tab, and its last reply. No reply may name a command or an option."""

    def __init__(self, name, /, *files, **values):
        self.tab, self.values = TABS[name](), {}
        self.set(**values)
        if files:
            self.drop(*files)

    def _take(self, reply):
        if reply.job:
            job = reply.job
            reply = self.tab.act(lambda: job.finish(job.call()))
        self.reply, self.html = reply, "".join([reply.status or "", *reply.slots.values()])
        assert not OPTION.search(re.sub("<[^>]*>", " ", self.html))
        return self

    def set(self, **values):
        self.values |= values
        return self._take(self.tab.respond(dict(self.values)))

    def drop(self, *files, field="files"):
        files = [(f.name, f.read_bytes()) if hasattr(f, "read_bytes") else f for f in files]
        uploads = [Upload(*file) for file in files]
        return self._take(self.tab.act(lambda: self.tab.receive(field, uploads)))

    def click(self, action, value=None):
        if value is None:
            value = unescape(re.search(f'action="{action}" data-value="([^"]*)', self.html)[1])
        return self._take(self.tab.respond(dict(self.values), action, value))

    def download(self, name):
        return self.click("download", name).reply.file[1]

    def csv(self, name):
        return pd.read_csv(io.BytesIO(self.download(name)))

    def texts(self, tag):
        return [unescape(text) for text in re.findall(rf"<{tag}\b[^>]*>([^<]*)</{tag}>", self.html)]

    def said(self, kind):
        boxes = re.findall(rf'<div class="message {kind}".*?</div>', self.html, re.DOTALL)
        return "\n".join(unescape(text) for text in re.findall("<p>([^<]*)", "".join(boxes)))

    def answer(self, answer):
        return self.set(**{re.search('name="(answer:[^"]*)', self.html)[1]: answer})


@pytest.fixture
def printed(run):
    return lambda *args: pd.read_csv(io.StringIO(run(*args, "--format", "csv").stdout))


def figures_in(texts):
    return re.findall(r"\d[\d,]*(?:\.\d+)?", " ".join(texts))


def test_screening_gives_the_commands_numbers(printed, samples):
    file = samples / "01_supplier_submittals.xlsx"
    tab = Open("screen", file, way="File", exposure=["XS3"], micp="surface", **MARINE)
    expected = printed("screen", file, *MARINE_OPTIONS.split(), "--micp", "surface")
    same = expected.columns.drop("cost_note")  # which ends in advice for a terminal
    pd.testing.assert_frame_equal(tab.csv("screening.csv")[same], expected[same])
    assert "What if · surface MICP treatment" in tab.texts("h2")
    assert set(expected["verdict"]) <= {cell.removesuffix(" *") for cell in tab.texts("td")}
    assert 0 < len(tab.download("decision.html")) < len(tab.download("screening.html"))


def test_a_us_deck_is_answered_in_its_own_units(cases):
    requirement = {"exposure": ["C2", "F3"], "max_charge": "1500", "units": "us"}
    tab = Open("screen", cases / "life" / "us-deck.csv", way="File", **requirement)
    assert "psi" in tab.html and "fails" in tab.texts("td")


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ({"cover_mm": "50"}, "“Surface chloride”"),
        (MARINE | {"cover_mm": "deep"}, "The cover"),
        (MARINE | {"life_years": "-4"}, "The life"),
    ],
)
def test_a_message_names_the_field(values, field):
    tab = Open("screen", way="Text", lines="w_b=0.4", exposure=["XS3"], **values)
    assert field in tab.said("error") and not tab.texts("td")


def test_the_grid_typed_lines_and_pasted_cells_agree():
    cells = ["A", "", "", "0,4", "", "", "50", *[""] * 7]
    ways = [
        {"way": "Table", "grid": [cells]},
        {"way": "Text", "lines": "mix=A, w_b=0.4, slag_pct=50\n"},
        {"way": "Text", "lines": "Mix\tw/b\tGGBS %\nA\t0,4\t50"},
    ]
    grid, typed, pasted = (Open("screen", **way).texts("td")[:7] for way in ways)
    assert grid == typed == pasted and typed[:3] == ["A", "50 % slag", "0.40"]


def test_the_grid_names_its_own_rows_and_marks_examples():
    rows = [["Example A", "", "", "0,4"], [""] * 4, ["B", "", "", "4"]]
    tab = Open("screen", grid=[row + [""] * 10 for row in rows])
    assert "Table, row 3" in tab.said("warning")
    assert "made-up examples" in tab.download("decision.html").decode()


def test_names_come_out_as_typed(names, named_mixes):
    tab = Open("screen", ("*a*.csv", named_mixes + b"<b>bad</b>,4,380,0,28,5\n"), way="File")
    assert set(names) <= set(tab.texts("td")) and "<script>" not in tab.html
    assert "*a*.csv, row 11" in tab.said("warning") and "<b>bad</b>" in tab.said("warning")
    assert "'=1+1" in tab.csv("screening.csv")["mix"].tolist()


def test_control_characters_in_a_name_do_not_break_the_chart():
    tab = Open("screen", way="Text", lines="mix=a\x01\uffffb,w_b=0.4")
    assert b"<svg" in tab.download("figure-ranges.svg")


@pytest.mark.parametrize("content", [b"", b"%PDF-1.7", b"PK\x03\x04 cut short"])
def test_a_bad_upload_shows_the_readers_message(content, run, tmp_path):
    (tmp_path / "bad.csv").write_bytes(content)
    tab = Open("screen", tmp_path / "bad.csv", way="File")
    assert f"Error: {tab.said('error')}\n" == run("screen", tmp_path / "bad.csv").stderr


def test_no_table_brings_up_an_option(cases):
    for file in sorted(cases.glob("*/*.*")):
        tab = Open("add", file)
        assert tab.said("error") or tab.texts("button"), file.name


def test_the_readers_questions_are_answered_from_lists():
    file = ("m.csv", b"mix,Mix type,w/b\nA,concrete,0.4\nB,concerte,0.5\n")
    tab = Open("screen", file, way="File")
    assert "Answer each question" in tab.said("error") and "concrete" in tab.texts("option")
    assert "B" in tab.answer("concrete").texts("td")

    file = ("m.csv", b"mix,w/b,cement,FA\nA,0.4,300,350\n")
    tab = Open("screen", file, way="File").answer("fly_ash, kg/m3")
    assert tab.texts("td")[1].split() == ["54", "%", "fly", "ash"]
    again = Open("screen", file, way="File")
    again.drop(("m.toml", tab.download("mapping.toml")), field="mapping_file")
    assert again.texts("td") == tab.texts("td")


@pytest.mark.parametrize("name", ["../up.csv", "C:\\lab\\up.csv", "..", ""])
def test_an_upload_stays_in_its_folder_and_goes_with_it(name):
    with pytest.raises(MixlifeError) as raised, as_files([Upload(name, b"x")]) as (path,):
        assert path.read_bytes() == b"x" and path.parents[1].name.startswith("mixlife-")
        raise MixlifeError(f"{path} is wrong")
    assert str(raised.value) == f"{path.name} is wrong"
    assert not path.parents[1].exists()


@pytest.mark.parametrize(
    ("name", "rows", "replaces"),
    [
        ("LAB.csv", "X,0.6\n", True),
        ("lab v2.csv", "A,0.41\nB,0.45\nC,0.5\n", True),
        ("lab v2.csv", "D,0.55\nA,0.41\nB,0.45\nC,0.5\n", True),
        ("lab v2.csv", 'A,"0,41"\nB,"0,450"\nC,"0,50"\n', True),
        ("other.csv", "A,0.41\nB,0.46\nC,0.5\n", False),
        ("next month.csv", "B,0.45\nC,0.5\nD,0.55\n", False),
        ("empty.csv", "", False),
    ],
)
def test_only_a_corrected_copy_replaces_a_file(name, rows, replaces):
    first = Upload("lab.csv", b"mix,w/b\nA,0.4\nB,0.45\nC,0.5\n")
    held, said = with_newer([first], [Upload(name, f"mix,w/b\n{rows}".encode())])
    assert (first not in held) == bool(said) == replaces


def test_predicting_takes_years_of_exposure_and_an_age(printed):
    mix = "w_b=0.55,binder_kg_m3=320"
    tab = Open("predict", way="Text", lines=mix, property="carbonation_depth")
    assert "“Time of exposure”" in tab.said("error")
    tab.set(exposure_days="10", time_unit="years")
    expected = printed("predict", "carbonation_depth", "--mix", f"{mix},exposure_days=3650")
    assert tab.csv("predicted-carbonation_depth.csv")["value"].equals(expected["value"])

    tab.set(property="strength", predicted_age="90", specimen="cube")
    expected = printed("predict", "strength", "--mix", f"{mix},age_days=90,specimen=cube")
    assert tab.csv("predicted-strength.csv")["value"].equals(expected["value"])
    assert "cube" in tab.texts("td") and "default" in tab.texts("h2")[0]


def test_a_measured_result_keeps_its_own_age_in_a_prediction(printed, tmp_path):
    (tmp_path / "m.csv").write_text("mix,w_b,age_days,dnssm\nA,0.4,28,9\nA,0.4,365,\n")
    expected = printed("predict", "dnssm", tmp_path / "m.csv")["value"].iloc[-1]
    tab = Open(
        "predict", way="Text", lines="mix=A,w_b=0.4,age_days=28,dnssm=9", predicted_age="365"
    )
    assert tab.csv("predicted-dnssm.csv")["value"].item() == pytest.approx(expected)


def test_a_measured_cube_is_not_shown_as_a_cylinder():
    lines = "mix=A,w_b=0.4,age_days=28,strength=62,specimen=cube"
    tab = Open("predict", way="Text", lines=lines, property="strength", specimen="cylinder")
    assert tab.csv("predicted-strength.csv")["measured"].isna().all()
    assert tab.set(specimen="cube").csv("predicted-strength.csv")["measured"].item() == 62


def test_profiles_and_remaining_life_give_the_commands_numbers(printed, samples):
    cores, survey = samples / "quay-cores.csv", samples / "quay-cover.csv"
    expected = printed("lab", "profile", cores)
    pd.testing.assert_frame_equal(Open("profiles", cores).csv("profiles.csv"), expected)

    tab = Open("remaining", cores, binder_kg_m3="380")
    assert "“Mean cover”" in tab.said("error")
    tab.drop(survey, field="cover_survey")
    expected = printed("life", "remaining", cores, "--binder", 380, "--cover-survey", survey)
    pd.testing.assert_frame_equal(tab.csv("remaining-life.csv"), expected)
    report = tab.download("remaining-life.html").decode()
    assert "The chance that corrosion has begun" in report and "<img" in report


def test_any_twelve_profiles_can_be_drawn():
    slices = [(5, 2.1), (15, 1.2), (25, 0.6), (35, 0.25), (45, 0.1)]
    rows = [f"C{core},30,{depth},{content}" for core in range(14) for depth, content in slices]
    table = "\n".join(["Core,Age (years),Depth (mm),Chloride (% of binder)", *rows])
    tab = Open("profiles", ("cores.csv", table.encode()), **{"drawn:14": "12"})
    assert set(tab.csv("figure-profiles.csv")["profile"]) == {"C12", "C13"}


def test_browsing_lists_what_query_lists(run):
    conditions = {"column:0": "w_b", "sign:0": "<", "limit:0": "0,35"}
    conditions |= {"column:1": "slag_pct", "sign:1": ">=", "limit:1": "50"}
    tab = Open("browse", property="dnssm", **conditions)
    where = ["--where", "w_b<0.35", "--where", "slag_pct>=50"]
    keys = [
        r["key"]
        for r in json.loads(run("query", "--property=dnssm", *where, "--format=json").stdout)
    ]
    assert keys and tab.csv("dnssm.csv")["key"].tolist() == keys
    assert "record" not in tab.reply.slots and "record" in tab.click("show").reply.slots
    assert "“Conditions”" in tab.set(**{"limit:0": "**w**"}).said("error")


def test_every_property_can_be_browsed():
    for name in PROPERTIES:
        tab = Open("browse", property=name, year_from="2020")
        assert tab.texts("td") or "No record" in tab.said("notice")


def test_a_search_finds_all_micp_evidence_and_any_author(printed):
    tab = Open("browse", search="micp")
    pd.testing.assert_frame_equal(tab.csv("micp.csv"), printed("micp"))
    assert Open("browse", search="bacteria").csv("micp.csv").equals(tab.csv("micp.csv"))
    assert "of those alone" in Open("browse", search="micp", year_from="2020").said("warning")
    assert {"Control", "Treated"} <= set(tab.texts("th"))
    assert tab.csv("records.csv")["reported_change"].notna().any()

    source = kb.sources().dropna(subset=["author", "year"]).query("records > 0").iloc[0]
    tab.set(search=f"{source['author'].split(',')[0]} et al. ({int(source['year'])})")
    assert source["source"] in set(tab.csv("records.csv")["source"])
    assert tab.download("records.bib").count(b"@") < 5


def test_adding_waits_for_the_button_and_can_be_undone(db, samples):
    files = [samples / n for n in ("02_phd_mixes.csv", "03_phd_results.csv", "05_phd_refs.bib")]
    expected = kb.add(files, dry_run=True)
    tab, browse = Open("add", *files), Open("browse", search="no-such-words")
    assert all(problem.message in tab.said("warning") for problem in expected.problems)
    assert "“Store the rest”" in tab.click("add").said("error") and kb.history().empty

    tab.set(skip_invalid=["yes"]).click("add")
    assert f"Added {len(expected.records)} records" in tab.said("success")
    assert set(kb.query(where="bundled=no")["key"]) == set(expected.records["key"])
    assert set(expected.records["source"]) <= set(browse.set().texts("option"))
    assert "Took back batch 1" in tab.click("undo").said("success") and kb.history().empty
    tab.click("redo")
    assert kb.history()["records"].tolist() == [len(expected.records)]


EARLY = "mix,w_b,strength (MPa)\nA,0.4,{}\nB,0.45,31\nC,0.5,{}\n"


def correct(tab, *files, **values):
    """Drop files on an emptied form, and say that they are a corrected copy."""
    tab.values = {}
    tab.set(**values).drop(*files)
    assert "Answer the question" in tab.said("error")
    return tab.set(**{re.search('name="(copy:[^"]*)', tab.html)[1]: "yes"})


def early(name, *values):
    return name, EARLY.format(*values).encode()


def test_a_corrected_copy_changes_only_what_was_corrected(db):
    told = {"source_key": "Berg", "title": "Made up", "year": "2026"}
    told["constants"] = "age_days=28\ncement_type=CEM III/B"
    tab = Open("add", early("lab.csv", 83, 27), **told).click("add")
    kb.exclude(kb.query(source="Berg", where="value=27")["key"].item(), "cracked")
    correct(tab, early("lab v2.csv", 38, 27))
    assert "1 record of batch 1 would go, and 1 be new." in tab.texts("p")
    assert kb.history()["batch"].tolist() == [1, 2]
    tab.click("add")
    held = kb.query(source="Berg").set_index("value")
    assert held["excluded"].dropna().to_dict() == {27: "cracked"} and 38 in held.index

    correct(
        tab, early("lab.csv", 38, 27), source_key="Berg2025", year="2025", constants="age_days=7"
    )
    tab.click("add")
    held = kb.query(where="bundled=no")
    columns = ["source", "cement_type", "age_days"]
    assert held[columns].drop_duplicates().to_numpy().tolist() == [["Berg2025", "CEM III/B", 7]]
    source = kb.sources(containing="Berg2025").iloc[0]
    assert (source["title"], int(source["year"])) == ("Made up", 2025)


def test_only_one_version_of_a_file_stands_at_a_time(db):
    tab = Open("add", early("lab.csv", 41, 27)).click("add")
    for value in (42, 43):
        correct(tab, early("lab.csv", value, 27)).click("add")
    for action, batch, value in [
        ("redo", 1, 41),
        ("redo", 2, 42),
        ("redo", 3, 43),
        ("undo", 3, 42),
    ]:
        tab.click(action, shown(batch))
        assert sorted(kb.query(source="lab")["value"]) == [27, 31, value]


def test_new_results_under_a_stored_name_are_added(db):
    Open("add", early("lab.csv", 38, 27)).click("add")
    assert "Add to the database" in Open("add", early("other.csv", 39, 28)).texts("button")
    Open("add", early("lab.csv", 39, 28), **{"copy:1": "no"}).click("add")
    assert sorted(kb.query(source="lab")["value"]) == [27, 28, 31, 38, 39]


def test_a_replacement_that_is_refused_leaves_the_first_copy(db):
    tab = Open("add", early("lab.csv", 38, 27)).click("add")
    assert correct(tab, early("lab.csv", -38, 27)).click("add").said("error")
    assert sorted(kb.query(source="lab")["value"]) == [27, 31, 38]


def test_a_batch_of_two_tables_is_not_replaced_by_one(db):
    tests = ("tests.csv", b"mix,age_days,dnssm\nA,28,9\n")
    tab = Open("add", ("mixes.csv", b"mix,w_b\nA,0.4\n"), tests, source_key="Lab").click("add")
    assert "all of its tables: mixes.csv, tests.csv" in correct(tab, tests).said("error")


def test_files_that_are_much_alike_are_not_pooled_unasked():
    table = "mix,w_b,age_days,dnssm,price per m3\nA,0.4,28,{0},1{0}0\nB,0.45,28,9,1{0}5\n"
    tab = Open("screen", ("a.csv", table.format(5).encode()), way="File")
    tab.drop(("b.csv", table.format(8).encode()))
    assert "Answer each question" in tab.said("error") and not tab.texts("td")
    assert tab.set(**{"unused:a.csv/b.csv": "a.csv"}).csv("screening.csv")["dnssm"][0] == 8


def test_comparing_gives_the_commands_scores(printed):
    chosen = {"set:forest:n_estimators": "many", "set:ridge:alpha": "0,5"}
    tab = Open("train", models=["ridge", "forest"], split=["study"], **chosen).click("compare", "")
    assert "n_estimators must be a whole number" in tab.said("error")
    many = Open("train", models=["knn"], **{"set:knn:n_neighbors": "5000"}).click("compare", "")
    assert "n_neighbors must be at most" in many.said("error")
    tab.set(**{"set:forest:n_estimators": "7"}).click("compare", "")
    command = ["evaluate", "dnssm", "--model=ridge,forest", "--split=study"]
    expected = printed(*command, "--set=ridge.alpha=0.5", "--set=forest.n_estimators=7")
    pd.testing.assert_frame_equal(
        tab.csv("scores.csv").drop(columns="settings"), expected.drop(columns="settings")
    )
    assert "★" in tab.html and "n_estimators" in "".join(tab.texts("li") + tab.texts("p"))
    assert (
        "parity-by-study.csv" in zipfile.ZipFile(io.BytesIO(tab.download("figures.zip"))).namelist()
    )
    assert "changed" in tab.set(k="3").said("warning")


def test_a_saved_model_predicts_as_on_the_command_line(db, printed):
    tab = Open("train", models=["ridge"], name="mine")
    assert "Saved 'mine'" in tab.click("save", "").said("success")
    assert "“Overwrite”" in tab.click("save", "").said("error")
    assert tab.set(card="mine").texts("td")

    mix = "w_b=0.4,slag_pct=50"
    tab = Open("predict", way="Text", lines=mix, **{"model:dnssm": "mine"})
    expected = printed("predict", "dnssm", "--mix", mix, "--model", "mine")
    pd.testing.assert_frame_equal(tab.csv("predicted-dnssm.csv"), expected)
    assert "mine" in tab.texts("h2")[0]
    assert "mine" not in Open("train", models=["ridge"], card="mine").click("delete").texts("td")


def test_explaining_a_mix_gives_the_commands_values(run):
    mix = "mix=$x$,w_b=0.4,slag_pct=50"
    tab = Open("explain", own_mixes=["yes"], way="Text", lines=mix, **{"model:dnssm": "ridge"})
    tab.click("view", "shap")
    expected = run("explain", "dnssm", "--model", "ridge", "--mix", mix).stdout
    assert tab.texts("td")
    assert " ".join(figures_in(tab.texts("td"))) in " ".join(figures_in([expected]))
    assert b"$x$" in tab.download(next(name for name in tab.tab.page.files if "svg" in name))
