"""Checks of the reliability against chloride and against carbonation."""

from collections.abc import Mapping, Sequence
from math import floor, isnan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...kb.cements import cements_of
from ...kb.scales import CLASS_AGE_DAYS, Floats, scale
from ..life.carbonation import LEAST_DEPTH_MM, carbonation_groups, co2_doubt, inverse_resistance_of
from ..life.fib34 import MM2_PER_YEAR
from ..life.ingress import (
    ageing_candidates,
    chloride_groups,
    dnssm_inputs,
    foreign_method,
    range_note,
)
from ..life.outcomes import MixGroup, least_favourable
from ..life.project import MAX_COVER_MM, Project
from ..life.reliability import beta_text
from .evidence import MIGRATION_TEST, cross_check, softened
from .findings import REVISE, Finding, Verdict, floats, rows_of
from .ranking import OVERLAP
from .requirements import HOPELESS, no_prediction

_AGEING_TEST = "NT Build 492 at 28 d, 91 d and 1 year, for its own ageing exponent"
_NO_EXPONENT = "fib has no ageing exponent for this binder"
_CARBONATION_TEST = "EN 12390-12 carbonation test"


def cases_of(mixes: pd.DataFrame, project: Project, mechanism: str) -> list[MixGroup]:
    """Return the cases of the mixes that have a result, or a prediction inside the data."""
    if mechanism == "carbonation":
        test = ("measured_carbonation_mm", "carbonation_days", "carbonation_co2_pct")
        depth, days, co2 = (floats(mixes, name) for name in test)
        days = np.where(days > 0, days, np.nan)
        return carbonation_groups(project, inverse_resistance_of(project, depth, days, co2))
    return chloride_groups(project, *dnssm_inputs(mixes), ageing_candidates(mixes, project))


def outcomes_of(cases: Sequence[MixGroup], count: int) -> pd.DataFrame:
    """Return `least_favourable`, with what a further test could make of each mix.

    ``beta_hope`` is the index if the test came out at the good end of the prediction.
    ``score_low`` and ``score_high`` span the candidates and the uncertainty of the rate.
    ``dnssm_needed`` is the result that would do under every candidate.
    """
    names = ("beta_hope", "score_high", "score_low", "dnssm_needed")
    found: dict[str, Floats] = {name: np.full(count, np.nan) for name in names}
    for _, front, rows, rates, ln_sd in cases:
        doubt = np.exp(OVERLAP * np.maximum(ln_sd, scale("dnssm").reproducibility))
        np.fmax.at(found["beta_hope"], rows, front.beta(rates * np.exp(ndtri(HOPELESS) * ln_sd)))
        np.fmax.at(found["score_high"], rows, front.beta(rates / doubt, ln_sd))
        np.fmin.at(found["score_low"], rows, front.beta(rates * doubt, ln_sd))
        np.fmin.at(found["dnssm_needed"], rows, front.coefficient_needed / MM2_PER_YEAR)
    return least_favourable(cases, count).assign(**found)


def governing(outcomes: Mapping[str, pd.DataFrame], count: int) -> pd.DataFrame:
    """Return each mix's outcome under its worse ``mechanism``, with the cover that both need."""
    chloride = outcomes.get("chloride", outcomes_of([], count))
    life = chloride.assign(mechanism="chloride")
    if "carbonation" in outcomes:
        other = outcomes["carbonation"].assign(mechanism="carbonation")
        if "chloride" in outcomes:  # with no chloride life, a carbonation life would mislead
            covers = np.maximum(life["cover_needed_mm"], other["cover_needed_mm"])
            covers = covers.where(other["beta"].notna(), life["cover_needed_mm"])
            life = life.mask(other["beta"] < life["beta"], other, axis=0)
            life["cover_needed_mm"] = covers
        else:
            life = other
    return life.assign(
        mechanism=life["mechanism"].where(life["beta"].notna()),
        ageing=chloride["group"],
        dnssm_needed=chloride["dnssm_needed"],
    )


def check_chloride(
    mixes: pd.DataFrame, outcomes: pd.DataFrame, rivals: pd.DataFrame, project: Project
) -> list[Finding]:
    """Check the reliability. A binder with no published exponent needs its candidates to agree."""
    target, cover = project.value("target_beta"), project.site("cover_mm")
    recalled = tuple(project.unconfirmed("reliability", "chloride"))
    candidates = ageing_candidates(mixes, project)
    codes, cements = cements_of(mixes)
    ranged = [any(low < high for low, high in cement.additions.values()) for cement in cements]
    tests = ["measured_dnssm", "measured_age_days", "measured_method"]
    frame = mixes[["w_b", *tests, "outside", "reasons"]].assign(
        borrowed=~(candidates["published"] | candidates["other"]),
        blended=np.array(ranged, dtype=bool)[codes],
        **outcomes[["beta", "beta_best", "beta_hope", "cover_needed_mm", "dnssm_needed"]],
    )
    findings = []
    for mix in frame.itertuples():
        if isnan(mix.beta):
            findings.append(no_prediction(mix.reasons, mix.outside))
            continue
        verdict, reason, action = _chloride_verdict(mix, target, cover)
        notes = [_NO_EXPONENT * (mix.borrowed and _NO_EXPONENT not in reason), range_note(mix.w_b)]
        unconfirmed = recalled + ("share of additions in the cement",) * mix.blended
        finding = Finding(verdict, reason, action, ". ".join(filter(None, notes)), unconfirmed)
        young = mix.measured_age_days < CLASS_AGE_DAYS[0]  # the exponents hold from 28 days on
        doubt = f"a test at {mix.measured_age_days:g} d is too young" if young else ""
        findings.append(softened(finding, foreign_method(mix.measured_method) or doubt))
    if rivals.empty:
        return findings
    values, ages = floats(rivals, "value"), floats(rivals, "age_days")
    cases = chloride_groups(project, values, 0 * values, ages, candidates.iloc[rivals["number"]])
    each = least_favourable(cases, len(rivals)).set_axis(rivals.index)
    each = each.where(rivals["age_days"] >= CLASS_AGE_DAYS[0], axis=0)
    short = each["beta"].where(rivals["qualifier"] == "=", each["beta_best"]) < target
    return cross_check(findings, rivals, each["beta"] >= target, short)


def _chloride_verdict(mix: Any, target: float, cover_mm: float) -> tuple[Verdict, str, str]:
    tested = not isnan(mix.measured_dnssm)
    ends = dict.fromkeys(beta_text(beta, target)[2:] for beta in (mix.beta, mix.beta_best))
    said, test = f"β {' to '.join(ends)}", MIGRATION_TEST
    if not tested and 0.1 < mix.dnssm_needed < 100:
        test += f": {floor(10 * mix.dnssm_needed) / 10:g} or less would do"
    if mix.beta >= target:
        if not tested:
            return Verdict.PROMISING, f"{said} on a predicted Dnssm", test
        reason = f"{said} on Dnssm {mix.measured_dnssm:.3g} at {mix.measured_age_days:g} d"
        return Verdict.MEETS, reason, ""
    short = f"{'' if tested else 'predicted '}{said} is under {target:g}"
    if max(mix.beta_hope, mix.beta_best) < target:
        return Verdict.FAILS, *_with_cover(short, mix.cover_needed_mm, cover_mm)
    if mix.beta_best >= target:
        return Verdict.CANNOT_TELL, f"{_NO_EXPONENT}: {said}", _AGEING_TEST
    return Verdict.CANNOT_TELL, f"{short}, but a test could pass", test


def check_carbonation(
    mixes: pd.DataFrame, outcomes: pd.DataFrame, project: Project
) -> list[Finding]:
    """Check the reliability of the mixes that have a measured depth, and note the others."""
    target, recalled = project.value("target_beta"), tuple(project.unconfirmed("reliability"))
    frame = outcomes.assign(
        co2=floats(mixes, "carbonation_co2_pct"), depth=floats(mixes, "measured_carbonation_mm")
    )
    findings = []
    for beta, needed, co2, depth in rows_of(frame, "beta", "cover_needed_mm", "co2", "depth"):
        doubt, said = co2_doubt(co2), f"carbonation {beta_text(beta, target)}"
        if isnan(beta):
            if isnan(co2) and not isnan(depth):
                doubt = "A depth with no co2_pct gives no service life"
            findings.append(carbonation_unchecked(project, doubt))
        elif beta < target and depth < LEAST_DEPTH_MM:
            reason = "its carbonation test was too short to show a depth"
            findings.append(Finding(Verdict.CANNOT_TELL, reason, _CARBONATION_TEST))
        elif beta < target:
            reason, action = _with_cover(
                f"{said} is under {target:g}", needed, project.site("cover_mm")
            )
            findings.append(Finding(Verdict.FAILS, reason, action, doubt, recalled))
        elif doubt:
            findings.append(Finding(Verdict.PROMISING, said, _CARBONATION_TEST, doubt, recalled))
        else:
            findings.append(Finding(Verdict.MEETS, f"{said} on a measured depth", "", "", recalled))
    return findings


def carbonation_unchecked(project: Project, doubt: str = "") -> Finding:
    """Limits alone make a mix no more than promising, unless it is judged on chloride too."""
    note = "Carbonation: limits only" + (f", as a{doubt[1:]}" if doubt else "")
    if "chloride" in project.mechanisms:
        return Finding(Verdict.MEETS, note=note)
    reason = "carbonation is checked by its limits only, which it meets"
    if project.life_years:
        reason += "; they assume 50 years, and say nothing of this cover"
    return Finding(Verdict.PROMISING, reason, _CARBONATION_TEST, doubt)


def _with_cover(reason: str, needed_mm: float, cover_mm: float) -> tuple[str, str]:
    if isnan(needed_mm):
        return f"{reason}, even with {MAX_COVER_MM:g} mm of cover", REVISE
    near = needed_mm <= cover_mm + 15
    action = "Raise the cover, or ask for a revised mix" if near else REVISE
    return f"{reason}; it needs {needed_mm:.0f} mm of cover", action
