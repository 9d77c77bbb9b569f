"""Predicting each fold from the others, for many models at once and on several cores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.inspection import permutation_importance

from ...kb.arrays import Floats, Integers
from ...kb.messages import listening, notify, track
from ..estimators.catalogue import CATALOGUE, DEFAULT
from ..estimators.fitting import Choice, Fitter
from ..estimators.settings import Settings
from ..estimators.splits import Fold
from ..predictor.regressor import DefaultRegressor
from ..threads import one_thread

#: Less work than this is done before workers would have imported the libraries.
_WORTH_WORKERS_SECONDS = 3
_RESULTS = ["value", "reported_value", "class", "sd"]


@dataclass
class FoldRun:
    """One model on one fold of one split. `run_folds` fills in what it predicted and chose."""

    settings: Settings
    split: str
    folds: list[Fold]
    fold: int
    predicted: dict[str, Any] = field(default_factory=dict)
    choices: dict[str, Choice] = field(default_factory=dict)
    features: list[str] = field(default_factory=list)
    importance: dict[str, float] = field(default_factory=dict)


@one_thread
def run_folds(fitter: Fitter, runs: Sequence[FoldRun], jobs: int) -> list[FoldRun]:
    """Return the runs completed, in order. Those that share fits stay in one process."""
    if sum(_seconds(run.settings, len(fitter.records)) for run in runs) < _WORTH_WORKERS_SECONDS:
        jobs = 1
    batches: dict[str, dict[int, FoldRun]] = {}
    members = {name for run in runs for name in CATALOGUE[run.settings.model].members}
    for number, run in enumerate(runs):
        batches.setdefault(_batch_key(run, members), {})[number] = run
    if len(batches) == 1:  # the cores and the progress bar go to the tuner or to the one model
        fitter.jobs = jobs
        return [_completed(fitter, run) for run in runs]

    workers = Parallel(min(effective_n_jobs(jobs), len(batches)), return_as="generator_unordered")
    results = workers(delayed(_run_batch)(fitter, batch) for batch in batches.values())
    completed: dict[int, FoldRun] = {}
    notices: list[str] = []
    for done, said in track(results, "Fitting and scoring", len(batches)):
        completed |= done
        notices += said
    for text in dict.fromkeys(notices):
        notify(text)
    return [completed[number] for number in range(len(runs))]


def _seconds(settings: Settings, records: int) -> float:
    """Guess the time of one fold. A regressor's range takes two more fits, and a search many."""
    fits = 1 if settings.model == DEFAULT or CATALOGUE[settings.model].classifier else 3
    if settings.tune:
        fits += settings.budget * settings.inner_folds
    if settings.select:
        fits += 40 * settings.inner_folds
    return fits * sum(CATALOGUE[name].seconds for name in settings.members) * records / 1000


def _batch_key(run: FoldRun, members: set[str]) -> str:
    settings, entry = run.settings, CATALOGUE[run.settings.model]
    family = "ensembles" if entry.members or entry.name in members else entry.name
    # Folds share only the fits that measure a regressor's range, and none after a search.
    apart = settings.tune or settings.select or entry.classifier or entry.name == DEFAULT
    return repr((family, settings.shared(), run.split, run.fold if apart else None))


@one_thread
def _run_batch(fitter: Fitter, batch: dict[int, FoldRun]) -> tuple[dict[int, FoldRun], list[str]]:
    said: list[str] = []
    with listening(said.append):
        return {number: _completed(fitter, run) for number, run in batch.items()}, said


def _completed(fitter: Fitter, run: FoldRun) -> FoldRun:
    settings, (train, test) = run.settings, run.folds[run.fold]
    if settings.model == DEFAULT:
        run.predicted = _by_default(fitter, fitter.kept(settings, train), test)
        return run

    run.choices = {n: fitter.choose(settings, n, train, run.split) for n in settings.members}
    run.features = fitter.selected(settings, run.choices, train)
    if CATALOGUE[settings.model].classifier:
        run.predicted["band"], run.importance = _classified(fitter, run)
        return run
    calibration = fitter.calibrate(settings, run.choices, _inner(fitter, run))
    modelled = calibration.combine(fitter.held_out(settings, run.choices, train, test))
    margin, back = calibration.margin(), fitter.link(settings).back
    shifts = {"predicted": 0, "low": -margin, "high": margin}
    run.predicted = {name: back(modelled + by) for name, by in shifts.items()}
    return run


def _by_default(fitter: Fitter, train: Integers, test: Integers) -> dict[str, Any]:
    known = fitter.records.iloc[train]
    rows = fitter.records.iloc[test].drop(columns=_RESULTS, errors="ignore")
    answers = DefaultRegressor(fitter.property).fit(known, known["value"]).answers(rows)
    return {"predicted": answers["value"], "low": answers["low"], "high": answers["high"]}


def _inner(fitter: Fitter, run: FoldRun) -> list[Fold]:
    """Divide the training rows, where possible along the other folds.

    The model that saw neither fold i nor fold j then calibrates both, which halves the fits.
    """
    train = run.folds[run.fold][0]
    if len(run.folds) != run.settings.inner_folds + 1:
        return fitter.inner(run.settings, train, run.split)
    others = [test for number, (_, test) in enumerate(run.folds) if number != run.fold]
    return [(np.setdiff1d(train, test, assume_unique=True), test) for test in others]


def _classified(fitter: Fitter, run: FoldRun) -> tuple[Floats, dict[str, float]]:
    """Return the classes, and the held-out accuracy lost when each input is shuffled."""
    settings, (train, test) = run.settings, run.folds[run.fold]
    member = fitter.member(settings, settings.model, run.choices[settings.model], train)
    matrix, y = fitter.matrix(settings)[test], member.target.encode(fitter.y(settings)[test])
    losses = permutation_importance(
        member.estimator,
        member.transform(matrix),
        y,
        scoring=lambda estimator, x, labels: np.mean(estimator.predict(x) == labels),
        n_repeats=3,
        random_state=settings.seed,
    )
    return member.predict(matrix), dict(zip(member.names, losses.importances_mean, strict=True))
