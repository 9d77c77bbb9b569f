"""Reading a logger's export: a time column, and a current and a temperature for each channel."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from dateutil import parser as dates

from ...kb.messages import MixlifeError, notify
from ...kb.paths import PathLike
from ...kb.reading import Cell
from .rcpt import CurrentLog
from .sheets import SUMMARY, Heading, Sheet, find_sheets, heading

_CURRENT, _TEMPERATURE = r"\b(current|i)(?![a-z])", r"\b(temperature|temp|t)(?![a-z])"
_ROLES = {
    "minutes": r"(elapsed |test )?time( elapsed)?|elapsed|clock|(date ?(and )?time|time ?stamp)"
}
_STAMP = re.compile(r"\d{1,4}([./-])\d{1,2}\1\d{1,4}[ T,]+(\d.*)")
_EXAMPLE = "Time [min], Ch1 [mA], Ch1 [°C]."
Lines = list[tuple[int, list[Cell]]]


def read_log(
    path: PathLike,
    *,
    encoding: str | None = None,
    diameter_mm: float | None = None,
    age_days: float | None = None,
) -> list[CurrentLog]:
    """Read each specimen's currents from a logger's export (text, xlsx, xls or ods).

    Parameters
    ----------
    path : file with a column for each channel, or with a Specimen column
    encoding : needed only for an unusual text encoding
    diameter_mm, age_days : in place of what the file says
    """
    logs: list[CurrentLog] = []
    for sheet in find_sheets(path, encoding, _take_apart, _is_header, _EXAMPLE):
        for name, lines in _runs(sheet).items():
            logs += _channels(sheet, name, lines, diameter_mm, age_days)
    if not logs:
        raise MixlifeError(f"{path} has a header but no readings.")
    return logs


def _take_apart(text: str) -> Heading:
    entry = heading(text, _ROLES)
    kind = entry.unit.kind if entry.unit else None
    if kind == "time" and entry.words in ("", "t"):
        return entry._replace(role="minutes")
    for role, word in (("current", _CURRENT), ("temperature", _TEMPERATURE)):
        if kind == role or (not kind and not entry.role and re.search(word, entry.words)):
            if "charge" in entry.words or re.match(r"q\b|q\d", entry.words):
                break  # here "C" stands for coulombs
            return entry._replace(role=role, words=re.sub(word, "", entry.words).strip())
    return entry


def _is_header(roles: list[str | None]) -> bool:
    return "minutes" in roles and "current" in roles


def _runs(sheet: Sheet) -> dict[str, Lines]:
    """Split the lines by the Specimen column, if there is one."""
    runs: dict[str, Lines] = defaultdict(list)
    name = ""
    for line, cells in sheet.body:
        if all(cells[at] is None for at in sheet.columns("current")) and not re.match(
            r"\d", sheet.text("minutes", cells) or ""
        ):
            notify(f"{sheet.place(line)} has no readings, and is not used.")
            continue
        name = sheet.text("specimen", cells) or name
        runs[name].append((line, cells))
    return runs


def _minutes(sheet: Sheet, lines: Lines) -> list[float]:
    stamps = [_STAMP.fullmatch(sheet.text("minutes", cells) or "") for _, cells in lines]
    if all(stamps):  # a test lasts under a day, so the time of day is enough
        with suppress(ValueError, OverflowError):
            times = [dates.parse(stamp[2], ignoretz=True) for stamp in stamps if stamp]
            return [(time - times[0]).seconds / 60 for time in times]
    faults: list[str] = []
    minutes = []
    for line, cells in lines:
        if (minute := sheet.value("minutes", line, cells, faults)) is None:
            raise MixlifeError(faults[0] if faults else f"{sheet.place(line)} has no time.")
        minutes.append(minute)
    header = sheet.headings[sheet.columns("minutes")[0]]
    by_clock = all(":" in (sheet.text("minutes", cells) or "") for _, cells in lines)
    if header.unit is None and not by_clock and not 355 <= max(minutes) <= 400:
        raise MixlifeError(
            f"{sheet.grid.title}: '{header.text}' has no unit. Name it 'Time [min]' or 'Time [h]'."
        )
    if by_clock and minutes[0] > 60:
        notify(f"{sheet.grid.title}: the times are read as the time of day.")
        return [(minute - minutes[0]) % 1440 for minute in minutes]
    if all(before > after for before, after in pairwise(minutes)):
        lines.reverse()
        minutes.reverse()
    return minutes


def _channels(
    sheet: Sheet, name: str, lines: Lines, diameter_mm: float | None, age_days: float | None
) -> Iterator[CurrentLog]:
    minutes = _minutes(sheet, lines)
    channels = sheet.columns("current")
    for at in channels:
        header = sheet.headings[at]
        faults: list[str] = []
        currents = [sheet.reading(line, cells, at, faults) for line, cells in lines]
        taken = [current for current in currents if current is not None]
        if not taken and not faults and len(channels) > 1:
            notify(f"{sheet.grid.title}: '{header.text}' is empty, and is not used.")
            continue
        if len(channels) > 1 and SUMMARY.fullmatch(header.text):
            notify(f"{sheet.grid.title}: '{header.text}' is no specimen, and is not used.")
            continue
        own_unit = any(str(cells[at]).lower().endswith("a") for _, cells in lines)
        if header.unit is None and not own_unit and max(taken, default=0) <= 3:
            faults.append(f"'{header.text}' could be in A or mA; write the unit in the header")
        temperatures = [
            sheet.reading(line, cells, other, faults) or 0
            for other in sheet.columns("temperature")
            if len(channels) == 1 or _channel(sheet.headings[other]) == _channel(header)
            for line, cells in lines
        ]
        if max(temperatures, default=0) > 130:
            notify(f"{sheet.grid.title}: a 'C' column passes 130, so it is no temperature.")
            temperatures = []
        label = re.sub(r"(?i)[\s_,]*[\[(]?(\bm?a|(?<=_)m?a)[\])]?$", "", header.text)
        specimen = f"{name} {label}".strip() if len(channels) > 1 else name or label or "disc"
        # The voltage is read in mid-test: a logger may show none in its first or last line.
        middle = lines[len(lines) // 2]
        yield CurrentLog(
            minutes=minutes,
            current_ma=currents,
            diameter_mm=diameter_mm or sheet.value("diameter", *lines[0], faults),
            peak_temperature_c=max(temperatures, default=None),
            voltage=sheet.value("voltage", *middle, faults),
            thickness_mm=sheet.value("thickness", *lines[0], faults),
            specimen=specimen,
            mix=sheet.text("mix", lines[0][1]) or specimen,
            age_days=age_days or sheet.age_days(*lines[0], faults),
            place=f"{sheet.grid.title}, {specimen}",
            faults=faults[:3],
            treatment=sheet.treatment(lines[0][1]),
        )


def _channel(header: Heading) -> str:
    """Return what pairs a temperature with its current: "Ch 1", "I1" and "T1" give "1"."""
    return "".join(re.findall(r"\d+", header.words)) or header.words
