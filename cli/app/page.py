"""What a tab shows for one state of its form, and the files that go with exactly that."""

import base64
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple
from xml.etree import ElementTree

import pandas as pd
from htmltools import HTML, TagChild, TagList, tags

from ...kb.messages import MixlifeError, listening, naming
from ...kb.spreadsheet import csv_file
from .. import reports
from ..output import MAX_TABLE_ROWS, printable
from ..reports.blocks import Block
from ..reports.html import blocks_html
from .fields import button, note, row
from .labels import as_field

if TYPE_CHECKING:
    from ..figures.canvas import Plot

Kind = Literal["error", "warning", "notice", "success"]
_REPORT_STYLE = Path(reports.__file__).with_name("report.css")
# Matplotlib's style is shared by all threads, and each tab has its own thread.
_DRAWING = threading.Lock()


class Figure(NamedTuple):
    """A figure as SVG, and its numbers as CSV if it has any."""

    svg: bytes
    numbers: bytes | None = None


class Page:
    """The content of a tab's slots, and a maker for each file that it offers."""

    def __init__(self) -> None:
        self.slots: defaultdict[str, list[TagChild]] = defaultdict(list)
        self.files: dict[str, Callable[[], str | bytes]] = {}

    def html(self) -> dict[str, str]:
        """Return each slot's HTML."""
        return {name: printable(str(TagList(*parts))) for name, parts in self.slots.items()}

    def add(self, *parts: TagChild, slot: str = "result") -> None:
        """Show something."""
        self.slots[slot] += parts

    def message(self, kind: Kind, *texts: str, slot: str = "messages") -> None:
        """Show texts in one coloured box, each once, and nothing if there are none."""
        if texts:
            lines = [tags.p(text) for text in dict.fromkeys(texts)]
            role = "alert" if kind == "error" else "status"
            self.add(tags.div(lines, class_=f"message {kind}", role=role), slot=slot)

    def blocks(self, *blocks: Block, slot: str = "result") -> None:
        """Show the blocks of a report."""
        self.add(HTML(blocks_html(blocks)), slot=slot)

    def omitted(self, count: int, noun: str) -> None:
        """Say so if a table could not hold all of its rows."""
        if count > MAX_TABLE_ROWS:
            self.message(
                "notice", f"Showing {MAX_TABLE_ROWS} of {count:,} {noun}. The CSV has all."
            )

    def offer(
        self, words: str, name: str, make: Callable[[], str | bytes], slot: str = "downloads"
    ) -> None:
        """Offer a file, which is made only when it is asked for."""
        self.files[name] = make
        self.add(button(words, "download", name), slot=slot)

    def offer_csv(self, words: str, name: str, frame: Callable[[], pd.DataFrame]) -> None:
        """Offer the CSV of ``--format csv``, as a file for a spreadsheet."""
        self.offer(words, name, lambda: csv_file(frame()))

    def figures(self, figures: Mapping[str, Figure], slot: str = "result") -> None:
        """Show figures, each with its own downloads. The browser makes the PNG from the SVG."""
        for name, (svg, numbers) in figures.items():
            source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
            forms = {"png": ("PNG", svg), "svg": ("SVG", svg), "csv": ("Its numbers", numbers)}
            buttons = []
            for suffix, (words, content) in forms.items():
                if content is not None:
                    self.files[f"figure-{name}.{suffix}"] = content.__bytes__
                    buttons.append(button(words, "download", f"figure-{name}.{suffix}"))
            self.add(tags.figure(tags.img(src=source, alt=name), row(*buttons)), slot=slot)

    def chart(self, name: str, html: str) -> None:
        """Show a figure of the HTML report, as an SVG that can stand alone."""
        svg, caption = ElementTree.fromstring(_xml(html))
        style = ElementTree.SubElement(svg, "style")
        style.text = _REPORT_STYLE.read_text(encoding="utf-8") + "svg { font-family: sans-serif; }"
        *_, width, height = svg.attrib["viewBox"].split()
        svg.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "width": width, "height": height}
        self.figures({name: Figure(ElementTree.tostring(svg, encoding="utf-8"))})
        self.add(note(caption.text or ""))

    @contextmanager
    def reporting(self, slot: str = "messages", notices: Iterable[str] = ()) -> Iterator[None]:
        """Show the library's notices, and a user's mistake in place of the rest of the block."""
        said = [*notices]
        try:
            with listening(said.append), naming(as_field, terminal=False):
                yield
        except MixlifeError as error:
            self.message("error", str(error), slot=slot)
        except OSError as error:
            text = f"{error.filename or 'A file'}: {error.strerror or error}"
            self.message("error", text, slot=slot)
        self.message("notice", *said, slot=slot)


def drawn(plots: Callable[[], Mapping[str, "Plot"]]) -> dict[str, Figure]:
    """Draw figures as ``--figures`` would."""
    from ..figures.canvas import files_of

    with _DRAWING:
        files = files_of(made := plots(), "svg")
    return {
        name: Figure(_xml(files[f"{name}.svg"].decode()).encode(), files[f"{name}.csv"])
        for name in made
    }


def _xml(text: str) -> str:
    """Replace the characters that no XML may hold."""
    return printable(text).translate({0xFFFE: 0xFFFD, 0xFFFF: 0xFFFD})
