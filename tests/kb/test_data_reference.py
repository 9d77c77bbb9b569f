"""The generated parts of docs/data.md are current. Run this file to write them again."""

import re
from pathlib import Path

from mixlife import kb
from mixlife.kb import vocabulary
from mixlife.kb.store.columns import RECORD

PAGE = Path(__file__).resolve().parents[2] / "docs" / "data.md"


def table(headers, rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (headers, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(headers), *lines[1:]])


def span(limits):
    return " to ".join(f"{x:,g}" if x < 1e6 else f"{x:.0e}" for x in limits)


def quantities():
    groups = {
        "Properties": vocabulary.PROPERTIES,
        "Mix": vocabulary.MIX_QUANTITIES,
        "Test conditions": vocabulary.CONDITIONS,
    }
    parts = []
    for title, group in groups.items():
        rows = [
            (f"`{q.name}`", q.label, q.unit, span(q.possible), span(q.plausible))
            for q in group.values()
        ]
        parts += [f"### {title}", table(["Name", "Meaning", "Unit", "Possible", "Plausible"], rows)]
    methods = {}
    for method, name in vocabulary.METHODS.items():
        methods.setdefault(f"`{name}`", []).append(method)
    rows = [(name, "; ".join(names)) for name, names in methods.items()]
    return "\n\n".join([*parts, "### Test methods", table(["Property", "Methods"], rows)])


def collections():
    counts = kb.sql(
        """SELECT collection AS Collection, '`' || property || '`' AS Property, count(*) AS Records,
            sum(flags <> '') AS Flagged, count(DISTINCT mix_key) AS Mixes,
            CASE WHEN max(has_study) THEN count(DISTINCT study) ELSE 'not known' END AS Studies
        FROM records WHERE bundled GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2"""
    )
    return table(list(counts), counts.to_numpy())


def generated(text):
    for part in (collections, quantities):
        start, end = f"<!-- {part.__name__} -->", f"<!-- /{part.__name__} -->"
        text = f"{text[: text.index(start)]}{start}\n{part()}\n{text[text.index(end) :]}"
    return text


def test_the_page_is_current():
    text = PAGE.read_text("utf-8")
    assert text == generated(text), "run: python tests/kb/test_data_reference.py"


def test_the_page_names_every_column():
    assert set(RECORD) <= set(re.findall(r"`(\w+)`", PAGE.read_text("utf-8")))


if __name__ == "__main__":
    PAGE.write_text(generated(PAGE.read_text("utf-8")), "utf-8")
