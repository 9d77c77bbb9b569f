"""The words for a column and for its value, in figures and in the tables beside them."""

from typing import Any

from ...kb.vocabulary import QUANTITIES
from ...models.wording import sentence
from ..output import cell


def label(name: str, separator: str = " ") -> str:
    """Return a column's words and unit, as "water (kg/m³)"."""
    quantity = QUANTITIES.get(name)
    if quantity is None:
        words, _, last = name.rpartition("_")
        unit = {"pct": "%", "mpa": "MPa"}.get(last)
        return f"{words.replace('_', ' ')}{separator}({unit})" if unit else name.replace("_", " ")
    words = "Dnssm" if name == "dnssm" else quantity.label
    return f"{words}{separator}({quantity.unit})" if quantity.unit else words


def heading(name: str) -> str:
    """Return a column's `label` with a capital."""
    words = label(name)
    return sentence(words)


def model_label(name: str, saved: bool) -> str:
    """Return a model's name, marked if it is one that the user saved."""
    return f"saved model {name}" if saved else f"{name} model"


def setting_text(*alternatives: Any) -> str:
    """Write an input's value: the first of these that is a text or a number."""
    return next((text for text in map(cell, alternatives) if text != "–"), "not given")
