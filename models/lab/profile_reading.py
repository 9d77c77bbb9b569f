"""Reading chloride profiles: depths in mm, contents in percent, and the time of exposure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Integers, Mask, Objects, each_distinct, group_numbers, is_filled
from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument, notify
from ...kb.paths import constants
from ...kb.questions import OpenQuestions, Question, ask
from ...kb.reading.cells import Says, parse_values, text_of
from ...kb.reading.mappings import MappingLike, load_mapping
from ...kb.reading.profile_headers import BASES, is_content, parse_layer, profile_header
from ...kb.reading.tables import first_few
from ...kb.reading.units import YEAR_DAYS, Unit, known_unit
from ...kb.reading.words import DITTO, find_standard
from ...kb.text import plain
from ...kb.vocabulary import CONDITIONS, METHODS
from .profile_layout import Field, Layout, Series, find_layouts, source_grids

FIELD = "field exposure"
_ASSUMED = constants("laboratory")["profile"]["assumed"]
_LABELS = ("location", "mix", "profile", "zone", "method", "treatment")
_NUMBERS = ("exposure_days", "age_days", "initial_chloride")
#: Depths with no unit that reach this far can only be in mm.
_SURELY_MM = 20
_CONTENTS = (*(f"% of {basis}" for basis in BASES[:2]), "ppm", "kg/m3", "lb/yd3")


@dataclass(frozen=True)
class Profiles:
    """Chloride profiles as they were measured.

    Attributes
    ----------
    profiles : DataFrame
        A row for each: its unique name ``profile``, its ``mix``, ``location``, ``zone``,
        ``treatment`` and ``method``, the ``days`` of exposure, the ``age_days`` at which that
        began, its ``initial_chloride`` and its ``place``. Contents are in % of its ``basis``, which
        is concrete, binder or cement. ``cause`` says why it cannot be fitted, and is else missing.
    points : DataFrame
        Sorted by the ``row`` of their profile, then by ``depth_mm``, which is a layer's middle.
        ``left_out`` says why a point has no ``chloride``, and is else missing.
    density_kg_m3 : float
        Of the concrete. It turned any kg/m³ or lb/yd³ into % of concrete.
    """

    profiles: pd.DataFrame
    points: pd.DataFrame
    density_kg_m3: float


def read_profiles(
    source: Any,
    *,
    days: float | None = None,
    initial_chloride: float | None = None,
    density_kg_m3: float | None = None,
    mapping: MappingLike | None = None,
    encoding: str | None = None,
) -> Profiles:
    """Read the chloride profiles in a file or a DataFrame.

    A table has a row for each point, a column for each profile, or a row for each profile. Depths
    are points or layers. Contents are in % of concrete, binder or cement, ppm, kg/m³ or lb/yd³.

    Parameters
    ----------
    source : path, DataFrame, dict or list of dicts
    days : float, optional
        The time of exposure, in place of the table's exposure or age.
    initial_chloride : float, optional
        What the concrete held before, in the unit of the table's contents.
    density_kg_m3 : float, optional
        Of the concrete, for contents in kg/m³ or lb/yd³. 2,350 is assumed.
    mapping, encoding : optional
        As for `mixlife.kb.read_table`.

    Raises
    ------
    OpenQuestions
        If a unit or a basis is not stated. A fault of one profile is only its ``cause``.
    """
    if days is not None:
        checked_number(argument("days"), days, 0.1, CONDITIONS["exposure_days"].possible[1])
    if initial_chloride is not None:
        checked_number(argument("initial_chloride"), initial_chloride, 0, 1e5)
    if density_kg_m3 is not None:
        checked_number(argument("density_kg_m3"), density_kg_m3, 1000, 4500, "kg/m³")
    grids, given = source_grids(source, encoding), load_mapping(mapping)
    while True:
        layouts, notes = find_layouts(grids, given)
        readers = [_Reader(one, days, initial_chloride, density_kg_m3, notes) for one in layouts]
        tables = [reader.read() for reader in readers]
        questions = [*{q.header: q for reader in readers for q in reader.questions}.values()]
        if not questions:
            break
        if not (answers := ask(questions)):
            raise OpenQuestions(questions, [])
        given = given.with_entries(answers)
    for note in dict.fromkeys(notes):
        notify(note)
    starts = np.cumsum([0, *(len(profiles) for profiles, _ in tables)])
    profiles = pd.concat([profiles for profiles, _ in tables], ignore_index=True)
    points = [own.assign(row=own["row"] + at) for (_, own), at in zip(tables, starts, strict=False)]
    if profiles.empty:
        raise MixlifeError(f"{layouts[0].table.name} has no chloride content under its headers.")
    return Profiles(
        profiles.assign(profile=_unique_names(profiles)).drop(columns="title"),
        pd.concat(points, ignore_index=True),
        density_kg_m3 or _ASSUMED["density_kg_m3"],
    )


def _unique_names(profiles: pd.DataFrame) -> pd.Series:
    """Name each profile, with whatever else tells it from those of the same name."""
    names = profiles["profile"]
    for other in ("location", "mix", "zone", "title"):
        names = names.where(names.notna(), profiles[other])
    for other in ("location", "mix", "zone", "treatment", "days", "age_days", "title", "place"):
        if not names.duplicated().any():
            break
        differs = profiles[other].groupby(names).transform("nunique", dropna=False) > 1
        words = profiles[other].map("{:g} d".format if "days" in other else str)
        names = names.where(~differs | profiles[other].isna(), names + ", " + words)
    return names


class _Reader:
    """Reads one table. What it cannot settle is left in `questions`."""

    def __init__(
        self,
        layout: Layout,
        days: float | None,
        initial: float | None,
        density: float | None,
        notes: list[str],
    ) -> None:
        self.layout, self.table, self.notes = layout, layout.table, notes
        self.days, self.initial, self.density = days, initial, density
        self.questions: list[Question] = []
        #: For each line, what is wrong with a cell that all of its points depend on.
        self.faults: Objects = np.full(len(self.table), None, dtype=object)

    def read(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the table's profiles and their points."""
        layout, labels = self.layout, self._labels()
        units = [self._content_unit(series.contents) for series in layout.series]
        lines = labels | self._numbers(labels, units[0])
        cells = pd.concat(
            [self._points(*both) for both in zip(layout.series, units, strict=True)],
            ignore_index=True,
        )
        keys = group_numbers(*(lines[name] for name in (*_LABELS, *_NUMBERS[:2])))
        cells = cells.sort_values("line", kind="stable", ignore_index=True)
        cells["row"] = group_numbers(keys[cells["line"]], cells["name"])
        profiles = self._profiles(cells, lines)
        points = cells[cells["depth_mm"].notna()]
        self._check_repeats(points, profiles)
        if unread := [f"'{f.text}'" for f in layout.with_role(None, "other", "free")]:
            self.notes.append(f"{self.table.name}: not used: {first_few(unread, 8, ', ')}.")
        if remarks := [f"'{text[:60]}'" for text in self.table.remarks]:
            self.notes.append(f"Not read as data: {first_few(remarks, 5, '; ')}.")
        points = points.sort_values(["row", "depth_mm"], kind="stable")
        return profiles, points[["row", "depth_mm", "chloride", "left_out"]]

    def _ask(self, field: Field, text: str, choices: Iterable[str], ranked: bool = False) -> None:
        cells = pd.unique(field.column.cells[:200])
        values = tuple(filter(None, map(text_of, cells)))[:4]
        question = Question(self.table.name, field.text, text, values, (*choices,), ranked)
        self.questions.append(question)

    def _one(self, role: str, fields: list[Field] | None = None) -> Field | None:
        found = [f for f in fields or self.layout.with_role(role) if f.header.role == role]
        if len(found) > 1:
            raise MixlifeError(
                f"{self.table.name}: '{found[0].text}' and '{found[1].text}' say the same thing. "
                f"Pass over one: {argument('mapping', {'columns': {found[1].text: 'ignore'}})}"
            )
        return found[0] if found else None

    def _fault(self, faults: Objects, bad: Mask, field: Field, what: str) -> None:
        lines = np.flatnonzero(bad & ~is_filled(faults))
        stated = field.column.position is not None
        places = self.table.places(lines, field.column.position) if stated else None
        for at, line in enumerate(lines):
            cell = (text_of(field.column.cells[line]) or "")[:40]
            faults[line] = f"{places[at] if places else field.text}: '{cell}' {what}"

    def _labels(self) -> dict[str, Any]:
        """Return each line's names. One that is written once holds for the lines below it."""
        labels: dict[str, Any] = {}
        by_row = any(series.contents.header.depth for series in self.layout.series)
        for role in _LABELS:
            fields = self.layout.with_role(role)
            if role == "profile" and not fields:
                # Samples that are numbered one by one are layers, and not profiles.
                fields = [
                    field
                    for field in self.layout.with_role("specimen")
                    if by_row or pd.Series(field.column.cells).nunique() <= len(self.table) / 2
                ]
            if role == "profile" and by_row and not fields:
                first = self.layout.fields[0]
                fields = [first] if first.header.role is None and not first.header.depth else []
            parts = [each_distinct(field.column.cells, _label) for field in fields]
            labels[role] = parts or [np.full(len(self.table), None, dtype=object)]
        named = np.cumsum(is_filled(labels["profile"][0]), dtype=np.intp)
        for role, parts in labels.items():
            within = named if role in ("zone", "method", "treatment") else 0 * named
            filled = [
                part if by_row and role == "profile" else _down(part, within) for part in parts
            ]
            labels[role] = filled[0] if len(filled) == 1 else _joined(filled)
        labels["run"] = np.cumsum(np.diff(group_numbers(*labels.values()), prepend=0) != 0)
        return labels

    def _numbers(self, labels: dict[str, Any], unit: tuple[Unit, str | None]) -> dict[str, Floats]:
        """Return each line's exposure, age and initial chloride."""
        numbers = {name: np.full(len(self.table), np.nan) for name in _NUMBERS}
        for name in _NUMBERS:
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
                    self._ask(field, f"'{field.text}' has no unit.", choices)
                factors = [u.factor if u and u.kind == "time" else np.nan for u in own]
            number = values.number * np.array(factors)[values.unit]
            bad = (values.says == Says.TEXT) | (number < 0) | is_filled(values.other)
            if self.days is None or name != "exposure_days":
                self._fault(self.faults, bad, field, "is not one plain number of 0 or more")
            numbers[name] = _down(number, labels["run"])
        return numbers

    def _percent(self, unit: Unit | None) -> float:
        """Return the factor that turns a content into percent; NaN if the unit is not one's."""
        if unit is None or not is_content(unit):
            return np.nan
        if unit.kind != "mass":
            return unit.factor * (1e-4 if unit.kind == "ppm" else 1)
        density = self.density or _ASSUMED["density_kg_m3"]
        if not self.density:
            self.notes.append(
                f"{unit.text} is turned into % of concrete at an assumed density of {density:,} "
                f"kg/m³; {argument('density_kg_m3')} gives another. D does not depend on it."
            )
        return 100 * unit.factor / density

    def _content_unit(self, field: Field) -> tuple[Unit, str | None]:
        """Return a column's unit and basis: its own, its cells', a neighbour's or the title's."""
        cells = parse_values(field.column.cells[:200], self.table.decimal).units
        headers = [
            field.header,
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
            choices = (f"chloride, {choice}" for choice in _CONTENTS[: 2 if unit else None])
            self._ask(field, f"'{field.text}' {text}.", choices)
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
            self._ask(first, text, ("depth, mm", "depth, inches"))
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
        self._fault(faults, np.isnan(depths), fields[-1], "lies before the start of its layer")
        return depths

    def _unstated_length(self, field: Field, series: Series) -> float:
        last = self.layout.series[-1]
        fields = last.depths if series.contents.header.depth else series.depths
        ends = np.concatenate([_layers(f.column.cells, self.table.decimal)[1] for f in fields])
        if np.nanmax(ends, initial=0) >= _SURELY_MM:
            self.notes.append(f"{self.table.name}: the depths have no unit, and are read as mm.")
        elif series.contents.header.depth:
            raise MixlifeError(f"{self.table.name}: give the depths a unit, as in '0-5 mm'.")
        else:
            role = field.header.role if field.header.role in ("from", "to") else "depth"
            choices = (f"{role}, {unit}" for unit in ("mm", "cm", "inches"))
            if all(question.header != field.text for question in self.questions):
                self._ask(field, f"'{field.text}' has no unit.", choices)
        return 1.0

    def _points(self, series: Series, content: tuple[Unit, str | None]) -> pd.DataFrame:
        """Return the cells of one series. One on a line such as "Background" states a fact."""
        field, (unit, basis) = series.contents, content
        values = parse_values(field.column.cells, self.table.decimal)
        factors = np.array([self._percent(own or unit) for own in values.units])
        chloride = values.number * factors[values.unit]
        faults = self.faults.copy()
        depths = self._depths(series, faults)
        facts = {name: np.full(len(depths), np.nan) for name in _NUMBERS}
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
        ).assign(basis=BASES.index(basis or "concrete"))
        # In a wide table, a blank only shows that this profile has no such layer.
        blank = values.says == Says.BLANK
        return cells[~blank if len(self.layout.series) > 1 else ~blank | placed]

    def _profiles(self, cells: pd.DataFrame, lines: dict[str, Any]) -> pd.DataFrame:
        """Return what holds for each whole profile."""
        line = cells["line"].to_numpy()
        cells = cells.assign(
            **{name: cells[name].fillna(pd.Series(lines[name][line])) for name in _NUMBERS}
        )
        first = cells.groupby("row").first()
        line = first["line"].to_numpy()
        labels = {role: lines[role][line] for role in _LABELS}
        labels["profile"] = _joined([labels["profile"], first["name"].to_numpy(object)])
        days, age = (first[name].to_numpy() for name in _NUMBERS[:2])
        standard = find_standard(plain(self.table.titles))[0]
        methods = each_distinct(labels["method"], _method)
        methods[~is_filled(methods)] = standard and _method(standard)
        if self.days is not None:
            stated = np.where(is_filled(days) | (age < YEAR_DAYS), days, age)
            if (np.abs(stated / self.days - 1) > 0.01).any():
                self.notes.append(f"{argument('days', self.days)} replaces the table's own time.")
            days = np.full(len(first), self.days)
        elif (young := np.isnan(days) & (age < YEAR_DAYS) & (methods != FIELD)).any():
            self._ask_about_age(age[young][0])
        # A structure has been exposed for as long as it has stood.
        standing = (np.isnan(days) & is_filled(age)) | (np.abs(age / days - 1) < 0.01) & (
            age >= YEAR_DAYS
        )
        days = np.where(np.isnan(days), age, days)
        in_field = standing | (days > _ASSUMED["longest_test_days"])
        methods[~is_filled(methods) & in_field] = FIELD
        initial = first["initial_chloride"].to_numpy()
        if self.initial is not None:
            if 0 < self.initial < 1 and (first["factor"] == 1e-4).any():
                raise MixlifeError(
                    f"Give {argument('initial_chloride')} in ppm, as the table has it."
                )
            initial = self.initial * first["factor"].to_numpy()
        texts = labels | {"method": methods, "basis": np.array(BASES)[first["basis"]]}
        texts |= {"cause": first["cause"], "place": self.table.places(line, None)}
        return pd.DataFrame(
            {name: pd.Series([*values], dtype=object) for name, values in texts.items()}
        ).assign(
            days=days,
            age_days=np.where(standing, np.nan, age),
            initial_chloride=initial,
            title=self._title(),
        )

    def _ask_about_age(self, age: float) -> None:
        field = self._one("age_days")
        unit = field.header.unit.text if field and field.header.unit else "days"
        way = argument("mapping", {"columns": {field.text: f"exposure, {unit}"}}) if field else ""
        raise MixlifeError(
            f"{self.table.name}: an age of {age:g} days may be that at which the exposure began. "
            f"Give the time of exposure with {argument('days')}"
            + (f", or, if this is it: {way}" if way else ".")
        )

    def _title(self) -> str:
        """Return a name for a profile that has none: its short title, its sheet's or its file's."""
        title = self.table.titles
        return title if 0 < len(title) <= 20 else re.sub(r".*, sheet |\.\w+$", "", self.table.name)

    def _check_repeats(self, points: pd.DataFrame, profiles: pd.DataFrame) -> None:
        """A depth may be measured twice in a row. Otherwise two profiles have run together."""
        repeats = points.duplicated(["row", "depth_mm"])
        if not repeats.any():
            return None
        for field in self.layout.with_role(None, "other"):
            names = _down(field.column.cells, np.zeros(len(self.table), int))[points["line"]]
            apart = not points.assign(by=names).duplicated(["row", "depth_mm", "by"]).any()
            if apart and len({*names}) <= len(points) / 3:
                text = f"Depths repeat. Does '{field.text}' tell the profiles apart?"
                return self._ask(field, text, ("profile", "ignore"), ranked=True)
        before = points.groupby("row")[["depth_mm", "position"]].shift()
        replicate = (before["depth_mm"] == points["depth_mm"]) & (
            before["position"] == points["position"]
        )
        if replicate.any():
            self.notes.append("Contents at the same depth of one profile are fitted as replicates.")
        again = points[repeats & ~replicate].drop_duplicates("row")
        places = self.table.places(again["line"].to_numpy(), None)
        profiles.loc[again["row"], "cause"] = [
            f"{place} repeats the depth {depth:g} mm; give each profile its own name"
            for place, depth in zip(places, again["depth_mm"], strict=True)
        ]
        return None


def _label(cell: Any) -> str | None:
    text = " ".join((text_of(cell) or "").split())
    return None if text.lower() in DITTO else text or None


def _method(text: str) -> str | None:
    standard = find_standard(plain(text))[0]
    if METHODS.get(standard or "") == "bulk_diffusion":
        return standard
    return FIELD if re.search(r"field|site|situ", plain(text)) else None


def _down(cells: np.ndarray, within: Integers) -> np.ndarray:
    """Fill each gap from the cell above it, among lines that have the same number."""
    lines = np.arange(len(cells))
    starts = np.diff(within, prepend=-1) != 0
    return cells[np.maximum.accumulate(np.where(is_filled(cells) | starts, lines, 0))]


def _joined(parts: list[Objects]) -> Objects:
    texts = (" ".join(filter(None, words)) or None for words in zip(*parts, strict=True))
    return np.fromiter(texts, dtype=object, count=len(parts[0]))


def _layers(cells: Objects, decimal: str | None) -> tuple[Floats, Floats, Floats]:
    """Return where each layer starts and ends, and the mm in any unit that its cell has."""
    codes, distinct = pd.factorize(cells)
    layers = (parse_layer(cell, decimal) for cell in (*distinct, None))
    table = np.array([(start, end, unit.factor if unit else np.nan) for start, end, unit in layers])
    return table[codes, 0], table[codes, 1], table[codes, 2]
