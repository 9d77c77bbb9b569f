"""What is simulated: a mix, its materials and its curing, within the range the model covers."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...kb.checks import check_choice, check_keys, checked_number
from ...kb.messages import MixlifeError
from ...kb.paths import PathLike, constants
from ...kb.reading.files import read_toml
from .species import grams_per_mole

KINETICS = ("shrinking-core", "parrott-killoh")
#: The numeric inputs, each with the range that the model covers.
LIMITS = {
    "w_b": (0.25, 0.8),
    "metakaolin_pct": (0, 40),
    "limestone_pct": (0, 35),
    "binder_kg_m3": (150, 2200),
    "curing_days": (1, 3650),
    "temperature_c": (5, 40),
    "cement_fineness_m2_kg": (150, 1000),
    "metakaolin_fineness_m2_kg": (200, 5000),
    "purity": (0.2, 1),
    "metakaolin_reaction_cm_h": (1e-10, 1e-5),
    "metakaolin_diffusion_cm2_h": (1e-15, 1e-9),
    "diffusivity_factor": (1e-3, 1e3),
}
#: The aggregate's share of the volume where the binder content is not given (Oh and Jang).
USUAL_AGGREGATE = {"concrete": 0.67, "mortar": 0.45, "paste": 0.0}
#: Refuses a value that the simulation does not cover.
check_range = partial(checked_number, model="the simulation")
Materials = dict[str, dict[str, Any]]

CLINKER = ("alite", "belite", "aluminate", "ferrite")
_COMPOSITIONS = ("cement", "cement_oxides", "metakaolin")
_OXIDES = ("CaO", "SiO2", "Al2O3", "Fe2O3", "SO3", "MgO", "K2O", "Na2O", "CO2", "free_lime")


@dataclass(frozen=True)
class Specimen:
    """A Portland cement mix, with or without metakaolin and limestone, and how it is cured.

    The default fineness, purity and metakaolin's rates are the means of Yu et al. (Table 3).

    Attributes
    ----------
    w_b : float
    metakaolin_pct, limestone_pct : float
        Shares of the binder, by mass.
    binder_kg_m3 : float, optional
        Sets the paste's share of the volume; the rest is dense aggregate.
    material : {"concrete", "mortar", "paste"}
    curing_days : float
        The age at which exposure starts. Hydration stops there.
    temperature_c : float
        The temperature of both the curing and the exposure.
    cement_fineness_m2_kg, metakaolin_fineness_m2_kg : float
        The specific surfaces, by Blaine's method.
    purity : float
        The reactive share of the calcined clay.
    metakaolin_reaction_cm_h, metakaolin_diffusion_cm2_h : float
        The rate constants in equation 9 of Yu et al.
    diffusivity_factor : float
        Multiplies the diffusivity. Calibration sets it.
    kinetics : {"shrinking-core", "parrott-killoh"}
        The rate law of the clinker.
    sealed : bool
        Cured sealed, and not under water.
    hydrogarnet : bool
        Whether siliceous hydrogarnet may form. It takes aluminium from the phases that bind
        chloride.
    materials : mapping
        Compositions and rate constants that replace the built-in ones: see `read_materials`.
    name : str
    """

    w_b: float
    metakaolin_pct: float = 0
    limestone_pct: float = 0
    binder_kg_m3: float | None = None
    material: str = "concrete"
    curing_days: float = 28
    temperature_c: float = 20
    cement_fineness_m2_kg: float = 410
    metakaolin_fineness_m2_kg: float = 1500
    purity: float = 0.9
    metakaolin_reaction_cm_h: float = 5e-8
    metakaolin_diffusion_cm2_h: float = 9.5e-13
    diffusivity_factor: float = 1
    kinetics: str = KINETICS[0]
    sealed: bool = False
    hydrogarnet: bool = False
    materials: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    name: str = "mix"

    def __post_init__(self) -> None:
        for name, limits in LIMITS.items():
            if getattr(self, name) is not None:
                check_range(name, getattr(self, name), *limits)
        check_range("Metakaolin and limestone, in %,", 100 * (1 - self.cement_share), 0, 55)
        check_choice("rate law", self.kinetics, KINETICS)
        check_choice("material", self.material, USUAL_AGGREGATE)
        check_range("The aggregate's share of the volume", self.aggregate_share, 0, 0.85)
        full_materials(self.materials)

    def __repr__(self) -> str:
        values = {f.name: (getattr(self, f.name), f.default) for f in dataclasses.fields(self)}
        given = [f"{k}={v!r}" for k, (v, default) in values.items() if v not in (default, {})]
        return f"Specimen({', '.join(given)})"

    def replace(self, **changes: Any) -> "Specimen":
        """Return a copy with some inputs changed."""
        return dataclasses.replace(self, **changes)

    @property
    def cement_share(self) -> float:
        """Kilograms of cement in a kilogram of binder."""
        return 1 - (self.metakaolin_pct + self.limestone_pct) / 100

    @property
    def paste_litres(self) -> float:
        """Litres of fresh paste that a kilogram of binder makes."""
        density = constants("physics")["density"]
        return (
            self.w_b
            + self.cement_share / density["cement"]
            + self.metakaolin_pct / 100 / density["metakaolin"]
            + self.limestone_pct / 100 / density["limestone"]
        )

    @property
    def aggregate_share(self) -> float:
        """The share of the volume that is not paste."""
        if self.binder_kg_m3 is None or self.material == "paste":
            return USUAL_AGGREGATE[self.material]
        return 1 - self.binder_kg_m3 * self.paste_litres / 1000

    @property
    def binder_mass_share(self) -> float:
        """Kilograms of binder in a kilogram of the fresh material."""
        litres = self.paste_litres * self.aggregate_share / (1 - self.aggregate_share)
        return 1 / (1 + self.w_b + litres * constants("physics")["density"]["aggregate"])


def read_materials(path: PathLike) -> Materials:
    """Read a TOML file of compositions and rate constants, for `Specimen.materials`.

    Its tables ``cement``, ``metakaolin``, ``shrinking_core`` and ``parrott_killoh`` replace single
    values of ``seeds/constants/physics.toml``. A table ``cement_oxides``, from a mill certificate,
    replaces the whole cement by Bogue's calculation. Compositions are in mass %.
    """
    advice = "It needs a table such as [cement]."
    given = read_toml(path, advice)
    if not given:
        raise MixlifeError(f"{path} is empty. {advice}")
    full_materials(given)
    return given


def full_materials(given: Mapping[str, Mapping[str, Any]]) -> Materials:
    """Return the built-in materials with the given values in their place, after checking them."""
    names = ("cement", "metakaolin", "shrinking_core", "parrott_killoh")
    tables = {name: dict(constants("physics")[name]) for name in names}
    tables["cement_oxides"] = dict.fromkeys(_OXIDES, 0.0)
    for name, values in given.items():
        if name not in tables or not isinstance(values, Mapping):
            raise MixlifeError(f"'{name}' is not a table of materials: {', '.join(tables)}.")
        check_keys(f"[{name}]", values, tables[name])
        for key, value in values.items():
            _check_value(name, key, value, tables[name][key])
        tables[name] |= values
    oxides = tables.pop("cement_oxides")
    if "cement_oxides" in given:
        if "cement" in given:
            raise MixlifeError("Give the cement as minerals or as oxides, not as both.")
        tables["cement"] = dict.fromkeys(tables["cement"], 0.0) | _bogue(oxides)
    for name in ("cement", "metakaolin"):
        if not 90 <= (total := sum(tables[name].values())) <= 105:
            raise MixlifeError(
                f"The {name}'s composition adds up to {total:.1f} %, and must lie between 90 and "
                f"105. Its parts are: {', '.join(f'{k} {v:.3g}' for k, v in tables[name].items())}."
            )
    if (clinker := sum(tables["cement"][name] for name in CLINKER)) < 60:
        raise MixlifeError(f"With {clinker:.0f} % of clinker minerals, this is no Portland cement.")
    return tables


def _check_value(table: str, key: str, value: Any, built_in: Any) -> None:
    """Refuse a value of another shape than the built-in one, a negative one, or a rate of zero."""
    zero_allowed = table in _COMPOSITIONS

    def valid(item: Any) -> bool:
        return isinstance(item, int | float) and 0 <= item < math.inf and (zero_allowed or item > 0)

    if isinstance(built_in, list):
        wanted = f"a list of {len(built_in)} numbers"
        same_length = isinstance(value, list | tuple) and len(value) == len(built_in)
        fits = same_length and all(map(valid, value))
    else:
        wanted, fits = "a number", valid(value)
    if not fits:
        least = "of 0 or more" if zero_allowed else "above 0"
        raise MixlifeError(f"[{table}] {key} is {value!r}, and must be {wanted} {least}.")


def _bogue(oxides: Mapping[str, float]) -> dict[str, float]:
    """Share the oxides out among the minerals. Sulfate is taken as anhydrite, CO2 as calcite."""
    mol = {name: mass / grams_per_mole(name) for name, mass in oxides.items()}
    lime = mol["CaO"] - mol["free_lime"] - mol["SO3"] - mol["CO2"] - 3 * mol["Al2O3"] - mol["Fe2O3"]
    minerals = {
        "alite": lime - 2 * mol["SiO2"],
        "belite": 3 * mol["SiO2"] - lime,
        "aluminate": mol["Al2O3"] - mol["Fe2O3"],
        "ferrite": mol["Fe2O3"],
        "anhydrite": mol["SO3"],
        "calcite": mol["CO2"],
    }
    if negative := [name for name, amount in minerals.items() if amount < 0]:
        raise MixlifeError(
            f"These oxides leave less than no {negative[0]}, so they are not those of a Portland "
            "cement. Check them, or give the minerals under [cement]."
        )
    masses = {name: amount * grams_per_mole(name) for name, amount in minerals.items()}
    return masses | {name: oxides[name] for name in ("free_lime", "MgO", "K2O", "Na2O")}


#: The two concretes of Yu et al. (Table 2, after Ferreira et al.).
EXAMPLES = {
    "PC": Specimen(200 / 440, binder_kg_m3=440, name="PC"),
    "MK": Specimen(200 / 440, metakaolin_pct=20, binder_kg_m3=440, name="MK"),
}
