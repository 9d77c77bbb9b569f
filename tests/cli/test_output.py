"""Printing: into a closed pipe, and in a narrow terminal."""

import os
import subprocess
import sys

import pytest

from mixlife import kb
from mixlife.cli import output

PROGRAM = [sys.executable, "-c", "from mixlife.cli.main import run; run()"]


def test_a_closed_pipe_stops_nothing(db, samples):
    reader, writer = os.pipe()
    os.close(reader)
    words = ["lab", "migration", samples / "06_ntb492_worksheet.csv", "--save", "L"]
    done = subprocess.run([*PROGRAM, *words, "--skip-invalid"], stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 0 and len(kb.query(source="L"))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_reported_once():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*PROGRAM, "add", "--template"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"Error: No space left on device\n")


@pytest.mark.parametrize(
    "words",
    [
        ("lab", "migration", "06_ntb492_worksheet.csv"),
        ("lab", "rcpt", "07_rcpt_logger.txt", "--diameter", 100),
        ("micp", "08_micp_trials.csv"),
    ],
)
def test_results_are_stored_before_they_are_printed(run, db, samples, monkeypatch, words):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.chdir(samples)
    monkeypatch.setattr(output, "print_frame", full)
    result = run(*words, "--save", "L", "--skip-invalid", "--format", "csv")
    assert "No space" in result.stderr and len(kb.query(source="L"))


@pytest.mark.parametrize(
    "words", [("export", "a/very/long/name/of/a/folder/that/is/absent/a.csv"), ("cite", "--mdel")]
)
def test_an_error_wraps_in_a_terminal_and_nowhere_else(run, monkeypatch, words):
    pty = pytest.importorskip("pty")
    monkeypatch.setenv("COLUMNS", "30")
    (piped,) = [line for line in run(*words).stderr.splitlines() if line.startswith("Error")]
    screen, terminal = pty.openpty()
    subprocess.run([*PROGRAM, *words], stderr=terminal)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    lines = shown[shown.index("Error") :].splitlines()
    assert " ".join(lines) == piped and len(piped) > 30
    assert all(len(line) <= 30 or " " not in line.removeprefix("Error: ") for line in lines)


@pytest.mark.parametrize(
    "whole",
    [
        'mixlife add "my mixes. New.csv" --column "FA=fly_ash, kg/m3" --set age_days=28.',
        "mixlife add a.csv --column 'F. A.=fly_ash, kg/m3' --dry-run.",
        "'mixlife datasets add liu2025'",
        "`mixlife life template`",
        'pip install ".[research]".',
        '--column "FA=fly_ash, kg/m3" --column "SF=silica_fume, kg/m3"',
    ],
)
def test_a_command_is_never_cut(whole):
    after = "Then mixlife has all that it needs for 90 % of them."
    lines = output.wrapped(f"To settle what it means, use {whole} {after}", 20).split("\n")
    assert whole in lines
    assert all(len(line) <= 20 and line[0] != "%" for line in lines if line != whole)


def test_text_that_cannot_be_encoded_gets_one_line(run, monkeypatch):
    monkeypatch.setattr(kb, "sources", lambda db, containing: containing.encode())
    result = run("sources", "caf\udce9")
    assert result.exit_code == 1 and "'caf\\xe9' is not UTF-8. Rename" in result.stderr
