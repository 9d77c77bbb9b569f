"""Showing text, blocks and figures.

Streamlit reads Markdown in labels, alerts, captions and ``st.table``. Text that can hold a user's
words therefore goes through this module, as escaped HTML, and through nothing else.
"""

import base64
import html
import io
import threading
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple
from xml.etree import ElementTree

import pandas as pd
import streamlit as st

from ...kb.spreadsheet import to_csv
from .. import reports
from ..output import printable
from ..reports.blocks import Block
from ..reports.html import blocks_html

if TYPE_CHECKING:
    from ..figures.canvas import Plot

_REPORT_STYLE = Path(reports.__file__).with_name("report.css")
# Matplotlib's style is shared by all threads, and each browser tab has its own thread.
_DRAWING = threading.Lock()


class Figures(NamedTuple):
    """Figures as SVG by their names, and a zip file of them with their numbers."""

    drawings: dict[str, str]
    archive: bytes


def message(kind: Literal["error", "warning", "notice", "success"], *texts: str) -> None:
    """Show texts in one coloured box, and nothing if there are none."""
    if texts:
        role = "alert" if kind == "error" else "status"
        lines = "".join(f"<p>{_escaped(text)}</p>" for text in texts)
        st.html(f'<div class="mixlife message {kind}" role="{role}">{lines}</div>')


def note(text: str) -> None:
    """Show a line of small print."""
    st.html(f'<div class="mixlife"><p class="note">{_escaped(text)}</p></div>')


def blocks(*parts: Block) -> None:
    """Show the blocks of a report."""
    if parts:
        st.html(f'<div class="mixlife">{printable(blocks_html(parts))}</div>')


def picture(svg: str, name: str) -> None:
    """Show an SVG. The browser sets its text, so a name in any script has its letters."""
    data = base64.b64encode(_xml(svg).encode()).decode()
    source = f"data:image/svg+xml;base64,{data}"
    st.html(f'<div class="mixlife"><img alt="{_escaped(name)}" src="{source}"></div>')


def chart(figure: str) -> None:
    """Show a figure of the HTML report. Streamlit drops inline SVG, so it becomes a picture."""
    element = ElementTree.fromstring(_xml(figure))
    svg, caption = element
    style = ElementTree.SubElement(svg, "style")
    style.text = _REPORT_STYLE.read_text(encoding="utf-8") + "svg { font-family: sans-serif; }"
    svg.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "width": "840"}
    picture(ElementTree.tostring(svg, encoding="unicode"), svg.attrib["aria-label"])
    note(caption.text or "")


def drawn(plots: Callable[[], Mapping[str, "Plot"]]) -> Figures:
    """Draw figures, and keep the files that ``--figures`` would write."""
    from ..figures.canvas import files_of

    with _DRAWING:
        files = files_of(made := plots(), "svg")
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in sorted(files):
            archive.writestr(name, files[name])
    drawings = {name: files[f"{name}.svg"].decode() for name in made}
    return Figures(drawings, content.getvalue())


def download(label: str, name: str, content: Callable[[], str | bytes], key: str) -> None:
    """Offer a file, which is made only when it is asked for."""
    st.download_button(label, content, name, key=key, on_click="ignore", icon=":material/download:")


def download_csv(label: str, name: str, frame: pd.DataFrame, key: str) -> None:
    """Offer a frame as the CSV of ``--format csv``, marked as UTF-8 for spreadsheets."""
    download(label, name, lambda: to_csv(frame).encode("utf-8-sig"), key)


def _xml(text: str) -> str:
    """Replace the characters that no XML may hold."""
    return printable(text).translate({0xFFFE: 0xFFFD, 0xFFFF: 0xFFFD})


def _escaped(text: str) -> str:
    return html.escape(printable(text))
