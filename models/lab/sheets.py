"""What laboratory sheets have in common: a header to find, facts above it, readings with units."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from ...kb.arrays import Objects
from ...kb.messages import MixlifeError, argument, notify
from ...kb.paths import PathLike, constants
from ...kb.reading import Cell, Grid, read_grids
from ...kb.reading.cells import UNKNOWN, Says, parse_value, text_of
from ...kb.reading.dates import possible_orders, read_date
from ...kb.reading.layout import find_table
from ...kb.reading.profile_headers import ProfileHeader
from ...kb.reading.units import Unit, find_unit
from ...kb.text import plain
from ...kb.treatments import Treatment, category_of, question_about

#: A sheet may hold this many cells. A logger that writes every second for 12 channels has half.
MAX_CELLS = 1_200_000

#: The kind of unit that each reading takes, and how many of its own unit make the reader's one.
_KINDS = {
    "voltage": ("voltage", 1.0),
    "current": ("current", 1.0),
    "trial_current": ("current", 1.0),
    "hours": ("time", 24.0),
    "minutes": ("time", 1440.0),
    "age": ("time", 1.0),
    "temperature": ("temperature", 1.0),
    **dict.fromkeys(("thickness", "diameter", "depth", "mean_depth"), ("length", 1.0)),
}
#: In a laboratory, these letters are no coulombs and no years.
_LETTERS = {"c": "°c", "a": "amps"}
_SHARED_ROLES = {
    "specimen": r"(specimen|sample|disc|disk|core|channel|cell|id|no)( (id|no|name|number))?",
    "mix": r"(mix|mixture|concrete|series)( (id|no|name|code))?",
    "age": r"(test |specimen )?age( at test)?",
    "cast": r"(date (of )?)?(cast|casting)( date| on)?",
    "tested": r"(date of )?test(ed|ing)?( start(ed)?| date| on)?|start date",
    "voltage": r"u|(applied |test )?(voltage|potential)( u)?",
    "thickness": r"l|(specimen |disc )?(thickness|height|length)( l)?",
    "diameter": r"(specimen |disc )?(diameter|dia)",
    "treatment": r"(surface )?treatment|treated|behandlung|traitement|tratt?ami?ento",
    "remark": r"remarks?|notes?|comments?",
    "other": r"operator|date",
}
_ENGLISH = {
    plain(word): english
    for english, words in constants("words")["laboratory"].items()
    for word in words
}
_FOREIGN = re.compile(f"(?<![a-z])(?:{'|'.join(sorted(_ENGLISH, key=len, reverse=True))})(?![a-z])")
_DROPPED = re.compile(r"x+|stop(ped)?|end|off|agg(regate)?|stone|void|blocked")
#: A line or a column that sums up the others.
SUMMARY = re.compile(
    r"(?i)(mean|average|avg|median|st(d|andard)?\.? ?dev\w*)\b.*|sd|totals?|cov( ?%)?"
)
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d))?")


class Heading(NamedTuple):
    """A header taken apart: its plain words, its unit, and what it is found to hold."""

    text: str
    words: str
    unit: Unit | None
    role: str | None


H = TypeVar("H", bound=Heading | ProfileHeader)
HeadingParser = Callable[[str], Heading]
#: Says whether a line whose cells have these roles is the header.
HeaderTest = Callable[[list[str | None]], bool]


def heading(text: str, roles: Mapping[str, str]) -> Heading:
    """Take a header apart, and give it the first role whose pattern fits its words."""
    words = re.sub(r"(?:at |@ ?)?30 ?v\b", "30", plain(text[:200])).replace("h:mm", "")
    words = re.sub(r"\bm a\b", "ma", _FOREIGN.sub(lambda word: f" {_ENGLISH[word[0]]} ", words))
    words = " ".join(re.sub(r" /(?=\S)|#", " ", words).split())
    words = re.sub(r"(?<=[( ])[ca](?=\)|$)", lambda letter: _LETTERS[letter[0]], words)
    words = re.sub(r"^l\b", "thickness", re.sub(r"^dia\b", "diameter", words))
    unit, words = find_unit(words) if len(words) > 1 or words == "v" else (None, words)
    words = " ".join(re.findall(r"\w+", words))
    fitting = (role for role, fit in {**roles, **_SHARED_ROLES}.items() if re.fullmatch(fit, words))
    return Heading(text, words, unit, next(fitting, None))


@dataclass
class LabSheet:
    """A table of readings, and the facts ("Diameter: 100 mm") that are written above it."""

    grid: Grid
    headings: list[Heading]
    body: list[tuple[int, list[Cell]]]
    facts: dict[str, tuple[Cell, Heading]]
    transposed: bool

    def place(self, line: int, column: int | None = None) -> str:
        """Name a specimen's line, or one of its cells."""
        if self.transposed:
            return self.grid.place(column or 0, line)
        return self.grid.place(line, column)

    def columns(self, role: str) -> list[int]:
        """Return the positions of the columns that have a role."""
        return [at for at, entry in enumerate(self.headings) if entry.role == role]

    def column(self, role: str) -> int | None:
        """Return the position of the one column that has a role, if any."""
        found = self.columns(role)
        if len(found) > 1:
            names = " and ".join(f"'{self.headings[at].text}'" for at in found[:2])
            raise MixlifeError(f"{self.grid.title}: {names} hold the same reading. Rename one.")
        return found[0] if found else None

    def text(self, role: str, cells: list[Cell]) -> str | None:
        """Return a line's text for a role, or else the sheet's."""
        at = self.column(role)
        text = text_of(cells[at] if at is not None else self.facts.get(role, [None])[0])
        return text and text.replace("\xa0", " ")

    def treatment(self, cells: list[Cell], faults: list[str]) -> str | None:
        """Return a line's treatment; None for a control. An unclear one is added to `faults`."""
        text = self.text("treatment", cells)
        if not text or UNKNOWN.fullmatch(plain(text)) or category_of(text) is Treatment.CONTROL:
            return None
        if category_of(text) is None:
            faults.append(" ".join(question_about(text)).removesuffix("."))
        return text

    def remark(self, cells: list[Cell]) -> str:
        """Return what the technician wrote on a line."""
        return ", ".join(filter(None, (text_of(cells[at]) for at in self.columns("remark"))))

    def reading(self, line: int, cells: list[Cell], at: int, faults: list[str]) -> float | None:
        """Return the number in a cell. One that cannot be read is added to `faults`."""
        try:
            return _number(cells[at], self.headings[at], self.grid.decimal)
        except MixlifeError as error:
            faults.append(f"{self.place(line, at)}: {error}")
            return None

    def value(self, role: str, line: int, cells: list[Cell], faults: list[str]) -> float | None:
        """Return a line's number for a role, or else the sheet's."""
        if (at := self.column(role)) is not None:
            return self.reading(line, cells, at, faults)
        try:
            return _number(*self.facts[role], self.grid.decimal) if role in self.facts else None
        except MixlifeError as error:
            raise MixlifeError(f"{self.grid.title}, {self.facts[role][1].text}: {error}.") from None

    def _dates(self, cells: list[Cell]) -> list[tuple[date | None, date | None]]:
        """Return each possible reading of the days of casting and of the test."""
        texts = [self.text(role, cells) or "" for role in ("cast", "tested")]
        orders = possible_orders(texts)
        days = [(read_date(texts[0], first), read_date(texts[1], first)) for first in orders]
        return [(start, end) for start, end in days if not (start and end) or start < end]

    def dates(self, cells: list[Cell]) -> dict[str, Any]:
        """Return a line's ``cast_date`` and ``test_date``, where they have just one reading."""
        readings = self._dates(cells)
        days = (
            zip(("cast_date", "test_date"), readings[0], strict=True) if len(readings) == 1 else ()
        )
        return {name: day.isoformat() for name, day in days if day}

    def age_days(self, line: int, cells: list[Cell], faults: list[str]) -> float | None:
        """Return the stated age, or else the days from casting to the test."""
        age = self.value("age", line, cells, faults)
        cast, tested = self.text("cast", cells), self.text("tested", cells)
        if age is not None or not (cast and tested):
            return age
        ages = sorted({(end - start).days for start, end in self._dates(cells) if start and end})
        if len(ages) != 1:
            could = f"could be {' or '.join(map(str, ages))} days" if ages else "gives no age"
            fix = f"write dates as 2026-01-31, or give {argument('age_days')}"
            faults.append(f"{cast} to {tested} {could}; {fix}")
        return float(ages[0]) if len(ages) == 1 else None


def find_sheets(
    path: PathLike, encoding: str | None, parse: HeadingParser, is_header: HeaderTest, example: str
) -> list[LabSheet]:
    """Return each table in a file that has a header, in a row or down the first columns."""
    sheets, others = [], []
    for grid in read_grids(path, encoding=encoding):
        if grid.cells.size > MAX_CELLS:
            raise MixlifeError(f"{grid.title} has more than the limit of {MAX_CELLS:,} cells.")
        sheet = _sheet(grid, False, parse, is_header)
        if not sheet and len(grid.cells) <= 200:
            sheet = _sheet(grid, True, parse, is_header)
        if sheet:
            sheets.append(sheet)
            for at, entry in enumerate(sheet.headings):
                if not entry.role and any(cells[at] is not None for _, cells in sheet.body):
                    name = f"'{entry.text}'" if entry.text else f"{at + 1}, with no header,"
                    notify(f"{grid.title}: column {name} is not a known reading and is not used.")
        else:
            others.append(grid.title)
    if not sheets:
        raise MixlifeError(f"{others[0]}: no header was found. It needs columns such as: {example}")
    for title in others:
        notify(f"{title} has no table of readings, and is not used.")
    return sheets


def _sheet(
    grid: Grid, turned: bool, parse: HeadingParser, is_header: HeaderTest
) -> LabSheet | None:
    def score(cells: Objects) -> int:
        roles = [parse(cell).role if isinstance(cell, str) else None for cell in cells]
        return len([*filter(None, roles)]) + len(roles) * is_header(roles)

    cells = grid.cells.T if turned else grid.cells
    table = find_table(replace(grid, cells=cells), score)
    if table is None or table.rows is None or table.above is None:
        return None
    # Headers on several rows are joined, unless that takes in part of a title.
    alone = (parse(text_of(cell) or "") for cell in cells[len(table.above)])
    joined = (parse(column.own) for column in table.columns)
    headings = [a if a.role or not b.role else b for a, b in zip(joined, alone, strict=True)]
    if not is_header([entry.role for entry in headings]):
        return None
    for remark in table.remarks:
        notify(f"{grid.title}: '{remark[:60]}' is no specimen's line, and is not used.")
    body = list(zip(table.rows.tolist(), cells[table.rows].tolist(), strict=True))
    return LabSheet(grid, headings, body, dict(facts_in(table.above.tolist(), parse)), turned)


def facts_in(
    lines: list[list[Cell]], parse: Callable[[str], H]
) -> Iterator[tuple[str, tuple[Cell, H]]]:
    """Yield the role, the value and the label of each fact such as "Diameter: 100 mm"."""
    for line in lines:
        for cell, following in pairwise([*(c for c in line if c is not None), None]):
            label, *rest = re.split(r"[:=：]", str(cell), maxsplit=1)
            entry, value = parse(label.lstrip("# ")), "".join(rest).strip() or following
            if entry.role and value is not None:
                yield entry.role, (value, entry)


@lru_cache(maxsize=4096)
def _number(cell: Cell, header: Heading, decimal: str | None) -> float | None:
    """Read a cell in the unit that its role is kept in. A depth of ">50" is infinite."""
    kind, factor = _KINDS[header.role or ""]
    unit = header.unit
    if isinstance(cell, str):
        if kind == "time" and (clock := _CLOCK.fullmatch(cell)):
            hours, minutes, seconds = (int(part or 0) for part in clock.groups())
            return round((hours * 3600 + minutes * 60 + seconds) / 86_400 * factor, 9)
        if suffixed := re.fullmatch(r"([\d.,]+) ?([^\W\d].*|°.*)", cell):
            own = heading(f"x ({suffixed[2]})", {})
            if own.unit and own.words == "x":
                cell, unit = suffixed[1], own.unit
    value = parse_value(cell, decimal)
    if value.says == Says.TEXT and not _DROPPED.fullmatch(plain(str(cell))):
        raise MixlifeError(f"'{cell}' is not a number; correct it, or leave the cell empty")
    if value.says != Says.NUMBER:
        return None
    if value.qualifier == ">" and header.role in ("depth", "mean_depth"):
        return math.inf
    if value.qualifier != "=" or not math.isnan(value.other):
        raise MixlifeError(f"'{cell}' is not one plain number; write the reading itself")
    unit = value.unit or unit
    if unit is None:
        return value.number
    if unit.kind != kind:
        raise MixlifeError(f"{unit.text} is no unit for a {kind}; correct it")
    return round((value.number * unit.factor + unit.offset) * factor, 9)
