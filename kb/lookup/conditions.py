"""Turning a selection, such as ``where="w_b<0.45"``, into SQL with bound values."""

import math
import re
import sqlite3
from collections.abc import Iterable
from typing import Any

from ..checks import suggestion
from ..messages import MixlifeError
from ..scales import scale_of
from ..store.columns import BOOLEANS, NUMBERS, RECORD
from ..treatments import Treatment, category_of, stored_treatment
from ..vocabulary import PROPERTIES, find_property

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


def selection(
    connection: sqlite3.Connection,
    property: str | None = None,
    *,
    source: str | None = None,
    method: str | None = None,
    class_name: str | None = None,
    treatment: str | None = None,
    where: str | Iterable[str] = (),
) -> Clause:
    """Return the WHERE clause over the ``records`` view, and its values."""
    texts = [
        part for text in ([where] if isinstance(where, str) else where) for part in _split(text)
    ]
    if len(texts) > MAX_CONDITIONS:
        raise MixlifeError(f"At most {MAX_CONDITIONS} conditions are taken. For more, use sql.")
    clauses = [parse_condition(text) for text in texts]
    if property:
        clauses.append(("property = ?", [find_property(property).name]))
    if source:
        clauses.append(_from_source(connection, storable(source)))
    if method:
        words = storable(method).lower().replace(" ", "")
        clauses.append(("instr(replace(lower(method), ' ', ''), ?)", [words]))
    if class_name:
        clauses.append(_in_class(class_name, property))
    if treatment:
        clauses.append(_with_treatment(connection, storable(treatment)))
    sql = " AND ".join(f"({text})" for text, _ in clauses)
    return sql or "1", [value for _, values in clauses for value in values]


def parse_condition(text: str) -> Clause:
    """Return the SQL of one condition.

    ``~`` means "contains", text is compared in any letter case, and ``=none`` finds the records
    that lack a value. A property's name stands for its value: ``dnssm<5``.
    """
    match = _CONDITION.fullmatch(storable(text).strip())
    if not match:
        raise MixlifeError(f"The condition '{text}' cannot be read. {_EXAMPLE}")
    name = column_named(match[1], [*RECORD, *PROPERTIES])
    sign, value = _SIGNS.get(match[2], match[2]), match[3].strip()
    if name in PROPERTIES:
        sql, values = parse_condition(f"value{sign}{value}")
        return f"property = ? AND {sql}", [name, *values]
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
    if sign not in ("=", "!="):
        raise MixlifeError(f"In '{text}', {name} is text. Compare it with =, != or ~ (contains).")
    return f"coalesce({name}, '') {sign} ? COLLATE NOCASE", [value]


def column_named(text: str, columns: list[str]) -> str:
    """Return the column of that name, whatever its letter case or word separator."""
    name = re.sub(r"[\s/-]+", "_", text.strip().lower())
    if name not in columns:
        raise MixlifeError(
            f"No column is called '{text.strip()}'.{suggestion(name, columns)} "
            "docs/data.md lists the columns."
        )
    return name


def storable(text: str) -> str:
    """Refuse the undecodable bytes that a shell can pass, which SQLite cannot hold."""
    if re.search("[\ud800-\udfff]", text):
        raise MixlifeError(f"{text!a} is not valid text.")
    return text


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


def _from_source(connection: sqlite3.Connection, name: str) -> Clause:
    """A collection's name selects all of its sources."""
    found = connection.execute(
        "SELECT key FROM source WHERE key = ?1 UNION SELECT source FROM alias WHERE key = ?1",
        [name],
    ).fetchone()
    collections = "SELECT 1 FROM measurement WHERE collection = ? COLLATE NOCASE"
    if connection.execute(collections, [name]).fetchone():
        return "source = ? OR collection = ? COLLATE NOCASE", [name, name]
    if not found:
        return "0", []
    return "source = ?", [found[0]]


def _with_treatment(connection: sqlite3.Connection, text: str) -> Clause:
    """A category selects all of its spellings, and any other name only itself."""
    connection.create_function("category_of", 1, category_of)
    treated = "treatment IS NOT NULL AND category_of(treatment) IS NOT 'control'"
    if text.lower() in ("any", "none"):
        return (treated if text.lower() == "any" else f"NOT ({treated})"), []
    name = stored_treatment(text)
    if name is None:
        return f"NOT ({treated}) AND coalesce(trial, treatment) IS NOT NULL", []
    if name.lower() in list(Treatment):
        return "treatment IS NOT NULL AND category_of(treatment) = ?", [name.lower()]
    return "treatment = ? COLLATE NOCASE", [name]


def _in_class(text: str, property: str | None) -> Clause:
    """The name is taken with or without its noun: "high", "high resistance"."""
    names = [find_property(property).name] if property else PROPERTIES
    scales = [scale for name in names if (scale := scale_of(name))]
    classes = {f"{band} {scale.noun}": band for scale in scales for band in scale.names}
    wanted = re.sub(r"[\s_-]+", " ", text.strip().lower())
    found = [full for full, band in classes.items() if wanted in (full, band)]
    if not found:
        choices = (
            f"Choose from: {', '.join(classes)}." if classes else f"{property} has no classes."
        )
        raise MixlifeError(f"No class is called '{text}'. {choices}")
    return f"class IN ({', '.join('?' * len(found))})", found
