"""Dates as people write them. 01/02/2026 has two readings, unless the dates beside it show one."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

from dateutil import parser

_NUMERIC = re.compile(r"\d{1,2}([./-])\d{1,2}\1\d{2,4}\b")
_TIME = re.compile(r"[ t,]+\d\d?:\d\d[\d:.+z -]*([ap]m)?$")
_SPELT_OUT = re.compile(r"\d{4}\D\d\d?\D\d|\d.*[a-z]{3}.*\d\d|[a-z]{3}.*\d\D+\d\d|^(19|20)\d{6}$")


def read_date(text: str, day_first: bool) -> date | None:
    """Return the day that a text names, or None. `day_first` applies to dates such as 1/2/26."""
    return _day(_TIME.sub("", text[:40].lower()), day_first)


@lru_cache(maxsize=50_000)
def _day(text: str, day_first: bool) -> date | None:
    text = re.sub("[年月]", "-", text).replace("日", "")
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", text):  # a spreadsheet's count of days
        return date(1899, 12, 30) + timedelta(int(text[:5]))
    numeric = _NUMERIC.match(text)
    if not (numeric or _SPELT_OUT.search(text)):
        return None
    try:
        day = parser.parse(text, dayfirst=day_first and bool(numeric), ignoretz=True).date()
    except (ValueError, OverflowError):
        return None
    # The parser swaps day and month to make a date fit.
    swapped = numeric and int(text.split(numeric[1])[0]) != (day.day if day_first else day.month)
    return None if swapped else day


def possible_orders(texts: Iterable[str]) -> list[bool]:
    """Return each value of `day_first` that suits these dates. Dotted dates are day first."""
    numeric = [text for text in texts if _NUMERIC.match(text)]
    if all("." in text[:3] for text in numeric):
        return [True]
    days = {first: [read_date(text, first) for text in numeric] for first in (True, False)}
    dated = [any(both) for both in zip(*days.values(), strict=True)]
    orders = [first for first, read in days.items() if [*map(bool, read)] == dated]
    return [True] if days[True] == days[False] else orders
