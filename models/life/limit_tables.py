"""Tables of limits by exposure class: the bundled ones and a user's own, read and checked alike."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from ...kb.checks import check_choice, check_keys, checked_number
from ...kb.messages import MixlifeError, argument
from ...kb.paths import constants
from ...kb.reading.files import read_toml
from ...kb.vocabulary import ADDITIONS
from .assumptions import Setting, assumption_table, checked_setting
from .quantities import StrengthClass, quantity, required_strength

#: The bundled tables' files, by the name that a project gives as its ``limits``.
BUNDLED = {"EN 206": "en206", "ACI 318": "aci318"}
#: The limits that are one number, which a project may set for itself.
LIMITS = ("max_w_c", "min_cement_kg_m3", "min_air_pct")
_TEXTS = ("name", "source", "ratio", "unconfirmed_cubes")
_SECTIONS = ("settings", "classes", "counted", "silica_fume", "cover")
_SEE_FORM = "docs/limits.md shows the form."


@dataclass(frozen=True)
class LimitTable:
    """A standard's classes with their limits. ``docs/limits.md`` explains each entry."""

    name: str
    source: str
    ratio: str
    unconfirmed_cubes: str
    settings: Mapping[str, Setting]
    classes: Mapping[str, Mapping[str, Any]]
    counted: Mapping[str, Sequence[float]]
    silica_fume: Mapping[str, float]
    cover: Mapping[str, Any]


@cache
def bundled_table(name: str) -> LimitTable:
    """Return one of the `BUNDLED` tables."""
    return _table(constants(BUNDLED[name]))


def exposure_classes(given: object) -> tuple[str, ...]:
    """Return the names in a text such as "xs3, XC 4", or in a list."""
    text = " ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    text = re.sub(r"\b([A-Z]{1,2}) (?=\d)", r"\1", text.upper())
    return tuple(dict.fromkeys(filter(None, re.split(r"[\s,;/+]+", text))))


def table_for(limits: object, exposure: Sequence[str]) -> LimitTable:
    """Return the table that a project names, or else the bundled one that has its classes."""
    bundled = [bundled_table(name) for name in BUNDLED]
    if limits in (None, "own"):
        table = max(bundled, key=lambda each: sum(name in each.classes for name in exposure))
    elif limits in BUNDLED:
        table = bundled_table(str(limits))
    else:
        entries = read_toml(str(limits), _SEE_FORM)
        try:
            table = _table(entries)
        except MixlifeError as error:
            raise MixlifeError(f"{limits}: {error}") from None
    for name in (name for name in exposure if name not in table.classes):
        if other := next((each for each in bundled if name in each.classes), None):
            raise MixlifeError(
                f"{name} is a class of {other.name}, and this project's limits are those of "
                f"{table.name}. Choose from {', '.join(table.classes)}."
            )
        tables = bundled if limits in (None, "own") else [table]
        known = ", or ".join(f"{', '.join(each.classes)} ({each.name})" for each in tables)
        raise MixlifeError(
            f"mixlife has no limits for exposure '{name}'. Choose from {known}. Set any other "
            f"class's limits with {argument('max_w_c')}, {argument('min_cement_kg_m3')} and "
            f"{argument('strength')}, or in a table of your own."
        )
    return table


def _table(entries: Mapping[str, Any]) -> LimitTable:
    check_keys("A table of limits", entries, (*_TEXTS, *_SECTIONS))
    for key in ("name", "source", "classes"):
        if not entries.get(key):
            raise MixlifeError(f"A table of limits needs its '{key}'. {_SEE_FORM}")
    defaults = {"ratio": "w/c", "unconfirmed_cubes": ""}
    texts: dict[str, Any] = {key: _text(key, entries.get(key, defaults.get(key))) for key in _TEXTS}
    classes: dict[str, dict[str, Any]] = {}
    for name, row in _section("classes", entries["classes"]).items():
        if exposure_classes(name) != (name.upper(),) or name.upper() in classes:
            raise MixlifeError(f"The class '{name}' needs a name of its own, of one word.")
        classes[name.upper()] = _checked(f"Class {name}", row, _COLUMNS)
    own = [name for name in assumption_table() if name not in (*LIMITS, "limits")]
    readers = dict.fromkeys(own, checked_setting)
    settings = _checked("[settings]", entries.get("settings", {}), readers)
    # What a table leaves out of these rules is EN 206's.
    rules: dict[str, Any] = {
        key: _checked(f"[{key}]", constants("en206")[key] | _section(key, entries.get(key, {})), of)
        for key, of in _RULES.items()
    }
    return LimitTable(**texts, settings=settings, classes=classes, **rules)


def _checked(owner: str, given: object, readers: Mapping[str, Any]) -> dict[str, Any]:
    entries = _section(owner, given)
    check_keys(owner, entries, readers, _SEE_FORM)
    try:
        return {key: readers[key](key, value) for key, value in entries.items()}
    except MixlifeError as error:
        raise MixlifeError(f"{owner}: {error}") from None


def _section(key: str, given: object) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise MixlifeError(f"{key} must hold entries, as {{ name = value }}, not {given!r}.")
    return given


def _text(key: str, given: object) -> str:
    if not isinstance(given, str):
        raise MixlifeError(f"{key} must be a text in quotes, not {given!r}.")
    return given


def _flag(key: str, given: object) -> bool:
    if not isinstance(given, bool):
        raise MixlifeError(f"{key} must be true or false, not {given!r}.")
    return given


def _list(read: Callable[[str, Any], Any], key: str, given: object) -> tuple[Any, ...]:
    if given == []:
        raise MixlifeError(f"{key} is empty. Fill it in, or leave it out.")
    return tuple(read(key, item) for item in (given if isinstance(given, list) else [given]))


def _choice(known: Sequence[str], key: str, given: object) -> str:
    check_choice(f"entry of {key}", _text(key, given), known)
    return str(given)


def _column(key: str, given: object) -> str:
    return _choice(list(_COLUMNS), key, given)


def _grade(key: str, given: object) -> StrengthClass:
    """A table's strength is never a mean, so one in MPa is specified on cylinders too."""
    found = required_strength(given)
    if not isinstance(found, StrengthClass):
        return _grade(key, f"f'c {found:g} MPa")
    return found


def _caps(key: str, given: object) -> dict[tuple[str, ...], float]:
    caps = {}
    for names, most in _section(key, given).items():
        group = _additions(key, list(dict.fromkeys(name.strip() for name in names.split("+"))))
        caps[group] = checked_number(f"The cap on {names}", most, 0, 100, "%")
        if 0 < most < 1:
            raise MixlifeError(f"The cap on {names} is {most:g}; write it in %, as {100 * most:g}.")
    return caps


def _multiples(key: str, given: object) -> tuple[float, ...]:
    found = _list(partial(checked_number, low=0, high=20), key, given)
    if len(found) > 2:
        raise MixlifeError(f"{key} takes one number, or two: with CEM I and with CEM II/A.")
    return found[0], found[-1]


_additions = partial(_list, partial(_choice, ADDITIONS))
_COLUMNS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys((*LIMITS, "zone"), checked_setting),
    "strength": _grade,
    "max_additions_pct": _caps,
    "with_one_of": _additions,
    "cements": partial(_list, _text),
    "min_cover_mm": partial(_list, partial(quantity, low=5, high=200, unit="mm")),
    "less_cover_from": _grade,
    "carbonation": _flag,
    "fume_counts_less": _flag,
    "life365_case": partial(_choice, list(constants("life365")["surface"])),
    "trial_air_pct": partial(checked_number, low=0, high=12),
    "trial_cement": _text,
    "trial_front": partial(_choice, ["median"]),
    "trial_additions_as": partial(_choice, ["F3"]),
    "unchecked": _text,
    "unconfirmed": partial(_list, _column),
}
_RULES: dict[str, dict[str, Any]] = {
    "counted": dict.fromkeys(ADDITIONS, _multiples),
    "silica_fume": {
        "k": partial(checked_number, low=0, high=3),
        "w_c": partial(checked_number, low=0.2, high=1),
        "replaces_at_most_kg_m3": partial(quantity, low=0, high=700, unit="kg/m³"),
    },
    "cover": {
        "structural_class": partial(checked_number, low=1, high=20),
        "years": partial(checked_number, low=1, high=500),
        "longer_life_adds": partial(checked_number, low=0, high=20),
    },
}
