"""The headers of a table of chloride by depth, and its depths, such as "0-5 mm"."""

import math
import re
from collections.abc import Collection
from functools import cache, lru_cache
from typing import NamedTuple

from ..arrays import Objects
from ..paths import constants
from ..text import plain
from .cells import Cell, Says, parse_value
from .units import Unit, find_unit, parse_unit
from .words import FILLERS, PHRASES, tokens, with_spaces

_WORDS = constants("words")["profiles"]
#: What a chloride content may be a percentage of.
BASES = ("concrete", "binder", "cement")
#: The roles that a header has when its words say one of these things and no more.
_PLAIN_ROLES = ("age_days", "exposure_days", "mix", "zone", "method", "treatment", "note", "unit")
_OF_CONTENT = {*BASES, "chloride", "total", "mean", "specimen", "mortar", "powder", "value"}
_OF_DEPTH = {"depth", "layer", "from", "to", "middle", "mean", "specimen", "concrete"}
_OTHER = {
    *("other", "sd", "cov", "mean", "n", "w_b", "w_c", "cast_date", "test_date"),
    *("surface_chloride", "bulk_diffusion"),
}
_NUMBER = r"\d+ \d/\d+|\d/\d+|\d*[.,]?\d+"
_LENGTH = r'mm|cm|inch(?:es)?|in\b\.?|"|m\b'
_LAYER = re.compile(
    rf"({_NUMBER})(?: ?(?:{_LENGTH})? ?(?:-+|~|\.{{2,3}}|to|bis|a) ?({_NUMBER}))?"
    rf"(?: ?\(?({_LENGTH})\)?)?"
)
_PLAIN = re.compile(r"[0-9]{1,4}(\.[0-9]+)?")
_CHLORIDE = re.compile(
    "(?<![a-z])cl(?![a-z])|"
    + "|".join(w.strip() for w in plain(_WORDS["chloride"]).split(",") if w.strip() != "cl")
)
_BY_MASS = {"mg/kg": "ppm", "ug/g": "ppm", "g/100 g": "%", "g/100g": "%"}


class ProfileHeader(NamedTuple):
    """A header taken apart.

    `role` is what its column holds, or None if some word is unknown. It is ``"other"`` for a
    quantity that is no part of a profile. A header that `names` chloride may have further words,
    as "Cl, core 2" has. `depth` is the depth or the layer that it states, as text.
    """

    role: str | None = None
    unit: Unit | None = None
    basis: str | None = None
    names: frozenset[str] = frozenset()
    depth: str | None = None
    length: Unit | None = None


@cache
def _phrases() -> dict[str, str]:
    known = {phrase: names[0] for phrase, names in PHRASES.items() if len(phrase) > 1}
    known |= dict.fromkeys(FILLERS - {"test", "standard", "unit"}, "filler")
    known |= dict.fromkeys(("a", "e", "f", "i", "ii", "iii"), "unknown")  # they may name a core
    known = {phrase: name for phrase, name in known.items() if name != "chloride_mg_l"}
    for name, listed in _WORDS.items():
        known |= {"".join(tokens(words)): name for words in plain(listed).split(",")}
    return known | {"t": "exposure_days", "/": "filler"}


def _meanings(text: str) -> set[str]:
    """Return what the words of `plain` text mean. An unknown word or a number means "unknown"."""
    known, found, at = _phrases(), set(), 0
    words = [
        piece
        for word in tokens(text)
        for piece in ([word] if word in known else tokens(with_spaces(word)))
    ]
    while at < len(words):
        ends = range(min(len(words), at + 4), at, -1)
        end = next((end for end in ends if "".join(words[at:end]) in known), at + 1)
        found.add(known.get("".join(words[at:end]), "unknown"))
        at = end
    return found - {"filler"}


@lru_cache(maxsize=4096)
def profile_header(text: str) -> ProfileHeader:
    """Take a header apart. It has a role only if all of its words are understood."""
    words = plain(text[:200].replace("″", '"')).replace("%", " % ")
    for spelling, usual in _BY_MASS.items():
        words = words.replace(spelling, usual)
    words, per_mille = re.subn(r"\b(?:mg/g|g/kg)\b|‰", " ppm ", words)
    words = " ".join(words.split())
    if _LAYER.fullmatch(words):
        return ProfileHeader(depth=words)
    layers = (found for found in _LAYER.finditer(words) if found[3] and found[3] != "m")
    layer = next((f for f in layers if not words[: f.start()][-1:].isalnum()), None)
    words = words.replace(layer[0], " ") if layer else words
    # "Chloride (%) at depth (mm)" has two units.
    unit, rest = find_unit(words) if len(words) > 1 else (None, words)
    second, shorter = find_unit(rest) if unit else (None, rest)
    length = next((u for u in (unit, second) if u and u.kind == "length"), None)
    if second and (length or second.kind == (unit and unit.kind)):
        unit, rest = (second if unit is length else unit), shorter
    if per_mille and unit and unit.kind == "ppm":
        unit = Unit("ppm", 1000, "g/kg")
    names = _meanings(re.sub(r"^c\b(?=[ (]*(x\)|$|\)))", "", rest) if is_content(unit) else rest)
    stated = [basis for basis in BASES if basis in names or (unit and unit.text.endswith(basis))]
    if not stated and "chloride" in names and "specimen" in names and "unknown" not in names:
        stated = ["concrete"]
    role = _role(names, unit, words)
    basis = stated[0] if len(stated) == 1 else None
    return ProfileHeader(role, unit, basis, frozenset(names), layer and layer[0], length)


def is_content(unit: Unit | None) -> bool:
    """Whether a chloride content can be in this unit."""
    return bool(unit and unit.kind in ("percent", "ppm", "mass") and unit.text != "% by volume")


def _role(names: set[str], unit: Unit | None, words: str) -> str | None:
    kind = unit.kind if unit else None
    if "free" in names and "chloride" in names:
        return "free"
    if "initial" in names and names <= {*_OF_CONTENT, "initial"} and kind != "time":
        return "initial_chloride"
    if names <= _OF_CONTENT and (is_content(unit) or not unit):
        content = re.match(r"conc\b|concentration|content", words) and names <= {*BASES}
        if "chloride" in names or ((content or (unit and not names)) and kind != "mass"):
            return "chloride"
    if names <= _OF_DEPTH and kind in (None, "length"):
        ends = names & {"from", "to"}
        if len(ends) == 1 and "middle" not in names:
            return ends.pop()
        if names & {"depth", "middle"} or ends or re.match(r"x\b", words):
            return "depth"
        if "layer" in names:
            return "depth" if unit else "layer"
    if kind == "time" and not names:
        return "exposure_days"
    if kind in (None, "time") and "age_days" in names and "unknown" not in names:
        return "age_days"
    subjects = names - {"id", "type"}
    if not unit and subjects in ({"profile"}, {"profile", "specimen"}, {"specimen"}):
        return "profile" if "profile" in names else "specimen"
    if not unit and names == {"id"}:
        return "specimen"
    if not unit and subjects in ({"location"}, {"concrete"}):
        return "location" if "location" in names else "mix"
    if kind == "time" and subjects - {"method"} == {"exposure_days"}:
        return "exposure_days"
    if len(subjects) == 1 and (role := min(subjects)) in _PLAIN_ROLES:
        return role
    other = names & _OTHER
    foreign = unit and not is_content(unit) and kind != "time"
    return "other" if (other and "unknown" not in names) or foreign or "sd" in names else None


def holds_profiles(rows: Objects, mapped: Collection[str]) -> bool:
    """Whether the first rows of a table head chloride by depth. `mapped` headers do not count."""
    lines = [
        [cell for cell in row if isinstance(cell, str) and plain(cell[:200]) not in mapped]
        for row in rows
    ]
    if not _CHLORIDE.search(plain(" ".join(cell[:200] for line in lines for cell in line))):
        return False
    if any("class_chance" in line for line in lines):  # a screening's prose names chloride and mm
        return False
    headers = [[*map(profile_header, line)] for line in lines]
    of_contents = any(
        "chloride" in h.names and (h.role in ("chloride", "free") or is_content(h.unit))
        for line in headers
        for h in line
    )
    return of_contents and any(
        any(h.role in ("depth", "to") for h in line)
        or sum(bool(h.depth and re.search(_LENGTH, h.depth)) for h in line) > 2
        or any({"chloride", "depth"} <= h.names and is_content(h.unit) for h in line)
        for line in headers
    )


def parse_layer(cell: Cell, decimal: str | None) -> tuple[float, float, Unit | None]:
    """Return where a layer begins and ends, and its unit. Both are NaN if the cell is no depth."""
    if isinstance(cell, str) and decimal == "." and _PLAIN.fullmatch(cell):
        return float(cell), float(cell), None
    found = _LAYER.fullmatch(plain(cell[:80].replace("″", '"'))) if isinstance(cell, str) else None
    if not found:
        value = parse_value(cell, decimal)
        exact = value.number >= 0 and value.qualifier == "=" and math.isnan(value.other)
        number = value.number if exact and not value.unit else math.nan
        return number, number, None
    start, end = (_length(text, decimal) for text in (found[1], found[2] or found[1]))
    unit = parse_unit(found[3].replace('"', "in")) if found[3] else None
    return (start, end, unit) if start <= end else (math.nan, math.nan, None)


def _length(text: str, decimal: str | None) -> float:
    if fraction := re.fullmatch(r"(?:(\d+) )?(\d)/(2|4|8|16)", text):
        return int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3])
    value = parse_value(text, decimal)
    return value.number if value.says == Says.NUMBER and math.isnan(value.other) else math.nan
