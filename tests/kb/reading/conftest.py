"""Every table in these tests is made up."""

import textwrap

import pytest

from mixlife.kb.reading import read_table


@pytest.fixture
def write(tmp_path):
    """Save text as a file, and return its path."""

    def save(text, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(textwrap.dedent(text).lstrip("\n").encode(encoding))
        return path

    return save


@pytest.fixture
def read(write):
    """Read text as a file."""
    return lambda text, **options: read_table(write(text), **options)


@pytest.fixture(scope="session")
def results():
    """Return a reading's results as tuples of the mix, the property, the value and more columns."""

    def listed(reading, *columns):
        frame = reading.measurements.round(3).astype(object)
        frame["mix"] = reading.rows["mix"].to_numpy()[reading.measurements["row"]]
        frame = frame[["mix", "property", "value", *columns]]
        return [tuple(None if x != x else x for x in row) for row in frame.to_numpy()]

    return listed
