"""fib Bulletin 34's carbonation model, from a measured depth or resistance.

    x(t) = √(2 · ke · kc · (kt·R⁻¹ + εt) · Cs) · √t · (t0 / t)^w

R⁻¹ is the inverse carbonation resistance, in 10⁻¹¹ (m²/s)/(kg/m³) throughout.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...kb.messages import MixlifeError
from ...kb.paths import constants
from ...kb.vocabulary import AIR_CO2_PCT, NATURAL_CO2_PCT
from .cases import Case, ServiceLife, service_life
from .project import Project
from .reliability import Exposure, Front, Term
from .settings import checked_number
from .variables import Floats, Variable, joint

#: One unit of R⁻¹ in (mm²/year)/(kg/m³).
_UNIT = 315.36
_LEAST_INVERSE_RESISTANCE = 0.01
#: An indicator shows no less than this, so a short test with no depth proves no resistance.
LEAST_DEPTH_MM = 0.5


@dataclass(frozen=True, kw_only=True)
class CarbonationLife(ServiceLife):
    """A `ServiceLife` under carbonation.

    Attributes
    ----------
    inverse_resistance : float
        R⁻¹, as given or as derived from the test.
    natural_rate : float
        The test's depth scaled to air by the square-root rule, mm/√year. NaN without a test.
    depth_mm : float
        The depth at the end of the life, with every input at its mean.
    """

    inverse_resistance: float
    natural_rate: float
    depth_mm: float


def carbonation_life(
    project: Project,
    *,
    inverse_resistance: float | None = None,
    depth_mm: float | None = None,
    days: float | None = None,
    co2_pct: float | None = None,
    rate: float | None = None,
) -> CarbonationLife:
    """Return the reliability against carbonation by fib Bulletin 34 (2006).

    Give one of a resistance, a test result or a natural rate.

    Parameters
    ----------
    project : Project
        With the cover and the life. Its settings give the humidity, curing and rain.
    inverse_resistance : float, optional
        R⁻¹ from the bulletin's accelerated test, 10⁻¹¹ (m²/s)/(kg/m³).
    depth_mm, days, co2_pct : float, optional
        A measured depth, with the length and the CO₂ concentration (%) of its test.
    rate : float, optional
        A natural rate, mm/√year. Like a depth in air, it is taken to come from the model's
        reference conditions: sheltered, at 65 % humidity, after 7 days of curing.
    """
    project.require("carbonation")
    test = (depth_mm, days, co2_pct)
    ways = (inverse_resistance is not None) + (rate is not None) + (test != (None,) * 3)
    if ways != 1 or 0 < test.count(None) < 3:
        raise MixlifeError(
            "A carbonation life needs one measured result: --depth with --days and --co2, "
            "or --rate, or --inverse-resistance."
        )
    notes, natural = [], np.nan
    if inverse_resistance is not None:
        resistance = checked_number("The inverse resistance", inverse_resistance, 0.01, 1000)
    else:
        if rate is not None:
            rate = checked_number("The rate", rate, 0.01, 50, "mm/√year")
            depth_mm, days, co2_pct = rate, 365, AIR_CO2_PCT
        depth = checked_number("The depth", depth_mm, 0, 200, "mm")
        length = checked_number("The test's length", days, 1, 40_000, "days")
        co2 = checked_number("The test's CO₂", co2_pct, 0.02, 100, "%")
        resistance = float(inverse_resistance_of(project, depth, length, co2))
        doubt = co2_doubt(co2)
        if np.isnan(resistance):
            raise MixlifeError(f"{doubt}. Test at 1 to 3 %, as EN 12390-12 does, or in air.")
        notes, natural = [doubt] * bool(doubt), float(natural_rate(depth, length, co2))
        if depth < LEAST_DEPTH_MM:
            notes.append(
                f"A depth under {LEAST_DEPTH_MM:g} mm counts as {LEAST_DEPTH_MM:g} mm, so the "
                "life may be longer than shown: run the test for longer"
            )
    if bool(project.value("driving_rain")) != bool(project.value("wet_days")):
        notes.append("Rain counts only with both --driving-rain and --wet-days: this is sheltered")
    return CarbonationLife(
        **service_life(carbonation_cases(project, np.array([resistance])), project),
        assumptions=project.listed(["reliability", "carbonation"]),
        notes=notes,
        inverse_resistance=resistance,
        natural_rate=natural,
        depth_mm=_mean_depth(project, resistance),
    )


def natural_rate(depth_mm: ArrayLike, days: ArrayLike, co2_pct: ArrayLike) -> Floats:
    """Scale a test's depth to air by the square-root rule. Returns mm/√year."""
    return np.multiply(depth_mm, np.sqrt(365 * AIR_CO2_PCT / np.multiply(days, co2_pct)))


def inverse_resistance_of(
    project: Project, depth_mm: ArrayLike, days: ArrayLike, co2_pct: ArrayLike
) -> Floats:
    """Return R⁻¹ from measured depths; NaN where the test's CO₂ was too high to give one."""
    limits, test = constants("fib34")["co2_pct"], constants("fib34")["carbonation"]["test"]
    depth, co2 = np.maximum(depth_mm, LEAST_DEPTH_MM), np.asarray(co2_pct)
    rate = natural_rate(depth, days, co2)
    standard_depth_m = rate / natural_rate(1, test["days"], test["co2_pct"]) / 1000
    accelerated = 1e11 * (standard_depth_m / test["constant"]) ** 2
    # A natural rate needs no transfer, so take the R⁻¹ that gives it back in today's air.
    natural = rate**2 / (2 * Project().value("air_co2_kg_m3")) - project.value("test_offset")
    natural /= project.value("test_factor") * _UNIT
    found = np.where(co2 <= NATURAL_CO2_PCT, natural, accelerated)
    return np.where(co2 < limits["refused_from"], found.clip(_LEAST_INVERSE_RESISTANCE), np.nan)


def co2_doubt(co2_pct: float) -> str:
    """Say what is wrong with a test at this concentration; "" if nothing is."""
    limits = constants("fib34")["co2_pct"]
    if co2_pct >= limits["refused_from"]:
        return f"A test at {co2_pct:g} % CO₂ gives no service life"
    if co2_pct > limits["doubtful_above"]:
        return f"A test at {co2_pct:g} % CO₂ tends to understate natural carbonation (unconfirmed)"
    return ""


def carbonation_cases(project: Project, inverse_resistances: Floats) -> list[Case]:
    """Group mixes by the relative scatter of their R⁻¹, which changes slowly. NaN is left out."""
    model = constants("fib34")["carbonation"]
    names = ("curing_exponent", "air_co2_kg_m3", "test_factor", "test_offset", "rain_exponent")
    curing, air, factor, offset, rain = map(project.variable, names)
    (exponent, co2), weights = joint(curing, air)
    site = Term(_curing(project, exponent - curing.mean) * co2 / air.mean, weights)
    exponents, weights = rain.nodes(401)
    ageing = Term(_slowing(project, exponents), weights)
    bands, cases = np.exp(np.round(np.log(inverse_resistances), 1)), []
    for band in np.unique(bands[~np.isnan(bands)]):
        sd = model["scatter"]["factor"] * band ** model["scatter"]["power"]
        (r, kt, et), weights = joint(Variable(mean=band, sd=sd), factor, offset)
        relative = (kt.clip(0) * r.clip(0) * _UNIT + et) / _natural(project, band)
        exposure = Exposure(project, Variable(mean=0), (site, Term(relative, weights)))
        front = Front(exposure, ageing, constants("fib34")["reference"]["age_years"])
        rows = np.flatnonzero(bands == band)
        rates = _mean_rate(project, inverse_resistances[rows])
        cases.append(Case("carbonation", front, rows, rates, np.zeros(len(rows))))
    return cases


def _mean_depth(project: Project, inverse_resistance: float) -> float:
    life, age = project.site("life_years"), constants("fib34")["reference"]["age_years"]
    weather = (age / life) ** _slowing(project, project.value("rain_exponent"))
    return float(np.sqrt(_mean_rate(project, inverse_resistance) * life * weather))


def _mean_rate(project: Project, inverse_resistance: Floats | float) -> Floats:
    """Return 2 · ke · kc · (kt·R⁻¹ + εt) · Cs at the means, in mm²/year."""
    rule = constants("fib34")["carbonation"]["humidity"]
    site, reference = (
        1 - (humidity / 100) ** rule["inner"]
        for humidity in (project.value("humidity_pct"), rule["reference_pct"])
    )
    climate = (site / reference) ** rule["outer"] * project.value("air_co2_kg_m3")
    curing = _curing(project, project.value("curing_exponent"))
    return 2 * climate * curing * _natural(project, inverse_resistance)


def _natural(project: Project, inverse_resistance: Floats | float) -> Floats | float:
    return project.value("test_factor") * inverse_resistance * _UNIT + project.value("test_offset")


def _curing(project: Project, exponent: Floats | float) -> Floats:
    reference = constants("fib34")["carbonation"]["curing_days"]
    return np.power(project.value("curing_days") / reference, exponent)


def _slowing(project: Project, exponent: Floats | float) -> Floats:
    """Return 2w, by which rain slows the square of the depth."""
    wetting = project.value("driving_rain") * project.value("wet_days")
    return np.power(wetting, exponent) if wetting else np.zeros_like(exponent)
