"""Tables with a column for each mix, as suppliers submit them."""

import re
from collections.abc import Iterator

import numpy as np

from ..arrays import Objects, is_filled
from ..mix.composition import CONSTITUENTS
from ..vocabulary import PROPERTIES, QUANTITIES
from .cells import Lines
from .grids import Grid, column_letters
from .headers import parse_header
from .limits import check_headers
from .table import REMARK, SUMMARY, Column, Table, as_header, is_number, joined, label_of

_NOT_A_MIX = re.compile(
    r"\b(limits?|spec(ification|ified|ific)?|require(d|ments?)|tolerance|source|supplier)\b"
    r"|^(s\.?g\.?|(relative )?density|(abs(olute|\.)? )?volume|absorption)( ?[(,].*)?$",
    re.IGNORECASE,
)
#: Further tables are looked for no more than this many times.
_MAX_TABLES = 50


def sideways_tables(grid: Grid, top: int, label: int, last: int) -> Iterator[Table]:
    """Yield the tables, from row `top` on, whose headers run down the column `label`.

    If that is the `last` column in use, the mixes stand to its left.
    """
    order = np.arange(last + 1)[:: -1 if label == last else 1]
    label = int(order[label])
    check_headers(grid.title, int(is_filled(grid.cells[top:, order[label]]).sum()))
    for _ in range(_MAX_TABLES):
        cells = grid.cells[top:, order]
        extent = _extent(cells, label)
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
        columns, remarks = _columns(cells[first:end], top + first, label, details, mixes, named)
        remarks += [f"the column {label_of(cells[first, at])}" for at in others]

        def places(chosen: Lines, row: int | None, mixes: list[int] = mixes) -> list[str]:
            start = grid.title if row is None else f"{grid.title}, row {row + 1}"
            return [f"{start}, column {column_letters(order[mixes[at]])}" for at in chosen]

        # "Mix 1 (lb/yd³)" gives the unit of the masses, as a title may.
        units = {
            unit.text for name in names if (unit := as_header(name).unit) and unit.kind == "mass"
        }
        titles = " ".join([joined(cells[:first]), *sorted(units)])
        if columns:
            yield Table(grid.title, columns, places, grid.decimal, titles, remarks)
        top += end


def _extent(cells: Objects, label: int) -> tuple[int, bool] | None:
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
        meaning = parse_header(heading).name
        units = sum(as_header(cell).bare and as_header(cell).unit is not None for cell in filled)
        if meaning in ("unit", "method") or (units and 2 * units >= len(filled)):
            details.append(at)
        elif (
            meaning == "note"
            or _NOT_A_MIX.search(heading)
            or (mixes and SUMMARY.fullmatch(heading))
        ):
            others.append(at)
        else:
            mixes.append(at)
    return details, mixes, others


def _columns(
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
        if re.fullmatch("totals?|sum|summe", label_of(line[label]), re.IGNORECASE):
            remarks.append(own)
            continue
        if row == 0 and named:
            if as_header(line[mixes[0]]).name == "value":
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
