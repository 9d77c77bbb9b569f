"""Prescriptive limits: those of a project's table, with its k-values, or the project's own.

Under EN 206 each addition counts as cement by its k-value, up to its cap. The k-values are 0.4 for
fly ash, 0.6 for slag, 0 for limestone and 2 for silica fume. Silica fume has 1 in XC and XF classes
above w/c 0.45. A blended cement counts whole, and an unnamed cement counts as CEM I.

Silica fume may make up at most 30 kg/m³ of the least cement content; this figure is unconfirmed.
XS3 asks for 340 kg/m³, so the cement and the other additions, by k-value, must come to 310.

Where an addition has no rule, as calcined clay has none, a mix passes if it is within the limits
without counting that addition. It fails if it is outside them even with its whole binder counted.
Between the two, the verdict is "cannot tell".

A figure is rounded as its limit is written, and is called marginal where the rounding decides.
"""

from dataclasses import dataclass, replace
from math import isnan

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Mask, Objects, floats, is_filled
from ...kb.cements import cements_of
from ...kb.mix.composition import SHARE_TOLERANCE
from ...kb.vocabulary import ADDITIONS
from ..life.assumptions import assumption_table
from ..life.limit_tables import LIMITS
from ..life.project import Project
from ..reasons import Reason
from .binder_limits import check_binders
from .findings import REVISE, Finding, Verdict, material_name

#: The cements that have k-values: 0 for those counted as CEM I, 1 as CEM II/A.
_FAMILIES = dict.fromkeys((None, "CEM I", "Portland", "P·I", "P·II"), 0) | dict.fromkeys(
    ("CEM II/A", "Type IL", "P·O"), 1
)


@dataclass(frozen=True)
class CountedCement:
    """Each mix's w/c and cement content, with its additions counted by k-value.

    A blended cement counts whole. An addition that has no rule is named in `no_rule` and is not
    counted; `best_w_c` and `best_cement_kg_m3` then count the whole binder instead.
    `without_fume_kg_m3` leaves out the silica fume, and is NaN where none is counted by k-value.
    """

    w_c: Floats
    cement_kg_m3: Floats
    best_w_c: Floats
    best_cement_kg_m3: Floats
    no_rule: Objects
    by_k_value: Mask
    without_fume_kg_m3: Floats


def counted_cement(mixes: pd.DataFrame, project: Project) -> CountedCement:
    """Count each mix's additions as the project or its table does."""
    table = project.table
    w_b, binder, cement = (floats(mixes, name) for name in ("w_b", "binder_kg_m3", "cement_pct"))
    shares = {name: np.nan_to_num(floats(mixes, f"{name}_pct")) for name in ADDITIONS}
    codes, cements = cements_of(mixes)
    family = np.array([_FAMILIES.get(c.family, -1) for c in cements], dtype=int)[codes]
    no_rule = np.full(len(mixes), None)
    counted, fume = np.full(len(mixes), 100.0), np.zeros(len(mixes))
    if project.get("additions") != "in full":
        counted = cement.copy()
        no_rule[cement + sum(shares.values()) < 100 - SHARE_TOLERANCE] = Reason("unnamed_addition")
        for name, share in shares.items():
            k = np.full(len(mixes), project.value(f"k_{name}"))
            no_rule[np.isnan(k) & (share > 0)] = material_name(name)
            if name in table.counted:
                if f"k_{name}" not in {*project.settings, *table.settings}:
                    k[family < 0] = np.nan
                    reason = Reason("with_this_cement", addition=material_name(name))
                    no_rule[(family < 0) & (share > 0)] = reason
                    if name == "silica_fume" and 0 < len(_dry(project)) == len(project.exposure):
                        wet = 100 * w_b > table.silica_fume["w_c"] * cement
                        k[wet & (family >= 0)] = table.silica_fume["k"]
                share = np.minimum(share, np.array(table.counted[name])[family] * cement)
            counted += np.nan_to_num(k) * share
            if name == "silica_fume":
                fume = np.nan_to_num(k) * share
    best = np.where(is_filled(no_rule) | np.isnan(counted), np.fmax(counted, 100), counted)
    with np.errstate(divide="ignore"):
        w_c, best_w_c = 100 * w_b / counted, 100 * w_b / best
    by_k_value = np.abs(counted - 100) > 1e-6
    without_fume = np.where(fume > 0, binder * (counted - fume) / 100, np.nan)
    return CountedCement(
        w_c,
        binder * counted / 100,
        best_w_c,
        binder * best / 100,
        no_rule,
        by_k_value,
        without_fume,
    )


def least_beside_fume(project: Project) -> float:
    """Return the least cement, in kg/m³, that must remain where silica fume makes up the rest."""
    return project.value("min_cement_kg_m3") - project.table.silica_fume["replaces_at_most_kg_m3"]


def has_limits(project: Project) -> bool:
    """Whether any prescriptive limit applies."""
    by_class = bool(project.exposure) and project.settings.get("limits") != "own"
    return by_class or any(name in project.settings for name in LIMITS)


def check_limits(mixes: pd.DataFrame, counted: CountedCement, project: Project) -> list[Finding]:
    """Check each mix, with its `counted_cement`, against the strictest of each limit."""
    findings = _against_limits(mixes, counted, project)
    dry, own = _dry(project), set(LIMITS) & set(project.settings)
    if 0 < len(dry) < len(project.exposure) and not own and (mixes["silica_fume_pct"] > 0).any():
        # Silica fume counts for less in these classes, so their laxer limits may still decide.
        part = replace(project, exposure=dry)
        in_dry = _against_limits(mixes, counted_cement(mixes, part), part)
        pairs = zip(findings, in_dry, strict=True)
        findings = [max(pair, key=lambda finding: finding.verdict) for pair in pairs]
    for mix, more in check_binders(mixes, project).items():
        findings[mix] = _worst([findings[mix], *more])

    unchecked = tuple(dict.fromkeys(project.limit("unchecked").values()))
    notes = (Reason("unchecked", items=unchecked),) if unchecked else ()
    recalled = tuple(
        f"{whose}'s {assumption_table().get(name, {}).get('label', name.replace('_', ' '))}"
        for name, whose in project.recalled_limits().items()
    )
    if not (notes or recalled):
        return findings
    return [
        each._replace(notes=each.notes + notes, unconfirmed=each.unconfirmed + recalled)
        for each in findings
    ]


def _worst(findings: list[Finding]) -> Finding:
    """Return the first of the worst findings, with the notes of all."""
    worst = max(findings, key=lambda finding: finding.verdict)
    others = (f.reason for f in findings if f.verdict == Verdict.FAILS and f.reason != worst.reason)
    notes = [note for finding in findings for note in finding.notes]
    notes += [Reason("also", reason=reason) for reason in others]
    return worst._replace(notes=tuple(dict.fromkeys(notes)), unconfirmed=findings[0].unconfirmed)


def _against_limits(mixes: pd.DataFrame, counted: CountedCement, project: Project) -> list[Finding]:
    """Each figure is rounded as its limit is written, and is marginal if it needs that."""
    max_w_c, min_cement, min_air = map(project.value, LIMITS)
    of_w_c, of_cement, of_air = (
        {"whose": _whose(project, name), "limit": project.value(name)} for name in LIMITS
    )
    # Half a unit of the limit's last digit. A comparison with a limit that is not set is False.
    over = max_w_c + (0.005 if round(max_w_c, 2) == max_w_c else 0.0005) - 1e-9
    under, floor = min_cement - 0.5, least_beside_fume(project)
    lean = counted.without_fume_kg_m3 < floor - 0.5
    further = sum(floats(mixes, f"{name}_pct") > 0 for name in ADDITIONS) > np.ones(len(mixes))
    recalled = counted.by_k_value & (floats(mixes, "silica_fume_pct") > 0)
    recalled &= "k_silica_fume" not in project.settings
    figures = [counted.w_c, counted.cement_kg_m3, counted.best_w_c, counted.best_cement_kg_m3]
    rows = np.column_stack([*figures, floats(mixes, "air_pct")]).tolist()
    findings = []
    for mix, (w_c, cement, best_w_c, best_cement, air) in enumerate(rows):
        by_k = best_w_c == w_c and bool(counted.by_k_value[mix])
        broken, missing, marginal = [], [], []
        if best_w_c > over:
            amount = Reason("w_c", w_c=best_w_c, by_k=by_k, ratio=project.table.ratio)
            broken.append(Reason("over_limit", amount=amount, **of_w_c))
        elif max_w_c + 1e-9 < w_c <= over:
            amount = Reason("w_c", w_c=w_c, by_k=by_k, ratio=project.table.ratio)
            marginal.append(Reason("rounds_to_limit", amount=amount, **of_w_c))
        if best_cement < under:
            amount = Reason("cement", mass=best_cement, digits=0, by_k=by_k)
            broken.append(Reason("under_limit", amount=amount, **of_cement))
        elif lean[mix] and not counted.no_rule[mix]:
            mass = counted.without_fume_kg_m3[mix]
            amount = Reason("cement", mass=mass, digits=0, by_k=bool(further[mix]))
            broken.append(Reason("under_fume_floor", amount=amount, floor=floor, **of_cement))
        elif under <= cement < min_cement - 1e-9:
            amount = Reason("cement", mass=cement, digits=1, by_k=by_k)
            marginal.append(Reason("rounds_to_limit", amount=amount, **of_cement))
        if air < min_air:
            broken.append(Reason("air_under_limit", air=air, **of_air))
        if isnan(best_w_c) and max_w_c > 0:
            missing.append("w/b")
        if isnan(best_cement) and min_cement > 0:
            missing.append("binder content")
        if not missing and ((isnan(w_c) and max_w_c > 0) or (isnan(cement) and min_cement > 0)):
            missing.append("share of each addition")
        if isnan(air) and min_air > 0:
            missing.append("air content")

        if broken:
            finding = Finding(Verdict.FAILS, Reason("all_of", parts=tuple(broken)), REVISE)
        elif missing:
            reason, action = (Reason(c, missing=tuple(missing)) for c in ("limits_need", "ask_for"))
            finding = Finding(Verdict.CANNOT_TELL, reason, action)
        elif w_c > over or cement < under or lean[mix]:
            addition = counted.no_rule[mix]
            note = Reason("w_c_without", w_c=w_c, addition=addition, best=best_w_c)
            reason = Reason("no_rule", addition=addition, table=project.table.name)
            action = Reason("ask_equivalence")
            finding = Finding(Verdict.CANNOT_TELL, reason, action, (note,) if best_w_c > 0 else ())
        elif marginal:
            note = Reason("marginal", parts=Reason("all_of", parts=tuple(marginal)))
            finding = Finding(Verdict.MEETS, notes=(note,))
        else:
            finding = Finding(Verdict.MEETS)
        if recalled[mix]:
            finding = finding._replace(unconfirmed=("k-value of silica fume",))
        if lean[mix] and best_cement >= under:
            floor_name = "least cement beside silica fume"
            finding = finding._replace(unconfirmed=(*finding.unconfirmed, floor_name))
        findings.append(finding)
    return findings


def _dry(project: Project) -> list[str]:
    return [name for name, less in project.column("fume_counts_less").items() if less]


def _whose(project: Project, limit: str) -> str:
    classes = project.limit(limit)
    if limit in project.settings or not classes:
        return "the project"
    return next(name for name, value in classes.items() if value == project.get(limit))
