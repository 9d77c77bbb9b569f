"""Fixtures for every test. No test touches the user's own database or cache."""

import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from mixlife.cli.main import main

ROOT = Path(__file__).resolve().parent.parent

# Compiled code and the list of fonts are slow to make, so they stay from one run to the next.
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".pytest_cache" / "numba")
os.environ["MPLCONFIGDIR"] = str(ROOT / ".pytest_cache" / "matplotlib")

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def bundled_db(tmp_path_factory):
    """The default database of the whole run, made on first use. Only read from it."""
    path = tmp_path_factory.mktemp("bundled") / "mixlife.sqlite"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIXLIFE_DB", str(path))
        patch.setenv("MIXLIFE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("COLUMNS", "80")
        yield path


@pytest.fixture
def db(bundled_db, tmp_path, monkeypatch):
    """A copy of the bundled database and its models, as the default for a test that writes."""
    from mixlife.kb import sources

    sources(db=bundled_db)
    shutil.copytree(bundled_db.parent, tmp_path / "data")
    path = tmp_path / "data" / bundled_db.name
    monkeypatch.setenv("MIXLIFE_DB", str(path))
    return path


@pytest.fixture(scope="session")
def run():
    """Run a command in this process. An exception that would be a traceback fails the test."""
    return lambda *args: CliRunner().invoke(main, [str(a) for a in args], catch_exceptions=False)


@pytest.fixture(scope="session")
def samples():
    """The folder of made-up sample files."""
    return ROOT / "tests" / "samples"


@pytest.fixture(scope="session")
def reference():
    """The folder of other people's data files, which are not part of the repository."""
    folder = ROOT.parent / "shared" / "data" / "reference"
    if not folder.is_dir():
        pytest.skip("the reference data are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def cases():
    """The folder of made-up files that each stand for a kind of fault."""
    return ROOT / "tests" / "cases"
