"""Training tables and models: table, train, models and evaluate."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ... import kb
from ...models import saved
from .. import output, reports
from ..model_options import MODEL_NAMES, details_option, fitting_options, listed, table_options
from ..options import figure_options, format_and_db_options
from ..reports.blocks import print_blocks


@click.command()
@click.argument("property")
@click.option("--changes", is_flag=True, help="List each cell imputed and row dropped instead.")
@figure_options
@table_options(scale="none")
def table(
    fmt: str, changes: bool, figures: Path | None, figure_format: str, replace: bool, **options: Any
) -> None:
    """Build a training table, and say what was imputed and dropped.

    \b
    mixlife table dnssm --format csv > dnssm.csv
    mixlife table bulk_diffusion --inputs w_b,slag_pct,strength --impute knn
    mixlife table strength --filter iqr --changes
    """
    result = kb.training_table(**options)
    if figures:
        from ..figures.canvas import save_all
        from ..figures.data import data_plots

        numbers = result.frame[[*result.inputs, result.property]]
        plots = data_plots(numbers, result.property, options["seed"])
        save_all(plots, figures, figure_format, replace)
    if changes:
        headings = {name: name.capitalize() for name in ("change", "column", "value", "reason")}
        output.print_frame(result.changes, fmt, {"key": "Record", **headings})
    elif fmt == "table":
        _print_summary(result)
    else:
        output.print_frame(result.frame, fmt)
    counts = result.changes["change"].value_counts()
    output.notice(
        f"Rows kept: {len(result.frame):,}. Rows dropped: {counts.get('dropped', 0):,}. "
        f"Cells imputed: {counts.get('imputed', 0):,}."
        + (" --changes lists each." if len(counts) and not changes else "")
    )


def _print_summary(result: kb.TrainingTable) -> None:
    """A table of many columns cannot fit a terminal, so each column gets a line."""
    frame, changes, out = result.frame, result.changes, output.console()
    filled = changes.loc[changes["change"] == "imputed", "column"].value_counts()
    rows = (
        [name, c.count(), filled.get(name, 0), c.min(), c.median(), c.max(), *c.head(2)]
        for name, c in frame[[*result.inputs, result.property]].items()
    )
    firsts = [f"Row {number}" for number in (1, 2)[: len(frame)]]
    headings = ["Column", "Values", "Imputed", "Least", "Median", "Most", *firsts]
    out.print(f"Training table for {result.property}", style="bold")
    out.print(f"Rows: {len(frame):,}. Studies: {frame['study'].nunique():,}.\n")
    out.print(output.table(headings, rows, headings[1:]))
    out.print("\n--format csv gives every row, with its key, source, study and mix.")


@click.command(epilog=MODEL_NAMES)
@click.argument("property")
@click.option("--model", default="default", metavar="NAME", help="One of the models below.")
@click.option("--name", metavar="NAME", help="The name to save it under. Default: PROPERTY-MODEL.")
@click.option("--replace", is_flag=True, help="Overwrite a saved model of that name.")
@fitting_options
@table_options(scale="z-score")
def train(fmt: str, **options: Any) -> None:
    """Train a model on any records, and save it under a name.

    \b
    mixlife train dnssm --model forest --name low-wb --where "w_b<0.45"
    mixlife predict dnssm --mix "w_b=0.4,slag_pct=50" --model low-wb
    """
    card = saved.train(**options).card
    _show_card(card, fmt)
    output.notice(
        f"Saved. Use it with: mixlife predict {card['property']} FILE --model {card['name']}"
    )


@click.command()
@click.argument("name", required=False)
@click.option("--remove", is_flag=True, help="Delete the named model.")
@format_and_db_options
def models(name: str | None, remove: bool, fmt: str, db: str | None) -> None:
    """List the saved models, or show one's card.

    A model is "behind" once the records of its query have changed.

    \b
    mixlife models
    mixlife models low-wb --format json
    """
    if remove:
        if name is None:
            raise click.UsageError("Name the model to remove.")
        saved.remove_model(name, db)
        output.notice(f"Removed the model '{name}'.")
    elif name is not None:
        _show_card(saved.model_card(name, db), fmt)
    elif fmt != "table":
        output.print_frame(saved.list_models(db), fmt)
    elif (found := saved.list_models(db)).empty:
        output.notice("No model is saved yet. Make one with 'mixlife train'.")
    else:
        print_blocks([reports.scores.models_block(found)])


def _show_card(card: dict[str, Any], fmt: str) -> None:

    if fmt == "json":
        output.print_json(card)
    elif fmt == "csv":
        output.print_rows(card["scores"], fmt)
    else:
        print_blocks(reports.scores.card_blocks(card))


@click.command(epilog=MODEL_NAMES)
@click.argument("property")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=["default"],
    callback=listed,
    metavar="NAME",
    help="One or more of the models below; 'all' for every regressor; or 'classifiers'.",
)
@click.option(
    "--split",
    multiple=True,
    callback=listed,
    metavar="study|mix|row",
    help="What to hold out. Default: each in turn; for 'all' and 'classifiers', the hardest.",
)
@click.option(
    "--folds", "k", type=click.IntRange(2), default=5, metavar="N", help="Folds. Default: 5."
)
@click.option("--holdout", type=float, metavar="SHARE", help="One test set instead, such as 0.2.")
@details_option
@figure_options
@fitting_options
@table_options(scale="z-score")
def evaluate(
    fmt: str, details: bool, figures: Path | None, figure_format: str, replace: bool, **options: Any
) -> None:
    """Score models on studies, mixes and rows that they never saw.

    \b
    mixlife evaluate dnssm
    mixlife evaluate dnssm --model all --figures figures
    mixlife evaluate strength --model kelm --tune sparrow --split mix
    """
    from ...models import evaluation

    if figures:
        from ..figures.scores import check_folder, save_figures

        check_folder(figures, figure_format, replace)
    result = evaluation.evaluate(**options)
    try:
        if figures:
            save_figures(result, figures, figure_format, replace)
    finally:  # a file that cannot be written should not cost the whole run
        reports.scores.show_evaluation(result, fmt, details)
