"""Hydration: the kinetics say what has dissolved, and equilibrium says what it has become.

Clinker and metakaolin react as shrinking cores, by equations 1 to 10 of Yu et al., in that paper's
centimetres, grams and hours. The metakaolin has the paper's constants, and is limited by the
portlandite. The paper omits the clinker's constants, so they are assumed. Parrott and Killoh's law
can be chosen for the clinker instead.

The paper's pore-refinement factor (equation 7) is left at 1. As printed, it makes a grain outgrow
its cell at once, and 20 % of metakaolin stops all hydration.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.integrate import ODEintWarning, odeint

from ...kb.arrays import Floats
from ...kb.messages import MixlifeError
from ...kb.paths import constants
from . import species
from .gibbs import equilibrium
from .species import CA, GAS_CONSTANT, KELVIN, PHASES, SI, SOLIDS, H, Record, from_grams
from .specimens import CLINKER, LIMITS, Specimen, check_range, full_materials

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
#: The rate of each clinker mineral, from their degrees of reaction and the overall one.
RateLaw = Callable[[Sequence[float], float], list[float]]

_START = 1e-6
#: Grams of water that a gram of cement binds, and of portlandite that one of metakaolin takes.
_WATER_DEMAND, _LIME_DEMAND = 0.4, 1.001
_DENSITY = constants("physics")["density"]
_LIME_YIELD = 0.583 * _DENSITY["portlandite"] / _DENSITY["cement"]


@dataclass(frozen=True)
class Paste:
    """A specimen's paste at one age. Amounts are for a kilogram of binder."""

    degrees: Floats  # a row of `degrees_of_reaction`
    system: Record = field(repr=False)
    cell: Record = field(repr=False)  # the system's equilibrium
    reacted_metakaolin: float  # kg
    porosity: float  # the share of the paste's volume that solids do not fill

    def summary(self) -> dict[str, float]:
        """Return the columns of `hydrate`."""
        cell = self.cell
        names = (*CLINKER, "metakaolin", "clinker")
        row = {f"{name}_reacted": float(a) for name, a in zip(names, self.degrees, strict=True)}
        row |= {"porosity": self.porosity, "ph": -cell["ln_activity"][H] / math.log(10)}
        grams = dict(zip(SOLIDS, cell["solids"] * species.SOLID_GRAMS / 10, strict=True))
        for name, members in (HYDRATES | {"afm": _AFM}).items():
            row[f"{name}_g"] = sum(grams[member] for member in members)
        csh = (cell["solids"] * species.IN_CSH) @ species.SOLID_FORMULAS
        row["csh_ca_si"] = csh[CA] / csh[SI] if csh[SI] else math.nan
        dissolved = 1000 * cell["molality"] @ species.FORMULAS[: species.N_AQUEOUS]
        for name in ("Na", "K", "Ca", "Al", "Si", "S"):
            row[f"{name.lower()}_mmol_kg"] = dissolved[species.COMPONENTS.index(name)]
        return row | {"oh_mmol_kg": 1000 * cell["molality"][species.OH]}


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
    tables = full_materials(specimen.materials)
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
        + specimen.cement_share * min(sum(cement.values()) / 100, 1) / _DENSITY["cement"]
        + reacted / _DENSITY["metakaolin"]
        + specimen.limestone_pct / 100 / _DENSITY["limestone"]
    )
    suppressed = [] if specimen.hydrogarnet else ["hydrogarnet"]
    system = species.chemical_system(specimen.temperature_c, without=suppressed)
    cell = equilibrium(system, totals, space, sealed=specimen.sealed, affinity=affinity(reacted))
    return Paste(degrees, system, cell, reacted, float(cell["pores"]) / specimen.paste_litres)


def affinity(reacted_metakaolin: float) -> float:
    """Return the affinity of C-A-S-H for chloride, in L/mol: equation 15 of Yu et al.

    The CSHQ model holds no aluminium, so Al/Si is assumed from the metakaolin that has reacted,
    in kg for each kg of binder.
    """
    k = constants("physics")["binding"]
    al_si = min(k["reference"] + k["al_si_slope"] * reacted_metakaolin, k["al_si_ceiling"])
    return k["at_reference"] * (al_si / k["reference"]) ** k["exponent"]


def degrees_of_reaction(specimen: Specimen, ages_days: Sequence[float]) -> Floats:
    """Return the reacted share of each constituent at each of some rising ages.

    The columns are alite, belite, aluminate, ferrite, metakaolin, and the clinker as a whole.
    """
    cement = full_materials(specimen.materials)["cement"]
    weights = np.array([cement[name] for name in CLINKER]) / sum(cement[name] for name in CLINKER)
    rate_law = _shrinking_core if specimen.kinetics == "shrinking-core" else _parrott_killoh
    clinker = rate_law(specimen)
    metakaolin = _pozzolanic(specimen)

    def rates(state: Floats, _: float) -> list[float]:
        *minerals, clay = (min(max(a, _START / 2), 1 - 1e-9) for a in state.tolist())
        overall = float(weights @ minerals)
        return [*clinker(minerals, overall), metakaolin(clay, overall)]

    hours = 24 * np.array([0, *ages_days], dtype=float)
    try:
        with warnings.catch_warnings(action="error", category=ODEintWarning):
            states = odeint(rates, [_START] * 5, hours, rtol=1e-6, atol=1e-9, mxstep=20_000)
    except (ODEintWarning, ArithmeticError):
        raise MixlifeError(
            "The rates of hydration did not converge. Check the constants."
        ) from None
    states = np.clip(states[1:], 0, 1)
    if not specimen.metakaolin_pct:
        states[:, 4] = 0
    return np.column_stack([states, states[:, :4] @ weights])


def arrhenius(activation_k: float, temperature_c: float) -> float:
    """Return a rate over the one at 20 °C, from its activation energy over R."""
    return math.exp(activation_k * (1 / (20 + KELVIN) - 1 / (temperature_c + KELVIN)))


def wetted_share(radius_over_cell: float) -> float:
    """Return the share of a sphere's surface inside its cube, until it reaches the cube's edges.

    No grain grows that far at a w/b that the model covers.
    """
    return min(1.0, 1.5 / radius_over_cell - 2)


def _resistance(degree: float, radius: float, reaction: float, diffusion: float) -> float:
    """Return the resistance of a grain's layer of hydrates plus that of its core's surface."""
    shrunk = (1 - degree) ** (-1 / 3)
    return radius / diffusion * (shrunk - 1) + shrunk**2 / reaction


def _temperature_factors(specimen: Specimen) -> list[float]:
    activation = full_materials(specimen.materials)["shrinking_core"]["activation"]
    return [arrhenius(value, specimen.temperature_c) for value in activation]


def _shrinking_core(specimen: Specimen) -> RateLaw:
    k = full_materials(specimen.materials)["shrinking_core"]
    density, w_c = _DENSITY["cement"], specimen.w_b / specimen.cement_share
    radius = 3 / (10 * specimen.cement_fineness_m2_kg * density)
    cell_over_radius = (4 * math.pi * (density * w_c + 1) / 3) ** (1 / 3)
    exponent = max(1.0, 2.6 - 4 * specimen.w_b)
    shell_factor, reaction_factor, diffusion_factor = _temperature_factors(specimen)

    def law(minerals: Sequence[float], overall: float) -> list[float]:
        free_water = max(1 - _WATER_DEMAND * overall / w_c, 0.0) ** exponent
        wetted = wetted_share((1 + overall) ** (1 / 3) / cell_over_radius)
        supply = 3 * wetted * free_water / (_WATER_DEMAND * radius * density)
        shell = shell_factor * (k["shell_forming"] / overall**1.5 + k["shell_decay"] * overall**3)
        opening = -diffusion_factor * math.log(overall)
        return [
            supply / (1 / shell + _resistance(a, radius, reaction_factor * kr, opening * de))
            for a, kr, de in zip(minerals, k["reaction"], k["diffusion"], strict=True)
        ]

    return law


def _parrott_killoh(specimen: Specimen) -> RateLaw:
    k = full_materials(specimen.materials)["parrott_killoh"]
    columns = [k[name] for name in ("k1", "n1", "k2", "k3", "n3", "h", "activation")]
    w_c, fineness = specimen.w_b / specimen.cement_share, specimen.cement_fineness_m2_kg / 385

    def law(minerals: Sequence[float], _: float) -> list[float]:
        rates = []
        for a, k1, n1, k2, k3, n3, h, energy in zip(minerals, *columns, strict=True):
            nucleation = fineness * k1 / n1 * (1 - a) * (-math.log1p(-a)) ** (1 - n1)
            diffusion = k2 * (1 - a) ** (2 / 3) / (1 - (1 - a) ** (1 / 3))
            room = min(max(1 + 3.333 * (h * w_c - a), 0.0), 1.0) ** 4
            warming = arrhenius(1000 * energy / GAS_CONSTANT, specimen.temperature_c)
            rates.append(min(nucleation, diffusion, k3 * (1 - a) ** n3) * room * warming / 24)
        return rates

    return law


def _pozzolanic(specimen: Specimen) -> Callable[[float, float], float]:
    """Return the metakaolin's rate, from its own degree of reaction and the clinker's."""
    clay, density = specimen.metakaolin_pct / 100, _DENSITY["metakaolin"]
    radius = 3 / (10 * specimen.metakaolin_fineness_m2_kg * density)
    _, reaction_factor, diffusion_factor = _temperature_factors(specimen)
    reaction = reaction_factor * specimen.metakaolin_reaction_cm_h

    def law(degree: float, clinker: float) -> float:
        made = _LIME_YIELD * specimen.cement_share * clinker
        lime = max(made - _LIME_DEMAND * degree * clay * specimen.purity, 0.0)
        diffusion = -diffusion_factor * specimen.metakaolin_diffusion_cm2_h * math.log(degree)
        supply = 3 * lime / (_LIME_DEMAND * radius * density * clay)
        return supply / _resistance(degree, radius, reaction, diffusion)

    return law if clay > _START else lambda degree, clinker: 0.0
