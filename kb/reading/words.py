"""The words of headers and text cells, and what each stands for.

The names of measured quantities come from the vocabulary, and the other words from
``seeds/constants/words.toml``.
"""

import re
from functools import lru_cache

from ..mix.composition import CONSTITUENTS
from ..mix.conditions import carbonation_kind
from ..paths import constants
from ..text import plain
from ..treatments import APPLICATION_WORDS
from ..vocabulary import METHODS, QUANTITIES

#: Not worth refusing a row for: a cell that is no number ("S3", "100-150") counts as unknown.
INCIDENTAL = (
    *("slump_mm", "spread_mm", "air_pct", "fresh_density_kg_m3", "dry_density_kg_m3"),
    *("humidity_pct", "temperature_c", "aggregate_absorption_pct"),
)

_WORDS = constants("words")
#: Columns of text, and columns that describe the result beside them.
LABELS: dict[str, list[str]] = _WORDS["labels"]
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


def tokens(text: str) -> list[str]:
    """Split `plain` text into words and numbers, with plurals made singular."""
    words = re.findall(
        r"[a-zß]+|\d+(?:[.,]\d+)?|[^\W\da-z]+|%", re.sub("(用量|掺量)", r" \1", text)
    )
    return [word[:-1] if len(word) > 4 and word.endswith("s") else word for word in words]


FILLERS = frozenset(tokens(" ".join(_WORDS["fillers"])))
NOT_AN_AMOUNT = frozenset(tokens(" ".join(_WORDS["not_an_amount"])))
NOT_A_RESULT = frozenset(tokens(" ".join(_WORDS["not_a_result"])))


def subject_of(column: str) -> str:
    """Return a canonical column's constituent, or the column itself if it is about none."""
    stem = column.removesuffix("_kg_m3").removesuffix("_pct")
    return stem if stem in CONSTITUENTS else column


def without_unit(column: str) -> str:
    """Return a column's name without the unit at its end."""
    return re.sub(r"_(kg_m3|pct|mm|days|mg_l)$|(?<=temperature)_c", "", column)


def _phrases() -> dict[str, tuple[str, ...]]:
    spellings = {
        subject_of(name): [quantity.label, *quantity.synonyms]
        for name, quantity in reversed(QUANTITIES.items())
    }
    spellings |= LABELS | _WORDS["numbers"]
    pairs = [((name,), [*words, without_unit(name)]) for name, words in spellings.items()]
    pairs += [(tuple(entry["meanings"]), entry["words"]) for entry in _WORDS["ambiguous"]]
    return {"".join(tokens(plain(word))): names for names, words in pairs for word in words}


#: Each phrase, without its spaces and punctuation, with what it may mean.
PHRASES = _phrases()

_STANDARDS = [
    (r"(?:nordtest )?(?:nt[ -]?b(?:uild)?|nt|nordtest)[ -]?492", "NT Build 492"),
    (r"(?:nordtest )?(?:nt[ -]?b(?:uild)?|nt|nordtest)[ -]?443", "NT Build 443"),
    *(
        (rf"(?:astm[ -]?c?|c)[ -]?{number}(?:-\d\d)?", f"ASTM C{number}")
        for number in (1202, 1556, 1585, 642)
    ),
    (r"astm[ -]?c[ -]?39", "ASTM C39"),
    (r"(?:aashto )?t[ -]?277", "ASTM C1202"),
    (r"(?:aashto )?t[ -]?358", "AASHTO T 358"),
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
