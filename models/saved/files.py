"""A saved model's file: a zip archive of its card, its training records and its fit. No pickle."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from ...kb.messages import MixlifeError, for_terminal
from ...kb.paths import PathLike, models_folder
from ...kb.store.model_files import write_model_file
from ...kb.vocabulary import PROPERTIES, QUANTITIES

Card = dict[str, Any]

FORMAT, VERSION = "mixlife model", 2
CARD, RECORDS, FIT = "card.json", "records.json", "fit"
#: The most that an archive may unpack to. A forest on 30,000 records takes a quarter of it.
MAX_BYTES = 2**30

_NAME = re.compile(r"[^\W_][\w.+-]{0,63}")
_FIELDS = {
    **dict.fromkeys(("property", "model", "trained", "data_hash"), str),
    **dict.fromkeys(("records", "studies"), int),
    **dict.fromkeys(("query", "settings", "tuned", "inputs", "versions"), dict),
    **dict.fromkeys(("scores", "citations"), list),
}
#: The module of `mixlife.models.estimators` that holds each class of a fit.
_MODULES = {
    "ClusterFeatures": "clusters",
    **dict.fromkeys(("InverseErrorWeights", "KELM", "XSVR"), "regressors"),
    **dict.fromkeys(("Calibration", "Link", "Member", "Pipeline", "Seen", "Target"), "pipeline"),
}
#: Beyond scikit-learn's estimators and NumPy's arrays, a fit may hold these types and no other.
TRUSTED = (
    "mixlife.kb.training.preparation.Preparation",
    *(f"mixlife.models.estimators.{module}.{name}" for name, module in _MODULES.items()),
    "collections.OrderedDict",
    "numpy.dtype",
    "sklearn.impute._iterative.IterativeImputer",
    "sklearn.impute._iterative._ImputerTriplet",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
)


def saved_folder(db: PathLike | None = None) -> Path:
    """Return the folder that holds the saved models."""
    return models_folder(db) / "saved"


def saved_names(db: PathLike | None = None) -> list[str]:
    """Return the names of the saved models."""
    return sorted(path.stem for path in saved_folder(db).glob("*.zip"))


def model_path(name: str, db: PathLike | None = None) -> Path:
    """Return the file of the model of that name, in any letter case, whether or not it exists."""
    held = [stem for stem in saved_names(db) if stem.lower() == name.lower()]
    if not (held or _NAME.fullmatch(name)):  # a copied file may be called "mine (1)"
        raise MixlifeError(
            f"'{name}' cannot name a model. Use up to 64 letters, digits and . _ + -, "
            "beginning with a letter or a digit."
        )
    return saved_folder(db) / f"{held[0] if held else name}.zip"


def existing_path(name: str, db: PathLike | None = None) -> Path:
    """Return the file of a saved model, or say which models there are."""
    path = model_path(name, db)
    if not path.exists():
        held = f"Saved: {', '.join(saved_names(db))}." if saved_names(db) else "None is saved yet."
        raise MixlifeError(
            f"No saved model is called '{name}'. {held}"
            + for_terminal(" Make one with 'mixlife train'.")
        )
    return path


def remove_model(name: str, db: PathLike | None = None) -> None:
    """Delete a saved model."""
    existing_path(name, db).unlink()


def write_model(
    path: Path, card: Card, records: pd.DataFrame, fit: bytes, db: PathLike | None = None
) -> None:
    """Write the archive whole or not at all, and as private as its database."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(CARD, json.dumps(card, indent=1, allow_nan=False))
        archive.writestr(RECORDS, records_text(records))
        archive.writestr(FIT, fit)
    write_model_file(path, data.getvalue(), db)


def records_text(records: pd.DataFrame) -> str:
    """Return records as JSON, one list a column, with every digit kept."""
    return json.dumps(records.astype(object).where(records.notna(), None).to_dict("list"))


def read_card(path: Path) -> Card:
    """Return a model's card, under the name that its file has now."""
    with reading(path):
        card = json.loads(read_part(path, CARD))
        if card["format"] != FORMAT:
            raise ValueError("another program's card")
        if card["version"] > VERSION:
            raise MixlifeError(f"A newer mixlife saved the model '{path.stem}'. Upgrade to use it.")
        wrong = [key for key, kind in _FIELDS.items() if not isinstance(card[key], kind)]
        if wrong or card["property"] not in PROPERTIES or "split" not in card["scores"][0]:
            raise ValueError("a faulty card")
    return card | {"name": path.stem}


def read_records(path: Path) -> pd.DataFrame:
    """Return the records that a model was trained on."""
    with reading(path):
        records = pd.DataFrame(json.loads(read_part(path, RECORDS)))
        numeric = [c for c in records if c.removesuffix("_age_days") in ("value", *QUANTITIES)]
        return records.astype(dict.fromkeys(numeric, float))


def read_part(path: Path, part: str) -> bytes:
    """Return one member of the archive, after its checksum has been verified."""
    with reading(path), _opened(path) as archive:
        return archive.read(part)


def pipeline_bytes(pipeline: object) -> bytes:
    """Serialise with skops, which stores XGBoost's and LightGBM's trees in their own formats."""
    from skops.io import dumps

    return dumps(pipeline)


def pipeline_from(data: bytes, version: int = VERSION) -> Any:
    """Undo `pipeline_bytes`, refusing any type that is not on the list."""
    from skops.io import loads

    with _opened(io.BytesIO(data)) as archive:
        if version == 1:
            data = _upgraded(archive)
    return loads(data, trusted=list(TRUSTED))


def _upgraded(archive: zipfile.ZipFile) -> bytes:
    """Rewrite the skops file of a version 1 model with today's names for modules and arrays."""

    def renamed(node: dict[str, Any]) -> dict[str, Any]:
        if str(node.get("__module__")).startswith("mixlife.models.research."):
            node["__module__"] = f"mixlife.models.estimators.{_MODULES[node['__class__']]}"
            if node["__class__"] == "KELM":
                names, state = {"centres_": "X_fit_", "weights_": "dual_coef_"}, node["content"]
                state["content"] = {names.get(k, k): v for k, v in state["content"].items()}
        return node

    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as upgraded:
        for name in archive.namelist():
            part = archive.read(name)
            if name == "schema.json":
                part = json.dumps(json.loads(part, object_hook=renamed)).encode()
            upgraded.writestr(name, part)
    return data.getvalue()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a damaged or foreign file makes a library raise into one refusal."""
    try:
        yield
    except (MixlifeError, PermissionError):
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200]
        raise MixlifeError(
            f"{path} is damaged, or is not a mixlife model ({cause}). "
            "Train it again, or delete the file."
        ) from error


def _opened(file: Path | io.BytesIO) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        archive.close()
        raise ValueError("it unpacks to more than 1 GB")
    return archive
