"""Where the tables lie in a grid: titles, headers on several rows, mixes as columns, footnotes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..vocabulary import PROPERTIES, QUANTITIES
from .cells import Cell, Objects, Says, each_distinct, parse_value, text_of
from .grids import Grid, column_letters
from .headers import Header, parse_header
from .mappings import TableMapping
from .units import plain
from .words import CONSTITUENTS

Lines = NDArray[np.intp]
#: The header is looked for this far down, and this far across.
SEARCH_ROWS, SEARCH_COLUMNS = 60, 200
USUAL_AGES = frozenset((1, 2, 3, 7, 14, 21, 28, 35, 42, 56, 60, 63, 70, 84, 90, 91, 120, 180, 365))

_REMARK = re.compile(r"#(?!\w{1,3}$)|[*†‡]+ ?\w.* |(notes?|source|key)\b ?[:.\d]|[a-c1-3]\) ", re.I)
_SUMMARY = re.compile(
    r"(grand )?totals?|sum|mean|average|avg|min|max|std ?dev|sd|summe|mittel", re.I
)


@dataclass
class Column:
    """A header's own text, the group heading above it, and its cells."""

    own: str
    cells: Objects
    position: int | None = None
    above: str = ""

    @property
    def text(self) -> str:
        """The header as messages and mappings name it."""
        grouped = self.above and (not self.own or parse_header(self.own).bare)
        return f"{self.above} {self.own}".strip() if grouped else self.own


@dataclass
class Table:
    """Columns of cells, one line for each row (or mix column) of the source."""

    name: str
    columns: list[Column]
    #: Names lines, or their cells in the column at a position.
    places: Callable[[Lines, int | None], list[str]]
    decimal: str | None = "."
    titles: str = ""
    remarks: list[str] = field(default_factory=list)
    #: Whether a cell beyond the last header shows that its row has slipped.
    delimited: bool = False

    def __len__(self) -> int:
        return len(self.columns[0].cells)


def find_tables(grid: Grid, mapping: TableMapping) -> Iterator[Table]:
    """Yield each table of a grid. Nothing comes of a grid with no header that is understood."""
    grid = replace(grid, decimal=mapping.decimal or grid.decimal)
    mapped = {plain(header) for header in mapping.columns}
    filled = pd.notna(grid.cells)
    start = (mapping.header_row or 1) - 1
    breaks = [] if mapping.header_row else _later_headers(grid.cells, filled)
    for top, bottom in zip([start, *breaks], [*breaks, len(filled)], strict=True):
        corner = grid.cells[top : min(bottom, top + SEARCH_COLUMNS), :SEARCH_COLUMNS]
        across = [_score(row, mapped) for row in corner[: 1 if mapping.header_row else SEARCH_ROWS]]
        used = np.flatnonzero(filled[top:bottom].any(axis=0))
        down = [_score(corner[:, at], mapped) if at < SEARCH_COLUMNS else 0 for at in used[:3]]
        if not across or not down:
            continue
        best = int(np.argmax(across))
        long_form = {"property", "value"} <= {_header(cell).name for cell in corner[best]}
        turned = max(down) > across[best] and not long_form
        if mapping.mixes_in == "columns" or (turned and not mapping.mixes_in):
            yield from _mixes_in_columns(grid, top, bottom, int(used[np.argmax(down)]))
        elif across[best] or mapping.header_row:
            yield from _mixes_in_rows(grid, filled, top, top + best, bottom)


def _header(cell: Cell) -> Header:
    if not isinstance(cell, str) or not any(map(str.isalpha, cell)):
        return Header()
    return parse_header(cell)


def _score(cells: Objects, mapped: set[str]) -> int:
    """How much these cells look like headers. Mix names such as "A", "FA" or "OPC" count less."""
    scores: dict[object, int] = {}
    for cell in dict.fromkeys(cells):
        header = _header(cell)
        if mapped and isinstance(cell, str) and plain(cell) in mapped:
            scores[cell] = 2
        elif header.names and len(str(cell)) > 1:
            telling = header.unit or header.canonical or header.name in ("w_b", "w_c", "water")
            scores[header.names] = max(scores.get(header.names, 0), 2 if telling else 1)
    return sum(scores.values())


def _is_number(cell: Cell) -> bool:
    return parse_value(cell).says == Says.NUMBER


def _later_headers(cells: Objects, filled: NDArray[np.bool_]) -> list[int]:
    """Return where further tables begin: after a gap or a title, at a row of headers alone."""
    counts = filled.sum(axis=1)
    breaks: list[int] = []
    for row in np.flatnonzero((counts[1:] > 1) & (counts[:-1] <= 1))[:500] + 1:
        below = cells[row : row + 2, :SEARCH_COLUMNS]
        if _is_header(below[0]) and _score(below.ravel(), set()) >= 2:
            start = int(row)
            while start and counts[start - 1] == 1:
                start -= 1
            earlier = cells[breaks[-1] if breaks else 0 : start][:SEARCH_COLUMNS, :SEARCH_COLUMNS]
            labelled = _score(earlier[:SEARCH_ROWS].ravel(), set()) >= 3
            if labelled and any(sum(map(_is_number, line)) for line in earlier):
                breaks.append(start)
    return breaks


def _is_header(row: Objects) -> bool:
    """Whether a row holds headers, units or ages, and no data."""
    texts = [cell for cell in row if cell is not None]
    values = [parse_value(cell) for cell in texts]
    if any(
        v.says == Says.NUMBER and not (v.unit and v.unit.kind in ("time", "diffusivity"))
        for v in values
    ):
        return False
    known = [
        bool(header.names or header.unit or header.days or header.bare)
        or not str(cell).strip("-–—[]() ")
        for cell in texts
        for header in [_header(cell)]
    ]
    return 2 * sum(known) > len(known)


def _is_row_of_ages(row: Objects, upper: Objects) -> bool:
    """Whether bare numbers under a spanning result header are its ages: 7, 28, 91."""
    values = enumerate(map(parse_value, row))
    numbers = [(at, v.number) for at, v in values if v.says == Says.NUMBER and not v.unit]
    if len(numbers) < 2 or upper[numbers[1][0]] is not None:
        return False
    spanning = parse_header(text_of(upper[numbers[0][0]]) or "", True)
    return bool({*spanning.names} & {*PROPERTIES}) and all(
        number in USUAL_AGES or number > 91 and number.is_integer() for _, number in numbers
    )


def _mixes_in_rows(
    grid: Grid, filled: NDArray[np.bool_], top: int, best: int, bottom: int
) -> Iterator[Table]:
    cells, counts = grid.cells, filled.sum(axis=1)
    left = int(filled[best:bottom].any(axis=0).argmax())
    first, last = best, best
    while first > max(top, best - 2) and filled[first - 1, left + 1 :].any():
        if any(map(_is_number, cells[first - 1])) or _REMARK.match(str(cells[first - 1, left])):
            break
        first -= 1
    block = [[text_of(cell) or "" for cell in row] for row in cells[first : best + 1]]
    while last + 2 < bottom and last < best + 3 and counts[last + 1]:
        row = cells[last + 1]
        if _is_row_of_ages(row, cells[last]):
            block.append([f"{text_of(c)} d" if _is_number(c) else text_of(c) or "" for c in row])
        elif _is_header(row) and not _names_a_mix(row[left], cells[last, left]):
            block.append([text_of(cell) or "" for cell in row])
        else:
            break
        last += 1

    lines = np.arange(last + 1, bottom)[counts[last + 1 : bottom] > 0]
    remarks, dropped = [], []
    leading = cells[lines, filled[lines].argmax(axis=1)]
    odd = each_distinct(
        leading, lambda c: isinstance(c, str) and bool(_REMARK.match(c) or _SUMMARY.fullmatch(c))
    )
    repeated = cells[lines, left] == cells[best, left]
    has_source = _header(cells[best, left]).name == "source"
    for at in np.flatnonzero(odd.astype(bool) | repeated | (counts[lines] == 1)):
        row, text = cells[lines[at]], text_of(leading[at]) or ""
        if any((row == cells[line]).all() for line in range(first, last + 1)):
            dropped.append(at)  # the header again, as after a page break
        elif counts[best] > 1 and _is_remark(row, text, has_source, at == len(lines) - 1):
            dropped.append(at)
            remarks.append(", ".join(text_of(cell) or "" for cell in row if cell is not None))
    lines = np.delete(lines, dropped)

    def places(chosen: Lines, position: int | None) -> list[str]:
        start = f"{grid.title}, row "
        end = "" if position is None else f", column {column_letters(position)}"
        return [f"{start}{row}{end}" for row in (lines[chosen] + 1).tolist()]

    columns = _columns(block, cells[lines])
    titles = _joined(cells[top:first])
    if len(lines):
        yield Table(grid.title, columns, places, grid.decimal, titles, remarks, not grid.sheet)


def _names_a_mix(cell: Cell, upper: Cell) -> bool:
    """Whether the first cell under "Mix" is a name, and so starts the data."""
    if cell is None or cell == upper or _header(upper).name not in ("mix", "source"):
        return False
    return _header(cell).name not in ("mix", "unit", "source") and bool(str(cell).strip("-–—[]() "))


def _is_remark(row: Objects, text: str, has_source: bool, is_last: bool) -> bool:
    others = [cell for cell in row if cell is not None][1:]
    if _SUMMARY.fullmatch(text):
        return text.lower() not in ("sd", "min", "max") or not others
    if _REMARK.match(text):
        return not any(map(_is_number, others))
    wordy = len(text.split()) > (4 if has_source and not is_last else 1)
    return not others and wordy and not _is_number(text)


def _columns(block: list[list[str]], data: Objects) -> list[Column]:
    """Join each column's header rows. A heading spans the blanks to its right."""
    columns = []
    spanning = [""] * len(block)
    for position, stack in enumerate(zip(*block, strict=True)):
        texts = ["" if not text.strip("-–—[]() ") else " ".join(text.split()) for text in stack]
        for level, text in enumerate(texts):
            if text:
                spanning[level:] = [text] + [""] * (len(block) - level - 1)
        lowest = max((level for level, text in enumerate(texts) if text), default=-1)
        parts = list(dict.fromkeys(filter(None, spanning[: lowest + 1])))
        # The header proper starts at the lowest part that has a subject.
        subjects = [at for at, part in enumerate(parts) if not _is_detail(part, at)]
        start = subjects[-1] if subjects else 0
        own, above = " ".join(parts[start:]), " ".join(parts[:start])
        columns.append(Column(own, data[:, position], position, above))
    return columns


def _is_detail(part: str, level: int) -> bool:
    header = parse_header(part)
    lone_unit = part in ("d", "C", "g", "ID", "No", "No.") or part.startswith(("(", "["))
    return header.bare or header.name in ("sd", "cov", "n", "value") or (level > 0 and lone_unit)


def _mixes_in_columns(grid: Grid, top: int, bottom: int, label: int) -> Iterator[Table]:
    cells = grid.cells[top:bottom]
    filled = pd.notna(cells)
    wide = np.flatnonzero(filled[:, label + 1 :].any(axis=1))
    if not len(wide):
        return
    # The table starts at its first quantity, or at the full row of names above that.
    counts = filled[:, label + 1 :].sum(axis=1)
    numeric = [
        r
        for r in wide
        if {*_header(cells[r, label]).names} & {*QUANTITIES, *CONSTITUENTS, "w_c"}
        and any(map(_is_number, cells[r, label + 1 :]))
    ]
    quantity = numeric[0] if numeric else wide[-1]
    first = next(
        (
            r
            for r in wide
            if r < quantity
            and counts[r] >= counts[quantity] - 1
            and (counts[r] > 1 or counts.max() < 3)
        ),
        quantity,
    )

    details, mixes = [], []
    for position in np.flatnonzero(filled[first:, label + 1 :].any(axis=0)) + label + 1:
        heading = _header(cells[first, position]).name
        below = cells[first:, position][filled[first:, position]][:SEARCH_ROWS]
        units = sum(
            bool(_header(cell).unit and _header(cell).bare) or cell in ("d", "C") for cell in below
        )
        if heading in ("unit", "method") or (
            not any(map(_is_number, below)) and 2 * units > len(below) - 1 and units
        ):
            details.append(position)
        elif heading != "note" and not _LIMIT.search(text_of(cells[first, position]) or ""):
            mixes.append(position)
    if not mixes:
        return
    skipped = [p for p in np.flatnonzero(filled[first]) if p > label and p not in mixes + details]
    remarks = [f"the column {text_of(cells[first, position])}" for position in skipped]

    columns: list[Column] = []
    above = ""
    for row in range(first, len(cells)):
        parts = [text_of(cell) for cell in cells[row, [label, *details]]]
        own = " ".join(" ".join(part for part in parts if part and part.strip("-–—[]() ")).split())
        if label and filled[row, label - 1] and not _is_number(cells[row, label - 1]):
            above = text_of(cells[row, label - 1]) or ""
        if not filled[row, mixes].any():
            if _REMARK.match(own):
                remarks.append(own)
            elif own and not {*parse_header(own).names} & {*CONSTITUENTS} - {"binder", "aggregate"}:
                above = own
            continue
        if row == first != quantity and _header(parts[0]).name not in (
            "source",
            "cement_type",
            "cement",
        ):
            own = "mix"
        header = parse_header(own)
        if header.bare and columns and not parse_header(above, True).names:
            previous = columns[-1]
            columns.append(
                Column(
                    own,
                    cells[row, mixes],
                    top + row,
                    previous.above if parse_header(previous.own).bare else previous.own,
                )
            )
        else:
            columns.append(Column(own, cells[row, mixes], top + row, above))

    def places(chosen: Lines, position: int | None) -> list[str]:
        row = "" if position is None else f", row {position + 1}"
        return [f"{grid.title}{row}, column {column_letters(mixes[at])}" for at in chosen]

    yield Table(grid.title, columns, places, grid.decimal, _joined(cells[:first]), remarks)


_LIMIT = re.compile(r"\b(limits?|spec(ification|ified)?|require(d|ments?)|tolerance)\b", re.I)


def _joined(cells: Objects) -> str:
    return " ".join(text_of(cell) or "" for cell in cells.flat if cell is not None)
