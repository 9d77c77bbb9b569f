"""Cement designations as people write them, and the additions inside a blended cement.

The ranges are those of EN 197-1 and -5, ASTM C595, GB 175 and IS 455 and 1489. They were not
checked against the standards' own texts.
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from .vocabulary import ADDITIONS, Range

#: An addition whose amount the designation gives but not its kind, as in "CEM II/B-M".
UNNAMED = "unnamed"


@dataclass(frozen=True)
class Cement:
    """What a designation says about a cement.

    Attributes
    ----------
    family : str or None
        Such as "CEM I", "CEM III/B", "P·O", "Type IL" or "Portland". None if not recognised.
    strength_class : float or None
        32.5, 42.5, 52.5 or 62.5 MPa.
    rapid : bool
        Whether the class ends in R.
    additions : mapping
        The lowest and highest share of each addition, % of the cement. P·O and P·II are not
        split: the literature counts their additions as cement.
    """

    family: str | None = None
    strength_class: float | None = None
    rapid: bool = False
    additions: Mapping[str, Range] = field(default_factory=dict)

    @property
    def chinese(self) -> bool:
        """Whether this is one of GB 175's types."""
        return self.family is not None and self.family.startswith("P·")


# fmt: off
_LETTERS = {
    "S": "slag", "V": "fly_ash", "W": "fly_ash", "D": "silica_fume", "L": "limestone",
    "LL": "limestone", "P": "natural_pozzolan", "Q": "natural_pozzolan", "T": "natural_pozzolan",
}
_EN_RANGES: dict[str, dict[str, Range]] = {
    "II": {"A": (6, 20), "B": (21, 35), "C": (36, 50), "": (6, 35)},
    "III": {"A": (36, 65), "B": (66, 80), "C": (81, 95), "": (36, 80)},
    "IV": {"A": (11, 35), "B": (36, 55), "": (11, 55)},
    "V": {"A": (18, 30), "B": (31, 49), "": (18, 49)},
    "VI": {"": (6, 20)},
}
_ASTM_RANGES: dict[str, Range] = {"L": (5, 15), "S": (25, 70), "P": (15, 40), "T": (20, 70)}
#: Designations with fixed additions: pattern, family, additions. The first match counts.
_NAMED: list[tuple[str, str, dict[str, Range]]] = [
    (r"P ?(II|2)\b", "P·II", {}),
    (r"P ?(I|1)\b", "P·I", {}),
    (r"P ?[O0]\b", "P·O", {}),
    (r"P ?S ?B\b", "P·S·B", {"slag": (50, 70)}),
    (r"P ?S ?A\b", "P·S·A", {"slag": (20, 50)}),
    (r"P ?S\b", "P·S", {"slag": (20, 70)}),
    (r"P ?F\b", "P·F", {"fly_ash": (20, 40)}),
    (r"P ?P\b", "P·P", {"natural_pozzolan": (20, 40)}),
    (r"P C\b", "P·C", {UNNAMED: (20, 50)}),
    (r"LC ?3\b", "LC3", {"metakaolin": (25, 35), "limestone": (10, 20)}),
    (r"(PPC|PORTLAND POZZOLANA?)\b", "PPC", {"fly_ash": (15, 35)}),
    (r"(PSC|PORTLAND SLAG)\b", "PSC", {"slag": (25, 70)}),
    (r"(PLC|GUL|PORTLAND LIMESTONE)\b", "Type IL", {"limestone": (5, 15)}),
    (
        r"((ORDINARY )?PORTLAND|O?PC|SRPC|GU|(PORTLAND )?(TYPE |T )?(I{1,3}|IV|V|[1-5])A?"
        r"( (II|V|2))?)( (PORTLAND|CEMENT|GRADE|[345]3|MH|LA))* *$",
        "Portland",
        {},
    ),
]
# fmt: on
_CLASS = re.compile(r"(?<![1-9])([3-6]2)(?:[.,·∙ ]?5 ?(R|N|L)?|(R|N))(?![\dA-Z])")
_EN = re.compile(r"(?:CEM ?|C(?=II))(VI|IV|V|III|II|I|[1-5])(?: ?([ABC]))?\b(.*)")
_ASTM = re.compile(r"(?:TYPE )?[I1]([LSPT])(?![A-Z])(.*)")
_STANDARD = re.compile(r"\b(ASTM|AASHTO|(BS )?EN|CSA|GB|IS(?= ?\d{3}))( ?[CMA]? ?\d{2,5}( 1\b)?)?")


@lru_cache(maxsize=4096)
def parse_cement(text: object) -> Cement:
    """Read a designation such as "CEM III/B 42.5N", "Type I/II", "IL(10)" or "P·O 42.5R".

    Anything else, a missing value included, gives a `Cement` whose ``family`` is None.
    """
    if not isinstance(text, str) or "+" in text:  # "CEM I + 50 % slag" is no one cement
        return Cement()
    name = unicodedata.normalize("NFKC", text).upper()  # also turns the numeral Ⅱ into II
    grade = _CLASS.search(name)
    name = re.sub(r"[^A-Z\d]+", " ", _CLASS.sub(" ", name))
    name = " ".join(_STANDARD.sub(" ", name).split())
    cement = _european(name) or _american(name) or _named(name)
    if grade is None:
        return cement
    return replace(cement, strength_class=int(grade[1]) + 0.5, rapid="R" in grade.groups())


def _european(name: str) -> Cement | None:
    found = _EN.search(name)
    if not found:
        return None
    numeral = dict(zip("12345", ("I", "II", "III", "IV", "V"), strict=True)).get(found[1], found[1])
    level = found[2] or ""
    if numeral == "I":
        return Cement("CEM I")
    if level not in _EN_RANGES[numeral]:
        return None
    low, high = _EN_RANGES[numeral][level]
    kinds = list(dict.fromkeys(_LETTERS[word] for word in found[3].split() if word in _LETTERS))
    additions: dict[str, Range] = {}
    if numeral == "III":
        kinds = ["slag"]
    elif numeral in ("V", "VI"):
        additions["slag"] = (low, high) if numeral == "V" else (31, 59)
        kinds = [kind for kind in kinds if kind != "slag"]
    if "silica_fume" in kinds:  # never more than 10 %, whatever else is there
        kinds.remove("silica_fume")
        additions["silica_fume"] = (6, 10)
        low, high = (max(low - 6, 0), high - 10) if kinds else (0, 0)
    if high:
        kinds = kinds or [UNNAMED]
        additions |= dict.fromkeys(kinds, (low / len(kinds), high / len(kinds)))
    return Cement(f"CEM {numeral}/{level}".rstrip("/"), additions=additions)


def _american(name: str) -> Cement | None:
    found = _ASTM.match(name)
    if not found:
        return None
    letter, rest = found.groups()
    stated = re.findall(r"\b([LSP]?) ?(\d\d?)\b", rest)
    additions: dict[str, Range] = {
        _LETTERS.get(kind or letter.strip("T"), UNNAMED): (float(share), float(share))
        for kind, share in stated
    }
    if not additions or sum(high for _, high in additions.values()) > 95:
        additions = {_LETTERS.get(letter.strip("T"), UNNAMED): _ASTM_RANGES[letter]}
    return Cement(f"Type I{letter}", additions=additions)


def _named(name: str) -> Cement:
    for pattern, family, additions in _NAMED:
        if re.match(pattern, name):
            return Cement(family, additions=additions)
    return Cement()


def cements_of(rows: pd.DataFrame) -> tuple[np.ndarray, list[Cement]]:
    """Return each row's position in a list of the distinct cements, and that list."""
    codes, names = pd.factorize(rows["cement_type"], use_na_sentinel=False)
    return codes, [parse_cement(name) for name in names]


def binder_shares(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the shares of the binder, in %, with a blended cement's additions counted in.

    Parameters
    ----------
    rows : DataFrame
        ``cement_type`` and the ``*_pct`` columns, as batched. An addition that is not given
        counts as absent.

    Returns
    -------
    DataFrame
        Aligned with `rows`, with no missing values. ``cement_pct`` (the Portland part), one
        ``<addition>_pct`` for each addition at the middle of its range, and ``unnamed_pct``
        (additions of unstated kind) sum to 100. Each ``<addition>_sd`` is the standard deviation
        that the designation's range leaves.
    """
    batched = {name: rows[f"{name}_pct"].to_numpy(float, na_value=np.nan) for name in ADDITIONS}
    batched = {name: np.nan_to_num(share) for name, share in batched.items()}
    rest = np.maximum(100 - sum(batched.values()), 0)
    cement = np.fmin(rows["cement_pct"].to_numpy(float, na_value=np.nan), rest)
    batched[UNNAMED] = np.where(rest - cement > 1.5, rest - cement, 0)  # less is only rounding
    cement = rest - batched[UNNAMED]

    codes, cements = cements_of(rows)
    shares, spreads = {}, {}
    for name, share in batched.items():
        ranges = np.array([c.additions.get(name, (0, 0)) for c in cements], float).reshape(-1, 2)
        low, high = ranges[codes].T * cement / 100
        shares[f"{name}_pct"] = share + (low + high) / 2
        spreads[f"{name}_sd"] = (high - low) / np.sqrt(12)
    portland = np.maximum(100 - sum(shares.values()), 0)
    return pd.DataFrame({"cement_pct": portland, **shares, **spreads}, index=rows.index)
