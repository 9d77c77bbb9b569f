"""The tab of ``mixlife query``, ``show`` and ``cite``."""

from typing import Any

import pandas as pd
import streamlit as st

from ... import kb
from ...kb.messages import counted
from ...kb.scales import scale_of
from ...kb.vocabulary import CONDITIONS, MIX_QUANTITIES
from ..reports.labels import label
from ..reports.records import trail_block
from . import display
from .fields import property_field, records_field
from .work import remembered

#: The plot and the table hold this many records; the CSV holds all.
MOST_SHOWN = 5000
_TEXTS = ("cement_type", "method", "material", "collection", "class", "treatment")
_FIRST = ("source", "mix", "qualifier", "value", "class", "method", "cement_type")
_LAST = ("treatment", "flags", "excluded", "key")


def show() -> None:
    """Ask which records, and show them as a plot and a table."""
    first, second, third, fourth = st.columns([3, 2, 2, 3])
    name = property_field("browse-property", first)
    selection = records_field("browse", second, fourth)
    classes = scale.names if (scale := scale_of(name)) else ()
    selection["class_name"] = third.selectbox(
        "Class", classes, None, placeholder="Any", key=f"browse-class-{name}"
    )
    records = remembered(
        "browse", (name, selection), lambda: kb.query(name, **selection, effects=False)
    )
    if records.empty:
        display.message("notice", "No record meets these conditions.")
        return

    shown = records.head(MOST_SHOWN)
    part = f" The first {MOST_SHOWN:,} are shown." if len(records) > MOST_SHOWN else ""
    sources = counted(records["source"].nunique(), "source")
    display.note(f"{counted(len(records), 'record')} from {sources}.{part}")
    numbers = [c for c in (*MIX_QUANTITIES, *CONDITIONS) if (shown[c].fillna(0) != 0).any()]
    if numbers:
        _plot(shown, name, numbers)
    _table(shown, name, numbers, key=f"browse-table-{name}-{selection}-{len(records)}")
    with st.container(horizontal=True):
        display.download_csv("These records, as CSV", f"{name}.csv", records, "browse-csv")
        display.download(
            "Their sources, as BibTeX", f"{name}.bib", lambda: kb.cite(records), "browse-bib"
        )


def _plot(records: pd.DataFrame, name: str, numbers: list[str]) -> None:
    chart, controls = st.columns([4, 1])
    texts = [text for text in _TEXTS if records[text].notna().any()]
    x = controls.selectbox("Against", numbers, format_func=label, key=f"browse-x-{name}")
    colours = [*numbers, *texts]
    colour = controls.selectbox(
        "Colour by",
        colours,
        colours.index("slag_pct") if "slag_pct" in colours else None,
        format_func=label,
        key=f"browse-colour-{name}",
    )
    # A logarithmic axis has no place for a zero.
    log = controls.toggle("Logarithmic axis", key="browse-log") and (records["value"] > 0).all()
    columns = list(dict.fromkeys(["source", "mix", "value", x, colour or x]))
    points = records[columns].assign(result=_kind_of_result(records)).dropna(subset=x)
    titles = {column: label(column) for column in points} | {"value": label(name)}

    def channel(column: str, **more: Any) -> dict[str, Any]:
        kind = "quantitative" if column in (*numbers, "value") else "nominal"
        return {"field": column, "type": kind, "title": titles[column], **more}

    encoding = {
        "x": channel(x, scale={"zero": False}, axis={"format": "~g"}),
        "y": channel("value", scale={"type": "log" if log else "linear"}),
        "tooltip": [channel(column) for column in points],
    }
    if (points["result"] != "measured").any():
        encoding["shape"] = channel("result", sort=["measured"])
    if colour:
        scheme = {"scheme": "viridis" if colour in numbers else "tableau20"}
        encoding["color"] = channel(colour, scale=scheme)
    spec = {
        "height": 380,
        "mark": {"type": "point", "filled": True, "size": 45, "opacity": 0.75},
        "encoding": encoding,
        # A record that lacks the colour's value stays in the plot.
        "config": {"scale": {"invalid": {"color": {"value": "#bbbbbb"}}}},
    }
    chart.vega_lite_chart(points, spec)
    if missing := len(records) - len(points):
        with controls:
            display.note(f"Not drawn: {counted(missing, 'record')} with no {label(x)}.")


def _kind_of_result(records: pd.DataFrame) -> pd.Series:
    """Tell apart the points that must not be read as ordinary results."""
    return (
        pd.Series("measured", records.index)
        .mask(records["treatment"].notna(), "treated")
        .mask(records["qualifier"] != "=", "a bound")
        .mask((records["flags"] != "") | records["excluded"].notna(), "flagged or excluded")
    )


def _table(records: pd.DataFrame, name: str, numbers: list[str], key: str) -> None:
    told = records.replace({"qualifier": {"=": None}, "flags": {"": None}})
    table = told[[*_FIRST, *numbers, *_LAST]].dropna(how="all", axis=1)
    headings = {column: label(column) for column in table} | {"value": label(name)}
    chosen = st.dataframe(
        table,
        column_config=headings,
        hide_index=True,
        placeholder="",
        on_select="rerun",
        selection_mode="single-row",
        key=key,
    ).selection.rows
    if chosen:
        display.blocks(trail_block(kb.show(records["key"].iloc[chosen[0]])))
    else:
        st.caption("Tick a row to see its mix, its test and its source.")
