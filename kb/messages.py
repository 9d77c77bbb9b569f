"""How the library speaks without printing: errors, notices and progress.

Notices go to the ``mixlife`` logger unless a front end is `listening`.
"""

import importlib.util
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Notifier = Callable[[str], None]
Namer = Callable[[str, Any], str]
Tracker = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_notifier: ContextVar[Notifier] = ContextVar(
    "notifier", default=logging.getLogger("mixlife").warning
)
_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def _as_keyword(name: str, value: object) -> str:
    return name if value is None else f"{name}={value!r}"


_namer: ContextVar[Namer] = ContextVar("namer", default=_as_keyword)
_terminal = ContextVar("terminal", default=True)


class MixlifeError(ValueError):
    """Something that the user can put right. The message says what, and how."""


@contextmanager
def holding(variable: ContextVar[T], value: T) -> Iterator[None]:
    """Give a context variable a value inside the block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def notify(text: str) -> None:
    """Tell the user something that is not a result: an inference, an assumption, a caveat."""
    _notifier.get()(text)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate over slow steps, with a progress bar where a front end shows one."""
    tracker = _tracker.get()
    return tracker(items, description, total) if tracker else items


@contextmanager
def listening(notifier: Notifier, tracker: Tracker | None = None) -> Iterator[None]:
    """Receive the notices, and optionally the progress, of the calls made inside the block."""
    with holding(_notifier, notifier), holding(_tracker, tracker):
        yield


def argument(name: str, value: object = None) -> str:
    """Name a function's argument in a message, as the caller knows it.

    That is ``cover_mm`` or ``cover_mm=75`` in Python. A front end gives its own words, such as
    an option's, through `naming`.
    """
    return _namer.get()(name, value)


def for_terminal(advice: str, otherwise: str = "") -> str:
    """Mark the part of a message that is of use only at a terminal, such as a command to run.

    A page or an app gets `otherwise` in its place; see `naming`.
    """
    return advice if _terminal.get() else otherwise


@contextmanager
def naming(namer: Namer, *, terminal: bool = True) -> Iterator[None]:
    """Choose how `argument` words an argument and its value, inside the block.

    Without a `terminal`, messages and reports leave out whatever is marked `for_terminal`.
    """
    with holding(_namer, namer), holding(_terminal, terminal):
        yield


def require_extra(extra: str, *modules: str) -> None:
    """Refuse, with the install line, when a module of an optional extra is missing."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MixlifeError(
                f"This needs {module}, from the '{extra}' extra. "
                f'In the mixlife folder run: pip install ".[{extra}]"'
            )


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return "1 record" or "1,200 records"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def first_few(texts: Iterable[object], limit: int = 5, separator: str = ", ") -> str:
    """Join the first texts and count the others, as "A, B and 3 more"."""
    texts = list(texts)
    more = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return separator.join(map(str, texts[:limit])) + more


def in_a_series(texts: Iterable[str], conjunction: str = "and") -> str:
    """Return "A, B and C"."""
    *others, last = texts
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def from_to(low: str, high: str) -> str:
    """Return "5 to 9", or only "5" if both ends read alike."""
    return low if low == high else f"{low} to {high}"


def shortened(text: str, limit: int) -> str:
    """Cut a text to `limit` characters, with an ellipsis as the last."""
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
