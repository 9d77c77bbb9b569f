"""Reasons as data: a code and its figures. `mixlife.models.wording` has the words for each code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..kb.arrays import Mask, Objects


class Reason:
    """Why an answer is what it is, as ``Reason("over_limit", dnssm=5.4, limit=5)``.

    A figure is a number, a name, another reason, or a tuple of those.
    """

    __slots__ = ("code", "figures")

    def __init__(self, code: str, /, **figures: Any) -> None:
        self.code, self.figures = code, figures

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Reason):
            return False
        return self.code == other.code and self.figures == other.figures

    def __hash__(self) -> int:
        return hash((self.code, *self.figures.values()))

    def __repr__(self) -> str:
        figures = "".join(f", {name}={value!r}" for name, value in self.figures.items())
        return f"Reason({self.code!r}{figures})"


#: Reasons, each with the rows that it applies to.
ReasonRows = dict[Reason, Mask]


def any_reason(found: ReasonRows, count: int) -> Mask:
    """Say to which of `count` rows any of these reasons applies."""
    return np.any([np.zeros(count, dtype=bool), *found.values()], axis=0)


def reasons_by_row(sections: Mapping[str | None, ReasonRows], count: int) -> Objects:
    """Return a tuple of reasons for each row.

    The reasons of a section are gathered as the ``items`` of one, whose code is the section's.
    Those under None stand alone.
    """
    found = [(code, r, rows) for code, part in sections.items() for r, rows in part.items()]
    found = [entry for entry in found if entry[2].any()]
    applies = np.column_stack([np.zeros(count, dtype=bool), *(rows for *_, rows in found)])
    packed = np.packbits(applies, axis=1)
    _, firsts, pattern = np.unique(
        packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
    )

    def of_row(row: int) -> tuple[Reason, ...]:
        reasons: list[Reason] = []
        for code in sections:
            items = tuple(r for section, r, rows in found if section == code and rows[row])
            if code is None:
                reasons += items
            elif items:
                reasons.append(Reason(code, items=items))
        return tuple(reasons)

    return np.fromiter(map(of_row, firsts), dtype=object, count=len(firsts))[pattern]


def repeated(value: object, count: int) -> Objects:
    """Return an array that holds one value, which may be a tuple, `count` times."""
    return np.fromiter([value], dtype=object, count=1).repeat(count)
