"""Showing held-out scores, model cards and the list of saved models."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...kb.messages import for_terminal
from ...kb.scales import scale_of
from ...kb.vocabulary import PROPERTIES
from ...models.estimators.catalogue import DEFAULT
from ...models.estimators.settings import Settings
from ...models.estimators.splits import SPLITS
from ...models.evaluation.scores import CLASS_METRICS
from ..output import cell, number, print_frame
from .blocks import Block, print_blocks

if TYPE_CHECKING:
    from ...models.evaluation import Evaluation

_SHOWN_CITATIONS = 5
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
_MAIN = ("rmse", "r2", "rmse_ln", "mape", "coverage", "class_accuracy", "rank_score")
_OTHER = ("r", "mse", "mae", "mbe", "vaf", "a10")
_SHARES = ("a10", "coverage", "class_accuracy")
_LEGEND = {
    "coverage": "In range: results inside their 90 % range.",
    "class_accuracy": "Class: results put in the right class.",
    "rank_score": "Points: the rank score of Xi et al. (2024) on eight metrics; more is better.",
    "baseline": "baseline: powers of w/b, age and exposure time.",
    "life-365": "life-365: its bulk diffusion formula, not fitted.",
}


def show_evaluation(evaluation: Evaluation, fmt: str, details: bool = False) -> None:
    """Print the scores: every one as JSON or CSV, or `evaluation_blocks` for people."""
    if fmt == "table":
        print_blocks(evaluation_blocks(evaluation, details))
    else:
        print_frame(described_scores(evaluation), fmt)


def described_scores(evaluation: Evaluation) -> pd.DataFrame:
    """Return the scores with each model's `settings` and `tuned` values, and the `best` marked."""
    scores = evaluation.scores
    own = {settings.name: _settings_text(settings) for settings in evaluation.settings}
    folds = evaluation.chosen.groupby(["model", "split"])["params"]
    tuned = {key: _tuned_text(key[0], params.tolist()) for key, params in folds}
    merit = "f1" if not evaluation.importance.empty else "rank_score"
    ranked = scores.dropna(subset=merit).sort_values([merit, "r2"], ascending=False, kind="stable")
    return scores.assign(
        best=scores.index.isin(ranked.drop_duplicates("split").index),
        settings=scores["model"].map(own).fillna(""),
        tuned=[tuned.get(key, "") for key in zip(scores["model"], scores["split"], strict=True)],
    )


def _settings_text(settings: Settings) -> str:
    """Name what differs from the usual. The default predictor heeds only the filter."""
    usual = vars(Settings(settings.model))
    names = ["filter"] if settings.model == DEFAULT else set(usual) - {"params", "space", "label"}
    steps = {k: v for k, v in vars(settings).items() if k in names and v != usual[k]}
    if settings.inputs and "inputs" in steps:
        steps["inputs"] = " + ".join(settings.inputs)
    return _pairs({**settings.params, **steps})


def _tuned_text(model: str, folds: list[dict[str, Any]]) -> str:
    """Each fold is tuned on its own training records, so a value is a span."""
    spans = {}
    for name, values in pd.DataFrame(folds).items():
        ends = [values.min(), values.max()] if pd.api.types.is_numeric_dtype(values) else None
        texts = dict.fromkeys(map(cell, ends or values.value_counts().index))
        spans[str(name).removeprefix(f"{model}.")] = (" to " if ends else " or ").join(texts)
    return _pairs(spans)


def evaluation_blocks(evaluation: Evaluation, details: bool = False) -> list[Block]:
    """Lay out the main scores. `details` adds the others, every class and each fold's choices."""
    scores, quantity = described_scores(evaluation), PROPERTIES[evaluation.property]
    if len(evaluation.settings) < 2:
        scores = scores.drop(columns="best")
    classifiers, regressors = not evaluation.importance.empty, scores.dropna(subset="rmse")
    title = f"{quantity.label.capitalize()} ({quantity.unit}) · held-out scores"
    first = _scores_block(
        title, scores, ["class_accuracy", *CLASS_METRICS] if classifiers else _MAIN
    )
    blocks = [replace(first, remarks=_how_set(scores), notes=[_basis(evaluation), *first.notes])]
    regressors = regressors.drop(columns="best", errors="ignore")
    if classifiers and (details or set(regressors["model"]) - {"default", *_LEGEND}):
        blocks.append(replace(_scores_block("Regressors", regressors, _MAIN), notes=()))
    if details and not regressors.empty:
        blocks.append(replace(_scores_block("Other metrics", regressors, _OTHER), notes=()))
    if details or classifiers:
        blocks += _class_blocks(evaluation, every=details)
    if classifiers:
        blocks.append(_importance_block(evaluation.importance))
    if details and evaluation.chosen["features"].map(bool).any():
        blocks.append(_chosen_block(evaluation.chosen))
    return blocks


def card_blocks(card: Mapping[str, Any]) -> list[Block]:
    """Lay out a saved model's card."""
    query, settings = card["query"], card["settings"]
    steps = ["filter"]
    if card["model"] != "default":
        steps += ["impute", "scale", "log_target", "features", "select", "tune", "seed"]
        if settings["tune"]:
            steps.append("budget")
    chosen = [*query["where"], query["source"], "flagged ones too" if query["flagged"] else None]
    facts = {
        "Predicts": f"{card['property']}, by the {card['model']} model",
        "Trained": card["trained"],
        "Records": f"{card['records']:,}; studies: {card['studies']:,}",
        "Chosen by": "; ".join(filter(None, chosen)),
        "Status": ": ".join(filter(None, [card.get("status"), card.get("changes")])),
        "Data hash": card["data_hash"],
        "Inputs": ", ".join(card["inputs"]),
        "Settings": _pairs({k: settings[k] for k in steps if settings[k]} | settings["params"]),
        "Tuned": _pairs(card["tuned"]),
        "Versions": ", ".join(f"{name} {version}" for name, version in card["versions"].items()),
    }
    stated = pd.DataFrame([row for row in facts.items() if row[1]], columns=["Name", card["name"]])
    cited = [
        (f"{c['records']:,}", f"{c['source']}: {c['citation'] or 'no citation given'}")
        for c in card["citations"]
    ]
    rest = for_terminal(
        f"All {len(cited):,} sources: mixlife models {card['name']} --format json",
        f"These are the first of {len(cited):,} sources.",
    )
    first = pd.DataFrame(cited[:_SHOWN_CITATIONS], columns=["Records", "Source"])
    return [
        Block("Model card", stated),
        _scores_block("Held-out scores", pd.DataFrame(card["scores"]), _MAIN),
        Block("Sources", first, ["Records"], [rest] if len(cited) > len(first) else []),
    ]


def models_block(listed: pd.DataFrame) -> Block:
    """Lay out the list of saved models."""
    names = ["name", "property", "model", "records", "split", "rmse", "status"]
    shown = listed[names].map(cell).rename(columns=lambda c: _HEADINGS.get(c, c.title()))
    behind = listed[listed["status"] == "behind"]
    remarks = [f"{r.name} is behind its records: {r.changes}" for r in behind.itertuples()]
    return Block("Saved models", shown, ["Records", "RMSE"], remarks=remarks)


def _how_set(scores: pd.DataFrame) -> list[str]:
    lines = []
    for model, rows in scores.groupby("model", sort=False):
        if settings := rows["settings"].iloc[0]:
            lines.append(f"{model}: {settings}.")
        tuned = rows[rows["tuned"] != ""].to_dict("records")
        lines += [f"{model}, as tuned in the folds by {r['split']}: {r['tuned']}." for r in tuned]
    return lines


def _basis(evaluation: Evaluation) -> str:
    groups = evaluation.scores.groupby("split", sort=False)["groups"].first()
    words = dict(SPLITS)
    if not all(evaluation.records.get("has_study", ())):
        words["study"] = "studies or mixes"
    counts = [f"{n:,} {words[split]}" for split, n in groups.items() if split != "row"]
    return f"{', '.join([f'{len(evaluation.records):,} records', *counts])}; {evaluation.scheme}."


def _scores_block(title: str, scores: pd.DataFrame, columns: Sequence[str]) -> Block:
    if "best" not in scores and scores["model"].nunique() <= 3:  # one model needs no ranking
        scores = scores.drop(columns="rank_score", errors="ignore")
    shown = [column for column in columns if column in scores and scores[column].notna().any()]
    headings = [_HEADINGS[column] for column in shown]
    rows = [
        [_marked(row), row["split"], *(_score(column, row[column]) for column in shown)]
        for row in scores.to_dict("records")
    ]
    notes = [text for key, text in _LEGEND.items() if key in (*shown, *scores["model"])]
    if "best" in scores:
        notes.insert(0, f"★ The best of its split, by {'F1' if 'f1' in shown else 'points'}.")
    partial = scores[scores["unanswered"] > 0].drop_duplicates("model")
    notes += map(_partial_note, partial.to_dict("records"))
    return Block(title, pd.DataFrame(rows, columns=["Model", "Split", *headings]), headings, notes)


def _marked(row: Mapping[Any, Any]) -> str:
    return f"{row['model']} ★" if row.get("best") else row["model"]


def _partial_note(row: Mapping[Any, Any]) -> str:
    text = f"{row['model']} is scored on the {row['n']:,} records that it covers."
    if pd.isna(row.get("rival")):
        return text
    rmse = number(row["rival_rmse"])
    return f"{text} On those, {row['rival']} has an RMSE of {rmse} by {row['split']}."


def _score(column: str, value: Any) -> str:
    if pd.isna(value):
        return "–"
    if column in (*_SHARES, "mape", "vaf"):
        return f"{value * (100 if column in _SHARES else 1):z,.0f} %"
    if column in ("r2", "r", "rmse_ln", *CLASS_METRICS):
        return f"{value:z.{3 if column == 'rmse_ln' else 2}f}"
    return str(value) if column == "rank_score" else number(value)


def _class_blocks(evaluation: Evaluation, every: bool) -> Iterator[Block]:
    """Lay out confusion matrices: all, or those of the default and of the first classifier."""
    scale, scores = scale_of(evaluation.property), evaluation.scores
    if scale is None:
        return
    if not every:
        scores = scores[scores["split"] == scores["split"].iloc[0]]
        first = scores.loc[scores["rmse"].isna(), "model"].head(1)
        scores = scores[scores["model"].isin([*first, "default"])]
    both = evaluation.confusion.merge(evaluation.classes, on=["model", "split", "class"])
    numbers = [str(position + 1) for position in range(len(scale.names))]
    headings = [*numbers, *(_HEADINGS[column] for column in CLASS_METRICS)]
    for model, split in zip(scores["model"], scores["split"], strict=True):
        rows = [
            [
                f"{scale.names.index(row['class']) + 1} {row['class']}",
                *(str(row[name]) for name in scale.names),
                *(_score(column, row[column]) for column in CLASS_METRICS),
            ]
            for row in both[(both["model"] == model) & (both["split"] == split)].to_dict("records")
        ]
        title = f"{model}, by {split}: records in each predicted class of {scale.noun}"
        yield Block(title, pd.DataFrame(rows, columns=["Measured", *headings]), headings)


def _importance_block(importance: pd.DataFrame) -> Block:
    split = importance["split"].iloc[0]
    ranked = importance[importance["split"] == split].sort_values("importance", ascending=False)
    rows = [
        [model, ", ".join(f"{r.input} {100 * r.importance:z.0f}" for r in part[:3].itertuples())]
        for model, part in ranked.groupby("model")
    ]
    title = f"Accuracy lost (%) when an input is shuffled, by {split}"
    return Block(title, pd.DataFrame(rows, columns=["Model", "Most important inputs"]))


def _chosen_block(chosen: pd.DataFrame) -> Block:
    chosen = chosen[chosen["features"].map(bool)]
    texts = chosen.assign(
        params=chosen["params"].map(_pairs), features=chosen["features"].map(", ".join)
    )
    folds = texts.groupby(["model", "params", "features"], sort=False).size().astype(str)
    shown = folds.reset_index().set_axis(["Model", "Tuned", "Inputs", "Folds"], axis=1)
    return Block("Chosen in the training folds", shown, ["Folds"])


def _pairs(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={number(value) if isinstance(value, float) else value}"
        for name, value in values.items()
    )
