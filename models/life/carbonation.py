"""The service life of one concrete under carbonation, from a measured depth or resistance.

R⁻¹ is the inverse carbonation resistance, in 10⁻¹¹ (m²/s)/(kg/m³) throughout.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...kb.arrays import Floats
from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument
from ...kb.paths import constants
from ...kb.vocabulary import AIR_CO2_PCT, NATURAL_CO2_PCT
from ..reasons import Reason
from ..wording import word
from . import fib34
from .assumptions import Distribution, RandomVariable, joint
from .project import Project
from .reliability import LimitState, MixGroup, ServiceLife, Site, life_fields

_LEAST_INVERSE_RESISTANCE = 0.01
#: An indicator shows no less than this, so a short test with no depth proves no resistance.
LEAST_DEPTH_MM = 0.5


@dataclass(frozen=True, kw_only=True, repr=False)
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
    project = Project.read(project)
    project.require("carbonation")
    test = [value for value in (depth_mm, days, co2_pct) if value is not None]
    others = [value for value in (inverse_resistance, rate) if value is not None]
    if (len(test), len(others)) not in ((3, 0), (0, 1)):
        raise MixlifeError(
            f"A carbonation life needs one measured result: {argument('depth_mm')} with "
            f"{argument('days')} and {argument('co2_pct')}, or {argument('rate')}, or "
            f"{argument('inverse_resistance')}."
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
        doubt = word(co2_doubt(co2))
        if np.isnan(resistance):
            raise MixlifeError(f"{doubt}. Test at 1 to 3 %, as EN 12390-12 does, or in air.")
        natural = float(natural_rate(depth, length, co2))
        if doubt:
            notes.append(doubt)
        if depth < LEAST_DEPTH_MM:
            notes.append(
                f"A depth under {LEAST_DEPTH_MM:g} mm counts as {LEAST_DEPTH_MM:g} mm, so the "
                "life may be longer than shown: run the test for longer"
            )
    rain = project.value("driving_rain"), project.value("wet_days")
    years = project.site("life_years")
    if any(rain) and not all(rain):
        notes.append(
            f"Rain counts only with both {argument('driving_rain')} and {argument('wet_days')}: "
            "this is sheltered"
        )
    weather = fib34.weather_function(years, *rain, project.value("rain_exponent"))
    return CarbonationLife(
        **life_fields(carbonation_groups(project, np.array([resistance])), project),
        assumptions=project.listed(["reliability", "carbonation"]),
        notes=notes,
        inverse_resistance=resistance,
        natural_rate=natural,
        depth_mm=float(_sheltered_depth(project, resistance, years) * weather),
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
    natural /= project.value("test_factor") * fib34.RESISTANCE_UNIT
    found = np.where(co2 <= NATURAL_CO2_PCT, natural, accelerated)
    return np.where(co2 < limits["refused_from"], found.clip(_LEAST_INVERSE_RESISTANCE), np.nan)


def co2_doubt(co2_pct: float) -> Reason | None:
    """Say what is wrong with a test at this concentration, if anything is."""
    limits = constants("fib34")["co2_pct"]
    if co2_pct >= limits["refused_from"]:
        return Reason("co2_refused", co2_pct=co2_pct)
    return Reason("co2_doubtful", co2_pct=co2_pct) if co2_pct > limits["doubtful_above"] else None


def carbonation_groups(project: Project, inverse_resistances: Floats) -> list[MixGroup]:
    """Group mixes by the relative scatter of their R⁻¹, which changes slowly. NaN is left out."""
    names = ("curing_exponent", "air_co2_kg_m3", "test_factor", "test_offset", "rain_exponent")
    curing, air, factor, offset, rain = map(project.variable, names)
    # Each factor of the scatter is relative to its value at the means.
    (bc, co2), weights = joint(curing, air)
    kc = fib34.curing_factor(project.value("curing_days"), bc - curing.mean)
    climate = Distribution(kc * co2 / air.mean, weights)
    bw, weights = rain.distribution()
    wetting = project.value("driving_rain"), project.value("wet_days")
    w = fib34.weather_exponent(*wetting, bw.clip(1e-15))
    ageing = Distribution(2 * w, weights)  # of the depth's square
    rule = constants("fib34")["carbonation"]["scatter"]
    bands, groups = np.exp(np.round(np.log(inverse_resistances), 1)), []
    for band in np.unique(bands[~np.isnan(bands)]):
        resistance = RandomVariable(mean=band, sd=rule["factor"] * band ** rule["power"])
        (r, kt, et), weights = joint(resistance, factor, offset)
        in_air = fib34.natural_inverse_resistance(r.clip(0), kt.clip(0), et)
        at_means = fib34.natural_inverse_resistance(band, factor.mean, offset.mean)
        concrete = Distribution(in_air / at_means, weights)
        site = Site(project, RandomVariable(mean=0), (climate, concrete))
        state = LimitState(site, ageing, float(fib34.reference_years()))
        rows = np.flatnonzero(bands == band)
        coefficients = _sheltered_depth(project, inverse_resistances[rows], years=1) ** 2
        groups.append(MixGroup("carbonation", state, rows, coefficients, np.zeros(len(rows))))
    return groups


def _sheltered_depth(project: Project, inverse_resistance: ArrayLike, years: float) -> Floats:
    """Return the depth in mm without rain, with every input at its mean."""
    transfer = project.value("test_factor"), project.value("test_offset")
    names = ("humidity_pct", "curing_days", "air_co2_kg_m3", "curing_exponent")
    in_air = fib34.natural_inverse_resistance(inverse_resistance, *transfer)
    return fib34.carbonation_depth(years, in_air, **{name: project.value(name) for name in names})
