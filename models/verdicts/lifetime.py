"""Checks of the reliability against chloride and against carbonation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import floor, isnan

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...kb.arrays import NO_TEXT, Floats, Mask, Objects, floats, is_filled
from ...kb.cements import cements_of
from ...kb.mix.conditions import age_at_test
from ...kb.scales import CLASS_AGE_DAYS, Z_90, scale
from ..assessment import Assessment, Test
from ..life.carbonation import LEAST_DEPTH_MM, carbonation_groups, co2_doubt, from_the_site
from ..life.chloride import (
    ageing_candidates,
    chloride_groups,
    dnssm_inputs,
    foreign_method,
    range_note,
)
from ..life.fib34 import MM2_PER_YEAR
from ..life.project import MAX_COVER_MM, Project
from ..life.reliability import MixGroup, least_favourable
from ..reasons import Reason
from .findings import MIGRATION_TEST, REVISE, Finding, Verdict
from .other_results import cross_check, softened
from .requirements import HOPELESS, no_prediction

#: Two ranges of ± this many standard deviations overlap unless they differ at the 90 % level.
OVERLAP = Z_90 / 2**0.5
_CARBONATION_TEST = Reason("carbonation_test")


@dataclass(frozen=True)
class Lives:
    """The service life of each mix; NaN or None where it has none.

    Attributes
    ----------
    pf, beta, life_at_target, life_low, life_median, life_high, cover_needed_mm
        As in `ServiceLife`, for the worst `mechanism` and `ageing` exponent.
    beta_best
        The index under the best exponent that may apply.
    beta_hope
        The index if a test came out at the good end of the prediction.
    beta_low, beta_high
        The span of the index over the exponents and the uncertainty of the Dnssm, for ties.
    dnssm_needed
        The result that would do under every exponent.
    """

    pf: Floats
    beta: Floats
    beta_best: Floats
    life_at_target: Floats
    life_low: Floats
    life_median: Floats
    life_high: Floats
    cover_needed_mm: Floats
    dnssm_needed: Floats
    mechanism: Objects
    ageing: Objects
    beta_hope: Floats
    beta_low: Floats
    beta_high: Floats

    def where(self, kept: Mask, other: "Lives") -> "Lives":
        """Return these lives where `kept`, and the other's elsewhere."""
        return Lives(*(np.where(kept, own, vars(other)[name]) for name, own in vars(self).items()))


def groups_of(found: Assessment, project: Project, mechanism: str) -> list[MixGroup]:
    """Return the limit states of the mixes that have a result, or a prediction inside the data."""
    if mechanism == "carbonation":
        test = found.carbonation.test
        return carbonation_groups(project, test.value, test.exposure_days, test.co2_pct)
    candidates = ageing_candidates(found.mixes, project)
    return chloride_groups(project, *dnssm_inputs(found.dnssm), candidates)


def lives_of(groups: Sequence[MixGroup], count: int, mechanism: str | None) -> Lives:
    """Return the lives of `count` mixes under one mechanism."""
    hope, high, low, needed = np.full((4, count), np.nan)
    for _, state, rows, coefficients, ln_sd in groups:
        doubt = np.exp(OVERLAP * np.maximum(ln_sd, scale("dnssm").reproducibility))
        np.fmax.at(hope, rows, state.beta(coefficients * np.exp(ndtri(HOPELESS) * ln_sd)))
        np.fmax.at(high, rows, state.beta(coefficients / doubt, ln_sd))
        np.fmin.at(low, rows, state.beta(coefficients * doubt, ln_sd))
        if mechanism == "chloride":
            np.fmin.at(needed, rows, state.coefficient_needed / MM2_PER_YEAR)
    worst = least_favourable(groups, count)
    binders = worst.pop("group").to_numpy(object, na_value=None)
    return Lives(
        **{name: floats(worst, name) for name in worst},
        dnssm_needed=needed,
        mechanism=np.where(worst["beta"].notna(), np.array(mechanism, object), NO_TEXT),
        ageing=binders if mechanism == "chloride" else np.full(count, None),
        beta_hope=hope,
        beta_low=low,
        beta_high=high,
    )


def governing(chloride: Lives, carbonation: Lives) -> Lives:
    """Return each mix's life under the worse mechanism, with the cover that both need.

    A mix with no chloride life gets none, as its carbonation life alone would mislead.
    """
    both = np.maximum(chloride.cover_needed_mm, carbonation.cover_needed_mm)
    return replace(
        carbonation.where(carbonation.beta < chloride.beta, chloride),
        cover_needed_mm=np.where(is_filled(carbonation.beta), both, chloride.cover_needed_mm),
        dnssm_needed=chloride.dnssm_needed,
        ageing=chloride.ageing,
    )


def check_chloride(
    found: Assessment, lives: Lives, rivals: pd.DataFrame, project: Project
) -> list[Finding]:
    """Check the reliability. A binder with no published exponent needs its candidates to agree."""
    target, cover = project.value("target_beta"), project.site("cover_mm")
    recalled = tuple(project.unconfirmed("reliability", "chloride"))
    candidates = ageing_candidates(found.mixes, project)
    borrowed = ~(candidates["published"] | candidates["other"]).to_numpy()
    codes, cements = cements_of(found.mixes)
    ranged = [any(low < high for low, high in cement.additions.values()) for cement in cements]
    test, ages = found.dnssm.test, age_at_test(found.dnssm.test.age_days)
    findings = []
    for mix, w_b in enumerate(floats(found.mixes, "w_b").tolist()):
        if isnan(lives.beta[mix]):
            findings.append(no_prediction(found.dnssm, mix))
            continue
        measured = Reason("dnssm", value=test.value[mix], age_days=ages[mix])
        verdict, reason, action = _chloride_verdict(
            lives, mix, None if isnan(test.value[mix]) else measured, target, cover
        )
        notes = [range_note(w_b)]
        if borrowed[mix] and reason.code != "exponents_disagree":
            notes.insert(0, Reason("no_exponent"))
        unconfirmed = recalled
        if ranged[codes[mix]]:
            unconfirmed += ("share of additions in the cement",)
        doubt = foreign_method(test.method[mix])
        if not doubt and ages[mix] < CLASS_AGE_DAYS[0]:  # the exponents hold from 28 days on
            doubt = Reason("too_young", age_days=ages[mix])
        finding = Finding(verdict, reason, action, tuple(filter(None, notes)), unconfirmed)
        findings.append(softened(finding, doubt))
    if rivals.empty:
        return findings

    values, ages = floats(rivals, "value"), floats(rivals, "age_days")
    groups = chloride_groups(project, values, 0 * values, ages, candidates.iloc[rivals["number"]])
    each, counts = least_favourable(groups, len(rivals)), ages >= CLASS_AGE_DAYS[0]
    beta, best = floats(each, "beta"), floats(each, "beta_best")
    short = np.where(rivals["exact"], beta, best) < target
    return cross_check(findings, rivals, counts & (beta >= target), counts & short)


def _chloride_verdict(
    lives: Lives, mix: int, measured: Reason | None, target: float, cover_mm: float
) -> tuple[Verdict, Reason, Reason | None]:
    worst, best, needed = lives.beta[mix], lives.beta_best[mix], lives.dnssm_needed[mix]
    beta, test = Reason("beta", betas=(worst, best), target=target), MIGRATION_TEST
    if not measured and 0.1 < needed < 100:
        test = Reason("migration_test_limit", limit=floor(10 * needed) / 10)
    if worst >= target:
        if measured:
            return Verdict.MEETS, Reason("on_dnssm", beta=beta, dnssm=measured), None
        return Verdict.PROMISING, Reason("on_prediction", beta=beta), test
    short = Reason("under_target", beta=beta, target=target)
    short = short if measured else Reason("predicted", reason=short)
    if max(lives.beta_hope[mix], best) < target:
        return Verdict.FAILS, *_with_cover(short, lives.cover_needed_mm[mix], cover_mm)
    if best >= target:
        return Verdict.CANNOT_TELL, Reason("exponents_disagree", beta=beta), Reason("ageing_test")
    return Verdict.CANNOT_TELL, Reason("test_could_pass", reason=short), test


def check_carbonation(test: Test, lives: Lives, project: Project) -> list[Finding]:
    """Check the reliability of the mixes that have a measured depth, and note the others."""
    target, recalled = project.value("target_beta"), tuple(project.unconfirmed("reliability"))
    findings, untested = [], carbonation_unchecked(project)
    guessed = from_the_site(project, test.exposure_days, test.co2_pct)
    guessed &= not project.get("measured_on")
    for mix, depth in enumerate(test.value.tolist()):
        if isnan(depth):
            findings.append(untested)
            continue
        co2, worst = test.co2_pct[mix], lives.beta[mix]
        doubt = Reason("co2_unknown") if isnan(co2) else co2_doubt(co2)
        notes = (doubt,) if doubt else (Reason("taken_from_site"),) if guessed[mix] else ()
        beta = Reason("carbonation", beta=Reason("beta", betas=(worst,), target=target))
        if isnan(worst):
            finding = carbonation_unchecked(project, doubt)
        elif worst < target and depth < LEAST_DEPTH_MM:
            finding = Finding(Verdict.CANNOT_TELL, Reason("no_depth_shown"), _CARBONATION_TEST)
        elif worst < target:
            short = Reason("under_target", beta=beta, target=target)
            advice = _with_cover(short, lives.cover_needed_mm[mix], project.site("cover_mm"))
            finding = Finding(Verdict.FAILS, *advice, notes, recalled)
        elif doubt:
            finding = Finding(Verdict.PROMISING, beta, _CARBONATION_TEST, notes, recalled)
        else:
            finding = Finding(Verdict.MEETS, Reason("on_depth", beta=beta), None, notes, recalled)
        findings.append(finding)
    return findings


def carbonation_unchecked(project: Project, doubt: Reason | None = None) -> Finding:
    """Limits alone make a mix no more than promising, unless it is judged on chloride too."""
    if "chloride" in project.mechanisms:
        return Finding(Verdict.MEETS, notes=(Reason("limits_only", doubt=doubt),))
    reason = Reason("limits_only_met")
    if project.life_years:
        reason = Reason("limits_assume", reason=reason)
    return Finding(Verdict.PROMISING, reason, _CARBONATION_TEST, (doubt,) if doubt else ())


def _with_cover(reason: Reason, needed_mm: float, cover_mm: float) -> tuple[Reason, Reason]:
    if isnan(needed_mm):
        return Reason("no_cover_suffices", reason=reason, cover_mm=MAX_COVER_MM), REVISE
    action = Reason("more_cover") if needed_mm <= cover_mm + 15 else REVISE
    return Reason("needs_cover", reason=reason, cover_mm=needed_mm), action
