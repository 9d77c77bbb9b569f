"""Explaining a model and running a paper's pipeline: explain and paper."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ...kb.messages import first_few
from ...kb.outputs import make_folder
from ...models import research
from .. import reports
from ..inputs import mix_option, reading_of, reading_options
from ..model_options import details_option, jobs_option, listed, record_options
from ..options import INPUT_FILE, figure_options, format_and_db_options, one_of, seed_option
from ..output import console, notice, paragraphs, print_frame
from ..reports.blocks import print_blocks

VIEWS = ("shap", "sensitivity", "correlation", "tree")
_COLLECTIONS_NAMED = 6


@click.command()
@click.argument("property")
@click.argument("file", type=INPUT_FILE, required=False)
@mix_option
@click.option("--model", metavar="NAME", help="A saved model, or one of the catalogue.")
@click.option(
    "--show",
    "view",
    type=one_of(*VIEWS),
    default="shap",
    metavar="VIEW",
    help=f"One of {', '.join(VIEWS)}. Default: shap.",
)
@click.option(
    "--depth", type=click.IntRange(1, 6), default=3, help="Levels of the tree. Default: 3."
)
@figure_options
@reading_options
@seed_option
@format_and_db_options
def explain(
    view: str,
    depth: int,
    figures: Path | None,
    figure_format: str,
    replace: bool,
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
    given = {name: options.pop(name) for name in ("file", "mix_texts", "mapping", "encoding")}
    mixes = None
    if given["file"] or given["mix_texts"]:
        if view in ("correlation", "tree"):
            raise click.UsageError(f"--show {view} is about the records, and takes no mixes.")
        mixes = reading_of(**given)
    if figures:
        make_folder(figures)
    views = reports.explanations.Views(research.explain(**options), mixes, depth)
    shown: Any = views.blocks(view) if fmt == "table" else views.frame(view)
    if figures:
        from ..figures.canvas import Plot, save_all
        from ..figures.explanations import view_plots

        plots: dict[str, Plot] = {}
        for each in views.available():
            plots |= view_plots(views, each)
        save_all(plots, figures, figure_format, replace)
    if fmt == "table":
        print_blocks(shown)
    else:
        print_frame(shown, fmt)
    if mixes is not None and mixes.problems:
        raise SystemExit(1)


@click.command()
@click.argument("number", type=int)
@click.option("--property", metavar="NAME", help="Another property than the paper's.")
@click.option(
    "--model",
    "models",
    multiple=True,
    callback=listed,
    metavar="NAMES",
    help="Only these of the paper's models.",
)
@click.option("--all-inputs", is_flag=True, help="The inputs that the records hold, not its own.")
@click.option(
    "--budget",
    type=click.IntRange(0, 100_000),
    metavar="N",
    help="Candidates in each search. 0: no tuning, and any published values.",
)
@click.option("--full", is_flag=True, help="The full search, which can take hours.")
@click.option("--dry-run", is_flag=True, help="Show the records and settings, and fit nothing.")
@details_option
@record_options
@figure_options
@jobs_option
@seed_option
@format_and_db_options
def paper(
    figures: Path | None, figure_format: str, replace: bool, fmt: str, **options: Any
) -> None:
    """Run the pipeline of one of four papers on the records.

    \b
    mixlife paper 1 --figures figures
    mixlife paper 3 --model kelm-sparrow --budget 100

    \b
    1  Li et al. (2024): Dnssm by forest, SVR, network and their ensembles
    2  Hosseinzadeh et al. (2023): Dnssm and its class by 16 models
    3  Xi et al. (2024): carbonation by three models under three optimisers
    4  Beskopylny et al. (2024): strength after exposure, with cluster features

    Scores on the paper's own random split stand beside those on unseen studies. A run takes
    minutes.
    """
    dry_run, details, jobs = (options.pop(name) for name in ("dry_run", "details", "jobs"))
    preset = research.paper_preset(**options)
    if figures and not dry_run:
        from ..figures.data import data_plots
        from ..figures.scores import check_folder, save_figures

        data = data_plots(preset.table(), preset.property, options["seed"])
        check_folder(figures, figure_format, replace, data)
    if fmt == "table":
        console().print(f"{preset.citation}: {preset.title}", style="bold")
        paragraphs(*_records_used(preset))
        paragraphs(*preset.notes, bullet="· ")
        console().print()
    else:
        for line in [*_records_used(preset), *preset.notes]:
            notice(line)
    if dry_run:
        shown = ["model", "tune", "budget", "features", "impute", "filter", "scale"]
        print_frame(preset.plan(), fmt, {name: name.capitalize() for name in shown})
        return
    evaluation = preset.run(jobs=jobs)
    try:
        if figures:
            save_figures(evaluation, figures, figure_format, replace, data)
    finally:  # a file that cannot be written should not cost the whole run
        reports.scores.show_evaluation(evaluation, fmt, details)
    if fmt == "table":
        paragraphs(f"The paper reports {preset.reported}. Its table is not bundled.")


def _records_used(preset: research.Preset) -> list[str]:
    records = preset.records
    counts = records["collection"].fillna(records["source"]).value_counts()
    held = first_few((f"{name} ({count:,})" for name, count in counts.items()), _COLLECTIONS_NAMED)
    lines = [f"Records: {held}", f"Inputs: {', '.join(preset.inputs)}"]
    if preset.missing:
        missing = ", ".join(preset.missing)
        lines.append(f"Its inputs that these records lack or keep fixed: {missing}")
    return lines
