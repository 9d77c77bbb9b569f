"""Alembic migrations, which bring an older database to the current schema.

To add one: change ``schema.py``, run ``python -m mixlife.kb.store.migrations "what changed"``,
read the file that it writes, and raise ``REVISION`` in ``database.py``.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import StaticPool, create_engine

FOLDER = Path(__file__).parent


class _Borrowed:
    """A connection whose transaction SQLAlchemy cannot end, so an upgrade is all or nothing."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def __getattr__(self, name: str) -> object:
        if name in ("commit", "rollback", "close"):
            return lambda: None
        return getattr(self._connection, name)


@contextmanager
def configured(connection: sqlite3.Connection) -> Iterator[Config]:
    """Yield alembic's settings for working inside the caller's transaction."""
    config = Config()
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    engine = create_engine("sqlite://", creator=lambda: _Borrowed(connection), poolclass=StaticPool)
    with engine.begin() as config.attributes["connection"]:
        yield config


def upgrade(connection: sqlite3.Connection) -> None:
    """Run the migrations that the database lacks."""
    with configured(connection) as config:
        command.upgrade(config, "head")
