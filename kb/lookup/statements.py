"""The user's own SQL, which may only read."""

import sqlite3
import time
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..messages import MixlifeError
from ..paths import PathLike
from ..store.database import connect
from .where import storable

#: `sql` gives up on a statement after this long, or this many rows.
SQL_SECONDS, SQL_ROWS = 60, 2_000_000
#: The ends of the names of the pragmas that only describe the database.
_DESCRIBING = ("_info", "_xinfo", "_list", "_check")


def sql(statement: str, parameters: Sequence[Any] = (), db: PathLike | None = None) -> pd.DataFrame:
    """Run one read-only SQL statement. The ``records`` view has a row for each measurement."""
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
