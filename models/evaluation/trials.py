"""Predicting each fold from the others, for many models at once and on several cores."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs

from ...kb.messages import listening, notify, track
from ..research.catalogue import CATALOGUE, DEFAULT
from ..research.fitting import Choice, Fitter, shared, tuned_params
from ..research.pipeline import Array
from ..research.settings import Settings
from .splits import Fold, Positions

_RESULTS = ["value", "reported_value", "class", "sd"]


@dataclass(frozen=True)
class Trial:
    """One model on one fold of one split."""

    settings: Settings
    split: str
    folds: list[Fold]
    fold: int


@dataclass(frozen=True)
class Outcome:
    """A trial's predictions for its test rows, and what it chose on the way."""

    columns: dict[str, Any]
    tuned: dict[str, Any] = field(default_factory=dict)
    features: list[str] = field(default_factory=list)
    histories: dict[str, pd.DataFrame] = field(default_factory=dict)
    importance: dict[str, float] = field(default_factory=dict)


def run_trials(fitter: Fitter, trials: Sequence[Trial], jobs: int) -> list[Outcome]:
    """Run the trials, keeping those that share fits in one process. The order is kept."""
    batches: dict[str, dict[int, Trial]] = {}
    combined = {name for trial in trials for name in CATALOGUE[trial.settings.model].members}
    for number, trial in sorted(enumerate(trials), key=lambda item: -_effort(item[1].settings)):
        batches.setdefault(_batch_of(trial, combined), {})[number] = trial
    if len(batches) == 1:  # the cores and the progress bar go to the tuner
        fitter.jobs = jobs
        return [_outcome(fitter, trial) for trial in trials]

    slow = [b for b in batches.values() if _effort(next(iter(b.values())).settings)]
    workers = min(effective_n_jobs(jobs), len(slow))
    sent = slow if workers > 1 else []
    elsewhere = Parallel(max(workers, 1), return_as="generator_unordered", batch_size=1)(
        delayed(_run_apart)(fitter.property, fitter.records, batch) for batch in sent
    )
    # The quick models run here while the workers start.
    here = (_run(fitter, batch) for batch in list(batches.values())[len(sent) :])
    results: Iterator[tuple[dict[int, Outcome], list[str]]] = chain(here, elsewhere)
    outcomes: dict[int, Outcome] = {}
    notices: list[str] = []
    try:
        for done, said in track(results, "Fitting and scoring", len(batches)):
            outcomes |= done
            notices += said
    finally:  # after an error, joblib would also warn of the work that it cancels
        with warnings.catch_warnings(action="ignore"):
            elsewhere.close()
    for text in dict.fromkeys(notices):
        notify(text)
    return [outcomes[number] for number in range(len(trials))]


def _effort(settings: Settings) -> int:
    """Rank the work, so that the longest starts first; 0 is not worth a process."""
    entry = CATALOGUE[settings.model]
    searches = bool(settings.select or (settings.tune and (entry.space or entry.members)))
    return 2 * searches + len(entry.members) + (not entry.quick)


def _batch_of(trial: Trial, combined: set[str]) -> str:
    settings, entry = trial.settings, CATALOGUE[trial.settings.model]
    family = "ensembles" if entry.members or entry.name in combined else entry.name
    # A search makes each fold's fits its own, so there is nothing to share between folds.
    apart = settings.tune or settings.select or entry.name == DEFAULT
    return repr((family, shared(settings), trial.split, trial.fold if apart else None))


def _run_apart(
    property: str, records: pd.DataFrame, batch: dict[int, Trial]
) -> tuple[dict[int, Outcome], list[str]]:
    return _run(Fitter(property, records), batch)


def _run(fitter: Fitter, batch: dict[int, Trial]) -> tuple[dict[int, Outcome], list[str]]:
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
    from ..predict import DefaultRegressor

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
