"""What any model answers: for each row a value, a range, a class, and the reasons for them."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..kb.arrays import Floats, Integers, Mask, Objects, is_filled, texts
from .reasons import Reason, repeated
from .wording import joined, worded

NO_W_B = Reason("no_w_b")


@dataclass(frozen=True)
class Predictions:
    """One property, predicted for some rows. Each attribute is an array with an entry a row.

    Attributes
    ----------
    value, low, high, ln_sd
        The median, the range that holds 90 % of new results, and the sd of their logarithm.
        NaN where there is no number.
    age_days
    class_name, class_chance
        The median's class, and the chance of a result in it. None and NaN outside the data.
    outside, assumed
        Whether the row is beyond both records and priors, and whether an effect rests on a prior.
    no_w_b
        Whether there is no number because the mix has no w/b.
    support
        The number of similar records.
    reasons, conflicts
        Tuples of `Reason`: why the range is wider, and which of the mix's results disagree.
    calibrated_on
        A `Reason` that lists the results that were used, or None.
    specimen
        The shape that a strength refers to, or None.
    """

    value: Floats
    low: Floats
    high: Floats
    ln_sd: Floats
    age_days: Floats
    class_name: Objects
    class_chance: Floats
    outside: Mask
    assumed: Mask
    no_w_b: Mask
    support: Integers
    reasons: Objects
    calibrated_on: Objects
    conflicts: Objects
    specimen: Objects

    @classmethod
    def blank(cls, count: int) -> "Predictions":
        """Return rows that have no number yet, for a model to fill in."""
        numbers = ("value", "low", "high", "ln_sd", "age_days", "class_chance")
        start = dict.fromkeys(numbers, np.nan) | {"support": 0}
        start |= {"outside": True, "assumed": False, "no_w_b": False}
        columns: dict[str, Any] = {f.name: np.full(count, start.get(f.name)) for f in fields(cls)}
        columns["reasons"], columns["conflicts"] = repeated((), count), repeated((), count)
        return cls(**columns)

    def put(self, rows: Integers, part: "Predictions") -> None:
        """Fill in some rows."""
        for field in fields(self):
            getattr(self, field.name)[rows] = getattr(part, field.name)

    @cached_property
    def basis(self) -> Objects:
        """What each answer rests on, as a `Reason`."""
        counts, position = np.unique(self.support, return_inverse=True)
        basis = np.array([Reason("records", count=n) for n in counts.tolist()], object)[position]
        basis[self.assumed] = Reason("assumed_effect")
        basis[is_filled(self.calibrated_on)] = Reason("calibrated")
        basis[self.outside] = Reason("outside_the_data")
        basis[self.no_w_b] = NO_W_B
        return basis

    def explanations(self) -> dict[str, Objects]:
        """Return ``reasons``, ``calibrated_on`` and ``conflict`` in words."""
        return {
            "reasons": worded(self.reasons, joined),
            "calibrated_on": worded(self.calibrated_on),
            "conflict": worded(self.conflicts, lambda found: joined(found, ", and ")),
        }

    def to_frame(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the answers in words, with the names and the index of their `rows`."""
        columns = {
            "mix": texts(rows, "mix"),
            "value": self.value,
            "low": self.low,
            "high": self.high,
            "ln_sd": self.ln_sd,
            "age_days": self.age_days,
            "class": self.class_name,
            "class_chance": self.class_chance,
            "outside": self.outside,
            "assumed": self.assumed,
            "support": self.support,
            **self.explanations(),
            "specimen": self.specimen,
            "basis": worded(self.basis),
        }
        return pd.DataFrame(columns, index=rows.index)
