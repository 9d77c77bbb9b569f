"""The reader's first step: a text file or a workbook becomes grids of cells."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..arrays import Objects
from ..messages import MixlifeError
from ..paths import PathLike
from ..spreadsheet import unguard
from ..text import readable
from .cells import Cell, decimal_of
from .files import MAX_CELLS, check_size, decode, read_bytes

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ALIGNED = re.compile(r" {2,}")


@dataclass
class Grid:
    """The cells of one sheet or text file: trimmed text, numbers, and None for blanks.

    A cell that a spreadsheet shows as a percentage is text, such as "0.8%". `decimal` is the
    decimal mark of the text cells, or None where the file does not settle it.
    """

    name: str
    cells: Objects
    decimal: str | None = "."
    sheet: str | None = None

    @cached_property
    def rows(self) -> list[list[Cell]]:
        """The cells as a rectangular list of rows, blank rows included."""
        return self.cells.tolist()

    @property
    def title(self) -> str:
        """The file's name, with the sheet's."""
        return f"{self.name}, sheet {self.sheet}" if self.sheet else self.name

    def place(self, row: int, column: int | None = None) -> str:
        """Name a row or a cell, both counted from 0, as a spreadsheet shows it."""
        where = f"{self.title}, row {row + 1}"
        return where if column is None else f"{where}, column {column_letters(column)}"


def column_letters(column: int) -> str:
    """Return a spreadsheet's name for a column counted from 0."""
    before, last = divmod(column, 26)
    return (column_letters(before - 1) if before else "") + chr(65 + last)


def read_grids(path: PathLike, *, encoding: str | None = None) -> list[Grid]:
    """Read a CSV, TSV, xlsx, xls or ods file, whatever its suffix: a grid for each filled sheet."""
    data, name = read_bytes(Path(path)), readable(Path(path).name)
    if data.startswith(_WORKBOOK_STARTS):
        from .workbooks import read_sheets

        grids = [
            Grid(name, cells, decimal_of(cells.T, None), sheet)
            for sheet, cells in read_sheets(data, name)
        ]
    else:
        grids = [_text_grid(decode(data, name, encoding), name)]
    grids = [grid for grid in grids if any(cell is not None for cell in grid.cells.flat)]
    if not grids:
        raise MixlifeError(f"{name} is empty.")
    return grids


class _Trimmed(dict[str, Cell]):
    """Trims each distinct text once, so that equal cells also share their memory."""

    def __missing__(self, text: str) -> Cell:
        self[text] = cell = unguard(text.strip().strip("\ufeff\u200b")) or None
        return cell


def _text_grid(text: str, name: str) -> Grid:
    if text.count("\x00") > len(text) / 20 or text.startswith(("%PDF", "{\\rtf")):
        raise MixlifeError(f"{name} is not a table. Save it as CSV, xlsx, xls or ods.")
    text = text.replace("\x00", "").rstrip("\x1a")
    delimiter = _delimiter(text[:100_000])
    if text.count(delimiter or "  ") > MAX_CELLS:
        check_size(name, 1, MAX_CELLS + 1)
    check_size(name, max(text.count("\n"), text.count("\r")), 1)
    lines = io.StringIO(text, newline=None)
    rows = (
        csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        if delimiter
        else map(_aligned, lines)
    )
    flat: list[Cell] = []
    widths, trimmed = [], _Trimmed().__getitem__
    try:
        for row in rows:
            flat += map(trimmed, row)
            widths.append(len(row))
    except csv.Error:
        raise MixlifeError(
            f"{name}, row {len(widths) + 1}: a quotation mark is not closed where its cell "
            'ends, or a cell is too long. Inside a quoted cell, write " as "".'
        ) from None
    width = max(widths, default=0)
    check_size(name, len(widths), width)
    cells = np.full((len(widths), width), None, dtype=object)
    cells[np.arange(width) < np.c_[widths]] = np.fromiter(flat, dtype=object, count=len(flat))
    if cells.size and re.fullmatch("sep=.?", cells[0, 0] or "", re.IGNORECASE):
        cells[0] = None
    return Grid(name, cells, decimal_of(cells.T, "." if delimiter == "," else None))


def _delimiter(text: str) -> str | None:
    """Choose the separator that gives the most rows of one width; None for aligned columns."""
    scores: dict[str | None, int] = {}
    lines = io.StringIO(text, newline=None).readlines()[:200]
    for delimiter in ("\t", ";", "|", ",", None):
        rows = csv.reader(lines, delimiter=delimiter) if delimiter else map(_aligned, lines)
        # Commas inside the numbers of a table with another separator do not count.
        widths = Counter(
            len(row) for row in rows if len(row) > 1 and not (delimiter == "," and _cut_across(row))
        )
        scores[delimiter] = max((n * min(width, 3) for width, n in widths.items()), default=0)
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    # Text from a PDF has single spaces, which is safe only if every line has as many words.
    counts = {len(line.split()) for line in lines} - {0}
    return " " if len(counts) == 1 and counts.pop() > 2 else ","


def _aligned(line: str) -> list[str]:
    return _ALIGNED.split(line.strip())


def _cut_across(row: list[str]) -> bool:
    return 2 * sum(bool(re.search(r"\S([;\t|]|  +)\s*\S", cell)) for cell in row) > len(row)
