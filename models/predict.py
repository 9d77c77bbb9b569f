"""Predicting mixes, by a saved model or by the default ones that are kept beside the database."""

import contextlib
import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from .. import kb
from ..kb.arrays import floats
from ..kb.messages import MixlifeError, notify, track
from ..kb.mix.conditions import treated
from ..kb.mix.mixes import Mixes
from ..kb.paths import PathLike, package_digest
from ..kb.reading import MappingLike, TableLike, checked
from ..kb.reading.tables import as_frame
from ..kb.store.model_files import default_folder, write_model_file
from ..kb.vocabulary import PROPERTIES, find_property
from .predictions import Predictions
from .predictor.model import Model, fit_model

_CONSTANTS = ("priors", "predictor", "learned", "fib34", "assumptions")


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
    table = prediction_table(name, reading, predictions_for(name, reading, model, db))
    frame = as_frame(mixes)
    if frame is not None and len(table) < len(frame) and frame.index.is_unique:
        return table.reindex(frame.index)  # the reader passes over empty rows
    return table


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
    from .saved import load_model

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
    if table["specimen"].notna().any():  # a cube's strength is not a cylinder's
        shapes = table["specimen"].to_numpy()[own["row"]]
        own = own[own["specimen"].isna() | (own["specimen"] == shapes)]
    table.insert(4, "measured", own.groupby("row")["value"].mean().reindex(rows.index))
    return table if mixes.index is None else table.set_axis(mixes.index)


def default_model(property_name: str, db: PathLike | None = None) -> Model:
    """Return the default model of a property, fitted to the database's present records.

    The model is fitted on first use, and kept beside the database as plain arrays. It is fitted
    again when its records or the package change, or when its file is damaged. Predicting then
    needs only NumPy and pandas.

    Raises
    ------
    MixlifeError
        If the property has too few records. The message says how to get some.
    """
    return default_models([property_name], db)[find_property(property_name).name]


def default_models(properties: Iterable[str], db: PathLike | None = None) -> dict[str, Model]:
    """Return the default models of several properties, fitting any under one progress bar."""
    names = [find_property(name).name for name in properties]
    paths = {name: _path(name, db) for name in names}
    models = {}
    for name, path in paths.items():
        with contextlib.suppress(OSError, MixlifeError):  # absent or damaged: fit it again
            models[name] = _load(path, path.stat().st_mtime_ns)
    stale = [name for name in names if name not in models]
    for name in track(stale, "Fitting to the records", len(stale)) if stale else ():
        records = kb.training_records(name, db=db)
        models[name] = fit_model(
            name, records[records["value"].between(*PROPERTIES[name].plausible)]
        )
        if paths[name] == _path(name, db):  # else the records changed while they were read
            _store(models[name], paths[name], db)
    return {name: models[name] for name in names}


def _path(name: str, db: PathLike | None) -> Path:
    """The records' fingerprint covers the code that reads them, and the digest the rest."""
    code = package_digest(
        "models/predict.py",
        "models/predictor/*.py",
        "models/ageing.py",
        *(f"seeds/constants/{name}.toml" for name in _CONSTANTS),
    )
    state = hashlib.sha256((code + kb.fingerprint(name, db)).encode()).hexdigest()[:16]
    return default_folder(db) / f"{name}-{state}.npz"


@lru_cache(maxsize=16)
def _load(path: Path, modified: int) -> Model:
    return Model.from_bytes(path.read_bytes())


def _store(model: Model, path: Path, db: PathLike | None) -> None:
    try:
        write_model_file(path, model.to_bytes(), db)
        for older in set(path.parent.glob(f"{model.property_name}-*.npz")) - {path}:
            older.unlink(missing_ok=True)
    except OSError as error:
        notify(f"The fitted model could not be kept in {path.parent}: {error.strerror}.")


def __getattr__(name: str) -> type:
    """Offer `DefaultRegressor` here too. It loads scikit-learn, so only when it is asked for."""
    if name != "DefaultRegressor":
        raise AttributeError(name)
    from .predictor.regressor import DefaultRegressor

    return DefaultRegressor
