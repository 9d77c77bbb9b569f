"""Asking for mixes in a grid, in files or as text."""

import csv
from typing import NamedTuple

import pandas as pd
from htmltools import Tag, tags

from ...kb.messages import MixlifeError, notify
from ...kb.reading import Reading, read_mixes, read_table
from ...models.screening import EXAMPLE
from . import fields
from .form import Form
from .page import Page
from .tables import answering, opened, reading_fields
from .uploads import Upload

UPLOADS = {"files": True, "mapping_file": False}
_SHARE = "% of binder"
#: The grid's columns: each one's heading, its unit, and its meaning to the reader.
_GRID = {
    "mix": ("Mix", "", "mix"),
    "source": ("Source", "", "source"),
    "cement_type": ("Cement", "type", "cement_type"),
    "w_b": ("w/b", "", "w_b"),
    "binder_kg_m3": ("Binder", "kg/m³", "binder_kg_m3"),
    "fly_ash_pct": ("Fly ash", "%", f"fly_ash, {_SHARE}"),
    "slag_pct": ("Slag", "%", f"slag, {_SHARE}"),
    "silica_fume_pct": ("Silica fume", "%", f"silica_fume, {_SHARE}"),
    "metakaolin_pct": ("Metakaolin", "%", f"metakaolin, {_SHARE}"),
    "limestone_pct": ("Limestone", "%", f"limestone, {_SHARE}"),
    "age_days": ("Test age", "days", "age_days"),
    "dnssm": ("Dnssm", "10⁻¹² m²/s", "dnssm, 1e-12 m2/s"),
    "strength": ("Strength", "MPa", "strength, MPa"),
    "specimen": ("Cube or", "cylinder", "specimen"),
}
_EXAMPLE = "Example "
_LINES = "mix=A, w_b=0.40, slag_pct=50\nmix=B, w_b=0.45, fly_ash_pct=25, binder_kg_m3=380"


class Given(NamedTuple):
    """Mixes as they were read, and where they came from."""

    reading: Reading
    title: str


def mixes_fields(examples: bool = False) -> Tag:
    """Ask for mixes. All three ways stay on the page, so switching loses nothing."""
    hint = "CSV, TSV, xlsx, xls or ods, as they are. Mixes and results may be in two files."
    pasted = "one a line, or cells pasted from a spreadsheet with their headers"
    return tags.div(
        fields.radios("way", "Give the mixes as", ["Table", "File", "Text"]),
        tags.div(_grid(examples), data_way="Table"),
        tags.div(fields.upload("files", hint, many=True), data_way="File"),
        tags.div(fields.lines("lines", _LINES, pasted), data_way="Text"),
        tags.div(reading_fields(), data_way="File Text"),
        class_="mixes",
    )


def given_mixes(form: Form, page: Page) -> Given | None:
    """Read the mixes in the way that is chosen, if there are any, and show what was refused."""
    way, typed = form.text("way"), form.lines("lines")
    if way == "File":
        given = _from_files(form, page, form.files())
    elif way != "Text":
        given = _from_grid(form, page)
    elif typed and "=" in typed[0] and "\t" not in typed[0]:
        with opened(form, page, ()) as (_, options):
            given = Given(read_mixes(typed, mapping=options["mapping"]), "typed mixes")
    else:
        pasted = Upload("Pasted table", form.values.get("lines", "").encode("utf-8-sig", "replace"))
        given = _from_files(form, page, (pasted,) if typed else ())
    if given is None:
        page.add(fields.note("Give at least one mix. Nothing that you give here is stored."))
        return None
    for text in given.reading.notes:
        notify(text)
    if given.reading.rows.empty and given.reading.problems:
        raise MixlifeError("\n".join(given.reading.problem_lines()))
    page.message("warning", *given.reading.problem_lines())
    return given


def _from_files(form: Form, page: Page, files: tuple[Upload, ...]) -> Given | None:
    if not files:
        return None
    with opened(form, page, files) as (paths, options):
        return Given(read_table(paths, **options), ", ".join(file.name for file in files))


def _from_grid(form: Form, page: Page) -> Given | None:
    """The cells are text, so that the reader decides what "0,5" or "<2" means."""
    rows = [[cell.strip() or None for cell in row] for row in form.values.get("grid", ())]
    headings = {heading: meaning for heading, _, meaning in _GRID.values()}
    frame = pd.DataFrame(rows, range(1, len(rows) + 1), list(headings), dtype=object)
    examples = sum(str(name).startswith(_EXAMPLE) for name in frame["Mix"])
    frame = frame.dropna(how="all").dropna(how="all", axis=1)
    if frame.empty:
        return None
    frame.attrs["name"] = "Table"
    with answering(form, page):
        reading = read_table(frame, mapping={"columns": {name: headings[name] for name in frame}})
    return Given(reading, "typed mixes, with made-up examples" if examples else "typed mixes")


def _grid(examples: bool) -> list[Tag]:
    made_up = list(csv.DictReader(EXAMPLE.read_text("utf-8").splitlines())) if examples else []
    rows = [_row(mix | {"mix": _EXAMPLE + mix["mix"]}) for mix in made_up] + [_row({})]
    head = tags.tr([tags.th(heading, tags.small(unit)) for heading, unit, _ in _GRID.values()])
    grid = tags.div(tags.table(tags.thead(head), tags.tbody(rows)), class_="grid")
    words = (
        "Type or paste. Additions are in % of the binder. Dnssm and strength are measured, and "
        "calibrate the other mixes of their source."
    )
    clear = fields.button("Clear the made-up examples", "clear") if examples else None
    return [grid, fields.row(clear, fields.note(words))]


def _row(cells: dict[str, str]) -> Tag:
    kind = "example" if cells else None
    inputs = [
        tags.td(tags.input(type="text", value=cells.get(name, ""), aria_label=heading, class_=kind))
        for name, (heading, _, _) in _GRID.items()
    ]
    return tags.tr(inputs)
