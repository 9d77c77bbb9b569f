"""The service life of one concrete under carbonation, from a measured depth or resistance.

R⁻¹ is the inverse carbonation resistance, in 10⁻¹¹ (m²/s)/(kg/m³) throughout.

- An accelerated depth is scaled by the square-root rule to the bulletin's test, which is 28 days at
  2 % CO₂.
- A specimen in air, which means up to 0.1 % CO₂, gives the R⁻¹ that reproduces its rate under
  shelter, at 65 % humidity, after 7 days of curing. These conditions are also the site's defaults.
- A depth from the site is not converted. The forecast passes through the depth x1 at its age t1, as
  x(t) = x1 · (t / t1)^(0.5 − w), with the same scatter as a specimen's.
- A rate is a specimen's unless it is said to be the site's. A rate from the site has no age, so
  rain does not slow it.
- A depth under 0.5 mm counts as 0.5 mm.

If nothing says whether a depth in air is from the site or from a specimen, and the two readings
differ by over 1 %, ``life`` asks. ``screen`` does not ask: it takes the reading that gives the
deeper front, and says so if it took the depth as the site's.

In ``screen``, a mix is judged on its longest natural test, or else on its longest test at up to 4 %
CO₂. If an earlier depth is deeper, that one is used. An exposure of over two years counts as
natural unless it states another CO₂. A depth under 0.5 mm cannot fail a mix. A depth measured in
the rain, or a bound such as ">40", counts only where it gives the shorter life or fails the mix.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...kb.arrays import Floats, Mask
from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument
from ...kb.paths import constants
from ...kb.questions import choose
from ...kb.reading.units import YEAR_DAYS
from ...kb.vocabulary import AIR_CO2_PCT, NATURAL_CO2_PCT
from ..reasons import Reason
from ..wording import sentence, word
from . import fib34
from .assumptions import Distribution, RandomVariable, default, joint
from .project import Project
from .quantities import quantity
from .reliability import LimitState, MixGroup, ServiceLife, Site, life_fields

_LEAST_INVERSE_RESISTANCE = 0.01
#: An indicator shows no less than this, so a short test with no depth proves no resistance.
LEAST_DEPTH_MM = 0.5
#: Where a depth in air may come from.
_ORIGINS = {
    "site": "a depth from the structure itself, which the forecast passes through",
    "specimen": "a specimen kept sheltered at 65 % humidity, which is converted to the site",
}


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
    measured_on : str
        "site" if the forecast passes through the measurement, and else "specimen".
    """

    inverse_resistance: float
    natural_rate: float
    depth_mm: float
    measured_on: str


def carbonation_life(
    project: Project,
    *,
    inverse_resistance: float | None = None,
    depth_mm: float | str | None = None,
    days: float | None = None,
    co2_pct: float | None = None,
    rate: float | None = None,
    measured_on: str | None = None,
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
        A measured depth, with the length and the CO₂ concentration (%) of its test. The depth
        may be a text with its unit, as "0.5 in".
    rate : float, optional
        A natural rate, mm/√year: a specimen's, unless `measured_on` says otherwise.
    measured_on : {"site", "specimen"}, optional
        Where a depth in air comes from. The forecast passes through a depth from the site, which
        needs no `co2_pct`. A specimen was sheltered, at 65 % humidity, after 7 days of curing, and
        is converted to the site's climate. It must be given wherever the two differ.
    """
    project = Project.read(project, measured_on=measured_on)
    project.require("carbonation")
    from_site = project.get("measured_on") == "site"
    if from_site and depth_mm is not None and co2_pct is None:
        co2_pct = AIR_CO2_PCT
    test = [value for value in (depth_mm, days, co2_pct) if value is not None]
    others = [value for value in (inverse_resistance, rate) if value is not None]
    if (len(test), len(others)) not in ((3, 0), (0, 1)):
        raise MixlifeError(
            f"A carbonation life needs one measured result: {argument('depth_mm')} with "
            f"{argument('days')} and {argument('co2_pct')}, or {argument('rate')}, or "
            f"{argument('inverse_resistance')}."
        )
    notes, natural, on_site = [], np.nan, False
    if inverse_resistance is not None:
        resistance = checked_number("The inverse resistance", inverse_resistance, 0.01, 1000)
        groups = _groups(project, *_in_climate(project, np.array([resistance])))
    else:
        if rate is not None:
            rate = checked_number("The rate", rate, 0.01, 50, "mm/√year")
            depth_mm, days, co2_pct = rate, YEAR_DAYS, AIR_CO2_PCT
        depth = quantity("The depth", depth_mm, 0, 200, "mm")
        length = checked_number("The test's length", days, 1, 40_000, "days")
        co2 = checked_number("The test's CO₂", co2_pct, 0.02, 100, "%")
        resistance = float(inverse_resistance_of(project, depth, length, co2))
        notes = _test_notes(depth, co2)
        if np.isnan(resistance):
            raise MixlifeError(f"{notes[0]}. Test at 1 to 3 %, as EN 12390-12 does, or in air.")
        natural = float(natural_rate(depth, length, co2))
        if rate is not None and from_site:  # with no age to start from, rain must not slow it
            project = Project.read(project, driving_rain=0, wet_days=0)
        share = float(_specimen_share(project, length, co2))
        if co2 <= NATURAL_CO2_PCT and not project.get("measured_on") and abs(share - 1) > 0.01:
            origin = "specimen" if rate is not None else _ask_origin(depth, share)
            project = Project.read(project, measured_on=origin)
        on_site = bool(from_the_site(project, length, co2))
        groups = carbonation_groups(project, *np.array([[depth], [length], [co2]]))
        if co2 <= NATURAL_CO2_PCT and not on_site and share < 0.99:
            notes.append(
                f"The result is taken as a sheltered specimen's, and the site's climate leaves "
                f"{100 * share:.0f} % of its depth. For one from the site, give "
                f"{argument('measured_on', 'site')}"
            )
    if measured_on is not None and from_site and not on_site:
        raise MixlifeError(
            "An accelerated test is no measurement of the site. Leave out "
            f"{argument('measured_on')}, or give only {argument('depth_mm')} and "
            f"{argument('days')}."
        )
    rain = project.value("driving_rain"), project.value("wet_days")
    if any(rain) and not all(rain):
        notes.append(
            f"Rain counts only with both {argument('driving_rain')} and {argument('wet_days')}: "
            "this is sheltered"
        )
    notes += [sentence(word(reason)) for reason in project.shortfalls()]
    years, (group,) = project.site("life_years"), groups
    weather = (group.limit_state.age_years / years) ** _weather_exponent(project)
    unused = (
        ["humidity_pct", "humidity_sd_pct", "curing_days", "curing_exponent"] if on_site else []
    )
    return CarbonationLife(
        **life_fields(groups, project),
        assumptions=project.listed(["reliability", "carbonation"], without=unused),
        notes=notes,
        inverse_resistance=resistance,
        natural_rate=natural,
        depth_mm=float(np.sqrt(group.coefficients[0] * years) * weather),
        measured_on="site" if on_site else "specimen",
    )


def _test_notes(depth_mm: float, co2_pct: float) -> list[str]:
    notes = [word(co2_doubt(co2_pct))]
    if depth_mm < LEAST_DEPTH_MM:
        notes.append(
            f"A depth under {LEAST_DEPTH_MM:g} mm counts as {LEAST_DEPTH_MM:g} mm, so the "
            "life may be longer than shown: run the test for longer"
        )
    return list(filter(None, notes))


def _ask_origin(depth_mm: float, share: float) -> str:
    question = (
        f"Was the depth of {depth_mm:g} mm measured on the site, or on a sheltered specimen? "
        f"As a specimen's, it stands for {share * depth_mm:.1f} mm on this site at the same age."
    )
    return choose("measured_on", question, _ORIGINS)


def from_the_site(project: Project, days: ArrayLike, co2_pct: ArrayLike) -> Mask:
    """Say which depths the forecast passes through.

    These are depths in air. Where the project does not say what they were measured on, they are
    those that would give a shallower front as a specimen's.
    """
    origin = project.get("measured_on")
    on_site = origin == "site" if origin else _specimen_share(project, days, co2_pct) < 1 - 1e-9
    return np.less_equal(co2_pct, NATURAL_CO2_PCT) & on_site


def _specimen_share(project: Project, days: ArrayLike, co2_pct: ArrayLike) -> Floats:
    """Return the front that a depth in air gives as a specimen's, over that as the site's."""
    climate = _sheltered_rate(project, 1) / _sheltered_rate(_at_reference(project), 1)
    rain = fib34.ageing_factor(np.divide(days, YEAR_DAYS), _weather_exponent(project))
    return climate * rain * np.sqrt(np.divide(AIR_CO2_PCT, co2_pct))


def _at_reference(project: Project) -> Project:
    """Return the project in the model's reference air, humidity and curing."""
    names = ("humidity_pct", "humidity_sd_pct", "curing_days", "air_co2_kg_m3")
    return Project.read(project, **{name: default(name) for name in names})


def _weather_exponent(project: Project) -> float:
    names = ("driving_rain", "wet_days", "rain_exponent")
    return float(fib34.weather_exponent(*map(project.value, names)))


def natural_rate(depth_mm: ArrayLike, days: ArrayLike, co2_pct: ArrayLike) -> Floats:
    """Scale a test's depth to air by the square-root rule. Returns mm/√year."""
    return np.multiply(depth_mm, np.sqrt(YEAR_DAYS * AIR_CO2_PCT / np.multiply(days, co2_pct)))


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


def carbonation_groups(
    project: Project, depth_mm: Floats, days: Floats, co2_pct: Floats
) -> list[MixGroup]:
    """Return the limit states of mixes with these tests. One that gives no R⁻¹ is left out."""
    on_site = from_the_site(project, days, co2_pct)
    resistances = inverse_resistance_of(project, depth_mm, days, co2_pct)
    groups = _groups(project, *_in_climate(project, np.where(on_site, np.nan, resistances)))
    # A depth from the site holds its climate already, and its rain up to that age.
    for age in np.unique(days[on_site & ~np.isnan(resistances)]):
        own = np.where(on_site & (days == age), resistances, np.nan)
        coefficients = np.maximum(depth_mm, LEAST_DEPTH_MM) ** 2 / (age / YEAR_DAYS)
        groups += _groups(_at_reference(project), own, coefficients, age / YEAR_DAYS)
    return groups


def _in_climate(project: Project, inverse_resistances: Floats) -> tuple[Floats, Floats, float]:
    """Return R⁻¹, the square of its rate on the site, and the age from which rain slows that."""
    rates = _sheltered_rate(project, inverse_resistances)
    return inverse_resistances, rates**2, float(fib34.reference_years())


def _groups(
    project: Project, inverse_resistances: Floats, coefficients: Floats, age_years: float
) -> list[MixGroup]:
    """Group mixes by the relative scatter of their R⁻¹, which changes slowly. NaN is left out."""
    names = ("curing_exponent", "air_co2_kg_m3", "test_factor", "test_offset", "rain_exponent")
    curing, air, factor, offset, rain = map(project.variable, names)
    # Each factor of the scatter is relative to its value at the means.
    humidity = RandomVariable(
        mean=project.value("humidity_pct"), sd=project.value("humidity_sd_pct")
    )
    (bc, co2, moisture), weights = joint(curing, air, humidity)
    ke = fib34.humidity_factor(moisture.clip(0, 100)) / fib34.humidity_factor(humidity.mean)
    kc = fib34.curing_factor(project.value("curing_days"), bc - curing.mean)
    climate = Distribution(ke * kc * co2 / air.mean, weights)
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
        state = LimitState(site, ageing, age_years)
        rows = np.flatnonzero(bands == band)
        groups.append(MixGroup("carbonation", state, rows, coefficients[rows], np.zeros(len(rows))))
    return groups


def _sheltered_rate(project: Project, inverse_resistance: ArrayLike) -> Floats:
    """Return the rate in mm/√year without rain, with every input at its mean."""
    transfer = project.value("test_factor"), project.value("test_offset")
    names = ("humidity_pct", "curing_days", "air_co2_kg_m3", "curing_exponent")
    in_air = fib34.natural_inverse_resistance(inverse_resistance, *transfer)
    return fib34.carbonation_depth(1, in_air, **{name: project.value(name) for name in names})
