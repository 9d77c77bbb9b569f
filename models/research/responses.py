"""A fitted model's response to inputs that can each be changed alone, as explanations need."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...kb.arrays import floats
from ...kb.cements import parse_cement
from ...kb.mix.composition import binder_shares
from ...kb.training import numeric_columns
from ...kb.vocabulary import ADDITIONS, MIX_COLUMNS
from ..estimators.pipeline import Array
from ..saved import SavedModel
from ..saved.domain import beyond_training

#: A pipeline's inputs that are functions of one recorded column: that column, there and back.
TRANSFORMED: dict[str, tuple[str, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "ln_age_days": ("age_days", np.log, np.exp),
    "ln_exposure_days": ("exposure_days", np.log1p, np.expm1),
    "sqrt_exposure_days": ("exposure_days", np.sqrt, np.square),
}
SHARES = [f"{name}_pct" for name in ADDITIONS]
_ADDED = [*SHARES, "unnamed_pct"]
# These follow from the others, and would count them twice.
_DEPENDENT = ("water_kg_m3", "cement_pct", "recycled_aggregate_kg_m3")


@dataclass(frozen=True)
class DefaultResponse:
    """The default predictor. Water follows from binder and w/b, and cement is the rest.

    The shares count a blended cement's additions, so its type stands only for what else it brings.
    """

    model: SavedModel

    def inputs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the independent inputs of mixes or records."""
        names = [name for name in self.model.fitted.inputs if name not in _DEPENDENT]
        names += ["material", *SHARES]
        if "co2_pct" in names:
            names.append("method")
        inputs = rows.reindex(columns=list(dict.fromkeys(names)))
        if "coarse_aggregate_kg_m3" in inputs:
            inputs["coarse_aggregate_kg_m3"] += rows["recycled_aggregate_kg_m3"].fillna(0)
        named = inputs[SHARES].sum(axis=1)
        stated = rows["cement_pct"].notna()
        inputs.loc[stated, SHARES] = inputs.loc[stated, SHARES].fillna(0)
        inputs["unnamed_pct"] = (100 - rows["cement_pct"] - named).round(1).fillna(0)
        blended = _additions_in(rows["cement_type"]) > 0
        inputs[_ADDED] = inputs[_ADDED].mask(blended, binder_shares(rows)[_ADDED])
        return inputs

    def ranges(self, inputs: pd.DataFrame, held: pd.DataFrame | None) -> pd.DataFrame:
        """Return ``value``, ``low``, ``high`` and ``outside``, which the inputs alone settle."""
        found = vars(self.model.fitted.predictions(self._rows(inputs)))
        return pd.DataFrame(
            {n: found[n] for n in ("value", "low", "high", "outside")}, inputs.index
        )

    def values(self, inputs: pd.DataFrame) -> Array:
        """Return the predictions alone."""
        return self.model.fitted.values(self._rows(inputs))

    def _rows(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """Return the mixes as batched: the predictor adds a blend's own additions itself."""
        rows = inputs.reset_index(drop=True)
        if "cement_type" in rows and (blend := _additions_in(rows["cement_type"])).any(axis=None):
            portland = (100 - rows[_ADDED].sum(axis=1)).clip(lower=0)
            batched = rows[_ADDED] - blend.mul(portland / (100 - blend.sum(axis=1)), axis=0)
            # A mix with less of an addition than its blend holds is made with Portland cement.
            possible = (batched.fillna(-blend) > -1e-6).all(axis=1)
            rows[_ADDED] = rows[_ADDED].mask(possible, batched.clip(lower=0), axis=0)
            types = rows["cement_type"].astype(object)
            plain = {t: "P·I" if parse_cement(t).chinese else "CEM I" for t in set(types.dropna())}
            rows["cement_type"] = types.where(possible | (blend == 0).all(axis=1), types.map(plain))
        added = rows[_ADDED].sum(axis=1, skipna=False)
        water = floats(rows, "binder_kg_m3") * floats(rows, "w_b")
        rows = rows.assign(cement_pct=(100 - added).clip(lower=0), water_kg_m3=water)
        # With every column of a checked mix, these are not read and checked again.
        return rows.reindex(columns=rows.columns.union([*MIX_COLUMNS, "declared_w_b"]))


@dataclass(frozen=True)
class PipelineResponse:
    """A model of the catalogue, with ages and times in days whatever it makes of them."""

    model: SavedModel

    def inputs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the inputs of mixes or records."""
        names = (TRANSFORMED[n][0] if n in TRANSFORMED else n for n in self.model.fitted.inputs)
        numbers = numeric_columns(rows, self.model.card["property"])
        return numbers.reindex(columns=list(dict.fromkeys(names)))

    def ranges(self, inputs: pd.DataFrame, held: pd.DataFrame | None) -> pd.DataFrame:
        """Return ``value``, ``low``, ``high`` and ``outside``. A class has no range.

        `held` has the same for the mix that each row was moved from, whose doubts carry over.
        """
        pipeline, matrix = self.model.fitted, self._matrix(inputs)
        if pipeline.classifier:
            low = high = np.nan
        else:
            link, modelled = pipeline.link, pipeline.modelled(matrix)
            down = up = pipeline.calibration.margin()
            if held is not None:
                ends = link.forward(held[["low", "value", "high"]])
                down, up = np.fmax(np.diff(ends), down).T
            low, high = link.back(modelled - down), link.back(modelled + up)
        outside = pd.Series(False, matrix.index)
        for name, values in matrix.items():
            below, above = beyond_training(
                values, pipeline.seen[name].low, pipeline.seen[name].high
            )
            outside |= below | above
        if held is not None:
            outside |= held["outside"].to_numpy()
        columns = {"value": pipeline.values(matrix), "low": low, "high": high, "outside": outside}
        return pd.DataFrame(columns)

    def values(self, inputs: pd.DataFrame) -> Array:
        """Return the predictions alone; for a classifier, positions on the class scale."""
        return self.model.fitted.values(self._matrix(inputs))

    def _matrix(self, inputs: pd.DataFrame) -> pd.DataFrame:
        made = {n: forward(inputs[c]) for n, (c, forward, _) in TRANSFORMED.items() if c in inputs}
        return inputs.assign(**made)[self.model.fitted.inputs]


Response = DefaultResponse | PipelineResponse


def _additions_in(cement_types: pd.Series) -> pd.DataFrame:
    """Return the additions inside each cement, in % of it."""
    codes, types = pd.factorize(cement_types, use_na_sentinel=False)
    alone = pd.DataFrame({"cement_type": types, "cement_pct": 100.0, **dict.fromkeys(SHARES, 0.0)})
    return binder_shares(alone)[_ADDED].iloc[codes].set_axis(cement_types.index)
