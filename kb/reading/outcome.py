"""What the reader returns: the records, what it understood, and what it refused."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ..messages import notify
from ..mix.mixes import Mixes
from ..paths import PathLike
from .mappings import TableMapping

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


@dataclass(repr=False)
class Reading(Mixes):
    """The `Mixes` of a table, with an account of how it was read.

    Refused rows and cells are in `problems`, and in no frame.

    Attributes
    ----------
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

    effects: pd.DataFrame
    problems: list[Problem]
    notes: list[str]
    understood: pd.DataFrame
    refused_results: int = 0
    mapping: TableMapping = field(default_factory=TableMapping, repr=False)

    def __repr__(self) -> str:
        counts = f"rows={len(self.rows)}, measurements={len(self.measurements)}"
        return f"Reading({counts}, notes={len(self.notes)}, problems={len(self.problems)})"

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
