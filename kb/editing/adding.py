"""Adding records: all of a batch or none of it, and nothing twice."""

import os
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..lookup.citations import citation, plain_doi
from ..lookup.where import storable
from ..messages import MixlifeError, argument, notify
from ..paths import PathLike
from ..reading import MappingLike, Problem, Reading, read_table
from ..reading.tables import as_frame, is_typed
from ..store import model_files
from ..store.batches import Tables, held_keys
from ..store.columns import CITATION, select, stored
from ..store.database import connect, transaction
from . import (
    exchange,
    flags,
    joining,
    keys,
    matching,
    owners,
    references,
    storing,
    suppliers,
    undoing,
)
from .references import Register

#: The collection of what users add themselves.
USER = "user"
#: In the description of a corrected copy, this stands before the number of its first.
IN_PLACE_OF = ", in place of batch "
_LISTED = 50


@dataclass(frozen=True)
class Addition:
    """What `add` stored, or in a dry run would store.

    Attributes
    ----------
    batch : int or None
        The number that `undo` takes, or None if nothing was stored.
    records : DataFrame
        The new measurements, with their `key`, `source`, `mix`, `property`, `value` and `flags`.
    mixes, sources, effects : int
        How many mixes, sources and reported effects are new.
    amended : int
        How many held rows gained a citation, a correction, a composition, a name or a date.
    held : int
        How many of the measurements and reported effects were held already.
    problems : list of Problem
        The cells and rows that were refused.
    dry_run : bool
    dropped : DataFrame
        The records of a replaced batch that its corrected copy no longer has.
    """

    batch: int | None
    records: pd.DataFrame
    mixes: int
    sources: int
    effects: int
    amended: int
    held: int
    problems: list[Problem]
    dry_run: bool
    dropped: pd.DataFrame

    def __repr__(self) -> str:
        counts = {"records": len(self.records), "mixes": self.mixes, "sources": self.sources}
        counts |= {"held": self.held, "problems": len(self.problems)}
        listed = ", ".join(f"{name}={count}" for name, count in counts.items())
        return f"Addition(batch={self.batch}, {listed}, dry_run={self.dry_run})"


def add(
    source: Any = None,
    *,
    source_key: str | Mapping[Any, str] | None = None,
    reference: Mapping[str, Any] | None = None,
    bib: PathLike | None = None,
    replace_citation: bool = False,
    collection: str = USER,
    has_study: bool = True,
    mapping: MappingLike | None = None,
    encoding: str | None = None,
    dry_run: bool = False,
    skip_invalid: bool = False,
    refuse_held: bool = False,
    in_place_of: int | None = None,
    description: str | None = None,
    on_reading: Callable[[Reading], None] | None = None,
    db: PathLike | None = None,
) -> Addition:
    """Add records as one batch, which `undo` takes back. What is already held is skipped.

    Parameters
    ----------
    source
        A file, a list of files (mixes, results, BibTeX), an export, or mixes in any form that
        `read_table` takes: a DataFrame, a dict, a list of dicts or a typed mix.
    source_key
        The source of the rows that name none. Default: the only BibTeX entry, else the file's name.
        A dict gives each file its own, as in ``{"a.csv": "LabA", "b.csv": "LabB"}``.
    reference
        That source's `author`, `year`, `title`, `journal` and `doi`, and its `study` if it shares
        its experiment with another source.
    bib
        A BibTeX file. Its keys are matched to the rows' sources, and its DOIs to the sources held.
    replace_citation
        Let a citation replace the one held under its key. Without it, another paper is refused.
    collection
        A name for the whole, if it is a compilation. `cite` credits the source of that name.
    has_study
        False for a compilation that does not say which study a row is from.
    mapping, encoding
        What the reader cannot know from the file.
    dry_run
        Check and count everything, and store nothing.
    skip_invalid
        Store the good rows even if others are refused.
    refuse_held
        Refuse a table that another source holds, even if it is no file. A file always is.
    in_place_of
        The batch of which this is a corrected copy. It is undone in the same step, so a refusal
        leaves it standing. Its source, citations and corrections carry over, as far as no
        others are given.
    description
        What `history` shows. Default: the files' names.
    on_reading
        Called with what was understood of the tables, before anything is stored. Where `source_key`
        is a dict, it is called for each source.
    db
        The database file.

    Raises
    ------
    MixlifeError
        With every problem, unless `dry_run` or `skip_invalid` is set.

    Notes
    -----
    **What is held already.** A record is known by its source, mix, test, specimen and value,
    wherever it stands in a file. A result with a specimen name or a date is known by those, with
    its mix's name, its test and its value. Names match in any letter case. Without a name or date,
    an equal result in a later file counts as held, and one in the same file is flagged as a
    duplicate.

    **A held result that comes again** keeps its key. If it now has a name, a date, an age or
    another condition that it lacked, that is filled in. If it has a fuller composition, it moves to
    the fuller mix. If the composition contradicts the held one, it is refused, and the message
    names the batch to undo.

    Where one of the two has no name or date, this applies only if mixlife recognises the table. It
    does so when most of the earlier values stand in the same cells, or all of them stand in a file
    of the same name. Otherwise it stores the equal results as replicates, and says so.

    **Results without their mix.** A result that only names its mix joins the one mix of that name
    in its source, either at once or when the mix arrives. Mixes that still lack a composition are
    named. Slump, air and density are no part of a composition, and a held mix keeps its own. If a
    name has two compositions, its results join neither. Undo one of them, or add the results in one
    call with the right one.

    **Sources.** Keys match in any letter case, and only files of one source are joined to each
    other. A column of DOIs gives its DOI to each source that has none, and sources with one DOI
    count as one study. If your source has the DOI of a held one, your key becomes another name for
    that source. If it has the same title, it stays a source and joins the held one's study.

    A BibTeX file may have any suffix, and may come before or after its tables. A later citation
    fills the gaps in the held one. If it has another title or DOI, it is refused and both are
    shown. ``replace_citation`` lets it replace the held one, unless that came with mixlife.

    **Suppliers.** A supplier or plant is noted with its mix. If two suppliers' mixes of one name
    would become one, the table is refused. ``--column Plant=source`` then gives each its own
    source.

    **A table that is given again** is held once, even if it was renamed or has grown. With no
    source named, it goes to the source that holds it. Under another source it is refused. If a
    second source really did get the same results, give ``--set source=KEY``. A table that shares
    only some rows with a held one is recognised by its specimen names or dates.
    """
    if is_typed(source) or (isinstance(source, list | tuple) and as_frame(source) is not None):
        source = read_table(source, mapping=mapping)  # several texts or dicts are one table
    tables, bibs = _tables_and_bibtex(source, bib)
    files = [item for item in (*tables, *bibs) if isinstance(item, Path)]
    entries = [entry for path in bibs for entry in references.read_bibtex(path, encoding)]
    fields = {name: storable(str(value)) for name, value in (reference or {}).items() if value}
    if isinstance(source_key, Mapping):
        groups, key = owners.by_source(tables, source_key), ""
    else:
        key = storable(source_key or "").strip()
        groups = {key: tables} if tables else {}
    if not (tables or entries or (key and fields)):
        raise MixlifeError("There is nothing to add. Give a table, a BibTeX file or a source.")

    first, cited = _batch(in_place_of, db)
    if list(groups) == [key] and not entries and first["source"].nunique() == 1:
        former = first["source"].iloc[0]
        groups = {(key := key or former): tables}
        for entry in (e for e in cited if e["key"] == former and (fields or key != former)):
            fields = {name: entry[name] for name in CITATION[:-1] if entry[name]} | fields
    groups = {name: owners.distinct_files(group) for name, group in groups.items()}
    export = _read_export([table for group in groups.values() for table in group], encoding)
    readings = {}
    for name, group in {} if export else groups.items():
        reading = read_table(
            group[0] if len(group) == 1 else group, mapping=mapping, encoding=encoding
        )
        if on_reading:
            on_reading(reading)
        _point_out(reading)
        readings[name] = owners.without_copies(reading)
    problems = list(export.problems) if export else []
    problems += [problem for reading in readings.values() for problem in reading.problems]
    if not (dry_run or skip_invalid):
        _refuse(problems)

    with transaction(db, keep=not dry_run) as connection:
        stale = [] if in_place_of is None else undoing.take_back(connection, in_place_of)[1]
        register = Register(connection, has_study, replace_citation)
        from_file = any(isinstance(table, Path) for table in tables)
        only_entry = entries[0]["key"] if len(entries) == 1 and len(groups) == 1 else ""
        parts = [register.restored(export.tables)] if export else []
        # A bare key that no row uses would be a source with nothing to say.
        for entry in entries + ([references.reference(key, fields)] if key and fields else []):
            register.enter(entry)
        compared = from_file or refuse_held
        sources = {
            name: owners.sources(connection, register, reading, name, only_entry, compared)
            for name, reading in readings.items()
        }
        used = {found.lower() for column in sources.values() for found in column.unique()}
        for name in readings if collection == USER else ():
            if name and name.lower() not in used:
                notify(f"Every row names its own source, so none is filed under '{name}'.")
        if fields and readings and not key:
            key = _cited_source(readings, sources)
            register.enter(references.reference(key, fields))
        anew = {entry["key"].lower() for entry in entries} | ({key.lower()} if fields else set())
        for entry in cited:
            if entry["key"].lower() in used - anew:
                register.enter(entry)
        for name, reading in readings.items():
            part, unmatched = _keyed(
                connection, register, reading, sources[name], collection, from_file
            )
            parts.append(part)
            problems += unmatched
        if not (dry_run or skip_invalid):
            _refuse(problems)

        given = _stacked(parts)
        news = storing.news(connection, register, given, export.corrections if export else None)
        new = news.tables
        if readings and len(new["measurement"]):
            doubts = flags.of_new_records(connection, given, new["measurement"])
            new["measurement"] = new["measurement"].assign(flags=doubts)
            if collection == USER:
                keys.point_out_gaps(connection, new)
        if readings:
            moved_to = [change.value for change in news.changes if change.field == "mix_key"]
            others = new["mix"][~new["mix"]["key"].isin(moved_to)]
            keys.point_out_edits(connection, new | {"mix": others}, news.held.values())
        label = description or ", ".join(map(owners.file_name, files)) or key or "a table"
        if in_place_of is not None:
            label += f"{IN_PLACE_OF}{in_place_of}"
        batch, amended = storing.store(
            connection, news, export.corrections if export else [], label
        )
        if export:
            exchange.point_out_differences(connection, export.corrected)
            shown = export.corrected["measurement"]
            new["measurement"] = shown[~shown["key"].isin(news.held)]
        if in_place_of is not None:
            undoing.carry_corrections(connection, in_place_of)
        dropped = first[~first["key"].isin(held_keys(connection, "measurement", first["key"]))]
    if not dry_run:
        model_files.drop_cache(stale, db)

    names = given["mix"].set_index("key")[["source", "name"]].rename(columns={"name": "mix"})
    return Addition(
        batch=None if dry_run else batch,
        records=new["measurement"].join(names, on="mix_key").reset_index(drop=True),
        mixes=len(new["mix"]),
        sources=len(new["source"]),
        effects=len(new["effect"]),
        amended=amended,
        held=sum(len(given[name]) - len(new[name]) for name in ("measurement", "effect")),
        problems=problems,
        dry_run=dry_run,
        dropped=dropped,
    )


def _batch(batch: int | None, db: PathLike | None) -> tuple[pd.DataFrame, list[Any]]:
    """Return the records and the sources that a batch brought."""
    if batch is None:
        return pd.DataFrame(columns=["key", "source"]), []
    with connect(db) as connection:
        records = select(connection, "SELECT * FROM records WHERE batch = ?", [batch])
        sources = select(connection, "SELECT * FROM source WHERE batch = ?", [batch])
    return records, sources.drop(columns="batch").to_dict("records")


def _tables_and_bibtex(source: Any, bib: PathLike | None) -> tuple[list[Any], list[Path]]:
    tables: list[Any] = []
    bibs: list[Path] = []
    for item in source if isinstance(source, list | tuple) else [source]:
        if isinstance(item, str | os.PathLike):
            is_bibtex = references.is_bibtex(Path(item)) or (bib and Path(item) == Path(bib))
            (bibs if is_bibtex else tables).append(Path(item))
        elif item is not None:
            tables.append(item)
    return tables, [*bibs, Path(bib)] if bib else bibs


def _read_export(tables: list[Any], encoding: str | None) -> exchange.Export | None:
    exports = [exchange.read_export(table, encoding) for table in tables]
    if any(exports) and len(tables) > 1:
        raise MixlifeError("An export is added on its own, without other tables.")
    return exports[0] if exports else None


def _point_out(reading: Reading) -> None:
    """Pass on the reader's notes, and refuse a table with nothing in it."""
    for note in reading.notes:
        notify(note)
    if reading.rows.empty and not reading.problems:
        raise MixlifeError("The table has no rows to add.")


def _refuse(problems: list[Problem]) -> None:
    if problems:
        listing = "\n".join(map(str, problems[:_LISTED]))
        if len(problems) > _LISTED:
            more = len(problems) - _LISTED
            listing += f"\n… and {more:,} more, which {argument('dry_run', True)} lists."
        raise MixlifeError(
            f"Nothing was stored, because of these problems:\n{listing}\n"
            f"Put them right, or store the rest with {argument('skip_invalid', True)}."
        )


def _keyed(
    connection: sqlite3.Connection,
    register: Register,
    reading: Reading,
    sources: pd.Series,
    collection: str,
    from_file: bool,
) -> tuple[Tables, list[Problem]]:
    """Enter the `sources` of a reading's rows, and return its tables and the rows refused."""
    if held_keys(connection, "measurement", reading.measurements["key"].dropna()):
        raise MixlifeError(
            "The key column names records that are held. To read an export, keep its "
            "mix_key column and save it as CSV; to add new records, delete the key column."
        )
    held_as = {key: register.enter(references.reference(key, {})) for key in sources.unique()}
    for held in register.bundled(key for key in held_as if key.lower() == held_as[key].lower()):
        notify(
            f"{held['key']} came with mixlife: {citation(held)}. "
            "If yours is another paper, give it another key."
        )
    sources, dois = sources.map(held_as), reading.rows["doi"].dropna()
    for key, text in dict.fromkeys(zip(sources[dois.index], dois, strict=True)):
        if doi := plain_doi(text):
            register.add_doi(key, doi)
    rows = suppliers.noted(connection, reading, keys.keyed_rows(reading, sources))
    rows, unmatched = joining.join_held_mixes(connection, reading, rows, strict=from_file)
    of_effects = sources[reading.effects["row"]].set_axis(reading.effects.index)
    effects = keys.keyed_effects(reading.effects, of_effects, collection)
    return keys.keyed(reading, rows, collection, matching.each_once) | {
        "effect": effects
    }, unmatched


def _cited_source(readings: dict[str, Reading], sources: dict[str, pd.Series]) -> str:
    """A reference without a key is for the rows that name no source, else for the only source."""
    filed = pd.concat([sources[name][r.rows["source"].isna()] for name, r in readings.items()])
    found = (filed if len(filed) else pd.concat(sources.values())).unique()
    if len(found) != 1:
        raise MixlifeError(
            f"The table has several sources. Name the one cited with {argument('source_key')}."
        )
    return found[0]


def _stacked(parts: list[Tables]) -> Tables:
    """Two keys of a call may be names of one source, so a row may come twice."""
    if len(parts) == 1:
        return parts[0]
    return {
        name: pd.concat([part[name] for part in parts] or [stored(name, pd.DataFrame())])
        .drop_duplicates("key")
        .reset_index(drop=True)
        for name in ("mix", "measurement", "effect")
    }
