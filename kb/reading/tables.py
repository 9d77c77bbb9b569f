"""A table of cells, and the same table while it is being read.

A `Table` is columns under headers. `layout` finds them in files; those of a DataFrame or a typed
mix are made here. A `Sheet` adds a `Field` with the meaning of each column, notes and problems.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers, Mask, Objects
from ..messages import MixlifeError, argument, first_few, shortened
from ..questions import Question
from ..text import plain
from .cells import Says, Values, decimal_of, parse_values, text_of, to_cell
from .files import MAX_MIX_CHARACTERS, check_headers, check_size
from .headers import Header, parse_header
from .units import Unit

Arrays = dict[str, np.ndarray]
# A comma ends a value only before the next name, so "w_b=0,4" and "CEM I 52,5 N" stay whole.
_NEXT_PAIR = re.compile(r"\s*[,;]\s*(?=[^\W\d][^=,;]*=)|\s+(?=[a-z]+_\w+=)")


@dataclass
class Column:
    """A header's own text, its cells, and the heading of its group.

    `position` is its place in the source, and None for a mapping's constant.
    """

    own: str
    cells: Objects
    position: int | None = None
    above: str = ""
    #: Whether another column has the same text of its own.
    twin: bool = False

    @property
    def text(self) -> str:
        """The header as messages and mappings name it."""
        grouped = self.above and (self.twin or parse_header(self.own).bare)
        return f"{self.above} {self.own}".strip() if grouped else self.own

    def cell(self, line: int) -> str:
        """One cell, shortened for a message."""
        return shortened(text_of(self.cells[line]) or "", 40)


@dataclass
class Table:
    """Columns of cells, with one line for each row (or mix column) of the source."""

    name: str
    columns: list[Column]
    #: Names some lines, or their cells in the column at a position.
    places: Callable[[Integers, int | None], list[str]]
    decimal: str | None = "."
    titles: str = ""
    #: Footnotes, and whatever else was passed over.
    remarks: list[str] = field(default_factory=list)
    #: Whether a cell beyond the last header shows that its row has slipped.
    delimited: bool = False
    #: In a grid with a line for each row: the lines' rows, and the cells above the header.
    rows: Integers | None = None
    above: Objects | None = None
    #: The path of its file, or the index of its DataFrame.
    file: str | None = None
    index: pd.Index | None = None

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def question(self, column: Column, text: str, *choices: str, **more: Any) -> Question:
        """Return a question about a column, with its first values."""
        cells = [] if "cell" in more else pd.unique(column.cells[:5000])
        values = tuple(text[:40] for text in map(text_of, cells[:5]) if text)[:4]
        return Question(self.name, column.text, text, values, (*dict.fromkeys(choices),), **more)

    def passed_over(self) -> list[str]:
        """Return a note on the `remarks`, if there are any."""
        quoted = [f"'{text[:60]}'" for text in self.remarks]
        return [f"Not read as data: {first_few(quoted, 5, '; ')}."] if quoted else []


@dataclass(frozen=True)
class Problem:
    """A refused row or cell: where it is, what is wrong, and what would put it right."""

    place: str
    message: str
    fix: str
    mix: str | None = None
    #: What to ask, if an answer would put it right.
    question: Question | None = None

    @property
    def fault(self) -> str:
        """Where it is and what is wrong, in words."""
        return f"{self.place}{f' ({self.mix})' if self.mix else ''}: {self.message}"

    def __str__(self) -> str:
        return f"{self.fault} {self.fix}"


@dataclass(eq=False)
class Field:
    """A column with its meaning."""

    column: Column
    header: Header
    decimal: str | None
    #: Whether a mapping gave the meaning.
    mapped: bool = False
    #: Whether it is one addition's share of a column that holds several.
    split: bool = False

    @property
    def constant(self) -> bool:
        """Whether a mapping gave its one value."""
        return self.column.position is None

    @cached_property
    def sample(self) -> list[str]:
        """The first distinct cells, as plain text."""
        distinct = pd.unique(self.column.cells)[:200]
        return [plain(text_of(cell) or "") for cell in distinct if cell is not None]

    @property
    def cell_units(self) -> list[Unit | None]:
        """The units that its cells carry, if they were read as numbers."""
        return self.values.units if "values" in vars(self) else []

    def set_cells(self, cells: Objects) -> None:
        """Give the column other cells."""
        self.column.cells = cells
        vars(self).pop("values", None)

    @property
    def name(self) -> str:
        """The column that it is read as, or "" if it is not."""
        return self.header.name

    @property
    def label(self) -> str:
        """The header, quoted for a message."""
        return f"'{self.column.text}'"

    @cached_property
    def values(self) -> Values:
        """The cells, taken apart."""
        return parse_values(self.column.cells, self.decimal)

    @property
    def bare_numbers(self) -> Floats:
        """The numbers that carry no unit of their own, read the larger way where there are two."""
        values = self.values
        bare = (values.says == Says.NUMBER) & (values.unit == 0)
        return np.fmax(values.number, values.other)[bare]

    @property
    def largest(self) -> float:
        """The largest of `bare_numbers`, or 0."""
        return float(self.bare_numbers.max(initial=0))

    @property
    def is_mass(self) -> bool:
        """Whether its unit measures an amount, and not a share."""
        return bool(self.header.unit and self.header.unit.kind in ("mass", "batch", "volume"))

    def read_as(self, name: str = "", **details: Any) -> None:
        """Give the column another meaning. With none, it is left unread on purpose."""
        self.header = replace(self.header, names=(name,) if name else (), other=not name, **details)

    def cell(self, line: int) -> str:
        """One cell, shortened for a message."""
        return self.column.cell(line)


class Sheet:
    """A table while it is being read: its fields, its rows and results, and what to say of them."""

    def __init__(self, table: Table) -> None:
        self.table, self.size = table, len(table)
        self.notes: list[str] = []
        self.fields: list[Field] = []
        #: Whether mixlife wrote the table, so that a blank always means unknown.
        self.exact = False
        #: What must be answered before the table is read.
        self.questions: list[Question] = []
        #: The headers that were given a unit, by that unit and the reason.
        self.supplied: dict[str, list[str]] = {}
        #: The ends of notes that say how to read the table in another way.
        self.remedies: list[str] = []
        self.problems: list[tuple[int, Problem]] = []
        self.refused: Mask = np.zeros(self.size, dtype=bool)
        #: Set by `read_rows`. The `kept` lines become rows, and a result's ``row`` is its line.
        self.mixes, self.kept = self.no_text(), ~self.refused
        self.rows: Arrays = {}
        self.measurements: list[Arrays] = []
        self.effects: list[Arrays] = []

    def named(self, *names: str) -> list[Field]:
        """Return the fields that are read as any of these columns."""
        return [field for field in self.fields if field.name in names]

    @cached_property
    def title(self) -> Header:
        """What the text above the table says, whatever other words it has."""
        return parse_header(self.table.titles[:300], loose=True)

    def no_text(self) -> Objects:
        """Return a column of missing text."""
        return np.full(self.size, None, dtype=object)

    def no_numbers(self) -> Floats:
        """Return a column of missing numbers."""
        return np.full(self.size, np.nan)

    def ask(self, field: Field, text: str, *choices: str, **more: Any) -> None:
        """Stop the reading with a question about a column, unless one is open already."""
        new = self.table.question(field.column, text, *choices, **more)
        if all((old.header, old.cell) != (new.header, new.cell) for old in self.questions):
            self.questions.append(new)

    def refuse(
        self,
        which: Mask | Integers,
        field: Field | None,
        explain: tuple[str, ...] | Callable[[int], tuple[Any, ...]],
        *,
        whole_row: bool = True,
    ) -> None:
        """Record a problem for these lines. `explain` gives its message, fix and any question."""
        lines = np.flatnonzero(which) if which.dtype == bool else which.astype(np.intp)
        places = self.table.places(lines, field.column.position if field else None)
        for line, place in zip(lines.tolist(), places, strict=True):
            message, fix, *question = explain(line) if callable(explain) else explain
            self.problems.append((line, Problem(place, message, fix, self.mixes[line], *question)))
        self.refused[lines] |= whole_row

    def advise(self, note: str, remedy: str) -> None:
        """Add a note that ends with a remedy, which a handed-over report leaves out."""
        self.notes.append(f"{note} {remedy}")
        self.remedies.append(remedy)

    def unit_notes(self) -> list[str]:
        """Say which units were supplied."""
        return [
            f"No unit is given for {', '.join(dict.fromkeys(labels))}: read as {how}."
            for how, labels in self.supplied.items()
        ]

    def all_notes(self) -> list[str]:
        """Return the notes, with the units supplied and the lines passed over."""
        return self.notes + self.unit_notes() + self.table.passed_over()

    def some(self, which: Mask) -> str:
        """Name the first few mixes among these lines."""
        return first_few(pd.unique(self.mixes[which]))


def settle(field: Field, meaning: str) -> str:
    """Say how to give a column this meaning."""
    return argument("mapping", {"columns": {field.column.text: meaning}})


def is_typed(source: object) -> bool:
    """Whether this is a mix as text, or a list of them, and not the name of a file."""
    if isinstance(source, list | tuple):
        return bool(source) and all(map(is_typed, source))
    return isinstance(source, str) and "=" in source and not os.path.isfile(source)


def as_frame(source: object) -> pd.DataFrame | None:
    """Return a DataFrame, a Series, a dict or a list of dicts as a DataFrame; else None.

    A dict is one mix, unless some of its values are lists.
    """
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, pd.Series):
        return pd.DataFrame([source])
    if isinstance(source, Mapping):
        several = any(map(pd.api.types.is_list_like, source.values()))
        try:
            return pd.DataFrame(dict(source) if several else [source])
        except (ValueError, TypeError) as error:
            raise MixlifeError(f"The dict does not make a table of mixes: {error}.") from None
    if isinstance(source, list | tuple) and source and all(isinstance(x, Mapping) for x in source):
        return pd.DataFrame([dict(mix) for mix in source])
    return None


def frame_table(frame: pd.DataFrame) -> Table:
    """Return a DataFrame as a table. A named index counts as a column.

    Messages call it by ``frame.attrs["name"]``, if it has one.
    """
    title = str(frame.attrs.get("name", "DataFrame"))
    if frame.empty:
        raise MixlifeError("The DataFrame is empty.")
    check_size("The DataFrame", *frame.shape)
    check_headers("The DataFrame", frame.shape[1])
    labels = frame.index
    if any(name and name not in frame for name in labels.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for position, (name, series) in enumerate(frame.items()):
        if series.dtype.kind in "fiub":
            cells = series.to_numpy(dtype=float, na_value=np.nan).astype(object)
        else:
            cells = np.fromiter(map(to_cell, series), dtype=object, count=len(series))
        cells[series.isna().to_numpy()] = None
        text = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
        columns.append(Column(text.strip(), cells, position))

    def places(lines: Integers, position: int | None) -> list[str]:
        end = "" if position is None else f", column {columns[position].own}"
        return [f"{title}, row {label}{end}" for label in labels[lines].tolist()]

    mark = decimal_of((column.cells for column in columns), ".")
    return Table(title, columns, places, mark, index=labels)


def typed_table(text: str) -> Table:
    """Return one typed mix as a table of one line."""
    name = argument("mix", shortened(text, 60))
    if len(text) > MAX_MIX_CHARACTERS:
        raise MixlifeError(f"{name} is past the limit of {MAX_MIX_CHARACTERS:,} characters.")
    columns: list[Column] = []
    for position, pair in enumerate(_NEXT_PAIR.split(text.strip())):
        key, _, value = pair.partition("=")
        key, value = key.strip(), value.strip().rstrip(",; ")
        if not key or not value:
            raise MixlifeError(f'{name}: write each part as name=value, as "w_b=0.4,slag_pct=50".')
        if any(plain(key) == plain(column.own) for column in columns):
            raise MixlifeError(f"{name}: {key} is given twice.")
        columns.append(Column(key, np.array([value], dtype=object), position))
    mark = decimal_of((column.cells for column in columns), ".")
    return Table(name, columns, lambda lines, _: [name] * len(lines), mark)
