"""The conditions of a test, and which result a column such as "Age" or "SD" belongs to."""

from dataclasses import replace

import numpy as np

from ..arrays import each_distinct, first_of
from ..mix.conditions import EXPOSED
from ..vocabulary import CONDITION_TEXT, CONDITIONS, PROPERTIES, Quantity
from .cells import Lines
from .columns import read_choice, read_number_column, read_text_column, read_treatments
from .headers import CONTROL, Header
from .sheet import Arrays, Field, Sheet
from .units import known_unit
from .words import CHOICES, method_name, shelter_of

#: Conditions of an exposure. They say nothing of a strength that stands beside its result.
_EXPOSURE = (
    *("exposure_days", "co2_pct", "sheltered", "humidity_pct", "temperature_c", "zone"),
    *("chloride_mg_l", "sulfate_mg_l", "freeze_thaw_cycles", "wet_dry_cycles"),
)
#: Air holds less CO₂ than this, in %, even indoors.
_CO2_IN_AIR = 0.3
_NUMERIC = CONDITIONS | {
    "n": Quantity("n", "number of specimens", "", (1, 100_000), (1, 100_000)),
    "cov": Quantity("cov", "coefficient of variation", "%", (0, 500), (0, 500)),
}


class Conditions:
    """The columns that describe tests. `of_rows` holds what is true of each whole row."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.results = [field for field in sheet.fields if field.header.is_a("value", *PROPERTIES)]
        self._read: dict[Field, np.ndarray] = {}
        self.of_rows = {name: self._of_rows(name) for name in (*CONDITION_TEXT, *CONDITIONS)}
        if sheet.named("method"):
            said = each_distinct(self.of_rows["method"], shelter_of, float)
            self.of_rows["sheltered"] = first_of(self.of_rows["sheltered"], said)
            self.of_rows["method"] = each_distinct(self.of_rows["method"], method_name)

    def _of_rows(self, name: str) -> np.ndarray:
        if name == "treatment":
            return read_treatments(self.sheet)
        if name in CHOICES:
            return read_choice(self.sheet, name)
        fields = self.sheet.named(name)
        if sum(not field.constant for field in fields) > 1:  # each is of one result
            fields = [field for field in fields if field.constant]
        return self.merged(name, fields)

    def merged(self, name: str, fields: list[Field]) -> np.ndarray:
        """Return the first value that these fields give on each line."""
        sheet = self.sheet
        for field in {*fields} - {*self._read}:
            if name == "cov":
                field.header = replace(field.header, unit=field.header.unit or known_unit("%"))
            self._read[field] = (
                read_number_column(sheet, field, _NUMERIC[name])
                if name in _NUMERIC
                else read_text_column(sheet, field)
            )
        if not fields:
            return sheet.no_numbers() if name in _NUMERIC else sheet.no_text()
        return first_of(*(self._read[field] for field in fields))

    def companions(self, name: str, result: Field) -> list[Field]:
        """Return the fields of this name that describe a result, the most particular first."""
        fields, order = self.sheet.named(name), self.sheet.fields.index
        constants = [field for field in fields if field.constant]
        listed = [field for field in fields if not field.constant]
        free = [field for field in listed if not field.header.belongs_to]
        owned = [
            field
            for field in listed
            if result.header.is_a(*field.header.belongs_to)
            and field.header.days in (None, result.header.days)
        ]
        spread = name in ("sd", "cov")
        only = sum(other.header.names == result.header.names for other in self.results) == 1
        if len(owned) == 1 and (owned[0].header.days or only or not spread):
            return owned + constants
        shared = not spread and name not in ("unit", "qualifier")
        if len(free) == len(listed) == 1 and (shared or len(self.results) == 1):
            return free + constants
        # Each stands after its result, unless the first of them comes before every result.
        candidates = owned or free
        leading = candidates and not spread and order(candidates[0]) < order(self.results[0])
        for field in candidates:
            before = [other for other in self.results if order(other) < order(field)]
            nearest = self.results[len(before) :][:1] if leading else before[-1:]
            if nearest == [result]:
                return [field, *constants]
        return constants

    def beside(self, name: str, result: Field, lines: Lines) -> np.ndarray:
        """Return what the fields of this name say of some results."""
        fields = self.companions(name, result)
        if not fields:
            return np.full(len(lines), np.nan if name in _NUMERIC else None)
        return self.merged(name, fields)[lines]

    def of_results(self, field: Field, header: Header, lines: Lines) -> Arrays:
        """Return the conditions of some results: from their cell, their header, then their row."""
        found = {name: column[lines] for name, column in self.of_rows.items()}
        found |= {name: self.beside(name, field, lines) for name in ("age_days", "specimen")}
        if self._unexposed(field, header):
            for name in _EXPOSURE:
                found[name][:] = None
        # "28 d" after a carbonation depth is the time of exposure.
        timed = header.is_a("carbonation_depth", "surface_chloride")
        time = "exposure_days" if timed or header.says("exposure", "immersion") else "age_days"
        stated = {
            time: header.days,
            "specimen": header.specimen,
            "co2_pct": header.co2_pct,
            "sheltered": shelter_of(" ".join(header.words)),
        }
        for name, value in stated.items():
            if value is not None:
                found[name][:] = value
        if header.treatment:
            found["treatment"][:] = None if header.treatment == CONTROL else header.treatment
        if field.header.says("natural") and len(self.results) > 1 and not header.co2_pct:
            found["co2_pct"][found["co2_pct"] > _CO2_IN_AIR] = None  # the chamber's, beside it
        found["method"][:] = header.method
        found[time] = first_of(field.values.days[lines], found[time])
        for name in (time, "co2_pct"):
            message = f"The {CONDITIONS[name].label} given with {field.label} is impossible."
            outside = lines[CONDITIONS[name].impossible(found[name])]
            self.sheet.refuse(outside, field, (message, "Check the number and its unit."))
        return found

    def _unexposed(self, field: Field, header: Header) -> bool:
        """Whether these results were measured before, or apart from, their row's exposure."""
        others = [other.header for other in self.results if other is not field]
        if header.says("initial", "before"):
            return True
        if header.days is not None and any(
            o.name == header.name and o.days is None for o in others
        ):
            return header.name not in EXPOSED
        apart = header.name not in EXPOSED and any(other.is_a(*EXPOSED) for other in others)
        return apart and not self.sheet.exact
