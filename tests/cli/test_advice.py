"""Advice for a terminal is marked at its source, so that a page or an app can leave it out."""

import ast
import re
from pathlib import Path

import pytest

import mixlife
from mixlife.cli.jobs import JOBS
from mixlife.kb.messages import MixlifeError, naming

ROOT = Path(__file__).parents[2]
COMMANDS = "|".join(name for names in JOBS.values() for name in names)
ADVICE = re.compile(rf"(?<![\w-])--[a-z]{{2}}(?!rce-reinstall|-deps)|[:'`] ?mixlife ({COMMANDS})\b")


def unmarked(function):
    """The advice in a function or a statement that never calls `for_terminal`."""
    nodes = list(ast.walk(function))
    if any(getattr(node, "id", "") == "for_terminal" for node in nodes):
        return []
    docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    return [text for text in texts if ADVICE.search(str(text))]


@pytest.mark.parametrize("folder", ["kb", "models", "cli/reports", "cli/figures"])
def test_what_the_app_shows_names_no_unmarked_option_or_command(folder):
    sources = (path.read_text("utf-8") for path in (ROOT / folder).rglob("*.py"))
    modules = [ast.parse(source) for source in sources if ADVICE.search(source)]
    assert [text for module in modules for part in module.body for text in unmarked(part)] == []


def test_a_front_end_without_a_terminal_gets_whole_sentences_and_no_command():
    cores = ROOT / "tests/samples/quay-cores.csv"
    with pytest.raises(MixlifeError, match="run: mixlife lab profile"):
        mixlife.screen(cores)
    with naming(lambda name, _: name, terminal=False):
        with pytest.raises(MixlifeError, match=r"results\. Use it for .* remaining life\.$"):
            mixlife.screen(cores)
        frozen = mixlife.predict("strength", {"w_b": 0.4, "freeze_thaw_cycles": 100})
    assert frozen["reasons"].item().endswith("no records after freezing and thawing")
