"""Prescriptive limits: EN 206 Table F.1 with its k-values, or the project's own."""

from dataclasses import replace
from math import isnan

import numpy as np
import pandas as pd

from ...kb.cements import cements_of
from ...kb.paths import constants
from ...kb.vocabulary import ADDITIONS
from ..life.project import Project
from .findings import REVISE, Finding, Verdict, floats, material_name, rows_of

LIMITS = ("max_w_c", "min_cement_kg_m3", "min_air_pct")
#: The cements that have k-values: 0 for those counted as CEM I, 1 as CEM II/A.
_FAMILIES = dict.fromkeys((None, "CEM I", "Portland", "P·I", "P·II"), 0) | dict.fromkeys(
    ("CEM II/A", "Type IL", "P·O"), 1
)


def counted_cement(mixes: pd.DataFrame, project: Project) -> pd.DataFrame:
    """Return each mix's cement content and w/c, with its additions counted by k-value.

    A blended cement counts whole. An addition that has no rule is named in ``no_rule`` and is not
    counted; ``best_w_c`` and ``best_cement_kg_m3`` then count the whole binder instead.
    """
    rules = constants("en206")
    w_b, binder, cement = (floats(mixes, name) for name in ("w_b", "binder_kg_m3", "cement_pct"))
    shares = {name: np.nan_to_num(floats(mixes, f"{name}_pct")) for name in ADDITIONS}
    codes, cements = cements_of(mixes)
    family = np.array([_FAMILIES.get(c.family, -1) for c in cements], dtype=int)[codes]
    no_rule = np.full(len(mixes), "", dtype=object)
    counted = np.full(len(mixes), 100.0)
    if project.get("additions") != "in full":
        counted = cement.copy()
        no_rule[cement + sum(shares.values()) < 98.5] = "an unnamed addition"
        for name, share in shares.items():
            k = np.full(len(mixes), project.value(f"k_{name}"))
            no_rule[np.isnan(k) & (share > 0)] = material_name(name)
            if name in rules["counted"]:
                if f"k_{name}" not in project.settings:
                    k[family < 0] = np.nan
                    no_rule[(family < 0) & (share > 0)] = f"{material_name(name)} with this cement"
                    if name == "silica_fume" and 0 < len(_dry(project)) == len(project.exposure):
                        wet = 100 * w_b > rules[name]["w_c"] * cement
                        k[wet & (family >= 0)] = rules[name]["k"]
                share = np.minimum(share, np.array(rules["counted"][name])[family] * cement)
            counted += np.nan_to_num(k) * share
    best = np.where((no_rule != "") | np.isnan(counted), np.fmax(counted, 100), counted)
    with np.errstate(divide="ignore"):
        ratios = 100 * w_b / counted, 100 * w_b / best
    return pd.DataFrame(
        {
            "w_c_eq": ratios[0],
            "counted_cement_kg_m3": binder * counted / 100,
            "best_w_c": ratios[1],
            "best_cement_kg_m3": binder * best / 100,
            "no_rule": no_rule,
            "by_k_value": np.abs(counted - 100) > 1e-6,
            "silica_fume": shares["silica_fume"] > 0,
            "air_pct": floats(mixes, "air_pct"),
        }
    )


def has_limits(project: Project) -> bool:
    """Whether any prescriptive limit applies."""
    return any(project.get(name) is not None for name in LIMITS)


def check_limits(mixes: pd.DataFrame, counted: pd.DataFrame, project: Project) -> list[Finding]:
    """Check each mix, with its `counted_cement`, against the strictest of each limit."""
    findings = _against_limits(counted, project)
    dry, own = _dry(project), set(LIMITS) & set(project.settings)
    if 0 < len(dry) < len(project.exposure) and not own and counted["silica_fume"].any():
        # Silica fume counts for less in these classes, so their laxer limits may still decide.
        part = replace(project, exposure=dry)
        pairs = zip(findings, _against_limits(counted_cement(mixes, part), part), strict=True)
        findings = [max(pair, key=lambda finding: finding.verdict) for pair in pairs]
    return findings


def _against_limits(counted: pd.DataFrame, project: Project) -> list[Finding]:
    """Each figure is rounded as its limit is written, and is marginal if it needs that."""
    max_w_c, min_cement, min_air = map(project.value, LIMITS)
    whose = [_whose(project, name) for name in LIMITS]
    # Half a unit of the limit's last digit. A comparison with a limit that is not set is False.
    over = max_w_c + (0.005 if round(max_w_c, 2) == max_w_c else 0.0005) - 1e-9
    under = min_cement - 0.5
    recalled = ("k-value of silica fume",) * ("k_silica_fume" not in project.settings)
    findings = []
    for w_c, cement, best_w_c, best_cement, no_rule, by_k, fume, air in rows_of(counted, *counted):
        rule = " by k-value" if by_k and best_w_c == w_c else ""
        broken, missing, marginal = [], [], []
        if best_w_c > over:
            broken.append(f"w/c {best_w_c:.3f}{rule} is over {whose[0]} {max_w_c:g}")
        elif max_w_c + 1e-9 < w_c <= over:
            marginal.append(f"w/c {w_c:.3f}{rule} rounds to {whose[0]} {max_w_c:g}")
        if best_cement < under:
            broken.append(
                f"cement {best_cement:.0f} kg/m³{rule} is under {whose[1]} {min_cement:g}"
            )
        elif under <= cement < min_cement - 1e-9:
            marginal.append(f"cement {cement:.1f} kg/m³{rule} rounds to {whose[1]} {min_cement:g}")
        if air < min_air:
            broken.append(f"air {air:g} % is under {whose[2]} {min_air:g} %")
        if isnan(best_w_c) and max_w_c > 0:
            missing.append("w/b")
        if isnan(best_cement) and min_cement > 0:
            missing.append("binder content")
        if not missing and ((isnan(w_c) and max_w_c > 0) or (isnan(cement) and min_cement > 0)):
            missing.append("share of each addition")
        if isnan(air) and min_air > 0:
            missing.append("air content")
        if broken:
            finding = Finding(Verdict.FAILS, " and ".join(broken), REVISE)
        elif missing:
            needed = " and ".join(missing)
            finding = Finding(
                Verdict.CANNOT_TELL, f"the limits need its {needed}", f"Ask for its {needed}"
            )
        elif w_c > over or cement < under:
            finding = Finding(
                Verdict.CANNOT_TELL,
                f"EN 206 has no rule for {no_rule}",
                "Ask for proof of equivalent performance",
                f"w/c is {w_c:.3f} without {no_rule}, and {best_w_c:.3f} on the whole binder"
                * (best_w_c > 0),
            )
        else:
            note = f"Marginal: {' and '.join(marginal)}" if marginal else ""
            finding = Finding(Verdict.MEETS, note=note)
        findings.append(finding._replace(unconfirmed=recalled) if fume and by_k else finding)
    return findings


def _dry(project: Project) -> list[str]:
    return [name for name in project.exposure if name.startswith(("XC", "XF"))]


def _whose(project: Project, limit: str) -> str:
    classes = project.table_f1(limit)
    if limit in project.settings or not classes:
        return "the project's"
    return f"{next(name for name, value in classes.items() if value == project.get(limit))}'s"
