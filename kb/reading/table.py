"""A table as columns under headers, and the signs by which headers are told from data."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import pandas as pd

from ..arrays import Objects
from ..text import plain
from .cells import Cell, Lines, Says, parse_value, text_of
from .headers import Header, parse_header

#: The start of a footnote or a comment.
REMARK = re.compile(
    r"#(?!\w{1,3}$|\d+$)|```|[*†‡]+ ?\w.* |(notes?|source|key)\b ?[:.\d]|[a-c1-3]\) ", re.IGNORECASE
)
#: The label of a row or column that sums others up, and those that may stand beside a mean.
SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average|avg|summe|mittel(wert)?)[.:]?", re.I)
SCATTER = re.compile(
    r"(s\.?d|st(d|andard)?\.? ?dev(iation)?|std|c\.?o?\.?v|min(imum)?|max(imum)?|median)\.?"
    r"( ?\(?%\)?)?:?",
    re.IGNORECASE,
)
_ABBREVIATED = re.compile(r"n[./] ?\w\.?", re.IGNORECASE)  # "n.r." is not "Nr."
_WORDY = re.compile(r"[^\W\d]|%")


@dataclass
class Column:
    """A header's own text, its cells, and the heading of its group.

    `position` is its place in the source, and None for a mapping's constant.
    """

    own: str
    cells: Objects
    position: int | None = None
    above: str = ""

    @property
    def text(self) -> str:
        """The header as messages and mappings name it."""
        grouped = self.above and parse_header(self.own).bare
        return f"{self.above} {self.own}".strip() if grouped else self.own


@dataclass
class Table:
    """Columns of cells, with one line for each row (or mix column) of the source."""

    name: str
    columns: list[Column]
    #: Names some lines, or their cells in the column at a position.
    places: Callable[[Lines, int | None], list[str]]
    decimal: str | None = "."
    titles: str = ""
    #: Footnotes, and whatever else was passed over.
    remarks: list[str] = field(default_factory=list)
    #: Whether a cell beyond the last header shows that its row has slipped.
    delimited: bool = False
    #: The path of its file, or the index of its DataFrame.
    file: str | None = None
    index: pd.Index | None = None

    def __len__(self) -> int:
        return len(self.columns[0].cells)


def as_header(cell: Cell) -> Header:
    """Return what a cell would say if it were a header."""
    wordy = isinstance(cell, str) and _WORDY.search(cell) and not _ABBREVIATED.fullmatch(cell)
    return parse_header(str(cell)) if wordy else Header()


def is_number(cell: Cell) -> bool:
    """Whether a cell holds a number, with or without a unit."""
    return parse_value(cell).says == Says.NUMBER


def label_of(cell: Cell) -> str:
    """Return a header cell on one line; the dash that stands for "no unit" is nothing."""
    text = " ".join((text_of(cell) or "").split())
    return text if text.strip("-–—:[]() ") else ""


def joined(cells: Objects, separator: str = " ") -> str:
    """Return the filled cells as one text."""
    return separator.join(text_of(cell) or "" for cell in cells.ravel() if cell is not None)


def header_score(cells: Iterable[Cell], mapped: frozenset[str] = frozenset()) -> int:
    """Say how much these cells look like headers. Mix names such as "FA" or "OPC" count less."""
    scores: dict[object, int] = {}
    for cell in dict.fromkeys(cells):
        header = as_header(cell)
        if mapped and isinstance(cell, str) and plain(cell) in mapped:
            scores[cell] = 2
        elif header.names and len(str(cell)) > 1:
            scores[header.names] = max(scores.get(header.names, 0), 1 + header.telling)
    return sum(scores.values())
