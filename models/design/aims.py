"""What each candidate is predicted to give, and which of the project's aims that meets."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Mask
from ...kb.mix.conditions import CARBONATION_TEST
from ...kb.reading.units import YEAR_DAYS
from ...kb.vocabulary import AIR_CO2_PCT
from ..assessment import CARBONATION_YEARS, Assessment
from ..life import Project
from ..life.carbonation import carbonation_groups
from ..life.chloride import chloride_groups
from ..life.project import StrengthClass
from ..life.reliability import MixGroup, outcomes_of
from ..verdicts.binder_limits import check_binders
from ..verdicts.findings import Verdict
from ..verdicts.judging import Verdicts
from ..verdicts.lifetime import chloride_evidence
from ..verdicts.limits import check_limits, has_limits, least_beside_fume
from ..verdicts.requirements import class_chances, strength_chances

#: The life that EN 206's limits and Eurocode 2's usual covers assume.
_USUAL_LIFE_YEARS = 50


def with_site(project: Project) -> Project:
    """Fill in a missing life with 50 years, and a missing cover with Eurocode 2's nominal one."""
    project = replace(project, life_years=project.life_years or _USUAL_LIFE_YEARS)
    return replace(project, cover_mm=project.cover_mm or project.nominal_cover_mm)


def on_median_front(project: Project) -> bool:
    """Whether only the median carbonation front must stay within the cover, as in XC1.

    Steel hardly corrodes there once the front arrives. A project's own target β still holds.
    """
    classes = {name for name, carbonates in project.column("carbonation").items() if carbonates}
    lenient = bool(classes) and classes <= set(project.column("trial_front"))
    return lenient and "target_beta" not in project.settings


def carbonation_target(project: Project) -> float:
    """Return the β that the trials must reach against carbonation."""
    return 0.0 if on_median_front(project) else project.value("target_beta")


def figures_of(found: Assessment, verdicts: Verdicts) -> pd.DataFrame:
    """Return each mix's predictions, and the results that its tests must reach."""
    dnssm, strength, project = found.dnssm, found.strength, verdicts.project
    required, mean = project.least_strength, np.full(len(found), np.nan)
    if isinstance(required, StrengthClass):
        mean[:] = np.where(strength.predicted.specimen == "cube", required.cube, required.cylinder)
        mean += project.value("strength_margin_mpa")
    elif required:
        mean[:] = required
    beta = np.full(len(found), np.nan)
    for _, state, rows, coefficients, _ in _carbonation(found, project):
        beta[rows] = state.beta(coefficients)
    return pd.DataFrame(
        {
            "dnssm": np.where(dnssm.outside, np.nan, dnssm.value),
            "dnssm_low": np.where(dnssm.outside, np.nan, dnssm.low),
            "dnssm_high": np.where(dnssm.outside, np.nan, dnssm.high),
            "dnssm_needed": np.fmin(verdicts.lives.dnssm_needed, project.dnssm_limit or np.nan),
            "class_chance": class_chances(dnssm, project) if project.dnssm_limit else np.nan,
            "strength": np.where(strength.outside, np.nan, strength.value),
            "strength_low": strength.low,
            "strength_high": strength.high,
            "strength_needed": mean,
            "specimen": strength.specimen,
            "strength_chance": strength_chances(strength, project) if required else np.nan,
            "co2_kg_m3": verdicts.co2_kg_m3,
            "cost_per_m3": verdicts.costs.per_m3,
            "pf": verdicts.lives.pf,
            "beta": verdicts.lives.beta,
            "carbonation_beta": beta,
        }
    )


def aims_met(figures: pd.DataFrame, found: Assessment, verdicts: Verdicts) -> pd.DataFrame:
    """Return a column for each requirement that is asked for, saying which mixes meet it.

    A trial is there to be tested, so its median decides, unless the project sets a probability.
    """
    project, counted = verdicts.project, verdicts.counted
    met, target = pd.DataFrame(index=figures.index), project.value("target_beta")
    chance = project.settings.get("probability")
    if "chloride" in project.mechanisms and project.life_years:
        on_median = figures["dnssm"] <= verdicts.lives.dnssm_needed
        met["life"] = figures["beta"] >= target if chance else on_median
    if "carbonation" in project.mechanisms:
        met["carbonation"] = figures["carbonation_beta"] >= carbonation_target(project)
    if project.dnssm_limit:
        met["class"] = figures["dnssm"].notna() & (figures["class_chance"] >= (chance or 0.5))
    if project.least_strength:
        met["strength"] = figures["strength_chance"] >= (chance or 0.5)
    if has_limits(project):  # a trial mix should not lean on rounding to meet a limit
        broken = counted.w_c > project.value("max_w_c") + 1e-9
        broken |= counted.cement_kg_m3 < project.value("min_cement_kg_m3") - 1e-9
        broken |= counted.without_fume_kg_m3 < least_beside_fume(project)
        findings = check_limits(found.mixes, counted, project)
        meets = np.array([each.verdict == Verdict.MEETS for each in findings])
        permitted = _binder_permitted(found.mixes, project)
        met["limits"] = ~broken & (meets | ~permitted)
        if not permitted.all():
            met["binder"] = permitted
    if borrowed := set(project.limit("trial_additions_as").values()):
        met["scaling"] = _binder_permitted(found.mixes, Project(",".join(borrowed)))
    return met


def _binder_permitted(mixes: pd.DataFrame, project: Project) -> Mask:
    """Say which binders plainly keep to the classes' caps on additions and kinds of cement."""
    permitted = np.ones(len(mixes), dtype=bool)
    for mix, findings in check_binders(mixes, project).items():
        permitted[mix] = all(each.verdict == Verdict.MEETS for each in findings)
    return permitted


def covers_needed(found: Assessment, project: Project) -> pd.DataFrame:
    """Return the cover that each mix's medians need, for each life that is asked for."""
    groups = {}
    if "chloride" in project.mechanisms and project.life_years:
        evidence = chloride_evidence(found, project)
        start = evidence.start
        if "probability" not in project.settings:
            start = replace(start, ln_sd=0 * start.ln_sd)
        groups["life"] = chloride_groups(project, replace(evidence, start=start))
    if "carbonation" in project.mechanisms:
        aimed = Project.read(project, target_beta=carbonation_target(project))
        groups["carbonation"] = _carbonation(found, aimed)
    return pd.DataFrame(
        {name: outcomes_of(each, len(found))["cover_needed_mm"] for name, each in groups.items()}
    )


def carbonation_depth_needed(project: Project) -> float:
    """Return the greatest depth in `CARBONATION_TEST` that reaches the target, to 0.5 mm."""
    site, low, high = with_site(project), 0, 200  # in half millimetres
    while high - low > 1:
        middle = (low + high) // 2
        (group,) = _tested(site, np.array([middle / 2]), *CARBONATION_TEST)
        holds = group.limit_state.beta(group.coefficients)[0] >= project.value("target_beta")
        low, high = (middle, high) if holds else (low, middle)
    return low / 2


def _carbonation(found: Assessment, project: Project) -> list[MixGroup]:
    """Take each predicted depth as `screen` would take a measured one."""
    if "carbonation" not in project.mechanisms:
        return []
    depths = np.where(found.carbonation.outside, np.nan, found.carbonation.value)
    return _tested(with_site(project), depths, YEAR_DAYS * CARBONATION_YEARS, AIR_CO2_PCT)


def _tested(site: Project, depths_mm: Floats, days: float, co2_pct: float) -> list[MixGroup]:
    return carbonation_groups(
        site, depths_mm, *(np.full(len(depths_mm), x) for x in (days, co2_pct))
    )
