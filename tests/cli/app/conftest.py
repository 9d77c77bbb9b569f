import csv
import io

import pytest

NAMES = [
    "<script>",
    "[red]x",
    "=1+1",
    "'; DROP TABLE",
    "**b**",
    "$x$",
    "混凝土",
    ":red[y] :smile:",
    "a &amp; `b` --> c",
]


@pytest.fixture(scope="session")
def names():
    """Mix names that Markdown, HTML, SQL or a spreadsheet would read as something else."""
    return NAMES


@pytest.fixture(scope="session")
def named_mixes():
    """A made-up CSV file with a mix of each name."""
    text = io.StringIO()
    rows = [(name, 0.35 + 0.01 * n, 380, 5 * n, 28, 12.1 - n) for n, name in enumerate(NAMES)]
    csv.writer(text).writerows(
        [("mix", "w_b", "binder_kg_m3", "slag_pct", "age_days", "dnssm"), *rows]
    )
    return text.getvalue().encode()
