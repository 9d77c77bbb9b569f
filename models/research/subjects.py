"""A fitted model as explanations see it: a function of inputs that can change one at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...kb.messages import MixlifeError
from ...kb.paths import PathLike
from ...kb.training import model_records, numeric_columns
from ...kb.vocabulary import ADDITIONS
from ..estimators.catalogue import DEFAULT
from ..estimators.pipeline import Array, Pipeline
from ..estimators.settings import Settings
from ..predict import default_model
from ..saved import SavedModel, load_model
from ..saved.files import saved_names

#: A pipeline's inputs that are functions of one recorded column: that column, there and back.
TRANSFORMED: dict[str, tuple[str, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "ln_age_days": ("age_days", np.log, np.exp),
    "ln_exposure_days": ("exposure_days", np.log1p, np.expm1),
    "sqrt_exposure_days": ("exposure_days", np.sqrt, np.square),
}
SHARES = [f"{name}_pct" for name in ADDITIONS]
# These follow from the others, and would count them twice.
_DEPENDENT = ("water_kg_m3", "cement_pct", "recycled_aggregate_kg_m3")


@dataclass(frozen=True)
class DefaultSubject:
    """The default predictor. Water follows from binder and w/b, and cement is the rest."""

    saved: SavedModel

    def inputs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the independent inputs of mixes or records."""
        names = [name for name in self.saved.fitted.inputs if name not in _DEPENDENT]
        names += ["material", *SHARES, *["method"] * ("co2_pct" in names)]
        inputs = rows.reindex(columns=list(dict.fromkeys(names)))
        if "coarse_aggregate_kg_m3" in inputs:
            inputs["coarse_aggregate_kg_m3"] += rows["recycled_aggregate_kg_m3"].fillna(0)
        named = inputs[SHARES].sum(axis=1)
        stated = rows["cement_pct"].notna()
        inputs.loc[stated, SHARES] = inputs.loc[stated, SHARES].fillna(0)
        return inputs.assign(unnamed_pct=(100 - rows["cement_pct"] - named).round(1).fillna(0))

    def ranges(self, inputs: pd.DataFrame, held: pd.DataFrame | None) -> pd.DataFrame:
        """Return ``value``, ``low``, ``high`` and ``outside``, which the inputs alone settle."""
        return self.saved.fitted.predict(self._rows(inputs))[["value", "low", "high", "outside"]]

    def values(self, inputs: pd.DataFrame) -> Array:
        """Return the predictions alone."""
        return self.saved.fitted.values(self._rows(inputs))

    def _rows(self, inputs: pd.DataFrame) -> pd.DataFrame:
        added = inputs[[*SHARES, "unnamed_pct"]].sum(axis=1, skipna=False)
        return inputs.assign(cement_pct=(100 - added).clip(lower=0))


@dataclass(frozen=True)
class PipelineSubject:
    """A model of the catalogue, with ages and times in days whatever it makes of them."""

    saved: SavedModel

    def inputs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the inputs of mixes or records."""
        names = (TRANSFORMED[n][0] if n in TRANSFORMED else n for n in self.saved.fitted.inputs)
        numbers = numeric_columns(rows, self.saved.card["property"])
        return numbers.reindex(columns=list(dict.fromkeys(names)))

    def ranges(self, inputs: pd.DataFrame, held: pd.DataFrame | None) -> pd.DataFrame:
        """Return ``value``, ``low``, ``high`` and ``outside``. A class has no range.

        `held` has the same for the mix that each row was moved from, whose doubts carry over.
        """
        pipeline, matrix = self.saved.fitted, self._matrix(inputs)
        if pipeline.classifier:
            low = high = np.nan
        else:
            link, modelled = pipeline.link, pipeline.modelled(matrix)
            down = up = pipeline.calibration.margin()
            if held is not None:
                ends = link.forward(held[["low", "value", "high"]])
                down, up = np.fmax(np.diff(ends), down).T
            low, high = link.back(modelled - down), link.back(modelled + up)
        seen = pipeline.matrix(self.saved.table)
        outside = (matrix.lt(seen.min() - 1e-9) | matrix.gt(seen.max() + 1e-9)).any(axis=1)
        if held is not None:
            outside |= held["outside"].to_numpy()
        columns = {"value": pipeline.values(matrix), "low": low, "high": high, "outside": outside}
        return pd.DataFrame(columns)

    def values(self, inputs: pd.DataFrame) -> Array:
        """Return the predictions alone; for a classifier, positions on the class scale."""
        return self.saved.fitted.values(self._matrix(inputs))

    def _matrix(self, inputs: pd.DataFrame) -> pd.DataFrame:
        made = {n: forward(inputs[c]) for n, (c, forward, _) in TRANSFORMED.items() if c in inputs}
        return inputs.assign(**made)[self.saved.fitted.inputs]


Subject = DefaultSubject | PipelineSubject


def subject_of(property: str, model: str, seed: int, db: PathLike | None) -> Subject:
    """Find the default predictor or a saved model, or else fit one of the catalogue as it is."""
    fitted: Any
    saved = {model, f"{property}-{model}"} & set(saved_names(db))
    if model.lower() == DEFAULT:
        records, fitted = model_records(property, db=db), default_model(property, db)
    elif not saved:
        from ..estimators.fitting import fit_pipeline

        try:
            settings = Settings(model, seed=seed)
        except MixlifeError as error:
            raise MixlifeError(f"{error} 'mixlife models' lists the saved ones.") from None
        records = model_records(property, db=db)
        fitted = fit_pipeline(property, settings, records)
    else:
        found = load_model(model, db, property=property)
        records, fitted, model = found.table, found.fitted, found.card["model"]
    card = {"property": property, "model": model}
    if isinstance(fitted, Pipeline):
        return PipelineSubject(SavedModel(card, records, fitted))
    used = records[records["key"].isin(fitted.about["keys"])].reset_index(drop=True)
    return DefaultSubject(SavedModel(card, used, fitted))
