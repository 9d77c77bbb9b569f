"""The rows of each table, with the results of one joined to their mixes in another by name."""

import difflib
import re
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import NO_TEXT, Integers, Mask, Objects, each_distinct, first_of, is_filled
from ..messages import argument, shortened
from ..mix.composition import CONSTITUENTS, OTHER, w_b_differs
from ..questions import as_mapping
from ..text import DOI, folded, plain
from ..vocabulary import (
    CONDITION_COLUMNS,
    CONDITIONS,
    MIX_COLUMNS,
    MIX_QUANTITIES,
    MIX_TEXT,
    SUPPLY_COLUMNS,
)
from .columns import read_text_column
from .effects import read_effects
from .headers import find_days
from .missing_units import supply_units
from .mixes import read_mix_columns
from .results import Results
from .supply import read_supply
from .tables import Arrays, Field, Sheet
from .words import DITTO, INCIDENTAL

#: The columns that name a mix.
NAMING = ("mix", "source", "supplier")
_RATIOS = {"w_b", "w_c", "declared_w_b"}
_COMPOSITION = (*CONSTITUENTS, *_RATIOS)
#: What a table of results may add to the description of a mix.
_ADDED = (
    *("source", "supplier", "study", "cement_type", "air_entrained", *SUPPLY_COLUMNS),
    *(name for name in INCIDENTAL if name in MIX_COLUMNS),
)
#: What holds for a mix's specimens in any test, even if its own table has results too.
_TREATMENT = ("treatment", "application", "organism", "cells_per_ml", "trial")


def read_rows(sheet: Sheet, first_number: int) -> None:
    """Read a sheet whose columns are known. Unnamed mixes are numbered from `first_number`."""
    source = read_text_column(sheet, *sheet.named("source"))
    supplier = read_text_column(sheet, *sheet.named("supplier"))
    names = read_text_column(sheet, *sheet.named("mix"))
    content = [f for f in sheet.fields if f.name not in ("source", "supplier", "note")]
    sheet.kept = _any_filled(sheet, content)
    if not sheet.exact:
        source = _written_once(sheet, "source", source)
        supplier = _written_once(sheet, "supplier", supplier)
        names = _continued_mixes(sheet, names, source, supplier)
    if not sheet.named("mix", *_COMPOSITION):
        names = read_text_column(sheet, *sheet.named("trial"))
    named = is_filled(names)
    numbers = np.cumsum(sheet.kept)[~named] + first_number - 1
    names[~named] = [f"mix {number}" for number in numbers.tolist()]
    sheet.mixes = names

    supply_units(sheet)
    mix = read_mix_columns(sheet)
    results = Results(sheet)
    sheet.rows = {
        "mix": names,
        "named": named,
        "source": source,
        "supplier": supplier,
        "study": read_text_column(sheet, *sheet.named("study")),
        **{name: mix[name] for name in (*MIX_TEXT, *MIX_QUANTITIES)},
        f"{OTHER}_pct": mix[f"{OTHER}_pct"],
        **read_supply(sheet),
        **results.conditions.of_rows,
        "declared_w_b": mix["declared_w_b"],
        "place": results.places(np.arange(sheet.size)),
        "note": results.text["note"],
        "doi": _dois(sheet, source),
        "file": np.full(sheet.size, sheet.table.file, dtype=object),
    }
    sheet.measurements, sheet.effects = [*results.measurements()], read_effects(results)
    if sheet.named("note") and sheet.measurements and not sheet.exact:
        _note_ages_in_remarks(sheet)


def _note_ages_in_remarks(sheet: Sheet) -> None:
    """Point out a remark such as "tested at 91 days", if some result of its row is not of then."""

    def age_in(remark: str) -> float | None:
        words = plain(remark[:300])
        return None if re.search(r"\bcur(ed|ing)|demou?ld", words) else find_days(words)[0]

    said = each_distinct(sheet.rows["note"], age_in, float)
    differs = np.zeros(sheet.size, dtype=bool)
    for group in (group for group in sheet.measurements if "property" in group):
        days = said[group["row"]]
        other = (days != group["age_days"]) & (days != group["exposure_days"])
        differs[group["row"]] |= other & (days >= 1)
    if differs.any():
        remark = shortened(sheet.rows["note"][differs][0], 60)
        sheet.advise(
            f"{sheet.some(differs)}: a remark names a time, as in '{remark}', but no result "
            "takes its age from a remark.",
            "If it is a result's age, write it in that cell, as in '1.9 (91 d)'.",
        )


def _dois(sheet: Sheet, source: Objects) -> Objects:
    """Return the DOI of each line's source, if its lines give just one."""
    if not sheet.named("doi"):
        return sheet.no_text()
    texts = pd.Series(read_text_column(sheet, *sheet.named("doi")), dtype=object)
    dois = texts.str.extract(f"({DOI})")[0].groupby(source, dropna=False)
    counts = dois.transform("nunique").to_numpy()
    if (counts > 1).any():
        first = source[counts > 1][0] or "The table"
        sheet.notes.append(f"{first} has several DOIs, so none of them is read.")
    return np.where(counts == 1, dois.transform("first").to_numpy(object), NO_TEXT)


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


def _written_once(sheet: Sheet, name: str, owners: Objects) -> Objects:
    """Repeat a source or supplier down its blanks, unless it is written on each of its rows."""
    field = next((field for field in sheet.named(name) if not field.constant), None)
    if field is None:
        return owners
    cells = field.column.cells
    ditto = each_distinct(cells, lambda cell: cell in DITTO, bool)
    blank = ~is_filled(cells) & ~is_filled(owners)
    repeats = ((cells[1:] == cells[:-1]) & ~blank[1:] & ~ditto[1:]).any()
    written = cells[~blank & ~ditto]
    repeats |= len(set(written)) < len(written) and len(written) > sheet.size / 2
    # Our own column, in a DataFrame or after the mix's name, is a detail of each row.
    after_name = any(other.name == "mix" for other in sheet.fields[: sheet.fields.index(field)])
    repeats |= field.header.canonical and (after_name or not sheet.table.file)
    gaps = ditto | (blank & (field.mapped or not repeats))
    filled = owners[_line_above(~gaps)]
    if is_filled(filled[gaps]).any():
        sheet.notes.append(f"A blank under {field.label} repeats the {name} above it.")
    elif repeats and blank.any() and not blank.all():
        sheet.notes.append(f"A blank under {field.label} is read as no {name}.")
    return filled


def _continued_mixes(sheet: Sheet, names: Objects, source: Objects, supplier: Objects) -> Objects:
    """Give a row that holds only further results the name and the make-up of the mix above."""
    if not sheet.named("mix"):
        return names
    fields: list[Field] = sheet.named(*_COMPOSITION, *MIX_QUANTITIES, *MIX_TEXT)
    fields = [field for field in fields if not field.constant]
    described = _any_filled(sheet, fields)
    if described.all():
        return names
    again: Mask = np.append(False, names[1:] == names[:-1]) & bool(fields)
    above = _line_above(described | (is_filled(names) & ~again))
    same_owner = (source[above] == source) & (supplier[above] == supplier)
    above = np.where(same_owner, above, np.arange(sheet.size))
    if (above != np.arange(sheet.size)).any():
        sheet.notes.append("A row that describes no mix of its own continues the mix above it.")
        for field in fields:
            field.set_cells(field.column.cells[above])
        # So it is with the test's conditions, such as the CO₂ above a series of depths.
        for field in [] if sheet.named("property") else sheet.named(*CONDITIONS):
            stated = is_filled(field.column.cells) | is_filled(names)
            lines = _line_above(stated | (above == np.arange(sheet.size)))
            field.set_cells(field.column.cells[lines])
    return names[above]


def join(sheets: list[Sheet], rows: Arrays, kept: Mask, apart: bool) -> list[Integers]:
    """Return, for each line of each sheet, the line in `rows` that its results go to, or -1.

    `rows` and `kept` hold the lines of all the sheets, one sheet after another. A line that is
    joined to another, or refused, is taken out of `kept`. Sheets that are `apart` are not joined.
    """
    ends = np.cumsum([sheet.size for sheet in sheets])
    lines_of = dict(zip(sheets, np.split(np.arange(len(kept)), ends[:-1]), strict=True))
    others = [] if apart else sheets
    hosts_of = {sheet: [host for host in others if _describes(host, sheet)] for sheet in sheets}
    refused = np.concatenate([sheet.refused for sheet in sheets])
    targets = []
    for sheet, lines in lines_of.items():
        target = lines
        if hosts := [host for host in hosts_of[sheet] if not hosts_of[host]]:
            offered = np.concatenate([lines_of[host][host.kept] for host in hosts])
            title = " or ".join(dict.fromkeys(host.table.name for host in hosts))
            shared = _TREATMENT if any(host.measurements for host in hosts) else CONDITION_COLUMNS
            # A mix that stands on several rows, one for each age, is still one mix.
            alike = (*NAMING, *MIX_COLUMNS, *shared)
            again = pd.DataFrame({name: rows[name][offered] for name in alike}).duplicated()
            target = _match(sheet, rows, offered[~again.to_numpy()], refused, title)
            _share(sheet, rows, target, shared)
            kept[lines] = False
        elif sheet.measurements:
            _note_namesakes(sheet, [other for other in others if not other.measurements])
        kept[lines] &= ~sheet.refused
        targets.append(np.where(sheet.refused, -1, target))
    return targets


def _composition(sheet: Sheet) -> set[str]:
    """Return the columns that say what the mixes are made of, and those that follow from them."""
    names = {field.name for field in sheet.named(*_COMPOSITION) if not field.constant}
    if "cement" in names:
        names.add("binder")
    if names & _RATIOS or names >= {"water", "binder"}:
        names |= _RATIOS
    return names


def _mix_names(sheet: Sheet) -> set[str]:
    return set(sheet.mixes[sheet.kept])


def _describes(host: Sheet, sheet: Sheet) -> bool:
    """Whether `host` says what the mixes of `sheet` are made of."""
    composition = _composition(sheet)
    if not (host.named("mix") and sheet.named("mix") and composition < _composition(host)):
        return False
    if not composition:
        return True
    # A table of results may repeat the w/b. One that says more, in another file, has its own mixes.
    sources, host_sources = {*sheet.rows["source"]}, {*host.rows["source"]}
    says_more = composition - _RATIOS or any(not f.constant for f in sheet.named("cement_type"))
    same_owner = sheet.table.file == host.table.file or sources <= host_sources - {None}
    if not sheet.measurements or (says_more and not same_owner):
        return False
    # Two tables of results may be of different mixes.
    same_mixes = sources <= {None, *host_sources} and _mix_names(sheet) <= _mix_names(host)
    return same_mixes or not host.measurements


def _note_namesakes(sheet: Sheet, others: list[Sheet]) -> None:
    for other in others:
        says_more = other.named("mix") and _composition(other) - _composition(sheet)
        if says_more and (both := _mix_names(sheet) & _mix_names(other)):
            sheet.notes.append(
                f"{min(both)} is in {other.table.name} too, with other columns, and is read "
                "as another mix. To join the tables, describe the mixes in only one."
            )


def _match(sheet: Sheet, rows: Arrays, offered: Integers, refused: Mask, title: str) -> Integers:
    """Find each line's mix among the `offered` lines, and refuse the lines that have none."""
    by_name: dict[str, list[int]] = {}
    by_source: dict[tuple[str, str | None], list[int]] = {}
    for line in offered.tolist():
        name, source = rows["mix"][line], rows["source"][line]
        by_name.setdefault(name, []).append(line)
        by_source.setdefault((name, source and source.casefold()), []).append(line)
    squeezed = {_squeezed(name): name for name in by_name}
    counts = np.zeros(sheet.size, dtype=int)
    for group in sheet.measurements:
        counts[group["row"]] += 1
    suppliers: dict[tuple[str, str | None], set[str | None]] = {}
    for name, source, supplier in zip(*(sheet.rows[x][sheet.kept] for x in NAMING), strict=True):
        suppliers.setdefault((name, source), set()).add(supplier and folded(supplier))

    targets = np.full(sheet.size, -1)
    reasons: dict[int, tuple[Any, ...]] = {}
    for line in np.flatnonzero(sheet.kept).tolist():
        name, source = sheet.rows["mix"][line], sheet.rows["source"][line]
        found = by_name.get(name, [])
        if source:
            found = by_source.get((name, source.casefold())) or by_source.get((name, None), [])
        if supplier := sheet.rows["supplier"][line]:
            owners = {at: folded(rows["supplier"][at] or supplier) for at in found}
            found = [at for at, owner in owners.items() if owner == folded(supplier)]
        lost = f"its {counts[line]} results are" if counts[line] > 1 else "its result is"
        lost = lost if counts[line] else "the row is"
        if len(found) > 1:
            reasons[line] = (
                f"{len(found)} mixes in {title} have this name, so {lost} refused.",
                "Give both tables a source column, or the mixes different names.",
            )
        elif not found:
            near = [squeezed[key]] if (key := _squeezed(name)) in squeezed else []
            if not near and len(reasons) < 50:
                near = difflib.get_close_matches(name, list(by_name)[:2000], 1, 0.8)
            absent = f"{title} has no such mix{f' from {source}' if source else ''}"
            fix = "Check its source." if name in by_name else "Add the mix, or correct its name."
            reasons[line] = (f"{absent}, so {lost} refused.", fix)
            if near and name not in by_name:
                text = f"{title} has no mix called '{name}'. Did you mean {near[0]}?"
                question = sheet.table.question(
                    sheet.named("mix")[0].column, text, near[0], name, cell=name
                )
                answer = argument("mapping", as_mapping([(question, near[0])]))
                fix = f"Did you mean '{near[0]}'? Then give {answer}."
                reasons[line] = (reasons[line][0], fix, question)
        elif not rows["supplier"][found[0]] and len(suppliers[name, source]) > 1:
            reasons[line] = (
                f"Several suppliers have a mix of this name, and {title} does not say whose it "
                f"is, so {lost} refused.",
                "Give both tables a supplier column.",
            )
        elif refused[found[0]]:
            reasons[line] = (f"The mix is refused, so {lost} too.", "Correct the mix.")
        elif _contradicts(sheet.rows["w_b"][line], rows, found[0]):
            message = f"{title} gives this mix another w/b, so {lost} refused."
            reasons[line] = (message, "Correct one.")
        else:
            targets[line] = found[0]
    lines = np.array([*reasons], dtype=np.intp)
    sheet.refuse(lines, sheet.named("mix")[0], reasons.__getitem__)
    return targets


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _contradicts(w_b: float, rows: Arrays, line: int) -> bool:
    figures = [rows[name][line] for name in ("w_b", "declared_w_b")]
    known = [figure for figure in figures if not np.isnan(figure)]
    return bool(known and w_b_differs(w_b, np.array(known)).all())


def _share(sheet: Sheet, rows: Arrays, targets: Integers, conditions: tuple[str, ...]) -> None:
    """Fill the gaps of each side from the other: a mix's slump, a result's treatment."""
    lines = np.flatnonzero((targets >= 0) & ~sheet.refused)
    for name in _ADDED:
        given = lines[is_filled(sheet.rows[name][lines])]
        rows[name][targets[given]] = first_of(rows[name][targets[given]], sheet.rows[name][given])
    for group in sheet.measurements:
        for name in {*conditions} & {*group} - {"method"}:  # a method may be another property's
            group[name] = first_of(group[name], rows[name][targets[group["row"]]])
