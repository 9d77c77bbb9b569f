"""The MICP evidence on record: its summary in full, and in a few lines for a screening."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ...kb.messages import counted, for_terminal
from ...kb.paths import PathLike
from ...kb.vocabulary import PROPERTIES
from ...models.lab.micp import against_controls, micp_summary
from ...models.lab.trials import Bounds
from .. import output
from .blocks import Block
from .changes import change, change_span
from .treatment import change_of, evidence_note, treatment_blocks

_TITLE = "MICP treatment on record"
#: Short names, in the order of the few lines.
_NAMES = {
    "dnssm": "Dnssm",
    "bulk_diffusion": "Diffusion",
    "charge_passed": "Charge",
    "strength": "Strength",
    "water_absorption": "Absorption",
    "sorptivity": "Sorptivity",
    "carbonation_depth": "Carbonation",
}
_NAMES |= {name: q.label.capitalize() for name, q in PROPERTIES.items() if name not in _NAMES}
_WIDTH = 80


def summary_block(evidence: pd.DataFrame) -> Block:
    """Return one row for each property and application, with the results that tell against MICP."""
    results, summary = against_controls(evidence), micp_summary(evidence)
    headers = ["Property", "Applied", "Papers", "Studies", "Median", "Range"]
    headers += ["Best case", "Null", "Adverse"]
    rows = [
        (
            _NAMES[row["property"]],
            _applied(row),
            *(str(row[name]) for name in ("papers", "studies")),
            _median(row),
            change_span(-row["max_change_pct"], -row["min_change_pct"]) or "–",
            *(str(row[name]) for name in ("best_case", "no_effect", "adverse")),
        )
        for row in summary.to_dict("records")
    ]
    against = results[results["outcome"] != "benefit"].sort_values("outcome", kind="stable")
    remarks = [_against(row) for row in against.to_dict("records")]
    remarks += [
        f"{_NAMES[row['property']]}, {_applied(row)}: the median is of the {row['with_figure']} "
        f"of {row['studies']} studies that give a figure."
        for row in summary.to_dict("records")
        if 0 < row["with_figure"] < row["studies"]
    ]
    notes = [
        "Abstracts favour the best case, and the bundled results have no replicates: expect "
        "less than these medians, and run a trial.",
        "A rise is a benefit in strength and resistivity, and a fall in all else. The median "
        "weighs each study once, and leaves out results with no figure, which are mostly null or "
        "adverse. The range spans every figure, for concrete and mortar alike. The last three "
        "columns count the studies that have such a result.",
    ]
    papers = counted(results["source"].nunique(), "source")
    studies = counted(results["study"].nunique(), "study", "studies")
    table = pd.DataFrame(rows, columns=headers)
    return Block(f"{_TITLE} · {studies} from {papers}", table, headers[2:], notes, remarks)


def evidence_blocks(evidence: pd.DataFrame, db: PathLike | None = None) -> list[Block]:
    """Return the summary, every result with its control beside it, and the papers."""
    from ...kb.lookup.citations import citation_lines

    papers = Block("Papers", remarks=citation_lines(evidence, db), notes=[evidence_note(evidence)])
    summary = [summary_block(evidence)] if len(against_controls(evidence)) else []
    return [*summary, *treatment_blocks(evidence, full=True), papers]


def report_blocks(evidence: pd.DataFrame) -> list[Block]:
    """Return the summary, then the single results for chloride and all of the user's own."""
    results = against_controls(evidence)
    if results.empty:
        return []
    chloride = results["property"].isin(["dnssm", "bulk_diffusion", "charge_passed"])
    shown = results[chloride | ~results["bundled"]]
    blocks = [summary_block(evidence), *treatment_blocks(shown, False, "MICP results · ")]
    return [*blocks[:-1], replace(blocks[-1], notes=[*blocks[-1].notes, evidence_note(shown)])]


def brief_blocks(evidence: pd.DataFrame) -> list[Block]:
    """Return the medians in about a line a property, and the user's weightiest results."""
    results = against_controls(evidence)
    if results.empty:
        return []
    summary, rows = micp_summary(evidence).to_dict("records"), results.to_dict("records")
    lines: list[str] = []
    for name, label in _NAMES.items():
        if parts := [_brief(row, rows) for row in summary if row["property"] == name]:
            text = f"{label}: {'; '.join(parts)}."
            if lines and len(lines[-1]) + len(text) < _WIDTH:
                text = f"{lines.pop()} {text}"
            lines.append(text)
    if own := [row for row in rows if not row["bundled"]]:
        lines.append(_own(sorted(own, key=_weight)[::-1]))
    advice = for_terminal(" In full: mixlife micp")
    lines.append(f"Abstracts favour the best case, and have no replicates.{advice}")
    return [Block(f"{_TITLE} · median change (studies)", notes=lines)]


def _applied(row: dict[Any, Any]) -> str:
    return row["application"] if pd.notna(row["application"]) else "unstated"


def _whose(row: dict[Any, Any]) -> str:
    return " ".join(text for text in (row["source"], row["trial"]) if pd.notna(text))


def _median(row: dict[Any, Any]) -> str:
    return f"{change(-row['median_change_pct'])} %" if row["with_figure"] else "no figure"


def _against(row: dict[Any, Any]) -> str:
    kind = "Adverse" if row["outcome"] == "adverse" else "Null"
    what = ", ".join(text for text in (_whose(row), row["organism"]) if pd.notna(text))
    note = f" ({row['note']})" if pd.notna(row["note"]) else ""
    return f"{kind}: {what}: {PROPERTIES[row['property']].label}, {change_of(row)}{note}."


def _brief(row: dict[Any, Any], results: list[dict[Any, Any]]) -> str:
    """A group that is one pair of values shows them."""
    counts = {"null": row["no_effect"], "adverse": row["adverse"]}
    details = [f"{count} {word}" for word, count in counts.items() if count]
    first, *others = (
        r for r in results if (r["property"], _applied(r)) == (row["property"], _applied(row))
    )
    if not others and pd.notna(first["control"]) and pd.notna(first["unit"]):
        values = " → ".join(output.number(first[side]) for side in ("control", "treated"))
        details.insert(0, f"{values} {first['unit']}")
    count = str(row["studies"])
    if 0 < row["with_figure"] < row["studies"]:
        count = f"{row['with_figure']} of {count}"
    studies = ": ".join(filter(None, (count, ", ".join(details))))
    return f"{_applied(row)} {_median(row)} ({studies})"


def _weight(row: dict[Any, Any]) -> tuple[int, bool, bool]:
    """Measured trials and adverse results come first, and a result that is both before all."""
    measured, adverse = row["basis"] in (Bounds.INTERVAL, Bounds.NONE), row["outcome"] == "adverse"
    return measured + adverse, adverse, row["outcome"] == "no effect"


def _own(rows: list[dict[Any, Any]]) -> str:
    """Name as many of these results as fit two lines, and count the rest."""
    parts, text = [], ""
    for count, row in enumerate(rows, 1):
        null = " (null)" if row["outcome"] == "no effect" and row["basis"] != Bounds.WORDS else ""
        parts.append(f"{_whose(row)}, {_NAMES[row['property']]} {change_of(row)}{null}")
        more = f"; {len(rows) - count} more" if count < len(rows) else ""
        longer = f"Yours, counted above: {'; '.join(parts)}{more}."
        if text and len(output.wrapped(longer, _WIDTH).splitlines()) > 2:
            break
        text = longer
    return text
