"""Where the tables lie in a grid: titles, rows of headers, footnotes, mixes in rows or columns.

Records, laboratory sheets, logs and profiles differ only in the words that make a row a header.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ..arrays import Integers, Mask, Objects, each_distinct, is_filled
from ..text import plain
from ..vocabulary import PROPERTIES
from .cells import Cell, Says, parse_value
from .files import check_headers
from .grids import Grid, column_letters
from .headers import USUAL_AGES, Header, accepts, parse_header
from .labels import REMARK, SCATTER, SUMMARY, as_header, is_number, joined_text, label_of
from .mappings import TableMapping
from .sideways import sideways_tables
from .tables import Column, Table
from .units import parse_unit

#: A header is looked for this far down, and this far along its row or column.
SEARCH_ROWS, SEARCH_CELLS = 60, 200
_FACT = re.compile(r"^\D{3,40}:( |$)")  # "Operator: Kim"
_NAMES = ("mix", "source", "specimen")

#: Says how much some cells look like headers.
Score = Callable[[Objects], int]


def find_table(grid: Grid, score: Score) -> Table | None:
    """Return the table under the row of a grid that scores best as a header, if any scores."""
    row, best = _best_row(grid.cells, 0, SEARCH_ROWS, score)
    return _table(grid, is_filled(grid.cells), 0, row, len(grid.cells)) if best else None


def _best_row(cells: Objects, top: int, bottom: int, score: Score) -> tuple[int, int]:
    """Return the likeliest row of headers, and its score."""
    rows = cells[top : min(bottom, top + SEARCH_ROWS), :SEARCH_CELLS]
    scores = [*map(score, rows)]
    # A row with numbers is more likely data, and a lone cell a title.
    doubts = np.where([any(map(_is_plain, row)) for row in rows], 2, 1)
    doubts[is_filled(rows).sum(axis=1) < 2] += 9
    best = int(np.argmax(np.divide(scores, doubts)))
    return top + best, scores[best]


def find_tables(grid: Grid, mapping: TableMapping) -> Iterator[Table]:
    """Yield each table of mixes or results in a grid."""
    grid = replace(grid, decimal=mapping.decimal or grid.decimal)
    mapped = frozenset(map(plain, mapping.columns))
    filled = is_filled(grid.cells)
    top = (mapping.header_row or 1) - 1
    if not filled[top:].any():
        return
    score = partial(header_score, mapped=mapped)

    def best_row(top: int, bottom: int) -> tuple[int, int]:
        bottom = top + 1 if mapping.header_row else bottom
        row, best = _best_row(grid.cells, top, bottom, score)
        return (row, best) if best else _best_row(grid.cells, top, bottom, _unknown_words)

    row, _ = best_row(top, len(filled))
    across = score(grid.cells[row, :SEARCH_CELLS])
    used = np.flatnonzero(filled[top:].any(axis=0))
    edges = [*used[:3], used[-1]]
    with_values = top + np.flatnonzero(filled[top : top + SEARCH_CELLS].sum(axis=1) > 1)
    down = [score(grid.cells[with_values, at]) for at in edges]
    label = int(edges[np.argmax(down)])
    # Mixes may be called "Slag" or "OPC", but their names carry no units.
    others = {cell: as_header(cell) for cell in np.delete(grid.cells[row], label)[:SEARCH_CELLS]}
    upright = any(
        (header.telling and len("".join(header.words)) > 1)  # "B (kg/m³)" may be a mix
        or (header.name == "value" and across > 3)
        or (header.name in PROPERTIES and (header.days or len(str(cell)) > 7))
        for cell, header in others.items()
    )
    if not upright and mapping.mixes_in != "rows" and (aged := _with_ages_as_rows(grid, top, row)):
        yield from sideways_tables(aged, top, int(filled[row].argmax()), int(used[-1]))
        return
    sideways = max(down) > across and not upright
    if (mapping.mixes_in or ("columns" if sideways else "rows")) == "columns":
        yield from sideways_tables(grid, top, label, int(used[-1]))
        return
    breaks = [] if mapping.header_row else _further_tables(grid.cells, filled)
    for start, end in zip([top, *breaks], [*breaks, len(filled)], strict=True):
        row, best = best_row(start, end)
        if (best or mapping.header_row) and len(table := _table(grid, filled, start, row, end)):
            yield table


def _unknown_words(cells: Objects) -> int:
    """Score a row of headers that are in no known language."""
    texts = [cell for cell in cells if label_of(cell)]
    return len(texts) * (len(texts) > 1 and not any(map(is_number, texts)))


def _with_ages_as_rows(grid: Grid, top: int, row: int) -> Grid | None:
    """Spell out the ages of a table of one property with a row for each age, a column a mix."""
    left = int(is_filled(grid.cells[row]).argmax())
    header = as_header(grid.cells[row, left])
    title = parse_header(joined_text(grid.cells[top:row])[:300], loose=True)
    timed = header.is_a("age_days", "exposure_days") and header.unit and header.unit.kind == "time"
    if not (header.unit and timed and title.is_a(*PROPERTIES)):
        return None
    cells, unit = grid.cells.copy(), header.unit.text
    cells[row, left] = "mix"
    cells[row + 1 :, left] = each_distinct(
        cells[row + 1 :, left], lambda cell: f"{label_of(cell)} {unit}" if _is_plain(cell) else cell
    )
    return replace(grid, cells=cells)


def _further_tables(cells: Objects, filled: Mask) -> list[int]:
    """Return where further tables begin: at a row of headers alone, after a gap or a title."""
    counts = filled.sum(axis=1)
    breaks: list[int] = []
    for row in np.flatnonzero((counts[1:] > 1) & (counts[:-1] <= 1))[:500] + 1:
        if _starts_table(cells[row, :SEARCH_CELLS]):
            start = int(row)
            while start and counts[start - 1] == 1:
                start -= 1
            earlier = cells[breaks[-1] if breaks else 0 : start][:SEARCH_ROWS, :SEARCH_CELLS]
            heading = next((at for at, row in enumerate(earlier) if _heads(row)), None)
            if heading is not None and any(map(is_number, earlier[heading + 1 :].ravel())):
                breaks.append(start)
    return breaks


def _heads(row: Objects) -> bool:
    return header_score(row) > 2 or _starts_table(row)


def _starts_table(row: Objects) -> bool:
    cells = row[is_filled(row)]
    keyed = len(cells) > 1 and as_header(cells[0]).is_a(*_NAMES)
    return _is_header(row) and (keyed or (len(cells) > 1 and header_score(cells) > 2))


def _is_header(row: Objects) -> bool:
    """Whether a row holds headers, units or ages, and no data."""
    cells = [cell for cell in row if label_of(cell)]
    for value in map(parse_value, cells):
        named = value.unit and value.unit.kind in ("time", "diffusivity")  # "28 d", "10⁻¹² m²/s"
        if value.says == Says.NUMBER and not named:
            return False
    known = sum(bool(h.names or h.bare or h.other) for h in map(as_header, cells))
    return 2 * known > len(cells) or not cells


def _under_a_span(row: Objects, upper: Objects) -> dict[int, float]:
    """Return a row's bare numbers by position, if the heading of the first spans the second."""
    numbers = {at: parse_value(cell).number for at, cell in enumerate(row) if _is_plain(cell)}
    return numbers if len(numbers) > 1 and upper[[*numbers][1]] is None else {}


def _are_ages(numbers: dict[int, float], upper: Objects) -> bool:
    """Whether such numbers are the ages of a result, as 7, 28 and 91 are."""
    spanning = parse_header(label_of(upper[min(numbers)]), loose=True) if numbers else Header()
    return spanning.is_a(*PROPERTIES) and all(
        age in USUAL_AGES or (age > 91 and age.is_integer()) for age in numbers.values()
    )


def _is_plain(cell: Cell) -> bool:
    """Whether a cell holds a number with no unit."""
    value = parse_value(cell)
    return value.says == Says.NUMBER and not value.unit


def _as_age(cell: Cell) -> str:
    return f"{parse_value(cell).number:g} d" if _is_plain(cell) else label_of(cell)


def _table(grid: Grid, filled: Mask, top: int, best: int, bottom: int) -> Table:
    """Read the table whose most telling row of headers is `best`."""
    cells = grid.cells
    left = int(filled[best:bottom].any(axis=0).argmax())
    first = last = best
    while first > max(top, best - 2) and filled[first - 1, left + 1 :].any():
        above = cells[first - 1]
        facts = any(is_number(cell) or _FACT.search(label_of(cell)) for cell in above)
        if facts or REMARK.match(label_of(above[left])):
            break
        first -= 1
    block = [[label_of(cell) for cell in row] for row in cells[first : best + 1]]
    while last + 2 < bottom and last < best + 3 and filled[last + 1].any():
        row = cells[last + 1]
        numbers = _under_a_span(row, cells[last])
        counted = len(numbers) > 2 and [*numbers.values()] == [*range(1, len(numbers) + 1)]
        if not counted and _are_ages(numbers, cells[last]):
            block.append([_as_age(cell) for cell in row])
        elif counted or _continues_header(row, cells[last], left):
            block.append([label_of(cell) for cell in row])
        else:
            break
        last += 1
    lines = last + 1 + np.flatnonzero(filled[last + 1 : bottom].any(axis=1))
    lines, remarks = _data_lines(cells, filled, lines, cells[first : last + 1], left)

    def places(chosen: Integers, position: int | None) -> list[str]:
        start = f"{grid.title}, row "
        end = "" if position is None else f", column {column_letters(position)}"
        return [f"{start}{row}{end}" for row in (lines[chosen] + 1).tolist()]

    check_headers(grid.title, int(filled[first : last + 1].any(axis=0).sum()))
    columns = _columns(block, cells.T.take(lines, axis=1))
    titles = joined_text(cells[top:first]) or grid.sheet or ""
    table = Table(grid.title, columns, places, grid.decimal, titles, remarks, not grid.sheet)
    return replace(table, rows=lines, above=cells[top:best])


def _continues_header(row: Objects, upper: Objects, left: int) -> bool:
    """Whether a row says more about the headers above it, and does not start the data."""
    cell, named = row[left], as_header(upper[left]).is_a(*_NAMES)
    if label_of(cell) and cell != upper[left]:
        return _is_header(row) and (not named or as_header(cell).is_a(*_NAMES, "unit"))
    under_a_span = bool((is_filled(row) & ~is_filled(upper)).any())
    return _is_header(row) or (under_a_span and not any(map(is_number, row)))


def _data_lines(
    cells: Objects, filled: Mask, lines: Integers, headers: Objects, left: int
) -> tuple[Integers, list[str]]:
    """Set apart the footnotes, section headings, totals and repeated headers."""
    leading = cells[lines, filled[lines].argmax(axis=1)]
    marked = each_distinct(leading, lambda cell: bool(REMARK.match(str(cell))), bool)
    summaries = _summaries(leading)
    for at in np.flatnonzero(is_filled(headers).any(axis=0)):
        if at > left and any(as_header(cell).is_a("mix", "specimen") for cell in headers[:, at]):
            summaries |= _summaries(cells[lines, at])
    has_source = any(as_header(cell).name == "source" for cell in headers[:, left])
    several_columns = is_filled(headers).any(axis=0).sum() > 1
    alone = (filled[lines].sum(axis=1) == 1) & several_columns
    dropped, remarks = [], []
    for at in np.flatnonzero(marked | summaries | alone | (cells[lines, left] == headers[0, left])):
        row, text = cells[lines[at]], label_of(leading[at])
        # A source may stand on a line of its own above its mixes.
        words = 4 if has_source and at < len(lines) - 1 else 1
        if (row == headers).all(axis=1).any():
            dropped.append(at)
        elif (
            summaries[at]
            or (REMARK.match(text) and not any(map(is_number, row)))
            or (alone[at] and len(text.split()) > words and not is_number(text))
        ):
            dropped.append(at)
            remarks.append(joined_text(row, ", "))
    return np.delete(lines, dropped), remarks


def _summaries(labels: Objects) -> Mask:
    """Return which labels are of totals, or of the statistics of other rows."""
    means = each_distinct(labels, lambda cell: bool(SUMMARY.fullmatch(str(cell))), bool)
    scatter = each_distinct(labels, lambda cell: bool(SCATTER.fullmatch(str(cell))), bool)
    has_single_results = (is_filled(labels) & ~means & ~scatter).any()
    if not means.any() and not (has_single_results and len(set(labels[scatter])) > 1):
        return means  # "SD" and "Max" are then names
    return scatter | (means & has_single_results)


def _columns(block: list[list[str]], data: Objects) -> list[Column]:
    """Join each column's header rows. A heading spans the blanks to its right."""
    columns = []
    spanning = [""] * len(block)
    # In a row of units, "C" is no cement and "S" no sand.
    rows = ({*filter(None, row)} for row in block[1:])
    units = {
        x for row in rows if all(map(parse_unit, row)) and len("".join(row)) > len(row) for x in row
    }
    for position, texts in enumerate(zip(*block, strict=True)):
        lowest = -1
        for level, text in enumerate(texts):
            if text:
                spanning[level:], lowest = [text] + [""] * (len(block) - level - 1), level
        parts = list(dict.fromkeys(filter(None, spanning[: lowest + 1])))
        # The header proper starts at the lowest part that has a subject.
        details = (part in units or _is_detail(part, upper) for upper, part in pairwise(parts))
        start = max((at for at, detail in enumerate(details, 1) if not detail), default=0)
        own, above = " ".join(parts[start:]), " ".join(parts[:start])
        columns.append(Column(own, data[position], position, above))
    counts = Counter(column.own for column in columns)
    return [replace(column, twin=counts[column.own] > 1) for column in columns]


def _is_detail(part: str, upper: str) -> bool:
    """Whether this only says more about the heading above it: a unit, an age, "SD"."""
    header, heading, unit = parse_header(part), parse_header(upper), parse_unit(part)
    if unit and not heading.unit and any(accepts(name, unit) for name in heading.names):
        return True  # "C" is coulombs under "RCPT", but cement under "Binder"
    lone = part in ("ID", "No", "No.") or part.startswith(("(", "["))
    return lone or header.bare or header.name in ("sd", "cov", "n", "value")


def header_score(cells: Iterable[Cell], mapped: frozenset[str] = frozenset()) -> int:
    """Say how much these cells look like headers. Mix names such as "FA" or "OPC" count less."""
    scores: dict[object, int] = {}
    for cell in dict.fromkeys(cells):
        header = as_header(cell)
        if mapped and isinstance(cell, str) and plain(cell) in mapped:
            scores[cell] = 2
        elif header.names and len(str(cell)) > 1:
            scores[header.names] = max(scores.get(header.names, 0), 2 if header.telling else 1)
    return sum(scores.values())
