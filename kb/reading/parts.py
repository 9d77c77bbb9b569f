"""One table's rows and results, and the joining of results to mixes from another table."""

import difflib
import re
from dataclasses import dataclass

import numpy as np

from ..vocabulary import MIX_QUANTITIES, MIX_TEXT
from .cells import Mask, Objects, each_distinct, is_filled
from .columns import read_text_column
from .missing_units import supply_units
from .mixes import read_mix_columns
from .results import Results
from .sheet import Arrays, Field, Sheet
from .words import CONSTITUENTS

_DITTO = ('"', "''", "〃", "ditto", "ibid", "ibid.")
_COMPOSITION = (*CONSTITUENTS, "w_b", "w_c", "declared_w_b")


@dataclass
class Part:
    """What one table holds. ``row`` in a result is its line."""

    sheet: Sheet
    rows: Arrays
    measurements: list[Arrays]
    effects: list[Arrays]
    #: The lines that become rows of the reading.
    kept: Mask

    @property
    def composition(self) -> set[str]:
        """The columns that say what the mixes are made of."""
        return {f.name for f in self.sheet.named(*_COMPOSITION) if not f.constant}


def read_part(sheet: Sheet, first_number: int) -> Part:
    """Read a table whose columns are known. Unnamed mixes are numbered from `first_number`."""
    source = read_text_column(sheet, *sheet.named("source"))
    names = read_text_column(sheet, *sheet.named("mix"))
    content = [field for field in sheet.fields if field.name not in ("source", "note")]
    kept = _any_filled(sheet, content)
    if not sheet.exact:
        source = _sources_written_once(sheet, source)
        names = _continued_mixes(sheet, names, source)
    if not sheet.named("mix", *_COMPOSITION):
        names = read_text_column(sheet, *sheet.named("trial"))
    named = is_filled(names)
    numbers = np.cumsum(kept)[~named] + first_number - 1
    names[~named] = [f"mix {number}" for number in numbers.tolist()]
    sheet.mixes = names

    supply_units(sheet)
    mix = read_mix_columns(sheet)
    results = Results(sheet)
    rows = {
        "mix": names,
        "named": named,
        "source": source,
        "study": read_text_column(sheet, *sheet.named("study")),
        **{name: mix[name] for name in (*MIX_TEXT, *MIX_QUANTITIES)},
        **results.conditions.of_rows,
        "declared_w_b": mix["declared_w_b"],
        "place": results.places(np.arange(sheet.size)),
        "note": results.text["note"],
    }
    return Part(sheet, rows, [*results.measurements()], [*results.effects()], kept)


def _any_filled(sheet: Sheet, fields: list[Field]) -> Mask:
    """Return the lines on which any of these columns has a cell."""
    filled = np.zeros(sheet.size, dtype=bool)
    for field in fields:
        if not field.constant and not filled.all():
            filled |= is_filled(field.column.cells)
    return filled


def _line_above(filled: Mask) -> np.ndarray:
    """Return for each line the last filled one up to it, and itself if there is none."""
    lines = np.arange(len(filled))
    above = np.maximum.accumulate(np.where(filled, lines, -1))
    return np.where(above < 0, lines, above)


def _sources_written_once(sheet: Sheet, source: Objects) -> Objects:
    """Repeat a source down its blanks, unless the table writes it on every row that has one."""
    for field in [field for field in sheet.named("source") if not field.constant][:1]:
        cells = field.column.cells
        ditto = each_distinct(cells, _DITTO.__contains__, bool)
        blank = ~is_filled(cells) & ~is_filled(source)
        repeats = ((cells[1:] == cells[:-1]) & ~blank[1:] & ~ditto[1:]).any()
        gaps = ditto | (blank & (field.mapped or not repeats))
        filled = source[_line_above(~gaps)]
        if is_filled(filled[gaps]).any():
            sheet.notes.append(f"A blank under {field.label} repeats the source above it.")
        return filled
    return source


def _continued_mixes(sheet: Sheet, names: Objects, source: Objects) -> Objects:
    """Give a row that holds only further results the name and the make-up of the mix above."""
    if not sheet.named("mix"):
        return names
    fields: list[Field] = sheet.named(*_COMPOSITION, *MIX_QUANTITIES, *MIX_TEXT)
    fields = [field for field in fields if not field.constant]
    described = _any_filled(sheet, fields)
    if described.all():
        return names
    again = np.append(False, names[1:] == names[:-1]) if fields else False
    above = _line_above(described | (is_filled(names) & ~again))
    above = np.where(source[above] == source, above, np.arange(sheet.size))
    if (above != np.arange(sheet.size)).any():
        sheet.notes.append("A row that describes no mix of its own continues the mix above it.")
        for field in fields:
            field.repeat(above)
    return names[above]


def find_hosts(parts: list[Part]) -> dict[int, list[tuple[int, int] | None]]:
    """Match tables of results to tables of mixes.

    Returns, for each table of results by its position, the table and line of each row's mix.
    """
    links = {}
    for position, part in enumerate(parts):
        hosts = [
            at
            for at, other in enumerate(parts)
            if other.sheet.named("mix")
            and part.composition < other.composition
            and (not part.composition or not other.measurements)
        ]
        if hosts and part.measurements and part.sheet.named("mix"):
            links[position] = _match(part, {at: parts[at] for at in hosts})
    return links


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _match(part: Part, hosts: dict[int, Part]) -> list[tuple[int, int] | None]:
    by_name: dict[str, list[tuple[int, int]]] = {}
    for at, host in hosts.items():
        for line in np.flatnonzero(host.kept).tolist():
            by_name.setdefault(host.rows["mix"][line], []).append((at, line))
    by_source: dict[tuple[str, str | None], list[tuple[int, int]]] = {}
    for name, entries in by_name.items():
        for at, line in entries:
            by_source.setdefault((name, hosts[at].rows["source"][line]), []).append((at, line))
    squeezed = {_squeezed(name): name for name in by_name}
    counts = np.bincount(
        np.concatenate([group["row"] for group in part.measurements]), minlength=part.sheet.size
    )
    titles = " or ".join(dict.fromkeys(host.sheet.table.name for host in hosts.values()))

    links: list[tuple[int, int] | None] = []
    reasons = {}
    for line, (name, source) in enumerate(zip(part.rows["mix"], part.rows["source"], strict=True)):
        found = by_name.get(name, [])
        if source:
            found = by_source.get((name, source)) or by_source.get((name, None), [])
        usable = len(found) == 1 and not hosts[found[0][0]].sheet.refused[found[0][1]]
        links.append(found[0] if usable else None)
        if usable or not counts[line]:
            continue
        lost = f"so its {counts[line]} results are" if counts[line] > 1 else "so its result is"
        if len(found) > 1:
            reasons[line] = (
                f"{len(found)} mixes in {titles} have this name, {lost} refused.",
                "Give both tables a source column, or the mixes different names.",
            )
        elif found:
            reasons[line] = (f"The mix is refused, {lost} too.", "Correct the mix.")
        else:
            near = [squeezed[key]] if (key := _squeezed(name)) in squeezed else []
            if not near and len(reasons) < 50:
                near = difflib.get_close_matches(name, list(by_name)[:5000], 1, 0.8)
            fix = f"Did you mean '{near[0]}'?" if near else "Add the mix, or correct its name."
            reasons[line] = (
                f"{titles} has no such mix{f' from {source}' if source else ''}, {lost} refused.",
                "Check its source." if name in by_name else fix,
            )
    part.sheet.refuse(
        np.array([*reasons], dtype=np.intp), part.sheet.named("mix")[0], reasons.__getitem__
    )
    for line, link in enumerate(links):
        if link and part.rows["source"][line]:
            sources = hosts[link[0]].rows["source"]
            sources[link[1]] = sources[link[1]] or part.rows["source"][line]
    return links
