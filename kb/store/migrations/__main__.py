"""Write the migration from the last revision to ``schema.py``."""

import sqlite3
import sys
from contextlib import closing

from alembic import command

from . import FOLDER, configured, upgrade

if __name__ == "__main__":
    number = len(list(FOLDER.glob("versions/[0-9]*.py"))) + 1
    with closing(sqlite3.connect(":memory:")) as connection:
        upgrade(connection)
        with configured(connection) as config:
            command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
