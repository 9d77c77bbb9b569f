"""Conditions such as ``"w_b<0.45"`` as SQL, and the checks of a typed column, text or date."""

import math
import re
from collections.abc import Iterable
from datetime import date
from typing import Any

from ..checks import suggestion
from ..messages import MixlifeError
from ..store.columns import BOOLEANS, NUMBERS, RECORD, REPORTED
from ..vocabulary import PROPERTIES

#: A condition in SQL, with the values that it binds.
Clause = tuple[str, list[Any]]
MAX_CONDITIONS = 100
_CONDITION = re.compile(r"([^<>=!~≤≥≠]+)(<=|>=|!=|<>|==|!~|[<>=~≤≥≠])(.*)", re.DOTALL)
_SIGNS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
# Only an "and" or a comma that another condition follows is a separator: "a, b" is a value.
_AND = re.compile(
    r"""("[^"]*"|(?<=[=~\s])'[^']*')|(?:\sand\s|&&?|,)(?=\s*[\w/]+\s*[<>=!~≤≥≠])""", re.I
)
_TRUTH = {"true": 1, "yes": 1, "false": 0, "no": 0}
_UNKNOWN = ("", "none", "null", "unknown")
_EXAMPLE = 'Write a column, a sign (< <= = != >= > ~) and a value, as in "w_b<0.45".'


def clauses_of(where: Iterable[str]) -> list[Clause]:
    """Return the SQL of each condition. One text may hold several."""
    texts = [part for text in where for part in _split(text)]
    if len(texts) > MAX_CONDITIONS:
        raise MixlifeError(f"At most {MAX_CONDITIONS} conditions are taken. For more, use sql.")
    return [_parse_condition(text) for text in texts]


def _parse_condition(text: str) -> Clause:
    """Return the SQL of one condition.

    ``~`` means "contains", text is compared in any letter case, and ``=none`` finds the records
    that lack a value. A property's name stands for its value: ``dnssm<5``.
    """
    match = _CONDITION.fullmatch(storable(text).strip())
    if not match:
        raise MixlifeError(f"The condition '{text}' cannot be read. {_EXAMPLE}")
    name = column_named(match[1], [*RECORD, *REPORTED, *PROPERTIES])
    sign, value = _SIGNS.get(match[2], match[2]), match[3].strip()
    if name in PROPERTIES:
        clause, values = _parse_condition(f"value{sign}{value}")
        return f"property = ? AND {clause}", [name, *values]
    if value.lower() in _UNKNOWN and sign in ("=", "!="):
        return f"coalesce({name}, '') {sign} ''", []
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1]
    if name in NUMBERS or name in BOOLEANS or name == "batch":
        if "~" in sign:
            raise MixlifeError(f"In '{text}', ~ looks for text, but {name} is a number.")
        # Derived values carry rounding noise: 171 / 380 must equal 0.45.
        return f"round({name}, 9) {'IS NOT' if sign == '!=' else sign} ?", [_number(value, text)]
    if "~" in sign:
        found = f"instr(lower(coalesce({name}, '')), lower(?))"
        return (found if sign == "~" else f"NOT {found}"), [value]
    if name.endswith("_date"):
        return f"{name} {'IS NOT' if sign == '!=' else sign} ?", [checked_date(name, value)]
    if sign not in ("=", "!="):
        raise MixlifeError(f"In '{text}', {name} is text. Compare it with =, != or ~ (contains).")
    return f"coalesce({name}, '') {sign} ? COLLATE NOCASE", [value]


def column_named(text: str, columns: list[str]) -> str:
    """Return the column of that name, whatever its letter case or word separator."""
    name = re.sub(r"[\s/-]+", "_", text.strip().lower())
    if name not in columns:
        raise MixlifeError(
            f"No column is called '{text.strip()}'.{suggestion(name, columns)} "
            "docs/methods.md#the-columns-of-a-record lists the columns."
        )
    return name


def storable(text: str) -> str:
    """Refuse the undecodable bytes that a shell can pass, which SQLite cannot hold."""
    if re.search("[\ud800-\udfff]", text):
        raise MixlifeError(f"{text!a} is not valid text.")
    return text


def checked_date(name: str, text: str) -> str:
    """Return a date as it is stored. A spreadsheet may have added midnight to it."""
    try:
        return date.fromisoformat(re.sub("[ T]00:00(:00)?$", "", text)).isoformat()
    except ValueError:
        raise MixlifeError(f"{name} must be a date such as 2026-01-31, not '{text}'.") from None


def _split(text: str) -> list[str]:
    cuts = [match.span() for match in _AND.finditer(text) if not match[1]]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _number(value: str, text: str) -> float:
    try:
        number = float(_TRUTH.get(value.lower(), value))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise MixlifeError(
            f"In '{text}', '{value}' is not a number. Write it with a decimal point, and no unit."
        )
    return round(number, 9)
