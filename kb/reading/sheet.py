"""One table while it is being read: its fields, and what there is to say about it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask, Objects
from ..messages import argument
from ..text import plain
from .cells import Lines, Says, Values, parse_values, text_of
from .headers import Header
from .outcome import Problem
from .table import Column, Table
from .units import Unit

Arrays = dict[str, np.ndarray]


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

    def repeat(self, lines: Lines) -> None:
        """Give each line the cell of another."""
        self.column.cells = self.column.cells[lines]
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

    def cell(self, line: int) -> str:
        """One cell, shortened for a message."""
        text = text_of(self.column.cells[line]) or ""
        return text if len(text) <= 40 else text[:39] + "…"


@dataclass(eq=False)
class Sheet:
    """A table with its fields, notes and problems.

    `doubts` are about whole columns, and stop the reading. An `exact` table is one that mixlife
    wrote, where a blank always means unknown.
    """

    table: Table
    fields: list[Field] = field(default_factory=list)
    exact: bool = False
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    #: The headers that were given a unit, by that unit and the reason.
    supplied: dict[str, list[str]] = field(default_factory=dict)
    problems: list[tuple[int, Problem]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.size = len(self.table)
        self.refused: Mask = np.zeros(self.size, dtype=bool)
        self.mixes: Objects = self.no_text()

    def named(self, *names: str) -> list[Field]:
        """Return the fields that are read as any of these columns."""
        return [field for field in self.fields if field.name in names]

    def no_text(self) -> Objects:
        """Return a column of missing text."""
        return np.full(self.size, None, dtype=object)

    def no_numbers(self) -> Floats:
        """Return a column of missing numbers."""
        return np.full(self.size, np.nan)

    def refuse(
        self,
        which: Mask | Lines,
        field: Field | None,
        explain: tuple[str, ...] | Callable[[int], tuple[str, str]],
        *,
        whole_row: bool = True,
    ) -> None:
        """Record a problem for these lines. `explain` is, or gives, a message and its fix."""
        lines = np.flatnonzero(which) if which.dtype == bool else which.astype(np.intp)
        places = self.table.places(lines, field.column.position if field else None)
        for line, place in zip(lines.tolist(), places, strict=True):
            message, fix = explain(line) if callable(explain) else explain
            self.problems.append((line, Problem(place, message, fix, self.mixes[line])))
        self.refused[lines] |= whole_row

    def unit_notes(self) -> list[str]:
        """Say which units were supplied."""
        return [
            f"No unit is given for {', '.join(dict.fromkeys(labels))}: read as {how}."
            for how, labels in self.supplied.items()
        ]

    def all_notes(self) -> list[str]:
        """Return the notes, with the units supplied and the lines passed over."""
        remarks = self.table.remarks
        shown = "; ".join(f"'{text[:60]}'" for text in remarks[:5]) + "…" * (len(remarks) > 5)
        return self.notes + self.unit_notes() + [f"Not read as data: {shown}."] * bool(remarks)

    def some(self, which: Mask) -> str:
        """Name the first few mixes among these lines."""
        names = pd.unique(self.mixes[which])
        listed = ", ".join(map(str, names[:5]))
        return listed if len(names) <= 5 else f"{listed} and {len(names) - 5:,} more"


def settle(field: Field, meaning: str) -> str:
    """Say how to give a column this meaning."""
    return argument("mapping", {"columns": {field.column.text: meaning}})
