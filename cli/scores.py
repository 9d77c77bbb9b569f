"""Showing an evaluation: the scores, the leaderboard, the classes and the figures."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..kb.vocabulary import PROPERTIES
from .output import console, number, paragraphs, print_frame, table

if TYPE_CHECKING:
    import pandas as pd

    from ..models.evaluation import Evaluation
    from .figures.canvas import Plot

_HEADINGS = {
    "rmse": "RMSE",
    "r2": "R²",
    "rmse_ln": "RMSE ln",
    "r": "R",
    "mse": "MSE",
    "mae": "MAE",
    "mbe": "MBE",
    "mape": "MAPE",
    "vaf": "VAF",
    "a10": "A10",
    "coverage": "In range",
    "class_accuracy": "Class",
    "rank_score": "Points",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "specificity": "Specificity",
}
MAIN_SCORES = ("rmse", "r2", "rmse_ln", "mape", "coverage", "class_accuracy", "rank_score")
_OTHER = ("r", "mse", "mae", "mbe", "vaf", "a10")
_OF_CLASSES = ("precision", "recall", "f1", "specificity")
_SHARES = ("a10", "coverage", "class_accuracy")
_LEGEND = {
    "coverage": "In range: results inside their 90 % range.",
    "class_accuracy": "Class: results put in the right class.",
    "rank_score": "Points: paper 3's rank score over eight metrics; more is better.",
    "baseline": "baseline: powers of w/b, age and exposure time.",
    "life-365": "life-365: its bulk diffusion formula, not fitted.",
}


def show_evaluation(evaluation: Evaluation, fmt: str, details: bool = False) -> None:
    """Print the scores. With `details`, or for classifiers, a table adds those of each class."""
    scores = evaluation.scores
    if fmt != "table":
        print_frame(scores, fmt)
        return
    from ..models.evaluation.splits import SPLITS

    out, quantity = console(), PROPERTIES[evaluation.property]
    held = scores.drop_duplicates("split")
    groups = [f"{r.groups:,} {SPLITS[r.split]}" for r in held.itertuples() if r.split != "row"]
    if "study" in held["split"].to_numpy() and not all(evaluation.records.get("has_study", ())):
        groups[list(held["split"]).index("study")] += " or mixes"
    out.print(f"{quantity.label.capitalize()} ({quantity.unit}) · held-out scores", style="bold")
    out.print(
        f"{', '.join([f'{len(evaluation.records):,} records', *groups])} · {evaluation.scheme}"
    )

    classifiers = not evaluation.importance.empty
    shown = ["class_accuracy", *_OF_CLASSES] if classifiers else list(MAIN_SCORES)
    if scores["model"].nunique() <= 3:
        shown = [column for column in shown if column != "rank_score"]
    shown = [column for column in shown if scores[column].notna().any()]
    print_scores(scores, shown)
    if classifiers and scores["rmse"].notna().sum() > 3 * len(held):
        print_scores(scores.dropna(subset="rmse"), list(MAIN_SCORES))
    if details and scores["rmse"].notna().any():
        print_scores(scores.dropna(subset="rmse"), list(_OTHER))
    if (details or classifiers) and not evaluation.classes.empty:
        _print_classes(evaluation, every=details)
    if classifiers:
        _print_importance(evaluation.importance)
    _print_chosen(evaluation.chosen, details)

    partial = scores[scores["unanswered"] > 0].drop_duplicates("model")
    paragraphs(
        *(text for key, text in _LEGEND.items() if key in (*shown, *scores["model"])),
        *(
            f"{row.model} is scored on {row.n:,} records; it does not cover the others."
            for row in partial.itertuples()
        ),
    )


def print_scores(scores: pd.DataFrame, columns: list[str]) -> None:
    """Print some metrics of each model and split."""
    headings = [_HEADINGS[column] for column in columns]
    rows = (
        [row["model"], row["split"], *(_score(column, row[column]) for column in columns)]
        for row in scores.to_dict("records")
    )
    console().print()
    console().print(table(["Model", "Split", *headings], rows, headings))


def save_figures(
    evaluation: Evaluation, folder: Path, kind: str, extra: Mapping[str, Plot] | None = None
) -> None:
    """Write every figure that the evaluation supports, any `extra` ones, and its tables as CSV."""
    from ..kb.spreadsheet import to_csv
    from .figures.canvas import save_all
    from .figures.scores import convergence, score_plots

    held_out = evaluation.predictions
    plots = score_plots(held_out, evaluation.property)
    if "observed_class" in held_out:
        classes = held_out[["model", "split"]].assign(
            observed=held_out["observed_class"], predicted=held_out["predicted_class"]
        )
        plots |= score_plots(classes, evaluation.property)
    if not evaluation.history.empty:
        plots["convergence"] = convergence(evaluation.history)
    save_all({**plots, **(extra or {})}, folder, kind)
    for name in ("scores", "classes", "importance", "chosen"):
        if not (frame := getattr(evaluation, name)).empty:
            (folder / f"{name}.csv").write_text(to_csv(frame), encoding="utf-8")


def _score(column: str, value: Any) -> str:
    if value is None or value != value:
        return "–"
    if column in (*_SHARES, "mape", "vaf"):
        return f"{value * (100 if column in _SHARES else 1):z,.0f} %"
    if column in ("r2", "r", "rmse_ln", *_OF_CLASSES):
        return f"{value:z.{3 if column == 'rmse_ln' else 2}f}"
    return str(value) if column == "rank_score" else number(value)


def _print_classes(evaluation: Evaluation, every: bool) -> None:
    """Print confusion matrices: all, or those of the default and of the first classifier."""
    from ..kb.scales import scale_of

    scale, scores = scale_of(evaluation.property), evaluation.scores
    assert scale is not None
    if not every:
        scores = scores[scores["split"] == scores["split"].iloc[0]]
        first = scores.loc[scores["rmse"].isna(), "model"].head(1)
        scores = scores[scores["model"].isin([*first, "default"])]
    both = evaluation.confusion.merge(evaluation.classes, on=["model", "split", "class"])
    numbers = [str(position + 1) for position in range(len(scale.names))]
    headings = [*numbers, *(_HEADINGS[column] for column in _OF_CLASSES)]
    for model, split in zip(scores["model"], scores["split"], strict=True):
        part = both[(both["model"] == model) & (both["split"] == split)]
        rows = (
            [
                f"{scale.names.index(row['class']) + 1} {row['class']}",
                *(row[name] for name in scale.names),
                *(_score(column, row[column]) for column in _OF_CLASSES),
            ]
            for row in part.to_dict("records")
        )
        console().print(f"\n{model}, by {split}: records in each predicted class", style="bold")
        console().print(table([f"Measured {scale.noun}", *headings], rows, headings))


def _print_importance(importance: pd.DataFrame) -> None:
    split = importance["split"].iloc[0]
    ranked = importance[importance["split"] == split].sort_values("importance", ascending=False)
    rows = (
        [model, ", ".join(f"{r.input} {100 * r.importance:z.0f}" for r in part[:3].itertuples())]
        for model, part in ranked.groupby("model")
    )
    console().print(f"\nAccuracy lost (%) when an input is shuffled, by {split}", style="bold")
    console().print(table(["Model", "Most important inputs"], rows))


def _print_chosen(chosen: pd.DataFrame, details: bool) -> None:
    chosen = chosen[chosen["features"].map(bool)]
    if not details or chosen.empty:
        return
    texts = chosen.assign(
        params=[settings_text(params) for params in chosen["params"]],
        features=chosen["features"].map(", ".join),
    )
    rows = texts.groupby(["model", "params", "features"], sort=False).size().reset_index()
    headings = ["Model", "Tuned", "Inputs", "Folds"]
    console().print()
    console().print(table(headings, rows.itertuples(index=False), ["Folds"]))


def settings_text(values: dict[str, Any]) -> str:
    """Write settings as ``name=value``, numbers to three figures."""
    return ", ".join(
        f"{name}={number(value) if isinstance(value, float) else value}"
        for name, value in values.items()
    )
