"""Mappings: a few lines of TOML that say what a table itself does not."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ..checks import check_choice, check_keys
from ..messages import MixlifeError
from ..paths import PathLike
from .files import VERSION, read_toml, without_version
from .grids import Grid

IGNORE = "ignore"


@dataclass
class TableMapping:
    """The content of a mapping file, as ``docs/file-formats.md`` describes it."""

    #: Header to meaning, which is any header that the reader understands, or "ignore".
    columns: dict[str, str] = field(default_factory=dict)
    #: Header to value: a column that the table lacks, or whose blanks this value fills.
    constants: dict[str, str | float] = field(default_factory=dict)
    #: For a header: the cells to replace, and their replacements.
    values: dict[str, dict[str, str | float]] = field(default_factory=dict)
    sheet: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    mixes_in: str | None = None
    other_columns: str | None = None

    def with_entries(self, entries: dict[str, Any]) -> "TableMapping":
        """Return a copy with further entries, which outrank its own."""
        changed = replace(self, **entries)
        values = self.values | {h: self.values.get(h, {}) | v for h, v in changed.values.items()}
        columns, constants = self.columns | changed.columns, self.constants | changed.constants
        return replace(changed, columns=columns, constants=constants, values=values)

    def chosen(self, grids: list[Grid]) -> list[Grid]:
        """Return the sheet of a workbook that the mapping names, or else all of the grids."""
        if not (self.sheet and grids[0].sheet):
            return grids
        check_choice("sheet", self.sheet, [str(grid.sheet) for grid in grids])
        return [grid for grid in grids if grid.sheet == self.sheet]

    def to_toml(self) -> str:
        """Return the text of the mapping file."""

        def table(title: str, entries: dict[str, Any]) -> list[str]:
            lines = [f"{_quoted(key)} = {_quoted(value)}" for key, value in entries.items()]
            return ["", f"[{title}]", *lines] if lines else []

        lines = [f"version = {VERSION}"]
        lines += [
            f"{k} = {_quoted(v)}" for k, v in asdict(self).items() if isinstance(v, str | int)
        ]
        lines += table("columns", self.columns) + table("constants", self.constants)
        for header, replacements in self.values.items():
            lines += table(f"values.{_quoted(header)}", replacements)
        return "\n".join(lines) + "\n"


MappingLike = PathLike | dict[str, Any] | Sequence[PathLike | dict[str, Any]]

#: For each key: the test of its value, and what the value must be.
_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "sheet": (lambda value: isinstance(value, str), "be a sheet's name, in quotes"),
    "header_row": (lambda value: type(value) is int and value > 0, "be a row number, from 1"),
    "columns": (lambda value: _is_table(value, str), 'hold lines such as "FA" = "fly_ash"'),
    "constants": (lambda value: _is_table(value), "hold lines such as age_days = 28"),
    "values": (
        lambda value: _is_table(value, dict) and all(map(_is_table, value.values())),
        'hold tables such as [values.Mix], with lines such as "S65-SF5" = "S65SF5"',
    ),
    "decimal": (lambda value: value in (".", ","), 'be "." or ","'),
    "mixes_in": (lambda value: value in ("rows", "columns"), 'be "rows" or "columns"'),
    "other_columns": (lambda value: value in ("read", IGNORE), 'be "read" or "ignore"'),
}


def _quoted(value: str | float) -> str:
    """Return a value as TOML writes it."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def load_mapping(source: MappingLike | None) -> TableMapping:
    """Read a mapping from a file, a dict of the same shape, or several, of which the last wins."""
    mapping = TableMapping()
    for part in [source] if isinstance(source, str | os.PathLike | dict) else source or ():
        if isinstance(part, dict):
            name, content = "The mapping", without_version("The mapping", part)
        else:
            name = Path(part).name
            content = read_toml(part, 'Write lines such as "FA" = "fly_ash".')
        advice = f"Choose from {', '.join(_RULES)}; a header goes under [columns]."
        check_keys(name, content, _RULES, advice)
        for key, value in content.items():
            is_valid, wanted = _RULES[key]
            if not is_valid(value):
                raise MixlifeError(f"{name}: {key} must {wanted}.")
        mapping = mapping.with_entries(content)
    return mapping


def _is_table(entries: Any, kinds: Any = str | int | float) -> bool:
    return isinstance(entries, dict) and all(
        isinstance(name, str) and isinstance(entry, kinds) for name, entry in entries.items()
    )
