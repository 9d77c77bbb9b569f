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
    notifier_token, tracker_token = _notifier.set(notifier), _tracker.set(tracker)
    try:
        yield
    finally:
        _notifier.reset(notifier_token)
        _tracker.reset(tracker_token)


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
    namer_token, terminal_token = _namer.set(namer), _terminal.set(terminal)
    try:
        yield
    finally:
        _namer.reset(namer_token)
        _terminal.reset(terminal_token)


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
