"""Where the profiles lie in a file: one under another, in a column each, or in a row each."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...kb.arrays import Integers, Objects, each_distinct, is_filled
from ...kb.checks import suggestion
from ...kb.datasets import dataset_of, profile_table
from ...kb.messages import MixlifeError
from ...kb.questions import OpenQuestions
from ...kb.reading import Cell, Grid, read_grids
from ...kb.reading.cells import text_of
from ...kb.reading.grids import column_letters
from ...kb.reading.labels import is_number, label_of
from ...kb.reading.layout import SEARCH_CELLS, Score, find_table
from ...kb.reading.mappings import IGNORE, TableMapping
from ...kb.reading.profile_headers import ProfileHeader, is_content, parse_layer, profile_header
from ...kb.reading.tables import Column, Table, as_frame, frame_table
from ...kb.text import plain
from .sheets import facts_in

DEPTHS = ("depth", "from", "to", "layer")
#: What may be stated once for a whole table.
_FACTS = (
    *("profile", "specimen", "location", "mix", "zone", "method", "treatment"),
    *("exposure_days", "age_days", "initial_chloride"),
)


@dataclass(eq=False)
class ProfileField:
    """A column, or a fact that holds for every line, with what its header says."""

    column: Column
    header: ProfileHeader

    @property
    def text(self) -> str:
        """The header as messages and mappings name it."""
        return self.column.text


@dataclass
class Series:
    """A column of chloride contents, with its depths and any name that its header gives it."""

    contents: ProfileField
    depths: list[ProfileField]
    name: str | None = None


@dataclass
class Layout:
    """One table of profiles. `heading` is what its titles and footnotes say of the units."""

    table: Table
    fields: list[ProfileField]
    series: list[Series]
    heading: ProfileHeader

    @property
    def by_row(self) -> bool:
        """Whether each profile has a line, and each depth a column."""
        return self.series[0].depths[0] not in self.fields

    def with_role(self, *roles: str | None) -> list[ProfileField]:
        """Return the fields that have any of these roles, and hold no contents."""
        contents = [series.contents for series in self.series]
        return [f for f in self.fields if f.header.role in roles and f not in contents]


def source_grids(source: Any, encoding: str | None) -> list[Grid] | Table:
    """Return the grids of a file, or the table of a DataFrame, a dict or a list of dicts."""
    if isinstance(source[0] if isinstance(source, list) and source else source, Grid | Table):
        return source  # it has been opened already
    if (frame := as_frame(source)) is not None:
        return frame_table(frame)
    if not isinstance(source, str | os.PathLike):
        raise MixlifeError(f"Profiles are a path or a DataFrame, not a {type(source).__name__}.")
    if name := dataset_of(source):
        return frame_table(profile_table(name, source))
    return read_grids(source, encoding=encoding)


def find_layouts(
    source: list[Grid] | Table, mapping: TableMapping
) -> tuple[list[Layout], list[str]]:
    """Return each table of profiles, and a note for each sheet that holds none."""
    if isinstance(source, Table):
        name, found = source.name, {source.name: [_layout(source, mapping)]}
    else:
        name = source[0].name
        found = {grid.title: _layouts_in(grid, mapping) for grid in mapping.chosen(source)}
    layouts = [layout for some in found.values() for layout in some if layout]
    if not layouts:
        raise MixlifeError(
            f"{name} has no table of chloride by depth. It needs headers such as Core, "
            "Depth (mm), Chloride (% of concrete), with rows of values below them."
        )
    headers = [field.text for layout in layouts for field in layout.fields]
    for header in (*mapping.columns, *mapping.values):
        if plain(header) not in map(plain, headers):
            raise MixlifeError(f"{name} has no column '{header}'.{suggestion(header, headers)}")
    empty = [title for title, some in found.items() if not any(some)]
    return layouts, [f"{title} holds no profile, and is not read." for title in empty]


def _header(text: str, mapping: TableMapping) -> ProfileHeader:
    """Return what a header says, or what the mapping says in its place."""
    own = profile_header(text)
    meaning = next((m for h, m in mapping.columns.items() if plain(h) == plain(text)), None)
    if meaning is None:
        return own
    if meaning == IGNORE:
        return ProfileHeader(IGNORE)
    given = profile_header(meaning)
    if given.role in (None, "other") and not given.depth:
        raise MixlifeError(
            f"'{meaning}' means nothing in a table of profiles. Write core, mix, 'depth, mm', "
            "'chloride, % of concrete', 'exposure, days', 'age, years' or ignore."
        )
    return given._replace(unit=given.unit or own.unit, depth=given.depth or own.depth)


def _layouts_in(grid: Grid, mapping: TableMapping) -> list[Layout | None]:
    grid = replace(grid, decimal=mapping.decimal or grid.decimal)
    upright = [_layout(table, mapping) for table in _tables(grid, mapping)]
    if any(upright) or len(grid.cells) > SEARCH_CELLS:
        return upright

    def turned(table: Table) -> Table:
        def places(lines: Integers, position: int | None) -> list[str]:
            assert table.rows is not None
            return [grid.place(position or 0, column) for column in table.rows[lines].tolist()]

        return replace(table, places=places, above=titles, titles=_text(titles) or table.titles)

    top = int((is_filled(grid.cells).sum(axis=1) > 2).argmax())
    titles, cells = grid.cells[:top], grid.cells.copy()
    cells[:top] = None
    return [_layout(turned(t), mapping) for t in _tables(replace(grid, cells=cells.T), mapping)]


def _text(cells: Objects) -> str:
    return " ".join(filter(None, map(label_of, cells.ravel())))


def _tables(grid: Grid, mapping: TableMapping) -> Iterator[Table]:
    """Yield a grid's table, or each of several that stand under titles with the same headers."""

    def score(cells: Objects) -> int:
        headers = [_header(label_of(cell), mapping) for cell in cells if label_of(cell)]
        roles = [header.role for header in headers if header.role not in (None, "other")]
        depths = [parse_layer(header.depth, grid.decimal)[1] for header in headers if header.depth]
        across = len(depths) > 2 and all(a < b for a, b in pairwise(depths))
        down = bool({*roles} & {*DEPTHS}) and (len(headers) - len(depths) > 1 or across)
        perhaps = "chloride" in roles and any("depth" in header.names for header in headers)
        return (len(roles) + 1) * (20 * down + 4 * across * (1 + 2 * bool(roles)) + perhaps)

    if mapping.header_row:
        grid = replace(grid, cells=grid.cells.copy())
        grid.cells[: mapping.header_row - 1] = None
    first = _find_table(grid, score)
    if first is None or first.above is None:
        return
    header = grid.cells[len(first.above)]
    at = int(is_filled(header).argmax())
    again = [
        row for row in np.flatnonzero(grid.cells[:, at] == header[at]) if row > len(first.above)
    ]
    starts = [0]
    for row in again:
        start = int(row)
        while not any(map(is_number, grid.cells[start - 1, at : at + 1])) and (
            is_filled(grid.cells[start - 1]).sum() < 2 or _is_fact(grid.cells[start - 1])
        ):
            start -= 1
        if score(grid.cells[row]) and is_filled(grid.cells[start:row]).any():
            starts.append(start)
    if len(starts) == 1:
        yield first
        return
    for start, end in pairwise([*starts, len(grid.cells)]):
        table = _find_table(replace(grid, cells=grid.cells[start:end]), score)
        if table is not None and table.rows is not None:
            rows = table.rows + start

            def places(lines: Integers, position: int | None, rows: Integers = rows) -> list[str]:
                return [grid.place(row, position) for row in rows[lines].tolist()]

            yield replace(table, places=places, rows=rows)


def _find_table(grid: Grid, score: Score) -> Table | None:
    """Find a table. Words above its best row of headers belong to a header only if they fit it."""
    table = find_table(grid, score)
    if table is None or table.above is None:
        return None
    columns = []
    for column, cell in zip(table.columns, grid.cells[len(table.above)], strict=True):
        whole = f"{column.above} {column.own}".strip()
        above, found, below = whole.rpartition(label_of(cell) or "\0")
        own = (found + below).strip()
        columns.append(replace(column, own=own, above=above.strip()) if found else column)
    counts = Counter(column.own for column in columns)
    return replace(table, columns=[replace(c, twin=counts[c.own] > 1) for c in columns])


def _is_fact(row: Objects) -> bool:
    return profile_header(label_of(row[is_filled(row).argmax()])).role in _FACTS


def _layout(table: Table, mapping: TableMapping) -> Layout | None:
    if not len(table):
        return None
    fields = [_field(column, mapping) for column in table.columns if is_filled(column.cells).any()]
    series = _by_column(fields) or _by_row(fields, table)
    if not series:
        if free := next((f for f in fields if f.header.role == "free"), None):
            raise MixlifeError(
                f"{table.name}: '{free.text}' is not total (acid-soluble) chloride, which a fit "
                "needs."
            )
        _name_unknown_header(fields, table)
        return None
    lines = [] if table.above is None else table.above.tolist()
    stated = [(role, *fact) for role, fact in facts_in(lines, profile_header) if role in _FACTS]
    for name, value in mapping.constants.items():
        if (header := profile_header(name)).role not in _FACTS:
            raise MixlifeError(
                f"'{name}' cannot be set for profiles. Set one of {', '.join(_FACTS)}."
            )
        stated.insert(0, (str(header.role), value, header))
    for role, cell, header in stated:
        if all(field.header.role != role for field in fields):
            fields.append(_constant(role, cell, header, table, mapping))
    texts = [*(label_of(cell) for line in lines for cell in line), *table.remarks]
    texts += [column.above for column in table.columns]
    return Layout(table, fields, series, _heading(texts))


def _name_unknown_header(fields: list[ProfileField], table: Table) -> None:
    """Stop at a table that would hold profiles, if only one more header were understood."""
    numeric = [field for field in fields if _holds(field, _is_depth)]
    roles = {field.header.role for field in numeric}
    for field in (field for field in numeric if field.header.role in (None, "other")):
        if "depth" in field.header.names and "chloride" in roles:
            text = f"'{field.text}' is not understood, and it may be the depth."
            raise OpenQuestions([table.question(field.column, text, "depth", IGNORE)], [])
        if "chloride" in field.header.names and roles & {*DEPTHS}:
            raise MixlifeError(
                f"{table.name}: '{field.text}' is not understood. Give total chloride in % of "
                "concrete or of binder, ppm, kg/m³ or lb/yd³."
            )


def _constant(
    name: str, value: Cell, header: ProfileHeader, table: Table, mapping: TableMapping
) -> ProfileField:
    column = Column(name.removesuffix("_days"), np.full(len(table), value, dtype=object))
    mapped = column.own in map(plain, mapping.columns)
    return ProfileField(column, _header(column.own, mapping) if mapped else header)


def _heading(texts: list[str]) -> ProfileHeader:
    """Return the unit of the contents and that of the depths, where the texts agree on them."""
    headers = [profile_header(text) for text in texts if text]
    contents = {
        (h.unit, h.basis)
        for h in headers
        if is_content(h.unit) and "initial" not in h.names
        if "chloride" in h.names or h.role == "chloride" or (h.basis and h.names <= {"value"})
    }
    lengths = {h.length for h in headers if h.length and h.names & {*DEPTHS} and not h.depth}
    unit, basis = contents.pop() if len(contents) == 1 else (None, None)
    return ProfileHeader(None, unit, basis, length=lengths.pop() if len(lengths) == 1 else None)


def _field(column: Column, mapping: TableMapping) -> ProfileField:
    header = _header(column.text, mapping)
    if column.above and plain(column.text) not in map(plain, mapping.columns):
        own, whole = profile_header(column.own), profile_header(f"{column.above} {column.own}")
        header = whole if whole.role not in (None, "other") and not own.depth else own
        if header.role is None and "chloride" in whole.names:
            header = whole._replace(role=None, depth=own.depth)
    for name, cells in mapping.values.items():
        if plain(name) == plain(column.text):
            changed = each_distinct(column.cells, lambda c, new=cells: new.get(text_of(c), c))  # type: ignore[misc]
            column = replace(column, cells=np.where(changed == "", np.array(None), changed))
    return ProfileField(column, header)


def _holds(field: ProfileField, test: Any) -> bool:
    """Whether most of a column's first distinct cells pass a test."""
    cells = [cell for cell in pd.unique(field.column.cells[:500])[:40] if cell is not None]
    return 2 * sum(map(test, cells)) >= len(cells) > 0


def _is_depth(cell: Cell) -> bool:
    return parse_layer(cell, ".")[0] >= 0 or is_number(cell)


def _by_column(fields: list[ProfileField]) -> list[Series]:
    """Return the series of a table whose depths run down a column."""
    depths = [f for f in fields if f.header.role in DEPTHS and _holds(f, _is_depth)]
    if not depths:
        return []
    contents = [f for f in fields if f.header.role == "chloride"]
    contents = [f for f in contents if "chloride" in f.header.names] or contents
    if total := [f for f in contents if "total" in f.header.names]:
        contents = total if len({f.column.own for f in contents}) > 1 else contents
    unnamed = [f for f in fields if f.header.role is None and _holds(f, is_number)]
    # "Cl, core 2", or just "K2" where no column is headed as chloride alone.
    headers = (profile_header(f.column.own) for f in contents)
    named = any(f.header.role in ("profile", "specimen") for f in fields)
    if not any(header.role and "chloride" in header.names for header in headers):
        labelled = [f for f in unnamed if "chloride" in f.header.names]
        beside = [f for f in unnamed if _position(f) > _position(depths[0])]
        others = labelled or ([] if contents and named else beside)
        contents = sorted([*contents, *others], key=_position)
    # The same contents may stand in several units. That of the concrete is the measured one.
    units = {(f.header.unit, f.header.basis) for f in contents}
    if len(units) == len(contents) > 1 and not any(_name(f.column) for f in contents):
        contents = [min(contents, key=lambda field: field.header.basis != "concrete")]
    if len(contents) == 1 and (contents[0].header.role or named):
        return [Series(contents[0], depths)]
    paired = sum(f.header.role == depths[0].header.role for f in depths) == len(contents) > 1
    series, left = [], -1
    for field in contents:
        own = [f for f in depths if left < _position(f) < _position(field)] if paired else depths
        name = _name(field.column) or f"column {column_letters(_position(field))}"
        series.append(Series(field, own or depths, name))
        left = _position(field)
    return series


def _position(field: ProfileField) -> int:
    return field.column.position or 0


def _name(column: Column) -> str | None:
    """Return the name that a header gives its profile, without the words for chloride and unit."""
    for text in (column.own, column.above):
        words = text.replace("(", " (").replace("[", " [").split()
        for size in range(len(words), 0, -1):
            for start in (0, len(words) - size):
                if profile_header(" ".join(words[start : start + size])).role == "chloride":
                    words = words[:start] + words[start + size :]
                    break
        name = " ".join(words).strip(" ,;:-–")
        if "(" in name and is_content(profile_header(name[name.index("(") :]).unit):
            name = name[: name.index("(")].strip()
        if name:
            return name
    return None


def _by_row(fields: list[ProfileField], table: Table) -> list[Series]:
    """Return the series of a table that has a column for each depth."""
    across = [f for f in fields if f.header.depth and f.header.role != IGNORE]
    if len(across) < 3 or any(f.header.role in DEPTHS for f in fields):
        return []
    # Without a word about it, a row of rising numbers may be a row of any table.
    if not any(f.header.role not in (None, "other") for f in fields):
        return []
    series = []
    for field in across:
        cells = np.full(len(table), field.header.depth, dtype=object)
        header = ProfileHeader("depth", field.header.length)
        series.append(Series(field, [ProfileField(replace(field.column, cells=cells), header)]))
    return series
