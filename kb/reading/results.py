"""Test results, from a column for each property or from a property column beside a value.

A column such as "Age" or "SD" gives the conditions of all of them, or belongs to one.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers, Mask, Objects, each_distinct, first_of, is_filled, tidy
from ..messages import MixlifeError
from ..mix.conditions import CARBONATION_TEST, EXPOSED, SHAPE_WORDS, unknown_shape
from ..treatments import BEST_CASE
from ..vocabulary import CONDITION_TEXT, CONDITIONS, METHODS, PROPERTIES, SPECIMEN_COLUMNS, Quantity
from .cells import Says, text_of
from .columns import (
    convert,
    join_text,
    read_choice,
    read_number_column,
    read_text_column,
    read_treatments,
)
from .dates import possible_orders, read_date
from .files import MAX_KINDS
from .headers import CONTROL, Header, accepts, parse_header, suggest_column
from .missing_units import result_unit
from .tables import Arrays, Field, Sheet, settle
from .units import known_unit, parse_unit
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
_CARRIED = ("note", "place", "flags", "key", "excluded", "reported_value", "reported_unit")
_QUALIFIERS = {"=": "=", "<": "<", ">": ">", "<=": "<", ">=": ">", "≤": "<", "≥": ">"}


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
            said = each_distinct(self.of_rows["method"], lambda x: parse_header(x).co2_pct, float)
            self.of_rows["co2_pct"] = first_of(self.of_rows["co2_pct"], said)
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

    def beside(self, name: str, result: Field, lines: Integers) -> np.ndarray:
        """Return what the fields of this name say of some results."""
        fields = self.companions(name, result)
        if not fields:
            return np.full(len(lines), np.nan if name in _NUMERIC else None)
        return self.merged(name, fields)[lines]

    def of_results(self, field: Field, header: Header, lines: Integers) -> Arrays:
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
        if not (self.sheet.exact or header.says("initial")):
            self._standard_exposure(header, found)
        for name in (time, "co2_pct"):
            message = f"The {CONDITIONS[name].label} given with {field.label} is impossible."
            outside = lines[CONDITIONS[name].impossible(found[name])]
            self.sheet.refuse(outside, field, (message, "Check the number and its unit."))
        return found

    def _standard_exposure(self, header: Header, found: Arrays) -> None:
        """Give a depth by EN 12390-12 the test's full length, unless it states some time."""
        untimed = np.isnan(found["exposure_days"]) & np.isnan(found["age_days"])
        if header.method == "EN 12390-12" and untimed.any():
            found["exposure_days"][untimed] = days = CARBONATION_TEST[0]
            self.sheet.advise(
                f"A depth by {header.method} with no time is read as after its full {days:g} days.",
                "For an earlier reading, put its time in the header, as in '28 d'.",
            )

    def _unexposed(self, field: Field, header: Header) -> bool:
        """Whether these results were measured before, or apart from, their row's exposure."""
        others = [other.header for other in self.results if other is not field]
        if header.says("initial"):
            return True
        undated_twin = any(other.name == header.name and other.days is None for other in others)
        if header.days is not None and undated_twin:
            return header.name not in EXPOSED
        apart = header.name not in EXPOSED and any(other.is_a(*EXPOSED) for other in others)
        return apart and not self.sheet.exact


class _Unclear(Exception):
    """It cannot be told what some results are. The arguments are the message and the fix."""


class Results:
    """Reads a table's results, as arrays in which ``ok`` is False for the refused ones."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.conditions = Conditions(sheet)
        self.text = {name: read_text_column(sheet, *sheet.named(name)) for name in _CARRIED}
        self.text["specimen_name"] = read_text_column(sheet, *sheet.named("specimen_name"))
        self.text |= {name: self._dates(name) for name in ("cast_date", "test_date")}
        self.properties = read_text_column(sheet, *sheet.named("property"))
        marks = (read_number_column(sheet, field, BEST_CASE) for field in sheet.named("best_case"))
        self.best_case = first_of(sheet.no_numbers(), *marks)

    def _dates(self, name: str) -> Objects:
        """Return a column of dates as 2026-01-31. A cell that names no day counts as unknown."""
        fields = self.sheet.named(name)
        texts = read_text_column(self.sheet, *fields)
        if not fields:
            return texts
        every = self.sheet.named("cast_date", "test_date")
        orders = [f.header.day_first for f in every if f.header.day_first is not None]
        cells = {cell for field in every for cell in pd.unique(field.column.cells)}
        if not orders and len(orders := possible_orders(filter(None, map(text_of, cells)))) != 1:
            text = f"The dates under {every[0].label} could have the day or the month first."
            orders, first = [True], every[0].name
            self.sheet.ask(every[0], text, f"{first}, dd/mm/yyyy", f"{first}, mm/dd/yyyy")
        days = each_distinct(texts, lambda text: read_date(text, orders[0]))
        if (unclear := is_filled(texts) & ~is_filled(days)).any():
            note = f"cells that name no day, such as '{texts[unclear][0]}', count as unknown."
            self.sheet.notes.append(f"{fields[0].label}: {note}")
        return each_distinct(days, lambda day: day.isoformat())

    def _specimens(self, header: Header, lines: Integers, conditions: Arrays) -> Arrays:
        """Return the specimens' names and dates, which give an age that is not stated."""
        found = {name: self.text[name][lines] for name in SPECIMEN_COLUMNS}
        if header.days is not None and len(self.conditions.results) > 1:
            found["test_date"][:] = None  # it may be that of another age
        elif header.name not in EXPOSED and self.sheet.named("test_date") and not self.sheet.exact:
            cast, tested = (found[name].astype("datetime64[D]") for name in SPECIMEN_COLUMNS[1:])
            days = (tested - cast) / np.timedelta64(1, "D")
            ages = np.where((days > 0) & ~CONDITIONS["age_days"].impossible(days), days, np.nan)
            found["age_days"] = first_of(conditions["age_days"], ages)
        return found

    def places(self, lines: Integers, position: int | None = None) -> Objects:
        """Return the places that the table gives, else those of the lines or cells themselves."""
        places = self.text["place"][lines]
        missing = ~is_filled(places)
        places[missing] = self.sheet.table.places(lines[missing], position)
        return places

    def measurements(self) -> Iterator[Arrays]:
        """Yield the results in groups of one property, unit and method."""
        for field in self.conditions.results:
            lines = np.flatnonzero(np.isin(field.values.says, (Says.NUMBER, Says.TEXT)))
            texts = [self.conditions.beside(name, field, lines) for name in ("unit", "method")]
            texts.append(self.properties[lines])
            groups = _groups(texts)
            if len(groups) > MAX_KINDS:
                raise MixlifeError(
                    f"{self.sheet.table.name}: {field.label} is past the limit of {MAX_KINDS:,} "
                    "combinations of property, unit and method. Put remarks in a note column."
                )
            for group in groups:
                _, test, name = (column[group[0]] for column in texts)
                said = parse_header(name or test or "")
                if said.names_another if field.name == "value" else said.says("other_test"):
                    self.sheet.notes.append(f"Not read: the rows of '{name or test}'.")
                    continue
                try:
                    header = self._header(field, *(column[group[0]] for column in texts))
                except _Unclear as error:
                    self.sheet.refuse(lines[group], field, error.args, whole_row=False)
                    yield {"row": lines[group], "ok": np.zeros(len(group), dtype=bool)}
                else:
                    yield self._measure(field, header, lines[group])

    def _header(self, field: Field, unit: str | None, test: str | None, name: str | None) -> Header:
        """Return what a group of results is, from its header and the cells beside it."""
        header = field.header
        if field.name == "value":
            header = parse_header(name or test or "").filled_from(header)
            if not name and header.name in PROPERTIES and method_name(test or "") not in METHODS:
                test = None  # the test column names the property
        names = [candidate for candidate in header.names if candidate in PROPERTIES]
        if name and not names:
            raise _Unclear(
                f"'{name}' is not a known property.{suggest_column(name)}",
                f"Write one of: {', '.join(PROPERTIES)}.",
            )
        if unit:
            header = replace(header, unit=parse_unit(unit))
        if header.unit and not names and header.unit.kind in ("charge", "resistivity"):
            names = list(PROPERTIES)  # only one property has such a unit
        fitting = [n for n in names if (accepts(n, header.unit) if header.unit else not unit)]
        if names and not fitting:
            wanted = PROPERTIES[names[0]]
            raise _Unclear(
                f"'{unit}' is not a unit of {wanted.label}.", f"Write one such as {wanted.unit}."
            )
        names, method = self._method(header, fitting, test)
        if len(names) != 1:
            raise _Unclear(
                f"It is not clear which property this is{f' ({test})' if test else ''}.",
                f"Name its test standard, or the property: {', '.join(names or PROPERTIES)}.",
            )
        words = header.words
        if (shelter := shelter_of(test or "")) is not None:
            words += ("sheltered" if shelter else "unsheltered",)
        return replace(header, names=(names[0],), method=method, words=words)

    def _method(
        self, header: Header, names: list[str], test: str | None
    ) -> tuple[list[str], str | None]:
        """Return the properties that the method allows, and the method if it is theirs."""
        kind = next((word for word in ("natural", "accelerated") if header.says(word)), None)
        text = header.method or test or (kind if names == ["carbonation_depth"] else None)
        if not text and names == ["resistivity"]:  # the two tests differ about twofold
            return names, next((word for word in ("surface", "bulk") if header.says(word)), None)
        if not text:
            return names, None
        method = method_name(text, names[0] if len(names) == 1 else None)
        measured = METHODS.get(method)
        if measured and (measured in names or not names):
            return [measured], method
        others = [f.header for f in self.conditions.results if not f.header.is_a(*names)]
        # One method column beside several results is that of the durability test.
        shared = others and not header.method and not self.sheet.exact
        if any(other.is_a(measured or "") for other in others) or (shared and "strength" in names):
            return names, None
        if measured:
            raise _Unclear(
                f"{text} measures {measured}, not {' or '.join(names)}.",
                "Correct the method or the property: they are never pooled.",
            )
        return names, method

    def _measure(self, field: Field, header: Header, lines: Integers) -> Arrays:
        sheet, values, beside = self.sheet, field.values, self.conditions.beside
        quantity, unit = PROPERTIES[header.name], header.unit
        bare = values.unit[lines] == 0
        if unit or header.canonical or bare.all():
            numbers = np.fmax(values.number, values.other)[lines][bare]
            unit = result_unit(sheet, field, header, numbers)
            if field.name == header.name and not self.conditions.companions("unit", field):
                field.header = replace(field.header, unit=unit)
        numbers, factors, bad = convert(sheet, field, lines, quantity, unit)
        conditions = self.conditions.of_results(field, header, lines)

        qualifiers = values.qualifier[lines]
        if self.conditions.companions("qualifier", field):
            stated = beside("qualifier", field, lines)
            stated = each_distinct(stated, lambda text: _QUALIFIERS.get(text, ""))
            qualifiers = np.where((qualifiers == "=") & is_filled(stated), stated, qualifiers)
        unclear = qualifiers == ""
        problem = ("The qualifier is not understood.", "Write =, < or >.")
        sheet.refuse(lines[unclear], field, problem, whole_row=False)
        bad |= unclear
        if header.name == "strength":
            # Frost may leave no strength, but otherwise 0 stands for "not tested".
            untested = (numbers == 0) & np.isnan(conditions["freeze_thaw_cycles"])
            fix = "Leave the cell blank if it was not tested."
            problem = ("A strength of 0 is not a result.", fix)
            sheet.refuse(lines[untested], field, problem, whole_row=False)
            bad |= untested | self._refuse_unknown_shapes(field, lines, conditions["specimen"])

        sd = first_of(
            values.sd[lines] * factors,
            self._spread(field, lines, quantity, factors),
            beside("cov", field, lines) * numbers / 100,
        )
        counts = first_of(beside("n", field, lines), np.full(len(lines), header.n or np.nan))
        units = [(own or unit or known_unit(quantity.unit)).text for own in values.units]
        texts = each_distinct(field.column.cells[lines], text_of)
        unit_texts = np.array(units, dtype=object)[values.unit[lines]]
        notes = self.text["note"][lines]
        if values.marked:
            notes = join_text(notes, each_distinct(values.mark[lines], self._footnote))
        return conditions | {
            "row": lines,
            "ok": ~bad,
            "property": np.full(len(lines), header.name, dtype=object),
            "value": numbers,
            "qualifier": qualifiers,
            "sd": tidy(sd),
            "n": np.round(counts),
            "reported_value": first_of(self.text["reported_value"][lines], texts),
            "reported_unit": first_of(self.text["reported_unit"][lines], unit_texts),
            "place": self.places(lines, field.column.position),
            "note": notes,
            "best_case": self.best_case[lines],
            **{name: self.text[name][lines] for name in ("flags", "key", "excluded")},
            **self._specimens(header, lines, conditions),
        }

    def _refuse_unknown_shapes(self, result: Field, lines: Integers, specimens: Objects) -> Mask:
        """A cube is a fifth stronger than a cylinder, so a word that may be either is no guess."""
        unknown = each_distinct(specimens, unknown_shape, bool) & (not self.sheet.exact)
        for field in self.conditions.companions("specimen", result)[:1]:
            fix = (
                f"Write one of: {', '.join(SHAPE_WORDS)}. If the column holds the specimens' "
                f"names, give {settle(field, 'specimen_name')}."
            )
            for word in pd.unique(specimens[unknown]):
                problem = (f"'{word}' is not a known specimen shape.", fix)
                self.sheet.refuse(lines[specimens == word], result, problem, whole_row=False)
        return unknown

    def _spread(
        self, result: Field, lines: Integers, quantity: Quantity, factors: Floats
    ) -> Floats:
        """Return the standard deviations beside some results, by default in the results' unit."""
        for field in self.conditions.companions("sd", result)[:1]:
            unit = field.header.unit
            if unit and not accepts(quantity.name, unit):
                self.sheet.notes.append(f"{field.label} is not read: its unit is not the result's.")
                break
            limits = (0, 1e9)
            loose = Quantity("sd", "sd", quantity.unit if unit else "", limits, limits)
            spread, _, bad = convert(self.sheet, field, lines, loose, unit)
            self.sheet.refused[lines] |= bad
            return spread if unit else spread * factors
        return np.full(len(lines), np.nan)

    def _footnote(self, mark: str) -> str | None:
        if not mark:
            return None
        start = re.compile(rf"{re.escape(mark)}(?!{re.escape(mark[0])}) ?")
        found = (start.sub("", text, 1) for text in self.sheet.table.remarks if start.match(text))
        return next(found, f"marked {mark}")


def _groups(columns: list[Objects]) -> list[Integers]:
    """Return the positions of each distinct combination of these columns' cells."""
    codes = np.zeros(len(columns[0]), dtype=np.int64)
    for cells in columns:
        code, distinct = pd.factorize(cells)
        codes = codes * (len(distinct) + 1) + code + 1
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(order) else []
