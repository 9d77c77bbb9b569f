"""The default models, kept beside the database and refitted when their records change."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ... import kb
from ...kb.messages import MixlifeError, notify, track
from ...kb.paths import PathLike, models_folder, package_digest
from ...kb.vocabulary import PROPERTIES, find_property
from ..predictor.model import Model, fit_model


def default_model(property_name: str, db: PathLike | None = None) -> Model:
    """Return the default model of a property, fitted to the database's present records.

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
            _store(models[name], paths[name])
    return {name: models[name] for name in names}


def _path(name: str, db: PathLike | None) -> Path:
    """The records' fingerprint covers the code that reads them, and the digest the rest."""
    code = package_digest("models/predict*/*.py", "seeds/constants/priors.toml")
    state = hashlib.sha256((code + kb.fingerprint(name, db)).encode()).hexdigest()[:16]
    return models_folder(db) / "default" / f"{name}-{state}.npz"


@lru_cache(maxsize=16)
def _load(path: Path, modified: int) -> Model:
    return Model.from_bytes(path.read_bytes())


def _store(model: Model, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            (Path(folder) / path.name).write_bytes(model.to_bytes())
            os.replace(Path(folder) / path.name, path)
        for older in set(path.parent.glob(f"{model.property_name}-*.npz")) - {path}:
            older.unlink(missing_ok=True)
    except OSError as error:
        notify(f"The fitted model could not be kept in {path.parent}: {error.strerror}.")
