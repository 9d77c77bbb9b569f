"""Mappings: a few lines of TOML that say what a table itself does not."""

import json
import os
import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..messages import MixlifeError
from ..paths import PathLike
from .grids import read_text

VERSION = 1
IGNORE = "ignore"


@dataclass
class TableMapping:
    """The content of a mapping file.

    Attributes
    ----------
    columns : dict
        Header to meaning. A meaning is any header that the reader understands, or "ignore".
    constants : dict
        Header to value: a column that the table lacks, or whose blanks this value fills.
    values : dict
        For a header: the cells to replace, and their replacements.
    sheet, header_row, decimal, mixes_in : optional
        The one sheet to read, the row of its headers (from 1), its decimal mark, and whether
        its mixes are in "rows" or "columns".
    other_columns : {"read", "ignore"}
        What happens to the headers that `columns` does not list.
    """

    columns: dict[str, str] = field(default_factory=dict)
    constants: dict[str, str | float] = field(default_factory=dict)
    values: dict[str, dict[str, str | float]] = field(default_factory=dict)
    sheet: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    mixes_in: str | None = None
    other_columns: str | None = None

    def to_toml(self) -> str:
        """Return the text of the mapping file."""

        def table(title: str, entries: dict[str, Any]) -> list[str]:
            lines = [f"{quoted(key)} = {quoted(value)}" for key, value in entries.items()]
            return ["", f"[{title}]", *lines] if lines else []

        lines = [f"version = {VERSION}"]
        lines += [f"{k} = {quoted(v)}" for k, v in asdict(self).items() if isinstance(v, str | int)]
        lines += table("columns", self.columns) + table("constants", self.constants)
        for header, replacements in self.values.items():
            lines += table(f"values.{quoted(header)}", replacements)
        return "\n".join(lines) + "\n"


MappingLike = PathLike | dict[str, Any] | Sequence[PathLike | dict[str, Any]]

_CHOICES = {
    "decimal": (".", ","),
    "mixes_in": ("rows", "columns"),
    "other_columns": ("read", IGNORE),
}


def quoted(value: str | float) -> str:
    """Return a value as TOML writes it."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def load_mapping(source: MappingLike | None) -> TableMapping:
    """Read a mapping from a file, a dict of the same shape, or several, of which the last wins."""
    mapping = TableMapping()
    for part in [source] if isinstance(source, str | os.PathLike | dict) else source or ():
        name = "The mapping" if isinstance(part, dict) else Path(part).name
        try:
            content = part if isinstance(part, dict) else tomllib.loads(read_text(part))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise MixlifeError(
                f'{name} is not valid TOML: {error}. Text needs quotes, as in "FA" = "fly_ash".'
            ) from None
        for key, value in content.items():
            if wanted := _fault(key, value):
                raise MixlifeError(f"{name}: {wanted}.")
            if isinstance(value, dict):
                getattr(mapping, key).update(value)
            elif key != "version":
                setattr(mapping, key, value)
    return mapping


def _fault(key: str, value: Any) -> str | None:
    """Say what is wrong with one entry, if anything."""

    def table_of(entries: Any, kinds: Any) -> bool:
        return isinstance(entries, dict) and all(
            isinstance(name, str) and isinstance(entry, kinds) for name, entry in entries.items()
        )

    cell = str | int | float
    if key in _CHOICES:
        choices = " or ".join(map(quoted, _CHOICES[key]))
        return None if value in _CHOICES[key] else f"{key} must be {choices}"
    rules = {
        "version": (value == VERSION, f"be {VERSION}; a later one needs a newer mixlife"),
        "sheet": (isinstance(value, str), "be a sheet's name, in quotes"),
        "header_row": (type(value) is int and value > 0, "be a row number, from 1"),
        "columns": (table_of(value, str), 'hold lines such as "FA" = "fly_ash"'),
        "constants": (table_of(value, cell), "hold lines such as age_days = 28"),
        "values": (
            table_of(value, dict) and all(table_of(entry, cell) for entry in value.values()),
            'hold tables such as [values.Mix], with lines such as "S65-SF5" = "S65SF5"',
        ),
    }
    if key not in rules:
        known = ", ".join([*rules, *_CHOICES])
        return f"'{key}' is not a setting. Choose from {known}; a header goes under [columns]"
    return None if rules[key][0] else f"{key} must {rules[key][1]}"
