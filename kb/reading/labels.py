"""What a cell may be before its table is found: a header, a number, a footnote or a total."""

import re

from ..arrays import Objects
from .cells import Cell, Says, parse_value, text_of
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


def joined_text(cells: Objects, separator: str = " ") -> str:
    """Return the filled cells as one text."""
    return separator.join(text_of(cell) or "" for cell in cells.ravel() if cell is not None)
