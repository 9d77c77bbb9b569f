"""Uploaded files. They are held in memory, and lent to the reader for as long as it reads."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ...kb.messages import MixlifeError
from ...kb.outputs import write_atomically
from ...kb.reading.grids import read_grids


class Upload(NamedTuple):
    """A file, held in memory, and the name of an earlier one that it is much `like`."""

    name: str
    content: bytes
    like: str | None = None


@contextmanager
def as_files(uploads: Sequence[Upload]) -> Iterator[list[Path]]:
    """Lend uploads to the reader as files, in a private folder that ends with the block."""
    with tempfile.TemporaryDirectory(prefix="mixlife-") as folder:
        paths = []
        for number, (name, content, _) in enumerate(uploads):
            name = name.replace("\\", "/").rpartition("/")[2].replace("\0", "")
            paths.append(Path(folder, str(number), name if name.strip(".") else "upload"))
            paths[-1].parent.mkdir()
            write_atomically(paths[-1], content)
        try:
            yield paths
        except MixlifeError as error:
            text = str(error)
            for path in paths:
                text = text.replace(str(path), path.name)
            error.args = (text,)
            raise


def with_newer(
    held: Sequence[Upload], new: Sequence[Upload]
) -> tuple[tuple[Upload, ...], list[str]]:
    """Return the files, with each corrected copy in place of its first, and a line on each.

    A copy has the first's name, or differs in only a few cells. A file that has half of another's
    cells may be a copy or new results, and is marked for the user to say.
    """
    rows = {upload: _rows(upload) for upload in (*held, *new)} if len(held) + len(new) > 1 else {}
    kept, said = [], []
    for old in held:
        if same := [upload for upload in new if upload.name.lower() == old.name.lower()]:
            said.append(f"{same[0].name} replaces its first copy.")
        elif same := [upload for upload in new if _corrects(rows[upload], rows[old])]:
            said.append(
                f"{same[0].name} replaces {old.name}, which it nearly repeats. To use both, "
                "drop them together."
            )
        else:
            kept.append(old)
    cells = {u.name: {(row[0], cell) for row in own for cell in row[1:]} for u, own in rows.items()}
    for upload in new:
        like = (old.name for old in kept if _has_half(cells[upload.name], cells[old.name]))
        kept.append(upload._replace(like=next(like, None)))
    return tuple(kept), said


def _rows(upload: Upload) -> set[tuple[str, ...]]:
    """Return the rows that hold a figure. Headers and titles are alike in files that differ."""
    with suppress(MixlifeError), as_files([upload]) as (path,):
        rows = ([*filter(None, map(_plain, row))] for grid in read_grids(path) for row in grid.rows)
        return {(*row,) for row in rows if any(cell[0].isdigit() for cell in row)}
    return set()


def _plain(cell: object) -> str:
    """A workbook's 0.4 is a text file's "0,40"."""
    text = "" if cell is None else str(cell).strip().lower()
    with suppress(ValueError):
        return f"{float(text.replace(',', '.')):.10g}"
    return text


def _corrects(new: set[tuple[str, ...]], old: set[tuple[str, ...]]) -> bool:
    """At most five rows, and half of them all, have changed, and each in one cell."""
    gone, come = old - new, new - old
    return (
        len(gone) <= 5
        and _has_half(new, old)
        and all(any(len({*row} - {*other}) <= 1 for other in come) for row in gone)
    )


def _has_half(new: set[Any], old: set[Any]) -> bool:
    return 2 * len(new & old) >= len(old) > 0
