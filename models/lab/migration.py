"""Migration coefficients from the raw readings of each disc, and their statistics by mix."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from statistics import fmean, median
from typing import Any

import pandas as pd

from ...kb.messages import MixlifeError
from ...kb.paths import constants
from ...kb.scales import CLASS_AGE_DAYS, scale
from ...kb.vocabulary import PROPERTIES
from . import formulas
from .outcome import Outcome, Tested, assess, required

#: Each equation, with the test method under which its results are stored.
EQUATIONS = {
    "nt-build-492": (formulas.nt_build_492, "NT Build 492"),
    "nt-build-492-full": (formulas.nt_build_492_full, "NT Build 492"),
    "paper-1": (formulas.fixed_30_volts, "RCM, fixed 30 V"),
}


@dataclass
class Disc(Tested):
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


def migration_test(discs: Iterable[Disc], equation: str = "nt-build-492") -> Outcome:
    """Work out each disc's Dnssm, and the mean and class for each mix and age.

    Parameters
    ----------
    discs : readings, typed in or from `read_worksheet`
    equation : a name in `EQUATIONS`

    Returns
    -------
    Outcome
        A disc with missing or impossible readings is in ``refused`` and in no mean. No disc is
        dropped for being an outlier.
    """
    if equation not in EQUATIONS:
        raise MixlifeError(f"No equation is called '{equation}'. Use {', '.join(EQUATIONS)}.")
    specimens, refused = assess(discs, lambda disc: _work_out(disc, equation), _deviations)
    results = _summarise(specimens, EQUATIONS[equation][1]) if len(specimens) else pd.DataFrame()
    return Outcome("dnssm", results, specimens, refused)


def _work_out(disc: Disc, equation: str) -> dict[str, Any]:
    thickness = required("thickness", disc.thickness_mm, 10, 150, "mm")
    temperatures = [required("temperature", t, 1, 90, "°C") for t in disc.temperatures_c or [None]]
    depths = [depth for depth in disc.depths_mm if depth is not None]
    fewest = constants("laboratory")["migration"]["depths"]["fewest"]
    if not depths and disc.mean_depth_mm is not None:
        depths, fewest = [disc.mean_depth_mm], 1
    for depth in depths:
        if depth < inf:
            required("depth", depth, 0, 1.1 * thickness, "mm")
    if max(depths, default=0) >= thickness:
        raise MixlifeError("chloride broke through the disc; repeat with a lower voltage or time")
    if len(depths) < fewest:
        raise MixlifeError(
            f"{fewest} valid depths are needed (rule unconfirmed), and it has {len(depths)}; "
            "read the split face at more points"
        )
    readings = {
        "voltage": required("voltage", disc.voltage, 3, 100, "V"),
        "hours": required("duration", disc.hours, 1, 400, "h"),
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
    return found + [f'remark "{disc.remark}"'] * bool(disc.remark)


def _summarise(discs: pd.DataFrame, method: str) -> pd.DataFrame:
    classes = scale("dnssm")
    notes = (discs["specimen"] + ": " + discs["deviations"] + "; ").where(discs["deviations"] != "")
    texts = discs.assign(place=discs["place"] + "; ", deviations=notes.fillna(""))
    groups = texts.groupby(["mix", "treatment", "age_days"], sort=False, dropna=False)
    results = groups["dnssm"].agg(dnssm="mean", sd="std", n="size")
    results[["deviations", "place"]] = groups[["deviations", "place"]].sum().to_numpy()
    repeated = groups["specimen"].nunique().to_numpy() < results["n"].to_numpy()
    results = results.reset_index()
    mean, sd, age = results["dnssm"], results["sd"], results["age_days"]
    remarks = {
        "only one disc, and a test is three": results["n"] == 1,
        "only two discs, and a test is three": results["n"] == 2,
        "two discs have the same name": repeated,
        "the discs scatter over twice as much as is usual": sd > 2 * classes.scatter * mean,
        "the classes are meant for 28 days": age.notna() & ~age.between(*CLASS_AGE_DAYS),
    }
    for text, applies in remarks.items():
        results.loc[applies, "deviations"] += f"{text}; "
    return results.assign(
        **{name: results[name].str.removesuffix("; ") for name in ("deviations", "place")},
        cov=sd / mean,
        method=method,
        **{"class": classes.classify(mean)},
        borderline=classes.borderline(mean, sd),
    )
