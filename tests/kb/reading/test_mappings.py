import pandas as pd
import pytest

from mixlife.kb import MixlifeError
from mixlife.kb.reading import read_table


def test_a_mapping_settles_what_the_table_cannot(read, write, results):
    mapping = write(
        """
        version = 1
        header_row = 2
        decimal = ","

        [columns]
        "Rec." = "mix"
        "X" = "fly ash, %"
        "D (m2/s) at 56 d" = "dnssm"
        "Cost" = "ignore"

        [constants]
        w_b = 0.4
        method = "NT Build 492"

        [values."Rec."]
        a = "A"
        """,
        "mapping.toml",
    )
    reading = read("mix;w_b\nRec.;X;D (m2/s) at 56 d;Cost\na;12,500;3e-12;9\n", mapping=mapping)
    assert results(reading, "age_days", "method") == [("A", "dnssm", 3, 56, "NT Build 492")]
    assert reading.rows.loc[0, ["w_b", "fly_ash_pct"]].tolist() == [0.4, 12.5]
    assert not reading.notes


def test_a_constant_fills_only_the_blanks(read):
    mapping = {"constants": {"age_days": 28, "slag_pct": 10, "source": "Z"}}
    reading = read("mix,slag_pct,age_days,dnssm\nA,50,90,3\nB,,,9\n", mapping=mapping)
    assert reading.rows["slag_pct"].tolist() == [50, 10] and set(reading.rows["source"]) == {"Z"}
    assert reading.measurements["age_days"].tolist() == [90, 28]


@pytest.mark.parametrize("pattern", ["01*", "0[23]*", "04*", "08*", "09*"])
def test_a_saved_mapping_gives_the_same_reading(samples, tmp_path, pattern):
    files = sorted(samples.glob(pattern))
    first = read_table(files)
    first.save_mapping(tmp_path / "saved.toml")
    again = read_table(files, mapping=tmp_path / "saved.toml")
    pd.testing.assert_frame_equal(first.rows, again.rows)
    pd.testing.assert_frame_equal(first.measurements, again.measurements)
    assert (tmp_path / "saved.toml").read_text(encoding="utf-8").startswith("version = 1\n")
    assert not any("Unknown" in note or "inferred" in note for note in again.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("FA = fly_ash", "not valid TOML"),
        ('FA = "fly_ash"', r"goes under \[columns\]"),
        ("version = 2", "newer mixlife"),
        ('decimal = ";"', "decimal must be"),
        ("header_row = 0", "row number"),
        ("[columns]\nw_b = 3", "columns must hold"),
        ('[columns]\nw_b = "fly_assh"', "Did you mean fly_ash"),
        ("[constants]\ncolour = 3", "not a known column"),
    ],
)
def test_bad_mappings(read, write, text, message):
    with pytest.raises(MixlifeError, match=message):
        read("w_b\n0.4\n", mapping=write(text, "mapping.toml"))


def test_an_entry_that_matches_no_header_is_named(read):
    assert "'FAA'" in read("w_b\n0.4\n", mapping={"columns": {"FAA": "fly_ash"}}).notes[0]
