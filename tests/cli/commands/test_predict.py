import json
import subprocess
import sys

import pytest

from mixlife import kb

MIX = ("--mix", "w_b=0.4,slag_pct=50")


def test_one_object_for_each_row_in_order_and_nothing_stored(run, samples):
    before = kb.fingerprint("dnssm")
    result = run("predict", "dnssm", samples / "01_supplier_submittals.xlsx", "--format", "json")
    rows = json.loads(result.stdout)
    assert [row["mix"] for row in rows] == list("ABCDEF")
    assert all(row["low"] < row["value"] < row["high"] for row in rows)
    # C was tested at 91 days, and is predicted at 28 like the rest.
    assert [row["measured"] for row in rows[:3]] == [10.4, 2.6, None]
    assert (rows[2]["age_days"], rows[2]["calibrated_on"]) == (28, "its own result at 91 d")
    assert rows[2]["low"] > 3.1
    assert kb.fingerprint("dnssm") == before


def test_the_table_names_the_calibration_and_the_next_test(run, tmp_path):
    file = tmp_path / "mixes.csv"
    file.write_text("source,mix,w_b,slag_pct,dnssm\nL,[b]A,0.4,0,12\nL,B,0.4,50,\nL,C,0.45,60,\n")
    text = run("predict", "dnssm", file).stdout
    assert "calibrated on [b]A" in text
    assert "next: it would narrow" in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_refused_row_is_named_and_the_rest_shown(run):
    result = run("predict", "strength", *MIX, "--mix", "w_b=4.5", "--format", "json")
    assert result.exit_code == 1
    assert "4.5" in result.stderr
    assert len(json.loads(result.stdout)) == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("durability", *MIX), "Choose from"),
        (("resistivity", *MIX), "mixlife add"),
        (("dnssm",), "Give a file"),
        (("dnssm", *MIX, "--model", "absent"), "absent"),
    ],
)
def test_mistakes_get_a_message(run, arguments, words):
    result = run("predict", *arguments)
    assert result.exit_code
    assert words in result.stderr


def test_a_new_process_gives_the_same_numbers_with_numpy_alone(run):
    arguments = ["predict", "dnssm", *MIX, "--format", "json"]
    expected = run(*arguments).stdout
    script = (
        f"import sys; from mixlife.cli.main import main; main({arguments}, standalone_mode=False);"
        "assert not {'scipy', 'sklearn', 'xgboost', 'sqlalchemy'} & set(sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == expected
