"""Hydration: the kinetics say what has dissolved, and equilibrium says what it has become."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...kb.arrays import Floats
from ...kb.paths import constants
from .gibbs import equilibrium
from .kinetics import degrees_of_reaction
from .materials import CLINKER, full_materials
from .species import (
    CA,
    COMPONENTS,
    FORMULAS,
    IN_CSH,
    N_AQUEOUS,
    OH,
    PHASES,
    SI,
    SOLID_FORMULAS,
    SOLID_GRAMS,
    SOLIDS,
    H,
    Record,
    chemical_system,
    from_grams,
)
from .specimens import LIMITS, Specimen, check_range

#: What the cement holds that is free to react at once. The rest dissolves with the clinker.
_SOLUBLE = ("gypsum", "anhydrite", "calcite", "free_lime", "K2SO4", "Na2SO4")
_AFM = ("monosulfate", "hemicarbonate", "straetlingite", "kuzel_salt", *PHASES["afm"])
_NOT_LISTED = (*PHASES["csh"], *PHASES["hydrogarnet"], "kuzel_salt", "friedel_salt")
#: The solids under each reported name.
HYDRATES = {
    "csh": PHASES["csh"],
    **{name: (name,) for name in SOLIDS if name not in _NOT_LISTED},
    "hydrogarnet": PHASES["hydrogarnet"],
}


@dataclass(frozen=True)
class Paste:
    """A specimen's paste at one age.

    Attributes
    ----------
    degrees : array
        A row of `kinetics.degrees_of_reaction`.
    system, cell : record
        The chemical system, and its equilibrium for a kilogram of binder.
    reacted_metakaolin : float
        Kilograms for each kilogram of binder.
    porosity : float
        The share of the paste's volume that solids do not fill.
    """

    degrees: Floats
    system: Record = field(repr=False)
    cell: Record = field(repr=False)
    reacted_metakaolin: float
    porosity: float

    def summary(self) -> dict[str, float]:
        """Return the columns of `hydrate`."""
        cell = self.cell
        names = (*CLINKER, "metakaolin", "clinker")
        row = {f"{name}_reacted": float(a) for name, a in zip(names, self.degrees, strict=True)}
        row |= {"porosity": self.porosity, "ph": -cell["ln_activity"][H] / math.log(10)}
        grams = dict(zip(SOLIDS, cell["solids"] * SOLID_GRAMS / 10, strict=True))
        for name, members in (HYDRATES | {"afm": _AFM}).items():
            row[f"{name}_g"] = sum(grams[member] for member in members)
        csh = (cell["solids"] * IN_CSH) @ SOLID_FORMULAS
        row["csh_ca_si"] = csh[CA] / csh[SI] if csh[SI] else math.nan
        dissolved = 1000 * cell["molality"] @ FORMULAS[:N_AQUEOUS]
        for name in ("Na", "K", "Ca", "Al", "Si", "S"):
            row[f"{name.lower()}_mmol_kg"] = dissolved[COMPONENTS.index(name)]
        return row | {"oh_mmol_kg": 1000 * cell["molality"][OH]}


def hydrate(specimen: Specimen, ages_days: Sequence[float] = (1, 3, 7, 28, 90)) -> pd.DataFrame:
    """Simulate hydration.

    Parameters
    ----------
    specimen : Specimen
    ages_days : sequence of float
        From 0.25 to 3,650.

    Returns
    -------
    DataFrame
        One row for each age, youngest first: ``mix`` and ``age_days``; the share of each mineral
        that has ``*_reacted``; the paste's ``porosity``; ``ph``; each solid as ``*_g``
        for 100 g of binder, with ``afm_g`` the sum of the AFm phases; ``csh_ca_si``; and the pore
        solution as ``*_mmol_kg`` of water.
    """
    ages = sorted({float(age) for age in ages_days})
    for age in ages:
        check_range("The age in days", age, 0.25, LIMITS["curing_days"][1])
    degrees = degrees_of_reaction(specimen, ages)
    frame = pd.DataFrame(paste_of(specimen, row).summary() for row in degrees)
    if not specimen.metakaolin_pct:
        frame["metakaolin_reacted"] = np.nan
    frame.insert(0, "age_days", ages)
    frame.insert(0, "mix", specimen.name)
    return frame


def cured_paste(specimen: Specimen) -> Paste:
    """Return the paste at the end of curing, with its pores filled with water."""
    degrees = degrees_of_reaction(specimen, [specimen.curing_days])[0]
    return paste_of(specimen.replace(sealed=False), degrees)


def paste_of(specimen: Specimen, degrees: Floats) -> Paste:
    """Equilibrate what has dissolved at these degrees of reaction."""
    tables, density = full_materials(specimen.materials), constants("physics")["density"]
    *minerals, clay, clinker = degrees
    shares = dict(zip(CLINKER, minerals, strict=True)) | dict.fromkeys(_SOLUBLE, 1.0)
    cement = {name: pct * shares.get(name, clinker) for name, pct in tables["cement"].items()}
    reacted = specimen.metakaolin_pct / 100 * specimen.purity * clay
    totals = (
        10 * specimen.cement_share * from_grams(cement)
        + 10 * reacted * from_grams(tables["metakaolin"])
        + from_grams({"calcite": 10 * specimen.limestone_pct, "H2O": 1000 * specimen.w_b})
    )
    space = (
        specimen.w_b
        + specimen.cement_share * min(sum(cement.values()) / 100, 1) / density["cement"]
        + reacted / density["metakaolin"]
        + specimen.limestone_pct / 100 / density["limestone"]
    )
    suppressed = [] if specimen.hydrogarnet else ["hydrogarnet"]
    system = chemical_system(specimen.temperature_c, without=suppressed)
    cell = equilibrium(system, totals, space, sealed=specimen.sealed, affinity=affinity(reacted))
    return Paste(degrees, system, cell, reacted, float(cell["pores"]) / specimen.paste_litres)


def affinity(reacted_metakaolin: float) -> float:
    """Return the affinity of C-A-S-H for chloride, in L/mol: paper 5's equation 15.

    The CSHQ model holds no aluminium, so Al/Si is assumed from the metakaolin that has reacted,
    in kg for each kg of binder.
    """
    k = constants("physics")["binding"]
    al_si = min(k["reference"] + k["al_si_slope"] * reacted_metakaolin, k["al_si_ceiling"])
    return k["at_reference"] * (al_si / k["reference"]) ** k["exponent"]
