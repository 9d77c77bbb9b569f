"""Reading a measured chloride profile."""

import re

import pandas as pd

from ...kb.messages import MixlifeError, notify
from ...kb.paths import PathLike
from ...kb.reading import Grid, parse_number, read_grids
from ...kb.reading.cells import Says, parse_value
from ...kb.reading.units import find_unit
from ...kb.text import plain
from .exposure import TOTAL
from .specimens import Specimen

_DEPTH = re.compile(r"depth|tiefe|profond|distance|^(?:x|from|to)\b")
_CHLORIDE = re.compile(r"chlor|\bcl\b")
_LAYER = re.compile(r"([\d.,]+) ?(?:-|to) ?([\d.,]+)")
_MOST_POINTS = 5000


def read_profile(
    path: PathLike, specimen: Specimen, *, encoding: str | None = None
) -> pd.DataFrame:
    """Read one profile of total chloride from a CSV file or a workbook.

    It needs a depth column, of points or of layers such as "2-4" (or two columns, from and to),
    and a chloride column. That may be in % of binder, % of cement, % or ppm of concrete, or kg/m³,
    which `specimen` serves to convert.

    Returns
    -------
    DataFrame
        ``depth_mm`` and ``total_chloride_pct`` of binder.
    """
    grids = read_grids(path, encoding=encoding)
    found = [(grid, *header) for grid in grids if (header := _header(grid))]
    if len(found) != 1:
        raise MixlifeError(
            f"{path} must hold one table, with headings such as 'depth (mm)' and "
            f"'chloride (% of binder)'. Found: {len(found)}."
        )
    grid, first, headings, depths, contents = found[0]
    if len(contents) > 1:
        contents = [c for c in contents if "total" in headings[c]] or contents
    if len(contents) > 1 or len(depths) > 2:
        names = ", ".join(f"'{headings[c]}'" for c in (contents if len(contents) > 1 else depths))
        raise MixlifeError(f"{grid.title} has several columns to choose from: {names}. Keep one.")
    if len(grid.rows) > _MOST_POINTS:
        raise MixlifeError(f"{grid.title} has over {_MOST_POINTS:,} rows. Give one profile.")
    to_pct = _content_factor(headings[contents[0]], specimen)
    to_mm = _depth_factor(" ".join(headings[c] for c in depths))

    points: dict[float, float] = {}
    for r, row in enumerate(grid.rows[first:], first):
        value = parse_value(row[contents[0]], grid.decimal)
        if value.says in (Says.BLANK, Says.NOTHING, Says.UNKNOWN) or value.qualifier != "=":
            if any(row[c] is not None for c in (*depths, *contents)):
                notify(f"{grid.place(r)} has no chloride content to fit, and is left out.")
            continue
        depth = to_mm * sum(_number(grid, r, c, layers=True) for c in depths) / len(depths)
        if depth in points:
            raise MixlifeError(f"{grid.place(r)} repeats the depth {depth:g} mm. Give one profile.")
        points[depth] = to_pct * _number(grid, r, contents[0])
    return pd.DataFrame({"depth_mm": list(points), TOTAL: list(points.values())}, dtype=float)


def _header(grid: Grid) -> tuple[int, list[str], list[int], list[int]] | None:
    """Return the first row of data, the headings, and the depth and the chloride columns."""
    for r, row in enumerate(grid.rows[:50]):
        headings = [plain(cell[:200]) if isinstance(cell, str) else "" for cell in row]
        contents = [c for c, text in enumerate(headings) if _CHLORIDE.search(text)]
        depths = [c for c, text in enumerate(headings) if _DEPTH.search(text) and c not in contents]
        if depths and contents:
            below = [plain(str(cell or "")) for row in grid.rows[r + 1 : r + 2] for cell in row]
            if below and re.fullmatch(r"\D+", below[depths[0]]):  # a row of units
                headings = [f"{a} {b}" for a, b in zip(headings, below, strict=True)]
                r += 1
            return r + 1, headings, depths, contents
    return None


def _number(grid: Grid, row: int, column: int, layers: bool = False) -> float:
    cell = grid.rows[row][column]
    texts = [cell]
    if isinstance(cell, str):
        text = plain(cell).removesuffix("mm" if layers else "%").strip()
        texts = list(layer.groups()) if layers and (layer := _LAYER.fullmatch(text)) else [text]
    try:
        numbers = [parse_number(text, grid.decimal) for text in texts]
    except MixlifeError as error:
        raise MixlifeError(f"{grid.place(row, column)}: {error}") from None
    if any(number is None or number < 0 for number in numbers):
        raise MixlifeError(f"{grid.place(row, column)}: '{cell or ''}' is no number of 0 or more.")
    return sum(filter(None, numbers)) / len(numbers)


def _depth_factor(heading: str) -> float:
    if re.search(r"\b(?:u?m|ft)\b", heading):
        raise MixlifeError(f"Give the depths under '{heading}' in mm, cm or inches.")
    unit, _ = find_unit(heading)
    if unit and unit.kind == "length":
        return unit.factor
    notify(f"'{heading}' has no unit, and is read as mm.")
    return 1.0


def _content_factor(heading: str, specimen: Specimen) -> float:
    if re.search(r"free|soluble", heading) and "acid" not in heading:
        raise MixlifeError(f"'{heading}' is not total (acid-soluble) chloride, which a fit needs.")
    unit, _ = find_unit(heading)
    if unit and unit.kind == "mass":
        binder = 1000 * (1 - specimen.aggregate_share) / specimen.paste_litres
        return 100 * unit.factor / binder
    if unit and unit.kind == "ppm":
        return 1e-4 / specimen.binder_mass_share
    if re.search(r"concrete|sample|mortar|beton", heading):
        return 1 / specimen.binder_mass_share
    if re.search(r"cement\b", heading):
        return specimen.cement_share
    if not re.search(r"binder|cementitious", heading) and heading != plain(TOTAL):
        notify(
            f"'{heading}' is read as % of binder. The fitted diffusivity is the same either way."
        )
    return 1.0
