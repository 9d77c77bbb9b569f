"""The migration test: its equations, a worksheet's discs, and their coefficients by mix."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from statistics import NormalDist, fmean, median
from typing import Any

import numpy as np
import pandas as pd

from ...kb.arrays import Floats
from ...kb.checks import check_choice
from ...kb.messages import MixlifeError, notify
from ...kb.paths import PathLike, constants
from ...kb.reading import Cell
from ...kb.scales import CLASS_AGE_DAYS, scale
from ...kb.vocabulary import PROPERTIES
from .sheets import SUMMARY, Heading, LabSheet, find_sheets, heading
from .specimens import LabResults, Specimen, checked_reading, work_out_each

Values = float | Floats

_WHEN = r"(start|end|initial|final|mean|average|avg|before|after|[012if])"
_DEPTH = r"(xd?|d|depths?|(chloride )?penetration( depth)?( xd?)?)"
_ROLES = {
    "trial_current": r"(i|(initial |trial )?current( i)?) ?30|trial current",
    "mean_depth": rf"(mean|average|avg) {_DEPTH}|{_DEPTH}( mean| average| avg)?",
    "depth": rf"({_DEPTH}|reading|point) ?\d\d?",
    "hours": r"(test )?(duration|time|hours)( t)?",
    "temperature": rf"({_WHEN} )?(anolyte )?(t|temp|temperature)( t)?( ?{_WHEN})?",
}
_EXAMPLE = "Specimen, Mix, L [mm], U [V], t [h], T start [°C], T end [°C], x1 [mm] … x7 [mm]."


def nt_build_492(
    *, voltage: Values, hours: Values, thickness_mm: Values, temperature_c: Values, depth_mm: Values
) -> Values:
    """Return Dnssm (10⁻¹² m²/s) by the simplified equation of NT Build 492 (1999).

    It takes the applied voltage in V, the test's duration, the disc's thickness, the mean of the
    anolyte's first and last temperature, and the mean penetration depth.
    """
    x = depth_mm
    field = (273 + temperature_c) * thickness_mm / (voltage - 2)
    return 0.0239 * field / hours * (x - 0.0238 * np.sqrt(field * x))


def nt_build_492_full(
    *, voltage: Values, hours: Values, thickness_mm: Values, temperature_c: Values, depth_mm: Values
) -> Values:
    """Return Dnssm by the full equation, with the arguments of `nt_build_492`.

    The colour changes at 0.07 M chloride and the catholyte holds 2 M. These two figures are
    unconfirmed, but they reproduce the constants of the simplified equation.
    """
    x = depth_mm / 1000
    field = (voltage - 2) / (thickness_mm / 1000)
    length = 8.314 * (273.15 + temperature_c) / (9.648e4 * field)
    inverse_erf = NormalDist().inv_cdf(1 - 0.07 / 2) / np.sqrt(2)
    alpha = 2 * np.sqrt(length) * inverse_erf
    return 1e12 * length * (x - alpha * np.sqrt(x)) / (3600 * hours)


def fixed_30_volts(
    *, voltage: Values, hours: Values, thickness_mm: Values, temperature_c: Values, depth_mm: Values
) -> Values:
    """Return the coefficient by equation 1 of Li et al. (2024), doi:10.3389/fmats.2024.1445547.

    It has the arguments of `nt_build_492`. Its constants have 30 V built in, so at 15 or 60 V
    it would be wrong by a factor of two: any other voltage is refused.
    """
    if np.any(np.asarray(voltage) != 30):
        raise MixlifeError(
            "the equation of Li et al. (2024) holds at 30 V only; use the NT Build 492 method"
        )
    x = depth_mm / 1000
    product = (273.15 + temperature_c) * (thickness_mm / 1000)
    return 2.872e6 * product * (x - 3.338e-3 * np.sqrt(product * x)) / (3600 * hours)


#: Each equation, with the test method under which its results are stored.
EQUATIONS = {
    "nt-build-492": (nt_build_492, "NT Build 492"),
    "nt-build-492-full": (nt_build_492_full, "NT Build 492"),
    "paper-1": (fixed_30_volts, "RCM, fixed 30 V"),
}


@dataclass
class Disc(Specimen):
    """One specimen's readings. None stands for a reading that was not taken.

    `temperatures_c` holds the anolyte's first and last temperature, or their mean. A depth of
    infinity is a breakthrough. `mean_depth_mm` serves only where `depths_mm` is empty. Discs of
    different `treatment` are never averaged together.
    """

    voltage: float | None
    hours: float | None
    thickness_mm: float | None
    temperatures_c: list[float | None]
    depths_mm: list[float | None]
    mean_depth_mm: float | None = None
    trial_current_ma: float | None = None
    remark: str = ""


def migration_test(discs: Iterable[Disc], equation: str = "nt-build-492") -> LabResults:
    """Work out each disc's Dnssm, and the mean and class for each mix, casting and age.

    `discs` are typed in or come from `read_worksheet`, and `equation` is one of those below.
    A disc with missing or impossible readings is in ``refused`` and in no mean. No disc is
    dropped for being an outlier.

    The calculation always uses the recorded voltage and duration. Discs that were cast on different
    days are different tests. A result is borderline if a class limit lies within the discs' sd or
    the method's repeatability of 9 %, whichever is larger. There are three equations:

    - "nt-build-492" is the standard's simplified equation.
    - "nt-build-492-full" is its full equation, with a colour change at 0.07 M and a catholyte of 2
      M.
    - "paper-1" is equation 1 of Li et al. (2024). It has 30 V built in and no electrode drop, so it
      refuses any other voltage.

    A disc is also refused if it has fewer than five valid depths, if chloride broke through it, or
    if its depth is too small for the equation. It is reported with a deviation in these cases:

    - It has only five depths, or one depth is both 5 mm and 50 % away from their median.
    - It is not 48 to 52 mm thick, or its anolyte was not between 20 and 25 °C.
    - Its voltage or duration is not the one for its trial current.
    - It has a remark.

    These limits are in ``seeds/constants/laboratory.toml``, each with its source.
    """
    check_choice("equation", equation, EQUATIONS)
    specimens, refused = work_out_each(discs, lambda disc: _work_out(disc, equation), _deviations)
    results = _summarise(specimens, EQUATIONS[equation][1]) if len(specimens) else pd.DataFrame()
    return LabResults("dnssm", results, specimens, refused)


def _work_out(disc: Disc, equation: str) -> dict[str, Any]:
    thickness = checked_reading("thickness", disc.thickness_mm, 10, 150, "mm")
    anolyte = disc.temperatures_c or [None]
    if 0 < anolyte.count(None) < len(anolyte):
        which = "initial" if anolyte[0] is None else "final" if anolyte[-1] is None else "middle"
        raise MixlifeError(f"the {which} temperature is blank, and none is assumed; fill it in")
    temperatures = [checked_reading("temperature", t, 1, 90, "°C") for t in anolyte]
    depths = [depth for depth in disc.depths_mm if depth is not None]
    fewest = constants("laboratory")["migration"]["depths"]["fewest"]
    if not depths and disc.mean_depth_mm is not None:
        depths, fewest = [disc.mean_depth_mm], 1
    for depth in depths:
        if depth < inf:
            checked_reading("depth", depth, 0, 1.1 * thickness, "mm")
    if max(depths, default=0) >= thickness:
        raise MixlifeError("chloride broke through the disc; repeat with a lower voltage or time")
    if len(depths) < fewest:
        raise MixlifeError(
            f"{fewest} valid depths are needed (rule unconfirmed), and it has {len(depths)}; "
            "read the split face at more points"
        )
    readings = {
        "voltage": checked_reading("voltage", disc.voltage, 3, 100, "V"),
        "hours": checked_reading("duration", disc.hours, 1, 400, "h"),
        "thickness_mm": thickness,
        "temperature_c": fmean(temperatures),
        "depth_mm": fmean(depths),
    }
    dnssm = float(EQUATIONS[equation][0](**readings))
    low, high = PROPERTIES["dnssm"].possible
    if not low <= dnssm <= high:
        side = "below" if dnssm < low else "above"
        raise MixlifeError(
            f"a depth of {readings['depth_mm']:.2g} mm is {side} the range of the method; "
            "check the readings, or repeat with another voltage or duration"
        )
    return {**readings, "depths": len(depths), "dnssm": dnssm}


def _deviations(disc: Disc) -> list[str]:
    limits = constants("laboratory")["migration"]
    found = []
    count = sum(depth is not None for depth in disc.depths_mm)
    if limits["depths"]["fewest"] <= count < limits["depths"]["accepted"]:
        found.append(f"only {count} valid depths")
    low, high = limits["specimen"]["thickness_mm"]
    if disc.thickness_mm is not None and not low <= disc.thickness_mm <= high:
        found.append(f"{disc.thickness_mm:g} mm thick, outside {low} to {high} mm")
    low, high = limits["specimen"]["temperature_c"]
    for temperature in dict.fromkeys(disc.temperatures_c):
        if temperature is not None and not low <= temperature <= high:
            found.append(f"anolyte at {temperature:g} °C, outside {low} to {high} °C")
    if disc.trial_current_ma is not None and disc.trial_current_ma >= 0:
        rows = [row for row in limits["voltage"]["rows"] if row[0] <= disc.trial_current_ma]
        _, voltage, hours = rows[-1]
        trial = f"{disc.trial_current_ma:g} mA at 30 V calls for"
        if disc.voltage is not None and abs(disc.voltage - voltage) > 0.5:
            found.append(f"wrong voltage: {disc.voltage:g} V, where {trial} {voltage} V")
        if disc.hours is not None and abs(disc.hours / hours - 1) > 0.1:
            found.append(f"ran {disc.hours:g} h, where {trial} {hours} h")
    found = [f"{text} (limit unconfirmed)" for text in found]
    depths = [depth for depth in disc.depths_mm if depth is not None and depth < inf]
    middle = median(depths or [0])
    # A slip of the pen, or a crack. Whether to drop it is the technician's decision.
    if odd := [f"{depth:g}" for depth in depths if abs(depth - middle) > max(5, middle / 2)]:
        found.append(f"check the depth of {', '.join(odd)} mm, far from the median {middle:g}")
    if disc.remark:
        found.append(f'remark "{disc.remark}"')
    return found


def _summarise(discs: pd.DataFrame, method: str) -> pd.DataFrame:
    classes = scale("dnssm")
    groups = discs.groupby(["mix", "treatment", "age_days", "cast_date"], sort=False, dropna=False)
    results = groups["dnssm"].agg(dnssm="mean", sd="std", n="size").reset_index()
    tests: list[list[Any]] = [[] for _ in results.index]
    for number, disc in zip(groups.ngroup(), discs.itertuples(), strict=True):
        tests[number].append(disc)
    mean, sd = results["dnssm"], results["sd"]
    return results.assign(
        deviations=list(map(_deviations_of_mean, tests, sd / mean)),
        place=["; ".join(disc.place for disc in test) for test in tests],
        cov=sd / mean,
        method=method,
        **{"class": classes.classify(mean)},
        borderline=classes.borderline(mean, sd),
        test_date=[test[0].test_date for test in tests],
    )


def _deviations_of_mean(discs: list[Any], cov: float) -> str:
    found = [f"{disc.specimen}: {disc.deviations}" for disc in discs if disc.deviations]
    if len(discs) < 3:
        found.append(f"only {'one disc' if len(discs) == 1 else 'two discs'}, and a test is three")
    if len({disc.specimen for disc in discs}) < len(discs):
        found.append("two discs have the same name")
    if cov > 2 * scale("dnssm").scatter:
        found.append("the discs scatter over twice as much as is usual")
    age, (youngest, oldest) = discs[0].age_days, CLASS_AGE_DAYS
    if pd.notna(age) and not youngest <= age <= oldest:
        found.append("the classes are meant for 28 days")
    return "; ".join(found)


def read_worksheet(
    path: PathLike, *, encoding: str | None = None, age_days: float | None = None
) -> list[Disc]:
    """Read the discs of a migration worksheet (CSV, xlsx, xls or ods).

    Parameters
    ----------
    path : path
        A file with a line for each disc.
    encoding : str, optional
        Needed only for an unusual text encoding.
    age_days : float, optional
        The age at the test, in place of what the sheet says.

    Notes
    -----
    The usual headers of German, French, Spanish, Portuguese, Italian, Dutch and Chinese sheets are
    known too. A unit may stand in the header, under it or in the cell. More than three discs need a
    name under ``Mix``. A row named "Mean" or "Average" is left out, with a notice.

    Dates with dots are read day first. Dates such as 01/02/2026 are refused if their two readings
    give different ages. Saved results keep their dates.
    """
    discs: list[Disc] = []
    for sheet in find_sheets(path, encoding, _parse_heading, _is_header, _EXAMPLE):
        mix, unnamed = None, 0
        if any(entry.text == "t" for entry in sheet.headings):
            notify(f"{sheet.grid.title}: 't' has no unit, and is read as the duration in hours.")
        for line, cells in sheet.body:
            if sum(cell is not None for cell in cells) == 1 and cells[0] is not None:
                notify(f"{sheet.place(line)}: '{cells[0]}' has no readings, and is not used.")
                continue
            name = sheet.text("specimen", cells) or sheet.text("mix", cells) or ""
            if SUMMARY.fullmatch(name):
                notify(f"{sheet.place(line)}: '{name}' is no disc, and is not used.")
                continue
            mix = sheet.text("mix", cells) or mix  # a name written once serves the lines below
            unnamed += not mix
            discs.append(_disc(sheet, line, cells, mix or sheet.grid.sheet or "mix", age_days))
        if unnamed > 3:
            raise MixlifeError(
                f"{sheet.grid.title} has more than three discs with no mix's name, so it is not "
                "known which to average. Fill in a Mix column, or write 'Mix: NAME' above it."
            )
    if not discs:
        raise MixlifeError(f"{path} has a header but no discs.")
    return discs


def _parse_heading(text: str) -> Heading:
    entry = heading(text, _ROLES)
    # "t" is the duration and "T" the temperature: the unit tells, or else the letter's case.
    if entry.words == "t" and (entry.unit.kind == "time" if entry.unit else text[0] == "t"):
        return entry._replace(role="hours")
    if not entry.words and entry.unit and entry.unit.text in ("h", "V"):
        return entry._replace(role="hours" if entry.unit.text == "h" else "voltage")
    return entry


def _is_header(roles: list[str | None]) -> bool:
    return roles.count("depth") > 1 or ("mean_depth" in roles and len({*roles} - {None}) > 2)


def _disc(sheet: LabSheet, line: int, cells: list[Cell], mix: str, age_days: float | None) -> Disc:
    faults: list[str] = []

    def one(role: str) -> float | None:
        return sheet.value(role, line, cells, faults)

    def each(role: str) -> list[float | None]:
        return [sheet.reading(line, cells, at, faults) for at in sheet.columns(role)]

    depths = each("depth")
    return Disc(
        voltage=one("voltage"),
        hours=one("hours"),
        thickness_mm=one("thickness"),
        temperatures_c=each("temperature") or [one("temperature")],
        depths_mm=depths,
        mean_depth_mm=None if any(depth is not None for depth in depths) else one("mean_depth"),
        trial_current_ma=one("trial_current"),
        specimen=sheet.text("specimen", cells) or f"line {line + 1}",
        mix=mix,
        age_days=age_days or sheet.age_days(line, cells, faults),
        place=sheet.place(line),
        faults=faults,
        treatment=sheet.treatment(cells, faults),
        remark=sheet.remark(cells),
        **sheet.dates(cells),
    )
