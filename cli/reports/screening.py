"""The screening report, section by section: the answer first, and the details on request."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from ...kb.messages import argument, for_terminal, in_a_series
from ...kb.mix.conditions import treated
from ...kb.scales import scale
from ...kb.vocabulary import PROPERTIES
from ...models.screening import Screening
from .. import output
from .blocks import Block
from .changes import change
from .micp import brief_blocks, report_blocks
from .predictions import answer_notes, remarks, rounded
from .production import production_blocks
from .resistance import chloride_block, electrical_blocks


def terminal_blocks(found: Screening, details: bool = False) -> list[Block]:
    """Return the terminal's report. The short form leaves out what the question has no use for."""
    limit = output.MAX_TABLE_ROWS
    shown, assessment = range(min(limit, len(found.assessment))), found.assessment
    blocks, micp = [], [*brief_blocks(found.micp), *_what_if(found, limit)]
    if found.verdicts:
        from .verdicts import answer_block

        blocks.append(answer_block(found, limit, width=output.console().width))
    if details:
        sections = long_sections(found, limit, ["micp"]) | {"micp": micp}
        return blocks + [block for section in sections.values() for block in section]
    chloride = chloride_block(found, shown, details=False)
    conflicts = (answer_notes(assessment.strength.predicted, mix, ["conflict"]) for mix in shown)
    strength = remarks(assessment.names[shown], ([f"strength, {x}" for x in c] for c in conflicts))
    details_hint = "--details gives the working, strength, carbonation and the nearest records."
    advice = [for_terminal(details_hint)]
    if not found.verdicts:
        wanted = in_a_series(map(argument, ("exposure", "resistance_class", "strength")), "or")
        advice.append(f"For verdicts and a recommendation, give {wanted}.")
    blocks += production_blocks(found.runs, limit)
    if strength_only(found):
        blocks[0] = replace(blocks[0], remarks=[*blocks[0].remarks, *strength])
    else:
        blocks.append(replace(chloride, remarks=[*chloride.remarks, *strength]))
        blocks += electrical_blocks(assessment, shown)
    if treatment_in_play(found) or not (strength_only(found) or found.runs):
        blocks += micp
    return [*blocks[:-1], replace(blocks[-1], notes=[*blocks[-1].notes, *advice])]


def strength_only(found: Screening) -> bool:
    """Say whether a strength is all that is required."""
    project = found.project
    if project is None or not project.strength:
        return False
    return not (project.exposure or project.mechanisms or project.limits_a_test)


def treatment_in_play(found: Screening) -> bool:
    """Say whether a what-if is asked for, or any specimen is treated."""
    rows = found.reading.rows
    return bool(found.application or treated(found.results).any() or treated(rows).any())


def long_sections(
    found: Screening, limit: int, without: Collection[str] = ()
) -> dict[str, list[Block]]:
    """Return all that follows the answer, for the first `limit` mixes, by the section's name."""
    from .screening_details import foundation_block, nearest_blocks, strength_block

    shown, assessment = range(min(limit, len(found.assessment))), found.assessment
    sections = {
        "working": [],
        "production": production_blocks(found.runs, limit),
        "chloride": [chloride_block(found, shown, True), *electrical_blocks(assessment, shown)],
        "strength": [strength_block(assessment, shown)],
        "nearest": [] if "nearest" in without else nearest_blocks(found, shown),
        "micp": [] if "micp" in without else [*report_blocks(found.micp), *_what_if(found, limit)],
        "assumptions": [foundation_block(found)],
    }
    if found.verdicts:
        from ...models.verdicts.judging import assumptions
        from .assumptions import assumption_block
        from .verdicts import working_block

        sections["working"] = [working_block(found.verdicts, assessment, limit)]
        sections["assumptions"].append(
            assumption_block(assumptions(found.verdicts.project, found.assessment.mixes))
        )
    return {name: blocks for name, blocks in sections.items() if blocks and name not in without}


def _what_if(found: Screening, limit: int) -> list[Block]:
    if found.what_if is None:
        return []
    rows, lines = [], []
    for name, group in found.what_if.groupby("property", sort=False):
        label, noun = PROPERTIES[str(name)].label, scale(str(name)).noun
        best, worst, evidence = group[
            ["best_reduction_pct", "worst_reduction_pct", "evidence"]
        ].iloc[0]
        if pd.isna(best):
            lines.append(f"No {found.application} figure for {label}, so no what-if: {evidence}.")
            continue
        adverse = f"; worst: {change(worst)} %" if worst else ""
        lines.append(
            f"Best change of {label}: {change(best)} %{adverse}. Thin evidence: {evidence}."
        )
        for row in group.head(limit).to_dict("records"):
            ends = dict.fromkeys([row["class_worst_case"], row["class_best_case"]])
            reach = f"{' to '.join(ends)} {noun}" if row["classes"] else "cannot tell"
            test = "Dnssm" if name == "dnssm" else "charge, C"
            values = (rounded(row[end]) for end in ("worst_case", "untreated", "best_case"))
            rows.append((row["mix"], test, *values, reach))
    headers = ["Mix", "Test", "Worst case", "No effect", "Best case", "Could reach"]
    shown = [h for h in headers if h != "Worst case" or found.what_if["worst_reduction_pct"].any()]
    table = pd.DataFrame(rows, columns=headers)[shown] if rows else None
    note = "A what-if, not a prediction: it changes no class and no verdict. Run a trial."
    title = f"What if · {found.application} MICP treatment"
    return [Block(title, table, shown[2:-1], [note], lines)]
