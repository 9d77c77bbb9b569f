"""The screening report as one self-contained, printable page."""

import datetime
import importlib.metadata
import math
import platform
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from ...kb.lookup.citations import cited_sources
from ...kb.lookup.queries import sql
from ...kb.scales import scale
from ...kb.vocabulary import MIX_QUANTITIES, MIX_TEXT, PROPERTIES
from ...models.assessment import Assessment
from ...models.screening import Screening
from .. import output
from .blocks import Block
from .production import control_charts
from .screening import NEAREST_FOR, screening_blocks

#: The page holds this many mixes, and draws this many ranges and curves.
MAX_MIXES, MAX_RANGES, MAX_CURVES = 1000, 40, 8
_LIBRARIES = ("mixlife", "numpy", "pandas", "scipy")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def blocks_html(blocks: Iterable[Block]) -> str:
    """Return the blocks as escaped HTML sections, for ``report.css`` to style."""
    parts: Any = _TEMPLATES.get_template("parts.html").module
    return "".join(f"<section>{parts.section(block)}</section>" for block in blocks)


def charts(found: Screening) -> dict[int, str]:
    """Return the figures, each by the position of the screening block that it belongs under."""
    parts: Any = _TEMPLATES.get_template("parts.html").module
    curves, ranges = _curves(found), _ranges(found.assessment)
    drawn, position = {0: parts.curve_chart(curves)} if curves else {}, int(bool(found.project))
    if control := control_charts(found.runs):
        drawn[position] = parts.control_chart(control)
    return drawn | ({position + bool(found.runs): parts.range_chart(ranges)} if ranges else {})


def html_report(found: Screening, title: str) -> str:
    """Return the page. It has no script, and loads nothing from anywhere."""
    blocks = screening_blocks(found, MAX_MIXES, with_assumptions=True)
    return _TEMPLATES.get_template("report.html").render(
        title=title,
        date=datetime.date.today().isoformat(),
        count=len(found.assessment),
        shown=min(len(found.assessment), MAX_MIXES),
        blocks=[*blocks, _inputs(found), _citations(found), _versions(found)],
        charts=charts(found),
    )


def _ranges(found: Assessment) -> dict[str, Any] | None:
    """Place each range and class band on a logarithmic axis that runs from 0 to 1."""
    dnssm, classes = found.dnssm, scale("dnssm")
    mixes = np.flatnonzero(~np.isnan(dnssm.value))[:MAX_RANGES]
    if not len(mixes):
        return None
    low, high = min(1.0, 0.9 * dnssm.low[mixes].min()), max(30.0, 1.1 * dnssm.high[mixes].max())

    def at(value: float) -> float:
        return round(math.log(value / low) / math.log(high / low), 4)

    edges = [low, *classes.limits, high]
    return {
        "count": len(found),
        "bands": list(zip(classes.names, map(at, edges), map(at, edges[1:]), strict=False)),
        "ticks": [(f"{value:g}", at(value)) for value in (1, *classes.limits, 30)],
        "rows": [
            {
                "mix": found.names[mix],
                "measured": dnssm.measured[mix],
                "outside": dnssm.outside[mix],
                "at": [at(end[mix]) for end in (dnssm.low, dnssm.value, dnssm.high)],
            }
            for mix in mixes
        ],
    }


def _curves(found: Screening) -> dict[str, Any] | None:
    """Place the reliability of the best-ranked mixes, with β from −1 to 4, on axes from 0 to 1."""
    verdicts = found.verdicts
    if not verdicts:
        return None
    from ...models.verdicts.judging import reliability_curves

    best = verdicts.order[~np.isnan(verdicts.lives.beta[verdicts.order])][:MAX_CURVES]
    if not len(best):
        return None
    curves = reliability_curves(found.assessment, verdicts.project, best)
    last, target = curves["year"].max(), verdicts.project.value("target_beta")
    curves = curves.assign(x=curves["year"] / last, y=(curves["beta"].clip(-9, 9) + 1) / 5)
    return {
        "lines": [
            (name, points[["x", "y"]].round(4).to_numpy().tolist())
            for name, points in curves.groupby("mix", sort=False)
        ],
        "years": [(f"{last * share:g}", share) for share in (0, 0.25, 0.5, 0.75, 1)],
        "betas": [(str(beta).replace("-", "−"), (beta + 1) / 5) for beta in range(-1, 5)],
        "target": (f"{target:g}", (target + 1) / 5),
    }


def _inputs(found: Screening) -> Block:
    """List each mix as it was read, so that the page can be checked against the file."""
    rows = []
    mixes = found.assessment.mixes.assign(mix=found.assessment.names).head(MAX_MIXES)
    results = dict(list(found.results[found.results["number"] < MAX_MIXES].groupby("number")))
    for number, mix in enumerate(mixes.to_dict("records")):
        parts = [str(mix[name]) for name in MIX_TEXT if pd.notna(mix[name])]
        # A share is left out where the mass is known.
        given = [name for name in MIX_QUANTITIES if mix[name] > 0]
        masses = {name.replace("_kg_m3", "_pct") for name in given if name.endswith("_kg_m3")}
        parts += [
            f"{quantity.label} {output.number(mix[name])} {quantity.unit}".strip()
            for name, quantity in MIX_QUANTITIES.items()
            if name in given and name not in masses
        ]
        tests = [
            f"{test['property'].replace('_', ' ')} {test['qualifier'].strip('=')}"
            f"{output.number(test['value'])} {PROPERTIES[test['property']].unit}"
            + (f" at {test['age_days']:g} d" if test["age_days"] > 0 else "")
            for test in (results[number].to_dict("records") if number in results else ())
        ]
        rows.append((mix["mix"], ", ".join(parts), "\n".join(tests) or "–"))
    table = pd.DataFrame(rows, columns=["Mix", "As read", "Results given"])
    reading = found.reading
    return Block("Inputs", table, remarks=[*reading.notes, *reading.problem_lines()])


def _citations(found: Screening) -> Block:
    keys = {*found.nearest(limit=NEAREST_FOR)["source"], *found.micp["source"]}
    cited = cited_sources(keys | set(_collections(found)), found.db)
    lines = [
        f"{row['source']}: {row['citation']}." + (f" doi:{row['doi']}" if row["doi"] else "")
        for row in cited.astype(object).where(cited.notna(), None).to_dict("records")
    ]
    note = "For every source behind a model: mixlife cite --property dnssm"
    return Block("Citations", remarks=lines, notes=[note])


def _collections(found: Screening) -> list[str]:
    marks = ", ".join("?" * len(found.models))
    statement = f"SELECT DISTINCT collection FROM measurement WHERE property IN ({marks})"
    return sql(statement, list(found.models), found.db)["collection"].tolist()


def _versions(found: Screening) -> Block:
    software = [f"{name} {importlib.metadata.version(name)}" for name in _LIBRARIES]
    lines = [f"Software: {', '.join(software)}, Python {platform.python_version()}."]
    lines += [
        f"Data for {PROPERTIES[name].label}: {summary.records:,} records, hash {summary.data_hash}."
        for name, model in found.models.items()
        for summary in [model.summary]
    ]
    return Block("Versions", remarks=lines)
