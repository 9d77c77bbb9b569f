"""Adding records: all of a batch or none of it, and nothing twice."""

import json
import os
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..lookup.citations import citation
from ..lookup.queries import storable
from ..messages import MixlifeError, argument, notify
from ..paths import PathLike
from ..reading import MappingLike, Problem, Reading, read_table
from ..reading.tables import as_frame, is_typed
from ..store import batches
from ..store.batches import Tables
from ..store.columns import stored
from ..store.database import transaction
from ..vocabulary import PROPERTIES
from . import exchange, flags, keys, references
from .references import Reference, Register

#: The collection of what users add themselves.
USER = "user"
_LISTED = 50


@dataclass(frozen=True)
class Addition:
    """What `add` stored, or in a dry run would store."""

    #: The number that `undo` takes; None if nothing was stored.
    batch: int | None
    #: The new measurements: `key`, `source`, `mix`, `property`, `value`, `place`, `flags`…
    records: pd.DataFrame
    #: How many mixes, sources and reported effects are new.
    mixes: int
    sources: int
    effects: int
    #: How many citations and corrections were laid over rows already held.
    amended: int
    #: How many of the measurements were held already.
    held: int
    #: The cells and rows that were refused.
    problems: list[Problem]
    dry_run: bool

    def __repr__(self) -> str:
        counts = {"records": len(self.records), "mixes": self.mixes, "sources": self.sources}
        counts |= {"held": self.held, "problems": len(self.problems)}
        listed = ", ".join(f"{name}={count}" for name, count in counts.items())
        return f"Addition(batch={self.batch}, {listed}, dry_run={self.dry_run})"


def add(
    source: Any = None,
    *,
    source_key: str | None = None,
    reference: Mapping[str, Any] | None = None,
    bib: PathLike | None = None,
    collection: str = USER,
    has_study: bool = True,
    mapping: MappingLike | None = None,
    encoding: str | None = None,
    dry_run: bool = False,
    skip_invalid: bool = False,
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
    reference
        That source's `author`, `year`, `title`, `journal` and `doi`, and its `study` if it shares
        its experiment with another source.
    bib
        A BibTeX file. Its keys are matched to the rows' sources, and its DOIs to the sources held.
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
    description
        What `history` shows. Default: the files' names.
    on_reading
        Called with what was understood of the tables, before anything is stored.
    db
        The database file.

    Raises
    ------
    MixlifeError
        With every problem, unless `dry_run` or `skip_invalid` is set.
    """
    if is_typed(source) or (isinstance(source, list | tuple) and as_frame(source) is not None):
        source = read_table(source, mapping=mapping)  # several texts or dicts are one table
    inputs = [
        Path(item) if isinstance(item, str | os.PathLike) else item
        for item in (*(source if isinstance(source, list | tuple) else [source]), bib)
        if item is not None
    ]
    paths = [item for item in inputs if isinstance(item, Path)]
    bibs = [path for path in paths if path.suffix.lower() == ".bib" or (bib and path == Path(bib))]
    tables = [item for item in inputs if not (isinstance(item, Path) and item in bibs)]
    entries = [entry for path in bibs for entry in references.read_bibtex(path, encoding)]
    fields = {name: storable(str(value)) for name, value in (reference or {}).items() if value}
    source_key = storable(source_key or "").strip()
    if not (tables or entries or (source_key and fields)):
        raise MixlifeError("There is nothing to add. Give a table, a BibTeX file or a source.")

    export, reading = _read_export(tables, encoding), None
    if tables and not export:
        table = tables[0] if len(tables) == 1 else tables
        reading = read_table(table, mapping=mapping, encoding=encoding)
        if on_reading:
            on_reading(reading)
        _point_out(reading)
    content = export or reading
    problems = list(content.problems) if content else []
    if not (dry_run or skip_invalid):
        _refuse(problems)

    with transaction(db, keep=not dry_run) as connection:
        register = Register(connection, has_study)
        if reading and not source_key:
            source_key = _default_source(connection, reading, tables, entries, fields)
        # A bare key that no row uses would be a source with nothing to say.
        entries += [references.reference(source_key, fields)] if source_key and fields else []
        given = {name: stored(name, pd.DataFrame()) for name in ("mix", "measurement", "effect")}
        if export:
            given = _exported(register, export)
        for entry in entries:
            register.enter(entry)
        if reading:
            if batches.held_keys(connection, "measurement", reading.measurements["key"].dropna()):
                raise MixlifeError(
                    "The key column names records that are held. To read an export, keep its "
                    "mix_key column and save it as CSV; to add new records, delete the key column."
                )
            of_rows, of_effects = _sources(register, reading, source_key, collection)
            rows, from_file = keys.keyed_rows(reading, of_rows), isinstance(tables[0], Path)
            rows, unmatched = keys.join_held_mixes(connection, reading, rows, strict=from_file)
            problems += unmatched
            given = keys.keyed(reading, rows, collection)
            given["effect"] = keys.keyed_effects(reading.effects, of_effects, collection)
        if not (dry_run or skip_invalid):
            _refuse(problems)

        new = register.tables() | keys.unheld(connection, given)
        if reading and len(new["measurement"]):
            doubts = flags.of_new_records(connection, given, new["measurement"])
            new["measurement"] = new["measurement"].assign(flags=doubts)
            keys.point_out_edits(connection, given, new)
            if collection == USER:
                keys.point_out_gaps(new)
        corrections = export.corrections if export else []
        label = description or ", ".join(path.name for path in paths) or source_key or "a table"
        batch, amended = _store(connection, new, register.changes, corrections, label)
        if export:
            exchange.point_out_differences(connection, given)

    names = given["mix"].set_index("key")[["source", "name"]].rename(columns={"name": "mix"})
    return Addition(
        batch=None if dry_run else batch,
        records=new["measurement"].join(names, on="mix_key").reset_index(drop=True),
        mixes=len(new["mix"]),
        sources=len(new["source"]),
        effects=len(new["effect"]),
        amended=amended,
        held=len(given["measurement"]) - len(new["measurement"]),
        problems=problems,
        dry_run=dry_run,
    )


def _read_export(tables: list[Any], encoding: str | None) -> exchange.Export | None:
    exports = [exchange.read_export(table, encoding) for table in tables]
    if any(exports) and len(tables) > 1:
        raise MixlifeError("An export is added on its own, without other tables.")
    return exports[0] if exports else None


def _point_out(reading: Reading) -> None:
    """Pass on the reader's notes, and refuse a table with nothing in it."""
    for note in reading.notes:
        notify(note)
    if reading.understood["column"].eq("supplier").any() and reading.rows["supplier"].any():
        as_source = argument("mapping", {"columns": {"Supplier": "source"}})
        notify(f"Suppliers are not stored. To file each mix under its own, give {as_source}.")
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


def _default_source(
    connection: sqlite3.Connection,
    reading: Reading,
    tables: list[Any],
    entries: list[Reference],
    fields: Mapping[str, Any],
) -> str:
    """Return the key that unsourced rows and the reference belong to; "" if none is needed."""
    named, option = reading.rows["source"], argument("source_key")
    if named.notna().all():
        if fields and named.nunique() != 1:
            raise MixlifeError(f"The table has several sources. Name the one cited with {option}.")
        return named.iloc[0] if fields else ""
    files = [table for table in tables if isinstance(table, Path)]
    if len(entries) == 1:
        key = entries[0]["key"]
    elif files:
        place = reading.rows["place"][named.isna()].iloc[0]
        file = next((file for file in files if place.startswith(file.name)), files[0])
        key = keys.earlier_source(connection, reading) or file.stem
    else:
        raise MixlifeError(f"These records need a source. Name it with {option}.")
    notify(f"Rows that name no source are filed under '{key}'. {option} chooses another key.")
    return key


def _sources(
    register: Register, reading: Reading, source_key: str, collection: str
) -> tuple[pd.Series, pd.Series]:
    """Enter the sources that a reading names. Returns the stored key of each row and effect."""
    of_rows = reading.rows["source"].fillna(source_key)
    of_effects = reading.effects["source"].fillna(source_key)
    used = [*of_rows.unique(), *of_effects.unique()]
    held_as = {key: register.enter(references.reference(key, {})) for key in used}
    if source_key and collection == USER and source_key.lower() not in map(str.lower, used):
        notify(f"Every row names its own source, so none is filed under '{source_key}'.")
    for held in register.bundled(key for key in held_as if key.lower() == held_as[key].lower()):
        notify(
            f"{held['key']} came with mixlife: {citation(held)}. "
            "If yours is another paper, give it another key."
        )
    return of_rows.map(held_as), of_effects.map(held_as)


def _exported(register: Register, export: exchange.Export) -> Tables:
    """Enter an export's sources as they were, and return its other tables."""
    sources = export.tables["source"].to_dict("records")
    held_as = {entry["key"]: register.restore(entry) for entry in sources}
    for alias, key in export.tables["alias"].itertuples(index=False):
        if key in held_as:
            register.alias(alias, key)
    mix, results, effect = (export.tables[name] for name in ("mix", "measurement", "effect"))
    return {
        "mix": mix.assign(source=mix["source"].map(held_as)),
        "measurement": results,
        "effect": effect.assign(source=effect["source"].map(held_as)),
    }


def _store(
    connection: sqlite3.Connection,
    new: Tables,
    cited: list[batches.Change],
    corrections: list[tuple[batches.Change, Any]],
    description: str,
) -> tuple[int | None, int]:
    """Write one batch, unless it is empty. Returns its number, and how many rows it amends."""
    held = set(connection.execute("SELECT target, key, field, new FROM correction"))
    corrections = [(c, old) for c, old in corrections if (*c[:3], json.dumps(c.value)) not in held]
    changes = [*cited, *(change for change, _ in corrections)]
    if not changes and not any(len(frame) for frame in new.values()):
        return None, 0
    new_keys = [key for frame in new.values() for key in frame["key"].tolist()]
    results = new["measurement"]
    studies = [new[name]["study"].tolist() for name in ("source", "mix")]
    content = repr([changes, studies]) + "".join(new_keys + results["flags"].tolist())
    regrouped = corrections or any(change.field == "study" for change in cited)
    properties = PROPERTIES if regrouped else {*results["property"].unique()}
    batch = batches.begin(connection, "add", description, content, properties)
    batches.insert(connection, new, batch)
    # An export holds corrected values. New rows go back to what they were, to be corrected anew.
    arrived = set(new_keys) if corrections else set()
    for change, old in reversed(corrections):
        if change.key in arrived:
            batches.swap(connection, change.target, change.key, change.field, json.dumps(old))
    batches.amend(connection, changes, batch)
    return batch, len({change.key for change in changes} - arrived)
