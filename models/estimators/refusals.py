"""A library's refusal of a hyperparameter, in plain words."""

import math
import re
from collections.abc import Mapping
from typing import Any

from .catalogue import Entry

#: scikit-learn states the whole rule, as "an int in the range [1, inf) or None".
_RULE = re.compile(r"The '(\w+)' parameter of \w+ must be (.*)\. Got", re.DOTALL)
_KINDS = re.compile(
    r"(?P<number>an int|a float) in the range (?P<range>[(\[].*?[)\]])"
    r"|a str among \{(?P<words>.*?)\}|(?P<truth>'bool')|(?P<none>\bNone\b)"
)


def refusal(entry: Entry, params: Mapping[str, Any], error: Exception) -> str:
    """Say which of the user's `params` the model cannot be fitted with, and what would do."""
    cause = str(error).strip().partition("\n")[0]
    rule = _RULE.match(cause)
    if rule and rule[1] in params and (kinds := [*map(_kind, _KINDS.finditer(rule[2]))]):
        return f"{entry.name}'s {rule[1]} must be {', or '.join(kinds)}, not {params[rule[1]]}."
    if not params:
        return f"{entry.name} could not be fitted: {cause}"
    named = [key for key in params if re.search(rf"\b{re.escape(key)}\b", cause)] or params
    given = " and ".join(f"{key} = {params[key]}" for key in named)
    usual = "".join(_usual(entry, key) for key in named)
    return f"{entry.name} cannot be fitted with {given}.{usual}"


def _kind(found: re.Match[str]) -> str:
    if found["words"]:
        return "one of " + ", ".join(sorted(re.findall("'(.*?)'", found["words"])))
    if not found["number"]:
        return "true or false" if found["truth"] else "none"
    text = found["range"]
    low, high = (float(end) for end in text[1:-1].split(","))
    limits = []
    if math.isfinite(low):
        limits.append(f"at least {low:g}" if text[0] == "[" else f"more than {low:g}")
    if math.isfinite(high):
        limits.append(f"at most {high:g}" if text[-1] == "]" else f"less than {high:g}")
    noun = "a whole number" if found["number"] == "an int" else "a number"
    return f"{noun} of {' and '.join(limits)}" if limits else noun


def _usual(entry: Entry, key: str) -> str:
    if space := entry.space.get(key):
        values = ", ".join(space) if isinstance(space, list) else f"{space[0]:g} to {space[1]:g}"
        return f" Usual values of {key}: {values}."
    usual = entry.hyperparameters().get(key)
    return "" if usual is None else f" The usual {key} is {usual}."
