"""The tab of ``mixlife add``, ``undo`` and ``redo``."""

from typing import Any

from htmltools import TagChild, tags

from .... import kb
from ....kb.messages import MixlifeError, counted
from ....kb.reading import Reading
from ....kb.reading.assembly import refusal_lines
from ...inputs import TEMPLATE
from ...reports import records
from .. import fields
from ..form import Form
from ..page import Page
from ..tab import Tab, records_state
from ..tables import opened, reading_fields

_REFERENCE = ("author", "year", "title", "doi")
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

    def draw(self, form: Form, page: Page) -> None:
        _show_history(page)
        if not form.files():
            page.add(fields.note("You will see how the files are read before anything is stored."))
            page.offer("A table to fill in", "records.csv", lambda: TEMPLATE.encode("utf-8-sig"))
            return
        readings: list[Reading] = []
        preview = _add(form, page, dry_run=True, on_reading=readings.append)
        page.message("warning", *refusal_lines(preview.problems))
        page.message("notice", records.outcome(preview))
        if preview.problems:
            page.add(fields.box("skip_invalid", ", without what is refused"), slot="downloads")
        page.add(*_buttons(page, _first_copy(form, readings)), slot="downloads")
        page.blocks(*records.addition_blocks(preview))
        page.blocks(*(block for each in readings for block in records.understood_blocks(each)))

    def on_add(self, form: Form, first_copy: str) -> str:
        """Store the files, after taking back the batch of their first copy if one is named."""
        said = self.on_undo(form, first_copy) + "\n" if first_copy else ""
        try:
            addition = _add(form, Page(), skip_invalid=bool(form.ticked("skip_invalid")))
        except BaseException:
            if first_copy:
                kb.redo(_batch(first_copy))
            raise
        # Empty fields, so that one paper's citation never passes to the next file.
        self.form, self.clear = Form(), True
        return said + records.outcome(addition)

    def on_undo(self, form: Form, shown: str) -> str:
        """Take a batch back."""
        return records.undone_text(kb.undo(_as_shown(shown)))

    def on_redo(self, form: Form, shown: str) -> str:
        """Bring a batch back."""
        return records.redone_text(kb.redo(_as_shown(shown)))


def _add(form: Form, page: Page, **more: Any) -> kb.Addition:
    with opened(form, page, form.files()) as (paths, options):
        return kb.add(
            paths,
            source_key=form.text("source_key"),
            reference={name: form.text(name) for name in _REFERENCE},
            replace_citation=bool(form.ticked("replace_citation")),
            **options,
            **more,
        )


def _buttons(page: Page, first_copy: int | None) -> list[TagChild]:
    """Files that were stored before may be a corrected copy or new results. Only the user knows."""
    if first_copy is None:
        return [fields.button("Add to the database", "add", kind="primary")]
    page.message(
        "warning",
        f"Batch {first_copy} has the same file name, or mostly the same results. If this is a "
        "corrected copy, give its source and citation again, and replace that batch. Adding it "
        "would keep the old values too.",
    )
    return [
        fields.button(f"Replace batch {first_copy}", "add", _shown(first_copy), "primary"),
        fields.button(f"Add beside batch {first_copy}", "add"),
    ]


def _first_copy(form: Form, readings: list[Reading]) -> int | None:
    """Return the last batch that has these files' names, or half of whose results they repeat."""
    held = kb.sql("SELECT batch, mix, property, value FROM records WHERE NOT bundled")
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
    repeated = held.set_index(["mix", "property", "value"]).index.isin(given)
    shares = held.assign(repeated=repeated).groupby("batch")["repeated"].mean()
    names = {file.name.lower() for file in form.files()}
    for row in reversed(kb.history().query("action == 'add'").to_dict("records")):
        if (
            set(row["description"].lower().split(", ")) == names
            or shares.get(row["batch"], 0) >= 0.5
        ):
            return row["batch"]
    return None


def _show_history(page: Page) -> None:
    entries = []
    for row in reversed(kb.history().to_dict("records")):
        take = fields.button(
            f"Take back batch {row['batch']}", "undo", _shown(row["batch"]), "danger"
        )
        entries.append(tags.li(_described(row), fields.fold("Undo…", take)))
    for row in kb.history(undone=True).tail(_UNDONE_SHOWN).to_dict("records"):
        bring = fields.button(f"Bring back batch {row['batch']}", "redo", _shown(row["batch"]))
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
