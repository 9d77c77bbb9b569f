"""Reading uploaded tables, with the reader's questions as drop-downs."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from htmltools import Tag, tags

from ...kb.messages import MixlifeError
from ...kb.questions import Answers, OpenQuestions, Question, as_mapping, asking
from ...kb.reading.mappings import IGNORE, load_mapping
from ...kb.vocabulary import ADDITIONS, AGGREGATES, BINDERS, PROPERTIES, QUANTITIES
from ..reports.labels import label
from . import fields
from .form import Form
from .labels import as_field
from .page import Page
from .uploads import Upload, as_files

#: What a drop-down offers after the reader's own choices. Any other meaning can be typed.
_MEANINGS = (
    IGNORE,
    *("mix", "source", "supplier", "cement_type", "w_b", "age_days", "method"),
    *(f"{name}, kg/m3" for name in ("binder", "water", *BINDERS, *AGGREGATES, "superplasticizer")),
    *(f"{name}, % of binder" for name in ADDITIONS),
    *PROPERTIES,
)


def reading_fields() -> Tag:
    """Ask what the files do not say."""
    return fields.fold(
        "Say what the table does not",
        fields.lines("columns", "FA=fly_ash, kg/m3"),
        fields.lines("constants", "age_days=28"),
        fields.upload("mapping_file"),
        fields.text("encoding", example="UTF-8, unless the file is not"),
    )


@contextmanager
def opened(
    form: Form, page: Page, files: Sequence[Upload]
) -> Iterator[tuple[list[Path], dict[str, Any]]]:
    """Yield the paths, and the reader's `mapping` and `encoding`. Show what the reader asks."""
    files = _without_copies(form, page, files)
    typed = {name: _entries(form, name) for name in ("columns", "constants")}
    with as_files([*files, *form.files("mapping_file")]) as paths:
        mapping = [*paths[len(files) :], typed]
        with answering(form, page, mapping):
            yield paths[: len(files)], {"mapping": mapping, "encoding": form.text("encoding")}


@contextmanager
def answering(form: Form, page: Page, mapping: Sequence[Any] = ()) -> Iterator[None]:
    """Answer the reader's questions from their drop-downs, none of which is answered unasked."""
    asked: dict[str, Question] = {}
    rounds: list[Answers] = []

    def ask(questions: list[Question]) -> Answers:
        asked.update({_name(question): question for question in questions})
        answers = as_mapping((q, answer) for q in questions if (answer := form.text(_name(q))))
        if not answers or rounds[-1:] == [answers]:  # an answer that did not help is asked again
            return {}
        rounds.append(answers)
        return answers

    try:
        with asking(ask):
            yield
    except OpenQuestions as error:
        asked.update({_name(question): question for question in error.questions})
        unanswered = any(not form.text(_name(question)) for question in error.questions)
        advice = "Answer each question above." if unanswered else "Choose another answer above."
        raise MixlifeError(
            "\n".join([f"The table cannot be read yet. {advice}", *error.assumed])
        ) from None
    finally:
        page.add(*(_drop_down(*entry) for entry in asked.items()), slot="questions")
    if rounds:
        saved = load_mapping([*mapping, *rounds]).to_toml()
        page.offer("Your answers, as a mapping", "mapping.toml", lambda: saved)


def _without_copies(form: Form, page: Page, files: Sequence[Upload]) -> list[Upload]:
    """Ask which to use of two files that are much alike."""
    names, chosen = [file.name for file in files], {}
    for later, _, earlier in files:
        if earlier in names:
            name = f"unused:{earlier}/{later}"
            uses = {earlier: f"Only {later}", later: f"Only {earlier}", "/": "Both"}
            control = fields.drop_down(name, fields.options({"": "Choose…"} | uses))
            question = f"{later} is much like {earlier}, and may be a corrected copy. Which counts?"
            page.add(fields.labelled(name, control, label=question), slot="questions")
            chosen[name] = form.text(name)
    if None in chosen.values():
        raise MixlifeError("Answer each question above.")
    return [file for file in files if file.name not in chosen.values()]


def _entries(form: Form, name: str) -> dict[str, str]:
    entries = {}
    for line in form.lines(name):
        # A header may hold "=" itself, as in "n=3"; a constant's value may too.
        key, _, value = line.rpartition("=") if name == "columns" else line.partition("=")
        if not (key.strip() and value.strip()):
            raise MixlifeError(f"Under {as_field(name)}, write '{line}' as a name, = and a value.")
        entries[key.strip()] = value.strip()
    return entries


def _name(question: Question) -> str:
    """An answer holds for its own table and column, and never passes to another file's."""
    about = repr((question.table, question.header, question.cell, question.choices))
    return f"answer:{hashlib.sha256(about.encode()).hexdigest()[:16]}"


def _drop_down(name: str, question: Question) -> Tag:
    entries: list[Any] = [fields.options({"": "Choose…"} | _worded(question.choices))]
    if question.cell is None and not question.choices[0].startswith("chloride"):
        others = [meaning for meaning in _MEANINGS if meaning not in question.choices]
        entries.append(tags.optgroup(fields.options(_worded(others)), label="Something else"))
    control = fields.drop_down(name, *entries)
    return fields.labelled(name, control, label=f"{question.table}: {question}")


def _worded(meanings: Iterable[str]) -> dict[str, str]:
    """Show "fly_ash, kg/m3" as "fly ash, kg/m3", and a quantity by its label."""
    return {m: label(m) if m in QUANTITIES else m.replace("_", " ") for m in meanings}
