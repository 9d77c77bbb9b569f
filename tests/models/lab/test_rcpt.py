"""All readings here are made up. The expected values were worked out independently."""

import json
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife.kb import MixlifeError, query
from mixlife.models.lab import CurrentLog, charge_test, read_log

MINUTES = list(range(0, 361, 30))


def test_the_diameter_correction_changes_the_class(run):
    currents = ",".join(["100"] * 13)
    done = run("lab", "rcpt", "--currents", currents, "--diameter", 100, "--format", "json")
    found = json.loads(done.stdout)
    assert found["results"][0]["raw_charge"] == pytest.approx(2160)
    assert found["charge_passed"] == pytest.approx(1949, abs=0.5)
    assert found["class"] == "low"


@given(st.lists(st.floats(1, 500), min_size=13, max_size=13))
def test_half_hourly_readings_follow_the_standards_sum(currents):
    expected = 0.9 * (2 * sum(currents) - currents[0] - currents[-1])
    found = charge_test([CurrentLog(MINUTES, currents, 95)]).results["charge_passed"].item()
    assert found == pytest.approx(expected)


def test_sample_log(samples):
    results = charge_test(read_log(samples / "07_rcpt_logger.txt")).results
    assert results["raw_charge"][:2].tolist() == pytest.approx([2152.8, 2213.1], abs=0.05)
    assert results["charge_passed"].tolist() == pytest.approx([1942.9, 1997.3, 5417.7], abs=0.05)
    assert results["class"].tolist() == ["low", "low", "high"]
    assert results["qualifier"].tolist() == ["=", "=", ">"]
    assert results["borderline"][1] == "moderate"
    assert "bridged" in results["deviations"][1]
    assert "91 °C" in results["deviations"][2]


@pytest.mark.parametrize("after", [None, 0])
def test_a_test_that_stopped_early_has_no_class(after):
    (result,) = charge_test([CurrentLog(MINUTES, [50] * 7 + [after] * 6, 95)]).results.to_dict(
        "records"
    )
    assert (result["qualifier"], result["class"]) == (">", None)
    assert result["charge_passed"] == pytest.approx(540)


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        (CurrentLog(MINUTES, [100] * 13, None), "diameter_mm"),
        (CurrentLog(MINUTES, [100] * 13, 100, voltage=30), "60 V only"),
        (CurrentLog(MINUTES, [100] * 12 + [-5], 100), "impossible"),
        (CurrentLog(MINUTES, [100] + [None] * 11 + [100], 100), "too long to bridge"),
        (CurrentLog([0, 30, 30, 60], [100] * 4, 100), "do not rise"),
    ],
)
def test_refusals(log, reason):
    assert reason in charge_test([log]).refused["reason"].item()


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("Time (h),Current (A)", lambda m: f"{m / 60},0.1"),
        ("time_s,current_ma,temp_c", lambda m: f"{m * 60},100,25"),
        ("Specimen;t [min];I [mA]", lambda m: f"a;{m};100,0"),
        ("Time,I (mA),Charge (C)", lambda m: f"{9 + m // 60}:{m % 60:02}:00,100,{6 * m}"),
    ],
)
def test_other_layouts_and_units(tmp_path, header, line):
    path = tmp_path / "log.csv"
    path.write_text("\n".join([header, *map(line, [*MINUTES, 390])]), encoding="utf-8")
    (result,) = charge_test(read_log(path, diameter_mm=95)).results.to_dict("records")
    assert (result["charge_passed"], result["class"]) == (pytest.approx(2160), "moderate")


def test_a_time_without_a_unit_is_not_guessed(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("Time,Current (mA)\n0,100\n3,100\n6,100\n")
    with pytest.raises(MixlifeError, match="no unit"):
        read_log(path)


def test_a_lower_bound_is_stored_as_one(run, samples, db):
    assert run("lab", "rcpt", samples / "07_rcpt_logger.txt", "--save", "MadeUp").exit_code == 0
    stored = query("charge_passed", source="MadeUp")
    assert stored["qualifier"].tolist() == ["=", "=", ">"]
    assert set(stored["age_days"]) == {56}


def test_amperes_taken_for_milliamperes_are_refused():
    assert "amperes" in charge_test([CurrentLog(MINUTES, [0.1] * 13, 95)]).refused["reason"].item()


def test_a_spike_and_a_dropout_are_pointed_out():
    currents = [100, 100, 1000, 100, 100, 0, *[100] * 7]
    found = charge_test([CurrentLog(MINUTES, currents, 95)]).results.iloc[0]
    assert found["charge_passed"] == pytest.approx(2160 + 900 * 1.8)
    assert "check the current at 1:00" in found["deviations"]
    assert "zero current at 2:30" in found["deviations"]


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p"])
def test_time_stamps_across_midnight_and_an_average_column(tmp_path, form):
    times = [datetime(2026, 3, 2, 21) + timedelta(minutes=minute) for minute in MINUTES]
    lines = [f"{time:{form}},0.1,0.2,0.15" for time in times]
    path = tmp_path / "log.csv"
    path.write_text("\n".join(["Date/Time,Cell 1 (A),Cell 2 (A),Average (A)", *lines]))
    found = charge_test(read_log(path, diameter_mm=95)).results
    assert found["charge_passed"].tolist() == pytest.approx([2160, 4320])


def test_the_command_line_names_its_own_option(run):
    assert "give --diameter" in run("lab", "rcpt", "--currents", "100,100").stderr


def test_a_log_that_is_not_treated_is_a_control(tmp_path):
    lines = [f"{30 * step},100" for step in range(13)]
    path = tmp_path / "log.csv"
    path.write_text("\n".join(["Treatment: not treated,", "Time [min],I [mA]", *lines]))
    assert [(log.treatment, log.faults) for log in read_log(path)] == [(None, [])]
