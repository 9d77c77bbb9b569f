"""Currencies as people write them. None is ever converted into another here."""

import re
from collections.abc import Sequence
from functools import cache

from .paths import constants
from .text import plain


@cache
def _spellings() -> tuple[dict[str, str], re.Pattern[str]]:
    table = constants("supply")["currencies"]
    known = table["signs"] | {code.lower(): code for code in table["codes"]}
    patterns = (
        f"(?<![a-z]){text}(?![a-z])" if text.isascii() and text.isalpha() else re.escape(text)
        for text in known
    )
    return known, re.compile("|".join(patterns))


def find_currency(text: str) -> tuple[str | None, str]:
    """Return the currency within `plain` text, and the text without it."""
    known, pattern = _spellings()
    found = {known[spelling] for spelling in pattern.findall(text)}
    found = found - {"$", "¥", "kr"} or found  # "CAD $"
    return (found.pop(), pattern.sub(" ", text)) if len(found) == 1 else (None, text)


def currency_name(text: str) -> str:
    """Return the code of a currency that is known, and any other in capitals."""
    return find_currency(plain(text))[0] or text.strip().upper()


def may_be(written: str, currency: str) -> bool:
    """Say whether a code, or a sign such as $ that several share, can stand for a currency."""
    shared = constants("supply")["currencies"]["shared"]
    return written == currency or currency in shared.get(written, ())


def common_currency(written: Sequence[str]) -> str | None:
    """Return the one of these codes and signs that all the others can stand for, if any."""
    return next((c for c in written if all(may_be(other, c) for other in written)), None)
