"""Charge passed (ASTM C1202) from logs of the current."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ...kb.messages import MixlifeError
from ...kb.paths import constants
from ...kb.scales import scale
from .formulas import charge_passed, diameter_factor
from .outcome import Outcome, Tested, assess, required

# In minutes: how far the first and last reading may lie from the ends of the test, the longest
# step that the standard allows (with some slack), and the longest that is still bridged.
_END_SLACK, _USUAL_STEP, _LONGEST_STEP = 5, 35, 95
# This gives 11 C, a tenth of the lowest class limit. A test's currents in
# amperes, taken for mA, stay below it.
_LEAST_CURRENT_MA = 0.5


@dataclass
class CurrentLog(Tested):
    """One specimen's log. None stands for a reading that was not taken."""

    minutes: list[float]
    current_ma: list[float | None]
    diameter_mm: float | None
    peak_temperature_c: float | None = None
    voltage: float | None = None
    thickness_mm: float | None = None


def charge_test(logs: Iterable[CurrentLog]) -> Outcome:
    """Work out each specimen's charge, corrected to a 95 mm disc, and its penetrability class.

    Parameters
    ----------
    logs : readings, typed in or from `read_log`

    Returns
    -------
    Outcome
        Each specimen is a result of its own. A test that stopped early has the ``qualifier``
        ">": its charge is a lower bound, never extrapolated, and has a class only if that is
        already "high".
    """
    specimens, refused = assess(logs, _work_out, _deviations)
    return Outcome("charge_passed", specimens, specimens, refused)


def _taken(log: CurrentLog) -> tuple[list[float], list[float]]:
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
        raise MixlifeError("no diameter is given, and it can change the class; give --diameter")
    diameter = required("diameter", log.diameter_mm, 50, 200, "mm")
    if log.voltage is not None and abs(log.voltage - test["voltage"]) > 0.5:
        raise MixlifeError(f"it ran at {log.voltage:g} V, and the classes hold for 60 V only")
    minutes, currents = _taken(log)
    if len(minutes) < 2:
        raise MixlifeError("it has fewer than two readings of the current")
    for current in currents:
        required("current", current, 0, 3000, "mA")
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
    charge = raw * float(diameter_factor(diameter))
    classes = scale("charge_passed")
    worst = _overheated(log) or charge > classes.limits[-1]
    return {
        "method": "ASTM C1202",
        "hours": end / 60,
        "raw_charge": raw,
        "diameter_mm": diameter,
        "qualifier": "=" if complete else ">",
        "charge_passed": charge,
        "class": classes.names[-1] if worst else classes.classify(charge) if complete else None,
        "borderline": classes.borderline(charge) if complete and not _overheated(log) else None,
    }


def _overheated(log: CurrentLog) -> bool:
    return (log.peak_temperature_c or 0) >= constants("laboratory")["rcpt"]["heating"]["stop_c"]


def _deviations(log: CurrentLog) -> list[str]:
    found = []
    minutes, currents = _taken(log)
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
        found.append(f"zero current at {_clocks(zeros)} is taken as a missed reading")
    # A slip of the pen is far from both of its neighbours, on the same side.
    around = zip(minutes[1:], currents, currents[1:], currents[2:], strict=False)
    if spikes := [t for t, a, now, b in around if not min(a, b) / 2 <= now <= 2 * max(a, b)]:
        found.append(f"check the current at {_clocks(spikes)}, far from its neighbours")
    return found


def _clocks(minutes: list[float]) -> str:
    more = f" and {len(minutes) - 3} more" * (len(minutes) > 3)
    return ", ".join(map(_clock, minutes[:3])) + more


def _clock(minutes: float) -> str:
    return "{}:{:02}".format(*divmod(round(minutes), 60))
