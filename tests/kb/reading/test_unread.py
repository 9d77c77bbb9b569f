"""A column that is not understood is asked about, unless it cannot matter. All are made up."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mixlife.kb.questions import OpenQuestions
from mixlife.kb.reading import read_table

ADDITIONS = ("Fly ash", "Slag", "Silica fume", "Limestone")
SHARES = [f"{name}_pct" for name in ("cement", "fly_ash", "slag", "silica_fume", "limestone")]


@st.composite
def tables(draw):
    """Draw a table of mixes in one of the usual forms, and the header of one constituent."""
    size = draw(st.integers(1, 5))

    def column(low, high, zeros=False):
        numbers = st.integers(low, high)
        numbers = st.just(0) | numbers if zeros else numbers
        return pd.Series(draw(st.lists(numbers, min_size=size, max_size=size)))

    names = draw(st.lists(st.sampled_from(ADDITIONS), unique=True, max_size=3))
    parts = {"Cement": column(150, 500)} | {name: column(1, 120, zeros=True) for name in names}
    binder, water = sum(parts.values()), column(130, 210)
    unit = draw(st.sampled_from(["", " (kg/m3)"]))
    form = draw(st.sampled_from(["masses", "all shares", "additions in %"]))
    table = {f"{name}{unit}": mass for name, mass in parts.items()}
    if form != "masses":
        listed = parts if form == "all shares" else names
        table = {f"{name} (%)": (100 * parts[name] / binder).round(2) for name in listed}
    if draw(st.booleans()):
        table[f"Binder{unit}"] = binder
    if draw(st.booleans()):
        table[f"Water{unit}"] = water
    if draw(st.booleans()):
        table |= {f"Sand{unit}": column(600, 900), f"Gravel{unit}": column(850, 1150)}
    constituents = [*table]
    if draw(st.booleans()):
        table["w/b"] = (water / binder).round(draw(st.sampled_from([2, 3])))
    table["Strength (MPa)"] = column(20, 80)
    return pd.DataFrame(table), draw(st.sampled_from(constituents or ["Strength (MPa)"]))


@settings(max_examples=150)
@given(tables(), st.sampled_from(["Xyz", "Zawartość", "Z7", "M", "Var_3"]))
def test_an_unknown_header_never_changes_w_b_or_a_share_unasked(table, word):
    frame, header = table
    renamed = frame.rename(columns={header: word + "".join(header.partition(" (")[1:])})
    try:
        rows, right = (read_table(each).rows[["w_b", *SHARES]] for each in (renamed, frame))
    except OpenQuestions:
        return
    if frame[header].any():  # where only zeros describe a mix, they become unknown
        pd.testing.assert_frame_equal(rows, right, atol=1e-6)


MASSES = "Cement,Fly ash,Water,Sand,Gravel,Strength"


@pytest.mark.parametrize(
    "text",
    [
        f"{MASSES},w/b,Xyz\n300,100,160,750,1050,45,0.40,35",
        f"{MASSES},Binder,Xyz (kg/m3)\n300,100,160,750,1050,45,400,35",
        f"{MASSES},Xyz (mm)\n300,100,160,750,1050,45,35",
        f"{MASSES},Xyz\n300,100,160,750,1050,45,0.42",
        f"{MASSES},Xyz\n300,100,160,750,1050,45,31000",
        f"{MASSES},Xyz\n300,100,160,750,1050,45,red",
        f"{MASSES},Steel fibre (kg/m3)\n300,100,160,750,1050,45,35",
        f"{MASSES},Sand density (kg/m3)\n300,100,160,750,1050,45,1600",
    ],
)
def test_what_cannot_matter_is_named_and_passed_over(read, text):
    reading = read(text)
    assert reading.rows.loc[0, ["w_b", "fly_ash_pct"]].tolist() == [0.4, 25]
    assert any(note.startswith("Not read: ") for note in reading.notes)


@pytest.mark.parametrize(
    ("text", "cause", "likeliest"),
    [
        (f"{MASSES},Xyz\n300,100,160,750,1050,45,35", "no stated w/b", "MEANING"),
        ("Cement,Water,w/c,Xyz\n300,150,0.5,120", "no stated w/b|too light", "MEANING"),
        (f"{MASSES},w/b,Xyz\n300,100,160,750,550,45,0.4,480", "too light", "MEANING"),
        (
            "Cement,Slag,Water,w/b,Xyz (%)\n300,100,160,0.4,0\n300,100,160,0.4,30",
            "levels",
            "MEANING",
        ),
        ("w_b,slaag_pct\n0.4,5", "may be slag", "slag"),
        ("w_b,Fly ash (Drax) [%]\n0.4,25", "may be fly_ash", "fly_ash"),
        ("w_b,Xyz (MPa)\n0.4,45", "may be strength", "strength"),
        ("w_b,Strength,Xyz strength\n0.4,45,4", "may be strength", "ignore"),
        ("Cement,Water,Admixture (kg/m3)\n300,160,90", "part of the mix", "MEANING"),
        ("w_b,Strength at 400 °C (MPa)\n0.4,45", "may be strength", "MEANING"),
        ("w_b,Basınç dayanımı (MPa)\n0.4,45", "may be strength", "strength"),
        ("w_b,CO2 (%),X (mm)\n0.4,20,9.5", "no result without it", "MEANING"),
        ("w_b,FTC,CS (MPa),DCS (MPa)\n0.5,100,34,28", "may be strength", "MEANING"),
        ("Cement,Slag,Water,w/b,Sand,NCA,Xyz\n400,50,180,0.4,800,900,20", "recycled", "MEANING"),
        ("Abc,Xyz\n300,160", "nothing gives the w/b", "MEANING"),
    ],
)
def test_what_may_matter_is_asked(read, text, cause, likeliest):
    with pytest.raises(OpenQuestions, match=cause) as raised:
        read(text)
    assert raised.value.questions[-1].likeliest == likeliest


def test_a_table_says_what_it_lacks(read):
    assert "only results are read" in read("Mix,Strength\nA,40").notes[0]
    assert "known as a test result" in read("w_b,Tensile strength\n0.4,4").notes[0]


def test_a_bare_value_is_asked_about_by_its_unit():
    table = pd.DataFrame({"w/b": [0.4, 0.5], "Test value (N/mm2)": [55, 44]})
    with pytest.raises(OpenQuestions, match="it may be strength") as asked:
        read_table(table)
    assert asked.value.questions[0].choices == ("strength", "ignore")
