"""Trial mixes as blocks of a report: what to cast, the recipes, and what the tests must give."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import floor
from typing import Any

import pandas as pd

from ...kb.cements import parse_cement
from ...kb.messages import argument
from ...kb.mix.conditions import CARBONATION_TEST
from ...kb.vocabulary import ADDITIONS, MIX_QUANTITIES
from ...models.design import Design
from ...models.design.aims import carbonation_target, on_median_front, with_site
from ...models.design.obstacles import requirement_names, scaling_caps
from ...models.life.project import StrengthClass
from ...models.printed_units import amount, figure, replaced, unit_name
from ...models.verdicts.findings import material_name
from ...models.wording import beta_text, sentence
from .. import output
from .assumptions import assumption_block
from .blocks import Block
from .predictions import remarks

_ROLES = {"first trial": "first", "wetter": "wetter", "drier": "drier"}


def design_blocks(design: Design, details: bool = False) -> list[Block]:
    """Return the report on trial mixes. `details` adds the requirements' cost, and assumptions."""
    title = f"Trial mixes · {design.project.describe()}"
    blocks = [Block(title, notes=_answer(design)), _recipes(design)]
    if details:
        blocks += [_limits(design), assumption_block(design.assumptions)]
    return blocks


def _answer(design: Design) -> list[str]:
    mixes, project = design.mixes, design.project
    first = mixes.iloc[0]
    bracket = mixes[mixes["trade_off"].isin(["wetter", "drier"])]
    beside = " and ".join(f"{row.mix} ({row.trade_off})" for row in bracket.itertuples())
    lines = [
        f"Cast T1: {amount(first['binder_kg_m3'], 'kg/m³')} of {_binder(first)}, at w/b "
        f"{first['w_b']:.2f}, with {_carbon(first['co2_kg_m3'])}. Cast {beside} beside it, "
        "and take the leanest that passes.",
        _must_reach(design),
    ]
    if design.forced_by:
        cover = design.ordinary_cover_mm
        lines.append(
            "This is a richer mix than is usual, forced by "
            f"{requirement_names(design.forced_by, project)}."
            + (f" An ordinary mix would do at {amount(cover, 'mm')} of cover." if cover > 0 else "")
        )
    elif design.governed_by:
        lines.append(f"T1 is set by {requirement_names(design.governed_by, project)}.")
    added = any(first.get(f"{name}_kg_m3") for name in ADDITIONS)
    by_k_value = added and project.get("additions") == "by k-value"
    if by_k_value and "limits" in (design.forced_by or design.governed_by):
        lines[-1] += (
            " These count additions by k-value. If your national rules count them whole, set "
            'additions = "in full" in a project file.'
        )
    lines += _assumed(design)
    if len(design.proven):
        name, carbon = design.proven.iloc[0]
        having = f", with {_carbon(carbon)}" if carbon > 0 else ""
        lines.append(f"Your own mix {name} meets the requirement already{having}.")
    return lines


def _assumed(design: Design) -> list[str]:
    """Say which aims are mixlife's own, and no part of the standard."""
    project, said = design.project, []
    if on_median_front(project):
        site = with_site(project)
        said.append(
            f"Steel is assumed hardly to corrode in {'/'.join(project.column('trial_front'))}, so "
            "only the median carbonation front is kept within the cover "
            f"({amount(site.site('cover_mm'), 'mm')}, for {site.life_years:g} years), and no "
            "carbonation test is asked for. A measured depth would still be screened at β "
            f"{project.value('target_beta'):g}."
        )
    if salted := "/".join(project.limit("trial_additions_as")):
        caps = f"the caps that ACI 318 sets for F3: {scaling_caps()}"
        said.append(
            f"Against scaling in {salted}, the additions keep within {caps}. These are borrowed, "
            "and your national rules may allow more."
            if "scaling" in set(design.limits["requirement"])
            else f"Test the trials for scaling in {salted}: they may exceed {caps}."
        )
    return said


def _carbon(kg_m3: float) -> str:
    return f"{amount(kg_m3, 'kg/m³', '.0f')} of CO₂e"


def _binder(mix: pd.Series[Any]) -> str:
    parts = [
        f"{output.dosage(100 * mix[f'{name}_kg_m3'] / mix['binder_kg_m3'])} {material_name(name)}"
        for name in ADDITIONS
        if mix.get(f"{name}_kg_m3")
    ]
    return " and ".join([mix["cement_type"], *parts])


def _must_reach(design: Design) -> str:
    first, results = design.mixes.iloc[0], []
    if (mean := first["strength_needed"]) > 0:
        results.append(f"a mean of {amount(mean, 'MPa', '.3g')} on {first['specimen']}s at 28 days")
    if 0 < first["dnssm_needed"] < 100:
        results.append(f"a Dnssm of {_limit(first['dnssm_needed'])} or less at 28 days")
    if (depth := design.carbonation_depth_needed) > 0:
        days, co2 = CARBONATION_TEST
        test = f"EN 12390-12 ({days:g} days at {co2:g} % CO₂)"
        results.append(f"at most {amount(depth, 'mm')} of carbonation by {test}")
    charge, resistivity = design.project.max_charge, design.project.min_resistivity
    results += [f"a charge of at most {charge:g} C"] if charge else []
    results += [f"a resistivity of at least {resistivity}"] if resistivity else []
    said = f"A trial must give {'; '.join(results)}." if results else ""
    if charge or resistivity:
        said += " Charge and resistivity are not predicted, so the mixes are not aimed at them."
    return said


def _short(value: float) -> str:
    return f"{value:.1f}" if value < 9.95 else f"{value:.0f}"


def _limit(dnssm: float) -> str:
    return f"{floor(10 * dnssm + 1e-9) / 10:.1f}" if dnssm < 100 else "any"


def _recipes(design: Design) -> Block:
    mixes, project = design.mixes, design.project
    cements = [name.removeprefix("CEM ").split(" ") for name in mixes["cement_type"]]
    classes = [parse_cement(name).strength_class for name in mixes["cement_type"]]
    rows = {"": [_ROLES.get(label, "other") for label in mixes["trade_off"]]}
    european = mixes["cement_type"].str.startswith("CEM ").all()
    rows["Cement, CEM" if european else "Cement"] = [
        words[0] if european else str(parse_cement(name).family)
        for words, name in zip(cements, mixes["cement_type"], strict=True)
    ]
    if any(classes):
        rows["  class"] = [f"{each:g}" if each else "–" for each in classes]

    def add(label: str, column: str, text: Callable[[float], str]) -> None:
        if mixes[column].fillna(0).any():
            rows[label] = [text(x) if x and x == x else "–" for x in mixes[column]]

    def add_range(label: str, name: str, text: Callable[[float], str]) -> None:
        ends = zip(mixes[f"{name}_low"], mixes[f"{name}_high"], strict=True)
        rows[label] = [f"{text(a)}–{text(b)}" if a > 0 else "–" for a, b in ends]

    mass, volume = unit_name("kg/m³").split("/")
    add("w/b", "w_b", "{:.2f}".format)
    for column in design.recipes:
        if column.endswith("_kg_m3") and column != "binder_kg_m3":
            label = f"{MIX_QUANTITIES[column].label.capitalize()}, {mass}"
            add(label, column, partial(figure, unit="kg/m³"))
    add("Air, %", "air_pct", "{:g}".format)
    add(f"CO₂e, {mass}", "co2_kg_m3", partial(figure, unit="kg/m³", spec=".0f"))
    currency = project.get("currency")
    price = partial(figure, unit="per m³", spec=",.1f")
    add(f"Cost, {currency}" if currency else "Cost", "cost_per_m3", price)
    strength = partial(figure, unit="MPa", spec=".0f")
    add(f"Strength, {unit_name('MPa')}", "strength", lambda mean: f"~{strength(mean)}")
    if replaced("MPa"):  # a range in psi is too wide for its column
        add("  90 % range, from", "strength_low", strength)
        add("  to", "strength_high", strength)
    else:
        add_range("  90 % range", "strength", strength)
    if chloride := mixes["dnssm_needed"].notna().any():
        add("Dnssm", "dnssm", "~{:.1f}".format)
        add_range("  90 % range ", "dnssm", _short)
        add("  must be at most", "dnssm_needed", _limit)
    target = carbonation_target(project)
    add("Carbonation β", "carbonation_beta", lambda beta: f"~{beta_text(beta, target)}")

    names = list(mixes["mix"])
    table = pd.DataFrame([[label, *cells] for label, cells in rows.items()], columns=["", *names])
    others = mixes[~mixes["trade_off"].isin(_ROLES)]
    lines = [f"{mix['mix']}: {mix['trade_off']} ({_binder(mix)})." for _, mix in others.iterrows()]
    lines += remarks(names, ([note] if note else [] for note in mixes["notes"]))
    notes = _notes(design, chloride)
    if not any(design.calibrated_on.values()):
        notes.append("To narrow the ranges, give a file of your own mixes.")
    by_cubes = isinstance(project.strength, StrengthClass) and european
    if by_cubes and mixes["specimen"][0] != "cube" and not project.get("specimen"):
        cubes = argument("specimen", "cube")
        notes.append(f"If you test cubes, give {cubes}: the aim and the mix may change.")
    return Block(f"One {volume} of each", table, names, notes, lines)


def _notes(design: Design, chloride: bool) -> list[str]:
    project, first = design.project, design.mixes.iloc[0]
    said = ["~ marks a predicted median."]
    if chloride:
        said.append("Dnssm is the NT Build 492 migration coefficient, in 10⁻¹² m²/s.")
    if pd.notna(first["carbonation_beta"]):
        said.append(f"β is the reliability index, whose target is {carbonation_target(project):g}.")
    said.append("Workability is not modelled: adjust the superplasticizer in the trial.")
    labels = {"dnssm": "Dnssm", "strength": "strength"}
    notes = [" ".join(said)]
    notes += [
        f"The {labels[name]} is calibrated on {records}."
        for name, records in design.calibrated_on.items()
        if records
    ]
    return notes


def _limits(design: Design) -> Block:
    rows = [
        (
            sentence(requirement_names([name], design.project).split(" (")[0]),
            f"{count:,}",
            figure(carbon, "kg/m³", ".0f"),
        )
        for name, count, carbon in design.limits.itertuples(index=False)
    ]
    headers = ["Requirement", "Candidates that meet it", "CO₂e without it"]
    note = f"Of {design.tried:,} candidates inside the data, {design.promising:,} meet them all."
    note += " The CO₂e is the least with no more binder than T1 has."
    return Block(
        "What holds the carbon up", pd.DataFrame(rows, columns=headers), headers[1:], [note]
    )
