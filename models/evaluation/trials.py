"""Predicting each fold from the others, for many models at once and on several cores."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs

from ...kb.messages import listening, notify, track
from ..estimators.catalogue import CATALOGUE, DEFAULT
from ..estimators.fitting import Choice, Fitter, shared, tuned_params
from ..estimators.pipeline import Array
from ..estimators.settings import Settings
from ..estimators.splits import Fold, Positions
from ..threads import one_thread

#: About the seconds that a worker process takes to import the libraries.
WORKER_START = 1.5
_RESULTS = ["value", "reported_value", "class", "sd"]


@dataclass(frozen=True)
class Trial:
    """One model on one fold of one split."""

    settings: Settings
    split: str
    folds: list[Fold]
    fold: int


Batch = dict[int, Trial]


@dataclass(frozen=True)
class Outcome:
    """A trial's predictions for its test rows, and what it chose on the way."""

    columns: dict[str, Any]
    tuned: dict[str, Any] = field(default_factory=dict)
    features: list[str] = field(default_factory=list)
    histories: dict[str, pd.DataFrame] = field(default_factory=dict)
    importance: dict[str, float] = field(default_factory=dict)


@one_thread
def run_trials(fitter: Fitter, trials: Sequence[Trial], jobs: int) -> list[Outcome]:
    """Run the trials, keeping those that share fits in one process. The order is kept."""
    batches: dict[str, Batch] = {}
    combined = {name for trial in trials for name in CATALOGUE[trial.settings.model].members}
    for number, trial in enumerate(trials):
        batches.setdefault(_batch_of(trial, combined), {})[number] = trial
    if len(batches) == 1:  # the cores and the progress bar go to the tuner
        fitter.jobs = jobs
        return [_outcome(fitter, trial) for trial in trials]

    cores = effective_n_jobs(jobs)
    here, sent = _shared_out(list(batches.values()), len(fitter.records), cores)
    workers = min(cores, max(len(sent), 2)) if sent else 1
    elsewhere = Parallel(workers, return_as="generator_unordered", batch_size=1)(
        delayed(_run_apart)(fitter.property, fitter.records, batch) for batch in sent
    )
    results = chain((_run(fitter, batch) for batch in here), elsewhere)
    outcomes: dict[int, Outcome] = {}
    notices: list[str] = []
    try:
        for done, said in track(results, "Fitting and scoring", len(here) + len(sent)):
            outcomes |= done
            notices += said
    finally:  # after an error, joblib would also warn of the work that it cancels
        with warnings.catch_warnings(action="ignore"):
            elsewhere.close()
    for text in dict.fromkeys(notices):
        notify(text)
    return [outcomes[number] for number in range(len(trials))]


def _batch_of(trial: Trial, combined: set[str]) -> str:
    settings, entry = trial.settings, CATALOGUE[trial.settings.model]
    family = "ensembles" if entry.members or entry.name in combined else entry.name
    # A search makes each fold's fits its own, so there is nothing to share between folds.
    apart = settings.tune or settings.select or entry.name == DEFAULT
    return repr((family, shared(settings), trial.split, trial.fold if apart else None))


def _shared_out(batches: list[Batch], records: int, cores: int) -> tuple[list[Batch], list[Batch]]:
    """Divide the batches between this process and workers, the longest first."""
    timed = sorted(((_seconds(b) * records / 1000, b) for b in batches), key=lambda t: -t[0])
    total = sum(seconds for seconds, _ in timed)
    if cores == 1 or total < 2 * WORKER_START:
        return batches, []
    if total > 20 * WORKER_START:  # here balance counts for more than a worker's start
        return [], [batch for _, batch in timed]
    here, sent, room = list[Batch](), list[Batch](), (total + (cores - 1) * WORKER_START) / cores
    for seconds, batch in timed:
        if seconds <= room or not here:
            here.append(batch)
            room -= seconds
        else:
            sent.append(batch)
    if cores == 2 and sent:  # as one task, so that only one worker imports the libraries
        sent = [{number: trial for batch in sent for number, trial in batch.items()}]
    return here, sent


def _seconds(batch: Batch) -> float:
    """Guess a batch's time for 1,000 records."""
    costs = {}
    for trial in batch.values():
        settings = trial.settings
        for name in (settings.model, *settings.members):
            entry = CATALOGUE[name]
            searched = settings.budget * bool(settings.tune and entry.space) + 40 * settings.select
            fits = 1 if entry.classifier or name == DEFAULT else 3
            costs[name, trial.fold] = entry.cost * (fits + searched * settings.inner_folds)
    return sum(costs.values())


def _run_apart(
    property: str, records: pd.DataFrame, batch: Batch
) -> tuple[dict[int, Outcome], list[str]]:
    return _run(Fitter(property, records), batch)


def _run(fitter: Fitter, batch: Batch) -> tuple[dict[int, Outcome], list[str]]:
    said: list[str] = []
    with listening(said.append):
        return {number: _outcome(fitter, trial) for number, trial in batch.items()}, said


def _outcome(fitter: Fitter, trial: Trial) -> Outcome:
    settings, (train, test) = trial.settings, trial.folds[trial.fold]
    if settings.model == DEFAULT:
        return _by_default(fitter, fitter.kept(settings, train), test)

    choices = {name: fitter.choose(settings, name, train, trial.split) for name in settings.members}
    outcome = Outcome(
        {},
        tuned_params(choices),
        fitter.selected(settings, choices, train),
        {name: c.history for name, c in choices.items() if c.history is not None},
    )
    if CATALOGUE[settings.model].classifier:
        bands, importance = _classified(fitter, trial, choices[settings.model])
        return replace(outcome, columns={"band": bands}, importance=importance)
    calibration = fitter.calibrate(settings, choices, _inner(fitter, trial))
    modelled = calibration.combine(fitter.held_out(settings, choices, train, test))
    margin, back = calibration.margin(), fitter.link(settings).back
    shifts = {"predicted": 0, "low": -margin, "high": margin}
    return replace(outcome, columns={name: back(modelled + by) for name, by in shifts.items()})


def _by_default(fitter: Fitter, train: Positions, test: Positions) -> Outcome:
    from ..predictor.regressor import DefaultRegressor

    known = fitter.records.iloc[train]
    rows = fitter.records.iloc[test].drop(columns=_RESULTS, errors="ignore")
    answers = DefaultRegressor(fitter.property).fit(known, known["value"]).answers(rows)
    return Outcome({"predicted": answers["value"], "low": answers["low"], "high": answers["high"]})


def _inner(fitter: Fitter, trial: Trial) -> list[Fold]:
    """Divide the training rows, where possible along the other folds.

    The model that saw neither fold i nor fold j then calibrates both, which halves the fits.
    """
    train = trial.folds[trial.fold][0]
    if len(trial.folds) != trial.settings.inner_folds + 1:
        return fitter.inner(trial.settings, train, trial.split)
    others = [test for number, (_, test) in enumerate(trial.folds) if number != trial.fold]
    return [(np.setdiff1d(train, test, assume_unique=True), test) for test in others]


def _classified(fitter: Fitter, trial: Trial, choice: Choice) -> tuple[Array, dict[str, float]]:
    """Return the classes, and the held-out accuracy lost when each input is shuffled."""
    from sklearn.inspection import permutation_importance

    settings, (train, test) = trial.settings, trial.folds[trial.fold]
    member = fitter.member(settings, settings.model, choice, train)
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
