"""Results in one table, joined to their mixes in another by source and name."""

import difflib
import re

import numpy as np
import pandas as pd

from ..arrays import Mask, first_of, is_filled
from ..mix.composition import w_b_differs
from ..text import folded
from ..vocabulary import CONDITION_COLUMNS, MIX_COLUMNS
from .cells import Lines
from .parts import Part
from .sheet import Arrays
from .words import INCIDENTAL

#: What a table of results may add to the description of a mix.
_ADDED = (
    "source",
    "supplier",
    "study",
    "cement_type",
    "air_entrained",
    *(n for n in INCIDENTAL if n in MIX_COLUMNS),
)
#: What holds for a mix's specimens in any test, even if its own table has results too.
_TREATMENT = ("treatment", "application", "organism", "cells_per_ml", "trial")


def join(parts: list[Part], rows: Arrays, kept: Mask, apart: bool) -> list[Lines]:
    """Return, for each line of each table, the line in `rows` that its results go to, or -1.

    `rows` and `kept` hold the lines of all the tables, one table after another. A line that is
    joined to another, or refused, is taken out of `kept`. Tables that are `apart` are not joined.
    """
    starts = np.cumsum([0, *(part.sheet.size for part in parts)])
    own = [
        np.arange(start, start + part.sheet.size)
        for start, part in zip(starts, parts, strict=False)
    ]
    others = [] if apart else [*enumerate(parts)]
    hosts = [[at for at, other in others if _describes(other, part)] for part in parts]
    refused = np.concatenate([part.sheet.refused for part in parts])
    targets = []
    for part, lines, tables in zip(parts, own, hosts, strict=True):
        target = lines
        if tables := [at for at in tables if not hosts[at]]:
            offered = np.concatenate([own[at][parts[at].kept] for at in tables])
            title = " or ".join(dict.fromkeys(parts[at].sheet.table.name for at in tables))
            tested = any(parts[at].measurements for at in tables)
            shared = _TREATMENT if tested else CONDITION_COLUMNS
            # A mix that stands on several rows, one for each age, is still one mix.
            alike = ("source", "supplier", "mix", *MIX_COLUMNS, *shared)
            again = pd.DataFrame({name: rows[name][offered] for name in alike}).duplicated()
            target = _match(part, rows, offered[~again.to_numpy()], refused, title)
            _share(part, rows, target, shared)
        elif part.measurements:
            _note_namesakes(part, [other for _, other in others if not other.measurements])
        kept[lines] &= ~part.sheet.refused & (not tables)
        targets.append(np.where(part.sheet.refused, -1, target))
    return targets


def _describes(host: Part, part: Part) -> bool:
    """Whether `host` says what the mixes of `part` are made of."""
    if not (host.sheet.named("mix") and part.sheet.named("mix")):
        return False
    if not part.composition < host.composition:
        return False
    if part.has_own_mixes and part.sheet.table.file != host.sheet.table.file:
        owners = {*part.rows["source"]}
        if None in owners or not owners <= {*host.rows["source"]}:
            return False  # the files own their mixes, whatever the names
    if not (part.composition and part.measurements):
        return not part.composition
    # Results may repeat a little, such as w/b. Two tables of results may be of different mixes.
    sources = {*part.rows["source"]} <= {None, *host.rows["source"]}
    return not host.measurements or (sources and part.names <= host.names)


def _note_namesakes(part: Part, others: list[Part]) -> None:
    for other in others:
        if (
            other.composition - part.composition
            and other.sheet.named("mix")
            and (both := part.names & other.names)
        ):
            part.sheet.notes.append(
                f"{min(both)} is in {other.sheet.table.name} too, with other columns, and is read "
                "as another mix. To join the tables, describe the mixes in only one."
            )


def _match(part: Part, rows: Arrays, offered: Lines, refused: Mask, title: str) -> Lines:
    """Find each line's mix among the `offered` lines, and refuse the lines that have none."""
    by_name: dict[str, list[int]] = {}
    by_source: dict[tuple[str, str | None], list[int]] = {}
    for line, name, source in zip(
        offered, rows["mix"][offered], rows["source"][offered], strict=True
    ):
        by_name.setdefault(name, []).append(line)
        by_source.setdefault((name, source and source.casefold()), []).append(line)
    squeezed = {_squeezed(name): name for name in by_name}
    counts = np.zeros(part.sheet.size, dtype=int)
    for group in part.measurements:
        counts[group["row"]] += 1

    targets, reasons = np.full(part.sheet.size, -1), {}
    for line in np.flatnonzero(part.kept).tolist():
        name, source = part.rows["mix"][line], part.rows["source"][line]
        found = by_name.get(name, [])
        if source:
            found = by_source.get((name, source.casefold())) or by_source.get((name, None), [])
        if supplier := part.rows["supplier"][line]:
            owners = {at: folded(rows["supplier"][at] or supplier) for at in found}
            found = [at for at, owner in owners.items() if owner == folded(supplier)]
        lost = {0: "the row is", 1: "its result is"}.get(
            counts[line], f"its {counts[line]} results are"
        )
        if len(found) > 1:
            reasons[line] = (
                f"{len(found)} mixes in {title} have this name, so {lost} refused.",
                "Give both tables a source column, or the mixes different names.",
            )
        elif not found:
            near = [squeezed[key]] if (key := _squeezed(name)) in squeezed else []
            if not near and len(reasons) < 50:
                near = difflib.get_close_matches(name, list(by_name)[:2000], 1, 0.8)
            fix = f"Did you mean '{near[0]}'?" if near else "Add the mix, or correct its name."
            reasons[line] = (
                f"{title} has no such mix{f' from {source}' if source else ''}, so {lost} refused.",
                "Check its source." if name in by_name else fix,
            )
        elif refused[found[0]]:
            reasons[line] = (f"The mix is refused, so {lost} too.", "Correct the mix.")
        elif _contradicts(part.rows["w_b"][line], rows, found[0]):
            reasons[line] = (
                f"{title} gives this mix another w/b, so {lost} refused.",
                "Correct one.",
            )
        else:
            targets[line] = found[0]
    lines = np.array([*reasons], dtype=np.intp)
    part.sheet.refuse(lines, part.sheet.named("mix")[0], reasons.__getitem__)
    return targets


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _contradicts(w_b: float, rows: Arrays, line: int) -> bool:
    figures = [rows[name][line] for name in ("w_b", "declared_w_b")]
    known = [figure for figure in figures if not np.isnan(figure)]
    return bool(known and w_b_differs(w_b, np.array(known)).all())


def _share(part: Part, rows: Arrays, targets: Lines, conditions: tuple[str, ...]) -> None:
    """Fill the gaps of each side from the other: a mix's slump, a result's treatment."""
    lines = np.flatnonzero((targets >= 0) & ~part.sheet.refused)
    for name in _ADDED:
        given = lines[is_filled(part.rows[name][lines])]
        rows[name][targets[given]] = first_of(rows[name][targets[given]], part.rows[name][given])
    for group in part.measurements:
        for name in {*conditions} & {*group} - {"method"}:  # a method may be another property's
            group[name] = first_of(group[name], rows[name][targets[group["row"]]])
