"""``mixlife evaluate``."""

from pathlib import Path
from typing import Any

import click

from ..model_options import MODEL_NAMES, details_option, fitting_options, listed, table_options
from ..options import figure_format_option, figures_option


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
@figures_option
@figure_format_option
@fitting_options
@table_options(scale="z-score")
def evaluate(
    fmt: str, details: bool, figures: Path | None, figure_format: str, **options: Any
) -> None:
    """Score models on studies, mixes and rows that they never saw.

    \b
    mixlife evaluate dnssm
    mixlife evaluate dnssm --model all --figures figures
    mixlife evaluate strength --model kelm --tune sparrow --split mix
    """
    from ...models import evaluation
    from ..reports.scores import show_evaluation

    if figures:  # a folder that cannot be made should not cost the whole run
        figures.mkdir(parents=True, exist_ok=True)
    result = evaluation.evaluate(**options)
    show_evaluation(result, fmt, details)
    if figures:
        from ..figures.scores import save_figures

        save_figures(result, figures, figure_format)
