"""Open questions: numbered choices at a terminal, and elsewhere a command to run again."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from ..kb.messages import MixlifeError
from ..kb.questions import Answers, OpenQuestions, Question, as_mapping, asking, choosing
from . import output
from .options import as_option, mapping_arguments

#: Where `click.Context.meta` holds the context of a command that takes a mapping.
READER = "mixlife.reader"
_STOPPED = (click.Abort, KeyboardInterrupt)


@contextmanager
def answering(ctx: click.Context, arguments: Sequence[str]) -> Iterator[None]:
    """Deal with the questions of the command that was run with these arguments."""
    answers: list[Answers] = []

    def ask(questions: list[Question]) -> Answers:
        answers.append(as_mapping((question, _answer(question)) for question in questions))
        return answers[-1]

    try:
        with asking(ask if at_terminal() else None), choosing(partial(_choose, arguments)):
            yield
    except OpenQuestions as error:
        raise MixlifeError(f"{error.listing}\n{_advice(ctx, arguments, error)}") from None
    finally:
        if answers and READER in ctx.meta and not isinstance(sys.exception(), _STOPPED):
            _offer_to_save(ctx.meta[READER].params["mapping"] or [], answers)


def at_terminal() -> bool:
    """Whether someone is there to answer."""
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def _choose(arguments: Sequence[str], name: str, question: str, choices: Mapping[str, str]) -> str:
    if not at_terminal():
        listed = "".join(f"  {as_option(name, c)}, for {text}\n" for c, text in choices.items())
        command = _command(arguments, [as_option(name), next(iter(choices))])
        raise MixlifeError(
            f"{question}\n{listed}Check the answer in this command, and run it:\n{command}"
        )
    output.notice(question)
    for number, (choice, meaning) in enumerate(choices.items(), 1):
        output.notice(f"{number:>3}  {choice}, for {meaning}")
    number = click.prompt("Its number", type=click.IntRange(1, len(choices)), err=True)
    return list(choices)[number - 1]


def _answer(question: Question) -> str:
    from ..kb.reading.meanings import is_a_meaning

    output.notice(f"\n{question.table}: {question}")
    numbered = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    for number, choice in numbered.items():
        output.notice(f"{number:>3}  {choice}")
    wanted = "a meaning such as 'limestone, kg/m3'" if question.cell is None else "other text"
    default = "1" if question.ranked else None
    while True:
        answer = click.prompt(f"Its number, or {wanted}", default, err=True).strip()
        if answer in numbered or question.cell is not None or is_a_meaning(answer):
            return numbered.get(answer, answer)
        output.notice(f"'{answer}' is no choice, and no column that mixlife knows.")


def _offer_to_save(given: list[Any], answers: list[Answers]) -> None:
    from ..kb.outputs import write_output
    from ..kb.reading.mappings import load_mapping

    offer = "To save the answers for --mapping, name a file"
    while (name := click.prompt(offer, "no", err=True).strip()).lower() not in ("n", "no"):
        name += "" if os.path.splitext(name)[1] else ".toml"
        try:
            text = load_mapping([*given, *answers]).to_toml()
            write_output(os.path.expanduser(name), text, kind="mapping")
        except MixlifeError as error:
            output.notice(str(error))
        else:
            return output.notice(f"Next time, give --mapping {_joined([name])}.")
    return None


def _advice(ctx: click.Context, arguments: Sequence[str], error: OpenQuestions) -> str:
    if READER not in ctx.meta:
        return "Write your choice in place of that name."
    more, text = mapping_arguments(error.answers), "Check the answers in this command, and run it"
    if error.problems and ctx.meta[READER].params.get("skip_invalid") is False:
        more, text = [*more, "--skip-invalid"], f"{text}. It leaves out what is refused"
    return f"{text}:\n{_command(arguments, more)}"


def _command(arguments: Sequence[str], more: Sequence[str]) -> str:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return _joined(["mixlife", *arguments[:end], *more, *arguments[end:]])


def _joined(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
