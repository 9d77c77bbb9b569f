"""What was done to a specimen: nothing, a medium alone, bacteria (MICP), or something else.

A record keeps its treatment as text, because its key is a hash of that text. The category is
derived from the text wherever it is needed.
"""

import re
from enum import StrEnum
from functools import lru_cache

from .text import plain
from .vocabulary import Quantity


class Treatment(StrEnum):
    """The categories of treatment. Only a control counts as untreated."""

    CONTROL = "control"
    MEDIUM = "medium"
    MICP = "micp"
    OTHER = "other"


class Direction(StrEnum):
    """What a source says of the treated result where it gives no figure."""

    LOWER = "lower"
    NONE = "no change"
    HIGHER = "higher"


#: The numbers of a reported effect. Its two values stay in their source's unit.
EFFECT_QUANTITIES = {
    name: Quantity(name, label, unit, limits, limits)
    for name, label, unit, limits in (
        ("control_value", "control value", "", (1e-30, 1e15)),
        ("treated_value", "treated value", "", (0, 1e15)),
        ("reduction_low_pct", "reduction", "%", (-1000, 100)),
        ("reduction_high_pct", "reduction", "%", (-1000, 100)),
    )
}
#: Marks a result that its source gives as "up to", or as its optimum.
BEST_CASE = Quantity("best_case", "best case", "0 or 1", (0, 1), (0, 1))

#: The words for each way of applying a treatment.
APPLICATION_WORDS = {
    "mixed-in": r"mix|incorporat|\bcast|bulk",
    "surface": "surface|soak|spray|brush|immers|coat|pond|topical|paint|impregn|superfici|spruh"
    r"|oberflach|\bdip",
}
#: The spellings that are stored under their category's name. Keys hash it, so these never change.
_STORED_AS = {
    "medium": r"^((nutrient|culture|growth|cementation) )?(medi(um|a)|broth)"
    r"([ -](only|alone|control))?$|abiotic|(no|without) bacteria",
    "micp": r"^(micp|bacterial?|bio-?deposition|bio)([ -]?treat(ed|ment))?$|^treated$",
}

_NOT = r"(?:not?|non|un?|on?|without|w o|before|ohne|nicht|keine?|sans|sin|sem|nao|senza|zonder)"
_TREATED = r"(?:(?:surface )?(?:treat|coat|spray|seal)|be?handl|behandel|trait|tratt?a|micp)\w*"
_CELLS = r"(?:(?:ba[ck]ter|batteri|microb|spore)\w*|cells|cfu)"
# fmt: off
#: What the words of a name can be. Each is taken out of the name in this order. A word of
#: "doubt" puts the whole name in doubt, and a "vague" one only if nothing else explains it.
_WORDS = {
    "sterile": r"abiotic\w*|sterile|(?:un|non ?)inoculated",
    "no bacteria": rf"{_NOT} {_CELLS}|(?:{_CELLS}|cell|micp) free",
    "control": rf"{_NOT} ?{_TREATED}|[ck]ontr?ol\w*|ctrl?|ctl|ref|referen\w+|blank|plain|baseline"
               r"|as cast|temoins?|testigo|patron|riferimento|nullprobe"
               r"|контрол\w*|未处理|无处理|对照组?|空白组?",
    "agent": r"dead|killed|autoclaved|inactivated|uv (?:treated|irradiated)|non ?viable|enzym\w*"
             r"|eicp|sil(?:ox)?an[eo]?s?|silicate|epoxy",
    "bacteria": rf"{_CELLS}|mi[ck]ro ?organism\w*|mikrob\w*|mi[ck]c?p|\w*bacillus|sporosarcina"
                r"|pasteurii|subtilis|sphaericus|megaterium|cohnii|cereus|\w*(?:微生物|细菌|菌液)\w*"
                r"|^bio$|bio ?(?:treat|depos|cement|mineral|calci|consolid|grout)\w*",
    "medium": r"medi(?:um|a|o)|broth|nutri\w+|nahr\w+|milieu|meio|urea|yeast extract"
              r"|calcium lactate|cementation|precursors?|培养基|营养液",
    "only": r"only|alone|nur|seule?|solo|so|apenas",
    "doubt": r"not?|non|without|sham|placebo|mock|negative|positive",
    "vague": r"water|h o|wasser|eau|agua|saline|distilled|deioni[sz]ed|tap|standard|normal"
             r"|conventional|ordinary|original|base|c|r|nt|ut|ca ?cl"
             r"|calcium (?:chloride|nitrate|acetate|source)",
    "filler": r"groups?|specimens?|samples?|concrete|mortar|mix|series|with|and|in|de|x|solution"
              r"|culture|growth|treat(?:ed|ment)",
    "application": rf"\w*(?:{'|'.join(APPLICATION_WORDS.values())})\w*",
}
# fmt: on


@lru_cache(maxsize=1024)
def category_of(text: str | None) -> Treatment | None:
    """Return the category of a treatment's name, or None if it may or may not be a control.

    "Water only" and "no bacteria" are such names. One that starts with "other:" is never in doubt.
    """
    name = plain(text or "")
    if re.fullmatch(r"-*|/|0( ?%)?|no|none|nil|false|nein|non|keine|ohne|aucun|ninguno|无", name):
        return Treatment.CONTROL
    if name.startswith("other:"):
        return Treatment.OTHER
    if re.search(r"(?<![\d.,^e+])0 ?(%|cells|cfu)", name):  # a dose of nothing
        return None
    rest, says = " ".join(re.findall(r"[^\W\d_]+", name)), set()
    for meaning, pattern in _WORDS.items():
        rest, count = re.subn(rf"\b(?:{pattern})\b", " ", rest)
        if count:
            says.add(meaning)
    unknown = bool(rest.strip()) or "agent" in says

    if "bacteria" in says and not says & {"agent", "sterile", "no bacteria"}:
        if re.search(r"^(bacterial|micp) (\w+ )?(medi(um|a)|nutrient)", name):  # for or with them?
            return Treatment.MEDIUM if "only" in says else None
        return None if says & {"control", "doubt"} else Treatment.MICP
    if ("medium" in says and not unknown) or "abiotic" in name:
        return Treatment.MEDIUM
    if says & {"sterile", "no bacteria", "doubt"}:
        return None
    if "control" in says:
        return None if unknown or says & {"vague", "application"} else Treatment.CONTROL
    return None if "vague" in says and not unknown else Treatment.OTHER


def stored_treatment(text: str) -> str | None:
    """Return the text under which a treatment is stored. A control has none."""
    if category_of(text) is Treatment.CONTROL:
        return None
    name = plain(text).replace("_", " ")
    if name.startswith("other:"):
        return text
    return next((key for key, pattern in _STORED_AS.items() if re.search(pattern, name)), text)


def question_about(text: str) -> tuple[str, str]:
    """Return the message and the fix for a name that has no category."""
    return (
        f"'{text}' could be a control or a treatment.",
        f"Write control, medium only, MICP, or 'other: {text}'.",
    )


def application_in(text: str) -> str | None:
    """Return the one application that a name such as "Bacteria spray" gives, if it does."""
    found = [key for key, words in APPLICATION_WORDS.items() if re.search(words, plain(text))]
    return found[0] if len(found) == 1 else None
