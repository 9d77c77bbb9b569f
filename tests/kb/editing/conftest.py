"""A database without the bundled records, which is quick to copy and to compare."""

import shutil

import pytest

from mixlife import kb
from mixlife.kb.store.database import transaction


@pytest.fixture(scope="session")
def _emptied(bundled_db, tmp_path_factory):
    kb.history(bundled_db)
    path = shutil.copy(bundled_db, tmp_path_factory.mktemp("emptied"))
    with transaction(path) as connection:
        for table in ("measurement", "effect", "mix", "source"):
            connection.execute(f"DELETE FROM {table}")
    kb.purge(db=path)
    return path


@pytest.fixture
def empty(_emptied, tmp_path, monkeypatch):
    """Makes an empty database the default, and returns a function that empties it again."""
    path = tmp_path / "empty.sqlite"
    monkeypatch.setenv("MIXLIFE_DB", str(path))
    shutil.copy(_emptied, path)
    return lambda: shutil.copy(_emptied, path)
