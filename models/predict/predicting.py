"""Predicting the mixes of a file or a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...kb.messages import notify
from ...kb.paths import PathLike
from ...kb.vocabulary import CONDITION_TEXT, CONDITIONS, find_property
from .cache import default_model

if TYPE_CHECKING:
    from ...kb.reading import Reading


def known_results(reading: Reading, property_name: str) -> pd.DataFrame:
    """Return a reading's results of one property, each with its mix, for `Model.predict`."""
    name = find_property(property_name).name
    results = reading.measurements[reading.measurements["property"] == name]
    mixes = reading.rows.drop(columns=results.columns, errors="ignore").iloc[results["row"]]
    return pd.concat([mixes.reset_index(drop=True), results.reset_index(drop=True)], axis=1)


def rows_and_results(reading: Reading, property_name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows to predict, and `known_results`.

    A row with a single result takes that test's exposure, but never its age: a 91-day result
    must not make its mix compete with others at 28 days.
    """
    rows, known = reading.rows.copy(), known_results(reading, property_name)
    single = known.drop_duplicates("row", keep=False).set_index("row")
    for column in {*CONDITIONS, *CONDITION_TEXT} - {"age_days"} if len(single) else ():
        rows[column] = rows[column].where(rows[column].notna(), single[column])
    return rows, known


def predict(
    property_name: str,
    mixes: PathLike | pd.DataFrame | Reading,
    *,
    model: str | None = None,
    db: PathLike | None = None,
) -> pd.DataFrame:
    """Predict a property for each row of a file or table. Nothing is stored.

    Parameters
    ----------
    property_name : str
        Such as "dnssm", "strength" or "carbonation_depth".
    mixes : path, DataFrame or Reading
        A measured value in it calibrates the other rows of the same ``source``.
    model : str, optional
        The name of a saved model, in place of the default one.
    db : path, optional

    Returns
    -------
    DataFrame
        One row for each input row, in order, with the columns of `Model.predict`. ``measured``
        is the row's own result under the conditions predicted, if it has one.

    Examples
    --------
    >>> predict("dnssm", pd.DataFrame({"w_b": [0.4], "slag_pct": [50]}))  # doctest: +SKIP
    """
    from ...kb.reading import checked

    name, reading = find_property(property_name).name, checked(mixes)
    rows, known = rows_and_results(reading, name)
    if (treated := known["treatment"].fillna("") != "").any():
        notify(f"Results of treated specimens do not calibrate: {treated.sum()} left out.")
    if (bounds := known["qualifier"] != "=").any():
        notify(f"Results given only as a bound do not calibrate: {bounds.sum()} left out.")
    if model in (None, "default"):
        answers = default_model(name, db).predict(rows, known)
    else:
        from ..saved import load_model

        saved = load_model(model, db, property=name)
        answers = saved.predict(rows, reading.measurements, known=known)
    own = known[~bounds]
    answers["exposure_days"] = rows["exposure_days"]
    for column in ("age_days", "exposure_days"):
        asked = answers[column].to_numpy(float)[own["row"]]
        own = own[own[column].isna() | np.isclose(own[column].to_numpy(float), asked)]
    answers.insert(4, "measured", own.groupby("row")["value"].mean().reindex(rows.index))
    return answers
