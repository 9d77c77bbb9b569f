"""CSV that is safe to open in a spreadsheet, where text such as "=1+1" would run as a formula."""

import re
from functools import partial

import pandas as pd

# Text that already starts with the guard gets another, so that `unguard` is an exact inverse.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_MONTH = "(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sept?|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|(?:o|em)?ber)?"
#: What a spreadsheet turns into a number, date or time: 007, 0.40, 1E5, 30%, 3-1, 1:2:4, MAR1.
#: A short whole number shows as it was written, and is not among them.
_CONVERTED = re.compile(
    r"'*(?![1-9]\d{0,10}\Z|0\Z)"
    rf"(?:[$(.]?\d[\d.,:/ -]*(?:e[+-]?\d+|[%)]|[ap]m|{_MONTH}[\d/ -]*)?"
    rf"|{_MONTH}[./ -]?\d+|true|false)\Z",
    re.I,
)
#: The columns whose text names something.
_NAMES = {
    *("mix", "source", "supplier", "study", "source_study", "mix_study"),
    *("specimen", "specimen_name", "profile", "trial"),
}
#: The writer quotes each cell that holds a character of its line end. Spreadsheets also split at
#: these, and the rest of such a cell could be a formula.
_LINE_END = ";\t\r\n\uffff"


def guard(value: object, is_name: bool = False) -> object:
    """Put an apostrophe before text that a spreadsheet would run, or a name that it would alter."""
    if not isinstance(value, str):
        return value
    altered = (is_name or value.startswith("'")) and _CONVERTED.match(value)
    return f"'{value}" if altered or _FORMULA.match(value) else value


def unguard(text: str) -> str:
    """Take back what `guard` added."""
    guarded = text.startswith("'") and (_FORMULA.match(text) or _CONVERTED.match(text))
    return text[1:] if guarded else text


def to_csv(frame: pd.DataFrame, guard_names: bool = False) -> str:
    """Return the frame as CSV text, with its text cells and headers guarded."""
    safe = frame.rename(columns=guard)
    for position, (header, dtype) in enumerate(frame.dtypes.items()):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = safe.iloc[:, position]
            guarded = partial(guard, is_name=guard_names and header in _NAMES)
            only_text = pd.api.types.infer_dtype(cells) == "string"
            if not only_text or any(guarded(text) != text for text in cells.dropna().unique()):
                safe.isetitem(position, cells.map(guarded))
    return safe.to_csv(index=False, lineterminator=_LINE_END).replace(_LINE_END, "\n")


def csv_file(frame: pd.DataFrame) -> bytes:
    """Return a file for a spreadsheet. Excel reads it as UTF-8 only if it has a byte-order mark."""
    return to_csv(frame, guard_names=True).encode("utf-8-sig", "replace")
