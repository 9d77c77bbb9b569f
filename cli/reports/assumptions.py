"""The assumptions behind an answer, as a block of a report."""

import pandas as pd

from ...kb.messages import for_terminal
from .blocks import Block


def assumption_block(assumptions: pd.DataFrame) -> Block:
    """Return assumptions with their sources as footnotes."""
    sources = list(dict.fromkeys(assumptions["source"]))
    table = pd.DataFrame(
        {
            "Assumption": row["assumption"] if row["confirmed"] else f"{row['assumption']} *",
            "Value": row["value"],
            "Source": str(sources.index(row["source"]) + 1),
        }
        for row in assumptions.to_dict("records")
    )
    notes = [" ".join(f"({number}) {text}." for number, text in enumerate(sources, 1))]
    if not assumptions["confirmed"].all():
        notes.append("* Unconfirmed.")
    notes.append(for_terminal("Set any of these with --project; see: mixlife life template"))
    return Block("Assumptions", table, ["Source"], notes)
