"""The manual: its examples run, its links lead somewhere, and its command reference is current.

Run this file to write the command reference again.
"""

import importlib.util
import inspect
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from mixlife.cli.jobs import JOBS
from mixlife.cli.main import main
from mixlife.kb.paths import SEEDS

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "commands.md"
EXAMPLE = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXTRAS = {"physics.md": "numba", "papers.md": "optuna", "training.md": "imblearn"}
SHARED = ("--db", "--format", "--mapping", "--column", "--set", "--encoding")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, run, db, samples, tmp_path, monkeypatch):
    if page.name in EXTRAS and not importlib.util.find_spec(EXTRAS[page.name]):
        pytest.skip("needs an extra")
    for folder in (samples, SEEDS / "examples"):
        shutil.copytree(folder, tmp_path / "work", dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path / "work")
    names = {}
    for kind, code in EXAMPLE.findall(page.read_text("utf-8")):
        if kind == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in re.findall(r"^\$ mixlife (.*)", code.replace("\\\n", ""), re.MULTILINE):
            words = shlex.split(line, comments=True)
            target = words[-1] if words[-2:-1] == [">"] else None
            done = run(*(words[:-2] if target else words))
            assert done.exit_code == 0, f"mixlife {line}\n{done.output}"
            if target:
                Path(target).write_text(done.stdout, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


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
