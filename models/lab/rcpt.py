"""Charge passed (ASTM C1202): a logger's export, and the charge of each specimen in it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from dateutil import parser as dates
from numpy.typing import ArrayLike

from ...kb.messages import MixlifeError, argument, first_few, notify
from ...kb.paths import PathLike, constants
from ...kb.reading import Cell
from ...kb.scales import scale
from .sheets import SUMMARY, Heading, LabSheet, find_sheets, heading
from .specimens import LabResults, Specimen, checked_reading, work_out_each

# In minutes: how far the first and last reading may lie from the ends of the test, the longest
# step that the standard allows (with some slack), and the longest that is still bridged.
_END_SLACK, _USUAL_STEP, _LONGEST_STEP = 5, 35, 95
# This gives 11 C, a tenth of the lowest class limit. A test's currents in
# amperes, taken for mA, stay below it.
_LEAST_CURRENT_MA = 0.5

_CURRENT, _TEMPERATURE = r"\b(current|i)(?![a-z])", r"\b(temperature|temp|t)(?![a-z])"
_ROLES = {
    "minutes": r"(elapsed |test )?time( elapsed)?|elapsed|clock|(date ?(and )?time|time ?stamp)"
}
_STAMP = re.compile(r"\d{1,4}([./-])\d{1,2}\1\d{1,4}[ T,]+(\d.*)")
_EXAMPLE = "Time [min], Ch1 [mA], Ch1 [°C]."
Lines = list[tuple[int, list[Cell]]]


@dataclass
class CurrentLog(Specimen):
    """One specimen's log. None stands for a reading that was not taken."""

    minutes: list[float]
    current_ma: list[float | None]
    diameter_mm: float | None
    peak_temperature_c: float | None = None
    voltage: float | None = None
    thickness_mm: float | None = None


def charge_passed(minutes: ArrayLike, current_ma: ArrayLike) -> float:
    """Return the charge (C) by the trapezoidal rule of ASTM C1202, over the real times."""
    return float(np.trapezoid(np.divide(current_ma, 1000.0), np.multiply(minutes, 60.0)))


def charge_test(logs: Iterable[CurrentLog]) -> LabResults:
    """Work out each specimen's charge, corrected to a 95 mm disc, and its penetrability class.

    `logs` are typed in or come from `read_log`. Each specimen is a result of its own. A test that
    stopped early has the ``qualifier`` ">": its charge is a lower bound, never extrapolated, and
    has a class only if that is already "high".

    A test that stopped at 90 °C is rated "high" too. A result is borderline if a class limit lies
    within 12.3 % of it.

    The current is integrated over the real times, up to 6 h. A gap of up to 95 minutes is bridged
    and pointed out, and so is a reading of zero. A reading that is over twice or under half both of
    its neighbours is kept and pointed out. A test at any voltage but 60 V is refused. So is one
    that never passes 0.5 mA, since its currents are probably in amperes.
    """
    specimens, refused = work_out_each(logs, _work_out, _deviations)
    return LabResults("charge_passed", specimens, specimens, refused)


def _live_readings(log: CurrentLog) -> tuple[list[float], list[float]]:
    """Return the times and currents of the readings, without those that follow a switch-off."""
    pairs = [(t, i) for t, i in zip(log.minutes, log.current_ma, strict=True) if i is not None]
    while pairs and pairs[-1][1] == 0:
        pairs.pop()
    # A logger may write zero for the instant before the voltage is on, or for a dropout.
    pairs = [(t, i) for t, i in pairs if i != 0]
    return [t for t, _ in pairs], [i for _, i in pairs]


def _end(minutes: list[float]) -> tuple[float, bool]:
    """Return the minute at which the integral ends, and whether that is the whole test."""
    full = 60 * constants("laboratory")["rcpt"]["test"]["hours"]
    complete = minutes[-1] >= full - _END_SLACK
    return (full if complete else minutes[-1]), complete


def _work_out(log: CurrentLog) -> dict[str, Any]:
    test = constants("laboratory")["rcpt"]["test"]
    if log.diameter_mm is None:
        raise MixlifeError(
            f"no diameter is given, and it can change the class; give {argument('diameter_mm')}"
        )
    diameter = checked_reading("diameter", log.diameter_mm, 50, 200, "mm")
    if log.voltage is not None and abs(log.voltage - test["voltage"]) > 0.5:
        raise MixlifeError(f"it ran at {log.voltage:g} V, and the classes hold for 60 V only")
    minutes, currents = _live_readings(log)
    if len(minutes) < 2:
        raise MixlifeError("it has fewer than two readings of the current")
    for current in currents:
        checked_reading("current", current, 0, 3000, "mA")
    if max(currents) < _LEAST_CURRENT_MA:
        raise MixlifeError(
            f"its current never passes {max(currents):g} mA; if these are amperes, give them in "
            "mA, and if not, check the connections"
        )
    steps = np.diff(minutes)
    if not steps.min() > 0 or minutes[0] < 0:
        raise MixlifeError("its times do not rise from one reading to the next; check the log")
    if minutes[0] > _USUAL_STEP or steps.max() > _LONGEST_STEP:
        gap = max(minutes[0], steps.max())
        raise MixlifeError(f"it has no reading for {gap:g} minutes, too long to bridge")
    end, complete = _end(minutes)
    times = [0, *(t for t in minutes if 0 < t < end), end]
    raw = charge_passed(times, np.interp(times, minutes, currents))
    charge = raw * (test["reference_diameter_mm"] / diameter) ** 2  # the classes' 95 mm disc
    classes = scale("charge_passed")
    name = str(classes.classify(charge)) if complete else None
    if _overheated(log) or charge > classes.limits[-1]:
        name = classes.names[-1]
    return {
        "method": "ASTM C1202",
        "hours": end / 60,
        "raw_charge": raw,
        "diameter_mm": diameter,
        "qualifier": "=" if complete else ">",
        "charge_passed": charge,
        "class": name,
        "borderline": classes.borderline(charge) if complete and not _overheated(log) else None,
    }


def _overheated(log: CurrentLog) -> bool:
    return (log.peak_temperature_c or 0) >= constants("laboratory")["rcpt"]["heating"]["stop_c"]


def _deviations(log: CurrentLog) -> list[str]:
    found = []
    minutes, currents = _live_readings(log)
    if minutes:
        found += _odd_currents(log, minutes, currents)
        if minutes[0] > _END_SLACK:
            found.append(f"no reading before {_clock(minutes[0])}; that one is carried back")
        found += [
            f"no reading between {_clock(before)} and {_clock(after)}; bridged by a straight line"
            for before, after in pairwise(minutes)
            if after - before > _USUAL_STEP
        ]
        end, complete = _end(minutes)
        if not complete:
            found.append(f"incomplete: stopped at {_clock(end)}, so the charge is a lower bound")
        elif minutes[-1] > end:
            found.append(f"readings after {_clock(end)} are not counted")
    if _overheated(log):
        found.append(
            f"reached {log.peak_temperature_c:g} °C, which rates it high (limit unconfirmed)"
        )
    thickness = constants("laboratory")["rcpt"]["test"]["thickness_mm"]
    if log.thickness_mm is not None and abs(log.thickness_mm - thickness) > 3:
        found.append(f"{log.thickness_mm:g} mm thick, and the classes are meant for {thickness} mm")
    return found


def _odd_currents(log: CurrentLog, minutes: list[float], currents: list[float]) -> list[str]:
    found = []
    pairs = zip(log.minutes, log.current_ma, strict=True)
    if zeros := [t for t, current in pairs if current == 0 and minutes[0] < t < minutes[-1]]:
        times = first_few(map(_clock, zeros), 3)
        found.append(f"zero current at {times} is taken as a missed reading")
    # A slip of the pen is far from both of its neighbours, on the same side.
    around = zip(minutes[1:], currents, currents[1:], currents[2:], strict=False)
    if spikes := [t for t, a, now, b in around if not min(a, b) / 2 <= now <= 2 * max(a, b)]:
        times = first_few(map(_clock, spikes), 3)
        found.append(f"check the current at {times}, far from its neighbours")
    return found


def _clock(minutes: float) -> str:
    return "{}:{:02}".format(*divmod(round(minutes), 60))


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
    path : path
        A file with a column for each channel, or with a Specimen column.
    encoding : str, optional
        Needed only for an unusual text encoding.
    diameter_mm, age_days : float, optional
        These replace what the file says.

    Notes
    -----
    Times may be written as h:mm, as dates with times, or as numbers with their unit in the header.
    Temperatures are optional. The diameter may stand in a line such as "Diameter: 100 mm". It has
    no default, because the correction to 95 mm can change the class.
    """
    logs: list[CurrentLog] = []
    for sheet in find_sheets(path, encoding, _parse_heading, _is_header, _EXAMPLE):
        for name, lines in _runs(sheet).items():
            logs += _channels(sheet, name, lines, diameter_mm, age_days)
    if not logs:
        raise MixlifeError(f"{path} has a header but no readings.")
    return logs


def _parse_heading(text: str) -> Heading:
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


def _runs(sheet: LabSheet) -> dict[str, Lines]:
    """Split the lines by the Specimen column, if there is one."""
    runs: dict[str, Lines] = defaultdict(list)
    name = ""
    for line, cells in sheet.body:
        no_current = all(cells[at] is None for at in sheet.columns("current"))
        if no_current and not re.match(r"\d", sheet.text("minutes", cells) or ""):
            notify(f"{sheet.place(line)} has no readings, and is not used.")
            continue
        name = sheet.text("specimen", cells) or name
        runs[name].append((line, cells))
    return runs


def _minutes(sheet: LabSheet, lines: Lines) -> list[float]:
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
    sheet: LabSheet, name: str, lines: Lines, diameter_mm: float | None, age_days: float | None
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
        if len(channels) > 1 and (SUMMARY.fullmatch(header.text) or header.words == "mean"):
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
        label = re.sub(r"(?i)[\s_,/]*[\[(]?(\bm?a|(?<=_)m?a)[\])]?$", "", header.text)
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
            treatment=sheet.treatment(lines[0][1], faults),
            faults=faults[:3],
            **sheet.dates(lines[0][1]),
        )


def _channel(header: Heading) -> str:
    """Return what pairs a temperature with its current: "Ch 1", "I1" and "T1" give "1"."""
    return "".join(re.findall(r"\d+", header.words)) or header.words
