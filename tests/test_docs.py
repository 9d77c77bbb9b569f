"""The manual: its examples run, its links lead somewhere, and its command reference is current.

The lines under ``$ mixlife`` in a ``console`` block must be what the command prints at 80 columns.
Its notices may be left out, and … stands for anything else that is. A command that refuses some
of its input ends in ``# exits with 1``.

Run this file to write the command reference again. Give it the names of pages, as in
``python tests/test_docs.py README.md design.md``, to refresh the output that they show too.
"""

import importlib.util
import inspect
import math
import os
import re
import shlex
import shutil
import sys
from difflib import SequenceMatcher
from pathlib import Path

import click
import pytest

from mixlife.cli.jobs import JOBS
from mixlife.cli.main import main
from mixlife.kb.paths import SEEDS

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "commands.md"
#: These pages are made from the help, the docstrings and the tables of the package.
GENERATED = ("commands.md", "methods.md", "reference.md", "tables.md")
EXAMPLE = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(\$ mixlife (?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.MULTILINE)
PROGRESS = re.compile(r"^.*…\n", re.MULTILINE)
TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+|[^\w\s─…]")
FITTED = re.compile(r"~|held-out|predicted", re.IGNORECASE)
REFRESH = "MIXLIFE_REFRESH_DOCS"
EXTRAS = {"physics.md": "numba", "papers.md": "optuna", "training.md": "imblearn"}
SHARED = ("--db", "--format", "--mapping", "--column", "--set", "--encoding")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run_and_print_what_is_shown(page, run, db, samples, cases, tmp_path, monkeypatch):
    if page.name in EXTRAS and not importlib.util.find_spec(EXTRAS[page.name]):
        pytest.skip("needs an extra")
    for folder in (samples, cases / "life", SEEDS / "examples"):
        shutil.copytree(folder, tmp_path / "work", dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path / "work")
    names = {}
    for kind, code in EXAMPLE.findall(page.read_text("utf-8")):
        if kind == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line, shown in COMMAND.findall(code):
            outputs = printed_by(line, run)
            if shown and REFRESH in os.environ:
                text = page.read_text("utf-8")
                page.write_text(
                    text.replace(line + shown, line + refreshed(shown, outputs)), "utf-8"
                )
            elif shown:
                assert any(is_excerpt(shown, output) for output in outputs), (
                    f"{line}{outputs[-1]}\nrun: python tests/test_docs.py {page.name}"
                )


def printed_by(line, run):
    """Run a line of the manual. Return its results, alone and with its notices among them."""
    words = shlex.split(line.replace("\\\n", ""), comments=True)[2:]
    target = words[-1] if words[-2:-1] == [">"] else None
    done = run(*(words[:-2] if target else words))
    assert done.exit_code == (1 if "# exits with 1" in line else 0), line + done.output
    if target:
        Path(target).write_text(done.stdout, encoding="utf-8")
    return done.stdout, PROGRESS.sub("", done.output)


def is_excerpt(shown, output, exact=False):
    """Whether the output has these words and figures, where each … stands for any others.

    Fitted models differ a little between machines, so beside them a figure may be 10 % off.
    """
    slack = 0.1 if FITTED.search(output) and not exact else 0

    def same(a, b):
        figures = a[0].isdecimal() and b[0].isdecimal()
        return a == b or (figures and math.isclose(float(a), float(b), rel_tol=slack))

    printed, position = ["^", *TOKEN.findall(output), "$"], 0
    for piece in f"^ {shown} $".split("…"):
        words = TOKEN.findall(piece)
        for start in range(position, len(printed) - len(words) + 1):
            if all(same(word, printed[start + i]) for i, word in enumerate(words)):
                position = start + len(words)
                break
        else:
            return False
    return True


def refreshed(shown, outputs):
    """Replace each run of shown lines by the printed lines that begin and end most like it."""
    if any(is_excerpt(shown, output, exact=True) for output in outputs):
        return shown

    def excerpt(output):
        lines = [line.rstrip() + "\n" for line in output.strip("\n").splitlines()]

        def nearest(line, start):
            later = range(min(start, len(lines) - 1), len(lines))
            return max(later, key=lambda i: SequenceMatcher(None, line, lines[i]).ratio())

        pieces, end = re.split(r"(?m)^…\n", shown), 0
        for i, piece in enumerate(pieces):
            if old := piece.splitlines():
                start = nearest(old[0], end) if i else 0
                end = nearest(old[-1], start) + 1 if i < len(pieces) - 1 else len(lines)
                pieces[i] = "".join(lines[start:end])
        return "…\n".join(pieces)

    found = [excerpt(output) for output in outputs if output.strip()]
    return max(found, key=lambda new: SequenceMatcher(None, shown.split(), new.split()).ratio())


@pytest.mark.parametrize(
    ("shown", "output", "agrees"),
    [
        ("A  meets\n…\nC  fails\n", "A meets\nB meets\nC fails\n", True),
        ("A  meets\nC  fails\n", "A meets\nB meets\nC fails\n", False),
        ("A  meets\n", "A meets\nB meets\n", False),
        ("B  meets\n", "A meets\nB meets\n", False),
        ("Trained …\nRecords 5\n", "Trained 2026-01-05\nRecords 5\n", True),
        ("Dnssm 9.40\n", "Dnssm 9.41\n", False),
        ("Dnssm ~9.4\n", "Dnssm ~9.6\n", True),
        ("Dnssm ~9.4\n", "Dnssm ~12\n", False),
    ],
)
def test_an_excerpt_must_agree_with_the_output(shown, output, agrees):
    assert is_excerpt(shown, output) == agrees


def test_an_excerpt_is_refreshed_and_keeps_its_gaps():
    output = "Results\nA meets 50 years\nB fails\nC fails by 4 mm\nNotes\n"
    shown = "Results\nA meets 40 years\n…\nC fails by 5 mm\n…\n"
    assert refreshed(shown, [output]) == "Results\nA meets 50 years\n…\nC fails by 4 mm\n…\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_written_manual_is_short():
    words = {p.name: len(p.read_text("utf-8").split()) for p in PAGES if p.name not in GENERATED}
    assert sum(words.values()) < 20_000, words


def commands(names):
    for name in names:
        command = main.get_command(click.Context(main), name)
        inner = getattr(command, "commands", {"": command})
        yield from ((f"{name} {word}".strip(), found) for word, found in inner.items())


def options_of(command):
    return [p for p in command.params if isinstance(p, click.Option) and not p.hidden]


def entry(name, command):
    arguments = [p for p in command.params if isinstance(p, click.Argument)]
    usage = [(p.metavar or p.name.upper()).strip("[].") + "…" * (p.nargs < 0) for p in arguments]
    usage = [text if p.required else f"[{text}]" for text, p in zip(usage, arguments, strict=True)]
    lines = [f"### {name}", "", f"`{' '.join(['mixlife', name, *usage])}`", ""]
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        if paragraph.startswith("\b"):
            lines += ["```text", paragraph.removeprefix("\b\n"), "```", ""]
        else:
            lines += [" ".join(paragraph.split()).replace("<", "\\<"), ""]
    options = options_of(command)
    rows = []
    for option in options:
        if option.opts[0] not in SHARED:
            choices = "\\|".join(getattr(option.type, "choices", ()))
            value = "" if option.is_flag else option.metavar or choices or option.name.upper()
            flags = f"{', '.join(option.opts + option.secondary_opts)} {value}".strip()
            rows.append(f"| `{flags}` | {(option.help or '').replace('|', '/')} |")
    lines += ["| Option | Meaning |", "|---|---|", *rows, ""] if rows else []
    shared = [f"`{p.opts[0]}`" for p in options if p.opts[0] in SHARED]
    return "\n".join([*lines, f"Also: {', '.join(shared)}.", ""] if shared else lines)


def reference():
    head = REFERENCE.read_text("utf-8").partition("<!-- generated -->")[:2]
    parts = [
        text
        for job, names in JOBS.items()
        for text in (f"## {job}\n", *(entry(*found) for found in commands(names)))
    ]
    return "\n".join(["".join(head), "", *parts])


def test_the_command_reference_is_current():
    assert REFERENCE.read_text("utf-8") == reference(), "run: python tests/test_docs.py"


def test_every_command_has_an_example_and_every_option_a_meaning():
    for name, command in commands(name for names in JOBS.values() for name in names):
        assert f"mixlife {name}" in command.help, name
        for option in options_of(command):
            assert option.help, (name, option.name)


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
    if sys.argv[1:]:
        os.environ[REFRESH] = "1"
        test = f"{__file__}::{test_examples_run_and_print_what_is_shown.__name__}"
        sys.exit(pytest.main(["-q", *(f"{test}[{Path(page).name}]" for page in sys.argv[1:])]))
