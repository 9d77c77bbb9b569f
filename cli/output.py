"""Writing results to stdout, and notices and progress to stderr, alike in every command."""

from __future__ import annotations

import dataclasses
import errno
import io
import json
import math
import os
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TextIO

import click

from ..kb.messages import for_terminal
from ..kb.text import readable
from .jobs import JOBS

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console
    from rich.table import Table

#: A table for people stops here; JSON and CSV hold every row.
MAX_TABLE_ROWS = 200
_MINUS = re.compile(r"^-(?=\d)")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COMMANDS = "|".join(name for names in JOBS.values() for name in names)
_PROGRAM = rf"(?:mixlife (?:--db|{_COMMANDS})|(?:pip|brew) (?:un)?install)\b"
_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
#: What no line break may cut: a command in quotes, a command up to the end of its sentence,
#: options with their quoted values, and a number with its per cent sign.
_WHOLE = re.compile(
    rf"(['`]){_PROGRAM}.*?\1(?![\w'])"
    rf"|{_PROGRAM}(?:{_QUOTED}|(?![.,;] ).)*"
    rf"|--[\w-]+ {_QUOTED}(?: --[\w-]+ {_QUOTED})*"
    r"| %"
)


class _Outlet(io.FileIO):
    """Drops what is written once its reader has gone. Any other failure is raised only once."""

    failed = False

    def write(self, data: Any) -> int:
        if not self.failed:
            try:
                return super().write(data)
            except OSError as error:
                self.failed = True
                if error.errno != (errno.EINVAL if os.name == "nt" else errno.EPIPE):
                    raise
        return len(data)


def lasting(stream: TextIO | None) -> TextIO:
    """Return stdout or stderr in UTF-8, such that ``| head`` never stops a command halfway."""
    if stream is not None and stream.isatty():
        buffer: Any = stream.buffer
    else:
        file = os.devnull if stream is None else stream.fileno()
        buffer = io.BufferedWriter(_Outlet(file, "w", closefd=stream is None))
    return io.TextIOWrapper(buffer, "utf-8", "replace", line_buffering=True)


def printable(text: str) -> str:
    """Replace control characters, which a terminal would obey, and bytes that are not UTF-8."""
    return _CONTROL.sub("\ufffd", readable(text))


def wrapped(text: str, width: int, bullet: str = "") -> str:
    """Break a paragraph between words. A path or a command stays whole, so it can be copied."""
    indent = " " * (len(bullet) + len(text) - len(text.lstrip(" ")))
    lines = textwrap.wrap(
        _WHOLE.sub(lambda found: found[0].replace(" ", "\0"), text),
        width,
        initial_indent=bullet,
        subsequent_indent=indent,
        expand_tabs=False,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(lines).replace("\0", " ")


def for_stderr(text: str) -> str:
    """Return a notice or an error, wrapped if stderr is a terminal."""
    text = printable(text)
    if not sys.stderr.isatty():
        return text
    width = console(stderr=True).width
    return "\n".join(wrapped(line, width) for line in text.split("\n"))


def notice(text: str) -> None:
    """Print a notice to stderr."""
    click.echo(for_stderr(text), file=sys.stderr)


def console(stderr: bool = False) -> Console:
    """Return a console that never reads markup, so that users' text stays text."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def progress(items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
    """Show a progress bar on a terminal, and one line anywhere else."""
    if not sys.stderr.isatty():
        notice(f"{description}…")
        yield from items
        return
    from rich.markup import escape
    from rich.progress import track

    yield from track(items, escape(description), total, console=console(True), transient=True)


def number(value: float, digits: int = 3) -> str:
    """Format to `digits` significant figures, keeping every digit before the point."""
    if not math.isfinite(value):
        return "–" if math.isnan(value) else str(value)
    if value and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    decimals = digits - 1 - math.floor(math.log10(abs(value))) if value else 0
    text = f"{value:,.{max(decimals, 0)}f}"
    exact = "." in text and float(text.replace(",", "")) == value
    return text.rstrip("0").rstrip(".") if exact else text


def percent(share: float) -> str:
    """Format a probability, never rounding it to a certainty."""
    if share > 0.99:
        return "> 99 %"
    return "< 1 %" if share < 0.01 else f"{100 * share:.0f} %"


def dosage(pct: float) -> str:
    """Format a share of the binder in whole per cent, or to one figure if it is under 1 %."""
    return f"{pct:{'.1g' if pct < 1 else '.0f'}} %"


def cell(value: Any) -> str:
    """Format any value for a table."""
    if isinstance(value, str):
        return printable(value)
    value = _plain(value)
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value) if isinstance(value, float) else printable(str(value))


def table(
    headers: Sequence[str], rows: Iterable[Sequence[Any]], right: Iterable[str] = ()
) -> Table:
    """Build a table in the house style. Numbers go in `right`; long text folds, uncut."""
    from rich import box
    from rich.cells import cell_len
    from rich.table import Table

    cells = [[*map(printable, headers)], *([*map(cell, row)] for row in rows)]
    columns = ("\n".join(column).split("\n") for column in zip(*cells, strict=True))
    widths = [max(map(cell_len, lines)) for lines in columns]
    # Narrower gaps read better than folded cells.
    roomy = sum(widths) + 2 * len(widths) - 2 <= console().width
    result = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, int(roomy), 0, 0)
    )
    aligned = set(right)
    for header, text in zip(headers, cells[0], strict=True):
        justify: Any = "right" if header in aligned else "left"
        result.add_column(text, justify=justify, overflow="fold")
    for row in cells[1:]:
        pairs = zip(headers, row, strict=True)
        result.add_row(*(_MINUS.sub("−", text) if h in aligned else text for h, text in pairs))
    return result


def paragraphs(*texts: str, bullet: str = "") -> None:
    """Print wrapped paragraphs after an empty line, and nothing if there are none."""
    kept = [printable(text) for text in texts if text]
    if not kept:
        return
    screen = console()
    screen.print()
    for text in kept:
        screen.print(wrapped(text, min(screen.width, 100), bullet), soft_wrap=True)


def omission(rows: int) -> str:
    """Say that a table shows only `MAX_TABLE_ROWS` of its rows."""
    advice = for_terminal(" --format csv gives them all.")
    return f"Showing {MAX_TABLE_ROWS} of {rows:,} rows.{advice}"


def note_omitted(rows: int) -> None:
    """Say so if a table for people could not hold all of its rows."""
    if rows > MAX_TABLE_ROWS:
        notice(omission(rows))


def print_json(data: Any) -> None:
    """Print frames, arrays, dataclasses and containers of them as JSON, with null for missing."""
    click.echo(json.dumps(_plain(data), ensure_ascii=False, allow_nan=False))


def print_frame(frame: pd.DataFrame, fmt: str, columns: Mapping[str, str] | None = None) -> None:
    """Print a frame whole as JSON or CSV, or as a table. `columns` choose and head the table's."""
    if fmt == "json":
        click.echo(_json_rows(frame))
    elif fmt == "csv":
        from ..kb.spreadsheet import to_csv

        click.echo(to_csv(frame), nl=False)
    else:
        shown = frame[list(columns)].rename(columns=columns) if columns else frame
        rows = shown.head(MAX_TABLE_ROWS).itertuples(index=False)
        numeric = [str(name) for name in shown.select_dtypes("number")]
        console().print(table([str(name) for name in shown], rows, numeric))
        note_omitted(len(frame))


def print_rows(rows: Sequence[Mapping[str, Any]], fmt: str) -> None:
    """Print rows as `print_frame` does."""
    import pandas as pd

    print_frame(pd.DataFrame(rows), fmt)


def _json_rows(frame: pd.DataFrame) -> str:
    return frame.to_json(orient="records", force_ascii=False, double_precision=12)


def _plain(data: Any) -> Any:
    if data is None or isinstance(data, str | bool):
        return data
    if isinstance(data, Integral):
        return int(data)
    if isinstance(data, Real):
        return float(data) if math.isfinite(data) else None
    if dataclasses.is_dataclass(data):
        return {f.name: _plain(getattr(data, f.name)) for f in dataclasses.fields(data)}
    if isinstance(data, Mapping):
        return {str(key): _plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_plain(item) for item in data]
    if hasattr(data, "columns"):
        return json.loads(_json_rows(data))
    if hasattr(data, "tolist"):
        return _plain(data.tolist())
    return None if type(data).__name__ in ("NAType", "NaTType") else str(data)
