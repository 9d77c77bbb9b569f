"""What lets a handed-over report be checked: its inputs, standards, citations and versions."""

import importlib.metadata
import platform
from collections.abc import Collection

import pandas as pd

from ...kb.lookup.citations import citation_lines
from ...kb.lookup.statements import sql
from ...kb.paths import constants
from ...kb.scales import resistivity_scale, scale
from ...kb.vocabulary import MIX_QUANTITIES, MIX_TEXT, PROPERTIES
from ...models.printed_units import amount, replaced
from ...models.screening import Screening
from .. import output
from .blocks import Block
from .screening_details import NEAREST_FOR

_LIBRARIES = ("mixlife", "numpy", "pandas", "scipy")


def _with_unit(value: float, unit: str) -> str:
    return amount(value, unit) if replaced(unit) else f"{output.number(value)} {unit}".strip()


def inputs_block(found: Screening, limit: int) -> Block:
    """List each mix as it was read, so that the page can be checked against the file."""
    rows = []
    mixes = found.assessment.mixes.assign(mix=found.assessment.names).head(limit)
    results = dict(list(found.results[found.results["number"] < limit].groupby("number")))
    for number, mix in enumerate(mixes.to_dict("records")):
        parts = [str(mix[name]) for name in ("supplier", *MIX_TEXT) if pd.notna(mix[name])]
        # A share is left out where the mass is known.
        given = [name for name in MIX_QUANTITIES if mix[name] > 0]
        masses = {name.replace("_kg_m3", "_pct") for name in given if name.endswith("_kg_m3")}
        parts += [
            f"{quantity.label} {_with_unit(mix[name], quantity.unit)}"
            for name, quantity in MIX_QUANTITIES.items()
            if name in given and name not in masses
        ]
        tests = [
            f"{test['property'].replace('_', ' ')} {test['qualifier'].strip('=')}"
            f"{_with_unit(test['value'], PROPERTIES[test['property']].unit)}"
            + (f" at {test['age_days']:g} d" if test["age_days"] > 0 else "")
            for test in (results[number].to_dict("records") if number in results else ())
        ]
        rows.append((mix["mix"], ", ".join(parts), "\n".join(tests) or "–"))
    table = pd.DataFrame(rows, columns=["Mix", "As read", "Results given"])
    return Block("Inputs", table)


def citations_block(found: Screening, sections: Collection[str]) -> Block:
    """Cite the collections behind the predictions, and the records that these sections show."""
    keys = set(found.micp["source"]) if "micp" in sections else set()
    if "nearest" in sections:
        keys |= set(found.nearest(limit=NEAREST_FOR)["source"])
    return Block("Citations", remarks=citation_lines(keys | set(_collections(found)), found.db))


def _collections(found: Screening) -> list[str]:
    marks = ", ".join("?" * len(found.models))
    statement = f"SELECT DISTINCT collection FROM measurement WHERE property IN ({marks})"
    return sql(statement, list(found.models), found.db)["collection"].tolist()


def versions_block(found: Screening) -> Block:
    """Name the software and the data, so that the report can be made again."""
    software = [f"{name} {importlib.metadata.version(name)}" for name in _LIBRARIES]
    lines = [f"Software: {', '.join(software)}, Python {platform.python_version()}."]
    lines += [
        f"Data for {PROPERTIES[name].label}: {summary.records:,} records, hash {summary.data_hash}."
        for name, model in found.models.items()
        for summary in [model.summary]
    ]
    return Block("Versions", remarks=lines)


def standards_block(found: Screening) -> Block:
    """Cite the standards and the models that this screening used."""
    assessment, verdicts, project = found.assessment, found.verdicts, found.project
    used = {"nt_build_492": True, "astm_c1202": assessment.charge.done.any()}
    used["en_1990"] = bool(found.runs)
    if verdicts and project:
        european = bool(project.exposure) and project.table.name == "EN 206"
        used |= {
            "fib_34": any(verdicts.lives.mechanism),
            "en_206": european,
            "en_1992": european and bool(project.least_cover_mm),
            "aci_318": project.table.name == "ACI 318",
            "life_365": pd.notna(verdicts.costs.life_cycle).any(),
        }
    lines = [text for name, text in constants("standards").items() if used.get(name)]
    if project and project.get("limits") not in ("EN 206", "ACI 318", "own"):
        lines.append(f"Limits of {project.table.name}: {project.table.source}")
    lines.append(f"Classes of Dnssm: {scale('dnssm').source}")
    test = assessment.resistivity
    scales = map(resistivity_scale, test.method[test.done], test.specimen[test.done])
    lines += dict.fromkeys(f"Classes of resistivity: {own.source}" for own in scales if own)
    note = "The standards' figures were read second-hand. Check them against the texts in force."
    return Block("Standards", remarks=lines, notes=[note])
