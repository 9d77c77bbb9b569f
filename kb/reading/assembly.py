"""Tables whose columns are known become a `Reading`: mixes, results and how they were read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..arrays import NO_TEXT, Integers, Mask, each_distinct, is_filled
from ..messages import notify
from ..mix.composition import OTHER
from ..mix.mixes import Mixes
from ..outputs import write_output
from ..paths import PathLike
from ..questions import OpenQuestions
from ..text import plain
from ..treatments import EFFECT_QUANTITIES
from ..vocabulary import (
    CONDITION_COLUMNS,
    CONDITIONS,
    PROPERTIES,
    SPECIMEN_COLUMNS,
)
from .columns import join_text
from .mappings import IGNORE, TableMapping
from .rows import NAMING, join, read_rows
from .tables import Arrays, Field, Problem, Sheet
from .unread import check_batches, check_unread, what_is_lacking
from .words import without_unit

#: `Reading.report` lists this many problems, and counts the rest.
MAX_REPORTED = 200
_MEASUREMENTS = (
    *("row", "property", "value", "qualifier", "sd", "n", *CONDITION_COLUMNS),
    *("reported_value", "reported_unit", "place", "note", "flags", "key", "excluded"),
    *(*SPECIMEN_COLUMNS, "best_case"),
)
_EFFECTS = (
    *("row", "property", *EFFECT_QUANTITIES, "reported_change", "reported_unit", "best_case"),
    *(*CONDITION_COLUMNS, "key", "place", "note"),
)
#: The types of those of these columns that are not text.
_TYPES = {"row": np.intp} | dict.fromkeys(
    ("value", "sd", "n", "best_case", *EFFECT_QUANTITIES, *CONDITIONS), float
)


@dataclass(repr=False)
class Reading(Mixes):
    """The mixes and results of a table, with an account of how it was read.

    Refused rows and cells are in `problems`, and in no frame.

    Attributes
    ----------
    rows, measurements : DataFrame
        Each accepted row of the input, and each result with the position of its ``row``.
    effects : DataFrame
        Reported effects of treatments: ``row``, the condition columns, and those of the
        ``effect`` table.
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
    refused_results: int
    mapping: TableMapping
    _remedies: tuple[str, ...] = ()

    def __repr__(self) -> str:
        counts = f"rows={len(self.rows)}, measurements={len(self.measurements)}"
        return f"Reading({counts}, notes={len(self.notes)}, problems={len(self.problems)})"

    def report(self) -> None:
        """Pass the notes and the problems on as notices."""
        for line in [*self.notes, *self.problem_lines()]:
            notify(line)

    def problem_lines(self, limit: int = MAX_REPORTED) -> list[str]:
        """Return the first problems as text, with a count of the others."""
        return refusal_lines(self.problems, limit)

    def warnings(self) -> list[str]:
        """Return the problems and the notes without their remedies, for a report's reader."""
        notes = self.notes
        for remedy in self._remedies:
            notes = [note.removesuffix(f" {remedy}") for note in notes]
        return refusal_lines([problem.fault for problem in self.problems]) + notes

    def save_mapping(self, path: PathLike, *, replace: bool = False) -> None:
        """Write a mapping that reads the next file of this kind in the same way."""
        files = filter(None, self.rows["file"].unique())
        write_output(path, self.mapping.to_toml(), replace=replace, inputs=files, kind="mapping")


def refusal_lines(problems: Sequence[Problem | str], limit: int = MAX_REPORTED) -> list[str]:
    """Return the first problems as text, with a count of the others."""
    lines, more = [f"Refused {problem}" for problem in problems[:limit]], len(problems) - limit
    return [*lines, f"… and {more:,} more."] if more > 0 else lines


def assemble(
    sheets: list[Sheet], mapping: TableMapping, notes: Sequence[str] = (), *, apart: bool = False
) -> Reading:
    """Read tables whose columns are known. Unless `apart`, results find their mixes in another."""
    with np.errstate(all="ignore"):
        for at, sheet in enumerate(sheets):
            read_rows(sheet, 1 + sum(int(before.kept.sum()) for before in sheets[:at]))
        for sheet in sheets:
            check_batches(sheet)
            check_unread(sheet, any(other.measurements or other.effects for other in sheets))
    if questions := [question for sheet in sheets for question in sheet.questions]:
        raise OpenQuestions(questions, [note for sheet in sheets for note in sheet.unit_notes()])
    notes = [*notes, *_unused(sheets, mapping), *what_is_lacking(sheets)]

    lines = {name: _stack([sheet.rows[name] for sheet in sheets]) for name in sheets[0].rows}
    del lines[f"{OTHER}_pct"]
    kept = np.concatenate([sheet.kept for sheet in sheets])
    targets = join(sheets, lines, kept, apart)
    row_of_line = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
    _files_as_suppliers(sheets, lines, kept)
    notes += [] if apart else _tables_as_suppliers(sheets, lines, kept, targets)
    numbers = [row_of_line[target] for target in targets]
    rows = _frame(lines, np.flatnonzero(kept))
    measurements, refused = _results([s.measurements for s in sheets], numbers, _MEASUREMENTS)
    effects, _ = _results([s.effects for s in sheets], numbers, _EFFECTS)
    for name in ("material", "mix", "source"):
        effects.insert(1, name, pd.Series(rows[name].to_numpy()[effects["row"]], dtype=object))
    effects.loc[~rows["named"].to_numpy(bool)[effects["row"]], "mix"] = None

    for sheet in sheets:
        start = f"{sheet.table.name}: " if len(sheets) > 1 and not apart else ""
        notes += [start + note for note in sheet.all_notes()]
    fields = [(sheet, field) for sheet in sheets for field in sheet.fields]
    return Reading(
        rows,
        measurements,
        None if sheets[0].table.index is None else sheets[0].table.index[kept],
        effects,
        problems=[p for s in sheets for _, p in sorted(s.problems, key=lambda entry: entry[0])],
        notes=list(dict.fromkeys(notes)),
        understood=pd.DataFrame(
            [(sheet.table.name, field.column.text, *_describe(field)) for sheet, field in fields],
            columns=["table", "header", "column", "unit", "details"],
            dtype=object,
        ),
        refused_results=refused,
        mapping=replace(mapping, columns=_pinned([field for _, field in fields]) | mapping.columns),
        _remedies=tuple(remedy for sheet in sheets for remedy in sheet.remedies),
    )


def _files_as_suppliers(sheets: list[Sheet], lines: Arrays, kept: Mask) -> None:
    """Where the mixes come from several files, each file owns those that name no other owner."""
    files = np.array([sheet.table.file for sheet in sheets], dtype=object)
    of_line = files.repeat([sheet.size for sheet in sheets])
    paths = set(of_line[kept])
    if len(paths) > 1:
        short = len({Path(path).stem for path in paths}) == len(paths)
        names = each_distinct(of_line, lambda path: Path(path).stem if short else path)
        unowned = ~is_filled(lines["source"]) & ~is_filled(lines["supplier"])
        lines["supplier"] = np.where(unowned, names, lines["supplier"])


def _tables_as_suppliers(
    sheets: list[Sheet], lines: Arrays, kept: Mask, targets: list[Integers]
) -> list[str]:
    """A mix that is tested in one table and not in another may be two suppliers' mixes."""
    if len(sheets) == 1:
        return []
    tested = np.zeros(len(kept) + 1, dtype=bool)
    for sheet, target in zip(sheets, targets, strict=True):
        for group in sheet.measurements:
            tested[target[group["row"]]] = True
    table = np.arange(len(sheets)).repeat([sheet.size for sheet in sheets])
    mixes = pd.DataFrame({name: lines[name] for name in NAMING})
    mixes = mixes.assign(table=table, tested=tested[:-1])[kept & lines["named"]]
    in_table = mixes.groupby([*NAMING, "table"], dropna=False)["tested"].any()
    differs = in_table.groupby([*NAMING], dropna=False).transform("nunique") > 1
    if not differs.any():
        return []
    for at in differs[differs].index.unique("table"):
        name = sheets[at].table.name
        twin = sum(sheet.table.name == name for sheet in sheets) > 1
        names = np.where(table == at, f"{name}, table {at + 1}" if twin else name, NO_TEXT)
        lines["supplier"] = join_text(lines["supplier"], names, ", ")
    first = differs[differs].index.unique("mix")[0]
    return [
        f"{first} has results in one table and none in another, so each table's "
        "mixes are kept apart. To join the tables, describe the mixes in only one."
    ]


def _unused(sheets: list[Sheet], mapping: TableMapping) -> list[str]:
    present = {plain(column.text) for sheet in sheets for column in sheet.table.columns}
    present |= set(map(plain, mapping.constants))
    absent = [f"'{h}'" for h in mapping.columns | mapping.values if plain(h) not in present]
    return [f"The mapping names {', '.join(absent)}, but no header reads so."] if absent else []


def _stack(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _frame(arrays: Arrays, lines: Integers) -> pd.DataFrame:
    """Return some lines as a frame, with text left as objects so that missing stays None."""
    columns = {name: pd.Series(a[lines], dtype=a.dtype, copy=False) for name, a in arrays.items()}
    return pd.DataFrame(columns, copy=False)


def _results(
    tables: list[list[Arrays]], numbers: list[Integers], columns: tuple[str, ...]
) -> tuple[pd.DataFrame, int]:
    """Gather the accepted results in the order of their rows, and count the others."""
    groups = [
        group | {"row": np.where(group["ok"], row_numbers[group["row"]], -1)}
        for table, row_numbers in zip(tables, numbers, strict=True)
        for group in table
    ]
    refused = sum(int((group["row"] < 0).sum()) for group in groups)
    groups = [group for group in groups if "property" in group]
    arrays = {
        name: _stack([group[name] for group in groups] or [np.empty(0, _TYPES.get(name, object))])
        for name in columns
    }
    order = np.argsort(arrays["row"], kind="stable")
    return _frame(arrays, order[arrays["row"][order] >= 0]), refused


def _describe(field: Field) -> tuple[str | None, str | None, str | None]:
    """Return a field's column, unit and further details, for people."""
    header = field.header
    if not header.names:
        return None, None, None
    units = [unit.text for unit in dict.fromkeys([header.unit, *field.cell_units]) if unit]
    units = [unit for unit in units if unit != "%" or "% of binder" not in units]
    if not units and field.name in PROPERTIES:
        units = [PROPERTIES[field.name].unit]
    details = [
        header.days is not None and f"{header.days:g} d",
        header.method,
        header.specimen,
        header.n and f"n = {header.n}",
        header.co2_pct and f"{header.co2_pct:g} % CO₂",
        header.solids_pct and f"{header.solids_pct:g} % solids",
        header.cement_type,
        header.treatment,
        header.belongs_to and f"of {header.belongs_to[0]}",
    ]
    text = ", ".join(str(detail) for detail in details if detail)
    return " or ".join(header.names), ", ".join(units) or None, text or None


def _pinned(fields: list[Field]) -> dict[str, str]:
    """Return the meaning of each header that one line of a mapping can state."""
    meanings: dict[str, set[str | None]] = {}
    for field in fields:
        header = field.header
        in_cells = not header.unit and any(field.cell_units)
        particular = len(header.names) > 1 or header.belongs_to or field.split or in_cells
        # A mapped source is always repeated down its blanks.
        if field.column.text and not field.constant and field.name not in ("source", "supplier"):
            meaning = None if particular else _meaning(field)
            meanings.setdefault(field.column.text, set()).add(meaning)
    agreed = {text: found.pop() for text, found in meanings.items() if len(found) == 1}
    return {text: meaning for text, meaning in agreed.items() if meaning}


def _meaning(field: Field) -> str:
    unit, specimen = field.header.unit, field.name in PROPERTIES and field.header.specimen
    parts = without_unit(field.name), unit and unit.text, specimen
    return ", ".join(part for part in parts if part) if field.name else IGNORE
