import subprocess
import sys

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb import MixlifeError
from mixlife.kb.messages import listening
from mixlife.kb.reading import checked, read_mixes, read_table
from mixlife.kb.spreadsheet import to_csv
from mixlife.kb.vocabulary import CONDITION_COLUMNS, MIX_COLUMNS

HOSTILE = ["<script>", "[red]x", "=1+1", "'; DROP TABLE", "混凝土", "NA", "007", "-", "#1", "'=x"]


def test_names_come_out_as_typed(read):
    frame = pd.DataFrame({"mix": HOSTILE, "w_b": 0.4})
    typed = read_mixes([f"mix={name},w_b=0.4" for name in HOSTILE])
    for reading in (read_table(frame), read(to_csv(frame)), typed):
        assert reading.rows["mix"].tolist() == HOSTILE


def test_frames_carry_every_column():
    reading = read_mixes("w_b=0.4")
    assert {*MIX_COLUMNS, *CONDITION_COLUMNS} <= set(reading.rows)
    assert {*CONDITION_COLUMNS} <= set(reading.measurements) & set(reading.effects)
    assert reading.rows.loc[0, ["mix", "named", "source"]].tolist() == ["mix 1", False, None]


def test_its_own_long_form_is_read_back_without_loss(samples, read):
    first = read_table([samples / "02_phd_mixes.csv", samples / "03_phd_results.csv"])
    first.rows.loc[0, ["slag_pct", "slag_kg_m3", "cement_pct", "cement_kg_m3"]] = None
    described = ["source", "mix", *MIX_COLUMNS, "declared_w_b"]

    def records(reading):
        return reading.measurements.join(reading.rows[described], on="row").drop(columns="row")

    pd.testing.assert_frame_equal(records(read(to_csv(records(first)))), records(first))


def test_the_records_of_a_query_are_read_without_remark():
    records = kb.query(source="hule2024")
    reading = read_table(records)
    assert not reading.notes and not reading.problems
    assert reading.measurements["value"].tolist() == records["value"].tolist()


def test_a_dataframe_is_read_like_a_file_and_left_unchanged():
    frame = pd.DataFrame({"w/b": [0.4, 4.5], "dnssm": ["8 ± 1", None], "sheltered": [True, False]})
    frame.index = pd.Index(["A", "B"], name="mix")
    before = frame.copy()
    reading = read_table(frame)
    assert reading.measurements.loc[0, ["value", "sd", "sheltered"]].tolist() == [8, 1, 1]
    assert reading.problems[0].place == "DataFrame, row B, column w/b"
    pd.testing.assert_frame_equal(frame, before)


def test_checked_raises_on_problems_and_passes_notes_on():
    with pytest.raises(MixlifeError, match=r"row 0, column w_b .* impossible"):
        checked(pd.DataFrame({"w_b": [4.5]}))
    refused = read_mixes("w_b=4.5")
    assert checked(refused) is read_table(refused) is refused
    with listening((heard := []).append):
        checked(pd.DataFrame({"w_b": [0.4], "colour": ["red"]}))
    assert "'colour'" in heard[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "name=value"),
        ("w_b", "name=value"),
        ("w_b=,slag_pct=5", "name=value"),
        ("w_b=0.4,w_b=0.5", "given twice"),
        ("w_b=0.4,slg_pct=3", "'slg_pct' is an unknown column. Did you mean slag_pct"),
        ("note=" + "x" * 6000, "past the limit"),
    ],
)
def test_badly_typed_mixes(text, message):
    with pytest.raises(MixlifeError, match=message):
        read_mixes(text)


def test_reading_a_csv_imports_nothing_heavy(samples):
    code = (
        "import sys; from mixlife.kb.reading import read_table; read_table(sys.argv[1]);"
        "print({'pint', 'scipy', 'sqlalchemy', 'python_calamine', 'requests'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, samples / "04_phd_us_paper.tsv"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "set()\n"


def test_a_training_table_is_not_taken_for_records(run, read):
    with pytest.raises(MixlifeError, match="derived or imputed"):
        read(run("table", "dnssm", "--format", "csv").stdout)
