"""Fitting a pipeline to some of the records: filter, impute, scale, features, select, tune, fit."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags

from ...kb.arrays import Floats, Integers
from ...kb.messages import MixlifeError, argument, require_extra
from ...kb.scales import scale_of
from ...kb.training.filters import outliers
from ...kb.training.inputs import choose_inputs, numeric_columns
from ...kb.training.preparation import Preparation
from ...kb.vocabulary import PROPERTIES
from ..libraries import booster_library
from ..predictor.fitting import grows_trees
from ..predictor.priors import priors_of
from ..threads import one_thread
from . import tuning
from .catalogue import CATALOGUE, DEFAULT
from .clusters import FEATURES, ClusterFeatures
from .pipeline import Calibration, Link, Member, Pipeline, Seen, Target, through
from .refusals import refusal
from .settings import Settings
from .splits import SPLITS, Fold, folds, groups_of, strictest_split

T = TypeVar("T")

#: From this many records, a combiner of three predictions fits them no better than new ones.
_NO_OVERFIT = 500
#: With fewer, held-out errors cannot bound a 90 % range.
MIN_RECORDS = 10


@dataclass(frozen=True)
class Choice:
    """A member's hyperparameters and columns (None for all), with the search that found them."""

    params: dict[str, Any]
    columns: list[int] | None = None
    tuned: dict[str, Any] = field(default_factory=dict)
    history: pd.DataFrame | None = None


class _Prepared(NamedTuple):
    steps: list[Any]
    names: list[str]
    target: Target
    x: Floats
    y: np.ndarray


class Fitter:
    """Fits to any part of one set of records, and does no piece of work twice.

    Ensembles share their members, and two folds share the model that saw neither. Positions
    always count rows of `records`.
    """

    def __init__(self, property: str, records: pd.DataFrame, jobs: int = 1) -> None:
        self.property, self.records, self.jobs = property, records, jobs
        self.numbers = numeric_columns(records, property).assign(**{property: records["value"]})
        self._done: dict[tuple[Any, ...], Any] = {}

    def inputs(self, settings: Settings) -> list[str]:
        """Return the names of the input columns."""
        names = tuple(settings.inputs)
        return self._once(names, lambda: choose_inputs(self.numbers, self.property, names))

    def matrix(self, settings: Settings) -> Floats:
        """Return the inputs of all records."""
        return self.numbers[self.inputs(settings)].to_numpy()

    def link(self, settings: Settings) -> Link:
        """Return the scale on which the target is modelled."""
        usual = PROPERTIES[self.property].possible[0] > 0
        return Link(self.property, usual if settings.log_target is None else settings.log_target)

    def y(self, settings: Settings) -> Floats:
        """Return the target of all records, on the modelled scale or as classes."""
        values, scale = self.numbers[self.property], scale_of(self.property)
        if scale and CATALOGUE[settings.model].classifier:
            return scale.band(values).astype(float)
        return self.link(settings).forward(values)

    def kept(self, settings: Settings, train: Integers) -> Integers:
        """Return the training rows that pass the filter."""
        inputs = self.inputs(settings) if settings.filter not in ("none", "plausible") else []
        dropped, reasons = outliers(
            self.numbers.iloc[train], [*inputs, self.property], settings.filter, settings.seed
        )
        if (~dropped).sum() < 2:
            why = f" The filter drops {dropped.sum()}; one: {max(reasons)}." if any(dropped) else ""
            raise MixlifeError(f"Too few records are left to train on in one of the folds.{why}")
        return train[~dropped]

    def inner_split(self, settings: Settings, train: Integers, split: str) -> str:
        """Return `split`, or the next easier one for which the training rows suffice."""
        possible = strictest_split(self.records.iloc[train], settings.inner_folds)
        return max(split, possible, key=list(SPLITS).index)

    def inner(
        self, settings: Settings, train: Integers, split: str, holdout: float | None = None
    ) -> list[Fold]:
        """Divide the training rows into grouped folds."""
        split = self.inner_split(settings, train, split)
        records = self.records.iloc[train]
        parts = folds(records, split, settings.inner_folds, settings.seed, holdout=holdout)
        return [(train[fit], train[test]) for fit, test in parts]

    def choose(self, settings: Settings, name: str, train: Integers, split: str) -> Choice:
        """Select a member's columns and tune it, on inner folds of the training rows."""
        entry, params = CATALOGUE[name], settings.part(settings.params, name)
        space: dict[str, Any] = {}
        if settings.tune:
            given = settings.space
            space = entry.usual_space() if given is None else settings.part(given, name)
            space = {key: space[key] for key in space if key not in params}
        if not (space or settings.select):
            return Choice(params)
        key = (settings.shared(), name, params, space, split, train.tobytes())
        return self._once(key, lambda: self._search(settings, name, space, train, split))

    def selected(
        self, settings: Settings, choices: dict[str, Choice], train: Integers
    ) -> list[str]:
        """Return the names of the columns that any member reads."""
        names = self._prepared(settings, train).names
        used = {i for choice in choices.values() for i in choice.columns or range(len(names))}
        return [names[i] for i in sorted(used)]

    def member(self, settings: Settings, name: str, choice: Choice, train: Integers) -> Member:
        """Fit one estimator."""
        prepared = self._prepared(settings, train)
        columns = choice.columns or list(range(len(prepared.names)))
        estimator = CATALOGUE[name].build(choice.params, settings.seed)
        if isinstance(getattr(estimator, "n_neighbors", None), int):
            if settings.part(settings.params, name).get("n_neighbors", 0) > len(prepared.y):
                raise MixlifeError(
                    f"{name}'s n_neighbors must be at most {len(prepared.y):,}, the number of "
                    f"records that it is fitted to, not {estimator.n_neighbors:,}."
                )
            estimator.n_neighbors = min(estimator.n_neighbors, len(prepared.y))
        # A forest grows the same trees on any number of threads, and gains once it is large.
        with parallel_config("threading", n_jobs=self.jobs if len(prepared.y) > 2000 else 1):
            _fit(name, estimator, prepared.x[:, columns], prepared.y, choice.params)
        names = [prepared.names[column] for column in columns]
        return Member(prepared.steps, columns, names, prepared.target, estimator)

    def held_out(
        self, settings: Settings, choices: dict[str, Choice], train: Integers, test: Integers
    ) -> Floats:
        """Return the members' predictions for `test`, one column each, from fits to `train`."""

        def unseen(name: str, choice: Choice) -> Floats:
            predicted = np.full(len(self.records), np.nan)
            rest = np.setdiff1d(np.arange(len(self.records)), train, assume_unique=True)
            member = self.member(settings, name, choice, train)
            predicted[rest] = member.predict(self.matrix(settings)[rest])
            return predicted

        columns = []
        for name, choice in choices.items():
            key = (settings.shared(), name, choice.params, choice.columns, train.tobytes())
            columns.append(self._once(key, partial(unseen, name, choice))[test])
        return np.column_stack(columns)

    def calibrate(
        self, settings: Settings, choices: dict[str, Choice], inner: list[Fold]
    ) -> Calibration:
        """Combine the members and measure their errors, from out-of-fold predictions.

        No filter touches the held-out rows, so the range holds for whatever comes.
        """
        members = np.vstack([self.held_out(settings, choices, *fold) for fold in inner])
        observed = self.y(settings)[np.concatenate([test for _, test in inner])]
        entry = CATALOGUE[settings.model]
        if not entry.members:
            return Calibration(observed, members[:, 0])
        target = Target.above_least(observed)
        x, y = target.encode(members), target.encode(observed)
        combiner = _combiner(settings, x, y)
        if len(y) >= _NO_OVERFIT:
            return Calibration(observed, target.restore(combiner.predict(x)), combiner)
        # The combiner's errors must be held-out ones too, so each half predicts the other.
        half = sum(len(test) for _, test in inner[: len(inner) // 2])
        crossed = [
            _combiner(settings, x[half:], y[half:]).predict(x[:half]),
            _combiner(settings, x[:half], y[:half]).predict(x[half:]),
        ]
        return Calibration(observed, target.restore(np.concatenate(crossed)), combiner)

    def _once(self, key: tuple[Any, ...], work: Callable[[], T]) -> T:
        key = tuple(part if isinstance(part, bytes) else repr(part) for part in key)
        if key not in self._done:
            self._done[key] = work()
        return self._done[key]

    def _prepared(self, settings: Settings, train: Integers) -> _Prepared:
        key = (settings.shared(), train.tobytes())
        return self._once(key, lambda: self._prepare(settings, train))

    def _prepare(self, settings: Settings, train: Integers) -> _Prepared:
        classifier = CATALOGUE[settings.model].classifier
        rows, names = self.kept(settings, train), self.inputs(settings)
        y = self.y(settings)[rows]
        target = Target.of(y, classifier)
        if classifier and not np.ptp(y):
            raise MixlifeError(
                "Too few classes: the training records of a fold all lie in one. "
                "Choose more records, or a regression model."
            )
        y = target.encode(y)
        steps = [Preparation(settings.impute, settings.scale, settings.seed)]
        x = steps[0].fit_transform(self.matrix(settings)[rows])
        if settings.features:
            records = self.records.iloc[rows]
            steps.append(ClusterFeatures(seed=settings.seed))
            x = steps[1].fit_transform(x, y, groups=groups_of(records, strictest_split(records)))
            names = [*names, *FEATURES]
        if classifier and settings.smote:
            x, y = _balanced(x, y, settings.seed)
        return _Prepared(steps, names, target, x, y)

    def _search(
        self, settings: Settings, name: str, space: dict[str, Any], train: Integers, split: str
    ) -> Choice:
        params = settings.part(settings.params, name)
        estimator, arrays = CATALOGUE[name].build(params, settings.seed), []
        for fit, test in self.inner(settings, train, split, settings.validation):
            ready = self._prepared(settings, fit)
            x_test = through(ready.steps, self.matrix(settings)[test])
            y_test = ready.target.encode(self.y(settings)[test])
            arrays.append(tuning.FoldArrays(ready.x, ready.y, x_test, y_test))
        if params:  # a bad value gets its message here, not from inside the search
            self.member(settings, name, Choice(params), fit)
        columns = None
        if settings.select:
            columns = tuning.backward_selection(estimator, arrays, jobs=self.jobs)
            arrays = [fold.only(columns) for fold in arrays]
        if not (settings.tune and space):
            return Choice(params, columns)
        search = tuning.tune(
            estimator,
            space,
            arrays,
            method=settings.tune,
            budget=settings.budget,
            population=settings.population,
            seed=settings.seed,
            jobs=self.jobs,
            progress=True,
        )
        return Choice(params | search.best, columns, search.best, search.history)


@one_thread
def fit_pipeline(
    property: str, settings: Settings, records: pd.DataFrame, *, jobs: int = 1
) -> Pipeline:
    """Fit a model of the catalogue, with its range calibrated on the hardest split possible."""
    require_records(len(records))
    fitter, train = Fitter(property, records, jobs), np.arange(len(records))
    check_model(settings, property, fitter.numbers)
    split = fitter.inner_split(settings, train, "study")
    choices = {name: fitter.choose(settings, name, train, split) for name in settings.members}
    trained_on = fitter.numbers.iloc[fitter.kept(settings, train)]
    return Pipeline(
        fitter.link(settings),
        CATALOGUE[settings.model].classifier,
        fitter.inputs(settings),
        {name: fitter.member(settings, name, choice, train) for name, choice in choices.items()},
        fitter.calibrate(settings, choices, fitter.inner(settings, train, split)),
        split,
        tuned_params(choices),
        {name: Seen.of(column) for name, column in trained_on.items()},
    )


def tuned_params(choices: dict[str, Choice]) -> dict[str, Any]:
    """Return what tuning chose for each member, in the form that `Settings.params` takes."""
    return {f"{name}.{k}": v for name, choice in choices.items() for k, v in choice.tuned.items()}


def _combiner(settings: Settings, x: Floats, y: Floats) -> Any:
    """Fit an ensemble's last step. A small network can start dead, so it may start thrice."""
    entry, fits = CATALOGUE[settings.model], {}
    for seed in range(settings.seed, settings.seed + 3):
        params = settings.part(settings.params, entry.name)
        estimator = entry.build(params, seed)
        _fit(entry.name, estimator, x, y, params)
        fits[np.mean((estimator.predict(x) - y) ** 2)] = estimator
        if min(fits) <= 1.1 * np.mean((x.mean(axis=1) - y) ** 2):
            break
    return fits[min(fits)]


def _balanced(x: Floats, y: np.ndarray, seed: int) -> tuple[Floats, np.ndarray]:
    """Interpolate within each class up to the size of the largest. One record has no neighbour."""
    from imblearn.over_sampling import SMOTE

    counts = np.bincount(y)
    for label in np.flatnonzero((counts > 1) & (counts < counts.max())):
        neighbours = int(min(5, counts[label] - 1))
        wanted = {label: counts.max()}
        smote = SMOTE(sampling_strategy=wanted, k_neighbors=neighbours, random_state=seed)
        x, y = smote.fit_resample(x, y)
    return x, y


def _fit(name: str, estimator: Any, x: Floats, y: np.ndarray, params: dict[str, Any]) -> None:
    """Fit, and with the user's `params` also predict: some bad values show only then."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "Got `batch_size`")
        try:
            estimator.fit(x, y)
            if params and not np.isfinite(estimator.predict(x[:5])).all():
                raise ValueError("its predictions are not numbers")
        except Exception as error:  # each library refuses a hyperparameter with its own type
            raise MixlifeError(refusal(CATALOGUE[name], params, error)) from error


def require_records(count: int, held_out: int = 0) -> None:
    """Refuse to train on too few records, when a fold holds out `held_out` more."""
    if count < MIN_RECORDS:
        left = f"holding out {held_out} of {count + held_out} leaves" if held_out else "there are"
        raise MixlifeError(
            f"Too few records: {left} {count} to train on, and a model needs {MIN_RECORDS}. "
            "Choose or add more."
        )


def check_model(settings: Settings, property: str, numbers: pd.DataFrame) -> None:
    """Refuse a model that cannot be fitted to these records, or with these libraries."""
    entry = CATALOGUE[settings.model]
    if entry.name == DEFAULT:
        if grows_trees(priors_of(property, alone=True), len(numbers)):
            booster_library("xgboost")
        return
    if entry.classifier and not scale_of(property):
        raise MixlifeError(f"{property} has no classes. Choose a regression model.")
    if not entry.classifier and numbers[property].nunique() == 1:
        raise MixlifeError(
            f"Every one of these records has the same {property}, so there is nothing "
            "to learn and no range to measure. Check them, or choose more."
        )
    if len(numbers) > entry.max_records:
        raise MixlifeError(
            f"{entry.name} takes at most {entry.max_records:,} records, and there are "
            f"{len(numbers):,}. Choose some with {argument('where')}, or another model."
        )
    smote = entry.classifier and settings.smote
    entry.require()
    if smote:
        require_extra("research", "imblearn")
    if settings.tune == "optuna":
        require_extra("research", "optuna")
    if settings.impute != "none":
        return
    if numbers[choose_inputs(numbers, property, settings.inputs)].isna().any(axis=None):
        tags = [get_tags(CATALOGUE[name].build()).input_tags for name in settings.members]
        if smote or settings.features or not all(tag.allow_nan for tag in tags):
            raise MixlifeError(
                f"{entry.name}, as set, cannot take the gaps in these inputs. "
                "Choose an imputer, or inputs without gaps."
            )
