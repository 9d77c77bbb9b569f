"""Tables that come from no file: a DataFrame, or a mix typed as "w_b=0.4,slag_pct=50"."""

import re

import numpy as np
import pandas as pd

from ..messages import MixlifeError
from .cells import Lines, decimal_of, to_cell
from .limits import MAX_MIX_CHARACTERS, check_headers, check_size
from .table import Column, Table
from .units import plain

# A comma ends a value only before the next name, so "w_b=0,4" and "CEM I 52,5 N" stay whole.
_NEXT_PAIR = re.compile(r"\s*[,;]\s*(?=[^\W\d][^=,;]*=)|\s+(?=[a-z]+_\w+=)")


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
    if any(labels.names):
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

    def places(lines: Lines, position: int | None) -> list[str]:
        end = "" if position is None else f", column {columns[position].own}"
        return [f"{title}, row {label}{end}" for label in labels[lines].tolist()]

    return Table(title, columns, places, decimal_of((column.cells for column in columns), "."))


def typed_table(text: str) -> Table:
    """Return one typed mix as a table of one line."""
    shown = text if len(text) <= 60 else text[:59] + "…"
    name = f'--mix "{shown}"'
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
