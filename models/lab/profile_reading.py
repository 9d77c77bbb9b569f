"""Reading chloride profiles: which points belong together, and what holds for each profile."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Integers, Objects, each_distinct, group_numbers, is_filled
from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument, first_few, notify
from ...kb.paths import constants
from ...kb.questions import OpenQuestions, ask
from ...kb.reading.cells import text_of
from ...kb.reading.mappings import MappingLike, load_mapping
from ...kb.reading.profile_headers import BASES
from ...kb.reading.units import YEAR_DAYS
from ...kb.reading.words import DITTO, find_standard
from ...kb.text import folded, plain
from ...kb.vocabulary import CONDITIONS, METHODS
from .profile_cells import BASIS_CHOICES, NUMBERS, CellReader, filled_down
from .profile_layout import Layout, ProfileField, find_layouts, source_grids

FIELD = "field exposure"
_ASSUMED = constants("laboratory")["profile"]["assumed"]
_LABELS = ("location", "mix", "profile", "zone", "method", "treatment")


@dataclass(frozen=True)
class Profiles:
    """Chloride profiles as they were measured.

    Attributes
    ----------
    profiles : DataFrame
        A row for each: its unique name ``profile``, its ``mix``, ``location``, ``zone``,
        ``treatment`` and ``method``, the ``days`` of exposure, the ``age_days`` at which that
        began, its ``initial_chloride`` and its ``place``. Contents are in % of its ``basis``, which
        is concrete, binder, cement or unstated. ``cause`` says why it cannot be fitted, if so.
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
    needs_basis: bool = True,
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
        As for `mixlife.kb.reading.read_table`.
    needs_basis : bool
        Whether to ask what a bare % is of. A fit alone does not need to know.

    Raises
    ------
    OpenQuestions
        If a unit or a basis is not stated. A fault of one profile is only its ``cause``.

    Notes
    -----
    A workbook may have a sheet for each core. A unit may stand in the header, under it, in the
    cells or in a title. What all points share may stand above the table, as in "Exposure time:
    35 days". A name that is written once holds for the rows below it. These are the columns:

    - ``Depth``, or ``From`` and ``To``, is in mm, cm, m or inches. A layer such as 0-5 is fitted at
      its middle. With no unit, depths that reach 20 are read as mm, with a notice.
    - ``Chloride`` or ``Cl`` is the total (acid-soluble) content. Contents in ppm, g/kg, kg/m³ or
      lb/yd³ are turned into % of concrete. The density that the last two need moves Cs, and not Da.
    - ``Exposure`` or ``Days`` is the time of exposure, in any unit of time. An ``Age`` of a year or
      more is that of a structure, and serves in its place. Any other is the age at which a test
      began.
    - ``Core``, ``Profile`` or ``Specimen`` names the profile. ``Mix``, ``Structure`` or
      ``Location``, ``Zone`` and ``Treatment`` are optional, and the report gives the mean, sd and
      CoV of each mix, location or zone.
    - ``Initial chloride`` is optional, and in the unit of the contents. A row with "Background" in
      place of its depth gives it too.
    - ``Method`` is optional, and is NT Build 443, ASTM C1556 or field. The title may name the
      standard instead.
    """
    if days is not None:
        checked_number(argument("days"), days, 0.1, CONDITIONS["exposure_days"].possible[1])
    if initial_chloride is not None:
        checked_number(argument("initial_chloride"), initial_chloride, 0, 1e5)
    if density_kg_m3 is not None:
        checked_number(argument("density_kg_m3"), density_kg_m3, 1000, 4500, "kg/m³")
    grids, given = source_grids(source, encoding), load_mapping(mapping)
    while True:
        try:
            layouts, notes = find_layouts(grids, given)
            readers = [
                _Reader(one, days, initial_chloride, density_kg_m3, notes) for one in layouts
            ]
            tables = [reader.read() for reader in readers]
            asked = [q for one in readers for q in one.cells.questions]
            asked = [q for q in asked if needs_basis or q.choices != BASIS_CHOICES]
            questions = [*{q.header: q for q in asked}.values()]
        except OpenQuestions as error:
            questions = error.questions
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
    """Groups the points of one table into profiles."""

    def __init__(
        self,
        layout: Layout,
        days: float | None,
        initial: float | None,
        density: float | None,
        notes: list[str],
    ) -> None:
        self.layout, self.table, self.notes = layout, layout.table, notes
        self.days, self.initial = days, initial
        self.cells = CellReader(layout, days, density, notes)

    def read(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the table's profiles and their points."""
        layout, labels = self.layout, self._labels()
        units = [self.cells.content_unit(series.contents) for series in layout.series]
        named = group_numbers(np.zeros(len(self.table), np.intp), *labels.values())
        numbers = self.cells.numbers(_runs(named), units[0])
        cells = pd.concat(
            [self.cells.points(*both) for both in zip(layout.series, units, strict=True)],
            ignore_index=True,
        )
        keys = group_numbers(named, *(numbers[name] for name in NUMBERS[:2]))
        cells["key"] = cells["line"] if layout.by_row else keys[cells["line"]]
        cells = cells.sort_values("key", kind="stable", ignore_index=True)
        cells["row"] = group_numbers(cells["key"], cells["name"])
        profiles = self._profiles(cells, labels, numbers)
        points = cells[cells["depth_mm"].notna()]
        self._check_order(points, profiles)
        if len(layout.series) == 1 and (only := layout.series[0].contents).header.role is None:
            self.notes.append(f"{self.table.name}: '{only.text}' is read as total chloride.")
        if unread := [f"'{f.text}'" for f in layout.with_role(None, "other", "free", "chloride")]:
            self.notes.append(f"{self.table.name}: not used: {first_few(unread, 8)}.")
        self.notes += self.table.passed_over()
        points = points.sort_values(["row", "depth_mm"], kind="stable")
        return profiles, points[["row", "depth_mm", "chloride", "left_out"]]

    def _labels(self) -> dict[str, Objects]:
        """Return each line's names. One that is written once holds for the lines below it."""
        labels: dict[str, Objects] = {}
        within = np.zeros(len(self.table), dtype=np.intp)
        for role in _LABELS:
            fields = self._naming_fields() if role == "profile" else self.layout.with_role(role)
            parts = [_names(field.column.cells) for field in fields]
            if parts:
                labels[role] = _joined([filled_down(part, within) for part in parts])
            if parts and role == "profile":  # a zone, say, never passes to the next profile
                within = _runs(labels[role])
        return labels

    def _naming_fields(self) -> list[ProfileField]:
        """Return the fields that name the profiles."""
        layout = self.layout
        if named := layout.with_role("profile"):
            return named
        specimens, first = layout.with_role("specimen"), layout.fields[0]
        if layout.by_row:
            unread = first.header.role is None and not first.header.depth
            return specimens or ([first] if unread else [])
        # Samples that are numbered one by one are layers, and not profiles.
        return [f for f in specimens if len({*f.column.cells} - {None}) <= len(self.table) / 2]

    def _profiles(
        self, cells: pd.DataFrame, names: dict[str, Objects], numbers: dict[str, Floats]
    ) -> pd.DataFrame:
        """Return what holds for each whole profile."""
        line = cells["line"].to_numpy()
        cells = cells.assign(
            **{name: cells[name].fillna(pd.Series(numbers[name][line])) for name in NUMBERS}
        )
        first = cells.groupby("row").first()
        line = first["line"].to_numpy()
        nothing = np.full(len(first), None, dtype=object)
        labels = {role: names[role][line] if role in names else nothing for role in _LABELS}
        labels["profile"] = _joined([labels["profile"], first["name"].to_numpy(object)])
        days, age = (first[name].to_numpy() for name in NUMBERS[:2])
        standard = find_standard(plain(self.table.titles))[0]
        methods = each_distinct(labels["method"], _method)
        methods[~is_filled(methods)] = standard and _method(standard)
        if self.days is not None:
            stated = np.where(is_filled(days) | (age < YEAR_DAYS), days, age)
            if (np.abs(stated / self.days - 1) > 0.01).any():
                self.notes.append(f"{argument('days', self.days)} replaces the table's own time.")
            days = np.full(len(first), self.days)
        # A structure has been exposed for as long as it has stood. A specimen that is under a year
        # old was probably cured for that long.
        old = (age >= YEAR_DAYS) | (methods == FIELD)
        standing = old & is_filled(age) & ~(np.abs(age / days - 1) > 0.01)
        days = np.where(standing & np.isnan(days), age, days)
        in_field = standing | (days > _ASSUMED["longest_test_days"])
        methods[~is_filled(methods) & in_field] = FIELD
        initial = first["initial_chloride"].to_numpy()
        if self.initial is not None:
            if 0 < self.initial < 1 and (first["factor"] == 1e-4).any():
                raise MixlifeError(
                    f"Give {argument('initial_chloride')} in ppm, as the table has it."
                )
            initial = self.initial * first["factor"].to_numpy()
        texts = labels | {
            "method": methods,
            "basis": np.array([*BASES, "an unstated basis"])[first["basis"]],
        }
        texts |= {"cause": first["cause"], "place": self.table.places(line, None)}
        return pd.DataFrame(
            {name: pd.Series([*values], dtype=object) for name, values in texts.items()}
        ).assign(
            days=days,
            age_days=np.where(standing, np.nan, age),
            initial_chloride=initial,
            title=self._title(),
        )

    def _title(self) -> str:
        """Return a name for a profile that has none: its short title, its sheet's or its file's."""
        title = self.table.titles
        return title if 0 < len(title) <= 20 else re.sub(r".*, sheet |\.\w+$", "", self.table.name)

    def _check_order(self, points: pd.DataFrame, profiles: pd.DataFrame) -> None:
        """Find the profiles that have run together. A depth may be measured twice in a row."""
        if _in_order(points, points["row"].to_numpy()):
            return
        for field in self.layout.with_role(None, "other", "specimen"):
            names = filled_down(field.column.cells, np.zeros(len(self.table), np.intp))[
                points["line"]
            ]
            apart = group_numbers(points["row"], names)
            if apart.max() < len(points) / 3 and _in_order(points, apart):
                text = f"The depths start again. Does '{field.text}' tell the profiles apart?"
                self.cells.ask(field, text, ("profile", "ignore"), ranked=True)
                return
        repeats = points.duplicated(["row", "depth_mm"])
        if not repeats.any():
            self.notes.append("Some depths are out of order. If two profiles meet, name each.")
        same = ["row", "depth_mm", "position"]
        replicate = (points[same].shift() == points[same]).all(axis=1)
        if replicate.any():
            self.notes.append("Contents at the same depth of one profile are fitted as replicates.")
        again = points[repeats & ~replicate].drop_duplicates("row")
        places = self.table.places(again["line"].to_numpy(), None)
        profiles.loc[again["row"], "cause"] = [
            f"{place} repeats the depth {depth:g} mm; give each profile its own name"
            for place, depth in zip(places, again["depth_mm"], strict=True)
        ]


def _in_order(points: pd.DataFrame, groups: Integers) -> bool:
    """Whether the depths of each group only rise, or only fall."""
    order = np.argsort(groups, kind="stable")
    inside = np.diff(groups[order]) == 0
    steps = np.sign(np.diff(points["depth_mm"].to_numpy()[order]))[inside]
    return bool(steps.all() and not np.diff(steps)[np.diff(groups[order][1:][inside]) == 0].any())


def _names(cells: Objects) -> Objects:
    """Return a column's names. One that is typed in several ways keeps its first spelling."""
    first: dict[str | None, str] = {}

    def name(cell: Any) -> str | None:
        text = " ".join((text_of(cell) or "").split())
        return first.setdefault(folded(text), text) if text and text.lower() not in DITTO else None

    return each_distinct(cells, name)


def _method(text: str) -> str | None:
    standard = find_standard(plain(text))[0]
    if METHODS.get(standard or "") == "bulk_diffusion":
        return standard
    return FIELD if re.search(r"field|site|situ", plain(text)) else None


def _runs(values: np.ndarray) -> Integers:
    """Number the runs of equal values."""
    return np.cumsum(np.r_[False, values[1:] != values[:-1]], dtype=np.intp)


def _joined(parts: list[Objects]) -> Objects:
    if len(parts) == 1:
        return parts[0]
    texts = (" ".join(filter(None, words)) or None for words in zip(*parts, strict=True))
    return np.fromiter(texts, dtype=object, count=len(parts[0]))
