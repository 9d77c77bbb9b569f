"""What the reader returns: the records, what it understood, and what it refused."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ..messages import notify
from ..paths import PathLike
from ..vocabulary import CONDITION_TEXT, CONDITIONS, MIX_QUANTITIES, MIX_TEXT
from .mappings import TableMapping

MIX_COLUMNS = (*MIX_TEXT, *MIX_QUANTITIES)
CONDITION_COLUMNS = (*CONDITION_TEXT, *CONDITIONS)
#: `Reading.report` lists this many problems, and counts the rest.
MAX_REPORTED = 200


@dataclass(frozen=True)
class Problem:
    """A refused row or cell: where it is, what is wrong, and what would put it right."""

    place: str
    message: str
    fix: str
    mix: str | None = None

    def __str__(self) -> str:
        return f"{self.place}{f' ({self.mix})' if self.mix else ''}: {self.message} {self.fix}"


@dataclass
class Reading:
    """The records in a table. Refused rows and cells are in `problems`, and in no frame.

    Attributes
    ----------
    rows : DataFrame
        One row for each accepted row (or mix column) of the input: ``mix``, ``named`` (False if
        the name was made up), ``source``, ``study``, the mix and condition columns of the
        vocabulary, ``declared_w_b``, ``place`` and ``note``.
    measurements : DataFrame
        One row a result: ``row`` (its position in `rows`), ``property``, ``value`` (in the
        vocabulary's unit), ``qualifier``, ``sd``, ``n``, the condition columns,
        ``reported_value``, ``reported_unit``, ``place``, ``note``, ``flags``, and the ``key`` and
        ``excluded`` that an export carries.
    effects : DataFrame
        Treatment effects given only as a range: ``row``, ``source``, ``mix``, ``material``,
        ``property``, ``reduction_low_pct``, ``reduction_high_pct``, the condition columns,
        ``key``, ``place`` and ``note``.
    problems : list of Problem
    notes : list of str
        What was inferred or assumed, and the columns that were not read.
    understood : DataFrame
        For each ``header`` of each ``table``: its ``column`` (None if not read), ``unit`` and
        ``details`` (age, method, specimen).
    refused_results : int
        How many result cells were refused, with their row or alone.
    """

    rows: pd.DataFrame
    measurements: pd.DataFrame
    effects: pd.DataFrame
    problems: list[Problem]
    notes: list[str]
    understood: pd.DataFrame
    refused_results: int = 0
    mapping: TableMapping = field(default_factory=TableMapping, repr=False)

    def report(self) -> None:
        """Pass the notes and the problems on as notices."""
        for line in [*self.notes, *self.problem_lines()]:
            notify(line)

    def problem_lines(self, limit: int = MAX_REPORTED) -> list[str]:
        """Return the first problems as text, with a count of the others."""
        lines = [f"Refused {problem}" for problem in self.problems[:limit]]
        more = len(self.problems) - limit
        return [*lines, f"… and {more:,} more."] if more > 0 else lines

    def save_mapping(self, path: PathLike) -> None:
        """Write a mapping that reads the next file of this kind in the same way."""
        Path(path).write_text(self.mapping.to_toml(), encoding="utf-8")
