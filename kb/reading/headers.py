"""What a header says: "28-day f'c (4x8 in. cyl.), psi" is a strength, its age, shape and unit.

A header is understood only when all of its words are.
"""

import difflib
import re
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from itertools import pairwise

from ..mix.composition import ADMIXTURES, BINDER_PARTS, CONSTITUENTS, OTHER
from ..mix.conditions import SHAPE_WORDS, specimen_shape
from ..text import plain
from ..vocabulary import ADDITIONS, AGGREGATES, METHODS, PROPERTIES, QUANTITIES
from .units import Unit, find_unit, parse_unit, unit_for
from .words import (
    COLUMNS,
    FILLERS,
    LABELS,
    PHRASES,
    UNSTORED,
    Names,
    find_phrases,
    find_standard,
    subject_of,
    tokens,
    with_spaces,
)

#: Columns that may belong to one result: "Dnssm sd", "Strength test age".
COMPANIONS = ("age_days", "method", "sd", "cov", "n", "unit", "specimen", "qualifier")
#: The treatment of a column that is said to have none.
CONTROL = "control"
USUAL_AGES = frozenset((1, 2, 3, 7, 14, 21, 28, 35, 42, 56, 60, 63, 70, 84, 90, 91, 120, 180, 365))


@dataclass(frozen=True)
class Header:
    """The parts of a header.

    `names` holds each column that it may mean, and is empty if it is not understood. Its known
    words may still give a `hint`, or show that it is some `other` quantity, which is not kept.
    `words` is the text without its unit, and `terms` is what those words stand for. A `bare`
    header has no subject at all, as "28 d" has none.
    """

    names: Names = ()
    unit: Unit | None = None
    days: float | None = None
    method: str | None = None
    specimen: str | None = None
    n: int | None = None
    co2_pct: float | None = None
    solids_pct: float | None = None
    cement_type: str | None = None
    treatment: str | None = None
    day_first: bool | None = None
    belongs_to: Names = ()
    words: Names = ()
    terms: Names = ()
    hint: Names = ()
    other: bool = False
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
        """Whether the header has any of these words, or its like in another language."""
        return any(word in self.words or word in self.terms for word in words)

    @property
    def names_another(self) -> bool:
        """Whether one of its words shows a quantity that is not kept."""
        return not {*self.terms}.isdisjoint(("other", "volume", "other_test", "other_material"))

    @property
    def specifies(self) -> bool:
        """Whether, beside a property, its words show what is asked for and not a result."""
        return self.says("design", "nominal", "declared", "type")

    @property
    def is_f_c(self) -> bool:
        """Whether it says f′c, which ACI keeps for the specified strength and others do not."""
        return ("f", "c") in pairwise(self.words)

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
    r"(?<![\d.,^])(?<!co)(\d+(?:[.,]\d+)?) ?-? ?([a-zø]+|[天年])(?![a-z/^]|-?0[. ]5|\.? ?\d?/)"
)
_DAY_FIRST = re.compile(r"\bday ?(\d+)\b")
_SIZE = (
    r"\d+(?:[.,]\d+)?(?: ?(?:mm|cm|in\.?|\"))?"
    r"(?: ?[x/-] ?\d+(?:[.,]\d+)?){0,2} ?-?(?:mm|cm|in\b\.?|\")?"
)
_SHAPE = "|".join(SHAPE_WORDS.values())
_SPECIMEN = re.compile(
    rf"(?:(?<![a-z\d.])({_SIZE}) ?)?(?<![a-z])({_SHAPE})(?![a-z])\.?"
    rf"(?: ?((?=1[05]0\b|1[05]0[xm]){_SIZE}))?"
)
_CAPITAL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_DATE_ORDER = re.compile(r"\b(?:(dd?|tt|jj)[./-]mm?|mm?[./-]dd?)[./-][yja]{2,4}\b|\by+-mm-dd\b")
_COUNT = re.compile(r"\bn ?= ?(\d{1,4})\b|\b(?:mean|average) of (\d{1,2})\b")
_WITH_SD = re.compile(r"(?:±|\+/?-) ?(?:s\.?d\.?|std\.?|σ)")
_SD = re.compile(r"\b(?:standard deviation|st(?:d|\.)?\.? ?dev\.?|std|s\.?d)\b|^±$|σ(?! ?c)")
_COV = re.compile(r"\b(?:coefficient of variation|c\.?o\.?v|cv)\b")
_CO2 = re.compile(r"(\d+(?:[.,]\d+)?) ?% ?co2|co2 ?[=:]? ?(\d+(?:[.,]\d+)?) ?%")
_SOLIDS = re.compile(
    r"(\d+(?:[.,]\d+)?) ?% ?(?:solids?|dry matter|slurry)|(?<=slurry)[ (,]+(\d+) ?%"
)
_CEMENT = re.compile(
    r"\b(?:CEM ?[IV]+(?: ?/ ?[ABC](?:-[A-Z]+)?)?|Type [IV]+[LSPT]?(?:/[IV]+)?"
    r"(?: ?\([<≥A-Z]?\d{1,2}(?:\.\d)?\))*"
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
_SCALED = re.compile(r"10 ?\^|x ?10\b|\b1e[-+]?\d|\b1,?000\b")
_AMOUNTS = (*CONSTITUENTS, *UNSTORED)
_STONES = {*AGGREGATES, "aggregate", "other_aggregate"}
#: Beside a quantity these say nothing: "Mix water", "Specimen age". Alone, the first one counts.
_VAGUE = ("age_days", "value", "specimen", "mix", "material")
#: So short a time is the length of the test, and no age: "6 h charge", "24 h absorption".
_TEST_DAYS = {"charge_passed": 0.25, "water_absorption": 1}
#: What "type" makes of an amount.
_TYPES = {
    **dict.fromkeys(("cement", "binder"), "cement_type"),
    **dict.fromkeys(("admixture", "superplasticizer"), "admixture_type"),
    OTHER: "addition_type",
}


def accepts(name: str, unit: Unit) -> bool:
    """Whether a column of this name can be in this unit."""
    if name in _AMOUNTS:
        if unit.kind == "percent":
            share = name not in ("fine_aggregate", "coarse_aggregate", "aggregate", "water")
            by_mass = unit.text not in ("% of concrete", "% by volume") or name in _STONES
            return unit.text == "% of binder" or (share and by_mass)
        liquid = unit.kind == "volume" and name == "water"
        dosed = unit.kind in ("volume", "dose") and name in (*ADMIXTURES, "admixture")
        return unit.kind in ("mass", "batch") or liquid or dosed
    if name in QUANTITIES:
        return unit_for(unit, QUANTITIES[name].unit) is not None
    numeric = name == "cov" or name not in LABELS
    return name in ("value", "sd", "other") or (unit.kind == "percent" and numeric)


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
    if "".join(tokens(rest)) in PHRASES:  # "D" and "C" are not units here
        return _subject(header, rest, loose)
    unit, without = find_unit(rest)
    second, remainder = find_unit(without)
    if unit and second and second[:2] == unit[:2]:  # a row of units under "Air (%)"
        without = remainder
    found = _subject(replace(header, unit=unit), without, loose)
    # "Cement (C)" and "Cement, min" have no unit after all.
    if not found.names and unit and (len(rest) == len(without) or unit.text in ("in", "min", "s")):
        again = _subject(header, rest, loose)
        return again if again.names or (again.other and found.hint) else found
    return found


def find_days(text: str) -> tuple[float | None, str]:
    """Return the first time within `plain` text, in days, and the text without it."""
    for span in _SPAN.finditer(text):
        unit = parse_unit(span[2])
        if unit and unit.kind == "time" and unit.factor >= 1 / 24:
            return float(span[1].replace(",", ".")) * unit.factor, text.replace(span[0], " ", 1)
    return None, text


def _details(text: str) -> tuple[Header, str]:
    """Take out everything but the subject and the unit."""
    cement = _CEMENT.search(text)
    if cement and re.search(r"ash|slag|addition", text, re.IGNORECASE):
        cement = None
    text = _CAPITAL.sub(" ", text.replace(cement[0], " cement ") if cement else text)
    method, rest = find_standard(plain(text))
    order = _DATE_ORDER.search(rest)
    rest = with_spaces(_DATE_ORDER.sub(" ", rest).replace("%", " % "))
    rest = re.sub(r"(?<=\d) %", "%", " ".join(rest.split()))

    def take(pattern: re.Pattern[str]) -> float | None:
        nonlocal rest
        found = pattern.search(rest)
        if not found:
            return None
        rest = rest.replace(found[0], " slurry " if pattern is _SOLIDS else " ")
        return float((found[found.lastindex] if found.lastindex else "0").replace(",", "."))

    take(_WITH_SD)
    n, co2, solids, days = take(_COUNT), take(_CO2), take(_SOLIDS), take(_DAY_FIRST)
    if days is None:
        days, rest = find_days(rest)
    specimen = None
    if shape := _SPECIMEN.search(rest):
        name = "disk" if shape[2].startswith("disk") else specimen_shape(shape[2])
        specimen, rest = f"{shape[1] or shape[3] or ''} {name}".strip(), rest.replace(shape[0], " ")
    rest = _COV.sub(" cov ", _SD.sub(" sd ", rest))
    if re.search(r"kg|lb|%|pcy", rest) or not re.search(r"carbonat|depth|slump|spread|x", rest):
        rest = _GRADING.sub(
            lambda size: size[0].replace("mm", " grading ").replace('"', " in"), rest
        )
    details = Header(
        days=days,
        method=method,
        specimen=specimen and " ".join(specimen.split()),
        n=int(n) if n else None,
        co2_pct=co2,
        solids_pct=solids,
        cement_type=cement[0] if cement else None,
        day_first=bool(order[1]) if order else None,
    )
    return details, " ".join(rest.split())


def _subject(header: Header, text: str, loose: bool) -> Header:
    """Find what the remaining words are about."""
    words = tokens(text)
    found, unknown = find_phrases(words)
    terms = (PHRASES[phrase] for phrase in found if phrase not in FILLERS)
    header = replace(header, words=tuple(words), terms=tuple(t[0] for t in terms if len(t) == 1))
    header, meanings = _companion(header, _meanings(header, found, loose))
    if meanings in ([("n",)], [("cov",)]) and all(map(parse_unit, unknown)):
        return replace(header, names=meanings[0], unit=None)  # the unit is its result's
    if header.method in METHODS and (not meanings or meanings[0][0] in ("value", "method", "mix")):
        meanings = [(METHODS[header.method],)]
    elif header.unit and header.unit.text == "C" and not (found or unknown or loose):
        return replace(header, names=("charge_passed",), bare=True)
    elif not (unknown or header.names_another) and (not meanings or _only_an_age(header, meanings)):
        weighed = ("other",) in map(PHRASES.get, found)  # "Weight (kg)" is a specimen's
        return replace(header, bare=True, other=weighed or header.terms == ("total",))

    names, unit = _agreed(meanings, header)
    if METHODS.get(header.method or "") in names:
        names = (METHODS[str(header.method)],)
    fitting = tuple(name for name in names if not unit or accepts(name, unit))
    if header.days and len(fitting) > 1:  # no material has an age
        fitting = tuple(name for name in fitting if name not in _AMOUNTS) or fitting
    if fitting and (header.days or 2) <= _TEST_DAYS.get(fitting[0], 0):
        header = replace(header, days=None)
    if loose:
        return replace(header, names=() if header.says("other_test") else fitting)
    amounts = tuple(name for meaning in meanings for name in meaning if name in _AMOUNTS)
    in_another_unit = names and not (fitting or amounts or unknown)  # "CO2 (kg/m3)"
    specified = header.specifies and not unknown and {*fitting} & {*PROPERTIES} and not amounts
    if header.names_another or fitting == ("other",) or in_another_unit or specified:
        # An amount of something unknown may be binder, whatever else is said of it.
        amount = unit and (unit.kind == "mass" or unit.text == "% of binder")
        doubted = unknown and amount and not header.says("other_material", "density")
        return replace(header, hint=amounts, other=not doubted)
    if unknown or not fitting or _doubtful(fitting[0], header, text):
        return replace(header, hint=fitting or names or amounts or sum(meanings, ()))
    return replace(header, names=fitting, unit=unit)


def _meanings(header: Header, found: list[str], loose: bool) -> list[Names]:
    """Return what each phrase may mean. Vague ones count where they agree or stand alone."""
    ratio = header.says("ratio") and (not header.unit or header.unit.kind == "percent")
    ratio &= not header.says(*PROPERTIES)
    strong: list[Names] = []
    weak: list[Names] = []
    for phrase in found:
        if (names := PHRASES[phrase])[0] in COLUMNS:
            letter = len(phrase) == 1 and phrase.isascii() and not phrase == found[-1] == "n"
            vague = (phrase in FILLERS or letter) and not (letter and ratio)
            (weak if vague or names[0] in _VAGUE else strong).append(names)
    if any(names[0] in _AMOUNTS for names in strong):  # "Water curing", "Cement 52.5 N"
        strong = [n for n in strong if n != ("n",)] + [n for n in weak if n == ("age_days",)]
    if loose:
        return [names for names in strong if names[0] not in LABELS]
    if strong:
        return strong + [names for names in weak if any({*names} & {*other} for other in strong)]
    if weak:
        lettered = [names for names in weak if names[0] not in (*_VAGUE, *LABELS)]
        if lettered and ("age_days",) not in weak and not header.says("id", "type"):
            return lettered
        return [min(weak, key=lambda names: (*_VAGUE, names[0]).index(names[0]))]
    graded = header.says("grading") and header.unit and header.unit.kind in ("mass", "batch")
    if graded or header.says("fine", "coarse"):
        return [("aggregate",)]
    if header.says("id"):
        return [("specimen",)] if header.specimen else [("mix",)]
    return []


def _only_an_age(header: Header, meanings: list[Names]) -> bool:
    return header.days is not None and all(names[0] in _VAGUE for names in meanings)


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


def _agreed(meanings: list[Names], header: Header) -> tuple[Names, Unit | None]:
    """Return what all the phrases mean together, and in which unit."""
    unit, named = header.unit, {names[0] for names in meanings}
    if header.days and "carbonation_depth" in named:  # "Depth after 28 d of exposure"
        meanings = [names for names in meanings if "exposure_days" not in names]
    first = meanings[0] if meanings else ()
    common = tuple(name for name in first if all(name in names for names in meanings))
    amounts = named & {*_AMOUNTS}
    to_all = first == ("w_c",) and amounts and named <= {"w_c", *BINDER_PARTS}  # "w/(c+sf)"
    if to_all or named in ({"w_b", "declared_w_b"}, {"w_b", "w_c"}):
        return ("w_b",), unit
    typed = len(named) == 1 and (amounts or named & {"mix", "strength"})
    if typed and header.says("type") and not unit:
        return (_TYPES.get(first[0], "other"),), unit
    if named == {"source"} and header.says("mix"):
        return ("mix",), unit
    if named - amounts == {"water_absorption"} and "recycled_aggregate" in named:
        return ("aggregate_absorption_pct",), unit
    if amounts and named & QUANTITIES.keys() - {"w_b"} and not common:  # "Cement strength"
        return ("other",), unit
    if not common and any("other" in names for names in meanings):  # "Sand moisture"
        return ("other",), unit
    if len(meanings) == len(amounts) == 1 and header.says("ratio") and not unit:
        shared = first[0] in (*ADDITIONS, "recycled_aggregate") and not header.says("/")
        if not (shared or any(word[0].isdigit() for word in header.words)):
            return (), unit  # "Water/solid", "Sand ratio"
    if not common and named == amounts and _is_ratio(header, named):
        return _ratio(first, next(n for n in meanings if n[0] != first[0]), named, unit)
    if len(common) < 2 and named & (_STONES | {"limestone"}) and named <= _STONES | {"limestone"}:
        return _stone(named, header), unit
    # The particular name outranks the general one: "SCM (fly ash)", "Admixture (SP)".
    particular = [names for names in meanings if names[0] not in (OTHER, "admixture")]
    if not common and len({*particular}) == 1 and not {*particular[0]} & {"cement", "binder"}:
        return tuple(name for name in particular[0] if name not in ("water", *_STONES)), unit
    return common, unit


def _is_ratio(header: Header, named: set[str]) -> bool:
    share = header.unit is not None and header.unit.kind == "percent"
    of_binder = share and "binder" in named  # "Slag in binder (%)"
    return len(named) > 1 and (of_binder or (header.says("ratio") and (share or not header.unit)))


def _ratio(
    first: Names, last: Names, named: set[str], unit: Unit | None
) -> tuple[Names, Unit | None]:
    """Read one amount over another: "Water/cement", "FA/B (%)", "Aggregate-binder ratio"."""
    if first == ("water",) and named - {"water"} <= {"binder", *BINDER_PARTS}:
        return ("w_c" if named == {"water", "cement"} else "w_b",), unit
    of_mortar = first == ("cement",) and last[0] in _STONES
    if of_mortar or first[0] not in (*BINDER_PARTS, *ADMIXTURES, "recycled_aggregate"):
        return ("other",), unit
    if unit and last in (("binder",), ("cement",)) and len(named) == 2:
        return first[:1], parse_unit(f"% of {last[0]}")
    return (), unit


def _stone(named: set[str], header: Header) -> Names:
    """Tell the aggregates apart: "coarse sand", "Aggregate 4/16", "20 mm limestone"."""
    if header.says("powder", "filler"):
        return ("limestone",) if named == {"limestone"} else ()
    kinds = named & {"fine_aggregate", "coarse_aggregate"}
    kinds = kinds or {f"{size}_aggregate" for size in ("fine", "coarse") if header.says(size)}
    if "other_aggregate" in named or ("recycled_aggregate" in named and "fine_aggregate" in kinds):
        return ("other_aggregate",)
    if "recycled_aggregate" in named:
        return ("recycled_aggregate",)
    if kinds:
        return (kinds.pop(),) if len(kinds) == 1 else ()
    sizes = [float(word.replace(",", ".")) for word in header.words if word[0] in "0123456789"]
    if len(sizes) > 1 or max(sizes, default=0) > 3:  # "Aggregate 1" gives no size
        fine = max(sizes) <= 5 and (min(sizes) == 0 or not header.says("in", "inch"))
        return ("fine_aggregate",) if fine else ("coarse_aggregate",)
    if "limestone" in named:
        return ("coarse_aggregate",) if header.says("aggregate", "crushed") else ("limestone",)
    return ("aggregate",)


def _doubtful(name: str, header: Header, text: str) -> bool:
    """Whether known words still leave doubt: "Strength at 600 °C", "FA25", "Cement paste"."""
    numbers = {word for word in header.words if word[0].isdigit()}
    if name in PROPERTIES:  # a number may be an age or a specimen's
        ages = USUAL_AGES if header.days is None else [header.days]
        odd = numbers - {f"{number:g}" for number in (*ages, *range(7))}
        return bool(odd or (header.says("ratio") and not header.unit))
    if name in ("cement", "binder", "water") and header.says("replacement", "powder"):
        return True
    if name not in _AMOUNTS:
        return False
    lettered = all(len(word) == 1 or word in numbers for word in header.words) and text.isascii()
    like_a_mix = numbers and (lettered or (len(header.words) == 2 and not header.unit))
    numbered = name in (*_STONES, OTHER, "admixture")
    of_a_paste = header.says("mortar", "paste")
    return bool(header.days or of_a_paste or _SCALED.search(text) or (like_a_mix and not numbered))


@lru_cache(maxsize=1024)
def nearest_columns(text: str) -> Names:
    """Return what a misspelt header may mean, if a known word is near it."""
    word = "".join(tokens(re.sub(r" ?[(,].*", "", plain(text[:80]))))
    known = {name.replace("_", ""): (name,) for name in COLUMNS} | PHRASES
    near = difflib.get_close_matches(word, [text for text in known if len(text) > 4], 1, 0.85)
    return tuple(name for text in near if text != word for name in known[text] if name in COLUMNS)


def suggest_column(text: str) -> str:
    """Offer the known column that a misspelt one is nearest to, if any is near."""
    return "".join(f" Did you mean {name}?" for name in nearest_columns(text)[:1])
