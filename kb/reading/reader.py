"""The ways into the reader, for files, DataFrames and typed mixes, and its rounds of questions."""

import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from ..arrays import Objects
from ..messages import MixlifeError, for_terminal
from ..paths import PathLike
from ..questions import OpenQuestions, Question, as_mapping, ask
from ..text import plain, readable
from ..vocabulary import (
    ADDITIONS,
    BINDERS,
    CONDITION_COLUMNS,
    MIX_COLUMNS,
    PROPERTIES,
    SUPPLY_COLUMNS,
)
from .assembly import Reading, assemble
from .grids import Grid, read_grids
from .headers import suggest_column
from .layout import SEARCH_CELLS, find_tables
from .mappings import IGNORE, MappingLike, TableMapping, load_mapping
from .meanings import identify
from .profile_headers import holds_profiles
from .tables import Sheet, as_frame, frame_table, is_typed, typed_table
from .unread import unknown_numbers, unread_fields
from .words import DERIVED, LABELS

#: The headers of profiles are looked for this far down.
_PROFILE_ROWS = 20
#: Columns that only a stored record has.
_CARRIED = {*DERIVED, *LABELS, *PROPERTIES} - {*MIX_COLUMNS, *CONDITION_COLUMNS}

TableLike: TypeAlias = (
    PathLike
    | Sequence[PathLike]
    | pd.DataFrame
    | Mapping[str, Any]
    | Sequence[Mapping[str, Any]]
    | Reading
)


def read_table(
    source: TableLike, *, mapping: MappingLike | None = None, encoding: str | None = None
) -> Reading:
    """Read mixes and test results as people keep them.

    Parameters
    ----------
    source : path, DataFrame, dict, typed mix, a list of paths, dicts or typed mixes, or Reading
        A file is CSV, TSV, xlsx, xls or ods. Results in one file or sheet are joined to mixes in
        another by source and mix name. A `Reading` is returned as it is.
    mapping : path or dict, optional
        What the table does not say, such as ``{"columns": {"FA": "fly_ash"}}``.
    encoding : str, optional
        Needed only for text that is not UTF-8, UTF-16, Windows-1252 or GB18030.

    Returns
    -------
    Reading
        The good rows and results, with a problem for each refused row or cell.

    Raises
    ------
    OpenQuestions
        If a column has more than one possible reading. It is a `MixlifeError`.
    MixlifeError
        If a file cannot be read at all.
    """
    if isinstance(source, Reading):
        return source
    if is_typed(source):
        return read_mixes(cast(str | list[str], source), mapping=mapping)
    if (frame := as_frame(source)) is not None:

        def read_frame(given: TableMapping) -> Reading:
            table = frame_table(frame)
            if _holds_profiles(np.array([[c.own for c in table.columns]], dtype=object), given):
                raise MixlifeError(_about_profiles(table.name, "FILE"))
            return assemble([identify(table, given)], given)

        return _settled(read_frame, mapping)
    paths = source if isinstance(source, list | tuple) else [source]
    if not paths:
        raise MixlifeError("Give at least one mix or file.")
    files = [(path, _grids(path, encoding)) for path in paths]

    def read(given: TableMapping) -> Reading:
        notes: list[str] = []
        sheets = [sheet for file in files for sheet in _sheets(*file, given, notes)]
        return assemble(sheets, given, notes)

    return _settled(read, mapping)


def read_mixes(texts: str | Iterable[str], *, mapping: MappingLike | None = None) -> Reading:
    """Read mixes typed as ``"w_b=0.4,slag_pct=50"``, one mix for each text.

    A name is any header that the reader knows, and a value may carry its unit. An addition that
    is not listed is absent. An unknown name is an error.
    """
    typed = [texts] if isinstance(texts, str) else list(texts)
    if not typed:
        raise MixlifeError('Give a mix, such as "w_b=0.4,slag_pct=50".')

    def read(given: TableMapping) -> Reading:
        sheets = [identify(typed_table(text), given) for text in typed]
        for sheet in sheets:
            if unknown := unread_fields(sheet):
                raise MixlifeError(
                    f"{sheet.table.name}: {unknown[0].label} is an unknown column."
                    f"{suggest_column(unknown[0].column.text)} Names are such as w_b, "
                    "cement_type, binder_kg_m3, slag_pct and age_days."
                )
        return assemble(sheets, given, apart=True)

    return _settled(read, mapping)


def _settled(read: Callable[[TableMapping], Reading], mapping: MappingLike | None) -> Reading:
    """Read until no question is open. With nobody to ask, raise all of them at once."""
    given, offered = load_mapping(mapping), False
    while True:
        try:
            reading = read(given)
        except OpenQuestions as error:
            if not (answers := ask(error.questions)):
                raise _with_later_questions(read, given, error) from None
        else:
            suggestions = dict.fromkeys(p.question for p in reading.problems if p.question)
            if offered or not (answers := ask([*suggestions])):
                return reading
            offered = True
        given = given.with_entries(answers)


def _with_later_questions(
    read: Callable[[TableMapping], Reading], given: TableMapping, first: OpenQuestions
) -> OpenQuestions:
    """Try the likeliest answers, to learn what would be asked or refused after them."""
    asked = {(question.header, question.cell): question for question in first.questions}
    problems: list[str] = []
    tried = None
    # An unknown column may turn out to be an addition, or nothing.
    for additions in (ADDITIONS, (), (), ()):
        trial = _likeliest(asked.values(), additions)
        if trial == tried:
            continue
        tried = trial
        try:
            reading = read(given.with_entries(as_mapping(trial.items())))
        except OpenQuestions as error:
            later = {(question.header, question.cell): question for question in error.questions}
            asked |= {key: q for key, q in later.items() if key not in asked or asked[key].ranked}
        except MixlifeError:
            continue
        else:
            if trial == _likeliest(asked.values(), ()):
                problems = [*map(str, reading.problems)]
                break
    return OpenQuestions([*asked.values()], first.assumed, problems)


def _likeliest(questions: Iterable[Question], additions: tuple[str, ...]) -> dict[Question, str]:
    """Answer with the first choice where it is ranked or one of `additions`, else ignore."""
    return {
        q: q.choices[0] if q.ranked or q.choices[0].startswith(additions) else IGNORE
        for q in questions
    }


def checked(
    source: TableLike, *, mapping: MappingLike | None = None, encoding: str | None = None
) -> Reading:
    """Read a table as `read_table` does, pass its notes on, and raise on any problem.

    A `Reading` is returned as it is: its maker has seen its problems.
    """
    if isinstance(source, Reading):
        return source
    reading = read_table(source, mapping=mapping, encoding=encoding)
    if reading.problems:
        raise MixlifeError("\n".join(reading.problem_lines(20)))
    reading.report()
    return reading


def checked_rows(mixes: TableLike) -> pd.DataFrame:
    """Return mixes and their test conditions as `Mixes.rows` has them, under the caller's index.

    Rows that mixlife made, such as stored records, are returned as they are. Columns that only
    a record has, such as ``value``, are carried along unread.
    """
    frame = as_frame(mixes)
    if frame is None:
        return checked(mixes).rows
    if frame.empty or {*MIX_COLUMNS, "declared_w_b"} <= {*frame}:
        return frame
    carried = {name: frame[name].to_numpy() for name in frame if name in _CARRIED}
    # A place on every row keeps the empty ones, and a share of 0.5 under its own name is 0.5 %.
    shares = {f"{name}_pct": f"{name}, % of binder" for name in BINDERS if f"{name}_pct" in frame}
    described = frame.drop(columns=list(carried)).assign(place="a DataFrame")
    rows = checked(described, mapping={"columns": shares}).rows
    if "mix" in carried:
        rows["named"] = pd.notna(carried["mix"])
    return rows.set_axis(frame.index).assign(**carried)


def _grids(path: object, encoding: str | None) -> list[Grid]:
    if not isinstance(path, str | os.PathLike):
        raise MixlifeError(
            "Mixes are a DataFrame, a dict, text such as 'w_b=0.4', a path, or a list of dicts, "
            f"of texts or of paths. A {type(path).__name__} cannot be read here."
        )
    return read_grids(path, encoding=encoding)


def _sheets(path: Any, grids: list[Grid], mapping: TableMapping, notes: list[str]) -> list[Sheet]:
    """Return the tables of one file that hold mixes or results, and note the rest."""
    grids = mapping.chosen(grids)
    profiles = [grid for grid in grids if _holds_profiles(grid.cells, mapping)]
    pointers = [_about_profiles(grid.title, shlex.quote(readable(str(path)))) for grid in profiles]
    grids = [grid for grid in grids if all(grid is not other for other in profiles)]
    notes += pointers
    tables = [table for grid in grids for table in find_tables(grid, mapping)]
    found = [identify(replace(table, file=readable(os.fspath(path))), mapping) for table in tables]
    useful = [sheet for sheet in found if _has_content(sheet, len(grids) == len(found) == 1)]
    if pointers and not useful:
        raise MixlifeError(pointers[0])
    # A table of numbers under unknown headers leads to questions.
    if not (useful := useful or [sheet for sheet in found if unknown_numbers(sheet)]):
        raise MixlifeError(
            f"{grids[0].name} has no table of mixes or results. It needs a row of headers, "
            "such as mix, w_b, slag_pct, dnssm, with rows of values below it. Separate the "
            "cells by commas, semicolons, tabs or two spaces."
        )
    read = {sheet.table.name for sheet in useful}
    notes += [f"{g.title} holds no table, and is not read." for g in grids if g.title not in read]
    notes += [
        f"{sheet.table.name}: the table with '{sheet.table.columns[-1].text}' is not read."
        for sheet in found
        if sheet.table.name in read and sheet not in useful
    ]
    return useful


def _holds_profiles(cells: Objects, mapping: TableMapping) -> bool:
    if mapping.other_columns == IGNORE:
        return False
    return holds_profiles(cells[:_PROFILE_ROWS, :SEARCH_CELLS], {*map(plain, mapping.columns)})


def _about_profiles(title: str, file: str) -> str:
    return (
        f"{title} holds chloride by depth, which is not read as mixes or results."
        + for_terminal(
            f"\nTo fit the profiles, run: mixlife lab profile {file}"
            f"\nFor the years that a structure has left, run: mixlife life remaining {file}",
            " Use it for chloride profiles or a remaining life.",
        )
    )


def _has_content(sheet: Sheet, alone: bool) -> bool:
    """Whether a table has a quantity. Among others, one known header may be chance."""
    names = [f.header.names[0] for f in sheet.fields if f.header.names and not f.constant]
    names = [name for name in names if name not in SUPPLY_COLUMNS]
    telling = any(name not in LABELS or name in ("value", "cement_type") for name in names)
    return telling and (alone or len(names) > 1)
