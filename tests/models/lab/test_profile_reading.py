"""The profiles here are made up."""

import numpy as np
import pandas as pd
import pytest

from mixlife.kb.messages import MixlifeError, listening
from mixlife.kb.questions import OpenQuestions
from mixlife.kb.reading import read_table
from mixlife.models.lab import read_profiles

DEPTHS, LAYERS = [2.5, 7.5, 15, 25], ["0-5", "5–10", "10 - 20", "20 to 30"]
CONTENTS = {"K1": [0.4, 0.3, 0.2, 0.1], "K2": [0.5, 0.35, 0.15, 0.05]}
CL = "Chloride (% of concrete)"


def long(header, line, factor=1):
    """A table with a line for each point. A name in `once` is written on its first line alone."""
    lines = [
        line.format(
            core=core,
            once="" if at else core,
            days="" if at else 90,
            at=at + 1 + 4 * (core == "K2"),
            x=x,
            inch=x / 25.4,
            layer=LAYERS[at],
            start=[0, 5, 10, 20][at],
            end=[5, 10, 20, 30][at],
            c=round(c * factor, 6),
        )
        for core, contents in CONTENTS.items()
        for at, (x, c) in enumerate(zip(DEPTHS, contents, strict=True))
    ]
    return "\n".join([header, *lines])


def columns(header, line="{x},{a},{b}"):
    rows = zip(DEPTHS, LAYERS, *CONTENTS.values(), strict=True)
    return "\n".join([header, *(line.format(x=x, layer=s, a=a, b=b) for x, s, a, b in rows)])


def rows(header, between=""):
    lines = (f"{core},{between}{','.join(map(str, c))}" for core, c in CONTENTS.items())
    return "\n".join([header, *lines])


def block(title, core):
    points = (f"{x},{c}" for x, c in zip(DEPTHS, CONTENTS[core], strict=True))
    return "\n".join([title, f"Depth (mm),{CL}", *points, ""])


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "p.csv").write_text(text, encoding="utf-8")
        return read_profiles(tmp_path / "p.csv", **options)

    return read


def assert_as_made(found, names=("K1", "K2")):
    assert found.profiles["cause"].tolist() == [None, None]
    assert found.profiles["profile"].tolist() == [*names]
    assert found.profiles["basis"].tolist() == ["concrete"] * 2
    assert found.points["depth_mm"].tolist() == pytest.approx(DEPTHS * 2)
    assert found.points["chloride"].tolist() == pytest.approx(np.ravel([*CONTENTS.values()]), 1e-4)


@pytest.mark.parametrize(
    "text",
    [
        long(f"Core,Depth (mm),{CL}", "{core},{x},{c}"),
        long("profile,depth_mm,chloride_pct_concrete", "{core},{x},{c}"),
        long("Specimen ID,x (mm),C (wt% concrete)", "{once},{x},{c}"),
        long("Sample,Layer,Cl- [% by wt. of sample]", "{core},{layer} mm,{c}"),
        long(f"Core no.,Sample no.,Layer no.,Depth (in.),{CL}", "{core},{at},{at},{inch},{c}"),
        long(f"Core,Depth (mm),{CL}", "{core},{inch} in,{c}"),
        long(f"Core,Depth (mm),{CL}\n,mm,%", "{core},{x:E},{c}").replace("K1,7", "k1.,7"),
        long(f"Core,Depth (mm),Cl (% of binder),{CL}", "{core},{x},2,{c}"),
        long("Core,Depth (mm),Chloride,Unit", "{core},{x},{c},% of concrete"),
        long("Core,Distance from surface (mm),Cl (g/kg)", "{core},{x},{c}", 10),
        long(f"Core,Depth from the exposed surface (mm),{CL}", "{core},{x},{c}"),
        long(f"Core,Depth from (mm),Depth to (mm),{CL}", "{core},{start},{end},{c}"),
        long(f"Core,Depth (mm),,{CL}\n,from,to,", "{core},{start},{end},{c}"),
        long(f"Core,Depth range (mm),Mid-depth (mm),{CL}", "{core},{layer},{x},{c}"),
        long("Core,Depth,Acid-soluble chloride\n,mm,ppm", "{core},{x},{c}", 1e4),
        long("Core,Depth (mm),Cl (mg/kg)", "{core},{x},{c}", 1e4),
        long("Core,Depth (mm),Chloride (kg/m³)", "{core},{x},{c}", 23.5),
        long("Core,Depth (mm),Chloride content (lb/yd3)", "{core},{x},{c}", 23.5 / 0.593276),
        long("Core,Depth (mm),Cl % (by mass of concrete),Cement (%)", "{core},{x},{c}%,14"),
        long("Chloride in % by mass of concrete\nCore,Depth (mm),Cl (%)", "{core},{x},{c}"),
        long(f"Core,Depth (mm),Free Cl (%),Sample mass (g),Total {CL}", "{core},{x},0.01,5,{c}"),
        long("Bohrkern;Tiefe [mm];Chloridgehalt [M.-% Beton]", "{core};{x};{c}").replace("0.", "0,")
        .replace(".5;", ",5;"),
        long("Carotte,Profondeur (mm),Chlorures (% masse de béton)", "{core},{x},{c}"),
        columns(f"{CL}\nDepth (mm),K1,K2"),
        columns(f"Depth (mm),{CL},\n,K1,K2", "{layer},{a},{b}"),
        columns("Depth (mm),Cl K1 (% of concrete),Cl K2 (% of concrete)"),
        columns("Depth,K1,K2\nmm,% of concrete,% of concrete"),
        columns(f"{CL}\nDepth (mm),K1,K2,Mean", "{x},{a},{b},0.3"),
        columns(f"K1,,K2,\nDepth (mm),{CL},Depth (mm),{CL}", "{x},{a},{x},{b}"),
        rows(f"{CL}\nCore,0-5 mm,5-10 mm,10-20 mm,20-30 mm"),
        rows("Core,Zone," + ",".join(f"Cl at {x} mm (% of concrete)" for x in DEPTHS), "splash,"),
        rows("Core,Chloride (% of concrete) at depth (mm),,,\n,2.5,7.5,15,25"),
        rows(f"{CL}\nDepth (mm),2.5,7.5,15,25"),
        block("K1", "K1") + "\n" + block("K2", "K2"),
        block("Core: K1\nAge: 30 years", "K1") + block("Core: K2\nAge: 30 years", "K2"),
    ],
)  # fmt: skip
def test_profiles_read_the_same_however_they_are_kept(read, text):
    assert_as_made(read(text))


def test_a_workbook_may_have_a_sheet_for_each_core(tmp_path):
    with pd.ExcelWriter(tmp_path / "cores.xlsx") as book:
        pd.DataFrame({"Client": ["Port"]}).to_excel(book, sheet_name="Cover", index=False)
        for core, contents in CONTENTS.items():
            table = pd.DataFrame({"Depth (mm)": DEPTHS, CL: contents})
            table.to_excel(book, sheet_name=core, index=False)
    assert_as_made(read_profiles(tmp_path / "cores.xlsx"))


def test_a_dataframe_may_be_wide_and_in_any_order():
    frame = pd.DataFrame({"depth_mm": DEPTHS, **CONTENTS})[::-1]
    assert_as_made(read_profiles(frame, mapping={"columns": {"K1": "chloride, % of concrete"}}))


@pytest.mark.parametrize(
    ("text", "days", "age", "method"),
    [
        (long(f"Core,Exposure (d),Depth (mm),{CL}", "{once},{days},{x},{c}"), 90, None, None),
        (long(f"Core,Age (yr),x (mm),{CL}", "{core},3,{x},{c}"), 1095, None, "field exposure"),
        (long(f"Core,age_days,days,Depth (mm),{CL}", "{core},28,35,{x},{c}"), 35, 28, None),
        (long(f"Core,Age (d),Depth (mm),{CL}", "{core},28,{x},{c}"), None, 28, None),
        (columns(f"NT Build 443\n{CL}\nTime: 5 weeks\nx (mm),K1,K2"), 35, None, "NT Build 443"),
        (columns(f"{CL}\nDepth (mm),K1,K2") + "\nExposure (days),90,90", 90, None, None),
    ],
)  # fmt: skip
def test_the_time_comes_from_the_table(read, text, days, age, method):
    assert_as_made(found := read(text))
    stated = found.profiles[["days", "age_days", "method"]].astype(object)
    assert stated.where(stated.notna(), None).to_numpy().tolist() == [[days, age, method]] * 2


def test_profiles_of_one_name_are_told_apart(read):
    text = long(f"Core,Bridge,Depth (mm),{CL}", "1,{core},{x},{c}")
    assert_as_made(read(text), ["1, K1", "1, K2"])
    found = read(columns(f"{CL}\nDepth (mm),35 days,90 days"))
    assert found.profiles["days"].tolist() == [35, 90]


def test_profiles_with_no_name_or_one_name_are_never_pooled(read):
    twins = read(columns(f"Depth (mm),{CL},Depth (mm),{CL}", "{x},{a},{x},{b}"))
    assert_as_made(twins, ["column B", "column D"])
    by_mix = read(rows(f"{CL}\nMix,2.5 mm,7.5 mm,15 mm,25 mm").replace("K2", "K1"))
    assert_as_made(by_mix, ["K1, p.csv, row 3", "K1, p.csv, row 4"])
    with pytest.raises(OpenQuestions, match="Does 'Pile' tell"):
        read(f"Pile,Depth (mm),{CL}\nA,1,.5\nA,5,.3\nA,9,.1\nB,2,.6\nB,6,.2\nB,10,.1")


@pytest.mark.parametrize("header", ["Cl A (%),Cl B (%)", "A (%),B (%)", "A,B"])
def test_one_answer_serves_every_column_of_a_wide_table(read, header):
    answer = {"columns": {header.split(",")[0]: "chloride, % of concrete"}}
    assert_as_made(read(columns(f"Depth (mm),{header}"), mapping=answer), "AB")


def test_the_initial_chloride_is_in_the_unit_of_the_contents(read):
    text = long("Core,Depth (mm),Chloride (ppm)", "{core},{x},{c}", 1e4)
    assert read(text, initial_chloride=200).profiles["initial_chloride"].tolist() == [0.02] * 2
    found = read(text + "\nK2,background,100").profiles["initial_chloride"]
    assert found.tolist() == pytest.approx([np.nan, 0.01], nan_ok=True)
    with pytest.raises(MixlifeError, match="in ppm"):
        read(text, initial_chloride=0.02)


@pytest.mark.parametrize(
    ("text", "header", "answer"),
    [
        (long("Core,Depth (mm),Cl (%)", "{core},{x},{c}"), "Cl (%)", "chloride, % of concrete"),
        (long("Core,Depth (mm),Cl", "{core},{x},{c}", 1e4), "Cl", "chloride, ppm"),
        (long(f"Core,Depth,{CL}", "{core},{inch},{c}"), "Depth", "depth, inches"),
        (long(f"Core,Age,Depth (mm),{CL}", "{core},30,{x},{c}"), "Age", "age, years"),
        (long(f"Pile,Depth (mm),{CL}", "{core},{x},{c}"), "Pile", "profile"),
        (long(f"Core,Milled depth (in),{CL}", "{core},{inch},{c}"), "Milled depth (in)", "depth"),
        (columns("Depth (mm),K1,K2"), "K1", "chloride, % of concrete"),
    ],
)
def test_what_is_not_stated_is_asked(read, text, header, answer):
    with pytest.raises(OpenQuestions) as error:
        read(text)
    (question,) = error.value.questions
    assert question.header == header and answer in question.choices
    assert_as_made(read(text, mapping={"columns": {header: answer}}))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("K2,35,high", "row 10, column C: 'high' is not a number"),
        ("K2,35,-0.1", "row 10, column C: '-0.1' is no chloride content"),
        ("K2,,0.1", "row 10, column B: '' is no depth"),
        ("K2,05-Oct,0.1", "row 10, column B: '05-Oct' is no depth"),
        ("K2,46300,0.1", "row 10, column B: '46300' is too deep"),
        ("K2,7.5,0.1", "row 10 repeats the depth 7.5 mm"),
    ],
)
def test_a_bad_cell_spoils_its_own_profile_alone(read, line, cause):
    causes = read(long(f"Core,Depth (mm),{CL}", "{core},{x},{c}") + f"\n{line}").profiles["cause"]
    assert causes[0] is None and cause in causes[1]


def test_a_blank_or_a_limit_is_never_a_content(read):
    text = long(f"Core,Depth (mm),{CL}", "{core},{x},{c}") + "\nK2,35,\nK2,45,<0.01\nK2,55,n.d."
    last = read(text).points.tail(3)
    assert last["chloride"].isna().all()
    assert last["left_out"].tolist() == ["no value", "only a limit", "no value"]


def test_an_assumed_density_is_told_and_can_be_replaced(read):
    text, notices = long("Core,Depth (mm),Cl (kg/m3)", "{core},{x},{c}", 24), []
    with listening(notices.append):
        assert_as_made(read(text, density_kg_m3=2400))
        assert not notices
        read(text)
    assert "2,350" in notices[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Depth (mm),Chloride (mg/L)\n1,2\n3,1", r"'Chloride \(mg/L\)' is not understood"),
        ("mix,w_b\nA,0.4", "no table of chloride by depth"),
        (f"Depth (mm),{CL}\n", "no table of chloride by depth"),
        ("Depth (mm),Water-soluble chloride (% of cement)\n1,2\n3,1", "not total"),
        (f"Depth (mm),Depth (in),{CL}\n1,0.04,2\n3,0.12,1", "say the same thing"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(read, text, message):
    with pytest.raises(MixlifeError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "Mix,w/b,Depth (mm),Chloride (%)\nA,0.4,5,0.3",
        "Depth (mm),Cl core 1 (%),Cl core 2 (%)\n5,0.3,0.4",
        columns(f"{CL}\nDepth (mm),K1,K2"),
        rows(f"{CL}\nCore,0-5 mm,5-10 mm,10-20 mm,20-30 mm"),
        rows("Core,Chloride (% of concrete) at depth (mm),,,\n,2.5,7.5,15,25"),
        "Bohrkern;Tiefe (mm);Chloridgehalt (M.-%)\nK1;5;0,3",
    ],
)
def test_the_reader_of_mixes_points_to_that_of_profiles(tmp_path, text):
    (tmp_path / "p.csv").write_text(text, encoding="utf-8")
    with pytest.raises(MixlifeError, match="lab profile"):
        read_table(tmp_path / "p.csv")


def test_mixes_beside_profiles_are_still_read(tmp_path):
    mixes = {"mix": ["A"], "w/b": 0.4, "Carbonation depth (mm)": 4, "Chloride content (mg/L)": 9}
    with pd.ExcelWriter(tmp_path / "both.xlsx") as book:
        pd.DataFrame(mixes).to_excel(book, sheet_name="Mixes", index=False)
        profile = pd.DataFrame({"Depth (mm)": DEPTHS, CL: CONTENTS["K1"]})
        profile.to_excel(book, sheet_name="K1", index=False)
    reading = read_table(tmp_path / "both.xlsx")
    assert len(reading.rows) == 1 and any("sheet K1 holds chloride" in n for n in reading.notes)
    with pytest.raises(MixlifeError, match="lab profile"):
        read_table(profile)


def test_a_bare_percent_is_fitted_and_is_asked_about_only_to_be_stored(run, db, tmp_path):
    depths = [2, 3, 4, 5, 6, 7, 8, 9, 10, 15, 20, 25]  # of ASTM C1556's example
    contents = [0.45, 0.41, 0.326, 0.266, 0.231, 0.175, 0.183, 0.132, 0.124, 0.117, 0.08, 0.078]
    path = tmp_path / "profile.csv"
    table = pd.DataFrame({"Depth (mm)": [1, *depths], "Chloride (%)": [0.368, *contents]})
    table.to_csv(path, index=False)
    command = ("lab", "profile", path, "--days", 365, "--initial-chloride", 0.085)
    assert "0.605" in run(*command).stdout
    assert "what its % is of" in run(*command, "--save", "made-up").stderr
