"""Writing a batch and taking it back, and the user's corrections that lie over the rows."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

import pandas as pd

from ..messages import track

#: Frames by table name, with the columns of ``columns.TABLES``.
Tables = dict[str, pd.DataFrame]

BUNDLED = 0
#: With every column filled, this stays under SQLite's limit of 32,766 parameters.
_CHUNK_ROWS = 700


class Change(NamedTuple):
    """A new value for one field of the row of `target` that has this `key`."""

    target: str
    key: str
    field: str
    value: Any
    reason: str


def begin(
    connection: sqlite3.Connection,
    action: str,
    description: str,
    content: str,
    properties: Iterable[str],
) -> int:
    """Record a batch that bears on these properties, and return its number."""
    created = datetime.now(UTC).isoformat(timespec="seconds")
    digest = hashlib.sha256(content.encode()).hexdigest()[:16]
    cursor = connection.execute(
        "INSERT INTO batch (action, description, created, digest, properties)"
        " VALUES (?, ?, ?, ?, ?)",
        [action, description, created, digest, " ".join(sorted(properties))],
    )
    return cursor.lastrowid or BUNDLED


def held_keys(connection: sqlite3.Connection, table: str, keys: pd.Series) -> set[str]:
    """Return those of the keys that the table holds."""
    sql = f"SELECT key FROM {table} WHERE key IN (SELECT value FROM json_each(?))"
    return {key for (key,) in connection.execute(sql, [json.dumps(keys.tolist())])}


def insert(connection: sqlite3.Connection, tables: Tables, batch: int) -> None:
    """Write new rows. Bundled rows replace their older selves, and never a row of the user's."""
    chunks = []
    for table, frame in tables.items():
        if batch == BUNDLED:
            users = connection.execute(f"SELECT lower(key) FROM {table} WHERE batch <> {BUNDLED}")
            frame = frame[~frame["key"].str.lower().isin([key for (key,) in users])]
        if len(frame):
            names = [n for n in frame if pd.notna(frame[n].iloc[0]) or frame[n].notna().any()]
            cells = frame[names].to_numpy(object)
            starts = range(0, len(cells), _CHUNK_ROWS)
            chunks += [(table, names, cells[start : start + _CHUNK_ROWS]) for start in starts]
    verb = "REPLACE" if batch == BUNDLED else "INSERT"
    for table, names, cells in track(chunks, "Storing") if len(chunks) > 15 else chunks:
        # One statement for many rows is quicker than executemany. SQLite stores NaN as NULL.
        rows = ", ".join([f"({'?, ' * len(names)}{batch})"] * len(cells))
        sql = f"{verb} INTO {table} ({', '.join(names)}, batch) VALUES {rows}"
        connection.execute(sql, cells.ravel().tolist())


def remove(connection: sqlite3.Connection, batch: int) -> None:
    """Delete a batch's rows. A mix or source that another batch uses passes to that batch."""
    for table in ("measurement", "effect", "alias", "correction"):
        connection.execute(f"DELETE FROM {table} WHERE batch = ?", [batch])
    users = {
        "mix": "SELECT batch FROM measurement WHERE mix_key = mix.key",
        "source": " UNION ALL ".join(
            f"SELECT batch FROM {table} WHERE source = source.key"
            for table in ("mix", "effect", "alias")
        )
        + " UNION ALL SELECT batch FROM correction WHERE target = 'source' AND key = source.key",
    }
    for table, used_by in users.items():
        connection.execute(
            f"DELETE FROM {table} WHERE batch = ? AND NOT EXISTS ({used_by})", [batch]
        )
        if batch != BUNDLED:
            connection.execute(
                f"UPDATE {table} SET batch = (SELECT min(batch) FROM ({used_by})) WHERE batch = ?",
                [batch],
            )
    connection.execute("DELETE FROM batch WHERE id = ?", [batch])


def amend(connection: sqlite3.Connection, changes: Iterable[Change], batch: int) -> None:
    """Make changes, and keep each with the value that it replaced."""
    for target, key, field, value, reason in changes:
        old = swap(connection, target, key, field, json.dumps(value))
        connection.execute(
            "INSERT INTO correction (target, key, field, old, new, reason, batch)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            [target, key, field, old, json.dumps(value), reason, batch],
        )


@contextmanager
def corrections_lifted(connection: sqlite3.Connection) -> Iterator[None]:
    """Put the rows back as they arrived, and afterwards lay the remaining corrections over them."""
    listing = "SELECT id, target, key, field, old, new FROM correction ORDER BY id"
    for _, target, key, field, old, _ in reversed(connection.execute(listing).fetchall()):
        swap(connection, target, key, field, old)
    yield
    for number, target, key, field, _, new in connection.execute(listing).fetchall():
        if (old := swap(connection, target, key, field, new)) is not None:
            connection.execute("UPDATE correction SET old = ? WHERE id = ?", [old, number])


def swap(connection: sqlite3.Connection, table: str, key: str, field: str, new: str) -> str | None:
    """Set a field from JSON, and return its former value as JSON; None if the row is gone."""
    found = connection.execute(f"SELECT [{field}] FROM {table} WHERE key = ?", [key]).fetchone()
    connection.execute(f"UPDATE {table} SET [{field}] = ? WHERE key = ?", [json.loads(new), key])
    return json.dumps(found[0]) if found else None
