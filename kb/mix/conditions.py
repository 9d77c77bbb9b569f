"""What the conditions of a test mean: its specimen's shape, its CO₂, its exposure and its age.

Records keep their text as it was reported. Only these functions turn that text into a category.
"""

import re

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask, Objects, each_distinct, first_of, floats, is_filled, texts
from ..scales import CLASS_AGE_DAYS
from ..text import plain
from ..vocabulary import AIR_CO2_PCT, NATURAL_CO2_PCT, TYPICAL_METHODS

#: The age, in days, of a test that states none.
USUAL_AGE_DAYS = 28.0
#: The test of EN 12390-12: its length in days, and its CO₂ in %.
CARBONATION_TEST = (70.0, 3.0)
#: Properties that develop in an exposure, whose time is ``exposure_days``.
EXPOSED = ("carbonation_depth", "surface_chloride", "bulk_diffusion")
#: A specimen that has had none of these is unexposed.
EXPOSURES = (
    *("freeze_thaw_cycles", "wet_dry_cycles"),
    *("exposure_days", "chloride_mg_l", "sulfate_mg_l"),
)
#: The words for each shape, in lower case and without accents.
SHAPE_WORDS = {
    "cube": r"cub(?:es?|os?|ett[oi]|iques?|ical|ic[oa]s?|ic(?! [my]))?|wue?rfeln?"
    r"|kub(?:e[nr]?|us|ussen)?|terning(?:er)?|kuutio|kostk[ai]|krychle|kup|куб|立方体?",
    "cylinder": r"[czs][yi]l(?:ind(?:ers?|res?|r[oi]s?|rar|ir|eri|ri(?:cal|ques?|c[oa]s?)))"
    r"|[cz]yls?|walec|цилиндр|[圆圓円]柱体?",
    "prism": r"prism(?:s|es?|as?|en)?|beams?|棱柱体?",
    "core": r"cores?|bohrkerne?|carottes?",
    "disc": r"dis[ck]s?",
}

_SHAPES = {
    shape: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])") for shape, words in SHAPE_WORDS.items()
}
_SIZES = re.compile(r"(\d+(?:\.\d+)?)x(\d+(?:\.\d+)?)(?:x(\d+(?:\.\d+)?))?")
#: The CO₂, in %, that a method prescribes. An accelerated test of no standard has none.
_METHOD_CO2_PCT = {
    r"12390-12|1920-12": CARBONATION_TEST[1],
    r"13295": 1.0,
    r"50082(?!.*(rcm|migrat|charge|flux|frost|freez))": 20.0,  # it holds other tests too
}


def specimen_shape(text: object) -> str | None:
    """Return the one shape of `SHAPE_WORDS` that a text names, or that its sizes show.

    "Würfel", "150 mm cube" and "150×150×150" are all "cube", and "4x8 in." is "cylinder".
    """
    words = re.sub(r"(?<=\d) ?(mm|cm|in\b\.?|\")", " ", plain(str(text)))
    named = [shape for shape, pattern in _SHAPES.items() if pattern.search(words)]
    if named:
        return named[0] if len(named) == 1 and not re.search(r"\bno[tn]\b", words) else None
    if re.search(r"[øφ⌀∅]|\bdia", words):
        return "cylinder"
    sizes = _SIZES.search(re.sub(r"\s*[x×*/]\s*", "x", words))
    if not sizes:
        return None
    if sizes[3]:
        return "cube" if len(set(sizes.groups())) == 1 else "prism"
    return "cylinder" if float(sizes[2]) == 2 * float(sizes[1]) else None


def unknown_shape(text: str) -> bool:
    """Whether text has a word that names no shape. A size alone leaves the shape unstated."""
    words = re.sub(r"\b(mm|cm|in|inch)\b|(?<=\d)(mm|cm|in|x)", "", plain(text))
    return not specimen_shape(text) and bool(re.search(r"[^\W\d]{2}", words))


def specimen_shapes(tests: pd.DataFrame) -> Objects:
    """Return each test's `specimen_shape`, or None."""
    return each_distinct(texts(tests, "specimen"), specimen_shape)


def carbonation_kind(method: str) -> str | None:
    """Return "natural" or "accelerated", if a method's words say which."""
    words, fast = plain(method), r"(?:a[ck]+eler|beschleunig|schnell|versneld)"
    if re.search(rf"\b(?:non|not|un)[ -]?{fast}", words):
        return "natural"
    if re.search(rf"\b{fast}", words):  # "accelerated, after natural curing"
        return "accelerated"
    return "natural" if re.search(r"\bnatu+r(al|el|lich|lijk)|12390-10", words) else None


def co2_pct(tests: pd.DataFrame) -> Floats:
    """Return each test's CO₂ concentration: as stated, else that of its method, else NaN."""

    def prescribed(method: str) -> float | None:
        in_air = AIR_CO2_PCT if carbonation_kind(method) == "natural" else None
        found = (x for pattern, x in _METHOD_CO2_PCT.items() if re.search(pattern, plain(method)))
        return in_air or next(found, None)

    by_method = each_distinct(texts(tests, "method"), prescribed, float)
    return first_of(floats(tests, "co2_pct"), by_method)


def accelerated(tests: pd.DataFrame) -> Floats:
    """Return 1 for accelerated carbonation, 0 for natural, and NaN where nothing says which."""
    co2 = co2_pct(tests)
    said = each_distinct(texts(tests, "method"), carbonation_kind) == "accelerated"
    return np.select([co2 <= NATURAL_CO2_PCT, (co2 > NATURAL_CO2_PCT) | said], [0.0, 1.0], np.nan)


def exposed(tests: pd.DataFrame) -> Mask:
    """Say which specimens had frost, salts or another exposure before their test."""
    return np.any([floats(tests, name) > 0 for name in EXPOSURES], axis=0)


def treated(tests: pd.DataFrame) -> Mask:
    """Say which specimens were treated. A control was not."""
    names = texts(tests, "treatment")
    return is_filled(names) & (names != "")


def typical(tests: pd.DataFrame) -> Mask:
    """Say which values are published as typical ones."""
    return each_distinct(texts(tests, "method"), TYPICAL_METHODS.__contains__, bool)


def plain_values(results: pd.DataFrame) -> Mask:
    """Say which results speak for their mix: those of untreated specimens that are no bound."""
    return ~treated(results) & ~results["qualifier"].isin(["<", ">"]).to_numpy()


def age_at_test(age_days: Floats) -> Floats:
    """Return the ages, with `USUAL_AGE_DAYS` for a test that states none."""
    return np.where(np.isnan(age_days), USUAL_AGE_DAYS, age_days)


def at_28_days(age_days: Floats) -> Mask:
    """Say which tests count as 28-day ones."""
    ages = age_at_test(age_days)
    return (ages >= CLASS_AGE_DAYS[0]) & (ages <= CLASS_AGE_DAYS[1])
