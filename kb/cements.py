"""Cement designations as people write them, and the additions inside a blended cement.

A designation may be written with or without its standard's name and year. Each type stands for a
range of additions. The ranges were not checked against the standards' own texts.

- EN 197-1 and -5, such as ``CEM III/B 42.5N``, ``CEM II/C-M (S-LL)`` or ``CEM VI (S-V)``. Two
  additions share the type's range equally, except that silica fume is 6 to 10 %, and the limestone
  in CEM II/C-M is 6 to 20 %. Q is calcined clay, and counts as metakaolin.
- BS 8500, such as ``CIIIA`` or ``CIIB-V+SR``, is read as the EN 197 cement of the same name. A bare
  ``IIIA`` is not recognised, because ASTM C150 has a type of that name too.
- ASTM C150, ASTM C1157 and CSA A3001, such as ``Type I/II``, ``GU`` or ``HS``, are read as Portland
  cement. C1157 sets no limits on composition, so name a blend by its C595 type.
- The blends of ASTM C595 and CSA A3001, such as ``IL(12.5)``, ``IT(S25)(L10)``, ``GUL`` or
  ``GUb-22F/5SF``, have their stated shares, or else their type's range. ``IS(<70)`` is 0 to 70 %
  slag.
- GB 175, such as ``P·O 42.5R`` or ``P·S·A 32.5``. P·O and P·II are not split into their parts,
  because the records count their additions as cement.
- IS 269, 455 and 1489, such as ``OPC 53``, ``PSC`` or ``PPC``. PPC has fly ash, or calcined clay if
  it names Part 2.

The predictor counts a blend's additions at the middle of their range, and widens its own range to
allow for that. A name that is understood only in part, such as ``CEM II/A-X`` or ``CEM I with 30 %
fly ash``, is not recognised. Such a cement is taken as Portland cement with a wider range, and is
outside the data until a result calibrates it.
"""

import re
import sys
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from .arrays import texts
from .vocabulary import ADDITIONS, Range, words_for

#: An addition whose amount the designation gives but not its kind, as in "CEM II/B-M".
UNNAMED = "unnamed"


@dataclass(frozen=True)
class Cement:
    """What a designation says about a cement."""

    #: Such as "CEM I", "CEM III/B", "P·O", "Type IL" or "Portland". None if not recognised.
    family: str | None = None
    #: 32.5, 42.5, 52.5 or 62.5 MPa, and whether the class ends in R.
    strength_class: float | None = None
    rapid: bool = False
    #: The lowest and highest share of each addition, % of the cement. P·O and P·II are not split:
    #: the literature counts their additions as cement.
    additions: Mapping[str, Range] = field(default_factory=dict)

    @property
    def chinese(self) -> bool:
        """Whether this is one of GB 175's types."""
        return self.family is not None and self.family.startswith("P·")


# fmt: off
#: F is recycled concrete fines, which have no column of their own.
_LETTERS = {
    "S": "slag", "V": "fly_ash", "W": "fly_ash", "D": "silica_fume", "L": "limestone",
    "P": "natural_pozzolan", "Q": "metakaolin", "T": "natural_pozzolan", "F": UNNAMED,
}
#: For each EN 197 type, the letters that it may carry and the range of each level.
_EN_TYPES: dict[str, tuple[str, dict[str, Range]]] = {
    "I": ("", {"": (0, 0)}),
    "II": ("MSVWDLPQTF", {"A": (6, 20), "B": (21, 35), "C": (36, 50), "": (6, 35)}),
    "III": ("S", {"A": (36, 65), "B": (66, 80), "C": (81, 95), "": (36, 80)}),
    "IV": ("MVWDPQ", {"A": (11, 35), "B": (36, 55), "": (11, 55)}),
    "V": ("MSVPQ", {"A": (18, 30), "B": (31, 49), "": (18, 49)}),
    "VI": ("MSVPL", {"": (6, 20)}),
}
_ASTM_RANGES: dict[str, Range] = {"L": (5, 15), "S": (25, 70), "P": (15, 40), "T": (20, 70)}
#: What a bound such as IS(<70) or IS(≥70) leaves open.
_ASTM_LIMITS: dict[str, Range] = {"L": (5, 15), "S": (0, 95), "P": (0, 40)}
_CSA_LETTERS = {
    "SF": "silica_fume", "S": "slag", "F": "fly_ash", "CI": "fly_ash", "CH": "fly_ash",
    "N": "natural_pozzolan",
}
_CSA_TYPE = r"(?:TYPE )?(GU|HE|MS|HS|MH|LH)"
_PORTLAND = (
    r"(PORTLAND|O ?P ?C|PC|SRP?C|RHPC|GU|HE|MS|HS|MH|LH|(?<=TYPE )([1-5]0|III?A|I{1,3} A)"
    r"|(T ?|TYPE)?(IA|I{1,3}|IV|V|[1-5]A?))([345]3)?"
)
_PLAIN = (
    r"(TYPE|CEMENT|ORDINARY|NORMAL|WHITE|GR[AE]Y|GRADE|[345]3|LA|LOW ALKALI|RAPID HARDENING"
    r"|SUL(F|PH)ATE RESIST\w+)"
)
_PPC = r"(P ?P ?C|PORTLAND (POZZOLANA?|FLY ASH))"
#: Designations with fixed additions: pattern, family, additions. The first match counts.
_NAMED: list[tuple[str, str, dict[str, Range]]] = [
    (rf"(?=.*(PART (2|II)\b|CALCINED))(PART \w+ )?{_PPC}", "PPC", {"metakaolin": (10, 25)}),
    (rf"(PART \w+ )?{_PPC}", "PPC", {"fly_ash": (15, 35)}),
    (r"P ?S ?C|PORTLAND SLAG", "PSC", {"slag": (25, 70)}),
    (rf"PLC|{_CSA_TYPE}L|PORTLAND LIMESTONE", "Type IL", {"limestone": (5, 15)}),
    (r"P ?(II|2)", "P·II", {}),
    (r"P ?(I|1)", "P·I", {}),
    (r"P ?[O0]", "P·O", {}),
    (r"P ?S ?B", "P·S·B", {"slag": (50, 70)}),
    (r"P ?S ?A", "P·S·A", {"slag": (20, 50)}),
    (r"P ?S", "P·S", {"slag": (20, 70)}),
    (r"P ?F", "P·F", {"fly_ash": (20, 40)}),
    (r"P ?P", "P·P", {"natural_pozzolan": (20, 40)}),
    (r"P C", "P·C", {UNNAMED: (20, 50)}),
    (r"LC ?3( 50|(?! \d))", "LC3", {"metakaolin": (25, 35), "limestone": (10, 20)}),
    (rf"({_PLAIN} )*{_PORTLAND}( {_PORTLAND}| {_PLAIN})*$", "Portland", {}),
]
# fmt: on
#: A standard's name with its number and year, or a year alone.
_STANDARD = re.compile(
    r"\b(?:C[ -]?(?:150|595|1157)M?|M[ -]?(?:85|240)|(?:EN ?)?197(?:-\d)?|(?:BS ?)?8500(?:-\d)?"
    r"|A ?300\d|GB[/T ]*175|IS[ :]*(?:269|455|1489|8112|12269|12330))(?!\d)"
    r"(?: ?[-:] ?\d\d(?:\d\d)?[A-Z]?\b(?![.,]\d))?"
    r"|\b(?:ASTM|AASHTO|CSA|CAN|BS|DIN|NF|EN|GB|(?:19|20)\d\d)\b"
)
_CLASS = re.compile(
    r"(?<![1-9])(?<!I[SP]\()(?<!\([SP])([3-6]2)(?:[.,·∙ ]?5 ?(R|N|L)?|(R|N))(?![\dA-Z])"
)
#: Marks of sulfate resistance, heat, alkali and conformity, which say nothing of the additions.
_MARKS = re.compile(
    r"\b(?:[HM]?SR ?\d?|V?LH|[MH]S|MH|HE|[NLE]A|NW|CE|CP ?\d?|PM|ES|MR|AZ|FT|N|R|TO|BY|DE|OF)\b"
)
_EN = re.compile(
    r"(?:CEM ?|\bC ?(?=II|IV|VI)|^(?=(?:II|III|IV|V)(?: [ABC]|[BC]|A [A-Z]{1,2}\b)))"
    r"(VI|IV|V|III|II|I|[1-6])(?: ?([ABC]))?((?: ?[MSVWDLPQTF])*)\b"
)
_ASTM_SHARE = re.compile(r" ?+([LSP]?) ?+([<>]?) ?+(\d+(?:\.\d+)?)(?!\d)")
_ASTM = re.compile(
    rf"(?:^|TYPE |CEMENT )[I1](?:(?<=TYPE .) )?([LSPT])((?:{_ASTM_SHARE.pattern})*)(?: ?A)?\b"
)
_CSA_SHARE = re.compile(rf" ?(\d+(?:\.\d+)?) ?({'|'.join(_CSA_LETTERS)})")
_CSA = re.compile(rf"{_CSA_TYPE}(L?) ?B((?:{_CSA_SHARE.pattern})+)$")
_POZZOLANS = {"fly_ash", "natural_pozzolan", "metakaolin"}
_ABBREVIATIONS = {"slag": "psc", "fly_ash": "ppc", "limestone": "plc"}
#: What follows a designation and changes it: a short code, a numeral or a second cement.
_NOT_UNDERSTOOD = re.compile(r" ?(?:[A-Z]{1,2}|III)\b|.*\bCEM ?[IV\d]")

#: What a designation says, and the text after it.
_Match = tuple[Cement, str] | None
#: A table's names are read many times over, so the cache must hold all of them.
_NAMES_KEPT = 250_000


@lru_cache(maxsize=_NAMES_KEPT)
def parse_cement(text: object) -> Cement:
    """Read a designation such as "CEM III/B 42.5N", "Type I/II", "IL(10)" or "P·O 42.5R".

    Anything else, a missing value included, gives a `Cement` whose ``family`` is None. So does a
    name of which only a part is understood, such as "CEM II/A-X" or "CEM I, 30 % fly ash".
    """
    if not isinstance(text, str):
        return Cement()
    text = unicodedata.normalize("NFKC", text[:200]).upper()  # also turns the numeral Ⅱ into II
    text = re.sub(r"\+ ?SR\b", " ", re.sub("[‐–—−]", "-", text))
    # "CEM I + 50 % slag" is no one cement, and Brazil's "CP V" has other numerals than EN 197.
    if "+" in text or re.match(r" ?CP[ -]?[IV]", text):
        return Cement()
    name = _STANDARD.sub(" ", re.sub(r"(?<=1489)-([12])\b", r" PART \1", text))
    grade = _CLASS.search(name)
    name = _words(_CLASS.sub(" ", name))
    if re.fullmatch("III?A", name):  # a slag blend in BS 8500, but air-entraining in ASTM C150
        if re.search("8500|197", text):
            name = f"CEM {name}"
        elif re.search("ASTM|150", text):
            name = f"TYPE {name}"
    cement, rest = _european(name) or _american(name) or _named(name) or (Cement(), "")
    if _NOT_UNDERSTOOD.match(_words(_MARKS.sub(" ", rest))) or _names_more(text, cement):
        cement = Cement()
    if grade is None:
        return cement
    return replace(cement, strength_class=int(grade[1]) + 0.5, rapid="R" in grade.groups())


def _words(text: str) -> str:
    """Keep the letters, the numbers and the signs < and >, with single spaces between them."""
    text = re.sub(r"(?<=\d),(?=\d)", ".", text).replace("≤", "<").replace("≥", ">")
    return " ".join(re.findall(r"(?:[A-ZÀ-ÖØ-Þ\d<>]|(?<=\d)\.(?=\d))+", text))


def _names_more(text: str, cement: Cement) -> bool:
    """Whether the text speaks of an addition that the designation does not hold."""
    held = set(cement.additions)
    if UNNAMED in held:
        return False
    if held & _POZZOLANS:
        held |= _POZZOLANS
    if _words_of(frozenset(ADDITIONS) - held).search(text.lower()):
        return True
    return not held and bool(re.search(r"(?<!100)(?<!100 )%", text))


@cache
def _words_of(additions: frozenset[str]) -> re.Pattern[str]:
    """Return a pattern that finds any word for one of these additions."""
    words = [
        word.replace(" ", ".?")
        for name in additions
        for word in (name.replace("_", " "), *words_for(name), _ABBREVIATIONS.get(name, name))
    ]
    return re.compile(rf"(?<![a-z])({'|'.join(words) or '(?!)'})(?![a-z])")


def _european(name: str) -> _Match:
    """Read a cement of EN 197, or a combination of BS 8500, which has the same ranges."""
    name = _words(_MARKS.sub(" ", name))
    found = _EN.search(name)
    if not found:
        return None
    numeral = list(_EN_TYPES)[int(found[1]) - 1] if found[1].isdigit() else found[1]
    level, letters = found[2] or "", found[3].replace(" ", "")
    allowed, levels = _EN_TYPES[numeral]
    if level not in levels or not set(letters) <= set(allowed):
        return Cement(), ""
    kinds = list(dict.fromkeys(_LETTERS[letter] for letter in letters.replace("M", "")))
    low, high = levels[level]
    additions: dict[str, Range] = {}
    if numeral == "III":
        kinds = ["slag"]
    elif numeral in ("V", "VI"):
        additions["slag"] = (low, high) if numeral == "V" else (31, 59)
        kinds = [kind for kind in kinds if kind != "slag"]
    elif level == "C" and kinds:  # EN 197-5: two additions, with 6 to 20 % if one is limestone
        if len(kinds) != 2 or set(kinds) == {"limestone", "silica_fume"}:
            return Cement(), ""
        if "limestone" in kinds:
            kinds.remove("limestone")
            additions["limestone"] = (6, 20)
            low, high = low - 20, high - 6
    if "silica_fume" in kinds:  # never more than 10 %, whatever else is there
        kinds.remove("silica_fume")
        if not kinds and low > 10:
            return Cement(), ""
        additions["silica_fume"] = (6, 10)
        low, high = (max(low - 6, 0), high - 10) if kinds else (0, 0)
    if high:
        kinds = kinds or [UNNAMED]
        additions |= dict.fromkeys(kinds, (low / len(kinds), high / len(kinds)))
    return Cement(f"CEM {numeral}/{level}".rstrip("/"), additions=additions), name[found.end() :]


def _american(name: str) -> _Match:
    """Read a blended cement of ASTM C595 or CSA A3001, whose name may state its shares."""
    shares: list[tuple[str, float, float]] = []
    if found := _CSA.match(name):
        family = f"Type {found[1]}{found[2]}b"
        for share, letters in _CSA_SHARE.findall(found[3]):
            shares.append((_CSA_LETTERS[letters], float(share), float(share)))
        if found[2]:  # the rest is Portland-limestone cement
            rest = 1 - sum(share for _, share, _ in shares) / 100
            shares.append(("limestone", 5 * rest, 15 * rest))
    elif found := _ASTM.search(name):
        letter, stated = found[1], _ASTM_SHARE.findall(found[2])
        family = f"Type I{letter}"
        if not stated:
            shares.append((UNNAMED if letter == "T" else _LETTERS[letter], *_ASTM_RANGES[letter]))
        elif len(stated) != (2 if letter == "T" else 1):
            return Cement(), ""
        for kind, sign, share in stated:
            kind = kind or letter
            if kind == "T" or letter not in (kind, "T"):
                return Cement(), ""
            least, most = _ASTM_LIMITS[kind]
            low = least if sign == "<" else float(share)
            high = most if sign == ">" else float(share)
            shares.append((_LETTERS[kind], low, high))
    else:
        return None
    if sum(high for _, _, high in shares) > 95 or any(low > high for _, low, high in shares):
        return Cement(), ""
    additions: dict[str, Range] = {}
    for addition, low, high in shares:  # IT(P15)(P10) has two pozzolans
        before = additions.get(addition, (0, 0))
        additions[addition] = (before[0] + low, before[1] + high)
    return Cement(family, additions=additions), name[found.end() :]


def _named(name: str) -> _Match:
    for pattern, family, additions in _NAMED:
        if found := re.match(rf"(?:{pattern})\b", name):
            return Cement(family, additions=additions), name[found.end() :]
    return None


def cements_of(rows: pd.DataFrame) -> tuple[np.ndarray, list[Cement]]:
    """Return each row's position in a list of the distinct cements, and that list.

    Names that are read alike are one cement. Each name that is not recognised is its own.
    """
    codes, names = pd.factorize(texts(rows, "cement_type"), use_na_sentinel=False)
    same = pd.factorize(np.fromiter(map(_identity, names), dtype=object, count=len(names)))[0]
    firsts = np.unique(same, return_index=True)[1]
    return same[codes], [parse_cement(name) for name in names[firsts]]


@lru_cache(maxsize=_NAMES_KEPT)
def _identity(text: object) -> str:
    cement = parse_cement(text)
    return sys.intern(repr(cement)) if cement.family else repr(text)
