"""Write the migration from the last revision to ``schema.py``. It runs in a checkout only."""

import sqlite3
import sys
from contextlib import closing

from alembic import command

from . import FOLDER, configured, upgrade

#: The tests' database of the first revision, which the migrations bring to the last.
BASELINE = FOLDER.parents[2] / "tests" / "kb" / "store" / "revision-0001.sql"

if __name__ == "__main__":
    number = len(list(FOLDER.glob("versions/[0-9]*.py"))) + 1
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(BASELINE.read_text("utf-8"))
        connection.execute("DROP VIEW records")  # as on opening: it would block changes to tables
        upgrade(connection)
        with configured(connection) as config:
            command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
