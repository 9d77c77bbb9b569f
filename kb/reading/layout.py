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
from ..mix.composition import BINDER_PARTS, CONSTITUENTS
from ..text import plain
from ..vocabulary import PROPERTIES, QUANTITIES
from .cells import Cell, Says, parse_value, text_of
from .files import check_headers
from .grids import Grid, column_letters
from .headers import USUAL_AGES, Header, accepts, parse_header
from .mappings import TableMapping
from .tables import Column, Table
from .units import parse_unit
from .words import find_phrases

#: A header is looked for this far down, and this far along its row or column.
SEARCH_ROWS, SEARCH_CELLS = 60, 200
#: Further tables are looked for no more than this many times.
_MAX_TABLES = 50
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
_FACT = re.compile(r"^\D{3,40}:( |$)")  # "Operator: Kim"
_NAMES = ("mix", "source", "specimen")
_ABBREVIATED = re.compile(r"n[./] ?\w\.?", re.IGNORECASE)  # "n.r." is not "Nr."
_WORDY = re.compile(r"[^\W\d]|%")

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
        yield from _sideways_tables(aged, top, int(filled[row].argmax()), int(used[-1]))
        return
    sideways = max(down) > across and not upright
    if (mapping.mixes_in or ("columns" if sideways else "rows")) == "columns":
        yield from _sideways_tables(grid, top, label, int(used[-1]))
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
    title = parse_header(_joined(grid.cells[top:row])[:300], loose=True)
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
    titles = _joined(cells[top:first]) or grid.sheet or ""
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
            remarks.append(_joined(row, ", "))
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


def _sideways_tables(grid: Grid, top: int, label: int, last: int) -> Iterator[Table]:
    """Yield the tables with a column for each mix, from row `top` on, as suppliers submit them.

    Headers run down the column `label`. If that is the `last` in use, the mixes are to its left.
    """
    order = np.arange(last + 1)[:: -1 if label == last else 1]
    label = int(order[label])
    check_headers(grid.title, int(is_filled(grid.cells[top:, order[label]]).sum()))
    for _ in range(_MAX_TABLES):
        cells = grid.cells[top:, order]
        extent = _sideways_extent(cells, label)
        if extent is None:
            return
        first, named = extent
        details, mixes, others = _kinds_of_column(cells[first:], label, named)
        if not mixes:
            return
        # A second row of names, perhaps in another order, starts another table.
        names = set(cells[first, mixes]) - {None}
        again = (
            row
            for row in range(first + 1, len(cells))
            if as_header(cells[row, label]).name == as_header(cells[first, label]).name == "mix"
            or (len(found := set(cells[row, mixes]) - {None}) > 1 and found <= names)
        )
        end = next(again, len(cells)) if named and not any(map(is_number, names)) else len(cells)
        block = _as_a_recipe(cells[first:end], label, mixes[0], others) if len(mixes) == 1 else None
        columns, remarks = _sideways_columns(
            cells[first:end] if block is None else block, top + first, label, details, mixes, named
        )
        remarks += [f"the column {label_of(cells[first, at])}" for at in others]

        def places(chosen: Integers, row: int | None, mixes: list[int] = mixes) -> list[str]:
            start = grid.title if row is None else f"{grid.title}, row {row + 1}"
            return [f"{start}, column {column_letters(order[mixes[at]])}" for at in chosen]

        # "Mix 1 (lb/yd³)" gives the unit of the masses, as a title may.
        below = (
            cell
            for cell in cells[first + 1 : first + 2, mixes].ravel().tolist()
            if not is_number(cell)
        )
        units = [
            as_header(name).unit
            for name in (*names, *below, cells[first, label] if named else None)
        ]
        masses = sorted({unit.text for unit in units if unit and unit.kind == "mass"})
        titles = " ".join([_joined(cells[:first]), *masses])
        if columns:
            yield Table(grid.title, columns, places, grid.decimal, titles, remarks)
        top += end


def _as_a_recipe(cells: Objects, label: int, mix: int, others: list[int]) -> Objects:
    """Take what the sheet of one mix says beside it: a material's kind, and the air's volume."""
    cells = cells.copy()
    for line in cells[1:]:
        name = label_of(line[label])
        for at in others:
            heading, both = as_header(cells[0, at]), f"{name} {label_of(line[at])}"
            if heading.name == "note" and as_header(both).is_a(*BINDER_PARTS):
                line[label] = both
            elif heading.says("volume") and as_header(name).name == "air_pct":
                litres = parse_value(line[at], None).number
                line[mix] = (
                    f"{text_of(line[at])} L/m3"
                    if litres > 5 and not is_number(line[mix])
                    else line[mix]
                )
    return cells


def _sideways_extent(cells: Objects, label: int) -> tuple[int, bool] | None:
    """Return the table's first row, and whether that row names the mixes."""
    counts = is_filled(cells[:, label + 1 :]).sum(axis=1)
    for row in np.flatnonzero(counts).tolist():
        header = as_header(cells[row, label])
        if header.is_a(*QUANTITIES, *CONSTITUENTS, "w_c") or header.days is not None:
            numbers = sum(map(is_number, cells[row, label + 1 :]))
            if not numbers:
                continue
            # Lines such as "Project: Pier 4" are shorter than the row of names.
            full = [r for r in range(row) if counts[r] >= max(numbers, counts[row] - 1)]
            labelled = [r for r in full if as_header(cells[r, label]).is_a("mix", "property")]
            first = min(labelled if numbers == 1 and labelled else full, default=row)
            return first, first < row
    return None


def _kinds_of_column(
    cells: Objects, label: int, named: bool
) -> tuple[list[int], list[int], list[int]]:
    """Sort the columns into those that add to the headers (units), the mixes, and the others."""
    mixes: list[int] = []
    details, others = [], []
    for at in range(label + 1, cells.shape[1]):
        filled = [cell for cell in cells[:200, at] if label_of(cell)]
        if not filled:
            continue
        heading = label_of(cells[0, at]) if named else ""
        header = parse_header(heading)
        units = sum(as_header(cell).bare and as_header(cell).unit is not None for cell in filled)
        is_total = mixes and SUMMARY.fullmatch(heading)
        # "Density" is no mix, but "Fibre 1 %" and "Low carbon" are.
        known = not find_phrases([*header.words])[1] and not header.says("other_material")
        aside = (header.other and known and not header.bare) or header.says("limit", "spec")
        if header.is_a("unit", "method") or (units and 2 * units >= len(filled)):
            details.append(at)
        elif aside or is_total or header.is_a("note", "source", "supplier", "water_absorption"):
            others.append(at)
        else:
            mixes.append(at)
    # "SSD mass" and "Batch mass" are two accounts of one mix.
    if named and len(mixes) > 1 and all(_of_amounts(as_header(cells[0, at])) for at in mixes):
        return details, mixes[:1], others + mixes[1:]
    return details, mixes, others


def _of_amounts(heading: Header) -> bool:
    """Whether a column's heading only says that it holds amounts, and is no name of a mix."""
    words = "".join(heading.words)
    return (
        heading.bare
        and len(words) > 2
        and words.isalpha()
        and not (heading.treatment or heading.terms)
    )


def _sideways_columns(
    cells: Objects, offset: int, label: int, details: list[int], mixes: list[int], named: bool
) -> tuple[list[Column], list[str]]:
    """Return a column for each row with values, and the footnotes."""
    columns: list[Column] = []
    remarks = []
    section = subject = ""
    has_names = any(as_header(cell).name == "mix" for cell in cells[1:6, label])
    for row, line in enumerate(cells):
        own = " ".join(filter(None, map(label_of, line[[label, *details]])))
        if label and label_of(line[label - 1]) and not is_number(line[label - 1]):
            section = subject = label_of(line[label - 1])
        header = parse_header(own)
        if not is_filled(line[mixes]).any():
            if REMARK.match(own):
                remarks.append(own)
            elif own:
                section = subject = own
            continue
        if row and not own and all(parse_unit(label_of(cell)) for cell in line[mixes]):
            continue  # a row of units
        if as_header(line[label]).bare and header.terms == ("total",):
            remarks.append(own)
            continue
        if row == 0 and named:
            heading = as_header(line[mixes[0]])
            if len(mixes) == 1 and (heading.is_a("value", "property") or _of_amounts(heading)):
                continue  # one mix, with no name
            own = label_of(line[label])
            if not has_names and not as_header(own).is_a("source", "cement_type", "cement"):
                own = "mix"
        # "28 days" and "SD" say more about the result above them.
        continues = (header.bare and header.days is not None) or header.is_a("sd", "cov")
        columns.append(Column(own, line[mixes], offset + row, subject if continues else section))
        subject = subject if continues else own
        if row == 0 and own == "mix":  # the corner may name the property of the ages below
            subject = label_of(line[label]) if header.is_a(*PROPERTIES) else section
    return columns, remarks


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


def _joined(cells: Objects, separator: str = " ") -> str:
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
            scores[header.names] = max(scores.get(header.names, 0), 2 if header.telling else 1)
    return sum(scores.values())
