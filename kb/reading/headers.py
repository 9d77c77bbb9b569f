"""What a header says: "28-day f'c (4x8 in. cyl.), psi" is a strength, its age, shape and unit."""

import difflib
import re
from dataclasses import dataclass, fields, replace
from functools import lru_cache

from ..mix.composition import ADMIXTURES, CONSTITUENTS
from ..mix.conditions import SHAPE_WORDS, specimen_shape
from ..text import plain
from ..vocabulary import AGGREGATES, METHODS, PROPERTIES, QUANTITIES
from .units import Unit, find_unit, parse_unit, unit_for
from .words import (
    FILLERS,
    LABELS,
    NOT_A_RESULT,
    NOT_AN_AMOUNT,
    PHRASES,
    find_standard,
    subject_of,
    tokens,
)

Names = tuple[str, ...]
#: Columns that may belong to one result: "Dnssm sd", "Strength test age".
COMPANIONS = ("age_days", "method", "sd", "cov", "n", "unit", "specimen", "qualifier")
#: The treatment of a column that is said to have none.
CONTROL = "control"
USUAL_AGES = frozenset((1, 2, 3, 7, 14, 21, 28, 35, 42, 56, 60, 63, 70, 84, 90, 91, 120, 180, 365))


@dataclass(frozen=True)
class Header:
    """The parts of a header.

    `names` holds each column that it may mean, and is empty if it is not understood. `words`
    is the text without its unit, and `bare` says that it has no subject at all, as in "28 d".
    """

    names: tuple[str, ...] = ()
    unit: Unit | None = None
    days: float | None = None
    method: str | None = None
    specimen: str | None = None
    n: int | None = None
    co2_pct: float | None = None
    solids_pct: float | None = None
    cement_type: str | None = None
    treatment: str | None = None
    belongs_to: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    canonical: bool = False
    bare: bool = False

    @property
    def name(self) -> str:
        """The one column that it means, or "" if there is none or several."""
        return self.names[0] if len(self.names) == 1 else ""

    @property
    def telling(self) -> bool:
        """Whether this can only be a header, and not the name of a mix."""
        sure = self.unit or self.canonical or self.name in ("w_b", "w_c", "water")
        return bool(self.names and sure and not self.bare)

    def is_a(self, *names: str) -> bool:
        """Whether it may mean any of these columns."""
        return any(name in names for name in self.names)

    def says(self, *words: str) -> bool:
        """Whether any of these words is in the header."""
        return any(word in self.words for word in words)

    def filled_from(self, other: "Header") -> "Header":
        """Take from `other` the details that this header lacks."""
        taken = {
            field.name: getattr(other, field.name)
            for field in fields(self)
            if getattr(self, field.name) is None
        }
        if other.unit and not any(accepts(name, other.unit) for name in self.names):
            taken.pop("unit", None)
        return replace(self, **taken)


_SPAN = re.compile(
    r"(?<![\d.,^])(?<!co)(\d+(?:[.,]\d+)?) ?-? ?([a-z]+|[天年])(?![a-z/^]|-?0[. ]5|\.? ?\d?/)"
)
_DAY_FIRST = re.compile(r"\bday ?(\d+)\b")
_SIZE = (
    r"\d+(?:[.,]\d+)?(?: ?(?:mm|cm|in\.?|\"))?"
    r"(?: ?[x/-] ?\d+(?:[.,]\d+)?){0,2} ?-?(?:mm|cm|in\b\.?|\")?"
)
_SHAPE = "|".join(SHAPE_WORDS.values())
_SPECIMEN = re.compile(rf"(?:(?<![a-z\d.])({_SIZE}) ?)?(?<![a-z])({_SHAPE})(?![a-z])\.?")
_COUNT = re.compile(r"\bn ?= ?(\d{1,4})\b|\b(?:mean|average) of (\d{1,2})\b")
_WITH_SD = re.compile(r"(?:±|\+/?-) ?(?:s\.?d\.?|std\.?|σ)")
_SD = re.compile(r"\b(?:standard deviation|st(?:d|\.)?\.? ?dev\.?|std|s\.?d)\b|^±$|σ(?! ?c)")
_COV = re.compile(r"\b(?:coefficient of variation|c\.?o\.?v|cv)\b")
_CO2 = re.compile(r"(\d+(?:[.,]\d+)?) ?% ?co2|co2 ?[=:]? ?(\d+(?:[.,]\d+)?) ?%")
_SOLIDS = re.compile(
    r"(\d+(?:[.,]\d+)?) ?% ?(?:solids?|dry matter|slurry)|(?<=slurry)[ (,]+(\d+) ?%"
)
_CEMENT = re.compile(
    r"\b(?:CEM ?[IV]+(?: ?/ ?[ABC](?:-[A-Z]+)?)?|Type [IV]+[LSP]?(?:/[IV]+)?"
    r"|P[·.∙ ]?(?:O|II?)(?= ?\d))"
    r"(?![a-z])(?: ?[3-6]2[.,]5(?: ?[NRL]\b)?)?(?:[ -]SR\d?)?",
    re.IGNORECASE,
)
_TREATED = re.compile(r"\b(?:(un-?treated|control)|(?:micp[ -]?|bio-?)?treated|micp)\b")
_GRADING = re.compile(r"\d[\d.,/ -]*(?:mm\b|in\b\.?|\")")
#: Names of mixes that read like headers: "30% FA", "Slag 50 %", "w/b 0.40".
_MIX_NAME = re.compile(
    r"(?!.*(?:solid|slurry))[a-z +_-]*[\d.]+ ?%[a-z _-]*|w/[bc]m?\W*[01][.,]\d+", re.IGNORECASE
)
_SCALED = re.compile(r"10 ?\^|x ?10|\b1?e[-+]?\d|[a-z] ?/ ?[a-z]|\b1,?000\b")


def accepts(name: str, unit: Unit) -> bool:
    """Whether a column of this name can be in this unit."""
    if name in CONSTITUENTS:
        if unit.kind == "percent":
            share = name not in ("fine_aggregate", "coarse_aggregate", "aggregate", "water")
            return unit.text == "% of binder" or (share and unit.text != "% of concrete")
        liquid = unit.kind == "volume" and name == "water"
        dosed = unit.kind in ("volume", "dose") and name in ADMIXTURES
        return unit.kind in ("mass", "batch") or liquid or dosed
    if name in QUANTITIES:
        return unit_for(unit, QUANTITIES[name].unit) is not None
    return name in ("value", "sd") or (
        unit.kind == "percent" and name not in LABELS.keys() - {"cov"}
    )


@lru_cache(maxsize=4096)
def parse_header(text: str, loose: bool = False) -> Header:
    """Take a header apart. With `loose`, as for a title, unknown words do not matter."""
    stem = subject_of(text)
    if text in QUANTITIES or text in LABELS or stem != text or text == "declared_w_b":
        suffix = re.search(r"_(kg_m3|pct|mm|days|mg_l|c)$", text)
        unit = parse_unit(suffix[1]) if suffix else None
        if stem != text and text.endswith("_pct") and stem != "recycled_aggregate":
            unit = parse_unit("% of binder")
        return Header((stem,), unit, words=tuple(text.split("_")), canonical=True)
    if len(text) > 300 or (_MIX_NAME.fullmatch(text) and not loose):
        return Header()
    if not loose and (said := _TREATED.search(plain(text))):
        rest_of = parse_header(_TREATED.sub(" ", plain(text)))
        if rest_of.bare or rest_of.is_a("sd", "cov", *PROPERTIES):
            return replace(rest_of, treatment=CONTROL if said[1] else "micp")
    header, rest = _details(text)
    whole = tokens(rest)
    if "".join(whole) in PHRASES:  # "D" and "C" are not units here
        return _subject(header, rest, loose)
    unit, without = find_unit(rest)
    second, remainder = find_unit(without)
    if unit and second and second[:2] == unit[:2]:  # a row of units under "Air (%)"
        without = remainder
    found = _subject(replace(header, unit=unit), without, loose)
    if not found.names and unit and len(rest) - len(without) < 2:  # "Cement (C)"
        return again if (again := _subject(header, rest, loose)).names else found
    return found


def _details(text: str) -> tuple[Header, str]:
    """Take out everything but the subject and the unit."""
    cement = _CEMENT.search(text)
    if cement and re.search(r"ash|slag|addition", text, re.IGNORECASE):
        cement = None
    method, rest = find_standard(plain(text.replace(cement[0], " cement ") if cement else text))

    def take(pattern: re.Pattern[str]) -> float | None:
        nonlocal rest
        found = pattern.search(rest)
        if not found:
            return None
        rest = rest.replace(found[0], " slurry " if pattern is _SOLIDS else " ")
        return float((found[found.lastindex] if found.lastindex else "0").replace(",", "."))

    take(_WITH_SD)
    n, co2, solids, days = take(_COUNT), take(_CO2), take(_SOLIDS), take(_DAY_FIRST)
    for span in _SPAN.finditer(rest):
        unit = parse_unit(span[2])
        if days is None and unit and unit.kind == "time":
            days = float(span[1].replace(",", ".")) * unit.factor
            rest = rest.replace(span[0], " ", 1)
    specimen = None
    if shape := _SPECIMEN.search(rest):
        name = "disk" if shape[2].startswith("disk") else specimen_shape(shape[2])
        specimen, rest = f"{shape[1] or ''} {name}".strip(), rest.replace(shape[0], " ")
    rest = _COV.sub(" cov ", _SD.sub(" sd ", rest))
    if re.search(r"kg|lb|%|pcy", rest) or not re.search(r"carbonat|depth|slump|spread|x", rest):
        rest = _GRADING.sub(lambda size: size[0].replace("mm", "").replace('"', " in"), rest)
    details = Header(
        days=days,
        method=method,
        specimen=specimen and " ".join(specimen.split()),
        n=int(n) if n else None,
        co2_pct=co2,
        solids_pct=solids,
        cement_type=cement[0] if cement else None,
    )
    return details, " ".join(rest.split())


def _subject(header: Header, text: str, loose: bool) -> Header:
    """Find what the remaining words are about."""
    words = tokens(text)
    header = replace(header, words=tuple(words))
    found, left = _phrases(words)
    unknown = [word for word in left if word not in FILLERS and not word[0].isdigit()]
    # Padding words and single letters count only where nothing else does.
    telling = [(phrase, names) for phrase, names in found if phrase not in FILLERS]
    strong = [
        names
        for phrase, names in telling
        if len(phrase) > 1 or not phrase.isascii() or phrase == words[-1] == "n"
    ]
    if loose:
        meanings = [names for names in strong if names[0] not in LABELS]
    else:
        meanings = strong or [names for _, names in telling] or _most_telling(found)

    header, meanings = _companion(header, meanings)
    if meanings in ([("n",)], [("cov",)]) and all(map(parse_unit, unknown)):
        return replace(header, names=meanings[0], unit=None)  # the unit is its result's
    if header.method in METHODS and (not meanings or meanings[0][0] in ("value", "method", "mix")):
        meanings = [(METHODS[header.method],)]
    elif header.unit and header.unit.text == "C" and not (found or unknown or loose):
        return replace(header, names=("charge_passed",), bare=True)
    elif not telling and not unknown and (header.days is not None or not meanings):
        return replace(header, bare=True)

    names = _agreed(meanings, header)
    if header.unit:
        names = tuple(name for name in names if accepts(name, header.unit))
    if METHODS.get(header.method or "") in names:
        names = (METHODS[str(header.method)],)
    safe = names and _tolerable(names[0], unknown, text, header, loose)
    return replace(header, names=names if safe else ())


def _companion(header: Header, meanings: list[Names]) -> tuple[Header, list[Names]]:
    """Read "Strength sd" and "Migration test age" as columns that belong to a result."""
    owners = [names for names in meanings if names[0] in PROPERTIES]
    own = [names for names in meanings if names[0] in COMPANIONS]
    if own and own[0][0] in ("sd", "cov", "n"):
        return replace(header, belongs_to=owners[0] if owners else ()), own[:1]
    timed = header.says("age") and (header.unit is None or header.unit.kind == "time")
    if owners and (own or timed) and header.days is None:
        rest = [names for names in meanings if names not in owners]
        return replace(header, belongs_to=owners[0]), rest or [("age_days",)]
    return header, meanings


def _phrases(words: list[str]) -> tuple[list[tuple[str, Names]], list[str]]:
    """Return the known phrases, the longest first at each place, and the other words."""
    found, left, at = [], [], 0
    while at < len(words):
        for end in range(min(len(words), at + 5), at, -1):
            phrase = "".join(words[at:end])
            after_class = at and words[at - 1] in ("class", "type", "grade") and len(phrase) == 1
            if phrase in PHRASES and not after_class:
                found.append((phrase, PHRASES[phrase]))
                at = end
                break
        else:
            left += [] if after_class else [words[at]]
            at += 1
    return found, left


def _most_telling(found: list[tuple[str, Names]]) -> list[Names]:
    """Of words that could all be padding, keep the one that the header is about."""
    order = ("age_days", "aggregate", "value", "specimen", "mix", "material", "method", "property")
    return sorted((names for _, names in found), key=lambda n: (*order, n[0]).index(n[0]))[:1]


def _agreed(meanings: list[Names], header: Header) -> Names:
    """Return what all the phrases can mean at once."""
    named = {names[0] for names in meanings}
    if named in ({"w_b", "declared_w_b"}, {"w_b", "w_c"}):
        return ("w_b",)
    # A mass under "S" is sand or slag. "S/a (%)" is neither.
    if meanings == [PHRASES["s"]] and not (header.unit and header.unit.kind == "percent"):
        return meanings[0]
    if named and named <= {*AGGREGATES, "aggregate", "limestone"}:
        return _stone(named, header)
    if len(meanings) > 1 and meanings[-1] == ("binder",) and header.unit:  # "Slag in binder (%)"
        meanings = meanings[:-1] if header.unit.kind == "percent" else meanings
    if "carbonation_depth" in named and header.days:  # "Depth after 28 d of exposure"
        meanings = [names for names in meanings if names != ("exposure_days",)]
    first = meanings[0] if meanings else ()
    return tuple(name for name in first if all(name in names for names in meanings))


def _stone(named: set[str], header: Header) -> Names:
    """Tell the aggregates apart: "coarse sand", "Aggregate 4/16", "20 mm limestone"."""
    if "recycled_aggregate" in named:
        return () if "fine_aggregate" in named else ("recycled_aggregate",)
    if header.says("sand") != header.says("gravel"):
        return ("fine_aggregate",) if header.says("sand") else ("coarse_aggregate",)
    if kinds := named & {*AGGREGATES}:
        return (kinds.pop(),) if len(kinds) == 1 else ()
    sizes = [float(word.replace(",", ".")) for word in header.words if word[0] in "0123456789"]
    if sizes and not header.says("um", "micron", "powder", "filler"):
        fine = max(sizes) <= 5 and (min(sizes) == 0 or not header.says("in", "inch"))
        if len(sizes) > 1 or max(sizes) > 3:  # "Aggregate 1" gives no size
            return ("fine_aggregate",) if fine else ("coarse_aggregate",)
    if "limestone" in named:
        return ("coarse_aggregate",) if header.says("aggregate", "crushed") else ("limestone",)
    return ("aggregate",)


def _tolerable(name: str, unknown: list[str], text: str, header: Header, loose: bool) -> bool:
    """Whether the words that are not understood leave the meaning safe."""
    if name in PROPERTIES:
        if (NOT_A_RESULT - {"cement"} if loose else NOT_A_RESULT) & {*header.words}:
            return False
        # Beside a unit, a remark in brackets is harmless.
        unbracketed = tokens(re.sub(r"\([^)]*\)", " ", text)) if header.unit else [*header.words]
        odd = {*unknown} & {*unbracketed} - {"sheltered", "unsheltered", "accelerated"}
        # A number may be an age or a specimen's; "at 600 °C" is some other test.
        numbers = {word for word in unbracketed if word[0].isdigit()}
        odd |= numbers - {f"{number}" for number in (*USUAL_AGES, *range(7))}
        return loose or not (odd or re.search(r"10 ?\^|x ?10", text))
    if name in CONSTITUENTS:
        if NOT_AN_AMOUNT & {*unknown} or header.days is not None:
            return False
        if header.unit:
            return not _SCALED.search(text) or not unknown
        # "FA25" is a mix's name and "Fly ash class" holds text, but "Sand 0/4" is an amount.
        numbered = any(word[0].isdigit() for word in header.words) and name not in AGGREGATES
        return not (unknown or numbered or header.words[-1] in ("type", "class", "grade", "name"))
    return not unknown and not (name == "mix" and header.says("type", "class", "grade"))


def suggest_column(text: str) -> str:
    """Offer the known column that a misspelt one is nearest to, if any is near."""
    known = [*QUANTITIES, *LABELS, *(phrase for phrase in PHRASES if len(phrase) > 4)]
    word = re.sub(r" ?[(,].*", "", plain(text[:80])).replace(" ", "_")
    near = difflib.get_close_matches(word, known, 1, 0.85)
    if not near or near[0].replace("_", "") == word.replace("_", ""):
        return ""
    return f" Did you mean {PHRASES.get(near[0], near)[0]}?"
