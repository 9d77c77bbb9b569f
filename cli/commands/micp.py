"""``micp``: bacterial treatment results on record, or a user's own trials."""

from pathlib import Path
from typing import Any

import click

from .. import output
from ..inputs import mapping_options
from ..options import INPUT_FILE, db_option, encoding_option, format_option, saving_options


@click.command()
@click.argument("file", type=INPUT_FILE, required=False)
@saving_options
@mapping_options
@encoding_option
@format_option
@db_option
def micp(
    file: Path | None,
    save: str | None,
    skip_invalid: bool,
    mapping: Any,
    encoding: str | None,
    fmt: str,
    db: str | None,
) -> None:
    """Show MICP treatment results on record, or judge your trials.

    FILE has a row for each specimen, with its Treatment (control, MICP, medium only or another
    name), Age (d) and results. Add a Trial column if it holds several trials.

    Example: mixlife micp trials.csv --save MyLab
    """
    from ...kb import sources
    from ...kb.reading import read_table
    from ...models.lab import compare_trials, micp_evidence
    from ..reports.blocks import Block, print_blocks
    from ..reports.treatment import evidence_note, treatment_blocks
    from ..saving import save_results

    if save and not file:
        raise click.UsageError("--save needs a file of trials.")
    refusals: list[str] = []
    if file:
        reading = read_table(file, mapping=mapping, encoding=encoding)
        reading.report()
        trials = compare_trials(reading)
        comparisons = trials.comparisons
        refusals = [
            f"Refused {row['trial'] or 'the trial'} ({row['place']}): {row['reason']}."
            for row in trials.refused.to_dict("records")
        ]
    else:
        comparisons = micp_evidence(db)

    if fmt != "table":
        output.print_frame(comparisons, fmt)
    elif len(comparisons):
        blocks = treatment_blocks(comparisons, full=True)
        if not file:
            held = sources(db).set_index("source").loc[comparisons["source"].unique(), "citation"]
            blocks.append(Block("Sources", remarks=[f"{k}: {text}" for k, text in held.items()]))
        print_blocks(blocks)
        output.paragraphs(evidence_note(comparisons))
    for text in refusals:
        output.notice(text)
    if file:
        save_results(lambda: reading, len(refusals) + len(reading.problems), save, skip_invalid, db)
