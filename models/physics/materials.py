"""Compositions and rate constants: the built-in ones, and a user's in their place."""

import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...kb.messages import MixlifeError
from ...kb.paths import PathLike, constants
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
    from ...kb.reading import decode, read_bytes

    try:
        given = tomllib.loads(decode(read_bytes(Path(path)), Path(path).name))
    except tomllib.TOMLDecodeError as error:
        raise MixlifeError(f"{path} is not valid TOML: {error}") from None
    if not given:
        raise MixlifeError(f"{path} is empty. It needs a table such as [cement].")
    merged(given)
    return given


def merged(given: Mapping[str, Mapping[str, Any]]) -> Materials:
    """Return the built-in materials with the given values in their place, after checking them."""
    names = ("cement", "metakaolin", "shrinking_core", "parrott_killoh")
    tables = {name: dict(constants("physics")[name]) for name in names}
    tables["cement_oxides"] = dict.fromkeys(_OXIDES, 0.0)
    for name, values in given.items():
        if name not in tables or not isinstance(values, Mapping):
            raise MixlifeError(f"'{name}' is not a table of materials: {', '.join(tables)}.")
        for key, value in values.items():
            _check(name, key, value, tables[name])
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


def _check(table: str, key: str, value: Any, built_in: Mapping[str, Any]) -> None:
    if key not in built_in:
        raise MixlifeError(f"[{table}] has no '{key}'. Choose from: {', '.join(built_in)}.")
    count = len(built_in[key]) if isinstance(built_in[key], list) else 0
    items = value if count and isinstance(value, list | tuple) else [value]
    zero_allowed = table in _COMPOSITIONS
    if len(items) != max(count, 1) or not all(
        isinstance(item, int | float) and (0 < item < math.inf or (zero_allowed and item == 0))
        for item in items
    ):
        wanted = f"a list of {count} numbers" if count else "a number"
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
