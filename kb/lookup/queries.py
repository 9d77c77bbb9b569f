"""Records, sources and batches as DataFrames, selected by conditions such as ``"w_b<0.45"``."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..checks import suggestion
from ..messages import MixlifeError, argument, notify
from ..paths import PathLike
from ..scales import scale_of
from ..store.columns import CITATION, RECORD, REPORTED, SHOWN_MIX, TABLES, select
from ..store.database import connect
from ..treatments import Treatment, category_of, stored_treatment
from ..vocabulary import PROPERTIES, find_property
from .citations import citation
from .where import Clause, clauses_of, storable

#: The conditions that a record must meet to be trained on.
USABLE = ("flags=none", "excluded=none", "treatment=none", "qualifier='='")


#: Measurements and reported effects under the same columns, so that one condition serves both.
_OF_EFFECT = {name: f"e.{name}" for name in (*TABLES["effect"], "batch")} | {
    "source": "s.key",
    "study": "coalesce(s.study, s.key)",
    "has_study": "s.study IS NOT NULL",
    "bundled": "e.batch = 0",
    "unit": "e.reported_unit",
    "flags": "''",
}
_MEASUREMENTS = f"SELECT *, {', '.join(f'NULL AS {name}' for name in REPORTED)} FROM records"
_EFFECTS = "SELECT e.rowid AS id, {} FROM effect e JOIN source s ON s.key = e.source".format(
    ", ".join(f"{_OF_EFFECT.get(name, 'NULL')} AS {name}" for name in (*RECORD, *REPORTED))
)


def query(
    property: str | None = None,
    *,
    source: str | None = None,
    method: str | None = None,
    class_name: str | None = None,
    treatment: str | None = None,
    where: str | Iterable[str] = (),
    effects: bool = True,
    db: PathLike | None = None,
) -> pd.DataFrame:
    """Return the records that meet every condition, with their mixes and provenance.

    Parameters
    ----------
    property
        A property's name, such as "dnssm".
    source
        The key of a source, or the name of a collection.
    method
        Part of the test method's name.
    class_name
        A class, such as "very high" or "low penetrability".
    treatment
        A category ("micp", "medium", "other" or "control"), a name, "any" or "none".
    where
        Conditions on any column: ``"w_b<0.45"``, ``"cement_type~P·O"``, ``"flags=none"``.
    effects
        False leaves out the reported effects of treatments, and their columns.
    db
        The database file. Default: ``$MIXLIFE_DB``, else the user's data folder.

    Returns
    -------
    pandas.DataFrame
        A row for each measurement, with corrections applied. The reported effects follow, and have
        no `value`. Flagged and excluded records are included: see `flags` and `excluded`.
    """
    with connect(db) as connection:
        clauses = clauses_of([where] if isinstance(where, str) else where)
        if property:
            clauses.append(("property = ?", [find_property(property).name]))
        if source:
            clauses.append(_from_source(connection, storable(source)))
        if method:
            words = storable(method).lower().replace(" ", "")
            clauses.append(("instr(replace(lower(method), ' ', ''), ?)", [words]))
        if class_name:
            clauses.append(_in_class(class_name, property))
        if treatment:
            clauses.append(_with_treatment(connection, storable(treatment)))
        records = _records(connection, clauses, effects)
        if source and records.empty:
            keys = [key for (key,) in connection.execute("SELECT key FROM source")]
            if source.lower() not in map(str.lower, keys):
                notify(f"No source is called '{source}'.{suggestion(source, keys)}")
    return records


def training_records(
    property: str,
    *,
    where: str | Iterable[str] = (),
    source: str | None = None,
    db: PathLike | None = None,
) -> pd.DataFrame:
    """Return what `query` does, without flagged, excluded, treated and censored records."""
    conditions = [*([where] if isinstance(where, str) else where), *USABLE]
    name = find_property(property).name
    return query(name, source=source, where=conditions, effects=False, db=db)


def _records(connection: sqlite3.Connection, clauses: list[Clause], effects: bool) -> pd.DataFrame:
    """Return the measurements, then the effects, that meet every clause, in order of arrival."""
    where = " AND ".join(f"({text})" for text, _ in clauses) or "1"
    values = [value for _, values in clauses for value in values]
    names = ", ".join([*RECORD, *REPORTED] if effects else RECORD)
    measured, *reported = (
        select(connection, f"SELECT {names} FROM ({rows}) WHERE {where} ORDER BY batch, id", values)
        for rows in ((_MEASUREMENTS, _EFFECTS) if effects else (_MEASUREMENTS,))
    )
    if not any(map(len, reported)):
        return measured
    return pd.concat([measured, *reported], ignore_index=True)


def fingerprint(property: str, db: PathLike | None = None) -> str:
    """Return a hash that changes whenever that property's records do, without reading them."""
    with connect(db) as connection:
        digests = connection.execute(
            "SELECT digest FROM batch WHERE undone IS NULL AND instr(' ' || properties || ' ', ?)"
            " ORDER BY id",
            [f" {find_property(property).name} "],
        ).fetchall()
    return hashlib.sha256(repr(digests).encode()).hexdigest()[:16]


def sources(db: PathLike | None = None, *, containing: str | None = None) -> pd.DataFrame:
    """Return a row for each source: its study, citation and DOI, and what it contributes.

    Its `records` include its reported `effects`. `containing` keeps the sources that have this
    text in any of their text columns.
    """
    with connect(db) as connection:
        found = select(
            connection,
            f"""SELECT s.key AS source, coalesce(s.study, s.key) AS study, s.batch = 0 AS bundled,
                max(m.collection) AS collection, count(DISTINCT mix_key) AS mixes,
                count(m.property) AS records, total(m.flags <> '') AS flagged,
                replace(group_concat(DISTINCT m.property), ',', ', ') AS properties,
                {", ".join(CITATION)}, total(m.property NOT NULL AND mix_key IS NULL) AS effects
            FROM source s LEFT JOIN (
                SELECT source, mix.key AS mix_key, collection, property, flags
                FROM mix LEFT JOIN measurement ON mix_key = mix.key WHERE {SHOWN_MIX}
                UNION ALL SELECT source, NULL, collection, property, '' FROM effect
            ) m ON m.source = s.key
            GROUP BY s.key ORDER BY s.batch DESC, s.key""",
        )
    found.insert(2, "citation", [citation(row) for row in found.to_dict("records")])
    found = found.drop(columns="bibtex")
    if containing:
        texts = (" ".join(c for c in row if isinstance(c, str)) for row in found.to_numpy())
        found = found.loc[[containing.lower() in text.lower() for text in texts]]
    return found.reset_index(drop=True)


def reported_effects(db: PathLike | None = None) -> pd.DataFrame:
    """Return the reported effects of treatments alone, with the columns that an effect has."""
    names = ", ".join([*TABLES["effect"], "bundled", "study", "batch"])
    with connect(db) as connection:
        return select(connection, f"SELECT {names} FROM ({_EFFECTS}) ORDER BY batch, id")


def mixes(source: str | None = None, db: PathLike | None = None) -> pd.DataFrame:
    """Return the mixes of one source or of all, those without a measurement included."""
    with connect(db) as connection:
        found = select(
            connection,
            f"SELECT {', '.join(TABLES['mix'])} FROM mix WHERE (?1 IS NULL OR source = ?1)"
            f" AND {SHOWN_MIX} ORDER BY batch, rowid",
            [source],
        )
    return found.rename(columns={"key": "mix_key", "name": "mix"})


def history(db: PathLike | None = None, *, undone: bool = False) -> pd.DataFrame:
    """Return the user's batches, oldest first: the changes that `undo` can take back.

    With `undone`, return those that have been taken back, and that `redo` can bring back.
    """
    with connect(db) as connection:
        return select(
            connection,
            f"""SELECT id AS batch, created, action, description,
                coalesce(removed, records, 0) AS records
            FROM batch LEFT JOIN (SELECT batch AS id, count(*) AS records
                FROM (SELECT batch FROM measurement UNION ALL SELECT batch FROM effect)
                GROUP BY batch) USING (id)
            WHERE id > 0 AND {"undone NOT NULL AND kept NOT NULL" if undone else "undone IS NULL"}
            ORDER BY id""",
        )


@dataclass(frozen=True)
class Trail:
    """One record, with where it came from and what has been done to it."""

    #: The columns of the records frame, with `citation`, `doi`, `mix_note` and `added`.
    record: dict[str, Any]
    #: One row a corrected field: `field`, `old`, `new`, `reason`, `batch`, `created`.
    corrections: pd.DataFrame


def show(key: str, db: PathLike | None = None) -> Trail:
    """Return one `record`, with its citation, and its `corrections`.

    `key` is the record's key, or enough of its start to tell it apart.
    """
    with connect(db) as connection:
        record = find_record(connection, key)
        (source,) = select(
            connection, "SELECT * FROM source WHERE key = ?", [record["source"]]
        ).to_dict("records")
        mix_note, added = connection.execute(
            "SELECT (SELECT note FROM mix WHERE key = ?),"
            " CASE WHEN id THEN created || ', ' || description END FROM batch WHERE id = ?",
            [record["mix_key"], record["batch"]],
        ).fetchone()
        corrections = select(
            connection,
            "SELECT field, old, new, reason, batch, created FROM correction c"
            " JOIN batch b ON b.id = c.batch WHERE key IN (?, ?) ORDER BY batch, c.id",
            [record["key"], record["mix_key"]],
        )
    for side in ("old", "new"):
        corrections[side] = pd.Series(map(json.loads, corrections[side]), dtype=object)
    record |= {"citation": citation(source), "doi": source["doi"]}
    return Trail(record | {"mix_note": mix_note, "added": added}, corrections)


def find_record(connection: sqlite3.Connection, key: str) -> dict[str, Any]:
    """Return the record that has this key, or the only one whose key starts with it."""
    key = storable(key).strip()
    starting = (
        "SELECT key FROM (SELECT key FROM measurement UNION ALL SELECT key FROM effect)"
        " WHERE key BETWEEN ?1 AND ?1 || '~' ORDER BY key LIMIT 2"
    )
    keys = [found for (found,) in connection.execute(starting, [key])]
    if not keys:
        source = connection.execute("SELECT 1 FROM source WHERE key = ?", [key]).fetchone()
        listing = f"A query with {argument('source', key)}" if source else "A query"
        raise MixlifeError(f"No record has the key '{key}'. {listing} lists the keys.")
    if len(keys) > 1 and keys[0] != key:
        raise MixlifeError(f"Several keys start with '{key}', such as {' and '.join(keys)}.")
    return _records(connection, [("key = ?", keys[:1])], True).to_dict("records")[0]


def _from_source(connection: sqlite3.Connection, name: str) -> Clause:
    """A collection's name selects all of its sources."""
    found = connection.execute(
        "SELECT key FROM source WHERE key = ?1 UNION SELECT source FROM alias WHERE key = ?1",
        [name],
    ).fetchone()
    collections = (
        "SELECT 1 FROM (SELECT collection FROM measurement UNION ALL SELECT collection FROM effect)"
        " WHERE collection = ? COLLATE NOCASE"
    )
    if connection.execute(collections, [name]).fetchone():
        return "source = ? OR collection = ? COLLATE NOCASE", [name, name]
    if not found:
        return "0", []
    return "source = ?", [found[0]]


def _with_treatment(connection: sqlite3.Connection, text: str) -> Clause:
    """A category selects all of its spellings, and any other name only itself."""
    connection.create_function("category_of", 1, category_of)
    treated = "treatment IS NOT NULL AND category_of(treatment) IS NOT 'control'"
    if text.lower() in ("any", "none"):
        return (treated if text.lower() == "any" else f"NOT ({treated})"), []
    name = stored_treatment(text)
    if name is None:
        return f"NOT ({treated}) AND coalesce(trial, treatment) IS NOT NULL", []
    if name.lower() in list(Treatment):
        return "treatment IS NOT NULL AND category_of(treatment) = ?", [name.lower()]
    return "treatment = ? COLLATE NOCASE", [name]


def _in_class(text: str, property: str | None) -> Clause:
    """The name is taken with or without its noun: "high", "high resistance"."""
    names = [find_property(property).name] if property else PROPERTIES
    scales = [scale for name in names if (scale := scale_of(name))]
    classes = {f"{band} {scale.noun}": band for scale in scales for band in scale.names}
    wanted = re.sub(r"[\s_-]+", " ", text.strip().lower())
    found = [full for full, band in classes.items() if wanted in (full, band)]
    if not found:
        fix = f"Choose from: {', '.join(classes)}." if classes else f"{property} has no classes."
        raise MixlifeError(f"No class is called '{text}'. {fix}")
    return f"class IN ({', '.join('?' * len(found))})", found
