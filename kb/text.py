"""Text as it is compared: without what differs from one typist to the next."""

import re
import unicodedata

_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "‐": "-", "×": "x", "·": " ", "∙": " ", "⋅": " ", "_": " "}
    | {"ω": "ohm", "μ": "u", "’": "'", "′": "'", "[": "(", "]": ")", "{": "", "}": "", "⁄": "/"}
)
_STRAY_BYTE = re.compile(r"[\ud800-\udfff]")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_RAISED = re.compile(r"(?<=10)(?=[⁻⁰¹²³⁴-⁹])")
#: The pattern of a DOI, without a prefix such as "doi:".
DOI = r"10\.\d{4,9}/\S+"


def readable(name: str) -> str:
    r"""Return a name that can be stored and shown: a byte that is not UTF-8 becomes ``\xe9``."""
    return _STRAY_BYTE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", name)


def plain(text: str) -> str:
    """Reduce text to lower case, without accents, raised digits or typographic signs."""
    text = unicodedata.normalize("NFKD", _RAISED.sub("^", text.replace("º", "°"))).lower()
    return " ".join(_NOT_ASCII.sub(_unless_a_mark, text).translate(_SIGNS).split())


def _unless_a_mark(found: re.Match[str]) -> str:
    return "" if unicodedata.category(found[0]) in ("Mn", "Cf") else found[0]


def folded(name: object) -> str | None:
    """Return a name without what typing varies: case, width, spaces and a final full stop."""
    text = unicodedata.normalize("NFKC", str(name)).casefold().rstrip(". ")
    return " ".join(text.split()) or None


def snake_case(name: str) -> str:
    """Return a typed name as the code spells it: "Fly-ash" is "fly_ash"."""
    return name.strip().lower().replace("-", "_").replace(" ", "_")
