"""``mixlife explain``."""

from pathlib import Path
from typing import Any

import click

from ..inputs import mapping_options, reading_of
from ..options import (
    INPUT_FILE,
    db_option,
    encoding_option,
    figure_format_option,
    figures_option,
    format_option,
    mix_option,
    seed_option,
)

VIEWS = ("shap", "sensitivity", "correlation", "tree")


@click.command()
@click.argument("property")
@click.argument("file", type=INPUT_FILE, required=False)
@mix_option
@click.option("--model", metavar="NAME", help="A saved model, or one of the catalogue.")
@click.option(
    "--show",
    "view",
    type=click.Choice(VIEWS, case_sensitive=False),
    default="shap",
    metavar="VIEW",
    help=f"One of {', '.join(VIEWS)}. Default: shap.",
)
@click.option(
    "--depth", type=click.IntRange(1, 6), default=3, help="Levels of the tree. Default: 3."
)
@figures_option
@figure_format_option
@mapping_options
@encoding_option
@seed_option
@format_option
@db_option
def explain(
    file: Path | None,
    mix_texts: tuple[str, ...],
    view: str,
    depth: int,
    figures: Path | None,
    figure_format: str,
    mapping: Any,
    encoding: str | None,
    fmt: str,
    **options: Any,
) -> None:
    """Show what drives a model, overall or for your mixes.

    \b
    mixlife explain dnssm --figures figures
    mixlife explain dnssm --mix "w_b=0.4,slag_pct=50"
    mixlife explain strength --show sensitivity
    mixlife explain strength --model tree --show tree

    --figures draws every view that applies, whichever one is shown.
    """
    from ...models import research
    from ..output import print_frame
    from ..reports.blocks import print_blocks
    from ..reports.explanations import Views

    mixes = None
    if file or mix_texts:
        if view in ("correlation", "tree"):
            raise click.UsageError(f"--show {view} is about the records, and takes no mixes.")
        mixes = reading_of(file, mix_texts, mapping, encoding)
        mixes.report()
    if figures:
        figures.mkdir(parents=True, exist_ok=True)
    views = Views(research.explain(**options), mixes, depth)
    if fmt == "table":
        print_blocks(views.blocks(view))
    else:
        print_frame(views.frame(view), fmt)
    if figures:
        from ..figures.canvas import save_all
        from ..figures.explanations import view_plots

        drawn = [view_plots(views, each) for each in views.available()]
        save_all(
            {name: plot for plots in drawn for name, plot in plots.items()}, figures, figure_format
        )
    if mixes is not None and mixes.problems:
        raise SystemExit(1)
