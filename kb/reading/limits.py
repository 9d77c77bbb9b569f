"""How large a file may be. Each limit lies well above the largest published compilation."""

from ..messages import MixlifeError

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 300_000_000
#: Times its own size that a workbook may unpack to.
MAX_PACKING = 200
MAX_ROWS = 1_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 20_000_000
MAX_HEADERS = 500
MAX_SHEETS = 200
#: Combinations of property, unit and method in one column of results.
MAX_KINDS = 1_000
MAX_MIX_CHARACTERS = 5_000


def check_headers(name: str, count: int) -> None:
    """Refuse a table with more headers than the limit."""
    if count > MAX_HEADERS:
        raise MixlifeError(
            f"{name} is past the limit of {MAX_HEADERS} headers. Delete those that are not needed."
        )


def check_size(name: str, rows: int, columns: int, others: int = 0) -> None:
    """Refuse a sheet that is past the limits, with the cells of the `others` in its file."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns + others > MAX_CELLS:
        raise MixlifeError(
            f"{name} is past the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or "
            f"{MAX_CELLS:,} cells. Split it, or delete stray cells far from the table."
        )
