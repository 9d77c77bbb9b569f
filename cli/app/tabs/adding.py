"""The tab of ``mixlife add``, ``undo`` and ``redo``."""

from collections.abc import Callable
from typing import Any

from htmltools import TagChild, tags

from .... import kb
from ....kb.editing.adding import replacing
from ....kb.messages import MixlifeError, counted, notify
from ....kb.reading import Reading
from ....kb.reading.assembly import refusal_lines
from ...inputs import TEMPLATE
from ...reports import records
from .. import fields
from ..form import Form
from ..labels import as_field
from ..page import Page
from ..tab import Tab, records_state
from ..tables import opened, reading_fields

_REFERENCE = ("author", "year", "title", "doi")
_SAID = ("columns", "constants", "encoding")
_UNDONE_SHOWN = 5


class Add(Tab):
    """Files are shown as they are read, and stored only at a click."""

    title = "Add records"
    uploads = {"files": True, "mapping_file": False}  # noqa: RUF012

    @staticmethod
    def controls() -> tuple[TagChild, TagChild]:
        beside = [
            fields.text("source_key", "of the rows that name none", "Smith2021"),
            fields.fold(
                "Its citation", [*map(fields.text, _REFERENCE)], fields.box("replace_citation")
            ),
            reading_fields(),
            fields.slot("history"),
        ]
        hint = "of mixes and results as they are, with their BibTeX if you have it"
        return beside, fields.upload("files", hint, many=True)

    def __init__(self) -> None:
        super().__init__()
        #: What was said of each batch's table, which holds for its corrected copy too.
        self.said: dict[int | None, dict[str, str]] = {}

    def draw(self, form: Form, page: Page) -> None:
        _show_history(page)
        if not form.files():
            page.add(fields.note("You will see how the files are read before anything is stored."))
            page.offer("A table to fill in", "records.csv", lambda: TEMPLATE.encode("utf-8-sig"))
            return
        first, readings = _replaced(form, page), list[Reading]()
        preview = _add(self._told(form, first), page, first, True, readings.append)
        page.message("warning", *refusal_lines(preview.problems))
        page.message("notice", records.outcome(preview))
        if preview.problems:
            page.add(fields.box("skip_invalid", ", without what is refused"), slot="downloads")
        words = f"Replace batch {first}" if first else "Add to the database"
        page.add(fields.button(words, "add", _shown(first or 0), "primary"), slot="downloads")
        if len(gone := preview.dropped):
            page.add(
                tags.p(f"{counted(len(gone), 'record')} of batch {first} would go.", class_="lead")
            )
            page.blocks(*records.record_blocks(kb.query(where=f"batch={first}").merge(gone["key"])))
        page.blocks(*records.addition_blocks(preview))
        page.blocks(*(block for each in readings for block in records.understood_blocks(each)))

    def on_add(self, form: Form, shown: str) -> str:
        """Store the files, in place of their first copy if the button named one."""
        first = _replaced(form, Page())
        if (first or 0) != _as_shown(shown):
            raise MixlifeError("Nothing was stored. Check the new preview, and try again.")
        form = self._told(form, first)
        addition = _add(form, Page(), first)
        self.said[addition.batch] = {name: form.text(name) or "" for name in _SAID}
        # Empty fields, so that one paper's citation never passes to the next file.
        self.form, self.clear = Form(), True
        return (f"Took back batch {first}. " if first else "") + records.outcome(addition)

    def on_undo(self, form: Form, shown: str) -> str:
        """Take a batch back."""
        return records.undone_text(kb.undo(_as_shown(shown)))

    def on_redo(self, form: Form, shown: str) -> str:
        """Bring a batch back, in place of any corrected copy."""
        batch = _as_shown(shown)
        undone = [records.undone_text(kb.undo(copy)) for copy in _copies(batch)]
        return "\n".join([*undone, records.redone_text(kb.redo(batch))])

    def _told(self, form: Form, first: int | None) -> Form:
        said = self.said.get(first, {}) if first else {}
        kept = {name: text for name, text in said.items() if text and not form.text(name)}
        for name, text in kept.items():
            notify(f"As for batch {first}: {as_field(name, text)}.")
        return Form({**form.values, **kept}, form.uploads)


def _add(
    form: Form,
    page: Page,
    first: int | None,
    dry_run: bool = False,
    on_reading: Callable[[Reading], None] | None = None,
) -> kb.Addition:
    with opened(form, page, form.files()) as (paths, options):
        return kb.add(
            paths,
            source_key=form.text("source_key"),
            reference={name: form.text(name) for name in _REFERENCE},
            replace_citation=bool(form.ticked("replace_citation")),
            skip_invalid=bool(form.ticked("skip_invalid")),
            in_place_of=first,
            dry_run=dry_run,
            on_reading=on_reading,
            **options,
        )


def _replaced(form: Form, page: Page) -> int | None:
    """Return the batch of which the files are a corrected copy. Only the user knows for sure."""
    batches = kb.history().query("action == 'add'").to_dict("records")
    shares, names = _shares(form) if batches else {}, {file.name.lower() for file in form.files()}
    for row in reversed(batches):
        batch, alike = row["batch"], shares.get(row["batch"], 0) >= 0.5
        if alike or names & set(row["description"].lower().split(", ")):
            name, answers = f"copy:{batch}", {"yes": "Yes: replace it", "no": "No: keep both"}
            # A laboratory's next export may have the same name, so that alone proves nothing.
            entries = fields.options(answers if alike else {"": "Choose…"} | answers)
            question = f"Is this a corrected copy of batch {batch}, {row['description']}?"
            control = fields.labelled(name, fields.drop_down(name, entries), label=question)
            page.add(control, slot="questions")
            if not (alike or form.text(name)):
                raise MixlifeError("Answer the question above.")
            return None if form.text(name) == "no" else batch
    return None


def _shares(form: Form) -> dict[int, float]:
    """Return the share of each batch's results that the files repeat."""
    readings: list[Reading] = []
    with (scratch := Page()).reporting():
        _add(form, scratch, None, True, readings.append)
    given = {
        result
        for each in readings
        for result in zip(
            each.rows["mix"][each.measurements["row"]],
            each.measurements["property"],
            each.measurements["value"],
            strict=True,
        )
    }
    held = kb.sql("SELECT batch, mix, property, value FROM records WHERE NOT bundled")
    repeated = held.set_index(["mix", "property", "value"]).index.isin(given)
    return held.assign(repeated=repeated).groupby("batch")["repeated"].mean().to_dict()


def _copies(batch: int) -> list[int]:
    """Return the corrected copies of a batch, and theirs, that stand."""
    standing, undone = kb.history(), kb.history(undone=True)
    for held in (standing, undone):
        for copy in held["batch"][held["description"].str.endswith(replacing(batch))]:
            return [copy] if held is standing else _copies(copy)
    return []


def _show_history(page: Page) -> None:
    entries = []
    for row in reversed(kb.history().to_dict("records")):
        take = fields.button(
            f"Take back batch {row['batch']}", "undo", _shown(row["batch"]), "danger"
        )
        entries.append(tags.li(_described(row), fields.fold("Undo…", take)))
    for row in kb.history(undone=True).tail(_UNDONE_SHOWN).to_dict("records"):
        words = "".join(
            [f"Bring back batch {row['batch']}", *map(replacing, _copies(row["batch"]))]
        )
        bring = fields.button(words, "redo", _shown(row["batch"]))
        entries.append(tags.li(_described(row), bring, class_="undone"))
    if entries:
        page.add(tags.h2("Your changes"), tags.ul(entries, class_="history"), slot="history")


def _described(batch: dict[Any, Any]) -> TagChild:
    when = f"{batch['created'][:16].replace('T', ' ')} UTC"
    return [
        tags.div(f"Batch {batch['batch']}: {batch['action']} {batch['description']}"),
        fields.note(f"{counted(batch['records'], 'record')} · {when}"),
    ]


def _shown(batch: int) -> str:
    """A button carries its batch, and the batches that stood when it was drawn."""
    return f"{batch} {records_state()}"


def _batch(shown: str) -> int:
    return int(shown.partition(" ")[0])


def _as_shown(shown: str) -> int:
    if shown != _shown(_batch(shown)):
        raise MixlifeError(
            "Nothing was changed, because the records have changed since this page listed them. "
            "The list is now up to date: check it, and try again."
        )
    return _batch(shown)
