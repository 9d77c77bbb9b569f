"""The screening report as one self-contained, printable page, with the decision first."""

import base64
import datetime
import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from ...kb.checks import check_choice
from ...kb.messages import counted, naming
from ...models.printed_units import printed_in
from ...models.screening import Screening
from ...models.wording import sentence
from .. import output
from . import provenance
from .blocks import SECTIONS, Block
from .charts import MAX_CURVES, curves, ranges
from .production import control_charts
from .resistance import chloride_block
from .screening import long_sections, strength_only, treatment_in_play

#: The report holds this many mixes.
MAX_MIXES = 1000
#: The first page has room for about this many lines of mixes, and characters of warnings.
_FIRST_LINES, _FIRST_WARNINGS = 17, 480
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["cell"] = output.cell


def blocks_html(blocks: Iterable[Block]) -> str:
    """Return the blocks as escaped HTML sections, for ``report.css`` to style."""
    parts: Any = _TEMPLATES.get_template("parts.html").module
    return "".join(f"<section>{parts.section(block)}</section>" for block in blocks)


def charts(found: Screening) -> dict[str, str]:
    """Return the figures, each by the name of the section that it belongs under."""
    parts: Any = _TEMPLATES.get_template("parts.html").module
    drawn = {}
    if found.verdicts:
        from .verdicts import leading

        if lives := curves(found, leading(found, _first_rows(found))):
            drawn["working"] = parts.curve_chart(lives)
    if control := control_charts(found.runs):
        drawn["production"] = parts.control_chart(control)
    if spans := ranges(found.assessment):
        drawn["chloride"] = parts.range_chart(spans)
    return drawn


def html_report(
    found: Screening, title: str, sections: Collection[str] | None = None, units: str = "si"
) -> str:
    """Return the page. It has no script, and loads nothing from anywhere.

    Parameters
    ----------
    title : str
        Where the mixes came from, such as the name of their file.
    sections : collection of str, optional
        The sections to follow the first page and its warnings. By default, all but the
        nearest records, and MICP only if a treatment is in play. With none, the notices on how
        the table was read are left out too, but a refused row is still named.
    units : {"si", "us"}

    Notes
    -----
    The first page has the title block, the recommendation, the table and one figure. If the mixes
    are too many for it, it has the best ranked and those that the recommendation names, and the
    whole table follows. The file holds the first 1,000 mixes. These are the sections:

    - ``working`` gives β, the range of each life, and the reasons in full.
    - ``production`` gives the characteristic values and the control charts.
    - ``chloride`` draws Dnssm over its classes, and gives charge passed and resistivity.
    - ``strength`` gives strength and carbonation.
    - ``nearest`` lists the nearest published records.
    - ``micp`` summarises the treatment results on record, and lists those for chloride and all of
      your own. It is included by default with a what-if, or with treated specimens.
    - ``assumptions`` gives the predictors' scores, and each assumption with its source.
    - ``inputs`` shows the mixes as they were read.
    - ``citations`` lists the standards, the data and the versions.
    """
    check_choice("units", units, ("si", "us"))
    for name in sections or ():
        check_choice("section", name, SECTIONS)
    chosen = _usual_sections(found) if sections is None else set(sections)
    if found.application:
        chosen.add("micp")
    with printed_in(units), naming(_in_plain_words, terminal=False):
        return _page(found, title, chosen)


def html_page(
    heading: str, source: str, first: Block, drawings: Iterable[bytes], others: Iterable[Block]
) -> str:
    """Return any other report as such a page, with its SVG `drawings` under the first block."""
    images = (base64.b64encode(svg).decode() for svg in drawings)
    tag = Markup('<img src="data:image/svg+xml;base64,{}" alt="{}">')
    return _TEMPLATES.get_template("report.html").render(
        heading=heading,
        source=source,
        fields=[("Input", source), ("Date", datetime.date.today().isoformat())],
        first=first,
        figure=Markup().join(tag.format(image, heading) for image in images),
        blocks=[(block, "") for block in others],
        omitted=0,
    )


def _usual_sections(found: Screening) -> set[str]:
    return set(SECTIONS) - ({"nearest"} if treatment_in_play(found) else {"nearest", "micp"})


def _in_plain_words(name: str, value: object = None) -> str:
    """Name an argument for a reader who does not run mixlife: "cover_mm" is "the cover"."""
    for unit in ("_mm", "_years", "_days", "_c", "_pct"):
        name = name.removesuffix(unit)
    return f"the {name.replace('_', ' ')}"


def _page(found: Screening, title: str, chosen: set[str]) -> str:
    drawn, count = charts(found), len(found.assessment)
    first, rest = _first_page(found, with_notices=bool(chosen))
    figure = _first_figure(found, drawn)
    sections = long_sections(found, MAX_MIXES, set(SECTIONS) - chosen)
    if "inputs" in chosen:
        sections["inputs"] = [provenance.inputs_block(found, MAX_MIXES)]
    if "citations" in chosen:
        sections["citations"] = [
            provenance.standards_block(found),
            provenance.citations_block(found, sections),
            provenance.versions_block(found),
        ]
    blocks = [(block, "") for block in rest]
    for name, own in sections.items():
        chart = drawn.get(name, "")
        blocks += [(own[0], "" if chart == figure else chart), *((b, "") for b in own[1:])]
    return _TEMPLATES.get_template("report.html").render(
        heading=(found.project and found.project.get("title")) or "Concrete mix screening",
        source=title,
        fields=_title_block(found, title),
        first=first,
        figure=figure,
        blocks=blocks,
        omitted=max(count - MAX_MIXES, 0),
    )


def _title_block(found: Screening, source: str) -> list[tuple[str, str]]:
    project, count = found.project, len(found.assessment)
    given = {} if project is None else project.settings
    names = ("client", "element", "reference", "revision")
    fields = [(name, given[name]) for name in names if name in given]
    fields += [
        ("input", f"{source}, {counted(count, 'mix', 'mixes')}"),
        ("date", datetime.date.today().isoformat()),
    ]
    # These two stay, blank if need be, to be signed.
    fields += [(name, given.get(name, "")) for name in ("prepared_by", "checked_by")]
    return [(sentence(name.replace("_", " ")), str(text)) for name, text in fields]


def _first_rows(found: Screening) -> int:
    """How many mixes the first page has room for. Long names and reasons take several lines."""
    table = _leading_block(found, MAX_CURVES).table
    assert table is not None
    folding = [name for name in ("Mix", "Supplier") if name in table]
    sizes = [table[name].str.len() for name in (*folding, table.columns[-1])]
    widths = [min(size.max(), most) for size, most in zip(sizes[:-1], (20, 12), strict=False)]
    room = 79 if "90 % range" in table else 84
    widths.append(max(room - sum(widths) - 6 * (table.shape[1] - len(sizes)), 10))
    lines = (
        max(math.ceil(size / width) for size, width in zip(row, widths, strict=True))
        for row in zip(*sizes, strict=True)
    )
    return max(sum(total <= _FIRST_LINES for total in accumulate(lines)), 3)


def _leading_block(found: Screening, rows: int) -> Block:
    if found.verdicts:
        from .verdicts import answer_block

        return answer_block(found, rows)
    lead = "No requirement was given, so there is no verdict and no recommendation."
    shown = range(min(rows, len(found.assessment)))
    return replace(chloride_block(found, shown, details=False), lead=lead)


def _first_page(found: Screening, with_notices: bool) -> tuple[Block, list[Block]]:
    """Return the block of the first page, and the mixes and warnings that it has no room for."""
    rows, count = _first_rows(found), len(found.assessment)
    first, whole = _leading_block(found, rows), _leading_block(found, MAX_MIXES)
    rest = [replace(whole, title="All mixes", lead="", remarks=())] if count > rows else []
    sizes = accumulate(max(len(text), 80) for text in first.remarks)
    kept = first.remarks[: sum(size <= _FIRST_WARNINGS for size in sizes)]
    later = whole.remarks if count > rows else whole.remarks[len(kept) :]
    read = found.reading if with_notices else replace(found.reading, notes=[])
    warnings = [*read.warnings(), *later]
    said = [f"The other {count - rows:,} of the {count:,} mixes follow."] if count > rows else []
    if found.reading.problems:
        said.append("Some rows of the input were refused, and are not judged.")
    if warnings:
        said.append("More warnings follow." if kept else "Warnings follow.")
        rest.append(Block("Warnings", remarks=warnings))
    return replace(first, remarks=kept, notes=[*first.notes, " ".join(said)]), rest


def _first_figure(found: Screening, drawn: dict[str, str]) -> str:
    """The reliability if there is a life, else a single control chart, else the ranges."""
    if "working" in drawn:
        return drawn["working"]
    if "production" in drawn and len(found.runs) == 1:
        return drawn["production"]
    if strength_only(found):
        return ""
    parts: Any = _TEMPLATES.get_template("parts.html").module
    order = found.verdicts.order if found.verdicts else None
    spans = ranges(found.assessment, _first_rows(found), order)
    return parts.range_chart(spans) if spans else ""
