"""A report as blocks of plain text, so that the terminal, the HTML and the app say the same."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .. import output

if TYPE_CHECKING:
    import pandas as pd

    from ...models.life import RemainingLife, ServiceLife

#: The sections of a screening's long report, in their order.
SECTIONS = (
    *("working", "production", "chloride", "strength", "nearest", "micp", "assumptions"),
    *("inputs", "citations"),
)


@dataclass(frozen=True)
class Block:
    """A heading, a table of text with the columns to align `right`, and what stands under it.

    `remarks` are about single rows, and `notes` about the whole. `lead` stands above the table.
    An empty note is not shown.
    """

    title: str
    table: pd.DataFrame | None = None
    right: Sequence[str] = ()
    notes: Sequence[str] = ()
    remarks: Sequence[str] = ()
    lead: str = ""


def filled_table(rows: Iterable[dict[str, str]]) -> pd.DataFrame:
    """Return rows of text as a table, without the columns that hold only dashes."""
    import pandas as pd

    table = pd.DataFrame(rows)
    return table.loc[:, (table != "–").any()]


def table_width(table: pd.DataFrame, gap: int) -> int:
    """Return how wide a table is in a terminal if no cell folds."""
    from rich.cells import cell_len

    columns = ("\n".join([str(name), *cells]).split("\n") for name, cells in table.items())
    return sum(max(map(cell_len, lines)) + gap for lines in columns) - gap


def print_blocks(blocks: Iterable[Block]) -> None:
    """Print the blocks in the terminal."""
    screen = output.console()
    for position, block in enumerate(blocks):
        if position:
            screen.print()
        screen.print(output.printable(block.title), style="bold")
        output.paragraphs(block.lead)
        if block.table is not None:
            rows = block.table.head(output.MAX_TABLE_ROWS).itertuples(index=False)
            screen.print("", output.table(list(block.table.columns), rows, block.right))
            output.note_omitted(len(block.table))
        output.paragraphs(*block.remarks[: output.MAX_TABLE_ROWS], bullet="· ")
        output.paragraphs(*block.notes)


def show_life(life: ServiceLife | RemainingLife, blocks: list[Block], fmt: str) -> None:
    """Print a life as its report, as JSON, or as its curve in CSV with the notes on stderr."""
    if fmt == "table":
        print_blocks(blocks)
    elif fmt == "json":
        output.print_json(life)
    else:
        output.print_frame(life.curve, fmt)
        for note in life.notes:
            output.notice(f"{note}.")
