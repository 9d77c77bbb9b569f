"""Diffusivity from porosity, after Oh and Jang (2004)."""

import math

from ...kb.paths import constants
from .hydration import Paste
from .kinetics import arrhenius
from .specimens import Specimen

_K = constants("physics")["oh_jang"]
#: Activation energy over R of chloride transport in concrete, K (fib Bulletin 34).
_ACTIVATION = 4800


def paste_diffusivity(porosity: float, exponent: float, solid: float) -> float:
    """Return a paste's effective diffusivity over that in free water.

    `porosity` is the capillary one, and `solid` the same ratio for the solid alone.
    """
    critical, d = _K["critical_porosity"], solid ** (1 / exponent)
    m = 0.5 * (porosity - critical + d * (1 - critical - porosity)) / (1 - critical)
    return (m + math.sqrt(m * m + d * critical / (1 - critical))) ** exponent


def aggregate_factor(share: float, material: str) -> float:
    """Return the diffusivity with this volume share of aggregate over that of the paste alone."""
    interface = 2 * _K["interface_ratio"] * _K["interface_thickness"][material]
    return 1 + share / (1 / (interface - 1) + (1 - share) / 3)


def capillary_porosity(specimen: Specimen, paste: Paste) -> float:
    """Return the paste's porosity without the gel pores that the CSHQ volumes leave out."""
    silicon = float(paste.cell["solids"] @ paste.system["sites"])
    return max(paste.porosity - _K["gel_pores"] * silicon / specimen.paste_litres, 0.0)


def pore_diffusivity(specimen: Specimen, paste: Paste) -> float:
    """Return the diffusivity of chloride in the pores, in m²/s, before binding and coupling.

    Oh and Jang's value is for the whole cross-section, so it is divided by the pores' share of it.
    Metakaolin moves the paste from their Portland curve towards their silica fume curve.
    """
    refined = min(paste.reacted_metakaolin / _K["refining_metakaolin"], 1)
    capillary = capillary_porosity(specimen, paste)
    plain, dense = (paste_diffusivity(capillary, *_K[name]) for name in ("portland", "silica_fume"))
    share = specimen.aggregate_share
    effective = plain ** (1 - refined) * dense**refined * aggregate_factor(share, specimen.material)
    free = 1e-9 * constants("physics")["diffusivity"]["Cl-"]
    warm = arrhenius(_ACTIVATION, specimen.temperature_c)
    return specimen.diffusivity_factor * warm * free * effective / (paste.porosity * (1 - share))
