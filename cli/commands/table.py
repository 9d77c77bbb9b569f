"""``mixlife table``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .. import output
from ..model_options import table_options
from ..options import figure_format_option, figures_option

if TYPE_CHECKING:
    from ...kb.training import TrainingTable

_CHANGES = {"key": "Record", "change": "Change", "column": "Column", "value": "Value"}


@click.command()
@click.argument("property")
@click.option("--changes", is_flag=True, help="List each cell imputed and row dropped instead.")
@figures_option
@figure_format_option
@table_options(scale="none")
def table(
    fmt: str, changes: bool, figures: Path | None, figure_format: str, **options: Any
) -> None:
    """Build a training table, and say what was imputed and dropped.

    \b
    mixlife table dnssm --format csv > dnssm.csv
    mixlife table bulk_diffusion --inputs w_b,slag_pct,strength --impute knn
    mixlife table strength --filter iqr --changes
    """
    from ...kb import training_table

    result = training_table(**options)
    if changes:
        output.print_frame(result.changes, fmt, _CHANGES | {"reason": "Reason"})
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
    if figures:
        from ..figures.canvas import save_all
        from ..figures.data import data_plots

        numbers = result.frame[[*result.inputs, result.property]]
        plots = data_plots(numbers, result.property, options["seed"])
        save_all(plots, figures, figure_format)


def _print_summary(result: TrainingTable) -> None:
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
