"""The chemical system: its species and solids, and the records that compiled code works on.

Equilibrium is the Gibbs-energy minimum of 31 aqueous species, 13 pure solids, and ideal solid
solutions of C-S-H and AFm, with the constants of Cemdata18 (Lothenbach et al. 2019). Siliceous
hydrogarnet may be allowed as a third solid solution. Activities follow the extended Debye–Hückel
law, where Yu et al. use a modified Davies law.

Chloride is bound physically on C-A-S-H by a Langmuir isotherm, whose Al/Si ratio is assumed from
the reacted metakaolin. Each bound chloride takes half a calcium with it, to stay neutral. Chloride
is bound chemically as Friedel's and Kuzel's salts, by equilibrium in each cell.

Amounts are in mol, kg and litres for each kg of binder.
"""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ...kb.arrays import Floats
from ...kb.paths import constants

#: One NumPy record, or an array of them, of the type `SYSTEM` or `CELL`.
Record = Any

GAS_CONSTANT = 8.314463
KELVIN = 273.15
WATER_KG_PER_MOL = 0.018015
#: The amount that stands for none, since the unknowns are logarithms.
TRACE = 1e-9

#: Everything is formed from these and water. They are also the first aqueous species.
COMPONENTS = ("Ca", "Si", "Al", "S", "C", "Cl", "Na", "K", "Mg", "Fe", "H")
CHARGES = np.array([2.0, 0, -1, -2, -2, -1, 1, 1, 2, -1, 1])
#: Grams in a mole of Ca+2, SiO2, AlO2- and so on, and lastly of water.
_GRAMS = np.array(
    [40.078, 60.084, 58.980, 96.064, 60.009, 35.453, 22.990, 39.098, 24.305, 87.844, 1.008, 18.015]
)
CA, SI, CL, NA, H = map(COMPONENTS.index, ("Ca", "Si", "Cl", "Na", "H"))

_TABLE = constants("equilibrium")
_PHASES = {name: {name: row} for name, row in _TABLE["solids"].items()} | _TABLE["solid_solutions"]
_SOLIDS = {name: row for members in _PHASES.values() for name, row in members.items()}
_ROWS = [*_TABLE["aqueous"].values(), *_SOLIDS.values()]

AQUEOUS, SOLIDS = tuple(_TABLE["aqueous"]), tuple(_SOLIDS)
#: Each phase with its members: the pure solids, then the solid solutions.
PHASES = {name: tuple(members) for name, members in _PHASES.items()}
N_COMPONENTS, N_AQUEOUS, N_SOLIDS = len(COMPONENTS), len(AQUEOUS), len(SOLIDS)
N_PURE, N_PHASES, N_ALL = len(_TABLE["solids"]), len(PHASES), len(_ROWS)
OH = AQUEOUS.index("OH-")


def _vector(amounts: Mapping[str, float]) -> Floats:
    return np.array([amounts.get(name, 0.0) for name in (*COMPONENTS, "water")], dtype=float)


#: What one mole of each aqueous species, then of each solid, holds: the components, then water.
FORMULAS = np.array([_vector(row["from"]) for row in _ROWS])
SOLID_FORMULAS = FORMULAS[N_AQUEOUS:]
SOLID_GRAMS = SOLID_FORMULAS @ _GRAMS
IN_CSH = np.isin(SOLIDS, PHASES["csh"])

_OXIDES = {
    "CaO": {"Ca": 1, "H": -2, "water": 1},
    "MgO": {"Mg": 1, "H": -2, "water": 1},
    "Na2O": {"Na": 2, "H": -2, "water": 1},
    "K2O": {"K": 2, "H": -2, "water": 1},
    "Al2O3": {"Al": 2, "H": 2, "water": -1},
    "Fe2O3": {"Fe": 2, "H": 2, "water": -1},
    "SO3": {"S": 1, "H": 2, "water": -1},
    "CO2": {"C": 1, "H": 2, "water": -1},
    "SiO2": {"Si": 1},
    "H2O": {"water": 1},
    "NaCl": {"Na": 1, "Cl": 1},
    "CaCl2": {"Ca": 1, "Cl": 2},
}
_MINERALS = {
    "alite": {"CaO": 3, "SiO2": 1},
    "belite": {"CaO": 2, "SiO2": 1},
    "aluminate": {"CaO": 3, "Al2O3": 1},
    "ferrite": {"CaO": 4, "Al2O3": 1, "Fe2O3": 1},
    "gypsum": {"CaO": 1, "SO3": 1, "H2O": 2},
    "anhydrite": {"CaO": 1, "SO3": 1},
    "calcite": {"CaO": 1, "CO2": 1},
    "free_lime": {"CaO": 1},
    "periclase": {"MgO": 1},
    "K2SO4": {"K2O": 1, "SO3": 1},
    "Na2SO4": {"Na2O": 1, "SO3": 1},
}


def from_moles(moles: Mapping[str, float]) -> Floats:
    """Return the components and water in so many moles of oxides, salts and cement minerals."""
    total = np.zeros(N_COMPONENTS + 1)
    for name, amount in moles.items():
        one_mole = _vector(_OXIDES[name]) if name in _OXIDES else from_moles(_MINERALS[name])
        total += amount * one_mole
    return total


def grams_per_mole(name: str) -> float:
    """Return the molar mass of an oxide, a salt or a cement mineral."""
    return float(from_moles({name: 1}) @ _GRAMS)


def from_grams(grams: Mapping[str, float]) -> Floats:
    """Return the components and water in so many grams of oxides, salts and cement minerals."""
    return from_moles({name: mass / grams_per_mole(name) for name, mass in grams.items()})


def chloride_pct(moles: Floats) -> Floats:
    """Convert mol of chloride for each kg of binder to % of the binder's mass."""
    return moles * _GRAMS[CL] / 10


_MOST_PARTS = int(np.count_nonzero(FORMULAS[:, :-1], axis=1).max())

SYSTEM = np.dtype(
    [
        ("ln_k", "f8", N_ALL),
        ("formula", "f8", (N_COMPONENTS, N_ALL)),
        ("hydration", "f8", N_ALL),  # water in the formula
        # The formulas again, without their zeros.
        ("n_parts", "u8", N_ALL),
        ("part", "u8", (N_ALL, _MOST_PARTS)),
        ("count", "f8", (N_ALL, _MOST_PARTS)),
        ("charge", "f8", N_AQUEOUS),
        ("debye_a", "f8", N_AQUEOUS),  # ln γ = -a √I / (1 + b √I) + linear I
        ("debye_b", "f8", N_AQUEOUS),
        ("debye_linear", "f8", N_AQUEOUS),
        ("mobility", "f8", N_AQUEOUS),  # diffusivity over that of chloride
        ("first_member", "i8", N_PHASES + 1),
        ("allowed", "f8", N_PHASES),
        ("volume", "f8", N_SOLIDS),
        ("sites", "f8", N_SOLIDS),  # for physically bound chloride
    ]
)

CELL = np.dtype(
    [
        # Given.
        ("totals", "f8", N_COMPONENTS),
        ("space", "f8"),  # litres open to hydrates and pores
        ("sealed_water", "f8"),  # mol in all; zero where water keeps the pores full
        ("affinity", "f8"),  # of the Langmuir isotherm, kg/mol
        # Found.
        ("ln_activity", "f8", N_COMPONENTS),
        ("molality", "f8", N_AQUEOUS),
        ("ln_gamma", "f8", N_AQUEOUS),
        ("solids", "f8", N_SOLIDS),
        ("phases", "f8", N_PHASES),
        ("bound", "f8"),  # chloride on C-S-H
        ("water", "f8"),  # kg of free water
        ("pores", "f8"),  # litres
        # Held still during each minimisation.
        ("ln_k", "f8", N_ALL),
        ("multipliers", "f8", N_PHASES),
        ("sites", "f8"),
        ("strength", "f8"),  # ionic, mol/kg
        ("solutes", "f8"),
        ("ln_calcium", "f8"),
        # Kept by transport: mol received since the last equilibrium, and the rate of reaction.
        ("received", "f8", N_AQUEOUS),
        ("reacting", "f8", N_AQUEOUS),
    ]
)


def chemical_system(temperature_c: float = 20, without: Collection[str] = ()) -> Record:
    """Return the constants at one temperature, as a `SYSTEM` record.

    `without` names the phases that may not form.
    """
    system: Record = np.zeros(1, SYSTEM)[0]
    t, t0 = temperature_c + KELVIN, 25 + KELVIN
    log_k, enthalpy, heat_capacity = np.array([row.get("formation", (0, 0, 0)) for row in _ROWS]).T
    warming = 1000 * enthalpy * (1 / t0 - 1 / t) + heat_capacity * (math.log(t / t0) + t0 / t - 1)
    system["ln_k"] = math.log(10) * log_k + warming / GAS_CONSTANT
    system["formula"], system["hydration"] = FORMULAS[:, :-1].T, FORMULAS[:, -1]
    for j, formula in enumerate(FORMULAS[:, :-1]):
        parts = np.flatnonzero(formula)
        system["n_parts"][j] = len(parts)
        system["part"][j, : len(parts)], system["count"][j, : len(parts)] = parts, formula[parts]

    system["charge"] = FORMULAS[:N_AQUEOUS, :-1] @ CHARGES
    size, linear = np.array([row.get("activity", (0, 0)) for row in _ROWS[:N_AQUEOUS]]).T
    # The Debye–Hückel A and B of water, as straight lines through their values at 20 °C.
    a, b = 0.5059 + 8.4e-4 * (temperature_c - 20), 0.3277 + 1.6e-4 * (temperature_c - 20)
    system["debye_a"] = math.log(10) * a * system["charge"] ** 2
    system["debye_b"], system["debye_linear"] = b * size, math.log(10) * linear
    free = constants("physics")["diffusivity"]
    system["mobility"] = [free.get(name, 1.0) / free["Cl-"] for name in AQUEOUS]

    system["first_member"] = np.cumsum([0, *map(len, PHASES.values())])
    system["allowed"] = [name not in without for name in PHASES]
    system["volume"] = [row["volume"] / 1000 for row in _SOLIDS.values()]
    system["sites"] = SOLID_FORMULAS[:, SI] * IN_CSH
    return system
