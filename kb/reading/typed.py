"""Tables that come from no file: a DataFrame, dicts, or a mix typed as "w_b=0.4,slag_pct=50"."""

import os
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..messages import MixlifeError, argument
from ..text import plain
from .cells import Lines, decimal_of, to_cell
from .limits import MAX_MIX_CHARACTERS, check_headers, check_size
from .table import Column, Table

# A comma ends a value only before the next name, so "w_b=0,4" and "CEM I 52,5 N" stay whole.
_NEXT_PAIR = re.compile(r"\s*[,;]\s*(?=[^\W\d][^=,;]*=)|\s+(?=[a-z]+_\w+=)")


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

    def places(lines: Lines, position: int | None) -> list[str]:
        end = "" if position is None else f", column {columns[position].own}"
        return [f"{title}, row {label}{end}" for label in labels[lines].tolist()]

    mark = decimal_of((column.cells for column in columns), ".")
    return Table(title, columns, places, mark, index=labels)


def typed_table(text: str) -> Table:
    """Return one typed mix as a table of one line."""
    shown = text if len(text) <= 60 else text[:59] + "…"
    name = argument("mix", shown)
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
