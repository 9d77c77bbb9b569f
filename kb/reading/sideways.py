"""Tables with a column for each mix, as suppliers submit them."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Integers, Objects, is_filled
from ..mix.composition import BINDER_PARTS, CONSTITUENTS
from ..vocabulary import PROPERTIES, QUANTITIES
from .cells import parse_value, text_of
from .files import check_headers
from .grids import Grid, column_letters
from .headers import Header, parse_header
from .labels import REMARK, SUMMARY, as_header, is_number, joined_text, label_of
from .tables import Column, Table
from .units import parse_unit
from .words import find_phrases

#: Further tables are looked for no more than this many times.
_MAX_TABLES = 50


def sideways_tables(grid: Grid, top: int, label: int, last: int) -> Iterator[Table]:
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
        titles = " ".join([joined_text(cells[:first]), *masses])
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
