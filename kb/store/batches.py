"""Writing a batch and taking it back, and the user's corrections that lie over the rows."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..messages import track
from .columns import AMONG, listed

#: Frames by table name, with the columns of ``columns.TABLES``.
Tables = dict[str, pd.DataFrame]

BUNDLED = 0
#: The most values in one statement, where SQLite allows so many.
_CHUNK_VALUES = 32_000
#: The batches that use each mix and each source.
_USERS = {
    "mix": """SELECT mix_key AS key, batch FROM measurement
        UNION SELECT trim(new, '"'), batch FROM correction WHERE field = 'mix_key' """,
    "source": """SELECT source AS key, batch FROM mix UNION SELECT source, batch FROM effect
        UNION SELECT source, batch FROM alias
        UNION SELECT key, batch FROM correction WHERE target = 'source' """,
}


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


def held_keys(connection: sqlite3.Connection, table: str, keys: Iterable[str]) -> set[str]:
    """Return those of the keys that the table holds."""
    sql = f"SELECT key FROM {table} WHERE key {AMONG}"
    return {key for (key,) in connection.execute(sql, [listed(keys)])}


def insert(connection: sqlite3.Connection, tables: Tables, batch: int) -> None:
    """Write new rows. Bundled rows replace their older selves, and never a row of the user's."""
    most = min(_CHUNK_VALUES, connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER))
    chunks = []
    for table, frame in tables.items():
        if batch == BUNDLED:
            users = connection.execute(f"SELECT lower(key) FROM {table} WHERE batch <> {BUNDLED}")
            frame = frame[~frame["key"].str.lower().isin([key for (key,) in users])]
        if len(frame):
            # Passing values takes much of the time, so a column of one value passes it once.
            alike = [
                name for name in frame if name != "key" and _is_uniform(frame[name].to_numpy())
            ]
            first = frame[alike][:1].to_numpy(object)[0]
            fixed = {"batch": batch} | dict(zip(alike, first, strict=True))
            names = [name for name in frame if name not in alike]
            cells, size = frame[names].to_numpy(object), (most - len(fixed)) // len(names)
            chunks += [
                (table, fixed, names, cells[at : at + size]) for at in range(0, len(cells), size)
            ]
    verb = "REPLACE" if batch == BUNDLED else "INSERT"
    slow = sum(map(len, tables.values())) > 10_000
    for table, fixed, names, cells in track(chunks, "Storing") if slow else chunks:
        # One statement for many rows is quicker than executemany. SQLite stores NaN as NULL.
        rows = ", ".join([f"({', '.join('?' * len(names))})"] * len(cells))
        connection.execute(
            f"{verb} INTO {table} ({', '.join([*fixed, *names])})"
            f" SELECT {'?, ' * len(fixed)}* FROM (VALUES {rows})",
            [*fixed.values(), *cells.ravel().tolist()],
        )


def _is_uniform(cells: np.ndarray) -> bool:
    if cells.dtype == float and np.isnan(cells[0]):
        return bool(np.isnan(cells).all())
    return bool(cells[0] == cells[-1] and (cells == cells[0]).all())


def share(connection: sqlite3.Connection, keys: Collection[str], batch: int) -> None:
    """Note the held results and mixes that a batch gave too, so that they outlast their own."""
    if keys:
        packed = zlib.compress(listed(sorted(keys)).encode(), 1)
        connection.execute("UPDATE batch SET kept = ? WHERE id = ?", [packed, batch])


def shared(connection: sqlite3.Connection) -> dict[int, list[str]]:
    """Return what `share` noted for each batch in force, oldest first."""
    sql = "SELECT id, kept FROM batch WHERE undone IS NULL AND kept IS NOT NULL ORDER BY id"
    return {number: json.loads(zlib.decompress(keys)) for number, keys in connection.execute(sql)}


def hand_over(connection: sqlite3.Connection, keys: Iterable[str], old: int, new: int) -> int:
    """Give a batch those of these mixes and results that are another's. Counts the results."""
    sql, values = f"SET batch = ? WHERE batch = ? AND key {AMONG}", [new, old, listed(keys)]
    connection.execute(f"UPDATE mix {sql}", values)
    return connection.execute(f"UPDATE measurement {sql}", values).rowcount


def remove(connection: sqlite3.Connection, batch: int) -> None:
    """Delete a batch's rows. A mix or source that another batch uses passes to that batch."""
    for table in ("measurement", "effect", "alias", "correction"):
        connection.execute(f"DELETE FROM {table} WHERE batch = ?", [batch])
    for table, users in _USERS.items():
        if batch != BUNDLED:
            heirs = connection.execute(
                f"SELECT min(batch), key FROM ({users})"
                f" WHERE key IN (SELECT key FROM {table} WHERE batch = ?) GROUP BY key",
                [batch],
            )
            connection.executemany(f"UPDATE {table} SET batch = ? WHERE key = ?", heirs.fetchall())
        connection.execute(
            f"DELETE FROM {table} WHERE batch = ? AND key NOT IN (SELECT key FROM ({users}))",
            [batch],
        )


def reclaim(connection: sqlite3.Connection, table: str, keys: Iterable[str], batch: int) -> None:
    """Give a batch back those of its mixes or sources that passed to a batch that uses them."""
    connection.execute(
        f"UPDATE {table} SET batch = ? WHERE batch <> {BUNDLED} AND key {AMONG}"
        f" AND key || ' ' || batch IN (SELECT key || ' ' || batch FROM ({_USERS[table]}))",
        [batch, listed(keys)],
    )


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
    listing = "SELECT id, target, key, field, old, new FROM correction ORDER BY batch, id"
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
