"""The equations of fib Bulletin 34, *Model Code for Service Life Design* (2006).

Each takes numbers, arrays or Series, broadcasts them, and keeps a Series' index. A missing value
gives a missing value, and an impossible one raises `MixlifeError`. The bulletin's coefficients
default to its means. Its text was not at hand: the equations were read in other programs.

An argument has the same symbol, unit and range in every function:

years                      t, above 0
test_age_days              t0. The ageing exponents hold from 28 days on.
ageing_exponent            a, from 0 to 1
temperature_c              The yearly mean, from −50 to 100 °C
temperature_factor_k       be, in kelvin
dnssm, diffusion           The migration coefficient, and Dapp at the same `years`, 10⁻¹² m²/s
depth_mm, cover_mm         x
convection_mm              Δx, down to which the content is Cs: 8.9 mm in splash, 0 under water
*_chloride_pct             Cs (surface), C0 (initial) and Ccrit (critical), % of binder
humidity_pct               RH, from 0 to 100 %
curing_days                tc, above 0
curing_exponent            bc
driving_rain               pSR, the probability of driving rain, from 0 to 1
wet_days                   ToW, the share of days with at least 2.5 mm of rain, from 0 to 1
rain_exponent              bw, above 0
inverse_resistance         R⁻¹ from 28 days at 2 % CO₂, 10⁻¹¹ (m²/s)/(kg/m³)
test_factor, test_offset   kt, and εt in (mm²/year)/(kg/m³)
air_co2_kg_m3              Carbonation's Cs, the CO₂ in the air
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import erfc, erfcinv

from ...kb.arrays import Floats
from ...kb.checks import out_of_range
from ...kb.messages import MixlifeError
from ...kb.paths import constants
from .assumptions import assumption_table

#: A diffusion coefficient of 10⁻¹² m²/s, in mm²/year.
MM2_PER_YEAR = 31.536
#: An inverse resistance of 10⁻¹¹ (m²/s)/(kg/m³), in (mm²/year)/(kg/m³).
RESISTANCE_UNIT = 315.36

_FIB = constants("fib34")
_MEAN = {name: entry["mean"] for name, entry in assumption_table().items() if "mean" in entry}


def reference_years(test_age_days: ArrayLike = 28) -> Floats:
    """Return t0, the age at test in years. The bulletin rounds 28 days to 0.0767 years."""
    return _FIB["reference"]["age_years"] * _positive("test_age_days", test_age_days) / 28


def temperature_factor(
    temperature_c: ArrayLike, temperature_factor_k: ArrayLike = _MEAN["temperature_factor_k"]
) -> Floats:
    """Return ke = exp(be · (1/293 − 1/T)), by which warmth speeds up chloride.

    T is `temperature_c` plus 273, so that ke is 1 at 20 °C.
    """
    kelvin = 273 + _within("temperature_c", temperature_c, -50, 100)
    be = _within("temperature_factor_k", temperature_factor_k)
    return np.exp(be * (1 / _FIB["reference"]["temperature_k"] - 1 / kelvin))


def ageing_factor(
    years: ArrayLike, ageing_exponent: ArrayLike, test_age_days: ArrayLike = 28
) -> Floats:
    """Return (t0 / t)^a, by which the diffusion coefficient has fallen since its test.

    For w/c 0.40 to 0.60 the bulletin's means of a are 0.30 for Portland cement, 0.60 with fly ash
    and 0.45 for CEM III/B. It has none for other binders.
    """
    exponent = _within("ageing_exponent", ageing_exponent, 0, 1)
    return (reference_years(test_age_days) / _positive("years", years)) ** exponent


def apparent_diffusion(
    dnssm: ArrayLike,
    years: ArrayLike,
    ageing_exponent: ArrayLike,
    temperature_c: ArrayLike = 20,
    *,
    test_age_days: ArrayLike = 28,
    temperature_factor_k: ArrayLike = _MEAN["temperature_factor_k"],
) -> Floats:
    """Return Dapp = ke · Dnssm · (t0 / t)^a in 10⁻¹² m²/s, which stands for the whole exposure."""
    ke = temperature_factor(temperature_c, temperature_factor_k)
    return ke * _coefficient("dnssm", dnssm) * ageing_factor(years, ageing_exponent, test_age_days)


def chloride_content(
    depth_mm: ArrayLike,
    years: ArrayLike,
    diffusion: ArrayLike,
    surface_chloride_pct: ArrayLike,
    *,
    initial_chloride_pct: ArrayLike = 0,
    convection_mm: ArrayLike = 0,
) -> Floats:
    """Return C(x, t) = C0 + (Cs − C0) · erfc((x − Δx) / (2·√(Dapp·t))), in % of binder.

    It holds for uncracked concrete under a constant surface chloride. `diffusion` comes from
    `apparent_diffusion`.
    """
    depth = _below_convection(_within("depth_mm", depth_mm, 0), convection_mm)
    spread_mm2 = (
        _positive("diffusion", _coefficient("diffusion", diffusion))
        * MM2_PER_YEAR
        * _positive("years", years)
    )
    surface = _within("surface_chloride_pct", surface_chloride_pct, 0)
    initial = _within("initial_chloride_pct", initial_chloride_pct, 0)
    return initial + (surface - initial) * erfc(depth / (2 * np.sqrt(spread_mm2)))


def critical_depth_factor(
    surface_chloride_pct: ArrayLike,
    critical_chloride_pct: ArrayLike,
    initial_chloride_pct: ArrayLike = 0,
) -> Floats:
    """Return ξ = 2 · erfc⁻¹((Ccrit − C0) / (Cs − C0)), for contents in % of binder.

    The content is critical at ξ·√(Dapp·t) below the convection zone. ξ is 0 if the surface holds
    less than the critical content, and infinite if the fresh concrete holds that much.
    """
    initial = _within("initial_chloride_pct", initial_chloride_pct, 0)
    needed = _within("critical_chloride_pct", critical_chloride_pct, 0) - initial
    available = _within("surface_chloride_pct", surface_chloride_pct, 0) - initial
    return 2 * erfcinv(np.clip(needed / np.maximum(available, 1e-12), 0, 1))


def depassivation_years(
    cover_mm: ArrayLike,
    dnssm: ArrayLike,
    ageing_exponent: ArrayLike,
    surface_chloride_pct: ArrayLike,
    temperature_c: ArrayLike = 20,
    *,
    critical_chloride_pct: ArrayLike = _MEAN["critical_chloride_pct"],
    initial_chloride_pct: ArrayLike = 0,
    convection_mm: ArrayLike = 0,
    test_age_days: ArrayLike = 28,
    temperature_factor_k: ArrayLike = _MEAN["temperature_factor_k"],
) -> Floats:
    """Return the years until the chloride at the steel is critical; infinite if it never is.

    This solves C(cover, t) = Ccrit:  t = t0 · ((cover − Δx)² / (ξ² · ke · Dnssm · t0))^(1/(1 − a))
    """
    depth = _below_convection(_within("cover_mm", cover_mm, 0), convection_mm)
    xi = critical_depth_factor(surface_chloride_pct, critical_chloride_pct, initial_chloride_pct)
    ke = temperature_factor(temperature_c, temperature_factor_k)
    t0 = reference_years(test_age_days)
    growth = np.maximum(1 - _within("ageing_exponent", ageing_exponent, 0, 1), 1e-9)
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        reached_mm2 = xi**2 * ke * _coefficient("dnssm", dnssm) * MM2_PER_YEAR * t0
        return t0 * (np.maximum(depth, 1e-9) ** 2 / reached_mm2) ** (1 / growth)


def humidity_factor(humidity_pct: ArrayLike) -> Floats:
    """Return carbonation's ke = ((1 − RH⁵) / (1 − 0.65⁵))^2.5, for a humidity of 0 to 100 %."""
    rule = _FIB["carbonation"]["humidity"]
    site = 1 - (_within("humidity_pct", humidity_pct, 0, 100) / 100) ** rule["inner"]
    return (site / (1 - (rule["reference_pct"] / 100) ** rule["inner"])) ** rule["outer"]


def curing_factor(
    curing_days: ArrayLike, curing_exponent: ArrayLike = _MEAN["curing_exponent"]
) -> Floats:
    """Return kc = (tc / 7)^bc, for `curing_days` tc above 0 and `curing_exponent` bc."""
    relative = _positive("curing_days", curing_days) / _FIB["carbonation"]["curing_days"]
    return relative ** _within("curing_exponent", curing_exponent)


def weather_exponent(
    driving_rain: ArrayLike, wet_days: ArrayLike, rain_exponent: ArrayLike = _MEAN["rain_exponent"]
) -> Floats:
    """Return w = (pSR · ToW)^bw / 2, which is 0 for a sheltered surface."""
    wetting = _within("driving_rain", driving_rain, 0, 1) * _within("wet_days", wet_days, 0, 1)
    return wetting ** _positive("rain_exponent", rain_exponent) / 2


def weather_function(
    years: ArrayLike,
    driving_rain: ArrayLike,
    wet_days: ArrayLike,
    rain_exponent: ArrayLike = _MEAN["rain_exponent"],
) -> Floats:
    """Return W(t) = (t0 / t)^w, by which rain slows carbonation. See `weather_exponent`."""
    return ageing_factor(years, weather_exponent(driving_rain, wet_days, rain_exponent))


def natural_inverse_resistance(
    inverse_resistance: ArrayLike,
    test_factor: ArrayLike = _MEAN["test_factor"],
    test_offset: ArrayLike = _MEAN["test_offset"],
) -> Floats:
    """Return kt · R⁻¹ + εt, the inverse carbonation resistance in air, in (mm²/year)/(kg/m³)."""
    accelerated = _within("inverse_resistance", inverse_resistance, 0) * RESISTANCE_UNIT
    kt, offset = _within("test_factor", test_factor, 0), _within("test_offset", test_offset)
    return kt * accelerated + offset


def carbonation_depth(
    years: ArrayLike,
    inverse_resistance_in_air: ArrayLike,
    humidity_pct: ArrayLike = 65,
    curing_days: ArrayLike = 7,
    *,
    weather: ArrayLike = 1,
    air_co2_kg_m3: ArrayLike = _MEAN["air_co2_kg_m3"],
    curing_exponent: ArrayLike = _MEAN["curing_exponent"],
) -> Floats:
    """Return xc(t) = √(2 · ke · kc · (kt·R⁻¹ + εt) · Cs) · √t · W(t), in mm, if uncracked.

    `inverse_resistance_in_air` comes from `natural_inverse_resistance`, and `weather` from
    `weather_function` at the same `years`. The defaults make ke, kc and W all 1 (sheltered).
    """
    site = humidity_factor(humidity_pct) * curing_factor(curing_days, curing_exponent)
    co2 = _within("air_co2_kg_m3", air_co2_kg_m3, 0)
    in_air = _within("inverse_resistance_in_air", inverse_resistance_in_air, 0)
    mm2_per_year = 2 * site * in_air * co2
    return np.sqrt(mm2_per_year * _within("years", years, 0)) * _within("weather", weather, 0)


def _below_convection(depth_mm: Floats, convection_mm: ArrayLike) -> Floats:
    return np.maximum(depth_mm - _within("convection_mm", convection_mm, 0), 0)


def _within(name: str, given: ArrayLike, low: float = -np.inf, high: float = np.inf) -> Floats:
    """Return the values as floats, a Series as a Series, refusing any outside the range."""
    try:
        values = given.astype(float) if isinstance(given, pd.Series) else np.asarray(given, float)
    except (TypeError, ValueError):
        raise MixlifeError(f"{name} must hold plain numbers.") from None
    outside = np.extract((values < low) | (values > high), values)
    if outside.size:
        raise MixlifeError(out_of_range(name, outside[0], low, high))
    return values


def _coefficient(name: str, given: ArrayLike) -> Floats:
    values = _within(name, given, 0)
    if 0 < np.max(np.nan_to_num(values), initial=0) < 1e-8:
        raise MixlifeError(f"{name} seems to be in m²/s. Give it in 10⁻¹² m²/s, such as 4.5.")
    return values


def _positive(name: str, given: ArrayLike) -> Floats:
    values = _within(name, given)
    if np.any(values <= 0):
        raise MixlifeError(f"{name} is {np.nanmin(values):g}; it must be above 0.")
    return values
