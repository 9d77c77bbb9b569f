"""The equations of the migration and charge tests. Each takes scalars or arrays."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...kb.messages import MixlifeError
from ...kb.paths import constants

Values = float | NDArray[np.float64]


def nt_build_492(
    *,
    voltage: Values,
    hours: Values,
    thickness_mm: Values,
    temperature_c: Values,
    depth_mm: Values,
) -> Values:
    """Return Dnssm (10⁻¹² m²/s) by the simplified equation of NT Build 492 (1999).

    Parameters
    ----------
    voltage : applied voltage, V
    hours : duration, h
    thickness_mm : thickness of the disc
    temperature_c : mean of the anolyte's first and last temperature
    depth_mm : mean penetration depth
    """
    x = depth_mm
    field = (273 + temperature_c) * thickness_mm / (voltage - 2)
    return 0.0239 * field / hours * (x - 0.0238 * np.sqrt(field * x))


def nt_build_492_full(
    *,
    voltage: Values,
    hours: Values,
    thickness_mm: Values,
    temperature_c: Values,
    depth_mm: Values,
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
    *,
    voltage: Values,
    hours: Values,
    thickness_mm: Values,
    temperature_c: Values,
    depth_mm: Values,
) -> Values:
    """Return the coefficient by equation 1 of Li et al. (2024), doi:10.3389/fmats.2024.1445547.

    It has the arguments of `nt_build_492`. Its constants have 30 V built in, so at 15 or 60 V
    it would be wrong by a factor of two: any other voltage is refused.
    """
    if np.any(np.asarray(voltage) != 30):
        raise MixlifeError("paper 1's equation holds at 30 V only; use the NT Build 492 method")
    x = depth_mm / 1000
    product = (273.15 + temperature_c) * (thickness_mm / 1000)
    return 2.872e6 * product * (x - 3.338e-3 * np.sqrt(product * x)) / (3600 * hours)


def charge_passed(minutes: ArrayLike, current_ma: ArrayLike) -> float:
    """Return the charge (C) by the trapezoidal rule of ASTM C1202, over the real times."""
    return float(np.trapezoid(np.divide(current_ma, 1000.0), np.multiply(minutes, 60.0)))


def diameter_factor(diameter_mm: Values) -> Values:
    """Return the factor that brings a charge to the 95 mm disc of ASTM C1202's classes."""
    reference = constants("laboratory")["rcpt"]["test"]["reference_diameter_mm"]
    return (reference / diameter_mm) ** 2
