"""Specimens and their results, in any laboratory test. One bad specimen never blocks the rest."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from math import nan
from typing import Any, TypeVar

import pandas as pd

from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument
from ...kb.vocabulary import CONDITIONS, PROPERTIES, SPECIMEN_COLUMNS


@dataclass(kw_only=True)
class Specimen:
    """What any specimen has besides its readings.

    `faults` lists cells that could not be read, and refuses the specimen. Dates are text, as
    2026-01-31.
    """

    specimen: str = "disc"
    mix: str = "mix"
    age_days: float | None = None
    place: str = ""
    faults: list[str] = field(default_factory=list)
    treatment: str | None = None
    cast_date: str | None = None
    test_date: str | None = None


T = TypeVar("T", bound=Specimen)


@dataclass(frozen=True)
class LabResults:
    """The results of one sheet of readings.

    Attributes
    ----------
    property : str
        The property measured, which names the column that holds its values.
    results : DataFrame
        A row for each test result, with its class and the borderline class, if any.
    specimens : DataFrame
        Each accepted specimen, with its working and deviations.
    refused : DataFrame
        Each refused specimen, with its place and the reason.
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
            raise MixlifeError(
                f"Nothing was stored: a result needs its age. Give {argument('age_days')}."
            )
        table = self.results.assign(
            property=self.property,
            value=self.results[self.property],
            unit=PROPERTIES[self.property].unit,
            note=self.results["deviations"],
        ).rename(columns={"specimen": "specimen_name"})
        test = ["mix", *SPECIMEN_COLUMNS, "treatment", "age_days", "method", "property"]
        return table.filter([*test, "value", "sd", "n", "qualifier", "unit", "place", "note"])


def checked_reading(name: str, value: float | None, low: float, high: float, unit: str) -> float:
    """Return a reading, or refuse one that is missing or impossible."""
    if value is None:
        raise MixlifeError(f"no {name} was recorded, and none is assumed; fill it in")
    try:
        return checked_number(name, value, low, high)
    except MixlifeError:
        reason = f"a {name} of {value:g} {unit} is impossible; check the reading and its unit"
        raise MixlifeError(reason) from None


def work_out_each(
    specimens: Iterable[T],
    work_out: Callable[[T], dict[str, Any]],
    deviations: Callable[[T], list[str]],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Work out each specimen by itself. Returns the accepted and the refused ones."""
    accepted, refused = [], []
    for item in specimens:
        names = {"specimen": item.specimen, "mix": item.mix, "place": item.place}
        noted = {"deviations": "; ".join(deviations(item))}
        try:
            if item.faults:
                raise MixlifeError("; ".join(item.faults))
            age = nan
            if item.age_days is not None:
                age = checked_reading("age", item.age_days, *CONDITIONS["age_days"].possible, "d")
            conditions = {"treatment": item.treatment, "age_days": age}
            dates = {"cast_date": item.cast_date, "test_date": item.test_date}
            accepted.append(names | conditions | work_out(item) | noted | dates)
        except MixlifeError as error:
            refused.append(names | {"reason": str(error)} | noted)
    columns = ["specimen", "mix", "place", "reason", "deviations"]
    return pd.DataFrame(accepted), pd.DataFrame(refused, columns=columns)
