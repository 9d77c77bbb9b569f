"""The words of headers and text cells, from ``seeds/constants/words.toml``, and test standards."""

import re
from functools import lru_cache

from ..mix.composition import CONSTITUENTS
from ..mix.conditions import SHAPE_WORDS, carbonation_kind
from ..paths import constants
from ..text import plain
from ..treatments import APPLICATION_WORDS, EFFECT_QUANTITIES
from ..vocabulary import CONDITION_TEXT, METHODS, MIX_TEXT, QUANTITIES, SPECIMEN_COLUMNS

Names = tuple[str, ...]
#: Not worth refusing a row for: a cell that is no number ("S3", "100-150") counts as unknown.
INCIDENTAL = (
    *("slump_mm", "spread_mm", "air_pct", "fresh_density_kg_m3", "dry_density_kg_m3"),
    *("humidity_pct", "temperature_c", "aggregate_absorption_pct"),
)

_WORDS = constants("words")
#: Columns of text, and columns that describe the result beside them.
LABELS = (
    *("mix", "source", "supplier", "study", "doi", "place", "flags", "key", "excluded", "note"),
    *(*MIX_TEXT, *CONDITION_TEXT, *SPECIMEN_COLUMNS, "addition_type", "admixture_type"),
    *("best_case", "reported_change"),
    *(
        "property",
        "value",
        "unit",
        "qualifier",
        "reported_value",
        "reported_unit",
        "sd",
        "cov",
        "n",
    ),
)
#: Amounts that are read for what they say of the others, and are not stored.
UNSTORED = ("admixture", "other_aggregate")
#: The columns that give a reported effect. A change is a reduction with the other sign.
EFFECT_COLUMNS = (*EFFECT_QUANTITIES, "change_low_pct", "change_high_pct", "reported_change")
COLUMNS = frozenset(
    (*LABELS, *UNSTORED, *CONSTITUENTS, "w_c", "declared_w_b", *EFFECT_COLUMNS, *QUANTITIES)
)
YES_NO = dict.fromkeys(_WORDS["cells"]["yes"], 1.0) | dict.fromkeys(_WORDS["cells"]["no"], 0.0)
DITTO = frozenset(_WORDS["cells"]["ditto"])
#: For each text column with fixed choices: a pattern for each choice.
CHOICES = {
    column: {choice: "|".join(map(re.escape, pieces)) for choice, pieces in choices.items()}
    for column, choices in _WORDS["choices"].items()
} | {"application": APPLICATION_WORDS}
#: What `export` and `query` add, which follows from the rest.
DERIVED = (
    *("collection", "bundled", "mix_key", "has_study", "named", "class", "batch", "corrections"),
    *("mix_place", "mix_note", "mix_study", "source_study", "author", "year", "title", "journal"),
    *("doi", "bibtex", "aliases"),
)
_LATIN, _NOT_LATIN = r"[a-z\xdf-\u024f]", r"[^\W\0-\u024f]"
_TOKEN = re.compile(rf"{_LATIN}+|\d+(?:[.,]\d+)?|{_NOT_LATIN}+|%|(?<!\d)/")
_WORD = re.compile(rf"(?<!{_LATIN}){_LATIN}{{5,40}}(?!{_LATIN})|{_NOT_LATIN}{{2,40}}")
_SHAPE = re.compile("|".join(SHAPE_WORDS.values()))
#: Units that stand against a word, as in "csMPa".
_UNITS = ("mpa", "psi", "kg", "kgm", "pct", "mm", "day", "days")


def _singular(word: str) -> str:
    return word[:-1] if len(word) > 4 and word.endswith("s") else word


def tokens(text: str) -> list[str]:
    """Split `plain` text into words and numbers, with plurals made singular."""
    return [_singular(word) for word in _TOKEN.findall(text.replace("n°", "no "))]


def subject_of(column: str) -> str:
    """Return a canonical column's constituent, or the column itself if it is about none."""
    stem = column.removesuffix("_kg_m3").removesuffix("_pct")
    return stem if stem in CONSTITUENTS else column


def without_unit(column: str) -> str:
    """Return a column's name without the unit at its end."""
    return re.sub(r"_(kg_m3|pct|mm|days|mg_l)$|(?<=temperature)_c", "", column)


def _phrases() -> tuple[dict[str, Names], frozenset[str]]:
    lists = [(subject_of(name), without_unit(name)) for name in COLUMNS]
    lists += [(subject_of(name), quantity.label) for name, quantity in QUANTITIES.items()]
    lists += [entry for language in _WORDS["headers"].values() for entry in language.items()]
    phrases: dict[str, Names] = {}
    fillers: set[str] = set()
    for key, listed in lists:
        found = ["".join(tokens(words)) for words in plain(listed).split(",")]
        if key == "filler":
            fillers.update(found)
        else:
            phrases |= dict.fromkeys(found, tuple(key.split(" or ")))
    return dict.fromkeys(fillers, ("filler",)) | phrases, frozenset(fillers)


#: Each phrase, without its spaces and punctuation, with what it may mean; and those that may
#: mean nothing.
PHRASES, FILLERS = _phrases()


def find_phrases(words: list[str]) -> tuple[list[str], list[str]]:
    """Return the known phrases, the longest first at each place, and the unknown words."""
    found, unknown, at = [], [], 0
    while at < len(words):
        spans = (words[at:end] for end in range(min(len(words), at + 6), at, -1))
        span = next((span for span in spans if "".join(span) in PHRASES), None)
        if re.fullmatch(r"(clas|type|grade) ([a-z]|ii+)", " ".join(words[at : at + 2])):
            span = words[at : at + 2]  # "Class C" is no cement
        elif span:
            found.append("".join(span))
        elif not words[at][0].isdigit():
            unknown.append(words[at])
        at += len(span) if span else 1
    return found, unknown


def with_spaces(text: str) -> str:
    """Part the known words that are run together in `plain` text: "coarseagg", "水泥用量"."""
    return _WORD.sub(lambda word: " ".join(_pieces(word[0])), text)


@lru_cache(maxsize=4096)
def _pieces(word: str) -> Names:
    chinese = word[0] > "\u4dff"
    # For each length of the word's start: how many characters are unknown, and its fewest pieces.
    best: dict[int, tuple[int, int, Names]] = {0: (0, 0, ())}
    for start in range(len(word)):
        for end in range(start + 1, len(word) + 1) if start in best else ():
            piece, (unknown, count, pieces) = word[start:end], best[start]
            known = _singular(piece) in PHRASES or piece in _UNITS or bool(_SHAPE.fullmatch(piece))
            if (known or len(piece) == 1) if chinese else (known and len(piece) > 1):
                longer = (unknown + (not known), count + 1, (*pieces, piece))
                best[end] = min(best.get(end, longer), longer)
    pieces = best[len(word)][2] if len(word) in best else (word,)
    # Any word may happen to consist of abbreviations.
    short = [len(piece) for piece in pieces if len(piece) < 4 and piece not in _UNITS]
    return (word,) if 2 in short and len(short) > 1 and not chinese else pieces


_STANDARDS = [
    (r"(?:nordtest )?(?:nt[ -]?b(?:uild)?|nt|nordtest)[ -]?492", "NT Build 492"),
    (r"(?:nordtest )?(?:nt[ -]?b(?:uild)?|nt|nordtest)[ -]?443", "NT Build 443"),
    *(
        (rf"(?:astm[ -]?c?|c)[ -]?{number}(?:-\d\d)?", f"ASTM C{number}")
        for number in (1202, 1556, 1585, 1876, 642)
    ),
    (r"astm[ -]?c[ -]?39", "ASTM C39"),
    (r"(?:aashto )?t[ -]?277", "ASTM C1202"),
    (r"(?:aashto )?t[ -]?358", "AASHTO T 358"),
    (r"(?:aashto )?(?:t[ -]?402|tp[ -]?119)", "AASHTO T 402"),
    *(
        (rf"(?:(?:bs|din|nf) )?en[ -]?{number}", f"EN {number}")
        for number in ("12390-18", "12390-11", "12390-12", "12390-3", "13295")
    ),
    (r"gb ?/? ?t? ?50082", "GB/T 50082"),
]
_STANDARD = re.compile(
    r"\b(?:" + "|".join(f"({pattern})" for pattern, _ in _STANDARDS) + r")(?:[:-]\d{4})?(?!\d)"
)
#: Looser words, which name a method once the property is known.
_KINDS_OF_TEST = {
    "dnssm": [(r"50082", "GB/T 50082 RCM"), (r"^d?rcmt?$", "RCM, variant not stated")],
    "carbonation_depth": [
        (r"50082", "GB/T 50082 carbonation"),
        (r"^natural$", "natural carbonation"),
        (r"^accelerated$", "accelerated carbonation, standard not stated"),
    ],
}


def find_standard(text: str) -> tuple[str | None, str]:
    """Return the test standard named within `plain` text, and the text without it."""
    found = _STANDARD.search(text)
    if not found:
        return None, text
    return _STANDARDS[(found.lastindex or 1) - 1][1], text.replace(found[0], " ")


@lru_cache(maxsize=1024)
def method_name(text: str, measured: str | None = None) -> str:
    """Return the vocabulary's name for a test method, or the text itself if it has none."""
    if text in METHODS:
        return text
    words = plain(text)
    standard = find_standard(words)[0]
    if standard in METHODS:
        return str(standard)
    if re.search(r"\b(natural|accelerated)\b", words) and "50082" not in words:
        words = carbonation_kind(words) or words
    for name, kinds in _KINDS_OF_TEST.items():
        for pattern, method in kinds:
            if re.search(pattern, words) and (measured == name or not (measured or standard)):
                return method
    return standard or text


def shelter_of(text: str) -> int | None:
    """Return 1 if the words say sheltered, 0 if they say unsheltered, else None."""
    if re.search(r"\b(un|non|not)[ -]?sheltered|exposed to rain", text, re.IGNORECASE):
        return 0
    return 1 if re.search(r"\bsheltered", text, re.IGNORECASE) else None
