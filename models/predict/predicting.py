"""Predicting the mixes of a file or a table."""

import numpy as np
import pandas as pd

from ...kb.arrays import floats
from ...kb.messages import notify
from ...kb.mix.conditions import treated
from ...kb.mix.mixes import Mixes
from ...kb.paths import PathLike
from ...kb.reading import MappingLike, TableLike, checked
from ...kb.vocabulary import find_property
from ..predictions import Predictions
from .cache import default_model


def predict(
    property_name: str,
    mixes: TableLike,
    *,
    model: str | None = None,
    mapping: MappingLike | None = None,
    db: PathLike | None = None,
) -> pd.DataFrame:
    """Predict a property for each row of a file or table. Nothing is stored.

    Parameters
    ----------
    property_name : str
        Such as "dnssm", "strength" or "carbonation_depth".
    mixes : path, DataFrame, dict, list of dicts, typed mix or Reading
        A measured value in it calibrates the other rows of the same ``source``.
    model : str, optional
        The name of a saved model, in place of the default one.
    mapping : path or dict, optional
        What the table does not say, such as ``{"columns": {"FA": "fly_ash"}}``.
    db : path, optional

    Returns
    -------
    DataFrame
        One row for each input row, in order and under its index, with the columns of
        `Model.predict`. ``measured`` is the row's own result under the conditions predicted.

    Examples
    --------
    >>> predict("dnssm", {"w_b": 0.4, "slag_pct": 50})  # doctest: +SKIP
    """
    name, reading = find_property(property_name).name, checked(mixes, mapping=mapping)
    return prediction_table(name, reading, predictions_for(name, reading, model, db))


def predictions_for(
    property_name: str, mixes: Mixes, model: str | None = None, db: PathLike | None = None
) -> Predictions:
    """Return what `predict` does, as data."""
    rows, known = mixes.rows_to_predict(property_name), mixes.results_of(property_name)
    if count := treated(known).sum():
        notify(f"Results of treated specimens do not calibrate: {count} left out.")
    if count := (known["qualifier"] != "=").sum():
        notify(f"Results given only as a bound do not calibrate: {count} left out.")
    if model in (None, "default"):
        return default_model(property_name, db).predictions(rows, known)
    from ..saved import load_model

    saved = load_model(model, db, property=property_name)
    return saved.predictions(rows, mixes.measurements, known=known)


def prediction_table(property_name: str, mixes: Mixes, predictions: Predictions) -> pd.DataFrame:
    """Return predictions in words, each beside its row's own result under the same conditions."""
    rows, known = mixes.rows_to_predict(property_name), mixes.results_of(property_name)
    table = predictions.to_frame(rows).assign(exposure_days=floats(rows, "exposure_days"))
    own = known[known["qualifier"] == "="]
    for column in ("age_days", "exposure_days"):
        asked, tested = floats(table, column)[own["row"]], floats(own, column)
        own = own[np.isnan(tested) | np.isclose(tested, asked)]
    table.insert(4, "measured", own.groupby("row")["value"].mean().reindex(rows.index))
    return table if mixes.index is None else table.set_axis(mixes.index)
