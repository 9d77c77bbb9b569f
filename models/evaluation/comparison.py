"""`evaluate`: models and baselines side by side, on records that they never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ...kb.messages import MixlifeError, notify
from ...kb.paths import PathLike, constants
from ...kb.scales import Scale, scale_of
from ...kb.training.table import model_records
from ...kb.vocabulary import find_property
from ..estimators.catalogue import DEFAULT, GROUPS
from ..estimators.fitting import Fitter, check_model, require_records, tuned_params
from ..estimators.settings import Settings, settings_for
from ..estimators.splits import SPLITS, Fold, has_study
from ..estimators.splits import folds as folds
from ..estimators.splits import groups_of as groups_of
from ..estimators.splits import strictest_split as strictest_split
from .cross_validation import FoldRun, run_folds
from .scores import (
    CLASS_METRICS,
    LIFE_365,
    SHOWN_SCORES,
    baseline_predictions,
    class_scores,
    confusion_matrix,
    metrics,
    rank_scores,
)

_LEAST_TESTED = 3


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Held-out scores. Every frame but `records` begins with ``model`` and ``split``.

    Attributes
    ----------
    scores : DataFrame
        The columns of `metrics`, pooled over the folds; the mean over the classes of
        ``precision``, ``recall``, ``f1`` and ``specificity``; ``rank_score`` within the split,
        on the records that every ranked model answers; and ``groups``, the number of studies,
        mixes or rows that the split dealt out. A model that leaves records unanswered has the
        best ``rival`` that answers all of the rest, and ``rival_rmse`` on those.
    predictions : DataFrame
        ``fold``, ``key``, ``source``, ``study``, ``mix``, ``observed``, ``predicted``, ``low``,
        ``high``, ``observed_class`` and ``predicted_class`` for each held-out record.
    history : DataFrame
        Each candidate that tuning tried, by ``fold`` and ``member``.
    chosen : DataFrame
        Each fold's tuned ``params`` and its ``features``.
    classes, confusion : DataFrame
        Scores and counts by measured ``class``; empty for a property without classes.
    importance : DataFrame
        For classifiers, the accuracy lost when an ``input`` is shuffled.
    scheme : str
        "5 folds", or "20 % held out".
    settings : list of Settings
        Those of each model that was fitted.
    """

    property: str
    scores: pd.DataFrame
    predictions: pd.DataFrame
    history: pd.DataFrame
    chosen: pd.DataFrame
    classes: pd.DataFrame
    confusion: pd.DataFrame
    importance: pd.DataFrame
    records: pd.DataFrame
    scheme: str
    settings: Sequence[Settings] = ()

    def __repr__(self) -> str:
        return f"{self._title()}\n{self._main_scores().to_string(index=False)}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self._title())}</p>{self._main_scores().to_html(index=False)}"

    def _title(self) -> str:
        return f"Held-out scores for {self.property}: {len(self.records):,} records, {self.scheme}"

    def _main_scores(self) -> pd.DataFrame:
        return self.scores[SHOWN_SCORES].dropna(axis=1, how="all").round(3)


def evaluate(
    property: str,
    models: str | Settings | Sequence[str | Settings] = "default",
    *,
    split: str | Sequence[str] | None = None,
    k: int = 5,
    holdout: float | None = None,
    seed: int = 0,
    where: str | Sequence[str] = (),
    source: str | None = None,
    flagged: bool = False,
    records: pd.DataFrame | None = None,
    baselines: bool = True,
    jobs: int = -1,
    db: PathLike | None = None,
    **options: Any,
) -> Evaluation:
    """Score models on the same folds, with everything fitted inside each training fold.

    Parameters
    ----------
    property : str
    models : str, Settings or a list of them
        Names from the catalogue, "all" for every regressor, or "classifiers".
    split : {"study", "mix", "row"} or a list of them, optional
        Default: each split that the records allow; for "all" and "classifiers", the hardest.
    k : int
        Number of folds.
    holdout : float, optional
        Test on one held-out share instead.
    seed : int
        For the folds, and for the models given by name.
    where, source, flagged, db
        Choose the records, as for `training_table`.
    records : DataFrame, optional
        Records of your own instead, with a ``value`` column.
    baselines : bool
        Add the w/b-and-age baseline, and Life-365's formula where it applies.
    jobs : int
        Processes; −1 for one on each core. The scores do not depend on it.
    **options
        Fields of `Settings` for the models given by name, such as ``tune="firefly"``.

    Notes
    -----
    **Folds.** Where a collection names no studies, the split by study holds out its mixes. Work
    that would take over about three seconds is shared among the cores.

    **Baselines.** ``baseline`` is a product of powers of w/b, age and exposure time. ``life-365``
    is that program's formula for bulk diffusion, and is not fitted. It is scored for Dnssm and bulk
    diffusion, only on the mixes that it covers, and so is not ranked.

    **Rank.** ``rank_score`` is that of Xi et al. (2024). It is the sum of a model's ranks on R²,
    VAF, R, A10, RMSE, MAE, MAPE and the size of MBE, and more is better.

    **Ranges.** The range of a regressor is conformal. The training records are divided into four
    grouped folds, and each is predicted from the others. The range reaches the 90th percentile of
    those errors on either side, as a factor where the target is a logarithm. Below 500 records, the
    last step of an ensemble is cross-validated too.

    **Targets.** Dnssm, bulk diffusion, charge and resistivity are modelled as logarithms, unless
    ``log_target`` says otherwise. The classifiers of Hosseinzadeh et al. (2023) are for Dnssm and
    charge passed, and balance each training fold with SMOTE.

    **Ensembles** are those of Li et al. (2024), whose equation weights by 1/RMSE and whose text by
    1/MSE. They learn from out-of-fold predictions, with the same kind of group held out. The stack
    starts again, up to twice, if it fits clearly worse than the plain mean of its members.

    **Figures.** The command's ``--figures`` writes the parity, residual, Taylor, confusion and
    convergence figures, and every table as CSV.
    """
    name = find_property(property).name
    asked = [models] if isinstance(models, str | Settings) else list(models)
    group = any(isinstance(item, str) and item.lower() in GROUPS for item in asked)
    wanted = settings_for(asked, seed=seed, **options)
    if records is None:
        inputs = [column for settings in wanted for column in settings.inputs]
        records = model_records(name, inputs, where=where, source=source, flagged=flagged, db=db)
    records = records.reset_index(drop=True)
    fitter = Fitter(name, records)
    splits = {
        kind: folds(records, kind, k, seed, holdout=holdout)
        for kind in _splits(records, split, 2 if holdout else k, group)
    }
    for train, test in chain(*splits.values()):
        require_records(len(train), len(test))
        if holdout and len(test) < _LEAST_TESTED:
            raise MixlifeError(f"Too few records: {len(test)} would be tested. Hold out more.")
    wanted = _feasible(fitter, wanted, skip=group)
    taught = constants("learned").get(name, {}).get("sources", {}).keys()
    seen = sorted(taught & set(records.get("collection", ())))
    if seen and any(settings.model == DEFAULT for settings in wanted):
        notify(
            f"The default model's priors were learned from {', '.join(seen)}, so its score on "
            "those records is slightly too good."
        )
    runs = [
        FoldRun(settings, kind, parts, fold)
        for kind, parts in splits.items()
        for settings in wanted
        for fold in range(len(parts))
    ]
    predictions, history, chosen, importance = [], [], [], []
    for run in run_folds(fitter, runs, jobs):
        tags = {"model": run.settings.name, "split": run.split, "fold": run.fold}
        predictions.append(_held_out(name, records, run.folds[run.fold], tags, run.predicted))
        for member, choice in run.choices.items():
            if choice.history is not None:
                history.append(_tagged(choice.history, {**tags, "member": member}))
        chosen.append({**tags, "params": tuned_params(run.choices), "features": run.features})
        importance += [{**tags, "input": i, "importance": x} for i, x in run.importance.items()]
    if baselines:
        for kind, parts in splits.items():
            for fold, part in enumerate(parts):
                for model, values in baseline_predictions(name, fitter.numbers, *part).items():
                    tags = {"model": model, "split": kind, "fold": fold}
                    predictions.append(_held_out(name, records, part, tags, {"predicted": values}))

    held_out = pd.concat(predictions, ignore_index=True)
    scores, classes, confusion = _scored(held_out, scale_of(name))
    groups = {kind: groups_of(records, kind).max() + 1 for kind in splits}
    scores["groups"] = scores["split"].map(groups)
    ranked = [
        _ranked(scores[scores["split"] == kind], held_out[held_out["split"] == kind], group)
        for kind in splits
    ]
    losses = pd.DataFrame(importance, columns=["model", "split", "input", "importance"])
    return Evaluation(
        name,
        _stacked(ranked),
        held_out,
        _stacked(history),
        pd.DataFrame(chosen),
        classes,
        confusion,
        losses.groupby(["model", "split", "input"], sort=False, as_index=False).mean(),
        records,
        f"{100 * holdout:.0f} % held out" if holdout else f"{k} folds",
        wanted,
    )


def _splits(
    records: pd.DataFrame, asked: str | Sequence[str] | None, k: int, hardest: bool
) -> list[str]:
    """Name the splits to run. No score is ever called "by study" without studies behind it."""
    named = has_study(records)
    if asked:
        kinds = [kind.lower() for kind in ([asked] if isinstance(asked, str) else asked)]
        if "study" in kinds and not named.any():
            notify("These records name no studies, so they are split by mix.")
            kinds = ["mix" if kind == "study" else kind for kind in kinds]
    else:
        strictest = strictest_split(records, k)
        if strictest != "study":
            notify(
                f"These records hold too few named studies for a split by study. Scores by "
                f"{strictest} say little about another laboratory."
            )
        kinds = [strictest] if hardest else list(SPLITS)[list(SPLITS).index(strictest) :]
    if "study" in kinds and not named.all():
        notify(f"{(~named).sum():,} records name no study, and are held out by mix.")
    return list(dict.fromkeys(kinds))


def _feasible(fitter: Fitter, wanted: list[Settings], skip: bool) -> list[Settings]:
    """Check every model before any is fitted. Of a group, leave out those that cannot run."""
    feasible, refusals = [], dict[str, list[str]]()
    for settings in wanted:
        if settings.inputs:
            fitter.inputs(settings)
        try:
            check_model(settings, fitter.property, fitter.numbers)
            feasible.append(settings)
        except MixlifeError as error:
            refusals.setdefault(str(error), []).append(settings.name)
    if refusals and (not skip or all(settings.model == DEFAULT for settings in feasible)):
        raise MixlifeError(next(iter(refusals)))
    for reason, names in refusals.items():
        notify(f"Skipped {', '.join(names)}. {reason}")
    return feasible


def _held_out(
    property: str, records: pd.DataFrame, fold: Fold, tags: dict[str, Any], columns: dict[str, Any]
) -> pd.DataFrame:
    test, scale = fold[1], scale_of(property)
    frame = records.reindex(index=test, columns=["key", "source", "study", "mix", "value"])
    frame = frame.rename(columns={"value": "observed"}).assign(
        **{c: np.asarray(columns.get(c, np.nan), dtype=float) for c in ("predicted", "low", "high")}
    )
    if scale:
        frame["observed_class"] = scale.classify(frame["observed"])
        if "band" in columns:  # a classifier predicts no value
            frame["predicted_class"] = np.array(scale.names, object)[columns["band"].astype(int)]
        else:
            frame["predicted_class"] = scale.classify(frame["predicted"])
    return _tagged(frame, tags)


def _scored(
    predictions: pd.DataFrame, scale: Scale | None
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    scores, classes, confusions = [], [], []
    for (model, split), part in predictions.groupby(["model", "split"], sort=False):
        tags = {"model": model, "split": split}
        row = metrics(*(part[c] for c in ("observed", "predicted", "low", "high")), scale=scale)
        if scale:
            confusion = confusion_matrix(part["observed_class"], part["predicted_class"], scale)
            each, n = class_scores(confusion), int(confusion.to_numpy().sum())
            row |= {"n": n, "unanswered": len(part) - n, **each[list(CLASS_METRICS)].mean()}
            row["class_accuracy"] = np.trace(confusion) / n if n else np.nan
            classes.append(_tagged(each, tags))
            confusions.append(_tagged(confusion.reset_index(), tags))
        scores.append(tags | row)
    return pd.DataFrame(scores), _stacked(classes), _stacked(confusions)


def _ranked(scores: pd.DataFrame, held_out: pd.DataFrame, best_first: bool) -> pd.DataFrame:
    """Compare the models of one split, always on records that all of those compared answer."""
    parts = dict(list(held_out.groupby("model", sort=False)))
    observed = next(iter(parts.values()))["observed"].to_numpy()
    answers = pd.DataFrame({model: part["predicted"].to_numpy() for model, part in parts.items()})
    answers = answers.dropna(axis=1, how="all")

    # Life-365 leaves out whole kinds of mix, which the others would then not be ranked on.
    shared = answers.drop(columns=LIFE_365, errors="ignore").dropna()
    merits = pd.DataFrame({m: metrics(observed[shared.index], shared[m]) for m in shared}).T
    points = rank_scores(merits) if shared.size else {}
    rivals, rival_rmse = {}, {}
    squares = answers.sub(observed, axis=0) ** 2
    for model in answers.columns[answers.isna().any()]:
        others = squares[answers[model].notna()].drop(columns=model).mean(skipna=False).dropna()
        if len(others):
            rivals[model], rival_rmse[model] = others.idxmin(), others.min() ** 0.5
    scores = scores.assign(
        rank_score=scores["model"].map(points).astype("Int64"),
        rival=scores["model"].map(rivals),
        rival_rmse=scores["model"].map(rival_rmse),
    )
    if not best_first:
        return scores
    merit = "f1" if "f1" in scores and scores["rmse"].isna().any() else "rank_score"
    return scores.sort_values([merit, "r2"], ascending=False, kind="stable")


def _tagged(frame: pd.DataFrame, tags: dict[str, Any]) -> pd.DataFrame:
    return frame.assign(**tags)[[*tags, *frame.columns]]


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames or [pd.DataFrame(columns=["model", "split"])], ignore_index=True)
