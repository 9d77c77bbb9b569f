"""Class scales: NT Build resistance for Dnssm, penetrability for charge and resistivity."""

import math
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Floats
from .paths import constants

#: The scale of Dnssm is for 28 days. A test within these ages counts as one at 28.
CLASS_AGE_DAYS = (26, 32)
#: A normal variable lies within this many standard deviations of its mean 90 % of the time.
Z_90 = 1.6448536269514722

_RESISTIVITY = {
    "surface": r"surface(?![ -]dr)|wenner|(four|4)[ -]?(pin|point|probe)|t ?358|tp ?95|fm ?5-578",
    "bulk": r"bulk|uniaxial|(two|2)[ -]?(electrode|plate)|c ?1876|t ?402|tp ?119",
}
_LARGE_CYLINDER = r"(?<![\d.])(15[02]\D{1,8}30[05]|6\D{1,8}12|15\D{1,8}30)(?!\d)"
_Z = np.linspace(-6, 6, 1201)
_NORMAL = np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in _Z])


@dataclass(frozen=True)
class Scale:
    """Named bands of one property, from its lowest values to its highest.

    "High" is good for resistance and bad for penetrability, so reports print `noun` with a name.
    """

    noun: str
    limits: list[float]
    names: list[str]
    source: str
    scatter: float
    scatter_source: str
    reproducibility: float
    #: A value on a limit takes the band to this side of it.
    side: Literal["left", "right"] = "left"

    def band(self, values: ArrayLike) -> NDArray[np.intp]:
        """Return each value's position in `names`."""
        return np.searchsorted(self.limits, np.asarray(values, dtype=float), side=self.side)

    def classify(self, values: ArrayLike) -> NDArray[np.object_]:
        """Return each value's class name, and None where the value is missing."""
        numbers = np.asarray(values, dtype=float)
        bands = np.where(np.isnan(numbers), len(self.names), self.band(numbers))
        return np.array([*self.names, None], dtype=object)[bands]

    def chance(self, medians: ArrayLike, ln_sd: ArrayLike) -> Floats:
        """Return the chance that a lognormal result falls in the class of its median."""
        edges, band = np.array([-np.inf, *np.log(self.limits), np.inf]), self.band(medians)
        lower, upper = (
            np.interp((edges[band + side] - np.log(medians)) / ln_sd, _Z, _NORMAL)
            for side in (0, 1)
        )
        return upper - lower

    def borderline(self, values: ArrayLike, sd: ArrayLike = 0.0) -> NDArray[np.object_]:
        """Return the class across the nearest limit where the scatter spans it, else None.

        The scatter is that of the test method, or the results' own `sd` where that is larger.
        """
        numbers = np.asarray(values, dtype=float)
        reach = np.fmax(self.scatter * numbers, np.asarray(sd, dtype=float))
        gaps = np.subtract.outer(numbers, self.limits)
        nearest = np.abs(gaps).argmin(axis=-1)
        across = np.where(self.band(numbers) <= nearest, nearest + 1, nearest)
        spanned = np.abs(gaps).min(axis=-1) <= reach
        return np.array([*self.names, None], dtype=object)[np.where(spanned, across, -1)]


def scale(property_name: str) -> Scale:
    """Return the class scale of "dnssm", "charge_passed" or a `resistivity_scale`."""
    return Scale(**constants("classes")[property_name])


def scale_of(property_name: str) -> Scale | None:
    """Return the class scale of any property, or None if it has none."""
    return scale(property_name) if property_name in constants("classes") else None


def resistivity_kind(method: object) -> str | None:
    """Return "surface" or "bulk", if a method's name or words say which."""
    found = [kind for kind, words in _RESISTIVITY.items() if re.search(words, str(method).lower())]
    return found[0] if len(found) == 1 else None


def resistivity_scale(method: object, specimen: object = None) -> Scale | None:
    """Return the scale of a resistivity test, or None if its method does not say which it is.

    A surface reading depends on the cylinder, which is 100 × 200 mm unless `specimen` says not.
    """
    kind = resistivity_kind(method)
    if kind == "surface" and re.search(_LARGE_CYLINDER, str(specimen).lower()):
        return scale("surface_resistivity_150")
    return scale(f"{kind}_resistivity") if kind else None
