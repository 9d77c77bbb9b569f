"""`train`: fit a model to a query, score it, and keep it under a name."""

import json
import platform
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from ...kb.lookup.queries import sources
from ...kb.messages import MixlifeError, argument
from ...kb.paths import PathLike
from ...kb.training.table import model_records
from ...kb.vocabulary import find_property
from ..estimators.catalogue import DEFAULT
from ..estimators.fitting import require_records
from ..estimators.pipeline import Pipeline
from ..estimators.settings import Settings
from ..estimators.splits import strictest_split
from ..evaluation.comparison import evaluate
from .cards import data_hash, library_versions
from .files import FORMAT, VERSION, model_path, pipeline_bytes, write_model
from .model import SavedModel, fit


def train(
    property: str,
    model: str | Settings = DEFAULT,
    *,
    name: str | None = None,
    where: str | Sequence[str] = (),
    source: str | None = None,
    flagged: bool = False,
    replace: bool = False,
    jobs: int = -1,
    db: PathLike | None = None,
    **options: Any,
) -> SavedModel:
    """Train a model on the records of a query, and save it with its card.

    The card's scores come from five folds of the hardest split that the records allow.

    Parameters
    ----------
    property : str
    model : str or Settings
        A name from the catalogue, or a whole pipeline.
    name : str, optional
        Default: ``<property>-<model>``.
    replace : bool
        Overwrite a saved model of that name.
    where, source, flagged, jobs, db, **options
        As for `mixlife.evaluate`.
    """
    property = find_property(property).name
    settings = Settings(model, **options) if isinstance(model, str) else model
    path = free_path(f"{property}-{settings.model}" if name is None else name, replace, db)
    where = [where] if isinstance(where, str) else list(where)
    query = {"where": where, "source": source, "flagged": flagged}
    path.parent.mkdir(parents=True, exist_ok=True)
    found = trained(property, settings, path.stem, query, jobs, db)
    keep(found, replace, db)
    return found


def free_path(name: str, replace: bool, db: PathLike | None = None) -> Path:
    """Return the file for a model of this name, or refuse the name."""
    path = model_path(name, db)
    if path.stem.lower() == DEFAULT:
        raise MixlifeError(f"'{DEFAULT}' is the default predictor's name. Choose another.")
    if path.exists() and not replace:
        raise MixlifeError(
            f"A model called '{path.stem}' is already saved. "
            f"Choose another {argument('name')}, or {argument('replace', True)}."
        )
    return path


def keep(model: SavedModel, replace: bool, db: PathLike | None = None) -> None:
    """Save a `trained` model under the name on its card."""
    fitted = model.fitted
    stored = pipeline_bytes(fitted) if isinstance(fitted, Pipeline) else fitted.to_bytes()
    write_model(free_path(model.card["name"], replace, db), model.card, model.table, stored, db)


def trained(
    property: str,
    settings: Settings,
    name: str,
    query: dict[str, Any],
    jobs: int = -1,
    db: PathLike | None = None,
) -> SavedModel:
    """Score and fit a model, and write nothing. `query` has `where`, `source` and `flagged`."""
    records = model_records(property, settings.inputs, **query, db=db)
    require_records(len(records))
    split = strictest_split(records)
    scored = evaluate(
        property, settings, split=split, seed=settings.seed, records=records, jobs=jobs
    )
    fitted = fit(property, settings, records, jobs)
    pipeline = fitted if isinstance(fitted, Pipeline) else None
    card = {
        "format": FORMAT,
        "version": VERSION,
        "name": name,
        "property": property,
        "model": settings.model,
        "trained": datetime.now(UTC).isoformat(timespec="seconds"),
        "query": query,
        "records": len(records),
        "studies": records["study"].nunique(),
        "data_hash": data_hash(records),
        "settings": asdict(settings),
        "tuned": pipeline.chosen if pipeline else {},
        "inputs": {name: asdict(pipeline.seen[name]) if pipeline else {} for name in fitted.inputs},
        "scores": json.loads(scored.scores.drop(columns="rank_score").to_json(orient="records")),
        "python": platform.python_version(),
        "versions": library_versions(settings.model),
        "citations": _citations(records, db),
    }
    card["sample_answers"] = SavedModel(card, records, fitted).sample_answers()
    card = json.loads(json.dumps(card, default=_plain), parse_constant=lambda _: None)
    return SavedModel(card, records, fitted)


def _citations(records: pd.DataFrame, db: PathLike | None) -> list[dict[str, Any]]:
    """List the sources of the records, and the compilations that they came through."""
    counts = records["source"].value_counts().combine_first(records["collection"].value_counts())
    held = sources(db=db)
    used = held.loc[held["source"].isin(counts.index), ["source", "citation", "doi"]]
    used = used.assign(records=used["source"].map(counts).astype(int))
    used = used.sort_values("records", ascending=False, kind="stable")
    return json.loads(used.to_json(orient="records"))


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise MixlifeError(f"A saved model's settings are numbers and text, unlike {value!r}.")
    return value.tolist()
