"""Checks of single values, with the message that each gives. Reading this imports no library."""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Real

from .messages import MixlifeError


def out_of_range(label: str, value: float, low: float, high: float, unit: str = "") -> str:
    """Say that a value lies outside its range."""
    allowed = f"be at least {low:g}" if high == math.inf else f"lie from {low:g} to {high:g}"
    return f"{label} is {value:g}; it must {allowed} {unit}".strip() + "."


def checked_number(label: str, value: object, low: float, high: float, unit: str = "") -> float:
    """Return `value` as a float, refusing anything but a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise MixlifeError(f"{label} must be a plain number, not {value!r}.")
    if not low <= float(value) <= high:
        raise MixlifeError(out_of_range(label, float(value), low, high, unit))
    return float(value)


def check_choice(kind: str, name: str, known: Collection[str]) -> None:
    """Refuse a name that is not one of `known`."""
    if name not in known:
        raise MixlifeError(f"No {kind} is called '{name}'. Choose from: {', '.join(known)}.")


def check_keys(owner: str, keys: Iterable[str], known: Collection[str], advice: str = "") -> None:
    """Refuse an unknown key of a file or a dict. Without `advice`, the known ones are listed."""
    for key in keys:
        if key not in known:
            advice = advice or f"Choose from: {', '.join(known)}."
            hint = suggestion(str(key), known)
            raise MixlifeError(f"{owner} has no setting called '{key}'.{hint} {advice}")


def suggestion(text: str, choices: Iterable[str]) -> str:
    """Return " Did you mean …?" with the closest choices, or nothing."""
    names = {choice.lower(): choice for choice in choices}
    close = [name for name in names if name.startswith(text.lower())][:3]
    close = close or difflib.get_close_matches(text.lower(), names, 2)
    return f" Did you mean {' or '.join(names[name] for name in close)}?" if close else ""
