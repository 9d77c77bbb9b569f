"""CSV that is safe to open in a spreadsheet, where text such as "=1+1" would run as a formula."""

import re

import pandas as pd

# Text that already starts with the guard gets another, so that `unguard` is an exact inverse.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guard(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguard(text: str) -> str:
    """Take back what `guard` added."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def to_csv(frame: pd.DataFrame) -> str:
    """Return the frame as CSV text, with its text cells and headers guarded."""
    safe = frame.rename(columns=guard)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].map(guard))
    return safe.to_csv(index=False, lineterminator="\n")
