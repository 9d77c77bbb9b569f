"""The reader's second step: grids, DataFrames and typed mixes become records."""

import os
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import pandas as pd

from ..messages import MixlifeError
from ..paths import PathLike
from .assembly import assemble
from .grids import read_grids
from .headers import suggestion
from .layout import find_tables
from .mappings import MappingLike, TableMapping, load_mapping
from .meanings import identify, unknown_fields
from .outcome import Reading
from .sheet import Sheet
from .typed import frame_table, typed_table
from .words import LABELS

TableLike: TypeAlias = PathLike | Sequence[PathLike] | pd.DataFrame | Reading


def read_table(
    source: TableLike, *, mapping: MappingLike | None = None, encoding: str | None = None
) -> Reading:
    """Read mixes and test results as people keep them.

    Parameters
    ----------
    source : path, list of paths, DataFrame or Reading
        CSV, TSV, xlsx, xls or ods. Results in one file or sheet are joined to mixes in another
        by source and mix name. A `Reading` is returned as it is.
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
    settings = load_mapping(mapping)
    if isinstance(source, pd.DataFrame):
        return assemble([identify(frame_table(source), settings)], settings, [])
    notes: list[str] = []
    paths = [source] if isinstance(source, str | os.PathLike) else source
    sheets = [sheet for path in paths for sheet in _sheets(path, settings, encoding, notes)]
    if not sheets:
        raise MixlifeError("Give at least one file.")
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


def _sheets(
    path: PathLike, mapping: TableMapping, encoding: str | None, notes: list[str]
) -> list[Sheet]:
    """Return the tables of one file that hold mixes or results, and note the rest."""
    if not isinstance(path, str | os.PathLike):
        raise MixlifeError("Several tables must all be files.")
    grids = read_grids(path, encoding=encoding)
    if mapping.sheet and grids[0].sheet:
        titles = ", ".join(str(grid.sheet) for grid in grids)
        if not (grids := [grid for grid in grids if grid.sheet == mapping.sheet]):
            raise MixlifeError(f"No sheet is called '{mapping.sheet}'. Choose from: {titles}.")
    found = [identify(table, mapping) for grid in grids for table in find_tables(grid, mapping)]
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
