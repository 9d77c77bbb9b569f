"""One table's rows and results."""

from dataclasses import dataclass

import numpy as np

from ..vocabulary import CONDITIONS, MIX_QUANTITIES, MIX_TEXT
from .cells import Mask, Objects, each_distinct, is_filled
from .columns import read_text_column
from .missing_units import supply_units
from .mixes import read_mix_columns
from .results import Results
from .sheet import Arrays, Field, Sheet
from .words import CONSTITUENTS

_DITTO = ('"', "''", "〃", "ditto", "ibid", "ibid.")
_RATIOS = {"w_b", "w_c", "declared_w_b"}
_COMPOSITION = (*CONSTITUENTS, *_RATIOS)


@dataclass
class Part:
    """What one table holds. ``row`` in a result is its line."""

    sheet: Sheet
    rows: Arrays
    measurements: list[Arrays]
    effects: list[Arrays]
    #: The lines that become rows of the reading.
    kept: Mask

    @property
    def composition(self) -> set[str]:
        """The columns that say what the mixes are made of, and those that follow from them."""
        names = {f.name for f in self.sheet.named(*_COMPOSITION) if not f.constant}
        if "cement" in names:
            names.add("binder")
        if names & _RATIOS or names >= {"water", "binder"}:
            names |= _RATIOS
        return names

    @property
    def names(self) -> set[str]:
        """The names of its mixes."""
        return set(self.rows["mix"][self.kept])


def read_part(sheet: Sheet, first_number: int) -> Part:
    """Read a table whose columns are known. Unnamed mixes are numbered from `first_number`."""
    source = read_text_column(sheet, *sheet.named("source"))
    names = read_text_column(sheet, *sheet.named("mix"))
    content = [field for field in sheet.fields if field.name not in ("source", "note")]
    kept = _any_filled(sheet, content)
    if not sheet.exact:
        source = _sources_written_once(sheet, source)
        names = _continued_mixes(sheet, names, source)
    if not sheet.named("mix", *_COMPOSITION):
        names = read_text_column(sheet, *sheet.named("trial"))
    named = is_filled(names)
    numbers = np.cumsum(kept)[~named] + first_number - 1
    names[~named] = [f"mix {number}" for number in numbers.tolist()]
    sheet.mixes = names

    supply_units(sheet)
    mix = read_mix_columns(sheet)
    results = Results(sheet)
    rows = {
        "mix": names,
        "named": named,
        "source": source,
        "study": read_text_column(sheet, *sheet.named("study")),
        **{name: mix[name] for name in (*MIX_TEXT, *MIX_QUANTITIES)},
        **results.conditions.of_rows,
        "declared_w_b": mix["declared_w_b"],
        "place": results.places(np.arange(sheet.size)),
        "note": results.text["note"],
    }
    return Part(sheet, rows, [*results.measurements()], [*results.effects()], kept)


def _any_filled(sheet: Sheet, fields: list[Field]) -> Mask:
    """Return the lines on which any of these columns has a cell."""
    filled = np.zeros(sheet.size, dtype=bool)
    for field in fields:
        if not field.constant and not filled.all():
            filled |= is_filled(field.column.cells)
    return filled


def _line_above(filled: Mask) -> np.ndarray:
    """Return for each line the last filled one up to it, and itself if there is none."""
    lines = np.arange(len(filled))
    above = np.maximum.accumulate(np.where(filled, lines, -1))
    return np.where(above < 0, lines, above)


def _sources_written_once(sheet: Sheet, source: Objects) -> Objects:
    """Repeat a source down its blanks, unless the table writes it on every row that has one."""
    for field in [field for field in sheet.named("source") if not field.constant][:1]:
        cells = field.column.cells
        ditto = each_distinct(cells, _DITTO.__contains__, bool)
        blank = ~is_filled(cells) & ~is_filled(source)
        repeats = ((cells[1:] == cells[:-1]) & ~blank[1:] & ~ditto[1:]).any()
        written = cells[~blank & ~ditto]
        repeats |= len(set(written)) < len(written) > sheet.size / 2
        # Our own column, after the mix's name, is a detail of each row and heads no group.
        before = sheet.fields[: sheet.fields.index(field)]
        repeats |= field.header.canonical and any(other.name == "mix" for other in before)
        gaps = ditto | (blank & (field.mapped or not repeats))
        filled = source[_line_above(~gaps)]
        if is_filled(filled[gaps]).any():
            sheet.notes.append(f"A blank under {field.label} repeats the source above it.")
        elif repeats and blank.any():
            sheet.notes.append(f"A blank under {field.label} is read as no source.")
        return filled
    return source


def _continued_mixes(sheet: Sheet, names: Objects, source: Objects) -> Objects:
    """Give a row that holds only further results the name and the make-up of the mix above."""
    if not sheet.named("mix"):
        return names
    fields: list[Field] = sheet.named(*_COMPOSITION, *MIX_QUANTITIES, *MIX_TEXT)
    fields = [field for field in fields if not field.constant]
    described = _any_filled(sheet, fields)
    if described.all():
        return names
    again: Mask = np.append(False, names[1:] == names[:-1]) & bool(fields)
    above = _line_above(described | (is_filled(names) & ~again))
    above = np.where(source[above] == source, above, np.arange(sheet.size))
    if (above != np.arange(sheet.size)).any():
        sheet.notes.append("A row that describes no mix of its own continues the mix above it.")
        for field in fields:
            field.repeat(above)
        # So it is with the test's conditions, such as the CO₂ above a series of depths.
        for field in [] if sheet.named("property") else sheet.named(*CONDITIONS):
            stated = is_filled(field.column.cells) | is_filled(names)
            field.repeat(_line_above(stated | (above == np.arange(sheet.size))))
    return names[above]
