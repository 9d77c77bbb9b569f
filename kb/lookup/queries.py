"""Records, sources and batches as DataFrames."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..checks import suggestion
from ..messages import MixlifeError, argument, notify
from ..paths import PathLike
from ..store.columns import CITATION, TABLES, select
from ..store.database import connect
from ..vocabulary import find_property
from .citations import citation
from .conditions import selection, storable

#: `sql` gives up on a statement after this long, or this many rows.
SQL_SECONDS, SQL_ROWS = 60, 2_000_000

#: The conditions that a record must meet to be trained on.
USABLE = ("flags=none", "excluded=none", "treatment=none", "qualifier='='")


def query(
    property: str | None = None,
    *,
    source: str | None = None,
    method: str | None = None,
    class_name: str | None = None,
    treatment: str | None = None,
    where: str | Iterable[str] = (),
    db: PathLike | None = None,
) -> pd.DataFrame:
    """Return the measurements that meet every condition, with their mixes and provenance.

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
    db
        The database file. Default: ``$MIXLIFE_DB``, else the user's data folder.

    Returns
    -------
    pandas.DataFrame
        One row a measurement, with corrections applied. Flagged and excluded records are
        included: see the `flags` and `excluded` columns.
    """
    with connect(db) as connection:
        clause, values = selection(
            connection,
            property,
            source=source,
            method=method,
            class_name=class_name,
            treatment=treatment,
            where=where,
        )
        records = read_records(connection, clause, values)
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
    conditions = [where] if isinstance(where, str) else where
    return query(find_property(property).name, source=source, where=[*conditions, *USABLE], db=db)


def read_records(
    connection: sqlite3.Connection, clause: str, values: Sequence[Any]
) -> pd.DataFrame:
    """Return the rows of the ``records`` view that meet a clause, in the order of arrival."""
    found = select(connection, f"SELECT * FROM records WHERE {clause} ORDER BY batch, id", values)
    return found.drop(columns="id")


def fingerprint(property: str, db: PathLike | None = None) -> str:
    """Return a hash that changes whenever that property's records do, without reading them."""
    with connect(db) as connection:
        digests = connection.execute(
            "SELECT digest FROM batch WHERE instr(' ' || properties || ' ', ?) ORDER BY id",
            [f" {find_property(property).name} "],
        ).fetchall()
    return hashlib.sha256(repr(digests).encode()).hexdigest()[:16]


def sources(db: PathLike | None = None, *, containing: str | None = None) -> pd.DataFrame:
    """Return one row a source: its study, citation and DOI, and what it contributes.

    `containing` keeps the sources that have this text in any of their text columns.
    """
    with connect(db) as connection:
        found = select(
            connection,
            f"""SELECT s.key AS source, coalesce(s.study, s.key) AS study, s.batch = 0 AS bundled,
                max(m.collection) AS collection, count(DISTINCT x.key) AS mixes,
                count(m.id) AS records, total(m.flags <> '') AS flagged,
                replace(group_concat(DISTINCT m.property), ',', ', ') AS properties,
                {", ".join(CITATION)}
            FROM source s LEFT JOIN mix x ON x.source = s.key
                LEFT JOIN measurement m ON m.mix_key = x.key
            GROUP BY s.key ORDER BY s.batch DESC, s.key""",
        )
    found.insert(2, "citation", [citation(row) for row in found.to_dict("records")])
    found = found.drop(columns="bibtex")
    if containing:
        texts = (" ".join(c for c in row if isinstance(c, str)) for row in found.to_numpy())
        found = found.loc[[containing.lower() in text.lower() for text in texts]]
    return found.reset_index(drop=True)


def reported_effects(db: PathLike | None = None) -> pd.DataFrame:
    """Return the treatment effects that sources give only as a range of percentages."""
    with connect(db) as connection:
        names = ", ".join(TABLES["effect"])
        return select(
            connection, f"SELECT {names}, batch = 0 AS bundled FROM effect ORDER BY batch, rowid"
        )


def mixes(source: str | None = None, db: PathLike | None = None) -> pd.DataFrame:
    """Return the mixes of one source or of all, those without a measurement included."""
    with connect(db) as connection:
        found = select(
            connection,
            f"SELECT {', '.join(TABLES['mix'])} FROM mix WHERE ?1 IS NULL OR source = ?1"
            " ORDER BY batch, rowid",
            [source],
        )
    return found.rename(columns={"key": "mix_key", "name": "mix"})


def history(db: PathLike | None = None) -> pd.DataFrame:
    """Return the user's batches, oldest first: the changes that `undo` can take back."""
    with connect(db) as connection:
        return select(
            connection,
            """SELECT id AS batch, created, action, description, coalesce(records, 0) AS records
            FROM batch LEFT JOIN (SELECT batch AS id, count(*) AS records FROM measurement
                GROUP BY batch) USING (id)
            WHERE id > 0 ORDER BY id""",
        )


@dataclass(frozen=True)
class Trail:
    """One record, with where it came from and what has been done to it."""

    #: The columns of the records frame, with `citation`, `doi`, `mix_note` and `added`.
    record: dict[str, Any]
    #: One row a corrected field: `field`, `old`, `new`, `reason`, `batch`, `created`.
    corrections: pd.DataFrame


def show(key: str, db: PathLike | None = None) -> Trail:
    """Return the trail of the record that has this key, or the only one that starts with it."""
    with connect(db) as connection:
        record = find_record(connection, key)
        (source,) = select(
            connection, "SELECT * FROM source WHERE key = ?", [record["source"]]
        ).to_dict("records")
        mix_note, added = connection.execute(
            "SELECT note, iif(id, created || ', ' || description, NULL) FROM mix, batch"
            " WHERE key = ? AND id = ?",
            [record["mix_key"], record["batch"]],
        ).fetchone()
        corrections = select(
            connection,
            "SELECT field, old, new, reason, batch, created FROM correction c"
            " JOIN batch b ON b.id = c.batch WHERE key IN (?, ?) ORDER BY c.id",
            [record["key"], record["mix_key"]],
        )
    for side in ("old", "new"):
        corrections[side] = pd.Series(map(json.loads, corrections[side]), dtype=object)
    more = {
        "citation": citation(source),
        "doi": source["doi"],
        "mix_note": mix_note,
        "added": added,
    }
    return Trail(record | more, corrections)


def find_record(connection: sqlite3.Connection, key: str) -> dict[str, Any]:
    """Return the record that has this key, or the only one whose key starts with it."""
    key = storable(key).strip()
    keys = [
        found
        for (found,) in connection.execute(
            "SELECT key FROM measurement WHERE key BETWEEN ?1 AND ?1 || '~' ORDER BY key LIMIT 2",
            [key],
        )
    ]
    if not keys:
        source = connection.execute("SELECT 1 FROM source WHERE key = ?", [key]).fetchone()
        listing = f"A query with {argument('source', key)}" if source else "A query"
        raise MixlifeError(f"No record has the key '{key}'. {listing} lists the keys.")
    if len(keys) > 1 and keys[0] != key:
        raise MixlifeError(f"Several keys start with '{key}', such as {' and '.join(keys)}.")
    return read_records(connection, "key = ?", keys[:1]).to_dict("records")[0]


def sql(statement: str, parameters: Sequence[Any] = (), db: PathLike | None = None) -> pd.DataFrame:
    """Run one read-only SQL statement. The ``records`` view holds what `query` returns."""
    deadline = time.monotonic() + SQL_SECONDS
    with connect(db) as connection:
        connection.execute("PRAGMA query_only = ON")
        connection.set_authorizer(_only_reading)
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        try:
            cursor = connection.execute(storable(statement), parameters)
            rows = cursor.fetchmany(SQL_ROWS + 1)
        except (sqlite3.Error, ValueError) as error:
            if "authoriz" in str(error) or "readonly" in str(error) or "a view" in str(error):
                advice = "sql only reads. Change records with add, correct, exclude and undo."
            elif str(error) == "interrupted":
                advice = f"The statement was stopped; the limit is {SQL_SECONDS} s."
            else:
                advice = f"SQL error: {error}. Start from: SELECT * FROM records LIMIT 5"
            raise MixlifeError(advice) from None
    if len(rows) > SQL_ROWS:
        raise MixlifeError(f"The statement gives more than {SQL_ROWS:,} rows. Add a LIMIT.")
    names: list[str] = []
    for name, *_ in cursor.description or ():
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    cells = [[c.hex() if isinstance(c, bytes) else c for c in row] for row in rows]
    return pd.DataFrame(cells, columns=names)


def _only_reading(action: int, name: str | None, *_: str | None) -> int:
    reads = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)
    allowed = (
        action in (*reads, sqlite3.SQLITE_RECURSIVE)
        or (action == sqlite3.SQLITE_PRAGMA and (name or "").lower().endswith(_DESCRIBING))
        # SQLite asks this when it sets up a table-valued function; query_only stops real updates.
        or (action == sqlite3.SQLITE_UPDATE and name == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


_DESCRIBING = ("_info", "_xinfo", "_list", "_check")
