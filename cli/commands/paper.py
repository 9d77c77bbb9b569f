"""``mixlife paper``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..model_options import details_option, jobs_option, listed, source_option
from ..options import (
    db_option,
    figure_format_option,
    figures_option,
    format_option,
    seed_option,
    where_option,
)
from ..output import console, notice, paragraphs, print_frame

if TYPE_CHECKING:
    from ...models.research.presets import Preset

_NAMED = 6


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
@where_option
@source_option
@figures_option
@figure_format_option
@jobs_option
@seed_option
@format_option
@db_option
def paper(
    dry_run: bool,
    details: bool,
    figures: Path | None,
    figure_format: str,
    jobs: int,
    fmt: str,
    **options: Any,
) -> None:
    """Run the pipeline of paper 1, 2, 3 or 4 on the records.

    \b
    mixlife paper 1 --figures figures
    mixlife paper 3 --model kelm-sparrow --budget 100

    \b
    1  Dnssm by forest, SVR, network and their ensembles; firefly search
    2  Dnssm and its class by 16 models; neural imputation and SMOTE
    3  carbonation by SVR, KELM and XGBoost, each under three optimisers
    4  strength after exposure by ridge, tree and XGBoost; cluster features

    Scores on the paper's own random split stand beside those on unseen studies. A run takes
    minutes.
    """
    from ...models.research.presets import paper_preset
    from ..reports.scores import show_evaluation

    preset = paper_preset(**options)
    if fmt == "table":
        console().print(f"Paper {preset.number}: {preset.title}", style="bold")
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
    if figures:
        figures.mkdir(parents=True, exist_ok=True)
    evaluation = preset.run(jobs=jobs)
    show_evaluation(evaluation, fmt, details)
    if fmt == "table":
        paragraphs(f"The paper reports {preset.reported}. Its table is not bundled.")
    if figures:
        from ..figures.data import data_plots
        from ..figures.scores import save_figures

        data = data_plots(preset.table(), preset.property, options["seed"])
        save_figures(evaluation, figures, figure_format, data)


def _records_used(preset: Preset) -> list[str]:
    records = preset.records
    counts = records["collection"].fillna(records["source"]).value_counts()
    held = [f"{name} ({count:,})" for name, count in counts.head(_NAMED).items()]
    if len(counts) > _NAMED:
        held.append(f"{len(counts) - _NAMED} more")
    lines = [f"Records: {', '.join(held)}", f"Inputs: {', '.join(preset.inputs)}"]
    if preset.missing:
        lines.append(
            f"Its inputs that these records lack or keep fixed: {', '.join(preset.missing)}"
        )
    return lines
