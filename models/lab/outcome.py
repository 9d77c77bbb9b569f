"""What a laboratory calculation returns. One bad specimen never blocks the rest."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from math import nan
from typing import Any, TypeVar

import pandas as pd

from ...kb.messages import MixlifeError
from ...kb.vocabulary import PROPERTIES


@dataclass(kw_only=True)
class Tested:
    """What any specimen has besides its readings.

    `faults` lists cells that could not be read, and refuses the specimen.
    """

    specimen: str = "disc"
    mix: str = "mix"
    age_days: float | None = None
    place: str = ""
    faults: list[str] = field(default_factory=list)
    treatment: str | None = None


T = TypeVar("T", bound=Tested)


@dataclass(frozen=True)
class Outcome:
    """The results of one sheet of readings.

    Attributes
    ----------
    property : the property measured, which names the column that holds its values
    results : one row for each test result, with its class and the borderline class, if any
    specimens : each accepted specimen, with its working and deviations
    refused : each refused specimen, with its place and the reason
    """

    property: str
    results: pd.DataFrame
    specimens: pd.DataFrame
    refused: pd.DataFrame

    def records(self) -> pd.DataFrame:
        """Return the results as a table that `mixlife.kb.add` stores, deviations included."""
        if self.results.empty:
            raise MixlifeError("There is no result to store.")
        if self.results["age_days"].isna().any():
            raise MixlifeError("Nothing was stored: a result needs its age. Give --age.")
        table = self.results.assign(
            property=self.property,
            value=self.results[self.property],
            unit=PROPERTIES[self.property].unit,
            note=self.results["deviations"],
        )
        test = ["mix", "treatment", "age_days", "method", "property"]
        return table.filter([*test, "value", "sd", "n", "qualifier", "unit", "place", "note"])


def required(name: str, value: float | None, low: float, high: float, unit: str) -> float:
    """Return a reading, or refuse one that is missing or impossible."""
    if value is None:
        raise MixlifeError(f"no {name} was recorded, and none is assumed; fill it in")
    if not low <= value <= high:
        raise MixlifeError(
            f"a {name} of {value:g} {unit} is impossible; check the reading and its unit"
        )
    return value


def assess(
    specimens: Iterable[T],
    work_out: Callable[[T], dict[str, Any]],
    deviations: Callable[[T], list[str]],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Work out each specimen by itself. Returns the accepted and the refused ones."""
    accepted, refused = [], []
    for item in specimens:
        names = {"specimen": item.specimen, "mix": item.mix, "place": item.place}
        try:
            if item.faults:
                raise MixlifeError("; ".join(item.faults))
            age = nan if item.age_days is None else required("age", item.age_days, 0.1, 4e4, "d")
            working = {**names, "treatment": item.treatment, "age_days": age, **work_out(item)}
            accepted.append({**working, "deviations": "; ".join(deviations(item))})
        except MixlifeError as error:
            refused.append(
                {**names, "reason": str(error), "deviations": "; ".join(deviations(item))}
            )
    columns = ["specimen", "mix", "place", "reason", "deviations"]
    return pd.DataFrame(accepted), pd.DataFrame(refused, columns=columns)
