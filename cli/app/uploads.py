"""Uploaded files. They are held in memory, and lent to the reader for as long as it reads."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ...kb.messages import MixlifeError
from ...kb.outputs import write_atomically
from ...kb.reading.grids import read_grids


class Upload(NamedTuple):
    """A file, held in memory."""

    name: str
    content: bytes


@contextmanager
def as_files(uploads: Sequence[Upload]) -> Iterator[list[Path]]:
    """Lend uploads to the reader as files, in a private folder that ends with the block."""
    with tempfile.TemporaryDirectory(prefix="mixlife-") as folder:
        paths = []
        for number, (name, content) in enumerate(uploads):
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

    A copy has the first's name, or at least half of its rows unchanged.
    """
    kept, said = [], []
    rows = {upload: _rows(upload) for upload in (*held, *new)} if held else {}
    for old in held:
        enough = max(len(rows[old]), 1)
        if same := [upload for upload in new if upload.name.lower() == old.name.lower()]:
            said.append(f"{same[0].name} replaces its first copy.")
        elif same := [upload for upload in new if 2 * len(rows[upload] & rows[old]) >= enough]:
            said.append(
                f"{same[0].name} replaces {old.name}, whose rows it mostly repeats. To use both, "
                "drop them together."
            )
        else:
            kept.append(old)
    return (*kept, *new), said


def _rows(upload: Upload) -> set[tuple[object, ...]]:
    """Return the rows that hold a figure. Headers and titles are alike in files that differ."""
    with suppress(MixlifeError), as_files([upload]) as (path,):
        rows = (row for grid in read_grids(path) for row in grid.rows)
        return {(*row,) for row in rows if any(str(cell)[:1].isdigit() for cell in row)}
    return set()
