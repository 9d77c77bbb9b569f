"""Reading the depths that are surveyed on a structure: of its cover, and of its carbonation."""

import re

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Mask, Objects, each_distinct, is_filled
from ...kb.messages import MixlifeError, notify
from ...kb.reading.cells import Cell, Says, parse_values, text_of
from ...kb.reading.grids import Grid
from ...kb.reading.labels import SCATTER, SUMMARY, label_of
from ...kb.reading.layout import find_table
from ...kb.reading.profile_headers import ProfileHeader, profile_header
from ...kb.reading.tables import Column, Table
from ...kb.reading.units import YEAR_DAYS
from ...kb.text import plain
from ..lab.sheets import facts_in

COVER, CARBONATION = "cover", "carbonation_depth"
_NOUNS = {COVER: "cover", CARBONATION: "carbonation depth"}
_MOST_MM = 300
#: Depths with no unit are in mm if they reach this far. No cover or front is as many cm deep,
#: though the slices of a profile can be.
_SURELY_MM = 12
#: Words that add nothing to the header of a depth, and the number of a reading.
_IDLE = re.compile(
    r"\b(readings?|measured|actual|to|rebar|bar|steel|reinforcement|thickness|front)\b|\d+"
)
#: A cover that was asked for is no reading.
_SPECIFIED = re.compile(r"nom|specif|design|requir|target|plan|soll")
_COUNT = re.compile(r"(?i:count|number( of readings)?)|n")
_LABELS = {"name": ("profile", "specimen"), "element": ("location",), "zone": ("zone",)}


def tables_of(grids: list[Grid] | Table) -> list[Table]:
    """Return the table of a DataFrame, or that on each sheet of a file."""

    def score(cells: Objects) -> int:
        headers = [_header(label_of(cell)) for cell in cells if label_of(cell)]
        return sum(bool(h.role) + 2 * bool(h.length) + 3 * _names_a_depth(h) for h in headers)

    found = [grids] if isinstance(grids, Table) else [find_table(grid, score) for grid in grids]
    return [table for table in found if table is not None and len(table)]


def names(tables: list[Table], quantity: str) -> bool:
    """Say whether a header or a title speaks of a quantity, such as "chloride"."""
    texts = (text for t in tables for text in (t.titles, *(c.text for c in t.columns)))
    return any(quantity in _header(text).names for text in texts)


def depth_columns(table: Table, quantity: str) -> list[Column]:
    """Return the columns that hold readings of `COVER` or of `CARBONATION`."""
    allowed = {quantity, "depth", "mean", "concrete", "value"}
    headers = [(c, _header(f"{c.above} {c.own}")) for c in table.columns]
    headers = [(c, h) for c, h in headers if not _SPECIFIED.search(plain(c.text))]
    headers = [(c, h) for c, h in headers if h.names <= allowed and h.unit in (None, h.length)]
    named = [(c, h) for c, h in headers if quantity in h.names]
    if not named and _header(table.titles).names & {*_NOUNS, "chloride"} == {quantity}:
        named = [(c, h) for c, h in headers if h.length]
    single = [c for c, h in named if "mean" not in h.names]
    return single or [c for c, _ in named]


def read_survey(tables: list[Table], quantity: str) -> pd.DataFrame:
    """Return a row for each reading of `COVER` or of `CARBONATION`.

    The columns are ``depth_mm``, whether that is only a ``bound``, and the ``name``, ``element``,
    ``zone`` and ``age_years``, which may be missing.
    """
    frames = []
    for table in tables:
        if not (columns := depth_columns(table, quantity)):
            continue
        lines = pd.DataFrame({key: _labels(table, roles) for key, roles in _LABELS.items()})
        lines["age_years"] = _ages(table) if quantity == CARBONATION else np.nan
        readings = np.array([not _is_summary(cell) for cell in table.columns[0].cells])
        for column in columns:
            depths, bound = _depths(table, column, readings)
            frames.append(lines.assign(depth_mm=depths, bound=bound)[is_filled(depths)])
        lengths = (c.text for c in table.columns if _header(c.text).length)
        if unread := [f"'{text}'" for text in lengths if all(text != c.text for c in columns)]:
            notify(f"{table.name}: not read as {_NOUNS[quantity]}: {', '.join(unread)}.")
        for note in table.passed_over():
            notify(f"{table.name}: {note}")
    if not sum(map(len, frames)):
        raise MixlifeError(
            f"{tables[0].name if tables else 'The survey'} has no readings under a header such as "
            f"'{_NOUNS[quantity].capitalize()} (mm)'."
        )
    return pd.concat(frames, ignore_index=True)


def _header(text: str) -> ProfileHeader:
    return profile_header(_IDLE.sub(" ", plain(text).replace("_", " ")))


def _names_a_depth(header: ProfileHeader) -> bool:
    return bool(header.names & {*_NOUNS})


def _is_summary(cell: Cell) -> bool:
    return any(label.fullmatch(str(cell)) for label in (SUMMARY, SCATTER, _COUNT))


def _column(table: Table, roles: tuple[str, ...]) -> tuple[Column, ProfileHeader] | None:
    """Return the first column that has one of these roles, or else a fact above the table."""
    found = [(column, profile_header(column.text)) for column in table.columns]
    above = [] if table.above is None else table.above.tolist()
    for role, (value, header) in facts_in(above, profile_header):
        found.append((Column(role, np.full(len(table), value, dtype=object)), header))
    return next(((column, header) for column, header in found if header.role in roles), None)


def _labels(table: Table, roles: tuple[str, ...]) -> pd.Series:
    """A label that is written once holds for the lines below it."""
    found = _column(table, roles)
    cells = each_distinct(found[0].cells, text_of) if found else [None] * len(table)
    return pd.Series(cells, dtype="string").ffill().astype(object)


def _ages(table: Table) -> Floats:
    if not (found := _column(table, ("age_days", "exposure_days"))):
        return np.full(len(table), np.nan)
    column, header = found
    values = parse_values(column.cells, table.decimal)
    units = [unit or header.unit for unit in values.units]
    days = np.array([unit.factor if unit and unit.kind == "time" else np.nan for unit in units])
    years = values.number * days[values.unit] / YEAR_DAYS
    bad = (values.says == Says.TEXT) | ((values.says == Says.NUMBER) & ~(years > 0))
    advice = "is no age with a unit. Write numbers under a header such as 'Age (years)'"
    _refuse(table, column, bad | is_filled(values.other), advice)
    return pd.Series(years).ffill().to_numpy()


def _depths(table: Table, column: Column, readings: Mask) -> tuple[Floats, Mask]:
    """Return a column in mm, with NaN where there is no reading, and which are only bounds."""
    values = parse_values(np.where(readings, column.cells, np.array(None)), table.decimal)
    number = values.says == Says.NUMBER
    stated = _header(f"{column.above} {column.own}").length or _header(table.titles).length
    units = [unit or stated for unit in values.units]
    factors = np.array([1 if not u else u.factor if u.kind == "length" else np.nan for u in units])
    if not stated and (bare := values.number[number & (values.unit == 0)]).size:
        if bare.max() < _SURELY_MM:
            raise MixlifeError(
                f"{table.name}: '{column.text}' has no unit. Add (mm), (cm) or (in) to that header."
            )
        notify(f"{table.name}: '{column.text}' has no unit, and is read as mm.")
    depths = np.where(number, values.number * factors[values.unit], np.nan)
    _refuse(table, column, values.says == Says.TEXT, "is not a number. Correct it, or empty it")
    _refuse(table, column, is_filled(values.other), "could be read in two ways")
    impossible = number & ~((depths >= 0) & (depths <= _MOST_MM))
    _refuse(table, column, impossible, f"is no depth from 0 to {_MOST_MM} mm")
    return depths, number & (values.qualifier != "=")


def _refuse(table: Table, column: Column, bad: Mask, what: str) -> None:
    if (lines := np.flatnonzero(bad)[:1]).size:
        place = table.name if column.position is None else table.places(lines, column.position)[0]
        raise MixlifeError(f"{place}: '{column.cell(lines[0])}' {what}.")
