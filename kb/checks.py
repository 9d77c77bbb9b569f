"""Checks of single values, with the message that each gives. Reading this imports no library."""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Real

from .messages import MixlifeError


def out_of_range(
    label: str, value: float, low: float, high: float, unit: str = "", *, model: str = ""
) -> str:
    """Say that a value lies outside its range, or outside the one that a `model` covers."""
    span = f"{low:g} to {high:g} {unit}".strip()
    if model:
        return f"{label} is {value:g}, and {model} covers {span}."
    if high == math.inf:
        return f"{label} is {value:g}; it must be at least {low:g} {unit}".strip() + "."
    return f"{label} is {value:g}; it must lie from {span}."


def checked_number(
    label: str, value: object, low: float, high: float, unit: str = "", *, model: str = ""
) -> float:
    """Return `value` as a float, refusing anything but a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise MixlifeError(f"{label} must be a plain number, not {value!r}.")
    if not low <= float(value) <= high:
        raise MixlifeError(out_of_range(label, float(value), low, high, unit, model=model))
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
