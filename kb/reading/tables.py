"""The reader's second step: grids, DataFrames and typed mixes become records."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..messages import MixlifeError
from ..paths import PathLike
from ..vocabulary import CONDITION_TEXT, CONDITIONS, PROPERTIES
from .cells import decimal_mark
from .grids import read_grids
from .headers import parse_header
from .layout import Column, Lines, Table, find_tables
from .limits import check_size
from .mappings import IGNORE, MappingLike, TableMapping, load_mapping
from .meanings import identify, suggestion
from .outcome import Reading
from .parts import Part, find_hosts, read_part
from .sheet import Arrays, Field, Sheet
from .units import plain
from .words import CONSTITUENTS, LABELS

TableLike = PathLike | Sequence[PathLike] | pd.DataFrame | Reading

_CONDITIONS = {**dict.fromkeys(CONDITION_TEXT, object), **dict.fromkeys(CONDITIONS, float)}
_MEASUREMENTS = {
    **{"row": np.intp, "property": object, "value": float, "qualifier": object},
    **{"sd": float, "n": float, **_CONDITIONS},
    **dict.fromkeys(("reported_value", "reported_unit", "place", "note", "flags"), object),
    **{"key": object, "excluded": object},
}
_EFFECTS = {
    **{"row": np.intp, "property": object, "reduction_low_pct": float},
    **{"reduction_high_pct": float, **_CONDITIONS, "key": object, "place": object, "note": object},
}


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
        return _assemble([identify(_frame_table(source), settings)], settings, [])
    sheets, notes = [], []
    for path in [source] if isinstance(source, str | os.PathLike) else source:
        grids = read_grids(path, encoding=encoding)
        if settings.sheet and grids[0].sheet:
            titles = ", ".join(str(grid.sheet) for grid in grids)
            if not (grids := [grid for grid in grids if grid.sheet == settings.sheet]):
                raise MixlifeError(f"No sheet is called '{settings.sheet}'. Choose from: {titles}.")
        found = [identify(t, settings) for grid in grids for t in find_tables(grid, settings)]
        useful = [
            sheet for sheet in found if _has_content(sheet, alone=len(grids) == len(found) == 1)
        ]
        if not useful:
            unread = "".join(f" {note}" for sheet in found for note in sheet.notes)
            raise MixlifeError(
                f"{grids[0].name} has no table of mixes or results. It needs a row of headers, "
                f"such as mix, w_b, slag_pct, dnssm, with rows of values below it.{unread}"
            )
        read = {sheet.table.name for sheet in useful}
        notes += [
            f"{g.title} holds no table, and is not read." for g in grids if g.title not in read
        ]
        notes += [
            f"{sheet.table.name}: the table with '{sheet.table.columns[-1].text}' is not read."
            for sheet in found
            if sheet.table.name in read and not any(sheet is other for other in useful)
        ]
        sheets += useful
    if not sheets:
        raise MixlifeError("Give at least one file.")
    return _assemble(sheets, settings, notes)


def read_mixes(texts: str | Iterable[str], *, mapping: MappingLike | None = None) -> Reading:
    """Read mixes typed as ``"w_b=0.4,slag_pct=50"``, one mix for each text.

    A name is any header that the reader knows, and a value may carry its unit. An addition that
    is not listed is absent. An unknown name is an error.
    """
    settings = load_mapping(mapping)
    texts = [texts] if isinstance(texts, str) else list(texts)
    if not texts:
        raise MixlifeError('Give a mix, such as "w_b=0.4,slag_pct=50".')
    sheets = [identify(_typed_table(text), settings) for text in texts]
    for sheet in sheets:
        for field in sheet.fields:
            if not field.header.names and not field.mapped:
                raise MixlifeError(
                    f"{sheet.table.name}: {field.label} is an unknown column."
                    f"{suggestion(field.column.text)} Names are such as w_b, cement_type, "
                    "binder_kg_m3, slag_pct and age_days."
                )
    return _assemble(sheets, settings, [], join=False)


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


def _has_content(sheet: Sheet, alone: bool) -> bool:
    names = [
        f.header.names[0] for f in sheet.fields if f.header.names and f.column.position is not None
    ]
    telling = [name for name in names if name not in LABELS or name in ("value", "cement_type")]
    return bool(telling) and (alone or len(names) > 1)


def _frame_table(frame: pd.DataFrame) -> Table:
    from .workbooks import to_cell

    if frame.empty:
        raise MixlifeError("The DataFrame is empty.")
    check_size("The DataFrame", *frame.shape)
    labels = frame.index
    if any(labels.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for position, (name, series) in enumerate(frame.items()):
        cells = series.to_numpy(dtype=object, copy=True)
        if pd.api.types.is_numeric_dtype(series):
            cells = series.to_numpy(dtype=float, na_value=np.nan).astype(object)
        else:
            cells[:] = [to_cell(value) for value in cells]
        cells[series.isna().to_numpy()] = None
        text = " ".join(map(str, name)) if isinstance(name, tuple) else str(name)
        columns.append(Column(text.strip(), cells, position))

    def places(lines: Lines, position: int | None) -> list[str]:
        end = "" if position is None else f", column {columns[position].own}"
        return [f"DataFrame, row {label}{end}" for label in labels[lines].tolist()]

    sample = {cell for column in columns for cell in column.cells[:500]}
    return Table("DataFrame", columns, places, decimal_mark(sample, "."))


def _typed_table(text: str) -> Table:
    shown = text if len(text) <= 60 else text[:59] + "…"
    name = f'--mix "{shown}"'
    if len(text) > 5000:
        raise MixlifeError(f"{name} is longer than the limit of 5,000 characters.")
    columns: list[Column] = []
    # A comma ends a value only before the next name, so "w_b=0,4" and "CEM I 52,5 N" stay whole.
    pairs = re.split(r"[,;](?=\s*[^\W\d][^=,;]*=)|\s+(?=[a-z]+_\w+=)", text.strip().rstrip(","))
    for position, pair in enumerate(pairs):
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals and value.strip(",; ")):
            raise MixlifeError(
                f'{name}: write each part as name=value, as in "w_b=0.4,slag_pct=50".'
            )
        if any(plain(key) == plain(column.own) for column in columns):
            raise MixlifeError(f"{name}: {key} is given twice.")
        if parse_header(key).name not in LABELS:
            value = value.rstrip(",; ")
        columns.append(Column(key, np.array([value], dtype=object), position))
    mark = decimal_mark([column.cells[0] for column in columns], ".")
    return Table(name, columns, lambda lines, _: [name] * len(lines), mark)


def _assemble(
    sheets: list[Sheet], mapping: TableMapping, notes: list[str], join: bool = True
) -> Reading:
    _check_mapping_was_used(sheets, mapping, notes)
    parts: list[Part] = []
    with np.errstate(all="ignore"):
        for sheet in sheets:
            parts.append(read_part(sheet, 1 + sum(int(part.kept.sum()) for part in parts)))
    if doubted := [sheet for sheet in sheets if sheet.doubts]:
        raise MixlifeError("\n".join(map(_doubts, doubted)))
    links = find_hosts(parts) if join else {}

    # Number the rows that stay; -1 marks a line whose results have nowhere to go.
    numbers, count = [], 0
    for position, part in enumerate(parts):
        part.kept &= ~part.sheet.refused & (position not in links)
        numbers.append(np.where(part.kept, count + np.cumsum(part.kept) - 1, -1))
        count += int(part.kept.sum())
    for position, found in links.items():
        joined = np.array([numbers[link[0]][link[1]] if link else -1 for link in found])
        numbers[position] = np.where(parts[position].sheet.refused, -1, joined)
    rows = _frame({n: np.concatenate([p.rows[n][p.kept] for p in parts]) for n in parts[0].rows})
    measurements, refused = _results([part.measurements for part in parts], numbers, _MEASUREMENTS)
    effects, _ = _results([part.effects for part in parts], numbers, _EFFECTS)
    for name in ("material", "mix", "source"):
        effects.insert(1, name, pd.Series(rows[name].to_numpy()[effects["row"]], dtype=object))

    for sheet in sheets:
        start = f"{sheet.table.name}: " if len(sheets) > 1 and join else ""
        notes += [start + note for note in sheet.notes]
        if remarks := sheet.table.remarks:
            shown = "; ".join(f"'{text[:60]}'" for text in remarks[:5])
            notes.append(f"{start}Not read as data: {shown}{'…' if len(remarks) > 5 else '.'}")
    problems = [p for s in sheets for _, p in sorted(s.problems, key=lambda entry: entry[0])]
    fields = [(sheet, field) for sheet in sheets for field in sheet.fields]
    understood = pd.DataFrame(
        [(sheet.table.name, field.column.text, *_describe(field)) for sheet, field in fields],
        columns=["table", "header", "column", "unit", "details"],
        dtype=object,
    )
    pinned = {f.column.text: _meaning(f) for _, f in fields if _can_pin(f)}
    saved = replace(mapping, columns=pinned | mapping.columns)
    return Reading(
        rows, measurements, effects, problems, [*dict.fromkeys(notes)], understood, refused, saved
    )


def _check_mapping_was_used(sheets: list[Sheet], mapping: TableMapping, notes: list[str]) -> None:
    present = {plain(column.text) for sheet in sheets for column in sheet.table.columns}
    if unused := [h for h in (*mapping.columns, *mapping.values) if plain(h) not in present]:
        listed = ", ".join(f"'{header}'" for header in unused)
        notes.append(f"The mapping names {listed}, which no table has as a header.")
        for sheet in sheets:
            if sheet.doubts:
                sheet.doubts.append(notes[-1])


def _doubts(sheet: Sheet) -> str:
    """List everything that stands between a table and its reading, assumptions included."""
    lines = [*sheet.doubts, *(note for note in sheet.notes if " no unit" in note)]
    return (
        f"{sheet.table.name} cannot be read as it is:\n"
        + "".join(f"- {line}\n" for line in dict.fromkeys(lines))
        + 'In a --mapping file, the same goes under [columns], as "HEADER" = "MEANING".'
    )


def _frame(arrays: Arrays) -> pd.DataFrame:
    return pd.DataFrame(
        {name: pd.Series(a, dtype=a.dtype) for name, a in arrays.items()}, copy=False
    )


def _results(
    tables: list[list[Arrays]], numbers: list[Lines], columns: dict[str, type]
) -> tuple[pd.DataFrame, int]:
    """Gather the accepted results in the order of their rows, and count the others."""
    pieces, refused = [], 0
    for groups, row_numbers in zip(tables, numbers, strict=True):
        for group in groups:
            rows = row_numbers[group["row"]]
            good = group["ok"] & (rows >= 0)
            refused += int((~good).sum())
            if good.any():
                group = group | {"row": rows}
                pieces.append(group if good.all() else {n: a[good] for n, a in group.items()})
    arrays = {
        name: np.concatenate([np.empty(0, dtype=kind), *(piece[name] for piece in pieces)])
        for name, kind in columns.items()
    }
    order = np.argsort(arrays["row"], kind="stable")
    return _frame({name: array[order] for name, array in arrays.items()}), refused


def _describe(field: Field) -> tuple[str | None, str | None, str | None]:
    header = field.header
    if not header.names:
        return None, None, None
    own = [unit.text for unit in field.values.units if unit] if "values" in vars(field) else []
    units = [*dict.fromkeys([header.unit.text, *own] if header.unit else own)]
    if not units and header.canonical and field.name in PROPERTIES:
        units = [PROPERTIES[field.name].unit]
    details = [
        header.days is not None and f"{header.days:g} d",
        header.method,
        header.specimen,
        header.n and f"n = {header.n}",
        header.co2_pct and f"{header.co2_pct:g} % CO₂",
        header.solids_pct and f"{header.solids_pct:g} % solids",
        header.cement_type,
        header.belongs_to and f"of {header.belongs_to[0]}",
    ]
    return (
        " or ".join(header.names),
        ", ".join(units) or None,
        ", ".join(str(detail) for detail in details if detail) or None,
    )


def _can_pin(field: Field) -> bool:
    """Whether a mapping can state this field's reading in one line."""
    simple = len(field.header.names) < 2 and not field.header.says("typed")
    return (
        simple
        and bool(field.column.text)
        and field.column.position is not None
        and not field.header.belongs_to
    )


def _meaning(field: Field) -> str:
    unit = field.header.unit
    if not field.name:
        return IGNORE
    if unit is None or (field.header.canonical and field.name not in CONSTITUENTS):
        return field.name
    return f"{parse_stem(field.name)}, {unit.text}"


def parse_stem(name: str) -> str:
    """Return a column's name without its unit."""
    return re.sub(r"_(kg_m3|pct|mm|days|mg_l)$|(?<=temperature)_c", "", name)
