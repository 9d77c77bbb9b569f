"""The tab of ``mixlife query``, ``show``, ``cite`` and ``micp``."""

import math

import pandas as pd
from htmltools import Tag, TagChild, tags

from .... import kb
from ....kb.messages import counted
from ....kb.scales import scale_of
from ....kb.text import plain
from ....kb.vocabulary import CONDITIONS, MIX_QUANTITIES, PROPERTIES
from ....models.lab.micp import micp_evidence
from ... import reports
from ...output import MAX_TABLE_ROWS, cell
from ...reports.labels import heading
from .. import choices, fields
from ..form import Form
from ..labels import as_field
from ..page import Page, drawn
from ..tab import Tab

_TREATMENTS = {
    "micp": "MICP (bacteria)",
    "medium": "Medium only",
    "other": "Another treatment",
    "any": "Any treatment",
    "none": "Untreated",
}
_SEARCHED = ("source", "mix", "cement_type", "method", "treatment", "organism", "application")
_FEW_SOURCES = 10
_COLOURS = ("cement_type", "method", "material", "collection", "class", "treatment")


class Browse(Tab):
    """The records that meet some conditions, with their sources."""

    title = "Browse records"
    record: str | None = None

    @staticmethod
    def controls() -> tuple[TagChild, TagChild]:
        beside = [
            fields.text("search", example="Author, year, title, MICP…"),
            choices.property_field("Any"),
            fields.select("treatment", _TREATMENTS, "Treated or not"),
            fields.slot("source"),
            fields.slot("filters"),
            fields.row(fields.text("year_from", example="year"), fields.text("year_to")),
            choices.condition_fields(),
        ]
        return beside, fields.slot("record")

    def draw(self, form: Form, page: Page) -> None:
        records = _chosen(form, page)
        if self.record in set(records["key"]):
            page.add(fields.button("Close", "show"), slot="record")
            page.blocks(reports.records.trail_block(kb.show(self.record or "")), slot="record")
        if records.empty:
            page.message("notice", "No record meets these conditions.")
            return
        name = form.text("property") or "records"
        page.offer_csv("These records, as CSV", f"{name}.csv", lambda: records)
        page.offer("Their sources, as BibTeX", f"{name}.bib", lambda: kb.cite(records))
        sources = counted(records["source"].nunique(), "source")
        page.add(tags.p(f"{counted(len(records), 'record')} from {sources}.", class_="lead"))
        if records["source"].nunique() <= _FEW_SOURCES:
            cited = kb.sources().merge(records["source"].drop_duplicates())
            page.add([fields.note(f"{row.source}: {row.citation}") for row in cited.itertuples()])
        treated = records["treatment"].notna()
        if treated.mean() >= 0.5:  # the search is for treatments, so their results come first
            _show_evidence(page, records[treated])
        _show_plot(form, page, records[records["value"].notna()])
        _show_table(form, page, records)
        if 0 < treated.mean() < 0.5:
            _show_evidence(page, records[treated])

    def on_show(self, form: Form, key: str) -> None:
        """Show a record's trail."""
        self.record = key


def _chosen(form: Form, page: Page) -> pd.DataFrame:
    name, source = form.text("property"), choices.source_of(form, page)
    methods = kb.sql(
        "SELECT DISTINCT method FROM records WHERE property = coalesce(?, property)"
        " AND method NOT NULL ORDER BY method",
        [name],
    )["method"].tolist()
    classes = scale.names if name and (scale := scale_of(name)) else ()
    page.add(fields.select(f"method:{name}", methods, "Any"), slot="filters")
    if classes:
        page.add(fields.select(f"class_name:{name}", classes, "Any"), slot="filters")
    records = kb.query(
        name,
        source=source,
        class_name=form.text(f"class_name:{name}"),
        treatment=form.text("treatment"),
        where=choices.conditions_of(form),
    )
    if method := form.text(f"method:{name}"):
        records = records[records["method"] == method]
    return _searched(form, records)


def _searched(form: Form, records: pd.DataFrame) -> pd.DataFrame:
    """Keep the records of those years that have each word, in themselves or in their source."""
    first, last = form.number("year_from"), form.number("year_to")
    words = plain(form.text("search") or "").replace(",", " ").split()
    if not (words or first or last):
        return records
    sources = kb.sources().set_index("source")
    years = records["source"].map(pd.to_numeric(sources["year"], errors="coerce"))
    kept = years.between(first or 0, last or math.inf) | (not (first or last))
    cited = (
        sources["citation"] + " " + sources["author"].fillna("") + " " + sources["doi"].fillna("")
    )
    treatment = records["treatment"].map(_TREATMENTS | {"micp": "MICP bacterial microbial"})
    columns = [records["source"].map(cited), treatment, *(records[name] for name in _SEARCHED)]
    for word in (word for word in words if word not in ("et", "al", "al.", "and", "&")):
        kept &= pd.concat([_holds(column, word.strip("()")) for column in columns], axis=1).any(
            axis=1
        )
    return records[kept]


def _holds(texts: pd.Series, word: str) -> pd.Series:
    return texts.isin([text for text in texts.dropna().unique() if word in plain(text)])


def _show_evidence(page: Page, treated: pd.DataFrame) -> None:
    """Show each treated result beside its control, whether or not the control was chosen."""
    evidence, pair = micp_evidence(), ["source", "property"]
    whole, evidence = len(evidence), evidence.merge(treated[pair].drop_duplicates())
    if len(evidence):
        if len(evidence) < whole:
            part = f"{len(evidence)} of the {whole} comparisons on record meet your conditions."
            page.message("warning", f"Only {part} The summary is of those alone.", slot="result")
        page.offer_csv("Control and treated, as CSV", "micp.csv", lambda: evidence)
        page.blocks(*reports.micp.evidence_blocks(evidence))


def _show_plot(form: Form, page: Page, records: pd.DataFrame) -> None:
    from ...figures.records import record_plots

    if records.empty:
        return
    name = next(name for name in PROPERTIES if (records["property"] == name).any())
    records = records[records["property"] == name]
    numbers = [c for c in (*MIX_QUANTITIES, *CONDITIONS) if (records[c].fillna(0) != 0).any()]
    if not numbers:
        return
    colours = [*numbers, *(text for text in _COLOURS if records[text].notna().any())]
    page.add(tags.h2(heading(name)))
    if not form.text("property"):
        page.add(fields.note(f"To plot another, choose it under {as_field('property')}."))
    page.add(
        fields.row(
            fields.select("x", {c: heading(c) for c in numbers}),
            fields.select("colour", {c: heading(c) for c in colours}, "Nothing"),
            fields.box("log"),
        )
    )
    x, colour = form.choice("x", numbers), form.choice("colour", ["", *colours])
    page.figures(drawn(lambda: record_plots(records, name, x, colour, bool(form.ticked("log")))))


def _show_table(form: Form, page: Page, records: pd.DataFrame) -> None:
    page.add(tags.h2("Records"), fields.note("Click a key for its mix, its test and its source."))
    shown = records.iloc[choices.part_of(form, page, "rows", len(records), MAX_TABLE_ROWS)]
    for block in reports.records.record_blocks(shown):
        assert block.table is not None
        page.add(
            tags.h3(block.title),
            _table(block.table, shown["key"]),
            [*map(fields.note, block.notes)],
        )


def _table(table: pd.DataFrame, keys: pd.Series) -> Tag:
    whole = {reports.records.short_key(key): key for key in keys}
    rows = [
        tags.tr(
            tags.td(fields.button(key, "show", whole[key], "link")),
            [tags.td(cell(c)) for c in cells],
        )
        for key, *cells in table.itertuples(index=False)
    ]
    return tags.table(tags.thead(tags.tr([tags.th(name) for name in table])), tags.tbody(rows))
