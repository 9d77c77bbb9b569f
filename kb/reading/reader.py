"""The reader's second step: grids, DataFrames and typed mixes become records."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, cast

import pandas as pd

from ..messages import MixlifeError
from ..paths import PathLike
from ..vocabulary import BINDERS, CONDITION_COLUMNS, MIX_COLUMNS, PROPERTIES
from .assembly import assemble
from .grids import read_grids
from .headers import suggestion
from .layout import find_tables
from .mappings import MappingLike, TableMapping, load_mapping
from .meanings import identify, unknown_fields
from .outcome import Reading
from .sheet import Sheet
from .typed import as_frame, frame_table, is_typed, typed_table
from .words import DERIVED, LABELS

TableLike: TypeAlias = (
    PathLike
    | Sequence[PathLike]
    | pd.DataFrame
    | Mapping[str, Any]
    | Sequence[Mapping[str, Any]]
    | Reading
)

_CARRIED = {*DERIVED, *LABELS, *PROPERTIES} - {*MIX_COLUMNS, *CONDITION_COLUMNS}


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
        Needed only for text that is not UTF-8, UTF-16, Windows-1252 or GB2312.

    Returns
    -------
    Reading
        The good rows and results, with a problem for each refused row or cell.

    Raises
    ------
    MixlifeError
        If a file cannot be read at all, or a whole column has two possible readings.
    """
    if isinstance(source, Reading):
        return source
    if is_typed(source):
        return read_mixes(cast(str | list[str], source), mapping=mapping)
    settings = load_mapping(mapping)
    if (frame := as_frame(source)) is not None:
        return assemble([identify(frame_table(frame), settings)], settings, [])
    notes: list[str] = []
    paths = source if isinstance(source, list | tuple) else [source]
    sheets = [sheet for path in paths for sheet in _sheets(path, settings, encoding, notes)]
    if not sheets:
        raise MixlifeError("Give at least one mix or file.")
    return assemble(sheets, settings, notes)


def read_mixes(texts: str | Iterable[str], *, mapping: MappingLike | None = None) -> Reading:
    """Read mixes typed as ``"w_b=0.4,slag_pct=50"``, one mix for each text.

    A name is any header that the reader knows, and a value may carry its unit. An addition that
    is not listed is absent. An unknown name is an error.
    """
    settings = load_mapping(mapping)
    texts = [texts] if isinstance(texts, str) else list(texts)
    if not texts:
        raise MixlifeError('Give a mix, such as "w_b=0.4,slag_pct=50".')
    sheets = [identify(typed_table(text), settings) for text in texts]
    for sheet in sheets:
        for field in unknown_fields(sheet):
            raise MixlifeError(
                f"{sheet.table.name}: {field.label} is an unknown column."
                f"{suggestion(field.column.text)} Names are such as w_b, cement_type, "
                "binder_kg_m3, slag_pct and age_days."
            )
    return assemble(sheets, settings, [], apart=True)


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


def _sheets(
    path: object, mapping: TableMapping, encoding: str | None, notes: list[str]
) -> list[Sheet]:
    """Return the tables of one file that hold mixes or results, and note the rest."""
    if not isinstance(path, str | os.PathLike):
        raise MixlifeError(
            "Mixes are a DataFrame, a dict, text such as 'w_b=0.4', a path, or a list of dicts, "
            f"of texts or of paths. A {type(path).__name__} cannot be read here."
        )
    grids = read_grids(path, encoding=encoding)
    if mapping.sheet and grids[0].sheet:
        titles = ", ".join(str(grid.sheet) for grid in grids)
        if not (grids := [grid for grid in grids if grid.sheet == mapping.sheet]):
            raise MixlifeError(f"No sheet is called '{mapping.sheet}'. Choose from: {titles}.")
    tables = [table for grid in grids for table in find_tables(grid, mapping)]
    found = [identify(replace(table, file=os.fspath(path)), mapping) for table in tables]
    useful = [sheet for sheet in found if _has_content(sheet, len(grids) == len(found) == 1)]
    if not useful:
        unread = "".join(f" {note}" for sheet in found for note in sheet.notes)
        raise MixlifeError(
            f"{grids[0].name} has no table of mixes or results. It needs a row of headers, "
            f"such as mix, w_b, slag_pct, dnssm, with rows of values below it. Separate the "
            f"cells by commas, semicolons, tabs or two spaces.{unread}"
        )
    read = {sheet.table.name for sheet in useful}
    notes += [f"{g.title} holds no table, and is not read." for g in grids if g.title not in read]
    notes += [
        f"{sheet.table.name}: the table with '{sheet.table.columns[-1].text}' is not read."
        for sheet in found
        if sheet.table.name in read and sheet not in useful
    ]
    return useful


def _has_content(sheet: Sheet, alone: bool) -> bool:
    """Whether a table has a quantity. Among others, one known header may be chance."""
    names = [f.header.names[0] for f in sheet.fields if f.header.names and not f.constant]
    telling = any(name not in LABELS or name in ("value", "cement_type") for name in names)
    return telling and (alone or len(names) > 1)
