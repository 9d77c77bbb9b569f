"""Putting rows and measured results to a model, and gathering the answers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...kb.scales import scale_of
from .case import Case, NextTest, treated
from .inputs import Floats, Integers, complete, material_of

if TYPE_CHECKING:
    from .model import Model

_BATCH = 25_000


class Question:
    """Some rows, and the measured results that bear on them."""

    def __init__(self, model: Model, rows: pd.DataFrame, known: pd.DataFrame | None) -> None:
        self.model, self.rows = model, complete(rows, "named")
        known = rows.iloc[:0] if known is None else known
        known = complete(known, "named", "value", "qualifier", "sd", "n")
        self.known = known[known["value"].notna() & ~treated(known)]

    def _cases(self) -> Iterator[tuple[Integers, Case]]:
        parts, of_known = self.model.part_of(self.rows), self.model.part_of(self.known)
        for name in self.model.parts:
            own = np.flatnonzero(parts == name)
            for start in range(0, len(own), _BATCH):
                batch = own[start : start + _BATCH]
                case = Case(self.model, name, self.rows.iloc[batch], self.known[of_known == name])
                yield batch, case

    def answers(self) -> pd.DataFrame:
        """Return the frame that `Model.predict` describes."""
        count, materials = len(self.rows), material_of(self.rows)
        blank = {"value": np.nan, "low": np.nan, "high": np.nan, "ln_sd": np.nan, "outside": True}
        blank |= {"assumed": False, "support": 0}
        columns: dict[str, Any] = {name: np.full(count, value) for name, value in blank.items()}
        texts = ("reasons", "calibrated_on", "conflict")
        columns |= {name: np.full(count, "", dtype=object) for name in texts}
        columns["specimen"] = np.full(count, None)
        for name in set(materials) - set(self.model.parts):
            columns["reasons"][materials == name] = (
                f"no number: too few records of {name}, which is kept apart from other "
                "materials, so add some with 'mixlife add'"
            )
        for positions, case in self._cases():
            for name, values in case.answers().items():
                columns[name][positions] = values
        columns["basis"] = _basis(columns)
        head = {name: columns.pop(name) for name in ("value", "low", "high", "ln_sd")}
        age = {"age_days": self.rows["age_days"].astype(float).fillna(28.0)}
        classes = _classes(self.model.property_name, head["value"], head["ln_sd"])
        return pd.DataFrame({"mix": self.rows["mix"], **head, **age, **classes, **columns})

    def next_test(self) -> NextTest | None:
        """Return what `Model.next_test` describes."""
        options = [option for _, case in self._cases() for option in case.next_tests()]
        return max(options, key=lambda option: option[0])[1] if options else None


def _classes(property_name: str, value: Floats, ln_sd: Floats) -> dict[str, Any]:
    scale = scale_of(property_name)
    if scale is None:
        return {"class": np.full(len(value), None), "class_chance": np.full(len(value), np.nan)}
    return {"class": scale.classify(value), "class_chance": scale.chance(value, ln_sd)}


def _basis(columns: dict[str, Any]) -> np.ndarray:
    """Say in two or three words what each answer rests on."""
    counts, member = np.unique(columns["support"], return_inverse=True)
    words = [f"{n:,} record{'s' * int(n > 1)}" if n else "no close record" for n in counts]
    basis = np.array(words, dtype=object)[member]
    basis[columns["assumed"]] = "assumed effect"
    basis[columns["calibrated_on"] != ""] = "calibrated"
    basis[columns["outside"]] = "outside the data"
    return basis
