"""The tab of ``mixlife add``, ``undo`` and ``redo``."""

from collections.abc import Callable
from dataclasses import replace

from htmltools import TagChild, tags

from .... import kb
from ....kb.editing.adding import IN_PLACE_OF
from ....kb.messages import MixlifeError, counted, notify
from ....kb.reading import Reading
from ....kb.reading.assembly import refusal_lines
from ...inputs import TEMPLATE
from ...reports import records
from .. import fields, history
from ..form import Form
from ..page import Page
from ..tab import Tab
from ..tables import opened, reading_fields

_REFERENCE = ("author", "year", "title", "doi")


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
        self.said: dict[int | None, dict[str, list[str]]] = {}

    def draw(self, form: Form, page: Page) -> None:
        history.show_history(page)
        if not form.files():
            page.add(fields.note("You will see how the files are read before anything is stored."))
            page.offer("A table to fill in", "records.csv", lambda: TEMPLATE.encode("utf-8-sig"))
            return
        first, readings = _replaced(form, page), list[Reading]()
        preview = _add(self._told(form, first), page, first, True, readings.append)
        page.message("warning", *refusal_lines(preview.problems))
        if preview.problems:
            page.add(fields.box("skip_invalid", ", without what is refused"), slot="downloads")
        words = f"Replace batch {first}" if first else "Add to the database"
        page.add(
            fields.button(words, "add", history.shown(first or 0), "primary"), slot="downloads"
        )
        if first:
            _show_changes(page, first, preview)
        else:
            page.message("notice", records.outcome(preview))
            page.blocks(*records.addition_blocks(preview))
        page.blocks(*(block for each in readings for block in records.understood_blocks(each)))

    def on_add(self, form: Form, shown: str) -> str:
        """Store the files, in place of their first copy if the button named one."""
        first = _replaced(form, Page())
        if (first or 0) != history.as_shown(shown):
            raise MixlifeError("Nothing was stored. Check the new preview, and try again.")
        form = self._told(form, first)
        addition = _add(form, Page(), first)
        self.said[addition.batch] = {name: form.lines(name) for name in ("columns", "constants")}
        # Empty fields, so that one paper's citation never passes to the next file.
        self.form, self.clear = Form(), True
        return (f"Took back batch {first}. " if first else "") + records.outcome(addition)

    def on_undo(self, form: Form, shown: str) -> str:
        """Take a batch back."""
        return history.undo(shown)

    def on_redo(self, form: Form, shown: str) -> str:
        """Bring a batch back."""
        return history.redo(shown)

    def _told(self, form: Form, first: int | None) -> Form:
        """A new line stands after an old one of the same name, and so outranks it."""
        lines = {}
        for name, old in self.said.get(first, {}).items() if first else ():
            if old:
                notify(f"Kept from batch {first}, unless you change it: {'; '.join(old)}.")
                lines[name] = "\n".join([*old, *form.lines(name)])
        return Form({**form.values, **lines}, form.uploads)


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
    """Return the batch of which the files are a corrected copy, as the user says.

    Next month's log may have the same name and half of the same rows, so nothing is assumed.
    """
    batches = kb.history().query("action == 'add'").to_dict("records")
    shares, names = _shares(form) if batches else {}, [file.name for file in form.files()]
    for row in reversed(batches):
        batch, files = row["batch"], row["description"].partition(IN_PLACE_OF)[0]
        before = files.split(", ")
        if shares.get(batch, 0) < 0.5 and not {*map(str.lower, names)} & {*map(str.lower, before)}:
            continue
        name, answers = f"copy:{batch}", {"": "Choose…", "yes": "Yes: replace it", "no": "No"}
        question = f"Is this a corrected copy of {files}, which is stored as batch {batch}?"
        control = fields.drop_down(name, fields.options(answers))
        page.add(fields.labelled(name, control, label=question), slot="questions")
        if not form.text(name):
            raise MixlifeError("Answer the question above.")
        if form.text(name) == "no":
            return None
        if _tables(names) < _tables(before):
            raise MixlifeError(f"A batch is replaced whole, so give all of its tables: {files}.")
        return batch
    return None


def _tables(names: list[str]) -> int:
    return sum(not name.lower().endswith(".bib") for name in names)


def _show_changes(page: Page, first: int, preview: kb.Addition) -> None:
    old = kb.query(where=f"batch={first}")
    gone = old.merge(preview.dropped["key"])
    new = preview.records[~preview.records["key"].isin(old["key"])]
    changes = f"{counted(len(gone), 'record')} of batch {first} would go, and {len(new):,} be new."
    page.add(tags.p(changes, class_="lead"))
    page.blocks(*(replace(b, title=f"Would go: {b.title}") for b in records.record_blocks(gone)))
    page.blocks(*records.addition_blocks(replace(preview, records=new)))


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
