"""The cells of a table of profiles become numbers: mm, percent and days."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Integers, Mask, Objects, is_filled
from ...kb.messages import MixlifeError, argument
from ...kb.paths import constants
from ...kb.questions import Question
from ...kb.reading.cells import Says, parse_values, text_of
from ...kb.reading.profile_headers import BASES, is_content, parse_layer, profile_header
from ...kb.reading.units import Unit, known_unit
from .profile_layout import Layout, ProfileField, Series

_DENSITY = constants("laboratory")["profile"]["assumed"]["density_kg_m3"]
NUMBERS = ("exposure_days", "age_days", "initial_chloride")
#: Depths with no unit that reach this far can only be in mm.
_SURELY_MM = 20
_DEEPEST_MM = 2000
_CONTENTS = (*(f"% of {basis}" for basis in BASES[:2]), "ppm", "kg/m3", "lb/yd3")
#: The answers to the question of what a bare % is of.
BASIS_CHOICES = tuple(f"chloride, {choice}" for choice in _CONTENTS[:2])


class CellReader:
    """Reads the cells of one table. What it cannot settle is left in `questions`."""

    def __init__(
        self, layout: Layout, days: float | None, density: float | None, notes: list[str]
    ) -> None:
        self.layout, self.table, self.notes = layout, layout.table, notes
        self.days, self.density = days, density
        self.questions: list[Question] = []
        #: For each line, what is wrong with a cell that all of its points depend on.
        self.faults: Objects = np.full(len(self.table), None, dtype=object)

    def ask(
        self, field: ProfileField, text: str, choices: Iterable[str], ranked: bool = False
    ) -> None:
        """Leave a question about a column, with its first values."""
        self.questions.append(self.table.question(field.column, text, *choices, ranked=ranked))

    def _one(self, role: str, fields: list[ProfileField] | None = None) -> ProfileField | None:
        found = [f for f in fields or self.layout.with_role(role) if f.header.role == role]
        if len(found) > 1:
            raise MixlifeError(
                f"{self.table.name}: '{found[0].text}' and '{found[1].text}' say the same thing. "
                f"Pass over one: {argument('mapping', {'columns': {found[1].text: 'ignore'}})}"
            )
        return found[0] if found else None

    def _fault(self, faults: Objects, bad: Mask, field: ProfileField, what: str) -> None:
        lines = np.flatnonzero(bad & ~is_filled(faults))
        stated = field.column.position is not None
        places = self.table.places(lines, field.column.position) if stated else None
        for at, line in enumerate(lines.tolist()):
            cell = field.column.cell(line)
            faults[line] = f"{places[at] if places else field.text}: '{cell}' {what}"

    def numbers(self, runs: Integers, unit: tuple[Unit, str | None]) -> dict[str, Floats]:
        """Return each line's exposure, age and initial chloride."""
        numbers = {name: np.full(len(self.table), np.nan) for name in NUMBERS}
        for name in NUMBERS:
            if not (field := self._one(name)):
                continue
            values = parse_values(field.column.cells, self.table.decimal)
            own = [cell_unit or field.header.unit for cell_unit in values.units]
            if name == "initial_chloride":
                if field.header.basis not in (None, unit[1]):
                    raise MixlifeError(
                        f"{self.table.name}: '{field.text}' has another basis than the contents."
                    )
                factors = [self._percent(u or unit[0]) for u in own]
            else:
                bare = ((values.says == Says.NUMBER) & (values.unit == 0)).any()
                if bare and not own[0] and self.days is None:
                    choices = (f"{name.removesuffix('_days')}, {u}" for u in ("days", "years"))
                    self.ask(field, f"'{field.text}' has no unit.", choices)
                factors = [u.factor if u and u.kind == "time" else np.nan for u in own]
            number = values.number * np.array(factors)[values.unit]
            bad = (values.says == Says.TEXT) | (number < 0) | is_filled(values.other)
            if self.days is None or name != "exposure_days":
                self._fault(self.faults, bad, field, "is not one plain number of 0 or more")
            numbers[name] = filled_down(number, runs)
        return numbers

    def _percent(self, unit: Unit | None) -> float:
        """Return the factor that turns a content into percent; NaN if the unit is not one's."""
        if unit is None or not is_content(unit):
            return np.nan
        if unit.kind != "mass":
            return unit.factor * (1e-4 if unit.kind == "ppm" else 1)
        density = self.density or _DENSITY
        if not self.density:
            self.notes.append(
                f"{unit.text} is turned into % of concrete at an assumed density of {density:,} "
                f"kg/m³; {argument('density_kg_m3')} gives another. D does not depend on it."
            )
        return 100 * unit.factor / density

    def content_unit(self, field: ProfileField) -> tuple[Unit, str | None]:
        """Return a column's unit and basis: its own, its cells', a neighbour's or the title's."""
        cells = parse_values(field.column.cells[:200], self.table.decimal).units
        beside = self._one("unit")
        written = {*map(text_of, beside.column.cells)} - {None} if beside else set()
        if beside and len(written) > 1:
            raise MixlifeError(
                f"{self.table.name}: '{beside.text}' has several units. Give each its own table."
            )
        headers = [
            field.header,
            *map(profile_header, written),
            *(profile_header(unit.text) for unit in cells if unit),
            *(series.contents.header for series in self.layout.series),
            self.layout.heading,
        ]
        stated = [header for header in headers if header.unit and is_content(header.unit)]
        unit = stated[0].unit if stated else None
        bases = [
            h.basis for h in stated if h.basis and h.unit and unit and h.unit.kind == unit.kind
        ]
        basis = next(iter(bases), None)
        if unit and unit.kind != "percent":
            basis = "concrete" if unit.kind == "mass" else basis or "concrete"
        elif len({*bases}) > 1 and not stated[0].basis:
            basis = None
        if not basis and not any("chloride," in q.choices[0] for q in self.questions):
            text = "does not say what its % is of" if unit else "has no unit"
            choices = BASIS_CHOICES if unit else (f"chloride, {choice}" for choice in _CONTENTS)
            self.ask(field, f"'{field.text}' {text}.", choices)
        return unit or known_unit("%"), basis

    def _depths(self, series: Series, faults: Objects) -> Floats:
        """Return the middle of each line's layer, in mm."""
        start, end = (self._one(role, series.depths) for role in ("from", "to"))
        points = [f for f in series.depths if f.header.role == "depth"]
        if start and end:
            fields = [start, end]
        elif points:
            # A layer and its middle may both be given.
            central = [f for f in points if f.header.names & {"middle", "mean"}]
            fields = [self._one("depth", central or points) or points[0]]
        else:
            fields = series.depths[:1]
        layers = [_layers(field.column.cells, self.table.decimal) for field in fields]
        first, (starts, ends, own) = fields[0], layers[0]
        if len(fields) == 1 and first.header.role != "depth" and not (ends > starts).any():
            text = f"'{first.text}' may not hold the depth of each layer's middle."
            self.ask(first, text, ("depth, mm", "depth, inches"))
        headers = (f.header for f in (*fields, *(d for s in self.layout.series for d in s.depths)))
        units = (*(header.unit for header in headers), self.layout.heading.length)
        factor = next((unit.factor for unit in units if unit), np.nan)
        if np.isnan(factor) and is_filled(own).any():
            factor = float(np.nanmax(own)) if np.nanmax(own) == np.nanmin(own) else np.nan
        if np.isnan(factor) and (is_filled(ends) & ~is_filled(own)).any():
            factor = self._unstated_length(first, series)
        middles = [(a + b) / 2 * np.where(is_filled(u), u, factor) for a, b, u in layers]
        depths = np.mean(middles, axis=0)
        depths[middles[0] > middles[-1]] = np.nan
        for field, middle in zip(fields, middles, strict=True):
            self._fault(faults, np.isnan(middle), field, "is no depth, nor a layer such as 0-5")
        self._fault(faults, depths > _DEEPEST_MM, first, "is too deep; is it a date, or not in mm?")
        self._fault(faults, np.isnan(depths), fields[-1], "lies before the start of its layer")
        return depths

    def _unstated_length(self, field: ProfileField, series: Series) -> float:
        last = self.layout.series[-1]
        fields = last.depths if self.layout.by_row else series.depths
        ends = np.concatenate([_layers(f.column.cells, self.table.decimal)[1] for f in fields])
        if np.nanmax(ends, initial=0) >= _SURELY_MM:
            self.notes.append(f"{self.table.name}: the depths have no unit, and are read as mm.")
        elif self.layout.by_row:
            raise MixlifeError(f"{self.table.name}: give the depths a unit, as in '0-5 mm'.")
        else:
            role = field.header.role if field.header.role in ("from", "to") else "depth"
            choices = (f"{role}, {unit}" for unit in ("mm", "cm", "inches"))
            if all(question.header != field.text for question in self.questions):
                self.ask(field, f"'{field.text}' has no unit.", choices)
        return 1.0

    def points(self, series: Series, content: tuple[Unit, str | None]) -> pd.DataFrame:
        """Return the cells of one series. One on a line such as "Background" states a fact."""
        field, (unit, basis) = series.contents, content
        values = parse_values(field.column.cells, self.table.decimal)
        factors = np.array([self._percent(own or unit) for own in values.units])
        chloride = values.number * factors[values.unit]
        faults = self.faults.copy()
        depths = self._depths(series, faults)
        facts = {name: np.full(len(depths), np.nan) for name in NUMBERS}
        for line in np.flatnonzero(np.isnan(depths)):
            header = profile_header(text_of(series.depths[0].column.cells[line]) or "")
            time = values.units[values.unit[line]] or header.unit
            if header.role == "initial_chloride":
                facts[header.role][line], faults[line] = chloride[line], None
            elif header.role in facts and time and time.kind == "time":
                facts[header.role][line], faults[line] = values.number[line] * time.factor, None
        timed = profile_header(series.name or "")
        if timed.unit and timed.unit.kind == "time":
            found = parse_values(np.array([series.name], dtype=object), self.table.decimal)
            facts["exposure_days"][:] = found.number[0] * timed.unit.factor
        placed, number = is_filled(depths), values.says == Says.NUMBER
        self._fault(faults, placed & (values.says == Says.TEXT), field, "is not a number")
        self._fault(faults, placed & is_filled(values.other), field, "could be read in two ways")
        self._fault(faults, placed & number & ~(chloride >= 0), field, "is no chloride content")
        left_out = np.where(number, np.array(None), "no value")
        left_out[values.qualifier != "="] = "only a limit"
        cells = pd.DataFrame(
            {
                "line": np.arange(len(depths)),
                "name": pd.Series(series.name, index=range(len(depths)), dtype=object),
                "depth_mm": depths,
                "chloride": np.where(is_filled(left_out), np.nan, chloride),
                "left_out": pd.Series(left_out, dtype=object),
                "cause": pd.Series(faults, dtype=object),
                "factor": factors[0],
                "position": field.column.position,
                **facts,
            }
        ).assign(basis=BASES.index(basis) if basis else len(BASES))
        # In a wide table, a blank only shows that this profile has no such layer.
        blank = values.says == Says.BLANK
        return cells[~blank if len(self.layout.series) > 1 else ~blank | placed]


def filled_down(cells: np.ndarray, within: Integers) -> np.ndarray:
    """Fill each gap from the cell above it, among lines that have the same number."""
    lines = np.arange(len(cells))
    starts = np.diff(within, prepend=-1) != 0
    return cells[np.maximum.accumulate(np.where(is_filled(cells) | starts, lines, 0))]


def _layers(cells: Objects, decimal: str | None) -> tuple[Floats, Floats, Floats]:
    """Return where each layer starts and ends, and the mm in any unit that its cell has."""
    codes, distinct = pd.factorize(cells)
    layers = (parse_layer(cell, decimal) for cell in (*distinct, None))
    table = np.array([(start, end, unit.factor if unit else np.nan) for start, end, unit in layers])
    return table[codes, 0], table[codes, 1], table[codes, 2]
