"""Compositions and rate constants: the built-in ones, and a user's in their place."""

import math
from collections.abc import Mapping
from typing import Any

from ...kb.checks import check_keys
from ...kb.messages import MixlifeError
from ...kb.paths import PathLike, constants
from ...kb.reading.toml_files import read_toml
from .species import grams_per_mole

Materials = dict[str, dict[str, Any]]

CLINKER = ("alite", "belite", "aluminate", "ferrite")
_COMPOSITIONS = ("cement", "cement_oxides", "metakaolin")
_OXIDES = ("CaO", "SiO2", "Al2O3", "Fe2O3", "SO3", "MgO", "K2O", "Na2O", "CO2", "free_lime")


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
        fits = (
            isinstance(value, list | tuple)
            and len(value) == len(built_in)
            and all(map(valid, value))
        )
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
