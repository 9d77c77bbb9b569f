"""From the tables of one reading to its frames, with an account of what was understood."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..arrays import Mask, each_distinct, is_filled
from ..messages import MixlifeError, argument
from ..text import plain
from ..vocabulary import CONDITION_TEXT, CONDITIONS, PROPERTIES
from .cells import Lines
from .joining import join
from .mappings import IGNORE, TableMapping
from .outcome import Reading
from .parts import Part, read_part
from .sheet import Arrays, Field, Sheet
from .words import without_unit

_CONDITIONS = {**dict.fromkeys(CONDITION_TEXT, object), **dict.fromkeys(CONDITIONS, float)}
_MEASUREMENTS: dict[str, type] = {
    "row": np.intp,
    "property": object,
    "value": float,
    "qualifier": object,
    "sd": float,
    "n": float,
    **_CONDITIONS,
    **dict.fromkeys(("reported_value", "reported_unit", "place", "note", "flags"), object),
    "key": object,
    "excluded": object,
}
_EFFECTS: dict[str, type] = {
    "row": np.intp,
    "property": object,
    "reduction_low_pct": float,
    "reduction_high_pct": float,
    **_CONDITIONS,
    "key": object,
    "place": object,
    "note": object,
}


def assemble(
    sheets: list[Sheet], mapping: TableMapping, notes: list[str], *, apart: bool = False
) -> Reading:
    """Read tables whose columns are known. Unless `apart`, results find their mixes in another."""
    parts: list[Part] = []
    with np.errstate(all="ignore"):
        for sheet in sheets:
            parts.append(read_part(sheet, 1 + sum(int(part.kept.sum()) for part in parts)))
    unused = _unused(sheets, mapping)
    if doubted := [sheet for sheet in sheets if sheet.doubts]:
        ending = (
            f"In a {argument('mapping')} file, the same goes under [columns] as "
            '"HEADER" = "MEANING".'
        )
        raise MixlifeError("\n".join([*map(_doubts, doubted), *unused, ending]))

    lines = {name: _stack([part.rows[name] for part in parts]) for name in parts[0].rows}
    kept = np.concatenate([part.kept for part in parts])
    targets = join(parts, lines, kept, apart)
    row_of_line = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)
    _files_as_suppliers(parts, lines, kept)
    numbers = [row_of_line[target] for target in targets]
    rows = _frame(lines, np.flatnonzero(kept))
    measurements, refused = _results([part.measurements for part in parts], numbers, _MEASUREMENTS)
    effects, _ = _results([part.effects for part in parts], numbers, _EFFECTS)
    for name in ("material", "mix", "source"):
        effects.insert(1, name, pd.Series(rows[name].to_numpy()[effects["row"]], dtype=object))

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
        notes=list(dict.fromkeys(notes + unused)),
        understood=pd.DataFrame(
            [(sheet.table.name, field.column.text, *_describe(field)) for sheet, field in fields],
            columns=["table", "header", "column", "unit", "details"],
            dtype=object,
        ),
        refused_results=refused,
        mapping=replace(mapping, columns=_pinned([field for _, field in fields]) | mapping.columns),
    )


def _files_as_suppliers(parts: list[Part], lines: Arrays, kept: Mask) -> None:
    """Where the mixes come from several files, each file owns those that name no other owner."""
    files = np.array([part.sheet.table.file for part in parts], dtype=object)
    of_line = files.repeat([part.sheet.size for part in parts])
    paths = set(of_line[kept])
    if len(paths) > 1:
        short = len({Path(path).stem for path in paths}) == len(paths)
        names = each_distinct(of_line, lambda path: Path(path).stem if short else path)
        unowned = ~is_filled(lines["source"]) & ~is_filled(lines["supplier"])
        lines["supplier"] = np.where(unowned, names, lines["supplier"])


def _unused(sheets: list[Sheet], mapping: TableMapping) -> list[str]:
    present = {plain(column.text) for sheet in sheets for column in sheet.table.columns}
    absent = [f"'{h}'" for h in mapping.columns | mapping.values if plain(h) not in present]
    return [f"The mapping names {', '.join(absent)}, but no header reads so."] if absent else []


def _doubts(sheet: Sheet) -> str:
    """List everything that stands between a table and its reading, assumed units included."""
    otherwise = f"If that is wrong, give {argument('mapping', {'columns': {'HEADER': 'UNIT'}})}."
    lines = dict.fromkeys([*sheet.doubts, *(f"{note} {otherwise}" for note in sheet.unit_notes())])
    return "\n- ".join([f"{sheet.table.name} cannot be read as it is:", *lines])


def _stack(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _frame(arrays: Arrays, lines: Lines) -> pd.DataFrame:
    """Return some lines as a frame, with text left as objects so that missing stays None."""
    columns = {name: pd.Series(a[lines], dtype=a.dtype, copy=False) for name, a in arrays.items()}
    return pd.DataFrame(columns, copy=False)


def _results(
    tables: list[list[Arrays]], numbers: list[Lines], columns: dict[str, type]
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
        name: _stack([group[name] for group in groups] or [np.empty(0, dtype=kind)])
        for name, kind in columns.items()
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
            meanings.setdefault(field.column.text, set()).add(
                None if particular else _meaning(field)
            )
    return {
        text: one for text, found in meanings.items() if len(found) == 1 and (one := found.pop())
    }


def _meaning(field: Field) -> str:
    unit, specimen = field.header.unit, field.name in PROPERTIES and field.header.specimen
    parts = without_unit(field.name), unit and unit.text, specimen
    return ", ".join(part for part in parts if part) if field.name else IGNORE
