"""Model cards: what a model was trained on, how, and whether the records have moved on since."""

import hashlib
from importlib import metadata

import pandas as pd

from ...kb.messages import MixlifeError, notify
from ...kb.paths import PathLike
from ...kb.training.inputs import COMPANIONS
from ...kb.training.table import model_records
from ...kb.vocabulary import CONDITION_TEXT, MIX_TEXT, QUANTITIES
from ..estimators.catalogue import DEFAULT, find_model
from ..estimators.settings import Settings
from . import files
from .files import Card

_LEARNT_FROM = {"key", "study", "value", *QUANTITIES, *COMPANIONS, *MIX_TEXT, *CONDITION_TEXT}
_LISTED = ("name", "property", "model", "records", "studies", "trained", "status", "changes")
_SCORES = ("split", "rmse", "r2", "coverage", "class_accuracy")


def data_hash(records: pd.DataFrame) -> str:
    """Return the SHA-256 of what a model can learn from, whatever the order of the records."""
    facts = records[sorted(_LEARNT_FROM.intersection(records))].dropna(axis=1, how="all")
    facts = facts.astype(dict.fromkeys(facts.select_dtypes("number"), float))
    return hashlib.sha256(files.records_text(facts.sort_values("key")).encode()).hexdigest()


def library_versions(model: str) -> dict[str, str]:
    """Return the installed versions of the packages that a fit of this model depends on."""
    own = "xgboost" if model == DEFAULT else find_model(model).library
    names = ["mixlife", "numpy", "scipy", "scikit-learn", "skops"]
    names += {"xgboost": ["xgboost", "xgboost-cpu"], "lightgbm": ["lightgbm"]}.get(own, [])
    # Of two copies on the path, the first is the one that gets imported.
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in names}
    return {name: package.version for name, package in found.items() if package}


def model_card(name: str, db: PathLike | None = None) -> Card:
    """Return a saved model's card, with its ``status`` against the records held now.

    The status is "current", or "behind" with the ``changes`` since it was trained.
    """
    path = files.existing_path(name, db)
    card = files.read_card(path)
    with files.reading(path):
        inputs = Settings(**card["settings"]).inputs
        chosen = {key: card["query"][key] for key in ("where", "source", "flagged")}
        before = set(files.read_records(path)["key"])
    try:
        now = model_records(card["property"], inputs, **chosen, db=db)
    except MixlifeError as error:
        return card | {"status": "behind", "changes": str(error)}
    if data_hash(now) == card["data_hash"]:
        return card | {"status": "current", "changes": ""}
    counts = {"new": len(set(now["key"]) - before), "gone": len(before - set(now["key"]))}
    changes = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    return card | {"status": "behind", "changes": changes or "some were corrected"}


def list_models(db: PathLike | None = None) -> pd.DataFrame:
    """Return one row for each saved model, with its held-out score and its status.

    A file that cannot be read is listed as "unreadable", and a notice gives the cause.
    """
    rows = []
    for name in files.saved_names(db):
        try:
            card = model_card(name, db)
            rows.append(card | {key: card["scores"][0].get(key) for key in _SCORES})
        except MixlifeError as error:
            notify(str(error))
            rows.append({"name": name, "status": "unreadable"})
    listed = pd.DataFrame(rows, columns=[*_LISTED, *_SCORES])
    return listed.astype({"records": "Int64", "studies": "Int64"})
