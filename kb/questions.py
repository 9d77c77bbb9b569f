"""What mixlife asks where its input has more than one reading.

An answer about a table is part of a mapping. Any other is the value of an argument.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, NamedTuple

from .messages import MixlifeError, argument, counted, holding

#: Stands for an answer that only the user can give.
UNANSWERED = "MEANING"
Answers = dict[str, dict[str, Any]]


class Question(NamedTuple):
    """A question about the column under `header`, or about the cells in it that read `cell`.

    `values` are the column's first cells. The `choices` are what a mapping could say, the
    likeliest first. Unless they are `ranked`, nothing in the table speaks for any of them.
    """

    table: str
    header: str
    text: str
    values: tuple[str, ...]
    choices: tuple[str, ...]
    ranked: bool = True
    cell: str | None = None

    @property
    def likeliest(self) -> str:
        """The answer to suggest."""
        return self.choices[0] if self.ranked else UNANSWERED

    def __str__(self) -> str:
        listed = ("; " if "," in "".join(self.values) else ", ").join(self.values)
        return f"{self.text} First values: {listed}." if self.values else self.text


def as_mapping(answers: Iterable[tuple[Question, str]]) -> Answers:
    """Return the mapping that gives these answers."""
    mapping: Answers = {}
    for question, answer in answers:
        if question.cell is None:
            mapping.setdefault("columns", {})[question.header] = answer
        else:
            mapping.setdefault("values", {}).setdefault(question.header, {})[question.cell] = answer
    return mapping


class OpenQuestions(MixlifeError):
    """A table cannot be read until its `questions` are answered.

    Attributes
    ----------
    questions : list of Question
    answers : dict
        The mapping that gives the likeliest answers.
    assumed : list of str
        The units that the table does not state, and that are not asked about.
    problems : list of str
        The rows and cells that would still be refused with those answers.
    listing : str
        The message, without the line that says how to answer.
    """

    def __init__(
        self, questions: list[Question], assumed: list[str], problems: Sequence[str] = ()
    ) -> None:
        self.questions, self.assumed, self.problems = questions, assumed, problems
        self.answers = as_mapping((question, question.likeliest) for question in questions)
        lines = []
        for table in dict.fromkeys(question.table for question in questions):
            asked = [question for question in questions if question.table == table]
            lines.append(f"{table} cannot be read without {counted(len(asked), 'answer')}:")
            lines += [f"- {q}\n  Choices: {' | '.join(q.choices)}" for q in asked]
        lines += assumed
        if problems:
            count = counted(len(problems), "row or cell", "rows or cells")
            lines.append(f"Besides, {count} would be refused. The first is {problems[0]}")
        if not all(question.ranked for question in questions):
            lines.append(f"Write a choice, or any column's name, in place of {UNANSWERED}.")
        self.listing = "\n".join(lines)
        given = argument("mapping", self.answers)
        super().__init__(f"{self.listing}\nCheck these answers, and give them: {given}")

    def __reduce__(self) -> tuple[Any, ...]:
        return OpenQuestions, (self.questions, self.assumed, self.problems)


#: Puts the questions to the user, and returns the answers. With none, the questions stay open.
Asker = Callable[[list[Question]], Answers]
_asker: ContextVar[Asker | None] = ContextVar("asker", default=None)


def ask(questions: list[Question]) -> Answers:
    """Return the user's answers, if a front end is `asking`."""
    asker = _asker.get()
    return asker(questions) if asker and questions else {}


def asking(asker: Asker | None) -> AbstractContextManager[None]:
    """Answer the questions that come up inside the block."""
    return holding(_asker, asker)


#: Takes an argument's name, the question and each choice's meaning, the likeliest first.
Chooser = Callable[[str, str, Mapping[str, str]], str]


def _refuse(name: str, question: str, choices: Mapping[str, str]) -> str:
    lines = (f"\n  {argument(name, choice)}, for {meaning}" for choice, meaning in choices.items())
    raise MixlifeError(f"{question} Give one of:{''.join(lines)}")


_chooser: ContextVar[Chooser] = ContextVar("chooser", default=_refuse)


def choose(name: str, question: str, choices: Mapping[str, str]) -> str:
    """Return the user's choice for an argument that was left out, if a front end is `choosing`."""
    return _chooser.get()(name, question, choices)


def choosing(chooser: Chooser) -> AbstractContextManager[None]:
    """Make the choices that come up inside the block."""
    return holding(_chooser, chooser)
