"""The tab of ``mixlife add``, ``undo`` and ``redo``."""

from functools import partial
from typing import Any

import streamlit as st

from ... import kb
from ...kb.reading import Reading
from ...kb.reading.assembly import MAX_REPORTED
from ..inputs import TEMPLATE
from ..reports.blocks import Block
from ..reports.records import addition_blocks, outcome, redone_text, understood_blocks, undone_text
from . import display
from .fields import Tables, tables_field, uploads
from .work import announce, announced, perform, remembered, reported

_REFERENCE = {"author": "Authors", "year": "Year", "title": "Title", "doi": "DOI"}
_UNDONE_SHOWN = 5


def show() -> None:
    """Preview files, store them on a click, and offer to take a batch back."""
    announced("add-outcome")
    with st.container(), reported():
        _show_adding()
    _show_history()
    _show_undone()


def _show_adding() -> None:
    # New keys empty the fields, so that one paper's citation never passes to the next file.
    key = f"add-{st.session_state.setdefault('add-round', 0)}"
    files = uploads(
        "Tables of mixes and results as they are, with their BibTeX if you have it",
        f"{key}-files",
    )
    if not files:
        st.caption("You will see how they are read before anything is stored.")
        display.download(
            "A table to fill in", "records.csv", lambda: TEMPLATE.encode("utf-8-sig"), "add-blank"
        )
        return
    tables = tables_field(files, key)
    first, *others = st.columns([3, 3, 1, 3, 2])
    source = first.text_input(
        "Source of rows that name none (`--source`)", placeholder="Smith2021", key=f"{key}-source"
    )
    reference = {
        name: column.text_input(text, key=f"{key}-{name}").strip()
        for column, (name, text) in zip(others, _REFERENCE.items(), strict=True)
    }
    options = {"source_key": source, "reference": reference}

    preview, blocks = remembered(
        "add-preview", (tables, options), lambda: _preview(tables, options)
    )
    display.blocks(*blocks)
    problems = [f"Refused {problem}" for problem in preview.problems[:MAX_REPORTED]]
    if more := len(preview.problems) - len(problems):
        problems.append(f"… and {more:,} more.")
    display.message("warning", *problems)
    display.message("notice", outcome(preview))
    skip = bool(problems) and st.checkbox(
        "Store the rest, without what is refused (`--skip-invalid`)", key=f"{key}-skip"
    )
    blocked = bool(problems) and not skip
    if st.button("Add to the database", "add", type="primary", disabled=blocked):
        done = perform(lambda: _add(tables, skip_invalid=skip, **options))
        st.session_state["add-round"] += 1
        announce("add-outcome", outcome(done.result).splitlines()[0])


def _add(tables: Tables, **options: Any) -> kb.Addition:
    with tables.opened() as (paths, reading):
        return kb.add(paths, **reading, **options)


def _preview(tables: Tables, options: dict[str, Any]) -> tuple[kb.Addition, list[Block]]:
    readings: list[Reading] = []
    addition = _add(tables, dry_run=True, on_reading=readings.append, **options)
    understood = [block for reading in readings for block in understood_blocks(reading)]
    return addition, [*understood, *addition_blocks(addition)]


def _show_history() -> None:
    history = kb.history()
    if history.empty:
        return
    st.subheader("Your changes", anchor=False)
    names = {
        row["batch"]: f"Batch {row['batch']}: {row['action']} {row['description']} · "
        f"{row['records']:,} records · {row['created'][:16].replace('T', ' ')} UTC"
        for row in reversed(history.to_dict("records"))
    }
    left, right = st.columns([4, 1], vertical_alignment="bottom")
    # The key holds the batches, so that the newest is chosen whenever they change.
    batch = left.selectbox("Batch", names, format_func=names.__getitem__, key=f"undo-{[*names]}")
    with right.popover("Undo…", width="stretch", key=f"undo-popover-{[*names]}"):
        # Each batch has its own button, so that a double click cannot take back two.
        confirmed = st.button(f"Take back batch {batch}", f"undo-{batch}", type="primary")
    if confirmed:
        done = perform(lambda: kb.undo(batch))
        announce("add-outcome", undone_text(done.result).splitlines()[0], done.notices)


def _show_undone() -> None:
    for row in kb.history(undone=True).tail(_UNDONE_SHOWN).to_dict("records"):
        batch = row["batch"]
        if st.button(f"Bring back batch {batch}, of {row['records']:,} records", f"redo-{batch}"):
            with reported():
                done = perform(partial(kb.redo, batch))
                announce("add-outcome", redone_text(done.result), done.notices)
