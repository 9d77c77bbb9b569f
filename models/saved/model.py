"""A saved model in use: loading it, and predicting with a range and with its doubts."""

from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Objects, floats
from ...kb.messages import MixlifeError, notify
from ...kb.mix.conditions import EXPOSED, age_at_test, plain_values, specimen_shapes
from ...kb.mix.mixes import mix_numbers
from ...kb.paths import PathLike
from ...kb.reading import TableLike, checked_rows
from ...kb.scales import Z_90, scale_of
from ...kb.training.inputs import COMPANIONS, numeric_columns, with_companion
from ...kb.vocabulary import find_property
from ..estimators.catalogue import DEFAULT, find_model
from ..estimators.pipeline import Pipeline
from ..estimators.settings import Settings
from ..evaluation.scores import SHOWN_SCORES
from ..predictions import Predictions
from ..predictor.model import Model, checked_results, fit_model
from ..reasons import reasons_by_row
from . import files
from .cards import data_hash, library_versions
from .domain import Doubts, doubts_about, support

_SAMPLE = 10


@dataclass(frozen=True, repr=False)
class SavedModel:
    """A trained model.

    Attributes
    ----------
    card : dict
        Its records, settings, scores, library versions and citations.
    table : DataFrame
        The records that it was trained on.
    fitted : Pipeline or Model
        The fit: a model of the catalogue, or a default predictor.
    """

    card: files.Card
    table: pd.DataFrame
    fitted: Any

    def __repr__(self) -> str:
        card = self.card
        return (
            f"<SavedModel {card.get('name', 'without a name')}: {card['property']} by the "
            f"{card['model']} model, from {len(self.table):,} records>"
        )

    def _repr_html_(self) -> str:
        scores = pd.DataFrame(self.card.get("scores", []), columns=SHOWN_SCORES)
        return f"<p>{escape(repr(self)[1:-1])}</p>{scores.round(3).to_html(index=False)}"

    def completed(
        self, rows: pd.DataFrame, measurements: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Return the rows as a pipeline reads them: with an age, and their mix's other results."""
        ages = floats(rows, "age_days")
        rows = rows.assign(age_days=ages if self.card["property"] in EXPOSED else age_at_test(ages))
        if measurements is None or not isinstance(self.fitted, Pipeline):
            return rows
        mixes = mix_numbers(rows)
        rows = rows.assign(mix_number=mixes)
        usable = measurements[plain_values(measurements)]
        usable = usable.assign(mix_number=mixes[usable["row"].to_numpy(dtype=int)])
        for other in {COMPANIONS[column] for column in self.fitted.inputs if column in COMPANIONS}:
            rows = with_companion(rows, usable[usable["property"] == other], other, "mix_number")
        return rows

    def predict(
        self,
        rows: TableLike,
        measurements: pd.DataFrame | None = None,
        *,
        known: TableLike | None = None,
    ) -> pd.DataFrame:
        """Predict for some mixes. For a file with its results, use `predict(model=name)`.

        A model of the catalogue marks a mix unlike its records as ``outside``, gives it no class
        and widens its range to take in every training result. It adds an assumed spread for a
        laboratory or a cement that its records say nothing of, and gives no number where an
        essential input is missing. ``reasons`` says why.

        Parameters
        ----------
        rows : DataFrame, dict, list of dicts or typed mix
            The mixes and test conditions.
        measurements : DataFrame, optional
            The reader's results for these rows, where another property is an input.
        known : DataFrame, optional
            Measured results. They calibrate a default predictor only.

        Returns
        -------
        DataFrame
            Aligned with `rows`, with the columns of the default predictor's result.

        Notes
        -----
        These rules are for a model of the catalogue. A mix is marked ``outside`` in these cases:

        - It lies more than 5 % beyond the trained range of an input.
        - It differs in an addition, age, exposure or material that fewer than ten records had.
        - It has an addition, an exposure, or an unusual w/b, age or condition that is not among the
          inputs, or that selection dropped.
        - It lacks an input that the records nearly always gave.

        For a mix of a new source, the range is widened by an assumed sd of 0.3 in the logarithm.
        That happens if the records hold fewer than five studies or mostly name none. It also
        happens if the records' cements are Chinese, and the mix's is not or is not stated.

        A mix gets an ordinary answer with a note if it lacks an input that at least 5 % of the
        records lacked too. So does one that states a cement type, air, humidity or specimen shape
        that is not an input.

        A mix gets no number if it is treated, or if it lacks a w/b or an exposure time that is an
        input. Nor does a model of natural carbonation answer for an accelerated test, or any model
        for over twice its longest time.

        ``support`` counts the records within one standard deviation of the mix on every input. A
        classifier gives a class and no value. Its ``class_chance`` is the share of the held-out
        records predicted in that class that did lie in it, and is left out where a range would be
        widened.
        """
        frame, results = checked_rows(rows), checked_results(known, self.card["property"])
        return self.predictions(frame, measurements, results).to_frame(frame)

    def predictions(
        self,
        rows: pd.DataFrame,
        measurements: pd.DataFrame | None = None,
        known: pd.DataFrame | None = None,
    ) -> Predictions:
        """Return what `predict` does, as data, for rows that are already checked."""
        if not isinstance(self.fitted, Pipeline):
            return self.fitted.predictions(rows, known)
        pipeline, property = self.fitted, self.card["property"]
        if known is not None and len(known):
            notify(f"Measured results do not calibrate a {self.card['model']} model.")
        rows = self.completed(rows, measurements)
        numbers, seen = numeric_columns(rows, property), numeric_columns(self.table, property)
        doubts = doubts_about(rows, numbers, pipeline, self.table, seen)
        modelled = np.full(len(rows), np.nan)
        matrix = numbers.reindex(columns=pipeline.inputs)
        if not doubts.refused.all():
            modelled[~doubts.refused] = pipeline.modelled(matrix[~doubts.refused])
        return replace(
            Predictions.blank(len(rows)),
            **_range(pipeline, modelled, doubts),
            **_classes(pipeline, np.where(doubts.outside, np.nan, modelled), doubts.variance),
            age_days=floats(rows, "age_days"),
            specimen=_shapes(pipeline, rows, self.table),
            outside=doubts.outside,
            no_w_b=doubts.refused & np.isnan(floats(rows, "w_b")),
            reasons=reasons_by_row({None: doubts.reasons}, len(rows)),
            support=support(seen.reindex(columns=pipeline.inputs), matrix),
        )

    def sample_answers(self) -> list[list[float]]:
        """Predict some of its own records. The card keeps the answers, to check later loads."""
        rows = self.table.iloc[:: max(len(self.table) // _SAMPLE, 1)].drop(columns="value")
        pipeline = isinstance(self.fitted, Pipeline)
        found = self.predictions(rows if pipeline else rows.assign(source=None))
        numbers = np.column_stack([found.value, found.low, found.high, found.class_chance])
        return np.nan_to_num(numbers, nan=-1).tolist()


def load_model(name: str, db: PathLike | None = None, *, property: str | None = None) -> SavedModel:
    """Load a saved model. Under other library versions it is refitted from its stored records.

    Parameters
    ----------
    name : str
    db : path, optional
    property : str, optional
        Refuse a model of any other property, and let "forest" stand for "<property>-forest".

    Notes
    -----
    The file is a zip archive. ``card.json`` holds the card and the format's version, and
    ``records.json`` the training records. ``fit`` holds the default predictor's arrays, or a skops
    file that may contain only scikit-learn's estimators and a fixed list of other types.

    A file from an earlier mixlife opens as it was saved. Under other versions of NumPy, SciPy,
    scikit-learn, skops or the model's own library, the fit is not opened. The model is then
    refitted with the values that tuning chose, and a notice says so. The same happens if a loaded
    fit no longer gives the sample answers on its card. A damaged or foreign file is refused, and so
    is one that unpacks to more than 1 GB.
    """
    property = property and find_property(property).name
    if not files.model_path(name, db).exists() and f"{property}-{name}" in files.saved_names(db):
        notify(f"'{name}' stands for the saved model '{property}-{name}'.")
        name = f"{property}-{name}"
    path = files.existing_path(name, db)
    card = files.read_card(path)
    if property and card["property"] != property:
        raise MixlifeError(f"The model '{name}' predicts {card['property']}, not {property}.")
    records, stored = files.read_records(path), files.read_part(path, files.FIT)
    with files.reading(path):
        if data_hash(records) != card["data_hash"]:
            raise ValueError("its records do not match its card")
        settings = Settings(**card["settings"])
        if settings.model != DEFAULT:
            find_model(settings.model).require()
        # xgboost-cpu is the same library under another name.
        then, now = (
            {name.removesuffix("-cpu"): version for name, version in versions.items()}
            for versions in (card["versions"], library_versions(settings.model))
        )
        # What tuning chose is kept, so that a refit takes one fit and not a search.
        settings = replace(settings, params={**settings.params, **card["tuned"]}, tune=None)
        # A change in mixlife itself shows in the sample answers, whatever its version says.
        moved = [
            f"{key} {then.get(key, '–')} → {now.get(key, '–')}"
            for key in then | now
            if key != "mixlife" and then.get(key) != now.get(key)
        ]
        if not moved:
            model = SavedModel(card, records, _restored(settings, stored, card))
            if _unchanged(model):
                return model
    cause = f"other library versions ({', '.join(moved)})" if moved else "another build of mixlife"
    notify(
        f"The model '{name}' was saved under {cause}, so it is refitted from its stored records. "
        "Its numbers may move a little."
    )
    return SavedModel(card, records, fit(card["property"], settings, records))


def fit(property: str, settings: Settings, records: pd.DataFrame, jobs: int = 1) -> Any:
    """Fit the default predictor, or a pipeline, to all the records."""
    from ..estimators.fitting import Fitter, fit_pipeline  # a default predictor loads without it

    if settings.model != DEFAULT:
        return fit_pipeline(property, settings, records, jobs=jobs)
    kept = Fitter(property, records).kept(settings, np.arange(len(records)))
    return fit_model(property, records.iloc[kept])


def _restored(settings: Settings, stored: bytes, card: files.Card) -> Any:
    if settings.model == DEFAULT:
        return Model.from_bytes(stored)
    pipeline = files.pipeline_from(stored, card["version"])
    if not isinstance(pipeline, Pipeline) or pipeline.link.property != card["property"]:
        raise ValueError("its fit does not match its card")
    return pipeline


def _unchanged(model: SavedModel) -> bool:
    """Whether the fit still answers as it did. Code can change where no version number does."""
    try:
        now, then = np.array(model.sample_answers()), np.array(model.card["sample_answers"])
        then[now[:, -1] < 0, -1] = -1  # format 1 gave a class's chance outside the data too
        return np.allclose(now, then, rtol=1e-6)
    except (AttributeError, LookupError, TypeError, ValueError):
        return False


def _shapes(pipeline: Pipeline, rows: pd.DataFrame, records: pd.DataFrame) -> Objects:
    """A strength is of the shape asked for only if the model reads it, and else of its records'."""
    if pipeline.link.property != "strength":
        return np.full(len(rows), None)
    held = " or ".join(sorted(set(filter(None, specimen_shapes(records))))) or "not stated"
    read = ("cube", "cylinder") if "cylinder" in pipeline.inputs else ()
    return np.array([shape if shape in read else held for shape in specimen_shapes(rows)], object)


def _margins(pipeline: Pipeline, modelled: Floats, variance: Floats) -> Floats:
    """Return the range's reach down and up: the conformal margin with the assumed spread."""
    link, factor = pipeline.link, np.exp(Z_90 * np.sqrt(variance))
    value = link.back(modelled)
    assumed = link.forward([value / factor, value * factor]) - link.forward(value)
    return np.hypot(pipeline.calibration.margin(), assumed)


def _range(pipeline: Pipeline, modelled: Floats, doubts: Doubts) -> dict[str, Any]:
    if pipeline.classifier:
        return {}
    link, seen, outside = pipeline.link, pipeline.seen, doubts.outside
    down, up = _margins(pipeline, modelled, doubts.variance)
    low, high = link.back(modelled - down), link.back(modelled + up)
    low = np.where(outside, np.minimum(low, seen[link.property].low), low)
    high = np.where(outside, np.maximum(high, seen[link.property].high), high)
    ln_sd = np.log(high / np.where(low > 0, low, np.nan)) / (2 * Z_90)
    return {"value": link.back(modelled), "low": low, "high": high, "ln_sd": ln_sd}


def _classes(pipeline: Pipeline, modelled: Floats, variance: Floats) -> dict[str, Any]:
    scale, missing = scale_of(pipeline.link.property), np.isnan(modelled)
    if scale is None:
        return {}
    if pipeline.classifier:
        bands = np.nan_to_num(modelled).astype(int)
        chance = np.where(variance > 0, np.nan, pipeline.calibration.precision(modelled))
    else:
        bands = scale.band(pipeline.link.back(modelled))
        edges = np.array([-np.inf, *pipeline.link.forward(scale.limits), np.inf])
        with np.errstate(invalid="ignore"):  # the errors stretch with the range
            shrink = pipeline.calibration.margin() / _margins(pipeline, modelled, variance)
            limits = (edges[np.array([bands, bands + 1])] - modelled) * shrink
        chance = pipeline.calibration.chance(*limits)
    names = np.array(scale.names, dtype=object)[bands]
    return {
        "class_name": np.where(missing, None, names),
        "class_chance": np.where(missing, np.nan, chance),
    }
