"""The user's batches, with buttons that refuse once the list is out of date."""

from typing import Any

from htmltools import TagChild, tags

from ... import kb
from ...kb.editing.adding import IN_PLACE_OF
from ...kb.messages import MixlifeError, counted
from ..reports.records import redone_text, undone_text
from . import fields
from .page import Page
from .tab import records_state


def show_history(page: Page) -> None:
    """List the batches that stand, and under them those that can be brought back."""
    standing, undone, firsts = [], [], _firsts()
    for row in reversed(kb.history().to_dict("records")):
        batch = row["batch"]
        words = (
            f"Go back to batch {firsts[batch]}" if batch in firsts else f"Take back batch {batch}"
        )
        take = fields.button(words, "undo", shown(batch), "danger")
        standing.append(tags.li(_described(row), fields.fold("Undo…", take)))
    for row in reversed(kb.history(undone=True).to_dict("records")):
        bring = fields.button(f"Bring back batch {row['batch']}", "redo", shown(row["batch"]))
        undone.append(tags.li(_described(row), bring, class_="undone"))
    if standing or undone:
        entries = tags.ul(standing, undone, class_="history")
        page.add(tags.h2("Your changes"), entries, slot="history")


def undo(button: str) -> str:
    """Take a batch back. A corrected copy makes way for the one that it replaced."""
    batch = as_shown(button)
    first, said = _firsts().get(batch), [undone_text(kb.undo(batch))]
    if first in set(kb.history(undone=True)["batch"]):
        said.append(redone_text(kb.redo(first)))
    return "\n".join(said)


def redo(button: str) -> str:
    """Bring a batch back, in place of any other version of the same files."""
    batch, firsts = as_shown(button), _firsts()

    def origin(number: int) -> int:
        return origin(firsts[number]) if number in firsts else number

    versions = [other for other in records_state() if origin(other) == origin(batch)]
    said = [undone_text(kb.undo(other)) for other in versions]
    return "\n".join([*said, redone_text(kb.redo(batch))])


def shown(batch: int) -> str:
    """Return a button's value: its batch, and the batches that stood when it was drawn."""
    return f"{batch} {records_state()}"


def as_shown(button: str) -> int:
    """Return a button's batch, unless the batches have changed since."""
    batch = int(button.partition(" ")[0])
    if button != shown(batch):
        raise MixlifeError(
            "Nothing was changed, because the records have changed since this page listed them. "
            "The list is now up to date: check it, and try again."
        )
    return batch


def _firsts() -> dict[int, int]:
    """Return the batch that each corrected copy replaced."""
    rows = (row for undone in (False, True) for row in kb.history(undone=undone).to_dict("records"))
    ends = {row["batch"]: row["description"].partition(IN_PLACE_OF)[2] for row in rows}
    return {batch: int(end) for batch, end in ends.items() if end.isdecimal() and int(end) < batch}


def _described(batch: dict[Any, Any]) -> TagChild:
    when = f"{batch['created'][:16].replace('T', ' ')} UTC"
    return [
        tags.div(f"Batch {batch['batch']}: {batch['action']} {batch['description']}"),
        fields.note(f"{counted(batch['records'], 'record')} · {when}"),
    ]
