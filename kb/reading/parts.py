"""One table's rows and results."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Mask, Objects, each_distinct, is_filled
from ..mix.composition import CONSTITUENTS
from ..vocabulary import CONDITIONS, MIX_QUANTITIES, MIX_TEXT
from .columns import read_text_column
from .missing_units import supply_units
from .mixes import read_mix_columns
from .results import Results
from .sheet import Arrays, Field, Sheet
from .words import DITTO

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
    def has_own_mixes(self) -> bool:
        """Whether it says more of its mixes than a table of results would, which is their w/b."""
        typed = any(not field.constant for field in self.sheet.named("cement_type"))
        return bool(self.composition - _RATIOS or (self.composition and typed))

    @property
    def names(self) -> set[str]:
        """The names of its mixes."""
        return set(self.rows["mix"][self.kept])


def read_part(sheet: Sheet, first_number: int) -> Part:
    """Read a table whose columns are known. Unnamed mixes are numbered from `first_number`."""
    source = read_text_column(sheet, *sheet.named("source"))
    supplier = read_text_column(sheet, *sheet.named("supplier"))
    names = read_text_column(sheet, *sheet.named("mix"))
    content = [f for f in sheet.fields if f.name not in ("source", "supplier", "note")]
    kept = _any_filled(sheet, content)
    if not sheet.exact:
        source = _written_once(sheet, "source", source)
        supplier = _written_once(sheet, "supplier", supplier)
        names = _continued_mixes(sheet, names, source, supplier)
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
        "supplier": supplier,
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


def _written_once(sheet: Sheet, name: str, owners: Objects) -> Objects:
    """Repeat a source or supplier down its blanks, unless it is written on each of its rows."""
    field = next((field for field in sheet.named(name) if not field.constant), None)
    if field is None:
        return owners
    cells = field.column.cells
    ditto = each_distinct(cells, lambda cell: cell in DITTO, bool)
    blank = ~is_filled(cells) & ~is_filled(owners)
    repeats = ((cells[1:] == cells[:-1]) & ~blank[1:] & ~ditto[1:]).any()
    written = cells[~blank & ~ditto]
    repeats |= len(set(written)) < len(written) > sheet.size / 2
    # Our own column, in a DataFrame or after the mix's name, is a detail of each row.
    after_name = any(other.name == "mix" for other in sheet.fields[: sheet.fields.index(field)])
    repeats |= field.header.canonical and (after_name or not sheet.table.file)
    gaps = ditto | (blank & (field.mapped or not repeats))
    filled = owners[_line_above(~gaps)]
    if is_filled(filled[gaps]).any():
        sheet.notes.append(f"A blank under {field.label} repeats the {name} above it.")
    elif repeats and blank.any() and not blank.all():
        sheet.notes.append(f"A blank under {field.label} is read as no {name}.")
    return filled


def _continued_mixes(sheet: Sheet, names: Objects, source: Objects, supplier: Objects) -> Objects:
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
    same_owner = (source[above] == source) & (supplier[above] == supplier)
    above = np.where(same_owner, above, np.arange(sheet.size))
    if (above != np.arange(sheet.size)).any():
        sheet.notes.append("A row that describes no mix of its own continues the mix above it.")
        for field in fields:
            field.repeat(above)
        # So it is with the test's conditions, such as the CO₂ above a series of depths.
        for field in [] if sheet.named("property") else sheet.named(*CONDITIONS):
            stated = is_filled(field.column.cells) | is_filled(names)
            field.repeat(_line_above(stated | (above == np.arange(sheet.size))))
    return names[above]
