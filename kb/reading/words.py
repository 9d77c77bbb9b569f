"""The words of headers and text cells, and what each stands for.

The names of measured quantities come from the vocabulary. Here are the columns that only the
reader knows, the abbreviations with two meanings, and the words that change nothing.
"""

import re
from functools import lru_cache

from ..mix.composition import CONSTITUENTS, OTHER
from ..text import plain
from ..treatments import APPLICATION_WORDS
from ..vocabulary import METHODS, QUANTITIES

#: Not worth refusing a row for: a cell that is no number ("S3", "100-150") counts as unknown.
INCIDENTAL = (
    *("slump_mm", "spread_mm", "air_pct", "fresh_density_kg_m3", "dry_density_kg_m3"),
    *("humidity_pct", "temperature_c", "aggregate_absorption_pct"),
)

# fmt: off
#: Columns of text, and columns that describe the result beside them.
LABELS = {
    "mix": "mixture|mix design|mix ref|mix reference|designation|notation|recipe|id|name|code|"
           "label|sample|no|nr|number|mischung|rezeptur|mélange|formule|mezcla|mistura|"
           "配合比|编号",
    "source": "ref|reference|paper|citation key|bibkey|quelle|author|文献|来源",
    "supplier": "producer|manufacturer|vendor|plant|lieferant|hersteller|fournisseur|proveedor|"
                "leverancier|供应商",
    "study": "", "place": "", "flags": "", "key": "", "excluded": "",
    "note": "comment|remark|observation|bemerkung|remarque|备注",
    "material": "mortar or concrete|concrete or mortar",
    "cement_type": "type of cement|binder type|cement class|zementart|type de ciment|水泥品种",
    "addition_type": "scm type|type of scm|type of addition",
    "method": "test|standard|norm|verfahren|prüfverfahren|méthode",
    "specimen": "shape|specimen shape",
    "zone": "exposure zone",
    "treatment": "group",
    "application": "application method|treatment method",
    "organism": "bacteria|bacterium|strain|species", "trial": "experiment",
    "property": "parameter|quantity|measurement|measure|variable",
    "value": "result|wert|ergebnis|valeur", "unit": "einheit|unité|unidad|单位", "qualifier": "",
    "reported_value": "", "reported_unit": "",
    "sd": "", "cov": "", "n": "replicates|number of specimens|no of specimens|specimens tested",
}
#: Numbers that are read, but stored under another name or with a reported effect.
_NUMBERS = {
    "w_c": "water/cement|water to cement|water to cement alone|wcr|w/z|e/c|水灰比",
    "declared_w_b": "",
    "reduction_low_pct": "", "reduction_high_pct": "",
    OTHER: "scm|addition|rice husk ash|rha|glass powder|nano silica|zeolite|palm oil fuel ash|pofa|"
           "bagasse ash|steel slag powder|marble powder|quartz powder|quartz flour|filler",
}
#: Headers with two meanings. The unit, the other columns or the values may leave only one.
_AMBIGUOUS = {
    "fa|fac": ("fly_ash", "fine_aggregate"),
    "s": ("fine_aggregate", "slag"),
    "cs": ("strength", "surface_chloride"),
    "t|time": ("exposure_days", "age_days", "temperature_c"),
    "d|dcl|diffusivity|diffusion|扩散系数|氯离子扩散系数": ("dnssm", "bulk_diffusion"),
    "cc": ("co2_pct", "metakaolin", "cement"),
    "depth": ("carbonation_depth",),
}
#: What `export` and `query` add, which follows from the rest.
DERIVED = (
    "collection", "bundled", "mix_key", "has_study", "named", "class", "batch", "corrections",
    "mix_place", "mix_note", "mix_study", "source_study", "author", "year", "title", "journal",
    "doi", "bibtex", "aliases",
)

_FILLERS = """
    a an the of at in on by for per to and with after as content dosage dose amount quantity mass
    weight proportion share level ratio replacement substitution total mean average avg measured
    tested test testing result value coefficient coeff coef concentration conc number no nr id
    name code label mix mixture concrete sample specimen material type class grade f i ii
    declared nominal free effective eff added mixing batch net ssd dry natural crushed river
    washed manufactured ordinary ground granulated densified undensified condensed powder agent
    admixture high mid range aggregate agg chloride ion non steady state rapid electrical
    cycle period ambient annual seawater solution slurry solid initial before residual passed
    fresh x age used design condition environment 用量 掺量
"""
#: Beside a material's name, these show that the column is not its amount.
_NOT_AN_AMOUNT = """
    price cost eur usd gbp density gravity sg bulk unit specific co gwp carbon embodied emission
    fineness modulus blaine moisture absorbed absorption cao sio so loi alkali passing retained size
    max maximum min minimum limit required target tolerance reduction demand steel copper
    equivalent eq strength fibre fiber paste volume void loss purity activity lightweight
    additional extra compensation compensating
"""
_NOT_A_RESULT = """
    tensile split splitting flexural bond shear characteristic specified required target limit max
    maximum min minimum predicted calculated estimated model relative loss gain cement class design
    cycle treated micp bacteria bacterial cracked heated secondary
"""
# fmt: on


def tokens(text: str) -> list[str]:
    """Split `plain` text into words and numbers, with plurals made singular."""
    words = re.findall(
        r"[a-zß]+|\d+(?:[.,]\d+)?|[^\W\da-z]+|%", re.sub("(用量|掺量)", r" \1", text)
    )
    return [word[:-1] if len(word) > 4 and word.endswith("s") else word for word in words]


FILLERS = frozenset(tokens(_FILLERS))
NOT_AN_AMOUNT = frozenset(tokens(_NOT_AN_AMOUNT))
NOT_A_RESULT = frozenset(tokens(_NOT_A_RESULT))


def subject_of(column: str) -> str:
    """Return a canonical column's constituent, or the column itself if it is about none."""
    stem = column.removesuffix("_kg_m3").removesuffix("_pct")
    return stem if stem in CONSTITUENTS else column


def without_unit(column: str) -> str:
    """Return a column's name without the unit at its end."""
    return re.sub(r"_(kg_m3|pct|mm|days|mg_l)$|(?<=temperature)_c", "", column)


def _phrases() -> dict[str, tuple[str, ...]]:
    spellings = {
        (subject_of(name),): [quantity.label, *quantity.synonyms]
        for name, quantity in reversed(QUANTITIES.items())
    }
    spellings |= {(name,): words.split("|") for name, words in (LABELS | _NUMBERS).items()}
    for (name,), words in spellings.items():
        words.append(without_unit(name))
    pairs = [*spellings.items(), *((names, w.split("|")) for w, names in _AMBIGUOUS.items())]
    phrases = {"".join(tokens(plain(word))): names for names, words in pairs for word in words}
    return {phrase: names for phrase, names in phrases.items() if phrase}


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
        (r"\bnatural\b", "natural carbonation"),
        (r"\baccelerated\b", "accelerated carbonation, standard not stated"),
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


#: For each text column with fixed choices: a pattern for each choice.
CHOICES: dict[str, dict[str, str]] = {
    "material": {"mortar": "mort[ae]r|mortier", "paste": "paste", "concrete": "concrete|beton"},
    "zone": {
        "submerged": "submer|immers|underwater|x[sd]2",
        "tidal": "tid[ae]",
        "splash": "splash|x[sd]3",
        "spray": "spray|atmospher|airborne|x[sd]1",
    },
    "application": APPLICATION_WORDS,
}
