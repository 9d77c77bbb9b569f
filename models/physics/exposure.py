"""Chloride ingress into a cured, saturated specimen that stands in sodium chloride solution.

The specimen is deep, the bath is constant and each cell is at equilibrium, so the equations have no
length or time of their own. Every profile is one curve of depth ÷ √(diffusivity × time). One run of
105 cells and 2,400 steps therefore gives the profile at any time and for any diffusivity.

The paste's diffusivity follows Archie's law, and the aggregate's effect follows Oh and Jang (2004):

    paste's effective diffusivity ÷ that in free water = 0.0266 × porosity^1.64 × 0.261^refinement

The refinement rises from 0 to 1 as the reacted metakaolin rises to an assumed 10 % of the binder.
The three constants are fitted to bulk diffusion tests by ``benchmarks/accuracy/diffusivity.py``. Yu
et al. use Oh and Jang's law for the paste too, but that rises too steeply with w/b.

Solids leach by equilibrium. The diffusivity then follows the porosity by Kozeny and Carman's law,
up to 100 times its first value.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...kb.arrays import Floats
from ...kb.paths import constants
from . import species
from .gibbs import equilibrium
from .hydration import Paste, arrhenius, cured_paste
from .species import CL, SOLID_FORMULAS, H, Record, chemical_system, chloride_pct, from_grams
from .specimens import Specimen, check_range
from .transport import Column

#: The critical chloride contents of Yu et al., % of binder.
CRITICAL_PCT = (0.001, 0.1, 0.2, 0.4)
TOTAL = "total_chloride_pct"
MAX_DAYS = 3650
#: In scaled depth, cells grow by 5 % each beyond `_FINE_DEPTH`. The leached skin, and the clogged
#: layer behind it, set the pace of the whole profile, and so need the finest cells.
_STEPS, _GROWTH, _FINE_DEPTH, _DEPTH = 2400, 0.05, 0.07, 6.5
_SNAPSHOTS = 32
_SCALED = np.linspace(0, math.sqrt(_DEPTH), 800) ** 2
_OH_JANG = constants("physics")["oh_jang"]
#: Activation energy over R of chloride transport in concrete, K (fib Bulletin 34).
_ACTIVATION = 4800


def refinement(reacted_metakaolin: float) -> float:
    """Return how far, from 0 to 1, this many kg for each kg of binder have refined the pores."""
    return min(reacted_metakaolin / constants("physics")["refinement"]["complete_at"], 1)


def paste_diffusivity(porosity: float, reacted_metakaolin: float = 0) -> float:
    """Return a paste's effective diffusivity over that in free water, by Archie's law.

    Its constants are fitted to bulk diffusion tests of concretes with a w/b of 0.28 to 0.69.
    """
    k = constants("physics")["archie"]
    refined = k["metakaolin_factor"] ** refinement(reacted_metakaolin)
    return k["coefficient"] * porosity ** k["exponent"] * refined


def aggregate_factor(share: float, material: str) -> float:
    """Return the diffusivity with this volume share of aggregate over that of the paste alone."""
    interface = 2 * _OH_JANG["interface_ratio"] * _OH_JANG["interface_thickness"][material]
    return 1 + share / (1 / (interface - 1) + (1 - share) / 3)


def pore_diffusivity(specimen: Specimen, paste: Paste) -> float:
    """Return the diffusivity of chloride in the pores, in m²/s, before binding and coupling.

    The effective value is for the whole cross-section, so it is divided by the pores' share of it.
    """
    share = specimen.aggregate_share
    effective = paste_diffusivity(paste.porosity, paste.reacted_metakaolin)
    effective *= aggregate_factor(share, specimen.material)
    free = 1e-9 * constants("physics")["diffusivity"]["Cl-"]
    warming = arrhenius(_ACTIVATION, specimen.temperature_c)
    return specimen.diffusivity_factor * warming * free * effective / (paste.porosity * (1 - share))


@dataclass(frozen=True)
class Ingress:
    """The result of `ingress`: a `specimen` after so many `days` in `nacl_g_l` of NaCl.

    `paste` is its state as the exposure starts. `curves` holds the columns of `profile` against
    scaled depth.
    """

    specimen: Specimen
    days: float
    nacl_g_l: float
    paste: Paste
    curves: dict[str, Floats]

    def __repr__(self) -> str:
        return (
            f"Ingress of {self.specimen!r}\n  After {self.days:g} days in {self.nacl_g_l:g} g/L "
            f"NaCl, a chloride content of 0.4 % of binder reaches {self.depth(0.4):.1f} mm"
        )

    @property
    def pore_diffusivity(self) -> float:
        """Chloride's diffusivity in the sound pores, in m²/s, before binding and coupling."""
        return pore_diffusivity(self.specimen, self.paste)

    def scaled(self, factor: float) -> "Ingress":
        """Return the result for a diffusivity that is `factor` times as high."""
        factor *= self.specimen.diffusivity_factor
        return replace(self, specimen=self.specimen.replace(diffusivity_factor=factor))

    def at(self, depth_mm: ArrayLike, column: str = TOTAL, days: float | None = None) -> Floats:
        """Return one column of the profile at these depths, by default at the exposure's end."""
        return np.interp(
            np.divide(depth_mm, self._depth_scale_mm(days)), _SCALED, self.curves[column]
        )

    def depth(self, critical_pct: float = 0.4, days: float | None = None) -> float:
        """Return the greatest depth, in mm, that holds this total chloride; 0 if none does."""
        check_range("The critical chloride content in %", critical_pct, 0.001, 10)
        total = self.curves[TOTAL]
        above = np.flatnonzero(total >= critical_pct)
        if not len(above):
            return 0.0
        across = [above[-1] + 1, above[-1]]
        scaled = float(np.interp(critical_pct, total[across], _SCALED[across]))
        return self._depth_scale_mm(days) * scaled

    def depths(
        self, critical_pct: Sequence[float] = CRITICAL_PCT, days: Sequence[float] = ()
    ) -> pd.DataFrame:
        """Return ``days``, ``critical_pct`` and ``depth_mm`` for each time and content."""
        rows = [(d, c, self.depth(c, d)) for d in days or [self.days] for c in critical_pct]
        return pd.DataFrame(rows, columns=["days", "critical_pct", "depth_mm"])

    def profile(self, days: float | None = None, points: int = 200) -> pd.DataFrame:
        """Return the profile at about `points` round depths, as far as chloride ever reaches.

        The columns are ``days`` and ``depth_mm``; ``free_``, ``physical_``, ``chemical_`` and
        ``total_chloride_pct`` of binder; the paste's ``porosity``; ``ph``; and ``portlandite_g``
        for 100 g of binder.
        """
        deepest = 1.1 * (self.depth(CRITICAL_PCT[0]) or self._depth_scale_mm(None))
        decade = 10.0 ** math.floor(math.log10(deepest / points))
        step = next(decade * m for m in (1, 2, 2.5, 5, 10) if decade * m * points >= deepest)
        depths = np.round(step * np.arange(math.ceil(deepest / step) + 1), 9)
        columns = {name: self.at(depths, name, days) for name in self.curves}
        return pd.DataFrame(
            {"days": self.days if days is None else days, "depth_mm": depths, **columns}
        )

    def _depth_scale_mm(self, days: float | None) -> float:
        days = self.days if days is None else days
        check_range("The exposure in days", days, 0.01, MAX_DAYS)
        return 1000 * math.sqrt(self.pore_diffusivity * days * 86_400)


def ingress(
    specimen: Specimen, days: float = 90, nacl_g_l: float = 30, *, resolution: float = 1
) -> Ingress:
    """Simulate hydration, and then immersion.

    Parameters
    ----------
    specimen : Specimen
    days : float
        The length of the exposure, up to 3,650. The specimen does not age in that time.
    nacl_g_l : float
        The bath, from 1 to 200 g/L. The defaults are the test of Yu et al.
    resolution : float
        2 halves every cell and every step.

    Raises
    ------
    MixlifeError
        If any equilibrium does not converge.
    """
    check_range("The exposure in days", days, 0.01, MAX_DAYS)
    paste = cured_paste(specimen)
    column, times = immersion(specimen, paste, nacl_g_l, resolution)
    # A sharp front moves through the cells in jumps. The mean of the later profiles, each at its
    # own scale, is free of them, and so changes smoothly with the inputs.
    stops = np.linspace(0.75 * len(times), len(times), _SNAPSHOTS).astype(int) - 1
    weights = np.hanning(_SNAPSHOTS + 2)[1:-1]
    curves: dict[str, Floats] = {}
    for start, stop, weight in zip([0, *stops], stops, weights / weights.sum(), strict=False):
        column.advance(times[start : stop + 1])
        depths = column.centres / math.sqrt(times[stop])
        for name, values in _profile_columns(column.cells, specimen).items():
            curves[name] = curves.get(name, 0) + weight * np.interp(_SCALED, depths, values)
    return Ingress(specimen, days, nacl_g_l, paste, curves)


def immersion(
    specimen: Specimen, paste: Paste, nacl_g_l: float, resolution: float = 1
) -> tuple[Column, Floats]:
    """Return the cells as the exposure starts, and the scaled times of its steps, from 0 to 1."""
    check_range("The bath's NaCl in g/L", nacl_g_l, 1, 200)
    check_range("The resolution", resolution, 0.5, 8)
    water = chemical_system(specimen.temperature_c, without=species.PHASES)
    bath = equilibrium(water, from_grams({"NaCl": nacl_g_l}), 1.0)
    growth = _GROWTH / resolution
    edges = _FINE_DEPTH * np.sinh(np.arange(0, math.asinh(_DEPTH / _FINE_DEPTH) + growth, growth))
    porosity = paste.porosity * (1 - specimen.aggregate_share)
    times = np.linspace(0, 1, round(_STEPS * resolution) + 1) ** 2
    return Column(paste.system, paste.cell, bath, edges, porosity), times


def _profile_columns(cells: Record, specimen: Specimen) -> dict[str, Floats]:
    chloride = {
        "free_chloride_pct": chloride_pct(cells["molality"][:, CL] * cells["water"]),
        "physical_chloride_pct": chloride_pct(cells["bound"]),
        "chemical_chloride_pct": chloride_pct(cells["solids"] @ SOLID_FORMULAS[:, CL]),
    }
    return chloride | {
        TOTAL: np.sum(list(chloride.values()), axis=0),
        "porosity": cells["water"] / specimen.paste_litres,
        "ph": -cells["ln_activity"][:, H] / math.log(10),
        "portlandite_g": cells["solids"][:, 0] * species.SOLID_GRAMS[0] / 10,
    }
