"""The units that a report prints. Everything is computed and stored in SI, whatever these are."""

import math
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, NamedTuple

from ..kb.messages import holding
from ..kb.reading.units import OUNCE_L, POUND, PSI, YARD3


class _Unit(NamedTuple):
    name: str
    factor: float
    decimals: int
    offset: float = 0.0


#: Each SI unit that has a US one.
US = {
    "mm": _Unit("in", 1 / 25.4, 2),
    "MPa": _Unit("psi", 1 / PSI, -1),
    "kg/m³": _Unit("lb/yd³", YARD3 / POUND, 0),
    "°C": _Unit("°F", 1.8, 1, 32),
    "Ω·m": _Unit("kΩ·cm", 0.1, 1),
    "per m³": _Unit("per yd³", YARD3, 2),
    "L/m³": _Unit("gal/yd³", YARD3 / (128 * OUNCE_L), 1),
    "per kg": _Unit("per lb", POUND, 2),
    "per m² repaired": _Unit("per ft² repaired", 0.3048**2, 2),
    "per m²": _Unit("per ft²", 0.3048**2, 2),
}
_in_us = ContextVar("in_us", default=False)


def printed_in(system: str) -> AbstractContextManager[None]:
    """Print "si" or "us" units inside the block."""
    return holding(_in_us, system == "us")


def replaced(unit: str) -> bool:
    """Say whether another unit is printed in place of this one."""
    return _in_us.get() and unit in US


def unit_name(unit: str) -> str:
    """Return the unit that is printed for an SI one."""
    return US[unit].name if replaced(unit) else unit


def converted(value: Any, unit: str, difference: bool = False) -> Any:
    """Return a number or an array in the printed unit. A `difference` in °C takes no offset."""
    if not replaced(unit):
        return value
    return value * US[unit].factor + (0 if difference else US[unit].offset)


def figure(value: float, unit: str, spec: str = "g") -> str:
    """Write a number in the printed unit, without its name. `spec` formats it in SI."""
    if not replaced(unit):
        return format(value, spec)
    return f"{round(converted(value, unit), US[unit].decimals):,g}"


def cover_text(cover_mm: float) -> str:
    """Write a cover. Inches are rounded up, so that a cover which is needed is enough as shown."""
    if replaced("mm"):
        cover_mm = math.ceil(cover_mm / 0.254 - 1e-6) * 0.254
    return amount(cover_mm, "mm")


def amount(value: float, unit: str, spec: str = "g") -> str:
    """Write a `figure` with its unit."""
    return f"{figure(value, unit, spec)} {unit_name(unit)}".strip()
