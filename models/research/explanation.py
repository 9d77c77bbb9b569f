"""Why a model says what it says: SHAP values, sensitivity curves, correlations and its tree.

``--model forest`` fits the catalogue's forest with its usual settings, and ``--model dnssm-forest``
takes the one that you saved. A saved model that is called exactly "forest" comes first. The output
says when a model is a saved one. Up to 200 mixes can be explained at once.

- SHAP values are in the property's unit, or in classes for a classifier. Without mixes they are
  taken over 200 records. A mix's values add up to its prediction as a new mix, which no measured
  result calibrates.
- A sensitivity curve moves one input across the records' range, and holds the others at their
  medians or as they are in the mix. A mix's curves keep the doubts that ``predict`` has about it.
  Without a mix, a catalogue model's range is that for the sources that it was trained on.
- The correlations are each input's Pearson r and mutual information with the measurements. Inputs
  that correlate above 0.8 with each other are named.
- The tree is shown in the inputs' own units. For a forest or a boosted model it is the first tree.

For the default predictor, the water follows from the binder and w/b, and the cement is what the
additions leave. A blended cement's additions count as additions, so CEM III/B is 73 % slag, and the
cement type stands only for what else it brings. Where a curve has less of an addition than the
blend holds, the mix is made with Portland cement.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...kb.messages import MixlifeError, argument, for_terminal, notify
from ...kb.paths import PathLike
from ...kb.reading import checked
from ...kb.training import model_records
from ...kb.vocabulary import PROPERTIES, find_property
from ..estimators.catalogue import DEFAULT, find_model
from ..estimators.pipeline import Pipeline
from ..estimators.settings import Settings
from ..predict import default_model
from ..saved import SavedModel, load_model
from ..saved.files import model_path, read_card, saved_names
from .responses import SHARES, DefaultResponse, PipelineResponse, Response, first_tree, tree_table
from .shapley import shapley_values

#: Records explained for the whole model, and those that each is compared with.
SAMPLE, BACKGROUND = 200, 50
MOST_MIXES = 200
#: Predictions spent on SHAP values in all, and at most on one mix.
_EFFORT, _EFFORT_FOR_ONE = 640_000, 110_000
_NOTHING = 1e-9
_POINTS, _CATEGORIES = 25, 8


@dataclass(frozen=True)
class Explanation:
    """A model, ready to be asked about. `explain` makes it.

    All of this describes the model, not the concrete: inputs that move together in the records
    share their effect in ways that no experiment would confirm.

    Attributes
    ----------
    saved : bool
        Whether `model` is the name of a saved model.
    table : DataFrame
        The model's inputs for each of its records, and a column named after the property.
    unit : str
        The unit of predictions and SHAP values: the property's, or "classes" for a classifier.
    """

    property: str
    model: str
    unit: str
    saved: bool
    seed: int
    table: pd.DataFrame = field(repr=False)
    response: Response = field(repr=False)

    def shap(self, mixes: Any = None) -> pd.DataFrame:
        """Return SHAP values for mixes, or else for a sample of the records.

        Parameters
        ----------
        mixes : path, DataFrame, dict, list of dicts or text, optional
            They are explained as new mixes: no measured result calibrates them.

        Returns
        -------
        DataFrame
            One row for each mix and input: ``row``, ``mix``, ``input``, its ``setting`` (a
            number) or ``text``, ``shap``, ``base`` (the mean prediction for the records) and
            ``prediction``, which is the base plus the mix's SHAP values. Mixes also have
            ``low``, ``high``, ``outside`` and ``reasons``.
        """
        if mixes is None:
            rows = self._inputs().sample(min(SAMPLE, len(self.table)), random_state=self.seed)
            about = self.response.model.table.loc[rows.index, ["mix"]]
        else:
            rows, about = self._mixes(mixes)
        background = self._background(BACKGROUND if mixes is None else SAMPLE)
        differs = pd.concat([rows, background]).nunique(dropna=False) > 1
        varying, fixed = list(rows.columns[differs]), dict(background.iloc[0][~differs])
        if not varying:
            raise MixlifeError(
                "No input differs among these records, so there is nothing to share."
            )
        values = shapley_values(
            lambda part: self.response.values(part.assign(**fixed)),
            rows[varying],
            background[varying],
            min(_EFFORT // len(rows), _EFFORT_FOR_ONE),
            self.seed,
        )
        about = about.assign(
            base=self.response.values(background).mean(), prediction=self.response.values(rows)
        )
        parts = (
            _input_rows(name, rows[name]).assign(shap=values[name])
            for name in values.abs().mean().sort_values(ascending=False, kind="stable").index
            if values[name].abs().max() > _NOTHING
        )
        long = pd.concat([pd.DataFrame(columns=["input", "setting", "text", "shap"]), *parts])
        long = about[["mix"]].join(long, how="inner")
        long = long.join(about.drop(columns=["mix", "value"], errors="ignore"))
        if mixes is not None:  # one mix's list need not hold what only matters to another
            long = long[long["shap"].abs() > _NOTHING]
        return long.astype({"setting": float, "shap": float}).reset_index(names="row")

    def importance(self, shap: pd.DataFrame | None = None) -> pd.DataFrame:
        """Rank the inputs by the SHAP values of the records, or by those given.

        The columns are ``input``, ``mean_abs_shap``, its ``share`` of the total, and ``direction``:
        the correlation of an input with its SHAP value.
        """
        rows = []
        for name, part in (self.shap() if shap is None else shap).groupby("input", sort=False):
            pair = part[["setting", "shap"]].dropna()
            direction = pair.corr().iloc[0, 1] if pair.nunique().min() > 1 else np.nan
            rows.append((name, part["shap"].abs().mean(), direction))
        result = pd.DataFrame(rows, columns=["input", "mean_abs_shap", "direction"])
        result.insert(2, "share", result["mean_abs_shap"] / result["mean_abs_shap"].sum())
        return result

    def sensitivity(self, mixes: Any = None) -> pd.DataFrame:
        """Move one input at a time across the records' range, and hold the others.

        They are held at those of `mixes`, given as for `shap`, or else at the records' medians and
        commonest texts. The columns are ``row``, ``mix``, ``input``, what it is ``held_at`` in the
        other curves, its ``setting`` or ``text``, and the prediction: ``value``, ``low``, ``high``
        and ``outside``.
        """
        inputs = self._inputs()
        if mixes is None:
            typical = {name: [_typical(column)] for name, column in inputs.items()}
            rows = pd.DataFrame(typical).astype(inputs.dtypes)
            names = pd.Series(["median mix"])
        else:
            rows, about = self._mixes(mixes)
            names = about["mix"]
        points, labels = [], []
        for name in inputs.columns[inputs.nunique() > 1]:
            grid = _grid(inputs[name])
            held = rows.loc[rows.index.repeat(len(grid))]
            points.append(held.assign(**{name: np.tile(grid, len(rows))}))
            labels.append(_input_rows(name, points[-1][name]).assign(held_at=held[name].to_numpy()))
        if not points:
            raise MixlifeError("No input varies among these records.")
        curves = pd.concat(labels).reset_index(names="row")
        curves.insert(1, "mix", names[curves["row"]].to_numpy())
        moved = pd.concat(points, ignore_index=True)
        possible = moved.filter(SHARES).sum(axis=1) <= 100
        origins = None if mixes is None else about.loc[curves["row"][possible]]
        curves = curves.join(self.response.ranges(moved[possible], origins), how="inner")
        curves = curves.dropna(subset="value")
        moves = curves.groupby("input")["value"].transform("nunique") > 1
        curves = curves[moves | curves["text"].isna()]
        return curves.sort_values("row", kind="stable", ignore_index=True)

    def associations(self) -> pd.DataFrame:
        """Return each numeric input's Pearson r and mutual information with the measurements."""
        from .table_statistics import associations

        return associations(self.table, self.property, self.seed)

    def has_tree(self) -> bool:
        """Tell whether `tree` has anything to show."""
        return first_tree(self.response.model.fitted) is not None

    def tree(self, depth: int = 3) -> pd.DataFrame:
        """Return the top levels of the model's tree, with a row for each node.

        ``input``, ``side`` and ``threshold`` give the condition that leads to a node. ``records``
        counts those that reach it, and ``value`` is their mean, or their commonest class.
        """
        return tree_table(self.response.model.fitted, self.response.model.table, depth)

    def _inputs(self) -> pd.DataFrame:
        return self.table.drop(columns=self.property)

    def _background(self, count: int) -> pd.DataFrame:
        """Take records at even steps through the predictions, so that few stand for all."""
        inputs = self._inputs()
        order = np.argsort(self.response.values(inputs), kind="stable")
        count = min(count, len(order))
        return inputs.iloc[order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]]

    def _mixes(self, mixes: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the inputs of the mixes that the model answers for, and its doubts about them."""
        reading, model = checked(mixes), self.response.model
        if len(reading.rows) > MOST_MIXES:
            raise MixlifeError(
                f"At most {MOST_MIXES} mixes are explained at once; this is {len(reading.rows):,}."
            )
        rows = model.completed(
            reading.rows.assign(source=None).reset_index(drop=True), reading.measurements
        )
        answers = model.predict(rows)
        refused = answers["value"].isna() & (self.unit != "classes")
        why = [f"{r.mix} has no prediction: {r.reasons}" for r in answers[refused].itertuples()]
        if refused.all():
            raise MixlifeError(why[0] if why else "There are no mixes to explain.")
        for text in why:
            notify(text)
        about = answers.loc[~refused, ["mix", "value", "low", "high", "outside", "reasons"]]
        return self.response.inputs(rows[~refused]), about


def explain(
    property: str, *, model: str | None = None, seed: int = 0, db: PathLike | None = None
) -> Explanation:
    """Open a model for explanation.

    Parameters
    ----------
    property : str
    model : str, optional
        A saved model's name, or a name in the catalogue, which is then fitted with its usual
        settings. Default: the default predictor.
    seed : int
        Fixes the samples.
    db : path, optional
    """
    name = find_property(property).name
    opened = _opened(name, model or DEFAULT, seed, db)
    response: Response
    if isinstance(opened.fitted, Pipeline):
        response = PipelineResponse(opened)
    else:
        used = opened.table[opened.table["key"].isin(opened.fitted.about["keys"])]
        response = DefaultResponse(replace(opened, table=used.reset_index(drop=True)))
    records = response.model.table
    unit = "classes" if getattr(opened.fitted, "classifier", False) else PROPERTIES[name].unit
    table = response.inputs(records).assign(**{name: records["value"]})
    title = opened.card.get("name") or opened.card["model"]
    return Explanation(name, title, unit, "name" in opened.card, seed, table, response)


def _opened(property: str, name: str, seed: int, db: PathLike | None) -> SavedModel:
    """Find the model of exactly that name, else the catalogue's, else ``<property>-<name>``."""
    saved = {stem.lower() for stem in saved_names(db)}
    own = name.lower() in saved and read_card(model_path(name, db))["property"] == property
    in_full = f"{property}-{name}".lower()
    try:
        model = find_model(name).name
    except MixlifeError as error:
        if saved.isdisjoint([name.lower(), in_full]):
            advice = for_terminal(" 'mixlife models' lists the saved ones.")
            raise MixlifeError(f"{error}{advice}") from None
        model = None
    if own or model is None:
        found = load_model(name if name.lower() in saved else in_full, db, property=property)
        notify(f"Explaining the saved model '{found.card['name']}'.")
        return found
    if in_full in saved and model != DEFAULT:
        notify(
            f"This is not your saved {model} model. For that, give {argument('model', in_full)}."
        )

    card, records = {"property": property, "model": model}, model_records(property, db=db)
    if model == DEFAULT:
        return SavedModel(card, records, default_model(property, db))
    from ..estimators.fitting import fit_pipeline  # the default predictor needs none of it

    return SavedModel(card, records, fit_pipeline(property, Settings(model, seed=seed), records))


def _input_rows(name: str, values: pd.Series) -> pd.DataFrame:
    numeric = pd.api.types.is_numeric_dtype(values)
    columns = {"setting": values if numeric else np.nan, "text": None if numeric else values}
    return pd.DataFrame({"input": name, **columns}, index=values.index)


def _typical(column: pd.Series) -> Any:
    if column.isna().mean() > 0.5:
        return None
    if pd.api.types.is_numeric_dtype(column):
        return column.quantile(0.5, interpolation="nearest")
    return column.mode()[0]


def _grid(column: pd.Series) -> Any:
    if not pd.api.types.is_numeric_dtype(column):
        return column.value_counts().index[:_CATEGORIES].to_numpy()
    low, high = column.min(), column.max()
    if column.nunique() == 2:
        return np.array([low, high])
    return (np.geomspace if 0 < 30 * low < high else np.linspace)(low, high, _POINTS)
