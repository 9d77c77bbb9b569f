"""What one check says about one mix."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...kb.scales import Floats
from ...kb.vocabulary import MIX_QUANTITIES

REVISE = "Ask for a revised mix"


class Verdict(IntEnum):
    """From best to worst. A mix gets the worst that any check gives it."""

    MEETS = 0
    PROMISING = 1
    CANNOT_TELL = 2
    FAILS = 3

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class Finding(NamedTuple):
    """A check's verdict and its words. `unconfirmed` names the recalled figures behind it."""

    verdict: Verdict
    reason: str = ""
    next_test: str = ""
    note: str = ""
    unconfirmed: tuple[str, ...] = ()


def floats(frame: pd.DataFrame, column: str) -> Floats:
    """Return a column as numbers, with NaN for what is missing."""
    return frame[column].to_numpy(float, na_value=np.nan)


def rows_of(frame: pd.DataFrame, *columns: str) -> Iterator[tuple[Any, ...]]:
    """Iterate over some columns as plain Python values, which is quicker than `itertuples`."""
    return zip(*(frame[name].tolist() for name in columns), strict=True)


def material_name(material: str) -> str:
    """Return a material in the words that suppliers use."""
    return (
        "calcined clay" if material == "metakaolin" else MIX_QUANTITIES[f"{material}_kg_m3"].label
    )
