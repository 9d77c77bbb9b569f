"""Test results, from a column for each property or from a property column beside a value."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..vocabulary import CONDITION_TEXT, CONDITIONS, METHODS, PROPERTIES, Quantity
from .cells import Floats, Objects, Says, each_distinct, text_of
from .columns import (
    convert,
    first_of,
    join_text,
    read_choice,
    read_number_column,
    read_text_column,
    tidy,
)
from .headers import Header, accepts, parse_header
from .layout import Lines
from .meanings import EXPOSED, suggestion
from .missing_units import result_unit
from .sheet import Arrays, Field, Sheet
from .units import parse_unit
from .words import CHOICES, method_name, shelter_of

#: Conditions of an exposure. They say nothing of a strength that stands beside its result.
_EXPOSURE = (
    *("exposure_days", "co2_pct", "sheltered", "humidity_pct", "temperature_c", "zone"),
    *("chloride_mg_l", "sulfate_mg_l", "freeze_thaw_cycles", "wet_dry_cycles"),
)
_COUNT = Quantity("n", "number of specimens", "", (1, 100_000), (1, 100_000))
_COV = Quantity("cov", "coefficient of variation", "%", (0, 500), (0, 500))
_REDUCTION = Quantity("reduction_pct", "reduction", "%", (-1000, 100), (-1000, 100))
_QUALIFIERS = {"=": "=", "<": "<", ">": ">", "<=": "<", ">=": ">", "≤": "<", "≥": ">"}


class Results:
    """Reads the conditions of each row, and then its results."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.fields = [
            field
            for field in sheet.fields
            if field.name == "value" or (field.header.names and field.header.names[0] in PROPERTIES)
        ]
        self._read: dict[Field, np.ndarray] = {}
        self.text = {
            name: read_text_column(sheet, *sheet.named(name))
            for name in (
                "note",
                "place",
                "flags",
                "key",
                "excluded",
                "reported_value",
                "reported_unit",
            )
        }
        self.conditions = self._conditions()

    def _column(self, field: Field) -> np.ndarray:
        if field not in self._read:
            quantity = {**CONDITIONS, "n": _COUNT, "cov": _COV}.get(field.name)
            if field.name == "cov" and not field.header.unit:
                field.header = replace(field.header, unit=parse_unit("%"))
            self._read[field] = (
                read_number_column(self.sheet, field, quantity)
                if quantity
                else read_text_column(self.sheet, field)
            )
        return self._read[field]

    def _merged(self, name: str, fields: list[Field]) -> np.ndarray:
        numeric = name in (*CONDITIONS, "n", "cov")
        merged: np.ndarray = self.sheet.no_numbers() if numeric else self.sheet.no_text()
        for field in fields:
            merged = first_of(merged, self._column(field))
        return merged

    def _conditions(self) -> Arrays:
        """Return what holds for each row. An age that belongs to one result of several does not."""
        sheet, conditions = self.sheet, {}
        for name in (*CONDITION_TEXT, *CONDITIONS):
            fields = sheet.named(name)
            if sum(field.column.position is not None for field in fields) > 1 and name in (
                "age_days",
                "method",
                "specimen",
            ):
                fields = [field for field in fields if field.column.position is None]
            conditions[name] = (
                read_choice(sheet, name) if name in CHOICES else self._merged(name, fields)
            )
        said = each_distinct(conditions["method"], shelter_of).astype(float)
        conditions["sheltered"] = first_of(conditions["sheltered"], said)
        conditions["method"] = each_distinct(conditions["method"], method_name)
        return conditions

    def _companions(self, name: str, result: Field) -> list[Field]:
        """Return the columns of this name that describe a result, the closest first."""
        fields, order = self.sheet.named(name), self.sheet.fields.index
        constants = [field for field in fields if field.column.position is None]
        listed = [field for field in fields if field not in constants]
        owned = [
            field
            for field in listed
            if {*field.header.belongs_to} & {*result.header.names}
            and field.header.days in (None, result.header.days)
        ]
        free = [field for field in listed if not field.header.belongs_to]
        if len(free) == len(listed) == 1 and name not in ("sd", "cov", "unit", "qualifier"):
            return free + constants
        candidates = owned or free
        if not candidates or (len(owned) == 1 and (name != "sd" or owned[0].header.days)):
            return owned + constants
        # Each stands after its result, unless the first of them comes before every result.
        leading = order(candidates[0]) < order(self.fields[0]) and name not in ("sd", "cov")
        for field in candidates:
            sides = [r for r in self.fields if (order(r) > order(field)) == leading]
            if sides and sides[0 if leading else -1] is result:
                return [field, *constants]
        return constants

    def _beside(self, name: str, result: Field) -> np.ndarray:
        return self._merged(name, self._companions(name, result))

    def measurements(self) -> list[Arrays]:
        """Return every result cell; ``ok`` is False for those that are refused."""
        found = []
        for field in self.fields:
            for header, lines in self._groups(field):
                found.append(self._measure(field, header, lines))
        return found

    def _groups(self, field: Field) -> Iterator[tuple[Header, Lines]]:
        """Split a column's results by what they are: property, unit and method."""
        sheet = self.sheet
        lines = np.flatnonzero(np.isin(field.values.says, (Says.NUMBER, Says.TEXT)))
        named = self._merged("property", sheet.named("property") if field.name == "value" else [])
        columns = [
            texts[lines]
            for texts in (named, self._beside("unit", field), self._beside("method", field))
        ]
        codes = np.zeros(len(lines), dtype=np.int64)
        for texts in columns:
            code, distinct = pd.factorize(texts)
            codes = codes * (len(distinct) + 1) + code + 1
        order = np.argsort(codes, kind="stable")
        for group in (
            np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(lines) else ()
        ):
            header = self._header(field, lines[group], *(texts[group[0]] for texts in columns))
            yield header, lines[group]

    def _header(
        self,
        field: Field,
        lines: Lines,
        name: str | None,
        unit_text: str | None,
        method: str | None,
    ) -> Header:
        """Return what a group of results is. If that is unclear, refuse it and give no name."""

        def refuse(message: str, fix: str) -> Header:
            self.sheet.refuse(lines, field, lambda _: (message, fix), whole_row=False)
            return Header()

        header = field.header
        if field.name == "value":
            header = parse_header(name or method or "").filled_from(header)
            if not name and not {*header.names} & {*PROPERTIES}:
                header = replace(header, names=tuple(PROPERTIES))
        names = [name for name in header.names if name in PROPERTIES]
        if not names:
            return refuse(
                f"'{name}' is not a known property.{suggestion(name or '')}",
                f"Write one of: {', '.join(PROPERTIES)}.",
            )
        if unit_text:
            unit = parse_unit(unit_text)
            fitting = [name for name in names if unit and accepts(name, unit)]
            if not fitting:
                wanted = PROPERTIES[names[0]]
                return refuse(
                    f"'{unit_text}' is not a unit of {wanted.label if len(names) < 3 else 'any property'}.",
                    f"Write one such as {wanted.unit}.",
                )
            header, names = replace(header, unit=unit), fitting
        text = header.method or method
        measures = (
            METHODS.get(method_name(text, names[0] if len(names) == 1 else None)) if text else None
        )
        if measures in names:
            names = [str(measures)]
        elif (
            measures and not header.method and any(measures in f.header.names for f in self.fields)
        ):
            text = None  # it is the method of another result in the row
        elif measures and (header.method or len(self.fields) == 1 or names[0] != "strength"):
            return refuse(
                f"{text} measures {measures}, not {' or '.join(names)}.",
                "Correct the method or the property: they are never pooled.",
            )
        elif measures or (
            text
            and not header.method
            and len(self.fields) > 1
            and names == ["strength"]
            and not self.sheet.exact
        ):
            text = None
        if len(names) > 1 or (
            field.name == "value"
            and not name
            and not measures
            and header.unit is not None
            and header.unit.kind not in ("charge", "resistivity")
            and not parse_header(method or "").name
        ):
            return refuse(
                f"It is not clear which property this is{f' ({method})' if method else ''}.",
                f"Name the property ({' or '.join(names[:2])}…) or its test standard.",
            )
        if (
            text
            and not header.method
            and parse_header(text).name in PROPERTIES
            and method_name(text, names[0]) == text
            and text not in METHODS
            and field.name == "value"
            and not name
        ):
            text = parse_header(text).method  # the test column named the property
        shelter = shelter_of(text or "")
        words = (
            *header.words,
            *(() if shelter is None else ("sheltered" if shelter else "unsheltered",)),
        )
        if not text and names == ["carbonation_depth"]:
            text = next((word for word in ("natural", "accelerated") if header.says(word)), None)
        return replace(
            header, names=tuple(names), method=text and method_name(text, names[0]), words=words
        )

    def _measure(self, field: Field, header: Header, lines: Lines) -> Arrays:
        sheet, values, size = self.sheet, field.values, len(lines)
        if not header.name:
            return {"row": lines, "ok": np.zeros(size, dtype=bool)}
        quantity, unit = PROPERTIES[header.name], header.unit
        bare = values.unit[lines] == 0
        if unit is None and (header.canonical or bare.all()):
            unit = result_unit(sheet, field, header, values.number[lines][bare])
        numbers, factors, bad = convert(sheet, field, lines, quantity, unit)
        if header.name == "strength":
            zero = numbers == 0
            sheet.refuse(
                lines[
                    zero
                    & (values.qualifier[lines] == "=")
                    & np.isnan(self.conditions["freeze_thaw_cycles"][lines])
                ],
                field,
                lambda _: (
                    "A strength of 0 is not a result.",
                    "Leave the cell blank if it was not tested.",
                ),
                whole_row=False,
            )
            bad |= (
                zero
                & (values.qualifier[lines] == "=")
                & np.isnan(self.conditions["freeze_thaw_cycles"][lines])
            )

        result = self._test_conditions(field, header, lines)
        stated = each_distinct(
            self._beside("qualifier", field)[lines], lambda text: _QUALIFIERS.get(text, "")
        )
        sheet.refuse(
            lines[stated == ""],
            field,
            lambda _: ("The qualifier is not understood.", "Write =, < or >."),
            whole_row=False,
        )
        sd = first_of(
            values.sd[lines] * factors, self._spread(field, lines, quantity, header, factors)
        )
        own_units = np.array(
            [(own or unit or parse_unit(quantity.unit)).text for own in values.units], dtype=object
        )  # type: ignore[union-attr]
        notes = each_distinct(values.mark[lines], self._footnote)
        places = self.text["place"][lines]
        unplaced = pd.isna(places)
        places[unplaced] = sheet.table.places(lines[unplaced], field.column.position)
        reported = self.text["reported_value"][lines]
        unreported = pd.isna(reported)
        reported[unreported] = each_distinct(field.column.cells[lines[unreported]], text_of)
        return result | {
            "row": lines,
            "ok": ~bad & (stated != ""),
            "property": np.full(size, header.name, dtype=object),
            "value": numbers,
            "qualifier": np.where(
                values.qualifier[lines] == "=",
                first_of(stated, values.qualifier[lines]),
                values.qualifier[lines],
            ),
            "sd": tidy(first_of(sd, self._beside("cov", field)[lines] * numbers / 100)),
            "n": np.round(
                first_of(self._beside("n", field)[lines], np.full(size, header.n or np.nan))
            ),
            "reported_value": reported,
            "reported_unit": first_of(
                self.text["reported_unit"][lines], own_units[values.unit[lines]]
            ),
            "place": places,
            "note": join_text(self.text["note"][lines], notes),
            **{name: self.text[name][lines] for name in ("flags", "key", "excluded")},
        }

    def _test_conditions(self, field: Field, header: Header, lines: Lines) -> Arrays:
        """Return the conditions of some results: from the cell, the header, then the row."""
        size = len(lines)
        result = {name: column[lines] for name, column in self.conditions.items()}
        for name in ("age_days", "specimen"):
            result[name] = self._beside(name, field)[lines]
        others = [other for other in self.fields if other is not field]
        beside_exposed = header.name not in EXPOSED and any(o.name in EXPOSED for o in others)
        before = header.says("initial", "before") or (
            header.days is not None
            and any(o.name == header.name and o.header.days is None for o in others)
        )
        if before or (beside_exposed and not self.sheet.exact):
            for name in _EXPOSURE:
                result[name] = np.full(size, None if name == "zone" else np.nan)
        days = first_of(
            field.values.days[lines], np.full(size, np.nan if header.days is None else header.days)
        )
        timed = header.name in EXPOSED[:2] or header.says("exposure", "immersion", "ponding")
        # "28-day" beside an exposure time is the age at which the exposure began.
        name = "exposure_days" if timed else "age_days"
        low, high = CONDITIONS[name].possible
        impossible = (days < low) | (days > high)
        self.sheet.refuse(
            lines[impossible],
            field,
            lambda _: (
                f"The time given for {field.label} is impossible.",
                "Check the number and its unit.",
            ),
        )
        result[name] = first_of(days, result[name])
        shelter = shelter_of(" ".join(header.words))
        for name, value in (
            ("specimen", header.specimen),
            ("co2_pct", header.co2_pct),
            ("sheltered", shelter),
        ):
            if value is not None:
                result[name] = np.full(size, value, dtype=result[name].dtype)
        if header.co2_pct is not None and not 0.02 <= header.co2_pct <= 100:
            self.sheet.doubts.append(f"The CO₂ concentration in {field.label} is impossible.")
        result["method"] = np.full(size, header.method, dtype=object)
        return result

    def _spread(
        self, result: Field, lines: Lines, quantity: Quantity, header: Header, factors: Floats
    ) -> Floats:
        """Return the standard deviations beside some results, in the results' unit by default."""
        for field in self._companions("sd", result):
            unit = field.header.unit
            own = unit is not None and accepts(quantity.name, unit)
            if unit and not own:
                self.sheet.notes.append(
                    f"{field.label} is not read: it is not in the result's unit."
                )
                break
            loose = replace(
                quantity,
                label="sd",
                unit=quantity.unit if own else "",
                possible=(0, 1e9),
                plausible=(0, 1e9),
            )
            spread, _, bad = convert(self.sheet, field, lines, loose, unit)
            self.sheet.refused[lines] |= bad
            return spread if own else spread * factors
        return np.full(len(lines), np.nan)

    def _footnote(self, mark: str) -> str | None:
        if not mark:
            return None
        start = re.compile(rf"{re.escape(mark)}(?!{re.escape(mark[0])}) ?")
        found = (start.sub("", text, 1) for text in self.sheet.table.remarks if start.match(text))
        return next(found, f"marked {mark}")

    def effects(self) -> list[Arrays]:
        """Return the rows that give a treatment's effect as a range of percentages."""
        sheet, ends = self.sheet, {}
        for name in ("reduction_low_pct", "reduction_high_pct"):
            ends[name] = sheet.no_numbers()
            for field in sheet.named(name):
                ends[name] = read_number_column(sheet, field, _REDUCTION)
        low, high = first_of(*ends.values()), first_of(*reversed(ends.values()))
        lines = np.flatnonzero(~np.isnan(low))
        if not len(lines):
            return []
        names: Objects = each_distinct(
            self._merged("property", sheet.named("property")), lambda text: parse_header(text).name
        )
        sheet.refuse(
            ~np.isnan(low) & (~pd.Series(names).isin(PROPERTIES).to_numpy() | (low > high)),
            None,
            lambda _: (
                "A reported effect needs a known property, and its low end below its high end.",
                f"Name one of: {', '.join(PROPERTIES)}.",
            ),
        )
        return [
            {
                "row": lines,
                "ok": np.ones(len(lines), dtype=bool),
                "property": names[lines],
                "reduction_low_pct": low[lines],
                "reduction_high_pct": high[lines],
                **{name: column[lines] for name, column in self.conditions.items()},
                **{name: self.text[name][lines] for name in ("key", "note")},
                "place": first_of(
                    self.text["place"][lines],
                    np.array(sheet.table.places(lines, None), dtype=object),
                ),
            }
        ]
