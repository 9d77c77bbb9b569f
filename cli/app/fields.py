"""The inputs that several tabs share: mixes, uploads, and what the reader cannot know."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click
import pandas as pd
import streamlit as st
from click.shell_completion import split_arg_string

from ...kb.messages import MixlifeError, notify
from ...kb.outputs import write_atomically
from ...kb.reading import Reading, read_mixes, read_table
from ...kb.vocabulary import PROPERTIES
from ...models.screening import EXAMPLE
from ..inputs import mapping_options
from ..reports.labels import heading
from .display import note

_SHARE = "% of the binder."
#: The columns of the typed table, each with its heading and its tooltip.
_GRID = {
    "mix": ("Mix", None),
    "source": ("Source", "A supplier or laboratory. A result calibrates its source's other mixes."),
    "cement_type": ("Cement", "Such as CEM III/B 42.5N, P·O 42.5 or Type IL."),
    "w_b": ("w/b", "Water over the whole binder."),
    "binder_kg_m3": ("Binder", "kg/m³, additions included."),
    "fly_ash_pct": ("Fly ash", _SHARE),
    "slag_pct": ("Slag", _SHARE),
    "silica_fume_pct": ("Silica fume", _SHARE),
    "metakaolin_pct": ("Metakaolin", _SHARE),
    "limestone_pct": ("Limestone", _SHARE),
    "age_days": ("Age", "At the test, in days."),
    "dnssm": ("Dnssm", "A measured migration coefficient, in 10⁻¹² m²/s."),
    "strength": ("Strength", "A measured mean, in MPa."),
}
_LINES = "mix=A, w_b=0.40, slag_pct=50\nmix=B, w_b=0.45, fly_ash_pct=25, binder_kg_m3=380"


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
            raise MixlifeError(text) from None


def uploads(text: str, key: str, many: bool = True, help: str | None = None) -> tuple[Upload, ...]:
    """Ask for files of any name: the reader goes by their content."""
    given: Any = st.file_uploader(text, accept_multiple_files=many, key=key, help=help)
    files = given if many else [given]
    return tuple(Upload(file.name, file.getvalue()) for file in files if file)


@click.command()
@mapping_options
def _parse_mapping(mapping: Any) -> Any:
    """Read the fields as the command line reads its options, with the same messages."""
    return mapping


@dataclass(frozen=True)
class Tables:
    """Uploaded tables, with what the user has said about them."""

    files: tuple[Upload, ...]
    options: tuple[str, ...] = ()
    mapping: tuple[Upload, ...] = ()
    encoding: str | None = None

    @contextmanager
    def opened(self) -> Iterator[tuple[list[Path], dict[str, Any]]]:
        """Yield the paths, and the reader's `mapping` and `encoding`."""
        with as_files(self.files) as paths, as_files(self.mapping) as mappings:
            try:
                words = [*self.options, *(f"--mapping={path}" for path in mappings)]
                mapping = _parse_mapping.main(words, standalone_mode=False)
            except click.ClickException as error:
                raise MixlifeError(error.format_message()) from None
            yield paths, {"mapping": mapping, "encoding": self.encoding}


def tables_field(files: tuple[Upload, ...], key: str) -> Tables:
    """Ask what the files' headers do not say. The labels are those that the reader's errors use."""
    if not files:
        return Tables(files)
    with st.expander("Say what the table does not: headers, missing values, encoding"):
        left, middle, right = st.columns(3)
        columns = left.text_area(
            "What a header means, one a line (`--column`)",
            placeholder="FA=fly_ash, kg/m3",
            key=f"{key}-columns",
        )
        constants = middle.text_area(
            "A value for every row, one a line (`--set`)",
            placeholder="age_days=28",
            key=f"{key}-constants",
        )
        cells = middle.text_area(
            "Cells to read as other text, one a line (`--cell`)",
            placeholder='"Mix type" concerte concrete',
            key=f"{key}-cells",
        )
        with right:
            encoding = st.text_input("Encoding (`--encoding`)", key=f"{key}-encoding")
            mapping = uploads("Mapping file (`--mapping`)", f"{key}-mapping", many=False)
    options = [
        f"{flag}={_unquoted(line, flag)}"
        for flag, text in (("--column", columns), ("--set", constants))
        for line in lines(text)
    ]
    said = [*options, *lines(cells)]
    for line in lines(cells):
        options += ["--cell", *split_arg_string(line.removeprefix("--cell"))]
    if said := [*said, *(file.name for file in mapping), *lines(encoding)]:
        note(f"Read with: {'; '.join(said)}")  # in sight, since it also holds for the next file
    return Tables(files, tuple(options), mapping, encoding.strip() or None)


def _unquoted(line: str, flag: str) -> str:
    """Take a line as it is, or as copied from a message with its flag and its quotes."""
    line = line.removeprefix(flag).strip()
    return line[1:-1] if line[:1] == line[-1:] == '"' else line


def lines(text: str) -> tuple[str, ...]:
    """Return the lines that hold something."""
    return tuple(line.strip() for line in text.splitlines() if line.strip())


@dataclass(frozen=True)
class Mixes:
    """Mixes as they were given: files, the rows of the typed table, or ``--mix`` texts."""

    title: str = "typed mixes"
    tables: Tables = Tables(())
    rows: tuple[tuple[str | None, ...], ...] = ()
    texts: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.tables.files or self.texts or any(map(any, self.rows)))

    def read(self) -> Reading:
        """Read them. Raises if there is no good row; otherwise the caller shows the problems."""
        if self.texts:
            reading = read_mixes(self.texts)
        elif self.rows:
            frame = pd.DataFrame(self.rows, range(1, len(self.rows) + 1), list(_GRID))
            frame = frame.dropna(how="all").dropna(how="all", axis=1)
            frame.attrs["name"] = "Table"
            reading = read_table(frame)
        else:
            with self.tables.opened() as (paths, options):
                reading = read_table(paths, **options)
        for text in reading.notes:
            notify(text)
        if reading.rows.empty and reading.problems:
            raise MixlifeError("\n".join(reading.problem_lines()))
        return reading


def mixes_field(key: str, first: str = "Table") -> Mixes:
    """Ask for mixes in a table, in files or as text."""
    way = st.segmented_control(
        "Give the mixes as", ["Table", "File", "Text"], default=first, required=True, key=key
    )
    if way == "Table":
        return Mixes(rows=_grid(f"{key}-grid"))
    if way == "File":
        files = uploads(
            "CSV, TSV, xlsx, xls or ods, as they are. Mixes and results may be in two files.",
            f"{key}-files",
        )
        return Mixes(", ".join(file.name for file in files), tables_field(files, key))
    text = st.text_area(
        "One mix a line, or cells pasted from a spreadsheet with their headers",
        placeholder=_LINES,
        key=f"{key}-text",
        persist_state="session",
    )
    typed = lines(text)
    if not typed or ("=" in typed[0] and "\t" not in typed[0]):
        return Mixes(texts=typed)
    pasted = Upload("Pasted table", text.encode("utf-8-sig", "replace"))
    return Mixes("pasted mixes", tables_field((pasted,), key))


def _grid(key: str) -> tuple[tuple[str | None, ...], ...]:
    """Ask for a table. Its cells are text, so that the reader decides what "7,5" or "<2" means."""
    # Streamlit forgets the edits of a table that is out of sight, so it then starts from the last.
    if key not in st.session_state:
        last = st.session_state.get(f"{key}-last")
        start = pd.read_csv(EXAMPLE, dtype=str) if last is None else last.reset_index(drop=True)
        st.session_state[f"{key}-start"] = start.reindex(columns=list(_GRID)).astype("string")
    edited = st.session_state[f"{key}-last"] = st.data_editor(
        st.session_state[f"{key}-start"],
        column_config={
            name: st.column_config.TextColumn(title, help=hint)
            for name, (title, hint) in _GRID.items()
        },
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        key=key,
    )
    st.caption(
        "Type or paste over the made-up examples: binder in kg/m³, additions in % of it. If you "
        "have test results: age in days, Dnssm in 10⁻¹² m²/s, strength in MPa."
    )
    rows = edited.fillna("").itertuples(index=False)
    return tuple(tuple(cell.strip() or None for cell in row) for row in rows)


def property_field(key: str, place: Any) -> str:
    """Ask for a property."""
    return place.selectbox("Property", list(PROPERTIES), format_func=heading, key=key)


def records_field(key: str, for_source: Any, for_conditions: Any) -> dict[str, Any]:
    """Ask for ``--source`` and ``--where``, each in its place on the page."""
    source = for_source.text_input("Source or collection", placeholder="Any", key=f"{key}-source")
    conditions = for_conditions.text_input(
        "Conditions, with semicolons between",
        placeholder="w_b<0.45; slag_pct>=50",
        help="Compare any column by `<`, `<=`, `=`, `!=`, `>=`, `>` or `~` (contains).",
        key=f"{key}-where",
    )
    return {"source": source.strip() or None, "where": lines(conditions.replace(";", "\n"))}
